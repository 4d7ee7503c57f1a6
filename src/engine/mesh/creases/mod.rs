//! Decides which edges are hard, and which of those are drawn as creases.
//!
//! A *hard* edge has different normals on its two sides. A *crease* is a hard edge that bends
//! enough to deserve a line. Each connected component is judged on its own: by the file's normals
//! if they say anything, and otherwise by its geometry.

mod bevels;
mod facets;
mod file_normals;
mod noise;
mod panels;
mod surface_kind;

use glam::Mat3;

pub use bevels::{BevelEdge, BevelEdges};
pub use file_normals::FileNormals;

use super::chains::{Turning, link_half_edges};
use super::components::Components;
use super::{Face, FacePaint, HalfEdge, Topology};
use facets::{Facets, STRAIGHT_DEGREES};
use surface_kind::{
    COARSE_CREASE_DEGREES, DEFAULT_CREASE_DEGREES, NormalsVerdict, ShapeVerdict, SurfaceKind,
};

/// A hard edge is a crease above this angle, in degrees. A gem gets its facets, and a flat-shaded
/// cylinder of 24 sides or more gets none.
const HARD_CREASE_DEGREES: f32 = 16.0;
/// The crease angle of a simple panelled solid: under the 35° at a chamfered box's corners, and
/// over the 30° of a cylinder of twelve sides.
const SIMPLE_CREASE_DEGREES: f32 = 33.0;
/// The crease angle of an edge that stands alone between panels, such as the ridge of a low roof.
const LONE_CREASE_DEGREES: f32 = 9.0;
/// A crease continues straight ahead while its angle stays above this fraction of the crease angle,
/// so that a crease near the threshold is not drawn as dashes.
const HYSTERESIS_FRACTION: f32 = 0.55;

/// What the surface does at an edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EdgeKind {
    Smooth,
    /// The normals are split, but no line is drawn.
    Hard,
    /// The normals are split and a line is drawn. A non-manifold edge is a crease too.
    Crease,
    /// The surface ends.
    Border,
}

/// Where the normals for shading a face come from.
#[derive(Clone, Copy, PartialEq)]
pub enum FaceShading {
    /// From the faces around each corner.
    Computed,
    FromFile,
    /// From the face itself, even where it joins a curved surface smoothly.
    Flat,
}

/// The verdict on every edge and face of a mesh.
pub struct Sharpness {
    /// The kind of each half edge.
    pub edges: Vec<EdgeKind>,
    /// The shading of each face. Empty if all is computed.
    pub shading: Vec<FaceShading>,
    pub bevels: BevelEdges,
}

impl Sharpness {
    /// Judges a mesh by its normals and its geometry, as it is after `stretch`.
    pub fn automatic(topology: &Topology, paint: &[FacePaint], stretch: Option<Mat3>) -> Self {
        let shown = topology.stretched(stretch);
        let judge = EdgeJudge::new(&shown, FileNormals { topology, paint });
        let mut edges = smooth_edge_kinds(topology);
        for edge in topology.interior_edges() {
            if judge.is_hard(edge) {
                set_kind(&mut edges, topology, edge, EdgeKind::Hard);
            }
        }
        for edge in judge.creases(
            |edge| judge.crease_degrees(edge),
            |edge| judge.may_be_noise(edge),
        ) {
            set_kind(&mut edges, topology, edge, EdgeKind::Crease);
        }
        Self {
            shading: judge.shading(&edges),
            bevels: bevels::find(&judge.facets, topology, &edges),
            edges,
        }
    }

    /// Makes creases of the edges that bend by more than `degrees`, and everything else smooth.
    /// With `None`, the angle suits a cage that is to be subdivided.
    pub fn by_angle(topology: &Topology, degrees: Option<f32>, stretch: Option<Mat3>) -> Self {
        let shown = topology.stretched(stretch);
        let judge = EdgeJudge::new(
            &shown,
            FileNormals {
                topology,
                paint: &[],
            },
        );
        let threshold =
            |edge: HalfEdge| degrees.unwrap_or(curved_crease_degrees(judge.kind_at(edge.face())));
        let mut edges = smooth_edge_kinds(topology);
        for edge in judge.creases(threshold, |edge| !judge.kind_at(edge.face()).is_simple) {
            set_kind(&mut edges, topology, edge, EdgeKind::Crease);
        }
        Self::of_edges(edges)
    }

