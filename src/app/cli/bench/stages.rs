//! The plain `inkloop bench`: plays a show under a moving camera, and times each frame's stages.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use cpu_time::ProcessTime;
use tempfile::TempDir;

use super::memory::PeakMemory;
use super::report::{self, AdapterSummary, BenchReport, StageTimes};
use super::{BenchArgs, LastStage, Processor, rocks, town};
use crate::app::cli::CliError;
use crate::assets::files::Disk;
use crate::engine::pipeline::{self, FrameMode, FrameOutput, FrameState, Request, Show, Timings};
use crate::engine::scene::{DeformBackend, SceneObject};
use crate::export::trace::{line_time, milliseconds};
use crate::render::gpu::{
    Gpu, GpuDeformer, GpuRenderer, GpuTimings, OFFSCREEN_FORMAT, OutputParams, Pipelines, Shaders,
};

/// The frames that are drawn first and not timed: they trace the hatching and compile the shaders.
const WARM_UP_FRAMES: u64 = 5;
/// How far the camera orbits in each frame, on top of whatever the scripts do.
const ORBIT_DEGREES_PER_FRAME: f32 = 0.5;
const FPS: f64 = 60.0;

/// A loaded show, and the state that its timed frames carry along.
struct BenchRun {
    show: Arc<Show>,
    size: [u32; 2],
    last_stage: LastStage,
    /// Whether every frame lays all its hatching. In the window only the first does.
    offline: bool,
    orbit_degrees_per_frame: f32,
    renderer: Option<GpuRenderer>,
    deformer: Option<Arc<GpuDeformer>>,
    state: FrameState,
    load_time: Duration,
    /// The number of brush paths in the latest frame.
    brush_path_count: usize,
}

/// A generated scene on disk. Its files are deleted when it is dropped.
struct GeneratedScene {
    path: PathBuf,
    _folder: TempDir,
}

impl BenchArgs {
    pub(super) fn time_stages(&self) -> Result<BenchReport, CliError> {
        let memory = PeakMemory::default();
        let mut run = memory.sample_during(|| self.load_and_warm_up())?;
        let mut frame_times = Vec::new();
        for number in WARM_UP_FRAMES..WARM_UP_FRAMES + self.frames {
            frame_times.push(run.time_frame(number)?);
            memory.sample();
        }

        let objects = &run.show.scene.objects;
        let triangle_count =
            |object: &SceneObject| object.part().mesh.rest().topology.corners.len();
        let sketches = run.show.sketches.iter();
        let renderer = run.renderer.as_ref();
        Ok(BenchReport {
            objects: objects.len(),
            triangles: objects.iter().map(triangle_count).sum(),
            marks: sketches.map(|sketch| sketch.mark_count()).sum(),
            brush_paths: run.brush_path_count,
            frames: self.frames,
            size: run.size,
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            threads: rayon::current_num_threads(),
            adapter: renderer.map(|renderer| AdapterSummary::of(&renderer.gpu().device)),
            load_ms: milliseconds(run.load_time),
            peak_mb: memory.peak_mb(),
            stages: report::percentiles_by_stage(&frame_times),
        })
    }

    fn load_and_warm_up(&self) -> Result<BenchRun, CliError> {
        let mut run = self.load()?;
        for number in 0..WARM_UP_FRAMES {
            run.time_frame(number)?;
        }
        Ok(run)
    }

    fn load(&self) -> Result<BenchRun, CliError> {
        let generated = self
            .generate_scene()
            .context("cannot write the generated mesh to a temporary folder")?;
        let mut sources = self.sources.clone();
        if let Some(generated) = &generated {
            sources.files.push(generated.path.clone());
        }
        let start = Instant::now();
        let (session, shaders) = sources.open(Arc::new(Disk))?;
        let load_time = start.elapsed();

        let renderer = if self.until == LastStage::Gpu {
            open_timed_renderer(&shaders)?
        } else {
            None
        };
        let orbit_degrees_per_frame = if self.street {
            0.0
        } else {
            ORBIT_DEGREES_PER_FRAME
        };
        Ok(BenchRun {
            show: session.show(),
            size: self.size(),
            last_stage: self.until,
            offline: self.offline,
            orbit_degrees_per_frame,
            renderer,
            deformer: (self.deform == Processor::Gpu).then(Arc::default),
            state: FrameState::default(),
            load_time,
            brush_path_count: 0,
        })
    }

