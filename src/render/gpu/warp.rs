//! Image warping: maps a finished picture to a projection screen, or through a warp mesh.
//!
//! Projecting to a screen is the pixel method (Chelliah §4.1). `projection.wgsl` ray-casts the analytic
//! screens and rasterizes a screen that is a mesh. `warp.wgsl` draws warp meshes.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec2, Vec4, vec2};

use super::context::RenderContext;
use super::meshes::GeometryAttributes;
use super::projection_data::{ScreenProjectionData, SphereChartData, padded_columns};
use super::{Gpu, PassKind, targets};
use crate::engine::display::{
    MeshScreen, ProjectionWarp, ScreenMapping, ScreenShape, WarpMesh, WarpNode, WarpPass,
};

/// The vertex buffer of `vertex_main` in `warp.wgsl`.
pub const VERTEX_LAYOUTS: [Option<wgpu::VertexBufferLayout>; 1] =
    [Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<WarpNode>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Float32],
    })];

/// The colour around the screen in the simulator. It equals `ROOM` in `projection.wgsl`.
const ROOM_COLOR: wgpu::Color = wgpu::Color {
    r: 0.07,
    g: 0.075,
    b: 0.09,
    a: 1.0,
};

/// Mirrors `Job` in `projection.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ProjectionPassData {
    pub light: ScreenProjectionData,
    pub chart: SphereChartData,
}

/// Mirrors `Job` in `warp.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct WarpMeshData {
    pub placing: [Vec4; 3],
    pub flip: Vec2,
    padding: Vec2,
}

/// The vertex and index buffers that were made from `source`.
struct CachedGeometry<T> {
    source: Arc<T>,
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
}

impl<T> CachedGeometry<T> {
    /// Returns the buffers in `cache`, after replacing them if they were made from another source.
    fn get_or_upload<'a, V: Pod>(
        cache: &'a mut Option<Self>,
        gpu: &Gpu,
        source: &Arc<T>,
        build: impl FnOnce() -> (Vec<V>, Vec<u32>),
    ) -> &'a Self {
        cache.take_if(|cached| !Arc::ptr_eq(&cached.source, source));
        cache.get_or_insert_with(|| {
            let (vertices, indices) = build();
            Self {
                source: source.clone(),
                vertices: gpu.buffer_with(&vertices, wgpu::BufferUsages::VERTEX),
                indices: gpu.buffer_with(&indices, wgpu::BufferUsages::INDEX),
            }
        })
    }

    fn draw(
        &self,
        mut pass: wgpu::RenderPass,
        pipeline: &wgpu::RenderPipeline,
        group: &wgpu::BindGroup,
    ) {
        let index_count = self.indices.size() / size_of::<u32>() as u64;
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, group, &[]);
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..index_count as u32, 0, 0..1);
    }
}

/// Runs the steps of a route, and keeps the last screen mesh and warp mesh on the GPU.
#[derive(Default)]
pub struct WarpRenderer {
    screen_mesh: Option<CachedGeometry<MeshScreen>>,
    warp_mesh: Option<CachedGeometry<WarpMesh>>,
}

impl WarpRenderer {
    /// Warps `source` into `target` by one step.
    pub fn run(
        &mut self,
        context: &mut RenderContext,
        step: &WarpPass,
        source: &wgpu::TextureView,
        target: &wgpu::TextureView,
    ) {
        match step {
            WarpPass::Projection(projection) => self.project(context, projection, source, target),
            WarpPass::Warp {
                mesh,
                placing,
                is_flipped,
            } => {
                let v_scale_and_offset = if *is_flipped {
                    vec2(-1.0, 1.0)
                } else {
                    vec2(1.0, 0.0)
                };
                let data = WarpMeshData {
                    placing: padded_columns(*placing),
                    flip: v_scale_and_offset,
                    padding: Vec2::ZERO,
                };
                let group = context.image_pass_group(&data, [source; 2]);
                self.draw_warp_mesh(context, mesh, &group, target);
            }
        }
    }

