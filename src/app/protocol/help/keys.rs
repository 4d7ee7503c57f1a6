//! Every key of the console and of the window, in words.

pub const KEYS: [(&str, &str); 31] = [
    (
        "Enter",
        "Runs a complete input. Two empty lines run any input.",
    ),
    ("Alt+Enter", "Starts a new line."),
    ("Tab", "Completes. Up and Down choose."),
    ("Up, Down", "Walk through the history."),
    ("Esc", "Closes the completions, or clears the input."),
    ("PageUp, PageDown", "Scroll the log. Ctrl+L clears it."),
    (
        "F2, F3, F4",
        "Show or hide the inspector of a line, the charts, and the browser of settings.",
    ),
    ("F5, F6, F7", "Step back, pause, and step on."),
    (
        "F8, F9, F10",
        "Go to the last pop, replay, and pick the next path.",
    ),
    ("F1", "Shows or hides the meters."),
    (
        "Ctrl+O, Q, G",
        "Blackout, freeze, and back to the last good look.",
    ),
    ("Ctrl+T", "Taps the tempo."),
    ("Ctrl+N", "The tutorial's next step."),
    (
        "Alt and a key",
        "Plays that key's cue. In the window the key alone does too, except for B, Z and G.",
    ),
    (
        "Ctrl+C",
        "Clears the input. Twice on an empty one, it leaves.",
    ),
    (
        "Window: B, Z, G",
        "With N: blackout, freeze, and back to the last good look.",
    ),
    (
        "Window: Enter, -, +",
        "With N: taps the tempo, and nudges the beat.",
    ),
    (
        "Window: drag",
        "Orbits. With Shift or the right button, pans.",
    ),
    ("Window: wheel", "Zooms. R drops what the mouse did."),
    ("Window: Space", "Pauses. S saves a screenshot."),
    (
        "Window: N, L, D, T, E",
        "The left button navigates, draws over lines, draws detail, draws tone, or erases.",
    ),
    (
        "Window: click",
        "Picks a sketch, an object or, with L, a line.",
    ),
    (
        "Window: B",
        "With L: shows a baseline to draw a prototype on.",
    ),
    (
        "Window: Tab",
        "Fixes a level of detail at this size, or starts another take of a prototype.",
    ),
    (
        "Window: A",
        "Spreads the sketch over its whole object. For lines, it steps through the kinds of synthesis.",
    ),
    (
        "Window: M, Q",
        "Makes marks or tone mobile, and lines squiggle.",
    ),
    ("Window: Enter, Del", "Finishes the sketch, or erases it."),
    (
        "Window: Ctrl+Z, Y, S",
        "Undoes, redoes, and keeps the sketches.",
    ),
    (
        "Window: I",
        "Inspects. A click picks a line, and the digits, X, K and H switch the overlays.",
    ),
    (
        "Window: B , . - + P Z Y V",
        "With I: back a second, back, step, slower, faster, last pop, zoom, replay, split.",
    ),
    ("Window: F, F11", "Full screen. Esc leaves it."),
];
