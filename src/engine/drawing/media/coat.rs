//! Basecoats. Every kind is one colour with a ramp glazed over it. `surface.wgsl` draws them.

use glam::Vec4;

use super::Paper;
use crate::engine::look::{self, Basecoat, Color, Ramp, Shading};

const CLEAR: Color = Color([0.0; 4]);
/// Gooch and others (1998) mix blue into the far side and yellow into the near one.
const COOL_TO_WARM: [Color; 2] = [Color([0.05, 0.2, 0.62, 0.8]), Color([1.0, 0.8, 0.35, 0.4])];

/// All the paint on one patch.
pub struct Paint {
    /// The object's colour, and the share of the model's own in it.
    pub color: Color,
    pub tint: f32,
    pub coats: Vec<Coat>,
}

pub struct Coat {
    pub settings: Basecoat,
    pub color: Color,
    /// The share of the model's own colours in `color`.
    pub tint: f32,
    /// From dark to lit.
    pub glaze: Ramp,
    /// The number of tones that are taken from the glaze, or 0 to blend it.
    pub steps: f32,
    pub paper: Paper,
}

impl Coat {
    /// Of the coats that shade, only the lowest brings the object's colour, or it would cover the others.
    pub fn new(settings: Basecoat, object: &look::Object, is_lowest: bool, paper: Paper) -> Self {
        let (own_glaze, own_steps) = match settings.shading {
            Shading::Flat | Shading::Textured => ([CLEAR; 2], 0.0),
            Shading::Smooth => ([object.shade, CLEAR], 0.0),
            Shading::Toon => ([object.shade, CLEAR], object.bands.round()),
            Shading::CoolWarm => (COOL_TO_WARM, 0.0),
        };
        let is_stepped = matches!(settings.shading, Shading::Flat | Shading::Toon);
        let (glaze, steps) = match settings.ramp.clone() {
            Some(ramp) if is_stepped && ramp.0.len() > 1 => (ramp.clone(), ramp.0.len() as f32),
            Some(ramp) => (ramp, 0.0),
            None => (Ramp(own_glaze.into()), own_steps),
        };
        let (color, tint) = match settings.color {
            color if settings.shading == Shading::Textured => (color.unwrap_or(object.color), 1.0),
            Some(color) => (color, 0.0),
            None if settings.ramp.is_none() && (is_lowest || settings.shading == Shading::Flat) => {
                (object.color, object.tint)
            }
            None => (CLEAR, 0.0),
        };
        Self {
            settings,
            color,
            tint,
            glaze,
            steps,
            paper,
        }
    }

    /// Premultiplied, on paper without tooth. `place` runs along the glaze, and `own` is the model's colour.
    pub fn pigment(&self, place: f32, own: Option<Vec4>) -> Vec4 {
        let color = Vec4::from(self.color.0);
        let color = own.map_or(color, |own| color.lerp(own, self.tint).with_w(color.w));
        let glaze = self.glaze.at(place);
        (glaze + Color(color.into()).premultiplied() * (1.0 - glaze.w)) * self.settings.alpha
    }
}
