//! The command line.

mod bench;
mod check;
mod completions;
mod doctor;
mod experiments;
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

use crate::app::live::{self, Opening};
use crate::assets::files::FileSystem;
use crate::base::diagnostic::{Diagnostic, printable, printable_lines};
use crate::base::progress::Listener;
use crate::render::gpu::{Shaders, trial};
use crate::script;
use crate::session::{Errors, Inputs, Session};

const DEFAULT_SIZE: [u32; 2] = [1920, 1080];

/// Turns moving 3D models into drawings that look made by hand and do not flicker.
///
/// With no command it opens the console and the window. With no file it shows a demo.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    live: Live,
}

#[derive(Args)]
struct Live {
    /// The window's size in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// The name that `send --to` knows this instance by [default: the first file's stem, or "demo"]
    #[arg(long)]
    name: Option<String>,
    /// Records all that is played, from the start
    #[arg(long, value_name = "FILE")]
    take: Option<PathBuf>,
    /// Writes every brush path of every frame, as `render --trace` does, to a new file
    #[arg(long, value_name = "PATH")]
    trace: Option<PathBuf>,
    /// The most frames a second [default: the monitor's rate]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    max_fps: Option<u32>,
    /// Below this rate the resolution and the detail are lowered. With 0 they never are
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = clap::value_parser!(u32).range(..=1000))]
    min_fps: u32,
    /// What deforms the meshes of 50,000 triangles or more
    #[arg(long, value_name = "WHERE", default_value = "auto")]
    deform: live::Deform,
}

impl Live {
    fn run(
        self,
        opening: Opening,
        shaders: Option<PathBuf>,
        allowed: &[Allowance],
    ) -> Result<(), Failure> {
        let [most, least] = [self.max_fps.unwrap_or(0), self.min_fps]
            .map(|rate| Duration::from_secs(1).checked_div(rate));
        let take = self.take.map(|path| {
            if crate::assets::import::extension(&path) == "take" {
                path
            } else {
                path.with_added_extension("take")
            }
        });
        Ok(live::run(
            live::Options {
                frame_rate: live::FrameRateOptions {
                    min_interval: most,
                    max_interval: least,
                    deform: self.deform,
                },
                size: self.size,
                name: self.name,
                trace: self.trace,
                opening,
                allows_network: allowed.contains(&Allowance::Network),
                allows_changed_files: allowed.contains(&Allowance::ChangedFiles),
                shaders,
                take,
            },
            crate::app::console::run,
        )?)
    }
}

#[derive(Subcommand)]
enum Command {
    /// Renders pictures or a trace, without a window
    Render(render::Render),
    /// Loads and validates everything, and reports what it holds
    Check(check::Check),
    /// Evaluates code in the running instance, and prints the result
    Send(send::Send),
    /// Writes a starter scene, script and shader hooks
    New(new::New),
    /// Times every stage
    Bench(bench::Bench),
    /// Brings back the inputs that the last run left unsaved, or goes on from the end of a take
    Restore {
        /// A take or a journal to go on from [default: the newest journal]
        #[arg(value_name = "TAKE")]
        from: Option<PathBuf>,
        #[command(flatten)]
        live: Live,
        /// Allows what is refused by default
        #[arg(long, value_name = "WHAT", value_delimiter = ',')]
        allow: Vec<Allowance>,
    },
    /// Makes the film of a recording that was cut off
    Finish(finish::Finish),
    /// Prints definitions of every call, for an editor's Rhai language server
    Definitions,
    /// Reports on graphics, display, sound, MIDI and ffmpeg, and says how to get what is missing
    Doctor(doctor::Doctor),
    /// Prints a script that completes commands and flags in a shell
    Completions(completions::Completions),
    /// Prints the man page
    Man,
    #[command(name = doctor::PROBE_COMMAND, hide = true)]
    Probe { part: doctor::Part },
    #[command(name = trial::COMMAND, hide = true)]
    TryShaders,
}

#[derive(Args, Clone)]
struct Sources {
    /// Scenes (.ron), scripts (.rhai) and models (.obj, .ply, .stl, .gltf, .glb). A run of # stands for the numbers of a sequence. A take (.take) is replayed
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Script text, run after the files as if typed in the console
    #[arg(short = 'e', value_name = "CODE", allow_hyphen_values = true)]
    code: Vec<String>,
    /// A folder of WGSL files that replace the built-in ones of the same name
    #[arg(long, value_name = "DIR")]
    shaders: Option<PathBuf>,
    /// Allows what is refused by default
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    allow: Vec<Allowance>,
}

