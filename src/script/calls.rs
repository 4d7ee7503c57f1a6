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
        "Adds a shape to the scene and selects it: a built-in one, as in `add(\"moon\", \"sphere\")`, or one from code, as in `add(\"s\", ball(1).cut(box(1.5)))`.",
    ),
    call(
        "load",
        "load(file), load(name, file)",
        "Adds a model from a file to the scene and selects it, for example `load(\"car.glb\")`.",
    ),
    call(
        "group",
        "group(name)",
        "Makes a group, which is a transform with no shape, and selects it. `.parent(name)` puts objects in it, and they take its style.",
    ),
    call(
        "shot",
        "shot(name)",
        "A camera that is in use from its `start` on, for example `shot(\"close\").start(2).distance(1.5)`. It takes from `camera()` what it does not set.",
    ),
    call(
        "keys",
        "keys([[time, value], ...], ease, repeat)",
        "Makes a signal from keyframes, for example `keys([[0, 2], [1.5, 8]])`. The optional `ease` is \"smooth\", \"linear\" or \"step\", and the optional `repeat` is \"once\", \"loop\" or \"bounce\".",
    ),
    call(
        "steps",
        "steps(list), steps(list, x)",
        "Steps through the list, one value for each beat or each whole number of `x`, for example `steps([2, 8], bar)`. A setting that takes one value also steps through a plain list.",
    ),
    call(
        "rgb",
        "rgb(red, green, blue), rgb(red, green, blue, alpha)",
        "A colour from numbers or signals, each from 0 to 1.",
    ),
    call(
        "hsl",
        "hsl(hue, saturation, lightness), hsl(hue, saturation, lightness, alpha)",
        "A colour from numbers or signals, for example `hsl(40 * time, 0.6, 0.4)`. The hue is in degrees, and the others run from 0 to 1.",
    ),
    call(
        "band",
        "band(number)",
        "The loudness of one of the sound's 16 frequency bands, from 0 to 1. `band(0)` is the lowest band, and `band(15)` is the highest.",
    ),
    call(
        "cc",
        "cc(number), cc(number, channel)",
        "The position of a MIDI knob or fader, from 0 to 1, for example `width(20 * cc(7))`. Channels count from 1.",
    ),
    call(
        "note",
        "note(number), note(number, channel)",
        "The velocity of a MIDI note while it is held, from 0 to 1. It is 0 after the note is released.",
    ),
    call(
        "wheel",
        "wheel(), wheel(channel)",
        "The position of the MIDI pitch wheel, from -1 to 1.",
    ),
    call(
        "osc",
        "osc(address), osc(address, argument), osc(address, name)",
        "The last number that was sent to an OSC address. `argument` counts from 0, so `osc(\"/xy\", 1)` is the message's second value. With a `name`, it is the value after that name, which in a closure may be a string.",
    ),
    call(
        "tidal",
        "tidal(), tidal(sound), tidal(orbit), tidal(sound, orbit)",
        "1 in the frame of each event from TidalCycles or Strudel, and otherwise 0, for example `envelope(tidal(\"bd\"), 0, 0.3)`.",
    ),
    call("tempo", "tempo(bpm)", "Sets the tempo, in beats a minute."),
    call(
        "wait",
        "wait(\"beat\"), wait(\"bar\")",
        "Delays the changes of this input or saved file until the next beat or bar.",
    ),
    call(
        "glide",
        "glide(beats)",
        "Moves the numbers and colours that this input or saved file changes to their new values over this many beats, for example `glide(4); brush().width(12)`.",
    ),
    call(
        "dissolve",
        "dissolve(beats)",
        "Cross-fades from the old look to the look of this input or saved file over this many beats, for example `dissolve(4); preset(\"chalk\")`.",
    ),
    call(
        "play",
        "play(cue)",
        "Runs the code of the cue with this name.",
    ),
    call(
        "blank",
        "blank()",
        "Turns off the style that has been set so far, which leaves a white page with no paper, basecoats, lines or marks.",
    ),
    call(
        "unstyle",
        "unstyle()",
        "Does what `blank()` does, but keeps the colours of objects and patches.",
    ),
    call(
        "preset",
        "preset(name)",
        "Replaces the current style with one of the bundled styles, for example `preset(\"pencil\")`.",
    ),
    call(
        "remove",
        ".remove()",
        "Removes the selected objects from the scene, or the faces of a patch, or a shot.",
    ),
    call(
        "reset",
        ".reset(), .reset(setting)",
        "Drops what the current layer, such as the console, has set on the selection. `brush().reset(\"width\")` drops only that setting.",
    ),
    call(
        "demo",
        "demo(), demo(\"harbour\")",
        "`demo()` keeps the demo scene, even if the script adds objects of its own. It only works in a script file. `demo(\"harbour\")` replaces all objects by a harbour town.",
    ),
    call(
        "as_console",
        "as_console()",
        "Makes the rest of a script file override the earlier scripts, as console input does. It only works in a script file.",
    ),
];
