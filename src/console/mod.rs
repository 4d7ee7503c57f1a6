//! The console: a log, a prompt and a status line.

mod browser;
pub mod commands;
mod complete;
pub mod help;
mod history;
mod panels;
mod prompt;
pub mod terminal;
mod text;
mod view;

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::Context;
use crossbeam_channel::Receiver;
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use crate::live::{Hub, Order, Panel, Reply};
use browser::{Browser, Outcome};
use history::History;
use prompt::Prompt;
use text::{Glyph, Tone};

/// How often the screen is brought up to date while no key is pressed.
const REFRESH: Duration = Duration::from_millis(40);
const MOST_LOG_LINES: usize = 2000;
/// What F5 to F10 do.
const TIME_KEYS: [&str; 6] = [":step -1", ":pause", ":step", ":pop", ":replay", ":pick"];
const GREETING: &str =
    "Try  brush().width(8)  and then  :undo\nTab completes, :help explains, and :quit leaves.";

struct Console<'a> {
    hub: &'a Hub,
    prompt: Prompt,
    browser: Browser,
    log: VecDeque<Vec<Glyph>>,
    /// Rows by which the log is scrolled back, and how many it shows.
    scroll: usize,
    page: usize,
}

pub fn run(hub: &Hub, replies: &Receiver<Reply>) {
    let mut console =
        Console::new(hub, History::load(terminal::state_folder().map(|folder| folder.join("history"))));
    let result = console.run(replies);
    hub.end(result.context("the terminal failed"));
}

impl<'a> Console<'a> {
    fn new(hub: &'a Hub, history: History) -> Self {
        let mut console = Self {
            hub,
            prompt: Prompt::new(history),
            browser: Browser::default(),
            log: VecDeque::new(),
            scroll: 0,
            page: 1,
        };
        console.record(text::toned(GREETING, Tone::Quiet));
        console
    }

    fn run(&mut self, replies: &Receiver<Reply>) -> std::io::Result<()> {
        let mut screen = Terminal::new(CrosstermBackend::new(std::io::stdout()))?;
        loop {
            let drawn = terminal::while_ours(|| {
                replies.try_iter().for_each(|reply| self.show(&reply));
                screen.draw(|frame| view::draw(self, frame)).map(drop)
            });
            let Some(drawn) = drawn else {
                return Ok(());
            };
            drawn?;
            // Keys that arrive together, as from a paste, are all taken before the next draw.
            let mut wait = REFRESH;
            while event::poll(std::mem::take(&mut wait))? {
                self.handle(event::read()?);
            }
        }
    }

    fn record(&mut self, lines: Vec<Vec<Glyph>>) {
        self.log.extend(lines);
        self.log.drain(..self.log.len().saturating_sub(MOST_LOG_LINES));
    }

    fn show(&mut self, reply: &Reply) {
        reply.sent.iter().for_each(|code| self.record(text::echo("« ", code)));
        for (texts, tone) in
            [(&reply.lines, Tone::Plain), (&reply.warnings, Tone::Warning), (&reply.errors, Tone::Error)]
        {
            texts.iter().for_each(|message| self.record(text::toned(message, tone)));
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(key),
            Event::Paste(pasted) => self.prompt.paste(&pasted),
            _ => {}
        }
    }

    fn press(&mut self, key: KeyEvent) {
        if self.hub.board().panel == Some(Panel::Settings) && self.browse(key) {
            return;
        }
        match (key.code, key.modifiers == KeyModifiers::CONTROL) {
            (KeyCode::Char('c'), true) => self.hub.end(Ok(())),
            (KeyCode::Char('l'), true) => self.log.clear(),
            (KeyCode::PageUp, _) => self.scroll += self.page,
            (KeyCode::PageDown, _) => self.scroll = self.scroll.saturating_sub(self.page),
            (KeyCode::F(number @ 2..=4), _) => {
                let (panel, mut board) = (
                    [Panel::Line, Panel::Charts, Panel::Settings][usize::from(number) - 2],
                    self.hub.board(),
                );
                board.panel = Some(panel).filter(|&panel| board.panel != Some(panel));
            }
            (KeyCode::F(number @ 5..=10), _) => {
                self.hub.order(Order::Input(TIME_KEYS[usize::from(number) - 5].into(), None))
            }
            _ => {
                let board = self.hub.board().clone();
                self.prompt.press(key, &board).into_iter().for_each(|input| self.submit(input));
            }
        }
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
        // The worker may be busy, and leaving must not wait for it.
        if commands::is_quit(&input) {
            self.hub.end(Ok(()))
        } else {
            self.hub.order(Order::Input(input, None))
        }
    }
}

#[cfg(test)]
mod tests;
