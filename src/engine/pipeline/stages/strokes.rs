//! The strokes stage: applies the pens to one eye's lines and marks.

use std::ops::Range;

use rayon::prelude::*;

use super::marks::EyeMarks;
use super::pose::{FrameEye, PreparedScene};
use crate::engine::camera::Eye;
use crate::engine::drawing::StrokePoint;
use crate::engine::marks::MarkPoint;
use crate::engine::pipeline::TrackedLines;
use crate::engine::pipeline::context::FrameContext;
use crate::engine::pipeline::style::{LineStyle, StyledObject};
use crate::engine::stroke::{self, LineOwner, Pen};

/// The paths that one task draws.
const PATHS_PER_BATCH: usize = 64;

/// Builds all strokes in the order of drawing: hatching, sketches on surfaces, the lines layer by
/// layer, the `ticks`, and then what was sketched over the lines.
pub fn build(
    context: &FrameContext,
    scene: &PreparedScene,
    eye: &FrameEye,
    lines: &[TrackedLines],
    marks: &EyeMarks,
    ticks: Vec<StrokePoint>,
) -> Vec<StrokePoint> {
    if !context.mode.builds_strokes() {
        return Vec::new();
    }
    let eye = &eye.camera;
    let timers = context.timers();
    let mut batches = Vec::new();
    let mut on_top = Vec::new();

    timers.strokes.time(|| {
        let hatchings = marks.hatchings.iter();
        batches = mark_strokes(hatchings.map(|(batches, pens)| (&batches[..], *pens)), eye);
    });
    timers.sketches.time(|| {
        for (spines, pens) in &marks.sketches {
            let mut strokes = mark_strokes([(&spines.batches[..], *pens)], eye);
            if spines.is_on_top {
                for point in strokes.iter_mut().flatten() {
                    point.put_on_top();
                }
                on_top.append(&mut strokes);
            } else {
                batches.append(&mut strokes);
            }
        }
    });
    timers.strokes.time(|| {
        batches.extend(line_strokes(scene, eye, lines));
        batches.push(ticks);
        batches.append(&mut on_top);
        batches.concat()
    })
}

/// One batch of strokes for each pen and each batch of marks.
fn mark_strokes<'a>(
    sets: impl IntoIterator<Item = (&'a [Vec<MarkPoint>], &'a [Pen])>,
    eye: &Eye,
) -> Vec<Vec<StrokePoint>> {
    let mut jobs = Vec::new();
    for (batches, pens) in sets {
        for pen in pens {
            jobs.extend(batches.iter().map(|marks| (marks, pen)));
        }
    }
    let draw = |(marks, pen): (&Vec<MarkPoint>, &Pen)| stroke::draw_marks(marks, pen, eye);
    jobs.into_par_iter().map(draw).collect()
}

/// The strokes of each pen of each set of lines, in batches, from the lowest layer up.
fn line_strokes(
    scene: &PreparedScene,
    eye: &Eye,
    all_lines: &[TrackedLines],
) -> Vec<Vec<StrokePoint>> {
    let mut jobs = Vec::new();
    for (lines, (object, style)) in all_lines.iter().zip(scene.line_styles()) {
        for pen in &style.pens {
            let count = lines.track.patterned_paths.len();
            for first in (0..count).step_by(PATHS_PER_BATCH) {
                jobs.push((
                    lines,
                    object,
                    style,
                    pen,
                    first..count.min(first + PATHS_PER_BATCH),
                ));
            }
        }
    }
    jobs.sort_by_key(|(.., pen, _)| pen.layer);

    let draw = |(lines, object, style, pen, indices): (
        &TrackedLines,
        &StyledObject,
        &LineStyle,
        &Pen,
        Range<usize>,
    )| {
        let owner = LineOwner {
            posed: &lines.posed,
            surface: &object.surface,
            view: eye.object_view(lines.posed.scene_from_mesh),
            eye,
            lighting: &scene.lighting,
            tapers: style.settings.tapers,
            paths: &lines.track.patterned_paths,
            weights: lines.weights.as_ref(),
        };
        stroke::draw_lines(indices, &owner, pen)
    };
    jobs.into_par_iter().map(draw).collect()
}
