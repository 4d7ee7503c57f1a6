//! The bind group layouts that the render pipelines share.

use wgpu::TextureViewDimension::{D2, D2Array};
use wgpu::{BindGroupLayout, BindingType, BufferBindingType};

use super::painting::PaintPicture;

/// Every bind group layout.
///
/// In a scene pass, group 0 is the frame, 1 the paper, 2 the pass's own data, and 3 a texture.
#[derive(Clone)]
pub(super) struct BindGroupLayouts {
    /// The frame's uniforms, the lights, the shadow maps, and the hooks' two parameter structs.
    pub frame: BindGroupLayout,
    /// The baked sheets of paper, a sampler, and the backdrop.
    pub paper: BindGroupLayout,
    /// The settings of the sheet that is being baked.
    pub sheet: BindGroupLayout,
    /// The stroke points and the media.
    pub strokes: BindGroupLayout,
    /// One draw call's uniforms, at a dynamic offset, and the colours of all glazes.
    pub surface: BindGroupLayout,
    /// A texture and its sampler.
    pub texture: BindGroupLayout,
    /// The colours and the depths of a cubemap's faces.
    pub cubemap: BindGroupLayout,
    /// The styles of paint, the dabs, and each `PaintPicture`.
    pub painting: BindGroupLayout,
    /// The only group of a pass that reads finished pictures: uniforms, two textures and a sampler.
    pub image_pass: BindGroupLayout,
}

impl BindGroupLayouts {
    pub fn new(device: &wgpu::Device) -> Self {
        let uniform = buffer_type(BufferBindingType::Uniform, false);
        let dynamic_uniform = buffer_type(BufferBindingType::Uniform, true);
        let storage = buffer_type(BufferBindingType::Storage { read_only: true }, false);
        let texture = texture_type(D2, true);
        let unfiltered_texture = texture_type(D2, false);
        let array = texture_type(D2Array, true);
        let unfiltered_array = texture_type(D2Array, false);
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let layout = |types: &[BindingType]| create_layout(device, types);
        Self {
            frame: layout(&[uniform, uniform, unfiltered_texture, uniform, uniform]),
            paper: layout(&[array, sampler, texture]),
            sheet: layout(&[storage]),
            strokes: layout(&[storage, storage]),
            surface: layout(&[dynamic_uniform, storage]),
            texture: layout(&[texture, sampler]),
            cubemap: layout(&[array, unfiltered_array]),
            painting: layout(
                &[
                    &[uniform, storage][..],
                    &[texture; PaintPicture::INPUTS.len()],
                ]
                .concat(),
            ),
            image_pass: layout(&[uniform, texture, texture, sampler]),
        }
    }
}

fn buffer_type(ty: BufferBindingType, has_dynamic_offset: bool) -> BindingType {
    BindingType::Buffer {
        ty,
        has_dynamic_offset,
        min_binding_size: None,
    }
}

fn texture_type(view_dimension: wgpu::TextureViewDimension, filterable: bool) -> BindingType {
    BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable },
        view_dimension,
        multisampled: false,
    }
}

/// Creates a layout that has `types` at bindings 0, 1, 2 and so on.
fn create_layout(device: &wgpu::Device, types: &[BindingType]) -> BindGroupLayout {
    let entries: Vec<_> = (0..)
        .zip(types)
        .map(|(binding, &ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
            ty,
            count: None,
        })
        .collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}
