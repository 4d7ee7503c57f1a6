//! The top-level renderer: from the drawings of one or two eyes to the output picture.

use std::time::Instant;

use glam::{IVec2, UVec2, Vec4};
use image::RgbaImage;

use super::chooser::MethodChooser;
use super::context::RenderContext;
use super::pool::Pool;
use super::post_process::{self, Trail};
use super::targets::{self, TargetRole};
use super::tiles::PictureRegion;
use super::view::ViewRenderer;
use super::warp::WarpRenderer;
use super::{Gpu, OFFSCREEN_FORMAT, Pipelines, Shaders, stereo_composite};
use crate::base::diagnostic::Result;
use crate::engine::display::{EyeSide, WarpPlan};
use crate::engine::drawing::Drawing;
use crate::engine::look::{StereoMode, WarpMethod};

/// Renders drawings to textures, with their post-processing, warping and stereo.
pub struct GpuRenderer {
    context: RenderContext,
    /// Each look on show has its own, because a view renderer caches only its last meshes and paper.
    views: Pool<ViewKey, ViewRenderer>,
    trails: Pool<TrailKey, Trail>,
    warp_renderer: WarpRenderer,
    /// Resolves `WarpMethod::Auto` by timing. `None` always picks the pixel method, so that a film
    /// does not depend on timing.
    method_chooser: Option<MethodChooser>,
    last_method: Option<WarpMethod>,
}

/// Identifies one of the looks that a picture shows at once.
#[derive(Clone, Copy, PartialEq)]
struct LookKey {
    pane: usize,
    /// 0 for the current look, 1 for the look that it is dissolving from, and so on.
    dissolve_depth: usize,
}

#[derive(PartialEq)]
enum ViewKey {
    Look(LookKey),
    /// Strokes that are drawn over finished pictures.
    Overlay,
}

#[derive(PartialEq)]
struct TrailKey {
    look: LookKey,
    is_right_eye: bool,
}

/// How the next picture is to be warped.
#[derive(Clone, Copy, Default)]
struct MethodChoice {
    uses_vertex_method: bool,
    /// Whether the chooser needs this picture's time.
    is_timed: bool,
}

/// The size of an output picture, and what stereo needs to know about where it is shown.
#[derive(Clone, Copy)]
pub struct OutputParams {
    /// In pixels.
    pub size: [u32; 2],
    /// The position of the top left pixel on the monitor, which interlaced stereo follows.
    pub monitor_origin: IVec2,
    /// The supersampling factor. Interlaced rows and columns are this many pixels wide.
    pub supersampling: u32,
    /// The frame number, which picks the eye in frame-sequential stereo.
    pub frame: u64,
    /// The window's index, which picks the eye when each eye has a window.
    pub window: usize,
    /// The pane's index, when several looks are shown side by side.
    pub pane: usize,
}

impl From<[u32; 2]> for OutputParams {
    fn from(size: [u32; 2]) -> Self {
        Self {
            size,
            monitor_origin: IVec2::ZERO,
            supersampling: 1,
            frame: 0,
            window: 0,
            pane: 0,
        }
    }
}

impl GpuRenderer {
    pub fn new(gpu: &Gpu, pipelines: Pipelines) -> Self {
        Self {
            context: RenderContext::new(gpu, pipelines),
            views: Pool::default(),
            trails: Pool::default(),
            warp_renderer: WarpRenderer::default(),
            method_chooser: None,
            last_method: None,
        }
    }

    /// Creates a renderer that resolves `WarpMethod::Auto` by timing both methods.
    pub fn live(gpu: &Gpu, pipelines: Pipelines) -> Self {
        Self {
            method_chooser: Some(MethodChooser::default()),
            ..Self::new(gpu, pipelines)
        }
    }

    /// Creates a renderer for pictures that are saved. It multisamples on every adapter.
    pub fn offscreen(gpu: &Gpu, shaders: &Shaders) -> Result<Self> {
        let pipelines = Pipelines::new(gpu, OFFSCREEN_FORMAT, true, shaders)?;
        Ok(Self::new(gpu, pipelines))
    }

