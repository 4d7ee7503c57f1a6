//! The commands that start with a colon. One table serves parsing, completion and help.

use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Diagnostic, Result};

/// What a command does.
#[derive(Clone, Copy, PartialEq)]
pub enum CommandKind {
    Help,
    Undo,
    Redo,
    Save,
    Overwrite,
    Keep,
    Recover,
    Sketches,
    Name,
    Erase,
    Preset,
    Pause,
    View,
    Recentre,
    Monitors,
    Screenshot,
    Record,
    Split,
    Inspect,
    InspectAction(InspectActionKind),
    StageAction(StageActionKind),
    Play,
    Back,
    Preview,
    Go,
    Take,
    Status,
    Edit,
    Block,
    RunBlock,
    Stream,
    Lock,
    Tutorial,
    Quit,
}

/// The commands that the render loop carries out for a performance.
#[derive(Clone, Copy, PartialEq)]
pub enum StageActionKind {
    Tap,
    Nudge,
    Blackout,
    Freeze,
    Learn,
    Knob,
    Drill,
}

/// The commands that the render loop carries out for the inspectors.
#[derive(Clone, Copy, PartialEq)]
pub enum InspectActionKind {
    Step,
    Rewind,
    Replay,
    Speed,
    Pop,
    Pick,
}

/// One row of the table of commands.
pub struct CommandSpec {
    pub name: &'static str,
    /// The argument as help shows it. It is empty if the command takes none.
    pub argument: &'static str,
    pub help: &'static str,
    kind: CommandKind,
}

const fn command(
    name: &'static str,
    argument: &'static str,
    kind: CommandKind,
    help: &'static str,
) -> CommandSpec {
    CommandSpec {
        name,
        argument,
        help,
        kind,
    }
}

