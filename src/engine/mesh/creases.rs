//! Crease detection: a threshold on the dihedral angle, with hysteresis, and a filter for the noise
//! of scans.

use glam::Vec3;

use super::DisjointSets;
use super::chains::{Chain, Turning, link_half_edges};
use super::topology::{HalfEdge, Topology};

/// The default crease angle: just under a chamfer's 45°.
const DEFAULT_CREASE_DEGREES: f32 = 44.0;
/// The crease angle for a coarse mesh of a smooth thing, where many mere facets pass the default.
const COARSE_CREASE_DEGREES: f32 = 80.0;
/// An edge that bends by more than this, but less than the default crease angle, bounds a facet.
const FACET_DEGREES: f32 = 20.0;
/// A mesh is coarse if more than this fraction of its edges bound facets.
const COARSE_EDGE_FRACTION: f32 = 0.2;
/// A crease continues straight ahead while its angle stays above this fraction of the crease angle,
/// so that a crease near the threshold is not drawn as dashes.
const HYSTERESIS_FRACTION: f32 = 0.55;
/// A straight chain with a loose end is noise if it is shorter than this, in radii.
const NOISE_LENGTH: f32 = 0.15;
/// A chain whose mean edge is longer than this, in radii, is no noise: no scan is so coarse, and
/// the chain may be an ear or a claw.
const MAX_NOISE_EDGE_LENGTH: f32 = 0.05;
/// A tiny component without spurs is kept if it has this many edges, as a drilled hole does.
const MIN_TINY_COMPONENT_EDGES: usize = 12;
/// Each pass of pruning can uncover more loose ends. What survives this many is a real line.
const MAX_PRUNING_PASSES: usize = 64;

/// Whether each half edge lies on a crease. With no `crease_degrees`, an angle is chosen to suit.
pub fn find_creases(topology: &Topology, crease_degrees: Option<f32>) -> Vec<bool> {
    let angles = DihedralAngles::new(topology);
    let crease_degrees = crease_degrees.unwrap_or_else(|| angles.suitable_crease_degrees());

    // Hysteresis: a straight chain of weak edges is kept whole if at least half of them are strong.
    let is_strong = |edge: HalfEdge| angles.exceeds(edge, crease_degrees);
    let is_candidate =
        |edge: &HalfEdge| angles.exceeds(*edge, crease_degrees * HYSTERESIS_FRACTION);
    let candidates: Vec<HalfEdge> = topology.edges().filter(is_candidate).collect();
    let mut creases = Vec::new();
    for chain in link_half_edges(topology, &candidates, Turning::Never) {
        let strong_count = edges_of(&chain).filter(|&edge| is_strong(edge)).count();
        let is_mostly_strong = 2 * strong_count >= chain.links.len();
        creases.extend(edges_of(&chain).filter(|&edge| is_mostly_strong || is_strong(edge)));
    }

    let mut is_crease = vec![false; 3 * topology.corners.len()];
    for edge in without_noise(topology, &creases) {
        is_crease[edge.index()] = true;
        if let Some(twin) = topology.twin(edge) {
            is_crease[twin.index()] = true;
        }
    }
    is_crease
}

/// Tests the angles between adjacent faces.
struct DihedralAngles<'a> {
    topology: &'a Topology,
    face_normals: Vec<Vec3>,
}

impl<'a> DihedralAngles<'a> {
    fn new(topology: &'a Topology) -> Self {
        let face_normals = topology.faces().map(|face| topology.normal(face)).collect();
        Self {
            topology,
            face_normals,
        }
    }

    /// Whether the surface bends by more than `degrees` at `edge`. Only the first of two twins can
    /// say yes, so that each edge counts once.
    fn exceeds(&self, edge: HalfEdge, degrees: f32) -> bool {
        let Some(twin) = self.topology.later_twin(edge) else {
            return false;
        };
        let a = self.face_normals[edge.face().0 as usize];
        let b = self.face_normals[twin.face().0 as usize];
        a != Vec3::ZERO && b != Vec3::ZERO && a.dot(b).max(-1.0) < degrees.to_radians().cos()
    }

