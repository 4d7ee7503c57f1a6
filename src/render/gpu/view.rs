//! Draws what one eye sees: the surfaces, the page and the strokes, and then the post hook.

use wgpu::BindingResource::{Sampler, TextureView};

use super::context::{RenderContext, SceneBindGroups, ScenePass};
use super::cubemap::Cubemap;
use super::frame::{FrameBuffers, FrameData};
use super::painting::{PaintPicture, PaintRenderer};
use super::paper::PaperSheets;
use super::pipeline_spec::{ShaderFeatures, ViewKind};
use super::pool::Pool;
use super::projection_data::ScreenProjectionData;
use super::strokes::StrokeRenderer;
use super::surfaces::{SurfaceRenderer, VertexWarp};
use super::targets::{self, DepthUse, TargetRole};
use super::{Gpu, PassKind};
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::display::WarpPlan;
use crate::engine::drawing::Drawing;

/// Renders one `Drawing` at a time, and keeps its meshes and paper on the GPU for the next one.
pub struct ViewRenderer {
    frame: FrameBuffers,
    /// By size in pixels.
    papers: Pool<[u32; 2], PaperSheets>,
    /// By the side of a face in texels, and whether it is for the guide of a painting.
    cubemaps: Pool<(u32, bool), Cubemap>,
    painter: PaintRenderer,
    surfaces: SurfaceRenderer,
    strokes: StrokeRenderer,
}

/// A pending pass that blackens the pixels that miss the screen.
///
/// It runs after the effects, which would otherwise move or colour the black.
pub struct ScreenMask {
    view_kind: ViewKind,
    groups: SceneBindGroups,
}

impl ScreenMask {
    pub fn draw(&self, context: &RenderContext, target: &wgpu::TextureView) {
        let variant = self.view_kind.variant(ShaderFeatures::Plain);
        let groups = [&self.groups.frame, &self.groups.paper];
        context.fullscreen_pass(PassKind::ScreenMask, variant, target, &groups);
    }
}

