//! How the worker carries out an input: code, or a command that needs the session.

use std::path::PathBuf;

use super::Worker;
use super::split::Split;
use crate::app::live::immediate;
use crate::app::protocol::commands::CommandKind;
use crate::app::protocol::messages::{RenderMessage, ReplyTo};
use crate::app::protocol::{Reply, commands, help, tutorial};
use crate::assets::output_paths;
use crate::base::diagnostic::Diagnostic;
use crate::script::lexer;
use crate::session::{SessionCommand, SketchEdit, block_source_name};

impl Worker {
    /// Runs an input, and publishes the status before the reply goes out.
    pub(super) fn run_input(&mut self, text: &str, reply_to: ReplyTo) {
        let mut input_name = self.session.document.next_input_name();
        let mut shown = text.to_owned();
        let mut reply = match commands::parse(text) {
            None => self
                .commit(SessionCommand::Input(self.session.continued(text)))
                .into(),
            Some(Ok((CommandKind::Block, argument))) => {
                let (name, code) = commands::first_word(argument);
                input_name = block_source_name(&name);
                shown = code.into();
                self.run_named_block(name, code.into())
            }
            Some(Ok((CommandKind::RunBlock, argument))) => {
                shown = text.lines().next().unwrap_or_default().into();
                self.run_block_command(argument)
            }
            Some(Err(error)) => Reply::error(&error),
            Some(Ok((kind, argument))) => match self.run_command(kind, argument, &reply_to) {
                Some(reply) => reply,
                None => return,
            },
        };
        self.publish_status();
        // An input with someone waiting came over the socket, so the console has not shown it yet.
        reply.sent = reply_to.is_some().then_some(shown);
        reply.input = Some(input_name);
        self.channels.reply(reply, reply_to);
    }

    /// Returns the reply, or `None` if the command answers by itself or needs no answer.
    fn run_command(
        &mut self,
        kind: CommandKind,
        argument: &str,
        reply_to: &ReplyTo,
    ) -> Option<Reply> {
        Some(match kind {
            CommandKind::Undo => self.commit(SessionCommand::Undo).into(),
            CommandKind::Redo => self.commit(SessionCommand::Redo).into(),
            CommandKind::Save => self.save(argument, false),
            CommandKind::Overwrite => self.save(argument, true),
            CommandKind::Keep => self.keep(),
            CommandKind::Recover => {
                // A take needs the journal's name, since a replay moves no journal aside.
                let journal =
                    commands::journal(argument).or(self.session.sketching().offered_journal());
                self.commit(SessionCommand::Recover(journal)).into()
            }
            CommandKind::Erase => {
                let edit = SketchEdit::Remove(commands::name(argument));
                self.commit(SessionCommand::Sketch(edit)).into()
            }
            CommandKind::Name => {
                let edit = SketchEdit::Rename(commands::name(argument).unwrap_or_default());
                self.commit(SessionCommand::Sketch(edit)).into()
            }
            CommandKind::Preset => {
                let path = file_or_unused(argument, "sketched", "rhai");
                self.session
                    .sketching()
                    .save_preset(&path)
                    .map_err(|error| vec![error])
                    .into()
            }
            CommandKind::Sketches => Reply::lines(self.session.sketching().list()),
            CommandKind::Help => match help::topic(argument, &self.session.show().look) {
                Ok(text) => Reply::line(text),
                Err(error) => Reply::error(&error),
            },
            CommandKind::Tutorial => tutorial::step(argument, &mut self.tutorial_step)
                .unwrap_or_else(|error| Reply::error(&error)),
            CommandKind::Edit => {
                Reply::error(&Diagnostic::error("the editor opens only from the console"))
            }
            CommandKind::Split => self.toggle_split(argument),
            CommandKind::Play => {
                let cue = lexer::quoted(&commands::name(argument).unwrap_or_default());
                self.commit(SessionCommand::Input(format!("play({cue})")))
                    .into()
            }
            CommandKind::Back => self.back(),
            CommandKind::Preview => self.start_preview(),
            CommandKind::Go => self.go(),
            CommandKind::Take => {
                self.toggle_take(commands::file(argument, "take"), reply_to.clone());
                return None;
            }
            CommandKind::Quit => {
                self.channels.end(Ok(()));
                return None;
            }
            _ => {
                immediate::run(kind, argument, &self.channels, reply_to.as_ref());
                return None;
            }
        })
    }

