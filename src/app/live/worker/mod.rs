//! The thread that evaluates inputs and reloads files, so that neither the console nor a frame waits.

mod performing;
mod replaying;
mod shading;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::board::{Reload, Trouble};
use super::immediate;
use super::watch::Watcher;
use super::{Channels, RenderMessage, Reply, WorkerMessage};
use crate::app::protocol::commands::{self, Action};
use crate::app::protocol::{help, tutorial};
use crate::assets::checksum::ChecksumCache;
use crate::assets::files::Texts;
use crate::assets::output_paths;
use crate::base::diagnostic::Diagnostic;
use crate::engine::look::{Group, Node, Stage};
use crate::engine::pipeline::Show;
use crate::render::gpu::{Gpu, Pipelines, Shaders};
use crate::script::lexer;
use crate::session::take::Journal;
use crate::session::{Edit, Report, Session, SessionCommand};
pub use replaying::Replay;

pub struct Worker {
    session: Session,
    hub: Arc<Channels>,
    watcher: Watcher,
    shader_folder: Option<PathBuf>,
    shaders: Shaders,
    compiler: Option<(Gpu, Pipelines)>,
    /// The shaders before the present ones, and when those came.
    earlier_shaders: Option<(Shaders, Instant)>,
    split: Option<Split>,
    pub journal: Option<Journal>,
    checksums: ChecksumCache,
    /// The file of sketches, if a load that failed has read it. It goes into the journal with the next load.
    unjournaled: Texts,
    /// Whether the run starts by reading the files. A restored one does not, if their last save took it down.
    starts_by_loading: bool,
    /// How many deeds there have been, in this run and in any that it restores.
    deeds: usize,
    /// The last show that was sent to the stage.
    staged: Arc<Show>,
    /// While there is one: how its changes have asked to arrive.
    preview: Option<Option<Stage>>,
    pub playback: Option<Replay>,
    /// The number of the tutorial's step that was last shown.
    lesson: usize,
}

/// The right half of a split view.
struct Split {
    show: Arc<Show>,
    /// What it has on top of the present settings. With none, it keeps those that it began with.
    code: Option<String>,
}

impl Worker {
    pub fn new(mut session: Session, shader_folder: Option<PathBuf>, hub: Arc<Channels>) -> Self {
        let listening = hub.clone();
        session.listen(Arc::new(move |step| {
            listening.board().progress = step.cloned()
        }));
        Self {
            watcher: Watcher::start(hub.clone()),
            shaders: Shaders::default(),
            compiler: None,
            split: None,
            earlier_shaders: None,
            journal: None,
            checksums: ChecksumCache::default(),
            unjournaled: Texts::new(),
            starts_by_loading: true,
            deeds: 0,
            staged: session.show(),
            preview: None,
            playback: None,
            lesson: 0,
            session,
            shader_folder,
            hub,
        }
    }

    pub fn run(mut self, orders: &Receiver<WorkerMessage>) {
        let mut due = self.playback.is_some().then(Instant::now);
        if due.is_none() {
            self.guarded(Self::start);
        }
        self.hub.board().is_loading = false;
        loop {
            let order =
                match due.map_or_else(|| Ok(orders.recv()?), |due| orders.recv_deadline(due)) {
                    Ok(order) => order,
                    Err(RecvTimeoutError::Disconnected) => return,
                    Err(RecvTimeoutError::Timeout) => {
                        due = self.play_on();
                        continue;
                    }
                };
            let is_stroke = matches!(order, WorkerMessage::Sketch(Edit::Draw { .. }));
            self.guarded(|worker| worker.carry_out(order));
            if is_stroke {
                self.hub.cue(RenderMessage::Inked);
            }
        }
    }

    /// The clock starts even if nothing could be loaded.
    fn start(&mut self) {
        let before = self.session.show();
        if self.starts_by_loading {
            self.reload_scripts();
        }
        if Arc::ptr_eq(&before, &self.session.show()) {
            self.present(None, false);
        }
        self.reload_shaders();
    }

