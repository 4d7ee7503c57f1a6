//! A live-coding instrument that turns moving 3D models into drawings that look made by hand and
//! do not flicker.
//!
//! As a library it has three steps:
//!
//! 1. [`Sources`] names scenes, scripts, models and meshes in memory, and opens them as a [`Player`].
//! 2. [`Player::frame`] works out a [`Frame`], with no GPU. [`View::paths`] lists its lines, with
//!    their temporally coherent parameterization, which keeps a stroke pattern from sliding.
//!    [`View::strokes`] lists the finished strokes and hatching.
//! 3. A [`Renderer`] draws it: into a [`Picture`], or into a texture of your own [`wgpu`] program.
//!
//! None of them prints, catches a signal or changes the working folder. They start no process but
//! ffmpeg's, and those only if a script uses a film as a picture.
//!
//! `examples/` has a program for each use, and `docs/library.md` explains them.
//! `docs/architecture.md` is the way into the code.

#![warn(missing_docs)]
// Without the `app` feature, code in the other modules that only `app` calls is unused.
#![cfg_attr(not(feature = "app"), allow(dead_code, unused_imports))]

mod api;
#[cfg(feature = "app")]
mod app;
mod assets;
mod base;
mod engine;
mod export;
mod render;
mod script;
mod session;
#[cfg(test)]
mod testing;

#[cfg(fuzzing)]
pub use api::fuzzing;
pub use api::{
    BrushPath, Error, FinishedStroke, Frame, Picture, Player, Renderer, Sources, TriangleMesh,
    View, ViewProjection, Viewpoint,
};
/// The version of wgpu whose devices and textures a [`Renderer`] takes.
pub use wgpu;

/// Runs the `inkloop` command with this process's arguments. Call it on the main thread.
#[cfg(feature = "app")]
pub fn run_command_line() -> std::process::ExitCode {
    app::cli::main()
}
