//! The frame function: a show, a time and the previous frame's state in, a drawing for each eye
//! out.
//!
//! ```text
//! pose ─┬─► lines ─► coherence ─┬─► simplify ─► strokes ─► drawing
//!       └─► marks ──────────────┘
//! ```
//!
//! `pose` runs once, and the other stages once for each eye. Each has a file in [`stages`].

mod context;
mod cuts;
mod figures;
mod materials;
mod mesh_cache;
mod object_settings;
pub mod offline;
mod output;
mod request;
mod sections;
mod show;
mod stages;
mod state;
mod style;
mod transition;

pub use context::FrameMode;
pub use output::{EyeView, FrameOutput, SketchMarks, Timings, TrackedLines};
pub use request::{QUALITY_STEPS, Request};
pub use show::Show;
pub use state::FrameState;
pub use transition::Transition;

use context::{FrameContext, FrameRecorder};
use stages::{coherence, drawing, lines, marks, pose, simplify, strokes};

/// How many frames must be computed before one that follows a solution, for it to come out as it does
/// in the whole film.
pub const LEAD_IN_FRAMES: u64 = crate::engine::simplify::REMEMBERED_FRAMES as u64;

/// Computes a frame in full, with real-time coherence.
pub fn frame(show: &Show, request: &Request, previous: &FrameState) -> FrameOutput {
    compute_frame(FrameMode::Draw, show, request, previous)
}

/// Computes as much of a frame as `mode` asks for.
///
/// Equal arguments give an equal frame, whatever the number of threads, in every mode but
/// [`FrameMode::Live`].
pub fn compute_frame(
    mode: FrameMode,
    show: &Show,
    request: &Request,
    previous: &FrameState,
) -> FrameOutput {
    let recorder = FrameRecorder::new(mode, request, previous);
    let context = FrameContext::new(mode, show, request, previous, &recorder);
    let mut state = context.start_state();

    let scene = pose::prepare(&context, &mut state);
    let mut views = Vec::new();
    for eye in &scene.eyes {
        let paths = lines::find(&context, &scene, eye);
        let mut lines = coherence::parameterize(&context, &scene, eye, paths, &mut state);
        let mut marks = marks::place(&context, &scene, eye, &mut state);
        let ticks = simplify::run(&context, &scene, eye, &mut lines, &mut marks, &mut state);
        let strokes = strokes::build(&context, &scene, eye, &lines, &marks, ticks);
        let drawing = drawing::assemble(&context, &scene, eye, strokes);
        views.push(marks.into_view(lines, drawing));
    }

    marks::keep_unused_caches(&context, &mut state);

    let mut frame = context.finish(views, state);
    transition::add_dissolve(&context, &mut frame);
    frame
}

#[cfg(test)]
mod section_tests;
#[cfg(test)]
mod tests;
