//! Times render passes by the GPU's own clock.

use std::time::Duration;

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

pub struct Stopwatch {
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

impl Stopwatch {
    /// `None` unless the device has timestamps.
    pub(super) fn new(device: &wgpu::Device) -> Option<Self> {
        let descriptor =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 * MOST_PASSES };
        let has_timestamps = device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        has_timestamps
            .then(|| Self { stamps: device.create_query_set(&descriptor), stages: Mutex::default() })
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
        let Some(stopwatch) = &self.stopwatch else { return Ok(None) };
        let stages = std::mem::take(&mut *stopwatch.stages.lock());
        let (ticks, mut timings) = (self.ticks(stopwatch, stages.len() as u32)?, GpuTimings::default());
        let nanoseconds_a_tick = f64::from(self.queue.get_timestamp_period());
        for (stage, [start, end]) in stages.into_iter().zip(ticks) {
            // A GPU may reset its counter, and a pass then seems to end before it starts.
            let time = Duration::from_nanos((end.saturating_sub(start) as f64 * nanoseconds_a_tick) as u64);
            *match stage {
                Stage::Scene => &mut timings.scene,
                Stage::Effects => &mut timings.effects,
                Stage::Screen => &mut timings.screen,
            } += time;
        }
        Ok(Some(timings))
    }

    fn ticks(&self, stopwatch: &Stopwatch, passes: u32) -> anyhow::Result<Vec<[u64; 2]>> {
        use wgpu::BufferUsages as Usage;
        let size = u64::from(2 * passes.max(1) * wgpu::QUERY_SIZE);
        let [resolved, readable] =
            [Usage::QUERY_RESOLVE | Usage::COPY_SRC, Usage::MAP_READ].map(|usage| self.buffer(size, usage));
        self.record(|encoder| {
            encoder.resolve_query_set(&stopwatch.stamps, 0..2 * passes, &resolved, 0);
            encoder.copy_buffer_to_buffer(&resolved, 0, &readable, 0, size);
        });
        Ok(bytemuck::pod_collect_to_vec(&self.read(&readable)?))
    }
}
