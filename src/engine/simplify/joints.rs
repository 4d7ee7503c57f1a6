//! Finds where one line carries on from the end of another, so that neither tapers there.
//!
//! A contour often passes from a silhouette to a crease and back, and those places move with the
//! view. Tapers would pinch the contour at each of them. A short contour that is joined to nothing
//! is a *fleck*: it tells little, and comes and goes with the facets under it, so it is faded.

use glam::{FloatExt, Vec2};

use super::samples::InkSample;
use super::{LineSet, rank};
use crate::engine::lines::{GridCells, Path};
use crate::engine::look::LineKind;
use crate::engine::stroke::LineWeight;

/// Two ends stop counting as a joint as their distance grows through this range, in points.
const DISTANCE_RANGE: [f32; 2] = [1.5, 4.0];
/// They start to count as the cosine of the turn between them rises through this range.
const COSINE_RANGE: [f32; 2] = [0.5, 0.85];
/// A line starts to count as its length rises through this range, so that one that grows out of an
/// end fills the taper in gradually.
const LENGTH_RANGE: [f32; 2] = [2.0, 12.0];
/// Lines below this range of fineness have lost most of their tapers already, and are not looked at.
const FINENESS_RANGE: [f32; 2] = [0.3, 0.45];
/// A contour stops being a fleck as its length rises through this range, in points.
const FLECK_LENGTH_RANGE: [f32; 2] = [6.0, 18.0];
/// Only a thing whose fineness is in this range or above has flecks. A smaller one has no longer lines.
const FLECK_FINENESS_RANGE: [f32; 2] = [0.5, 0.9];
const CELL_PT: f32 = 16.0;

/// One path with its samples.
struct SampledPath<'a> {
    path: &'a Path,
    kind: LineKind,
    samples: &'a [InkSample],
}

/// The paths of a view, and how far another line carries on from each one's start and end.
pub struct Joints<'a> {
    paths: Vec<SampledPath<'a>>,
    strengths: Vec<[f32; 2]>,
}

impl<'a> Joints<'a> {
    /// `counts` has the number of `samples` on each path of each set.
    pub fn new(
        sets: &[LineSet<'a>],
        counts: &[Vec<u32>],
        samples: &'a [InkSample],
        bounds: [Vec2; 2],
    ) -> Self {
        let mut paths = Vec::new();
        let mut rest = samples;
        for (set, counts) in sets.iter().zip(counts) {
            for (patterned, &count) in set.paths.iter().zip(counts) {
                let (samples, later) = rest.split_at(count as usize);
                paths.push(SampledPath {
                    path: &patterned.path,
                    kind: set.kind,
                    samples,
                });
                rest = later;
            }
        }

        let strengths = find(&paths, bounds);
        Self { paths, strengths }
    }

    /// Blunts the ends that are joined, and fades flecks. Each sample has one of the `weights`.
    pub fn adjust(&self, weights: &mut [LineWeight]) {
        let mut first = 0;
        for (path, &joints) in self.paths.iter().zip(&self.strengths) {
            let end = first + path.samples.len();
            blunt(path, joints, &mut weights[first..end]);
            fade_if_fleck(path, joints, &mut weights[first..end]);
            first = end;
        }
    }
}

/// Raises the bluntness of each half of a path by the strength of the joint at its end.
fn blunt(path: &SampledPath, [at_start, at_end]: [f32; 2], weights: &mut [LineWeight]) {
    if at_start + at_end == 0.0 {
        return;
    }
    for (index, (weight, sample)) in weights.iter_mut().zip(path.samples).enumerate() {
        let fraction = (index as f32 + 0.5) / path.samples.len() as f32;
        let joint = at_start.lerp(at_end, fraction.smoothstep(0.25, 0.75));
        weight.bluntness = weight.bluntness.max(sample.amount * joint);
    }
}

fn fade_if_fleck(path: &SampledPath, [at_start, at_end]: [f32; 2], weights: &mut [LineWeight]) {
    let [shortest, longest] = FLECK_LENGTH_RANGE;
    if path.kind != LineKind::Silhouette || path.path.length() >= longest {
        return;
    }
    let shortness = 1.0 - path.path.length().smoothstep(shortest, longest);
    let looseness = 1.0 - at_start.max(at_end);
    for (weight, sample) in weights.iter_mut().zip(path.samples) {
        let largeness = sample
            .fineness
            .smoothstep(FLECK_FINENESS_RANGE[0], FLECK_FINENESS_RANGE[1]);
        let innerness = 1.0 - rank::outline_fraction(sample.rank);
        weight.ink *= 1.0 - sample.amount * shortness * looseness * largeness * innerness;
    }
}

/// One end of an open path.
#[derive(Clone, Copy, Default)]
struct PathEnd {
    screen: Vec2,
    /// A unit vector that points out of the path.
    outward: Vec2,
    /// How far this end counts as something for another line to join, from 0 to 1.
    weight: f32,
    /// The index of the path.
    path: u32,
    /// 0 for the start of the path, and 1 for its end.
    side: u8,
}

/// For the start and the end of each path, how far another line carries on from it, from 0 to 1.
fn find(paths: &[SampledPath], bounds: [Vec2; 2]) -> Vec<[f32; 2]> {
    let mut cells = GridCells::new(bounds, CELL_PT);
    let mut entries = Vec::new();
    for (index, &SampledPath { path, samples, .. }) in paths.iter().enumerate() {
        if path.closed {
            continue;
        }
        let by_length = path.length().smoothstep(LENGTH_RANGE[0], LENGTH_RANGE[1]);
        for (side, sample, sign) in [
            (0, &samples[0], -1.0),
            (1, &samples[samples.len() - 1], 1.0),
        ] {
            let by_fineness = sample
                .fineness
                .smoothstep(FINENESS_RANGE[0], FINENESS_RANGE[1]);
            if by_fineness == 0.0 || sample.rank == 0.0 {
                continue;
            }
            let end = PathEnd {
                screen: path.screen_ends()[usize::from(side)],
                outward: sign * sample.direction,
                weight: by_length * by_fineness,
                path: index as u32,
                side,
            };
            entries.push((cells.index_of(cells.cell_at(end.screen)), end));
        }
    }
    let ends = cells.sort(&entries);

    let mut joints = vec![[0.0; 2]; paths.len()];
    for end in &ends {
        let near = cells.ranges_near(end.screen, DISTANCE_RANGE[1]);
        let others = near
            .flat_map(|range| &ends[range])
            .filter(|other| other.path != end.path);
        let strength = others
            .map(|other| joint_strength(end, other))
            .fold(0.0, f32::max);
        joints[end.path as usize][usize::from(end.side)] = strength;
    }
    joints
}

fn joint_strength(end: &PathEnd, other: &PathEnd) -> f32 {
    let distance = end.screen.distance(other.screen);
    let closeness = 1.0 - distance.smoothstep(DISTANCE_RANGE[0], DISTANCE_RANGE[1]);
    let cosine = -end.outward.dot(other.outward);
    other.weight * closeness * cosine.smoothstep(COSINE_RANGE[0], COSINE_RANGE[1])
}
