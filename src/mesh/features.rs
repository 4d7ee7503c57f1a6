//! Creases and borders (Kalnins §4.2), found once and linked into chains.

use glam::Vec3;

use super::topology::{DisjointSets, HalfEdge, Topology};

/// A crease runs on straight ahead while its angle stays above this share of the crease angle,
/// so that one near the threshold is not drawn as dashes.
const FADING_SHARE: f32 = 0.55;
/// Cosine of the widest turn that counts as straight ahead.
const STRAIGHT_COSINE: f32 = 0.85;
/// Connected creases with loose ends that are shorter than this in all, in radii, are noise.
const NOISE_LENGTH: f32 = 0.15;
/// Connected creases that bend sharply at more than this share of their vertices are the facets of
/// a rough or coarse surface, and not an edge that someone meant.
const JAGGED_SHARE: f32 = 0.3;

/// One edge of a chain, which may be walked against its direction.
#[derive(Clone, Copy)]
pub struct Link {
    pub edge: HalfEdge,
    pub reversed: bool,
}

impl Link {
    /// The corners at which the walk enters and leaves this edge.
    pub fn corners(self) -> [HalfEdge; 2] {
        if self.reversed { [self.edge.next(), self.edge] } else { [self.edge, self.edge.next()] }
    }
}

pub struct Chain {
    pub links: Vec<Link>,
    pub closed: bool,
}

/// The ends of a set of edges, grouped by vertex. End `2i` starts edge `i`, and `2i + 1` ends it.
struct Junctions<'a> {
    topology: &'a Topology,
    edges: &'a [HalfEdge],
    ends: Vec<(usize, usize)>,
}

impl<'a> Junctions<'a> {
    fn new(topology: &'a Topology, edges: &'a [HalfEdge]) -> Self {
        let vertices = edges.iter().flat_map(|&edge| [topology.vertex(edge), topology.vertex(edge.next())]);
        let mut ends: Vec<(usize, usize)> = vertices.zip(0..).collect();
        ends.sort_unstable();
        Self { topology, edges, ends }
    }

    fn iter(&self) -> impl Iterator<Item = &[(usize, usize)]> {
        self.ends.chunk_by(|a, b| a.0 == b.0)
    }

    fn outward(&self, end: usize) -> Vec3 {
        let direction = self.topology.vector(self.edges[end / 2]).normalize_or_zero();
        if end.is_multiple_of(2) { direction } else { -direction }
    }

    fn straightness(&self, a: usize, b: usize) -> f32 {
        -self.outward(a).dot(self.outward(b))
    }

    /// For each end, the one that continues it: the only other one, or the one straight ahead.
    fn partners(&self, turn_corners: bool) -> Vec<Option<usize>> {
        /// Bounds the quadratic search at a vertex where very many edges meet.
        const MOST_COMPARED: usize = 16;
        let mut partners = vec![None; self.ends.len()];
        for ends in self.iter() {
            let mut pairs = Vec::new();
            for (i, &(_, a)) in ends.iter().enumerate().take(MOST_COMPARED) {
                pairs.extend(ends[..i].iter().map(|&(_, b)| (self.straightness(a, b), a, b)));
            }
            pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
            for (straightness, a, b) in pairs {
                let continues = straightness > STRAIGHT_COSINE || (turn_corners && ends.len() == 2);
                if continues && partners[a].is_none() && partners[b].is_none() {
                    (partners[a], partners[b]) = (Some(b), Some(a));
                }
            }
        }
        partners
    }
}

