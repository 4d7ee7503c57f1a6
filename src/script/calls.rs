//! Help for the script functions that do not come from the table of parameters.

/// The description of a script function, for help, completion and "did you mean".
pub struct FunctionHelp {
    pub name: &'static str,
    pub usage: &'static str,
    pub help: &'static str,
    /// Whether it is called on a selection.
    pub is_method: bool,
}

const fn call(name: &'static str, usage: &'static str, help: &'static str) -> FunctionHelp {
    FunctionHelp {
        name,
        usage,
        help,
        is_method: matches!(usage.as_bytes(), [b'.', ..]),
    }
}

/// Every script function that is neither a selector, a setter nor an operator.
pub const FUNCTION_HELP: &[FunctionHelp] = &[
    call("all", "all()", "Selects every object."),
    call(
        "add",
        "add(shape), add(name, shape)",
        "Adds a generated shape to the scene, and selects it.",
    ),
    call(
        "load",
        "load(file), load(name, file)",
        "Adds a model to the scene, and selects it.",
    ),
    call(
        "keys",
        "keys([[time, value], ...], ease, repeat)",
        "A keyframed signal. Ease is \"smooth\", \"linear\" or \"step\", and repeat \"once\", \"loop\" or \"bounce\"; both can be left out.",
    ),
    call(
        "steps",
        "steps(list), steps(list, x)",
        "The list's values in turn, one for each beat or each whole x. Where one value goes, a bare list does the same.",
    ),
    call(
        "band",
        "band(number)",
        "The sound's level in one of 16 bands, from 0 for the lowest.",
    ),
    call(
        "cc",
        "cc(number), cc(number, channel)",
        "A MIDI control, from 0 to 1. Channels count from 1.",
    ),
    call(
        "note",
        "note(number), note(number, channel)",
        "A MIDI note's velocity from 0 to 1, while it is held.",
    ),
    call(
        "wheel",
        "wheel(), wheel(channel)",
        "MIDI pitch bend, from -1 to 1.",
    ),
    call(
        "osc",
        "osc(address), osc(address, argument)",
        "The last number that came to an OSC address. Arguments count from 0.",
    ),
    call("tempo", "tempo(bpm)", "Sets the tempo."),
    call(
        "wait",
        "wait(\"beat\"), wait(\"bar\")",
        "This input or save waits for the next one.",
    ),
    call(
        "glide",
        "glide(beats)",
        "Its numbers and colours glide to their new values.",
    ),
    call(
        "dissolve",
        "dissolve(beats)",
        "The old look dissolves into it.",
    ),
    call("play", "play(cue)", "Runs a cue's code."),
    call(
        "blank",
        "blank()",
        "Masks the style so far: a white page, and no paper, basecoats, lines or marks.",
    ),
    call(
        "preset",
        "preset(name)",
        "Draws everything in one of the bundled styles, in place of the style so far.",
    ),
    call(
        "remove",
        ".remove()",
        "Takes the selected objects out of the scene.",
    ),
    call(
        "reset",
        ".reset(), .reset(setting)",
        "Drops what this layer has set on the selection, or one setting.",
    ),
    call(
        "demo",
        "demo()",
        "In a script file: keeps the demo scene, although the script adds objects.",
    ),
    call(
        "as_console",
        "as_console()",
        "In a script file: what follows outranks the scripts so far, as the console does.",
    ),
];
