//! Creases, borders and other fixed lines (Kalnins §4.2), found once and linked into chains.

use glam::Vec3;

use super::FacePaint;
use super::chains::{self, Chain, Turning};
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
/// A straight run of crease that is shorter than this, in radii, and leads nowhere, is noise.
const NOISE_LENGTH: f32 = 0.15;
/// That is, unless its edges are longer than this: no scan is so coarse, and it may be an ear or a claw.
const NOISE_EDGE: f32 = 0.05;
/// A knot that small is still meant if it is clean and has this many edges, as a drilled hole does.
const FEWEST_EDGES: usize = 12;
/// Each pass can uncover more loose ends. What survives this many is a real line.
const MOST_PRUNING_PASSES: usize = 64;

/// Whether each half edge lies on a crease.
pub fn find_sharp(topology: &Topology, crease_angle: Option<f32>) -> Vec<bool> {
    let normals: Vec<Vec3> = topology.faces().map(|face| topology.normal(face)).collect();
    let bends = |edge: HalfEdge, degrees: f32| {
        let Some(twin) = topology.twin(edge).filter(|&twin| edge < twin) else {
            return false;
        };
        let [a, b] = [edge, twin].map(|side| normals[side.face().0 as usize]);
        a != Vec3::ZERO && b != Vec3::ZERO && a.dot(b).max(-1.0) < degrees.to_radians().cos()
    };
    let crease_angle = crease_angle.unwrap_or_else(|| {
        let facets = topology
            .edges()
            .filter(|&edge| bends(edge, FACET_ANGLE) && !bends(edge, USUAL_ANGLE))
            .count();
        let is_coarse = facets as f32 > COARSE_SHARE * 1.5 * topology.corners.len() as f32;
        if is_coarse { COARSE_ANGLE } else { USUAL_ANGLE }
    });
    let candidates: Vec<HalfEdge> = topology
        .edges()
        .filter(|&edge| bends(edge, crease_angle * FADING_SHARE))
        .collect();
    let mut creases = Vec::new();
    for chain in link(topology, &candidates, Turning::Never) {
        let strong = chain
            .links
            .iter()
            .filter(|link| bends(link.edge, crease_angle))
            .count();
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
    let (kept, mut had_twig) = without_twigs(topology, edges);
    let vertices = |edge: HalfEdge| edge.ends(&topology.corners).map(|vertex| vertex as usize);
    let mut knots = DisjointSets::new(had_twig.len());
    kept.iter()
        .map(|&edge| vertices(edge))
        .for_each(|[a, b]| knots.merge(a, b));
    let mut sizes = vec![(0.0, 0); had_twig.len()];
    for &edge in &kept {
        let knot = knots.root(topology.vertex(edge));
        sizes[knot] = (
            sizes[knot].0 + topology.vector(edge).length(),
            sizes[knot].1 + 1,
        );
        had_twig[knot] |= vertices(edge).iter().any(|&vertex| had_twig[vertex]);
    }
    let is_meant = |knot: usize| {
        let (length, edges) = sizes[knot];
        length > 2.0 * NOISE_LENGTH
            || (!had_twig[knot] && (edges >= FEWEST_EDGES || length > NOISE_LENGTH))
    };
    kept.into_iter()
        .filter(|&edge| is_meant(knots.root(topology.vertex(edge))))
        .collect()
}

/// Prunes short runs that lead nowhere. Also returns which vertices they touched.
fn without_twigs(topology: &Topology, edges: &[HalfEdge]) -> (Vec<HalfEdge>, Vec<bool>) {
    let ends = |chain: &Chain| {
        [
            chain.links[0].corners()[0],
            chain.links[chain.links.len() - 1].corners()[1],
        ]
        .map(|corner| topology.vertex(corner))
    };
    let length = |chain: &Chain| {
        chain
            .links
            .iter()
            .map(|link| topology.vector(link.edge).length())
            .sum::<f32>()
    };
    let vertices = |edge: HalfEdge| edge.ends(&topology.corners).map(|vertex| vertex as usize);
    let mut degrees = vec![0; topology.positions.len()];
    let twinless = topology
        .edges()
        .filter(|&edge| topology.twin(edge).is_none());
    twinless
        .chain(edges.iter().copied())
        .flat_map(vertices)
        .for_each(|vertex| degrees[vertex] += 1);
    let mut chains = link(topology, edges, Turning::Never);
    let mut had_twig = vec![false; degrees.len()];
    for _ in 0..MOST_PRUNING_PASSES {
        let is_twig = |chain: &mut Chain| {
            ends(chain).iter().any(|&end| degrees[end] == 1)
                && length(chain) < NOISE_LENGTH.min(NOISE_EDGE * chain.links.len() as f32)
        };
        let twigs: Vec<Chain> = chains.extract_if(.., is_twig).collect();
        if twigs.is_empty() {
            break;
        }
        for vertex in twigs
            .iter()
            .flat_map(|twig| &twig.links)
            .flat_map(|link| vertices(link.edge))
        {
            degrees[vertex] -= 1;
            had_twig[vertex] = true;
        }
    }
    (
        chains
            .iter()
            .flat_map(|chain| &chain.links)
            .map(|link| link.edge)
            .collect(),
        had_twig,
    )
}

/// The lines that are fixed to a mesh. They are found at rest, so that none comes or goes as it bends.
pub struct Features {
    /// An edge where more than two faces meet counts as one too.
    pub creases: Vec<Chain>,
    pub borders: Vec<Chain>,
    pub patch_borders: Vec<Chain>,
    pub marked: Vec<Chain>,
    pub polylines: Vec<Chain<u32>>,
}

impl Features {
    pub fn new(
        topology: &Topology,
        sharp: &[bool],
        paint: &[FacePaint],
        marked: &[HalfEdge],
        turning: Turning,
    ) -> Self {
        let inner = || {
            topology
                .edges()
                .filter_map(|edge| Some((edge, topology.twin(edge).filter(|&twin| edge < twin)?)))
        };
        let creases = inner()
            .map(|(edge, _)| edge)
            .filter(|edge| sharp[edge.index()]);
        let creases: Vec<HalfEdge> = creases
            .chain(topology.junctions.iter().map(|sides| sides[0]))
            .collect();
        let patch = |side: HalfEdge| paint.get(side.face().0 as usize).map(|paint| paint.patch);
        let seams: Vec<HalfEdge> = inner()
            .filter(|&(a, b)| patch(a) != patch(b))
            .map(|(edge, _)| edge)
            .collect();
        let wires: Vec<u32> = (0..topology.wires.len() as u32).collect();
        Self {
            creases: link(topology, &creases, turning),
            borders: link(topology, &topology.open_edges, turning),
            patch_borders: link(topology, &seams, turning),
            marked: link(topology, marked, turning),
            polylines: chains::link(
                &topology.positions,
                &wires,
                |wire| topology.wires[wire as usize],
                turning,
            ),
        }
    }
}

fn link(topology: &Topology, edges: &[HalfEdge], turning: Turning) -> Vec<Chain> {
    chains::link(
        &topology.positions,
        edges,
        |edge| edge.ends(&topology.corners),
        turning,
    )
}
