//! Looks up the pattern on other paths near a point.
//!
//! Contours that run close together in the same direction soon join or replace each other. That
//! pops unless their patterns are in step. A fixed line never takes the place of its neighbour, so it
//! keeps its own pattern.

use std::cell::LazyCell;

use glam::Vec2;

use super::samples::SAMPLE_SPACING;
use super::votes::Vote;
use crate::engine::lines::{GridCells, Path};
use crate::engine::look::LineKind;

/// The least cosine between the directions of two paths that count as parallel.
const MIN_PARALLEL_COSINE: f32 = 0.5;

/// The side of a cell of the index, in points. It is the radius of the commonest lookup.
const CELL_SIZE: f32 = 16.0;

/// A vote at its position on screen.
#[derive(Clone, Copy, Default)]
struct ScreenVote {
    /// The length of the path that the vote is on.
    path_length: f32,
    screen: Vec2,
    direction: Vec2,
    t: f64,
    prototype: u64,
}

/// The pattern of a nearby path, extrapolated to the point that was looked up.
pub struct NearbyPattern {
    /// The distance to the vote that it comes from, in points.
    pub distance: f32,
    pub t: f64,
    pub prototype: u64,
}

/// A spatial index of this frame's votes on all paths.
#[derive(Default)]
pub struct NearbyPatterns {
    /// Sorted by their cells in `cells`.
    votes: Vec<ScreenVote>,
    cells: GridCells,
    /// The length of the longest path that has a vote.
    max_path_length: f32,
}

impl NearbyPatterns {
    pub fn new<'a>(
        kind: LineKind,
        votes_by_path: &[Vec<Vote>],
        paths: impl IntoIterator<Item = &'a Path>,
    ) -> Self {
        if kind.is_static() || votes_by_path.len() < 2 {
            return Self::default();
        }
        let mut votes = Vec::with_capacity(votes_by_path.iter().map(Vec::len).sum());
        for (path, path_votes) in paths.into_iter().zip(votes_by_path) {
            votes.extend(path_votes.iter().map(|vote| ScreenVote {
                path_length: path.length(),
                screen: path.screen_at(vote.s),
                direction: vote.sample.direction,
                t: vote.t,
                prototype: vote.sample.prototype,
            }));
        }
        let positions = votes.iter().map(|vote| vote.screen);
        let low = positions.clone().fold(Vec2::MAX, Vec2::min);
        let high = positions.fold(Vec2::MIN, Vec2::max);
        let mut cells = GridCells::new([low, high], CELL_SIZE);
        let in_cell = |vote: &ScreenVote| (cells.index_of(cells.cell_at(vote.screen)), *vote);
        let unsorted: Vec<(u32, ScreenVote)> = votes.iter().map(in_cell).collect();
        let path_lengths = votes.iter().map(|vote| vote.path_length);
        Self {
            max_path_length: path_lengths.fold(0.0, f32::max),
            votes: cells.sort(&unsorted),
            cells,
        }
    }

    /// Whether any vote is on a longer path than this one. If not, no lookup finds anything.
    pub fn has_longer_path(&self, path: &Path) -> bool {
        path.length() < self.max_path_length
    }

    /// Finds the nearest vote within `radius` of `s` that is on a longer, parallel path, and
    /// extrapolates its pattern to `s` at `rate`.
    pub fn pattern_at(&self, path: &Path, s: f32, radius: f32, rate: f64) -> Option<NearbyPattern> {
        let length = path.length();
        if !self.has_longer_path(path) {
            return None;
        }
        let screen = path.screen_at(s);
        // Most lookups find no candidate, and never need the direction.
        let direction = LazyCell::new(|| path.heading(s, SAMPLE_SPACING));
        let mut nearest = None;
        let mut least_squared = radius * radius;
        for range in self.cells.ranges_near(screen, radius) {
            for vote in &self.votes[range] {
                let distance_squared = screen.distance_squared(vote.screen);
                // Many votes pass one test and hardly any pass both, so `&` saves a mispredicted
                // branch.
                if (vote.path_length > length) & (distance_squared < least_squared)
                    && vote.direction.dot(*direction) > MIN_PARALLEL_COSINE
                {
                    nearest = Some(vote);
                    least_squared = distance_squared;
                }
            }
        }
        let nearest = nearest?;

        let offset = screen - nearest.screen;
        let mean_direction = (*direction + nearest.direction).normalize();
        Some(NearbyPattern {
            distance: offset.length(),
            t: nearest.t + rate * f64::from(offset.dot(mean_direction)),
            prototype: nearest.prototype,
        })
    }
}