/// What `--allow` can permit.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Allowance {
    /// Files that are opened may listen beyond loopback
    Network,
    /// A take is played although its models, pictures or sounds have changed
    ChangedFiles,
}

/// Why a command failed, ready to be printed.
pub struct Failure(String);

impl From<Errors> for Failure {
    fn from(errors: Errors) -> Self {
        Self(
            errors
                .iter()
                .map(Diagnostic::to_string)
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        vec![error].into()
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        error.downcast::<Diagnostic>().map_or_else(
            |error| Self(printable_lines(&format!("error: {error:#}"))),
            Into::into,
        )
    }
}

impl Sources {
    fn allows(&self, allowance: Allowance) -> bool {
        self.allow.contains(&allowance)
    }

    /// The take that is to be replayed, if that is what was given.
    fn take(&self) -> Result<Option<PathBuf>, Failure> {
        Ok(Inputs {
            files: self.files.clone(),
            code: self.code.clone(),
        }
        .take()?
        .map(Into::into))
    }

    fn opening(&self) -> Result<Opening, Failure> {
        self.take()?.map_or_else(
            || self.inputs().map(Opening::Files),
            |take| Ok(Opening::Replay(take)),
        )
    }

    fn inputs(&self) -> Result<Inputs, Failure> {
        let inputs = Inputs {
            files: self.files.clone(),
            code: self.code.clone(),
        };
        inputs.check()?;
        Ok(inputs)
    }

    /// Loads everything. Warnings and what scripts print go to standard error.
    fn open(&self, files: Arc<dyn FileSystem>) -> Result<(Session, Shaders), Failure> {
        let mut session = Session::new(self.inputs()?);
        session.set_file_system(files.clone());
        session.listen(loading_bar());
        let report = session.start()?;
        let (shaders, unused) = self
            .shaders
            .as_deref()
            .map(|folder| Shaders::default().reloaded(&*files, folder))
            .transpose()?
            .unwrap_or_default();
        let undeclared = shaders.undeclared(&session.show().look);
        if !undeclared.is_empty() {
            return Err(undeclared.into());
        }
        report.lines.iter().for_each(|line| eprintln!("{line}"));
        report
            .warnings
            .iter()
            .chain(&unused)
            .chain(&session.faults_in_cues())
            .for_each(|warning| eprintln!("{warning}"));
        Ok((session, shaders))
    }
}

/// It is only drawn on a terminal.
fn loading_bar() -> Listener {
    let style = ProgressStyle::with_template("{wide_bar} {msg}").expect("the template is valid");
    let bar = ProgressBar::new(100).with_style(style);
    Arc::new(move |step| match step {
        Some(step) => {
            bar.set_message(printable(&step.to_string()));
            bar.set_position((100.0 * step.share) as u64);
        }
        None => {
            bar.finish_and_clear();
            bar.reset();
        }
    })
}

fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| {
            Some([width.trim().parse().ok()?, height.trim().parse().ok()?])
        });
    crate::render::gpu::checked_size(sides.ok_or("write it as 1280x720")?)
}

/// Prints a command's result. A reader that has left, such as `head`, is no error.
fn print(text: &str) -> Result<(), Failure> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::from(error).context("cannot print").into())
        }
        _ => Ok(()),
    }
}

impl Command {
    fn run(self) -> Result<(), Failure> {
        match self {
            Self::Render(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Send(command) => command.run(),
            Self::New(command) => command.run(),
            Self::Bench(command) => command.run(),
            Self::Restore { from, live, allow } => live.run(Opening::Restore(from), None, &allow),
            Self::Finish(command) => command.run(),
            Self::Definitions => print(&crate::app::console::definitions::text()),
            Self::Doctor(command) => command.run(),
            Self::Completions(command) => command.run(),
            Self::Man => print(&man::page()),
            Self::Probe { part } => part.probe(),
            Self::TryShaders => print(&trial::run()?.unwrap_or_default()),
        }
    }
}

pub fn main() -> ExitCode {
    crate::base::platform::quieten_drivers();
    let Arguments {
        command,
        sources,
        live,
    } = Arguments::parse();
    let result = match command {
        // A window needs the main thread.
        Some(command @ (Command::Restore { .. } | Command::Probe { .. })) => command.run(),
        Some(command) => script::with_deep_stack(|| command.run()),
        None => sources
            .opening()
            .and_then(|opening| live.run(opening, sources.shaders, &sources.allow)),
    };
    let Err(Failure(message)) = result else {
        return ExitCode::SUCCESS;
    };
    eprintln!("{message}");
    ExitCode::FAILURE
}
