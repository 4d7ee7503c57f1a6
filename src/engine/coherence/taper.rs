//! Eases tapers, so that they do not jump when paths split, join or appear.
//!
//! The same easing serves everything else that depends on a stroke's ends, such as fades and
//! pressure profiles. Each sample carries its position within its stroke. Where that differs from
//! the position that the new path's ends give, the difference is kept as a lag, which shrinks to
//! zero over a few frames.
//!
//! For arithmetic, a [`StrokePosition`] is packed into a `Vec3` as (`to_end`, `along`, `length`).

use glam::{Vec3, vec3};
use serde::{Deserialize, Serialize};

use super::context::PathContext;
use super::cover::CoverSpan;
use crate::engine::lines::Path;

/// The time in which a taper forms or fills in.
const EASING_SECONDS: f32 = 0.2;
/// How far a lag extends past the outermost vote, in points. A new path that is shorter than this
/// grows in. Longer stretches show at once, so that fast motion, which loses votes, does not lose
/// lines.
const LAG_RANGE: f32 = 80.0;

/// Where a point lies relative to the ends of its stroke. Every point of a loop counts as the
/// middle.
#[derive(Clone, Copy, Debug, Default)]
pub struct StrokePosition {
    /// The distance to the nearer end, in points.
    pub to_end: f32,
    /// The fraction of the way along the stroke, from 0 to 1.
    pub along: f32,
    /// The length of the stroke, in points.
    pub length: f32,
}

/// The range of lengths, in points, over which the brushes on a line respond to its ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TaperLengths {
    /// The shortest taper, fade or overshoot. It sets the slowest speed of easing.
    pub shortest: f32,
    /// The longest taper, fade or overshoot. `to_end` is clamped to it, as no brush sees farther.
    pub longest: f32,
    /// The stroke length beyond which all strokes look alike. `length` is clamped to it.
    pub longest_line: f32,
}

impl TaperLengths {
    /// The packed stroke position at `s` once all easing is over.
    fn settled_position(&self, path: &Path, s: f32) -> Vec3 {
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

    /// The stroke position at `s` in this frame.
    pub(super) fn eased_position(&self, path: &Path, lag: &TaperLag, s: f32) -> StrokePosition {
        let packed = (self.settled_position(path, s) + lag.at(s)).max(Vec3::ZERO);
        StrokePosition {
            to_end: packed.x,
            along: packed.y.min(1.0),
            length: packed.z,
        }
    }

    /// The lag that is left at `s` after easing from the packed position `previous` for `seconds`.
    fn remaining_lag(&self, path: &Path, s: f32, previous: Vec3, seconds: f32) -> Vec3 {
        let lag = previous - self.settled_position(path, s);
        // A point that is far from an end matters only to a long taper, so it may move faster.
        let change_per_easing = vec3(
            previous.x.max(self.shortest),
            0.5,
            previous.z.max(self.shortest),
        );
        let max_change = change_per_easing * seconds / EASING_SECONDS;
        lag - lag.clamp(-max_change, max_change)
    }
}

/// How far the stroke positions along a path still are from their settled values.
///
/// It holds pairs of `s` and a packed difference, in order of `s`. Solution files store it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaperLag(Vec<(f32, Vec3)>);

impl TaperLag {
    pub(super) fn new(spans: &[CoverSpan], path: &Path, context: &PathContext) -> Self {
        let Some(tapers) = context.settings.tapers else {
            return Self::default();
        };
        let had_tapers = context
            .previous_settings
            .is_some_and(|previous| previous.tapers.is_some());
        if !had_tapers {
            return Self::default();
        }

        let mut lags = Vec::new();
        let mut ease_from = |s: f32, previous: Vec3| {
            let lag = tapers.remaining_lag(path, s, previous, context.step_seconds);
            lags.push((s, lag));
        };
        if spans.is_empty() && path.length() < LAG_RANGE {
            // A short new path grows in, as if each of its points had been a tip.
            for fraction in [0.0, 0.5, 1.0] {
                let s = fraction * path.length();
                ease_from(s, tapers.settled_position(path, s).with_x(0.0));
            }
        }
        for vote in spans.iter().flat_map(|span| &span.votes) {
            let position = vote.sample.stroke_position;
            let packed = vec3(position.to_end, position.along, position.length);
            ease_from(vote.s, packed);
        }
        // One-to-one spans overlap, so their votes are not in order yet.
        lags.sort_by(|(a, _), (b, _)| a.total_cmp(b));

        if path.closed
            && !spans.is_empty()
            && let [(first_s, first_lag), .., (last_s, last_lag)] = lags[..]
        {
            lags.insert(0, (last_s - path.length(), last_lag));
            lags.push((first_s + path.length(), first_lag));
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

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    /// The lag at `s`: linear between two entries, and fading out beyond the outermost.
    fn at(&self, s: f32) -> Vec3 {
        let next = self.0.partition_point(|&(entry_s, _)| entry_s < s);
        match (self.0[..next].last(), self.0.get(next)) {
            (Some(&(from, a)), Some(&(to, b))) => a.lerp(b, (s - from) / (to - from)),
            (Some(&(entry_s, lag)), None) | (None, Some(&(entry_s, lag))) => {
                lag * (1.0 - ((s - entry_s) / LAG_RANGE).powi(2)).max(0.0)
            }
            (None, None) => Vec3::ZERO,
        }
    }
}
