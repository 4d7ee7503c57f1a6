//! The warp of one fixed picture, by the thesis's compute kernels and by our own pass, for the benchmark.

use std::time::{Duration, Instant};

use image::RgbaImage;
use wgpu::util::DeviceExt;

use super::optics::ThrowData;
use super::plate::Studio;
use super::shaders::Pass;
use super::targets;
use super::{Gpu, OFFSCREEN_FORMAT, Pipelines, throwing};
use crate::engine::display::ProjectionWarp;

const TEXT: &str = concat!(
    include_str!("../../../shaders/venue.wgsl"),
    include_str!("../../../shaders/kernels.wgsl")
);

/// The thesis ran each kernel a thousand times.
const MOST_RUNS: u32 = 1024;

#[derive(Clone, Copy)]
pub enum Part {
    Cylinder,
    Sphere,
    Combined,
}

#[derive(Clone, Copy)]
pub enum Kernel {
    /// A row to a thread, and a pixel to a thread.
    ByRow(Part),
    ByPixel(Part),
    /// The pass that the pixel method really runs.
    Filtered,
}

pub struct Kernels {
    studio: Studio,
    throw: ProjectionWarp,
    module: wgpu::ShaderModule,
    source: wgpu::TextureView,
    result: wgpu::TextureView,
}

/// Records a kernel so many times.
type Recorder<'a> = Box<dyn Fn(&mut wgpu::CommandEncoder, u32) + 'a>;

impl Kernels {
    /// The result has the size of `source`. `pipelines` must be for pictures off screen.
    pub fn new(gpu: &Gpu, pipelines: Pipelines, throw: ProjectionWarp, source: &RgbaImage) -> Self {
        use wgpu::TextureUsages as Usage;
        let studio = Studio::new(gpu, pipelines);
        let (width, height) = source.dimensions();
        let descriptor = targets::descriptor(
            [width, height, 1],
            OFFSCREEN_FORMAT,
            1,
            Usage::TEXTURE_BINDING,
        );
        let source = gpu.device.create_texture_with_data(
            &gpu.queue,
            &descriptor,
            Default::default(),
            source,
        );
        let usage = Usage::STORAGE_BINDING | Usage::COPY_SRC;
        let result = targets::texture(gpu, [width, height, 1], OFFSCREEN_FORMAT, 1, usage);
        let module = gpu.module(TEXT);
        let [source, result] =
            [source, result].map(|texture| texture.create_view(&Default::default()));
        Self {
            studio,
            throw,
            module,
            source,
            result,
        }
    }

    /// The mean time of a run, in a batch that takes at least `least`. Recording the batch is not timed.
    pub fn time(&self, kernel: Kernel, least: Duration) -> anyhow::Result<Duration> {
        let (gpu, record) = (&self.studio.gpu, self.recorder(kernel));
        let batch = |runs: u32| {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            record(&mut encoder, runs);
            let (commands, start) = (encoder.finish(), Instant::now());
            gpu.queue.submit([commands]);
            gpu.finish().map(|()| start.elapsed())
        };
        // Some drivers compile a pipeline at its first run.
        batch(1)?;
        let mut runs = 1;
        loop {
            match batch(runs)? {
                time if time >= least || runs >= MOST_RUNS => return Ok(time / runs),
                _ => runs *= 2,
            }
        }
    }

    /// What the kernels so far have left.
    pub fn result(&self) -> anyhow::Result<RgbaImage> {
        targets::read_back(&self.studio.gpu, self.result.texture())
    }

    fn recorder(&self, kernel: Kernel) -> Recorder<'_> {
        match kernel {
            Kernel::ByRow(part) => self.dispatches("by_row", part, [u32::MAX, 64]),
            Kernel::ByPixel(part) => self.dispatches("by_pixel", part, [16, 16]),
            Kernel::Filtered => self.passes(),
        }
    }

    /// A workgroup of the entry point covers `reach` pixels.
    fn dispatches(&self, entry_point: &str, part: Part, reach: [u32; 2]) -> Recorder<'_> {
        use wgpu::BindingResource::TextureView;
        let (gpu, [width, height]) = (&self.studio.gpu, targets::size_of_view(&self.result));
        let pipeline = gpu.kernel(
            &self.module,
            entry_point,
            &[("PART", f64::from(part as u8))],
        );
        let data = gpu.filled(
            &[ThrowData::new(&self.throw, [width, height])],
            wgpu::BufferUsages::UNIFORM,
        );
        let resources = [
            data.as_entire_binding(),
            TextureView(&self.source),
            TextureView(&self.result),
        ];
        let group = gpu.bind(&pipeline.get_bind_group_layout(0), &resources);
        let rows = if matches!(part, Part::Combined) {
            height
        } else {
            height.div_ceil(2)
        };
        Box::new(move |encoder, runs| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &group, &[]);
            (0..runs).for_each(|_| {
                pass.dispatch_workgroups(width.div_ceil(reach[0]), rows.div_ceil(reach[1]), 1)
            });
        })
    }

    fn passes(&self) -> Recorder<'_> {
        let Studio { gpu, pipelines, .. } = &self.studio;
        let job = throwing::job_for(&self.studio, &self.throw, &self.source, &self.result);
        let pipeline = pipelines.variant(gpu, Pass::Throw, throwing::variant_for(&self.throw));
        Box::new(move |encoder, runs| {
            for _ in 0..runs {
                let mut pass = targets::begin_flat(
                    gpu,
                    Pass::Throw,
                    encoder,
                    &self.result,
                    wgpu::LoadOp::Load,
                );
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, &job, &[]);
                pass.draw(0..3, 0..1);
            }
        })
    }
}
