//! The textures that pictures are drawn into, and reading one back.

use image::RgbaImage;

use super::shaders::Pass;
use super::{Gpu, Pipelines};

pub const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

/// Things of one size each, kept for as long as pictures keep asking for them.
pub struct Pool<T>(Vec<(Slot, u32, T)>);

/// A size, and a number to tell apart those that are needed at once.
type Slot = ([u32; 2], usize);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Pool<T> {
    pub fn get(&mut self, slot: Slot, make: impl FnOnce() -> T) -> &mut T {
        let index = self
            .0
            .iter()
            .position(|(known, ..)| *known == slot)
            .unwrap_or_else(|| {
                self.0.push((slot, 0, make()));
                self.0.len() - 1
            });
        let (_, age, item) = &mut self.0[index];
        *age = 0;
        item
    }

    pub fn items(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|(.., item)| item)
    }

    /// Called once for each picture.
    pub fn tidy(&mut self) {
        /// Two panes in two windows take turns, with a preview and a recording.
        const OLDEST: u32 = 8;
        self.0.retain_mut(|(_, age, _)| {
            *age += 1;
            *age <= OLDEST
        });
    }
}

/// What a picture is needed for. Those of one size and use are the same texture.
#[derive(Clone, Copy)]
pub enum Use {
    /// Where a picture is drawn when there is no window to take it.
    Output,
    /// The drawing before the post hook.
    Unfinished,
    CubeFace,
    Eye(usize),
    /// What this step of a route reads.
    Step(usize),
    /// An eye's picture before it is enlarged or darkened.
    Coarse,
    /// One of those that dissolves and effects read.
    Layer(usize),
}

pub struct Targets {
    pictures: Pool<wgpu::TextureView>,
    /// The depth, and the samples if there are several to a pixel.
    scratch: Pool<(wgpu::TextureView, Option<wgpu::TextureView>)>,
    /// Linear, and clamped at the edges.
    pub sampler: wgpu::Sampler,
}

impl Targets {
    pub fn new(gpu: &Gpu) -> Self {
        let linear = wgpu::FilterMode::Linear;
        let sampler = wgpu::SamplerDescriptor {
            mag_filter: linear,
            min_filter: linear,
            ..Default::default()
        };
        Self {
            pictures: Pool::default(),
            scratch: Pool::default(),
            sampler: gpu.device.create_sampler(&sampler),
        }
    }

    pub fn tidy(&mut self) {
        self.pictures.tidy();
        self.scratch.tidy();
    }

    pub fn picture(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        size: [u32; 2],
        purpose: Use,
    ) -> wgpu::TextureView {
        let number = match purpose {
            Use::Output => 0,
            Use::Unfinished => 1,
            Use::CubeFace => 2,
            Use::Coarse => 3,
            Use::Eye(eye) => 4 + eye,
            Use::Step(step) => 6 + 2 * step,
            Use::Layer(layer) => 7 + 2 * layer,
        };
        let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_SRC;
        let make = || {
            texture(gpu, [size[0], size[1], 1], pipelines.format, 1, usage)
                .create_view(&Default::default())
        };
        self.pictures.get((size, number), make).clone()
    }

    /// Begins a pass that has depth and the pipelines' samples, and leaves its picture in `target`.
    pub fn begin<'a>(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        pass: Pass,
        encoder: &'a mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        clear: wgpu::Color,
    ) -> wgpu::RenderPass<'a> {
        let (
            size,
            &Pipelines {
                format, samples, ..
            },
        ) = (size_of_view(target), pipelines);
        let make = |format: wgpu::TextureFormat| {
            texture(
                gpu,
                [size[0], size[1], 1],
                format,
                samples,
                wgpu::TextureUsages::empty(),
            )
            .create_view(&Default::default())
        };
        let (depth, multisampled) = self.scratch.get((size, 0), || {
            (make(DEPTH_FORMAT), (samples > 1).then(|| make(format)))
        });
        let mut color = attachment(
            multisampled.as_ref().unwrap_or(target),
            wgpu::LoadOp::Clear(clear),
        );
        color.resolve_target = multisampled.is_some().then_some(target);
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(cleared_depth(depth, wgpu::StoreOp::Discard)),
            timestamp_writes: gpu.timestamps(pass),
            ..Default::default()
        })
    }
}

pub fn extent(view: &wgpu::TextureView) -> glam::Vec2 {
    glam::UVec2::from(size_of_view(view)).as_vec2()
}

