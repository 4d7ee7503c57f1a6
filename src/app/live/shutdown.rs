//! How a live run ends: by the user's wish, by a signal or by a crash. In every case the terminal
//! is given back, and nothing that the user made is lost.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Context;
use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

use super::channels::log;
use super::output::recorder::{Recording, how_to_finish};
use super::{Channels, terminal};
use crate::app::protocol::messages::{RenderMessage, WorkerMessage};
use crate::base::platform::ProcessSignal;
use crate::base::{panics, platform};
use crate::session::take::{JournalHandle, RunEvent, TakeLine};

/// How long each thread may take to finish what it is doing. It may be loading a model, or stuck in
/// a driver.
const THREAD_TIMEOUT: Duration = Duration::from_secs(2);
/// How long the window may take to close after a signal. With a dead or frozen X server it never
/// does.
const CLOSING_TIMEOUT: Duration = Duration::from_secs(10);
const PANIC_STATUS: i32 = 101;

/// All that must be done before a live run ends. Any thread may start it.
pub struct Shutdown {
    channels: Arc<Channels>,
    socket: PathBuf,
    /// The worker's queue, from which inputs that it never got to are rescued.
    worker_inbox: Receiver<WorkerMessage>,
    journal: OnceLock<JournalHandle>,
    /// Closes when the render loop has ended.
    render_loop: Mutex<Option<Receiver<()>>>,
    /// Closes when the console has ended.
    console: Mutex<Option<Receiver<()>>>,
    /// The folders of the recordings whose films are being made just now.
    unfinished_films: Mutex<Vec<PathBuf>>,
    /// `None` until it has run. Then, whether every film was made.
    outcome: Mutex<Option<bool>>,
    /// A thread that has panicked holds this until it ends the process.
    crash: Mutex<()>,
}

/// A path as one word for the shell, so that a printed command can be pasted.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).unwrap_or_default().into_owned()
}

/// Makes `slot` wait for a thread. The thread must hold the result, and drop it when it ends.
fn token_for(slot: &Mutex<Option<Receiver<()>>>) -> Sender<()> {
    let (token, ended) = crossbeam_channel::bounded(0);
    *slot.lock() = Some(ended);
    token
}

fn wait_for_thread(slot: &Mutex<Option<Receiver<()>>>) {
    if let Some(ended) = slot.lock().take() {
        _ = ended.recv_timeout(THREAD_TIMEOUT);
    }
}

impl Shutdown {
    pub fn new(
        channels: Arc<Channels>,
        socket: PathBuf,
        worker_inbox: Receiver<WorkerMessage>,
    ) -> Arc<Self> {
        Arc::new(Self {
            channels,
            socket,
            worker_inbox,
            journal: OnceLock::new(),
            render_loop: Mutex::default(),
            console: Mutex::default(),
            unfinished_films: Mutex::default(),
            outcome: Mutex::default(),
            crash: Mutex::default(),
        })
    }

    /// From now on a crash is noted in `journal`, which is kept if it holds unsaved work.
    pub fn set_journal(&self, journal: JournalHandle) {
        // Without the note, `restore` only needs a second try to find the input that is to blame.
        _ = platform::write_on_abort(
            journal.file.clone(),
            TakeLine::Run(RunEvent::Crashed).text().unwrap_or_default(),
            format!(
                "inkloop has crashed, perhaps for lack of memory.\n{}\n",
                how_to_restore(&journal)
            ),
        );
        _ = self.journal.set(journal);
    }

    /// The render loop holds this until it has stopped.
    pub fn render_loop_token(&self) -> Sender<()> {
        token_for(&self.render_loop)
    }

    /// The console holds this until it has stored what was half typed.
    pub fn console_token(&self) -> Sender<()> {
        token_for(&self.console)
    }

    /// Runs the shutdown, or waits for the thread that is running it. Returns whether every film
    /// was made.
    pub fn run(&self) -> bool {
        self.yield_to_crash();
        let has_made_films = *self.outcome.lock().get_or_insert_with(|| self.run_once());
        self.yield_to_crash();
        has_made_films
    }

    /// Never returns if a thread has panicked. A panic closes the console, which can end the run as
    /// if the user had left, with status 0 and without the journal.
    fn yield_to_crash(&self) {
        drop(self.crash.lock());
    }

    fn run_once(&self) -> bool {
        let earlier_recordings = self.channels.take_recordings(Recording::is_finished);
        let has_pending_inputs = self.drain_worker();
        self.channels.send_to_render_loop(RenderMessage::Stop);
        wait_for_thread(&self.render_loop);
        terminal::restore();
        wait_for_thread(&self.console);
        self.close_journal(has_pending_inputs);
        // The console has shown these errors, but its screen is gone now.
        for recording in earlier_recordings {
            for error in recording.finish().errors {
                log(&error);
            }
        }
        let has_made_films = self.finish_recordings();
        _ = std::fs::remove_file(&self.socket);
        has_made_films
    }

