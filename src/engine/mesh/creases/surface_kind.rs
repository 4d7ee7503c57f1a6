//! Judges what kind of surface each connected component is, since that decides what an edge means.
//! A bend of 30° is a roof's ridge on a house, and a mere facet on a coarse animal.

use super::facets::Facets;
use super::file_normals::FileNormals;
use crate::engine::mesh::components::FaceGroups;

/// The usual crease angle: just under a chamfer's 45°.
pub const DEFAULT_CREASE_DEGREES: f32 = 44.0;
/// The crease angle of a surface that is meant to be smooth, though its facets are coarse.
pub const COARSE_CREASE_DEGREES: f32 = 80.0;
/// An edge that bends by less than this says nothing about the kind of its surface.
const NOTICEABLE_DEGREES: f32 = 3.0;
/// An edge that bends by more than this is steep: a finely sampled curve has few such edges.
const STEEP_DEGREES: f32 = 20.0;
/// A surface is coarse if more than this fraction of its edges are steep, but no creases.
const COARSE_EDGE_FRACTION: f32 = 0.2;
/// With no more facets than this, each facet was probably placed on purpose.
const MAX_SIMPLE_FACETS: usize = 150;
/// With more facets than this and mostly gentle bends, flat normals come from the file format or
/// the exporter, and not from an artist.
const MIN_SCAN_FACETS: usize = 600;
/// A surface is shaded flat if the normals are split on this fraction of its bent edges.
const FLAT_SPLIT_FRACTION: f32 = 0.9;

/// What the file's normals say about a component.
#[derive(Clone, Copy, PartialEq)]
pub enum NormalsVerdict {
    /// There are no normals, or only the flat ones of a scan.
    Absent,
    /// No edge is hard. Some exporters smooth everything, so a right angle is still a crease.
    AllSmooth,
    /// The artist has made some edges hard, so the normals decide for every edge.
    Trusted,
}

/// What the geometry says about a component.
#[derive(Clone, Copy, PartialEq)]
pub enum ShapeVerdict {
    /// A few steep triangles, such as a low-poly rock. Every facet is meant to be flat.
    Polyhedron,
    /// Mostly panels, such as a building or a machined part.
    Panelled,
    /// A sampled curved surface, such as a scan or a figure.
    Curved,
}

/// How the edges of one component are to be read.
#[derive(Clone, Copy)]
pub struct SurfaceKind {
    pub normals: NormalsVerdict,
    pub shape: ShapeVerdict,
    /// Whether the component has few facets, and so cannot be a scan.
    pub is_simple: bool,
    /// Whether many edges are steep, but under the usual crease angle.
    pub is_coarse: bool,
}

/// The counts from which one component is judged.
#[derive(Clone, Copy, Default)]
struct Census {
    area: f32,
    panel_area: f32,
    facets: usize,
    edges: usize,
    edges_with_normals: usize,
    /// The edges that bend noticeably. The counts below are of some of these.
    bent_edges: usize,
    split_edges: usize,
    steep_edges: usize,
    steep_edges_under_crease_angle: usize,
}

/// The kind of each of the `components`.
pub fn judge(facets: &Facets, normals: &FileNormals, components: &FaceGroups) -> Vec<SurfaceKind> {
    let topology = facets.topology;
    let mut counts = vec![Census::default(); components.count];
    let mut facets_seen = 0;
    for face in topology.faces() {
        let census = &mut counts[components.of(face)];
        let area = topology.area_vector(face).length();
        census.area += area;
        if facets.is_in_panel(face) {
            census.panel_area += area;
        }
        // Facets are numbered in the order of their first faces.
        if facets.groups.of(face) == facets_seen {
            facets_seen += 1;
            census.facets += 1;
        }
    }
    for edge in topology.interior_edges() {
        let census = &mut counts[components.of(edge.face())];
        let bend = facets.bend(edge);
        let is_split = normals.is_split(edge);
        census.edges += 1;
        census.edges_with_normals += usize::from(is_split.is_some());
        if bend > NOTICEABLE_DEGREES {
            census.bent_edges += 1;
            census.split_edges += usize::from(is_split == Some(true));
        }
        if bend > STEEP_DEGREES {
            census.steep_edges += 1;
            census.steep_edges_under_crease_angle += usize::from(bend <= DEFAULT_CREASE_DEGREES);
        }
    }
    counts.iter().map(Census::verdict).collect()
}

impl Census {
    fn verdict(&self) -> SurfaceKind {
        let is_simple = self.facets <= MAX_SIMPLE_FACETS;
        let is_mostly_steep = 2 * self.steep_edges > self.bent_edges;
        let is_flat = self.split_edges as f32 > FLAT_SPLIT_FRACTION * self.bent_edges as f32;
        let is_flat_scan = is_flat && self.facets > MIN_SCAN_FACETS && !is_mostly_steep;
        let normals = if self.edges_with_normals == 0 || is_flat_scan {
            NormalsVerdict::Absent
        } else if self.split_edges == 0 {
            NormalsVerdict::AllSmooth
        } else {
            NormalsVerdict::Trusted
        };
        let shape = if 2.0 * self.panel_area > self.area {
            ShapeVerdict::Panelled
        } else if is_simple && is_mostly_steep {
            ShapeVerdict::Polyhedron
        } else {
            ShapeVerdict::Curved
        };
        let coarse_edges = self.steep_edges_under_crease_angle as f32;
        SurfaceKind {
            normals,
            shape,
            is_simple,
            is_coarse: coarse_edges > COARSE_EDGE_FRACTION * self.edges as f32,
        }
    }
}
