//! The state that all render passes share, and the usual ways to run a pass.

use wgpu::BindingResource::{Sampler, TextureView};

use super::pipeline_spec::{Culling, ShaderFeatures, ViewKind};
use super::targets::{self, DepthUse, RenderTargets, TargetRole};
use super::textures::TextureCache;
use super::tiles::PictureRegion;
use super::{Gpu, PassKind, Pipelines};
use crate::engine::scene::asset::PatchTexture;

/// The device, pipelines and cached textures of one renderer.
pub struct RenderContext {
    pub gpu: Gpu,
    pub pipelines: Pipelines,
    pub targets: RenderTargets,
    pub textures: TextureCache,
    /// The part of the picture that is being drawn.
    pub region: PictureRegion,
}

/// Bind groups 0 and 1 of every pass that draws the scene.
#[derive(Clone)]
pub struct SceneBindGroups {
    pub frame: wgpu::BindGroup,
    pub paper: wgpu::BindGroup,
}

/// An open render pass of the scene, with what its draw calls need.
pub struct ScenePass<'a> {
    pub gpu: &'a Gpu,
    pub pipelines: &'a Pipelines,
    pub textures: &'a mut TextureCache,
    pub pass: wgpu::RenderPass<'a>,
    pub view_kind: ViewKind,
}

impl RenderContext {
    pub fn new(gpu: &Gpu, pipelines: Pipelines) -> Self {
        Self {
            gpu: gpu.clone(),
            pipelines,
            targets: RenderTargets::new(gpu),
            textures: TextureCache::new(),
            region: PictureRegion::Whole,
        }
    }

    /// Returns the pooled colour target that has this size and role.
    pub fn target(&mut self, size: [u32; 2], role: TargetRole) -> wgpu::TextureView {
        self.targets
            .color(&self.gpu, self.pipelines.format, size, role)
    }

    /// Submits one pass with a depth buffer, in which `draw` draws the scene into `target`.
    pub fn scene_pass(
        &mut self,
        target: &wgpu::TextureView,
        start: (wgpu::LoadOp<wgpu::Color>, DepthUse),
        view_kind: ViewKind,
        groups: &SceneBindGroups,
        draw: impl FnOnce(&mut ScenePass),
    ) {
        self.gpu.submit(|encoder| {
            let mut pass = self.targets.begin_pass_with_depth(
                &self.gpu,
                &self.pipelines,
                PassKind::Surface,
                encoder,
                target,
                start,
            );
            groups.bind(&mut pass);
            draw(&mut ScenePass {
                gpu: &self.gpu,
                pipelines: &self.pipelines,
                textures: &mut self.textures,
                pass,
                view_kind,
            });
        });
    }

    /// Submits one pass without a depth buffer, in which `draw` draws into `target`.
    pub fn flat_pass(
        &mut self,
        kind: PassKind,
        target: &wgpu::TextureView,
        load: wgpu::LoadOp<wgpu::Color>,
        groups: &SceneBindGroups,
        draw: impl FnOnce(&mut ScenePass),
    ) {
        self.gpu.submit(|encoder| {
            let mut pass = targets::begin_color_pass(&self.gpu, kind, encoder, target, load);
            groups.bind(&mut pass);
            draw(&mut ScenePass {
                gpu: &self.gpu,
                pipelines: &self.pipelines,
                textures: &mut self.textures,
                pass,
                view_kind: ViewKind::Direct,
            });
        });
    }

    /// Submits a pass that shades every pixel of `target`. `groups` are bound in order, from 0.
    pub fn fullscreen_pass(
        &self,
        kind: PassKind,
        variant: u32,
        target: &wgpu::TextureView,
        groups: &[&wgpu::BindGroup],
    ) {
        let groups: Vec<_> = groups.iter().copied().map(Some).collect();
        let pipeline = self.pipelines.variant(&self.gpu, kind, variant);
        targets::fullscreen_pass(&self.gpu, kind, pipeline, target, &groups);
    }

    /// Creates the only bind group of an image pass, which is a pass that reads finished pictures.
    ///
    /// `uniforms` is the shader's `Job` struct. A pass with one input is given it twice.
    pub fn image_pass_group(
        &self,
        uniforms: &impl bytemuck::Pod,
        [first, second]: [&wgpu::TextureView; 2],
    ) -> wgpu::BindGroup {
        let bytes = bytemuck::bytes_of(uniforms);
        let buffer = self.gpu.buffer_with(bytes, wgpu::BufferUsages::UNIFORM);
        let resources = [
            buffer.as_entire_binding(),
            TextureView(first),
            TextureView(second),
            Sampler(&self.targets.sampler),
        ];
        self.gpu
            .bind_group(&self.pipelines.layouts.image_pass, &resources)
    }
}

impl SceneBindGroups {
    pub fn bind(&self, pass: &mut wgpu::RenderPass) {
        pass.set_bind_group(0, &self.frame, &[]);
        pass.set_bind_group(1, &self.paper, &[]);
    }
}

impl ScenePass<'_> {
    /// Selects the pipeline for this view.
    pub fn set_pipeline(&mut self, kind: PassKind, features: ShaderFeatures) {
        self.set_culling_pipeline(kind, features, Culling::None);
    }

    /// Selects the pipeline of a pass of meshes.
    pub fn set_culling_pipeline(
        &mut self,
        kind: PassKind,
        features: ShaderFeatures,
        culling: Culling,
    ) {
        let variant = culling.variant(self.view_kind.variant(features));
        let pipeline = self.pipelines.variant(self.gpu, kind, variant);
        self.pass.set_pipeline(pipeline);
    }

    /// Binds a model's or a brush's texture as group 3. `None` binds a blank one.
    pub fn set_texture(&mut self, texture: Option<&PatchTexture>) {
        let uploaded = self.textures.get(self.gpu, self.pipelines, texture);
        self.pass.set_bind_group(3, &uploaded.group, &[]);
    }

    /// Draws one triangle that covers the target, at the far plane.
    pub fn draw_fullscreen(&mut self, kind: PassKind, features: ShaderFeatures) {
        self.set_pipeline(kind, features);
        self.pass.draw(0..3, 0..1);
    }
}
