//! Times render passes by the GPU's own clock.

use std::time::Duration;

use crossbeam_channel::Receiver;
use parking_lot::Mutex;

use super::Gpu;
use super::shaders::Pass;

/// In one picture. A dome in stereo, in the middle of two dissolves, has about a hundred.
const MOST_PASSES: u32 = 512;

/// What a pass is for.
#[derive(Clone, Copy)]
enum Stage {
    Scene,
    Effects,
    Screen,
}

/// Summed over the passes of one picture. The copies that come before a pass are not in it.
#[derive(Clone, Copy, Default)]
pub struct GpuTimings {
    /// Paper, surfaces, page and strokes.
    pub scene: Duration,
    /// The post hook, effects, trails, dissolves and captions.
    pub effects: Duration,
    /// Warps, and the weaving of two eyes.
    pub screen: Duration,
}

pub struct GpuTimer {
    /// Two for each pass: its start and its end.
    stamps: wgpu::QuerySet,
    /// Those of the passes since the last reading.
    stages: Mutex<Vec<Stage>>,
}

impl Stage {
    fn of(pass: Pass) -> Self {
        use Pass::*;
        match pass {
            Sheet | Surface | Solid | Page | Stroke | Depth | Gather => Self::Scene,
            Finish | Trail | Effects | Glass => Self::Effects,
            Rim | Throw | Wall | Warp | Weave => Self::Screen,
        }
    }
}

impl GpuTimer {
    /// `None` unless the device has timestamps.
    pub(super) fn new(device: &wgpu::Device) -> Option<Self> {
        let descriptor = wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: 2 * MOST_PASSES,
        };
        let has_timestamps = device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        has_timestamps.then(|| Self {
            stamps: device.create_query_set(&descriptor),
            stages: Mutex::default(),
        })
    }
}

impl Gpu {
    /// For the descriptor of a render pass that is sure to be submitted.
    pub(super) fn timestamps(&self, pass: Pass) -> Option<wgpu::RenderPassTimestampWrites<'_>> {
        let stopwatch = self.stopwatch.as_ref()?;
        let mut stages = stopwatch.stages.lock();
        let index = Some(stages.len() as u32).filter(|&index| index < MOST_PASSES)?;
        stages.push(Stage::of(pass));
        Some(wgpu::RenderPassTimestampWrites {
            query_set: &stopwatch.stamps,
            beginning_of_pass_write_index: Some(2 * index),
            end_of_pass_write_index: Some(2 * index + 1),
        })
    }

    /// Those of the passes since the last call, which it waits for. `None` without timestamps.
    pub fn take_timings(&self) -> anyhow::Result<Option<GpuTimings>> {
        let Some(stopwatch) = &self.stopwatch else {
            return Ok(None);
        };
        let stages = std::mem::take(&mut *stopwatch.stages.lock());
        let ticks = self.read(&self.copy_ticks(stopwatch, stages.len() as u32))?;
        Ok(Some(self.timings(stages, &ticks)))
    }

    /// Sums the passes of each stage, from the bytes of their timestamps.
    fn timings(&self, stages: Vec<Stage>, bytes: &[u8]) -> GpuTimings {
        let ticks: Vec<[u64; 2]> = bytemuck::pod_collect_to_vec(bytes);
        let mut timings = GpuTimings::default();
        let nanoseconds_a_tick = f64::from(self.queue.get_timestamp_period());
        for (stage, [start, end]) in stages.into_iter().zip(ticks) {
            // A GPU may reset its counter, and a pass then seems to end before it starts.
            let time = Duration::from_nanos(
                (end.saturating_sub(start) as f64 * nanoseconds_a_tick) as u64,
            );
            *match stage {
                Stage::Scene => &mut timings.scene,
                Stage::Effects => &mut timings.effects,
                Stage::Screen => &mut timings.screen,
            } += time;
        }
        timings
    }

    /// Has the GPU copy the timestamps of the first so many `passes` to a buffer that is for reading.
    fn copy_ticks(&self, stopwatch: &GpuTimer, passes: u32) -> wgpu::Buffer {
        use wgpu::BufferUsages as Usage;
        let size = u64::from(2 * passes.max(1) * wgpu::QUERY_SIZE);
        let [resolved, readable] = [Usage::QUERY_RESOLVE | Usage::COPY_SRC, Usage::MAP_READ]
            .map(|usage| self.buffer(size, usage));
        self.record(|encoder| {
            encoder.resolve_query_set(&stopwatch.stamps, 0..2 * passes, &resolved, 0);
            encoder.copy_buffer_to_buffer(&resolved, 0, &readable, 0, size);
        });
        readable
    }
}

/// Times the frames of the live picture. It never waits for the GPU, so each reading is a frame or two old.
#[derive(Default)]
pub struct FrameTimer {
    pending: Option<PendingReading>,
    latest: Option<Duration>,
}

/// The timestamps of one frame, on their way from the GPU.
struct PendingReading {
    stages: Vec<Stage>,
    buffer: wgpu::Buffer,
    is_mapped: Receiver<Result<(), wgpu::BufferAsyncError>>,
}

impl FrameTimer {
    /// Call it after each frame. Returns the GPU's work on a recent one, or `None` without timestamps.
    pub fn end_frame(&mut self, gpu: &Gpu) -> Option<Duration> {
        let stopwatch = gpu.stopwatch.as_ref()?;
        let stages = std::mem::take(&mut *stopwatch.stages.lock());
        _ = gpu.device.poll(wgpu::PollType::Poll);
        if let Some(reading) = self
            .pending
            .take_if(|reading| !reading.is_mapped.is_empty())
            && let Ok(bytes) = reading.buffer.get_mapped_range(..)
        {
            let GpuTimings {
                scene,
                effects,
                screen,
            } = gpu.timings(reading.stages, &bytes);
            // Some drivers offer timestamps, and leave them all at 0.
            self.latest = Some(scene + effects + screen).filter(|total| !total.is_zero());
        }
        if self.pending.is_none() && !stages.is_empty() {
            let buffer = gpu.copy_ticks(stopwatch, stages.len() as u32);
            let (mapped, is_mapped) = crossbeam_channel::bounded(1);
            buffer.map_async(wgpu::MapMode::Read, .., move |result| {
                _ = mapped.send(result)
            });
            self.pending = Some(PendingReading {
                stages,
                buffer,
                is_mapped,
            });
        }
        self.latest
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::drawing::Drawing;
    use crate::render::gpu::{Renderer, Shaders};

    #[test]
    fn the_frame_timer_reads_the_frame_before() {
        let gpu = Gpu::open_timed(&Gpu::instance(), None).unwrap();
        let mut renderer = Renderer::offscreen(&gpu, &Shaders::default()).unwrap();
        let mut timer = FrameTimer::default();
        let readings = [(); 2].map(|()| {
            renderer.draw_off_screen(&[&Drawing::specimen(false)], [64, 64].into());
            let reading = timer.end_frame(&gpu);
            gpu.finish().unwrap();
            reading.is_some()
        });
        assert_eq!(readings, [false, gpu.stopwatch.is_some()]);
    }
}