pub const COMMANDS: &[CommandSpec] = &[
    command(
        ":help",
        "[TOPIC]",
        CommandKind::Help,
        "Explains a call, a setting, `presets`, `signals` or `keys`.",
    ),
    command(
        ":tutorial",
        "[STEP]",
        CommandKind::Tutorial,
        "Shows the next step of a ten-minute lesson, or step STEP.",
    ),
    command(
        ":edit",
        "[FILE]",
        CommandKind::Edit,
        "Opens the editor, on the script or the shader FILE if you name one.",
    ),
    command(
        ":block",
        "NAME CODE",
        CommandKind::Block,
        "Runs CODE in place of the last code that had this name.",
    ),
    command(
        ":run",
        "FILE LINE TEXT",
        CommandKind::RunBlock,
        "For editors: runs the block at LINE of TEXT, which is FILE as it has been edited.",
    ),
    command(
        ":undo",
        "",
        CommandKind::Undo,
        "Takes back the last input or stroke.",
    ),
    command(":redo", "", CommandKind::Redo, "Reverses the last `:undo`."),
    command(
        ":save",
        "[FILE]",
        CommandKind::Save,
        "Saves your inputs as a script, and saves the sketches.",
    ),
    command(
        ":save!",
        "FILE",
        CommandKind::Overwrite,
        "Like `:save`, but overwrites a file that something else wrote or changed.",
    ),
    command(
        ":keep",
        "",
        CommandKind::Keep,
        "Saves the sketches and screen set-up beside the first file opened, to load with that file.",
    ),
    command(
        ":recover",
        "[FILE]",
        CommandKind::Recover,
        "Recovers the unsaved sketches of an earlier run.",
    ),
    command(
        ":sketches",
        "",
        CommandKind::Sketches,
        "Lists the sketches.",
    ),
    command(
        ":name",
        "NAME",
        CommandKind::Name,
        "Renames the current sketch: the last one drawn in or picked.",
    ),
    command(
        ":erase",
        "[NAME]",
        CommandKind::Erase,
        "Erases the current sketch, or the sketch NAME.",
    ),
    command(
        ":preset",
        "[FILE]",
        CommandKind::Preset,
        "Saves the current prototype as a script for any model.",
    ),
    command(
        ":pause",
        "",
        CommandKind::Pause,
        "Stops the clock, or starts it again.",
    ),
    command(
        ":step",
        "[FRAMES]",
        CommandKind::InspectAction(InspectActionKind::Step),
        "Steps one frame, or FRAMES, and pauses. Negative goes back.",
    ),
    command(
        ":rewind",
        "[SECONDS]",
        CommandKind::InspectAction(InspectActionKind::Rewind),
        "Goes back one second, or SECONDS, and pauses.",
    ),
    command(
        ":replay",
        "[SECONDS]",
        CommandKind::InspectAction(InspectActionKind::Replay),
        "Replays two seconds with the current settings, and compares slide and pops.",
    ),
    command(
        ":speed",
        "[FACTOR]",
        CommandKind::InspectAction(InspectActionKind::Speed),
        "Runs the clock at FACTOR times normal speed.",
    ),
    command(
        ":pop",
        "",
        CommandKind::InspectAction(InspectActionKind::Pop),
        "Goes to the last pop (a jump in a pattern), picks its path, and explains it.",
    ),
    command(
        ":pick",
        "[ID]",
        CommandKind::InspectAction(InspectActionKind::Pick),
        "Inspects the brush path ID, or the next brush path.",
    ),
    command(
        ":inspect",
        "[PANEL]",
        CommandKind::Inspect,
        "Opens the panel `line`, `charts`, `settings` or `meters`. `off` closes it.",
    ),
    command(
        ":split",
        "[CODE]",
        CommandKind::Split,
        "Compares the current look with later changes, or with CODE applied. Repeat to end.",
    ),
    command(
        ":view",
        "",
        CommandKind::View,
        "Undoes the camera moves made with the mouse.",
    ),
    command(
        ":recentre",
        "",
        CommandKind::Recentre,
        "Makes the tracked head's current position the neutral one.",
    ),
    command(
        ":monitors",
        "",
        CommandKind::Monitors,
        "Lists the monitors that `screen().monitor` can fill.",
    ),
    command(
        ":screenshot",
        "[FILE]",
        CommandKind::Screenshot,
        "Saves the picture as a PNG or a JPEG.",
    ),
    command(
        ":record",
        "[FILE]",
        CommandKind::Record,
        "Starts or stops recording an MP4 or a GIF.",
    ),
    command(
        ":stream",
        "[TARGET]",
        CommandKind::Stream,
        "Streams the picture to a virtual camera or an address, or stops. Options for ffmpeg may follow.",
    ),
    command(
        ":lock",
        "",
        CommandKind::Lock,
        "Locks or unlocks the window. While locked, it shows no tools and ignores keys and the mouse.",
    ),
    command(
        ":tap",
        "",
        CommandKind::StageAction(StageActionKind::Tap),
        "Taps a beat. Three or more taps set the tempo.",
    ),
    command(
        ":nudge",
        "[BEATS]",
        CommandKind::StageAction(StageActionKind::Nudge),
        "Shifts the beat ahead by 0.1, or by BEATS. Negative shifts it back.",
    ),
    command(
        ":learn",
        "[CODE]",
        CommandKind::StageAction(StageActionKind::Learn),
        "Names the next MIDI control you move, or runs CODE with that control as `knob`.",
    ),
    command(
        ":knob",
        "",
        CommandKind::StageAction(StageActionKind::Knob),
        "Lets the next MIDI control you move nudge the number under the cursor.",
    ),
    command(":cue", "NAME", CommandKind::Play, "Plays a cue."),
    command(
        ":blackout",
        "",
        CommandKind::StageAction(StageActionKind::Blackout),
        "Turns the picture black, or back on.",
    ),
    command(
        ":freeze",
        "",
        CommandKind::StageAction(StageActionKind::Freeze),
        "Freezes or releases the picture. The beat keeps running.",
    ),
    command(
        ":back",
        "",
        CommandKind::Back,
        "Returns to the last look that played without an error.",
    ),
    command(
        ":preview",
        "",
        CommandKind::Preview,
        "Shows your changes in a second window, hidden from the audience.",
    ),
    command(
        ":go",
        "",
        CommandKind::Go,
        "Shows the previewed changes to the audience.",
    ),
    command(
        ":take",
        "[FILE]",
        CommandKind::Take,
        "Starts or stops recording the performance as a take.",
    ),
    command(
        ":drill",
        "",
        CommandKind::StageAction(StageActionKind::Drill),
        "Destroys the graphics device, to rehearse the recovery.",
    ),
    command(
        ":status",
        "",
        CommandKind::Status,
        "Prints the status line and any unresolved errors.",
    ),
    command(
        ":quit",
        "",
        CommandKind::Quit,
        "Quits. `inkloop restore` brings back unsaved work.",
    ),
];

