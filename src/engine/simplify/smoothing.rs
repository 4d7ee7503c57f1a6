//! Averages each point's weight over the last few frames.
//!
//! The other steps are continuous in the lines, but the lines themselves are not: a contour hops to
//! the next facet, or a far wall slips in behind a post. The average spreads such a step over three
//! frames. It has a fixed window, so a film that starts drawing in the middle needs only that many
//! frames to catch up.
//!
//! A point is found in the previous frame by its brush path's id and its place in the pattern.

use foldhash::HashMap;
use glam::{FloatExt, Vec2};
use rayon::prelude::*;

use crate::engine::coherence::{FittedBrushPath, PatternedPath};
use crate::engine::stroke::{LineWeight, LineWeights};

/// How many earlier frames a weight depends on.
pub const REMEMBERED_FRAMES: usize = 2;
/// Earlier frames stop counting as the time between frames grows through this range, in seconds.
const STEP_RANGE: [f32; 2] = [0.1, 0.3];
/// A point has no past if it lies this far beyond the end of its brush path in the previous frame.
const MAX_GROWTH_PT: f32 = 12.0;
const PATHS_PER_TASK: usize = 256;

/// The ink and the bluntness of one point before averaging, in the latest frame first.
type RecentWeights = [Vec2; REMEMBERED_FRAMES];

/// What the next frame needs to know of one set of lines' weights.
pub struct WeightHistory {
    /// One entry for each weight of each path.
    points: Vec<RecentWeights>,
    /// Where each path's entries start. One more number ends the last path's.
    starts: Vec<u32>,
}

impl WeightHistory {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.points[..])
    }
}

/// One set of lines in the previous frame.
pub struct PastLines<'a> {
    history: &'a WeightHistory,
    paths: &'a [PatternedPath],
    /// Each brush path by its id, with the index of its path.
    brush_paths: HashMap<u64, (usize, &'a FittedBrushPath)>,
}

impl<'a> PastLines<'a> {
    /// `history` must be that of `paths`.
    pub fn new(paths: &'a [PatternedPath], history: &'a WeightHistory) -> Self {
        let mut brush_paths = HashMap::with_capacity_and_hasher(paths.len(), Default::default());
        for (index, path) in paths.iter().enumerate() {
            for brush_path in &path.brush_paths {
                brush_paths.insert(brush_path.id, (index, brush_path));
            }
        }
        Self {
            history,
            paths,
            brush_paths,
        }
    }

    /// The weights that the point at `s` on `patterned` had, if it was there.
    fn weights_at(&self, patterned: &PatternedPath, s: f32) -> Option<RecentWeights> {
        let (brush_path, s) = match &patterned.brush_paths[..] {
            [only] if !patterned.path.closed => (only, s),
            all => {
                let (index, s) = patterned.brush_path_at(s);
                (&all[index], s)
            }
        };
        let &(index, past) = self.brush_paths.get(&brush_path.id)?;
        let past_s = past.s_at(brush_path.t_at(s));
        if (past.from - past_s).max(past_s - past.to) > MAX_GROWTH_PT {
            return None;
        }

        let path = &self.paths[index].path;
        let mut fraction = past_s / path.length();
        if path.closed {
            fraction = fraction.rem_euclid(1.0);
        }
        let [start, end] = [index, index + 1].map(|it| self.history.starts[it] as usize);
        let points = &self.history.points[start..end];
        let position = (fraction * points.len() as f32 - 0.5).max(0.0);
        let [before, after] = [0, 1].map(|step| (position as usize + step).min(points.len() - 1));
        let interpolate =
            |age: usize| points[before][age].lerp(points[after][age], position.fract());
        Some(std::array::from_fn(interpolate))
    }
}

/// Averages the `weights` of `paths` with those in the `past`, which was `step_seconds` ago.
pub fn smooth(
    paths: &[PatternedPath],
    weights: &mut LineWeights,
    past: Option<PastLines>,
    step_seconds: f32,
) -> WeightHistory {
    let past_share = 1.0 - step_seconds.smoothstep(STEP_RANGE[0], STEP_RANGE[1]);
    let starts = weights.starts().to_vec();
    let smooth_paths = |(paths, weights): (&[PatternedPath], &mut [&mut [LineWeight]])| {
        let mut points = Vec::with_capacity(weights.iter().map(|it| it.len()).sum());
        for (patterned, weights) in paths.iter().zip(weights) {
            smooth_path(patterned, weights, past.as_ref(), past_share, &mut points);
        }
        points
    };
    let mut by_path = weights.by_path_mut();
    let tasks = paths
        .par_chunks(PATHS_PER_TASK)
        .zip(by_path.par_chunks_mut(PATHS_PER_TASK));
    let batches: Vec<Vec<RecentWeights>> = tasks.map(smooth_paths).collect();
    WeightHistory {
        points: batches.concat(),
        starts,
    }
}

/// Averages the weights of one path, and appends what the next frame needs to `points`.
fn smooth_path(
    patterned: &PatternedPath,
    weights: &mut [LineWeight],
    past: Option<&PastLines>,
    past_share: f32,
    points: &mut Vec<RecentWeights>,
) {
    let spacing = patterned.path.length() / weights.len() as f32;
    for (number, weight) in weights.iter_mut().enumerate() {
        let s = (number as f32 + 0.5) * spacing;
        let now = Vec2::new(weight.ink, weight.bluntness);
        let recent = past.and_then(|past| past.weights_at(patterned, s));
        let [last, before_last] = recent.unwrap_or([now; REMEMBERED_FRAMES]);
        let change = (last - now + (before_last - now)) / 3.0;
        [weight.ink, weight.bluntness] = (now + past_share * change).to_array();
        points.push([now, last]);
    }
}