    /// Draws once with every scene pass, because some drivers compile a pipeline at its first draw.
    pub fn warm_up(gpu: &Gpu, pipelines: &Pipelines) -> anyhow::Result<()> {
        const SIZE: [u32; 2] = [16, 16];
        let mut renderer = Self::new(gpu, pipelines.clone());
        renderer.draw_off_screen(&[&Drawing::specimen(false)], SIZE.into());
        // A software rasterizer is slow to compile the rich variants, and most styles need none.
        if !gpu.is_software() {
            renderer.draw_off_screen(&[&Drawing::specimen(true)], SIZE.into());
        }
        gpu.finish()
    }

    pub fn gpu(&self) -> &Gpu {
        &self.context.gpu
    }

    /// The warp method of the last picture, or `None` if its screen offers no choice.
    pub fn last_warp_method(&self) -> Option<WarpMethod> {
        self.last_method
    }

    /// Swaps in pipelines that [`Pipelines::with_shaders`] derived from this renderer's own.
    pub fn set_pipelines(&mut self, pipelines: Pipelines) {
        self.context.pipelines = pipelines;
    }

    /// Compiles `shaders` and swaps them in. After an error, the old ones stay.
    pub fn set_shaders(&mut self, shaders: &Shaders) -> Result<()> {
        let pipelines = self.context.pipelines.with_shaders(self.gpu(), shaders)?;
        self.set_pipelines(pipelines);
        Ok(())
    }

    /// Renders a picture, waits for it, and reads it back.
    pub fn render_image(
        &mut self,
        eyes: &[&Drawing],
        output: impl Into<OutputParams>,
    ) -> anyhow::Result<RgbaImage> {
        let texture = self.draw_off_screen(eyes, output.into());
        targets::read_back(self.gpu(), &texture)
    }

    /// Like [`Self::render_image`], for a target of `size` pixels that holds this `region`.
    pub(super) fn render_region(
        &mut self,
        drawing: &Drawing,
        size: UVec2,
        region: PictureRegion,
    ) -> anyhow::Result<RgbaImage> {
        self.context.region = region;
        let picture = self.render_image(&[drawing], size.to_array());
        self.context.region = PictureRegion::Whole;
        picture
    }

    /// Renders to a pooled texture, which the next picture of this size overwrites.
    pub fn draw_off_screen(&mut self, eyes: &[&Drawing], output: OutputParams) -> wgpu::Texture {
        let target = self.context.target(output.size, TargetRole::Output);
        self.draw(eyes, output, &target);
        target.texture().clone()
    }

    /// Draws only the strokes of `overlay` over a finished picture, with no warp.
    pub fn draw_overlay(&mut self, overlay: &Drawing, target: &wgpu::TextureView) {
        let create = || ViewRenderer::new(&self.context.gpu);
        let view = self.views.get_or_create(ViewKey::Overlay, create);
        view.draw_strokes_over(&mut self.context, overlay, target);
    }

    /// Renders into the rectangle of `target` whose top left pixel is `origin`.
    pub fn draw_at(
        &mut self,
        eyes: &[&Drawing],
        mut output: OutputParams,
        target: &wgpu::Texture,
        origin: UVec2,
    ) {
        output.monitor_origin += origin.as_ivec2();
        let picture = self.draw_off_screen(eyes, output);
        targets::copy_into(self.gpu(), &picture, target, origin.extend(0));
    }

    /// Renders into `target`. `eyes` holds one drawing, or the left eye's and then the right eye's.
    ///
    /// It only waits for the GPU while it is timing the warp methods.
    pub fn draw(&mut self, eyes: &[&Drawing], output: OutputParams, target: &wgpu::TextureView) {
        let choice = self.choose_warp_method(eyes[0], output.size);
        let start = choice.is_timed.then(|| self.wait_until_idle());
        self.draw_eyes(eyes, output, choice.uses_vertex_method, target);
        if let Some(start) = start {
            let elapsed = self.wait_until_idle() - start;
            if let Some(chooser) = &mut self.method_chooser {
                chooser.record_time(elapsed);
            }
        }
        self.evict_unused();
    }

