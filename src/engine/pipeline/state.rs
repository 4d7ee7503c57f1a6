//! What one frame hands to the next.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::mesh_cache::DeformedMeshCache;
use super::sections::SectionedMeshes;
use crate::engine::coherence::CoherenceState;
use crate::engine::lighting::ShadowCache;
use crate::engine::lines::PathPoint;
use crate::engine::look::{LineKind, LookNode, Name, SignalMemory};
use crate::engine::marks::{HatchCache, LodFades};
use crate::engine::scene::{ObjectBvh, SceneOverlaps};
use crate::engine::simplify::WeightHistory;
use crate::engine::stroke::MarkovModel;

/// Identifies a set of lines from frame to frame: the eye's index, the object, the kind of line,
/// and whether the lines are hidden. It is a tuple because solution files store it as an array.
pub type TrackKey = (usize, Name, LineKind, bool);

/// Identifies one hatching or one sketch on one object, from frame to frame.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct MarksKey {
    /// The hatching or the sketch, as a node of the look.
    pub source: LookNode,
    pub object: Name,
}

/// All that a frame remembers of the frames before it. Cloning it is cheap.
#[derive(Clone, Default)]
pub struct FrameState {
    /// The coherence state of each set of lines.
    pub(super) tracks: BTreeMap<TrackKey, Arc<CoherenceState>>,
    /// The recent weights of each set of lines that is simplified.
    pub(super) weights: BTreeMap<TrackKey, Arc<WeightHistory>>,
    /// How many tracks have ever been started. Each gets its own block of brush path ids.
    pub(super) tracks_started: u64,
    /// How far each sketch's levels of detail have faded in.
    pub(super) lod_fades: BTreeMap<MarksKey, LodFades>,
    pub(super) signal_memory: SignalMemory,
    pub(super) frame_count: u64,
    /// Whether the frame started a new shot, so that its patterns owe nothing to the frame before.
    pub(super) is_cut: bool,
    pub(super) meshes: DeformedMeshCache,
    pub(super) sections: SectionedMeshes,
    pub(super) outgoing: Option<OutgoingState>,
    /// A cache of the strokes that hatching has laid.
    pub(super) hatch_caches: BTreeMap<MarksKey, HatchCache>,
    /// A cache of the BVH over the objects.
    pub(super) object_bvh: Option<Arc<ObjectBvh>>,
    /// A cache of the shadow maps.
    pub(super) shadows: ShadowCache,
    /// A cache of the faces that lie on other objects.
    pub(super) overlaps: SceneOverlaps,
    /// A cache of the Markov models that synthesize stroke offsets.
    pub(super) markov_models: Vec<Arc<MarkovModel>>,
}

/// The state of the show that is dissolving away.
#[derive(Clone)]
pub struct OutgoingState {
    /// The beat at which the dissolve began, which tells one dissolve from another.
    pub start_beat: f64,
    pub state: Arc<FrameState>,
}

impl FrameState {
    /// A state in which the lines start anew, while all motion that signals drive goes on.
    pub fn with_signal_memory(signal_memory: SignalMemory) -> Self {
        Self {
            signal_memory,
            ..Self::default()
        }
    }

    pub fn memory(&self) -> &SignalMemory {
        &self.signal_memory
    }

    /// How many triangles the frame deformed, in meshes that a deform backend could take.
    pub fn offloadable_triangles(&self) -> usize {
        self.meshes.offloadable_triangles
    }

    /// How many vertices of hatching the caches hold.
    #[cfg(test)]
    pub fn hatch_vertex_count(&self) -> usize {
        self.hatch_caches
            .values()
            .map(HatchCache::vertex_count)
            .sum()
    }

    /// The same state, with its caches taken from `other`.
    pub fn with_caches_of(&self, other: &Self) -> Self {
        Self {
            hatch_caches: other.hatch_caches.clone(),
            object_bvh: other.object_bvh.clone(),
            shadows: other.shadows.clone(),
            overlaps: other.overlaps.clone(),
            markov_models: other.markov_models.clone(),
            ..self.clone()
        }
    }

    /// An estimate of the memory that the state holds, without its caches.
    pub fn bytes(&self) -> usize {
        /// A deformed mesh's own positions, normals, normal cones and BVH. A section has its own
        /// faces and paint too, and so is about three times as large.
        const BYTES_PER_TRIANGLE: usize = 120;
        let paths = self.tracks.values().flat_map(|track| track.paths());
        let point_count: usize = paths.map(|path| path.points.len()).sum();
        let line_bytes = 2 * point_count * size_of::<PathPoint>();
        let triangle_count = self.meshes.triangle_count() + 3 * self.sections.triangle_count();
        let mesh_bytes = triangle_count * BYTES_PER_TRIANGLE;
        let outgoing_bytes = self.outgoing.as_ref().map_or(0, |old| old.state.bytes());
        let weight_bytes: usize = self.weights.values().map(|it| it.bytes()).sum();
        line_bytes + weight_bytes + mesh_bytes + outgoing_bytes
    }
}
