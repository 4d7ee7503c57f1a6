//! The flags of `inkloop render` that put a picture on paper: its size, its resolution and its scale.

use std::cell::RefCell;

use clap::{ArgGroup, Args, ValueEnum};
use glam::{UVec2, Vec2, vec2};

use crate::base::diagnostic::Diagnostic;
use crate::engine::look::{Look, Moment};
use crate::render::gpu::MAX_TILED_SIDE;
use crate::render::vector::PlotterSheet;

const MM_PER_INCH: f32 = 25.4;
const DEFAULT_PRINT_DPI: f32 = 300.0;
/// A picture that is given only in pixels has the size that CSS gives it.
const SCREEN_DPI: f32 = 96.0;

#[derive(Args)]
#[command(group(ArgGroup::new("sheet").multiple(true).args(["paper", "plotter", "dpi"])))]
pub struct PrintArgs {
    /// Fills a sheet of paper with the picture. PAPER is A0 to A6, letter, tabloid, or WxH in millimetres
    #[arg(long, value_name = "PAPER", value_parser = parse_paper, conflicts_with_all = ["size", "plotter"])]
    paper: Option<PaperSize>,
    /// Turns the paper upright
    #[arg(long, requires = "paper", conflicts_with_all = ["size", "plotter"])]
    portrait: bool,
    /// The pixels to an inch on paper [default: 300 with --paper]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=10_000), conflicts_with = "plotter")]
    dpi: Option<u32>,
    /// Draws to a scale such as 1:50, without perspective
    #[arg(long, value_name = "1:N", value_parser = parse_scale, requires = "sheet")]
    scale: Option<f64>,
    /// The length of one unit of the models, for --scale
    #[arg(long, default_value = "m", requires = "scale")]
    unit: LengthUnit,
    /// Writes the SVG for a pen plotter. PAPER is as for --paper
    #[arg(long, value_name = "PAPER", value_parser = parse_paper)]
    plotter: Option<PaperSize>,
    /// The blank margin at each edge of the plotter's paper, in millimetres
    #[arg(long, value_name = "MM", default_value_t = 10.0, requires = "plotter", conflicts_with_all = ["paper", "dpi"])]
    margin: f32,
}

/// The value of `--paper` or `--plotter`.
#[derive(Clone, Copy)]
struct PaperSize {
    size_mm: Vec2,
    /// Whether it is a named size, which is landscape until it is turned.
    is_named: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum LengthUnit {
    M,
    Cm,
    Mm,
    Ft,
    In,
}

impl LengthUnit {
    fn in_mm(self) -> f64 {
        match self {
            Self::M => 1000.0,
            Self::Cm => 10.0,
            Self::Mm => 1.0,
            Self::Ft => 304.8,
            Self::In => 25.4,
        }
    }
}

fn parse_paper(text: &str) -> Result<PaperSize, &'static str> {
    let text = text.to_lowercase();
    let named = named_paper_mm(&text);
    let Some(size_mm) = named.or_else(|| parse_size_mm(&text)) else {
        return Err(
            "the paper must be A0 to A6, letter, tabloid, or a size in millimetres such as 300x200, with each side from 10 to 10000",
        );
    };
    Ok(PaperSize {
        size_mm,
        is_named: named.is_some(),
    })
}

/// The landscape size of a paper whose name is given in lower case.
fn named_paper_mm(name: &str) -> Option<Vec2> {
    /// The sides of ISO 216. Each size is the one before, halved: An has sides n and n + 1.
    const A_SIDES_MM: [f32; 8] = [1189.0, 841.0, 594.0, 420.0, 297.0, 210.0, 148.0, 105.0];
    match name.as_bytes() {
        b"letter" => Some(vec2(279.4, 215.9)),
        b"tabloid" => Some(vec2(431.8, 279.4)),
        &[b'a', digit @ b'0'..=b'6'] => {
            let n = usize::from(digit - b'0');
            Some(vec2(A_SIDES_MM[n], A_SIDES_MM[n + 1]))
        }
        _ => None,
    }
}

/// Parses a size such as `300x200` or `300mm x 200mm`.
fn parse_size_mm(text: &str) -> Option<Vec2> {
    let parse_side = |text: &str| {
        let side: f32 = text.trim().trim_end_matches("mm").trim().parse().ok()?;
        (10.0..=10_000.0).contains(&side).then_some(side)
    };
    let (width, height) = text.split_once(['x', '×'])?;
    Some(vec2(parse_side(width)?, parse_side(height)?))
}

