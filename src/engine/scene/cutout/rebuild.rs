//! Replaces each face of a mesh with its opaque part, and interpolates all that the vertices carry.

use std::collections::HashMap;

use glam::{DVec2, DVec3, Vec3};

use super::clip::{OpaquePart, bounding_box};
use crate::base::polygon::signed_area;
use crate::engine::mesh::{DisjointSets, FacePaint, Geometry};
use crate::engine::scene::asset::{MeshAsset, MorphTarget};

/// A loose piece whose mean width is under this many texels is dropped. Texture filtering bleeds
/// such a strip onto the edge of a card, from across the texture's seam or from the next picture in
/// an atlas. It would get an outline like any leaf.
const MIN_PIECE_WIDTH: f64 = 0.7;

/// A vertex of the cut mesh, as a weighted mean of three vertices of the uncut one.
struct BlendedVertex {
    sources: [u32; 3],
    weights: DVec3,
}

impl BlendedVertex {
    fn terms(&self) -> impl Iterator<Item = (usize, f64)> {
        let sources = self.sources.map(|source| source as usize);
        sources.into_iter().zip(self.weights.to_array())
    }
}

/// The vertices of the cut mesh, in the order of their first use.
#[derive(Default)]
struct VertexList {
    vertices: Vec<BlendedVertex>,
    /// The index in `vertices`, by the sources that have a weight and the bits of that weight.
    indices: HashMap<[(u32, u32); 3], u32>,
}

impl VertexList {
    /// The index of a vertex. Faces share the vertices on their common corners and edges.
    fn add(&mut self, sources: [u32; 3], weights: DVec3) -> u32 {
        let mut key = [0, 1, 2].map(|i| match (weights[i] as f32).to_bits() {
            0 => (0, 0),
            bits => (sources[i], bits),
        });
        key.sort_unstable();
        *self.indices.entry(key).or_insert_with(|| {
            self.vertices.push(BlendedVertex { sources, weights });
            self.vertices.len() as u32 - 1
        })
    }
}

/// A triangle of the cut mesh.
struct CutFace {
    corners: [u32; 3],
    paint: FacePaint,
    /// Its corners in texels, or `None` if it is a whole face of the uncut mesh.
    texels: Option<[DVec2; 3]>,
}

/// Drops the connected pieces that are narrower than [`MIN_PIECE_WIDTH`].
fn drop_bled_strips(faces: &mut Vec<CutFace>, vertex_count: usize) {
    let mut pieces = DisjointSets::new(vertex_count);
    for face in faces.iter() {
        let [a, b, c] = face.corners.map(|vertex| vertex as usize);
        pieces.merge(a, b);
        pieces.merge(a, c);
    }
    // The area and the bounding box of each piece. One with a whole face counts as infinite.
    let mut extents: HashMap<usize, (f64, [DVec2; 2])> = HashMap::new();
    for face in faces.iter() {
        let [a, b, c] = face.texels.unwrap_or_default();
        let piece = pieces.root(face.corners[0] as usize);
        let (area, bounds) = extents.entry(piece).or_insert((0.0, [a, a]));
        *bounds = bounding_box(&[bounds[0], bounds[1], a, b, c]);
        *area += face.texels.map_or(f64::INFINITY, |texels| {
            signed_area(texels.into_iter()).abs()
        });
    }
    faces.retain(|face| {
        let (area, [low, high]) = extents[&pieces.root(face.corners[0] as usize)];
        area >= MIN_PIECE_WIDTH * low.distance(high)
    });
}

