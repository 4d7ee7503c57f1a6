//! Draws marks: the strokes and dots of hatching and of sketches.

use std::borrow::Cow;

use super::baseline::{Baseline, StyledBrushPath};
use super::prototype::Prototype;
use super::sample::{SampledStroke, SceneDepthMap, StrokeSample};
use super::{LineWeight, Pen};
use crate::base::random;
use crate::engine::camera::Eye;
use crate::engine::coherence::{FittedBrushPath, StrokePosition};
use crate::engine::drawing::StrokePoint;
use crate::engine::marks::MarkPoint;

/// The number of prototypes that marks share, if their brush synthesizes.
const PROTOTYPE_COUNT: u64 = 6;
/// A dot is drawn as a stroke of about this many points, so that it has a direction.
const DOT_LENGTH: f32 = 0.1;
/// `reveal` draws marks on in stretches of this many points.
const REVEAL_LENGTH: f32 = 240.0;
/// The stroke length that every mark reports, so that it tapers as a very long line does.
const ENDLESS: f32 = 1e9;
const UNTAPERED: StrokePosition = StrokePosition {
    to_end: ENDLESS,
    along: 0.5,
    length: ENDLESS,
};
/// The [`Baseline::min_repeat_factor`] of marks.
const MIN_REPEAT_FACTOR: f32 = 6.0;

/// Returns the strokes that `pen` draws along `marks`. Each mark ends at a point with `is_last`
/// set.
pub fn draw_marks(marks: &[MarkPoint], pen: &Pen, eye: &Eye) -> Vec<StrokePoint> {
    let sampler = MarkSampler::new(pen, eye);
    let prototypes: Vec<Cow<Prototype>> = (0..PROTOTYPE_COUNT)
        .map(|seed| pen.prototype(seed))
        .collect();
    let mut output = Vec::with_capacity(marks.len());
    let mut buffers = MarkBuffers::default();
    for mark in marks.split_inclusive(|point| point.is_last) {
        let hash = random::mix(mark[0].t.to_bits().into(), 0);
        let prototype = &*prototypes[(hash % PROTOTYPE_COUNT) as usize];
        match mark {
            [point] => sampler.draw_dot(point, prototype, &mut output),
            _ => sampler.draw_stroke(mark, prototype, &mut buffers, &mut output),
        }
    }
    output
}

/// Appends a straight stroke with round ends and no taper, which may be as short as a dot.
pub fn draw_tick(
    ends: [MarkPoint; 2],
    weight: LineWeight,
    pen: &Pen,
    eye: &Eye,
    output: &mut Vec<StrokePoint>,
) {
    let sampler = MarkSampler::new(pen, eye);
    let prototype = pen.prototype(0);
    let [thinning, alpha] = weight.factors(pen.full_width());
    let mut samples = ends.map(|end| {
        let sample = sampler.sample(&end, &prototype, UNTAPERED, alpha);
        StrokeSample {
            width: sample.width * thinning,
            offset: 0.0,
            ..sample
        }
    });
    samples[1].screen += DOT_LENGTH;
    pen.emit_vertices(SampledStroke::open(&samples), output);
}

/// The samples of the current mark. The allocations are reused for the next.
#[derive(Default)]
struct MarkBuffers {
    /// The arc length at each sample.
    arc: Vec<f32>,
    samples: Vec<StrokeSample>,
}

/// Samples marks for one pen.
struct MarkSampler<'a> {
    pen: &'a Pen,
    eye: &'a Eye,
    scene_depth: SceneDepthMap,
    /// How much of a mark's weight goes into its alpha, as an exponent. The rest goes into its
    /// width. A light tone thus thins a stroke or fades it as the brush responds to pressure, with
    /// the same amount of ink either way.
    alpha_exponent: f32,
    repeats_per_point: f32,
}

impl<'a> MarkSampler<'a> {
    fn new(pen: &'a Pen, eye: &'a Eye) -> Self {
        let [width_response, alpha_response] = pen.brush.response.map(|response| response as f32);
        let alpha_exponent = if alpha_response > 0.0 {
            alpha_response / (width_response + alpha_response)
        } else {
            0.0
        };
        Self {
            pen,
            eye,
            scene_depth: SceneDepthMap::new(eye),
            alpha_exponent,
            repeats_per_point: pen.brush.period.recip(),
        }
    }

