//! Joins segments into long edges of colour, by the positions of their ends, and so across faces,
//! UV seams and the repeats of a texture alike.

use glam::Vec3;

use super::{ColorEdge, ColorSegment};
use crate::engine::mesh::{Chain, DisjointSets, Turning, link_edges};

/// Ends that are this close, in radii, are one point.
const WELD_DISTANCE: f32 = 1e-5;
/// The widest gap between loose ends that is bridged, and the length of the shortest edge that is
/// kept, in units of [`ColorSegment::resolution`].
const MAX_GAP: f32 = 4.0;
const MIN_LENGTH: f32 = 5.0;
/// The direction of the sweep for close pairs. No model is likely to have a line square to it.
const SWEEP_AXIS: Vec3 = Vec3::new(0.431, 0.787, 0.441);
/// Bounds the sweep where very many ends crowd together.
const MAX_SWEPT: usize = 256;
const SMOOTHING_PASSES: usize = 4;

pub fn link(segments: &[ColorSegment]) -> Vec<ColorEdge> {
    // Segment `i` has the ends `2i` and `2i + 1`.
    let positions: Vec<Vec3> = segments.iter().flat_map(|it| it.ends).collect();
    let mut vertices = DisjointSets::new(positions.len());
    for (_, a, b) in close_pairs(&positions, (0..positions.len()).collect(), |_| {
        WELD_DISTANCE
    }) {
        vertices.merge(a, b);
    }
    let mut kept: Vec<usize> = (0..segments.len()).collect();
    kept.retain(|&i| vertices.root(2 * i) != vertices.root(2 * i + 1));
    bridge_gaps(segments, &kept, &positions, &mut vertices);

    let roots: Vec<u32> = (0..positions.len())
        .map(|end| vertices.root(end) as u32)
        .collect();
    let vertices_of = |i: usize| [roots[2 * i], roots[2 * i + 1]];
    let chains = link_edges(&positions, &kept, vertices_of, Turning::IfForced);
    let edges = chains
        .iter()
        .filter_map(|chain| edge_along(chain, segments));
    edges.collect()
}

/// Joins loose ends in pairs, the closest first.
fn bridge_gaps(
    segments: &[ColorSegment],
    kept: &[usize],
    positions: &[Vec3],
    vertices: &mut DisjointSets,
) {
    let mut ends: Vec<usize> = kept.iter().flat_map(|i| [2 * i, 2 * i + 1]).collect();
    let mut degrees = vec![0_u32; positions.len()];
    for &end in &ends {
        degrees[vertices.root(end)] += 1;
    }
    ends.retain(|&end| degrees[vertices.root(end)] == 1);

    let reach = |end: usize| MAX_GAP * segments[end / 2].resolution;
    let mut pairs = close_pairs(positions, ends, reach);
    pairs.sort_by(|(a, ..), (b, ..)| a.total_cmp(b));
    let mut is_joined = vec![false; positions.len()];
    for (_, a, b) in pairs {
        // Two ends that point the same way belong to lines side by side, such as a stripe's.
        let outward = |end: usize| (positions[end] - positions[end ^ 1]).normalize_or_zero();
        let doubles_back = outward(a).dot(outward(b)) > 0.7;
        if a / 2 != b / 2 && !is_joined[a] && !is_joined[b] && !doubles_back {
            is_joined[a] = true;
            is_joined[b] = true;
            vertices.merge(a, b);
        }
    }
}

/// The pairs of `ends` that are within each other's `reach`, each after its distance.
fn close_pairs(
    positions: &[Vec3],
    mut ends: Vec<usize>,
    reach: impl Fn(usize) -> f32,
) -> Vec<(f32, usize, usize)> {
    /// Bounds the memory where very many ends coincide.
    const MAX_PAIRS_PER_END: usize = 8;
    let key = |end: usize| positions[end].dot(SWEEP_AXIS);
    ends.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
    let mut pairs = Vec::new();
    for (i, &a) in ends.iter().enumerate() {
        let later = ends[i + 1..].iter().take(MAX_SWEPT);
        let close = later
            .take_while(|&&b| key(b) - key(a) <= reach(a))
            .map(|&b| (positions[a].distance(positions[b]), a, b))
            .filter(|&(distance, _, b)| distance <= reach(a).min(reach(b)));
        pairs.extend(close.take(MAX_PAIRS_PER_END));
    }
    pairs
}

/// The edge along a chain of segments, or `None` if it is too short to be more than noise.
fn edge_along(chain: &Chain<usize>, segments: &[ColorSegment]) -> Option<ColorEdge> {
    let mut points = Vec::with_capacity(chain.links.len() + 1);
    let mut slacks = Vec::with_capacity(chain.links.len());
    let mut links = Vec::with_capacity(chain.links.len());
    let mut resolved_length = 0.0;
    let mut end = Vec3::ZERO;
    for link in &chain.links {
        let segment = &segments[link.edge];
        let entry = usize::from(link.reversed);
        end = segment.ends[1 - entry];
        points.push(segment.ends[entry]);
        slacks.push(segment.slack[entry]);
        links.push(segment.link);
        // An exact segment makes this infinite.
        resolved_length += segment.ends[entry].distance(end) / segment.resolution;
    }
    points.push(if chain.closed { points[0] } else { end });
    smooth(&mut points, &slacks, chain.closed);
    (resolved_length >= MIN_LENGTH).then_some(ColorEdge {
        points,
        links,
        closed: chain.closed,
    })
}

/// Slides each point within its slack towards its neighbours, which straightens a zigzag over the
/// mesh without leaving the surface.
fn smooth(points: &mut [Vec3], slacks: &[Vec3], closed: bool) {
    if slacks.iter().all(|&slack| slack == Vec3::ZERO) {
        return;
    }
    let origins = points.to_vec();
    let count = slacks.len();
    for _ in 0..SMOOTHING_PASSES {
        for (i, &slack) in slacks.iter().enumerate().skip(usize::from(!closed)) {
            if slack != Vec3::ZERO {
                let between = points[(i + count - 1) % count].midpoint(points[i + 1]);
                let wanted = points[i].midpoint(between) - origins[i];
                let amount = wanted.dot(slack) / slack.length_squared().max(f32::MIN_POSITIVE);
                points[i] = origins[i] + amount.clamp(-1.0, 1.0) * slack;
            }
        }
        if closed {
            points[count] = points[0];
        }
    }
}