    /// Makes creases of the edges between these pairs of vertices, and everything else smooth.
    pub fn with_creases(topology: &Topology, creases: &[[u32; 2]]) -> Self {
        let mut edges = smooth_edge_kinds(topology);
        if creases.is_empty() {
            return Self::of_edges(edges);
        }
        let mut is_on_crease = vec![false; topology.positions.len()];
        for &vertex in creases.as_flattened() {
            is_on_crease[vertex as usize] = true;
        }
        let keys: foldhash::HashSet<[u32; 2]> =
            creases.iter().map(|&[a, b]| [a.min(b), a.max(b)]).collect();
        for edge in topology.interior_edges() {
            if is_on_crease[topology.vertex(edge)] && keys.contains(&edge.key(&topology.corners)) {
                set_kind(&mut edges, topology, edge, EdgeKind::Crease);
            }
        }
        Self::of_edges(edges)
    }

    /// Gives each edge with two faces the kind that it had in another mesh. A new edge is smooth.
    pub fn inherited(topology: &Topology, kind_of: impl Fn(HalfEdge) -> Option<EdgeKind>) -> Self {
        let mut edges = smooth_edge_kinds(topology);
        for edge in topology.interior_edges() {
            if let Some(kind) = kind_of(edge) {
                set_kind(&mut edges, topology, edge, kind);
            }
        }
        Self::of_edges(edges)
    }

    /// A verdict with no bevels, in which all shading is computed.
    pub fn of_edges(edges: Vec<EdgeKind>) -> Self {
        Self {
            edges,
            shading: Vec::new(),
            bevels: BevelEdges::new(),
        }
    }

    /// Whether a crease line runs along `edge` at some distance from the eye.
    pub fn has_line(&self, topology: &Topology, edge: HalfEdge) -> bool {
        let bevel = self.bevels.get(&topology.lower_half(edge));
        self.edges[edge.index()] == EdgeKind::Crease || bevel.is_some_and(|bevel| bevel.is_middle)
    }

    /// Removes the crease or the bevel's line from an edge.
    pub fn make_smooth(&mut self, topology: &Topology, edge: HalfEdge) {
        if topology.twin(edge).is_some() {
            set_kind(&mut self.edges, topology, edge, EdgeKind::Smooth);
            self.bevels.remove(&topology.lower_half(edge));
        }
    }
}

/// The kind of each half edge, if all that have a twin are smooth.
fn smooth_edge_kinds(topology: &Topology) -> Vec<EdgeKind> {
    let by_twin = |edge: HalfEdge| match topology.twin(edge) {
        Some(_) => EdgeKind::Smooth,
        None => EdgeKind::Hard,
    };
    let mut kinds: Vec<EdgeKind> = topology.edges().map(by_twin).collect();
    for edge in topology.boundary_edges.iter() {
        kinds[edge.index()] = EdgeKind::Border;
    }
    for edge in topology.non_manifold_edges.iter().flatten() {
        kinds[edge.index()] = EdgeKind::Crease;
    }
    kinds
}

fn set_kind(kinds: &mut [EdgeKind], topology: &Topology, edge: HalfEdge, kind: EdgeKind) {
    kinds[edge.index()] = kind;
    if let Some(twin) = topology.twin(edge) {
        kinds[twin.index()] = kind;
    }
}

fn curved_crease_degrees(kind: SurfaceKind) -> f32 {
    if kind.is_coarse {
        COARSE_CREASE_DEGREES
    } else {
        DEFAULT_CREASE_DEGREES
    }
}

/// Judges single edges, by the kind of surface that each is on.
struct EdgeJudge<'a> {
    facets: Facets<'a>,
    normals: FileNormals<'a>,
    components: Components,
    kinds: Vec<SurfaceKind>,
}

impl<'a> EdgeJudge<'a> {
    fn new(topology: &'a Topology, normals: FileNormals<'a>) -> Self {
        let facets = Facets::new(topology);
        let components = Components::new(topology);
        let kinds = surface_kind::judge(&facets, &normals, &components.groups);
        Self {
            facets,
            normals,
            components,
            kinds,
        }
    }

    fn kind_at(&self, face: Face) -> SurfaceKind {
        self.kinds[self.components.groups.of(face)]
    }

    /// Whether the file makes `edge` hard. `None` if it has no normals that count there.
    fn is_split(&self, edge: HalfEdge) -> Option<bool> {
        match self.kind_at(edge.face()).normals {
            NormalsVerdict::Absent => None,
            _ => self.normals.is_split(edge),
        }
    }

