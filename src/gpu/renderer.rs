//! Runs the passes of one picture.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec4};
use image::RgbaImage;

use super::shaders::Pass;
use super::strokes::Strokes;
use super::surfaces::Surfaces;
use super::targets::{self, Targets};
use super::{Gpu, OFFSCREEN_FORMAT, Pipelines, Shaders};
use crate::diagnostic::Result;
use crate::look::Paper;
use crate::screen::HEIGHT_POINTS;
use crate::stroke::Drawing;

/// `common.wgsl` has its twin.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct FrameData {
    clip_from_scene: Mat4,
    background: [f32; 4],
    light: Vec4,
    eye: Vec4,
    world: Vec4,
    extent: Vec2,
    time: f32,
    pixels_per_point: f32,
    paper_kind: u32,
    padding: [u32; 3],
}

impl FrameData {
    fn new(drawing: &Drawing, height: u32) -> Self {
        Self {
            clip_from_scene: drawing.eye.clip_from_scene,
            background: drawing.page.background.0,
            light: drawing.light.direction.extend(drawing.light.ambient),
            eye: drawing.eye.focus(),
            world: drawing.world.centre.extend(drawing.world.radius).as_vec4(),
            padding: [0; 3],
            time: drawing.time as f32,
            extent: drawing.eye.extent,
            pixels_per_point: height as f32 / HEIGHT_POINTS,
            paper_kind: drawing.page.paper.map_or(0, |paper| paper as u32 + 1),
        }
    }
}

pub struct Renderer {
    gpu: Gpu,
    pipelines: Pipelines,
    frame: wgpu::Buffer,
    frame_group: wgpu::BindGroup,
    targets: Targets,
    /// The paper that the sheet holds, and the pipeline that baked it.
    baked: Option<(Option<Paper>, wgpu::RenderPipeline)>,
    surfaces: Surfaces,
    strokes: Strokes,
}

impl Renderer {
    pub fn new(gpu: &Gpu, pipelines: Pipelines) -> Self {
        let frame = gpu.buffer(size_of::<FrameData>() as u64, wgpu::BufferUsages::UNIFORM);
        Self {
            frame_group: gpu.bind(&pipelines.layouts.frame, &[frame.as_entire_binding()]),
            targets: Targets::new(gpu, &pipelines, [1, 1]),
            surfaces: Surfaces::new(gpu),
            strokes: Strokes::new(gpu),
            baked: None,
            gpu: gpu.clone(),
            pipelines,
            frame,
        }
    }

    /// A renderer for pictures that are kept, at full quality.
    pub fn offscreen(gpu: &Gpu, shaders: &Shaders) -> Result<Self> {
        Ok(Self::new(gpu, Pipelines::new(gpu, OFFSCREEN_FORMAT, true, shaders)?))
    }

    /// Draws with every pass once, off screen. Some drivers only compile a pipeline at its first draw.
    pub fn warm_up(gpu: &Gpu, pipelines: &Pipelines) -> anyhow::Result<()> {
        Self::new(gpu, pipelines.clone()).draw(&Drawing::specimen(), [16, 16], None);
        gpu.finish()
    }

    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// `pipelines` must come from this renderer's own, by `with_shaders`.
    pub fn set_pipelines(&mut self, pipelines: Pipelines) {
        self.pipelines = pipelines;
    }

    pub fn picture(&mut self, drawing: &Drawing, size: [u32; 2]) -> anyhow::Result<RgbaImage> {
        self.draw(drawing, size, None);
        targets::read_back(&self.gpu, self.targets.offscreen.texture())
    }

    /// Draws into `target`, or off screen. It does not wait for the GPU.
    pub fn draw(&mut self, drawing: &Drawing, size: [u32; 2], target: Option<&wgpu::TextureView>) {
        if self.targets.size != size {
            (self.targets, self.baked) = (Targets::new(&self.gpu, &self.pipelines, size), None);
        }
        self.gpu.queue.write_buffer(&self.frame, 0, bytemuck::bytes_of(&FrameData::new(drawing, size[1])));
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let wanted = Some((drawing.page.paper, self.pipelines.of(Pass::Sheet).clone()));
        if self.baked != wanted {
            self.cover(&mut encoder, Pass::Sheet, &self.targets.sheet, &[&self.frame_group]);
            self.baked = wanted;
        }
        let target = target.unwrap_or(&self.targets.offscreen).clone();
        if self.pipelines.finishes {
            self.draw_scene(&mut encoder, drawing, &self.targets.unfinished.clone());
            self.cover(
                &mut encoder,
                Pass::Finish,
                &target,
                &[&self.frame_group, &self.targets.sheet_group, &self.targets.unfinished_group],
            );
        } else {
            self.draw_scene(&mut encoder, drawing, &target);
        }
        self.gpu.queue.submit([encoder.finish()]);
    }

    fn draw_scene(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        drawing: &Drawing,
        target: &wgpu::TextureView,
    ) {
        let color = match &self.targets.multisampled {
            Some(samples) => {
                wgpu::RenderPassColorAttachment { resolve_target: Some(target), ..cleared(samples) }
            }
            None => cleared(target),
        };
        let depth_ops =
            Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Discard });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.targets.depth,
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &self.frame_group, &[]);
        pass.set_bind_group(1, &self.targets.sheet_group, &[]);
        self.surfaces.draw(&self.gpu, &self.pipelines, drawing, self.targets.size[1], &mut pass);
        // After the surfaces, so that the depth test spares the pixels that they cover.
        pass.set_pipeline(self.pipelines.of(Pass::Page));
        pass.draw(0..3, 0..1);
        self.strokes.draw(&self.gpu, &self.pipelines, &drawing.strokes, &mut pass);
    }

    /// Runs a pass over the whole of `target`.
    fn cover(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        which: Pass,
        target: &wgpu::TextureView,
        groups: &[&wgpu::BindGroup],
    ) {
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(cleared(target))],
            ..Default::default()
        });
        pass.set_pipeline(self.pipelines.of(which));
        (0..).zip(groups).for_each(|(index, &group)| pass.set_bind_group(index, group, &[]));
        pass.draw(0..3, 0..1);
    }
}

fn cleared(view: &wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: wgpu::Operations::default(),
    }
}