    /// Waits for all submitted work, and returns the time at which it was done.
    fn wait_until_idle(&self) -> Instant {
        _ = self.gpu().device.poll(wgpu::PollType::wait_indefinitely());
        Instant::now()
    }

    fn evict_unused(&mut self) {
        self.context.targets.evict_unused();
        self.context.textures.evict_unused();
        self.views.evict_unused();
        for view in self.views.values_mut() {
            view.evict_unused();
        }
        self.trails.evict_unused();
    }

    fn choose_warp_method(&mut self, drawing: &Drawing, size: [u32; 2]) -> MethodChoice {
        let display = &drawing.eye_setup.display;
        // The post hook, the effects and paint read the unwarped picture, which the vertex method never makes.
        let allows_vertex_method = display.supports_vertex_method()
            && !self.context.pipelines.has_post_hook
            && !drawing.post_process.has_unwarped_pass()
            && drawing.painting.is_empty();

        let mut choice = MethodChoice::default();
        if allows_vertex_method {
            match (display.method, &mut self.method_chooser) {
                (WarpMethod::Auto, Some(chooser)) => {
                    choice.uses_vertex_method = chooser.prefers_second(&workload(drawing, size));
                    choice.is_timed = chooser.best_times().is_none();
                }
                (method, _) => choice.uses_vertex_method = method == WarpMethod::Vertex,
            }
        }

        let method = if choice.uses_vertex_method {
            WarpMethod::Vertex
        } else {
            WarpMethod::Pixel
        };
        self.last_method = display.supports_vertex_method().then_some(method);
        choice
    }

    /// Draws the one eye that the stereo mode shows now, or both eyes and their composite.
    fn draw_eyes(
        &mut self,
        eyes: &[&Drawing],
        output: OutputParams,
        uses_vertex_method: bool,
        target: &wgpu::TextureView,
    ) {
        let layout = eyes[0].eye_setup.display.layout;
        let eye_at = |index: usize| eyes[(index + usize::from(layout.is_swapped)) % eyes.len()];
        let only_eye = match layout.mode {
            StereoMode::Off | StereoMode::Windows => Some(output.window),
            StereoMode::FrameSequential => Some((output.frame % 2) as usize),
            _ => None,
        };
        if let Some(index) = only_eye {
            self.draw_eye(eye_at(index), output.pane, uses_vertex_method, target);
            return;
        }

        let eye_size = layout.eye_size(output.size);
        let pictures = [0, 1].map(|index| self.context.target(eye_size, TargetRole::Eye(index)));
        for (index, picture) in pictures.iter().enumerate() {
            self.draw_eye(eye_at(index), output.pane, uses_vertex_method, picture);
        }
        stereo_composite::composite(&self.context, layout, pictures.each_ref(), output, target);
    }

    /// Draws one eye, at a reduced resolution or darkened if its drawing asks for that.
    fn draw_eye(
        &mut self,
        drawing: &Drawing,
        pane: usize,
        uses_vertex_method: bool,
        target: &wgpu::TextureView,
    ) {
        let area_halvings = drawing.post_process.coarseness;
        let darkness = drawing.post_process.darkness;
        let mut caption = drawing.post_process.caption.as_deref();
        if area_halvings == 0 && darkness == 0.0 {
            self.draw_warped(drawing, caption, pane, uses_vertex_method, target);
            return;
        }
        let scale = (-0.5 * f32::from(area_halvings)).exp2();
        let size = (targets::extent(target) * scale).ceil().as_uvec2();
        let reduced = self.context.target(size.into(), TargetRole::UpscaleInput);
        // The caption stays sharp if it is drawn last. Under a warp it must be bent with the picture.
        let is_unwarped = drawing
            .eye_setup
            .warp_plan(size.into(), uses_vertex_method)
            .passes
            .is_empty();
        let sharp_caption = caption.take_if(|_| is_unwarped && darkness == 0.0);
        self.draw_warped(drawing, caption, pane, uses_vertex_method, &reduced);
        post_process::blend(&self.context, [&reduced; 2], 0.0, darkness, target);
        if let Some(caption) = sharp_caption {
            self.draw_overlay(caption, target);
        }
    }

