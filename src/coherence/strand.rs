//! A visible path with the brush paths that cover it.

use super::taper::{Lag, Standing, Tapers};
use crate::lines::Path;
use crate::mesh::Site;
use crate::random;

/// A stretch of a path under one continuous pattern.
#[derive(Clone, Debug, PartialEq)]
pub struct BrushPath {
    pub id: u64,
    /// Seeds its own prototype, if its brush synthesizes one (§4.4.6). Its heirs have the same.
    pub prototype: u64,
    /// Its range of s. On a closed path that may run past the end.
    pub from: f32,
    pub to: f32,
    /// The thesis's T(s) at evenly spaced knots, from `from` to `to`.
    pub knots: Vec<f64>,
    /// Whether it goes all the way round, with a whole number of repeats.
    pub is_loop: bool,
}

impl BrushPath {
    pub(super) const UNNUMBERED: u64 = u64::MAX;

    /// T(s) = s.
    pub(super) fn plain(path: &Path) -> Self {
        let (length, ends) = (path.length(), [path.points[0], path.points[path.points.len() - 1]]);
        // Several lines may start on one face, but not at the same corner and for the same other end.
        let corners = ends.into_iter().flat_map(|end| (end.position * 8.0).as_ivec3().to_array());
        let prototype =
            corners.fold(ends[0].site.map_or(0, Site::number), |seed, part| random::mix(seed, part as u64));
        Self {
            id: Self::UNNUMBERED,
            prototype,
            from: 0.0,
            to: length,
            knots: vec![0.0, length.into()],
            is_loop: false,
        }
    }

    pub fn length(&self) -> f32 {
        self.to - self.from
    }

    pub fn knot_spacing(&self) -> f32 {
        self.length() / (self.knots.len() - 1) as f32
    }

    /// T(s) and its slope. Past the ends it carries straight on.
    pub fn at(&self, s: f32) -> (f64, f64) {
        let spacing = f64::from(self.knot_spacing());
        let place = f64::from(s - self.from) / spacing;
        let i = (place.max(0.0) as usize).min(self.knots.len() - 2);
        let rise = self.knots[i + 1] - self.knots[i];
        (self.knots[i] + rise * (place - i as f64), rise / spacing)
    }

    /// The s at which T(s) = t.
    pub fn place_of(&self, t: f64) -> f32 {
        let i = self.knots.partition_point(|&knot| knot <= t).clamp(1, self.knots.len() - 1) - 1;
        let share = (t - self.knots[i]) / (self.knots[i + 1] - self.knots[i]).max(f64::EPSILON);
        self.from + self.knot_spacing() * (i as f64 + share) as f32
    }

    /// How much pattern it holds.
    pub fn extent(&self) -> f64 {
        self.knots[self.knots.len() - 1] - self.knots[0]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Strand {
    pub path: Path,
    /// In order, and without gaps.
    pub brush_paths: Vec<BrushPath>,
    pub(super) lag: Lag,
}

impl Strand {
    pub fn standing(&self, s: f32, tapers: Option<Tapers>) -> Standing {
        tapers.map_or_else(Standing::default, |tapers| tapers.standing(&self.path, &self.lag, s))
    }
}
