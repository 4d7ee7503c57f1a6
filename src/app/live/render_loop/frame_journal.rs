//! What the render loop writes in the journal: a frame a second, and how the drawing is going.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use crate::app::live::spawn;
use crate::app::live::transport::Transport;
use crate::session::take::{JournalHandle, RunEvent, TakeLine};

const FRAME_INTERVAL: Duration = Duration::from_secs(1);
/// The signals' memory grows with the scene, so a large one is written less often.
const MEMORY_BYTES_PER_SECOND: u32 = 1000;
/// A frame that is this much overdue has stalled. The system kills a program that runs out of
/// memory without warning, so a stall is the only trace that this leaves.
const STALL_TIME: Duration = Duration::from_millis(500);
/// A show that has played for this long is not blamed for a crash.
const PROBATION: Duration = Duration::from_secs(10);

/// The render loop's writer of the journal, with a watchdog that notes stalls.
pub struct FrameJournal {
    journal: JournalHandle,
    /// When the next frame is to be written.
    next_frame: Instant,
    /// When the signals' memory is next to be written.
    next_memory: Instant,
    probation: Probation,
    /// Tells the watchdog of each frame, and how soon the next is due.
    heartbeat: Sender<Duration>,
}

/// How far the newest show has proved itself.
enum Probation {
    NotDrawnYet,
    Until(Instant),
    Over,
}

impl FrameJournal {
    pub fn new(journal: JournalHandle) -> Self {
        let (heartbeat, beats) = crossbeam_channel::bounded(1);
        let watchdogs_journal = journal.clone();
        spawn("watchdog", move || note_stalls(&beats, &watchdogs_journal));
        let due = Instant::now() + FRAME_INTERVAL;
        Self {
            journal,
            next_frame: due,
            next_memory: due,
            probation: Probation::Over,
            heartbeat,
        }
    }

    pub fn note(&self, event: RunEvent) {
        self.journal.note(event);
    }

    /// Notes that the show of this `version` is about to be drawn, so that a crash can be blamed on
    /// it.
    pub fn start_show(&mut self, version: usize) {
        self.note(RunEvent::Drawing(version));
        self.probation = Probation::NotDrawnYet;
    }

    /// Tells the watchdog that a frame is done, and ends a show's probation when that is due.
    pub fn end_frame(&mut self, target_interval: Duration) {
        _ = self.heartbeat.try_send(target_interval);
        let now = Instant::now();
        match self.probation {
            Probation::NotDrawnYet => self.probation = Probation::Until(now + PROBATION),
            Probation::Until(end) if now >= end => {
                self.note(RunEvent::Settled);
                self.probation = Probation::Over;
            }
            _ => {}
        }
    }

    /// Writes the frame that `transport` shows, and how far the sound file has played, if that is
    /// due.
    pub fn write_frame_if_due(
        &mut self,
        transport: &Transport,
        sound_seconds: Option<f64>,
        now: Instant,
    ) {
        if now < self.next_frame {
            return;
        }
        let mut text = String::new();
        if now >= self.next_memory {
            text = TakeLine::Begin(transport.buffer.memory())
                .text()
                .unwrap_or_default();
            self.next_memory = now + FRAME_INTERVAL * text.len() as u32 / MEMORY_BYTES_PER_SECOND;
        }
        text += &TakeLine::frame(transport.request().clone())
            .text()
            .unwrap_or_default();
        self.journal.add_lines(&text);
        if let Some(seconds) = sound_seconds {
            self.note(RunEvent::SoundAt(seconds));
        }
        self.next_frame = now + FRAME_INTERVAL;
    }
}

/// The watchdog. A restored run's journal starts as stalled, so the first frame counts as a
/// recovery.
fn note_stalls(beats: &Receiver<Duration>, journal: &JournalHandle) {
    let mut target_interval = Duration::ZERO;
    let mut was_moving = None;
    loop {
        let is_moving = match beats.recv_timeout(target_interval + STALL_TIME) {
            Ok(next) => {
                target_interval = next;
                true
            }
            Err(RecvTimeoutError::Timeout) => false,
            Err(RecvTimeoutError::Disconnected) => return,
        };
        if was_moving.replace(is_moving) != Some(is_moving) {
            journal.note(if is_moving {
                RunEvent::Moving
            } else {
                RunEvent::Stalled
            });
        }
    }
}
