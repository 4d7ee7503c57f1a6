//! The console: a log, a prompt, an editor and a status line. This file holds its state and its loop, and `keys`
//! says what each key does.

mod colors;
mod completer;
mod dashboard;
pub mod definitions;
mod editor;
mod graphics;
mod history;
mod keys;
mod meters;
mod pager;
mod panels;
mod picker;
mod picture;
mod prompt;
mod settings_browser;
mod text;
mod view;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event;
use ratatui::crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Rect;

use crate::app::live::{Channels, terminal};
use crate::app::protocol::commands::CommandKind;
use crate::app::protocol::messages::WorkerMessage;
use crate::app::protocol::status::Panel;
use crate::app::protocol::{Reply, commands, help};
use editor::Editor;
use editor::nudge::Nudge;
use graphics::TerminalGraphics;
use history::History;
use pager::Pager;
use picker::Picker;
use prompt::Prompt;
use settings_browser::SettingsBrowser;
use text::{Glyph, MessageKind};

/// How often the screen is redrawn while no key is pressed.
const REFRESH_INTERVAL: Duration = Duration::from_millis(40);
/// The same while the picture is idle too.
const IDLE_REFRESH_INTERVAL: Duration = Duration::from_millis(160);
/// The reply to a key may take this long, and is shown at the quicker rate.
const REPLY_TIME: Duration = Duration::from_secs(1);
/// With no wait at all, crossterm would read only the start of a long paste.
const PASTE_WAIT: Duration = Duration::from_millis(1);
const MAX_LOG_LINES: usize = 2000;
const LEAVING_HINT: &str = "Press Ctrl+C again to leave.";
const GREETING: &str = "Try  brush().width(8)  and then  :undo  or open a town with  demo(\"harbour\")\nTab completes, :tutorial teaches, :help explains, and :quit leaves.";

type TerminalScreen = Terminal<CrosstermBackend<std::io::Stdout>>;

/// What the console is to do after a list has had a key.
enum KeyOutcome {
    Ignored,
    Handled,
    Run(String),
    /// Closes the list, with this text for the prompt.
    Leave(String),
}

/// The state of the console.
struct Console<'a> {
    channels: &'a Channels,
    prompt: Prompt,
    editor: Editor,
    /// Whether the editor has the keyboard, and not the prompt.
    is_editing: bool,
    browser: SettingsBrowser,
    was_browsing: bool,
    picker: Option<Picker>,
    pager: Option<Pager>,
    /// How far the knob had turned when it was last read.
    knob_steps: i64,
    /// `None` unless the terminal can show real pictures.
    graphics: Option<TerminalGraphics>,
    has_asked_terminal: bool,
    /// The cells that were left blank for a real picture.
    pixel_area: Option<Rect>,
    log: VecDeque<Vec<Glyph>>,
    /// The rows by which the log is scrolled back.
    scroll: usize,
    /// The rows that PageUp and PageDown scroll by.
    page: usize,
    /// Whether the last key was Ctrl+C on an empty input, so that another ends the program.
    is_asking_to_leave: bool,
}

/// Runs until the terminal has gone or has been given back. `stray_keys` were typed into the window
/// by mistake.
pub fn run(channels: &Channels, replies: &Receiver<Reply>, stray_keys: &Receiver<KeyEvent>) {
    let mut console = Console::new(channels, terminal::state_folder());
    // However the terminal fails, the show goes on without it.
    _ = console.run(replies, stray_keys);
    // A half-typed input goes into the history, for the next run.
    console.prompt.clear();
    console.editor.back_up();
    channels.lose_terminal();
}

impl<'a> Console<'a> {
    /// `state_folder` is where the history and unsaved edits are kept between runs.
    fn new(channels: &'a Channels, state_folder: Option<PathBuf>) -> Self {
        let history = History::load(state_folder.as_ref().map(|folder| folder.join("history")));
        let mut console = Self {
            channels,
            prompt: Prompt::new(history),
            editor: Editor::new(state_folder),
            is_editing: false,
            browser: SettingsBrowser::default(),
            was_browsing: false,
            picker: None,
            pager: None,
            knob_steps: 0,
            graphics: None,
            has_asked_terminal: false,
            pixel_area: None,
            log: VecDeque::new(),
            scroll: 0,
            page: 1,
            is_asking_to_leave: false,
        };
        console.add_to_log(text::styled_lines(GREETING, MessageKind::Quiet));
        console
    }

    fn run(
        &mut self,
        replies: &Receiver<Reply>,
        stray_keys: &Receiver<KeyEvent>,
    ) -> std::io::Result<()> {
        // Dropped, it would print to a terminal that may have gone.
        let mut screen =
            std::mem::ManuallyDrop::new(Terminal::new(CrosstermBackend::new(std::io::stdout()))?);
        let mut last_key = Instant::now();
        loop {
            self.keep_up();
            let drawn = terminal::while_ours(|| {
                self.detect_graphics();
                for reply in replies.try_iter() {
                    self.show(&reply);
                }
                self.draw(&mut screen)
            });
            let Some(drawn) = drawn else {
                return Ok(());
            };
            drawn?;
            let is_quiet = self.channels.status.render().is_idle && last_key.elapsed() > REPLY_TIME;
            if terminal::has_input(if is_quiet {
                IDLE_REFRESH_INTERVAL
            } else {
                REFRESH_INTERVAL
            })
            .is_none()
            {
                return Ok(());
            }
            for key in stray_keys.try_iter() {
                self.press(key);
                last_key = Instant::now();
            }
            // Keys that arrive together, as from a paste, are all taken before the next draw.
            while terminal::has_input(Duration::ZERO).is_some() && event::poll(PASTE_WAIT)? {
                self.handle(event::read()?);
                last_key = Instant::now();
            }
        }
    }

