//! The thesis's ρ: how many points of pattern an undistorted line holds for each point on screen.
//!
//! ρ varies along a path if the level of detail is local, or if arc length is 3D (§4.2.4).

use glam::Mat3;

use super::samples::SAMPLE_SPACING;
use crate::engine::lines::{Path, PathPoint};
use crate::engine::look::LodTable;

/// Limits 3D arc length, or a line that points straight at the eye would hold endless repeats.
const MAX_FORESHORTENING: f32 = 16.0;

/// The settings that determine ρ for one kind of line on one object.
#[derive(Clone, Debug, PartialEq)]
pub struct PatternRate {
    pub levels: LodTable,
    /// For 3D arc length: the linear part of `scene_from_mesh`, and the length in the scene of one
    /// point on screen at the object's centre. `None` selects 2D arc length.
    pub arc_length_3d: Option<(Mat3, f32)>,
}

impl PatternRate {
    /// ρ for the object as a whole.
    pub fn rate(&self) -> f64 {
        1.0 / f64::from(self.levels.lod.period)
    }

    /// Whether both measure the pattern in the same way, so that votes carry over between them.
    pub(super) fn has_same_mode(&self, other: &Self) -> bool {
        self.levels.lod.local == other.levels.lod.local
            && self.arc_length_3d.is_some() == other.arc_length_3d.is_some()
    }

    fn varies_along_paths(&self) -> bool {
        self.levels.lod.local || self.arc_length_3d.is_some()
    }

    /// ρ between two nearby points of a path.
    fn rate_between(&self, from: &PathPoint, to: &PathPoint) -> f64 {
        let point_size = from.point_size.midpoint(to.point_size);
        let mut length_ratio = 1.0;
        if let Some((scene_from_mesh, centre_point_size)) = self.arc_length_3d {
            let length_3d = (scene_from_mesh * (to.position - from.position)).length() / point_size;
            let length_2d = from.screen.distance(to.screen);
            // A local level of detail already accounts for depth.
            let depth_ratio = if self.levels.lod.local {
                1.0
            } else {
                point_size / centre_point_size
            };
            length_ratio = depth_ratio * (length_3d / length_2d).min(MAX_FORESHORTENING);
        }
        f64::from(length_ratio / self.levels.at(point_size).period)
    }
}

/// ρ along one path, as its mean and a table of the integrated differences from that mean.
pub struct RateProfile {
    pub mean: f64,
    /// The distance between the entries of `leads`, in points.
    spacing: f64,
    /// How far the pattern is ahead of one with the constant rate `mean`, in points on screen.
    /// Empty if ρ is constant.
    leads: Vec<f64>,
    closed: bool,
}

impl RateProfile {
    pub fn along(path: &Path, settings: &PatternRate) -> Self {
        let mut profile = Self {
            mean: settings.rate(),
            spacing: SAMPLE_SPACING.into(),
            leads: Vec::new(),
            closed: path.closed,
        };
        if !settings.varies_along_paths() {
            return profile;
        }
        let interval_count = (path.length() / SAMPLE_SPACING).ceil() as usize;
        let spacing = path.length() / interval_count as f32;
        profile.spacing = spacing.into();
        let interval_rate = |i: usize| {
            let start = path.at(i as f32 * spacing);
            let just_before_end = path.at((i as f32 + 0.999) * spacing);
            settings.rate_between(&start, &just_before_end)
        };
        let rates: Vec<f64> = (0..interval_count).map(interval_rate).collect();
        profile.mean = (rates.iter().sum::<f64>() / interval_count as f64).max(f64::EPSILON);
        let mut lead = 0.0;
        profile.leads.push(lead);
        for rate in rates {
            lead += (rate / profile.mean - 1.0) * profile.spacing;
            profile.leads.push(lead);
        }
        profile
    }

    pub fn is_constant(&self) -> bool {
        self.leads.is_empty()
    }

    /// Reparameterizes `s` so that the pattern advances at the constant rate `mean`.
    pub fn uniform_s(&self, s: f64) -> f64 {
        if self.is_constant() {
            return s;
        }
        let interval_count = self.leads.len() - 1;
        let mut position = s / self.spacing;
        if self.closed {
            position = position.rem_euclid(interval_count as f64);
        }
        let i = (position as usize).min(interval_count - 1);
        s + self.leads[i] + (self.leads[i + 1] - self.leads[i]) * (position - i as f64)
    }

    /// T(s) for an undistorted pattern with T(0) = 0.
    pub fn undistorted_t(&self, s: f32) -> f64 {
        self.mean * self.uniform_s(s.into())
    }
}
