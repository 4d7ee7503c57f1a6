//! The flags of `inkloop render`: their parsers, their defaults, and which go together.

use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{ArgGroup, Args};

use super::print_flags::PrintArgs;
use crate::app::cli::{CliError, DEFAULT_SIZE, SourceArgs, parse_size_within};
use crate::base::diagnostic::Diagnostic;
use crate::export::film::Codec;
use crate::export::{OutputKind, OutputPattern, PictureFormat};
use crate::render::gpu::{MAX_SIDE, MAX_TILED_SIDE, checked_size};
use crate::render::layers::MAX_LAYERED_PIXELS;
use crate::render::vector::PlotterSheet;
use crate::session::take::TakeSummary;

const MAX_FRAMES: u64 = 10_000_000;
const DEFAULT_FPS: f64 = 60.0;

#[derive(Args)]
#[command(group(ArgGroup::new("output").required(true).multiple(true).args(["out", "trace", "strokes", "save_solution", "measure"])))]
pub struct RenderArgs {
    #[command(flatten)]
    pub(super) sources: SourceArgs,
    /// The picture's size in pixels [default: 1920x1080]
    #[arg(long, value_name = "WxH", value_parser = |text: &str| parse_size_within(text, MAX_TILED_SIDE))]
    size: Option<[u32; 2]>,
    /// A .png, .jpg, .exr, .svg, .pdf, .gif or .mp4 file. A run of # in its name stands for the frame number: out/####.png
    #[arg(long, value_name = "PATH", value_parser = parse_out, allow_hyphen_values = true)]
    pub(super) out: Option<OutFile>,
    /// The frames to render: N frames from frame 0, or frames A to B - 1 [default: 1, or all of a take]
    #[arg(long, value_name = "N|A..B", value_parser = parse_frames)]
    frames: Option<Range<u64>>,
    /// The frame rate. Frame i is at time i / FPS [default: 60; the pictures and the trace of a take keep the frames as they were played]
    #[arg(long, value_parser = parse_fps)]
    fps: Option<f64>,
    /// Draws N by N samples for each pixel
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=8))]
    pub(super) supersample: u32,
    /// Makes the page transparent
    #[arg(long)]
    pub(super) transparent: bool,
    /// Draws only the strokes, on a transparent page. Objects still hide what is behind them
    #[arg(long)]
    pub(super) lines_only: bool,
    /// Also writes each layer for compositing as a PNG, such as shot.lines.png beside shot.png. An .exr always has them
    #[arg(long, requires = "out")]
    layers: bool,
    /// Gives the layers a matte of this object, node or pattern. Repeatable [default: one for each model]
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    pub(super) matte: Vec<String>,
    /// Keeps the frames that an earlier run drew from the same files and flags, and draws the rest
    #[arg(long, requires = "out")]
    pub(super) resume: bool,
    /// Fits the patterns over the whole sequence, from frame 0 to the last one
    #[arg(long)]
    offline: bool,
    /// Like --offline, and also makes the patterns of the last frame lead into those of the first
    #[arg(long = "loop")]
    pub(super) loops: bool,
    /// Like --offline, and also saves the fitted patterns to a file, for --solution
    #[arg(long, value_name = "PATH", allow_hyphen_values = true)]
    pub(super) save_solution: Option<PathBuf>,
    /// Uses the patterns in a file that --save-solution wrote
    #[arg(
        long,
        value_name = "PATH",
        conflicts_with = "save_solution",
        allow_hyphen_values = true
    )]
    pub(super) solution: Option<PathBuf>,
    /// Writes every brush path of every frame as JSON Lines. Without --out, no GPU is needed
    #[arg(long, value_name = "PATH", allow_hyphen_values = true)]
    pub(super) trace: Option<PathBuf>,
    /// Writes the finished strokes of every frame as JSON Lines, on screen and in space. Without --out, no GPU is needed
    #[arg(long, value_name = "PATH", allow_hyphen_values = true)]
    pub(super) strokes: Option<PathBuf>,
    /// Prints how much the patterns slide, pop and stretch, with the causes of the pops, and adds that to the trace. Without --out, no GPU is needed
    #[arg(long)]
    pub(super) measure: bool,
    /// Compares two looks side by side. The right half also runs this code, and is never fitted offline
    #[arg(
        long,
        value_name = "CODE",
        requires = "out",
        allow_hyphen_values = true
    )]
    pub(super) split: Option<String>,
    #[command(flatten)]
    pub(super) print: PrintArgs,
    /// Whether each frame of a take has the size that it was played at.
    #[arg(skip)]
    pub(super) keeps_take_sizes: bool,
}

