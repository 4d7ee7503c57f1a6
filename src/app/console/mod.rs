//! The console: a log, a prompt and a status line.

mod browser;
pub mod definitions;
mod history;
mod meters;
mod panels;
mod picture;
mod prompt;
mod status;
mod text;
mod view;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use crate::app::live::terminal;
use crate::app::live::{Channels, Panel, Trigger, WorkerMessage};
use crate::app::protocol::Reply;
use browser::{Browser, Outcome};
use history::History;
use prompt::Prompt;
use text::{Glyph, Tone};

/// How often the screen is brought up to date while no key is pressed, and while the picture is at rest too.
const REFRESH: Duration = Duration::from_millis(40);
const RESTING_REFRESH: Duration = Duration::from_millis(160);
/// The reply to a key may take this long, and is shown at the quicker rate.
const ATTENTION: Duration = Duration::from_secs(1);
/// With no wait at all, crossterm would read only the start of a long paste.
const BRIEFLY: Duration = Duration::from_millis(1);
const MOST_LOG_LINES: usize = 2000;
/// What F5 to F10 do.
const TIME_KEYS: [&str; 6] = [":step -1", ":pause", ":step", ":pop", ":replay", ":pick"];
/// With Ctrl.
const STAGE_KEYS: [(char, &str); 5] = [
    ('o', ":blackout"),
    ('q', ":freeze"),
    ('g', ":back"),
    ('t', ":tap"),
    ('n', ":tutorial"),
];
const LEAVING_HINT: &str = "Press Ctrl+C again to leave.";
const GREETING: &str = "Try  brush().width(8)  and then  :undo\nTab completes, :tutorial teaches, :help explains, and :quit leaves.";

struct Console<'a> {
    hub: &'a Channels,
    prompt: Prompt,
    browser: Browser,
    log: VecDeque<Vec<Glyph>>,
    /// Rows by which the log is scrolled back, and how many it shows.
    scroll: usize,
    page: usize,
    /// Whether the last key was Ctrl+C on an empty input, so that another ends the program.
    is_asking_to_leave: bool,
}

/// Runs until the terminal has gone or has been given back. `stray_keys` were typed into the window by mistake.
pub fn run(hub: &Channels, replies: &Receiver<Reply>, stray_keys: &Receiver<KeyEvent>) {
    let mut console = Console::new(
        hub,
        History::load(terminal::state_folder().map(|folder| folder.join("history"))),
    );
    // However the terminal fails, the show goes on without it.
    _ = console.run(replies, stray_keys);
    // A half-typed input goes into the history, for the next run.
    console.prompt.clear();
    hub.lose_terminal();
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
    fn new(hub: &'a Channels, history: History) -> Self {
        let mut console = Self {
            hub,
            prompt: Prompt::new(history),
            browser: Browser::default(),
            log: VecDeque::new(),
            scroll: 0,
            page: 1,
            is_asking_to_leave: false,
        };
        console.record(text::toned(GREETING, Tone::Quiet));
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
                replies.try_iter().for_each(|reply| self.show(&reply));
                screen.draw(|frame| view::draw(self, frame)).map(drop)
            });
            let Some(drawn) = drawn else {
                return Ok(());
            };
            drawn?;
            let is_quiet = self.hub.board().is_at_rest && last_key.elapsed() > ATTENTION;
            if terminal::has_input(if is_quiet { RESTING_REFRESH } else { REFRESH }).is_none() {
                return Ok(());
            }
            for key in stray_keys.try_iter() {
                self.press(key);
                last_key = Instant::now();
            }
            // Keys that arrive together, as from a paste, are all taken before the next draw.
            while terminal::has_input(Duration::ZERO).is_some() && event::poll(BRIEFLY)? {
                self.handle(event::read()?);
                last_key = Instant::now();
            }
        }
    }

    fn record(&mut self, lines: Vec<Vec<Glyph>>) {
        self.log.extend(lines);
        self.log
            .drain(..self.log.len().saturating_sub(MOST_LOG_LINES));
    }

    fn show(&mut self, reply: &Reply) {
        if let Some(code) = &reply.offer {
            self.prompt.clear();
            self.prompt.replace(code);
        }
        reply
            .sent
            .iter()
            .for_each(|code| self.record(text::echo("« ", code)));
        for (texts, tone) in [
            (&reply.lines, Tone::Plain),
            (&reply.warnings, Tone::Warning),
            (&reply.errors, Tone::Error),
        ] {
            texts
                .iter()
                .for_each(|message| self.record(text::toned(message, tone)));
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
        if self.hub.board().panel == Some(Panel::Settings) && self.browse(key) {
            return;
        }
        match (key.code, key.modifiers == KeyModifiers::CONTROL) {
            (KeyCode::Char('c'), true) if was_asking_to_leave => self.hub.end(Ok(())),
            (KeyCode::Char('c'), true) => self.is_asking_to_leave = !self.prompt.clear(),
            (KeyCode::Char('l'), true) => self.log.clear(),
            (KeyCode::Char(letter), true)
                if let Some((_, command)) = STAGE_KEYS.iter().find(|(key, _)| *key == letter) =>
            {
                self.hub.submit(command.to_string())
            }
            (KeyCode::Char(letter), _)
                if key.modifiers.contains(KeyModifiers::ALT)
                    && let Some(input) = self.cued_by(letter) =>
            {
                self.submit(input)
            }
            (KeyCode::PageUp, _) => self.scroll += self.page,
            (KeyCode::PageDown, _) => self.scroll = self.scroll.saturating_sub(self.page),
            (KeyCode::F(number @ 1..=4), _) => {
                let (panel, mut board) = (
                    [Panel::Meters, Panel::Line, Panel::Charts, Panel::Settings]
                        [usize::from(number) - 1],
                    self.hub.board(),
                );
                board.panel = Some(panel).filter(|&panel| board.panel != Some(panel));
            }
            (KeyCode::F(number @ 5..=10), _) => self.hub.order(WorkerMessage::Input(
                TIME_KEYS[usize::from(number) - 5].into(),
                None,
            )),
            _ => {
                let board = self.hub.board().clone();
                self.prompt
                    .press(key, &board)
                    .into_iter()
                    .for_each(|input| self.submit(input));
            }
        }
    }

    fn cued_by(&self, letter: char) -> Option<String> {
        Trigger::Key(letter.into()).input(&self.hub.board().show.look)
    }

    /// Returns whether the browser of settings took the key.
    fn browse(&mut self, key: KeyEvent) -> bool {
        let show = self.hub.board().show.clone();
        match self.browser.press(key, &show.look) {
            Outcome::Ignored => return false,
            Outcome::Taken => {}
            Outcome::Run(code) => self.submit(code),
            Outcome::Leave(code) => {
                self.prompt.paste(&code);
                self.hub.board().panel = None;
            }
        }
        true
    }

    fn submit(&mut self, input: String) {
        self.record(text::echo(text::PROMPT, &input));
        self.scroll = 0;
        self.hub.submit(input);
    }
}

#[cfg(test)]
mod tests;
