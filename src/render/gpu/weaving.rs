//! Joins the pictures of two eyes into one.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec2, Vec2};

use super::plate::Studio;
use super::shaders::Pass;
use super::{Delivery, targets};
use crate::engine::display::Layout;
use crate::engine::look::StereoMode;

/// `weave.wgsl` has its twin.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct WeaveData {
    panel: Vec2,
    second: Vec2,
    stripes: IVec2,
    corner: IVec2,
    stripe: i32,
    padding: i32,
}

/// The monitor's even rows and columns show the first eye.
pub fn weave(
    studio: &Studio,
    layout: Layout,
    eyes: [&wgpu::TextureView; 2],
    delivery: Delivery,
    target: &wgpu::TextureView,
) {
    let size = targets::size_of_view(target);
    let (variant, stripes) = match layout.mode {
        StereoMode::Rows => (1, IVec2::Y),
        StereoMode::Columns => (1, IVec2::X),
        StereoMode::Anaglyph => (2, IVec2::ZERO),
        _ => (0, IVec2::ZERO),
    };
    let panel = layout.panel(size);
    let data = WeaveData {
        panel: panel.as_vec2(),
        second: (UVec2::from(size) - panel).as_vec2(),
        stripes,
        corner: delivery.corner,
        stripe: delivery.stripe as i32,
        padding: 0,
    };
    studio.cover(
        Pass::Weave,
        variant,
        target,
        &[&studio.job(bytemuck::bytes_of(&data), eyes)],
    );
}
