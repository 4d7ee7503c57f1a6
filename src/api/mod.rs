//! The public library. [`Sources`] opens a [`Player`], which computes each [`Frame`], and a
//! [`Renderer`] turns frames into pixels.
//!
//! Everything public here is a stable API. So it exposes none of the crate's internal types, and no
//! dependency's types except wgpu's.

mod error;
mod frame;
#[cfg(fuzzing)]
pub mod fuzzing;
mod geometry;
mod player;
mod renderer;
mod script_thread;

pub use crate::render::vector::FinishedStroke;
pub use error::Error;
pub use frame::{BrushPath, Frame, View};
pub use geometry::{TriangleMesh, ViewProjection, Viewpoint};
pub use player::{Player, Sources};
pub use renderer::{Picture, Renderer};
