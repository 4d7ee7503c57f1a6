//! Strokes and clicks go through the sketch editor into a session, and the tests look at the
//! frames.

mod keeping;
mod lines;
mod marks;
mod window;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use super::Tool::{Detail, Erase, Lines, Tone};
use super::*;
use crate::engine::drawing::StrokePoint;
use crate::engine::pipeline::EyeView;
use crate::session::{ChangeReport, Errors, Inputs, Session, SessionCommand};
use crate::testing::*;

const MIDDLE: Vec2 = vec2(960.0, 540.0);

/// A session on `scene.rhai`, whose sketches are drawn with the plain brush "b". Places are in
/// points from the middle of the picture, and a point is a pixel.
struct EditorFixture {
    folder: TempDir,
    session: Session,
    editor: SketchEditor,
    canvas: Canvas,
}

fn studio(code: &str) -> EditorFixture {
    let folder = tempfile::tempdir().unwrap();
    let style = r#"blank(); brush("b").width(4); pen("b"); camera().orbit(0, 0).distance(3.2);"#;
    fs::write(folder.path().join("scene.rhai"), format!("{style} {code}")).unwrap();
    EditorFixture {
        session: session(&[folder.path().join("scene.rhai")], ""),
        editor: SketchEditor::default(),
        canvas: Canvas::default(),
        folder,
    }
}

fn said(result: Result<ChangeReport, Errors>) -> String {
    result.map_or_else(
        |errors| errors[0].to_string(),
        |report| report.lines.concat(),
    )
}

impl EditorFixture {
    fn run(&mut self, code: &str) -> ChangeReport {
        self.session
            .evaluate(code, 0.0)
            .map_err(|errors| errors[0].to_string())
            .unwrap()
    }

    fn perform(&mut self, command: SessionCommand) -> Result<ChangeReport, Errors> {
        self.session.perform(command, 0.0)
    }

    fn edit(&mut self, edit: SketchEdit) -> Result<ChangeReport, Errors> {
        self.perform(SessionCommand::Sketch(edit))
    }

    fn recover(&mut self, named: Option<&Path>) -> Result<ChangeReport, Errors> {
        self.perform(SessionCommand::Recover(named.map(Path::to_owned)))
    }

    fn view(&self) -> EyeView {
        first_frame(&self.session.show())
    }

    /// The strokes that the sketch editor adds to the picture.
    fn look(&mut self) -> Vec<StrokePoint> {
        let view = Arc::new(self.view());
        let count = view.drawing.strokes.len();
        self.canvas.set_frame(view.clone(), self.session.show());
        self.editor
            .with_guides(&self.canvas, &view.drawing)
            .map_or(Vec::new(), |dressed| dressed.strokes[count..].to_vec())
    }

    fn obey(&mut self, message: Option<WorkerMessage>) -> Result<ChangeReport, Errors> {
        if matches!(
            message,
            Some(WorkerMessage::Sketch(SketchEdit::Draw { .. }))
        ) {
            self.canvas.confirm_stroke();
        }
        if let Some(WorkerMessage::Sketch(edit)) = message {
            self.edit(edit)
        } else {
            Ok(ChangeReport::default())
        }
    }

    fn try_to_draw(&mut self, tool: Tool, path: &[Vec2]) -> Result<ChangeReport, Errors> {
        self.editor.tool = tool;
        self.look();
        path.iter().for_each(|place| {
            self.editor.extend_stroke(
                &self.canvas,
                (place + MIDDLE) / HEIGHT_POINTS,
                Some(0.5),
                Instant::now(),
            )
        });
        let message = self.editor.end_stroke(&self.canvas);
        self.obey(message)
    }

    fn draw(&mut self, tool: Tool, path: &[Vec2]) {
        self.try_to_draw(tool, path)
            .map_err(|errors| errors[0].to_string())
            .unwrap();
    }

    fn click(&mut self, tool: Tool, place: Vec2) -> String {
        said(self.try_to_draw(tool, &[place]))
    }

    fn key(&mut self, key: &str) -> String {
        self.look();
        let message = self.editor.run_action(
            &self.canvas,
            EditorAction::of_key(key, self.editor.tool).unwrap(),
        );
        said(self.obey(message))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// As after a crash. Returns what the start says.
    fn restart(&mut self) -> String {
        self.session = Session::new(Inputs {
            files: vec![self.path("scene.rhai")],
            code: Vec::new(),
        });
        said(self.session.start())
    }

    fn strokes(&self) -> usize {
        strokes_of(&self.view(), "b").len()
    }

    /// Places along the inked strokes of one brush, about every half point.
    fn ink(&self, brush: &str) -> Vec<Vec2> {
        let view = self.view();
        let segments = strokes_of(&view, brush)
            .into_iter()
            .flat_map(|stroke| stroke.windows(2));
        segments
            .flat_map(|pair| dense(&[pair[0].position - MIDDLE, pair[1].position - MIDDLE]))
            .collect()
    }

    /// Where a place of the world is seen.
    fn place_of(&self, world: [f64; 3]) -> Vec2 {
        pixel_of_world(&self.view(), world.into()) * HEIGHT_POINTS / SIZE[1] as f32 - MIDDLE
    }
}

fn level_line(y: f32) -> [Vec2; 2] {
    [vec2(-60.0, y), vec2(60.0, y)]
}

fn dense(path: &[Vec2]) -> Vec<Vec2> {
    let between = |pair: &[Vec2]| {
        let (from, to, steps) = (
            pair[0],
            pair[1],
            (3.0 * pair[0].distance(pair[1])).ceil().max(1.0),
        );
        (0..=steps as usize).map(move |step| from.lerp(to, step as f32 / steps))
    };
    path.windows(2).flat_map(between).collect()
}

/// The farthest that any of `from` lies from all of `to`.
fn farthest(from: &[Vec2], to: &[Vec2]) -> f32 {
    assert!(!from.is_empty());
    from.iter()
        .map(|a| {
            to.iter()
                .map(|b| a.distance_squared(*b))
                .fold(f32::MAX, f32::min)
        })
        .fold(0.0, f32::max)
        .sqrt()
}

/// A wave of so many turns from one place to another, at whole pixels.
fn wave(from: Vec2, to: Vec2, turns: f32, height: f32) -> Vec<Vec2> {
    let place = |share: f32| {
        from.lerp(to, share)
            + (to - from).normalize().perp()
                * height
                * (std::f32::consts::TAU * turns * share).sin()
    };
    (0..=120)
        .map(|step| place(step as f32 / 120.0).round())
        .collect()
}
