//! Times render passes with GPU timestamp queries.

use std::time::Duration;

use crossbeam_channel::Receiver;
use parking_lot::Mutex;
use wgpu::BufferUsages;

use super::{Gpu, PassKind};

/// The most passes that are timed in one picture. A stereo picture for a dome screen has about a
/// hundred passes while two dissolves (cross-fades) overlap.
const MAX_TIMED_PASSES: u32 = 512;

/// The field of [`GpuTimings`] that a pass counts towards.
#[derive(Clone, Copy)]
enum TimingCategory {
    Scene,
    Effects,
    Screen,
}

impl TimingCategory {
    fn of(kind: PassKind) -> Self {
        use PassKind::*;
        match kind {
            PaperBake | Surface | Decal | Translucent | Page | Stroke | Depth | CubemapResample
            | Guide | GuideResample | Paint => Self::Scene,
            PostHook | Trail | Effects | Overlay => Self::Effects,
            ScreenMask | Projection | MeshProjection | Warp | StereoComposite => Self::Screen,
        }
    }
}

/// The GPU's time in the render passes of one picture. Uploads and copies are not included.
#[derive(Clone, Copy, Default)]
pub struct GpuTimings {
    /// Paper, surfaces, page and strokes.
    pub scene: Duration,
    /// The user's post-processing shader (the post hook), effects, trails, dissolves and captions.
    pub effects: Duration,
    /// Warps, and the stereo composite.
    pub screen: Duration,
}

/// The timestamp queries of one device.
pub struct GpuTimer {
    /// Two queries for each pass: its start and its end.
    queries: wgpu::QuerySet,
    /// The category of each pass since the last reading.
    passes: Mutex<Vec<TimingCategory>>,
}

impl GpuTimer {
    /// Returns `None` if the device has no timestamp queries.
    pub(super) fn new(device: &wgpu::Device) -> Option<Self> {
        if !device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return None;
        }
        let queries = device.create_query_set(&wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: 2 * MAX_TIMED_PASSES,
        });
        Some(Self {
            queries,
            passes: Mutex::default(),
        })
    }

    /// Returns the passes since the last reading, and frees their queries for reuse.
    fn take_passes(&self) -> Vec<TimingCategory> {
        std::mem::take(&mut *self.passes.lock())
    }

    /// Submits a copy of the first `pass_count` passes' timestamps, to a buffer that can be mapped.
    fn resolve(&self, gpu: &Gpu, pass_count: u32) -> wgpu::Buffer {
        let size = u64::from(2 * pass_count.max(1) * wgpu::QUERY_SIZE);
        let resolved = gpu.empty_buffer(size, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
        let readable = gpu.empty_buffer(size, BufferUsages::MAP_READ);
        gpu.submit(|encoder| {
            encoder.resolve_query_set(&self.queries, 0..2 * pass_count, &resolved, 0);
            encoder.copy_buffer_to_buffer(&resolved, 0, &readable, 0, size);
        });
        readable
    }
}

impl GpuTimings {
    /// Sums the durations of `passes` by category, from the bytes of their resolved timestamps.
    fn from_timestamps(gpu: &Gpu, passes: Vec<TimingCategory>, bytes: &[u8]) -> Self {
        let timestamps: Vec<[u64; 2]> = bytemuck::pod_collect_to_vec(bytes);
        let nanoseconds_per_tick = f64::from(gpu.queue.get_timestamp_period());
        let mut timings = Self::default();
        for (category, [start, end]) in passes.into_iter().zip(timestamps) {
            // A GPU may reset its counter, and a pass then seems to end before it starts.
            let ticks = end.saturating_sub(start);
            let duration = Duration::from_nanos((ticks as f64 * nanoseconds_per_tick) as u64);
            match category {
                TimingCategory::Scene => timings.scene += duration,
                TimingCategory::Effects => timings.effects += duration,
                TimingCategory::Screen => timings.screen += duration,
            }
        }
        timings
    }
}

