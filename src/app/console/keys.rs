//! What each key does in the console. The keys of the stage come first, so that nothing can be in their way.

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::editor::EditorOutcome;
use super::picker::Picker;
use super::{Console, KeyOutcome, settings_browser};
use crate::app::live::Trigger;
use crate::app::protocol::Reply;
use crate::app::protocol::messages::WorkerMessage;
use crate::app::protocol::status::Panel;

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

impl Console<'_> {
    pub(super) fn handle(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(without_alt_gr(key)),
            Event::Paste(pasted) => {
                self.is_asking_to_leave = false;
                if self.is_editing {
                    self.editor.paste(&pasted);
                } else {
                    self.prompt.paste(&pasted);
                }
            }
            _ => {}
        }
    }

    pub(super) fn press(&mut self, key: KeyEvent) {
        let was_asking_to_leave = std::mem::take(&mut self.is_asking_to_leave);
        let is_taken = self.press_stage_key(key)
            || self.press_in_picker(key)
            || self.press_in_pager(key)
            || self.press_in_browser(key)
            || self.press_layout_key(key);
        if is_taken {
            return;
        }
        let is_interrupt = key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL;
        if is_interrupt && was_asking_to_leave {
            self.channels.end(Ok(()));
        } else if is_interrupt && !(self.is_editing && self.editor.has_selection()) {
            self.is_asking_to_leave = self.is_editing || !self.prompt.clear();
        } else if self.is_editing {
            self.press_in_editor(key);
        } else {
            self.press_in_prompt(key);
        }
    }

    /// Returns whether the key is one of the stage, a cue's or one of the clock.
    fn press_stage_key(&mut self, key: KeyEvent) -> bool {
        match key.code {
            KeyCode::Char(letter)
                if key.modifiers == KeyModifiers::CONTROL
                    && let Some((_, command)) =
                        STAGE_KEYS.iter().find(|(key, _)| *key == letter) =>
            {
                self.channels.submit(command.to_string());
            }
            KeyCode::Char(letter)
                if key.modifiers.contains(KeyModifiers::ALT)
                    && let Some(input) = self.cue_input(letter) =>
            {
                self.submit(input);
            }
            KeyCode::F(number @ 5..=10) => {
                let command = TIME_KEYS[usize::from(number) - 5];
                self.channels
                    .send_to_worker(WorkerMessage::Input(command.into(), None));
            }
            _ => return false,
        }
        true
    }

    fn cue_input(&self, letter: char) -> Option<String> {
        Trigger::Key(letter.into()).input(&self.channels.status.worker().show.look)
    }

    /// Returns whether the key opens or closes a part of the console.
    fn press_layout_key(&mut self, key: KeyEvent) -> bool {
        match key.code {
            KeyCode::F(number @ 1..=4) => {
                self.channels
                    .status
                    .toggle_panel(PANEL_KEYS[usize::from(number) - 1]);
                self.pager = None;
                self.is_editing = false;
                self.keep_up();
            }
            KeyCode::F(12) if self.editor.is_shown => {
                self.editor.is_shown = false;
                self.is_editing = false;
            }
            KeyCode::BackTab if self.is_editing => self.is_editing = false,
            KeyCode::BackTab | KeyCode::F(12) => self.start_editing(None),
            KeyCode::Char('p') if key.modifiers == KeyModifiers::CONTROL => {
                self.picker = Some(Picker::palette(&self.channels.status.worker().show.look));
            }
            _ => return false,
        }
        true
    }

    /// Returns whether a list is open, which then takes every key.
    fn press_in_picker(&mut self, key: KeyEvent) -> bool {
        let Some(mut picker) = self.picker.take() else {
            return false;
        };
        match picker.press(key) {
            KeyOutcome::Ignored | KeyOutcome::Handled => self.picker = Some(picker),
            KeyOutcome::Run(input) => self.submit(input),
            KeyOutcome::Leave(input) if input.is_empty() => {}
            KeyOutcome::Leave(input) => self.show(&Reply {
                offer: Some(input),
                ..Reply::default()
            }),
        }
        true
    }

    fn press_in_pager(&mut self, key: KeyEvent) -> bool {
        if self.prompt.completer.has_candidates() {
            return false;
        }
        if key.code == KeyCode::Esc {
            return self.pager.take().is_some();
        }
        self.pager.as_mut().is_some_and(|pager| pager.press(key))
    }

    /// Returns whether the browser of settings is open, and took the key.
    fn press_in_browser(&mut self, key: KeyEvent) -> bool {
        if self.channels.status.panel() != Some(Panel::Settings) {
            return false;
        }
        let show = self.channels.status.worker().show.clone();
        match (key.code, key.modifiers) {
            (KeyCode::Char('s'), KeyModifiers::CONTROL) => self.write_back(),
            (KeyCode::Char('k'), KeyModifiers::CONTROL) => self.channels.submit(":knob".into()),
            _ => match self.browser.press(key, &show) {
                KeyOutcome::Ignored => return false,
                KeyOutcome::Handled => {}
                KeyOutcome::Run(code) => self.submit(code),
                KeyOutcome::Leave(code) => {
                    self.prompt.paste(&code);
                    self.is_editing = false;
                    self.channels.status.set_panel(None);
                }
            },
        }
        true
    }

    /// Writes the value of the browser's chosen setting into the script that set it.
    fn write_back(&mut self) {
        let status = self.channels.status.worker();
        let look = &status.show.look;
        let Some((key, value)) = self.browser.chosen(look) else {
            return;
        };
        // Only a call of this very setting can be rewritten: not a preset, and not a call on the group's defaults.
        let in_effect = look
            .setting(key)
            .span
            .as_ref()
            .filter(|_| settings_browser::is_own(key, look));
        let span = status
            .overridden_spans
            .get(key)
            .or(in_effect)
            .filter(|span| span.text() == key.param().name);
        let arguments = settings_browser::arguments(&value);
        let call = settings_browser::call(key, &arguments);
        let reply = match self.editor.write_back(span, &arguments, &call, &status) {
            Ok(lines) => Reply::lines(lines),
            Err(error) => Reply::error(&error),
        };
        self.show(&reply);
    }

    fn press_in_editor(&mut self, key: KeyEvent) {
        match self.editor.press(key, &self.channels.status.worker()) {
            Ok(EditorOutcome::Handled) => {}
            Ok(EditorOutcome::Leave) => self.is_editing = false,
            Ok(EditorOutcome::Submit(command)) => self.submit(command.into()),
            Ok(EditorOutcome::Say(lines)) => self.show(&Reply::lines(lines)),
            Err(error) => self.show(&Reply::error(&error)),
        }
    }

    fn press_in_prompt(&mut self, key: KeyEvent) {
        match (key.code, key.modifiers == KeyModifiers::CONTROL) {
            (KeyCode::Char('l'), true) => self.log.clear(),
            (KeyCode::Char('r'), true) => {
                self.picker = Some(Picker::history(self.prompt.history.entries()))
            }
            (KeyCode::PageUp, _) => self.scroll += self.page,
            (KeyCode::PageDown, _) => self.scroll = self.scroll.saturating_sub(self.page),
            _ => {
                if let Some(input) = self.prompt.press(key, &self.channels.status.worker()) {
                    self.submit(input);
                }
            }
        }
    }
}
