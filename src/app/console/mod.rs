//! The console: a log, a prompt and a status line.

pub mod definitions;
mod history;
mod meters;
mod panels;
mod picture;
mod prompt;
mod settings_browser;
mod text;
mod view;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event;
use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use crate::app::live::{Channels, Trigger, terminal};
use crate::app::protocol::Reply;
use crate::app::protocol::messages::WorkerMessage;
use crate::app::protocol::status::Panel;
use history::History;
use prompt::Prompt;
use settings_browser::{KeyOutcome, SettingsBrowser};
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
/// The panels of F1 to F4.
const PANEL_KEYS: [Panel; 4] = [Panel::Meters, Panel::Line, Panel::Charts, Panel::Settings];
/// The commands of F5 to F10.
const TIME_KEYS: [&str; 6] = [":step -1", ":pause", ":step", ":pop", ":replay", ":pick"];
/// The commands of Ctrl with a letter.
const STAGE_KEYS: [(char, &str); 5] = [
    ('o', ":blackout"),
    ('q', ":freeze"),
    ('g', ":back"),
    ('t', ":tap"),
    ('n', ":tutorial"),
];
const LEAVING_HINT: &str = "Press Ctrl+C again to leave.";
const GREETING: &str = "Try  brush().width(8)  and then  :undo\nTab completes, :tutorial teaches, :help explains, and :quit leaves.";

/// The state of the console.
struct Console<'a> {
    channels: &'a Channels,
    prompt: Prompt,
    browser: SettingsBrowser,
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
    let mut console = Console::new(
        channels,
        History::load(terminal::state_folder().map(|folder| folder.join("history"))),
    );
    // However the terminal fails, the show goes on without it.
    _ = console.run(replies, stray_keys);
    // A half-typed input goes into the history, for the next run.
    console.prompt.clear();
    channels.lose_terminal();
}

/// Windows reports AltGr as Ctrl and Alt, though the key then types a character such as `@` or `{`.
fn without_alt_gr(mut key: KeyEvent) -> KeyEvent {
    let alt_gr = KeyModifiers::CONTROL | KeyModifiers::ALT;
    if key.modifiers.contains(alt_gr)
        && key
            .code
            .as_char()
            .is_some_and(|typed| !typed.is_ascii_alphanumeric())
    {
        key.modifiers.remove(alt_gr);
    }
    key
}

impl<'a> Console<'a> {
    fn new(channels: &'a Channels, history: History) -> Self {
        let mut console = Self {
            channels,
            prompt: Prompt::new(history),
            browser: SettingsBrowser::default(),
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
            let drawn = terminal::while_ours(|| {
                for reply in replies.try_iter() {
                    self.show(&reply);
                }
                screen.draw(|frame| view::draw(self, frame)).map(drop)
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

    fn handle(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(without_alt_gr(key)),
            Event::Paste(pasted) => {
                self.is_asking_to_leave = false;
                self.prompt.paste(&pasted);
            }
            _ => {}
        }
    }

    fn press(&mut self, key: KeyEvent) {
        let was_asking_to_leave = std::mem::take(&mut self.is_asking_to_leave);
        if self.channels.status.panel() == Some(Panel::Settings) && self.browse(key) {
            return;
        }
        match (key.code, key.modifiers == KeyModifiers::CONTROL) {
            (KeyCode::Char('c'), true) if was_asking_to_leave => self.channels.end(Ok(())),
            (KeyCode::Char('c'), true) => self.is_asking_to_leave = !self.prompt.clear(),
            (KeyCode::Char('l'), true) => self.log.clear(),
            (KeyCode::Char(letter), true)
                if let Some((_, command)) = STAGE_KEYS.iter().find(|(key, _)| *key == letter) =>
            {
                self.channels.submit(command.to_string())
            }
            (KeyCode::Char(letter), _)
                if key.modifiers.contains(KeyModifiers::ALT)
                    && let Some(input) = self.cue_input(letter) =>
            {
                self.submit(input)
            }
            (KeyCode::PageUp, _) => self.scroll += self.page,
            (KeyCode::PageDown, _) => self.scroll = self.scroll.saturating_sub(self.page),
            (KeyCode::F(number @ 1..=4), _) => {
                self.channels
                    .status
                    .toggle_panel(PANEL_KEYS[usize::from(number) - 1]);
            }
            (KeyCode::F(number @ 5..=10), _) => {
                let command = TIME_KEYS[usize::from(number) - 5];
                self.channels
                    .send_to_worker(WorkerMessage::Input(command.into(), None));
            }
            _ => {
                if let Some(input) = self.prompt.press(key, &self.channels.status.worker()) {
                    self.submit(input);
                }
            }
        }
    }

    fn cue_input(&self, letter: char) -> Option<String> {
        Trigger::Key(letter.into()).input(&self.channels.status.worker().show.look)
    }

    /// Returns whether the browser of settings took the key.
    fn browse(&mut self, key: KeyEvent) -> bool {
        let show = self.channels.status.worker().show.clone();
        match self.browser.press(key, &show.look) {
            KeyOutcome::Ignored => return false,
            KeyOutcome::Handled => {}
            KeyOutcome::Run(code) => self.submit(code),
            KeyOutcome::Leave(code) => {
                self.prompt.paste(&code);
                self.channels.status.set_panel(None);
            }
        }
        true
    }

    fn submit(&mut self, input: String) {
        self.add_to_log(text::echo(text::PROMPT, &input));
        self.scroll = 0;
        self.channels.submit(input);
    }
}

#[cfg(test)]
mod tests;
