//! Renders the surfaces of a wide view (a dome or a panorama) to a cubemap.
//!
//! `cubemap_resample.wgsl` then resamples the faces into the picture. Strokes are drawn straight into the
//! picture, so they have no seams.

use glam::{Affine3A, uvec3};
use wgpu::BindingResource::TextureView;
use wgpu::TextureUsages;

use super::PassKind;
use super::context::{RenderContext, SceneBindGroups, ScenePass};
use super::frame::{FrameBuffers, FrameData};
use super::pipeline_spec::ViewKind;
use super::surfaces::SurfaceRenderer;
use super::targets::{self, DepthUse, TargetRole};
use crate::engine::camera::{Eye, HEIGHT_POINTS, WideProjection};
use crate::engine::drawing::Drawing;

/// How far each face extends past its edges, so that filtering never needs a neighbouring face.
const OVERLAP_TEXELS: f32 = 2.0;
const MIN_SIDE_TEXELS: f32 = 64.0;
const MAX_SIDE_TEXELS: f32 = 4096.0;
/// The side of a face is rounded up to a multiple of this.
const SIDE_STEP_TEXELS: u32 = 32;

/// The colour and depth of six cube faces, as array textures.
pub struct Cubemap {
    /// Whether its colours are those of the pass `Guide`, which needs no depths.
    is_guide: bool,
    colors: wgpu::Texture,
    depths: wgpu::Texture,
}

impl Cubemap {
    /// The side in texels at which a texel in the middle of a face is as large as a pixel.
    pub fn side_for(chart: &WideProjection, picture_height: u32) -> u32 {
        let exact = 2.0 * chart.points_per_radian * picture_height as f32 / HEIGHT_POINTS;
        let side = exact.clamp(MIN_SIDE_TEXELS, MAX_SIDE_TEXELS) as u32;
        side.next_multiple_of(SIDE_STEP_TEXELS)
    }

    pub fn new(context: &RenderContext, side: u32, is_guide: bool) -> Self {
        let six_layers = |side: u32, format: wgpu::TextureFormat, usage: TextureUsages| {
            let usage = usage | TextureUsages::TEXTURE_BINDING;
            targets::create_target(&context.gpu, [side, side, 6], format, 1, usage)
        };
        let depth_side = if is_guide { 2 } else { side };
        Self {
            is_guide,
            colors: six_layers(side, context.pipelines.format, TextureUsages::COPY_DST),
            depths: six_layers(depth_side, targets::DEPTH_FORMAT, TextureUsages::empty()),
        }
    }

    /// Renders each face that may show a surface, and returns the bind group of the gather pass.
    ///
    /// It also leaves the uniforms in `frame` ready for that pass.
    pub fn render(
        &self,
        context: &mut RenderContext,
        drawing: &Drawing,
        surfaces: &SurfaceRenderer,
        frame: &mut FrameBuffers,
        mut frame_data: FrameData,
        groups: &SceneBindGroups,
    ) -> wgpu::BindGroup {
        frame_data.face_slope = 1.0 + 2.0 * OVERLAP_TEXELS / self.colors.width() as f32;
        let face_eyes = drawing.eye.cube_faces(frame_data.face_slope);
        for (face, eye) in face_eyes.iter().enumerate() {
            if !may_see_any_surface(eye, drawing) {
                continue;
            }
            frame_data.drawn_faces |= 1 << face;
            let mut face_data = frame_data;
            face_data.clip_from_scene = eye.clip_from_scene;
            frame.set_uniforms(&context.gpu, face_data);
            self.draw_color(context, face, eye, surfaces, groups);
            if !self.is_guide {
                self.draw_depth(context, face, eye, surfaces, groups);
            }
        }
        frame.set_uniforms(&context.gpu, frame_data);

        let colors = targets::array_view(&self.colors);
        let depths = targets::array_view(&self.depths);
        context.gpu.bind_group(
            &context.pipelines.layouts.cubemap,
            &[TextureView(&colors), TextureView(&depths)],
        )
    }

    fn draw_color(
        &self,
        context: &mut RenderContext,
        face: usize,
        eye: &Eye,
        surfaces: &SurfaceRenderer,
        groups: &SceneBindGroups,
    ) {
        // Draw to a 2D texture and copy it, because Mesa's software rasterizer loses samples that
        // are resolved into any layer but the first.
        let staging = context.target([self.colors.width(); 2], TargetRole::CubeFace);
        let (depth_use, kinds): (_, &[_]) = if self.is_guide {
            (DepthUse::SingleSampled, &[PassKind::Guide])
        } else {
            (
                DepthUse::Temporary,
                &[PassKind::Surface, PassKind::Translucent],
            )
        };
        let start = (targets::CLEAR, depth_use);
        context.scene_pass(&staging, start, ViewKind::CubeFace, groups, |scene| {
            for &kind in kinds {
                surfaces.draw(eye, scene, kind);
            }
        });
        let origin = uvec3(0, 0, face as u32);
        targets::copy_into(&context.gpu, staging.texture(), &self.colors, origin);
    }

    /// Draws a face's depth in a pass of its own, because the colour pass may be multisampled.
    fn draw_depth(
        &self,
        context: &mut RenderContext,
        face: usize,
        eye: &Eye,
        surfaces: &SurfaceRenderer,
        groups: &SceneBindGroups,
    ) {
        let gpu = &context.gpu;
        let layer = targets::layer_view(&self.depths, face);
        gpu.submit(|encoder| {
            let depth = targets::cleared_depth_attachment(&layer, wgpu::StoreOp::Store);
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                depth_stencil_attachment: Some(depth),
                timestamp_writes: gpu.timestamp_writes(PassKind::Depth),
                ..Default::default()
            });
            groups.bind(&mut pass);
            let mut scene = ScenePass {
                gpu,
                pipelines: &context.pipelines,
                textures: &mut context.textures,
                pass,
                view_kind: ViewKind::Direct,
            };
            surfaces.draw(eye, &mut scene, PassKind::Depth);
        });
    }
}

fn may_see_any_surface(eye: &Eye, drawing: &Drawing) -> bool {
    let frustum = eye.object_view(Affine3A::IDENTITY);
    let mut surfaces = drawing.surfaces.iter();
    surfaces.any(|surface| frustum.may_see(surface.posed.centre(), surface.posed.radius()))
}
