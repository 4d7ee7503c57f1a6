//! The thread that evaluates inputs and reloads files, so that neither the console nor a frame waits.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use crossbeam_channel::{Receiver, Sender};

use super::hub::{Reload, Trouble, WindowOrder};
use super::probes;
use super::watch::Watcher;
use super::{Cue, Hub, Order, Reply};
use crate::console::commands::{self, Action};
use crate::console::help;
use crate::diagnostic::{Diagnostic, Result};
use crate::export;
use crate::gpu::{Gpu, Pipelines, Renderer, Shaders};
use crate::look::{Group, Node};
use crate::pipeline::Show;
use crate::session::{Edit, Report, Session};

pub const THREAD_NAME: &str = "worker";

pub struct Worker {
    session: Session,
    hub: Arc<Hub>,
    watcher: Watcher,
    shader_folder: Option<PathBuf>,
    shaders: Shaders,
    compiler: Option<(Gpu, Pipelines)>,
    split: Option<Split>,
}

/// The right half of a split view.
struct Split {
    show: Arc<Show>,
    /// What it has on top of the present settings. With none, it keeps those that it began with.
    code: Option<String>,
}

impl Worker {
    pub fn new(mut session: Session, shader_folder: Option<PathBuf>, hub: Arc<Hub>) -> Self {
        let listening = hub.clone();
        session.listen(Arc::new(move |step| listening.board().progress = step.cloned()));
        Self {
            watcher: Watcher::start(hub.clone()),
            shaders: Shaders::default(),
            compiler: None,
            split: None,
            session,
            shader_folder,
            hub,
        }
    }

    pub fn run(mut self, orders: &Receiver<Order>) {
        self.guarded(|worker| {
            worker.reload_scripts();
            worker.reload_shaders();
        });
        self.hub.board().is_loading = false;
        for order in orders {
            let is_stroke = matches!(order, Order::Sketch(Edit::Draw { .. }));
            self.guarded(|worker| match order {
                Order::Input(text, waiting) => worker.obey(&text, waiting),
                Order::Sketch(edit) => worker.sketch(edit),
                Order::Switch(overlay) => {
                    let is_off = worker
                        .session
                        .show()
                        .look
                        .setting(&Node::defaults(Group::Inspect).key(overlay))
                        .value
                        .is_off();
                    worker.obey(&format!("inspect().{overlay}({is_off})"), None);
                }
                Order::Cue(cue) => worker.hub.cue(cue),
                Order::Changed(files) => worker.reload(&files),
                Order::Compile(gpu, pipelines) => {
                    worker.compiler = Some((gpu, *pipelines));
                    worker.reload_shaders();
                }
            });
            if is_stroke {
                self.hub.cue(Cue::Inked);
            }
        }
    }

    /// Does one job, and then watches whatever it read.
    fn guarded(&mut self, job: impl FnOnce(&mut Self)) {
        let start = SystemTime::now();
        if catch_unwind(AssertUnwindSafe(|| job(self))).is_err() {
            self.hub.reply(
                Reply::error(&Diagnostic::error("that ran into a bug in inkloop, and changed nothing")),
                None,
            );
        }
        let shaders = self.shader_folder.iter().flat_map(|folder| Shaders::candidates(folder));
        self.watcher.watch(self.session.watched().chain(shaders).collect(), start);
    }

    fn publish(&mut self) {
        let (show, mut board) = (self.session.show(), self.hub.board());
        board.has_unkept_sketches = self.session.has_unkept_sketches();
        board
            .troubles
            .entry(Trouble::Models)
            .and_modify(|errors| *errors = self.session.still_relevant(std::mem::take(errors)));
        board.names = self.session.names().into();
        if !Arc::ptr_eq(&show, &board.show) {
            board.show = show;
            drop(board);
            if let Some(code) = self.split.as_ref().and_then(|split| split.code.clone()) {
                // If it no longer works, the right half stays as it was.
                let reply = self.split_with(Some(code));
                self.hub.reply(reply, None);
            }
            self.present();
        }
    }

    fn present(&self) {
        let other = |split: &Split| (split.show.clone(), split.code.clone().unwrap_or("as it was".into()));
        self.hub.cue(Cue::Show(self.session.show(), self.split.as_ref().map(other)));
    }

    fn split_with(&mut self, code: Option<String>) -> Reply {
        let now = self.now();
        let show = code.as_ref().map_or(Ok(self.session.show()), |code| self.session.variant(code, now));
        show.map(|show| self.split = Some(Split { show, code })).map(|()| Report::default()).into()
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
        self.present();
        reply
    }

    fn now(&self) -> f64 {
        self.hub.board().time
    }

    fn sketch(&mut self, edit: Edit) {
        let reply = self.session.sketch(edit).into();
        self.publish();
        self.hub.reply(reply, None);
    }

