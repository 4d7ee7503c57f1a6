//! `inkloop render`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Context;
use clap::error::ErrorKind;
use clap::{ArgGroup, Args};
use indicatif::{ProgressBar, ProgressStyle};

use super::{DEFAULT_SIZE, Failure, Sources, parse_size};
use crate::diagnostic::Diagnostic;
use crate::export::{self, trace::Record};
use crate::gpu::{Gpu, Renderer};
use crate::pipeline::{self, Request, State};

const MAX_FRAMES: u64 = 10_000_000;

#[derive(Args)]
#[command(group(ArgGroup::new("output").required(true).multiple(true).args(["out", "trace"])))]
pub struct Render {
    #[command(flatten)]
    sources: Sources,
    /// The picture's size in pixels [default: 1920x1080]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// A .png file. A run of # stands for the frame number: out/####.png
    #[arg(long, value_name = "PATH", value_parser = parse_out)]
    out: Option<String>,
    /// N frames from 0, or frames A to B - 1
    #[arg(long, value_name = "N|A..B", default_value = "1", value_parser = parse_frames)]
    frames: Range<u64>,
    /// Frame i is at time i / FPS
    #[arg(long, default_value = "60", value_parser = parse_fps)]
    fps: f64,
    /// Writes every brush path of every frame as JSON Lines. Alone, it needs no GPU
    #[arg(long, value_name = "PATH")]
    trace: Option<PathBuf>,
}

fn parse_out(text: &str) -> Result<String, &'static str> {
    if crate::import::extension(Path::new(text)) == "png" {
        Ok(text.into())
    } else {
        Err("pictures can only be written as .png")
    }
}

fn parse_frames(text: &str) -> Result<Range<u64>, String> {
    let (first, end) = text.split_once("..").unwrap_or(("0", text));
    match (first.parse(), end.parse()) {
        (Ok(first), Ok(end)) if first < end && end <= MAX_FRAMES => Ok(first..end),
        (Ok(_), Ok(_)) => Err(format!("it must hold at least one frame, and end by frame {MAX_FRAMES}")),
        _ => Err("write it as 180, or as 60..120".into()),
    }
}

fn parse_fps(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|fps| (0.001..=10_000.0).contains(fps))
        .ok_or("it must be a number from 0.001 to 10000")
}

struct TraceFile<'a> {
    path: &'a Path,
    writer: BufWriter<File>,
}

impl<'a> TraceFile<'a> {
    fn create(path: &'a Path) -> anyhow::Result<Self> {
        export::make_folder_for(path)?;
        let file = File::create(path).with_context(|| format!("{}: cannot write it", path.display()))?;
        Ok(Self { path, writer: BufWriter::new(file) })
    }

    fn write(&mut self, record: &Record) -> anyhow::Result<()> {
        let written = serde_json::to_writer(&mut self.writer, record)
            .map_err(Into::into)
            .and_then(|()| writeln!(self.writer))
            .and_then(|()| self.writer.flush());
        written.with_context(|| format!("{}: cannot write it", self.path.display()))
    }
}

impl Render {
    pub fn run(self) -> Result<(), Failure> {
        if self.frames.end - self.frames.start > 1 && self.out.as_ref().is_some_and(|out| !out.contains('#'))
        {
            clap::Error::raw(
                ErrorKind::ValueValidation,
                "several frames need a run of # in --out, as in out/####.png\n",
            )
            .exit();
        }
        let opening = self.out.as_ref().map(|_| std::thread::spawn(|| Gpu::open(&Gpu::instance(), None)));
        let opened = self.sources.open();
        let gpu =
            opening.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        let (session, shaders) = opened?;
        let (show, size) = (session.show(), self.size.unwrap_or(DEFAULT_SIZE));
        if let Some(path) = self.trace.as_deref().filter(|path| session.reads(path)) {
            return Err(Diagnostic::error("the trace would replace this input").in_file(path).into());
        }
        let mut renderer = gpu.transpose()?.map(|gpu| Renderer::offscreen(&gpu, &shaders)).transpose()?;
        let mut trace = self.trace.as_deref().map(TraceFile::create).transpose()?;
        let style = ProgressStyle::with_template("{wide_bar} frame {pos}/{len}, {eta} left")
            .expect("the template is valid");
        let progress = ProgressBar::new(self.frames.end)
            .with_style(style)
            .with_finish(indicatif::ProgressFinish::AndClear);
        let mut state = State::default();
        // Earlier frames are worked through too, so that a range equals that part of the whole.
        for number in 0..self.frames.end {
            let start = Instant::now();
            let frame = pipeline::frame(&show, &Request::of_film(&show, number, self.fps, size), &state);
            if !frame.faults.is_empty() {
                return Err(frame.faults.into());
            }
            for view in frame.views.iter().filter(|_| self.frames.contains(&number)) {
                let picture =
                    renderer.as_mut().map(|renderer| renderer.picture(&view.drawing, size)).transpose()?;
                let elapsed = start.elapsed();
                if let (Some(picture), Some(pattern)) = (picture, &self.out) {
                    export::save_png(&picture, &export::numbered(pattern, number))?;
                }
                trace.iter_mut().try_for_each(|trace| {
                    trace.write(&Record::new(number, view, size, &frame.timings, elapsed))
                })?;
            }
            state = frame.state;
            progress.inc(1);
        }
        Ok(())
    }
}
