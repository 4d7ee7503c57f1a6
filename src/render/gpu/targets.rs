//! Render targets: creating and pooling them, beginning passes on them, and reading them back.

use glam::{UVec2, UVec3, Vec2};
use image::RgbaImage;
use wgpu::{TextureFormat, TextureUsages};

use super::painting::PaintPicture;
use super::pool::Pool;
use super::{Gpu, PassKind, Pipelines};

pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
/// Starts a pass with a transparent target.
pub const CLEAR: wgpu::LoadOp<wgpu::Color> = wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT);

/// What a pooled colour target is for. Requests with the same size and role get the same texture.
#[derive(Clone, Copy, PartialEq)]
pub enum TargetRole {
    /// The finished picture, when there is no window to draw into.
    Output,
    /// The scene, before the post hook.
    PostHookInput,
    /// One of the steps towards a painting.
    Painting(PaintPicture),
    /// One face, before it is copied into the cubemap.
    CubeFace,
    /// The picture of the eye with this index, before the stereo composite.
    Eye(usize),
    /// The picture that the route's step with this index reads.
    WarpInput(usize),
    /// An eye's picture, before it is upscaled or darkened.
    UpscaleInput,
    /// The look at this depth in a dissolve, before its effects.
    EffectsInput(usize),
    /// The look at this depth in a dissolve, before it is blended with older ones.
    DissolveNew(usize),
    /// The blend of all looks that are older than the one at this depth.
    DissolveOld(usize),
}

/// How a pass uses its depth buffer.
#[derive(Clone, Copy, PartialEq)]
pub enum DepthUse {
    /// It is cleared at the start, and discarded at the end.
    Temporary,
    /// As `Temporary`, in a pass that is never multisampled.
    SingleSampled,
    /// It is cleared at the start, and kept for a pass that uses `Reused`.
    Kept,
    Reused,
}

/// The attachments that a pass with depth needs beside its target.
struct ScratchAttachments {
    depth: wgpu::TextureView,
    /// The MSAA colour buffer, which is resolved into the target.
    multisampled: Option<wgpu::TextureView>,
}

/// The intermediate textures of one renderer.
pub struct RenderTargets {
    colors: Pool<([u32; 2], TargetRole), wgpu::TextureView>,
    /// By size in pixels, and sample count.
    scratch: Pool<([u32; 2], u32), ScratchAttachments>,
    /// The sampler for reading a target: bilinear, and clamped at the edges.
    pub sampler: wgpu::Sampler,
}

impl RenderTargets {
    pub fn new(gpu: &Gpu) -> Self {
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        });
        Self {
            colors: Pool::default(),
            scratch: Pool::default(),
            sampler,
        }
    }

    pub fn evict_unused(&mut self) {
        self.colors.evict_unused();
        self.scratch.evict_unused();
    }

    /// Returns the colour target that has this size and role.
    pub fn color(
        &mut self,
        gpu: &Gpu,
        format: TextureFormat,
        size: [u32; 2],
        role: TargetRole,
    ) -> wgpu::TextureView {
        let usage =
            TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        let create = || create_target_view(gpu, size, format, 1, usage);
        self.colors.get_or_create((size, role), create).clone()
    }

    /// Begins a pass on `target`, with a depth buffer and the pipelines' multisampling. With
    /// multisampling, `load` must clear.
    pub fn begin_pass_with_depth<'a>(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        kind: PassKind,
        encoder: &'a mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        (load, depth_use): (wgpu::LoadOp<wgpu::Color>, DepthUse),
    ) -> wgpu::RenderPass<'a> {
        let size = size_of_view(target);
        let sample_count = match depth_use {
            DepthUse::SingleSampled => 1,
            _ => pipelines.sample_count,
        };
        let create = |format: TextureFormat| {
            create_target_view(gpu, size, format, sample_count, TextureUsages::empty())
        };
        let scratch = self
            .scratch
            .get_or_create((size, sample_count), || ScratchAttachments {
                depth: create(DEPTH_FORMAT),
                multisampled: (sample_count > 1).then(|| create(pipelines.format)),
            });

        let mut color = color_attachment(target, load);
        if let Some(multisampled) = &scratch.multisampled {
            color.view = multisampled;
            color.resolve_target = Some(target);
        }
        let store = match depth_use {
            DepthUse::Kept => wgpu::StoreOp::Store,
            _ => wgpu::StoreOp::Discard,
        };
        let mut depth = cleared_depth_attachment(&scratch.depth, store);
        if depth_use == DepthUse::Reused {
            depth.depth_ops = Some(wgpu::Operations {
                load: wgpu::LoadOp::Load,
                store,
            });
        }
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(depth),
            timestamp_writes: gpu.timestamp_writes(kind),
            ..Default::default()
        })
    }
}

/// The width and height of a view's texture, in pixels.
pub fn size_of_view(view: &wgpu::TextureView) -> [u32; 2] {
    [view.texture().width(), view.texture().height()]
}

/// [`size_of_view`] as floating-point numbers.
pub fn extent(view: &wgpu::TextureView) -> Vec2 {
    UVec2::from(size_of_view(view)).as_vec2()
}

/// A view of one layer of an array texture, to draw into.
pub fn layer_view(texture: &wgpu::Texture, layer: usize) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2),
        base_array_layer: layer as u32,
        array_layer_count: Some(1),
        ..Default::default()
    })
}