    #[inline]
    fn sample(
        &self,
        point: &MarkPoint,
        prototype: &Prototype,
        stroke_position: StrokePosition,
        alpha: f32,
    ) -> StrokeSample {
        let lod = self.pen.levels.at(self.eye.point_size(point.depth));
        let phase = f64::from(point.t * self.repeats_per_point);
        let wobble = prototype.wobble_at(phase);
        let tone_alpha = if self.alpha_exponent > 0.0 {
            point.weight.powf(self.alpha_exponent)
        } else {
            1.0
        };
        let tone_width = if tone_alpha > 0.0 {
            point.weight / tone_alpha
        } else {
            0.0
        };
        let reveal_width = self.pen.reveal_width(|| point.t / REVEAL_LENGTH);
        StrokeSample {
            screen: point.screen,
            depth: self.eye.buffer_depth(point.depth),
            tilt: self.eye.buffer_depth_per_unit(point.depth) * point.tilt,
            phase_in: phase,
            phase_out: phase,
            offset: point.offset + wobble.offset * lod.offset,
            offset_scale: lod.offset,
            pressure: wobble.pressure,
            width: lod.width * reveal_width * tone_width,
            alpha: lod.alpha * alpha * tone_alpha,
            stroke_position,
            scene_depth: self.scene_depth.at(point.depth),
            brightness: point.brightness,
            surface_color: point.surface_color,
            corner_sharpness: 0.0,
        }
    }

    fn draw_dot(&self, point: &MarkPoint, prototype: &Prototype, output: &mut Vec<StrokePoint>) {
        let start = self.sample(point, prototype, UNTAPERED, 1.0);
        let end = StrokeSample {
            screen: point.screen + DOT_LENGTH,
            ..start
        };
        self.pen
            .emit_vertices(SampledStroke::open(&[start, end]), output);
    }

    fn draw_stroke(
        &self,
        mark: &[MarkPoint],
        prototype: &Prototype,
        MarkBuffers { arc, samples }: &mut MarkBuffers,
        output: &mut Vec<StrokePoint>,
    ) {
        let pen = self.pen;
        let mut length: f32 = 0.0;
        arc.clear();
        arc.push(0.0);
        for [from, to] in mark.array_windows() {
            length += from.screen.distance(to.screen);
            arc.push(length);
        }
        let length = length.max(f32::EPSILON);
        let inverse_length = length.recip();
        let alpha = pen.short_line_alpha(length);
        let taper_length = pen.brush.taper.max(pen.brush.fade);
        // A mark that is too short for its tapers still reaches its full width, and so its tone.
        let taper_speedup = (3.0 * taper_length / length).max(1.0);
        samples.clear();
        samples.extend(mark.iter().zip(&*arc).map(|(point, &s)| {
            let position = StrokePosition {
                to_end: taper_speedup * s.min(length - s),
                along: s * inverse_length,
                length: ENDLESS,
            };
            self.sample(point, prototype, position, alpha)
        }));

        let stroke = SampledStroke::open(samples);
        let taper_length = taper_length.max(1.0);
        if prototype.offset_list.is_none() {
            pen.draw_constructed(stroke, taper_length, output);
            return;
        }
        // An offset list needs a brush path. A mark's parameterization is taken to be linear.
        let brush_path = FittedBrushPath {
            id: 0,
            prototype: 0,
            from: 0.0,
            to: length,
            knots: vec![mark[0].t.into(), mark[mark.len() - 1].t.into()],
            is_loop: false,
        };
        let part = StyledBrushPath {
            brush_path: &brush_path,
            prototype,
        };
        let baseline = Baseline {
            stroke,
            arc,
            period: pen.brush.period.into(),
            min_repeat_factor: MIN_REPEAT_FACTOR,
        };
        pen.draw_baseline(&baseline, &[part], taper_length, output);
    }
}
