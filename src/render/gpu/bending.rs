//! The finer triangles and segments that the vertex method needs. The shaders then move them.

use std::ops::Range;

use glam::{FloatExt, U8Vec4, Vec3};
use rayon::prelude::*;

use super::Gpu;
use super::meshes::{Paint, Uploaded};
use crate::engine::display::splitting::Splitter;
use crate::engine::drawing::StrokePoint;
use crate::engine::mesh::Mesh;

/// In points. Over a longer segment, a stroke could bend out of its quad.
const LONGEST_SEGMENT: f32 = 8.0;
const MOST_PIECES: f32 = 512.0;

/// One pose of a mesh, split for one eye.
pub struct Bent {
    /// Positions with normals, paint, and indices.
    buffers: [wgpu::Buffer; 3],
    pub patches: Vec<(usize, Range<u32>)>,
}

fn mixed([(a, of_a), (b, of_b)]: [([u8; 4], f32); 2]) -> [u8; 4] {
    (of_a * U8Vec4::from(a).as_vec4() + of_b * U8Vec4::from(b).as_vec4())
        .round()
        .as_u8vec4()
        .into()
}

impl Bent {
    /// `None` if its own triangles are fine enough.
    pub fn new(gpu: &Gpu, uploaded: &Uploaded, pose: &Mesh, splitter: &Splitter) -> Option<Self> {
        let ((paint, indices), mut vertices) = (uploaded.copies.as_ref()?, uploaded.vertices(pose));
        let (mut splitting, triangles) = (
            splitter.start(vertices.par_iter().map(|vertex| vertex[0])),
            indices.as_chunks::<3>().0,
        );
        let are_fine: Vec<bool> = triangles
            .par_iter()
            .with_min_len(4096)
            .map(|&corners| splitting.is_fine(corners))
            .collect();
        if !are_fine.contains(&false) {
            return None;
        }
        let (mut pieces, mut patches, mut paint) = (
            Vec::with_capacity(triangles.len()),
            Vec::new(),
            paint.clone(),
        );
        for (patch, indices) in &uploaded.patches {
            let first = 3 * pieces.len() as u32;
            for face in indices.start as usize / 3..indices.end as usize / 3 {
                if are_fine[face] {
                    pieces.push(triangles[face])
                } else {
                    splitting.split(triangles[face], &mut pieces)
                }
            }
            patches.extend(
                (3 * pieces.len() as u32 > first)
                    .then_some((*patch, first..3 * pieces.len() as u32)),
            );
        }
        for [(a, of_a), (b, of_b)] in splitting
            .born
            .iter()
            .map(|born| born.map(|(end, weight)| (end as usize, weight)))
        {
            vertices.push(
                [0, 1].map(|part| -> Vec3 { of_a * vertices[a][part] + of_b * vertices[b][part] }),
            );
            let (from, to) = (paint[a], paint[b]);
            paint.push(Paint {
                uv: of_a * from.uv + of_b * to.uv,
                color: mixed([(from.color, of_a), (to.color, of_b)]),
            });
        }
        let usage = wgpu::BufferUsages::VERTEX;
        let buffers = [
            gpu.filled(&vertices, usage),
            gpu.filled(&paint, usage),
            gpu.filled(&pieces, wgpu::BufferUsages::INDEX),
        ];
        Some(Self { buffers, patches })
    }

    pub fn bind(&self, pass: &mut wgpu::RenderPass) {
        pass.set_vertex_buffer(0, self.buffers[0].slice(..));
        pass.set_vertex_buffer(1, self.buffers[1].slice(..));
        pass.set_index_buffer(self.buffers[2].slice(..), wgpu::IndexFormat::Uint32);
    }
}

/// The same strokes in short segments.
pub fn shortened(strokes: &[StrokePoint]) -> Vec<StrokePoint> {
    let mut points = Vec::with_capacity(strokes.len());
    for (&from, to) in strokes
        .iter()
        .zip(strokes.iter().skip(1).chain(strokes.last()))
    {
        let (heading, length) = (to.position - from.position).normalize_and_length();
        let pieces = if from.starts_segment() {
            (length / LONGEST_SEGMENT).ceil().clamp(1.0, MOST_PIECES)
        } else {
            1.0
        };
        let phase_step = from.phase_step / pieces;
        points.push(StrokePoint { phase_step, ..from });
        points.extend(
            (1..pieces as u32)
                .map(|piece| piece as f32 / pieces)
                .map(|share| StrokePoint {
                    position: from.position.lerp(to.position, share),
                    tangent: heading,
                    radius: from.radius.lerp(to.radius, share),
                    depth: from.depth.lerp(to.depth, share),
                    tilt: from.tilt.lerp(to.tilt, share),
                    phase: from.phase + share * from.phase_step,
                    color: mixed([(from.color, 1.0 - share), (to.color, share)]),
                    phase_step,
                    ..from
                }),
        );
    }
    points
}