/// Parses a scale such as `1:50` or `2:1`, as the real length for each length on paper.
fn parse_scale(text: &str) -> Result<f64, &'static str> {
    let ratio = || {
        let (on_paper, real) = text.split_once([':', '/'])?;
        let [on_paper, real] =
            [on_paper, real].map(|it| it.trim().parse::<f64>().ok().filter(|&it| it > 0.0));
        Some(real? / on_paper?).filter(|ratio| (1e-6..=1e9).contains(ratio))
    };
    ratio().ok_or("write the scale as two numbers, such as 1:50 or 2:1")
}

impl PrintArgs {
    fn paper_mm(&self) -> Option<Vec2> {
        let size = self.paper?.size_mm;
        Some(if self.portrait {
            vec2(size.min_element(), size.max_element())
        } else {
            size
        })
    }

    /// The size in pixels that `--paper` implies.
    pub fn size_px(&self) -> Option<[u32; 2]> {
        let inches = self.paper_mm()? / MM_PER_INCH;
        // A banner gets as many pixels as a picture may have.
        let default_dpi =
            DEFAULT_PRINT_DPI.min((MAX_TILED_SIDE as f32 / inches.max_element()).floor());
        let size = inches * self.dpi.map_or(default_dpi, |dpi| dpi as f32);
        Some(size.round().as_uvec2().max(UVec2::ONE).into())
    }

    /// The size on paper of a picture of `size` pixels, if the flags give it one.
    pub fn size_mm(&self, size: [u32; 2]) -> Option<Vec2> {
        let from_dpi = || Some(size_at(size, self.dpi? as f32));
        self.paper_mm().or_else(from_dpi)
    }

    /// The pixels to an inch of a picture of `size` pixels, if the flags give it a size on paper.
    pub fn dpi(&self, size: [u32; 2]) -> Option<u16> {
        Some((size[1] as f32 * MM_PER_INCH / self.size_mm(size)?.y).round() as u16)
    }

    /// The size of a PDF's page.
    pub fn page_mm(&self, size: [u32; 2]) -> Vec2 {
        self.size_mm(size).unwrap_or(size_at(size, SCREEN_DPI))
    }

    /// The paper for `--plotter`. A named size is turned upright for an upright picture.
    pub fn plot(&self, [width, height]: [u32; 2]) -> Option<PlotterSheet> {
        let PaperSize { size_mm, is_named } = self.plotter?;
        let paper = if is_named && width < height {
            vec2(size_mm.y, size_mm.x)
        } else {
            size_mm
        };
        Some(PlotterSheet {
            paper,
            margin: self.margin,
        })
    }

    /// The height of the view that `--scale` asks for, in the models' units.
    fn view_height(&self, size: [u32; 2]) -> Option<f64> {
        let height_mm = match self.plot(size) {
            Some(sheet) => sheet.picture_height_mm(size[0] as f32 / size[1] as f32),
            None => self.size_mm(size)?.y,
        };
        Some(f64::from(height_mm) * self.scale? / self.unit.in_mm())
    }

    /// The script that sets the camera for `--scale`.
    pub fn scale_code(&self, size: [u32; 2]) -> Option<String> {
        Some(format!("camera().height({:e})", self.view_height(size)?))
    }

    /// A warning if a scene of this diameter is so far from fitting the sheet that `--unit` must be wrong.
    pub fn unit_warning(&self, size: [u32; 2], diameter: f64) -> Option<Diagnostic> {
        const PLAUSIBLE_SHEETS: std::ops::Range<f64> = 0.02..20.0;
        let sheets = diameter / self.view_height(size)?;
        if PLAUSIBLE_SHEETS.contains(&sheets) {
            return None;
        }
        let message =
            format!("at this scale, the scene is {sheets:.3} times as large as the sheet");
        Some(Diagnostic::warning(message).hint("--unit gives the models' unit, such as --unit mm"))
    }

    /// Refuses `--scale` if a shot's own `height` would override it.
    pub fn check_scale(&self, size: [u32; 2], look: &Look) -> Result<(), Diagnostic> {
        let Some(height) = self.view_height(size) else {
            return Ok(());
        };
        let ignored_errors = RefCell::default();
        for (name, seconds) in look.shot_starts() {
            let own = look.camera(Moment::new(seconds, &ignored_errors)).height;
            if own.is_none_or(|own| (own / height - 1.0).abs() > 1e-6) {
                return Err(Diagnostic::error(format!(
                    "shot({name:?}) has a `height` of its own, so it cannot be drawn to --scale"
                )));
            }
        }
        Ok(())
    }
}

fn size_at(size: [u32; 2], dpi: f32) -> Vec2 {
    UVec2::from(size).as_vec2() / dpi * MM_PER_INCH
}