/// The file format of `--out`, from its extension.
#[derive(Clone, Copy, PartialEq)]
pub enum OutFormat {
    Picture(PictureFormat),
    Film(Codec),
}

impl OutFormat {
    pub fn kind(self) -> OutputKind {
        match self {
            Self::Picture(format) => OutputKind::Picture(format),
            Self::Film(codec) => codec.kind(),
        }
    }
}

/// The value of `--out`.
#[derive(Clone)]
pub struct OutFile {
    pub pattern: OutputPattern,
    pub format: OutFormat,
}

fn parse_out(text: &str) -> Result<OutFile, &'static str> {
    let path = Path::new(text);
    let format = match crate::assets::import::extension(path).as_str() {
        "png" => OutFormat::Picture(PictureFormat::Png),
        "jpg" | "jpeg" => OutFormat::Picture(PictureFormat::Jpeg),
        "exr" => OutFormat::Picture(PictureFormat::Exr),
        "svg" => OutFormat::Picture(PictureFormat::Svg),
        "pdf" => OutFormat::Picture(PictureFormat::Pdf),
        _ => {
            let codec = Codec::of(path)
                .ok_or("it must be a .png, .jpg, .exr, .svg, .pdf, .gif or .mp4 file")?;
            OutFormat::Film(codec)
        }
    };
    Ok(OutFile {
        pattern: OutputPattern::new(text),
        format,
    })
}

/// Prints `message` as clap prints its own errors, and exits with status 2.
fn exit_with_usage_error(message: &str) -> ! {
    clap::Error::raw(ErrorKind::ValueValidation, format!("{message}\n")).exit()
}

fn parse_frames(text: &str) -> Result<Range<u64>, String> {
    let (first, end) = text.split_once("..").unwrap_or(("0", text));
    match (first.parse(), end.parse()) {
        (Ok(first), Ok(end)) if first < end && end <= MAX_FRAMES => Ok(first..end),
        (Ok(_), Ok(_)) => Err(format!(
            "the range must hold at least one frame, and end by frame {MAX_FRAMES}"
        )),
        _ => Err("write a number of frames such as 180, or a range such as 60..120".into()),
    }
}

fn parse_fps(text: &str) -> Result<f64, &'static str> {
    match text.parse() {
        Ok(fps) if (0.001..=10_000.0).contains(&fps) => Ok(fps),
        _ => Err("it must be a number from 0.001 to 10000"),
    }
}

impl RenderArgs {
    /// Exits if the flags do not go together.
    pub(super) fn check_usage(&self) {
        let frames = self.frames();
        let writes_one_picture =
            self.out.is_some() && !self.writes_sequence() && !self.writes_film();
        if writes_one_picture && frames.end - frames.start > 1 {
            exit_with_usage_error(
                "several frames need a run of # in the file name of --out, as in out/####.png",
            );
        }
        self.check_size();
        if self.split.is_some() && (!self.needs_gpu() || self.has_layers() || self.size()[0] < 2) {
            exit_with_usage_error(
                "--split needs a raster output (not SVG or PDF) without layers, that is at least two pixels wide",
            );
        }
        if self.outputs_collide() {
            exit_with_usage_error(
                "--out, --trace, --strokes and --save-solution must each have a file of their own",
            );
        }
        if self.layers && !self.writes(PictureFormat::Png) && !self.writes(PictureFormat::Exr) {
            exit_with_usage_error("--layers needs a .png or an .exr file in --out");
        }
        if !self.matte.is_empty() && !self.has_layers() {
            exit_with_usage_error("--matte needs an .exr file in --out, or --layers");
        }
        let Some(sheet) = self.plot() else { return };
        if !self.writes(PictureFormat::Svg) {
            exit_with_usage_error("--plotter needs an .svg file in --out");
        }
        if !(0.0..sheet.paper.min_element() / 2.0).contains(&sheet.margin) {
            exit_with_usage_error(
                "--margin must be 0 or more, and leave some of the paper to draw on",
            );
        }
    }

