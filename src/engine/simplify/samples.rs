//! Samples the ink of lines, evenly along each path.

use glam::Vec2;
use rayon::prelude::*;

use super::rank::{self, Ranker};
use super::{LineSet, SimplifyView};
use crate::engine::coherence::PatternedPath;

/// The greatest distance between the samples of a fine line, in points. Those of a wide one may be
/// as far apart as it is wide.
const SPACING: f32 = 6.0;
/// A thing gets the pen's full width once its radius is this many widths, and never less than the fraction.
const FULL_RADIUS_WIDTHS: f32 = 24.0;
const MIN_FINENESS: f32 = 0.15;
const PATHS_PER_TASK: usize = 96;

/// A short stretch of a line.
#[derive(Clone, Copy)]
pub struct InkSample {
    pub screen: Vec2,
    /// The distance in front of the eye, and the length there of one point on screen, both in the scene's units.
    pub depth: f32,
    pub point_size: f32,
    /// A unit vector along the line.
    pub direction: Vec2,
    /// The length of line that it stands for, in points.
    pub length: f32,
    /// The pen's full width, in points.
    pub width: f32,
    /// The fraction of that width that suits the size on screen of its thing.
    pub fineness: f32,
    /// The fraction of the full width's ink that is laid down here, with fineness, tapers and alpha.
    pub presence: f32,
    /// See [`rank`].
    pub rank: f32,
    /// The rank, with emphasis and a lasting tie-breaker added. The higher of two lines keeps more ink.
    pub priority: f32,
    /// How far it is simplified, from 0 to 1.
    pub amount: f32,
    /// The object's emphasis, times that of the focus.
    pub emphasis: f32,
    /// A factor on its ink that has nothing to do with crowding.
    pub fade: f32,
    /// Tells its path from the others in the view.
    pub path: u32,
}

/// The greatest distance between the samples of a line of this width.
pub fn spacing_for(width: f32) -> f32 {
    SPACING.max(1.3 * width)
}

/// How far a brush with this `simplify` is simplified on an object with this emphasis.
pub fn amount_for(simplify: f32, emphasis: f32) -> f32 {
    simplify * (2.0 - emphasis).min(1.0)
}

/// The fraction of a pen's `width` for a thing of this radius on screen. It is in proportion to the
/// radius, so that a far house has about as much ink for its area as a near one.
fn fineness_for(radius_pt: f32, width: f32, amount: f32) -> f32 {
    let full_radius = FULL_RADIUS_WIDTHS * width * amount;
    // `min` comes first, since it turns the NaN of 0 / 0 into 1.
    1_f32.min(radius_pt / full_radius).max(MIN_FINENESS)
}

fn sample_count(set: &LineSet, patterned: &PatternedPath) -> u32 {
    (patterned.path.length() / spacing_for(set.pen.full_width())) as u32 + 1
}

/// The samples of all paths in order, and for each set the number of samples on each of its paths.
pub fn of_lines(sets: &[LineSet], view: &SimplifyView) -> (Vec<InkSample>, Vec<Vec<u32>>) {
    let mut tasks = Vec::new();
    let mut first_path = 0;
    for set in sets {
        for paths in set.paths.chunks(PATHS_PER_TASK) {
            tasks.push((set, paths, first_path));
            first_path += paths.len() as u32;
        }
    }
    let sample_paths = |(set, paths, first): (&LineSet, &[PatternedPath], u32)| {
        let ranker = Ranker::new(set, view);
        let count: u32 = paths.iter().map(|path| sample_count(set, path)).sum();
        let mut samples = Vec::with_capacity(count as usize);
        for (number, patterned) in (first..).zip(paths) {
            sample_path(set, view, &ranker, patterned, number, &mut samples);
        }
        samples
    };
    let batches: Vec<Vec<InkSample>> = tasks.into_par_iter().map(sample_paths).collect();
    let counts_of = |set: &LineSet| set.paths.iter().map(|it| sample_count(set, it)).collect();
    (batches.concat(), sets.iter().map(counts_of).collect())
}

/// Appends a sample for the middle of each of a path's equal parts.
fn sample_path(
    set: &LineSet,
    view: &SimplifyView,
    ranker: &Ranker,
    patterned: &PatternedPath,
    number: u32,
    samples: &mut Vec<InkSample>,
) {
    let path = &patterned.path;
    let count = sample_count(set, patterned);
    let length = path.length() / count as f32;
    let first = samples.len();
    let mut memory = rank::RankMemory::default();
    for index in 0..count {
        let s = (index as f32 + 0.5) * length;
        let segment = path.segment_at(s);
        let point = path.on_segment(segment);
        let direction = path.heading(s, length / 2.0);
        let ranking = ranker.rank(path, segment.0, &point, direction, &mut memory);
        let position = set.posed.scene_from_mesh.transform_point3(point.position);
        let emphasis = set.emphasis * view.focus.emphasis_at(position);
        let stroke_position = patterned.stroke_position(s, set.tapers);
        let amount = amount_for(set.pen.brush.simplify, emphasis);
        let fineness = fineness_for(ranking.radius_pt, set.pen.full_width(), amount);
        samples.push(InkSample {
            screen: point.screen,
            depth: ranker.depth_of(&point),
            point_size: point.point_size.abs(),
            direction,
            length,
            width: set.pen.full_width(),
            fineness,
            presence: set.presence
                * fineness
                * set.pen.ink_fraction(stroke_position, point.strength),
            rank: ranking.rank,
            priority: ranking.tie_breaker + emphasis - 1.0,
            amount,
            emphasis,
            fade: set.presence,
            path: number,
        });
    }
    smooth_ranks(&mut samples[first..]);
}

/// Blurs the ranks along one path, so that its width changes gently, and adds them to the priorities.
fn smooth_ranks(samples: &mut [InkSample]) {
    let mut before = samples[0].rank;
    for index in 0..samples.len() {
        let own = samples[index].rank;
        let after = samples.get(index + 1).map_or(own, |next| next.rank);
        let rank = (before + own + after) / 3.0;
        samples[index].rank = rank;
        samples[index].priority += rank::priority_of(rank);
        before = own;
    }
}
