//! `inkloop bench`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};

use super::{DEFAULT_SIZE, Failure, Sources, parse_size, print};
use crate::experiments::{Experiment, Lab};
use crate::export::{self, trace::milliseconds};
use crate::gpu::{Delivery, Gpu, OFFSCREEN_FORMAT, Pipelines, Renderer};
use crate::pipeline::{self, Request, State, Timings};

/// Frames that are drawn first and not timed: they trace the hatching and compile the shaders.
const WARM_UP_FRAMES: u64 = 5;
/// The camera is turned by this many degrees a frame, on top of whatever the scripts do.
const ORBIT_STEP: f32 = 0.5;
const STAGES: [&str; 10] =
    ["settings", "paths", "coherence", "hatching", "sketches", "strokes", "upload", "gpu", "frame", "cpu"];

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
    #[command(flatten)]
    experiments: Experiments,
}

#[derive(Args)]
#[command(next_help_heading = "Curved screens")]
struct Experiments {
    /// Reruns these of Chelliah's experiments instead, or all of them
    #[arg(long, value_name = "NAME", num_args = 0.., value_delimiter = ',', conflicts_with_all = ["files", "code", "shaders", "size", "frames"])]
    experiment: Option<Vec<Experiment>>,
    /// The side of their largest picture
    #[arg(long, value_name = "PIXELS", default_value_t = 4096, requires = "experiment", value_parser = clap::value_parser!(u32).range(128..=4096))]
    largest: u32,
    /// The most vertices in their scenes
    #[arg(long, value_name = "N", default_value_t = 1_000_000, requires = "experiment", value_parser = clap::value_parser!(u32).range(4000..=1_000_000))]
    vertices: u32,
    /// How long each of their figures is measured for
    #[arg(long, value_name = "MS", default_value_t = 1000, requires = "experiment", value_parser = clap::value_parser!(u64).range(..=600_000))]
    patience: u64,
    /// A folder for the pictures of figures 6.4 and 6.5
    #[arg(long, value_name = "DIR", requires = "experiment")]
    pictures: Option<PathBuf>,
}

impl Experiments {
    fn run(&self, chosen: &[Experiment]) -> Result<(), Failure> {
        self.pictures.iter().try_for_each(|folder| export::make_folder_for(&folder.join("figure")))?;
        let lab = Lab {
            gpu: Gpu::open(&Gpu::instance(), None)?,
            largest_side: self.largest,
            most_vertices: self.vertices,
            patience: Duration::from_millis(self.patience),
            folder: self.pictures.clone(),
        };
        let chosen = if chosen.is_empty() { Experiment::value_variants() } else { chosen };
        chosen.iter().try_for_each(|&experiment| print(&lab.run(experiment)?))
    }
}

impl Bench {
    pub fn run(self) -> Result<(), Failure> {
        match &self.experiments.experiment {
            Some(chosen) => self.experiments.run(chosen),
            None => self.time_stages(),
        }
    }

    fn time_stages(self) -> Result<(), Failure> {
        let start = Instant::now();
        let (session, shaders) = self.sources.open()?;
        let (loading, show, size) = (start.elapsed(), session.show(), self.size.unwrap_or(DEFAULT_SIZE));
        let gpu = Gpu::open(&Gpu::instance(), None).inspect_err(|error| eprintln!("warning: {error}")).ok();
        let as_live = |gpu: &Gpu| {
            Pipelines::for_live(gpu, OFFSCREEN_FORMAT, &shaders)
                .map(|pipelines| Renderer::new(gpu, pipelines))
        };
        let mut renderer = gpu.as_ref().map(as_live).transpose()?;
        let (mut state, mut rows) = (State::default(), Vec::new());
        for number in 0..WARM_UP_FRAMES + self.frames {
            let mut request = Request::of_film(&show, number, 60.0, size);
            request.nudge.orbit.x = ORBIT_STEP * number as f32;
            let (start, cpu_start) = (Instant::now(), cpu_time());
            let frame = pipeline::frame(&show, &request, &state);
            let (computed, cpu) = (start.elapsed(), cpu_time() - cpu_start);
            let mut upload = Duration::ZERO;
            if let Some(renderer) = &mut renderer {
                renderer.draw_off_screen(&frame.drawings(), Delivery { frame: number, ..size.into() });
                upload = start.elapsed() - computed;
                renderer.gpu().finish()?;
            }
            let (Timings { pose, paths, coherence, hatching, sketches, strokes }, whole) =
                (frame.timings, start.elapsed());
            rows.push([
                pose,
                paths,
                coherence,
                hatching,
                sketches,
                strokes,
                upload,
                whole - computed - upload,
                whole,
                cpu + upload,
            ]);
            state = frame.state;
        }
        let triangles: usize =
            show.scene.objects.iter().map(|object| object.part().body.rest().topology.corners.len()).sum();
        let adapter = gpu.as_ref().map_or("no adapter".into(), |gpu| gpu.adapter.get_info().name);
        let ([width, height], threads) = (size, rayon::current_num_threads());
        let marks: usize = show.sketches.iter().map(|laid| laid.mark_count()).sum();
        print(&format!(
            "{triangles} triangles and {marks} marks, loaded in {:.0} ms",
            milliseconds(loading)
        ))?;
        print(&format!("{} frames at {width}x{height}, {threads} threads, {adapter}\n", self.frames))?;
        print(&table(&rows[WARM_UP_FRAMES as usize..], gpu.is_some()))
    }
}

/// Of all threads together.
fn cpu_time() -> Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

fn table(rows: &[[Duration; STAGES.len()]], has_gpu: bool) -> String {
    let line = |(column, stage): (usize, &str)| {
        let mut times: Vec<Duration> = rows.iter().map(|row| row[column]).collect();
        times.sort();
        let [median, worst] = [50, 99].map(|percent| milliseconds(times[times.len() * percent / 100]));
        format!("\n{stage:<10} {median:>10.2} {worst:>10.2}")
    };
    let lines: String = STAGES
        .into_iter()
        .enumerate()
        .filter(|&(_, stage)| has_gpu || !matches!(stage, "upload" | "gpu"))
        .map(line)
        .collect();
    format!("{:<10} {:>10} {:>10}{lines}", "stage", "median ms", "99th ms")
}
