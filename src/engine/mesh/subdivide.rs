//! Loop subdivision that keeps creases, corners and borders (Hoppe et al. 1994).

use glam::Vec3;

use super::creases::{EdgeKind, Sharpness};
use super::geometry::FacePaint;
use super::topology::{HalfEdge, Topology, for_each_edge_fan};
use super::{FrontSide, Stencils};

/// A crease or border that turns by more than 60° at a vertex has a corner there.
const CORNER_COSINE: f32 = 0.49;

/// A mesh at one level of subdivision.
pub struct SubdivisionLevel {
    pub topology: Topology,
    pub sharpness: Sharpness,
    pub paint: Vec<FacePaint>,
    pub fronts: Vec<FrontSide>,
}

/// A coarse edge, which gets one new vertex.
struct SplitEdge {
    edge: HalfEdge,
    /// The edge's other side, if the surface is smooth across it.
    smooth_twin: Option<HalfEdge>,
}

/// A neighbour in the one-ring of a vertex.
#[derive(Clone, Copy)]
struct RingVertex {
    vertex: u32,
    /// Whether the edge to this neighbour is a crease or a border.
    is_feature: bool,
}

/// Splits each face into four. Returns the finer level, and the stencils that give its vertices.
pub fn subdivide(coarse: &SubdivisionLevel) -> (SubdivisionLevel, Stencils) {
    let topology = &coarse.topology;
    let coarse_kinds = &coarse.sharpness.edges;
    let mut splits = Vec::new();
    // The new vertex on each half edge. New vertices are numbered after the old ones.
    let mut midpoints = vec![0; coarse_kinds.len()];
    for_each_edge_fan(&topology.corners, topology.positions.len(), |fan| {
        let midpoint = (topology.positions.len() + splits.len()) as u32;
        for edge in fan {
            midpoints[edge.index()] = midpoint;
        }
        let edge = fan[0];
        let smooth_twin = match coarse_kinds[edge.index()] {
            EdgeKind::Smooth => topology.twin(edge),
            _ => None,
        };
        splits.push(SplitEdge { edge, smooth_twin });
    });
    let stencils = loop_stencils(topology, &splits);

    let mut corners = Vec::with_capacity(4 * topology.corners.len());
    for (face, &vertices) in topology.faces().zip(topology.corners.iter()) {
        corners.extend(quarters(
            vertices,
            face.edges().map(|edge| midpoints[edge.index()]),
        ));
    }

    // Both halves of an edge keep its kind, and the new edges inside a face are smooth.
    let mut edge_kinds = Vec::with_capacity(4 * coarse_kinds.len());
    for &[ab, bc, ca] in coarse_kinds.as_chunks().0 {
        let inner = EdgeKind::Smooth;
        let of_quarters = [
            [ab, inner, ca],
            [bc, inner, ab],
            [ca, inner, bc],
            [inner; 3],
        ];
        edge_kinds.extend_from_slice(of_quarters.as_flattened());
    }

    let midpoint_weights = [0, 1, 2].map(|i| Vec3::AXES[i].midpoint(Vec3::AXES[(i + 1) % 3]));
    let quarter_weights = quarters(Vec3::AXES, midpoint_weights);
    let quarter_paint = |paint: &FacePaint| quarter_weights.map(|weights| paint.within(weights));
    let paint = coarse.paint.iter().flat_map(quarter_paint).collect();
    let fronts = coarse.fronts.iter().flat_map(|&front| [front; 4]).collect();

    let positions = stencils.apply(&topology.positions);
    let topology = Topology::new(positions, corners, topology.wires.clone());
    (
        SubdivisionLevel {
            topology,
            sharpness: Sharpness::of_edges(edge_kinds),
            paint,
            fronts,
        },
        stencils,
    )
}

/// The four triangles that replace one, given its corners and the midpoints of its edges.
fn quarters<T: Copy>([a, b, c]: [T; 3], [ab, bc, ca]: [T; 3]) -> [[T; 3]; 4] {
    [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
}

/// The stencils of the old (even) vertices, and then of the new (odd) vertex on each edge.
fn loop_stencils(topology: &Topology, splits: &[SplitEdge]) -> Stencils {
    let corners = &topology.corners;
    let mut rings = vec![Vec::new(); topology.positions.len()];
    for split in splits {
        let [a, b] = split.edge.ends(corners);
        let is_feature = split.smooth_twin.is_none();
        rings[a as usize].push(RingVertex {
            vertex: b,
            is_feature,
        });
        rings[b as usize].push(RingVertex {
            vertex: a,
            is_feature,
        });
    }

    let mut stencils = Stencils::default();
    for (vertex, ring) in (0..).zip(&rings) {
        push_even_stencil(vertex, ring, &topology.positions, &mut stencils);
    }
    for split in splits {
        let [a, b] = split.edge.ends(corners);
        if let Some(twin) = split.smooth_twin {
            let c = split.edge.apex(corners);
            let d = twin.apex(corners);
            stencils.push([(a, 0.375), (b, 0.375), (c, 0.125), (d, 0.125)]);
        } else {
            stencils.push([(a, 0.5), (b, 0.5)]);
        }
    }
    stencils
}

/// Appends the stencil of an old vertex, whose rule depends on the feature edges that meet there.
fn push_even_stencil(
    vertex: u32,
    ring: &[RingVertex],
    positions: &[Vec3],
    stencils: &mut Stencils,
) {
    let along_features: Vec<u32> = ring
        .iter()
        .filter(|other| other.is_feature)
        .map(|other| other.vertex)
        .collect();
    let towards =
        |other: u32| (positions[other as usize] - positions[vertex as usize]).normalize_or_zero();
    match along_features[..] {
        // A smooth vertex, or a dart, where a crease ends.
        [] | [_] if !ring.is_empty() => {
            let ring_weight = if ring.len() == 3 {
                9.0 / 16.0
            } else {
                3.0 / 8.0
            };
            let weight = ring_weight / ring.len() as f32;
            let neighbours = ring.iter().map(|other| (other.vertex, weight));
            stencils.push(neighbours.chain([(vertex, 1.0 - ring_weight)]));
        }
        // A vertex along a crease or a border.
        [a, b] if -towards(a).dot(towards(b)) > CORNER_COSINE => {
            stencils.push([(vertex, 0.75), (a, 0.125), (b, 0.125)]);
        }
        // A corner stays where it is, and so does a vertex with no faces.
        _ => stencils.push([(vertex, 1.0)]),
    }
}
