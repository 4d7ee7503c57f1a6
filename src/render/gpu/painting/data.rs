//! The uniforms of the painting passes.

use bytemuck::{Pod, Zeroable};
use glam::Vec4;

use crate::engine::drawing::Drawing;
use crate::engine::drawing::media::MAX_PAINT_STYLES;
use crate::engine::look::{Color, PaintStyle, Technique};

const SKY_COLORS: usize = 8;
const MAX_PALETTE_COLORS: usize = 8;
/// The `technique` of the table's last entry, which stands for no paint.
const UNPAINTED: u32 = 6;

/// Mirrors `PaintTable` in `painting.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PaintTableData {
    pub sky: [Vec4; SKY_COLORS],
    pub page_style: u32,
    pub margin: f32,
    pub is_wide: u32,
    padding: u32,
    pub styles: [PaintStyleData; MAX_PAINT_STYLES + 1],
}

/// Mirrors `PaintStyle` in `painting.wgsl`. The settings of `paint` describe the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PaintStyleData {
    pub shade: [f32; 4],
    pub sunlight: [f32; 4],
    pub haze: [f32; 4],
    pub palette: [[u8; 4]; MAX_PALETTE_COLORS],
    pub palette_size: u32,
    pub technique: u32,
    pub size: f32,
    pub softness: f32,
    pub contact: f32,
    pub haze_distance: f32,
    pub variation: f32,
    pub detail: f32,
    pub wobble: f32,
    pub grain: f32,
    pub density: f32,
    pub edge_darkening: f32,
    pub blooms: f32,
    pub bleed: f32,
    pub gaps: f32,
    pub dry_brush: f32,
    pub impasto: f32,
    pub smudge: f32,
    padding: [u32; 2],
}

impl PaintStyleData {
    fn new(style: &PaintStyle) -> Self {
        let colors: &[Color] = style.palette.as_ref().map_or(&[], |palette| &palette.0);
        let mut palette = [[0; 4]; MAX_PALETTE_COLORS];
        for (packed, color) in palette.iter_mut().zip(colors) {
            *packed = color.0.map(|channel| (255.0 * channel).round() as u8);
        }
        Self {
            shade: style.shade.0,
            sunlight: style.sunlight.0,
            haze: style.haze.0,
            palette,
            palette_size: colors.len().min(MAX_PALETTE_COLORS) as u32,
            technique: style.technique as u32,
            size: style.size,
            softness: style.softness,
            contact: style.contact,
            haze_distance: style.haze_distance,
            variation: style.variation,
            detail: style.detail,
            wobble: style.wobble,
            grain: style.grain,
            density: style.density,
            edge_darkening: style.edge_darkening,
            blooms: style.blooms,
            bleed: style.bleed,
            gaps: style.gaps,
            dry_brush: style.dry_brush,
            impasto: style.impasto,
            smudge: style.smudge,
            padding: [0; 2],
        }
    }
}

impl PaintTableData {
    pub fn new(drawing: &Drawing) -> Self {
        let painting = &drawing.painting;
        let mut table = Self::zeroed();
        for packed in &mut table.styles {
            packed.technique = UNPAINTED;
        }
        for (packed, style) in table.styles.iter_mut().zip(&painting.styles) {
            *packed = PaintStyleData::new(style);
        }
        if let Some(sky) = &painting.sky {
            // A transparent page has no sky.
            let page_alpha = drawing.page.color.0[3];
            table.sky = std::array::from_fn(|index| {
                page_alpha * sky.at(index as f32 / (SKY_COLORS - 1) as f32)
            });
        }
        // A wash leaves a bare page as it is, but must be able to stray onto it.
        let first_wash = painting
            .styles
            .iter()
            .position(|style| style.technique == Technique::Wash);
        table.page_style = painting
            .page_style
            .or(first_wash)
            .unwrap_or(MAX_PAINT_STYLES) as u32;
        table.margin = painting.margin;
        table.is_wide = drawing.eye.wide_projection.is_some().into();
        table
    }
}
