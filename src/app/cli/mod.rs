//! The command line: its arguments, and a module for each subcommand.
//!
//! clap prints the doc comments of commands and flags as `--help`, so those are written for users.

mod bench;
mod check;
mod completions;
mod doctor;
mod experiments;
mod export;
mod finish;
mod man;
mod new;
mod render;
mod send;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};

use crate::app::live::{self, StartFrom};
use crate::assets::files::FileSystem;
use crate::base::diagnostic::{Diagnostic, printable, printable_lines};
use crate::base::progress::ProgressListener;
use crate::render::gpu::{Shaders, shader_trial};
use crate::script;
use crate::session::{Errors, Inputs, Session};

/// The size of a picture in pixels, unless `--size` is given.
const DEFAULT_SIZE: [u32; 2] = [1920, 1080];

/// Turns moving 3D models into drawings that look made by hand and do not flicker.
///
/// With no command it opens the console and the window. With no file it shows a demo.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct CliArgs {
    #[command(subcommand)]
    command: Option<CliCommand>,
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    live: LiveArgs,
}

// The flags of a live run, with the console and the window.
#[derive(Args)]
struct LiveArgs {
    /// The window's size in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// The name of this instance, for `send --to` [default: the first file's stem, or "demo"]
    #[arg(long)]
    name: Option<String>,
    /// Records the whole performance as a take
    #[arg(long, value_name = "FILE")]
    take: Option<PathBuf>,
    /// Writes every brush path of every frame, as `render --trace` does, to a new file
    #[arg(long, value_name = "PATH")]
    trace: Option<PathBuf>,
    /// Streams the picture to a virtual camera or an address that ffmpeg can write. Options for ffmpeg may follow, within the same quotes
    #[arg(long, value_name = "TARGET")]
    stream: Option<String>,
    /// Starts with the window locked: it shows no tools, and ignores keys and the mouse
    #[arg(long)]
    lock: bool,
    /// Limits the frame rate [default: the monitor's rate]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    max_fps: Option<u32>,
    /// Lowers the resolution and the detail when the frame rate falls below this. 0 keeps the full quality
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = clap::value_parser!(u32).range(..=1000))]
    min_fps: u32,
    /// Whether the CPU or the GPU deforms meshes of 50,000 triangles or more
    #[arg(long, value_name = "WHERE", default_value = "auto")]
    deform: live::Deform,
}

impl LiveArgs {
    /// Opens the window and the console, and returns when the user quits.
    fn run(
        self,
        opening: StartFrom,
        shaders: Option<PathBuf>,
        allowed: &[Allowance],
    ) -> Result<(), CliError> {
        // A rate of 0 gives `None`, which means no limit.
        let frame_time = |fps: u32| Duration::from_secs(1).checked_div(fps);
        let options = live::Options {
            frame_rate: live::FrameRateOptions {
                min_interval: self.max_fps.and_then(frame_time),
                max_interval: frame_time(self.min_fps),
                deform: self.deform,
            },
            size: self.size,
            name: self.name,
            trace: self.trace,
            opening,
            allows_network: allowed.contains(&Allowance::Network),
            allows_camera: allowed.contains(&Allowance::Camera),
            stream: self.stream,
            is_locked: self.lock,
            allows_changed_files: allowed.contains(&Allowance::ChangedFiles),
            shaders,
            take: self.take.map(with_take_extension),
        };
        Ok(live::run(options, crate::app::console::run)?)
    }
}

fn with_take_extension(path: PathBuf) -> PathBuf {
    if crate::assets::import::extension(&path) == "take" {
        path
    } else {
        path.with_added_extension("take")
    }
}

