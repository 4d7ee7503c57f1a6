//! A path together with the brush paths that cover it, and the form in which a solution stores
//! them.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::FittedBrushPath;
use super::taper::{StrokePosition, TaperLag, TaperLengths};
use crate::engine::lines::Path;

/// The gap or overlap that rounding may leave between two brush paths that meet, in points.
const SEAM_TOLERANCE: f32 = 0.01;

/// A path on screen, with the brush paths that give it its pattern.
#[derive(Clone, Debug, PartialEq)]
pub struct PatternedPath {
    pub path: Path,
    /// The brush paths in order of `s`. They leave no gaps, and overlap only in the one-to-one
    /// cover.
    pub brush_paths: Vec<FittedBrushPath>,
    pub(super) lag: TaperLag,
}

impl PatternedPath {
    /// The pattern without the path, for an offline solution.
    pub(super) fn to_stored(&self) -> StoredPattern {
        StoredPattern {
            length: self.path.length(),
            landmark: landmark(&self.path),
            brush_paths: self.brush_paths.clone(),
            lag: self.lag.clone(),
        }
    }

    /// Finds the brush path that covers `s`, or else the nearest one.
    ///
    /// Returns its index, and `s` moved by whole laps of a closed path into that brush path's
    /// range.
    pub fn brush_path_at(&self, s: f32) -> (usize, f32) {
        let on_nearest_lap = |brush_path: &FittedBrushPath| {
            if !self.path.closed {
                return s;
            }
            let middle = brush_path.from.midpoint(brush_path.to);
            s + ((middle - s) / self.path.length()).round() * self.path.length()
        };
        let distance_outside = |&(index, s): &(usize, f32)| {
            let brush_path = &self.brush_paths[index];
            (brush_path.from - s).max(s - brush_path.to)
        };
        self.brush_paths
            .iter()
            .map(on_nearest_lap)
            .enumerate()
            .min_by(|a, b| distance_outside(a).total_cmp(&distance_outside(b)))
            .unwrap_or_default()
    }

    /// The pairs of indices of brush paths where the first ends and the second starts.
    pub fn seams(&self) -> impl Iterator<Item = [usize; 2]> {
        let count = self.brush_paths.len();
        let wraps = self.path.closed && !self.brush_paths[0].is_loop;
        let pair_count = if wraps { count } else { count - 1 };
        let meet = move |&[before, after]: &[usize; 2]| {
            let lap = if after == 0 { self.path.length() } else { 0.0 };
            let overlap = self.brush_paths[before].to - self.brush_paths[after].from - lap;
            overlap.abs() < SEAM_TOLERANCE
        };
        (0..pair_count)
            .map(move |i| [i, (i + 1) % count])
            .filter(meet)
    }

    /// Gives each brush path a path of its own, with the `s` at which that starts on this one. Returns
    /// `None` if no brush paths overlap.
    pub fn split_overlapping(&self) -> Option<Vec<(f32, Self)>> {
        let has_overlap = self
            .brush_paths
            .windows(2)
            .any(|pair| pair[0].to > pair[1].from + SEAM_TOLERANCE);
        if !has_overlap {
            return None;
        }
        let on_own_path = |brush_path: &FittedBrushPath| {
            let path = self.path.part(brush_path.from, brush_path.to)?;
            let whole = FittedBrushPath {
                from: 0.0,
                to: path.length(),
                ..brush_path.clone()
            };
            let separate = Self {
                path,
                brush_paths: vec![whole],
                lag: TaperLag::default(),
            };
            Some((brush_path.from, separate))
        };
        Some(self.brush_paths.iter().filter_map(on_own_path).collect())
    }

    /// Where `s` lies relative to the ends of the stroke, including the easing of its tapers.
    pub fn stroke_position(&self, s: f32, tapers: Option<TaperLengths>) -> StrokePosition {
        match tapers {
            Some(tapers) => tapers.eased_position(&self.path, &self.lag, s),
            None => StrokePosition::default(),
        }
    }
}

/// The pattern of one path in an offline solution. The path is left out, since any run can
/// extract it again.
///
/// Solution files store it, so its field names are part of that format.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredPattern {
    /// The length of the path. With `landmark`, it tells the path from others.
    length: f32,
    /// The position on screen a quarter of the way along the path.
    landmark: Vec2,
    pub brush_paths: Vec<FittedBrushPath>,
    lag: TaperLag,
}

impl StoredPattern {
    /// Puts the pattern on `path`, which is reversed first if it runs the other way.
    /// Returns `None` if the pattern is for another path, or is damaged.
    pub(super) fn apply_to(&self, mut path: Path) -> Option<PatternedPath> {
        /// Allows for another machine's rounding, in points.
        const TOLERANCE: f32 = 0.5;
        let forward_error = landmark(&path).distance(self.landmark);
        let reversed_error = path.screen_at(0.75 * path.length()).distance(self.landmark);
        if forward_error > reversed_error + TOLERANCE {
            path.reverse();
        }
        let is_same_path = (path.length() - self.length).abs() < TOLERANCE
            && landmark(&path).distance(self.landmark) < TOLERANCE;
        if !is_same_path || !self.is_valid() {
            return None;
        }
        Some(PatternedPath {
            path,
            brush_paths: self.brush_paths.clone(),
            lag: self.lag.clone(),
        })
    }

    /// Whether the values, which may come from a file, are safe to draw.
    fn is_valid(&self) -> bool {
        let is_in_range = |brush_path: &FittedBrushPath| {
            brush_path.knots.len() > 1
                && -self.length <= brush_path.from
                && brush_path.from < brush_path.to
                && brush_path.to <= 4.0 * self.length
        };
        !self.brush_paths.is_empty()
            && self.brush_paths.iter().all(is_in_range)
            && self.lag.is_finite()
    }
}

/// A point that is off the middle of a path, and so also shows which way the path runs.
fn landmark(path: &Path) -> Vec2 {
    path.screen_at(path.length() / 4.0)
}
