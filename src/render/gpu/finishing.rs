//! Dissolves, trails and effects, and the enlarging and darkening of a finished picture.

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, Mat3, Vec2, Vec4, vec2};

use super::plate::Studio;
use super::shaders::Pass;
use super::{optics, targets};
use crate::engine::camera::{Eye, HEIGHT_POINTS};
use crate::engine::drawing::Drawing;
use crate::engine::look::Effects;

/// Eight bits could not hold how little a long trail fades in one frame.
pub const TRAIL_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

/// `trail.wgsl` has its twin.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct TrailData {
    page: Vec4,
    back: [Vec4; 3],
    size: Vec2,
    fading: f32,
    hue_turn: f32,
}

/// `effects.wgsl` has its twin.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct EffectsData {
    page: Vec4,
    size: Vec2,
    second: f32,
    darkness: f32,
    mirrors: f32,
    mosaic: f32,
    fringe: f32,
    hue_turn: f32,
    invert: f32,
    vignette: f32,
    brightness: f32,
    wedge_way: f32,
}

/// What one eye has seen of late.
#[derive(Default)]
pub struct Trail {
    /// With the number of its frame.
    latest: Option<(u64, wgpu::TextureView)>,
    spare: Option<wgpu::TextureView>,
}

impl Trail {
    pub fn after(
        &mut self,
        studio: &Studio,
        drawing: &Drawing,
        effects: &Effects,
        drawn: &wgpu::TextureView,
    ) -> wgpu::TextureView {
        let (frame, step, [width, height]) = (
            drawing.finishing.frame,
            drawing.finishing.step,
            targets::size_of_view(drawn),
        );
        if let Some((_, same)) = self.latest.as_ref().filter(|(known, _)| *known == frame) {
            return same.clone();
        }
        let blank = || {
            let usage = wgpu::TextureUsages::TEXTURE_BINDING;
            targets::texture(&studio.gpu, [width, height, 1], TRAIL_FORMAT, 1, usage)
                .create_view(&Default::default())
        };
        let next = self
            .spare
            .take()
            .filter(|spare| targets::extent(spare) == targets::extent(drawn))
            .unwrap_or_else(blank);
        let old = self
            .latest
            .replace((frame, next.clone()))
            .map_or_else(blank, |(_, old)| old);
        // The picture's y runs down.
        let drift = DVec2::from(effects.drift).as_vec2() * vec2(1.0, -1.0) / HEIGHT_POINTS;
        let onward = Mat3::from_scale_angle_translation(
            Vec2::splat((effects.zoom * step).exp2()),
            -(effects.turn * step).to_radians(),
            drift * step,
        );
        let data = TrailData {
            page: drawing.ground.background.premultiplied(),
            back: optics::columns(onward.inverse()),
            size: targets::extent(drawn),
            fading: step / effects.trail,
            hue_turn: (effects.rainbow * step).to_radians(),
        };
        studio.cover(
            Pass::Trail,
            0,
            &next,
            &[&studio.job(bytemuck::bytes_of(&data), [drawn, &old])],
        );
        self.spare = Some(old);
        next
    }
}

impl Studio {
    /// `source` holds how the picture differs from `page`.
    pub fn apply(
        &self,
        effects: &Effects,
        eye: &Eye,
        source: &wgpu::TextureView,
        page: Vec4,
        target: &wgpu::TextureView,
    ) {
        let (
            size,
            &Effects {
                invert,
                vignette,
                brightness,
                ..
            },
        ) = (targets::extent(target), effects);
        let data = EffectsData {
            mirrors: effects.kaleidoscope.round(),
            // A domemaster has its front at the bottom.
            wedge_way: if eye.is_dome() { 1.0 } else { -1.0 },
            mosaic: effects.mosaic * size.y / HEIGHT_POINTS,
            fringe: effects.fringe * size.y / HEIGHT_POINTS,
            hue_turn: (effects.hue % 360.0).to_radians() as f32,
            page,
            size,
            invert,
            vignette,
            brightness,
            ..Zeroable::zeroed()
        };
        self.cover(
            Pass::Effects,
            0,
            target,
            &[&self.job(bytemuck::bytes_of(&data), [source; 2])],
        );
    }

    /// The pictures may have any size. `second` is the share of that one, and `darkness` that of black.
    pub fn mix(
        &self,
        pictures: [&wgpu::TextureView; 2],
        second: f32,
        darkness: f32,
        target: &wgpu::TextureView,
    ) {
        let data = EffectsData {
            size: targets::extent(target),
            second,
            darkness,
            ..Zeroable::zeroed()
        };
        self.cover(
            Pass::Effects,
            1,
            target,
            &[&self.job(bytemuck::bytes_of(&data), pictures)],
        );
    }
}
