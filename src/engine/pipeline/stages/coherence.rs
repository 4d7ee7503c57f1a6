//! The coherence stage: parameterizes one eye's paths so that stroke patterns stay put from frame
//! to frame.

use std::sync::Arc;

use rayon::prelude::*;

use super::pose::{FrameEye, PreparedScene};
use crate::base::diagnostic::Diagnostic;
use crate::engine::coherence::{self, CoherenceState, LineObservation, stereo};
use crate::engine::lines::Path;
use crate::engine::pipeline::context::FrameContext;
use crate::engine::pipeline::offline::SolvedFrame;
use crate::engine::pipeline::style::{LineStyle, StyledObject};
use crate::engine::pipeline::{FrameMode, FrameState, TrackedLines};

/// Parameterizes `paths`, and leaves the new tracks in `state`.
///
/// Both `paths` and the result are in the order of [`PreparedScene::line_styles`]. If an offline
/// solution does not fit the lines, the error is reported and there are no lines.
pub fn parameterize(
    context: &FrameContext,
    scene: &PreparedScene,
    eye: &FrameEye,
    paths: Vec<Vec<Path>>,
    state: &mut FrameState,
) -> Vec<TrackedLines> {
    // An offline solution is worked out for each eye alone.
    let follows_first_eye =
        scene.is_stereo_fused && eye.index > 0 && !matches!(context.mode, FrameMode::Survey);
    let mut jobs = Vec::new();
    for (object, style) in scene.line_styles() {
        let key = object.track_key(eye.index, style);
        let previous = if state.is_cut {
            None
        } else {
            context.previous.tracks.get(&key)
        };
        let leader = if follows_first_eye {
            state.tracks.get(&object.track_key(0, style))
        } else {
            None
        };
        jobs.push(TrackJob {
            object,
            style,
            previous,
            leader,
            first_id: state.tracks_started * coherence::IDS_PER_TRACK,
        });
        if previous.is_none() {
            state.tracks_started += 1;
        }
    }

    let step = context.request.step;
    let solved = context.mode.solved_frame();
    let result: Result<Vec<TrackedLines>, Diagnostic> = context.timers().coherence.time(|| {
        jobs.into_par_iter()
            .zip(paths)
            .map(|(job, paths)| job.run(paths, eye, step, solved))
            .collect()
    });
    let all_lines = result.unwrap_or_else(|error| {
        context.report_error(error);
        Vec::new()
    });
    for (lines, (object, style)) in all_lines.iter().zip(scene.line_styles()) {
        let key = object.track_key(eye.index, style);
        state.tracks.insert(key, lines.track.clone());
    }
    all_lines
}

/// The work on one set of lines, which is independent of all the others.
struct TrackJob<'a> {
    object: &'a StyledObject<'a>,
    style: &'a LineStyle,
    /// The same lines' coherence state in the previous frame.
    previous: Option<&'a Arc<CoherenceState>>,
    /// The first eye's track in this frame, if this eye takes its patterns from it.
    leader: Option<&'a Arc<CoherenceState>>,
    /// The id of the first brush path, if the track is new.
    first_id: u64,
}

impl TrackJob<'_> {
    fn run(
        &self,
        mut paths: Vec<Path>,
        eye: &FrameEye,
        step: f32,
        solved: Option<&SolvedFrame>,
    ) -> Result<TrackedLines, Diagnostic> {
        let style = self.style;
        let settings = &style.settings;
        let posed = &self.object.surface.posed;
        let observation = LineObservation {
            mesh: &posed.mesh,
            view: eye.camera.object_view(posed.scene_from_mesh),
            kind: style.kind,
            step_seconds: step,
        };
        if let Some(leader) = self.leader {
            stereo::orient_like_first_eye(leader, &mut paths, &observation);
        }
        let mut track = match solved {
            Some(solved) => solved
                .patterns(&self.object.track_key(eye.index, style), settings.period)
                .and_then(|patterns| {
                    coherence::from_solution(patterns, paths, &observation, settings)
                })
                .ok_or_else(|| self.solution_mismatch())?,
            None => coherence::advance(self.previous, paths, &observation, settings, self.first_id),
        };
        if let Some(leader) = self.leader {
            track = stereo::copy_from_first_eye(leader, &track);
        }
        Ok(TrackedLines {
            object: self.object.object.name.clone(),
            kind: style.kind,
            is_hidden: style.is_hidden,
            posed: posed.clone(),
            period: settings.period as f32,
            brush: style.brush.clone(),
            track,
            previous: self.previous.cloned(),
            weights: None,
        })
    }

    fn solution_mismatch(&self) -> Diagnostic {
        Diagnostic::error(format!(
            "the {} lines of {:?}, or their period, differ from those in the solution; solve it again with --save-solution",
            self.style.kind.setting(),
            self.object.object.name
        ))
    }
}
