//! Drops the false creases of a rough scan, which bends sharply all over.
//!
//! Lengths are in radii of the connected component, so a scan keeps the same creases when it is
//! merged into a larger mesh.

use crate::engine::mesh::chains::{Chain, Turning, link_half_edges};
use crate::engine::mesh::components::Components;
use crate::engine::mesh::{DisjointSets, HalfEdge, Topology};

/// A straight chain with a loose end is noise if it is shorter than this, in radii.
const NOISE_LENGTH: f32 = 0.15;
/// A chain whose mean edge is longer than this, in radii, is no noise: no scan is so coarse, and
/// the chain may be an ear or a claw.
const MAX_NOISE_EDGE_LENGTH: f32 = 0.05;
/// A tiny network without spurs is kept if it has this many edges, as a drilled hole does.
const MIN_TINY_NETWORK_EDGES: usize = 12;
/// Each pass of pruning can uncover more loose ends. What survives this many is a real line.
const MAX_PRUNING_PASSES: usize = 64;

/// The length of an edge, in radii of its component.
fn relative_length(topology: &Topology, components: &Components, edge: HalfEdge) -> f32 {
    topology.vector(edge).length() / components.radius_at(edge.face())
}

fn vertices_of(topology: &Topology, edge: HalfEdge) -> [usize; 2] {
    edge.ends(&topology.corners).map(|vertex| vertex as usize)
}

/// The size of a connected network of crease edges.
#[derive(Clone, Copy, Default)]
struct NetworkSize {
    length: f32,
    edge_count: usize,
}

/// The `edges` that are no noise.
///
/// Noise is jagged spurs and tiny networks, whereas an intended crease is long, or runs between
/// other creases.
pub fn without_noise(
    topology: &Topology,
    components: &Components,
    edges: &[HalfEdge],
) -> Vec<HalfEdge> {
    let (mut kept, mut had_spur) = prune_spurs(topology, components, edges);
    let mut networks = DisjointSets::new(had_spur.len());
    for &edge in &kept {
        let [a, b] = vertices_of(topology, edge);
        networks.merge(a, b);
    }

    // A network's size and flag are gathered at its root vertex.
    let mut sizes = vec![NetworkSize::default(); had_spur.len()];
    for &edge in &kept {
        let [a, b] = vertices_of(topology, edge);
        let root = networks.root(a);
        sizes[root].length += relative_length(topology, components, edge);
        sizes[root].edge_count += 1;
        had_spur[root] |= had_spur[a] || had_spur[b];
    }

    kept.retain(|&edge| {
        let root = networks.root(topology.vertex(edge));
        let NetworkSize { length, edge_count } = sizes[root];
        if had_spur[root] {
            length > 2.0 * NOISE_LENGTH
        } else {
            length > NOISE_LENGTH || edge_count >= MIN_TINY_NETWORK_EDGES
        }
    });
    kept
}

/// Removes spurs, which are short chains with a loose end. Returns the edges that are left, and
/// whether a spur touched each vertex.
fn prune_spurs(
    topology: &Topology,
    components: &Components,
    edges: &[HalfEdge],
) -> (Vec<HalfEdge>, Vec<bool>) {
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
            .extract_if(.., |chain| is_spur(topology, components, chain, &valences))
            .collect();
        if spurs.is_empty() {
            break;
        }
        for edge in spurs.iter().flat_map(Chain::edges) {
            for vertex in vertices_of(topology, edge) {
                valences[vertex] -= 1;
                had_spur[vertex] = true;
            }
        }
    }
    (chains.iter().flat_map(Chain::edges).collect(), had_spur)
}

/// `valences` holds the number of feature edges at each vertex.
fn is_spur(topology: &Topology, components: &Components, chain: &Chain, valences: &[i32]) -> bool {
    let [first, _] = chain.links[0].corners();
    let [_, last] = chain.links[chain.links.len() - 1].corners();
    let is_loose = |corner: HalfEdge| valences[topology.vertex(corner)] == 1;
    if !is_loose(first) && !is_loose(last) {
        return false;
    }
    let length: f32 = chain
        .edges()
        .map(|edge| relative_length(topology, components, edge))
        .sum();
    length < NOISE_LENGTH.min(MAX_NOISE_EDGE_LENGTH * chain.links.len() as f32)
}
