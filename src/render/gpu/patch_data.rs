//! The uniforms of the surface pass: the paint of each patch. Patches that are painted alike share
//! theirs, so that they can be drawn as instances.

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use glam::Vec4;

use super::pipeline_spec::ShaderFeatures;
use crate::engine::drawing::Drawing;
use crate::engine::drawing::media::{Coat, PatchPaint};
use crate::engine::look::{Color, Follows, MAX_COATS, Technique};
use crate::engine::scene::asset::{AlphaMode, Patch, PatchTexture};
use crate::engine::scene::{Material, PosedMesh};

/// Mirrors `SurfaceData` in `surface.wgsl`, which describes the fields. Its size is a multiple of
/// 256 bytes, the largest alignment that a dynamic offset may need.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SurfaceData {
    pub color: [f32; 4],
    pub own: [f32; 4],
    pub alpha: [f32; 4],
    pub style: [f32; 3],
    pub coat_count: u32,
    pub coats: [CoatData; MAX_COATS],
    pub paint: [u32; 4],
    padding: [[u32; 4]; 15],
}

/// Mirrors `Coat` in `surface.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CoatData {
    pub color: [f32; 4],
    pub dark: Vec4,
    pub lit: Vec4,
    pub tones: [f32; 4],
    pub pigment: [f32; 4],
    pub paper: Vec4,
    pub glaze: [u32; 2],
    pub mottle_frequency: f32,
    padding: u32,
}

/// Collects the contents of the surface pass's two buffers.
#[derive(Default)]
pub struct SurfacePacker {
    /// The page's paper, which a surface without coats shows.
    page_paper: Vec4,
    /// For each of the drawing's styles of paint, whether it is a wash.
    are_washes: Vec<bool>,
    pub surfaces: Vec<SurfaceData>,
    /// The premultiplied colours of every coat's glaze, in sequence.
    pub glaze_colors: Vec<Vec4>,
    /// The index in `surfaces` of each entry, by its bytes.
    surface_indices: HashMap<Box<[u8]>, u32>,
    /// The index in `glaze_colors` at which each glaze starts, by the bytes of its colours.
    glaze_starts: HashMap<Box<[u8]>, u32>,
}

/// Appends `items` to `all`, unless they are there already. Returns the index of the first.
fn add_once<T: Pod>(all: &mut Vec<T>, starts: &mut HashMap<Box<[u8]>, u32>, items: &[T]) -> u32 {
    let bytes: &[u8] = bytemuck::cast_slice(items);
    if let Some(&start) = starts.get(bytes) {
        return start;
    }
    let start = all.len() as u32;
    all.extend_from_slice(items);
    starts.insert(bytes.into(), start);
    start
}

impl SurfacePacker {
    pub fn new(drawing: &Drawing) -> Self {
        Self {
            page_paper: drawing.page.paper.packed(),
            are_washes: Vec::from_iter(
                drawing
                    .painting
                    .styles
                    .iter()
                    .map(|style| style.technique == Technique::Wash),
            ),
            ..Self::default()
        }
    }

