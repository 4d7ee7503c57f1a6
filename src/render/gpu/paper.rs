//! Bind group 1: the sheets of paper, baked into an array texture, and the backdrop.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec4};
use wgpu::BindingResource::{Sampler, TextureView};

use super::page::PageCache;
use super::textures::TextureCache;
use super::tiles::PictureTile;
use super::{Gpu, PassKind, Pipelines, targets};
use crate::engine::drawing::Drawing;
use crate::engine::drawing::media::PaperStock;

/// The format of a baked sheet. Red is the paper's height, and green the shading of its relief.
pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rg8Unorm;

// The values of `PATTERN` in `paper_bake.wgsl`.
const NO_PAPER_VARIANT: u32 = 0;
const SCAN_VARIANT: u32 = 1;
const FIRST_PATTERN_VARIANT: u32 = 2;

/// Mirrors `SheetData` in `paper_bake.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub struct SheetData {
    pub origin: Vec2,
    pub texel_size: Vec2,
    pub scale: f32,
    pub contrast: f32,
    pub brightness: f32,
    pub relief: f32,
    pub tone: f32,
    padding: f32,
}

impl SheetData {
    fn new(stock: &PaperStock, tile: Option<PictureTile>) -> Self {
        let mut placed = Self {
            texel_size: Vec2::ONE,
            ..Self::zeroed()
        };
        match tile {
            // A pinned sheet is read anywhere, so its layer holds the whole picture.
            Some(tile) if stock.sheet.as_ref().is_some_and(|sheet| sheet.pinned) => {
                placed.texel_size = tile.picture_size.as_vec2() / tile.size.as_vec2();
            }
            Some(tile) => placed.origin = tile.origin.as_vec2(),
            None => {}
        }
        match &stock.sheet {
            Some(sheet) => Self {
                scale: sheet.scale,
                contrast: sheet.contrast,
                brightness: sheet.brightness,
                relief: sheet.relief,
                tone: sheet.tone,
                ..placed
            },
            None => Self {
                scale: 1.0,
                contrast: 1.0,
                brightness: 0.0,
                relief: 1.0,
                tone: 0.0,
                ..placed
            },
        }
    }
}

fn pipeline_variant(stock: &PaperStock) -> u32 {
    match &stock.sheet {
        None => NO_PAPER_VARIANT,
        Some(_) if stock.scan.is_some() => SCAN_VARIANT,
        Some(sheet) => FIRST_PATTERN_VARIANT + sheet.pattern as u32,
    }
}

/// Everything that a baked layer depends on.
#[derive(PartialEq)]
struct BakeKey {
    stock: PaperStock,
    data: SheetData,
    pipeline: wgpu::RenderPipeline,
    /// The hooks' parameters. Empty unless the user's paper hook may read them.
    params: [Vec<Vec4>; 2],
}

/// An array texture with a layer for each paper stock of a drawing.
pub struct PaperSheets {
    texture: wgpu::Texture,
    /// What each layer was last baked from.
    baked: Vec<Option<BakeKey>>,
    sampler: wgpu::Sampler,
    /// The page on this paper.
    pub page: PageCache,
}

impl PaperSheets {
    pub fn new(gpu: &Gpu, [width, height]: [u32; 2], layer_count: usize) -> Self {
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: wgpu::AddressMode::MirrorRepeat,
            address_mode_v: wgpu::AddressMode::MirrorRepeat,
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        });
        let size = [width, height, layer_count as u32];
        let usage = wgpu::TextureUsages::TEXTURE_BINDING;
        Self {
            texture: targets::create_target(gpu, size, FORMAT, 1, usage),
            baked: (0..layer_count).map(|_| None).collect(),
            sampler,
            page: PageCache::default(),
        }
    }

    pub fn layer_count(&self) -> usize {
        self.baked.len()
    }

    /// Bakes each layer whose stock, shader or parameters have changed.
    pub fn bake(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        textures: &mut TextureCache,
        drawing: &Drawing,
        frame_group: &wgpu::BindGroup,
        tile: Option<PictureTile>,
    ) {
        for (layer, stock) in drawing.stocks.iter().enumerate() {
            let params = if pipelines.has_paper_hook {
                pipelines.params.values(&drawing.params)
            } else {
                Default::default()
            };
            let pipeline = pipelines.variant(gpu, PassKind::PaperBake, pipeline_variant(stock));
            let key = BakeKey {
                stock: stock.clone(),
                data: SheetData::new(stock, tile),
                pipeline: pipeline.clone(),
                params,
            };
            if self.baked[layer].as_ref() == Some(&key) {
                continue;
            }

            let settings = gpu.buffer_with(&[key.data], wgpu::BufferUsages::STORAGE);
            let settings_group =
                gpu.bind_group(&pipelines.layouts.sheet, &[settings.as_entire_binding()]);
            let scan = textures.get(gpu, pipelines, stock.scan.as_ref());
            let groups = [
                Some(frame_group),
                None,
                Some(&settings_group),
                Some(&scan.group),
            ];
            let target = targets::layer_view(&self.texture, layer);
            targets::fullscreen_pass(gpu, PassKind::PaperBake, pipeline, &target, &groups);
            self.baked[layer] = Some(key);
            self.page = PageCache::default();
        }
    }

    pub fn bind_group(
        &self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        backdrop: &wgpu::TextureView,
    ) -> wgpu::BindGroup {
        let sheets = targets::array_view(&self.texture);
        let resources = [
            TextureView(&sheets),
            Sampler(&self.sampler),
            TextureView(backdrop),
        ];
        gpu.bind_group(&pipelines.layouts.paper, &resources)
    }
}
