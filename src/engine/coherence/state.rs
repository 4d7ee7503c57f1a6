//! The inputs of temporal coherence, and the state that it keeps from frame to frame.

use std::sync::Arc;

use rayon::prelude::*;

use super::{PatternRate, PatternSample, PatternedPath, SETTLING_SECONDS, TaperLengths, samples};
use crate::engine::camera::ObjectView;
use crate::engine::lines::Path;
use crate::engine::look::{Coherence, LineKind};
use crate::engine::mesh::Mesh;

/// The paths that one task samples.
const PATHS_PER_TASK: usize = 256;

/// The settings of the look that affect the coherence of one kind of line on one object.
#[derive(Clone, Debug, PartialEq)]
pub struct CoherenceSettings {
    /// The settings of the script's `coherence()`: the kind of fit as well as the weights.
    pub coherence: Coherence,
    /// The length of one repeat, in points of the pattern.
    pub period: f64,
    pub pattern_rate: PatternRate,
    /// `None` if no brush on the line depends on the distance to the line's ends.
    pub tapers: Option<TaperLengths>,
    /// Whether a brush on the line synthesizes a separate prototype, or stroke shape, for each
    /// brush path.
    pub has_prototypes: bool,
}

impl CoherenceSettings {
    /// Whether brush paths with these two prototype seeds draw the same pattern.
    pub(super) fn is_same_pattern(&self, prototype: u64, other: u64) -> bool {
        !self.has_prototypes || prototype == other
    }
}

/// The mesh and view from which one frame's lines of one kind were extracted.
pub struct LineObservation<'a> {
    pub mesh: &'a Arc<Mesh>,
    pub view: ObjectView,
    pub kind: LineKind,
    /// Seconds since the previous frame.
    pub step_seconds: f32,
}

/// The coherence state of one kind of line on one object, for one eye.
///
/// It is both the result of a frame and the input of the next.
#[derive(Clone)]
pub struct CoherenceState {
    pub patterned_paths: Vec<PatternedPath>,
    /// The samples that will vote in the next frame.
    pub samples: Vec<PatternSample>,
    /// The posed mesh that the samples lie on. Holding it lets the pattern survive a reload.
    pub mesh: Arc<Mesh>,
    pub view: ObjectView,
    pub settings: CoherenceSettings,
    kind: LineKind,
    /// Seconds since the previous frame.
    pub(super) step_seconds: f32,
    /// How long the paths and the settings have been unchanged.
    pub(super) still_seconds: f32,
    /// The id for the next new brush path.
    pub(super) next_id: u64,
}

impl CoherenceState {
    /// Samples `patterned_paths`, and returns a state that counts as already settled.
    pub(super) fn settled(
        patterned_paths: Vec<PatternedPath>,
        observation: &LineObservation,
        settings: &CoherenceSettings,
        next_id: u64,
    ) -> Self {
        let mesh = observation.mesh;
        let sample_paths = |paths: &[PatternedPath]| {
            let brush_paths = paths.iter().flat_map(|path| &path.brush_paths);
            let count: f32 = brush_paths.map(samples::sample_count).sum();
            let mut samples = Vec::with_capacity(count as usize);
            for path in paths {
                samples::sample_path(path, settings.tapers, &mut samples);
            }
            samples
        };
        let samples = if patterned_paths.len() <= PATHS_PER_TASK {
            sample_paths(&patterned_paths)
        } else {
            let batches = patterned_paths.par_chunks(PATHS_PER_TASK);
            batches.map(sample_paths).collect::<Vec<_>>().concat()
        };
        Self {
            patterned_paths,
            samples,
            mesh: mesh.clone(),
            view: observation.view,
            settings: settings.clone(),
            kind: observation.kind,
            step_seconds: observation.step_seconds,
            still_seconds: SETTLING_SECONDS,
            next_id,
        }
    }

    /// The geometry of the lines, without their patterns.
    pub fn paths(&self) -> impl ExactSizeIterator<Item = &Path> + Clone {
        self.patterned_paths.iter().map(|patterned| &patterned.path)
    }

    /// The observation that this state was computed from.
    pub(super) fn observation(&self) -> LineObservation<'_> {
        LineObservation {
            mesh: &self.mesh,
            view: self.view,
            kind: self.kind,
            step_seconds: self.step_seconds,
        }
    }

    /// Whether the pattern has finished relaxing and every taper has finished easing.
    pub(super) fn has_settled(&self) -> bool {
        self.still_seconds >= SETTLING_SECONDS
            && self
                .patterned_paths
                .iter()
                .all(|patterned| patterned.lag.is_zero())
    }
}