    /// Adds the uniforms of one patch. Returns their index, and the texture that shows on the patch.
    pub fn add_patch<'a>(
        &mut self,
        posed: &PosedMesh,
        paint: &'a PatchPaint,
        patch: Option<&'a Patch>,
        material: Material,
        shows_inside: bool,
        unlit: f32,
    ) -> (u32, Option<&'a PatchTexture>) {
        let winding_sign = if shows_inside {
            posed.scene_from_mesh.matrix3.determinant().signum()
        } else {
            0.0
        };
        let patch = if paint.picture.is_some() { None } else { patch };
        // A model's texture only shows through a tint, or by its alpha.
        let is_tinted = paint.coats.iter().any(|coat| coat.tint + paint.tint > 0.0);
        let texture = match patch {
            Some(patch) if is_tinted || material.opacity.by_alpha > 0.0 => patch.texture.as_ref(),
            _ => paint.picture.as_ref(),
        };
        let model_color = match patch.and_then(|patch| patch.color) {
            Some(Color([red, green, blue, _])) => [red, green, blue, 1.0],
            None => [1.0, 1.0, 1.0, f32::from(texture.is_some())],
        };

        let unused_coat = CoatData {
            paper: self.page_paper,
            ..CoatData::zeroed()
        };
        let mut coats = [unused_coat; MAX_COATS];
        for (packed, coat) in coats.iter_mut().zip(&paint.coats) {
            *packed = self.add_coat(coat);
        }
        let data = SurfaceData {
            color: paint.color.0,
            own: model_color,
            alpha: [
                material.opacity.base,
                material.opacity.by_alpha,
                patch.map_or(0.0, texture_cutoff),
                unlit,
            ],
            style: [winding_sign, paint.tint, f32::from(texture.is_some())],
            coat_count: paint.coats.len() as u32,
            coats,
            paint: [
                paint.style_index.map_or(0, |index| index as u32 + 1),
                paint
                    .style_index
                    .is_some_and(|index| self.are_washes[index])
                    .into(),
                paint.shows_only_shadows.into(),
                0,
            ],
            padding: Zeroable::zeroed(),
        };
        (
            add_once(&mut self.surfaces, &mut self.surface_indices, &[data]),
            texture,
        )
    }

    /// Appends a coat's glaze colours, and returns its uniforms.
    fn add_coat(&mut self, coat: &Coat) -> CoatData {
        let colors: Vec<Vec4> = coat.glaze.0.iter().map(|it| it.premultiplied()).collect();
        let first_color = add_once(&mut self.glaze_colors, &mut self.glaze_starts, &colors);
        let last_color = first_color + colors.len() as u32 - 1;

        let settings = &coat.settings;
        let follows_view = f32::from(settings.by == Follows::View);
        CoatData {
            color: coat.color.0,
            dark: coat.glaze.at(0.0),
            lit: coat.glaze.at(1.0),
            tones: [coat.steps, settings.shift, settings.bleed, follows_view],
            pigment: [settings.alpha, settings.grain, coat.tint, settings.mottle],
            paper: coat.paper.packed(),
            glaze: [first_color, last_color],
            // It differs from object to object, and matters only with mottling.
            mottle_frequency: if settings.mottle > 0.0 {
                coat.mottle_frequency
            } else {
                0.0
            },
            padding: 0,
        }
    }
}

/// The alpha of a patch's texture at which the file cuts it out, or 0 if it does not.
fn texture_cutoff(patch: &Patch) -> f32 {
    match patch.alpha.mode {
        AlphaMode::Mask { cutoff } => (cutoff / patch.alpha.factor).min(1.0),
        AlphaMode::Opaque | AlphaMode::Blend => 0.0,
    }
}

/// The least variant of the shader that can draw `paint` with this `texture`.
pub fn features_for(
    paint: &PatchPaint,
    texture: Option<&PatchTexture>,
    drawing: &Drawing,
) -> ShaderFeatures {
    // Paint takes its light from the guide, so its coats need lights only for glazes of their own.
    let needs_light = |coat: &Coat| {
        paint.style_index.is_none() || coat.glaze.0.iter().any(|it| *it != coat.glaze.0[0])
    };
    let is_rich = |coat: &Coat| {
        coat.glaze.0.len() > 2
            || coat.settings.mottle > 0.0
            || coat.paper.pin.is_some()
            || (needs_light(coat) && !drawing.lighting.separate_lights.is_empty())
    };
    let coats = &paint.coats;
    if drawing.page.is_rich() || coats.len() > 1 || coats.iter().any(is_rich) {
        ShaderFeatures::Rich
    } else if texture.is_some() || coats.iter().any(|coat| coat.settings.by == Follows::View) {
        ShaderFeatures::Standard
    } else {
        ShaderFeatures::Plain
    }
}
