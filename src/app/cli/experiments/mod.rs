//! Chelliah's experiments (chapter 6), rerun on this machine by `inkloop bench --experiment`.

pub mod chart;
mod cubes;
mod kernels;
mod methods;
mod staging;
pub mod table;

use std::path::PathBuf;
use std::time::Duration;

use crate::render::gpu::Gpu;

/// The thesis went up to this side in steps of an eighth, and to this many vertices in steps of a tenth.
const THESIS_SIDE: u32 = 1024;
const THESIS_VERTICES: u32 = 40_000;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Experiment {
    /// Tables 6.2 and 6.3: the layouts of the kernels
    Kernels,
    /// Table 6.4 and figure 6.5: sequential, pixel and vertex method, by size
    Sizes,
    /// Table 6.5: vertex against pixel, by the number of vertices
    Vertices,
    /// Table 6.6: the same by size, with vertices added
    Splitting,
    /// Figure 6.4: one cube, with more and more vertices added
    Cube,
}

pub struct Lab {
    pub gpu: Gpu,
    pub largest_side: u32,
    pub most_vertices: u32,
    /// How long each figure is measured for.
    pub patience: Duration,
    /// Where pictures go, if they are wanted.
    pub folder: Option<PathBuf>,
}

impl Lab {
    /// Returns what to print.
    pub fn run(&self, experiment: Experiment) -> anyhow::Result<String> {
        match experiment {
            Experiment::Kernels => self.kernels(),
            Experiment::Sizes => self.by_size(),
            Experiment::Vertices => self.by_vertices(),
            Experiment::Splitting => self.by_splitting(),
            Experiment::Cube => self.one_cube(),
        }
    }

    fn adapter(&self) -> String {
        self.gpu.device.adapter_info().name
    }

    fn sides(&self) -> impl Iterator<Item = u32> {
        let sides = (1..=8)
            .map(|step| step * THESIS_SIDE / 8)
            .chain([2048, 4096]);
        sides.filter(|&side| side <= self.largest_side)
    }

    fn vertex_counts(&self) -> impl Iterator<Item = u32> {
        let counts = (1..=10)
            .map(|step| step * THESIS_VERTICES / 10)
            .chain([100_000, 250_000, 500_000, 1_000_000]);
        counts.filter(|&count| count <= self.most_vertices)
    }

    /// The side at which the thesis compares what does not go by size.
    fn usual_side(&self) -> u32 {
        THESIS_SIDE.min(self.largest_side)
    }
}
