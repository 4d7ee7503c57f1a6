//! The frames' part in takes: writing them, and showing those of a replay.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;

use super::Performer;
use crate::export::trace::Record;
use crate::live::Reply;
use crate::live::transport::Transport;
use crate::pipeline::Entrance;
use crate::take::{Line, Played, Writer};

const JOURNAL_INTERVAL: Duration = Duration::from_secs(1);
/// The signals' memory grows with the scene, so a large one is written less often.
const MEMORY_BYTES_A_SECOND: u32 = 1000;

/// The frames' part of the journal.
pub struct Diary {
    file: File,
    /// When the next frame is due, and the next memory.
    due: [Instant; 2],
}

impl Diary {
    pub fn new(file: File) -> Self {
        Self { file, due: [Instant::now() + JOURNAL_INTERVAL; 2] }
    }

    fn keep_up(&mut self, transport: &Transport, now: Instant) {
        if now < self.due[0] {
            return;
        }
        let (request, mut text) = (transport.request().clone(), String::new());
        if now >= self.due[1] {
            text = Line::Begin(transport.tape.memory()).text().unwrap_or_default();
            self.due[1] = now + JOURNAL_INTERVAL * text.len() as u32 / MEMORY_BYTES_A_SECOND;
        }
        text += &Line::frame(request).text().unwrap_or_default();
        // The worker says so if the journal cannot be written.
        _ = self.file.write_all(text.as_bytes());
        self.due[0] = now + JOURNAL_INTERVAL;
    }
}

impl Performer<'_> {
    /// A failure ends the take, and nothing else.
    pub(super) fn write_take(&mut self, write: impl FnOnce(&mut Writer) -> anyhow::Result<()>) {
        if let Some(Err(error)) = self.take.as_mut().map(write) {
            self.take = None;
            self.hub.reply(Reply::failure(&error.context("the take ends here")), None);
        }
    }

    pub(super) fn note(&mut self, line: &Line) {
        self.write_take(|take| take.add(line));
    }

    /// The lines start anew with a take, since it cannot hold all that led to their patterns.
    pub(super) fn switch_take(&mut self, writer: Option<Writer>, waiting: Option<Sender<Reply>>) {
        let ended =
            std::mem::replace(&mut self.take, writer).map(|old| format!("saved {}", old.path.display()));
        let started =
            self.take.as_ref().map(|new| format!("recording {}; :take again ends it", new.path.display()));
        if let Some((show, deeds)) = self.conductor.plain.clone().filter(|_| started.is_some()) {
            let memory = self.transport.tape.memory();
            self.note(&Line::Enter { deeds, entrance: Entrance::CUT });
            self.note(&Line::Begin(memory.clone()));
            self.show = show;
            self.recast();
            self.transport.begin_anew(self.transport.request().clone(), memory);
            self.note_frames();
        }
        self.post();
        self.hub
            .reply(Reply { lines: ended.into_iter().chain(started).collect(), ..Reply::default() }, waiting);
    }

    fn trace_frame(&mut self) -> anyhow::Result<()> {
        let (Some(file), tape) = (&mut self.trace, &self.transport.tape) else { return Ok(()) };
        for eye in tape.shot.panes[0].eyes() {
            let record = Record::new(
                tape.cursor() as u64,
                &eye.view,
                self.transport.cast().size,
                &tape.shot.timings,
                self.last_frame.elapsed(),
            );
            file.write_all((serde_json::to_string(&record)? + "\n").as_bytes())?;
        }
        Ok(())
    }

    pub(super) fn note_frames(&mut self) {
        let now = self.last_frame;
        if !self.transport.fresh.is_empty()
            && let Err(error) = self.trace_frame()
        {
            self.trace = None;
            self.hub.reply(Reply::failure(&error.context("the trace ends here")), None);
        }
        for request in std::mem::take(&mut self.transport.fresh) {
            self.write_take(|take| take.add_frame(&request, now));
        }
        if let Some(diary) = self.journal.as_mut().filter(|_| self.conductor.plain.is_some()) {
            diary.keep_up(&self.transport, now);
        }
    }

    pub(super) fn play(&mut self, Played { show, request, memory, .. }: Played) {
        (self.show, self.is_replaying) = (show, true);
        self.recast();
        match memory {
            Some(memory) => self.transport.begin_anew(request, memory),
            None => self.transport.play(request),
        }
        self.note_frames();
    }
}
