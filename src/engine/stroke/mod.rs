//! Turns parameterized paths and marks into strokes (Kalnins §3.1).
//!
//! A path becomes a row of stations. A figure may turn that into many strokes. Each is straightened
//! and run past its ends, varied by modifiers, and inked.

mod baseline;
mod construction;
mod figure;
mod hand;
mod ink;
mod markov;
mod marks;
mod modifiers;
mod overlay;
mod pen;
mod spline;
mod station;
mod wave;

use crate::engine::drawing::{Drawing, Medium, StrokePoint};
pub use baseline::{LineOwner, draw_strand};
pub use markov::Markov;
pub use marks::draw_marks;
pub use overlay::{Lettering, Overlay};
pub use pen::{Layer, Pen};

#[cfg(test)]
mod tests;
