//! The preview: a second show that is kept from the audience, from `:preview` until `:go`.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::app::live::transport::Transport;
use crate::engine::drawing::Drawing;
use crate::engine::look::Name;
use crate::engine::pipeline;
use crate::engine::pipeline::{FrameMode, FrameState, Request, Show};

/// The previewed show, and the state of its lines.
#[derive(Default)]
pub struct Preview {
    open: Option<(Arc<Show>, FrameState)>,
    /// The feeds that the last frame of the preview read.
    pub feeds_read: BTreeSet<Name>,
}

impl Preview {
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Opens the preview or changes its show. A new preview's signals go on from the audience's.
    pub fn set_show(&mut self, show: Arc<Show>, transport: &Transport) {
        let state = match self.open.take() {
            Some((_, state)) => state,
            None => FrameState::with_signal_memory(transport.buffer.memory()),
        };
        self.open = Some((show, state));
    }

    pub fn close(&mut self) {
        *self = Self::default();
    }

    /// Returns a drawing for each eye, if the preview is open. It has the clock and camera of the
    /// audience's `request`, but neither its blackout nor its freeze.
    pub fn compute_frame(&mut self, request: &Request) -> Option<Vec<Drawing>> {
        let (show, state) = self.open.as_mut()?;
        let request = Request {
            bounds: show.scene.bounds,
            darkness: 0.0,
            ..request.clone()
        };
        let frame = pipeline::compute_frame(FrameMode::Live, show, &request, state);
        self.feeds_read = frame.feeds_read;
        *state = frame.state;
        Some(frame.views.into_iter().map(|view| view.drawing).collect())
    }
}
