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
//! None of them prints, starts a process, catches a signal or changes the working folder.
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

pub use api::{
    BrushPath, Error, FinishedStroke, Frame, Picture, Player, Renderer, Sources, TriangleMesh,
    View, ViewProjection, Viewpoint,
};
/// The version of wgpu whose devices and textures a [`Renderer`] takes.
pub use wgpu;

/// The entry point for `tests/fuzz`: reads, repairs and poses a model. An error is formatted and
/// discarded, so that a panic in formatting is found too.
#[cfg(fuzzing)]
pub fn fuzz_model(path: &std::path::Path) {
    let model = assets::import::read(path, &mut Default::default()).and_then(|asset| {
        engine::scene::Model::new(asset, &Default::default(), &Default::default())
    });
    model.map_or_else(
        |error| drop(error.to_string()),
        |model| model.pose_every_clip(),
    );
}

/// Runs the `inkloop` command with this process's arguments. Call it on the main thread.
#[cfg(feature = "app")]
pub fn run_command_line() -> std::process::ExitCode {
    app::cli::main()
}