/// A view of all layers of an array texture, to sample.
pub fn array_view(texture: &wgpu::Texture) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2Array),
        ..Default::default()
    })
}

/// Creates a texture that can be drawn into. `size` is the width, the height and the layer count.
pub fn create_target(
    gpu: &Gpu,
    size: [u32; 3],
    format: TextureFormat,
    sample_count: u32,
    usage: TextureUsages,
) -> wgpu::Texture {
    let usage = usage | TextureUsages::RENDER_ATTACHMENT;
    let descriptor = texture_descriptor(size, format, sample_count, usage);
    gpu.device.create_texture(&descriptor)
}

/// Creates a target with one layer, and returns its view.
pub fn create_target_view(
    gpu: &Gpu,
    [width, height]: [u32; 2],
    format: TextureFormat,
    sample_count: u32,
    usage: TextureUsages,
) -> wgpu::TextureView {
    let texture = create_target(gpu, [width, height, 1], format, sample_count, usage);
    texture.create_view(&Default::default())
}

/// Describes a 2D texture without mipmaps.
pub fn texture_descriptor(
    [width, height, layer_count]: [u32; 3],
    format: TextureFormat,
    sample_count: u32,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: layer_count,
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

/// A depth attachment that is cleared to the far plane, which is 0 in reversed depth.
pub fn cleared_depth_attachment(
    view: &wgpu::TextureView,
    store: wgpu::StoreOp,
) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    wgpu::RenderPassDepthStencilAttachment {
        view,
        depth_ops: Some(wgpu::Operations {
            load: wgpu::LoadOp::Clear(0.0),
            store,
        }),
        stencil_ops: None,
    }
}

fn color_attachment(
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: wgpu::Operations {
            load,
            store: wgpu::StoreOp::Store,
        },
    }
}

/// Begins a pass with neither depth nor multisampling.
pub fn begin_color_pass<'a>(
    gpu: &Gpu,
    kind: PassKind,
    encoder: &'a mut wgpu::CommandEncoder,
    target: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPass<'a> {
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(color_attachment(target, load))],
        timestamp_writes: gpu.timestamp_writes(kind),
        ..Default::default()
    })
}

/// Submits a pass that draws one triangle over all of `target`. `groups` are bound in order, from 0.
pub fn fullscreen_pass(
    gpu: &Gpu,
    kind: PassKind,
    pipeline: &wgpu::RenderPipeline,
    target: &wgpu::TextureView,
    groups: &[Option<&wgpu::BindGroup>],
) {
    gpu.submit(|encoder| {
        let mut pass = begin_color_pass(gpu, kind, encoder, target, wgpu::LoadOp::Load);
        pass.set_pipeline(pipeline);
        for (index, &group) in (0..).zip(groups) {
            pass.set_bind_group(index, group, &[]);
        }
        pass.draw(0..3, 0..1);
    });
}

/// Copies all of `source` into `target` at `origin`, whose z is the array layer.
pub fn copy_into(gpu: &Gpu, source: &wgpu::Texture, target: &wgpu::Texture, origin: UVec3) {
    let [x, y, z] = origin.to_array();
    let destination = wgpu::TexelCopyTextureInfo {
        origin: wgpu::Origin3d { x, y, z },
        ..target.as_image_copy()
    };
    gpu.submit(|encoder| {
        encoder.copy_texture_to_texture(source.as_image_copy(), destination, source.size())
    });
}

/// Reads back a premultiplied 8-bit texture, as RGBA with straight alpha.
pub fn read_back(gpu: &Gpu, texture: &wgpu::Texture) -> anyhow::Result<RgbaImage> {
    let row_bytes = 4 * texture.width();
    let padded_row_bytes = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let size_bytes = u64::from(padded_row_bytes) * u64::from(texture.height());
    let buffer = gpu.empty_buffer(size_bytes, wgpu::BufferUsages::MAP_READ);
    let destination = wgpu::TexelCopyBufferInfo {
        buffer: &buffer,
        layout: wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(padded_row_bytes),
            ..Default::default()
        },
    };
    gpu.submit(|encoder| {
        encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size())
    });
    let bytes = gpu.read_buffer(&buffer)?;

    let mut picture = RgbaImage::new(texture.width(), texture.height());
    let rows = picture.chunks_exact_mut(row_bytes as usize);
    for (row, padded_row) in rows.zip(bytes.chunks(padded_row_bytes as usize)) {
        row.copy_from_slice(&padded_row[..row.len()]);
    }
    let is_bgra = texture.format() == TextureFormat::Bgra8Unorm;
    for image::Rgba(pixel) in picture.pixels_mut() {
        if is_bgra {
            pixel.swap(0, 2);
        }
        unpremultiply(pixel);
    }
    Ok(picture)
}

/// Divides the colour by the alpha, rounding to the nearest value.
fn unpremultiply(pixel: &mut [u8; 4]) {
    let alpha = u32::from(pixel[3]);
    if alpha == 0 || alpha == 255 {
        return;
    }
    for channel in &mut pixel[..3] {
        let straight = (u32::from(*channel) * 255 + alpha / 2) / alpha;
        *channel = straight.min(255) as u8;
    }
}
