//! Hands the frames of a take to the thread that draws, each when it is due.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Worker;
use crate::app::live::desk::Speaker;
use crate::app::live::{Channels, RenderMessage, offload};
use crate::app::protocol::Reply;
use crate::assets::sound_file::read_sound;
use crate::render::gpu::{GpuDeformer, Shaders};
use crate::session::take::{self, Playback, Played};

/// With this many cues waiting, the picture has fallen behind.
const MOST_AHEAD: usize = 3;
const CATCHING_UP: Duration = Duration::from_millis(2);

pub struct Replay {
    playback: Playback,
    shaper: Arc<GpuDeformer>,
    next: Option<Played>,
    /// The take's time 0. It moves on while the picture is paused.
    start: Option<Instant>,
    speaker: Option<Speaker>,
    has_warned: bool,
}

impl Replay {
    pub fn new(mut playback: Playback, path: &Path, hub: &Arc<Channels>) -> Self {
        // Or the picture would wait for the device, at the first frame that needs it.
        let shaper = offload::prepared_meanwhile(Arc::default());
        playback.shaper = Some(shaper.clone());
        let sound = Some(take::sound_of(path)).filter(|sound| sound.exists());
        let track = sound.and_then(|sound| {
            read_sound(&sound)
                .inspect_err(|error| hub.warn(&error.clone().into_warning()))
                .ok()
        });
        Self {
            speaker: track.map(|track| Speaker::open(track.into(), hub.clone())),
            next: None,
            start: None,
            has_warned: false,
            shaper,
            playback,
        }
    }
}

impl Worker {
    /// Once, if the GPU deformed a frame then and cannot now.
    fn warn_of_rounding(&mut self, played: &Played) {
        if let Some(replay) = self.playback.as_mut().filter(|replay| !replay.has_warned)
            && let Some(warning) = played.request.shaper.as_ref().and(replay.shaper.warning())
        {
            replay.has_warned = true;
            self.hub.warn(&warning);
        }
    }

    /// Returns when to call it again, unless the take is over.
    pub(super) fn play_on(&mut self) -> Option<Instant> {
        let (replay, now, is_paused) = (
            self.playback.as_mut()?,
            Instant::now(),
            self.hub.board().is_paused,
        );
        let played = match replay
            .next
            .take()
            .map_or_else(|| replay.playback.next(), |next| Ok(Some(next)))
        {
            Ok(Some(played)) => played,
            over => {
                replay.speaker = None;
                self.hub.reply(
                    over.err().map_or(Reply::line("the take is over"), |error| {
                        Reply::error(&error)
                    }),
                    None,
                );
                return None;
            }
        };
        let wall = Duration::try_from_secs_f64(played.wall).ok()?;
        let start = *replay.start.insert(
            replay
                .start
                .filter(|_| !is_paused)
                .or(now.checked_sub(wall))?,
        );
        replay
            .speaker
            .iter()
            .for_each(|speaker| speaker.follow((now - start).as_secs_f64(), f32::from(!is_paused)));
        let due = start.checked_add(wall)?;
        if is_paused || due > now || self.hub.cues_waiting() >= MOST_AHEAD {
            replay.next = Some(played);
            return Some(due.max(now + CATCHING_UP));
        }
        if let Some(texts) = &played.shaders
            && let Err(error) = Shaders::of_texts(texts).and_then(|shaders| self.install(shaders))
        {
            self.hub.reply(Reply::error(&error), None);
        }
        self.warn_of_rounding(&played);
        self.hub.board().show = played.show.clone();
        self.hub.cue(RenderMessage::Play(played.into()));
        Some(now)
    }
}
