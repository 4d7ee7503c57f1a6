//! Plays a take at an even frame rate and in full quality, however it was performed.

use std::sync::Arc;

use glam::FloatExt;

use super::{Playback, PlayedFrame};
use crate::base::diagnostic::Result;
use crate::engine::look::{Name, feeds};
use crate::engine::pipeline::Request;
use crate::engine::scene::CameraOffset;

/// Between two frames the clock may advance by this many steps, which allows for rounding. A clock
/// that leaps further had been frozen, and the picture was held meanwhile.
const MAX_CONTINUOUS_STEPS: f64 = 1.01;

/// Interpolates between the recorded frames of a take.
pub struct Resampler {
    playback: Playback,
    /// The recorded frames on either side of the last time that was asked for.
    before: Option<PlayedFrame>,
    after: Option<PlayedFrame>,
}

impl Resampler {
    pub fn new(mut playback: Playback) -> Result<Self> {
        Ok(Self {
            before: None,
            after: playback.next()?,
            playback,
        })
    }

    /// The frame at `wall` seconds into the take. `wall` must grow from call to call, by `step`.
    pub fn at(&mut self, wall: f64, step: f32) -> Result<Option<PlayedFrame>> {
        // Frames that are skipped hand on what only they carry.
        let mut memory = None;
        let mut shaders = None;
        let mut fired = Vec::new();
        while let Some(mut due) = self
            .after
            .take_if(|after| after.wall <= wall || self.before.is_none())
        {
            memory = due.memory.take().or(memory);
            shaders = due.shaders.take().or(shaders);
            let is_firing =
                |(name, value): &(&Name, &f64)| **value != 0.0 && feeds::is_trigger(name);
            fired.extend(
                due.request
                    .feeds
                    .iter()
                    .filter(is_firing)
                    .map(|(name, _)| (name.clone(), 1.0)),
            );
            self.after = self.playback.next()?;
            self.before = Some(due);
        }
        let Some(before) = &self.before else {
            return Ok(None);
        };
        let mut request = Request {
            coarseness: 0,
            deform_backend: None,
            step,
            ..before.request.clone()
        };
        if !fired.is_empty() {
            Arc::make_mut(&mut request.feeds).extend(fired);
        }
        if let Some(after) = &self.after
            && is_continuous(&before.request, &after.request)
        {
            let fraction = ((wall - before.wall) / (after.wall - before.wall)).max(0.0);
            move_towards(&mut request, &after.request, fraction);
        }
        Ok(Some(PlayedFrame {
            wall,
            show: before.show.clone(),
            request,
            memory,
            shaders,
        }))
    }
}

fn is_continuous(before: &Request, after: &Request) -> bool {
    after.time - before.time <= MAX_CONTINUOUS_STEPS * f64::from(after.step)
}

/// Moves the clock and the camera of `request` by `fraction` of the way to those of `target`.
fn move_towards(request: &mut Request, target: &Request, fraction: f64) {
    request.time = request.time.lerp(target.time, fraction);
    request.beat = match (request.beat, target.beat) {
        (Some((beat, tempo)), Some((target_beat, _))) => {
            Some((beat.lerp(target_beat, fraction), tempo))
        }
        _ => None,
    };
    request.bounds = request.bounds.towards(target.bounds, fraction as f32);
    request.camera_offset =
        lerp_offset(request.camera_offset, target.camera_offset, fraction as f32);
}

fn lerp_offset(from: CameraOffset, to: CameraOffset, fraction: f32) -> CameraOffset {
    CameraOffset {
        orbit: from.orbit.lerp(to.orbit, fraction),
        retreat: from.retreat.lerp(to.retreat, fraction),
        shift: from.shift.lerp(to.shift, fraction),
        head: from.head.lerp(to.head, fraction),
    }
}