/// Splits a command into its kind and its argument. Returns `None` if the input is code.
pub fn parse(input: &str) -> Option<Result<(CommandKind, &str)>> {
    let input = input.trim();
    if !input.starts_with(':') {
        return None;
    }
    let (name, argument) = input
        .split_once(char::is_whitespace)
        .map_or((input, ""), |(name, rest)| (name, rest.trim()));
    let name = match name {
        ":q" => ":quit",
        ":recenter" => ":recentre",
        name => name,
    };
    Some(match COMMANDS.iter().find(|command| command.name == name) {
        Some(command) if command.argument.is_empty() && !argument.is_empty() => {
            Err(Diagnostic::error(format!("{name} takes no argument")))
        }
        Some(command) => Ok((command.kind, argument)),
        None => {
            let error =
                Diagnostic::error(format!("there is no command {name}")).hint(":help lists them");
            Err(error.suggest(name, COMMANDS.iter().map(|command| command.name)))
        }
    })
}

/// Splits the first word off an argument. A word with spaces is written as a JSON string. The rest starts
/// after one space or line break, so its lines keep their numbers.
pub fn first_word(argument: &str) -> (String, &str) {
    let mut strings = serde_json::Deserializer::from_str(argument).into_iter::<String>();
    if let Some(Ok(word)) = strings.next() {
        let rest = &argument[strings.byte_offset()..];
        return (word, rest.strip_prefix(char::is_whitespace).unwrap_or(rest));
    }
    let (word, rest) = argument
        .split_once(char::is_whitespace)
        .unwrap_or((argument, ""));
    (word.into(), rest)
}

/// The command that runs `code` as the block `name`.
pub fn block(name: &str, code: &str) -> String {
    format!(":block {}\n{code}", serde_json::Value::from(name))
}

/// The command that runs the block at a `line` of a file that has been edited. Lines count from 0.
pub fn run_block(file: &Path, line: usize, text: &str) -> String {
    let name = serde_json::Value::from(file.to_string_lossy());
    format!(":run {name} {}\n{text}", line + 1)
}

pub fn is_quit(input: &str) -> bool {
    matches!(parse(input), Some(Ok((CommandKind::Quit, _))))
}

/// A name as people type one: perhaps in quotes.
pub fn name(argument: &str) -> Option<String> {
    let name = argument.trim_matches(['"', '\'']);
    (!name.is_empty()).then(|| name.into())
}

/// A file name as people type one: perhaps in quotes, from `~`, or without its extension.
pub fn file(argument: &str, extension: &str) -> Option<PathBuf> {
    let name = name(argument)?;
    let mut path = PathBuf::from(&name);
    if let Some(rest) = name.strip_prefix("~/")
        && let Some(home) = dirs::home_dir()
    {
        path = home.join(rest);
    }
    if crate::assets::import::extension(&path) != extension {
        path.add_extension(extension);
    }
    Some(path)
}

/// A journal, unless it is named as a file of sketches.
pub fn journal(argument: &str) -> Option<PathBuf> {
    let is_sketches = crate::assets::import::extension(name(argument)?.as_ref()) == "ron";
    file(argument, if is_sketches { "ron" } else { "journal" })
}

/// The file of a recording: an MP4, unless it is named as a GIF.
pub fn film(argument: &str) -> Result<Option<PathBuf>> {
    file_in_format(argument, &["mp4", "gif"])
}

/// The file of a screenshot: a PNG, unless it is named as a JPEG.
pub fn picture(argument: &str) -> Result<Option<PathBuf>> {
    file_in_format(argument, &["png", "jpg", "jpeg"])
}

/// A file whose extension chooses among `formats`. With none it gets the first, and another
/// format's is refused.
fn file_in_format(argument: &str, formats: &[&str]) -> Result<Option<PathBuf>> {
    let Some(name) = name(argument) else {
        return Ok(None);
    };
    let extension = crate::assets::import::extension(name.as_ref());
    if formats.contains(&extension.as_str()) {
        return Ok(file(argument, &extension));
    }
    // `gig.2` and `look.v2` are names, and `a.mkv` is a format.
    let letters = extension.chars().filter(char::is_ascii_alphabetic).count();
    if extension.len() <= 4 && letters >= 2 {
        let error = Diagnostic::error(format!("a .{extension} file cannot be written"))
            .in_file(name.as_ref());
        return Err(error.hint(format!("end the name in .{}", formats.join(" or ."))));
    }
    Ok(file(argument, formats[0]))
}
