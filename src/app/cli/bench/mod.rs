//! `inkloop bench`.

mod experiments;
mod footprint;
mod report;
mod rocks;
mod scaling;
mod stages;

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{DEFAULT_SIZE, Failure, Sources, parse_size, print};
use crate::engine::mesh::MAX_TRIANGLES;
use experiments::Experiments;

#[derive(Args)]
pub struct Bench {
    #[command(flatten)]
    sources: Sources,
    /// The picture's size in pixels [default: 1920x1080]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// How many frames to time
    #[arg(long, value_name = "N", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    frames: u64,
    /// The last stage of each frame
    #[arg(long, value_name = "STAGE", default_value = "gpu")]
    until: Until,
    /// What deforms the meshes of 50,000 triangles or more
    #[arg(
        long,
        value_name = "WHERE",
        default_value = "cpu",
        conflicts_with = "scaling"
    )]
    deform: Processor,
    /// Adds a generated rock of about this many triangles, such as 50000, 50k or 1.1M
    #[arg(long, value_name = "N", value_parser = parse_triangles)]
    triangles: Option<u32>,
    /// Adds this many such rocks, of 10k triangles each unless --triangles says otherwise
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096))]
    objects: Option<u32>,
    /// Times the lines of ever finer and ever more rocks, and plots them in this .svg file. --triangles and --objects say where to stop [default: 10M and 1000]
    #[arg(long, value_name = "PATH", value_parser = parse_plot, conflicts_with_all = ["until", "shaders"])]
    scaling: Option<PathBuf>,
    /// Prints the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    experiments: Experiments,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, ValueEnum)]
enum Until {
    /// The brush paths, as for `render --trace`. It needs no GPU
    Lines,
    /// All that the CPU does before the upload. It needs no GPU
    Strokes,
    /// The whole frame
    Gpu,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Processor {
    Cpu,
    Gpu,
}

fn parse_triangles(text: &str) -> Result<u32, String> {
    let scaled =
        |suffixes: [char; 2], unit: f64| text.strip_suffix(suffixes).map(|digits| (digits, unit));
    let (digits, unit) = scaled(['k', 'K'], 1e3)
        .or(scaled(['m', 'M'], 1e6))
        .unwrap_or((text, 1.0));
    let count = (digits
        .parse::<f64>()
        .map_err(|_| "write it as 50000, 50k or 1.1M")?
        * unit)
        .round();
    let allowed = f64::from(rocks::LEAST_TRIANGLES)..=MAX_TRIANGLES as f64;
    let refusal = || format!("it must be {} to {}", allowed.start(), allowed.end());
    allowed
        .contains(&count)
        .then_some(count as u32)
        .ok_or_else(refusal)
}

fn parse_plot(text: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(text))
        .filter(|it| crate::assets::import::extension(it) == "svg")
        .ok_or("it must be an .svg file")
}

impl Bench {
    pub fn run(self) -> Result<(), Failure> {
        match (&self.experiments.experiment, &self.scaling) {
            (Some(chosen), _) => self.experiments.run(chosen),
            (None, Some(plot)) => self.scale(plot),
            (None, None) => {
                let report = self.time_stages()?;
                print(&if self.json {
                    serde_json::json!(report).to_string()
                } else {
                    report.to_string()
                })
            }
        }
    }

    fn size(&self) -> [u32; 2] {
        self.size.unwrap_or(DEFAULT_SIZE)
    }
}