    fn add_to_log(&mut self, lines: Vec<Vec<Glyph>>) {
        self.log.extend(lines);
        self.log
            .drain(..self.log.len().saturating_sub(MAX_LOG_LINES));
    }

    fn show(&mut self, reply: &Reply) {
        if let Some(code) = &reply.offer {
            self.is_editing = false;
            self.prompt.clear();
            self.prompt.replace(code);
        }
        if let Some(code) = &reply.sent {
            self.add_to_log(text::echo("« ", code));
        }
        for (messages, kind) in [
            (&reply.lines, MessageKind::Plain),
            (&reply.warnings, MessageKind::Warning),
            (&reply.errors, MessageKind::Error),
        ] {
            for message in messages {
                self.add_to_log(text::styled_lines(message, kind));
            }
        }
    }

    /// Runs an input that the user has typed or chosen.
    fn submit(&mut self, input: String) {
        self.add_to_log(text::echo(text::PROMPT, &input));
        self.scroll = 0;
        self.pager = None;
        match commands::parse(&input) {
            Some(Ok((CommandKind::Help, topic))) => self.show_help(topic),
            Some(Ok((CommandKind::Edit, name))) => {
                self.start_editing(commands::name(name).as_deref().map(Path::new))
            }
            _ => {
                // A command such as `:save` must come after the blocks that were run before it.
                for run in self.editor.runs.drain(..) {
                    self.channels.send_to_worker(WorkerMessage::RunBlock(run));
                }
                self.channels.submit(input);
            }
        }
    }

    /// A few lines of help go into the log, and more into the pager.
    fn show_help(&mut self, topic: &str) {
        const MAX_LOGGED_LINES: usize = 6;
        match help::topic(topic, &self.channels.status.worker().show.look) {
            Ok(text) if text.lines().count() > MAX_LOGGED_LINES => {
                self.pager = Some(Pager::new(format!(":help {topic}").trim_end(), text));
            }
            Ok(text) => self.show(&Reply::line(text)),
            Err(error) => self.show(&Reply::error(&error)),
        }
    }

    fn start_editing(&mut self, file: Option<&Path>) {
        match self.editor.show(file, &self.channels.status.worker()) {
            Ok(()) => {
                self.is_editing = true;
                self.pager = None;
                self.channels.status.set_panel(None);
            }
            Err(error) => self.show(&Reply::error(&error)),
        }
    }

    /// Does what waits for no key: follows the files, the knob and the panels, and hands on the editor's runs.
    fn keep_up(&mut self) {
        self.editor.keep_up();
        let status = self.channels.status.snapshot();
        let is_browsing = status.panel == Some(Panel::Settings);
        if is_browsing && !self.was_browsing {
            self.browser.refresh(&status.worker.show);
        }
        self.was_browsing = is_browsing;

        // A worker that is busy would only fall behind the knob.
        if self.channels.worker_backlog() > 0 {
            return;
        }
        let steps = status.render.knob_steps
            - std::mem::replace(&mut self.knob_steps, status.render.knob_steps);
        if steps != 0 && is_browsing {
            if let Some(input) = self.browser.nudge(steps, &status.worker.show.look) {
                self.channels.submit(input);
            }
        } else if steps != 0 && self.is_editing {
            self.editor.nudge(Nudge {
                steps,
                is_shifted: false,
            });
        }
        if let Some(run) = self.editor.runs.pop_front() {
            self.channels.send_to_worker(WorkerMessage::RunBlock(run));
        }
    }

    /// Draws the console, and the picture if the terminal can show a real one.
    fn draw(&mut self, screen: &mut TerminalScreen) -> std::io::Result<()> {
        screen.draw(|frame| view::draw(self, frame))?;
        let render = self.channels.status.render();
        if let Some(graphics) = &mut self.graphics
            && graphics.needs_clearing(render.terminal_picture.as_deref(), self.pixel_area)
        {
            graphics.forget();
            screen.resize(screen.size()?.into())?;
            screen.draw(|frame| view::draw(self, frame))?;
        }
        match (
            &mut self.graphics,
            &render.terminal_picture,
            self.pixel_area,
        ) {
            (Some(graphics), Some(picture), Some(area)) => {
                graphics.draw(picture, area, screen.backend_mut())
            }
            _ => Ok(()),
        }
    }

    /// Asks the terminal whether it can show pictures. That is only done once there is one to show.
    fn detect_graphics(&mut self) {
        if self.has_asked_terminal || self.channels.status.render().terminal_picture.is_none() {
            return;
        }
        self.has_asked_terminal = true;
        let (graphics, typed) = TerminalGraphics::detect();
        if let Some(graphics) = &graphics {
            self.channels.status.set_cell_pixels(graphics.cell_pixels);
        }
        self.graphics = graphics;
        for letter in typed.chars() {
            self.press(
                if letter == '\r' {
                    KeyCode::Enter
                } else {
                    KeyCode::Char(letter)
                }
                .into(),
            );
        }
    }
}

#[cfg(test)]
mod tests;
