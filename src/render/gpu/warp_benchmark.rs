//! Benchmarks the warp of one fixed picture: the compute kernels of Chelliah §5.3.2 against the
//! fragment pass that inkloop uses.

use std::time::{Duration, Instant};

use image::RgbaImage;
use wgpu::BindingResource::TextureView;
use wgpu::TextureUsages;
use wgpu::util::DeviceExt;

use super::context::RenderContext;
use super::projection_data::ScreenProjectionData;
use super::{Gpu, OFFSCREEN_FORMAT, PassKind, Pipelines, targets, warp};
use crate::engine::display::ProjectionWarp;

pub const WGSL: &str = concat!(
    include_str!("../../../shaders/screen_geometry.wgsl"),
    include_str!("../../../shaders/kernels.wgsl")
);

/// The largest batch. The thesis ran each kernel a thousand times.
const MAX_RUNS: u32 = 1024;

/// The part of the conCave screen that a kernel warps. The discriminant is `PART` in `kernels.wgsl`.
#[derive(Clone, Copy)]
pub enum ScreenPart {
    /// The wall and the floor, in the lower half of the picture.
    Cylinder = 0,
    /// The vault, in the upper half of the picture.
    Sphere = 1,
    Combined = 2,
}

/// An implementation of the warp.
#[derive(Clone, Copy)]
pub enum WarpKernel {
    /// A compute kernel with one thread for each row.
    ByRow(ScreenPart),
    /// A compute kernel with one thread for each pixel.
    ByPixel(ScreenPart),
    /// The filtering fragment pass that the pixel method runs.
    Filtered,
}

/// One source picture and one projection, set up to be warped by any kernel.
pub struct WarpBenchmark {
    context: RenderContext,
    projection: ProjectionWarp,
    module: wgpu::ShaderModule,
    source: wgpu::TextureView,
    result: wgpu::TextureView,
}

/// Records the given number of runs of a kernel.
type BatchRecorder<'a> = Box<dyn Fn(&mut wgpu::CommandEncoder, u32) + 'a>;

impl WarpBenchmark {
    /// Uploads `source`, whose size the result will have. `pipelines` must target `OFFSCREEN_FORMAT`.
    pub fn new(
        gpu: &Gpu,
        pipelines: Pipelines,
        projection: ProjectionWarp,
        source: &RgbaImage,
    ) -> Self {
        let (width, height) = source.dimensions();
        let source_usage = TextureUsages::TEXTURE_BINDING;
        let descriptor =
            targets::texture_descriptor([width, height, 1], OFFSCREEN_FORMAT, 1, source_usage);
        let source = gpu.device.create_texture_with_data(
            &gpu.queue,
            &descriptor,
            Default::default(),
            source,
        );
        let result_usage = TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC;
        let result =
            targets::create_target_view(gpu, [width, height], OFFSCREEN_FORMAT, 1, result_usage);
        Self {
            context: RenderContext::new(gpu, pipelines),
            projection,
            module: gpu.shader_module(WGSL),
            source: source.create_view(&Default::default()),
            result,
        }
    }

    /// Measures the mean time of one run, doubling the batch until it takes `min_batch_time`.
    ///
    /// The time to record the commands is left out.
    pub fn time(&self, kernel: WarpKernel, min_batch_time: Duration) -> anyhow::Result<Duration> {
        let gpu = &self.context.gpu;
        let record = self.recorder(kernel);
        let time_batch = |runs: u32| {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            record(&mut encoder, runs);
            let commands = encoder.finish();
            let start = Instant::now();
            gpu.queue.submit([commands]);
            gpu.finish()?;
            anyhow::Ok(start.elapsed())
        };
        // Some drivers compile a pipeline at its first run.
        time_batch(1)?;
        let mut runs = 1;
        loop {
            let time = time_batch(runs)?;
            if time >= min_batch_time || runs >= MAX_RUNS {
                return Ok(time / runs);
            }
            runs *= 2;
        }
    }

    /// Reads back what the kernels have written so far.
    pub fn result(&self) -> anyhow::Result<RgbaImage> {
        targets::read_back(&self.context.gpu, self.result.texture())
    }

    fn recorder(&self, kernel: WarpKernel) -> BatchRecorder<'_> {
        const WHOLE_ROW: u32 = u32::MAX;
        match kernel {
            WarpKernel::ByRow(part) => self.compute_recorder("by_row", part, [WHOLE_ROW, 64]),
            WarpKernel::ByPixel(part) => self.compute_recorder("by_pixel", part, [16, 16]),
            WarpKernel::Filtered => self.fragment_recorder(),
        }
    }

    /// `workgroup_pixels` is the width and height that one workgroup of `entry_point` covers.
    fn compute_recorder(
        &self,
        entry_point: &str,
        part: ScreenPart,
        workgroup_pixels: [u32; 2],
    ) -> BatchRecorder<'_> {
        let gpu = &self.context.gpu;
        let [width, height] = targets::size_of_view(&self.result);
        let constants = [("PART", f64::from(part as u8))];
        let pipeline = gpu.compute_pipeline(&self.module, entry_point, &constants);
        let data = ScreenProjectionData::new(&self.projection, [width, height]);
        let uniforms = gpu.buffer_with(&[data], wgpu::BufferUsages::UNIFORM);
        let resources = [
            uniforms.as_entire_binding(),
            TextureView(&self.source),
            TextureView(&self.result),
        ];
        let group = gpu.bind_group(&pipeline.get_bind_group_layout(0), &resources);

        let row_count = match part {
            ScreenPart::Combined => height,
            ScreenPart::Cylinder | ScreenPart::Sphere => height.div_ceil(2),
        };
        let workgroups_x = width.div_ceil(workgroup_pixels[0]);
        let workgroups_y = row_count.div_ceil(workgroup_pixels[1]);
        Box::new(move |encoder, runs| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &group, &[]);
            for _ in 0..runs {
                pass.dispatch_workgroups(workgroups_x, workgroups_y, 1);
            }
        })
    }

    fn fragment_recorder(&self) -> BatchRecorder<'_> {
        let context = &self.context;
        let gpu = &context.gpu;
        let target = &self.result;
        let group = warp::projection_group(context, &self.projection, &self.source, target);
        let variant = warp::projection_variant(&self.projection);
        let pipeline = context
            .pipelines
            .variant(gpu, PassKind::Projection, variant);
        Box::new(move |encoder, runs| {
            for _ in 0..runs {
                let load = wgpu::LoadOp::Load;
                let mut pass =
                    targets::begin_color_pass(gpu, PassKind::Projection, encoder, target, load);
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, &group, &[]);
                pass.draw(0..3, 0..1);
            }
        })
    }
}
