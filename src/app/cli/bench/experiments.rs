//! The flags of `inkloop bench --experiment`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};

use crate::app::cli::experiments::{Experiment, ExperimentRunner};
use crate::app::cli::{CliError, print};
use crate::assets::output_paths;
use crate::render::gpu::Gpu;

#[derive(Args)]
#[command(next_help_heading = "Curved screens")]
pub struct ExperimentArgs {
    /// Reruns the named experiments from Chelliah's thesis instead of timing a scene. With no name, it reruns all of them
    #[arg(long, value_name = "NAME", num_args = 0.., value_delimiter = ',', conflicts_with_all = ["files", "code", "shaders", "size", "frames", "until", "deform", "json", "triangles", "objects", "town", "street", "scaling"])]
    pub experiment: Option<Vec<Experiment>>,
    /// The side of the largest picture in the experiments
    #[arg(long, value_name = "PIXELS", default_value_t = 4096, requires = "experiment", value_parser = clap::value_parser!(u32).range(128..=4096))]
    largest: u32,
    /// The largest number of vertices in a scene of the experiments
    #[arg(long, value_name = "N", default_value_t = 1_000_000, requires = "experiment", value_parser = clap::value_parser!(u32).range(4000..=1_000_000))]
    vertices: u32,
    /// How long each measurement in the experiments runs
    #[arg(long, value_name = "MS", default_value_t = 1000, requires = "experiment", value_parser = clap::value_parser!(u64).range(..=600_000))]
    patience: u64,
    /// A folder for the pictures of figures 6.4 and 6.5
    #[arg(long, value_name = "DIR", requires = "experiment")]
    pictures: Option<PathBuf>,
}

impl ExperimentArgs {
    /// Runs the `chosen` experiments, or all of them if the list is empty.
    pub fn run(&self, chosen: &[Experiment]) -> Result<(), CliError> {
        if let Some(folder) = &self.pictures {
            output_paths::make_folder_for(&folder.join("figure"))?;
        }
        let runner = ExperimentRunner {
            gpu: Gpu::open(&Gpu::instance(), None)?,
            max_side_px: self.largest,
            max_vertices: self.vertices,
            measuring_time: Duration::from_millis(self.patience),
            picture_folder: self.pictures.clone(),
        };
        let chosen = if chosen.is_empty() {
            Experiment::value_variants()
        } else {
            chosen
        };
        for &experiment in chosen {
            print(&runner.run(experiment)?)?;
        }
        Ok(())
    }
}
