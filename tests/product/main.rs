//! Tests of the real binary. They are one crate, because each test binary links everything again.

mod bench;
mod checking;
mod commands;
mod decals;
mod desktop;
mod editing;
mod fbx;
mod file_colors;
mod films;
mod foreign_files;
mod gltf_file;
mod gltf_nodes;
mod inspecting;
mod installing;
mod language_server;
mod layering;
mod layers;
mod leaving;
mod library;
mod live;
mod manual;
mod materials;
mod media;
mod outputs;
mod painting;
mod pictures;
mod print;
mod rig;
mod screens;
mod seeing;
mod shapes;
mod sizes;
mod sketching;
mod stage;
mod streaming;
mod strokes;
mod surviving;
mod svg;
mod tidal;
mod tracer;
mod video;

use std::path::Path;
use std::process::Command;

const INKLOOP: &str = env!("CARGO_BIN_EXE_inkloop");

struct Ran {
    status: i32,
    out: String,
    err: String,
}

fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap_or_else(|error| {
        panic!("{command:?}: {error}; ./dev test installs what tests need")
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran {
        status: output.status.code().unwrap_or(-1),
        out: text(&output.stdout),
        err: text(&output.stderr),
    }
}

/// Runs in `folder`, which also stands in for the user's runtime folder.
fn inkloop(folder: &Path, arguments: &[&str]) -> Ran {
    run(Command::new(INKLOOP)
        .args(arguments)
        .current_dir(folder)
        .envs([("XDG_RUNTIME_DIR", folder), ("XDG_STATE_HOME", folder)]))
}

impl Ran {
    fn ok(self) -> String {
        assert_eq!(self.status, 0, "{}", self.err);
        self.out
    }
}

/// What `inkloop check --json` prints for these arguments.
fn report_on(folder: &Path, arguments: &[&str]) -> serde_json::Value {
    let report = inkloop(folder, &[&["check", "--json"], arguments].concat()).ok();
    serde_json::from_str(&report).unwrap()
}

fn read_trace(path: &Path) -> Vec<serde_json::Value> {
    std::fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
