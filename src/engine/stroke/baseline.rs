//! The baseline: the sampled line or mark along which a pen draws one stroke or an offset list.

use glam::Vec2;

use super::Pen;
use super::prototype::Prototype;
use super::sample::{SampledStroke, StrokeSample};
use crate::engine::coherence::FittedBrushPath;
use crate::engine::drawing::StrokePoint;

/// The samples of a line or a mark, which can be interpolated at any arc length `s`.
pub struct Baseline<'a> {
    pub stroke: SampledStroke<'a>,
    /// The `s` of each sample.
    pub arc: &'a [f32],
    /// The length of one repeat, in points of the pattern.
    pub period: f64,
    /// Multiplies the length that a repeat of an offset list needs on screen. Hatching has so many
    /// strokes that its lists must flatten sooner.
    pub min_repeat_factor: f32,
}

/// A brush path with the prototype that one pen repeats along it.
#[derive(Clone, Copy)]
pub struct StyledBrushPath<'a> {
    pub brush_path: &'a FittedBrushPath,
    pub prototype: &'a Prototype,
}

impl Baseline<'_> {
    /// The sample at `s`, and the unit normal to its right, taken over `normal_radius` samples.
    pub fn at(&self, mut s: f32, normal_radius: isize) -> (StrokeSample, Vec2) {
        let last = self.arc.len() - 1;
        if self.stroke.closed {
            s = self.arc[0] + (s - self.arc[0]).rem_euclid(self.length());
        }
        let i = self.arc.partition_point(|&arc| arc <= s).clamp(1, last) - 1;
        let segment_length = (self.arc[i + 1] - self.arc[i]).max(f32::EPSILON);
        let fraction = ((s - self.arc[i]) / segment_length).clamp(0.0, 1.0);
        let [right, next_right] = [i, i + 1].map(|i| self.stroke.right_normal(i, normal_radius));
        let samples = self.stroke.samples;
        (
            samples[i].lerp(&samples[i + 1], fraction),
            right.lerp(next_right, fraction).normalize_or_zero(),
        )
    }

    /// The `s` and the sharpness of each corner between two values of `s`, given in either order.
    pub fn corners_between(&self, a: f32, b: f32) -> impl Iterator<Item = (f32, f32)> {
        let from = a.min(b);
        let to = a.max(b);
        let lap_start = if self.stroke.closed {
            ((from - self.arc[0]) / self.length()).floor() * self.length()
        } else {
            0.0
        };
        let first_after = |s: f32| self.arc.partition_point(|&arc| arc + lap_start <= s);
        let samples = self.stroke.samples;
        (first_after(from)..first_after(to))
            .map(move |i| (self.arc[i] + lap_start, samples[i].corner_sharpness))
            .filter(|(_, sharpness)| *sharpness > 0.0)
    }

    fn length(&self) -> f32 {
        self.arc[self.arc.len() - 1] - self.arc[0]
    }

    /// The factor on the offsets of the offset lists on `parts`. It is 0 if there are no lists, or
    /// if their repeats are too short on screen.
    fn list_amplitude(&self, parts: &[StyledBrushPath]) -> f32 {
        let mut screen_length = 0.0;
        let mut pattern_length = 0.0;
        for part in parts {
            screen_length += part.brush_path.length();
            pattern_length += part.brush_path.extent().abs();
        }
        let repeat_length =
            screen_length * (self.period / pattern_length) as f32 / self.min_repeat_factor;
        let amplitude = |part: &StyledBrushPath| match &part.prototype.offset_list {
            Some(list) => list.amplitude(repeat_length),
            None => 0.0,
        };
        parts.iter().map(amplitude).fold(1.0, f32::min)
    }
}

impl Pen {
    /// Draws the offset list on each brush path, or else one stroke along the whole baseline.
    ///
    /// `taper_length` is the greatest `to_end` that the samples have.
    pub(super) fn draw_baseline(
        &self,
        baseline: &Baseline,
        parts: &[StyledBrushPath],
        taper_length: f32,
        output: &mut Vec<StrokePoint>,
    ) {
        let amplitude = baseline.list_amplitude(parts);
        if amplitude == 0.0 {
            self.draw_stroke(baseline.stroke, taper_length, output);
            return;
        }
        for (index, part) in parts.iter().enumerate() {
            let Some(list) = &part.prototype.offset_list else {
                continue;
            };
            let wraps = baseline.stroke.closed && !part.brush_path.is_loop;
            let has_seam = [index > 0 || wraps, index + 1 < parts.len() || wraps];
            let traced = list.trace(baseline, part.brush_path, has_seam, amplitude);
            for samples in &traced.strokes {
                let stroke = SampledStroke::new(samples, traced.closed);
                self.draw_stroke(stroke, taper_length, output);
            }
        }
    }

    fn draw_stroke(&self, stroke: SampledStroke, taper_length: f32, output: &mut Vec<StrokePoint>) {
        if stroke.closed {
            let rotated = start_at_straightest(stroke);
            self.draw_constructed(SampledStroke::new(&rotated, true), taper_length, output);
        } else {
            self.draw_constructed(stroke, taper_length, output);
        }
    }
}

/// Rotates the samples of a closed stroke so that it starts where it is straightest.
///
/// The renderer does not resolve overlaps across the start of a stroke, and a corner has many.
fn start_at_straightest(stroke: SampledStroke) -> Vec<StrokeSample> {
    /// Straightness is measured by the chord of this many samples on each side.
    const RADIUS: isize = 12;
    let last = stroke.samples.len() - 1;
    let straightness = |i: usize| stroke.chord(i, -RADIUS, RADIUS).length_squared();
    let straightest = (0..last)
        .max_by(|&a, &b| straightness(a).total_cmp(&straightness(b)))
        .unwrap_or_default();
    let mut rotated = stroke.samples[..last].to_vec();
    rotated[0].phase_in = stroke.samples[last].phase_in;
    rotated.rotate_left(straightest);
    rotated.push(rotated[0]);
    rotated
}
