//! A drawn stroke in a mesh's space, before it is snapped to the surface.

use glam::{Vec3, Vec4, Vec4Swizzles};

#[derive(Clone)]
pub struct Polyline {
    /// Positions, each with its pressure in `w`. There are at least two.
    pub points: Vec<Vec4>,
    /// The id of the stored stroke, or 0 for one that was generated from others.
    pub source_id: u32,
}

impl Polyline {
    pub fn generated(points: Vec<Vec4>) -> Self {
        Self {
            points,
            source_id: 0,
        }
    }

    fn segment_length(&self, index: usize) -> f32 {
        let start = self.points[index].xyz();
        start.distance(self.points[index + 1].xyz())
    }

    pub fn length(&self) -> f32 {
        self.points
            .windows(2)
            .map(|pair| pair[0].xyz().distance(pair[1].xyz()))
            .sum()
    }

    /// The vector from the first point to the last.
    pub fn chord(&self) -> Vec3 {
        (self.points[self.points.len() - 1] - self.points[0]).xyz()
    }

    /// The position halfway along.
    pub fn middle(&self) -> Vec3 {
        self.resampled(2)[1].xyz()
    }

    /// `steps + 1` points at even intervals of arc length.
    pub fn resampled(&self, steps: usize) -> Vec<Vec4> {
        let total = self.length();
        let mut samples = Vec::with_capacity(steps + 1);
        let mut segment = 0;
        let mut segment_start = 0.0;
        for step in 0..=steps {
            let arc = total * step as f32 / steps as f32;
            while segment + 2 < self.points.len()
                && segment_start + self.segment_length(segment) < arc
            {
                segment_start += self.segment_length(segment);
                segment += 1;
            }
            let length = self.segment_length(segment).max(f32::MIN_POSITIVE);
            let fraction = ((arc - segment_start) / length).clamp(0.0, 1.0);
            samples.push(self.points[segment].lerp(self.points[segment + 1], fraction));
        }
        samples
    }

    /// The line's own points, and more wherever two are much farther apart than `step`.
    pub fn subdivided(&self, step: f32) -> impl Iterator<Item = Vec4> {
        let subdivide = move |segment: usize| {
            let from = self.points[segment];
            let to = self.points[segment + 1];
            let steps = (self.segment_length(segment) / step).round().max(1.0);
            (1..=steps as usize).map(move |index| from.lerp(to, index as f32 / steps))
        };
        let after_first = (0..self.points.len() - 1).flat_map(subdivide);
        std::iter::once(self.points[0]).chain(after_first)
    }
}
