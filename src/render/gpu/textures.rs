//! The textures of models, brushes and backdrops, each uploaded once with its mipmaps.

use std::collections::HashMap;
use std::sync::Arc;

use image::{ImageBuffer, Rgba, RgbaImage, imageops};
use wgpu::BindingResource::{Sampler, TextureView};
use wgpu::util::{DeviceExt, TextureDataOrder};

use super::{Gpu, OFFSCREEN_FORMAT, Pipelines, targets};
use crate::engine::scene::asset::{PatchTexture, TextureWrap};

/// Keeps each texture on the GPU for as long as something else refers to its picture.
pub struct TextureCache {
    /// One transparent texel, to bind when a draw call has no texture.
    blank: PatchTexture,
    entries: Vec<(PatchTexture, GpuTexture)>,
}

/// An uploaded texture.
pub struct GpuTexture {
    pub view: wgpu::TextureView,
    /// The view, and a trilinear sampler with the texture's wrap modes.
    pub group: wgpu::BindGroup,
}

impl TextureCache {
    pub fn new() -> Self {
        Self {
            blank: PatchTexture {
                picture: RgbaImage::new(1, 1).into(),
                wraps: [TextureWrap::Clamp; 2],
            },
            entries: Vec::new(),
        }
    }

    /// Drops the textures whose pictures only this cache refers to.
    pub fn evict_unused(&mut self) {
        // One picture may have several entries, with different wrap modes.
        let mut entry_counts: HashMap<*const RgbaImage, usize> = HashMap::new();
        for (PatchTexture { picture, .. }, _) in &self.entries {
            *entry_counts.entry(Arc::as_ptr(picture)).or_default() += 1;
        }
        self.entries.retain(|(PatchTexture { picture, .. }, _)| {
            Arc::strong_count(picture) > entry_counts[&Arc::as_ptr(picture)]
        });
    }

    /// Returns the GPU's copy of `texture`, uploading it if needed. `None` gives a blank texture.
    pub fn get(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        texture: Option<&PatchTexture>,
    ) -> &GpuTexture {
        let texture = texture.unwrap_or(&self.blank);
        let index = match self.entries.iter().position(|(key, _)| key == texture) {
            Some(index) => index,
            None => {
                let uploaded = GpuTexture::new(gpu, pipelines, texture);
                self.entries.push((texture.clone(), uploaded));
                self.entries.len() - 1
            }
        };
        let (_, uploaded) = &self.entries[index];
        uploaded
    }
}

impl GpuTexture {
    fn new(gpu: &Gpu, pipelines: &Pipelines, texture: &PatchTexture) -> Self {
        let mipmaps = mipmap_chain(&texture.picture);
        let size = [texture.picture.width(), texture.picture.height(), 1];
        let usage = wgpu::TextureUsages::TEXTURE_BINDING;
        let descriptor = wgpu::TextureDescriptor {
            mip_level_count: mipmaps.len() as u32,
            ..targets::texture_descriptor(size, OFFSCREEN_FORMAT, 1, usage)
        };
        let uploaded = gpu.device.create_texture_with_data(
            &gpu.queue,
            &descriptor,
            TextureDataOrder::LayerMajor,
            &mipmaps.concat(),
        );

        let [address_mode_u, address_mode_v] = texture.wraps.map(|wrap| match wrap {
            TextureWrap::Repeat => wgpu::AddressMode::Repeat,
            TextureWrap::Mirror => wgpu::AddressMode::MirrorRepeat,
            TextureWrap::Clamp => wgpu::AddressMode::ClampToEdge,
        });
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u,
            address_mode_v,
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        });
        let view = uploaded.create_view(&Default::default());
        let resources = [TextureView(&view), Sampler(&sampler)];
        let group = gpu.bind_group(&pipelines.layouts.texture, &resources);
        Self { view, group }
    }
}

/// The bytes of each mipmap level, from the picture itself down to one texel.
fn mipmap_chain(picture: &RgbaImage) -> Vec<Vec<u8>> {
    let mut levels = vec![picture.as_raw().clone()];
    let [mut width, mut height] = [picture.width(), picture.height()];
    while width.max(height) > 1 {
        let level = &levels[levels.len() - 1];
        let smaller = halved(level, width, height);
        levels.push(smaller);
        width = (width / 2).max(1);
        height = (height / 2).max(1);
    }
    levels
}

/// The next smaller level. A film has a new picture in every frame, so the usual case of even sides is done
/// directly, which is many times as quick.
fn halved(level: &[u8], width: u32, height: u32) -> Vec<u8> {
    if !width.is_multiple_of(2) || !height.is_multiple_of(2) {
        let picture = ImageBuffer::<Rgba<u8>, _>::from_raw(width, height, level)
            .expect("a level has four bytes for each texel");
        return imageops::thumbnail(&picture, (width / 2).max(1), (height / 2).max(1)).into_raw();
    }
    let row_bytes = 4 * width as usize;
    let mut smaller = Vec::with_capacity(level.len() / 4);
    for two_rows in level.chunks_exact(2 * row_bytes) {
        let (upper, lower) = two_rows.split_at(row_bytes);
        for (upper, lower) in upper
            .as_chunks::<8>()
            .0
            .iter()
            .zip(lower.as_chunks::<8>().0)
        {
            let sum = |row: &[u8; 8], channel: usize| {
                u16::from(row[channel]) + u16::from(row[channel + 4])
            };
            let mean = |channel: usize| ((sum(upper, channel) + sum(lower, channel) + 2) / 4) as u8;
            smaller.extend(std::array::from_fn::<u8, 4, _>(mean));
        }
    }
    smaller
}
