//! The flags of `inkloop render`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{ArgGroup, Args};
use glam::{Vec2, vec2};

use crate::app::cli::{DEFAULT_SIZE, Failure, Sources, parse_size};
use crate::base::diagnostic::Diagnostic;
use crate::export::film::Codec;
use crate::export::{FramePattern, OutputKind, PictureFormat};
use crate::render::gpu::MAX_SIDE;
use crate::render::vector::Plot;
use crate::session::take::Survey;

const MAX_FRAMES: u64 = 10_000_000;

#[derive(Args)]
#[command(group(ArgGroup::new("output").required(true).multiple(true).args(["out", "trace", "save_solution", "measure"])))]
pub struct Render {
    #[command(flatten)]
    pub(super) sources: Sources,
    /// The picture's size in pixels [default: 1920x1080]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// A .png, .jpg, .svg, .gif or .mp4 file. A run of # in its name stands for the frame number: out/####.png
    #[arg(long, value_name = "PATH", value_parser = parse_out, allow_hyphen_values = true)]
    pub(super) out: Option<Out>,
    /// N frames from 0, or frames A to B - 1 [default: 1, or all of a take]
    #[arg(long, value_name = "N|A..B", value_parser = parse_frames)]
    frames: Option<Range<u64>>,
    /// Frame i is at time i / FPS [default: 60, or for a take's pictures and trace the frames as they were played]
    #[arg(long, value_parser = parse_fps)]
    fps: Option<f64>,
    /// Draws N by N samples for each pixel
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=8))]
    pub(super) supersample: u32,
    /// Leaves the page clear
    #[arg(long)]
    pub(super) transparent: bool,
    /// Draws the strokes alone on a clear page. Objects still hide what is behind them
    #[arg(long)]
    pub(super) lines_only: bool,
    /// Keeps the frames that an earlier run drew from the same files and flags, and draws the rest
    #[arg(long, requires = "out")]
    pub(super) resume: bool,
    /// Fits the patterns over the whole sequence, from frame 0 to the last one
    #[arg(long)]
    offline: bool,
    /// The same, and the last frame leads into the first
    #[arg(long = "loop")]
    pub(super) loops: bool,
    /// The same, and writes the result for other runs to share
    #[arg(long, value_name = "PATH", allow_hyphen_values = true)]
    pub(super) save_solution: Option<PathBuf>,
    /// Takes the patterns from such a file
    #[arg(
        long,
        value_name = "PATH",
        conflicts_with = "save_solution",
        allow_hyphen_values = true
    )]
    pub(super) solution: Option<PathBuf>,
    /// Writes every brush path of every frame as JSON Lines. Alone, it needs no GPU
    #[arg(long, value_name = "PATH", allow_hyphen_values = true)]
    pub(super) trace: Option<PathBuf>,
    /// Prints the slide, the pops with their causes and the stretch, and adds them to the trace. Alone, it needs no GPU
    #[arg(long)]
    pub(super) measure: bool,
    /// Draws the same motion again on the right, live and with this code on top
    #[arg(
        long,
        value_name = "CODE",
        requires = "out",
        allow_hyphen_values = true
    )]
    pub(super) split: Option<String>,
    /// Makes the SVG one for a pen plotter, on A0 to A6, letter, tabloid, or WxH in millimetres
    #[arg(long, value_name = "PAPER", value_parser = parse_paper)]
    plotter: Option<PaperSize>,
    /// What a plot leaves free at each edge of the paper
    #[arg(long, value_name = "MM", default_value_t = 10.0, requires = "plotter")]
    margin: f32,
    /// Whether each frame of a take has the size that it was played at.
    #[arg(skip)]
    pub(super) keeps_sizes: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Png,
    Jpeg,
    Svg,
    Film(Codec),
}

impl Format {
    pub fn kind(self) -> OutputKind {
        match self {
            Self::Png => OutputKind::Picture(PictureFormat::Png),
            Self::Jpeg => OutputKind::Picture(PictureFormat::Jpeg),
            Self::Svg => OutputKind::Picture(PictureFormat::Svg),
            Self::Film(codec) => codec.kind(),
        }
    }
}

#[derive(Clone)]
pub struct Out {
    pub pattern: FramePattern,
    pub format: Format,
}

/// In millimetres. A named size has no orientation yet.
#[derive(Clone, Copy)]
struct PaperSize {
    sides: Vec2,
    may_turn: bool,
}

fn parse_out(text: &str) -> Result<Out, &'static str> {
    let format = match crate::assets::import::extension(Path::new(text)).as_str() {
        "png" => Format::Png,
        "jpg" | "jpeg" => Format::Jpeg,
        "svg" => Format::Svg,
        _ => Format::Film(
            Codec::of(Path::new(text)).ok_or("it must be a .png, .jpg, .svg, .gif or .mp4 file")?,
        ),
    };
    Ok(Out {
        pattern: FramePattern::new(text),
        format,
    })
}

