//! Embeds the picture in a wgpu program of its own, which shows it on a waving flag. The pointer
//! turns inkloop's camera.
//!
//!     cargo run --release --example embed -- scenes/teacup.ron scripts/comic.rhai

use std::sync::Arc;
use std::time::Instant;

use inkloop::{Player, Renderer, Sources, wgpu};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const CLOTH_SIZE: [u32; 2] = [960, 540];
const CLOTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const SKY: wgpu::Color = wgpu::Color {
    r: 0.2,
    g: 0.35,
    b: 0.55,
    a: 1.0,
};
/// A strip of 64 quads. The instance's number is the time in milliseconds, which spares a buffer.
const SHADER: &str = "
    @group(0) @binding(0) var cloth: texture_2d<f32>;
    @group(0) @binding(1) var smoothly: sampler;
    struct Corner { @builtin(position) place: vec4f, @location(0) uv: vec2f, @location(1) light: f32 }

    @vertex fn wave(@builtin(vertex_index) index: u32, @builtin(instance_index) ms: u32) -> Corner {
        let uv = vec2f(f32(index / 2) / 64, f32(index % 2));
        let phase = 9 * uv.x - 0.003 * f32(ms);
        let place = vec2f(1.7, -1.5) * (uv - 0.5) + vec2f(0, 0.12 * uv.x * sin(phase));
        return Corner(vec4f(place, 0, 1), uv, 0.85 + 0.15 * cos(phase));
    }

    @fragment fn shade(in: Corner) -> @location(0) vec4f {
        return vec4f(in.light * textureSample(cloth, smoothly, in.uv).rgb, 1);
    }";

/// All that has to do with inkloop.
pub struct Flag {
    player: Player,
    renderer: Renderer,
    cloth: wgpu::TextureView,
    pipeline: wgpu::RenderPipeline,
    group: wgpu::BindGroup,
}

impl Flag {
    /// `format` is that of the views that the flag is drawn into.
    pub fn new(
        files: &[String],
        device: &wgpu::Device,
        format: wgpu::TextureFormat,
    ) -> Result<Self> {
        let player = Sources::new()
            .files(files)
            .code(r#"camera().orbit(osc("/turn"), 20)"#)
            .open()?;
        let renderer = Renderer::new(device, &device.queue(), CLOTH_FORMAT)?;
        let (cloth, pipeline) = (cloth(device), pipeline(device, format));
        let linear = wgpu::FilterMode::Linear;
        let sampler = wgpu::SamplerDescriptor {
            mag_filter: linear,
            min_filter: linear,
            ..Default::default()
        };
        let entry = |binding: u32, resource| wgpu::BindGroupEntry { binding, resource };
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[
                entry(0, wgpu::BindingResource::TextureView(&cloth)),
                entry(
                    1,
                    wgpu::BindingResource::Sampler(&device.create_sampler(&sampler)),
                ),
            ],
        });
        Ok(Self {
            player,
            renderer,
            cloth,
            pipeline,
            group,
        })
    }

    pub fn draw(
        &mut self,
        device: &wgpu::Device,
        target: &wgpu::TextureView,
        time: f64,
        turn: f64,
    ) -> Result<()> {
        self.player.feed("/turn", &[turn])?;
        let frame = self.player.frame(time, CLOTH_SIZE)?;
        self.renderer.draw(&frame, &self.cloth)?;
        // The queue keeps its order, so this pass reads the finished cloth.
        let mut encoder = device.create_command_encoder(&Default::default());
        let ops = wgpu::Operations {
            load: wgpu::LoadOp::Clear(SKY),
            store: wgpu::StoreOp::Store,
        };
        let color = wgpu::RenderPassColorAttachment {
            view: target,
            depth_slice: None,
            resolve_target: None,
            ops,
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            ..Default::default()
        });
        let ms = (1000.0 * time) as u32;
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.group, &[]);
        pass.draw(0..130, ms..ms + 1);
        drop(pass);
        device.queue().submit([encoder.finish()]);
        Ok(())
    }
}

fn cloth(device: &wgpu::Device) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("cloth"),
        size: wgpu::Extent3d {
            width: CLOTH_SIZE[0],
            height: CLOTH_SIZE[1],
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: CLOTH_FORMAT,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    texture.create_view(&Default::default())
}

fn pipeline(device: &wgpu::Device, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl(SHADER.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source,
    });
    let (entry_point, targets) = (None, &[Some(format.into())]);
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("flag"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point,
            compilation_options: Default::default(),
            targets,
        }),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

/// The window, as any wgpu program has it.
struct Host {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    device: wgpu::Device,
    flag: Flag,
    start: Instant,
    /// In degrees.
    turn: f64,
}

impl Host {
    fn open(event_loop: &ActiveEventLoop) -> Result<Self> {
        let window =
            Arc::new(event_loop.create_window(Window::default_attributes().with_title("A flag"))?);
        let instance = wgpu::Instance::default();
        let surface = instance.create_surface(window.clone())?;
        let options = wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let (device, _) = pollster::block_on(adapter.request_device(&Default::default()))?;
        let mut configuration = surface
            .get_default_config(&adapter, 1, 1)
            .ok_or("the window has no format")?;
        // The cloth holds sRGB values already, which must not be encoded again.
        configuration.format = configuration.format.remove_srgb_suffix();
        let flag = Flag::new(
            &Vec::from_iter(std::env::args().skip(1)),
            &device,
            configuration.format,
        )?;
        let mut host = Self {
            window,
            surface,
            configuration,
            device,
            flag,
            start: Instant::now(),
            turn: 0.0,
        };
        host.fit_to_window();
        Ok(host)
    }

    fn fit_to_window(&mut self) {
        let size = self.window.inner_size();
        (self.configuration.width, self.configuration.height) =
            (size.width.max(1), size.height.max(1));
        self.surface.configure(&self.device, &self.configuration);
    }

    fn redraw(&mut self) -> Result<()> {
        use wgpu::CurrentSurfaceTexture::{Suboptimal, Success};
        self.window.request_redraw();
        if let Success(texture) | Suboptimal(texture) = self.surface.get_current_texture() {
            let view = texture.texture.create_view(&Default::default());
            self.flag.draw(
                &self.device,
                &view,
                self.start.elapsed().as_secs_f64(),
                self.turn,
            )?;
            self.device.queue().present(texture);
        } else {
            self.fit_to_window();
        }
        Ok(())
    }
}

/// `None` until there is a window, and an error once something has failed.
struct App(Result<Option<Host>>);

impl ApplicationHandler for App {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.0 = Host::open(event_loop)
            .map(Some)
            .inspect_err(|_| event_loop.exit());
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Ok(Some(host)) = &mut self.0 else { return };
        match event {
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::Resized(_) => host.fit_to_window(),
            WindowEvent::CursorMoved { position, .. } => host.turn = position.x / 3.0,
            WindowEvent::RedrawRequested => {
                if let Err(error) = host.redraw() {
                    self.0 = Err(error);
                    event_loop.exit();
                }
            }
            _ => {}
        }
    }
}

fn main() -> Result<()> {
    let mut app = App(Ok(None));
    EventLoop::new()?.run_app(&mut app)?;
    app.0.map(drop)
}
