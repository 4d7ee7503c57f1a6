//! Modifiers vary a stroke's width, alpha, offset and colour along it, in the manner of Freestyle.
//!
//! Each one measures an input at every sample, such as depth or curvature, and maps it through
//! curves.

use glam::{Vec2, Vec4};

use super::Pen;
use super::sample::SampledStroke;
use crate::base::random;
use crate::engine::look::{Color, Input, Modifier};

/// The radius of a bend whose curvature input is 0.5, in points.
const HALF_CURVATURE_RADIUS: f32 = 60.0;
/// Curvature is measured over this many samples on each side.
const CURVATURE_SAMPLES: isize = 4;

/// The combined effect of a pen's modifiers on one sample.
#[derive(Clone, Copy)]
pub struct ModifierEffect {
    /// Multiplies the width.
    pub width: f32,
    /// Multiplies the alpha.
    pub alpha: f32,
    /// Is added to the offset, in points.
    pub offset: f32,
    /// Replaces the brush's colour.
    pub color: Color,
}

impl ModifierEffect {
    /// Applies one more modifier, for an `input` that runs from 0 to 1 over the modifier's range.
    fn apply(&mut self, modifier: &Modifier, input: f32) {
        if let Some(profile) = &modifier.width {
            self.width *= profile.at(input);
        }
        if let Some(profile) = &modifier.alpha {
            self.alpha *= profile.at(input);
        }
        if let Some(profile) = &modifier.offset {
            self.offset += profile.at(input);
        }
        if let Some(ramp) = &modifier.color {
            // The ramp's colour is premultiplied. It tints the stroke, and leaves its opacity
            // alone.
            let over = ramp.at(input);
            let under = Vec4::from(self.color.0);
            self.color = Color((over + under * (1.0 - over.w)).with_w(under.w).into());
        }
    }
}

impl Pen {
    /// The effect that changes nothing.
    pub(super) fn unmodified(&self) -> ModifierEffect {
        ModifierEffect {
            width: 1.0,
            alpha: 1.0,
            offset: 0.0,
            color: self.brush.color,
        }
    }

    /// The effect on each sample of `stroke`. Empty if the pen has no modifiers and no tint.
    pub(super) fn modifier_effects(&self, stroke: SampledStroke) -> Vec<ModifierEffect> {
        if self.modifiers.is_empty() && !self.is_tinted() {
            return Vec::new();
        }
        let mut effects = vec![self.unmodified(); stroke.samples.len()];
        if self.is_tinted() {
            self.apply_tint(stroke.samples, &mut effects);
        }
        // Squigglevision cycles through versions of a stroke, called variants. Each has its own noise.
        let variant_seed = random::mix(self.brush.seed as u64, self.stamp.variant);
        for (index, modifier) in self.modifiers.iter().enumerate() {
            let seed = random::mix(variant_seed, index as u64);
            let inputs = self.modifier_inputs(modifier, stroke, seed);
            let [from, to] = modifier.range.map(|bound| bound as f32);
            for (effect, input) in effects.iter_mut().zip(inputs) {
                effect.apply(modifier, (input - from) / (to - from));
            }
        }
        effects
    }

    /// The input of a modifier at each sample.
    fn modifier_inputs(&self, modifier: &Modifier, stroke: SampledStroke, seed: u64) -> Vec<f32> {
        let samples = stroke.samples;
        let indices = 0..samples.len();
        let inputs: Vec<f32> = match modifier.by {
            Input::Along => indices.map(|i| samples[i].stroke_position.along).collect(),
            Input::Depth => indices.map(|i| samples[i].scene_depth).collect(),
            Input::Light => indices.map(|i| samples[i].brightness).collect(),
            Input::Curvature => indices.map(|i| curvature_input(stroke, i)).collect(),
            Input::Direction => {
                // The angle is negated because the picture's y runs down.
                let nib = Vec2::from_angle(-modifier.angle.to_radians());
                let across_nib = |i: usize| nib.dot(stroke.right_normal(i, 1)).abs();
                indices.map(across_nib).collect()
            }
            Input::Noise => {
                // The noise repeats with the line's period, which may hold several of the brush's.
                let cells = (self.line_period / modifier.length).round();
                let brush_repeats = f64::from((self.line_period / self.brush.period).round());
                let noise = |i: usize| {
                    let line_phase = (samples[i].phase_out / brush_repeats).rem_euclid(1.0) as f32;
                    random::value_noise(seed, [line_phase * cells, 0.0], cells as u32)
                };
                indices.map(noise).collect()
            }
        };
        stroke.box_blur(&inputs, blur_radius(modifier.by))
    }
}

/// The samples on each side over which an input is blurred, so that it does not jump at a corner, a
/// seam or an edge of the mesh.
fn blur_radius(input: Input) -> isize {
    match input {
        Input::Along | Input::Depth => 0,
        Input::Direction => 1,
        Input::Noise => 2,
        Input::Curvature => 3,
        Input::Light => 5,
    }
}

/// The curvature on screen at a sample, mapped so that 0 is straight and 1 is infinitely sharp.
fn curvature_input(stroke: SampledStroke, index: usize) -> f32 {
    let before = stroke.chord(index, -CURVATURE_SAMPLES, 0);
    let after = stroke.chord(index, 0, CURVATURE_SAMPLES);
    let angle = before.perp_dot(after).atan2(before.dot(after)).abs();
    let mean_length = before.length().midpoint(after.length()).max(1.0);
    let curvature = HALF_CURVATURE_RADIUS * angle / mean_length;
    curvature / (1.0 + curvature)
}
