//! Keeps what is typed for the console from acting on a window that has taken the keyboard unasked.
//!
//! A Wayland compositor focuses every new window, and so do some X11 window managers. In the window
//! single letters are commands, so a typed line would black the picture out and write screenshots.

use std::time::{Duration, Instant};

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use winit::keyboard::{Key, ModifiersState, NamedKey};

/// An X11 window manager that focuses a new window does so within this time.
const X11_FOCUS_DELAY: Duration = Duration::from_millis(300);

/// Tells the focus that the user gave a window from the focus that it got by opening.
#[derive(Default)]
pub struct FocusGuard {
    expected: UnaskedFocus,
    has_unasked_focus: bool,
}

/// Which focus would come without the user's doing.
#[derive(Default)]
enum UnaskedFocus {
    #[default]
    None,
    Next,
    Before(Instant),
}

impl FocusGuard {
    /// For a window whose next focus is the compositor's doing.
    pub fn expecting_focus() -> Self {
        Self {
            expected: UnaskedFocus::Next,
            has_unasked_focus: false,
        }
    }

    /// For a window that was shown at this instant under an X11 window manager.
    pub fn shown_at(instant: Instant) -> Self {
        Self {
            expected: UnaskedFocus::Before(instant + X11_FOCUS_DELAY),
            has_unasked_focus: false,
        }
    }

    pub fn gain_focus(&mut self, now: Instant) {
        self.has_unasked_focus |= match std::mem::take(&mut self.expected) {
            UnaskedFocus::None => false,
            UnaskedFocus::Next => true,
            UnaskedFocus::Before(deadline) => now < deadline,
        };
    }

    pub fn lose_focus(&mut self) {
        self.has_unasked_focus = false;
    }

    /// A click or a touch shows that the user means this window.
    pub fn click(&mut self) {
        *self = Self::default();
    }

    /// Whether keys that come now are meant for the console.
    pub fn has_unasked_focus(&self) -> bool {
        self.has_unasked_focus
    }
}

/// A key of the window as the terminal would report it, if the console has a use for it.
pub fn console_key(key: &Key, modifiers: ModifiersState) -> Option<KeyEvent> {
    let code = match key.as_ref() {
        Key::Character(text) => KeyCode::Char(text.chars().next()?),
        Key::Named(NamedKey::Space) => KeyCode::Char(' '),
        Key::Named(NamedKey::Enter) => KeyCode::Enter,
        Key::Named(NamedKey::Tab) => KeyCode::Tab,
        Key::Named(NamedKey::Backspace) => KeyCode::Backspace,
        Key::Named(NamedKey::Delete) => KeyCode::Delete,
        Key::Named(NamedKey::Escape) => KeyCode::Esc,
        Key::Named(NamedKey::Home) => KeyCode::Home,
        Key::Named(NamedKey::End) => KeyCode::End,
        Key::Named(NamedKey::PageUp) => KeyCode::PageUp,
        Key::Named(NamedKey::PageDown) => KeyCode::PageDown,
        Key::Named(NamedKey::ArrowLeft) => KeyCode::Left,
        Key::Named(NamedKey::ArrowRight) => KeyCode::Right,
        Key::Named(NamedKey::ArrowUp) => KeyCode::Up,
        Key::Named(NamedKey::ArrowDown) => KeyCode::Down,
        Key::Named(named) => KeyCode::F(format!("{named:?}").strip_prefix('F')?.parse().ok()?),
        _ => return None,
    };
    let mut held = KeyModifiers::NONE;
    held.set(KeyModifiers::CONTROL, modifiers.control_key());
    held.set(KeyModifiers::ALT, modifiers.alt_key());
    (!modifiers.super_key()).then(|| KeyEvent::new(code, held))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn focus_is_unasked_only_when_it_comes_with_the_opening_and_until_a_click() {
        let opened = Instant::now();
        let later = opened + Duration::from_secs(5);
        let focused = |mut guard: FocusGuard, at: Instant| {
            guard.gain_focus(at);
            guard
        };
        assert!(focused(FocusGuard::shown_at(opened), opened).has_unasked_focus());
        assert!(!focused(FocusGuard::shown_at(opened), later).has_unasked_focus());
        assert!(!focused(FocusGuard::default(), opened).has_unasked_focus());

        let mut clicked = focused(FocusGuard::expecting_focus(), later);
        assert!(clicked.has_unasked_focus());
        clicked.click();
        assert!(!clicked.has_unasked_focus());

        let mut returned_to = focused(FocusGuard::expecting_focus(), later);
        returned_to.lose_focus();
        assert!(!focused(returned_to, later).has_unasked_focus());
    }
}
