//! The command line.

mod bench;
mod check;
mod new;
mod render;
mod send;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, Parser, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};

use crate::diagnostic::{Diagnostic, printable, printable_lines};
use crate::gpu::{MAX_SIDE, Shaders};
use crate::progress::Listener;
use crate::session::{Errors, Inputs, Session};
use crate::{live, script};

const DEFAULT_SIZE: [u32; 2] = [1920, 1080];
/// A picture may be this many times as wide as it is high, or as high as it is wide.
const MAX_ASPECT: u32 = 64;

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
    /// The window's size in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// The name that `send --to` knows this instance by [default: the first file's stem, or "demo"]
    #[arg(long)]
    name: Option<String>,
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
}

#[derive(Args)]
struct Sources {
    /// Scenes (.ron), scripts (.rhai) and models (.obj, .ply, .stl, .gltf, .glb). A run of # stands for the numbers of a sequence
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Script text, run after the files as if typed in the console
    #[arg(short = 'e', value_name = "CODE", allow_hyphen_values = true)]
    code: Vec<String>,
    /// A folder of WGSL files that replace the built-in ones of the same name
    #[arg(long, value_name = "DIR")]
    shaders: Option<PathBuf>,
}

/// Why a command failed, ready to be printed.
pub struct Failure(String);

impl From<Errors> for Failure {
    fn from(errors: Errors) -> Self {
        Self(errors.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        vec![error].into()
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self(printable_lines(&format!("error: {error:#}")))
    }
}

impl Sources {
    fn inputs(&self) -> Result<Inputs, Failure> {
        let inputs = Inputs { files: self.files.clone(), code: self.code.clone() };
        inputs.check()?;
        Ok(inputs)
    }

    /// Loads everything. Warnings and what scripts print go to standard error.
    fn open(&self) -> Result<(Session, Shaders), Failure> {
        let mut session = Session::new(self.inputs()?);
        session.listen(loading_bar());
        let report = session.start()?;
        let (shaders, unused) = self
            .shaders
            .as_deref()
            .map(|folder| Shaders::default().reloaded(folder))
            .transpose()?
            .unwrap_or_default();
        let undeclared = shaders.undeclared(&session.show().look);
        if !undeclared.is_empty() {
            return Err(undeclared.into());
        }
        report.lines.iter().for_each(|line| eprintln!("{line}"));
        report.warnings.iter().chain(&unused).for_each(|warning| eprintln!("{warning}"));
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
        .and_then(|(width, height)| Some([width.trim().parse().ok()?, height.trim().parse().ok()?]));
    match sides.ok_or("write it as 1280x720")? {
        [width, height] if !(1..=MAX_SIDE).contains(&width) || !(1..=MAX_SIDE).contains(&height) => {
            Err(format!("each side must be 1 to {MAX_SIDE}"))
        }
        [width, height] if width.max(height) > MAX_ASPECT * width.min(height) => {
            Err(format!("one side may be at most {MAX_ASPECT} times the other"))
        }
        size => Ok(size),
    }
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
        }
    }
}

pub fn main() -> ExitCode {
    let Arguments { command, sources, size, name } = Arguments::parse();
    let result = match command {
        Some(command) => {
            let thread = std::thread::Builder::new()
                .stack_size(script::STACK_BYTES)
                .spawn(|| command.run())
                .expect("a thread can be started");
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        }
        None => sources.inputs().and_then(|inputs| {
            Ok(live::run(live::Options { inputs, shaders: sources.shaders, size, name })?)
        }),
    };
    let Err(Failure(message)) = result else { return ExitCode::SUCCESS };
    eprintln!("{message}");
    ExitCode::FAILURE
}
