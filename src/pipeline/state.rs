//! What one frame hands to the next.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::shapes::Shapes;
use crate::coherence::Track;
use crate::lines::{LineKind, PathPoint};
use crate::look::Name;
use crate::marks::{Presences, RowCache};
use crate::stroke::Markov;

/// The eye, the object, the kind of line, and whether it is hidden.
pub type TrackKey = (usize, Name, LineKind, bool);

/// Cloning it is cheap.
#[derive(Clone, Default)]
pub struct State {
    pub(super) tracks: BTreeMap<TrackKey, Arc<Track>>,
    pub(super) tracks_started: u64,
    pub(super) levels: Levels,
    pub(super) shapes: Shapes,
    /// These two only save work. Rows go by the same keys as their fineness.
    pub(super) rows: BTreeMap<String, RowCache>,
    pub(super) markovs: Vec<Arc<Markov>>,
}

/// The levels of detail of marks, which have hysteresis.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Levels {
    /// By sketch.
    pub presences: BTreeMap<String, Presences>,
    /// By object, and hatching or sketch.
    pub finenesses: BTreeMap<String, i8>,
}

impl State {
    /// The same state, with what only saves work taken from `other`.
    pub fn with_caches_of(&self, other: &Self) -> Self {
        Self { rows: other.rows.clone(), markovs: other.markovs.clone(), ..self.clone() }
    }

    /// Roughly what keeping it costs, without its caches.
    pub fn bytes(&self) -> usize {
        /// A pose's own positions, normals, cones and ray tree.
        const FOR_A_TRIANGLE: usize = 120;
        let points: usize =
            self.tracks.values().flat_map(|track| track.paths()).map(|path| path.points.len()).sum();
        2 * points * size_of::<PathPoint>() + self.shapes.triangles() * FOR_A_TRIANGLE
    }
}
