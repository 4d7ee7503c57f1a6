//! A mesh's buffers. A new pose of it only rewrites the positions and normals.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use super::{Gpu, thinning};
use crate::engine::mesh::{FacePaint, Mesh};

pub const VERTEX_LAYOUTS: [Option<wgpu::VertexBufferLayout>; 2] = [
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<[Vec3; 2]>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3],
    }),
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<Paint>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![2 => Float32x2, 3 => Unorm8x4],
    }),
];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Paint {
    pub uv: Vec2,
    pub color: [u8; 4],
}

/// What all the poses of a mesh share.
pub struct Uploaded {
    paint: wgpu::Buffer,
    indices: wgpu::Buffer,
    /// What those two hold, if the vertex method needs it.
    pub copies: Option<(Vec<Paint>, Vec<u32>)>,
    /// The wedge of each vertex, unless they are the same. A seam in the paint splits a wedge.
    wedges: Option<Vec<u32>>,
    /// The indices of each patch.
    pub patches: Vec<(usize, Range<u32>)>,
    /// That of the grid by which it was thinned.
    pub cell: Option<f32>,
    /// The poses in the last picture, and those before that are free to be rewritten.
    poses: Vec<(Arc<Mesh>, wgpu::Buffer)>,
}

impl Uploaded {
    pub fn new(gpu: &Gpu, mesh: &Mesh, cell: Option<f32>, bends: bool) -> Self {
        if !mesh.paint.is_empty() {
            return Self::painted(gpu, mesh, bends);
        }
        let thinned = cell
            .map(|cell| thinning::thinned(mesh.rest(), cell))
            .inspect(|_| crate::base::platform::memory::return_what_is_free());
        let (wedges, indices) = thinned
            .as_ref()
            .map_or((None, &*mesh.wedges.of_corner), |it| (Some(&it.0), &it.1));
        let count = wedges.map_or(mesh.wedges.vertices.len(), Vec::len);
        let paint = vec![
            Paint {
                uv: Vec2::ZERO,
                color: FacePaint::NO_COLOR
            };
            count
        ];
        Self {
            paint: gpu.filled(&paint, wgpu::BufferUsages::VERTEX),
            indices: gpu.filled(indices, wgpu::BufferUsages::INDEX),
            patches: vec![(0, 0..indices.len() as u32)],
            wedges: wedges.cloned(),
            copies: bends.then(|| (paint, indices.to_vec())),
            cell,
            poses: Vec::new(),
        }
    }

    fn painted(gpu: &Gpu, mesh: &Mesh, bends: bool) -> Self {
        let mut faces: Vec<(&FacePaint, &[u32])> = mesh
            .paint
            .iter()
            .zip(mesh.wedges.of_corner.chunks(3))
            .collect();
        faces.sort_by_key(|(face, _)| face.patch);
        let (mut wedges, mut paint, mut indices, mut patches) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut known: HashMap<(u32, [u32; 3]), u32> =
            HashMap::with_capacity(mesh.wedges.vertices.len());
        for patch in faces.chunk_by(|a, b| a.0.patch == b.0.patch) {
            let first = indices.len() as u32;
            for ((face, of_corner), corner) in patch
                .iter()
                .flat_map(|face| [0, 1, 2].map(|corner| (face, corner)))
            {
                let at_corner = Paint {
                    uv: face.uvs[corner],
                    color: face.colors[corner],
                };
                indices.push(
                    *known
                        .entry((of_corner[corner], bytemuck::cast(at_corner)))
                        .or_insert_with(|| {
                            wedges.push(of_corner[corner]);
                            paint.push(at_corner);
                            paint.len() as u32 - 1
                        }),
                );
            }
            patches.push((patch[0].0.patch as usize, first..indices.len() as u32));
        }
        Self {
            paint: gpu.filled(&paint, wgpu::BufferUsages::VERTEX),
            indices: gpu.filled(&indices, wgpu::BufferUsages::INDEX),
            wedges: Some(wedges),
            copies: bends.then_some((paint, indices)),
            cell: None,
            poses: Vec::new(),
            patches,
        }
    }

    /// Makes ready all the poses that the next picture shows.
    pub fn set_poses(&mut self, gpu: &Gpu, poses: &[&Arc<Mesh>]) {
        let is_over = |(old, _): &mut (Arc<Mesh>, wgpu::Buffer)| {
            !poses.iter().any(|pose| Arc::ptr_eq(pose, old))
        };
        let mut free: Vec<wgpu::Buffer> = self
            .poses
            .extract_if(.., is_over)
            .map(|(_, buffer)| buffer)
            .collect();
        for &pose in poses {
            if self.buffer_of(pose).is_none() {
                let vertices = self.vertices(pose);
                let buffer = free.pop().inspect(|old| {
                    gpu.queue
                        .write_buffer(old, 0, bytemuck::cast_slice(&vertices))
                });
                let usage = wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_DST;
                self.poses.push((
                    pose.clone(),
                    buffer.unwrap_or_else(|| gpu.filled(&vertices, usage)),
                ));
            }
        }
    }

    pub fn can_bend(&self) -> bool {
        self.copies.is_some()
    }

    pub fn vertices(&self, pose: &Mesh) -> Vec<[Vec3; 2]> {
        let normals = pose.broad_normals();
        let vertex = |wedge: usize| {
            [
                pose.topology.positions[pose.wedges.vertices[wedge] as usize],
                normals[wedge],
            ]
        };
        match &self.wedges {
            Some(wedges) => wedges.iter().map(|&wedge| vertex(wedge as usize)).collect(),
            None => (0..normals.len()).map(vertex).collect(),
        }
    }

    fn buffer_of(&self, pose: &Arc<Mesh>) -> Option<&wgpu::Buffer> {
        self.poses
            .iter()
            .find(|(known, _)| Arc::ptr_eq(known, pose))
            .map(|(_, buffer)| buffer)
    }

    pub fn bind(&self, pose: &Arc<Mesh>, pass: &mut wgpu::RenderPass) {
        pass.set_vertex_buffer(
            0,
            self.buffer_of(pose)
                .expect("`set_poses` was given this pose")
                .slice(..),
        );
        pass.set_vertex_buffer(1, self.paint.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
    }
}