    /// Lets the worker finish what was typed before the end, such as a `:save`. Returns whether
    /// some input is left undone.
    fn drain_worker(&self) -> bool {
        let (done, has_drained) = crossbeam_channel::bounded(1);
        self.channels
            .send_to_worker(WorkerMessage::Acknowledge(done));
        if has_drained.recv_timeout(THREAD_TIMEOUT).is_ok() {
            return false;
        }
        let mut is_pending = self
            .channels
            .status
            .read(|status| status.worker.is_evaluating);
        for message in self.worker_inbox.try_iter() {
            let code = match message {
                WorkerMessage::Input(code, _) => code,
                WorkerMessage::ChangeSetting(change) => change.to_input(),
                _ => continue,
            };
            if let Some(journal) = self.journal.get() {
                journal.note(RunEvent::LeftOut(format!(
                    "This input had not run when the program ended:\n{code}"
                )));
                is_pending = true;
            }
        }
        is_pending
    }

    /// Deletes the journal, or keeps it and says so if it holds unsaved work.
    fn close_journal(&self, has_pending_inputs: bool) {
        let worker = self.channels.status.worker();
        if worker.has_unkept_sketches {
            log(
                "Some sketch strokes were not saved with :keep. The next start offers to recover them.",
            );
        }
        let Some(journal) = self.journal.get() else {
            return;
        };
        if worker.unsaved_inputs == 0 && !has_pending_inputs {
            _ = std::fs::remove_file(&journal.path);
            return;
        }
        journal.note(RunEvent::Ended);
        log(&how_to_restore(journal));
        if !worker.is_journal_complete {
            log(
                "warning: the journal could not be written to the end, so it lacks the inputs that came after that",
            );
        }
    }

    /// Waits for the film of each recording. Returns whether all were made.
    fn finish_recordings(&self) -> bool {
        let recordings = self.channels.take_recordings(|_| true);
        *self.unfinished_films.lock() = recordings
            .iter()
            .map(|recording| recording.folder.clone())
            .collect();
        let mut has_made_all = true;
        for recording in recordings {
            log("finishing the recording");
            let reply = recording.finish();
            self.unfinished_films.lock().remove(0);
            has_made_all &= reply.errors.is_empty();
            for line in reply.lines.iter().chain(&reply.errors) {
                log(line);
            }
        }
        has_made_all
    }

    /// Ends the run on SIGINT and SIGTERM, and on SIGHUP unless a window can play on.
    /// The result must be dropped once the window has closed.
    pub fn end_on_signals(self: &Arc<Self>) -> anyhow::Result<Sender<()>> {
        let signals = platform::catch_signals().context("cannot catch signals")?;
        let (is_open, closing) = crossbeam_channel::bounded(0);
        let shutdown = self.clone();
        super::spawn("signals", move || {
            shutdown.handle_signals(signals, &closing)
        });
        Ok(is_open)
    }

    /// While films are being made, it takes a second Ctrl+C to leave.
    fn handle_signals(
        &self,
        signals: impl IntoIterator<Item = ProcessSignal>,
        closing: &Receiver<()>,
    ) {
        let mut has_asked = false;
        for signal in signals {
            let films = self.unfinished_films.lock().clone();
            match signal {
                ProcessSignal::HangUp if self.channels.windows.get().is_some() => {
                    terminal::abandon()
                }
                ProcessSignal::Stop if !films.is_empty() => {
                    if has_asked {
                        self.abandon_films(&films);
                    }
                    log(
                        "The recording is still being finished. Press Ctrl+C again to quit and finish it later.",
                    );
                    has_asked = true;
                }
                _ => self.end_within_time(closing),
            }
        }
    }

    /// Ends the run, and exits by force if the window does not close in time.
    fn end_within_time(&self, closing: &Receiver<()>) {
        self.channels.end(Ok(()));
        if closing
            .recv_timeout(CLOSING_TIMEOUT)
            .is_err_and(|error| error.is_timeout())
        {
            self.run();
            log("error: the display does not answer");
            self.exit_at_once(1);
        }
    }

    fn abandon_films(&self, folders: &[PathBuf]) -> ! {
        for folder in folders {
            log(&format!(
                "error: the recording is not finished; {}",
                how_to_finish(folder)
            ));
        }
        self.exit_at_once(1)
    }

    /// From now on a panic ends the program with the terminal restored, unless it is forgiven.
    pub fn end_on_panic(self: &Arc<Self>) {
        let report = std::panic::take_hook();
        let shutdown = self.clone();
        std::panic::set_hook(Box::new(move |panic| {
            if panics::is_catching_panics() {
                return report(panic);
            }
            let _crash = shutdown.crash.lock();
            if let Some(journal) = shutdown.journal.get() {
                journal.note(RunEvent::Crashed);
            }
            terminal::restore();
            report(panic);
            if let Some(journal) = shutdown.journal.get() {
                log(&how_to_restore(journal));
            }
            for recording in shutdown
                .channels
                .take_recordings(|recording| !recording.is_finished())
            {
                log(&format!(
                    "A recording was cut off; {}",
                    how_to_finish(&recording.folder)
                ));
            }
            shutdown.exit_at_once(PANIC_STATUS);
        }));
    }

    /// Skips the exit handlers. Other threads may be inside the graphics driver, whose handlers
    /// would then crash.
    fn exit_at_once(&self, status: i32) -> ! {
        _ = std::fs::remove_file(&self.socket);
        signal_hook::low_level::exit(status)
    }
}

fn how_to_restore(journal: &JournalHandle) -> String {
    format!(
        "What you typed and did not :save is kept. `inkloop restore` brings it back.\nAfter other runs, name this one: inkloop restore {}",
        shell_word(&journal.path)
    )
}
