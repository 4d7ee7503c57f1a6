//! Post-processing of a finished picture: trails, effects, dissolves, upscaling and blackout.

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, Mat3, Vec2, Vec4, vec2};

use super::context::RenderContext;
use super::projection_data::padded_columns;
use super::{PassKind, targets};
use crate::engine::camera::{Eye, HEIGHT_POINTS};
use crate::engine::drawing::Drawing;
use crate::engine::look::Effects;

/// The format of a trail. Eight bits could not hold how little a long trail fades in one frame.
pub const TRAIL_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

// The values of `MIXES` in `effects.wgsl`.
const EFFECTS_VARIANT: u32 = 0;
const BLEND_VARIANT: u32 = 1;

/// Mirrors `Job` in `trail.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct TrailData {
    pub page: Vec4,
    pub back: [Vec4; 3],
    pub size: Vec2,
    pub fading: f32,
    pub hue_turn: f32,
}

/// Mirrors `Job` in `effects.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct EffectsData {
    pub page: Vec4,
    pub size: Vec2,
    pub second: f32,
    pub darkness: f32,
    pub mirrors: f32,
    pub mosaic: f32,
    pub fringe: f32,
    pub hue_turn: f32,
    pub invert: f32,
    pub vignette: f32,
    pub brightness: f32,
    pub wedge_direction: f32,
    pub tile: Vec4,
}

/// The feedback buffer of one eye's trail effect, as a ping-pong pair of textures.
///
/// A texel holds the difference between the trail's colour and the page's.
#[derive(Default)]
pub struct Trail {
    /// The number of the last frame, and the trail after it.
    latest: Option<(u64, wgpu::TextureView)>,
    /// The texture that the next frame overwrites.
    spare: Option<wgpu::TextureView>,
}

impl Trail {
    /// Ages the trail, adds `picture` to it, and returns it. Showing a frame again changes nothing.
    pub fn advance(
        &mut self,
        context: &RenderContext,
        drawing: &Drawing,
        effects: &Effects,
        picture: &wgpu::TextureView,
    ) -> wgpu::TextureView {
        let frame = drawing.post_process.frame;
        if let Some((latest_frame, latest)) = &self.latest
            && *latest_frame == frame
        {
            return latest.clone();
        }

        let size = targets::size_of_view(picture);
        let create_blank = || {
            let usage = wgpu::TextureUsages::TEXTURE_BINDING;
            targets::create_target_view(&context.gpu, size, TRAIL_FORMAT, 1, usage)
        };
        let next = match self.spare.take() {
            Some(spare) if targets::size_of_view(&spare) == size => spare,
            _ => create_blank(),
        };
        let previous = match self.latest.replace((frame, next.clone())) {
            Some((_, previous)) => previous,
            None => create_blank(),
        };

        let step_seconds = drawing.post_process.step;
        // The picture's y axis points down.
        let drift = DVec2::from(effects.drift).as_vec2() * vec2(1.0, -1.0) / HEIGHT_POINTS;
        let next_from_previous = Mat3::from_scale_angle_translation(
            Vec2::splat((effects.zoom * step_seconds).exp2()),
            -(effects.turn * step_seconds).to_radians(),
            drift * step_seconds,
        );
        let data = TrailData {
            page: drawing.page.color.premultiplied(),
            back: padded_columns(next_from_previous.inverse()),
            size: targets::extent(picture),
            fading: step_seconds / effects.trail,
            hue_turn: (effects.rainbow * step_seconds).to_radians(),
        };
        let group = context.image_pass_group(&data, [picture, &previous]);
        context.fullscreen_pass(PassKind::Trail, 0, &next, &[&group]);
        self.spare = Some(previous);
        next
    }
}

/// Applies every effect but the trail. `source_offset` is added to each colour read from `source`.
pub fn apply_effects(
    context: &RenderContext,
    effects: &Effects,
    eye: &Eye,
    source: &wgpu::TextureView,
    source_offset: Vec4,
    target: &wgpu::TextureView,
) {
    let (size, tile) = match context.region.tile() {
        Some(tile) => (tile.picture_size.as_vec2(), tile.in_uv()),
        None => (targets::extent(target), Vec4::new(0.0, 0.0, 1.0, 1.0)),
    };
    let data = EffectsData {
        tile,
        page: source_offset,
        size,
        mirrors: effects.kaleidoscope.round(),
        mosaic: effects.mosaic * size.y / HEIGHT_POINTS,
        fringe: effects.fringe * size.y / HEIGHT_POINTS,
        hue_turn: (effects.hue % 360.0).to_radians() as f32,
        invert: effects.invert,
        vignette: effects.vignette,
        brightness: effects.brightness,
        // A domemaster has its front at the bottom.
        wedge_direction: if eye.is_dome() { 1.0 } else { -1.0 },
        ..Zeroable::zeroed()
    };
    let group = context.image_pass_group(&data, [source; 2]);
    context.fullscreen_pass(PassKind::Effects, EFFECTS_VARIANT, target, &[&group]);
}

/// Cross-fades two pictures of any size into `target`, and fades the result to black by `darkness`.
pub fn blend(
    context: &RenderContext,
    pictures: [&wgpu::TextureView; 2],
    second_weight: f32,
    darkness: f32,
    target: &wgpu::TextureView,
) {
    let data = EffectsData {
        size: targets::extent(target),
        second: second_weight,
        darkness,
        ..Zeroable::zeroed()
    };
    let group = context.image_pass_group(&data, pictures);
    context.fullscreen_pass(PassKind::Effects, BLEND_VARIANT, target, &[&group]);
}
