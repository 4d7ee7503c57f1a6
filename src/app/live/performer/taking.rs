//! The frames' part in takes: writing them, and showing those of a replay.

use std::io::Write;

use crossbeam_channel::Sender;

use super::RenderLoop;
use crate::app::protocol::Reply;
use crate::engine::pipeline::Transition;
use crate::export::trace::Record;
use crate::session::take::{Line, Played, Writer};

impl RenderLoop<'_> {
    /// A failure ends the take, and nothing else.
    pub(super) fn write_take(&mut self, write: impl FnOnce(&mut Writer) -> anyhow::Result<()>) {
        if let Some(Err(error)) = self.take.as_mut().map(write) {
            self.take = None;
            self.hub
                .reply(Reply::failure(&error.context("the take ends here")), None);
        }
    }

    pub(super) fn note(&mut self, line: &Line) {
        self.write_take(|take| take.add(line));
    }

    /// The lines start anew with a take, since it cannot hold all that led to their patterns.
    pub(super) fn switch_take(&mut self, writer: Option<Writer>, waiting: Option<Sender<Reply>>) {
        let ended = std::mem::replace(&mut self.take, writer)
            .map(|old| format!("saved {}", old.path.display()));
        let started = self
            .take
            .as_ref()
            .map(|new| format!("recording {}; :take again ends it", new.path.display()));
        if let Some((show, deeds)) = self.conductor.plain.clone().filter(|_| started.is_some()) {
            let memory = self.transport.tape.memory();
            self.note(&Line::Enter {
                deeds,
                entrance: Transition::CUT,
            });
            self.note(&Line::Begin(memory.clone()));
            self.show = show;
            self.recast();
            self.transport
                .begin_anew(self.transport.request().clone(), memory);
            self.note_frames();
        }
        self.post();
        self.hub.reply(
            Reply {
                lines: ended.into_iter().chain(started).collect(),
                ..Reply::default()
            },
            waiting,
        );
    }

    fn trace_frame(&mut self) -> anyhow::Result<()> {
        let (Some(file), tape) = (&mut self.trace, &self.transport.tape) else {
            return Ok(());
        };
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
            self.hub
                .reply(Reply::failure(&error.context("the trace ends here")), None);
        }
        for request in std::mem::take(&mut self.transport.fresh) {
            self.write_take(|take| take.add_frame(&request, now));
        }
        if let Some(journal) = self
            .journal
            .as_mut()
            .filter(|_| self.conductor.plain.is_some())
        {
            journal.keep_up(&self.transport, self.conductor.desk.sound_seconds(), now);
        }
    }

    pub(super) fn play(
        &mut self,
        Played {
            show,
            request,
            memory,
            ..
        }: Played,
    ) {
        (self.show, self.is_replaying) = (show, true);
        self.recast();
        match memory {
            Some(memory) => self.transport.begin_anew(request, memory),
            None => self.transport.play(request),
        }
        self.note_frames();
    }
}
