//! Finds bevels: narrow strips that round off or chamfer the edge between two wide *flanks*.
//!
//! A bevel that is narrow on screen is drawn as one line, along the edges in its middle. The
//! shallow creases between facets, as on a flat-shaded branch, are listed here too, since they also
//! lose their lines when they crowd together.

use std::collections::{BTreeMap, HashMap};

use glam::Vec3;

use super::facets::{Facets, STRAIGHT_DEGREES};
use crate::engine::mesh::{DisjointSets, EdgeKind, Face, HalfEdge, Topology};

/// The wider flank is at least this many times as wide as the bevel.
const MIN_WIDE_FLANK_RATIO: f32 = 4.0;
/// The other flank is at least this many times as wide as the bevel.
const MIN_NARROW_FLANK_RATIO: f32 = 1.5;
/// The range of a bevel's whole turn, in degrees. Less is hardly an edge, and more is the rim of a
/// sheet, which has a contour.
const TURN_DEGREES: std::ops::Range<f32> = 40.0..135.0;
/// An edge that bends by more than this, in degrees, is a corner of its own.
const MAX_STEP_DEGREES: f32 = 65.0;
const MAX_STRIPS: usize = 16;
/// The edges along a bevel are parallel, to within this cosine.
const PARALLEL_COSINE: f32 = 0.8;
/// The lines of the bevels that meet at a corner end within this many widths of each other.
const CORNER_WIDTHS: f32 = 1.5;
/// Bounds the search around a corner.
const MAX_CORNER_VERTICES: usize = 128;

/// An edge that runs along a bevel, through a corner where bevels meet, or between two facets.
#[derive(Clone, Copy)]
pub struct BevelEdge {
    /// Whether the single line runs along this edge.
    pub is_middle: bool,
    /// A face of each flank.
    pub flanks: [Face; 2],
    /// The vector from one side of the bevel to the other, at rest.
    pub across: Vec3,
    /// How many times as wide as a chamfer the bevel must be on screen, for its creases to be drawn
    /// apart. That is its number of strips. A shallow crease between facets needs more room too.
    pub room: f32,
}

/// The edges of a mesh's bevels, each under the lower of its two half edges.
pub type BevelEdges = BTreeMap<HalfEdge, BevelEdge>;

/// Finds the bevels by the angles and widths in `facets`. `topology` is the same mesh, unscaled.
pub fn find(facets: &Facets, topology: &Topology, kinds: &[EdgeKind]) -> BevelEdges {
    let mut found = BevelEdges::new();
    for first in topology.edges() {
        let Some((edges, far_flank)) = edges_across(facets, first) else {
            continue;
        };
        let flanks = [first.face(), far_flank];
        let offset = topology.start(edges[edges.len() - 1]) - topology.start(first);
        let across = offset.reject_from(topology.vector(first));
        let middle = middle_index(facets, edges.len(), flanks);
        for (index, &edge) in edges.iter().enumerate() {
            let bevel = BevelEdge {
                is_middle: index == middle,
                flanks,
                across,
                room: (edges.len() - 1) as f32,
            };
            found.entry(topology.lower_half(edge)).or_insert(bevel);
        }
    }
    if !found.is_empty() {
        connect_corners(facets, topology, &mut found);
    }
    for edge in topology.interior_edges() {
        if let Some(between_facets) = facet_crease(facets, topology, kinds, edge) {
            found.entry(edge).or_insert(between_facets);
        }
    }
    found
}

/// If `edge` is a shallow crease with another crease to each side: that edge as a bevel which is as
/// wide as the wider of its two facets, and has no middle line.
fn facet_crease(
    facets: &Facets,
    topology: &Topology,
    kinds: &[EdgeKind],
    edge: HalfEdge,
) -> Option<BevelEdge> {
    let is_crease = |edge: &HalfEdge| kinds[edge.index()] == EdgeKind::Crease;
    if !is_crease(&edge) || facets.bend(edge) > MAX_STEP_DEGREES {
        return None;
    }
    let twin = topology.twin(edge)?;
    let across_facet = |side: HalfEdge| {
        let exit = facets.section(side).next()?.exit.filter(is_crease)?;
        let ends = [exit, exit.next()].map(|corner| topology.start(corner) - topology.start(edge));
        let [a, b] = ends.map(|offset| offset.reject_from(topology.vector(edge)));
        Some(longer(a, b))
    };
    Some(BevelEdge {
        is_middle: false,
        flanks: [edge.face(), twin.face()],
        across: longer(across_facet(edge)?, across_facet(twin)?),
        room: MAX_STEP_DEGREES / facets.bend(edge),
    })
}

fn longer(a: Vec3, b: Vec3) -> Vec3 {
    if a.length_squared() > b.length_squared() {
        a
    } else {
        b
    }
}

