//! From the stations of one stroke to the points that are drawn.

use glam::Vec2;

use super::modifiers::Effect;
use super::station::{Row, StrokeSample, in_repeat, taper_shape};
use super::{Pen, StrokePoint};
use crate::engine::coherence::StrokePosition;
use crate::engine::look::Color;

/// Offsets are taken across the chord between the stations this far before and after.
const NORMAL_REACH: isize = 2;

/// 0 at a tip, and 1 from where a taper of `length` has its full width.
fn fullness(standing: StrokePosition, length: f32) -> f32 {
    if length <= 0.0 || standing.to_end >= length {
        return 1.0;
    }
    // A short line gets shorter tapers, or the teeth of a gear would be hairlines. It still thins out as it vanishes.
    let shortened = if standing.length >= 2.0 * length {
        length
    } else {
        (length * standing.length / 2.0).sqrt()
    };
    (standing.to_end / shortened.max(f32::EPSILON)).min(1.0)
}

/// How many segments of `length` on each side can overlap one of `radius` in a bend.
fn rivals(radius: f32, length: f32) -> u32 {
    /// The overlap of a thinner stroke, in points, is too small to see.
    const THINNEST: f32 = 4.0;
    const MOST: f32 = 24.0;
    if radius < THINNEST {
        0
    } else {
        (2.5 * radius / length).ceil().min(MOST) as u32
    }
}

/// Makes one stroke of `points`: gives each its segment, and its tangent.
fn link(points: &mut [StrokePoint], closed: bool) {
    let (last, mut arriving) = (points.len() - 1, None);
    if closed {
        points[last] = StrokePoint {
            phase_step: 0.0,
            ..points[0]
        };
        arriving = Some((points[last].position - points[last - 1].position).normalize_or_zero());
    }
    for i in 0..last {
        let (
            StrokePoint {
                position,
                radius,
                color,
                ..
            },
            here,
        ) = (points[i + 1], &mut points[i]);
        let (side, length) = (position - here.position, position.distance(here.position));
        let leaving = if length > 0.0 {
            side / length
        } else {
            Vec2::ZERO
        };
        let shows = here.radius + radius > 0.0 && here.color[3].max(color[3]) > 0;
        here.rivals = if shows {
            1 + rivals(here.radius, length)
        } else {
            0
        };
        here.tangent = arriving.replace(leaving).map_or(Vec2::ZERO, |arriving| {
            (arriving + leaving).normalize_or_zero()
        });
    }
    if closed {
        points[last].tangent = points[0].tangent;
    }
}

impl Pen {
    pub(super) fn ink(&self, row: Row, strokes: &mut Vec<StrokePoint>) {
        let (first, effects, plain) = (strokes.len(), self.effects(row), self.plain_effect());
        strokes.extend(row.stations.iter().enumerate().map(|(i, station)| {
            let effect = effects.get(i).unwrap_or(&plain);
            let phase_step = row
                .stations
                .get(i + 1)
                .map_or(0.0, |next| (next.phases[0] - station.phases[1]) as f32);
            let (mut point, offset) = (
                self.point(station, effect),
                station.offset + station.gain * effect.offset,
            );
            if offset != 0.0 {
                // A mark stays in the plane of its surface.
                point.position += offset * row.right(i, NORMAL_REACH);
                point.depth += offset * point.tilt;
            }
            StrokePoint {
                phase_step,
                ..point
            }
        }));
        link(&mut strokes[first..], row.closed);
    }

    #[inline]
    fn point(&self, station: &StrokeSample, effect: &Effect) -> StrokePoint {
        let (brush, standing) = (&self.brush, station.standing);
        let pressure = station.pressure
            * brush
                .pressure
                .as_ref()
                .map_or(1.0, |profile| profile.at(standing.along));
        let response =
            |index: usize| (1.0 + (pressure - 1.0) * brush.response[index] as f32).max(0.0);
        let (in_width, in_alpha) = (response(0), response(1));
        let Color([red, green, blue, opacity]) = effect.color;
        let alpha = opacity
            * brush.alpha
            * station.alpha
            * effect.alpha
            * in_alpha
            * taper_shape(fullness(standing, brush.fade));
        StrokePoint {
            position: station.screen,
            radius: brush.width / 2.0
                * station.width
                * effect.width
                * in_width
                * taper_shape(fullness(standing, brush.taper)),
            depth: station.depth,
            tilt: station.tilt,
            phase: in_repeat(station.phases[1]),
            color: Color([red, green, blue, alpha]).bytes(),
            medium: self.medium,
            ..bytemuck::Zeroable::zeroed()
        }
    }
}