    fn obey(&mut self, text: &str, waiting: Option<Sender<Reply>>) {
        let (now, hub) = (self.now(), self.hub.clone());
        let done = |cue: Cue| {
            hub.cue(cue);
            Reply::default()
        };
        let mut reply = match commands::parse(text) {
            None => self.session.evaluate(text, now).into(),
            Some(Err(error)) => Reply::error(&error),
            Some(Ok((action, argument))) => match action {
                Action::Undo => self.session.undo().into(),
                Action::Redo => self.session.redo().into(),
                Action::Save | Action::Overwrite => self.save(argument, action == Action::Overwrite),
                Action::Keep => {
                    let reply: Reply = self.session.keep_all().into();
                    reply.lines.iter().for_each(|line| hub.easel().tell(line));
                    reply
                }
                Action::Recover => {
                    self.session.recover(commands::file(argument, "journal").as_deref()).into()
                }
                Action::Erase => self.session.sketch(Edit::Remove(commands::name(argument))).into(),
                Action::Name => {
                    self.session.sketch(Edit::Rename(commands::name(argument).unwrap_or_default())).into()
                }
                Action::Preset => {
                    let path = commands::file(argument, "rhai")
                        .unwrap_or_else(|| export::unused_name("sketched", "rhai"));
                    self.session.save_preset(&path).map_err(|error| vec![error]).into()
                }
                Action::Sketches => Reply { lines: self.session.sketches(), ..Reply::default() },
                Action::Help => help::topic(argument, &self.session.show().look)
                    .map_or_else(|error| Reply::error(&error), Reply::line),
                Action::Pause => done(Cue::TogglePause),
                Action::View => done(Cue::ResetView),
                Action::Recentre => return hub.cue(Cue::Recentre(waiting)),
                Action::Monitors if hub.tell_windows(WindowOrder::ListMonitors(waiting.clone())) => return,
                Action::Monitors => Reply::line("there is no display"),
                Action::Screenshot => {
                    return self.hub.cue(Cue::Screenshot(commands::file(argument, "png"), waiting));
                }
                Action::Record => return hub.cue(Cue::Record(commands::film(argument), waiting)),
                Action::Split => self.toggle_split(argument),
                Action::Inspect => probes::panel(argument).map_or_else(
                    |error| Reply::error(&error),
                    |panel| {
                        hub.board().panel = panel;
                        Reply::default()
                    },
                ),
                Action::Probe(kind) => match probes::parse(kind, argument) {
                    Ok(probe) => return hub.cue(Cue::Probe(probe, waiting)),
                    Err(error) => Reply::error(&error),
                },
                Action::Quit => return self.hub.end(Ok(())),
            },
        };
        self.publish();
        reply.sent = waiting.is_some().then(|| text.into());
        self.hub.reply(reply, waiting);
    }

    fn save(&mut self, argument: &str, overwrite: bool) -> Reply {
        let path = commands::file(argument, "rhai").unwrap_or_else(|| export::unused_name("console", "rhai"));
        let mut reply: Reply =
            if self.session.has_unkept_sketches() { self.session.keep().into() } else { Reply::default() };
        match self.session.save(&path, overwrite) {
            Ok(()) => reply.lines.push(format!("saved {}", path.display())),
            Err(error) => reply.errors.push(error.to_string()),
        }
        reply
    }

    fn reload(&mut self, files: &[PathBuf]) {
        let start = Instant::now();
        let is_shader = |file: &PathBuf| crate::import::extension(file) == "wgsl";
        let scripts_work = files.iter().all(is_shader) || self.reload_scripts();
        let shaders_work = !files.iter().any(is_shader) || self.reload_shaders();
        if scripts_work && shaders_work {
            let names: Vec<_> =
                files.iter().filter_map(|file| file.file_name()).map(|name| name.to_string_lossy()).collect();
            self.hub.board().last_reload =
                Some(Reload { files: names.join(", "), took: start.elapsed(), at: Instant::now() });
        }
    }

    fn reload_scripts(&mut self) -> bool {
        let model_errors = self.session.refresh_models();
        let models_work = model_errors.is_empty();
        self.hub.report(Trouble::Models, model_errors);
        let result =
            if self.session.is_starting() { self.session.start() } else { self.session.reload(self.now()) };
        let errors = match result {
            Ok(report) => {
                self.hub.reply(Ok(report).into(), None);
                Vec::new()
            }
            // The files did load, so it is `-e` code that failed. No save can mend that.
            Err(errors)
                if errors.iter().all(|error| error.file().is_some_and(|name| name.starts_with("<-e"))) =>
            {
                self.hub.reply(Err(errors).into(), None);
                Vec::new()
            }
            Err(errors) => errors,
        };
        if self.session.is_starting() {
            self.session.salvage();
        }
        self.publish();
        let works = models_work && errors.is_empty();
        self.hub.report(Trouble::Scripts, errors);
        works
    }

    fn reload_shaders(&mut self) -> bool {
        let Some(folder) = self.shader_folder.clone() else { return true };
        let error = self.swap_shaders(&folder).err();
        let works = error.is_none();
        self.hub.report(Trouble::Shaders, error.into_iter().collect());
        works
    }

    fn swap_shaders(&mut self, folder: &Path) -> Result<()> {
        let (shaders, mut warnings) = self.shaders.reloaded(folder)?;
        // The script that declares one may be the next file to be saved.
        warnings
            .extend(shaders.undeclared(&self.session.show().look).into_iter().map(Diagnostic::into_warning));
        if let Some((gpu, pipelines)) = &mut self.compiler {
            let fresh = pipelines.with_shaders(gpu, &shaders)?;
            Renderer::warm_up(gpu, &fresh)
                .map_err(|error| Diagnostic::error(format!("{error:#}")).in_file(folder))?;
            *pipelines = fresh.clone();
            self.hub.cue(Cue::Pipelines(Box::new(fresh)));
            self.hub.reply(Ok(Report { lines: Vec::new(), warnings }).into(), None);
        }
        self.shaders = shaders;
        Ok(())
    }
}
