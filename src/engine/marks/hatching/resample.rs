//! Gives a stroke as many vertices as its length on screen needs.
//!
//! The vertices keep a fixed distance on screen from the nearer end, so they slide along the stroke
//! as it grows, and new ones come in at its middle. Its tapers therefore never change in a jump.

use crate::engine::marks::stroke_set::StrokeVertex;
use crate::engine::mesh::Face;

/// A segment may cut the corner of a curved stroke by this many points.
const MAX_SAG_PT: f32 = 0.15;
/// A stroke needs four segments for its two tapers, unless they would be shorter than this, in points.
const MIN_STEP_PT: f32 = 3.5;
/// The most segments on each half of a stroke.
const MAX_HALF_STEPS: f32 = 64.0;
/// No segment at the middle is shorter than this many steps.
const MIN_MIDDLE_STEPS: f32 = 0.3;

/// The vertices of one stroke in one view. The lists are parallel.
#[derive(Default)]
pub struct ResampledStroke {
    pub vertices: Vec<StrokeVertex>,
    pub faces: Vec<Face>,
    /// How far along the stroke each vertex lies, from 0 to 1.
    pub fractions: Vec<f32>,
}

/// The length of one stroke in one view, in points.
#[derive(Clone, Copy)]
pub struct StrokeLength {
    pub on_screen: f32,
    /// As it would be without foreshortening.
    pub in_space: f32,
}

/// The length of a segment, as a fraction of a stroke that bends by `angle` radians.
#[inline]
pub fn step_fraction(length: StrokeLength, angle: f32, max_step_pt: f32) -> f32 {
    // A chord of length c on an arc of radius r sags by c² / 8r. Foreshortening does not hide that:
    // the chord would sink into its surface.
    let for_bend = (8.0 * MAX_SAG_PT / (length.in_space * angle)).sqrt();
    let length = length.on_screen;
    let for_tapers = (max_step_pt / length).min(for_bend).min(0.25);
    for_tapers
        .max((MIN_STEP_PT / length).min(0.5))
        .max(0.5 / MAX_HALF_STEPS)
}

impl ResampledStroke {
    /// Resamples the stroke that was laid as `vertices`, with segments of the fraction `step`. A
    /// straight stroke has just its two ends. Any other keeps its own vertices if it needs them all.
    pub fn fill(&mut self, vertices: &[StrokeVertex], faces: &[Face], step: f32) {
        self.vertices.clear();
        self.faces.clear();
        self.fractions.clear();
        let last = vertices.len() - 1;
        if last > 1 && step * last as f32 <= 1.0 {
            self.vertices.extend_from_slice(vertices);
            self.faces.extend_from_slice(faces);
            self.fractions
                .extend((0..vertices.len()).map(|i| i as f32 / last as f32));
            return;
        }

        let half_count = (0.5 / step - MIN_MIDDLE_STEPS / 2.0) as u32 + 1;
        self.fractions
            .extend((0..half_count).map(|i| i as f32 * step));
        let middle_gap = 1.0 - 2.0 * (half_count - 1) as f32 * step;
        if middle_gap > (1.0 + MIN_MIDDLE_STEPS) * step {
            self.fractions.push(0.5);
        }
        self.fractions
            .extend((0..half_count).rev().map(|i| 1.0 - i as f32 * step));

        for &fraction in &self.fractions {
            let position = fraction * last as f32;
            let index = (position as usize).min(last - 1);
            let within = position - index as f32;
            self.vertices
                .push(vertices[index].lerp(&vertices[index + 1], within));
            self.faces.push(faces[index + usize::from(within > 0.5)]);
        }
    }
}
