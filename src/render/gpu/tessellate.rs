//! Subdivides triangles and stroke segments for the vertex method (Chelliah §5.4).
//!
//! That method warps only vertices, so an edge must be short enough to stay nearly straight.

use glam::{FloatExt, U8Vec4};
use rayon::prelude::*;
use wgpu::BufferUsages;

use super::Gpu;
use super::meshes::{GeometryAttributes, GpuMesh, PaintAttributes, PatchRange};
use crate::engine::display::tessellation::Tessellator;
use crate::engine::drawing::StrokePoint;
use crate::engine::mesh::Mesh;

/// The longest stroke segment, in points. A longer one could curve out of its quad.
const MAX_SEGMENT_POINTS: f32 = 8.0;
const MAX_PIECES_PER_SEGMENT: f32 = 512.0;
const MIN_TRIANGLES_PER_TASK: usize = 4096;

/// One pose of a mesh, tessellated for one eye.
pub struct TessellatedMesh {
    geometry: wgpu::Buffer,
    paint: wgpu::Buffer,
    indices: wgpu::Buffer,
    pub patches: Vec<PatchRange>,
}

impl TessellatedMesh {
    /// Returns `None` if the mesh's own triangles are small enough.
    pub fn new(gpu: &Gpu, mesh: &GpuMesh, pose: &Mesh, splitter: &Tessellator) -> Option<Self> {
        let original = mesh.cpu_copy.as_ref()?;
        let (faces, _) = original.indices.as_chunks::<3>();
        let mut geometry = mesh.geometry(pose);
        let mut splitting = splitter.start(geometry.par_iter().map(|vertex| vertex.position));
        let is_small_enough: Vec<bool> = faces
            .par_iter()
            .with_min_len(MIN_TRIANGLES_PER_TASK)
            .map(|&corners| splitting.is_drawable(corners))
            .collect();
        if !is_small_enough.contains(&false) {
            return None;
        }

        let mut triangles = Vec::with_capacity(faces.len());
        let mut patches = Vec::new();
        for range in &mesh.patches {
            let start = 3 * triangles.len() as u32;
            for face in range.indices.start as usize / 3..range.indices.end as usize / 3 {
                if is_small_enough[face] {
                    triangles.push(faces[face]);
                } else {
                    splitting.split(faces[face], &mut triangles);
                }
            }
            let end = 3 * triangles.len() as u32;
            if start < end {
                patches.push(PatchRange {
                    indices: start..end,
                    ..*range
                });
            }
        }

        let mut paint = original.paint.clone();
        for &parents in &splitting.new_vertices {
            push_interpolated_vertex(&mut geometry, &mut paint, parents);
        }
        Some(Self {
            geometry: gpu.buffer_with(&geometry, BufferUsages::VERTEX),
            paint: gpu.buffer_with(&paint, BufferUsages::VERTEX),
            indices: gpu.buffer_with(&triangles, BufferUsages::INDEX),
            patches,
        })
    }

    pub fn bind(&self, pass: &mut wgpu::RenderPass) {
        pass.set_vertex_buffer(0, self.geometry.slice(..));
        pass.set_vertex_buffer(1, self.paint.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
    }
}

/// Subdivides a list of triangles in which each has three vertices of its own.
pub fn subdivide_triangle_list(
    geometry: &mut Vec<GeometryAttributes>,
    paint: &mut Vec<PaintAttributes>,
    splitter: &Tessellator,
) {
    let mut splitting = splitter.start(geometry.par_iter().map(|vertex| vertex.position));
    let mut triangles = Vec::new();
    for first in (0..geometry.len() as u32).step_by(3) {
        splitting.split([first, first + 1, first + 2], &mut triangles);
    }
    for &parents in &splitting.new_vertices {
        push_interpolated_vertex(geometry, paint, parents);
    }
    let corners = triangles.as_flattened().iter();
    *geometry = corners
        .clone()
        .map(|&vertex| geometry[vertex as usize])
        .collect();
    *paint = corners.map(|&vertex| paint[vertex as usize]).collect();
}

/// Appends the weighted mean of two earlier vertices.
fn push_interpolated_vertex(
    geometry: &mut Vec<GeometryAttributes>,
    paint: &mut Vec<PaintAttributes>,
    [(index_a, weight_a), (index_b, weight_b)]: [(u32, f32); 2],
) {
    let a = geometry[index_a as usize];
    let b = geometry[index_b as usize];
    geometry.push(GeometryAttributes {
        position: weight_a * a.position + weight_b * b.position,
        normal: weight_a * a.normal + weight_b * b.normal,
    });

    let a = paint[index_a as usize];
    let b = paint[index_b as usize];
    paint.push(PaintAttributes {
        uv: weight_a * a.uv + weight_b * b.uv,
        color: mix_colors(a.color, weight_a, b.color, weight_b),
    });
}

fn mix_colors(a: [u8; 4], weight_a: f32, b: [u8; 4], weight_b: f32) -> [u8; 4] {
    let sum = weight_a * U8Vec4::from(a).as_vec4() + weight_b * U8Vec4::from(b).as_vec4();
    sum.round().as_u8vec4().into()
}

/// Returns the same strokes, with each long segment divided into equal pieces.
pub fn subdivide_strokes(strokes: &[StrokePoint]) -> Vec<StrokePoint> {
    let mut points = Vec::with_capacity(strokes.len());
    for (index, &from) in strokes.iter().enumerate() {
        let to = strokes.get(index + 1).unwrap_or(&from);
        let (direction, length) = (to.position - from.position).normalize_and_length();
        let piece_count = if from.starts_segment() {
            let needed = (length / MAX_SEGMENT_POINTS).ceil();
            needed.clamp(1.0, MAX_PIECES_PER_SEGMENT)
        } else {
            1.0
        };
        let phase_step = from.phase_step / piece_count;
        points.push(StrokePoint { phase_step, ..from });
        for piece in 1..piece_count as u32 {
            let fraction = piece as f32 / piece_count;
            points.push(StrokePoint {
                position: from.position.lerp(to.position, fraction),
                tangent: direction,
                radius: from.radius.lerp(to.radius, fraction),
                depth: from.depth.lerp(to.depth, fraction),
                tilt: from.tilt.lerp(to.tilt, fraction),
                phase: from.phase + fraction * from.phase_step,
                color: mix_colors(from.color, 1.0 - fraction, to.color, fraction),
                phase_step,
                ..from
            });
        }
    }
    points
}
