//! Lighting: lights, shadow maps, and the brightness of a point on a surface.

mod light;
mod raster;
mod shadow_map;
pub mod shadow_views;
mod unlit;

pub use light::{Lighting, MAX_LIGHTS, SceneLight, lights};
pub use raster::Raster;
pub use shadow_map::{ShadowCache, ShadowImage};
pub use unlit::UnlitPatches;
