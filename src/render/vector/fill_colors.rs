//! The models' own colours in vector fills. Textures and vertex colours are reduced to a small palette.

use std::collections::BTreeMap;

use glam::{DVec4, U8Vec3, U8Vec4, Vec3, Vec4};

use crate::engine::drawing::Surface;
use crate::engine::look::Color;
use crate::engine::mesh::{Face, FacePaint};
use crate::engine::scene::SurfaceColors;
use crate::engine::scene::asset::{AlphaMode, Patch};

/// The most colours of one patch.
const MAX_COLORS: usize = 24;
/// Colours that are nearer than this in sRGB, from 0 to 1, are drawn as one.
const MERGE_DISTANCE: f32 = 0.09;
/// A colour with this many samples has the full claim to a place in the palette. Rarer ones are mostly
/// blends at the edges between others.
const FULL_CLAIM_SAMPLES: usize = 32;

/// An sRGB colour with 64 levels in each channel.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct OwnColor([u8; 3]);

impl OwnColor {
    const MAX_LEVEL: f32 = 63.0;

    /// The colour at a `position` on the mesh. `None` if the face has no texture and no vertex colours.
    pub fn at(surface: &Surface, face: Face, position: Vec3) -> Option<Self> {
        let mesh = &surface.posed.mesh;
        let paint = mesh.paint.get(face.0 as usize)?;
        let patch = surface.patches.get(paint.patch as usize);
        let has_texture = patch.is_some_and(|patch| patch.texture.is_some());
        if !has_texture && paint.colors == [FacePaint::NO_COLOR; 3] {
            return None;
        }
        let color = SurfaceColors {
            mesh,
            palette: surface,
        }
        .on_face(face, position);
        Some(Self((color * Self::MAX_LEVEL).round().as_u8vec3().into()))
    }

    pub fn to_vec3(self) -> Vec3 {
        U8Vec3::from(self.0).as_vec3() / Self::MAX_LEVEL
    }

    fn distance(self, other: Self) -> f32 {
        self.to_vec3().distance(other.to_vec3())
    }

    pub fn nearest_in(self, palette: &[Self]) -> Self {
        let nearest = palette
            .iter()
            .min_by(|&&a, &&b| self.distance(a).total_cmp(&self.distance(b)));
        nearest.copied().unwrap_or(self)
    }
}

/// Picks colours from a histogram by farthest-point sampling, from the commonest on.
///
/// Unlike the usual quantizers it does not average, so the few colours of a palette texture stay exact,
/// and a rare one such as an eye's is not lost.
pub fn palette(histogram: &BTreeMap<OwnColor, usize>) -> Vec<OwnColor> {
    let mut distances = vec![f32::MAX; histogram.len()];
    let mut palette = Vec::new();
    let mut next = histogram
        .iter()
        .max_by_key(|(_, count)| **count)
        .map(|(&color, _)| color);
    while let Some(chosen) = next.take()
        && palette.len() < MAX_COLORS
    {
        palette.push(chosen);
        let mut best_score = 0.0;
        for ((&color, &count), distance) in histogram.iter().zip(&mut distances) {
            *distance = distance.min(color.distance(chosen));
            let score = *distance * count.min(FULL_CLAIM_SAMPLES) as f32;
            if *distance > MERGE_DISTANCE && score > best_score {
                best_score = score;
                next = Some(color);
            }
        }
    }
    palette
}

/// The patch's colour multiplied by the mean of its texture, or `None` if it has neither.
pub fn mean_color(patch: &Patch) -> Option<Vec4> {
    let color = patch.color.map(|Color(color)| Vec4::from(color));
    let Some(texture) = &patch.texture else {
        return color;
    };
    // Texels that do not show are often black, so each counts by its alpha.
    let mut sum = DVec4::ZERO;
    for &image::Rgba(texel) in texture.picture.pixels() {
        let texel = U8Vec4::from(texel).as_dvec4() / 255.0;
        let weight = if patch.alpha.mode == AlphaMode::Opaque {
            1.0
        } else {
            texel.w
        };
        sum += weight * texel.with_w(1.0);
    }
    let mean = (sum / sum.w.max(f64::EPSILON)).as_vec4();
    Some(color.map_or(mean, |color| color * mean))
}
