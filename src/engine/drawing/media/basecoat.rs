//! Basecoats. Every kind is one colour with a ramp glazed over it. `surface.wgsl` draws them.

use glam::Vec4;

use super::Paper;
use crate::engine::look::{self, Basecoat, Color, Ramp, Shading};
use crate::engine::scene::asset::PatchTexture;

const CLEAR: Color = Color([0.0; 4]);
/// Gooch and others (1998) mix blue into the dark side and yellow into the lit one.
const COOL_TO_WARM: [Color; 2] = [Color([0.05, 0.2, 0.62, 0.8]), Color([1.0, 0.8, 0.35, 0.4])];
/// The number of steps that stands for a smooth blend.
const UNSTEPPED: f32 = 0.0;

/// All the paint on one patch of an object.
pub struct PatchPaint {
    /// The colour that the look gives the object.
    pub color: Color,
    /// How much of the model's own colour is mixed into `color`, from 0 to 1.
    pub tint: f32,
    /// It takes the place of the model's own colour and texture.
    pub picture: Option<PatchTexture>,
    /// From the lowest up.
    pub coats: Vec<Coat>,
    /// The index of its style in the drawing's `Painting`, if it is painted.
    pub style_index: Option<usize>,
    pub shows_only_shadows: bool,
}

impl PatchPaint {
    pub fn without_coats(color: Color) -> Self {
        Self {
            color,
            tint: 0.0,
            picture: None,
            coats: Vec::new(),
            style_index: None,
            shows_only_shadows: false,
        }
    }

    pub fn invisible() -> Self {
        Self::without_coats(Color([0.0; 4]))
    }
}

/// One basecoat on one patch, with its kind of shading resolved to a colour and a glaze.
pub struct Coat {
    pub settings: Basecoat,
    pub color: Color,
    /// How much of the model's own colour is mixed into `color`, from 0 to 1.
    pub tint: f32,
    /// The ramp that is laid over `color`, from dark to lit.
    pub glaze: Ramp,
    /// The number of flat tones that are taken from the glaze, or 0 to blend it.
    pub steps: f32,
    pub paper: Paper,
    /// The factor on the frequency of the mottling, whose blotches are otherwise in scene radii.
    pub mottle_frequency: f32,
}

impl Coat {
    /// `point_length` is the length in the scene of one point on the object, in the opening view.
    pub fn new(
        settings: Basecoat,
        object: &look::Object,
        is_lowest: bool,
        paper: Paper,
        point_length: f32,
    ) -> Self {
        /// In a scene with a larger radius on screen, blotches keep the size that they have at this.
        const MAX_MOTTLED_RADIUS_PT: f32 = 1500.0;
        let (glaze, steps) = glaze_and_steps(&settings, object);
        let (color, tint) = color_and_tint(&settings, object, is_lowest);
        Self {
            settings,
            color,
            tint,
            glaze,
            steps,
            paper,
            mottle_frequency: (MAX_MOTTLED_RADIUS_PT * point_length).recip().max(1.0),
        }
    }

    /// The coat's premultiplied colour on smooth paper, at `glaze_position` along its glaze.
    pub fn pigment(&self, glaze_position: f32, model_color: Option<Vec4>) -> Vec4 {
        let mut color = Vec4::from(self.color.0);
        if let Some(model_color) = model_color {
            color = color.lerp(model_color, self.tint).with_w(color.w);
        }
        let under = Color(color.into()).premultiplied();
        let glaze = self.glaze.at(glaze_position);
        (glaze + under * (1.0 - glaze.w)) * self.settings.alpha
    }
}

/// The basecoat's own ramp if it has one, and otherwise the one that its kind of shading implies.
fn glaze_and_steps(settings: &Basecoat, object: &look::Object) -> (Ramp, f32) {
    if let Some(ramp) = &settings.ramp {
        let is_stepped = matches!(settings.shading, Shading::Flat | Shading::Toon);
        let steps = if is_stepped && ramp.0.len() > 1 {
            ramp.0.len() as f32
        } else {
            UNSTEPPED
        };
        return (ramp.clone(), steps);
    }
    let (colors, steps) = match settings.shading {
        Shading::Flat | Shading::Textured => ([CLEAR; 2], UNSTEPPED),
        Shading::Smooth => ([object.shade, CLEAR], UNSTEPPED),
        Shading::Toon => ([object.shade, CLEAR], object.bands.round()),
        Shading::CoolWarm => (COOL_TO_WARM, UNSTEPPED),
    };
    (Ramp(colors.into()), steps)
}

fn color_and_tint(settings: &Basecoat, object: &look::Object, is_lowest: bool) -> (Color, f32) {
    if settings.shading == Shading::Textured {
        return (settings.color.unwrap_or(object.color), 1.0);
    }
    // Of the coats that shade, only the lowest brings the object's colour, or it would cover the
    // others.
    let takes_object_color =
        settings.ramp.is_none() && (is_lowest || settings.shading == Shading::Flat);
    match settings.color {
        Some(color) => (color, 0.0),
        None if takes_object_color => (object.color, object.tint),
        None => (CLEAR, 0.0),
    }
}
