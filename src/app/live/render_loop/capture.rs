//! Screenshots, recordings and streams of the live picture.

use std::path::PathBuf;
use std::sync::Arc;

use crate::app::live::output::Output;
use crate::app::live::output::recorder::FilmRecorder;
use crate::app::live::output::stream::{LiveStream, StreamTarget};
use crate::app::live::output::surface::EyeDrawings;
use crate::app::live::{Channels, spawn};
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

/// The size of a screenshot with even sides, which every codec takes.
fn even_size(output: &Output, channels: &Channels) -> [u32; 2] {
    output
        .picture_size(channels)
        .map(|side| side.next_multiple_of(2))
}

/// The recording that `:record` has started and the stream of `:stream`, if there are any.
#[derive(Default)]
pub struct Capture {
    recorder: Option<FilmRecorder>,
    stream: Option<LiveStream>,
}

impl Capture {
    pub fn is_recording(&self) -> bool {
        self.recorder.is_some()
    }

    pub fn is_streaming(&self) -> bool {
        self.stream.is_some()
    }

    /// Starts a stream with the `argument` of `:stream`, in place of any that is running.
    pub fn start_stream(
        &mut self,
        argument: &str,
        output: &mut Output,
        panes: &[EyeDrawings],
        channels: &Arc<Channels>,
    ) -> anyhow::Result<Reply> {
        let target = StreamTarget::parse(argument)?;
        let first = output.picture(panes, even_size(output, channels), 0)?;
        let reply = Reply::line(format!(
            "streaming to {}; :stream again stops it",
            target.name
        ));
        self.stop_stream();
        self.stream = Some(LiveStream::start(target, first, channels)?);
        Ok(reply)
    }

    /// Ends the stream in the background. Returns whether there was one.
    pub fn stop_stream(&mut self) -> bool {
        let Some(stream) = self.stream.take() else {
            return false;
        };
        spawn("stream", || stream.stop());
        true
    }

    /// Ends the recording and the stream, as the program ends.
    pub fn finish(mut self) {
        self.stop_recording(None);
        if let Some(stream) = self.stream {
            stream.stop();
        }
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
        let first = output.picture(panes, even_size(output, channels), 0);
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

    /// Adds `panes` to the film and to the stream, if their next frames are due.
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
        self.stream.take_if(|stream| stream.has_ended());
        if let Some(stream) = &mut self.stream
            && stream.wants_picture()
        {
            stream.show(output.picture(panes, stream.size, frame_number)?);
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