fn parse_paper(text: &str) -> Result<PaperSize, &'static str> {
    /// ISO 216: each size is the one before, halved.
    const A_SIDES: [f32; 8] = [1189.0, 841.0, 594.0, 420.0, 297.0, 210.0, 148.0, 105.0];
    let named = |sides: Vec2| PaperSize {
        sides,
        may_turn: true,
    };
    let measured = |(width, height): (&str, &str)| {
        let side = |text: &str| {
            text.trim()
                .trim_end_matches("mm")
                .trim()
                .parse()
                .ok()
                .filter(|side| (10.0..=10_000.0).contains(side))
        };
        Some(PaperSize {
            sides: vec2(side(width)?, side(height)?),
            may_turn: false,
        })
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
        (Ok(_), Ok(_)) => Err(format!(
            "it must hold at least one frame, and end by frame {MAX_FRAMES}"
        )),
        _ => Err("write it as 180, or as 60..120".into()),
    }
}

fn parse_fps(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|fps| (0.001..=10_000.0).contains(fps))
        .ok_or("it must be a number from 0.001 to 10000")
}

impl Render {
    /// Exits if the flags do not go together.
    pub(super) fn check_usage(&self) {
        let format = self.out.as_ref().map(|out| out.format);
        let is_one_picture =
            |out: &Out| !out.pattern.is_numbered() && !matches!(out.format, Format::Film(_));
        if self.frames().end - self.frames().start > 1
            && self.out.as_ref().is_some_and(is_one_picture)
        {
            wrong_usage(
                "several frames need a run of # in the file name of --out, as in out/####.png",
            );
        }
        if self
            .size()
            .iter()
            .any(|side| side * self.supersample > MAX_SIDE)
        {
            wrong_usage(&format!(
                "with --supersample, each side times that factor must be at most {MAX_SIDE}"
            ));
        }
        if self.split.is_some() && (format == Some(Format::Svg) || self.size()[0] < 2) {
            wrong_usage("--split needs a picture in pixels, at least two wide");
        }
        if self.outputs_collide() {
            wrong_usage("--out, --trace and --save-solution must each have a file of their own");
        }
        let Some(paper) = self.plotter else { return };
        if format != Some(Format::Svg) {
            wrong_usage("--plotter needs an .svg file in --out");
        }
        if !(0.0..paper.sides.min_element() / 2.0).contains(&self.margin) {
            wrong_usage("--margin must be 0 or more, and leave some of the paper");
        }
    }

    pub(super) fn frames(&self) -> Range<u64> {
        self.frames.clone().unwrap_or(0..1)
    }

    pub(super) fn fps(&self) -> f64 {
        self.fps.unwrap_or(60.0)
    }

    /// Whether a take is drawn at an even rate.
    pub(super) fn resamples(&self) -> bool {
        self.fps.is_some()
            || self
                .out
                .as_ref()
                .is_some_and(|out| matches!(out.format, Format::Film(_)))
    }

    /// Takes its frames and size from a take, unless they are given. Outputs get whole paths, since a take has its own folder.
    pub(super) fn fit_to_take(&mut self, take: &Path, survey: &Survey) -> Result<(), Failure> {
        if self.solves()
            || self.solution.is_some()
            || self.split.is_some()
            || self.sources.shaders.is_some()
        {
            wrong_usage(
                "a take is drawn as it was played: without --offline, --loop, a solution, --split or --shaders",
            );
        }
        let Survey {
            frames: played,
            seconds,
            size,
            ..
        } = *survey;
        let count = if self.resamples() {
            (seconds * self.fps()) as u64 + 1
        } else {
            played
        }
        .min(MAX_FRAMES);
        if self.frames.get_or_insert(0..count).end > count {
            return Err(
                Diagnostic::error(format!("the take has only {count} frames"))
                    .in_file(take)
                    .into(),
            );
        }
        self.keeps_sizes = self.size.is_none() && self.out.is_none();
        self.size
            .get_or_insert(size.map(|side| side.clamp(1, MAX_SIDE)));
        let whole = |path: &Path| std::path::absolute(path).map_err(anyhow::Error::from);
        self.trace = self.trace.as_deref().map(whole).transpose()?;
        if let Some(out) = &mut self.out {
            out.pattern = FramePattern::new(whole(out.pattern.path())?);
        }
        Ok(())
    }

    pub(super) fn size(&self) -> [u32; 2] {
        self.size.unwrap_or(DEFAULT_SIZE)
    }

    /// The size of each half of a split picture, or else of the whole.
    pub(super) fn pane(&self) -> [u32; 2] {
        [
            self.size()[0] >> u32::from(self.split.is_some()),
            self.size()[1],
        ]
    }

    pub(super) fn solves(&self) -> bool {
        self.offline || self.loops || self.save_solution.is_some()
    }

    pub(super) fn plot(&self) -> Option<Plot> {
        let (PaperSize { sides, may_turn }, size) = (self.plotter?, self.size());
        Some(Plot {
            paper: if may_turn && size[0] < size[1] {
                vec2(sides.y, sides.x)
            } else {
                sides
            },
            margin: self.margin,
        })
    }
}