    fn run_named_block(&mut self, name: String, code: String) -> Reply {
        const MAX_NAME_BYTES: usize = 4096;
        if !(1..=MAX_NAME_BYTES).contains(&name.len()) {
            let message = format!("a block needs a name of 1 to {MAX_NAME_BYTES} bytes");
            return Reply::error(&Diagnostic::error(message));
        }
        self.commit(SessionCommand::Block { name, code }).into()
    }

    fn save(&mut self, argument: &str, overwrites: bool) -> Reply {
        let path = file_or_unused(argument, "console", "rhai");
        let mut reply = Reply::default();
        if self.session.sketching().has_unkept() {
            reply = self.session.sketching().keep().into();
        }
        match self.session.save(&path, overwrites) {
            Ok(()) => reply.lines.push(format!("saved {}", path.display())),
            Err(error) => reply.errors.push(error.to_string()),
        }
        reply
    }

    fn keep(&mut self) -> Reply {
        let reply: Reply = self.session.keep_all().into();
        if let Some(line) = reply.lines.last() {
            self.channels
                .send_to_render_loop(RenderMessage::Notice(line.clone()));
        }
        reply
    }

    fn toggle_split(&mut self, code: &str) -> Reply {
        let mut reply = Reply::default();
        if !code.is_empty() {
            let time = self.channels.status.render().time;
            match Split::with_code(code, &mut self.session.document, time) {
                Ok(split) => self.split = Some(split),
                Err(errors) => reply = Err(errors).into(),
            }
        } else if self.split.is_some() {
            self.split = None;
        } else {
            self.split = Some(Split::frozen(self.session.show()));
            reply =
                Reply::line("changes now show on the left only; :split again ends the comparison");
        }
        self.send_split();
        reply
    }

    fn start_preview(&mut self) -> Reply {
        if !self.router.has_preview() {
            if let Err(errors) = self.commit(SessionCommand::Approve) {
                return Err(errors).into();
            }
            self.router
                .start_preview(self.current_show(), &self.journal);
        }
        Reply::line(
            "changes now show in the preview alone; :go puts them on stage, and :back drops them",
        )
    }

    /// Puts the preview on stage.
    fn go(&mut self) -> Reply {
        let Some(timing) = self.router.end_preview(&self.journal) else {
            let error = Diagnostic::error("there is no preview").hint(":preview starts one");
            return Reply::error(&error);
        };
        self.router.send(self.current_show(), timing);
        Reply::default()
    }

    /// Returns to the last look that played well, or ends a preview that has no changes.
    fn back(&mut self) -> Reply {
        if self.router.has_preview() && self.router.on_stage() == self.revision() {
            self.router.end_preview(&self.journal);
            return Reply::default();
        }
        let is_on_stage = !self.router.has_preview() && self.take_player.is_none();
        let result = self.commit(SessionCommand::Back);
        // Even with nothing to go back to, it ends a blackout or a freeze.
        if result.is_err() && is_on_stage {
            self.router.rescue(self.current_show(), &self.journal);
        }
        result.into()
    }

    /// Starts a take. With no `path` it ends the one that is running, if one is.
    pub(super) fn toggle_take(&mut self, path: Option<PathBuf>, reply_to: ReplyTo) {
        if path.is_none() && self.channels.status.render().is_recording_take {
            return self
                .channels
                .send_to_render_loop(RenderMessage::Take(None, reply_to));
        }
        let path = path.unwrap_or_else(|| output_paths::unused_name("inkloop", "take"));
        match self.journal.start_take(&path) {
            Ok(writer) => self
                .channels
                .send_to_render_loop(RenderMessage::Take(Some(writer.into()), reply_to)),
            Err(error) => self.channels.reply(Reply::failure(&error), reply_to),
        }
    }
}

/// The file that `argument` names, or else an unused name that starts with `stem`.
fn file_or_unused(argument: &str, stem: &str, extension: &str) -> PathBuf {
    commands::file(argument, extension)
        .unwrap_or_else(|| output_paths::unused_name(stem, extension))
}
