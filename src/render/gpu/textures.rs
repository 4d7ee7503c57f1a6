//! The textures of models, brushes and pages, each uploaded once with its smaller copies.

use std::collections::HashMap;
use std::sync::Arc;

use image::{RgbaImage, imageops};
use wgpu::util::{DeviceExt, TextureDataOrder};

use super::{Gpu, OFFSCREEN_FORMAT, Pipelines};
use crate::engine::scene::asset::{Texture, Wrap};

pub struct Textures {
    /// Stands in where there is none.
    blank: Texture,
    uploaded: Vec<(Texture, Uploaded)>,
}

pub struct Uploaded {
    pub view: wgpu::TextureView,
    pub group: wgpu::BindGroup,
}

impl Textures {
    pub fn new() -> Self {
        Self {
            blank: Texture {
                picture: RgbaImage::new(1, 1).into(),
                wraps: [Wrap::Clamp; 2],
            },
            uploaded: Vec::new(),
        }
    }

    /// Forgets those that nothing else holds any more.
    pub fn tidy(&mut self) {
        // One picture may be here several times, with different wraps.
        let mut own_counts: HashMap<*const RgbaImage, usize> = HashMap::new();
        for (texture, _) in &self.uploaded {
            *own_counts.entry(Arc::as_ptr(&texture.picture)).or_default() += 1;
        }
        self.uploaded.retain(|(Texture { picture, .. }, _)| {
            Arc::strong_count(picture) > own_counts[&Arc::as_ptr(picture)]
        });
    }

    pub fn get(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        texture: Option<&Texture>,
    ) -> &Uploaded {
        let texture = texture.unwrap_or(&self.blank);
        let known = self.uploaded.iter().position(|(known, _)| known == texture);
        let index = known.unwrap_or_else(|| {
            self.uploaded
                .push((texture.clone(), upload(gpu, pipelines, texture)));
            self.uploaded.len() - 1
        });
        &self.uploaded[index].1
    }
}

fn upload(gpu: &Gpu, pipelines: &Pipelines, Texture { picture, wraps }: &Texture) -> Uploaded {
    let halved = |level: &RgbaImage| {
        let (width, height) = level.dimensions();
        (width.max(height) > 1)
            .then(|| imageops::thumbnail(level, (width / 2).max(1), (height / 2).max(1)))
    };
    let levels: Vec<Vec<u8>> = std::iter::successors(Some((**picture).clone()), halved)
        .map(RgbaImage::into_raw)
        .collect();
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: picture.width(),
            height: picture.height(),
            depth_or_array_layers: 1,
        },
        mip_level_count: levels.len() as u32,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: OFFSCREEN_FORMAT,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    let texture = gpu.device.create_texture_with_data(
        &gpu.queue,
        &descriptor,
        TextureDataOrder::LayerMajor,
        &levels.concat(),
    );
    let [address_mode_u, address_mode_v] = wraps.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    });
    let view = texture.create_view(&Default::default());
    let group = gpu.bind(
        &pipelines.layouts.picture,
        &[
            wgpu::BindingResource::TextureView(&view),
            wgpu::BindingResource::Sampler(&sampler),
        ],
    );
    Uploaded { view, group }
}