#[derive(Subcommand)]
enum CliCommand {
    /// Renders pictures or a trace, without a window
    Render(render::RenderArgs),
    /// Loads and validates the files, and lists their objects and animations
    Check(check::CheckArgs),
    /// Writes the objects as they are at one moment, as a glTF or an OBJ model
    Export(export::ExportArgs),
    /// Evaluates code in the running instance, and prints the result
    Send(send::SendArgs),
    /// Writes a starter scene, script and shader hooks
    New(new::NewArgs),
    /// Measures how long each stage of a frame takes
    Bench(bench::BenchArgs),
    /// Restores the inputs that the last run left unsaved, or continues from the end of a take
    Restore {
        /// The take or journal to continue from [default: the newest journal]
        #[arg(value_name = "TAKE")]
        from: Option<PathBuf>,
        #[command(flatten)]
        live: LiveArgs,
        /// Allows something that inkloop refuses by default
        #[arg(long, value_name = "WHAT", value_delimiter = ',')]
        allow: Vec<Allowance>,
    },
    /// Makes the film of a recording that was cut off
    Finish(finish::FinishArgs),
    /// Runs a language server for scripts, on standard input and output
    Lsp {
        /// Has no effect. Some editors add it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Prints a Rhai definitions file that declares every call
    Definitions,
    /// Reports on graphics, display, sound, MIDI and ffmpeg, and says how to get what is missing
    Doctor(doctor::DoctorArgs),
    /// Prints a script that completes commands and flags in a shell
    Completions(completions::CompletionsArgs),
    /// Prints the man page
    Man,
    #[command(name = doctor::PROBE_COMMAND, hide = true)]
    Probe { part: doctor::Subsystem },
    #[command(name = shader_trial::COMMAND, hide = true)]
    TryShaders,
}

// The inputs that a live run, `render`, `check` and `bench` all take.
#[derive(Args, Clone)]
struct SourceArgs {
    /// Scenes (.ron), scripts (.rhai) and models (.obj, .ply, .stl, .gltf, .glb, .vrm, .fbx). A run of # stands for the numbers of a sequence. A take (.take) is replayed
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Script text, run after the files as if typed in the console
    #[arg(short = 'e', value_name = "CODE", allow_hyphen_values = true)]
    code: Vec<String>,
    /// A folder of WGSL files that replace the built-in ones of the same name
    #[arg(long, value_name = "DIR")]
    shaders: Option<PathBuf>,
    /// Allows something that inkloop refuses by default
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    allow: Vec<Allowance>,
}

/// What `--allow` can permit.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Allowance {
    /// Lets scripts and scenes accept OSC and head tracking from other computers
    Network,
    /// Lets scripts and scenes open a camera
    Camera,
    /// Plays a take even if its models, pictures or sounds have changed
    ChangedFiles,
}

/// Why a command failed, ready to be printed.
pub struct CliError(String);

impl From<Errors> for CliError {
    fn from(errors: Errors) -> Self {
        let messages: Vec<String> = errors.iter().map(Diagnostic::to_string).collect();
        Self(messages.join("\n"))
    }
}

impl From<Diagnostic> for CliError {
    fn from(error: Diagnostic) -> Self {
        vec![error].into()
    }
}

impl From<anyhow::Error> for CliError {
    fn from(error: anyhow::Error) -> Self {
        match error.downcast::<Diagnostic>() {
            Ok(diagnostic) => diagnostic.into(),
            Err(error) => Self(printable_lines(&format!("error: {error:#}"))),
        }
    }
}

impl SourceArgs {
    fn allows(&self, allowance: Allowance) -> bool {
        self.allow.contains(&allowance)
    }

    fn unchecked_inputs(&self) -> Inputs {
        Inputs {
            files: self.files.clone(),
            code: self.code.clone(),
        }
    }

    /// The take that is to be replayed, if one was given.
    fn take_path(&self) -> Result<Option<PathBuf>, CliError> {
        let inputs = self.unchecked_inputs();
        Ok(inputs.take()?.map(Into::into))
    }

    /// What a live run starts with: a take to replay, or files and code.
    fn opening(&self) -> Result<StartFrom, CliError> {
        match self.take_path()? {
            Some(take) => Ok(StartFrom::Replay(take)),
            None => Ok(StartFrom::Files(self.checked_inputs()?)),
        }
    }

