//! Bind group 1: the baked sheets of paper, and the backdrop.

use bytemuck::{Pod, Zeroable};
use glam::Vec4;

use super::shaders::Pass;
use super::targets::{self, cover};
use super::textures::Textures;
use super::{Gpu, Pipelines};
use crate::engine::drawing::Drawing;
use crate::engine::drawing::media::PaperStock;

pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rg8Unorm;

/// `sheet.wgsl` has its twin.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct SheetData {
    scale: f32,
    contrast: f32,
    brightness: f32,
    relief: f32,
    tone: f32,
}

/// All that decides what a layer holds.
#[derive(PartialEq)]
struct Baked {
    stock: PaperStock,
    pipeline: wgpu::RenderPipeline,
    /// Empty unless the user's hook may read them.
    params: [Vec<Vec4>; 2],
}

pub struct Sheets {
    texture: wgpu::Texture,
    layers: Vec<Option<Baked>>,
    sampler: wgpu::Sampler,
}

/// The value of `PATTERN` in `sheet.wgsl`, and the rest.
fn recipe(stock: &PaperStock) -> (u32, SheetData) {
    let Some(sheet) = &stock.sheet else {
        return (
            0,
            SheetData {
                scale: 1.0,
                contrast: 1.0,
                relief: 1.0,
                ..SheetData::zeroed()
            },
        );
    };
    let &crate::engine::look::Sheet {
        scale,
        contrast,
        brightness,
        relief,
        tone,
        pattern,
        ..
    } = sheet;
    (
        if stock.scan.is_some() {
            1
        } else {
            2 + pattern as u32
        },
        SheetData {
            scale,
            contrast,
            brightness,
            relief,
            tone,
        },
    )
}

impl Sheets {
    pub fn new(gpu: &Gpu, size: [u32; 2], layers: usize) -> Self {
        let (mirror, linear) = (wgpu::AddressMode::MirrorRepeat, wgpu::FilterMode::Linear);
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: mirror,
            address_mode_v: mirror,
            mag_filter: linear,
            min_filter: linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        });
        let texture = targets::texture(
            gpu,
            [size[0], size[1], layers as u32],
            FORMAT,
            1,
            wgpu::TextureUsages::TEXTURE_BINDING,
        );
        Self {
            texture,
            layers: (0..layers).map(|_| None).collect(),
            sampler,
        }
    }

    pub fn holds(&self, layers: usize) -> bool {
        self.layers.len() >= layers
    }

    /// Bakes the stocks that have changed.
    pub fn bake(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        textures: &mut Textures,
        drawing: &Drawing,
        frame: &wgpu::BindGroup,
    ) {
        for (layer, stock) in drawing.stocks.iter().enumerate() {
            let (pattern, data) = recipe(stock);
            let params = if pipelines.hooks_paper {
                pipelines.params.values(&drawing.params)
            } else {
                Default::default()
            };
            let wanted = Baked {
                stock: stock.clone(),
                pipeline: pipelines.variant(gpu, Pass::Sheet, pattern).clone(),
                params,
            };
            if self.layers[layer].as_ref() == Some(&wanted) {
                continue;
            }
            let data = gpu.bind(
                &pipelines.layouts.storage[0],
                &[gpu
                    .filled(&[data], wgpu::BufferUsages::STORAGE)
                    .as_entire_binding()],
            );
            let groups = [
                Some(frame),
                None,
                Some(&data),
                Some(&textures.get(gpu, pipelines, stock.scan.as_ref()).group),
            ];
            cover(
                gpu,
                Pass::Sheet,
                &wanted.pipeline,
                &targets::layer_view(&self.texture, Some(layer)),
                &groups,
            );
            self.layers[layer] = Some(wanted);
        }
    }

    pub fn group(
        &self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        backdrop: &wgpu::TextureView,
    ) -> wgpu::BindGroup {
        use wgpu::BindingResource::{Sampler, TextureView};
        let sheets = targets::layer_view(&self.texture, None);
        gpu.bind(
            &pipelines.layouts.paper,
            &[
                TextureView(&sheets),
                Sampler(&self.sampler),
                TextureView(backdrop),
            ],
        )
    }
}