    fn check_size(&self) {
        let [width, height] = self.size();
        if let Err(cause) = checked_size(self.size(), MAX_TILED_SIDE) {
            exit_with_usage_error(&format!(
                "the picture would have {width}x{height} pixels, but {cause}"
            ));
        }
        let limit = if self.can_tile() {
            MAX_TILED_SIDE
        } else {
            MAX_SIDE
        };
        if self.needs_gpu() && width.max(height) * self.supersample > limit {
            exit_with_usage_error(&format!(
                "each side of the picture times the --supersample factor must be at most {MAX_SIDE}, or {MAX_TILED_SIDE} for a PNG without --layers and --split"
            ));
        }
        if self.has_layers() && u64::from(width) * u64::from(height) > MAX_LAYERED_PIXELS {
            exit_with_usage_error(&format!(
                "a picture with layers may have at most {MAX_LAYERED_PIXELS} pixels"
            ));
        }
    }

    pub(super) fn frames(&self) -> Range<u64> {
        self.frames.clone().unwrap_or(0..1)
    }

    pub(super) fn fps(&self) -> f64 {
        self.fps.unwrap_or(DEFAULT_FPS)
    }

    pub(super) fn format(&self) -> Option<OutFormat> {
        self.out.as_ref().map(|out| out.format)
    }

    pub(super) fn needs_gpu(&self) -> bool {
        self.out.is_some() && !self.writes(PictureFormat::Svg) && !self.writes(PictureFormat::Pdf)
    }

    pub(super) fn writes(&self, format: PictureFormat) -> bool {
        self.format() == Some(OutFormat::Picture(format))
    }

    pub(super) fn has_layers(&self) -> bool {
        self.layers || self.writes(PictureFormat::Exr)
    }

    /// Whether the output can be put together from tiles.
    pub(super) fn can_tile(&self) -> bool {
        self.writes(PictureFormat::Png) && !self.has_layers() && self.split.is_none()
    }

    pub(super) fn writes_film(&self) -> bool {
        matches!(self.format(), Some(OutFormat::Film(_)))
    }

    /// Whether each frame goes to a numbered file of its own.
    pub(super) fn writes_sequence(&self) -> bool {
        let is_numbered = self
            .out
            .as_ref()
            .is_some_and(|out| out.pattern.is_numbered());
        is_numbered && !self.writes_film()
    }

    /// Whether a take is drawn at an even rate, rather than frame for frame.
    pub(super) fn resamples(&self) -> bool {
        self.fps.is_some() || self.writes_film()
    }

    /// Defaults the frames and the size to those of a take. The outputs get absolute paths, since
    /// a take has its own folder.
    pub(super) fn fit_to_take(
        &mut self,
        take: &Path,
        survey: &TakeSummary,
    ) -> Result<(), CliError> {
        if self.solves()
            || self.solution.is_some()
            || self.split.is_some()
            || self.sources.shaders.is_some()
            || self.print.scale_code(self.size()).is_some()
        {
            exit_with_usage_error(
                "a take is drawn as it was played, so it cannot be used with --offline, --loop, a solution, --split, --scale or --shaders",
            );
        }
        let take_frames = if self.resamples() {
            (survey.seconds * self.fps()) as u64 + 1
        } else {
            survey.frames
        };
        let count = take_frames.min(MAX_FRAMES);
        let frames = self.frames.get_or_insert(0..count);
        if frames.end > count {
            let error = Diagnostic::error(format!("the take has only {count} frames"));
            return Err(error.in_file(take).into());
        }

        if self.size.is_none() && self.print.size_px().is_none() {
            self.keeps_take_sizes = self.out.is_none();
            self.size = Some(survey.size.map(|side| side.clamp(1, MAX_SIDE)));
        }

        let absolute = |path: &Path| std::path::absolute(path).map_err(anyhow::Error::from);
        for path in self.trace.iter_mut().chain(&mut self.strokes) {
            *path = absolute(path)?;
        }
        if let Some(out) = &mut self.out {
            out.pattern = OutputPattern::new(absolute(out.pattern.path())?);
        }
        Ok(())
    }

    pub(super) fn size(&self) -> [u32; 2] {
        self.size.or(self.print.size_px()).unwrap_or(DEFAULT_SIZE)
    }

    /// The size of each half of a split picture, or else of the whole.
    pub(super) fn pane_size(&self) -> [u32; 2] {
        let [width, height] = self.size();
        let pane_count = if self.split.is_some() { 2 } else { 1 };
        [width / pane_count, height]
    }

    /// Whether this run computes an offline solution.
    pub(super) fn solves(&self) -> bool {
        self.offline || self.loops || self.save_solution.is_some()
    }

    pub(super) fn plot(&self) -> Option<PlotterSheet> {
        self.print.plot(self.size())
    }
}
