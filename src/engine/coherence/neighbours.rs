//! Looks up the pattern on other paths near a point.
//!
//! Contours that run close together in the same direction soon join or replace each other. That
//! pops unless their patterns are in step.

use std::cell::LazyCell;

use glam::Vec2;

use super::samples::SAMPLE_SPACING;
use super::votes::Vote;
use crate::engine::lines::Path;

/// The least cosine between the directions of two paths that count as parallel.
const MIN_PARALLEL_COSINE: f32 = 0.5;

/// A vote at its position on screen.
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
pub struct NearbyPatterns {
    /// Sorted by x.
    votes: Vec<ScreenVote>,
    /// The length of the longest path that has a vote.
    max_path_length: f32,
}

impl NearbyPatterns {
    pub fn new<'a>(votes_by_path: &[Vec<Vote>], paths: impl IntoIterator<Item = &'a Path>) -> Self {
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
        votes.sort_by(|a, b| a.screen.x.total_cmp(&b.screen.x));
        let path_lengths = votes.iter().map(|vote| vote.path_length);
        Self {
            max_path_length: path_lengths.fold(0.0, f32::max),
            votes,
        }
    }

    /// Finds the nearest vote within `radius` of `s` that is on a longer, parallel path, and
    /// extrapolates its pattern to `s` at `rate`.
    pub fn pattern_at(&self, path: &Path, s: f32, radius: f32, rate: f64) -> Option<NearbyPattern> {
        let length = path.length();
        let has_longer_path = length < self.max_path_length;
        if !has_longer_path {
            return None;
        }
        let screen = path.screen_at(s);
        // Most lookups find no candidate, and never need the direction.
        let direction = LazyCell::new(|| path.heading(s, SAMPLE_SPACING));
        let first_from = |x: f32| self.votes.partition_point(|vote| vote.screen.x < x);
        let column = &self.votes[first_from(screen.x - radius)..first_from(screen.x + radius)];
        let distance_squared = |vote: &ScreenVote| screen.distance_squared(vote.screen);
        let nearest = column
            .iter()
            // Many votes pass one test and hardly any pass both, so `&` saves a mispredicted
            // branch.
            .filter(|vote| {
                (vote.path_length > length) & (distance_squared(vote) <= radius * radius)
            })
            .filter(|vote| vote.direction.dot(*direction) > MIN_PARALLEL_COSINE)
            .min_by(|a, b| distance_squared(a).total_cmp(&distance_squared(b)))?;

        let offset = screen - nearest.screen;
        let mean_direction = (*direction + nearest.direction).normalize();
        Some(NearbyPattern {
            distance: offset.length(),
            t: nearest.t + rate * f64::from(offset.dot(mean_direction)),
            prototype: nearest.prototype,
        })
    }
}
