//! The patterns on other paths nearby. Contours that run the same way close together soon join or
//! take each other's place, and then it matters that they are in step.

use std::cell::LazyCell;

use glam::Vec2;

use super::samples::SAMPLE_SPACING;
use super::votes::Vote;
use crate::engine::lines::Path;

/// Two paths run the same way if their directions agree by this cosine.
const LEAST_AGREEMENT: f32 = 0.5;

struct Neighbour {
    /// Of its path.
    length: f32,
    screen: Vec2,
    heading: Vec2,
    t: f64,
    prototype: u64,
}

/// A neighbour's pattern, carried on to a place on another path.
pub struct Continued {
    pub distance: f32,
    pub t: f64,
    pub prototype: u64,
}

/// Where this frame's votes landed, from left to right.
pub struct Neighbours {
    all: Vec<Neighbour>,
    /// The length of the longest path that they are on.
    longest: f32,
}

impl Neighbours {
    pub fn new<'a>(votes: &[Vec<Vote>], paths: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut all = Vec::with_capacity(votes.iter().map(Vec::len).sum());
        for (path, votes) in paths.into_iter().zip(votes) {
            all.extend(votes.iter().map(|vote| Neighbour {
                length: path.length(),
                screen: path.screen_at(vote.s),
                heading: vote.sample.heading,
                t: vote.t,
                prototype: vote.sample.prototype,
            }));
        }
        all.sort_by(|a, b| a.screen.x.total_cmp(&b.screen.x));
        Self {
            longest: all.iter().map(|it| it.length).fold(0.0, f32::max),
            all,
        }
    }

    /// The pattern of the vote nearest to `s` that is on a longer path.
    pub fn continued(&self, path: &Path, s: f32, reach: f32, rate: f64) -> Option<Continued> {
        let length = Some(path.length()).filter(|&length| length < self.longest)?;
        let (all, screen, heading) = (
            &self.all,
            path.screen_at(s),
            LazyCell::new(|| path.heading(s, SAMPLE_SPACING)),
        );
        let [first, end] = [screen.x - reach, screen.x + reach]
            .map(|x| all.partition_point(|other| other.screen.x < x));
        // Hardly any pass both tests, though many pass one. So there is no jump between the two.
        let near = all[first..end].iter().filter(|it| {
            (it.length > length) & (screen.distance_squared(it.screen) <= reach * reach)
        });
        let nearest = near
            .filter(|other| other.heading.dot(*heading) > LEAST_AGREEMENT)
            .min_by(|a, b| {
                screen
                    .distance_squared(a.screen)
                    .total_cmp(&screen.distance_squared(b.screen))
            })?;
        let offset = screen - nearest.screen;
        let t = nearest.t + rate * f64::from(offset.dot((*heading + nearest.heading).normalize()));
        Some(Continued {
            distance: offset.length(),
            t,
            prototype: nearest.prototype,
        })
    }
}
