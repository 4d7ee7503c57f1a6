//! Keeps tapers from jumping when paths split, join or appear.
//!
//! Samples carry how full the stroke was. Where that differs from what the new path's ends call
//! for, the difference is kept as a lag, and worked off over a few frames.

use super::Stage;
use super::cover::Share;
use crate::lines::Path;

/// The time in which a taper forms or fills.
const EASING_SECONDS: f32 = 0.2;
/// A lag reaches this many points past the last vote, and a new path up to this long grows in.
/// Longer stretches show at once, so that fast motion, which loses votes, does not lose lines.
const LAG_REACH: f32 = 80.0;

/// The fullness that a stroke has at `s` once it has settled.
pub fn settled(path: &Path, s: f32, taper: f32) -> f32 {
    // A short line gets shorter tapers, or the teeth of a gear would be hairlines. It still thins out as it vanishes.
    let taper = taper.min((taper * path.length() / 2.0).sqrt());
    if path.closed || taper <= 0.0 { 1.0 } else { (s.min(path.length() - s) / taper).clamp(0.0, 1.0) }
}

pub fn lag(shares: &[Share], path: &Path, stage: &Stage) -> Vec<(f32, f32)> {
    let taper = stage.settings.taper;
    if taper <= 0.0 || stage.before.is_none() {
        return Vec::new();
    }
    let easing = stage.step / EASING_SECONDS;
    let eased = |s: f32, fullness: f32| {
        let lag = fullness - settled(path, s, taper);
        (s, lag - lag.clamp(-easing, easing))
    };
    if shares.is_empty() && path.length() < LAG_REACH {
        return [0.0, 0.5, 1.0].map(|share| eased(share * path.length(), 0.0)).to_vec();
    }
    shares.iter().flat_map(|share| &share.votes).map(|vote| eased(vote.s, vote.sample.fullness)).collect()
}

pub fn lag_at(lag: &[(f32, f32)], s: f32) -> f32 {
    let next = lag.partition_point(|&(at, _)| at < s);
    match (lag[..next].last(), lag.get(next)) {
        (Some(&(from, a)), Some(&(to, b))) => a + (b - a) * (s - from) / (to - from),
        (Some(&(at, lag)), None) | (None, Some(&(at, lag))) => {
            lag * (1.0 - ((s - at) / LAG_REACH).powi(2)).max(0.0)
        }
        (None, None) => 0.0,
    }
}
