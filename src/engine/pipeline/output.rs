//! What the frame function returns.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::FrameState;
use crate::base::diagnostic::Diagnostic;
use crate::engine::coherence::CoherenceState;
use crate::engine::drawing::Drawing;
use crate::engine::look::{Clock, LineKind, Name};
use crate::engine::marks::MarkPoint;
use crate::engine::scene::PosedMesh;
use crate::engine::scene::sketches::Sketch;
use crate::engine::stroke::LineWeights;

/// The result of one call of the frame function.
pub struct FrameOutput {
    /// One view, or the left eye's and then the right eye's.
    pub views: Vec<EyeView>,
    /// The state to pass to the next frame.
    pub state: FrameState,
    pub timings: Timings,
    /// Errors of closures, each of which kept its last good value, and of settings that do not fit.
    pub errors: Vec<Diagnostic>,
    /// Warnings, such as of values that were clamped to their range.
    pub warnings: Vec<Diagnostic>,
    pub clock: Clock,
    /// The names of the feeds that the frame read.
    pub feeds_read: BTreeSet<Name>,
}

impl FrameOutput {
    pub fn drawings(&self) -> Vec<&Drawing> {
        self.views.iter().map(|view| &view.drawing).collect()
    }
}

/// What one eye sees: its drawing, and the lines and marks that the strokes were built from.
pub struct EyeView {
    pub lines: Vec<TrackedLines>,
    pub sketches: Vec<SketchMarks>,
    /// The centre lines of scripted hatching, in batches, before a brush is applied.
    pub hatching: Vec<Vec<MarkPoint>>,
    pub drawing: Drawing,
}

/// The lines of one kind on one object, with their coherent parameterization.
pub struct TrackedLines {
    pub object: Name,
    pub kind: LineKind,
    pub is_hidden: bool,
    pub posed: PosedMesh,
    /// The length after which the pattern repeats, in points.
    pub period: f32,
    /// The brush whose coherence settings apply.
    pub brush: Name,
    pub track: Arc<CoherenceState>,
    /// The same lines' coherence state in the previous frame.
    pub previous: Option<Arc<CoherenceState>>,
    /// What simplification has left of the lines. `None` if it has left the whole view alone.
    pub weights: Option<LineWeights>,
}

/// The centre lines of one sketch's strokes, before a brush is applied.
pub struct SketchMarks {
    pub sketch: Arc<Sketch>,
    pub batches: Vec<Vec<MarkPoint>>,
    /// Whether the strokes skip the depth test.
    pub is_on_top: bool,
}

/// The wall time of each stage, summed over the eyes.
#[derive(Clone, Copy, Default)]
pub struct Timings {
    /// Reading the settings, closures included, playing the clips, and drawing shadow maps.
    pub pose: Duration,
    /// Deforming meshes and refitting their BVHs, extraction, visibility and joining.
    pub paths: Duration,
    pub coherence: Duration,
    /// Ranking, merging and thinning the lines.
    pub simplify: Duration,
    pub hatching: Duration,
    /// Placing sketched marks, and building their strokes.
    pub sketches: Duration,
    /// Building the strokes of lines and of scripted hatching.
    pub strokes: Duration,
}
