//! The worker: the thread that owns the session. It evaluates inputs and reloads files, so that
//! neither the console nor a frame waits for them.
//!
//! Every change to the session goes through [`Worker::commit`], which journals it and sends the new
//! show on. `console_commands` carries out what the user types.

mod block_runs;
mod console_commands;
mod file_watcher;
pub mod journal_writer;
mod shader_reloader;
mod show_router;
mod split;
pub mod take_player;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::Channels;
use crate::app::protocol::Reply;
use crate::app::protocol::messages::{
    RenderMessage, SCRATCH_BLOCK, TransitionTiming, VersionedShow, WorkerMessage,
};
use crate::app::protocol::status::{ErrorSource, Reload, RenderStatus};
use crate::assets::files::RecordingDisk;
use crate::base::diagnostic::Diagnostic;
use crate::base::panics::catch_panic;
use crate::engine::look::{Group, LookNode};
use crate::session::take::RunEvent;
use crate::session::{
    CameraAccess, ChangeReport, Errors, Revision, Session, SessionCommand, SettingChange,
    SignalSnapshot, SketchEdit, block_source_name,
};
use block_runs::{Arrival, RunningDrafts};
use file_watcher::FileWatcher;
use journal_writer::JournalWriter;
use shader_reloader::ShaderReloader;
use show_router::ShowRouter;
use split::Split;
use take_player::TakePlayer;

/// A show that has played for this long without an error is one that `:back` may return to.
const APPROVAL_TIME: Duration = Duration::from_secs(3);

/// The session, and the parts that connect it to files and to the render loop.
pub struct Worker {
    session: Session,
    channels: Arc<Channels>,
    watcher: FileWatcher,
    drafts: RunningDrafts,
    shaders: ShaderReloader,
    pub journal: JournalWriter,
    router: ShowRouter,
    /// The show that the worker last put in the status.
    published: Option<Revision>,
    split: Option<Split>,
    /// Present if this run replays a take. The session then stays empty.
    pub take_player: Option<TakePlayer>,
    /// Whether the run starts by reading the files. A restored one does not, if their last save
    /// crashed it.
    starts_by_loading: bool,
    /// The number of the tutorial's step that was last shown.
    tutorial_step: usize,
}

impl Worker {
    pub fn new(
        mut session: Session,
        shader_folder: Option<PathBuf>,
        channels: Arc<Channels>,
    ) -> Self {
        let progress_channels = channels.clone();
        session.document.assets.progress_listener = Some(Arc::new(move |step| {
            progress_channels
                .status
                .update_worker(|status| status.progress = step.cloned());
        }));
        Self {
            watcher: FileWatcher::start(channels.clone()),
            shaders: ShaderReloader::new(shader_folder, channels.clone()),
            journal: JournalWriter::new(channels.clone()),
            router: ShowRouter::new(session.document.revision(), channels.clone()),
            drafts: RunningDrafts::default(),
            published: None,
            split: None,
            take_player: None,
            starts_by_loading: true,
            tutorial_step: 0,
            session,
            channels,
        }
    }

    pub fn set_camera_access(&mut self, access: CameraAccess) {
        self.session.document.assets.camera_access = access;
    }

    /// Goes on from a restored run, whose session is at this `version`. `on_stage` is the show that
    /// its audience saw, if later ones were only in the preview.
    pub fn resume(
        &mut self,
        version: usize,
        starts_by_loading: bool,
        on_stage: Option<VersionedShow>,
    ) {
        self.journal.version = version;
        self.starts_by_loading = starts_by_loading;
        let unsaved_inputs = self.session.unsaved_inputs();
        self.channels
            .status
            .update_worker(|status| status.unsaved_inputs = unsaved_inputs);
        if let Some(show) = on_stage {
            self.router.resume_preview(show);
        }
    }

