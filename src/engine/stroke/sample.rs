//! The samples that make up a stroke, before they become vertices.

use glam::{Affine3A, FloatExt, Vec2, Vec3};

use crate::engine::camera::Eye;
use crate::engine::coherence::StrokePosition;
use crate::engine::scene::PackedSurfaceColor;

/// The distance between the samples of a line's stroke, in points.
pub const SAMPLE_STEP: f32 = 3.0;

/// One point of a stroke, with all that determines the stroke's appearance there.
#[derive(Clone, Copy, Default)]
pub struct StrokeSample {
    /// The position before `offset` is applied, in points.
    pub screen: Vec2,
    /// The value for the depth buffer, as in a `StrokePoint`.
    pub depth: f32,
    /// The change in `depth` for each point to the right, as in a `StrokePoint`.
    pub tilt: f32,
    /// The position in the pattern, in repeats, at which the segment before this sample ends.
    pub phase_in: f64,
    /// The position in the pattern at which the next segment starts. It differs from `phase_in`
    /// only at a seam.
    pub phase_out: f64,
    /// A displacement to the right that is yet to be added to `screen`, in points.
    pub offset: f32,
    /// Multiplies any further offsets. It is negative on a mirrored object.
    pub offset_scale: f32,
    pub pressure: f32,
    /// Multiplies the brush's width.
    pub width: f32,
    /// Multiplies the brush's alpha.
    pub alpha: f32,
    pub stroke_position: StrokePosition,
    /// The depth within the scene's bounding sphere: 0 at its front, and 1 at its back.
    pub scene_depth: f32,
    /// How brightly the surface is lit here.
    pub brightness: f32,
    /// The colour of the surface here. It is only read for a brush with a tint.
    pub surface_color: PackedSurfaceColor,
    /// 0 where the line is smooth, and 1 at a sharp corner.
    pub corner_sharpness: f32,
}

impl StrokeSample {
    /// The sample at `fraction` of the way to `next`. It is never a corner.
    pub fn lerp(&self, next: &Self, fraction: f32) -> Self {
        let lerp = |from: f32, to: f32| from.lerp(to, fraction);
        let phase = self.phase_out.lerp(next.phase_in, fraction.into());
        Self {
            screen: self.screen.lerp(next.screen, fraction),
            depth: lerp(self.depth, next.depth),
            tilt: lerp(self.tilt, next.tilt),
            phase_in: phase,
            phase_out: phase,
            offset: lerp(self.offset, next.offset),
            offset_scale: lerp(self.offset_scale, next.offset_scale),
            pressure: lerp(self.pressure, next.pressure),
            width: lerp(self.width, next.width),
            alpha: lerp(self.alpha, next.alpha),
            stroke_position: StrokePosition {
                to_end: lerp(self.stroke_position.to_end, next.stroke_position.to_end),
                along: lerp(self.stroke_position.along, next.stroke_position.along),
                length: lerp(self.stroke_position.length, next.stroke_position.length),
            },
            scene_depth: lerp(self.scene_depth, next.scene_depth),
            brightness: lerp(self.brightness, next.brightness),
            // Samples are a few points apart, and their colours are blurred already.
            surface_color: self.surface_color,
            corner_sharpness: 0.0,
        }
    }

    pub fn set_phase(&mut self, phase: f64) {
        self.phase_in = phase;
        self.phase_out = phase;
    }

    /// Moves the sample by its offset along the normal `right`. A mark stays in its surface's
    /// plane.
    pub fn apply_offset(&mut self, right: Vec2) {
        self.screen += self.offset * right;
        self.depth += self.offset * self.tilt;
        self.offset = 0.0;
    }
}

/// The samples of one stroke. There are at least two, and a closed stroke repeats its first at the
/// end.
#[derive(Clone, Copy)]
pub struct SampledStroke<'a> {
    pub samples: &'a [StrokeSample],
    pub closed: bool,
}

impl<'a> SampledStroke<'a> {
    pub fn new(samples: &'a [StrokeSample], closed: bool) -> Self {
        Self { samples, closed }
    }

    pub fn open(samples: &'a [StrokeSample]) -> Self {
        Self::new(samples, false)
    }

    /// The index `steps` samples after `index`. It wraps on a closed stroke, and is clamped on an
    /// open one.
    fn offset_index(&self, index: usize, steps: isize) -> usize {
        let moved = index as isize + steps;
        let last = self.samples.len() as isize - 1;
        if self.closed {
            moved.rem_euclid(last) as usize
        } else {
            moved.clamp(0, last) as usize
        }
    }

    /// The vector between the samples that are `from` and `to` steps after `index`.
    pub fn chord(&self, index: usize, from: isize, to: isize) -> Vec2 {
        let screen = |steps: isize| self.samples[self.offset_index(index, steps)].screen;
        screen(to) - screen(from)
    }

    /// The unit normal to the right, taken across the chord of `radius` samples on each side.
    pub fn right_normal(&self, index: usize, radius: isize) -> Vec2 {
        let chord = self.chord(index, -radius, radius);
        chord.normalize_or_zero().perp()
    }

    /// Box-filters `values`, which has one for each sample, over `radius` samples on each side.
    pub fn box_blur(&self, values: &[f32], radius: isize) -> Vec<f32> {
        let mean_around = |index: usize| {
            let window = (-radius..=radius).map(|steps| values[self.offset_index(index, steps)]);
            window.sum::<f32>() / (2 * radius + 1) as f32
        };
        (0..values.len()).map(mean_around).collect()
    }
}

/// Converts a distance from the eye to a [`StrokeSample::scene_depth`].
#[derive(Clone, Copy)]
pub struct SceneDepthMap {
    /// The depth of the scene's centre, in radii.
    centre_depth: f32,
}

impl SceneDepthMap {
    pub fn new(eye: &Eye) -> Self {
        let centre = eye.object_view(Affine3A::IDENTITY).project(Vec3::ZERO);
        Self {
            centre_depth: centre.depth,
        }
    }

    #[inline]
    pub fn at(self, depth: f32) -> f32 {
        (depth - self.centre_depth + 1.0) / 2.0
    }
}

/// The fraction of the full width at `fraction` of the way from a tip to the end of its taper.
///
/// This quadratic ease-out leaves the tip steeply, and meets the full width without a corner.
pub fn taper_shape(fraction: f32) -> f32 {
    let fraction = fraction.clamp(0.0, 1.0);
    fraction * (2.0 - fraction)
}

/// The fractional part of `phase`, from 0 to 1. It avoids `floor`, which would be a slow call.
pub fn wrap_phase(phase: f64) -> f32 {
    let signed_fraction = (phase - phase as i64 as f64) as f32;
    signed_fraction + f32::from(signed_fraction < 0.0)
}

/// The cumulative length of a polyline at each of its points.
pub fn arc_lengths(points: impl Iterator<Item = Vec2>) -> Vec<f32> {
    let mut lengths = Vec::with_capacity(points.size_hint().0);
    let mut length = 0.0;
    let mut previous: Option<Vec2> = None;
    for point in points {
        if let Some(previous) = previous {
            length += previous.distance(point);
        }
        lengths.push(length);
        previous = Some(point);
    }
    lengths
}
