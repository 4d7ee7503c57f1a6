//! The patterns on other paths nearby. Contours that run the same way close together soon join or
//! take each other's place, and then it matters that they are in step.

use glam::Vec2;

use super::samples::SAMPLE_SPACING;
use super::votes::Vote;
use crate::lines::Path;

/// Two paths run the same way if their directions agree by this cosine.
const LEAST_AGREEMENT: f32 = 0.5;

struct Neighbour {
    /// Of its path.
    length: f32,
    screen: Vec2,
    heading: Vec2,
    t: f64,
}

/// Where this frame's votes landed, from left to right.
pub struct Neighbours(Vec<Neighbour>);

impl Neighbours {
    pub fn new(votes: &[Vec<Vote>], paths: &[Path]) -> Self {
        let mut all = Vec::new();
        for (path, votes) in paths.iter().zip(votes) {
            all.extend(votes.iter().map(|vote| Neighbour {
                length: path.length(),
                screen: path.at(vote.s).screen,
                heading: vote.sample.heading,
                t: vote.t,
            }));
        }
        all.sort_by(|a, b| a.screen.x.total_cmp(&b.screen.x));
        Self(all)
    }

    /// The distance from `s` to the nearest vote on a longer path, and its pattern carried on to there.
    pub fn continued(&self, path: &Path, s: f32, reach: f32, rate: f64) -> Option<(f32, f64)> {
        let (all, screen, heading) = (&self.0, path.at(s).screen, path.heading(s, SAMPLE_SPACING));
        let first = all.partition_point(|other| other.screen.x < screen.x - reach);
        let near = all[first..].iter().take_while(|other| other.screen.x <= screen.x + reach);
        let carried = near
            .filter(|other| other.length > path.length() && other.heading.dot(heading) > LEAST_AGREEMENT)
            .map(|other| {
                let offset = screen - other.screen;
                (
                    offset.length(),
                    other.t + rate * f64::from(offset.dot((heading + other.heading).normalize())),
                )
            });
        carried.filter(|&(distance, _)| distance <= reach).min_by(|a, b| a.0.total_cmp(&b.0))
    }
}
