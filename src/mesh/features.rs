//! Creases and borders (Kalnins §4.2), found once and linked into chains.

use glam::Vec3;

use super::topology::{DisjointSets, HalfEdge, Topology};

/// The crease angle in degrees: just under a chamfer's 45°.
const USUAL_ANGLE: f32 = 44.0;
/// On a coarse mesh of a smooth thing, many mere facets pass the usual angle. It gets this one.
const COARSE_ANGLE: f32 = 80.0;
/// A mesh is coarse if this share of its edges bend by more than this, and less than the usual angle.
const COARSE_SHARE: f32 = 0.2;
const FACET_ANGLE: f32 = 20.0;
/// A crease runs on straight ahead while its angle stays above this share of the crease angle,
/// so that one near the threshold is not drawn as dashes.
const FADING_SHARE: f32 = 0.55;
/// Cosine of the widest turn that counts as straight ahead.
const STRAIGHT_COSINE: f32 = 0.85;
/// A straight run of crease that is shorter than this, in radii, and leads nowhere, is noise.
const NOISE_LENGTH: f32 = 0.15;
/// A knot that small is still meant if it is clean and has this many edges, as a drilled hole does.
const FEWEST_EDGES: usize = 12;
/// Each pass can uncover more loose ends. What survives this many is a real line.
const MOST_PRUNING_PASSES: usize = 64;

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
pub fn find_sharp(topology: &Topology, crease_angle: Option<f32>) -> Vec<bool> {
    let normals: Vec<Vec3> = topology.faces().map(|face| topology.normal(face)).collect();
    let bends = |edge: HalfEdge, degrees: f32| {
        let Some(twin) = topology.twin(edge).filter(|&twin| edge < twin) else { return false };
        let [a, b] = [edge, twin].map(|side| normals[side.face().0 as usize]);
        a != Vec3::ZERO && b != Vec3::ZERO && a.dot(b).max(-1.0) < degrees.to_radians().cos()
    };
    let crease_angle = crease_angle.unwrap_or_else(|| {
        let facets =
            topology.edges().filter(|&edge| bends(edge, FACET_ANGLE) && !bends(edge, USUAL_ANGLE)).count();
        let is_coarse = facets as f32 > COARSE_SHARE * 1.5 * topology.corners.len() as f32;
        if is_coarse { COARSE_ANGLE } else { USUAL_ANGLE }
    });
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

/// A rough scan bends sharply all over. Its creases are jagged twigs and tiny knots, whereas a
/// crease that someone meant is long, or runs between other creases.
fn without_noise(topology: &Topology, edges: &[HalfEdge]) -> Vec<HalfEdge> {
    let ends = |chain: &Chain| {
        [chain.links[0].corners()[0], chain.links[chain.links.len() - 1].corners()[1]]
            .map(|corner| topology.vertex(corner))
    };
    let length =
        |chain: &Chain| chain.links.iter().map(|link| topology.vector(link.edge).length()).sum::<f32>();
    let vertices = |edge: HalfEdge| [edge, edge.next()].map(|corner| topology.vertex(corner));
    let mut degrees = vec![0; topology.positions.len()];
    let borders = topology.edges().filter(|&edge| topology.twin(edge).is_none());
    borders.chain(edges.iter().copied()).flat_map(vertices).for_each(|vertex| degrees[vertex] += 1);
    let mut chains = link(topology, edges, false);
    let mut had_twig = vec![false; degrees.len()];
    for _ in 0..MOST_PRUNING_PASSES {
        let is_twig = |chain: &mut Chain| {
            ends(chain).iter().any(|&end| degrees[end] == 1) && length(chain) < NOISE_LENGTH
        };
        let twigs: Vec<Chain> = chains.extract_if(.., is_twig).collect();
        if twigs.is_empty() {
            break;
        }
        for vertex in twigs.iter().flat_map(|twig| &twig.links).flat_map(|link| vertices(link.edge)) {
            degrees[vertex] -= 1;
            had_twig[vertex] = true;
        }
    }
    let kept: Vec<HalfEdge> = chains.iter().flat_map(|chain| &chain.links).map(|link| link.edge).collect();
    let mut knots = DisjointSets::new(degrees.len());
    kept.iter().map(|&edge| vertices(edge)).for_each(|[a, b]| knots.merge(a, b));
    let mut sizes = vec![(0.0, 0); degrees.len()];
    for &edge in &kept {
        let knot = knots.root(topology.vertex(edge));
        sizes[knot] = (sizes[knot].0 + topology.vector(edge).length(), sizes[knot].1 + 1);
        had_twig[knot] |= vertices(edge).iter().any(|&vertex| had_twig[vertex]);
    }
    let is_meant = |knot: usize| {
        let (length, edges) = sizes[knot];
        length > 2.0 * NOISE_LENGTH || (!had_twig[knot] && (edges >= FEWEST_EDGES || length > NOISE_LENGTH))
    };
    kept.into_iter().filter(|&edge| is_meant(knots.root(topology.vertex(edge)))).collect()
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