    /// Draws one eye's look and caption, and takes the result through each warp on its route.
    fn draw_warped(
        &mut self,
        drawing: &Drawing,
        caption: Option<&Drawing>,
        pane: usize,
        uses_vertex_method: bool,
        target: &wgpu::TextureView,
    ) {
        let target_size = targets::size_of_view(target);
        let route = drawing.eye_setup.warp_plan(target_size, uses_vertex_method);

        // Step `i` of the route reads `pictures[i]`, and writes `pictures[i + 1]`.
        let mut pictures = Vec::new();
        for step in 0..route.passes.len() {
            let is_unwarped = step == 0 && route.vertex_warp.is_none();
            let size = if is_unwarped {
                route.source_size
            } else {
                target_size
            };
            pictures.push(self.context.target(size, TargetRole::WarpInput(step)));
        }
        pictures.push(target.clone());

        let look = LookKey {
            pane,
            dissolve_depth: 0,
        };
        self.draw_dissolve(drawing, &route, look, &pictures[0]);
        if let Some(caption) = caption {
            self.draw_overlay(caption, &pictures[0]);
        }
        for (step, [input, output]) in route.passes.iter().zip(pictures.array_windows()) {
            self.warp_renderer
                .run(&mut self.context, step, input, output);
        }
    }

    /// Draws a look, blended with the looks that it is dissolving from.
    fn draw_dissolve(
        &mut self,
        drawing: &Drawing,
        route: &WarpPlan,
        look: LookKey,
        target: &wgpu::TextureView,
    ) {
        let Some((old_drawing, old_weight)) = &drawing.post_process.dissolve else {
            self.draw_look(drawing, route, look, target);
            return;
        };
        let size = targets::size_of_view(target);
        let depth = look.dissolve_depth;
        let new_picture = self.context.target(size, TargetRole::DissolveNew(depth));
        let old_picture = self.context.target(size, TargetRole::DissolveOld(depth));
        let old_look = LookKey {
            dissolve_depth: depth + 1,
            ..look
        };
        self.draw_look(drawing, route, look, &new_picture);
        self.draw_dissolve(old_drawing, route, old_look, &old_picture);
        let pictures = [&new_picture, &old_picture];
        post_process::blend(&self.context, pictures, *old_weight, 0.0, target);
    }

    /// Draws one look, with its trail, its effects and its screen mask.
    fn draw_look(
        &mut self,
        drawing: &Drawing,
        route: &WarpPlan,
        look: LookKey,
        target: &wgpu::TextureView,
    ) {
        let effects = drawing.post_process.effects.as_ref();
        let scene_picture = if effects.is_some() {
            let role = TargetRole::EffectsInput(look.dissolve_depth);
            self.context.target(targets::size_of_view(target), role)
        } else {
            target.clone()
        };
        let create = || ViewRenderer::new(&self.context.gpu);
        let view = self.views.get_or_create(ViewKey::Look(look), create);
        let mask = view.render(&mut self.context, drawing, route, &scene_picture);

        if let Some(effects) = effects {
            let mut input = scene_picture;
            let mut input_offset = Vec4::ZERO;
            if drawing.post_process.has_trail() {
                let is_right_eye = drawing.eye_setup.side == Some(EyeSide::Right);
                let key = TrailKey { look, is_right_eye };
                let trail = self.trails.get_or_create(key, Trail::default);
                input = trail.advance(&self.context, drawing, effects, &input);
                // A trail stores differences from the page's colour.
                input_offset = drawing.page.color.premultiplied();
            }
            let eye = &drawing.eye;
            post_process::apply_effects(&self.context, effects, eye, &input, input_offset, target);
        }
        if let Some(mask) = mask {
            mask.draw(&self.context, target);
        }
    }
}

/// The counts that decide the cost of each warp method: pixels, and triangles plus stroke points.
fn workload(drawing: &Drawing, [width, height]: [u32; 2]) -> [usize; 2] {
    let triangle_count: usize = drawing
        .surfaces
        .iter()
        .map(|surface| surface.posed.mesh.topology.corners.len())
        .sum();
    let pixel_count = width as usize * height as usize;
    [pixel_count, triangle_count + drawing.strokes.len()]
}