    fn carry_out(&mut self, order: WorkerMessage) {
        match order {
            WorkerMessage::Input(text, waiting) => self.obey(&text, waiting),
            WorkerMessage::Echoed(text) => {
                self.hub.reply(
                    Reply {
                        sent: Some(text.clone()),
                        ..Reply::default()
                    },
                    None,
                );
                self.obey(&text, None);
            }
            WorkerMessage::Take(path) => self.toggle_take(Some(path), None),
            WorkerMessage::Sketch(edit) => {
                let reply = self.commit(SessionCommand::Sketch(edit)).into();
                self.hub.reply(reply, None);
            }
            WorkerMessage::Switch(overlay) => {
                let is_off = self
                    .session
                    .show()
                    .look
                    .setting(&Node::defaults(Group::Inspect).key(overlay))
                    .value
                    .is_off();
                self.obey(&format!("inspect().{overlay}({is_off})"), None);
            }
            WorkerMessage::Cue(cue) => self.hub.cue(cue),
            WorkerMessage::Changed(files) => self.reload(&files),
            WorkerMessage::Compile(gpu, pipelines) => self.adopt_device(gpu, *pipelines),
            WorkerMessage::Acknowledge(done) => _ = done.send(()),
        }
    }

    /// Does one job, and then watches whatever it read.
    fn guarded(&mut self, job: impl FnOnce(&mut Self)) {
        let start = SystemTime::now();
        if crate::base::panics::forgiving(|| job(self)).is_none() {
            self.hub.reply(
                Reply::error(&Diagnostic::error(
                    "that ran into a bug in inkloop, and changed nothing",
                )),
                None,
            );
        }
        let shaders = self
            .shader_folder
            .iter()
            .flat_map(|folder| Shaders::candidates(folder));
        self.watcher
            .watch(self.session.watched().chain(shaders).collect(), start);
    }

    fn publish(&mut self) {
        let (show, mut board) = (self.session.show(), self.hub.board());
        board.has_unkept_sketches = self.session.has_unkept_sketches();
        board.unsaved_inputs = self.session.unsaved_inputs();
        board
            .troubles
            .entry(Trouble::Models)
            .and_modify(|errors| *errors = self.session.still_relevant(std::mem::take(errors)));
        board.names = self.session.names().into();
        if self.playback.is_none() && !Arc::ptr_eq(&show, &board.show) {
            board.show = show;
            drop(board);
            if let Some(code) = self.split.as_ref().and_then(|split| split.code.clone()) {
                // If it no longer works, the right half stays as it was.
                let reply = self.split_with(Some(code));
                self.hub.reply(reply, None);
            }
            self.send_split();
        }
    }

    fn send_split(&self) {
        let other = |split: &Split| {
            (
                split.show.clone(),
                split.code.clone().unwrap_or("as it was".into()),
            )
        };
        self.hub
            .cue(RenderMessage::Split(self.split.as_ref().map(other)));
    }

    fn split_with(&mut self, code: Option<String>) -> Reply {
        let now = self.now();
        let show = code.as_ref().map_or(Ok(self.session.show()), |code| {
            self.session.variant(code, now)
        });
        show.map(|show| self.split = Some(Split { show, code }))
            .map(|()| Report::default())
            .into()
    }

    fn toggle_split(&mut self, code: &str) -> Reply {
        let reply = match code {
            "" if self.split.take().is_some() => Reply::default(),
            "" => Reply {
                lines: vec!["changes now show on the left only; :split again ends that".into()],
                ..self.split_with(None)
            },
            code => self.split_with(Some(code.into())),
        };
        self.send_split();
        reply
    }

    fn now(&self) -> f64 {
        self.hub.board().time
    }