    fn draw_warp_mesh(
        &mut self,
        context: &RenderContext,
        mesh: &Arc<WarpMesh>,
        group: &wgpu::BindGroup,
        target: &wgpu::TextureView,
    ) {
        let gpu = &context.gpu;
        let build = || (mesh.nodes.clone(), mesh.triangles().flatten().collect());
        let geometry = CachedGeometry::get_or_upload(&mut self.warp_mesh, gpu, mesh, build);
        gpu.submit(|encoder| {
            let clear = wgpu::LoadOp::Clear(wgpu::Color::BLACK);
            let pass = targets::begin_color_pass(gpu, PassKind::Warp, encoder, target, clear);
            let pipeline = context.pipelines.variant(gpu, PassKind::Warp, 0);
            geometry.draw(pass, pipeline, group);
        });
    }

    fn project(
        &mut self,
        context: &mut RenderContext,
        projection: &ProjectionWarp,
        source: &wgpu::TextureView,
        target: &wgpu::TextureView,
    ) {
        let group = projection_group(context, projection, source, target);
        let variant = projection_variant(projection);
        let ScreenShape::Mesh(screen) = &projection.shape else {
            context.fullscreen_pass(PassKind::Projection, variant, target, &[&group]);
            return;
        };

        let RenderContext {
            gpu,
            pipelines,
            targets,
            ..
        } = context;
        let build = || screen_geometry(screen);
        let geometry = CachedGeometry::get_or_upload(&mut self.screen_mesh, gpu, screen, build);
        let clear_color = if projection.is_observed() {
            ROOM_COLOR
        } else {
            wgpu::Color::BLACK
        };
        gpu.submit(|encoder| {
            let kind = PassKind::MeshProjection;
            let pass = targets.begin_pass_with_depth(
                gpu,
                pipelines,
                kind,
                encoder,
                target,
                (
                    wgpu::LoadOp::Clear(clear_color),
                    targets::DepthUse::Temporary,
                ),
            );
            geometry.draw(pass, pipelines.variant(gpu, kind, variant), &group);
        });
    }
}

/// The vertices and indices of a screen that is a mesh, in screen radii.
fn screen_geometry(screen: &MeshScreen) -> (Vec<GeometryAttributes>, Vec<u32>) {
    let mesh = &screen.mesh;
    let wedges = mesh.wedges.vertices.iter().zip(mesh.smoothed_normals());
    let vertices = wedges.map(|(&vertex, &normal)| GeometryAttributes {
        position: screen.to_display_space(mesh.topology.positions[vertex as usize]),
        normal,
    });
    (vertices.collect(), mesh.wedges.of_corner.to_vec())
}

/// Creates the bind group of `projection.wgsl`.
pub fn projection_group(
    context: &RenderContext,
    projection: &ProjectionWarp,
    source: &wgpu::TextureView,
    target: &wgpu::TextureView,
) -> wgpu::BindGroup {
    let chart = match &projection.source {
        ScreenMapping::Chart(chart) => SphereChartData::new(chart, Mat3::IDENTITY),
        ScreenMapping::Pinhole(_) => SphereChartData::zeroed(),
    };
    let light = ScreenProjectionData::new(projection, targets::size_of_view(target));
    context.image_pass_group(&ProjectionPassData { light, chart }, [source; 2])
}

/// The pipeline variant of `projection.wgsl`, which is 2 × `SHAPE` + `OBSERVED`.
pub fn projection_variant(projection: &ProjectionWarp) -> u32 {
    let shape = match projection.shape {
        ScreenShape::Plane | ScreenShape::Mesh(_) => 0,
        ScreenShape::Cylinder(_) => 1,
        ScreenShape::Sphere(_) => 2,
    };
    2 * shape + u32::from(projection.is_observed())
}
