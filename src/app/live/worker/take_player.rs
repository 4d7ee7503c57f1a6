//! Replays a take: hands its frames to the render loop, each when it is due.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::journal_writer::JournalWriter;
use super::shader_reloader::ShaderReloader;
use crate::app::live::Channels;
use crate::app::live::control_inputs::audio_devices::Speaker;
use crate::app::live::render_loop::deform_selector;
use crate::app::protocol::Reply;
use crate::app::protocol::messages::RenderMessage;
use crate::assets::sound_file::read_sound;
use crate::render::gpu::{GpuDeformer, Shaders};
use crate::session::take;
use crate::session::take::{Playback, PlayedFrame};

/// With this many messages waiting, the render loop has fallen behind.
const MAX_BACKLOG: usize = 3;
/// The least wait before a frame that could not be sent is tried again.
const RETRY_DELAY: Duration = Duration::from_millis(2);

/// A take that is being replayed, with its sound.
pub struct TakePlayer {
    channels: Arc<Channels>,
    playback: Playback,
    /// A frame that has been read, and is not due yet.
    next: Option<PlayedFrame>,
    /// The instant of the take's time 0. It moves on while the picture is paused.
    start: Option<Instant>,
    speaker: Option<Speaker>,
    deformer: Arc<GpuDeformer>,
    has_warned_of_deformer: bool,
}

impl TakePlayer {
    pub fn new(mut playback: Playback, path: &Path, channels: &Arc<Channels>) -> Self {
        // Started now, or the picture would wait for the device at the first frame that needs it.
        let deformer = deform_selector::start_gpu_deformer();
        playback.deform_backend = Some(deformer.clone());
        Self {
            channels: channels.clone(),
            playback,
            next: None,
            start: None,
            speaker: open_speaker(&take::sound_path(path), channels),
            deformer,
            has_warned_of_deformer: false,
        }
    }

    /// Sends the next frame if it is due. Returns when to call again, unless the take is over.
    pub fn advance(
        &mut self,
        shaders: &mut ShaderReloader,
        journal: &mut JournalWriter,
    ) -> Option<Instant> {
        let now = Instant::now();
        let is_paused = self.channels.status.render().is_paused;
        let played = self.next_frame()?;
        let frame_time = Duration::try_from_secs_f64(played.wall).ok()?;
        let start = match self.start {
            Some(start) if !is_paused => start,
            _ => now.checked_sub(frame_time)?,
        };
        self.start = Some(start);
        if let Some(speaker) = &self.speaker {
            let volume = if is_paused { 0.0 } else { 1.0 };
            speaker.follow((now - start).as_secs_f64(), volume);
        }
        let due = start.checked_add(frame_time)?;
        if is_paused || due > now || self.channels.render_backlog() >= MAX_BACKLOG {
            self.next = Some(played);
            return Some(due.max(now + RETRY_DELAY));
        }

        if let Some(texts) = &played.shaders
            && let Err(error) =
                Shaders::from_texts(texts).and_then(|recorded| shaders.install(recorded, journal))
        {
            self.channels.reply(Reply::error(&error), None);
        }
        self.warn_if_deformer_is_missing(&played);
        self.channels
            .status
            .update_worker(|status| status.show = played.show.clone());
        self.channels
            .send_to_render_loop(RenderMessage::ReplayFrame(played.into()));
        Some(now)
    }

    /// The frame to send next. At the end of the take, or at an error, it tells the user.
    fn next_frame(&mut self) -> Option<PlayedFrame> {
        if let Some(played) = self.next.take() {
            return Some(played);
        }
        let reply = match self.playback.next() {
            Ok(Some(played)) => return Some(played),
            Ok(None) => Reply::line("the take is over"),
            Err(error) => Reply::error(&error),
        };
        self.speaker = None;
        self.channels.reply(reply, None);
        None
    }

    /// Warns once if the GPU deformed a frame of the take and cannot now, since the CPU rounds
    /// differently.
    fn warn_if_deformer_is_missing(&mut self, played: &PlayedFrame) {
        if !self.has_warned_of_deformer
            && played.request.deform_backend.is_some()
            && let Some(warning) = self.deformer.warning()
        {
            self.has_warned_of_deformer = true;
            self.channels.warn(&warning);
        }
    }
}

/// Plays the take's sound file, if it has one that can be read.
fn open_speaker(sound: &Path, channels: &Arc<Channels>) -> Option<Speaker> {
    if !sound.exists() {
        return None;
    }
    match read_sound(sound) {
        Ok(track) => Some(Speaker::open(track.into(), channels.clone())),
        Err(error) => {
            channels.warn(&error.into_warning());
            None
        }
    }
}
