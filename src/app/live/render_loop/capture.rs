//! Screenshots and recordings of the live picture.

use std::path::PathBuf;
use std::sync::Arc;

use crate::app::live::Channels;
use crate::app::live::output::Output;
use crate::app::live::output::recorder::FilmRecorder;
use crate::app::live::output::surface::EyeDrawings;
use crate::app::protocol::Reply;
use crate::app::protocol::messages::ReplyTo;
use crate::assets::output_paths;
use crate::export;

/// Saves `panes` as a picture, under an unused name if there is no `path`.
pub fn screenshot(
    path: Option<PathBuf>,
    output: &mut Output,
    panes: &[EyeDrawings],
    channels: &Channels,
) -> Reply {
    let path = path.unwrap_or_else(|| output_paths::unused_name("inkloop", "png"));
    let picture = output.picture(panes, output.picture_size(channels), 0);
    match picture.and_then(|picture| export::save_screenshot(&picture, &path)) {
        Ok(()) => Reply::line(format!("saved {}", path.display())),
        Err(error) => Reply::failure(&error),
    }
}

/// The recording that `:record` has started, if there is one.
#[derive(Default)]
pub struct Capture {
    recorder: Option<FilmRecorder>,
}

impl Capture {
    pub fn is_recording(&self) -> bool {
        self.recorder.is_some()
    }

    /// Starts a film with `panes` as its first frame, which proves that pictures can be made.
    pub fn start_recording(
        &mut self,
        path: Option<PathBuf>,
        output: &mut Output,
        panes: &[EyeDrawings],
        channels: &Arc<Channels>,
    ) -> Reply {
        let path = path.unwrap_or_else(|| output_paths::unused_name("inkloop", "mp4"));
        let even_size = output
            .picture_size(channels)
            .map(|side| side.next_multiple_of(2));
        let first = output.picture(panes, even_size, 0);
        match first.and_then(|first| FilmRecorder::start(&path, first, channels)) {
            Ok(recorder) => {
                self.recorder = Some(recorder);
                Reply::line(format!(
                    "recording {}; :record again ends it",
                    path.display()
                ))
            }
            Err(error) => Reply::failure(&error),
        }
    }

    /// Adds `panes` to the film, if its next frame is due.
    pub fn record_frame(
        &mut self,
        output: &mut Output,
        panes: &[EyeDrawings],
        frame_number: u64,
    ) -> anyhow::Result<()> {
        self.recorder.take_if(|recorder| recorder.has_failed());
        if let Some(recorder) = &mut self.recorder
            && recorder.wants_picture()
        {
            recorder.add(output.picture(panes, recorder.size, frame_number)?);
        }
        Ok(())
    }

    /// Ends the recording. The reply comes once the film has been made.
    pub fn stop_recording(&mut self, reply_to: ReplyTo) {
        if let Some(recorder) = self.recorder.take() {
            recorder.stop(reply_to);
        }
    }
}
