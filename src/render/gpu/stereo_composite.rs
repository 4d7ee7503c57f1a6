//! Joins the pictures of two eyes into one: as two panels, interlaced, or as an anaglyph.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec2, Vec2};

use super::context::RenderContext;
use super::{OutputParams, PassKind, targets};
use crate::engine::display::StereoLayout;
use crate::engine::look::StereoMode;

// The values of `LAYOUT` in `stereo_composite.wgsl`.
const PANELS_VARIANT: u32 = 0;
const INTERLACED_VARIANT: u32 = 1;
const ANAGLYPH_VARIANT: u32 = 2;

/// Mirrors `Job` in `stereo_composite.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CompositeData {
    pub panel: Vec2,
    pub second: Vec2,
    pub stripes: IVec2,
    pub corner: IVec2,
    pub stripe: i32,
    padding: i32,
}

/// Draws both `eyes` into `target`. When interlaced, the monitor's even rows or columns show the
/// first eye.
pub fn composite(
    context: &RenderContext,
    layout: StereoLayout,
    eyes: [&wgpu::TextureView; 2],
    output: OutputParams,
    target: &wgpu::TextureView,
) {
    let (variant, interlace_axis) = match layout.mode {
        StereoMode::Rows => (INTERLACED_VARIANT, IVec2::Y),
        StereoMode::Columns => (INTERLACED_VARIANT, IVec2::X),
        StereoMode::Anaglyph => (ANAGLYPH_VARIANT, IVec2::ZERO),
        _ => (PANELS_VARIANT, IVec2::ZERO),
    };
    let target_size = targets::size_of_view(target);
    let panel_size = layout.panel_size(target_size);
    let data = CompositeData {
        panel: panel_size.as_vec2(),
        second: (UVec2::from(target_size) - panel_size).as_vec2(),
        stripes: interlace_axis,
        corner: output.monitor_origin,
        stripe: output.supersampling as i32,
        padding: 0,
    };
    let group = context.image_pass_group(&data, eyes);
    context.fullscreen_pass(PassKind::StereoComposite, variant, target, &[&group]);
}
