//! A mesh's vertex and index buffers. A new pose only rewrites the positions and normals.
//!
//! A *wedge* is the set of corners around a mesh vertex that share a normal. Each GPU vertex is one
//! wedge with one set of texture coordinates and colour.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3};

use super::decimate;
use super::packed_buffers::{BufferPacker, BufferPart};
use super::planar_uvs::PlanarUvs;
use crate::base::platform;
use crate::engine::mesh::{FacePaint, FrontSide, Mesh};
use crate::engine::scene::PosedMesh;

/// The vertex buffers that feed `SurfaceVertex` and `SurfaceInstance` in `surface.wgsl`.
pub const VERTEX_LAYOUTS: [Option<wgpu::VertexBufferLayout>; 3] = [
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<GeometryAttributes>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3],
    }),
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<PaintAttributes>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![2 => Float32x2, 3 => Unorm8x4],
    }),
    Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<InstanceAttributes>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![
            4 => Float32x4, 5 => Float32x4, 6 => Float32x4,
            7 => Float32x3, 8 => Float32x3, 9 => Float32x3,
        ],
    }),
];

/// The place of one instance of a mesh: the rows of its transform, and the columns of its normal
/// matrix.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct InstanceAttributes {
    pub row_x: [f32; 4],
    pub row_y: [f32; 4],
    pub row_z: [f32; 4],
    pub normal_x: Vec3,
    pub normal_y: Vec3,
    pub normal_z: Vec3,
}

impl InstanceAttributes {
    pub fn new(posed: &PosedMesh) -> Self {
        let scene_from_mesh = Mat4::from(posed.scene_from_mesh);
        let scene_from_normal = posed.scene_from_normal();
        Self {
            row_x: scene_from_mesh.row(0).into(),
            row_y: scene_from_mesh.row(1).into(),
            row_z: scene_from_mesh.row(2).into(),
            normal_x: scene_from_normal.x_axis,
            normal_y: scene_from_normal.y_axis,
            normal_z: scene_from_normal.z_axis,
        }
    }
}

/// The vertex attributes that change with the pose.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct GeometryAttributes {
    pub position: Vec3,
    pub normal: Vec3,
}

/// The vertex attributes that are the same in every pose.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PaintAttributes {
    pub uv: Vec2,
    pub color: [u8; 4],
}

/// The part of an index buffer that draws the faces of one patch that have the same front side.
pub struct PatchRange {
    pub patch: usize,
    pub front: FrontSide,
    pub indices: Range<u32>,
}

/// Sorts the faces by patch and front side. Returns them with the range that each run will have in
/// the index buffer.
fn sort_into_ranges(mesh: &Mesh) -> (Vec<usize>, Vec<PatchRange>) {
    let key = |face: usize| {
        let patch = mesh.paint.get(face).map_or(0, |paint| paint.patch);
        (patch as usize, mesh.fronts[face])
    };
    let mut faces: Vec<usize> = (0..mesh.fronts.len()).collect();
    faces.sort_by_key(|&face| key(face));
    let mut ranges = Vec::new();
    let mut start = 0;
    for run in faces.chunk_by(|&a, &b| key(a) == key(b)) {
        let (patch, front) = key(run[0]);
        let end = start + 3 * run.len() as u32;
        ranges.push(PatchRange {
            patch,
            front,
            indices: start..end,
        });
        start = end;
    }
    (faces, ranges)
}

/// One range for all the `indices` of a mesh without paint, with the front side of most of its faces.
fn single_range(mesh: &Mesh, indices: &[u32]) -> Vec<PatchRange> {
    let count = |front: &FrontSide| mesh.fronts.iter().filter(|&other| other == front).count();
    let fronts = mesh.patches.iter().map(|&(_, front)| front);
    vec![PatchRange {
        patch: 0,
        front: fronts.max_by_key(count).unwrap_or(FrontSide::AsWound),
        indices: 0..indices.len() as u32,
    }]
}

/// A copy of a mesh's pose-independent buffers, for the vertex method to tessellate.
pub struct CpuMeshCopy {
    pub paint: Vec<PaintAttributes>,
    pub indices: Vec<u32>,
}

/// The `GeometryAttributes` of one pose.
struct PoseBuffer {
    pose: Arc<Mesh>,
    buffer: BufferPart,
}

/// A mesh on the GPU, with every pose of it that the last picture showed.
pub struct GpuMesh {
    paint: BufferPart,
    indices: BufferPart,
    pub cpu_copy: Option<CpuMeshCopy>,
    /// The wedge of each GPU vertex, or `None` if they match one to one. A seam in the texture
    /// coordinates or colours splits a wedge, and decimation drops wedges.
    wedge_of_vertex: Option<Vec<u32>>,
    pub patches: Vec<PatchRange>,
    /// The cell size of the decimation grid, or `None` at full detail.
    pub cell_size: Option<f32>,
    poses: Vec<PoseBuffer>,
}

impl GpuMesh {
    /// Uploads all but the poses. With a `cell_size`, a mesh without paint is decimated first.
    pub fn new(
        packer: &mut BufferPacker,
        mesh: &Mesh,
        cell_size: Option<f32>,
        keeps_cpu_copy: bool,
    ) -> Self {
        if mesh.paint.is_empty() {
            Self::unpainted(packer, mesh, cell_size, keeps_cpu_copy)
        } else {
            Self::painted(packer, mesh, keeps_cpu_copy)
        }
    }