    /// Handles messages until the program ends, and between them plays any take.
    pub fn run(mut self, inbox: &Receiver<WorkerMessage>) {
        let mut next_take_frame = None;
        if self.take_player.is_some() {
            next_take_frame = Some(Instant::now());
        } else {
            self.run_job(Self::start);
        }
        self.channels
            .status
            .update_worker(|status| status.is_loading = false);
        loop {
            let received = match next_take_frame {
                Some(deadline) => inbox.recv_deadline(deadline),
                None => inbox.recv().map_err(RecvTimeoutError::from),
            };
            match received {
                Ok(message) => {
                    let is_stroke =
                        matches!(message, WorkerMessage::Sketch(SketchEdit::Draw { .. }));
                    self.run_job(|worker| worker.handle(message));
                    if is_stroke {
                        self.channels
                            .send_to_render_loop(RenderMessage::StrokeHandled);
                    }
                }
                Err(RecvTimeoutError::Timeout) => {
                    let player = self.take_player.as_mut();
                    next_take_frame = player
                        .and_then(|player| player.advance(&mut self.shaders, &mut self.journal));
                }
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    /// Runs a job that may panic, and then watches whatever files it read.
    fn run_job(&mut self, job: impl FnOnce(&mut Self)) {
        let start = SystemTime::now();
        if catch_panic(|| job(self)).is_none() {
            let error =
                Diagnostic::error("this input ran into a bug in inkloop, and changed nothing");
            self.channels.reply(Reply::error(&error), None);
        }
        let files = self.session.watched_files().chain(self.shaders.files());
        self.watcher.watch(files.collect(), start);
    }

    /// Loads the files. The clock starts even if nothing could be loaded.
    fn start(&mut self) {
        let before = self.revision();
        if self.starts_by_loading {
            self.reload_scripts();
        }
        if self.revision() == before {
            self.router
                .send(self.current_show(), TransitionTiming::IMMEDIATE);
        }
        self.reload_shaders();
    }

    fn handle(&mut self, message: WorkerMessage) {
        match message {
            WorkerMessage::Input(text, reply_to) => self.run_input(&text, reply_to),
            WorkerMessage::EchoedInput(text) => self.echo_and_run(&text),
            WorkerMessage::RunBlock(run) => {
                // The errors of a block stand, and so need no reply.
                if let Ok(report) = self.run_block(&run) {
                    self.channels.reply(Ok(report).into(), None);
                }
            }
            WorkerMessage::StartTake(path) => self.toggle_take(Some(path), None),
            WorkerMessage::Sketch(edit) => {
                let result = self.commit(SessionCommand::Sketch(edit));
                self.channels.reply(result.into(), None);
            }
            WorkerMessage::ChangeSetting(change) => self.run_input(&change.to_input(), None),
            WorkerMessage::ToggleOverlay(name) => {
                let key = LookNode::defaults(Group::Inspect).key(name);
                let is_on = self.session.show().look.setting(&key).value.is_off();
                self.run_input(&SettingChange::Overlay { name, is_on }.to_input(), None);
            }
            WorkerMessage::TappedTempo(tempo) => {
                self.echo_and_run(&SettingChange::Tempo(tempo).to_input());
            }
            WorkerMessage::Forward(message) => self.channels.send_to_render_loop(message),
            WorkerMessage::FilesChanged(files) => self.reload(&files),
            WorkerMessage::DeviceReady(gpu, pipelines) => {
                let is_first = self.shaders.set_device(gpu, *pipelines);
                if is_first && self.take_player.is_none() {
                    self.reload_shaders();
                } else {
                    self.shaders.reinstall(!is_first, &mut self.journal);
                }
            }
            WorkerMessage::Acknowledge(done) => _ = done.send(()),
        }
    }

    /// Runs an input that nobody typed, after showing it in the console.
    fn echo_and_run(&mut self, input: &str) {
        self.channels.reply(Reply::echo(input.to_owned()), None);
        self.run_input(input, None);
    }

    fn current_show(&self) -> VersionedShow {
        VersionedShow {
            show: self.session.show(),
            revision: self.revision(),
            version: self.journal.version,
        }
    }

    /// The revision of the session's present show.
    fn revision(&self) -> Revision {
        self.session.document.revision()
    }

    /// Applies `command` to the session, and sends any new show on. The command is in the journal
    /// before anyone hears that it worked.
    fn commit(&mut self, command: SessionCommand) -> Result<ChangeReport, Errors> {
        self.commit_arriving(command, Arrival::AsAsked)
    }

    fn commit_arriving(
        &mut self,
        command: SessionCommand,
        arrival: Arrival,
    ) -> Result<ChangeReport, Errors> {
        if self.take_player.is_some() {
            let error = Diagnostic::error("a take is playing, and cannot be changed");
            return Err(vec![error.hint(
                "to continue from the end of a take, run `inkloop restore FILE`",
            )]);
        }
        let render = self.channels.status.render();
        let before = self.revision();
        if !matches!(command, SessionCommand::Approve | SessionCommand::Back)
            && self.has_played_well(&render)
            && !self.session.checkpoints.is_approved()
        {
            self.commit(SessionCommand::Approve)?;
        }

        let result = self.perform_and_journal(&command, before, &render);
        let has_changed = self.revision() != before;
        if has_changed {
            self.send_show(&command, arrival, render.time);
        }
        self.publish_status();
        // This waits for the disk, so it comes after the show has been sent.
        if has_changed {
            self.journal.sync();
        }
        result
    }

    /// Whether the audience has seen the current show for long enough, with no closure failing.
    fn has_played_well(&self, render: &RenderStatus) -> bool {
        let Some((playing, since)) = render.playing else {
            return false;
        };
        playing == self.revision()
            && since.elapsed() > APPROVAL_TIME
            && self
                .channels
                .status
                .errors(ErrorSource::Closures)
                .is_empty()
    }

    fn perform_and_journal(
        &mut self,
        command: &SessionCommand,
        before: Revision,
        render: &RenderStatus,
    ) -> Result<ChangeReport, Errors> {
        self.session.latest_signals = render.clock.map(|clock| SignalSnapshot {
            clock,
            feeds: render.feeds.clone(),
            memory: render.signal_memory.clone(),
        });
        if let Some(code) = command.code() {
            self.journal.note(RunEvent::Evaluating(code.into()));
            self.channels
                .status
                .update_worker(|status| status.is_evaluating = true);
        }
        let disk = Arc::new(RecordingDisk::new(self.drafts.disk.clone()));
        let result = self
            .session
            .perform_with(disk.clone(), command.clone(), render.time);
        let files_read = disk.take_texts();
        if self.revision() != before || matches!(command, SessionCommand::Approve) {
            self.journal.add_command(
                command.clone(),
                render.time,
                result.is_ok(),
                files_read,
                &self.session.document,
            );
        } else if matches!(command, SessionCommand::Load) {
            self.journal
                .keep_sketch_file(files_read, self.session.sketching().file());
        } else if command.code().is_some() {
            self.journal.note(RunEvent::Evaluated);
        }
        self.channels
            .status
            .update_worker(|status| status.is_evaluating = false);
        result
    }

    /// Sends on the show that `command` has made. Only code asks for a transition.
    fn send_show(&mut self, command: &SessionCommand, arrival: Arrival, time: f64) {
        if arrival == Arrival::Usual {
            self.session.forget_transition();
        }
        let timing = match command {
            SessionCommand::Back => return self.router.rescue(self.current_show(), &self.journal),
            _ if arrival == Arrival::AtOnce => TransitionTiming::IMMEDIATE,
            SessionCommand::Load
            | SessionCommand::Input(_)
            | SessionCommand::Block { .. }
            | SessionCommand::Reassert { .. } => {
                TransitionTiming::of_stage(&self.session.transition_settings(time))
            }
            _ => TransitionTiming::IMMEDIATE,
        };
        self.router.send(self.current_show(), timing);
    }

    /// Publishes the session's state. A new show also brings the split view up to date.
    fn publish_status(&mut self) {
        self.drop_irrelevant_model_errors();
        let revision = Some(self.revision());
        let has_new_show = self.take_player.is_none() && self.published != revision;
        self.published = revision;
        let shared = &self.channels.status;
        let editable_files = self.editable_files();
        let document = &self.session.document;
        let scratch_name = block_source_name(SCRATCH_BLOCK);
        let scratch = document
            .blocks()
            .find(|block| block.name == scratch_name)
            .cloned();
        let overridden_spans = document.overridden_spans();
        shared.update_worker(|status| {
            status.editable_files = editable_files.into();
            status.drafts = self.drafts.disk.clone();
            status.scratch = scratch;
            status.overridden_spans = overridden_spans.into();
            status.has_unkept_sketches = self.session.sketching().has_unkept();
            status.unsaved_inputs = self.session.unsaved_inputs();
            status.names = self.session.document.names().into();
            if has_new_show {
                status.show = self.session.show();
            }
        });
        if has_new_show {
            if let Some(split) = &mut self.split
                && let Err(errors) = split.update(&mut self.session.document, shared.render().time)
            {
                self.channels.reply(Err(errors).into(), None);
            }
            self.send_split();
        }
    }

    /// Drops the standing errors of assets that nothing uses any more.
    fn drop_irrelevant_model_errors(&self) {
        let status = &self.channels.status;
        let mut errors = status.errors(ErrorSource::Models);
        errors.retain(|error| {
            let mut watched = self.session.watched_files();
            watched.any(|file| error.file() == Some(&file.display().to_string()))
        });
        status.replace_errors(ErrorSource::Models, errors);
    }

    fn send_split(&self) {
        let view = self.split.as_ref().map(Split::view);
        self.channels
            .send_to_render_loop(RenderMessage::Split(view));
    }

    /// Reloads the scripts, the shaders or both, depending on which `files` have changed.
    fn reload(&mut self, files: &[PathBuf]) {
        let start = Instant::now();
        self.drafts.drop_outdated();
        let is_shader = |file: &PathBuf| crate::assets::import::extension(file) == "wgsl";
        let mut has_worked = true;
        if !files.iter().all(is_shader) {
            has_worked &= self.reload_scripts();
        }
        if files.iter().any(is_shader) {
            has_worked &= self.reload_shaders();
            self.publish_status();
        }
        if has_worked {
            let names: Vec<_> = files
                .iter()
                .filter_map(|file| file.file_name())
                .map(|name| name.to_string_lossy())
                .collect();
            let reload = Reload {
                files: names.join(", "),
                took: start.elapsed(),
                at: Instant::now(),
            };
            self.channels
                .status
                .update_worker(|status| status.last_reload = Some(reload));
        }
    }

    /// Reloads the models and the scripts. Returns whether both work.
    fn reload_scripts(&mut self) -> bool {
        let model_errors = self.session.document.refresh_assets();
        let models_work = model_errors.is_empty();
        self.channels.set_errors(ErrorSource::Models, model_errors);
        let mut script_errors = Vec::new();
        match self.commit(SessionCommand::Load) {
            Ok(mut report) => {
                report.warnings.extend(self.session.document.cue_warnings());
                self.channels.reply(Ok(report).into(), None);
            }
            // The files did load, and `-e` code failed. No save can mend that, so it does not
            // stand.
            Err(errors)
                if errors
                    .iter()
                    .all(|error| self.session.is_in_start_up_code(error)) =>
            {
                self.channels.reply(Err(errors).into(), None);
            }
            Err(errors) => script_errors = errors,
        }
        let scripts_work = script_errors.is_empty();
        self.channels
            .set_errors(ErrorSource::Scripts, script_errors);
        models_work && scripts_work
    }

    fn reload_shaders(&mut self) -> bool {
        self.shaders.reload(
            &self.drafts.disk,
            &self.session.show().look,
            &mut self.journal,
        )
    }
}
