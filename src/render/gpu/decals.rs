//! The triangles of the decal pass, which paints decals again over the surfaces that they lie on.
//!
//! The pass tests depth with a bias and writes none, so the last decal that is drawn wins, and the
//! depth buffer stays true for the strokes.

use std::ops::Range;

use glam::Vec2;
use wgpu::BufferUsages;

use super::device::StreamBuffer;
use super::meshes::{GeometryAttributes, PaintAttributes};
use super::surfaces::VertexWarp;
use super::{Gpu, tessellate};
use crate::engine::drawing::Drawing;
use crate::engine::mesh::{FacePaint, MeshPrimitive};
use crate::engine::scene::Decal;

/// A decal is moved at most this fraction of the way to the eye. Only one that is seen edge on
/// would need more.
const MAX_LIFT_FRACTION: f32 = 0.05;

/// The vertices of some decals that follow each other, and share an object and a patch.
pub struct DecalRun {
    pub object: usize,
    pub patch: usize,
    pub vertices: Range<u32>,
}

/// A drawing's decals as a list of triangles, each in the space of its mesh.
pub struct DecalBuffers {
    geometry: StreamBuffer,
    paint: StreamBuffer,
}

impl DecalBuffers {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            geometry: StreamBuffer::new(gpu, BufferUsages::VERTEX),
            paint: StreamBuffer::new(gpu, BufferUsages::VERTEX),
        }
    }

    /// Uploads the decals of `drawing`, and returns their runs in the order of drawing.
    pub fn upload(
        &mut self,
        gpu: &Gpu,
        drawing: &Drawing,
        vertex_warp: Option<VertexWarp>,
    ) -> Vec<DecalRun> {
        let object_and_patch = |decal: &Decal| {
            let mesh = &drawing.surfaces[decal.object].posed.mesh;
            let patch = mesh.patch_at(MeshPrimitive::Face(decal.face));
            (decal.object, patch.unwrap_or_default())
        };
        let mut runs = Vec::new();
        let mut all_geometry = Vec::new();
        let mut all_paint = Vec::new();
        let decals = drawing.decals.bottom_to_top();
        for run in decals.chunk_by(|a, b| object_and_patch(a) == object_and_patch(b)) {
            let (object, patch) = object_and_patch(&run[0]);
            let (mut geometry, mut paint) = lifted_vertices(run, drawing);
            if let Some(warp) = vertex_warp {
                let splitter = warp.tessellator(drawing, &drawing.surfaces[object].posed);
                tessellate::subdivide_triangle_list(&mut geometry, &mut paint, &splitter);
            }
            let start = all_geometry.len() as u32;
            all_geometry.append(&mut geometry);
            all_paint.append(&mut paint);
            runs.push(DecalRun {
                object,
                patch,
                vertices: start..all_geometry.len() as u32,
            });
        }
        if !runs.is_empty() {
            self.geometry.write(gpu, &all_geometry);
            self.paint.write(gpu, &all_paint);
        }
        runs
    }

    pub fn bind(&self, pass: &mut wgpu::RenderPass) {
        pass.set_vertex_buffer(0, self.geometry.buffer.slice(..));
        pass.set_vertex_buffer(1, self.paint.buffer.slice(..));
    }
}

/// Three vertices for each of one object's `decals`. They are moved along their lines of sight, so
/// that a decal rises by its lift and stays where it is in the picture.
fn lifted_vertices(
    decals: &[Decal],
    drawing: &Drawing,
) -> (Vec<GeometryAttributes>, Vec<PaintAttributes>) {
    let posed = &drawing.surfaces[decals[0].object].posed;
    let mesh = &posed.mesh;
    let view = drawing.eye.object_view(posed.scene_from_mesh);
    let scene_from_normal = posed.scene_from_normal();
    let mut geometry = Vec::with_capacity(3 * decals.len());
    let mut paint = Vec::with_capacity(3 * decals.len());
    for decal in decals {
        let corners = mesh.topology.triangle(decal.face);
        let normal = (scene_from_normal * mesh.topology.normal(decal.face)).normalize_or_zero();
        let to_eye = posed
            .scene_from_mesh
            .transform_vector3(view.vector_to_eye(corners[0]));
        let eye_height = normal.dot(to_eye).abs();
        let fraction = (decal.lift / eye_height).min(MAX_LIFT_FRACTION);

        let face_paint = mesh.paint.get(decal.face.0 as usize);
        for (index, edge) in decal.face.edges().into_iter().enumerate() {
            geometry.push(GeometryAttributes {
                position: corners[index] + fraction * view.vector_to_eye(corners[index]),
                normal: mesh.smoothed_normal(edge),
            });
            paint.push(PaintAttributes {
                uv: face_paint.map_or(Vec2::ZERO, |paint| paint.uvs[index]),
                color: face_paint.map_or(FacePaint::NO_COLOR, |paint| paint.colors[index]),
            });
        }
    }
    (geometry, paint)
}
