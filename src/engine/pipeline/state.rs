//! What one frame hands to the next.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::shapes::Shapes;
use crate::engine::coherence::Track;
use crate::engine::lines::PathPoint;
use crate::engine::look::{LineKind, Name, SignalMemory};
use crate::engine::marks::{Presences, RowCache};
use crate::engine::stroke::Markov;

/// The eye, the object, the kind of line, and whether it is hidden.
pub type TrackKey = (usize, Name, LineKind, bool);

/// Cloning it is cheap.
#[derive(Clone, Default)]
pub struct State {
    pub(super) tracks: BTreeMap<TrackKey, Arc<Track>>,
    pub(super) tracks_started: u64,
    pub(super) levels: Levels,
    pub(super) shapes: Shapes,
    /// That of the look that is dissolving away, with the beat at which that began.
    pub(super) fading: Option<(f64, Arc<State>)>,
    /// These two only save work. Rows go by the same keys as their fineness.
    pub(super) rows: BTreeMap<String, RowCache>,
    pub(super) markovs: Vec<Arc<Markov>>,
}

/// What even an offline frame takes from the last: the levels of detail of marks, and the signals' memory.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Levels {
    /// By sketch.
    pub presences: BTreeMap<String, Presences>,
    /// By object, and hatching or sketch.
    pub finenesses: BTreeMap<String, i8>,
    pub memory: SignalMemory,
    /// How many frames there have been.
    pub frames: u64,
}

impl State {
    /// One in which the lines start anew, and all motion goes on.
    pub fn remembering(memory: SignalMemory) -> Self {
        Self {
            levels: Levels {
                memory,
                ..Levels::default()
            },
            ..Self::default()
        }
    }

    pub fn memory(&self) -> &SignalMemory {
        &self.levels.memory
    }

    /// The triangles that its frame has deformed, in meshes that suit a shaper.
    pub fn shaping_load(&self) -> usize {
        self.shapes.load
    }

    /// The same state, with what only saves work taken from `other`.
    pub fn with_caches_of(&self, other: &Self) -> Self {
        Self {
            rows: other.rows.clone(),
            markovs: other.markovs.clone(),
            ..self.clone()
        }
    }

    /// Roughly what keeping it costs, without its caches.
    pub fn bytes(&self) -> usize {
        /// A pose's own positions, normals, cones and ray tree.
        const FOR_A_TRIANGLE: usize = 120;
        let points: usize = self
            .tracks
            .values()
            .flat_map(|track| track.paths())
            .map(|path| path.points.len())
            .sum();
        2 * points * size_of::<PathPoint>()
            + self.shapes.triangles() * FOR_A_TRIANGLE
            + self.fading.as_ref().map_or(0, |(_, old)| old.bytes())
    }
}
