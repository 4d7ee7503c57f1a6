//! Lays a pen's stations along hatching and sketched marks, and has them drawn.

use std::borrow::Cow;

use super::baseline::farness_for;
use super::figure::Guide;
use super::hand::Hand;
use super::station::{Row, StrokeSample};
use super::{Pen, StrokePoint};
use crate::base::random;
use crate::engine::camera::Eye;
use crate::engine::coherence::{BrushPath, StrokePosition};
use crate::engine::marks::MarkPoint;

/// Hatching that synthesizes has this many prototypes.
const PROTOTYPES: u64 = 6;
/// A dot is a stroke of about this many points, so that it has a direction.
const DOT_LENGTH: f32 = 0.1;
/// Marks draw themselves on in stretches of this many points.
const REVEALED_LENGTH: f32 = 240.0;
/// A mark tapers as a line of this length would.
const ENDLESS: f32 = 1e9;

/// One pen's way over the marks of one frame.
struct Marker<'a, F> {
    pen: &'a Pen,
    eye: &'a Eye,
    farness: F,
    /// A light tone thins a stroke or pales it, as its brush responds to pressure. The ink is the same.
    in_alpha: f32,
    repeats_per_point: f32,
}

impl<F: Fn(f32) -> f32> Marker<'_, F> {
    #[inline]
    fn station(
        &self,
        mark: &MarkPoint,
        hand: &Hand,
        standing: StrokePosition,
        alpha: f32,
    ) -> StrokeSample {
        let (detail, phase) = (
            self.pen.levels.at(self.eye.point_size(mark.depth)),
            f64::from(mark.t * self.repeats_per_point),
        );
        let [wiggle, pressure] = hand.at(phase).into();
        let paling = if self.in_alpha > 0.0 {
            mark.weight.powf(self.in_alpha)
        } else {
            1.0
        };
        StrokeSample {
            screen: mark.screen,
            depth: self.eye.buffer_depth(mark.depth),
            tilt: self.eye.buffer_depth_per_unit(mark.depth) * mark.tilt,
            phases: [phase; 2],
            offset: mark.offset + wiggle * detail.offset,
            gain: detail.offset,
            width: detail.width
                * self.pen.revealed(|| mark.t / REVEALED_LENGTH)
                * if paling > 0.0 {
                    mark.weight / paling
                } else {
                    0.0
                },
            alpha: detail.alpha * alpha * paling,
            farness: (self.farness)(mark.depth),
            brightness: mark.brightness,
            corner: 0.0,
            pressure,
            standing,
        }
    }

    fn dot(&self, mark: &MarkPoint, hand: &Hand, strokes: &mut Vec<StrokePoint>) {
        let start = self.station(
            mark,
            hand,
            StrokePosition {
                to_end: ENDLESS,
                along: 0.5,
                length: ENDLESS,
            },
            1.0,
        );
        let ends = [
            start,
            StrokeSample {
                screen: mark.screen + DOT_LENGTH,
                ..start
            },
        ];
        self.pen.ink(
            Row {
                stations: &ends,
                closed: false,
            },
            strokes,
        );
    }

    fn stroke(
        &self,
        marks: &[MarkPoint],
        hand: &Hand,
        (places, stations): &mut (Vec<f32>, Vec<StrokeSample>),
        strokes: &mut Vec<StrokePoint>,
    ) {
        let (pen, mut length) = (self.pen, 0.0);
        places.clear();
        places.push(0.0);
        places.extend(marks.windows(2).map(|pair| {
            length += pair[0].screen.distance(pair[1].screen);
            length
        }));
        let (length, taper) = (
            length.max(f32::EPSILON),
            pen.brush.taper.max(pen.brush.fade),
        );
        // A stroke too short for both tapers still reaches its full width, and so its tone.
        let (haste, alpha, per_length) = (
            (3.0 * taper / length).max(1.0),
            pen.keeping(length),
            length.recip(),
        );
        stations.clear();
        stations.extend(marks.iter().zip(&*places).map(|(mark, &s)| {
            let standing = StrokePosition {
                to_end: haste * s.min(length - s),
                along: s * per_length,
                length: ENDLESS,
            };
            self.station(mark, hand, standing, alpha)
        }));
        let row = Row {
            stations,
            closed: false,
        };
        if hand.figure.is_none() {
            return pen.construct(row, taper.max(1.0), strokes);
        }
        let knots = [marks[0].t, marks[marks.len() - 1].t].map(f64::from).into();
        let pattern = BrushPath {
            id: 0,
            prototype: 0,
            from: 0.0,
            to: length,
            knots,
            is_loop: false,
        };
        let guide = Guide {
            row,
            places,
            period: pen.brush.period.into(),
            thrift: 6.0,
        };
        pen.draw(&guide, &[(&pattern, hand)], taper.max(1.0), strokes);
    }
}

pub fn draw_marks(marks: &[MarkPoint], pen: &Pen, eye: &Eye) -> Vec<StrokePoint> {
    let [in_width, in_alpha] = pen.brush.response.map(|response| response as f32);
    let in_alpha = if in_alpha > 0.0 {
        in_alpha / (in_width + in_alpha)
    } else {
        0.0
    };
    let marker = Marker {
        pen,
        eye,
        farness: farness_for(eye),
        in_alpha,
        repeats_per_point: pen.brush.period.recip(),
    };
    let hands: Vec<Cow<Hand>> = (0..PROTOTYPES)
        .map(|prototype| pen.hand(prototype))
        .collect();
    let (mut strokes, mut scratch) = (Vec::with_capacity(marks.len()), Default::default());
    for stroke in marks.split_inclusive(|mark| mark.is_last) {
        let hand = &*hands[(random::mix(stroke[0].t.to_bits().into(), 0) % PROTOTYPES) as usize];
        match stroke {
            [dot] => marker.dot(dot, hand, &mut strokes),
            _ => marker.stroke(stroke, hand, &mut scratch, &mut strokes),
        }
    }
    strokes
}