    fn unpainted(
        packer: &mut BufferPacker,
        mesh: &Mesh,
        cell_size: Option<f32>,
        keeps_cpu_copy: bool,
    ) -> Self {
        let decimated = cell_size.map(|size| decimate::decimate(mesh.rest(), size));
        if decimated.is_some() {
            platform::memory::release_free_memory();
        }
        let sorted;
        let (vertex_count, indices, patches) = match &decimated {
            Some(decimated) => {
                let indices = &decimated.indices[..];
                (decimated.wedges.len(), indices, single_range(mesh, indices))
            }
            None if mesh.patches.len() > 1 => {
                let (faces, patches) = sort_into_ranges(mesh);
                let wedges_of_faces = mesh.wedges.of_corner.as_chunks::<3>().0;
                sorted = Vec::from_iter(faces.into_iter().flat_map(|face| wedges_of_faces[face]));
                (mesh.wedges.vertices.len(), &sorted[..], patches)
            }
            None => {
                let indices = &mesh.wedges.of_corner[..];
                (
                    mesh.wedges.vertices.len(),
                    indices,
                    single_range(mesh, indices),
                )
            }
        };
        let projection = PlanarUvs::new(mesh);
        let paint_of = |vertex: usize| PaintAttributes {
            uv: projection.at(decimated
                .as_ref()
                .map_or(vertex as u32, |it| it.wedges[vertex])),
            color: FacePaint::NO_COLOR,
        };
        let paint: Vec<PaintAttributes> = (0..vertex_count).map(paint_of).collect();
        Self {
            paint: packer.add(&paint),
            indices: packer.add(indices),
            patches,
            cpu_copy: keeps_cpu_copy.then(|| CpuMeshCopy {
                paint,
                indices: indices.to_vec(),
            }),
            wedge_of_vertex: decimated.map(|decimated| decimated.wedges),
            cell_size,
            poses: Vec::new(),
        }
    }

    /// Sorts the faces by patch, and makes a vertex for each distinct pair of wedge and paint.
    fn painted(packer: &mut BufferPacker, mesh: &Mesh, keeps_cpu_copy: bool) -> Self {
        let (faces, patches) = sort_into_ranges(mesh);

        let has_uvs = mesh.paint.iter().any(|face| face.uvs != [Vec2::ZERO; 3]);
        let projection = (!has_uvs).then(|| PlanarUvs::new(mesh));

        let mut wedge_of_vertex = Vec::new();
        let mut paint = Vec::new();
        let mut indices = Vec::new();
        // The key is a wedge and the bits of a `PaintAttributes`.
        let mut vertex_indices: HashMap<(u32, [u32; 3]), u32> =
            HashMap::with_capacity(mesh.wedges.vertices.len());
        for index in faces {
            let face = &mesh.paint[index];
            let wedges = &mesh.wedges.of_corner[3 * index..][..3];
            for (corner, &wedge) in wedges.iter().enumerate() {
                let corner_paint = PaintAttributes {
                    uv: projection
                        .as_ref()
                        .map_or(face.uvs[corner], |it| it.at(wedge)),
                    color: face.colors[corner],
                };
                let key = (wedge, bytemuck::cast(corner_paint));
                let index = *vertex_indices.entry(key).or_insert_with(|| {
                    wedge_of_vertex.push(wedge);
                    paint.push(corner_paint);
                    paint.len() as u32 - 1
                });
                indices.push(index);
            }
        }
        Self {
            paint: packer.add(&paint),
            indices: packer.add(&indices),
            cpu_copy: keeps_cpu_copy.then_some(CpuMeshCopy { paint, indices }),
            wedge_of_vertex: Some(wedge_of_vertex),
            patches,
            cell_size: None,
            poses: Vec::new(),
        }
    }

    /// Uploads the poses that the next picture shows, reusing the buffers of all other poses.
    pub fn set_poses(&mut self, packer: &mut BufferPacker, poses: &[&Arc<Mesh>]) {
        let is_stale =
            |old: &mut PoseBuffer| !poses.iter().any(|pose| Arc::ptr_eq(pose, &old.pose));
        let stale = self.poses.extract_if(.., is_stale);
        let mut free_buffers: Vec<BufferPart> = stale.map(|old| old.buffer).collect();
        for &pose in poses {
            if self.buffer_of(pose).is_some() {
                continue;
            }
            let vertices = self.geometry(pose);
            let buffer = match free_buffers.pop() {
                Some(buffer) => {
                    buffer.write(packer.gpu, &vertices);
                    buffer
                }
                None => packer.add(&vertices),
            };
            self.poses.push(PoseBuffer {
                pose: pose.clone(),
                buffer,
            });
        }
    }

    /// The position and normal of each GPU vertex in `pose`.
    pub fn geometry(&self, pose: &Mesh) -> Vec<GeometryAttributes> {
        let normals = pose.smoothed_normals();
        let vertex = |wedge: usize| GeometryAttributes {
            position: pose.topology.positions[pose.wedges.vertices[wedge] as usize],
            normal: normals[wedge],
        };
        match &self.wedge_of_vertex {
            Some(wedges) => wedges.iter().map(|&wedge| vertex(wedge as usize)).collect(),
            None => (0..normals.len()).map(vertex).collect(),
        }
    }

    fn buffer_of(&self, pose: &Arc<Mesh>) -> Option<&BufferPart> {
        self.poses
            .iter()
            .find(|uploaded| Arc::ptr_eq(&uploaded.pose, pose))
            .map(|uploaded| &uploaded.buffer)
    }

    /// Sets the vertex and index buffers for a pose that was passed to [`Self::set_poses`].
    pub fn bind(&self, pose: &Arc<Mesh>, pass: &mut wgpu::RenderPass) {
        let geometry = self
            .buffer_of(pose)
            .expect("`set_poses` was given this pose");
        pass.set_vertex_buffer(0, geometry.slice());
        pass.set_vertex_buffer(1, self.paint.slice());
        pass.set_index_buffer(self.indices.slice(), wgpu::IndexFormat::Uint32);
    }
}