    fn suitable_crease_degrees(&self) -> f32 {
        const EDGES_PER_FACE: f32 = 1.5;
        let bounds_facet = |&edge: &HalfEdge| {
            self.exceeds(edge, FACET_DEGREES) && !self.exceeds(edge, DEFAULT_CREASE_DEGREES)
        };
        let facet_edges = self.topology.edges().filter(bounds_facet).count() as f32;
        let face_count = self.topology.corners.len() as f32;
        if facet_edges > COARSE_EDGE_FRACTION * EDGES_PER_FACE * face_count {
            COARSE_CREASE_DEGREES
        } else {
            DEFAULT_CREASE_DEGREES
        }
    }
}

fn edges_of(chain: &Chain) -> impl Iterator<Item = HalfEdge> {
    chain.links.iter().map(|link| link.edge)
}

fn vertices_of(topology: &Topology, edge: HalfEdge) -> [usize; 2] {
    edge.ends(&topology.corners).map(|vertex| vertex as usize)
}

/// The size of a connected component of crease edges.
#[derive(Clone, Copy, Default)]
struct ComponentSize {
    length: f32,
    edge_count: usize,
}

/// Drops the false creases of a rough scan, which bends sharply all over.
///
/// Those are jagged spurs and tiny components, whereas an intended crease is long, or runs between
/// other creases.
fn without_noise(topology: &Topology, edges: &[HalfEdge]) -> Vec<HalfEdge> {
    let (mut kept, mut had_spur) = prune_spurs(topology, edges);
    let mut components = DisjointSets::new(had_spur.len());
    for &edge in &kept {
        let [a, b] = vertices_of(topology, edge);
        components.merge(a, b);
    }

    // A component's size and flag are gathered at its root vertex.
    let mut sizes = vec![ComponentSize::default(); had_spur.len()];
    for &edge in &kept {
        let [a, b] = vertices_of(topology, edge);
        let root = components.root(a);
        sizes[root].length += topology.vector(edge).length();
        sizes[root].edge_count += 1;
        had_spur[root] |= had_spur[a] || had_spur[b];
    }

    kept.retain(|&edge| {
        let root = components.root(topology.vertex(edge));
        let ComponentSize { length, edge_count } = sizes[root];
        if had_spur[root] {
            length > 2.0 * NOISE_LENGTH
        } else {
            length > NOISE_LENGTH || edge_count >= MIN_TINY_COMPONENT_EDGES
        }
    });
    kept
}

/// Removes spurs, which are short chains with a loose end. Returns the edges that are left, and
/// whether a spur touched each vertex.
fn prune_spurs(topology: &Topology, edges: &[HalfEdge]) -> (Vec<HalfEdge>, Vec<bool>) {
    // A crease that ends on a boundary or a non-manifold edge has no loose end there.
    let twinless = topology
        .edges()
        .filter(|&edge| topology.twin(edge).is_none());
    let mut valences = vec![0; topology.positions.len()];
    for edge in twinless.chain(edges.iter().copied()) {
        for vertex in vertices_of(topology, edge) {
            valences[vertex] += 1;
        }
    }

    let mut chains = link_half_edges(topology, edges, Turning::Never);
    let mut had_spur = vec![false; valences.len()];
    for _ in 0..MAX_PRUNING_PASSES {
        let spurs: Vec<Chain> = chains
            .extract_if(.., |chain| is_spur(topology, chain, &valences))
            .collect();
        if spurs.is_empty() {
            break;
        }
        for edge in spurs.iter().flat_map(edges_of) {
            for vertex in vertices_of(topology, edge) {
                valences[vertex] -= 1;
                had_spur[vertex] = true;
            }
        }
    }
    (chains.iter().flat_map(edges_of).collect(), had_spur)
}

/// `valences` holds the number of feature edges at each vertex.
fn is_spur(topology: &Topology, chain: &Chain, valences: &[i32]) -> bool {
    let [first, _] = chain.links[0].corners();
    let [_, last] = chain.links[chain.links.len() - 1].corners();
    let is_loose = |corner: HalfEdge| valences[topology.vertex(corner)] == 1;
    if !is_loose(first) && !is_loose(last) {
        return false;
    }
    let length: f32 = edges_of(chain)
        .map(|edge| topology.vector(edge).length())
        .sum();
    length < NOISE_LENGTH.min(MAX_NOISE_EDGE_LENGTH * chain.links.len() as f32)
}