pub fn size_of_view(view: &wgpu::TextureView) -> [u32; 2] {
    [view.texture().width(), view.texture().height()]
}

/// One layer to draw into or, with `None`, all of them to read.
pub fn layer_view(texture: &wgpu::Texture, layer: Option<usize>) -> wgpu::TextureView {
    use wgpu::TextureViewDimension::{D2, D2Array};
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(if layer.is_some() { D2 } else { D2Array }),
        base_array_layer: layer.unwrap_or(0) as u32,
        array_layer_count: layer.map(|_| 1),
        ..Default::default()
    })
}

pub fn cleared_depth(
    view: &wgpu::TextureView,
    store: wgpu::StoreOp,
) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    let depth_ops = Some(wgpu::Operations {
        load: wgpu::LoadOp::Clear(1.0),
        store,
    });
    wgpu::RenderPassDepthStencilAttachment {
        view,
        depth_ops,
        stencil_ops: None,
    }
}

/// One that can be drawn into. The third of `size` is the number of layers.
pub fn texture(
    gpu: &Gpu,
    size: [u32; 3],
    format: wgpu::TextureFormat,
    sample_count: u32,
    usage: wgpu::TextureUsages,
) -> wgpu::Texture {
    gpu.device.create_texture(&descriptor(
        size,
        format,
        sample_count,
        usage | wgpu::TextureUsages::RENDER_ATTACHMENT,
    ))
}

pub fn descriptor(
    size: [u32; 3],
    format: wgpu::TextureFormat,
    sample_count: u32,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: size[0],
            height: size[1],
            depth_or_array_layers: size[2],
        },
        mip_level_count: 1,
        dimension: wgpu::TextureDimension::D2,
        view_formats: &[],
        texture_binding_view_dimension: None,
        usage,
        sample_count,
        format,
    }
}

fn attachment(
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPassColorAttachment<'_> {
    let ops = wgpu::Operations {
        load,
        store: wgpu::StoreOp::Store,
    };
    wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops,
    }
}

/// Begins a pass with neither depth nor multisampling.
pub fn begin_flat<'a>(
    gpu: &Gpu,
    pass: Pass,
    encoder: &'a mut wgpu::CommandEncoder,
    target: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPass<'a> {
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(attachment(target, load))],
        timestamp_writes: gpu.timestamps(pass),
        ..Default::default()
    })
}

/// Runs a pass over the whole of `target`.
pub fn cover(
    gpu: &Gpu,
    pass: Pass,
    pipeline: &wgpu::RenderPipeline,
    target: &wgpu::TextureView,
    groups: &[Option<&wgpu::BindGroup>],
) {
    gpu.record(|encoder| {
        let mut pass = begin_flat(gpu, pass, encoder, target, wgpu::LoadOp::Load);
        pass.set_pipeline(pipeline);
        (0..)
            .zip(groups)
            .for_each(|(index, &group)| pass.set_bind_group(index, group, &[]));
        pass.draw(0..3, 0..1);
    });
}

/// The pixels of an 8-bit texture, no longer premultiplied.
pub fn read_back(gpu: &Gpu, texture: &wgpu::Texture) -> anyhow::Result<RgbaImage> {
    let (width, height) = (texture.width(), texture.height());
    let stride = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let buffer = gpu.buffer(
        u64::from(stride) * u64::from(height),
        wgpu::BufferUsages::MAP_READ,
    );
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let layout = wgpu::TexelCopyBufferLayout {
        bytes_per_row: Some(stride),
        ..Default::default()
    };
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo {
            buffer: &buffer,
            layout,
        },
        texture.size(),
    );
    gpu.queue.submit([encoder.finish()]);
    let bytes = gpu.read(&buffer)?;
    let mut picture = RgbaImage::new(width, height);
    for (row, stored) in picture
        .chunks_exact_mut(4 * width as usize)
        .zip(bytes.chunks(stride as usize))
    {
        row.copy_from_slice(&stored[..row.len()]);
    }
    let is_bgra = texture.format() == wgpu::TextureFormat::Bgra8Unorm;
    for image::Rgba(pixel) in picture.pixels_mut() {
        if is_bgra {
            pixel.swap(0, 2);
        }
        if let alpha @ 1..255 = u32::from(pixel[3]) {
            pixel[..3].iter_mut().for_each(|part| {
                *part = ((u32::from(*part) * 255 + alpha / 2) / alpha).min(255) as u8
            });
        }
    }
    Ok(picture)
}
