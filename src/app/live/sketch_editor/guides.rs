//! The guides that the sketch editor draws over the picture: the selection, the baseline, and the
//! strokes that have not come back as ink yet.

use glam::{Vec3, vec2};

use super::picking::{EditorView, ObjectLine, Selection};
use super::{BASELINE_REACH, Canvas, SketchEditor, Tool, baseline_middle};
use crate::engine::drawing::Drawing;
use crate::engine::look::{LineKind, Name};
use crate::engine::marks::MarkPoint;
use crate::engine::marks::guide::LineGuide;
use crate::engine::scene::sketches::{SketchKind, SketchPoint};
use crate::engine::stroke::OverlayPainter;

/// In points.
const HALO_RADIUS: f32 = 7.0;
const PENDING_RADIUS: f32 = 1.8;
const ERASER_RADIUS: f32 = 6.0;
pub(super) const HALO_COLOR: [u8; 4] = [20, 150, 255, 105];
const PENDING_COLOR: [u8; 4] = [230, 60, 90, 255];
const ERASER_COLOR: [u8; 4] = [230, 60, 90, 110];
const BAND_COLOR: [u8; 4] = [255, 255, 255, 215];
const EARLIER_TAKE_COLOR: [u8; 4] = [30, 32, 42, 60];
const LAST_TAKE_COLOR: [u8; 4] = [30, 32, 42, 255];
/// The depths of a point that nothing hides.
const ON_TOP: [f32; 2] = [0.0; 2];

impl SketchEditor {
    /// A copy of `drawing` with the guides on top, or `None` if no guides show.
    pub fn with_guides(&self, canvas: &Canvas, drawing: &Drawing) -> Option<Drawing> {
        let shown = canvas.shown.as_ref()?;
        let pending_strokes = self.sent_strokes.pending(canvas);
        if !self.shows_guides(canvas) && pending_strokes.is_empty() {
            return None;
        }
        let mut drawing = drawing.clone();
        let mut overlay = OverlayPainter::on(&mut drawing);
        if let Some(selection) = &self.selection {
            highlight(selection, shown, &mut overlay);
        }
        if let Some(target) = &self.baseline {
            draw_baseline(target, shown, &mut overlay);
        }
        for path in pending_strokes {
            draw_pending_stroke(path, &mut overlay);
        }
        let path = self.smoothed(&self.path);
        if self.tool == Tool::Erase {
            overlay.line(
                path.iter().map(|touch| touch.truncate()),
                ERASER_RADIUS,
                ERASER_COLOR,
            );
        } else if self.tool.is_sketching() {
            draw_pending_stroke(&path, &mut overlay);
        }
        if canvas.is_unwarped() {
            self.draw_toolbar(canvas, &mut overlay);
        }
        Some(drawing)
    }
}

/// Draws a path whose `z` is the pressure.
fn draw_pending_stroke(path: &[Vec3], overlay: &mut OverlayPainter) {
    let point = |touch: &Vec3| (touch.with_z(PENDING_RADIUS * touch.z), ON_TOP);
    let points: Vec<_> = path.iter().map(point).collect();
    overlay.stroke(&points, PENDING_COLOR);
}

/// Draws a halo along the selection. An object's is along its silhouette.
fn highlight(selection: &Selection, shown: &EditorView, overlay: &mut OverlayPainter) {
    match selection {
        Selection::Line(line) => highlight_line(line, shown, overlay),
        Selection::Object(object) => {
            let silhouette = ObjectLine {
                object: object.clone(),
                kind: LineKind::Silhouette,
                fixed: None,
            };
            highlight_line(&silhouette, shown, overlay);
        }
        Selection::Sketch { name, .. } => highlight_sketch(name, shown, overlay),
    }
}

fn highlight_line(line: &ObjectLine, shown: &EditorView, overlay: &mut OverlayPainter) {
    for guide in shown.guides(line) {
        for run in guide.samples.chunk_by(|_, next| next.is_connected) {
            overlay.line(run.iter().map(|foot| foot.screen), HALO_RADIUS, HALO_COLOR);
        }
    }
}

fn highlight_sketch(name: &str, shown: &EditorView, overlay: &mut OverlayPainter) {
    let eye = &shown.view.drawing.eye;
    for spines in shown.view.sketches.iter() {
        if spines.sketch.name != name {
            continue;
        }
        let point = |mark: &MarkPoint| {
            let radius = HALO_RADIUS * (2.0 * mark.weight).min(1.0);
            let depths = if spines.is_on_top {
                ON_TOP
            } else {
                [
                    eye.buffer_depth(mark.depth),
                    eye.buffer_depth_per_unit(mark.depth) * mark.tilt,
                ]
            };
            (mark.screen.extend(radius), depths)
        };
        for batch in spines.batches.iter() {
            for stroke in batch.split_inclusive(|mark| mark.is_last) {
                let points: Vec<_> = stroke.iter().map(point).collect();
                overlay.stroke(&points, HALO_COLOR);
            }
        }
    }
}

/// Draws the baseline in its band, with the variants that were drawn on it. All but the last are pale.
fn draw_baseline(
    (object, kind): &(Name, LineKind),
    shown: &EditorView,
    overlay: &mut OverlayPainter,
) {
    let middle = baseline_middle(shown);
    let left = middle * vec2(0.0, 1.0);
    let right = middle * vec2(2.0, 1.0);
    let overhang = vec2(BASELINE_REACH, 0.0);
    overlay.line(
        [left - overhang, right + overhang],
        BASELINE_REACH,
        BAND_COLOR,
    );
    overlay.line([left, right], HALO_RADIUS / 3.0, HALO_COLOR);

    let Some(sketch) = &shown.show.current_sketch else {
        return;
    };
    if sketch.kind != SketchKind::Prototype
        || *sketch.on != **object
        || sketch.line_kind() != Some(*kind)
    {
        return;
    }
    let point = |point: &SketchPoint| {
        let radius = PENDING_RADIUS * point[3] as f32;
        (LineGuide::on_baseline(middle, point).extend(radius), ON_TOP)
    };
    for (index, variant) in sketch.parts.iter().enumerate() {
        let is_on_baseline = variant
            .line
            .as_ref()
            .is_some_and(|line| line.places.is_empty());
        if !is_on_baseline {
            continue;
        }
        let is_last = index + 1 == sketch.parts.len();
        let color = if is_last {
            LAST_TAKE_COLOR
        } else {
            EARLIER_TAKE_COLOR
        };
        for stroke in &variant.strokes {
            let points: Vec<_> = stroke.iter().map(point).collect();
            overlay.stroke(&points, color);
        }
    }
}
