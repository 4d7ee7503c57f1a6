//! Every key of the console and of the window, in words.

pub const KEYS: [(&str, &str); 41] = [
    (
        "Enter",
        "Runs the input if it is complete. Two empty lines force it to run.",
    ),
    ("Alt+Enter", "Starts a new line."),
    ("Tab", "Completes a word. Up and Down choose a completion."),
    ("Up, Down", "Walk through the history."),
    ("Ctrl+R", "Searches the history."),
    (
        "Ctrl+P",
        "Searches the commands, the cues, the presets and the calls.",
    ),
    (
        "Shift+Tab, F12",
        "Shift+Tab goes to the editor and back. F12 shows or hides it.",
    ),
    (
        "Editor: Ctrl+R",
        "Runs the block under the cursor. So does Alt+Enter.",
    ),
    ("Editor: Ctrl+D", "Mutes the block, or brings it back."),
    (
        "Editor: Alt+Up, Down",
        "Nudge the number or the colour under the cursor. Ctrl does too. Shift takes ten steps, or changes a colour's lightness.",
    ),
    ("Editor: Ctrl+K", "Learns a MIDI knob that nudges."),
    (
        "Editor: Ctrl+S, L",
        "Ctrl+S saves. Ctrl+L loads the file again, as a step that can be undone.",
    ),
    (
        "Editor: Ctrl+F, W",
        "Ctrl+F finds text. Ctrl+W goes to the next file.",
    ),
    (
        "Editor: Ctrl+Z, Y",
        "Undo and redo. Shift and the arrows select, and Ctrl+X, C and V cut, copy and paste.",
    ),
    ("Esc", "Closes the completions, or clears the input."),
    ("PageUp, PageDown", "Scroll the log. Ctrl+L clears it."),
    (
        "F2, F3, F4",
        "Show or hide a panel: F2 the line inspector, F3 the charts, F4 the settings.",
    ),
    (
        "F5, F6, F7",
        "F5 steps back a frame, F6 pauses, and F7 steps forward.",
    ),
    (
        "F8, F9, F10",
        "F8 goes to the last pop, F9 replays, and F10 picks the next brush path.",
    ),
    ("F1", "Shows or hides the meters."),
    (
        "Ctrl+O, Q, G",
        "Ctrl+O blacks out, Ctrl+Q freezes, and Ctrl+G returns to the last good look.",
    ),
    ("Ctrl+T", "Taps the tempo."),
    ("Ctrl+N", "Shows the tutorial's next step."),
    (
        "Alt and a key",
        "Plays that key's cue. In the window, Alt is not needed, except for B, Z and G.",
    ),
    (
        "Ctrl+C",
        "Clears the input. Press twice on an empty input to quit.",
    ),
    (
        "Window: B, Z, G",
        "With tool N: B blacks out, Z freezes, and G returns to the last good look.",
    ),
    (
        "Window: Enter, -, +",
        "With tool N: Enter taps the tempo, and - and + nudge the beat.",
    ),
    (
        "Window: drag",
        "Orbits the camera. With Shift or the right button, it pans the camera.",
    ),
    (
        "Window: wheel",
        "Zooms. R undoes the camera moves made with the mouse.",
    ),
    ("Window: Space", "Pauses. S saves a screenshot."),
    (
        "Window: N, L, D, T, E",
        "Choose the left button's tool: navigate, draw over lines, draw detail, draw tone, erase.",
    ),
    (
        "Window: click",
        "Picks a sketch or an object. With tool L, picks a line.",
    ),
    (
        "Window: B",
        "With tool L: shows a baseline to draw a prototype on.",
    ),
    (
        "Window: Tab",
        "Finishes a level of detail at the current size, or starts another variant of a prototype.",
    ),
    (
        "Window: A",
        "Spreads the sketch over its whole object. For lines, steps through the kinds of synthesis.",
    ),
    (
        "Window: M, Q",
        "M makes marks or tone mobile, like a highlight. Q makes lines squiggle.",
    ),
    (
        "Window: Enter, Del",
        "Enter finishes the current sketch, and Del erases it.",
    ),
    (
        "Window: Ctrl+Z, Y, S",
        "Ctrl+Z undoes, Ctrl+Y redoes, and Ctrl+S saves the sketches.",
    ),
    (
        "Window: I",
        "Starts inspecting. A click picks a line. The digits, X, K and H switch the overlays.",
    ),
    (
        "Window: B , . - + P Z Y V",
        "After I: rewind 1 s, step back, step forward, slower, faster, last pop, zoom, replay, split.",
    ),
    ("Window: F, F11", "Full screen. Esc leaves it."),
];
