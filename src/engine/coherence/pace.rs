//! The thesis's ρ along one path. It varies with a local level of detail, and with 3D arc length (§4.2.4).

use glam::Mat3;

use super::samples::SAMPLE_SPACING;
use crate::engine::lines::{Path, PathPoint};
use crate::engine::look::Levels;

/// A line that runs straight at the eye would otherwise hold endless repeats.
const MOST_FORESHORTENING: f32 = 16.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Pacing {
    pub levels: Levels,
    /// For 3D arc length: the mesh's way into the scene, and the length of a point at its centre.
    pub in_space: Option<(Mat3, f32)>,
}

impl Pacing {
    /// Points of pattern for each point on screen, for the object as a whole.
    pub fn rate(&self) -> f64 {
        1.0 / f64::from(self.levels.lod.period)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.mode() == other.mode()
    }

    fn mode(&self) -> [bool; 2] {
        [self.levels.lod.local, self.in_space.is_some()]
    }

    fn rate_between(&self, from: &PathPoint, to: &PathPoint) -> f64 {
        let point_size = from.point_size.midpoint(to.point_size);
        let foreshortening = self.in_space.map_or(1.0, |(scene_from_mesh, at_centre)| {
            let length = (scene_from_mesh * (to.position - from.position)).length() / point_size;
            let nearness = if self.levels.lod.local {
                1.0
            } else {
                point_size / at_centre
            };
            nearness * (length / from.screen.distance(to.screen)).min(MOST_FORESHORTENING)
        });
        f64::from(foreshortening / self.levels.at(point_size).period)
    }
}

pub struct Pace {
    pub mean: f64,
    /// The distance between entries of `leads`.
    step: f64,
    /// How far the pattern is ahead of an even one of the mean rate, in points on screen. It is empty
    /// where ρ is constant.
    leads: Vec<f64>,
    closed: bool,
}

impl Pace {
    pub fn along(path: &Path, pacing: &Pacing) -> Self {
        let (steps, closed) = (
            (path.length() / SAMPLE_SPACING).ceil() as usize,
            path.closed,
        );
        let step = path.length() / steps as f32;
        if pacing.mode() == [false; 2] {
            return Self {
                mean: pacing.rate(),
                step: step.into(),
                leads: Vec::new(),
                closed,
            };
        }
        let rates: Vec<f64> = (0..steps)
            .map(|i| {
                pacing.rate_between(
                    &path.at(i as f32 * step),
                    &path.at((i as f32 + 0.999) * step),
                )
            })
            .collect();
        let (mean, step) = (
            (rates.iter().sum::<f64>() / steps as f64).max(f64::EPSILON),
            f64::from(step),
        );
        let mut leads = vec![0.0];
        rates
            .iter()
            .for_each(|rate| leads.push(leads[leads.len() - 1] + (rate / mean - 1.0) * step));
        Self {
            mean,
            step,
            leads,
            closed,
        }
    }

    pub fn is_even(&self) -> bool {
        self.leads.is_empty()
    }

    /// How far along an even pattern of the mean rate would be, where this one is at `s`.
    pub fn evened(&self, s: f64) -> f64 {
        let Some(last) = self.leads.len().checked_sub(1) else {
            return s;
        };
        let place = if self.closed {
            (s / self.step).rem_euclid(last as f64)
        } else {
            s / self.step
        };
        let i = (place as usize).min(last - 1);
        s + self.leads[i] + (self.leads[i + 1] - self.leads[i]) * (place - i as f64)
    }
}