    fn obey(&mut self, text: &str, waiting: Option<Sender<Reply>>) {
        let (hub, input) = (self.hub.clone(), self.session.next_input_name());
        let mut reply = match commands::parse(text) {
            None => self.commit(SessionCommand::Input(text.into())).into(),
            Some(Err(error)) => Reply::error(&error),
            Some(Ok((action, argument))) => match action {
                Action::Undo => self.commit(SessionCommand::Undo).into(),
                Action::Redo => self.commit(SessionCommand::Redo).into(),
                Action::Save | Action::Overwrite => {
                    self.save(argument, action == Action::Overwrite)
                }
                Action::Keep => {
                    let reply: Reply = self.session.keep_all().into();
                    reply.lines.iter().for_each(|line| hub.easel().tell(line));
                    reply
                }
                Action::Recover => {
                    // A take needs its name, since a replay moves no journal aside.
                    let journal = commands::journal(argument).or(self.session.offered_journal());
                    self.commit(SessionCommand::Recover(journal)).into()
                }
                Action::Erase => self
                    .commit(SessionCommand::Sketch(Edit::Remove(commands::name(
                        argument,
                    ))))
                    .into(),
                Action::Name => self
                    .commit(SessionCommand::Sketch(Edit::Rename(
                        commands::name(argument).unwrap_or_default(),
                    )))
                    .into(),
                Action::Preset => {
                    let path = commands::file(argument, "rhai")
                        .unwrap_or_else(|| output_paths::unused_name("sketched", "rhai"));
                    self.session
                        .save_preset(&path)
                        .map_err(|error| vec![error])
                        .into()
                }
                Action::Sketches => Reply {
                    lines: self.session.sketches(),
                    ..Reply::default()
                },
                Action::Help => help::topic(argument, &self.session.show().look)
                    .map_or_else(|error| Reply::error(&error), Reply::line),
                Action::Split => self.toggle_split(argument),
                Action::Play => self
                    .commit(SessionCommand::Input(format!(
                        "play({})",
                        lexer::quoted(&commands::name(argument).unwrap_or_default())
                    )))
                    .into(),
                Action::Back => self.back(),
                Action::Preview => self.start_preview(),
                Action::Go => self.go(),
                Action::Take => return self.toggle_take(commands::file(argument, "take"), waiting),
                Action::Tutorial => tutorial::step(argument, &mut self.lesson)
                    .unwrap_or_else(|error| Reply::error(&error)),
                Action::Quit => return self.hub.end(Ok(())),
                _ => {
                    immediate::run(action, argument, &hub, waiting.as_ref());
                    return;
                }
            },
        };
        self.publish();
        (reply.sent, reply.input) = (waiting.is_some().then(|| text.into()), Some(input));
        self.hub.reply(reply, waiting);
    }

    fn save(&mut self, argument: &str, overwrite: bool) -> Reply {
        let path = commands::file(argument, "rhai")
            .unwrap_or_else(|| output_paths::unused_name("console", "rhai"));
        let mut reply: Reply = if self.session.has_unkept_sketches() {
            self.session.keep().into()
        } else {
            Reply::default()
        };
        match self.session.save(&path, overwrite) {
            Ok(()) => reply.lines.push(format!("saved {}", path.display())),
            Err(error) => reply.errors.push(error.to_string()),
        }
        reply
    }

    fn reload(&mut self, files: &[PathBuf]) {
        let start = Instant::now();
        let is_shader = |file: &PathBuf| crate::assets::import::extension(file) == "wgsl";
        let scripts_work = files.iter().all(is_shader) || self.reload_scripts();
        let shaders_work = !files.iter().any(is_shader) || self.reload_shaders();
        if scripts_work && shaders_work {
            let names: Vec<_> = files
                .iter()
                .filter_map(|file| file.file_name())
                .map(|name| name.to_string_lossy())
                .collect();
            self.hub.board().last_reload = Some(Reload {
                files: names.join(", "),
                took: start.elapsed(),
                at: Instant::now(),
            });
        }
    }

    fn reload_scripts(&mut self) -> bool {
        let model_errors = self.session.refresh_models();
        let models_work = model_errors.is_empty();
        self.hub.report(Trouble::Models, model_errors);
        let errors = match self.commit(SessionCommand::Load) {
            Ok(mut report) => {
                report.warnings.extend(self.session.faults_in_cues());
                self.hub.reply(Ok(report).into(), None);
                Vec::new()
            }
            // The files did load, so it is `-e` code that failed. No save can mend that.
            Err(errors)
                if errors
                    .iter()
                    .all(|error| self.session.is_in_start_up_code(error)) =>
            {
                self.hub.reply(Err(errors).into(), None);
                Vec::new()
            }
            Err(errors) => errors,
        };
        let works = models_work && errors.is_empty();
        self.hub.report(Trouble::Scripts, errors);
        works
    }
}
