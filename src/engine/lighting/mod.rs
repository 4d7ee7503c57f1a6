//! Lights and shadow maps: how bright each place on a surface is.

mod light;
mod raster;
mod shadow;

pub use light::{Lamp, Lighting, MAX_LAMPS, lamps};
pub use raster::Raster;
