//! Transitions from one show to the next. A glide interpolates the settings, and a dissolve
//! cross-fades the two pictures.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::context::FrameContext;
use super::state::OutgoingState;
use super::{FrameOutput, FrameState, Show};
use crate::engine::look;

/// How a show replaces the previous one. It is serialized in recorded performances (takes).
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Transition {
    /// The beat at which the transition starts.
    pub beat: f64,
    /// The length of the glide, in beats.
    pub glide: f64,
    /// The length of the dissolve, in beats.
    pub dissolve: f64,
}

impl Transition {
    /// An immediate change. Its `beat` is `f64::MAX`, so that [`Show::followed_by`] treats every
    /// running glide and dissolve as finished.
    pub const CUT: Self = Self {
        beat: f64::MAX,
        glide: 0.0,
        dissolve: 0.0,
    };
}

/// A cross-fade from an earlier show.
#[derive(Clone)]
pub struct Dissolve {
    outgoing: Arc<Show>,
    beats: Range<f64>,
}

impl Show {
    /// The show to play once `next` takes over from this one.
    pub fn followed_by(self: &Arc<Self>, next: &Arc<Self>, transition: Transition) -> Arc<Self> {
        let start = transition.beat;
        let mut dissolve = self.dissolve.clone().filter(|it| it.beats.end > start);
        if transition.dissolve > 0.0 {
            // Dissolves nest. Drop the oldest, so that at most three shows are drawn in a frame.
            if let Some(running) = &mut dissolve {
                running.outgoing = running.outgoing.with_dissolve(None);
            }
            dissolve = Some(Dissolve {
                outgoing: self.with_dissolve(dissolve),
                beats: start..start + transition.dissolve,
            });
        }

        let glides = transition.glide > 0.0 || self.look.is_gliding(start);
        if dissolve.is_none() && !glides {
            return next.clone();
        }
        let look = if glides {
            let beats = start..start + transition.glide;
            next.look.gliding_from(&self.look, beats)
        } else {
            next.look.clone()
        };
        Arc::new(Self {
            look,
            dissolve,
            ..Self::clone(next)
        })
    }

    fn with_dissolve(&self, dissolve: Option<Dissolve>) -> Arc<Self> {
        Arc::new(Self {
            dissolve,
            ..self.clone()
        })
    }
}

/// During a dissolve, computes the outgoing show's frame too, with its own lines and patterns, and
/// attaches its drawings to `frame` for the renderer to mix in.
pub fn add_dissolve(context: &FrameContext, frame: &mut FrameOutput) {
    /// Pictures whose extents differ by more than this many points cannot be mixed.
    const EXTENT_TOLERANCE: f32 = 0.5;
    let beat = frame.clock.beat;
    let dissolve = context.show.dissolve.as_ref();
    let Some(Dissolve { outgoing, beats }) = dissolve.filter(|it| it.beats.end > beat) else {
        return;
    };
    // In a dissolve's first frame, the outgoing show has no saved state of its own yet. It
    // continues from the previous frame's state, since it drew that frame.
    let previous: &FrameState = match &context.previous.outgoing {
        Some(old) if old.start_beat == beats.start => &old.state,
        _ => context.previous,
    };
    let old_frame = super::compute_frame(context.mode, outgoing, context.request, previous);
    let opacity = (1.0 - look::progress(beats, beat)) as f32;
    for (view, old_view) in frame.views.iter_mut().zip(old_frame.views) {
        let old_extent = old_view.drawing.eye.extent;
        if old_extent.abs_diff_eq(view.drawing.eye.extent, EXTENT_TOLERANCE) {
            view.drawing.post_process.dissolve = Some((old_view.drawing.into(), opacity));
        }
    }
    frame.state.outgoing = Some(OutgoingState {
        start_beat: beats.start,
        state: old_frame.state.into(),
    });
}
