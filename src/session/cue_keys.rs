//! The keys of cues that the window also has a use for.

use crate::base::diagnostic::Diagnostic;
use crate::engine::look::{Group, Look, LookNode};

/// The window's keys for when a show goes wrong, with what they do. No cue can take them.
const SAFETY_KEYS: [(&str, &str); 3] = [
    ("B", "the blackout"),
    ("Z", "freezing"),
    ("G", "going back to the last good look"),
];

/// The window's other keys while the left button navigates. A cue takes the place of these.
const OTHER_KEYS: [(&str, &str); 15] = [
    ("Enter", "tapping the tempo"),
    ("-", "nudging the beat"),
    ("+", "nudging the beat"),
    ("=", "nudging the beat"),
    ("Space", "pausing"),
    ("F", "the full screen"),
    ("F11", "the full screen"),
    ("Escape", "leaving the full screen"),
    ("S", "a screenshot"),
    ("R", "resetting the view"),
    ("L", "drawing over lines"),
    ("D", "drawing detail"),
    ("T", "drawing tone"),
    ("E", "the eraser"),
    ("I", "inspecting"),
];

/// The entry of `keys` for `key`, in any letter case.
fn find(keys: &[(&'static str, &'static str)], key: &str) -> Option<(&'static str, &'static str)> {
    keys.iter()
        .copied()
        .find(|(known, _)| known.eq_ignore_ascii_case(key))
}

/// Whether `key` keeps its own meaning in the window, even if a cue has it.
pub fn is_safety_key(key: &str) -> bool {
    find(&SAFETY_KEYS, key).is_some()
}

/// A warning for each cue whose key the window has a use for.
pub fn conflicts(look: &Look) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for name in look.defined_names(Group::Cue) {
        let setting = look.setting(&LookNode::named(Group::Cue, name).key("key"));
        let Some(key) = setting.value.text() else {
            continue;
        };
        let message = if let Some((key, purpose)) = find(&SAFETY_KEYS, key) {
            format!(
                "in the window {key} stays the key for {purpose}, so the cue {name:?} needs Alt+{key}"
            )
        } else if let Some((key, purpose)) = find(&OTHER_KEYS, key) {
            format!(
                "in the window {key} now plays the cue {name:?}, and is no longer the key for {purpose}"
            )
        } else {
            continue;
        };
        warnings.push(
            Diagnostic::warning(message)
                .or_at(setting.span.as_ref())
                .hint("the digits are free for cues"),
        );
    }
    warnings
}