    fn checked_inputs(&self) -> Result<Inputs, CliError> {
        let inputs = self.unchecked_inputs();
        inputs.check()?;
        Ok(inputs)
    }

    /// Loads the files, the code and the shaders. Warnings and what scripts print go to standard
    /// error.
    fn open(&self, files: Arc<dyn FileSystem>) -> Result<(Session, Shaders), CliError> {
        let mut session = Session::new(self.checked_inputs()?);
        session.document.file_system = files.clone();
        session.document.assets.progress_listener = Some(loading_bar());
        let report = session.start()?;
        let (shaders, shader_warnings) = match &self.shaders {
            Some(folder) => Shaders::default().reloaded(&*files, folder)?,
            None => Default::default(),
        };
        let undeclared = shaders.undeclared_params(&session.show().look);
        if !undeclared.is_empty() {
            return Err(undeclared.into());
        }
        for line in &report.lines {
            eprintln!("{line}");
        }
        let cue_warnings = session.document.cue_warnings();
        for warning in report
            .warnings
            .iter()
            .chain(&shader_warnings)
            .chain(&cue_warnings)
        {
            eprintln!("{warning}");
        }
        Ok((session, shaders))
    }
}

/// A progress bar for the loading of models. It is only drawn on a terminal.
fn loading_bar() -> ProgressListener {
    let style = ProgressStyle::with_template("{wide_bar} {msg}").expect("the template is valid");
    let bar = ProgressBar::new(100).with_style(style);
    Arc::new(move |step| match step {
        Some(step) => {
            bar.set_message(printable(&step.to_string()));
            bar.set_position((100.0 * step.fraction) as u64);
        }
        None => {
            bar.finish_and_clear();
            bar.reset();
        }
    })
}

/// Parses a size in pixels, such as `1280x720`.
fn parse_size(text: &str) -> Result<[u32; 2], String> {
    parse_size_within(text, crate::render::gpu::MAX_SIDE)
}

fn parse_size_within(text: &str, max_side: u32) -> Result<[u32; 2], String> {
    if let Some((width, height)) = text.split_once(['x', 'X', '×'])
        && let Ok(width) = width.trim().parse()
        && let Ok(height) = height.trim().parse()
    {
        return crate::render::gpu::checked_size([width, height], max_side);
    }
    Err("write the size as width x height in pixels, such as 1280x720".into())
}

/// Prints a command's result. A pipe that was closed early, as by `head`, is not an error.
fn print(text: &str) -> Result<(), CliError> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::from(error).context("cannot print").into())
        }
        _ => Ok(()),
    }
}

impl CliCommand {
    fn run(self) -> Result<(), CliError> {
        match self {
            Self::Render(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Send(command) => command.run(),
            Self::New(command) => command.run(),
            Self::Bench(command) => command.run(),
            Self::Restore { from, live, allow } => live.run(StartFrom::Restore(from), None, &allow),
            Self::Finish(command) => command.run(),
            Self::Lsp { .. } => Ok(crate::app::lsp::run()?),
            Self::Definitions => print(&crate::app::console::definitions::text()),
            Self::Doctor(command) => command.run(),
            Self::Completions(command) => command.run(),
            Self::Man => print(&man::page()),
            Self::Probe { part } => part.run_probe(),
            Self::TryShaders => print(&shader_trial::run()?.unwrap_or_default()),
        }
    }
}

/// Parses the command line, runs the command, and prints any error.
pub fn main() -> ExitCode {
    crate::base::platform::quieten_drivers();
    crate::base::platform::memory::tune_allocators();
    let CliArgs {
        command,
        sources,
        live,
    } = CliArgs::parse();
    let result = match command {
        // A window needs the main thread.
        Some(command @ (CliCommand::Restore { .. } | CliCommand::Probe { .. })) => command.run(),
        Some(command) => script::with_deep_stack(|| command.run()),
        None => sources
            .opening()
            .and_then(|opening| live.run(opening, sources.shaders, &sources.allow)),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(CliError(message)) => {
            eprintln!("{message}");
            ExitCode::FAILURE
        }
    }
}