/// Whether each half edge lies on a crease.
pub fn find_sharp(topology: &Topology, crease_angle: f32) -> Vec<bool> {
    let normals: Vec<Vec3> = topology.faces().map(|face| topology.normal(face)).collect();
    let bends = |edge: HalfEdge, degrees: f32| {
        let Some(twin) = topology.twin(edge).filter(|&twin| edge < twin) else { return false };
        let [a, b] = [edge, twin].map(|side| normals[side.face().0 as usize]);
        a != Vec3::ZERO && b != Vec3::ZERO && a.dot(b).max(-1.0) < degrees.to_radians().cos()
    };
    let candidates: Vec<HalfEdge> =
        topology.edges().filter(|&edge| bends(edge, crease_angle * FADING_SHARE)).collect();
    let mut creases = Vec::new();
    for chain in link(topology, &candidates, false) {
        let strong = chain.links.iter().filter(|link| bends(link.edge, crease_angle)).count();
        let mostly_strong = 2 * strong >= chain.links.len();
        let edges = chain.links.iter().map(|link| link.edge);
        creases.extend(edges.filter(|&edge| mostly_strong || bends(edge, crease_angle)));
    }
    let mut sharp = vec![false; 3 * topology.corners.len()];
    for edge in without_noise(topology, &creases) {
        for side in topology.twin(edge).into_iter().chain([edge]) {
            sharp[side.index()] = true;
        }
    }
    sharp
}

/// What is known of a set of creases that touch each other.
#[derive(Clone, Copy, Default)]
struct Network {
    length: f32,
    vertices: usize,
    loose_ends: usize,
    kinks: usize,
}

impl Network {
    fn is_noise(&self) -> bool {
        let jagged = self.kinks as f32 > JAGGED_SHARE * self.vertices as f32;
        self.loose_ends > 0 && (self.length < NOISE_LENGTH || jagged)
    }
}

fn without_noise(topology: &Topology, edges: &[HalfEdge]) -> Vec<HalfEdge> {
    let junctions = Junctions::new(topology, edges);
    let mut sets = DisjointSets::new(edges.len());
    for ends in junctions.iter() {
        ends.iter().for_each(|&(_, end)| sets.merge(end / 2, ends[0].1 / 2));
    }
    let mut on_border = vec![false; topology.positions.len()];
    topology
        .edges()
        .filter(|&edge| topology.twin(edge).is_none())
        .for_each(|edge| on_border[topology.vertex(edge)] = true);
    let mut networks = vec![Network::default(); edges.len()];
    for (i, &edge) in edges.iter().enumerate() {
        networks[sets.root(i)].length += topology.vector(edge).length();
    }
    for ends in junctions.iter() {
        let network = &mut networks[sets.root(ends[0].1 / 2)];
        network.vertices += 1;
        match *ends {
            [(vertex, _)] => network.loose_ends += usize::from(!on_border[vertex]),
            [(_, a), (_, b)] => network.kinks += usize::from(junctions.straightness(a, b) < STRAIGHT_COSINE),
            _ => {}
        }
    }
    (0..edges.len()).filter(|&i| !networks[sets.root(i)].is_noise()).map(|i| edges[i]).collect()
}

pub fn crease_chains(topology: &Topology, sharp: &[bool]) -> Vec<Chain> {
    let is_first_side = |edge: HalfEdge| topology.twin(edge).is_some_and(|twin| edge < twin);
    let edges: Vec<HalfEdge> =
        topology.edges().filter(|&edge| sharp[edge.index()] && is_first_side(edge)).collect();
    link(topology, &edges, true)
}

pub fn border_chains(topology: &Topology) -> Vec<Chain> {
    let mut edges: Vec<HalfEdge> = topology.edges().filter(|&edge| topology.twin(edge).is_none()).collect();
    edges.sort_by_key(|&edge| topology.key(edge));
    edges.dedup_by_key(|edge| topology.key(*edge));
    link(topology, &edges, true)
}

fn link(topology: &Topology, edges: &[HalfEdge], turn_corners: bool) -> Vec<Chain> {
    let partners = Junctions::new(topology, edges).partners(turn_corners);
    let mut used = vec![false; edges.len()];
    let loose_ends = (0..partners.len()).filter(|&end| partners[end].is_none());
    let mut chains = Vec::new();
    // Whatever the walks from loose ends leave over is a loop.
    for first in loose_ends.chain(0..partners.len()) {
        let mut links = Vec::new();
        let mut entry = Some(first);
        while let Some(end) = entry.filter(|end| !used[end / 2]) {
            used[end / 2] = true;
            links.push(Link { edge: edges[end / 2], reversed: end % 2 == 1 });
            entry = partners[end ^ 1];
        }
        if !links.is_empty() {
            chains.push(Chain { links, closed: entry.is_some() });
        }
    }
    chains
}
