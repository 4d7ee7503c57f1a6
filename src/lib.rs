//! A live-coding instrument that turns moving 3D models into drawings that look made by hand and
//! do not flicker.
//!
//! As a library it has three steps:
//!
//! 1. [`Sources`] names scenes, scripts and models, and opens them as a [`Player`].
//! 2. [`Player::frame`] works out a [`Frame`], with no GPU. [`View::paths`] lists its lines, with the
//!    parameter that keeps a pattern steady on them.
//! 3. A [`Renderer`] draws it: into a [`Picture`], or into a texture of your own [`wgpu`] program.
//!
//! None of them prints, starts a process, catches a signal or changes the working folder.
//!
//! `examples/` has a program for each use, and `docs/library.md` explains them.
//! `docs/architecture.md` is the way into the code.

#![warn(missing_docs)]
// Without the application, the parts of the lower folders that only it calls are unused.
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

pub use api::{BrushPath, Error, Frame, Picture, Player, Renderer, Sources, View};
/// The version of wgpu whose devices and textures a [`Renderer`] takes.
pub use wgpu;

/// Reads, repairs and poses a model. It is the way in for `tests/fuzz`.
#[cfg(fuzzing)]
pub fn rehearse(path: &std::path::Path) {
    let model = assets::import::read(path, &mut Default::default()).and_then(|asset| {
        engine::scene::Model::new(asset, &Default::default(), &Default::default())
    });
    model.map_or_else(|error| drop(error.to_string()), |model| model.rehearse());
}

/// Runs the `inkloop` command with this process's arguments. Call it on the main thread.
#[cfg(feature = "app")]
pub fn run_command_line() -> std::process::ExitCode {
    app::cli::main()
}
