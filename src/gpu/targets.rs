//! The textures that a picture of one size needs, and reading one back.

use anyhow::Context;
use image::RgbaImage;

use super::{Gpu, Pipelines};

pub const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

pub struct Targets {
    pub size: [u32; 2],
    pub depth: wgpu::TextureView,
    pub multisampled: Option<wgpu::TextureView>,
    /// The drawing before the post hook.
    pub unfinished: wgpu::TextureView,
    pub unfinished_group: wgpu::BindGroup,
    /// Where a picture is drawn when there is no window to take it.
    pub offscreen: wgpu::TextureView,
}

impl Targets {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines, size: [u32; 2]) -> Self {
        let texture = |format: wgpu::TextureFormat, samples: u32, usage: wgpu::TextureUsages| {
            texture(gpu, [size[0], size[1], 1], format, samples, usage).create_view(&Default::default())
        };
        let (&Pipelines { format, samples, .. }, unread) = (pipelines, wgpu::TextureUsages::empty());
        let unfinished = texture(format, 1, wgpu::TextureUsages::TEXTURE_BINDING);
        let linear = wgpu::FilterMode::Linear;
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: linear,
            min_filter: linear,
            ..Default::default()
        });
        let view = wgpu::BindingResource::TextureView;
        Self {
            size,
            depth: texture(DEPTH_FORMAT, samples, unread),
            multisampled: (samples > 1).then(|| texture(format, samples, unread)),

            unfinished_group: gpu.bind(
                &pipelines.layouts.picture,
                &[view(&unfinished), wgpu::BindingResource::Sampler(&sampler)],
            ),
            offscreen: texture(format, 1, wgpu::TextureUsages::COPY_SRC),
            unfinished,
        }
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
    gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: size[2] },
        mip_level_count: 1,
        dimension: wgpu::TextureDimension::D2,
        usage: usage | wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
        texture_binding_view_dimension: None,
        sample_count,
        format,
    })
}

pub fn cleared(view: &wgpu::TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: wgpu::Operations::default(),
    }
}

/// Runs a pass over the whole of `target`.
pub fn cover(
    gpu: &Gpu,
    pipeline: &wgpu::RenderPipeline,
    target: &wgpu::TextureView,
    groups: &[Option<&wgpu::BindGroup>],
) {
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(cleared(target))],
        ..Default::default()
    });
    pass.set_pipeline(pipeline);
    (0..).zip(groups).for_each(|(index, &group)| pass.set_bind_group(index, group, &[]));
    pass.draw(0..3, 0..1);
    drop(pass);
    gpu.queue.submit([encoder.finish()]);
}

/// The pixels of an 8-bit texture, no longer premultiplied.
pub fn read_back(gpu: &Gpu, texture: &wgpu::Texture) -> anyhow::Result<RgbaImage> {
    let (width, height) = (texture.width(), texture.height());
    let stride = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let buffer = gpu.buffer(u64::from(stride) * u64::from(height), wgpu::BufferUsages::MAP_READ);
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        texture.size(),
    );
    gpu.queue.submit([encoder.finish()]);
    let (mapped, is_mapped) = crossbeam_channel::bounded(1);
    buffer.map_async(wgpu::MapMode::Read, .., move |result| _ = mapped.send(result));
    gpu.finish()?;
    is_mapped.recv()?.context("cannot read the picture back")?;
    let bytes = buffer.get_mapped_range(..)?;
    let mut picture = RgbaImage::new(width, height);
    for (row, stored) in picture.chunks_exact_mut(4 * width as usize).zip(bytes.chunks(stride as usize)) {
        row.copy_from_slice(&stored[..row.len()]);
    }
    let is_bgra = texture.format() == wgpu::TextureFormat::Bgra8Unorm;
    for image::Rgba(pixel) in picture.pixels_mut() {
        if is_bgra {
            pixel.swap(0, 2);
        }
        if let alpha @ 1..255 = u32::from(pixel[3]) {
            pixel[..3]
                .iter_mut()
                .for_each(|part| *part = ((u32::from(*part) * 255 + alpha / 2) / alpha).min(255) as u8);
        }
    }
    Ok(picture)
}