/// Cuts every frame of `mesh`. `opaque_part` says what stays of a face.
pub fn cut_mesh(mesh: MeshAsset, opaque_part: impl Fn(&FacePaint) -> OpaquePart) -> MeshAsset {
    let source_count = mesh.geometry.positions.len();
    let (geometry, vertices) = cut_geometry(&mesh.geometry, &opaque_part);
    let cut_frame = |frame: &Geometry| {
        let (geometry, _) = cut_geometry(frame, &opaque_part);
        geometry
    };
    let cut = MeshAsset {
        geometry,
        influences: blend_influences(&mesh.influences, source_count, &vertices),
        targets: blend_targets(&mesh.targets, source_count, &vertices),
        later_frames: mesh.later_frames.iter().map(cut_frame).collect(),
        ..mesh
    };
    cut.with_weld_groups()
}

fn cut_geometry(
    source: &Geometry,
    opaque_part: impl Fn(&FacePaint) -> OpaquePart,
) -> (Geometry, Vec<BlendedVertex>) {
    let mut list = VertexList::default();
    let mut faces = Vec::new();
    for (corners, paint) in source.painted_faces() {
        let part = opaque_part(&paint);
        let add = |&weights: &DVec3| list.add(corners, weights);
        let indices: Vec<u32> = part.vertices.iter().map(add).collect();
        for triangle in part.triangles {
            let weights = triangle.map(|vertex| part.vertices[vertex as usize].as_vec3());
            let is_cut = !part.texels.is_empty();
            faces.push(CutFace {
                corners: triangle.map(|vertex| indices[vertex as usize]),
                paint: paint.within(weights),
                texels: is_cut.then(|| triangle.map(|vertex| part.texels[vertex as usize])),
            });
        }
    }
    drop_bled_strips(&mut faces, list.vertices.len());

    let mut cut = Geometry::default();
    for face in faces {
        cut.corners.push(face.corners);
        cut.paint.push(face.paint);
    }
    for ends in &source.wires {
        cut.wires.push(ends.map(|end| list.add([end; 3], DVec3::X)));
    }
    for vertex in &list.vertices {
        let term = |(index, weight): (usize, f64)| weight * source.positions[index];
        cut.positions.push(vertex.terms().map(term).sum());
    }
    (cut, list.vertices)
}

/// Blends the skinning weights. A vertex keeps its strongest joints, as many as the source's have.
fn blend_influences(
    influences: &[(u16, f32)],
    source_count: usize,
    vertices: &[BlendedVertex],
) -> Vec<(u16, f32)> {
    let per_vertex = influences.len() / source_count.max(1);
    let mut blended = Vec::with_capacity(per_vertex * vertices.len());
    let mut joints: Vec<(u16, f64)> = Vec::new();
    for vertex in vertices {
        joints.clear();
        for (source, fraction) in vertex.terms() {
            for &(joint, weight) in &influences[source * per_vertex..][..per_vertex] {
                let weight = fraction * f64::from(weight);
                match joints.iter_mut().find(|(known, _)| *known == joint) {
                    Some((_, sum)) => *sum += weight,
                    None => joints.push((joint, weight)),
                }
            }
        }
        joints.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        joints.resize(per_vertex, (0, 0.0));
        let total: f64 = joints.iter().map(|(_, weight)| weight).sum();
        for &(joint, weight) in &joints {
            blended.push((joint, (weight / total.max(f64::MIN_POSITIVE)) as f32));
        }
    }
    blended
}

fn blend_targets(
    targets: &[MorphTarget],
    source_count: usize,
    vertices: &[BlendedVertex],
) -> Vec<MorphTarget> {
    let blend_target = |target: &MorphTarget| {
        let mut offsets = vec![DVec3::ZERO; source_count];
        for &(vertex, offset) in target {
            offsets[vertex as usize] = offset.as_dvec3();
        }
        let mut blended = MorphTarget::new();
        for (index, vertex) in (0..).zip(vertices) {
            let terms = vertex
                .terms()
                .map(|(source, weight)| weight * offsets[source]);
            let offset = terms.sum::<DVec3>().as_vec3();
            if offset != Vec3::ZERO {
                blended.push((index, offset));
            }
        }
        blended
    };
    targets.iter().map(blend_target).collect()
}
