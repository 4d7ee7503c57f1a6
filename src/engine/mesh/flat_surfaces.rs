//! Divides a mesh into flat surfaces.
//!
//! A *flat surface* is a connected set of faces in one plane, such as a wall. On a curved mesh
//! nearly every face is a surface of its own.

use glam::Vec3;

use super::components::FaceGroups;
use super::{Face, HalfEdge, Mesh, Topology};

/// The sine of the greatest bend at an edge within one surface.
const MAX_BEND_SINE: f32 = 1e-3;
/// The error of a position in single precision after a few operations, as a fraction of its
/// coordinates.
pub const ROUNDING: f64 = 3e-7;
/// Faces are parallel if the cosine between their normals is above this.
pub const PARALLEL_COSINE: f64 = 0.999;
/// A surface without a hard edge is a facet of a curved shape, unless it has this area in square
/// radii. Leaving facets out spares a scan nearly all of the search.
const MAX_FACET_AREA: f32 = 0.02;

/// A connected set of faces in one plane, as it is at rest.
#[derive(Clone, Copy, Default)]
pub struct FlatSurface {
    /// The normal, times the area.
    pub area_vector: Vec3,
    /// Whether it is a shape in its own right, which may have been put on another surface.
    pub may_be_decal: bool,
}

/// The flat surfaces of one mesh.
pub struct FlatSurfaces {
    groups: FaceGroups,
    surfaces: Vec<FlatSurface>,
    pub has_possible_decals: bool,
}

impl FlatSurfaces {
    pub fn new(mesh: &Mesh) -> Self {
        let topology = &mesh.topology;
        let groups = FaceGroups::new(topology, |edge| {
            let twin = topology.twin(edge);
            twin.is_some_and(|twin| is_flat_across(topology, [edge, twin]))
        });
        let mut surfaces = vec![FlatSurface::default(); groups.count];
        for face in topology.faces() {
            let is_hard = |edge: HalfEdge| mesh.smooth_twin(edge).is_none();
            let surface = &mut surfaces[groups.of(face)];
            surface.area_vector += topology.area_vector(face);
            surface.may_be_decal |= face.edges().into_iter().any(is_hard)
                || surface.area_vector.length() > MAX_FACET_AREA;
        }
        Self {
            has_possible_decals: surfaces.iter().any(|surface| surface.may_be_decal),
            groups,
            surfaces,
        }
    }

    /// The index of the surface that a face is part of.
    pub fn surface_of(&self, face: Face) -> u32 {
        self.groups.of(face) as u32
    }

    /// The surface that a face is part of.
    pub fn surface(&self, face: Face) -> &FlatSurface {
        &self.surfaces[self.surface_of(face) as usize]
    }
}

/// Whether the faces of two twin half edges continue each other in one plane.
fn is_flat_across(topology: &Topology, edges: [HalfEdge; 2]) -> bool {
    let [first, second] = edges.map(|edge| topology.area_vector(edge.face()));
    let cosine = first.normalize_or_zero().dot(second.normalize_or_zero());
    if f64::from(cosine) < PARALLEL_COSINE {
        return false;
    }
    // A sliver's normal is mostly rounding, so its apex is measured from the other face's plane.
    let (normal, narrow) = if first.length_squared() > second.length_squared() {
        (first.normalize(), edges[1])
    } else {
        (second.normalize(), edges[0])
    };
    let to_apex = topology.vector(narrow.next());
    let width = to_apex.reject_from(topology.vector(narrow)).length();
    normal.dot(to_apex).abs() <= MAX_BEND_SINE * width + 2.0 * ROUNDING as f32
}
