//! Plays a show under an orbiting camera, and times the stages of each frame.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use cpu_time::ProcessTime;
use tempfile::TempDir;

use super::footprint::Footprint;
use super::report::{self, Adapter, Lap, Report};
use super::{Bench, Processor, Until, rocks};
use crate::app::cli::{Failure, Sources};
use crate::engine::pipeline::{self, Frame, FrameMode, Request, Show, State};
use crate::engine::scene::DeformBackend;
use crate::export::trace::{line_time, milliseconds};
use crate::render::gpu::{
    Delivery, Gpu, GpuDeformer, GpuTimings, OFFSCREEN_FORMAT, Pipelines, Renderer, Shaders,
};

/// Frames that are drawn first and not timed: they trace the hatching and compile the shaders.
const WARM_UP_FRAMES: u64 = 5;
/// The camera is turned by this many degrees a frame, on top of whatever the scripts do.
const ORBIT_STEP: f32 = 0.5;
const FPS: f64 = 60.0;

struct Race {
    show: Arc<Show>,
    size: [u32; 2],
    until: Until,
    renderer: Option<Renderer>,
    shaper: Option<Arc<GpuDeformer>>,
    state: State,
    loading: Duration,
    /// Those of the last frame.
    brush_paths: usize,
}

impl Bench {
    pub(super) fn time_stages(&self) -> Result<Report, Failure> {
        let footprint = Footprint::default();
        let mut race = footprint.watching(|| {
            let mut race = self.prepare()?;
            (0..WARM_UP_FRAMES)
                .try_for_each(|number| race.lap(number).map(drop))
                .map(|()| race)
        })?;
        let laps = (WARM_UP_FRAMES..WARM_UP_FRAMES + self.frames)
            .map(|number| race.lap(number).inspect(|_| footprint.sample()))
            .collect::<Result<Vec<Lap>, _>>()?;
        let Show {
            scene, sketches, ..
        } = &*race.show;
        Ok(Report {
            objects: scene.objects.len(),
            triangles: scene
                .objects
                .iter()
                .map(|it| it.part().body.rest().topology.corners.len())
                .sum(),
            marks: sketches.iter().map(|laid| laid.mark_count()).sum(),
            brush_paths: race.brush_paths,
            frames: self.frames,
            size: race.size,
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            threads: rayon::current_num_threads(),
            adapter: race
                .renderer
                .as_ref()
                .map(|renderer| Adapter::of(&renderer.gpu().device)),
            load_ms: milliseconds(race.loading),
            peak_mb: footprint.peak_mb(),
            stages: report::summary(&laps),
        })
    }

    fn prepare(&self) -> Result<Race, Failure> {
        let Sources { files, .. } = &self.sources;
        let quarry = self
            .quarry()
            .context("cannot write the generated mesh to a temporary folder")?;
        let files = files
            .iter()
            .chain(quarry.as_ref().map(|(_, scene)| scene))
            .cloned()
            .collect();
        let start = Instant::now();
        let (session, shaders) = Sources {
            files,
            ..self.sources.clone()
        }
        .open(std::sync::Arc::new(crate::assets::files::Disk))?;
        Ok(Race {
            loading: start.elapsed(),
            show: session.show(),
            size: self.size(),
            until: self.until,
            renderer: if self.until == Until::Gpu {
                renderer(&shaders)?
            } else {
                None
            },
            shaper: (self.deform == Processor::Gpu).then(Arc::default),
            state: State::default(),
            brush_paths: 0,
        })
    }

    /// The rocks' folder and their scene, if any are asked for.
    fn quarry(&self) -> std::io::Result<Option<(TempDir, PathBuf)>> {
        if self.triangles.is_none() && self.objects.is_none() {
            return Ok(None);
        }
        let (folder, triangles) = (
            tempfile::tempdir()?,
            self.triangles.unwrap_or(rocks::USUAL_TRIANGLES),
        );
        rocks::write(folder.path(), triangles, self.objects.unwrap_or(1))
            .map(|scene| Some((folder, scene)))
    }
}

/// As the window has it. Without an adapter, the other stages are still worth timing.
fn renderer(shaders: &Shaders) -> Result<Option<Renderer>, Failure> {
    let Ok(gpu) =
        Gpu::open_timed(&Gpu::instance(), None).inspect_err(|error| eprintln!("warning: {error}"))
    else {
        return Ok(None);
    };
    Ok(Some(Renderer::new(
        &gpu,
        Pipelines::for_live(&gpu, OFFSCREEN_FORMAT, shaders)?,
    )))
}

impl Race {
    fn lap(&mut self, number: u64) -> Result<Lap, Failure> {
        let mut request = Request::of_film(&self.show, number, FPS, self.size);
        request.nudge.orbit.x = ORBIT_STEP * number as f32;
        request.shaper = self
            .shaper
            .clone()
            .map(|shaper| shaper as Arc<dyn DeformBackend>);
        let duty = if self.until == Until::Lines {
            FrameMode::Rehearse
        } else {
            FrameMode::Draw
        };
        let (start, cpu_start) = (Instant::now(), ProcessTime::now());
        let frame = pipeline::work(duty, &self.show, &request, &self.state);
        let mut cpu = cpu_start.elapsed();
        if !frame.faults.is_empty() {
            return Err(frame.faults.into());
        }
        if let Some(cause) = self.shaper.as_ref().and_then(|shaper| shaper.failure()) {
            return Err(anyhow::anyhow!("{cause}").into());
        }
        let mut lap = self.stages_of(&frame);
        if let Some(renderer) = &mut self.renderer {
            let computed = Instant::now();
            renderer.draw_off_screen(
                &frame.drawings(),
                Delivery {
                    frame: number,
                    ..self.size.into()
                },
            );
            let upload = computed.elapsed();
            renderer.gpu().finish()?;
            lap.extend([("upload", upload), ("wait", computed.elapsed() - upload)]);
            // A software rasterizer's threads are at work by now, and the process's clock would count them.
            cpu += upload;
        }
        self.move_on(frame);
        let whole = start.elapsed();
        if let Some(renderer) = &self.renderer {
            lap.extend(renderer.gpu().take_timings()?.into_iter().flat_map(passes));
        }
        lap.extend([("frame", whole), ("cpu", cpu)]);
        Ok(lap)
    }

    fn stages_of(&self, Frame { timings, .. }: &Frame) -> Lap {
        let mut lap = vec![
            ("settings", timings.pose),
            ("paths", timings.paths),
            ("coherence", timings.coherence),
            ("lines", line_time(timings)),
        ];
        if self.until > Until::Lines {
            lap.extend([
                ("hatching", timings.hatching),
                ("sketches", timings.sketches),
                ("strokes", timings.strokes),
            ]);
        }
        lap
    }

    /// It frees the frame and the state before it, which is part of a frame's cost.
    fn move_on(&mut self, frame: Frame) {
        let strands = frame
            .views
            .iter()
            .flat_map(|view| &view.lines)
            .flat_map(|lines| &lines.track.strands);
        self.brush_paths = strands.map(|strand| strand.brush_paths.len()).sum();
        self.state = frame.state;
    }
}

fn passes(
    GpuTimings {
        scene,
        effects,
        screen,
    }: GpuTimings,
) -> [(&'static str, Duration); 4] {
    [
        ("gpu_scene", scene),
        ("gpu_effects", effects),
        ("gpu_screen", screen),
        ("gpu", scene + effects + screen),
    ]
}
