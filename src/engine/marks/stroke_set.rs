//! Strokes on a mesh at rest, and the anchors by which they follow the mesh as it deforms.

use std::ops::Range;
use std::sync::OnceLock;

use glam::{Mat3A, Vec3, Vec3A};

use crate::engine::mesh::{Face, Mesh, MeshPrimitive};

/// A point of a stroke, in the mesh's space.
#[derive(Clone, Copy)]
pub struct StrokeVertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// A step along the surface, across the stroke. In hatching it leads to the next row of rank
    /// 1.
    pub across: Vec3,
}

impl StrokeVertex {
    /// The vertex at `fraction` of the way to `next`. Its normal is only nearly of unit length.
    #[inline]
    pub fn lerp(&self, next: &Self, fraction: f32) -> Self {
        Self {
            position: self.position.lerp(next.position, fraction),
            normal: self.normal.lerp(next.normal, fraction),
            across: self.across.lerp(next.across, fraction),
        }
    }

    /// A vertex that belongs to no stroke, and so has no direction across one.
    pub fn without_direction(position: Vec3, normal: Vec3) -> Self {
        Self {
            position,
            normal,
            across: Vec3::ZERO,
        }
    }
}

/// A vertex in terms of the face under it, so that it follows skinning and other deformations.
#[derive(Clone, Copy)]
pub struct SkinAnchor {
    /// The vertices of the face, and the wedges at its corners.
    vertices: [u32; 3],
    wedges: [u32; 3],
    /// The barycentric coordinates within the face.
    weights: Vec3,
    /// The distance above the face.
    height: f32,
    /// [`StrokeVertex::across`] in terms of the face's first two edges and its unit normal.
    across_in_face: Vec3,
}

/// The sum of three of `values`, each times its weight.
#[inline]
fn interpolate(values: &[Vec3], [a, b, c]: [u32; 3], weights: Vec3) -> Vec3A {
    let at = |index: u32| values[index as usize].to_vec3a();
    at(a) * weights.x + at(b) * weights.y + at(c) * weights.z
}

/// The two edges of a triangle that start at its first corner, and its unit normal.
#[inline]
fn face_frame(positions: &[Vec3], [a, b, c]: [u32; 3]) -> Mat3A {
    let origin = positions[a as usize].to_vec3a();
    let first = positions[b as usize].to_vec3a() - origin;
    let second = positions[c as usize].to_vec3a() - origin;
    Mat3A::from_cols(first, second, first.cross(second).normalize_or_zero())
}

impl SkinAnchor {
    fn new(rest: &Mesh, face: Face, vertex: &StrokeVertex) -> Self {
        let positions = &rest.topology.positions;
        let vertices = rest.topology.corners[face.0 as usize];
        let frame = face_frame(positions, vertices);
        let weights = rest
            .locate(MeshPrimitive::Face(face), vertex.position)
            .weights;
        let on_face = interpolate(positions, vertices, weights);
        Self {
            vertices,
            wedges: face
                .edges()
                .map(|corner| rest.wedges.of_corner[corner.index()]),
            weights,
            height: frame.z_axis.dot(vertex.position.to_vec3a() - on_face),
            across_in_face: frame.inverse_or_zero() * vertex.across,
        }
    }

    /// The place on the face under the vertex, on a deformed version of its mesh.
    #[inline]
    pub fn position_on(&self, mesh: &Mesh) -> Vec3 {
        interpolate(&mesh.topology.positions, self.vertices, self.weights).into()
    }

    /// The vertex on a deformed version of its mesh.
    #[inline]
    pub fn on(&self, mesh: &Mesh) -> StrokeVertex {
        let frame = face_frame(&mesh.topology.positions, self.vertices);
        let normal = interpolate(mesh.smoothed_normals(), self.wedges, self.weights);
        StrokeVertex {
            position: self.position_on(mesh) + Vec3::from(self.height * frame.z_axis),
            normal: normal.normalize_or_zero().into(),
            across: frame * self.across_in_face,
        }
    }
}

/// One stroke of a [`StrokeSet`].
pub struct SurfaceStroke {
    /// Indices into the set's vertices.
    pub vertices: Range<usize>,
    /// The spacing of the coarsest hatching that includes this stroke, in rows of rank 1. It is a
    /// power of two, and strokes of a higher rank last longer as the object recedes.
    pub rank: f32,
    /// The length of brush pattern between two vertices, in points.
    pub step: f32,
    /// See [`bounding_radius`].
    pub bounding_radius: f32,
    /// The greatest distance of a vertex's unit normal from that of the middle vertex.
    pub normal_spread: f32,
    /// The length of the longest [`StrokeVertex::across`].
    pub widest_across: f32,
    pub seed: u64,
}

/// The strokes, or the dots, of one tile of a hatching or one level of a sketch.
#[derive(Default)]
pub struct StrokeSet {
    pub vertices: Vec<StrokeVertex>,
    /// The face under each vertex.
    pub faces: Vec<Face>,
    /// Empty for stippling, where each vertex is a dot.
    pub strokes: Vec<SurfaceStroke>,
    anchors: OnceLock<Vec<SkinAnchor>>,
}

impl StrokeSet {
    pub fn push_vertex(&mut self, vertex: StrokeVertex, face: Face) {
        self.vertices.push(vertex);
        self.faces.push(face);
    }

    /// Makes a stroke of the vertices from index `first` to the last that was pushed.
    pub fn finish_stroke(&mut self, first: usize, rank: f32, step: f32, seed: u64) {
        let vertices = &self.vertices[first..];
        let middle_normal = vertices[vertices.len() / 2].normal;
        let spreads = vertices
            .iter()
            .map(|vertex| vertex.normal.distance(middle_normal));
        let acrosses = vertices.iter().map(|vertex| vertex.across.length_squared());
        self.strokes.push(SurfaceStroke {
            vertices: first..self.vertices.len(),
            rank,
            step,
            bounding_radius: bounding_radius(vertices),
            normal_spread: spreads.fold(0.0, f32::max),
            widest_across: acrosses.fold(0.0, f32::max).sqrt(),
            seed,
        });
    }

    /// Call this after adding strokes. It frees the spare room, and has the anchors found anew.
    pub fn finish(&mut self) {
        self.anchors.take();
        self.vertices.shrink_to_fit();
        self.faces.shrink_to_fit();
        self.strokes.shrink_to_fit();
    }

    /// An anchor for each vertex, or `None` if `mesh` is at rest, where the vertices serve as they
    /// are.
    pub fn anchors(&self, mesh: &Mesh) -> Option<&[SkinAnchor]> {
        if !mesh.is_deformed() {
            return None;
        }
        let rest = mesh.rest();
        let anchor = |(vertex, &face): (&StrokeVertex, &Face)| SkinAnchor::new(rest, face, vertex);
        let compute = || self.vertices.iter().zip(&self.faces).map(anchor).collect();
        Some(self.anchors.get_or_init(compute).as_slice())
    }
}

/// The radius of a sphere around the middle vertex that holds all of `vertices`, for culling.
pub fn bounding_radius(vertices: &[StrokeVertex]) -> f32 {
    let middle = vertices[vertices.len() / 2].position;
    vertices
        .iter()
        .map(|vertex| vertex.position.distance_squared(middle))
        .fold(0.0, f32::max)
        .sqrt()
}
