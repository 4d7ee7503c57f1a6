//! A live-coding instrument that turns moving 3D models into drawings that look made by hand and
//! do not flicker. `docs/architecture.md` is the way into the code.

mod archive;
mod cli;
mod coherence;
mod console;
mod diagnostic;
mod draft;
mod experiments;
mod export;
mod feeds;
mod gpu;
mod import;
mod inspect;
mod lines;
mod live;
mod look;
mod marks;
mod media;
mod mesh;
mod pipeline;
mod platform;
mod progress;
mod random;
mod scene;
mod screen;
mod script;
mod session;
mod sound;
mod stamp;
mod stroke;
mod take;
#[cfg(test)]
mod testing;
mod venue;

use platform::memory;

/// Reads, repairs and poses a model. It is the way in for `tests/fuzz`.
#[cfg(fuzzing)]
pub fn rehearse(path: &std::path::Path) {
    let model = import::read(path, &mut Default::default())
        .and_then(|asset| scene::Model::new(asset, &Default::default(), &Default::default()));
    model.map_or_else(|error| drop(error.to_string()), |model| model.rehearse());
}

/// Runs the `inkloop` command with this process's arguments. Call it on the main thread.
pub fn run_command_line() -> std::process::ExitCode {
    cli::main()
}
