//! Keeps tapers, and all else that goes by a stroke's ends, from jumping when paths split, join or appear.
//!
//! Samples carry where they stood in their stroke. Where that differs from what the new path's ends
//! call for, the difference is kept as a lag, and worked off over a few frames.

use glam::{Vec3, vec3};

use super::Stage;
use super::cover::Share;
use crate::engine::lines::Path;

/// The time in which a taper forms or fills.
const EASING_SECONDS: f32 = 0.2;
/// A lag reaches this many points past the last vote, and a new path up to this long grows in.
/// Longer stretches show at once, so that fast motion, which loses votes, does not lose lines.
const LAG_REACH: f32 = 80.0;

/// Where a place stands in its stroke. A loop is all middle.
#[derive(Clone, Copy, Debug, Default)]
pub struct StrokePosition {
    /// The distance to the nearer end, in points.
    pub to_end: f32,
    /// From 0 at the start to 1 at the end.
    pub along: f32,
    /// The length of the stroke, in points.
    pub length: f32,
}

/// What the brushes on a line make of its ends. Farther ends and longer lines need not be told apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tapers {
    pub shortest: f32,
    pub longest: f32,
    pub longest_line: f32,
}

/// Pairs of s and how far the standing there still is from where it belongs.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Lag(Vec<(f32, Vec3)>);

impl Tapers {
    fn settled(&self, path: &Path, s: f32) -> Vec3 {
        let length = path.length();
        let (to_end, along) = if path.closed {
            (self.longest, 0.5)
        } else {
            (s.min(length - s), s / length)
        };
        vec3(
            to_end.min(self.longest),
            along,
            length.min(self.longest_line),
        )
    }

    pub fn standing(&self, path: &Path, lag: &Lag, s: f32) -> StrokePosition {
        let [to_end, along, length] = (self.settled(path, s) + lag.at(s)).max(Vec3::ZERO).into();
        StrokePosition {
            to_end,
            along: along.min(1.0),
            length,
        }
    }
}

impl Lag {
    pub(super) fn new(shares: &[Share], path: &Path, stage: &Stage) -> Self {
        let Some(tapers) = stage.settings.tapers else {
            return Self::default();
        };
        if stage.before.is_none_or(|before| before.tapers.is_none()) {
            return Self::default();
        }
        let eased = |s: f32, was: Vec3| {
            let lag = was - tapers.settled(path, s);
            // A place that is far from an end only matters to a long taper, so it may move faster.
            let limit = vec3(was.x.max(tapers.shortest), 0.5, was.z.max(tapers.shortest))
                * stage.step
                / EASING_SECONDS;
            (s, lag - lag.clamp(-limit, limit))
        };
        let mut lags: Vec<(f32, Vec3)> = if shares.is_empty() && path.length() < LAG_REACH {
            [0.0, 0.5, 1.0]
                .map(|share| share * path.length())
                .map(|s| eased(s, tapers.settled(path, s).with_x(0.0)))
                .into()
        } else {
            let votes = shares
                .iter()
                .flat_map(|share| &share.votes)
                .map(|vote| (vote.s, vote.sample.standing));
            votes
                .map(
                    |(
                        s,
                        StrokePosition {
                            to_end,
                            along,
                            length,
                        },
                    )| eased(s, vec3(to_end, along, length)),
                )
                .collect()
        };
        // Untrimmed shares overlap.
        lags.sort_by(|a, b| a.0.total_cmp(&b.0));
        if path.closed
            && let [first, .., last] = lags[..]
            && !shares.is_empty()
        {
            lags.insert(0, (last.0 - path.length(), last.1));
            lags.push((first.0 + path.length(), first.1));
        }
        if lags.iter().all(|(_, lag)| *lag == Vec3::ZERO) {
            Self::default()
        } else {
            Self(lags)
        }
    }

    pub fn is_finite(&self) -> bool {
        self.0
            .iter()
            .all(|(s, lag)| s.is_finite() && lag.is_finite())
    }

    pub fn is_over(&self) -> bool {
        self.0.is_empty()
    }

    fn at(&self, s: f32) -> Vec3 {
        let next = self.0.partition_point(|&(at, _)| at < s);
        match (self.0[..next].last(), self.0.get(next)) {
            (Some(&(from, a)), Some(&(to, b))) => a.lerp(b, (s - from) / (to - from)),
            (Some(&(at, lag)), None) | (None, Some(&(at, lag))) => {
                lag * (1.0 - ((s - at) / LAG_REACH).powi(2)).max(0.0)
            }
            (None, None) => Vec3::ZERO,
        }
    }
}
