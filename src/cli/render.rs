//! `inkloop render`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Context;
use clap::error::ErrorKind;
use clap::{ArgGroup, Args};
use glam::{Vec2, vec2};
use indicatif::{ProgressBar, ProgressStyle};

use super::{DEFAULT_SIZE, Failure, Sources, parse_size};
use crate::diagnostic::Diagnostic;
use crate::export::svg::{self, Plot};
use crate::export::{self, trace::Record};
use crate::gpu::{Gpu, Renderer};
use crate::pipeline::{self, Request, State};
use crate::stroke::Drawing;

const MAX_FRAMES: u64 = 10_000_000;

#[derive(Args)]
#[command(group(ArgGroup::new("output").required(true).multiple(true).args(["out", "trace"])))]
pub struct Render {
    #[command(flatten)]
    sources: Sources,
    /// The picture's size in pixels [default: 1920x1080]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// A .png, .jpg or .svg file. A run of # stands for the frame number: out/####.png
    #[arg(long, value_name = "PATH", value_parser = parse_out)]
    out: Option<Out>,
    /// Makes the SVG one for a pen plotter, on A0 to A6, letter, tabloid, or WxH in millimetres
    #[arg(long, value_name = "PAPER", value_parser = parse_paper)]
    plotter: Option<PaperSize>,
    /// What a plot leaves free at each edge of the paper
    #[arg(long, value_name = "MM", default_value_t = 10.0, requires = "plotter")]
    margin: f32,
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

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Png,
    Jpeg,
    Svg,
}

#[derive(Clone)]
struct Out {
    pattern: String,
    format: Format,
}

/// In millimetres. A named size has no orientation yet.
#[derive(Clone, Copy)]
struct PaperSize {
    sides: Vec2,
    may_turn: bool,
}

fn parse_out(text: &str) -> Result<Out, &'static str> {
    let format = match crate::import::extension(Path::new(text)).as_str() {
        "png" => Format::Png,
        "jpg" | "jpeg" => Format::Jpeg,
        "svg" => Format::Svg,
        _ => return Err("pictures can be written as .png, .jpg or .svg"),
    };
    Ok(Out { pattern: text.into(), format })
}

fn parse_paper(text: &str) -> Result<PaperSize, &'static str> {
    /// ISO 216: each size is the one before, halved.
    const A_SIDES: [f32; 8] = [1189.0, 841.0, 594.0, 420.0, 297.0, 210.0, 148.0, 105.0];
    let named = |sides: Vec2| PaperSize { sides, may_turn: true };
    let measured = |(width, height): (&str, &str)| {
        let side = |text: &str| {
            text.trim()
                .trim_end_matches("mm")
                .trim()
                .parse()
                .ok()
                .filter(|side| (10.0..=10_000.0).contains(side))
        };
        Some(PaperSize { sides: vec2(side(width)?, side(height)?), may_turn: false })
    };
    match text.to_lowercase().as_str() {
        "letter" => Some(named(vec2(279.4, 215.9))),
        "tabloid" => Some(named(vec2(431.8, 279.4))),
        name if let &[b'a', digit @ b'0'..=b'6'] = name.as_bytes() => {
            Some(named(Vec2::from_slice(&A_SIDES[usize::from(digit - b'0')..])))
        }
        sides => sides.split_once(['x', '×']).and_then(measured),
    }
    .ok_or("write it as A0 to A6, letter, tabloid, or in millimetres as 300x200, from 10 to 10000 a side")
}

fn wrong_usage(message: &str) -> ! {
    clap::Error::raw(ErrorKind::ValueValidation, format!("{message}\n")).exit()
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
    /// Exits if the flags do not go together.
    fn check_usage(&self) {
        if self.frames.end - self.frames.start > 1
            && self.out.as_ref().is_some_and(|out| !out.pattern.contains('#'))
        {
            wrong_usage("several frames need a run of # in --out, as in out/####.png");
        }
        let Some(paper) = self.plotter else { return };
        if self.out.as_ref().is_none_or(|out| out.format != Format::Svg) {
            wrong_usage("--plotter needs an .svg file in --out");
        }
        if !(0.0..paper.sides.min_element() / 2.0).contains(&self.margin) {
            wrong_usage("--margin must be 0 or more, and leave some of the paper");
        }
    }

    fn svg(&self, drawing: &Drawing, size: [u32; 2]) -> String {
        let Some(PaperSize { sides, may_turn }) = self.plotter else { return svg::picture(drawing, size) };
        let paper = if may_turn && size[0] < size[1] { vec2(sides.y, sides.x) } else { sides };
        svg::plot(drawing, Plot { paper, margin: self.margin })
    }

    pub fn run(self) -> Result<(), Failure> {
        self.check_usage();
        let needs_gpu = self.out.as_ref().is_some_and(|out| out.format != Format::Svg);
        let opening = needs_gpu.then(|| std::thread::spawn(|| Gpu::open(&Gpu::instance(), None)));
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
                if let Some(Out { pattern, format }) = &self.out {
                    let path = export::numbered(pattern, number);
                    match picture {
                        _ if session.reads(&path) => {
                            return Err(Diagnostic::error("the picture would replace this input")
                                .in_file(&path)
                                .into());
                        }
                        Some(picture) if *format == Format::Png => export::save_png(&picture, &path)?,
                        Some(picture) => export::save_jpeg(&picture, &path)?,
                        None => export::save(self.svg(&view.drawing, size).as_bytes(), &path)?,
                    }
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