/// If the face of `first` is the wide flank of a bevel that starts at this edge: the edges that a
/// cross-section of that bevel cuts, and a face of the other flank.
fn edges_across(facets: &Facets, first: HalfEdge) -> Option<(Vec<HalfEdge>, Face)> {
    let topology = facets.topology;
    let is_step =
        |edge: HalfEdge| (STRAIGHT_DEGREES..MAX_STEP_DEGREES).contains(&facets.bend(edge));
    if !is_step(first) || !facets.is_in_panel(first.face()) {
        return None;
    }
    let max_width = facets.section(first).next()?.width / MIN_WIDE_FLANK_RATIO;
    let direction = topology.vector(first).normalize_or_zero();

    let mut edges = vec![first];
    let mut width = 0.0;
    let mut turn = facets.signed_bend(first);
    for stretch in facets.section(topology.twin(first)?).take(MAX_STRIPS + 1) {
        let is_flank = edges.len() > 1 && stretch.width > MIN_NARROW_FLANK_RATIO * width;
        if is_flank {
            return TURN_DEGREES
                .contains(&turn.abs())
                .then_some((edges, stretch.entry.face()));
        }
        let exit = stretch.exit?;
        let cosine = topology.vector(exit).normalize_or_zero().dot(direction);
        let turns_on = is_step(exit) && facets.signed_bend(exit) * turn > 0.0;
        width += stretch.width;
        if width > max_width || !turns_on || cosine.abs() < PARALLEL_COSINE {
            return None;
        }
        turn += facets.signed_bend(exit);
        edges.push(exit);
    }
    None
}

/// The index of the middle one of `count` edges. Of two in the middle, it is the one on the side of
/// the larger flank, so that all cross-sections of one bevel agree.
fn middle_index(facets: &Facets, count: usize, flanks: [Face; 2]) -> usize {
    /// Areas that differ by less than this fraction are equal but for rounding.
    const AREA_TOLERANCE: f32 = 1e-3;
    let [near, far] = flanks.map(|face| facets.area_at(face));
    let prefers_near = if (near - far).abs() > AREA_TOLERANCE * near.max(far) {
        near > far
    } else {
        facets.groups.of(flanks[0]) < facets.groups.of(flanks[1])
    };
    if prefers_near {
        (count - 1) / 2
    } else {
        count / 2
    }
}

/// Extends each middle line from its loose ends to the nearest other line. Bevels meet in a small
/// patch that belongs to none of them, which would leave a gap at each corner of a box.
fn connect_corners(facets: &Facets, topology: &Topology, found: &mut BevelEdges) {
    let mut lines = DisjointSets::new(topology.positions.len());
    let mut valences: HashMap<usize, usize> = HashMap::new();
    let mut ends = Vec::new();
    for (&edge, &bevel) in found.iter().filter(|(_, bevel)| bevel.is_middle) {
        lines.merge(topology.vertex(edge), topology.vertex(edge.next()));
        for corner in [edge, edge.next()] {
            *valences.entry(topology.vertex(corner)).or_default() += 1;
            ends.push((corner, bevel));
        }
    }

    for (corner, bevel) in ends {
        let end = topology.vertex(corner);
        if valences[&end] != 1 {
            continue;
        }
        let reached = shortest_paths(topology, corner, CORNER_WIDTHS * bevel.across.length());
        let own_line = lines.root(end);
        let target = reached.iter().position(|step| {
            let vertex = topology.vertex(step.corner);
            valences.contains_key(&vertex) && lines.root(vertex) != own_line
        });
        let Some(mut index) = target else {
            continue;
        };
        while let Some((edge, previous)) = reached[index].arrival {
            found.insert(topology.lower_half(edge), bevel);
            for corner in [edge, edge.next()] {
                *valences.entry(topology.vertex(corner)).or_default() += 1;
            }
            index = previous;
        }

        // The other edges of the patch give way to the line, as those along the bevel do.
        let is_reached = |corner: HalfEdge| {
            let vertex = topology.vertex(corner);
            reached
                .iter()
                .any(|step| topology.vertex(step.corner) == vertex)
        };
        let beside_line = BevelEdge {
            is_middle: false,
            ..bevel
        };
        for edge in reached
            .iter()
            .flat_map(|step| topology.edges_from(step.corner))
        {
            if is_reached(edge.next()) && facets.bend(edge) < MAX_STEP_DEGREES {
                found
                    .entry(topology.lower_half(edge))
                    .or_insert(beside_line);
            }
        }
    }
}

/// A vertex that a search along edges has reached.
#[derive(Clone, Copy)]
struct ReachedVertex {
    /// One of the corners at the vertex.
    corner: HalfEdge,
    distance: f32,
    /// The last edge of the path to here, and the index of the vertex at which that edge starts.
    arrival: Option<(HalfEdge, usize)>,
}

/// Dijkstra's search from the vertex at `start`: the vertices within `radius`, nearest first.
fn shortest_paths(topology: &Topology, start: HalfEdge, radius: f32) -> Vec<ReachedVertex> {
    let mut reached: Vec<ReachedVertex> = Vec::new();
    let mut frontier = vec![ReachedVertex {
        corner: start,
        distance: 0.0,
        arrival: None,
    }];
    while reached.len() < MAX_CORNER_VERTICES
        && let Some(nearest) = frontier.pop()
    {
        let vertex = topology.vertex(nearest.corner);
        if reached
            .iter()
            .any(|step| topology.vertex(step.corner) == vertex)
        {
            continue;
        }
        for edge in topology.edges_from(nearest.corner) {
            let distance = nearest.distance + topology.vector(edge).length();
            if distance <= radius {
                let arrival = Some((edge, reached.len()));
                frontier.push(ReachedVertex {
                    corner: edge.next(),
                    distance,
                    arrival,
                });
            }
        }
        reached.push(nearest);
        frontier.sort_by(|a, b| b.distance.total_cmp(&a.distance));
    }
    reached
}
