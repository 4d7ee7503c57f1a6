//! The steps of a route: each makes a picture from the last, through a screen or a warp mesh.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec3, Vec4};

use super::optics::{self, ChartData, ThrowData};
use super::plate::Studio;
use super::shaders::Pass;
use super::{Gpu, targets};
use crate::engine::display::{Mapping, ProjectionWarp, Shape, Step, Wall, WarpMesh, WarpNode};

pub const WARP_LAYOUT: [Option<wgpu::VertexBufferLayout>; 1] = [Some(wgpu::VertexBufferLayout {
    array_stride: size_of::<WarpNode>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Float32],
})];
/// `throw.wgsl` has its twin.
const ROOM: wgpu::Color = wgpu::Color {
    r: 0.07,
    g: 0.075,
    b: 0.09,
    a: 1.0,
};

/// The buffers of the mesh that was last drawn.
struct Resident<T> {
    of: Arc<T>,
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
}

#[derive(Default)]
pub struct Thrower {
    wall: Option<Resident<Wall>>,
    warp: Option<Resident<WarpMesh>>,
}

impl<T> Resident<T> {
    fn of<'a, V: Pod>(
        slot: &'a mut Option<Self>,
        gpu: &Gpu,
        of: &Arc<T>,
        make: impl FnOnce() -> (Vec<V>, Vec<u32>),
    ) -> &'a Self {
        slot.take_if(|known| !Arc::ptr_eq(&known.of, of));
        slot.get_or_insert_with(|| {
            let (vertices, indices) = make();
            let vertices = gpu.filled(&vertices, wgpu::BufferUsages::VERTEX);
            Self {
                of: of.clone(),
                vertices,
                indices: gpu.filled(&indices, wgpu::BufferUsages::INDEX),
            }
        })
    }

    fn draw(
        &self,
        mut pass: wgpu::RenderPass,
        pipeline: &wgpu::RenderPipeline,
        job: &wgpu::BindGroup,
    ) {
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, job, &[]);
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..(self.indices.size() / 4) as u32, 0, 0..1);
    }
}

impl Studio {
    /// The one bind group of a pass that works on finished pictures.
    pub fn job(&self, data: &[u8], [first, second]: [&wgpu::TextureView; 2]) -> wgpu::BindGroup {
        use wgpu::BindingResource::{Sampler, TextureView};
        let data = self.gpu.filled(data, wgpu::BufferUsages::UNIFORM);
        let resources = [
            data.as_entire_binding(),
            TextureView(first),
            TextureView(second),
            Sampler(&self.targets.sampler),
        ];
        self.gpu.bind(&self.pipelines.layouts.job, &resources)
    }
}

fn wall_geometry(wall: &Wall) -> (Vec<[Vec3; 2]>, Vec<u32>) {
    let (wedges, positions) = (&wall.mesh.wedges, &wall.mesh.topology.positions);
    let points = wedges
        .vertices
        .iter()
        .map(|&vertex| wall.in_radii(positions[vertex as usize]));
    (
        points
            .zip(wall.mesh.broad_normals())
            .map(|(point, &normal)| [point, normal])
            .collect(),
        wedges.of_corner.to_vec(),
    )
}

impl Thrower {
    pub fn run(
        &mut self,
        studio: &mut Studio,
        step: &Step,
        source: &wgpu::TextureView,
        target: &wgpu::TextureView,
    ) {
        match step {
            Step::Throw(throw) => self.throw(studio, throw, source, target),
            Step::Warp {
                mesh,
                placing,
                is_flipped,
            } => {
                let ([x, y, z], flip) = (
                    optics::columns(*placing),
                    if *is_flipped { [-1.0, 1.0] } else { [1.0, 0.0] },
                );
                let job = studio.job(
                    bytemuck::cast_slice(&[x, y, z, Vec4::new(flip[0], flip[1], 0.0, 0.0)]),
                    [source; 2],
                );
                let Studio { gpu, pipelines, .. } = studio;
                let mesh = Resident::of(&mut self.warp, gpu, mesh, || {
                    (mesh.nodes.clone(), mesh.triangles().flatten().collect())
                });
                gpu.record(|encoder| {
                    let pass = targets::begin_flat(
                        gpu,
                        Pass::Warp,
                        encoder,
                        target,
                        wgpu::LoadOp::Clear(wgpu::Color::BLACK),
                    );
                    mesh.draw(pass, pipelines.variant(gpu, Pass::Warp, 0_u32), &job);
                });
            }
        }
    }

    fn throw(
        &mut self,
        studio: &mut Studio,
        throw: &ProjectionWarp,
        source: &wgpu::TextureView,
        target: &wgpu::TextureView,
    ) {
        let (job, variant) = (job_for(studio, throw, source, target), variant_for(throw));
        let Shape::Wall(wall) = &throw.shape else {
            return studio.cover(Pass::Throw, variant, target, &[&job]);
        };
        let Studio {
            gpu,
            pipelines,
            targets,
            ..
        } = studio;
        let wall = Resident::of(&mut self.wall, gpu, wall, || wall_geometry(wall));
        let around = if throw.is_observed() {
            ROOM
        } else {
            wgpu::Color::BLACK
        };
        gpu.record(|encoder| {
            let pass = targets.begin(gpu, pipelines, Pass::Wall, encoder, target, around);
            wall.draw(pass, pipelines.variant(gpu, Pass::Wall, variant), &job);
        });
    }
}

pub fn job_for(
    studio: &Studio,
    throw: &ProjectionWarp,
    source: &wgpu::TextureView,
    target: &wgpu::TextureView,
) -> wgpu::BindGroup {
    let chart = match &throw.source {
        Mapping::Chart(chart) => ChartData::new(chart, Mat3::IDENTITY),
        Mapping::Pinhole(_) => ChartData::zeroed(),
    };
    let light = ThrowData::new(throw, targets::size_of_view(target));
    studio.job(
        &[bytemuck::bytes_of(&light), bytemuck::bytes_of(&chart)].concat(),
        [source; 2],
    )
}

pub fn variant_for(throw: &ProjectionWarp) -> u32 {
    let shape = match throw.shape {
        Shape::Plane | Shape::Wall(_) => 0,
        Shape::Hollow(_) => 1,
        Shape::Sphere(_) => 2,
    };
    2 * shape + u32::from(throw.is_observed())
}
