//! Links edges into the long runs that a hand would draw.

use glam::Vec3;

use super::topology::HalfEdge;

/// Cosine of the widest turn that counts as straight ahead.
const STRAIGHT_COSINE: f32 = 0.85;
/// Bounds the quadratic search at a vertex where very many edges meet.
const MOST_COMPARED: usize = 16;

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

pub struct Chain<Edge = HalfEdge> {
    pub links: Vec<Link<Edge>>,
    pub closed: bool,
}

/// Where a chain goes on from one edge to the next. It always takes the straightest way.
#[derive(Clone, Copy)]
pub enum Turning {
    Never,
    /// Also round a corner where it has no choice.
    IfForced,
    /// By at most so many degrees.
    UpTo(f32),
}

pub fn link<Edge: Copy>(
    positions: &[Vec3],
    edges: &[Edge],
    vertices_of: impl Fn(Edge) -> [u32; 2],
    turning: Turning,
) -> Vec<Chain<Edge>> {
    let vertices: Vec<u32> = edges.iter().flat_map(|&edge| vertices_of(edge)).collect();
    let partners = partners(positions, &vertices, turning);
    let mut used = vec![false; edges.len()];
    let loose_ends = (0..partners.len()).filter(|&end| partners[end].is_none());
    let mut chains = Vec::new();
    // Whatever the walks from loose ends leave over is a loop.
    for first in loose_ends.chain(0..partners.len()) {
        let mut links = Vec::new();
        let mut entry = Some(first);
        while let Some(end) = entry.filter(|end| !used[end / 2]) {
            used[end / 2] = true;
            links.push(Link {
                edge: edges[end / 2],
                reversed: end % 2 == 1,
            });
            entry = partners[end ^ 1];
        }
        if !links.is_empty() {
            chains.push(Chain {
                links,
                closed: entry.is_some(),
            });
        }
    }
    chains
}

/// For each end, the one that continues it. End `2i` starts edge `i`, and `2i + 1` ends it.
fn partners(positions: &[Vec3], vertices: &[u32], turning: Turning) -> Vec<Option<usize>> {
    let position = |end: usize| positions[vertices[end] as usize];
    let outward = |end: usize| (position(end ^ 1) - position(end)).normalize_or_zero();
    let mut by_vertex: Vec<(u32, usize)> = vertices.iter().copied().zip(0..).collect();
    by_vertex.sort_unstable();
    let mut partners = vec![None; vertices.len()];
    for ends in by_vertex.chunk_by(|a, b| a.0 == b.0) {
        let mut pairs = Vec::new();
        for (i, &(_, a)) in ends.iter().enumerate().take(MOST_COMPARED) {
            pairs.extend(
                ends[..i]
                    .iter()
                    .map(|&(_, b)| (-outward(a).dot(outward(b)), a, b)),
            );
        }
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (straightness, a, b) in pairs {
            let continues = match turning {
                Turning::IfForced if ends.len() == 2 => true,
                Turning::UpTo(degrees) => straightness >= degrees.to_radians().cos() - 1e-6,
                _ => straightness > STRAIGHT_COSINE,
            };
            if continues && partners[a].is_none() && partners[b].is_none() {
                (partners[a], partners[b]) = (Some(b), Some(a));
            }
        }
    }
    partners
}
