//! The file of finished strokes: one line of JSON for each frame. `docs/strokes.md` describes it.

use serde::Serialize;

use super::trace::TracedCamera;
use crate::engine::drawing::Drawing;
use crate::render::vector::{FinishedStroke, finished_strokes};

/// It rises only when a field is removed or changes its meaning.
const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct StrokesRecord {
    inkloop_strokes: u32,
    frame: u64,
    /// In seconds.
    time: f64,
    /// In pixels.
    size: [u32; 2],
    camera: TracedCamera,
    strokes: Vec<FinishedStroke>,
}

impl StrokesRecord {
    pub fn new(frame: u64, drawing: &Drawing, size: [u32; 2]) -> Self {
        let size = drawing.eye_setup.unwarped_size(size);
        Self {
            inkloop_strokes: VERSION,
            frame,
            time: drawing.time,
            size,
            camera: TracedCamera::of(drawing),
            strokes: finished_strokes(drawing, size[1]),
        }
    }
}
