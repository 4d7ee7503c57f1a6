//! Writes what the render loop does to the journal, the take and the trace.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::frame_journal::FrameJournal;
use crate::app::live::Channels;
use crate::app::live::transport::Transport;
use crate::app::protocol::Reply;
use crate::engine::audio::StereoSample;
use crate::export::trace::TraceRecord;
use crate::session::take::{JournalHandle, RunEvent, TakeLine, TakeWriter};

/// The three files that record frames. A failure to write one ends that file, and nothing else.
pub struct FrameLog {
    channels: Arc<Channels>,
    journal: Option<FrameJournal>,
    take: Option<TakeWriter>,
    trace: Option<File>,
}

impl FrameLog {
    pub fn new(channels: Arc<Channels>) -> Self {
        Self {
            channels,
            journal: None,
            take: None,
            trace: None,
        }
    }

    pub fn set_journal(&mut self, journal: Option<JournalHandle>) {
        self.journal = journal.map(FrameJournal::new);
    }

    pub fn set_trace(&mut self, file: File) {
        self.trace = Some(file);
    }

    pub fn has_take(&self) -> bool {
        self.take.is_some()
    }

    /// Ends any take that is running and starts one with `writer`. Returns the lines that say so.
    pub fn replace_take(&mut self, writer: Option<TakeWriter>) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(ended) = self.take.take() {
            lines.push(format!("saved {}", ended.path.display()));
        }
        if let Some(started) = &writer {
            lines.push(format!(
                "recording {}; :take again ends it",
                started.path.display()
            ));
        }
        self.take = writer;
        lines
    }

    pub fn add_to_take(&mut self, line: &TakeLine) {
        self.write_take(|take| take.add(line));
    }

    pub fn add_text_to_take(&mut self, text: &str) {
        self.write_take(|take| take.add_text(text));
    }

    /// Adds a frame's sound to the take.
    pub fn add_sound(&mut self, samples: &[StereoSample], rate: u32, now: Instant) {
        if let Some(take) = &mut self.take
            && let Err(error) = take.add_sound(samples, rate, now)
        {
            self.report(error.context("the take is still being recorded, but without sound"));
        }
    }

    /// Moves the transport's new frames into the take, and writes the newest to the trace.
    pub fn add_new_frames(&mut self, transport: &mut Transport, frame_start: Instant) {
        if transport.new_requests.is_empty() {
            return;
        }
        if let Some(file) = &mut self.trace
            && let Err(error) = write_trace(file, transport, frame_start)
        {
            self.trace = None;
            self.report(error.context("the trace ends here"));
        }
        for request in std::mem::take(&mut transport.new_requests) {
            self.write_take(|take| take.add_frame(&request, frame_start));
        }
    }

    /// See [`FrameJournal::start_show`].
    pub fn start_show(&mut self, version: usize) {
        if let Some(journal) = &mut self.journal {
            journal.start_show(version);
        }
    }

    /// See [`FrameJournal::write_frame_if_due`].
    pub fn update_journal(
        &mut self,
        transport: &Transport,
        sound_seconds: Option<f64>,
        now: Instant,
    ) {
        if let Some(journal) = &mut self.journal {
            journal.write_frame_if_due(transport, sound_seconds, now);
        }
    }

    /// See [`FrameJournal::end_frame`].
    pub fn end_frame(&mut self, target_interval: Duration) {
        if let Some(journal) = &mut self.journal {
            journal.end_frame(target_interval);
        }
    }

    pub fn note_in_journal(&self, event: RunEvent) {
        if let Some(journal) = &self.journal {
            journal.note(event);
        }
    }

    fn write_take(&mut self, write: impl FnOnce(&mut TakeWriter) -> anyhow::Result<()>) {
        if let Some(take) = &mut self.take
            && let Err(error) = write(take)
        {
            self.take = None;
            self.report(error.context("the take ends here"));
        }
    }

    fn report(&self, error: anyhow::Error) {
        self.channels.reply(Reply::failure(&error), None);
    }
}

/// Writes a line of JSON for each eye of the current frame.
fn write_trace(file: &mut File, transport: &Transport, frame_start: Instant) -> anyhow::Result<()> {
    let buffer = &transport.buffer;
    for eye in buffer.current.panes[0].eyes() {
        let record = TraceRecord::new(
            buffer.cursor() as u64,
            &eye.view,
            transport.setup().size,
            &buffer.current.timings,
            frame_start.elapsed(),
        );
        let line = serde_json::to_string(&record)? + "\n";
        file.write_all(line.as_bytes())?;
    }
    Ok(())
}
