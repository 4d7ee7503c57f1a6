//! A session on files of its own, for the tests to drive.

mod blocks;
mod language;
mod maths;
mod reading;
mod saving;
mod settings;

use std::cell::RefCell;
use std::fs;

use tempfile::TempDir;

use super::*;
use crate::engine::look::{self, Brush, Group, LookNode, Moment};
use crate::testing::session;

struct Project {
    folder: TempDir,
    session: Session,
}

/// A session on one cube and `style.rhai`.
fn project(script: &str) -> Project {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        (
            "scene.ron",
            r#"Scene(version: 1, objects: [(name: "box", shape: "cube")])"#,
        ),
        ("style.rhai", script),
    ];
    let paths = files.map(|(name, text)| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    });
    Project {
        session: session(&paths, ""),
        folder,
    }
}

fn text(result: Result<ChangeReport, Errors>) -> Result<String, String> {
    result
        .map(|report| report.lines.join("\n"))
        .map_err(|errors| errors[0].to_string())
}

impl Project {
    fn run(&mut self, code: &str) -> String {
        text(self.session.evaluate(code, 0.0)).unwrap()
    }

    fn fails(&mut self, code: &str) -> String {
        text(self.session.evaluate(code, 0.0)).expect_err(code)
    }

    fn save(&mut self, name: &str, content: impl AsRef<[u8]>) -> Result<String, String> {
        fs::write(self.folder.path().join(name), content).unwrap();
        text(self.session.reload(0.0))
    }

    fn brush_at(&self, name: &str, time: f64, size: f32) -> (Brush, Errors) {
        let faults = RefCell::default();
        (
            self.session.show().look.read(
                Some(&name.into()),
                Moment {
                    size,
                    ..Moment::new(time, &faults)
                },
            ),
            faults.take(),
        )
    }

    fn width(&self, name: &str) -> f32 {
        self.brush_at(name, 0.0, 1.0).0.width
    }

    fn objects(&self) -> Vec<String> {
        self.session
            .show()
            .scene
            .objects
            .iter()
            .map(|object| object.name.to_string())
            .collect()
    }
}
