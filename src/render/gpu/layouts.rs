//! What each bind group holds.

use wgpu::TextureViewDimension::{D2, D2Array};

/// Bind group 0 is the frame, 1 the paper, 2 whatever one pass needs, and 3 a texture.
#[derive(Clone)]
pub(super) struct Layouts {
    pub frame: wgpu::BindGroupLayout,
    pub paper: wgpu::BindGroupLayout,
    /// With one buffer, and with two.
    pub storage: [wgpu::BindGroupLayout; 2],
    pub surface: wgpu::BindGroupLayout,
    pub picture: wgpu::BindGroupLayout,
    /// The colours and the depths of a cube's faces.
    pub cube: wgpu::BindGroupLayout,
    /// The only group of a pass that works on finished pictures: its job, two pictures and a sampler.
    pub job: wgpu::BindGroupLayout,
}

impl Layouts {
    pub fn new(device: &wgpu::Device) -> Self {
        let layout = |types: &[wgpu::BindingType]| {
            let entry = |(&ty, binding): (&wgpu::BindingType, u32)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
                ty,
                count: None,
            };
            let entries: Vec<_> = types.iter().zip(0..).map(entry).collect();
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries: &entries,
            })
        };
        let buffer = |ty: wgpu::BufferBindingType| wgpu::BindingType::Buffer {
            ty,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let texture = |(view_dimension, filterable): (wgpu::TextureViewDimension, bool)| {
            wgpu::BindingType::Texture {
                sample_type: wgpu::TextureSampleType::Float { filterable },
                view_dimension,
                multisampled: false,
            }
        };
        let [flat, exact, layered] = [(D2, true), (D2, false), (D2Array, true)].map(texture);
        let [uniform, storage] = [
            wgpu::BufferBindingType::Uniform,
            wgpu::BufferBindingType::Storage { read_only: true },
        ]
        .map(buffer);
        let sampler = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        Self {
            frame: layout(&[uniform, uniform, exact, uniform, uniform]),
            paper: layout(&[layered, sampler, flat]),
            surface: layout(&[
                wgpu::BindingType::Buffer {
                    ty: wgpu::BufferBindingType::Uniform,
                    has_dynamic_offset: true,
                    min_binding_size: None,
                },
                storage,
            ]),
            storage: [1, 2].map(|count| layout(&vec![storage; count])),
            picture: layout(&[flat, sampler]),
            cube: layout(&[layered, texture((D2Array, false))]),
            job: layout(&[uniform, flat, flat, sampler]),
        }
    }
}
