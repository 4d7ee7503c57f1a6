//! Divides a mesh into flat surfaces.
//!
//! A *flat surface* is a connected set of faces in one plane, such as a wall. On a curved mesh
//! nearly every face is a surface of its own.

use glam::Vec3;

use super::{DisjointSets, Face, HalfEdge, Mesh, Topology};

/// The sine of the greatest bend at an edge within one surface.
const MAX_BEND_SINE: f32 = 1e-3;
/// The error of a position in single precision after a few operations, as a fraction of its
/// coordinates.
pub const ROUNDING: f64 = 2.5e-7;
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
    /// For each face, its index in `surfaces`.
    of_face: Vec<u32>,
    surfaces: Vec<FlatSurface>,
    pub has_possible_decals: bool,
}

impl FlatSurfaces {
    pub fn new(mesh: &Mesh) -> Self {
        let topology = &mesh.topology;
        let face_count = topology.corners.len();
        let mut sets = DisjointSets::new(face_count);
        for edge in topology.interior_edges() {
            if let Some(twin) = topology.twin(edge)
                && is_flat_across(topology, [edge, twin])
            {
                sets.merge(edge.face().0 as usize, twin.face().0 as usize);
            }
        }

        let mut surface_of_root = vec![None; face_count];
        let mut surfaces = Vec::new();
        let mut of_face = Vec::with_capacity(face_count);
        for face in topology.faces() {
            let index = *surface_of_root[sets.root(face.0 as usize)].get_or_insert_with(|| {
                surfaces.push(FlatSurface::default());
                surfaces.len() as u32 - 1
            });
            of_face.push(index);
            let [a, b, c] = topology.triangle(face);
            let is_hard = |edge: HalfEdge| mesh.smooth_twin(edge).is_none();
            let surface = &mut surfaces[index as usize];
            surface.area_vector += (b - a).cross(c - a) / 2.0;
            surface.may_be_decal |= face.edges().into_iter().any(is_hard)
                || surface.area_vector.length() > MAX_FACET_AREA;
        }
        Self {
            has_possible_decals: surfaces.iter().any(|surface| surface.may_be_decal),
            of_face,
            surfaces,
        }
    }

    /// The index of the surface that a face is part of.
    pub fn surface_of(&self, face: Face) -> u32 {
        self.of_face[face.0 as usize]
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
