//! A drawn stroke in a mesh's space, on its way to being laid there.

use glam::{Vec3, Vec4, Vec4Swizzles};

#[derive(Clone)]
pub struct Polyline {
    /// Places, each with its pressure. There are at least two.
    pub points: Vec<Vec4>,
    /// The identity of the stored stroke, or 0 for one that was made from others.
    pub origin: u32,
}

impl Polyline {
    pub fn made_of(points: Vec<Vec4>) -> Self {
        Self { points, origin: 0 }
    }

    pub fn length(&self) -> f32 {
        self.points
            .windows(2)
            .map(|pair| pair[0].xyz().distance(pair[1].xyz()))
            .sum()
    }

    pub fn chord(&self) -> Vec3 {
        (self.points[self.points.len() - 1] - self.points[0]).xyz()
    }

    pub fn middle(&self) -> Vec3 {
        self.resampled(2)[1].xyz()
    }

    /// In so many even steps.
    pub fn resampled(&self, steps: usize) -> Vec<Vec4> {
        let (points, whole, mut index, mut passed) = (&self.points, self.length(), 0, 0.0);
        let leg = |index: usize| points[index].xyz().distance(points[index + 1].xyz());
        let sample = |step: usize| {
            let wanted = whole * step as f32 / steps as f32;
            while index + 2 < points.len() && passed + leg(index) < wanted {
                (passed, index) = (passed + leg(index), index + 1);
            }
            points[index].lerp(
                points[index + 1],
                ((wanted - passed) / leg(index).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0),
            )
        };
        (0..=steps).map(sample).collect()
    }

    /// Its own points, and more wherever two are much farther apart than `step`.
    pub fn subdivided(&self, step: f32) -> impl Iterator<Item = Vec4> {
        let between = move |pair: &[Vec4]| {
            let ([from, to], steps) = (
                [pair[0], pair[1]],
                (pair[0].xyz().distance(pair[1].xyz()) / step)
                    .round()
                    .max(1.0),
            );
            (1..=steps as usize).map(move |index| from.lerp(to, index as f32 / steps))
        };
        [self.points[0]]
            .into_iter()
            .chain(self.points.windows(2).flat_map(between))
    }
}
