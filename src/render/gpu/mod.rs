//! Rasterizes a `Drawing` with wgpu.
//!
//! [`Renderer`] is the entry point. For each eye it runs these stages:
//!
//! 1. `view` draws the scene: it bakes the `paper`, then draws the `surfaces` (through a `cubemap`
//!    for a wide view), the page and the `strokes`, and runs the user's post hook. If the drawing
//!    has paint, `painting` repaints the surfaces before the strokes are drawn.
//! 2. `post_process` adds trails, effects and dissolves.
//! 3. `warp` maps the picture to a projection screen or through a warp mesh. That is the *pixel
//!    method*. The *vertex method* warps the geometry in stage 1 instead, after `tessellate`.
//!
//! `stereo_composite` then joins the two eyes' pictures.
//!
//! A struct whose name ends in `Data` mirrors a WGSL struct and has the same field names.
//! `layout_tests` checks that their layouts agree.

mod bind_groups;
mod chooser;
mod context;
mod cubemap;
mod decals;
mod decimate;
mod deform;
mod device;
mod frame;
#[cfg(test)]
mod layout_tests;
mod meshes;
mod packed_buffers;
mod page;
mod painting;
mod paper;
mod params;
mod pass_kind;
mod patch_data;
mod pipeline_spec;
mod pipelines;
mod planar_uvs;
mod pool;
mod post_process;
mod projection_data;
mod renderer;
mod shader_errors;
pub mod shader_trial;
mod shaders;
mod stereo_composite;
mod strokes;
mod surfaces;
mod targets;
mod tessellate;
mod textures;
mod tiles;
mod timer;
#[cfg(test)]
mod translation_tests;
mod view;
mod warp;
mod warp_benchmark;

pub use chooser::MethodChooser;
pub use deform::GpuDeformer;
pub use device::{Gpu, NO_ADAPTER};
pub use pipelines::Pipelines;
pub use renderer::{GpuRenderer, OutputParams};
pub use shaders::{HOOKS, ShaderTexts, Shaders};
pub use tiles::{MAX_TILED_SIDE, TILE_SIDE, TiledPicture, check_tiling};
pub use timer::{FrameTimer, GpuTimings};
pub use warp_benchmark::{ScreenPart, WarpBenchmark, WarpKernel};

use pass_kind::PassKind;

/// The largest width or height of a picture that is drawn at once, in pixels.
pub const MAX_SIDE: u32 = 8192;
/// The largest ratio of a picture's longer side to its shorter side.
const MAX_ASPECT: u32 = 64;
/// The format of off-screen pictures. It is not an sRGB format, so colours are blended as stored.
pub const OFFSCREEN_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

/// Returns the size unchanged if a picture can have it, and otherwise a message for the user.
pub fn checked_size([width, height]: [u32; 2], max_side: u32) -> Result<[u32; 2], String> {
    if !(1..=max_side).contains(&width) || !(1..=max_side).contains(&height) {
        Err(format!("each side must be 1 to {max_side}"))
    } else if width.max(height) > MAX_ASPECT * width.min(height) {
        Err(format!(
            "one side may be at most {MAX_ASPECT} times the other"
        ))
    } else {
        Ok([width, height])
    }
}
