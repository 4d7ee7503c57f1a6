//! A visible path with the brush paths that cover it.

use crate::lines::Path;

/// A stretch of a path under one continuous pattern.
#[derive(Clone, Debug, PartialEq)]
pub struct BrushPath {
    pub id: u64,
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
    pub(super) fn plain(length: f32) -> Self {
        Self { id: Self::UNNUMBERED, from: 0.0, to: length, knots: vec![0.0, length.into()], is_loop: false }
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
    /// Pairs of s and how far the taper there still is from where it belongs.
    pub(super) taper_lag: Vec<(f32, f32)>,
}

impl Strand {
    /// 0 at a tapered tip, and 1 where the stroke has its full width.
    pub fn fullness(&self, s: f32, taper: f32) -> f32 {
        (super::taper::settled(&self.path, s, taper) + super::taper::lag_at(&self.taper_lag, s))
            .clamp(0.0, 1.0)
    }
}