    /// Writes the town, the shape or the rocks that the flags ask for.
    fn generate_scene(&self) -> std::io::Result<Option<GeneratedScene>> {
        let has_rocks = self.triangles.is_some() || self.objects.is_some();
        if self.town.is_none() && self.shape.is_none() && !has_rocks {
            return Ok(None);
        }
        let folder = tempfile::tempdir()?;
        let path = if let Some(tile_count) = self.town {
            town::write(folder.path(), tile_count, self.street)?
        } else if let Some(shape) = self.shape {
            shape.write(folder.path())?
        } else {
            let triangles = self.triangles.unwrap_or(rocks::DEFAULT_TRIANGLES);
            rocks::write(folder.path(), triangles, self.objects.unwrap_or(1))?
        };
        Ok(Some(GeneratedScene {
            path,
            _folder: folder,
        }))
    }
}

/// A renderer that is set up like the window's. Without an adapter it warns and returns `None`,
/// since the other stages are still worth timing.
fn open_timed_renderer(shaders: &Shaders) -> Result<Option<GpuRenderer>, CliError> {
    let gpu = match Gpu::open_timed(&Gpu::instance(), None) {
        Ok(gpu) => gpu,
        Err(error) => {
            eprintln!("warning: {error}");
            return Ok(None);
        }
    };
    let pipelines = Pipelines::for_live(&gpu, OFFSCREEN_FORMAT, shaders)?;
    Ok(Some(GpuRenderer::new(&gpu, pipelines)))
}

fn gpu_stage_times(timings: &GpuTimings) -> [(&'static str, Duration); 4] {
    [
        ("gpu_scene", timings.scene),
        ("gpu_effects", timings.effects),
        ("gpu_screen", timings.screen),
        ("gpu", timings.scene + timings.effects + timings.screen),
    ]
}

impl BenchRun {
    fn request(&self, number: u64) -> Request {
        let mut request = Request::of_film(&self.show, number, FPS, self.size);
        request.camera_offset.orbit.x = self.orbit_degrees_per_frame * number as f32;
        request.deform_backend = self
            .deformer
            .clone()
            .map(|deformer| deformer as Arc<dyn DeformBackend>);
        request
    }

    fn time_frame(&mut self, number: u64) -> Result<StageTimes, CliError> {
        let request = self.request(number);
        let mode = if self.last_stage == LastStage::Lines {
            FrameMode::Rehearse
        } else if number == 0 || self.offline {
            FrameMode::Draw
        } else {
            FrameMode::Live
        };
        let start = Instant::now();
        let cpu_start = ProcessTime::now();
        let frame = pipeline::compute_frame(mode, &self.show, &request, &self.state);
        let mut cpu_time = cpu_start.elapsed();
        if !frame.errors.is_empty() {
            return Err(frame.errors.into());
        }
        if let Some(deformer) = &self.deformer
            && let Some(cause) = deformer.failure()
        {
            return Err(anyhow::anyhow!("{cause}").into());
        }

        let mut times = self.cpu_stage_times(&frame.timings);
        if let Some(renderer) = &mut self.renderer {
            let upload_start = Instant::now();
            let delivery = OutputParams {
                frame: number,
                ..self.size.into()
            };
            renderer.draw_off_screen(&frame.drawings(), delivery);
            let upload = upload_start.elapsed();
            renderer.gpu().finish()?;
            let wait = upload_start.elapsed() - upload;
            times.extend([("upload", upload), ("wait", wait)]);
            // The upload counts by the wall clock. A software rasterizer's threads are at work by
            // now, and the process's clock would count them too.
            cpu_time += upload;
        }
        self.finish_frame(frame);
        let frame_time = start.elapsed();

        if let Some(renderer) = &self.renderer
            && let Some(timings) = renderer.gpu().take_timings()?
        {
            times.extend(gpu_stage_times(&timings));
        }
        times.extend([("frame", frame_time), ("cpu", cpu_time)]);
        Ok(times)
    }

    fn cpu_stage_times(&self, timings: &Timings) -> StageTimes {
        let mut times = vec![
            ("settings", timings.pose),
            ("paths", timings.paths),
            ("coherence", timings.coherence),
            ("lines", line_time(timings)),
        ];
        if self.last_stage > LastStage::Lines {
            times.extend([
                ("simplify", timings.simplify),
                ("hatching", timings.hatching),
                ("sketches", timings.sketches),
                ("strokes", timings.strokes),
            ]);
        }
        times
    }

    /// Keeps the frame's state, and frees the frame and the previous state. Freeing them is part of
    /// a frame's cost.
    fn finish_frame(&mut self, frame: FrameOutput) {
        self.brush_path_count = frame
            .views
            .iter()
            .flat_map(|view| &view.lines)
            .flat_map(|lines| &lines.track.patterned_paths)
            .map(|strand| strand.brush_paths.len())
            .sum();
        self.state = frame.state;
    }
}
