//! The surface pass: meshes, uploaded once, with their basecoats.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Mat4, Vec3};
use wgpu::util::{BufferInitDescriptor, DeviceExt};

use super::shaders::Pass;
use super::{Gpu, Pipelines, Stream};
use crate::lines::Posed;
use crate::look::Basecoat;
use crate::mesh::Mesh;
use crate::stroke::{Drawing, Surface};

pub const VERTEX_LAYOUT: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: size_of::<[Vec3; 2]>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3],
};

/// `surface.wgsl` has its twin.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct SurfaceData {
    world_from_mesh: Mat4,
    world_from_normal: Mat4,
    color: [f32; 4],
    shade: [f32; 4],
    style: [f32; 4],
}

impl SurfaceData {
    fn new(surface: &Surface) -> Self {
        let linear = Mat3::from(surface.posed.world_from_mesh.matrix3);
        let bands = surface
            .basecoat
            .map_or(0.0, |basecoat| if basecoat == Basecoat::Toon { surface.bands } else { 1.0 });
        let inside = if surface.posed.mesh.borders.is_empty() { 0.0 } else { linear.determinant().signum() };
        Self {
            world_from_mesh: surface.posed.world_from_mesh.into(),
            world_from_normal: Mat4::from_mat3(linear.inverse().transpose() * surface.posed.radius()),
            color: surface.color.0,
            shade: surface.shade.0,
            style: [bands, inside, 0.0, 0.0],
        }
    }
}

/// A mirrored object has its faces the other way round, and an eye within one may see any.
fn shows_only_front_faces(posed: &Posed, drawing: &Drawing) -> bool {
    let is_outside = drawing.eye.position().distance(posed.centre()) > posed.radius();
    is_outside && posed.mesh.borders.is_empty() && posed.world_from_mesh.matrix3.determinant() > 0.0
}

struct Uploaded {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
}

impl Uploaded {
    fn new(gpu: &Gpu, mesh: &Mesh) -> Self {
        let wedges = mesh.wedges.vertices.iter().zip(mesh.broad_normals());
        let vertices: Vec<[Vec3; 2]> =
            wedges.map(|(&vertex, &normal)| [mesh.topology.positions[vertex as usize], normal]).collect();
        let buffer = |contents: &[u8], usage: wgpu::BufferUsages| {
            gpu.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
        };
        Self {
            vertices: buffer(bytemuck::cast_slice(&vertices), wgpu::BufferUsages::VERTEX),
            indices: buffer(bytemuck::cast_slice(&mesh.wedges.of_corner), wgpu::BufferUsages::INDEX),
        }
    }
}

pub struct Surfaces {
    meshes: HashMap<u64, Uploaded>,
    data: Stream,
}

impl Surfaces {
    pub fn new(gpu: &Gpu) -> Self {
        Self { meshes: HashMap::new(), data: Stream::new(gpu, wgpu::BufferUsages::STORAGE) }
    }

    pub fn draw(&mut self, gpu: &Gpu, pipelines: &Pipelines, drawing: &Drawing, pass: &mut wgpu::RenderPass) {
        let surfaces = &drawing.surfaces;
        self.meshes.retain(|&id, _| surfaces.iter().any(|surface| surface.posed.mesh.id == id));
        self.data.write(gpu, &surfaces.iter().map(SurfaceData::new).collect::<Vec<_>>());

        pass.set_bind_group(
            2,
            &gpu.bind(&pipelines.layouts.storage, &[self.data.buffer.as_entire_binding()]),
            &[],
        );
        for (index, posed) in (0..).zip(surfaces.iter().map(|surface| &surface.posed)) {
            let mesh = &posed.mesh;
            pass.set_pipeline(pipelines.of(if shows_only_front_faces(posed, drawing) {
                Pass::Solid
            } else {
                Pass::Surface
            }));
            let uploaded = self.meshes.entry(mesh.id).or_insert_with(|| Uploaded::new(gpu, mesh));
            pass.set_vertex_buffer(0, uploaded.vertices.slice(..));
            pass.set_index_buffer(uploaded.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..mesh.wedges.of_corner.len() as u32, 0, index..index + 1);
        }
    }
}
