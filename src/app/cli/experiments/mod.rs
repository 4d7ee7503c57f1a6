//! Chelliah's experiments (chapter 6), rerun on this machine by `inkloop bench --experiment`.
//!
//! They compare three ways to warp a picture for a curved screen: on one CPU core (sequential),
//! for each pixel on the GPU, and for each vertex on the GPU.

pub mod chart;
mod cubes;
mod kernels;
mod methods;
mod scene;
pub mod table;

use std::path::PathBuf;
use std::time::Duration;

use crate::render::gpu::Gpu;

/// The largest side of a picture in the thesis, which went up to it in steps of an eighth.
const THESIS_SIDE_PX: u32 = 1024;
/// The most vertices in the thesis, which went up to them in steps of a tenth.
const THESIS_VERTICES: u32 = 40_000;

/// A value of `--experiment`.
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

/// The GPU and the limits that the experiments run with.
pub struct ExperimentRunner {
    pub gpu: Gpu,
    pub max_side_px: u32,
    pub max_vertices: u32,
    /// How long each figure is measured for.
    pub measuring_time: Duration,
    /// Where pictures go, if they are wanted.
    pub picture_folder: Option<PathBuf>,
}

impl ExperimentRunner {
    /// Runs one experiment, and returns its results as text.
    pub fn run(&self, experiment: Experiment) -> anyhow::Result<String> {
        match experiment {
            Experiment::Kernels => self.compare_kernels(),
            Experiment::Sizes => self.compare_by_size(),
            Experiment::Vertices => self.compare_by_vertices(),
            Experiment::Splitting => self.compare_subdivision(),
            Experiment::Cube => self.compare_one_cube(),
        }
    }

    fn adapter_name(&self) -> String {
        self.gpu.device.adapter_info().name
    }

    /// The sides of the square pictures to time: those of the thesis, and two larger ones.
    fn sides(&self) -> impl Iterator<Item = u32> {
        let sides = (1..=8)
            .map(|step| step * THESIS_SIDE_PX / 8)
            .chain([2048, 4096]);
        sides.filter(|&side| side <= self.max_side_px)
    }

    /// The vertex counts to time: those of the thesis, and four larger ones.
    fn vertex_counts(&self) -> impl Iterator<Item = u32> {
        let counts = (1..=10)
            .map(|step| step * THESIS_VERTICES / 10)
            .chain([100_000, 250_000, 500_000, 1_000_000]);
        counts.filter(|&count| count <= self.max_vertices)
    }

    /// The side for the experiments that do not vary the size.
    fn fixed_side(&self) -> u32 {
        THESIS_SIDE_PX.min(self.max_side_px)
    }
}
