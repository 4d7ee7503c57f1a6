//! The commands that start with a colon. One table serves parsing, completion and help.

use std::path::PathBuf;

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
        "Explains a call, a setting, `signals` or `keys`.",
    ),
    command(
        ":tutorial",
        "[STEP]",
        CommandKind::Tutorial,
        "Shows the next step of a ten-minute lesson, or that one.",
    ),
    command(
        ":undo",
        "",
        CommandKind::Undo,
        "Takes back the last input or stroke.",
    ),
    command(":redo", "", CommandKind::Redo, "Brings it back."),
    command(
        ":save",
        "[FILE]",
        CommandKind::Save,
        "Writes what was typed as a script that restores it, and keeps the sketches.",
    ),
    command(
        ":save!",
        "FILE",
        CommandKind::Overwrite,
        "The same, replacing a file that this run did not write, or that has changed since.",
    ),
    command(
        ":keep",
        "",
        CommandKind::Keep,
        "Writes the sketches and the screen's set-up beside the first file, which then opens with them.",
    ),
    command(
        ":recover",
        "[FILE]",
        CommandKind::Recover,
        "Brings back the sketches that an earlier run did not keep.",
    ),
    command(
        ":sketches",
        "",
        CommandKind::Sketches,
        "Lists what has been drawn.",
    ),
    command(
        ":name",
        "NAME",
        CommandKind::Name,
        "Renames the sketch that was last drawn in or picked.",
    ),
    command(
        ":erase",
        "[NAME]",
        CommandKind::Erase,
        "Erases that sketch, or the one that is named.",
    ),
    command(
        ":preset",
        "[FILE]",
        CommandKind::Preset,
        "Writes that prototype as a script that any model can use.",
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
        "Pauses one frame on, or so many. Below 0 it goes back.",
    ),
    command(
        ":rewind",
        "[SECONDS]",
        CommandKind::InspectAction(InspectActionKind::Rewind),
        "Pauses one second earlier, or so many.",
    ),
    command(
        ":replay",
        "[SECONDS]",
        CommandKind::InspectAction(InspectActionKind::Replay),
        "Plays the last two seconds with the present settings, and compares.",
    ),
    command(
        ":speed",
        "[FACTOR]",
        CommandKind::InspectAction(InspectActionKind::Speed),
        "Slows the clock or hastens it.",
    ),
    command(
        ":pop",
        "",
        CommandKind::InspectAction(InspectActionKind::Pop),
        "Goes to the last pop, picks its path, and says what happened.",
    ),
    command(
        ":pick",
        "[ID]",
        CommandKind::InspectAction(InspectActionKind::Pick),
        "Inspects that brush path, or the next.",
    ),
    command(
        ":inspect",
        "[PANEL]",
        CommandKind::Inspect,
        "Shows `line`, `charts`, `settings` or `meters`, or with `off` none.",
    ),
    command(
        ":split",
        "[CODE]",
        CommandKind::Split,
        "Shows the present look beside later ones, or one with CODE on top. Again ends it.",
    ),
    command(
        ":view",
        "",
        CommandKind::View,
        "Drops the mouse's offset to the camera.",
    ),
    command(
        ":recentre",
        "",
        CommandKind::Recentre,
        "Takes where the tracked head is now for the viewer's place.",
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
        "Starts to record an MP4 or a GIF, or ends that.",
    ),
    command(
        ":tap",
        "",
        CommandKind::StageAction(StageActionKind::Tap),
        "Marks a beat. Three or more set the tempo.",
    ),
    command(
        ":nudge",
        "[BEATS]",
        CommandKind::StageAction(StageActionKind::Nudge),
        "Eases the beat ahead by a tenth, or so far. Below 0 it holds it back.",
    ),
    command(
        ":learn",
        "[CODE]",
        CommandKind::StageAction(StageActionKind::Learn),
        "Names the next MIDI control that moves, or runs CODE with it for the word `knob`.",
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
        "Holds the picture while the beat goes on, or lets it go.",
    ),
    command(
        ":back",
        "",
        CommandKind::Back,
        "Returns to the last look that played well.",
    ),
    command(
        ":preview",
        "",
        CommandKind::Preview,
        "Keeps changes from the audience, and shows them in a window of their own.",
    ),
    command(":go", "", CommandKind::Go, "Puts the preview on stage."),
    command(
        ":take",
        "[FILE]",
        CommandKind::Take,
        "Starts to record all that is played, or ends that.",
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
        "Prints the status line, and the errors that stand.",
    ),
    command(
        ":quit",
        "",
        CommandKind::Quit,
        "Leaves. `inkloop restore` brings back what was not saved.",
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