impl ViewRenderer {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            frame: FrameBuffers::new(gpu),
            papers: Pool::default(),
            cubemaps: Pool::default(),
            painter: PaintRenderer::new(gpu),
            surfaces: SurfaceRenderer::new(gpu),
            strokes: StrokeRenderer::new(gpu),
        }
    }

    pub fn evict_unused(&mut self) {
        self.papers.evict_unused();
        self.cubemaps.evict_unused();
    }

    /// Renders `drawing`, and returns the mask that the caller must draw after any effects.
    ///
    /// `target` has the route's source size or, with the vertex method, the output's size.
    pub fn render(
        &mut self,
        context: &mut RenderContext,
        drawing: &Drawing,
        route: &WarpPlan,
        target: &wgpu::TextureView,
    ) -> Option<ScreenMask> {
        let target_size = targets::size_of_view(target);
        let tile = context.region.tile();
        let unwarped_height = tile.map_or(route.source_size[1], |tile| tile.picture_size.y);
        let vertex_warp = route.vertex_warp.as_ref().map(|projection| VertexWarp {
            projection,
            target_size,
        });

        let mut frame_data = FrameData::new(drawing, unwarped_height, tile);
        let mut view_kind = ViewKind::Direct;
        if let Some(warp) = vertex_warp {
            frame_data.bend = ScreenProjectionData::new(warp.projection, target_size);
            view_kind = ViewKind::VertexWarped;
        }
        let groups = self.upload_frame(context, drawing, frame_data, route.source_size);
        self.surfaces
            .prepare(&context.gpu, drawing, unwarped_height, vertex_warp);

        let has_post_hook = context.pipelines.has_post_hook;
        let hook_input =
            has_post_hook.then(|| context.target(target_size, TargetRole::PostHookInput));
        let scene_target = hook_input.as_ref().unwrap_or(target);
        if drawing.painting.is_empty() {
            let cubemap_group = self.render_cubemap(context, drawing, frame_data, &groups, false);
            let is_page_plain = view_kind == ViewKind::Direct
                && !drawing.page.is_rich()
                && target_size == route.source_size;
            let has_page = is_page_plain
                && self
                    .paper_for(&context.gpu, drawing, route.source_size)
                    .page
                    .copy_into(context, &frame_data, &groups, scene_target);
            let load = if has_page {
                wgpu::LoadOp::Load
            } else {
                targets::CLEAR
            };
            context.scene_pass(
                scene_target,
                (load, DepthUse::Temporary),
                view_kind,
                &groups,
                |scene| {
                    self.draw_surfaces(drawing, cubemap_group, !has_page, scene);
                    self.strokes.draw(drawing, PassKind::Stroke, scene);
                },
            );
        } else {
            self.render_painted(context, drawing, frame_data, &groups, scene_target);
        }
        if let Some(hook_input) = &hook_input {
            run_post_hook(context, &groups, hook_input, target);
        }

        let needs_mask = view_kind == ViewKind::VertexWarped || drawing.eye.is_dome();
        needs_mask.then_some(ScreenMask { view_kind, groups })
    }

    /// Renders the surfaces or their guide to a cubemap, if the view is a wide one. Returns its bind group.
    fn render_cubemap(
        &mut self,
        context: &mut RenderContext,
        drawing: &Drawing,
        frame_data: FrameData,
        groups: &SceneBindGroups,
        is_guide: bool,
    ) -> Option<wgpu::BindGroup> {
        let height = (frame_data.pixels_per_point * HEIGHT_POINTS).round() as u32;
        let side = Cubemap::side_for(&drawing.eye.wide_projection?, height);
        let create = || Cubemap::new(context, side, is_guide);
        let cubemap = self.cubemaps.get_or_create((side, is_guide), create);
        Some(cubemap.render(
            context,
            drawing,
            &self.surfaces,
            &mut self.frame,
            frame_data,
            groups,
        ))
    }

    /// Draws the surfaces and their guide, has them painted, and draws the strokes over the paint.
    fn render_painted(
        &mut self,
        context: &mut RenderContext,
        drawing: &Drawing,
        frame_data: FrameData,
        groups: &SceneBindGroups,
        target: &wgpu::TextureView,
    ) {
        let size = targets::size_of_view(target);
        let guide = context.target(size, TargetRole::Painting(PaintPicture::Guide));
        let cubemap_group = self.render_cubemap(context, drawing, frame_data, groups, true);
        let start = (targets::CLEAR, DepthUse::SingleSampled);
        context.scene_pass(
            &guide,
            start,
            ViewKind::Direct,
            groups,
            |scene| match cubemap_group {
                Some(group) => resample_cubemap(&group, PassKind::GuideResample, scene),
                None => self.surfaces.draw(&drawing.eye, scene, PassKind::Guide),
            },
        );

        let colors = context.target(size, TargetRole::Painting(PaintPicture::Colors));
        let cubemap_group = self.render_cubemap(context, drawing, frame_data, groups, false);
        context.scene_pass(
            &colors,
            (targets::CLEAR, DepthUse::Kept),
            ViewKind::Direct,
            groups,
            |scene| {
                self.draw_surfaces(drawing, cubemap_group, false, scene);
            },
        );

        let draw_strokes =
            |kind: PassKind, scene: &mut ScenePass| self.strokes.draw(drawing, kind, scene);
        self.painter
            .render(context, drawing, groups, target, draw_strokes);
    }

    /// Draws only the strokes of `overlay`, over whatever `target` holds.
    pub fn draw_strokes_over(
        &mut self,
        context: &mut RenderContext,
        overlay: &Drawing,
        target: &wgpu::TextureView,
    ) {
        let [_, height] = targets::size_of_view(target);
        // An overlay's strokes ignore the paper, so one texel of it is enough.
        let frame_data = FrameData::new(overlay, height, context.region.tile());
        let groups = self.upload_frame(context, overlay, frame_data, [1, 1]);
        context.flat_pass(
            PassKind::Overlay,
            target,
            wgpu::LoadOp::Load,
            &groups,
            |scene| {
                self.strokes.draw(overlay, PassKind::Overlay, scene);
            },
        );
    }

    /// Writes the frame's uniforms, and bakes its paper at `paper_size` pixels.
    fn upload_frame(
        &mut self,
        context: &mut RenderContext,
        drawing: &Drawing,
        frame_data: FrameData,
        paper_size: [u32; 2],
    ) -> SceneBindGroups {
        let RenderContext {
            gpu,
            pipelines,
            textures,
            region,
            ..
        } = context;
        let frame = self.frame.upload(gpu, pipelines, drawing, frame_data);

        let sheets = self.paper_for(gpu, drawing, paper_size);
        sheets.bake(gpu, pipelines, textures, drawing, &frame, region.tile());

        let backdrop = textures.get(gpu, pipelines, drawing.page.backdrop.as_ref());
        let paper = sheets.bind_group(gpu, pipelines, &backdrop.view);
        SceneBindGroups { frame, paper }
    }

    /// The sheets of this size in pixels, with room for the drawing's stocks.
    fn paper_for(&mut self, gpu: &Gpu, drawing: &Drawing, size: [u32; 2]) -> &mut PaperSheets {
        let layer_count = drawing.stocks.len();
        let create = || PaperSheets::new(gpu, size, layer_count);
        let sheets = self.papers.get_or_create(size, create);
        if sheets.layer_count() < layer_count {
            *sheets = create();
        }
        sheets
    }

    /// Records the draw calls of the surfaces, and of the page if it is needed. A wide view takes its surfaces
    /// from `cubemap_group`.
    fn draw_surfaces(
        &self,
        drawing: &Drawing,
        cubemap_group: Option<wgpu::BindGroup>,
        needs_page: bool,
        scene: &mut ScenePass,
    ) {
        let draw_page = |scene: &mut ScenePass| match (needs_page, drawing.page.is_rich()) {
            (false, _) => {}
            (true, true) => scene.draw_fullscreen(PassKind::Page, ShaderFeatures::Rich),
            (true, false) => scene.draw_fullscreen(PassKind::Page, ShaderFeatures::Plain),
        };
        if let Some(cubemap_group) = cubemap_group {
            draw_page(scene);
            resample_cubemap(&cubemap_group, PassKind::CubemapResample, scene);
        } else {
            self.surfaces.draw(&drawing.eye, scene, PassKind::Surface);
            // The page comes second, so that the depth test skips the pixels that surfaces cover.
            draw_page(scene);
            self.surfaces
                .draw(&drawing.eye, scene, PassKind::Translucent);
        }
    }
}

fn resample_cubemap(cubemap_group: &wgpu::BindGroup, kind: PassKind, scene: &mut ScenePass) {
    scene.pass.set_bind_group(2, cubemap_group, &[]);
    scene.draw_fullscreen(kind, ShaderFeatures::Plain);
}

fn run_post_hook(
    context: &RenderContext,
    groups: &SceneBindGroups,
    input: &wgpu::TextureView,
    target: &wgpu::TextureView,
) {
    let input_group = context.gpu.bind_group(
        &context.pipelines.layouts.texture,
        &[TextureView(input), Sampler(&context.targets.sampler)],
    );
    let groups = [&groups.frame, &groups.paper, &input_group];
    context.fullscreen_pass(PassKind::PostHook, 0, target, &groups);
}
