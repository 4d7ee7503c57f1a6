//! The wgpu device and queue, with error handling and shorthands for creating resources.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use parking_lot::Mutex;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

use super::timer::GpuTimer;

/// The error message for a machine on which wgpu finds no adapter.
pub const NO_ADAPTER: &str = "no graphics adapter was found; without a GPU, install Mesa's software Vulkan (mesa-vulkan-drivers)";

/// An open graphics device. Clones share the device and its error state.
#[derive(Clone)]
pub struct Gpu {
    /// `None` if the device belongs to a program that embeds inkloop.
    pub adapter: Option<wgpu::Adapter>,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The first uncaptured error since the last [`Self::check`].
    uncaptured_error: Arc<Mutex<Option<String>>>,
    is_lost: Arc<AtomicBool>,
    /// `None` if render passes are not timed.
    pub(super) timer: Option<Arc<GpuTimer>>,
}

impl Gpu {
    /// Creates a wgpu instance that follows the `WGPU_*` environment variables.
    pub fn instance() -> wgpu::Instance {
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
    }

    /// Opens the preferred adapter among those that can present to `surface`.
    pub fn open(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
    ) -> anyhow::Result<Self> {
        Self::open_with(instance, surface, wgpu::Features::empty())
    }

    /// Opens a device that times its render passes, if the adapter has timestamp queries.
    pub fn open_timed(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
    ) -> anyhow::Result<Self> {
        let mut gpu = Self::open_with(instance, surface, wgpu::Features::TIMESTAMP_QUERY)?;
        gpu.timer = GpuTimer::new(&gpu.device).map(Arc::new);
        Ok(gpu)
    }

    /// Shares the device with another thread, whose passes must not count towards a frame's time.
    pub fn untimed(&self) -> Self {
        Self {
            timer: None,
            ..self.clone()
        }
    }

    /// Wraps another program's device.
    ///
    /// That program keeps its error handlers, so only [`Self::catch_errors`] sees errors.
    pub fn borrowed(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            adapter: None,
            device: device.clone(),
            queue: queue.clone(),
            uncaptured_error: Arc::default(),
            is_lost: Arc::default(),
            timer: None,
        }
    }

    /// Opens a device with as many of the `optional_features` as the adapter has.
    fn open_with(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface>,
        optional_features: wgpu::Features,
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
            required_features: optional_features & adapter.features(),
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

        let first_error = gpu.uncaptured_error.clone();
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            first_error.lock().get_or_insert_with(|| error.to_string());
        }));
        let is_lost = gpu.is_lost.clone();
        device.set_device_lost_callback(move |_, _| is_lost.store(true, Ordering::SeqCst));
        Ok(gpu)
    }

    /// Whether the device is lost. A lost device draws nothing, so the caller must open a new one.
    pub fn is_lost(&self) -> bool {
        // wgpu only runs the callback while the device is being polled.
        _ = self.device.poll(wgpu::PollType::Poll);
        self.is_lost.load(Ordering::SeqCst)
    }

    /// Whether the adapter is a software rasterizer, such as lavapipe.
    pub fn is_software(&self) -> bool {
        self.device.adapter_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Waits for all submitted work, and then reports any uncaptured error.
    pub fn finish(&self) -> anyhow::Result<()> {
        self.device
            .poll(wgpu::PollType::wait_indefinitely())
            .context("the GPU stopped answering")?;
        self.check()
    }

    /// Reports and clears the first uncaptured error, without waiting for the GPU.
    pub fn check(&self) -> anyhow::Result<()> {
        match self.uncaptured_error.lock().take() {
            Some(error) => anyhow::bail!("the GPU could not draw: {error}"),
            None => Ok(()),
        }
    }

    /// Runs `work` in wgpu error scopes, and returns the first error that it caused on this thread.
    pub fn catch_errors<T>(&self, work: impl FnOnce() -> T) -> Result<T, wgpu::Error> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes =
            [Internal, Validation, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let result = work();

        // Every scope must be popped, innermost first, even after one has given an error.
        let mut first_error = None;
        for scope in scopes.into_iter().rev() {
            let error = pollster::block_on(scope.pop());
            first_error = first_error.or(error);
        }
        match first_error {
            Some(error) => Err(error),
            None => Ok(result),
        }
    }

    /// Waits for all submitted work, and maps a `MAP_READ` buffer.
    pub(super) fn read_buffer(&self, buffer: &wgpu::Buffer) -> anyhow::Result<wgpu::BufferView> {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        buffer.map_async(wgpu::MapMode::Read, .., move |result| {
            _ = sender.send(result)
        });
        self.finish()?;
        receiver.recv()?.context("cannot read back from the GPU")?;
        Ok(buffer.get_mapped_range(..)?)
    }

    /// Creates a bind group that has `resources` at bindings 0, 1, 2 and so on.
    pub(super) fn bind_group(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: &[wgpu::BindingResource],
    ) -> wgpu::BindGroup {
        let entries: Vec<wgpu::BindGroupEntry> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry {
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

    pub(super) fn shader_module(&self, wgsl: &str) -> wgpu::ShaderModule {
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(wgsl.into()),
        };
        self.device.create_shader_module(descriptor)
    }

    /// Creates a compute pipeline with an automatic layout. `constants` set its WGSL overrides.
    pub(super) fn compute_pipeline(
        &self,
        module: &wgpu::ShaderModule,
        entry_point: &str,
        constants: &[(&str, f64)],
    ) -> wgpu::ComputePipeline {
        let descriptor = wgpu::ComputePipelineDescriptor {
            label: Some(entry_point),
            layout: None,
            module,
            entry_point: Some(entry_point),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants,
                ..Default::default()
            },
            cache: None,
        };
        self.device.create_compute_pipeline(&descriptor)
    }

    /// Submits the commands that `record` writes to a new encoder.
    pub(super) fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }

    /// Creates a buffer that holds `items`.
    pub(super) fn buffer_with<T: bytemuck::Pod>(
        &self,
        items: &[T],
        usage: wgpu::BufferUsages,
    ) -> wgpu::Buffer {
        self.device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(items),
            usage,
        })
    }

    /// Creates a zeroed buffer that can be written or copied to.
    pub(super) fn empty_buffer(&self, size_bytes: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size_bytes,
            usage: usage | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }
}

/// A buffer that is rewritten on every frame, and grows as needed.
pub struct StreamBuffer {
    pub buffer: wgpu::Buffer,
}

impl StreamBuffer {
    const INITIAL_BYTES: u64 = 4096;

    pub fn new(gpu: &Gpu, usage: wgpu::BufferUsages) -> Self {
        Self {
            buffer: gpu.empty_buffer(Self::INITIAL_BYTES, usage),
        }
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        self.buffer.as_entire_binding()
    }

    /// Replaces the contents. Growing replaces the buffer, so make bind groups after writing.
    pub fn write<T: bytemuck::Pod>(&mut self, gpu: &Gpu, items: &[T]) {
        let needed_bytes = size_of_val(items) as u64;
        if needed_bytes > self.buffer.size() {
            // The size of a storage binding must be a multiple of 4.
            let max_bytes = gpu.device.limits().max_storage_buffer_binding_size & !3;
            let capacity = needed_bytes.next_power_of_two().min(max_bytes);
            self.buffer = gpu.empty_buffer(capacity.max(needed_bytes), self.buffer.usage());
        }
        gpu.queue
            .write_buffer(&self.buffer, 0, bytemuck::cast_slice(items));
    }
}
