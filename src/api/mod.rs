//! The library. All that is public here is promised for good, so it shows no type of the crate's
//! own and, but for wgpu, none of a dependency.

mod backstage;
mod error;
mod frame;
mod player;
mod renderer;

pub use error::Error;
pub use frame::{BrushPath, Frame, View};
pub use player::{Player, Sources};
pub use renderer::{Picture, Renderer};
