//! A visible path with the brush paths that cover it.

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::taper::{Lag, StrokePosition, Tapers};
use crate::base::random;
use crate::engine::lines::Path;
use crate::engine::mesh::Site;

/// In points: what rounding may leave between two brush paths that meet.
const SAME_PLACE: f32 = 0.01;

/// A stretch of a path under one continuous pattern.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
        let (length, ends) = (
            path.length(),
            [path.points[0], path.points[path.points.len() - 1]],
        );
        // Several lines may start on one face, but not at the same corner and for the same other end.
        let corners = ends
            .into_iter()
            .flat_map(|end| (end.position * 8.0).as_ivec3().to_array());
        let prototype = corners.fold(ends[0].site.map_or(0, Site::number), |seed, part| {
            random::mix(seed, part as u64)
        });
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
        let i = self
            .knots
            .partition_point(|&knot| knot <= t)
            .clamp(1, self.knots.len() - 1)
            - 1;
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
    /// In order, and without gaps. Only those of the one-to-one cover overlap.
    pub brush_paths: Vec<BrushPath>,
    pub(super) lag: Lag,
}

/// A strand without its path, which any run can find again.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pattern {
    /// These two tell its path from others: the length, and the place a quarter of the way along.
    length: f32,
    landmark: Vec2,
    pub brush_paths: Vec<BrushPath>,
    lag: Lag,
}

fn landmark(path: &Path) -> Vec2 {
    path.screen_at(path.length() / 4.0)
}

impl Pattern {
    /// `None` if that is another path, or the pattern is damaged.
    pub(super) fn on(&self, mut path: Path) -> Option<Strand> {
        /// In points. Another machine may round differently.
        const TOLERANCE: f32 = 0.5;
        if landmark(&path).distance(self.landmark)
            > path.screen_at(0.75 * path.length()).distance(self.landmark) + TOLERANCE
        {
            path.reverse();
        }
        let is_sound = |it: &BrushPath| {
            it.knots.len() > 1
                && -self.length <= it.from
                && it.from < it.to
                && it.to <= 4.0 * self.length
        };
        let fits = (path.length() - self.length).abs() < TOLERANCE
            && landmark(&path).distance(self.landmark) < TOLERANCE;
        (fits
            && !self.brush_paths.is_empty()
            && self.brush_paths.iter().all(is_sound)
            && self.lag.is_finite())
        .then(|| Strand {
            path,
            brush_paths: self.brush_paths.clone(),
            lag: self.lag.clone(),
        })
    }
}

impl Strand {
    pub fn pattern(&self) -> Pattern {
        Pattern {
            length: self.path.length(),
            landmark: landmark(&self.path),
            brush_paths: self.brush_paths.clone(),
            lag: self.lag.clone(),
        }
    }

    /// The index of a brush path at `s`, and `s` in its range.
    pub fn brush_path_at(&self, s: f32) -> (usize, f32) {
        let place = |it: &BrushPath| {
            let middle = it.from.midpoint(it.to);
            if self.path.closed {
                s + ((middle - s) / self.path.length()).round() * self.path.length()
            } else {
                s
            }
        };
        let outside = |&(index, s): &(usize, f32)| {
            (self.brush_paths[index].from - s).max(s - self.brush_paths[index].to)
        };
        self.brush_paths
            .iter()
            .map(place)
            .enumerate()
            .min_by(|a, b| outside(a).total_cmp(&outside(b)))
            .unwrap_or_default()
    }

    /// The pairs of brush paths that meet end to start.
    pub fn seams(&self) -> impl Iterator<Item = [usize; 2]> {
        let count = self.brush_paths.len();
        let meet = move |&[before, after]: &[usize; 2]| {
            let lap = if after == 0 { self.path.length() } else { 0.0 };
            (self.brush_paths[before].to - self.brush_paths[after].from - lap).abs() < SAME_PLACE
        };
        let wraps = self.path.closed && !self.brush_paths[0].is_loop;
        (0..count - usize::from(!wraps))
            .map(move |i| [i, (i + 1) % count])
            .filter(meet)
    }

    /// If its brush paths overlap, a strand for each of them.
    pub fn untangled(&self) -> Option<Vec<Self>> {
        let alone = |it: &BrushPath| {
            let path = self.path.part(it.from, it.to)?;
            Some(Self {
                brush_paths: vec![BrushPath {
                    from: 0.0,
                    to: path.length(),
                    ..it.clone()
                }],
                lag: Lag::default(),
                path,
            })
        };
        let overlaps = self
            .brush_paths
            .windows(2)
            .any(|pair| pair[0].to > pair[1].from + SAME_PLACE);
        overlaps.then(|| self.brush_paths.iter().filter_map(alone).collect())
    }

    pub fn standing(&self, s: f32, tapers: Option<Tapers>) -> StrokePosition {
        tapers.map_or_else(StrokePosition::default, |tapers| {
            tapers.standing(&self.path, &self.lag, s)
        })
    }
}
