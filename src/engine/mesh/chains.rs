//! Links edges into chains: the long polylines that a hand would draw in one stroke.

use glam::Vec3;

use super::topology::{HalfEdge, Topology};

/// Cosine of the widest turn that counts as straight ahead.
const STRAIGHT_COSINE: f32 = 0.85;
/// Bounds the quadratic search at a vertex where very many edges meet.
const MAX_COMPARED_ENDS: usize = 16;

/// One edge of a chain, which may be walked against its direction.
#[derive(Clone, Copy)]
pub struct Link<Edge> {
    pub edge: Edge,
    pub reversed: bool,
}

impl Link<HalfEdge> {
    /// The corners at which the walk enters and leaves this edge.
    pub fn corners(self) -> [HalfEdge; 2] {
        if self.reversed {
            [self.edge.next(), self.edge]
        } else {
            [self.edge, self.edge.next()]
        }
    }
}

/// A sequence of connected edges, which is a loop if `closed` is set.
pub struct Chain<Edge = HalfEdge> {
    pub links: Box<[Link<Edge>]>,
    pub closed: bool,
}

impl Chain {
    pub fn edges(&self) -> impl Iterator<Item = HalfEdge> {
        self.links.iter().map(|link| link.edge)
    }
}

/// How sharply a chain may turn at a vertex. A chain always takes the straightest continuation.
#[derive(Clone, Copy)]
pub enum Turning {
    /// The chain only goes straight ahead.
    Never,
    /// The chain also turns a corner where just two edges meet.
    IfForced,
    /// The chain turns by at most this many degrees.
    UpTo(f32),
}

/// Links `edges` into chains. Each edge ends up in exactly one chain.
pub fn link_edges<Edge: Copy>(
    positions: &[Vec3],
    edges: &[Edge],
    vertices_of: impl Fn(Edge) -> [u32; 2],
    turning: Turning,
) -> Vec<Chain<Edge>> {
    // Edge `i` starts at end `2i` and stops at end `2i + 1`, so `end ^ 1` is an edge's other end.
    let end_vertices: Vec<u32> = edges.iter().flat_map(|&edge| vertices_of(edge)).collect();
    let partners = pair_ends(positions, &end_vertices, turning);
    let loose_ends = (0..partners.len()).filter(|&end| partners[end].is_none());
    let mut is_linked = vec![false; edges.len()];
    let mut chains = Vec::new();
    let mut links = Vec::new();
    // Whatever the walks from loose ends leave over is a loop.
    for first in loose_ends.chain(0..partners.len()) {
        links.clear();
        let mut entry = Some(first);
        while let Some(end) = entry
            && !is_linked[end / 2]
        {
            is_linked[end / 2] = true;
            links.push(Link {
                edge: edges[end / 2],
                reversed: end % 2 == 1,
            });
            entry = partners[end ^ 1];
        }
        if !links.is_empty() {
            chains.push(Chain {
                links: links.as_slice().into(),
                closed: entry.is_some(),
            });
        }
    }
    chains.shrink_to_fit();
    chains
}

/// Links half edges of a mesh into chains.
pub fn link_half_edges(topology: &Topology, edges: &[HalfEdge], turning: Turning) -> Vec<Chain> {
    let ends = |edge: HalfEdge| edge.ends(&topology.corners);
    link_edges(&topology.positions, edges, ends, turning)
}

/// For each end of an edge, the end that continues it. The straightest pairs at a vertex go first.
fn pair_ends(positions: &[Vec3], end_vertices: &[u32], turning: Turning) -> Vec<Option<usize>> {
    /// Keeps rounding from rejecting a turn of exactly the limit.
    const COSINE_TOLERANCE: f32 = 1e-6;
    let position = |end: usize| positions[end_vertices[end] as usize];
    let outward = |end: usize| (position(end ^ 1) - position(end)).normalize_or_zero();
    let mut by_vertex: Vec<(u32, usize)> = end_vertices.iter().copied().zip(0..).collect();
    by_vertex.sort_unstable();

    let mut partners = vec![None; end_vertices.len()];
    for ends in by_vertex.chunk_by(|(a, _), (b, _)| a == b) {
        let mut pairs = Vec::new();
        for (i, &(_, a)) in ends.iter().enumerate().take(MAX_COMPARED_ENDS) {
            for &(_, b) in &ends[..i] {
                let turn_cosine = -outward(a).dot(outward(b));
                pairs.push((turn_cosine, a, b));
            }
        }
        pairs.sort_by(|(a, ..), (b, ..)| b.total_cmp(a));
        for (turn_cosine, a, b) in pairs {
            let continues = match turning {
                Turning::IfForced if ends.len() == 2 => true,
                Turning::UpTo(degrees) => {
                    turn_cosine >= degrees.to_radians().cos() - COSINE_TOLERANCE
                }
                _ => turn_cosine > STRAIGHT_COSINE,
            };
            if continues && partners[a].is_none() && partners[b].is_none() {
                partners[a] = Some(b);
                partners[b] = Some(a);
            }
        }
    }
    partners
}
