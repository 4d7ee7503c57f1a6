//! Runs the passes of one picture.

use image::RgbaImage;

use super::frame::FrameBuffers;
use super::shaders::Pass;
use super::sheets::Sheets;
use super::strokes::Strokes;
use super::surfaces::Surfaces;
use super::targets::{self, Targets, cleared};
use super::textures::Textures;
use super::{Gpu, OFFSCREEN_FORMAT, Pipelines, Shaders};
use crate::diagnostic::Result;
use crate::stroke::Drawing;

pub struct Renderer {
    gpu: Gpu,
    pipelines: Pipelines,
    frame: FrameBuffers,
    targets: Targets,
    sheets: Sheets,
    textures: Textures,
    surfaces: Surfaces,
    strokes: Strokes,
}

/// The render pass of the scene, with what its parts need.
pub(super) struct Canvas<'a> {
    pub gpu: &'a Gpu,
    pub pipelines: &'a Pipelines,
    pub textures: &'a mut Textures,
    pub pass: wgpu::RenderPass<'a>,
    /// In pixels.
    pub height: u32,
    /// Whether the page needs the rich variants.
    pub is_rich: bool,
}

impl Renderer {
    pub fn new(gpu: &Gpu, pipelines: Pipelines) -> Self {
        Self {
            frame: FrameBuffers::new(gpu),
            targets: Targets::new(gpu, &pipelines, [1, 1]),
            sheets: Sheets::new(gpu, [1, 1], 1),
            textures: Textures::new(),
            surfaces: Surfaces::new(gpu),
            strokes: Strokes::new(gpu),
            gpu: gpu.clone(),
            pipelines,
        }
    }

    /// A renderer for pictures that are kept, at full quality.
    pub fn offscreen(gpu: &Gpu, shaders: &Shaders) -> Result<Self> {
        Ok(Self::new(gpu, Pipelines::new(gpu, OFFSCREEN_FORMAT, true, shaders)?))
    }

    /// Draws with every pass once, off screen. Some drivers only compile a pipeline at its first draw.
    pub fn warm_up(gpu: &Gpu, pipelines: &Pipelines) -> anyhow::Result<()> {
        let mut renderer = Self::new(gpu, pipelines.clone());
        // A software rasterizer takes long over the rich variants, and most styles need none.
        for is_rich in [false, true].into_iter().filter(|&is_rich| !(is_rich && gpu.is_software())) {
            renderer.draw(&Drawing::specimen(is_rich), [16, 16], None);
        }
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

    /// Draws into the part of `target` that starts `left` pixels in.
    pub fn draw_at(&mut self, drawing: &Drawing, size: [u32; 2], target: &wgpu::Texture, left: u32) {
        self.draw(drawing, size, None);
        let (drawn, mut encoder) =
            (self.targets.offscreen.texture(), self.gpu.device.create_command_encoder(&Default::default()));
        let place = wgpu::TexelCopyTextureInfo {
            origin: wgpu::Origin3d { x: left, y: 0, z: 0 },
            ..target.as_image_copy()
        };
        encoder.copy_texture_to_texture(drawn.as_image_copy(), place, drawn.size());
        self.gpu.queue.submit([encoder.finish()]);
    }

    /// Draws into `target`, or off screen. It does not wait for the GPU.
    pub fn draw(&mut self, drawing: &Drawing, size: [u32; 2], target: Option<&wgpu::TextureView>) {
        let Self { gpu, pipelines, textures, sheets, targets, .. } = self;
        if targets.size != size {
            *targets = Targets::new(gpu, pipelines, size);
        }
        if !sheets.holds(size, drawing.stocks.len()) {
            *sheets = Sheets::new(gpu, size, drawing.stocks.len());
        }
        textures.tidy();
        let frame = self.frame.write(gpu, pipelines, drawing, size[1]);
        sheets.bake(gpu, pipelines, textures, drawing, &frame);
        let paper = sheets.group(
            gpu,
            pipelines,
            &textures.get(gpu, pipelines, drawing.ground.backdrop.as_ref()).view,
        );
        let (target, unfinished) = (target.unwrap_or(&targets.offscreen).clone(), targets.unfinished.clone());
        self.draw_scene(
            drawing,
            if self.pipelines.finishes { &unfinished } else { &target },
            [&frame, &paper],
        );
        if self.pipelines.finishes {
            let groups = [&frame, &paper, &self.targets.unfinished_group].map(Some);
            targets::cover(
                &self.gpu,
                self.pipelines.variant(&self.gpu, Pass::Finish, false),
                &target,
                &groups,
            );
        }
    }

    fn draw_scene(&mut self, drawing: &Drawing, target: &wgpu::TextureView, groups: [&wgpu::BindGroup; 2]) {
        let Self { gpu, pipelines, textures, targets, .. } = self;
        let color = match &targets.multisampled {
            Some(samples) => {
                wgpu::RenderPassColorAttachment { resolve_target: Some(target), ..cleared(samples) }
            }
            None => cleared(target),
        };
        let depth_ops =
            Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Discard });
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &targets.depth,
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        });
        (0..).zip(groups).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
        let is_rich = drawing.ground.backdrop.is_some() || drawing.ground.paper.pin.is_some();
        let mut canvas = Canvas { gpu, pipelines, textures, pass, height: targets.size[1], is_rich };
        self.surfaces.draw(drawing, &mut canvas);
        // After the surfaces, so that the depth test spares the pixels that they cover.
        canvas.pass.set_pipeline(pipelines.variant(gpu, Pass::Page, is_rich));
        canvas.pass.draw(0..3, 0..1);
        self.strokes.draw(drawing, &mut canvas);
        drop(canvas);
        gpu.queue.submit([encoder.finish()]);
    }
}