    /// Whether `edge` is hard even if it is no crease.
    fn is_hard(&self, edge: HalfEdge) -> bool {
        let is_polyhedron = self.kind_at(edge.face()).shape == ShapeVerdict::Polyhedron;
        let is_facet_edge = is_polyhedron && self.facets.bend(edge) > STRAIGHT_DEGREES;
        self.is_split(edge).unwrap_or(is_facet_edge)
    }

    /// The angle above which `edge` is a crease.
    fn crease_degrees(&self, edge: HalfEdge) -> f32 {
        let kind = self.kind_at(edge.face());
        let is_lone_edge = || {
            kind.shape == ShapeVerdict::Panelled
                && self.facets.bend(edge) > LONE_CREASE_DEGREES
                && panels::stands_alone(&self.facets, edge)
        };
        match (self.is_split(edge), kind.shape) {
            (Some(false), _) if kind.normals == NormalsVerdict::Trusted => f32::INFINITY,
            (Some(false), _) => COARSE_CREASE_DEGREES,
            _ if is_lone_edge() => LONE_CREASE_DEGREES,
            (Some(true), _) | (None, ShapeVerdict::Polyhedron) => HARD_CREASE_DEGREES,
            (None, ShapeVerdict::Panelled) if kind.is_simple => SIMPLE_CREASE_DEGREES,
            (None, ShapeVerdict::Panelled) => DEFAULT_CREASE_DEGREES,
            (None, ShapeVerdict::Curved) => curved_crease_degrees(kind),
        }
    }

    /// Whether a crease at `edge` could be the roughness of a scan.
    fn may_be_noise(&self, edge: HalfEdge) -> bool {
        let kind = self.kind_at(edge.face());
        kind.normals != NormalsVerdict::Trusted
            && kind.shape == ShapeVerdict::Curved
            && !kind.is_simple
    }

    /// The edges that bend by more than their `threshold`, with hysteresis and without noise.
    fn creases(
        &self,
        threshold: impl Fn(HalfEdge) -> f32,
        may_be_noise: impl Fn(HalfEdge) -> bool,
    ) -> Vec<HalfEdge> {
        let topology = self.facets.topology;
        let strength = |edge: HalfEdge| self.facets.bend(edge) / threshold(edge);
        let is_strong = |edge: HalfEdge| strength(edge) > 1.0;
        let is_candidate = |edge: &HalfEdge| strength(*edge) > HYSTERESIS_FRACTION;
        let candidates: Vec<HalfEdge> = topology.interior_edges().filter(is_candidate).collect();

        // A straight chain of weak edges is kept whole if at least half of them are strong.
        let mut creases = Vec::new();
        for chain in link_half_edges(topology, &candidates, Turning::Never) {
            let strong_count = chain.edges().filter(|&edge| is_strong(edge)).count();
            let is_mostly_strong = 2 * strong_count >= chain.links.len();
            creases.extend(
                chain
                    .edges()
                    .filter(|&edge| is_mostly_strong || is_strong(edge)),
            );
        }

        let doubtful: Vec<HalfEdge> = creases.extract_if(.., |edge| may_be_noise(*edge)).collect();
        creases.extend(noise::without_noise(topology, &self.components, &doubtful));
        creases
    }

    /// The shading of each face, given the kind of each edge.
    fn shading(&self, edges: &[EdgeKind]) -> Vec<FaceShading> {
        let topology = self.facets.topology;
        let mut is_flat_facet = vec![false; self.facets.groups.count];
        for edge in topology.edges() {
            let is_flat = edges[edge.index()] == EdgeKind::Smooth
                && self.kind_at(edge.face()).shape == ShapeVerdict::Panelled
                && panels::is_wide_side(&self.facets, edge);
            is_flat_facet[self.facets.groups.of(edge.face())] |= is_flat;
        }
        let of_face = |face: Face| {
            let has_normals = self.kind_at(face).normals != NormalsVerdict::Absent;
            let is_flat = if has_normals {
                self.normals.is_flat(face)
            } else {
                is_flat_facet[self.facets.groups.of(face)]
            };
            match (is_flat, has_normals) {
                (true, _) => FaceShading::Flat,
                (false, true) => FaceShading::FromFile,
                (false, false) => FaceShading::Computed,
            }
        };
        topology.faces().map(of_face).collect()
    }
}
