//! Rasterizes a `Drawing` with wgpu.

mod bending;
mod choosing;
mod cube;
mod finishing;
mod frame;
mod kernels;
mod layouts;
mod meshes;
mod optics;
mod params;
mod pipelines;
mod plate;
mod recipes;
mod renderer;
mod shaders;
mod shaping;
mod sheets;
mod stopwatch;
mod strokes;
mod surfaces;
mod targets;
mod textures;
mod thinning;
mod throwing;
#[cfg(test)]
mod translation_tests;
pub mod trial;
mod weaving;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use parking_lot::Mutex;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

pub use choosing::AdapterChooser;
pub use kernels::{Kernel, Kernels, Part};
pub use pipelines::Pipelines;
pub use renderer::{Delivery, Renderer};
pub use shaders::{HOOKS, ShaderTexts, Shaders};
pub use shaping::GpuDeformer;
pub use stopwatch::{FrameTimer, GpuTimings};

use stopwatch::GpuTimer;

/// The largest width or height of a picture, in pixels.
pub const MAX_SIDE: u32 = 8192;
/// A picture may be this many times as wide as it is high, or as high as it is wide.
const MAX_ASPECT: u32 = 64;
/// Not an sRGB format: colours are blended as they are stored.
pub const OFFSCREEN_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

pub const NO_ADAPTER: &str = "no graphics adapter was found; without a GPU, install Mesa's software Vulkan (mesa-vulkan-drivers)";

/// The size itself, or why no picture can have it.
pub fn checked_size([width, height]: [u32; 2]) -> Result<[u32; 2], String> {
    if !(1..=MAX_SIDE).contains(&width) || !(1..=MAX_SIDE).contains(&height) {
        Err(format!("each side must be 1 to {MAX_SIDE}"))
    } else if width.max(height) > MAX_ASPECT * width.min(height) {
        Err(format!(
            "one side may be at most {MAX_ASPECT} times the other"
        ))
    } else {
        Ok([width, height])
    }
}

#[derive(Clone)]
pub struct Gpu {
    /// `None` if the device is another program's.
    pub adapter: Option<wgpu::Adapter>,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The first error that nothing caught, since one was last taken.
    error: Arc<Mutex<Option<String>>>,
    is_lost: Arc<AtomicBool>,
    stopwatch: Option<Arc<GpuTimer>>,
}

impl Gpu {
    pub fn instance() -> wgpu::Instance {
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
    }

    pub fn open(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
    ) -> anyhow::Result<Self> {
        Self::open_with(instance, surface, wgpu::Features::empty())
    }

    /// One that times its passes, if the adapter has timestamps.
    pub fn open_timed(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
    ) -> anyhow::Result<Self> {
        let gpu = Self::open_with(instance, surface, wgpu::Features::TIMESTAMP_QUERY)?;
        Ok(Self {
            stopwatch: GpuTimer::new(&gpu.device).map(Arc::new),
            ..gpu
        })
    }

    /// The same device for another thread, whose passes must not count as a frame's.
    pub fn untimed(&self) -> Self {
        Self {
            stopwatch: None,
            ..self.clone()
        }
    }

