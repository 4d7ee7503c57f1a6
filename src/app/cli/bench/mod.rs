//! `inkloop bench`: times the stages of a frame, their scaling, or the thesis's experiments.

mod experiments;
mod memory;
mod report;
mod rocks;
mod scaling;
mod shapes;
mod stages;
mod town;

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{CliError, DEFAULT_SIZE, SourceArgs, parse_size, print};
use crate::engine::mesh::MAX_TRIANGLES;
use crate::engine::scene::asset::MAX_PARTS;
use experiments::ExperimentArgs;
use shapes::MovingShape;

#[derive(Args)]
pub struct BenchArgs {
    #[command(flatten)]
    sources: SourceArgs,
    /// The picture's size in pixels [default: 1920x1080]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// How many frames to time
    #[arg(long, value_name = "N", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    frames: u64,
    /// Stops each frame after this stage
    #[arg(long, value_name = "STAGE", default_value = "gpu")]
    until: LastStage,
    /// Lays all of a frame's hatching in that frame, as `render` does. The window spreads it over several
    #[arg(long, conflicts_with = "scaling")]
    offline: bool,
    /// Whether the CPU or the GPU deforms meshes of 50,000 triangles or more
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
    /// Adds this many generated rocks. Each has 10k triangles, unless --triangles is given
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096))]
    objects: Option<u32>,
    /// Adds a generated town of this many tiles, such as 961. Each tile is one object
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_PARTS as i64), conflicts_with_all = ["triangles", "objects", "scaling"])]
    town: Option<u32>,
    /// Walks down a street of the town at eye height, instead of orbiting it
    #[arg(long, requires = "town", conflicts_with_all = ["triangles", "objects", "scaling"])]
    street: bool,
    /// Adds a shape from code that is built again in every frame
    #[arg(long, value_name = "KIND", conflicts_with_all = ["triangles", "objects", "town", "scaling"])]
    shape: Option<MovingShape>,
    /// Plots in this .svg file how the time for lines grows with the numbers of triangles and objects. --triangles and --objects set the largest scenes [default: 10M and 1000]
    #[arg(long, value_name = "PATH", value_parser = parse_plot, conflicts_with_all = ["until", "shaders"])]
    scaling: Option<PathBuf>,
    /// Prints the figures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    experiments: ExperimentArgs,
}

/// The value of `--until`. The stages are in the order of a frame.
#[derive(Clone, Copy, PartialEq, PartialOrd, ValueEnum)]
enum LastStage {
    /// The brush paths, as for `render --trace`. It needs no GPU
    Lines,
    /// All that the CPU does before the upload. It needs no GPU
    Strokes,
    /// The whole frame
    Gpu,
}

/// The value of `--deform`.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Processor {
    Cpu,
    Gpu,
}

/// Parses a count of triangles, which may end in `k` or `M`.
fn parse_triangles(text: &str) -> Result<u32, String> {
    let (digits, unit) = if let Some(digits) = text.strip_suffix(['k', 'K']) {
        (digits, 1e3)
    } else if let Some(digits) = text.strip_suffix(['m', 'M']) {
        (digits, 1e6)
    } else {
        (text, 1.0)
    };
    let number: f64 = digits
        .parse()
        .map_err(|_| "write a number of triangles, such as 50000, 50k or 1.1M")?;
    let count = (number * unit).round();
    let allowed = f64::from(rocks::MIN_TRIANGLES)..=MAX_TRIANGLES as f64;
    if !allowed.contains(&count) {
        return Err(format!(
            "it must be {} to {}",
            allowed.start(),
            allowed.end()
        ));
    }
    Ok(count as u32)
}

fn parse_plot(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if crate::assets::import::extension(&path) != "svg" {
        return Err("it must be an .svg file");
    }
    Ok(path)
}

impl BenchArgs {
    pub fn run(self) -> Result<(), CliError> {
        if let Some(chosen) = &self.experiments.experiment {
            return self.experiments.run(chosen);
        }
        if let Some(plot) = &self.scaling {
            return self.run_scaling(plot);
        }
        let report = self.time_stages()?;
        if self.json {
            print(&serde_json::json!(report).to_string())
        } else {
            print(&report.to_string())
        }
    }

    fn size(&self) -> [u32; 2] {
        self.size.unwrap_or(DEFAULT_SIZE)
    }
}