impl Gpu {
    /// Reserves two queries for a render pass, which the caller must then submit.
    pub(super) fn timestamp_writes(
        &self,
        kind: PassKind,
    ) -> Option<wgpu::RenderPassTimestampWrites<'_>> {
        let timer = self.timer.as_ref()?;
        let mut passes = timer.passes.lock();
        let index = passes.len() as u32;
        if index >= MAX_TIMED_PASSES {
            return None;
        }
        passes.push(TimingCategory::of(kind));
        Some(wgpu::RenderPassTimestampWrites {
            query_set: &timer.queries,
            beginning_of_pass_write_index: Some(2 * index),
            end_of_pass_write_index: Some(2 * index + 1),
        })
    }

    /// Waits for the passes since the last call, and returns their times. `None` on an untimed device.
    pub fn take_timings(&self) -> anyhow::Result<Option<GpuTimings>> {
        let Some(timer) = &self.timer else {
            return Ok(None);
        };
        let passes = timer.take_passes();
        let buffer = timer.resolve(self, passes.len() as u32);
        let bytes = self.read_buffer(&buffer)?;
        Ok(Some(GpuTimings::from_timestamps(self, passes, &bytes)))
    }
}

/// Times live frames without waiting for the GPU, so each reading is a frame or two old.
#[derive(Default)]
pub struct FrameTimer {
    pending: Option<PendingReading>,
    latest: Option<Duration>,
}

/// The timestamps of one frame, in a buffer that is being mapped.
struct PendingReading {
    passes: Vec<TimingCategory>,
    buffer: wgpu::Buffer,
    map_result: Receiver<Result<(), wgpu::BufferAsyncError>>,
}

impl FrameTimer {
    /// Returns the GPU's time for a recent frame, if one is known. Call it after each frame.
    pub fn end_frame(&mut self, gpu: &Gpu) -> Option<Duration> {
        let timer = gpu.timer.as_ref()?;
        let passes = timer.take_passes();
        _ = gpu.device.poll(wgpu::PollType::Poll);
        self.finish_reading(gpu);
        if self.pending.is_none() && !passes.is_empty() {
            let buffer = timer.resolve(gpu, passes.len() as u32);
            let (sender, map_result) = crossbeam_channel::bounded(1);
            buffer.map_async(wgpu::MapMode::Read, .., move |result| {
                _ = sender.send(result)
            });
            self.pending = Some(PendingReading {
                passes,
                buffer,
                map_result,
            });
        }
        self.latest
    }

    /// Updates `latest` from the pending reading, if that has arrived.
    fn finish_reading(&mut self, gpu: &Gpu) {
        let has_arrived = |reading: &mut PendingReading| !reading.map_result.is_empty();
        if let Some(reading) = self.pending.take_if(has_arrived)
            && let Ok(bytes) = reading.buffer.get_mapped_range(..)
        {
            let timings = GpuTimings::from_timestamps(gpu, reading.passes, &bytes);
            let total = timings.scene + timings.effects + timings.screen;
            // Some drivers offer timestamps, but leave them all at 0.
            self.latest = (!total.is_zero()).then_some(total);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::drawing::Drawing;
    use crate::render::gpu::{GpuRenderer, Shaders};

    #[test]
    fn the_frame_timer_reads_the_frame_before() {
        let gpu = Gpu::open_timed(&Gpu::instance(), None).unwrap();
        let mut renderer = GpuRenderer::offscreen(&gpu, &Shaders::default()).unwrap();
        let mut timer = FrameTimer::default();
        let readings = [(); 2].map(|()| {
            renderer.draw_off_screen(&[&Drawing::specimen(false)], [64, 64].into());
            let reading = timer.end_frame(&gpu);
            gpu.finish().unwrap();
            reading.is_some()
        });
        assert_eq!(readings, [false, gpu.timer.is_some()]);
    }
}