    /// A device whose handlers are another program's, so that only [`Self::catching`] sees its errors.
    pub fn borrowed(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            adapter: None,
            device: device.clone(),
            queue: queue.clone(),
            error: Arc::default(),
            is_lost: Arc::default(),
            stopwatch: None,
        }
    }

    /// The device gets those of the `wanted` features that the adapter has.
    fn open_with(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
        wanted: wgpu::Features,
    ) -> anyhow::Result<Self> {
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions {
            power_preference,
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options)).context(NO_ADAPTER)?;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: wanted & adapter.features(),
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .context("cannot open the graphics adapter")?;
        let gpu = Self {
            adapter: Some(adapter),
            ..Self::borrowed(&device, &queue)
        };
        let (slot, flag) = (gpu.error.clone(), gpu.is_lost.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            slot.lock().get_or_insert_with(|| error.to_string());
        }));
        device.set_device_lost_callback(move |_, _| flag.store(true, Ordering::SeqCst));
        Ok(gpu)
    }

    /// Nothing more can then be drawn, and another must be opened.
    pub fn is_lost(&self) -> bool {
        // wgpu only tells of it while it is polled.
        _ = self.device.poll(wgpu::PollType::Poll);
        self.is_lost.load(Ordering::SeqCst)
    }

    pub fn is_software(&self) -> bool {
        self.device.adapter_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Waits until all that was submitted is drawn.
    pub fn finish(&self) -> anyhow::Result<()> {
        self.device
            .poll(wgpu::PollType::wait_indefinitely())
            .context("the GPU stopped answering")?;
        self.check()
    }

    pub fn check(&self) -> anyhow::Result<()> {
        match self.error.lock().take() {
            Some(error) => anyhow::bail!("the GPU could not draw: {error}"),
            None => Ok(()),
        }
    }

    /// The result of `work`, or the first error that it caused on this thread.
    pub fn catching<T>(&self, work: impl FnOnce() -> T) -> Result<T, wgpu::Error> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes =
            [Internal, Validation, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let result = work();
        // All must be popped, and the innermost first.
        let errors: Vec<_> = scopes
            .into_iter()
            .rev()
            .filter_map(|scope| pollster::block_on(scope.pop()))
            .collect();
        errors.into_iter().next().map_or(Ok(result), Err)
    }

    /// Waits until all that was submitted is done, and gives the bytes of a buffer that is for reading.
    fn read(&self, buffer: &wgpu::Buffer) -> anyhow::Result<wgpu::BufferView> {
        let (mapped, is_mapped) = crossbeam_channel::bounded(1);
        buffer.map_async(wgpu::MapMode::Read, .., move |result| {
            _ = mapped.send(result)
        });
        self.finish()?;
        is_mapped.recv()?.context("cannot read back from the GPU")?;
        Ok(buffer.get_mapped_range(..)?)
    }

    fn bind(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: &[wgpu::BindingResource],
    ) -> wgpu::BindGroup {
        let entries: Vec<wgpu::BindGroupEntry> = resources
            .iter()
            .zip(0..)
            .map(|(resource, binding)| wgpu::BindGroupEntry {
                binding,
                resource: resource.clone(),
            })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }

    fn module(&self, text: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(text.into());
        self.device
            .create_shader_module(wgpu::ShaderModuleDescriptor {
                label: None,
                source,
            })
    }

    fn kernel(
        &self,
        module: &wgpu::ShaderModule,
        name: &str,
        constants: &[(&str, f64)],
    ) -> wgpu::ComputePipeline {
        self.device
            .create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(name),
                layout: None,
                module,
                entry_point: Some(name),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants,
                    ..Default::default()
                },
                cache: None,
            })
    }

    /// Submits what `commands` records.
    fn record(&self, commands: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        commands(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }

    fn filled<T: bytemuck::Pod>(&self, items: &[T], usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(items),
            usage,
        })
    }

    fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }
}

/// A buffer that is written anew on every frame, and grows as needed.
struct Stream {
    buffer: wgpu::Buffer,
}

impl Stream {
    fn new(gpu: &Gpu, usage: wgpu::BufferUsages) -> Self {
        Self {
            buffer: gpu.buffer(4096, usage),
        }
    }

    fn storage(gpu: &Gpu) -> Self {
        Self::new(gpu, wgpu::BufferUsages::STORAGE)
    }

    fn binding(&self) -> wgpu::BindingResource<'_> {
        self.buffer.as_entire_binding()
    }

    fn write<T: bytemuck::Pod>(&mut self, gpu: &Gpu, items: &[T]) {
        let size = size_of_val(items) as u64;
        if size > self.buffer.size() {
            let roomy = size
                .next_power_of_two()
                .min(gpu.device.limits().max_storage_buffer_binding_size & !3);
            self.buffer = gpu.buffer(roomy.max(size), self.buffer.usage());
        }
        gpu.queue
            .write_buffer(&self.buffer, 0, bytemuck::cast_slice(items));
    }
}
