//! Turns parameterized paths and marks into the strokes of a drawing (Kalnins §3.1).
//!
//! A [`Pen`] is a brush that is ready to draw. Its strokes pass through these stages:
//!
//! 1. `lines` samples a path, or `marks` samples hatching and sketches, which gives a baseline.
//! 2. `baseline` makes that one stroke, or many if the brush has an `offset_list`.
//! 3. `construction` cuts strokes at corners, straightens them and makes them overshoot.
//! 4. `vertices` applies tapers, pressure, `tint` and `modifiers`, and emits the points that are
//!    rendered.

mod baseline;
mod construction;
mod lines;
mod markov;
mod marks;
mod modifiers;
mod noise;
mod offset_list;
mod overlay;
mod pen;
mod prototype;
mod sample;
mod spline;
mod tint;
mod vertices;
mod weights;

pub use lines::{LineOwner, draw_lines};
pub use markov::MarkovModel;
pub use marks::{draw_marks, draw_tick};
pub use overlay::{OverlayPainter, VectorText};
pub use pen::{Pen, Stamp, StrokeLayer};
pub use weights::{LineWeight, LineWeights};

#[cfg(test)]
mod tests;
