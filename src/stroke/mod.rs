//! Turns parameterized paths and marks into strokes (Kalnins §3.1), and holds a frame's `Drawing`.
//!
//! A path becomes a row of stations. A figure may turn that into many strokes. Each is straightened
//! and run past its ends, varied by modifiers, and inked.

mod baseline;
mod construction;
mod drawing;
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

pub use baseline::{Bearer, draw_strand};
pub use drawing::{Drawing, Finishing, Ground, Medium, StrokePoint, Surface};
pub use markov::Markov;
pub use marks::draw_marks;
pub use overlay::{Lettering, Overlay};
pub use pen::{Layer, Pen};

#[cfg(test)]
mod tests;
