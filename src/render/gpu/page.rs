//! A copy of the bare page, which starts each picture for as long as the page does not change.
//!
//! A software rasterizer copies a texture about ten times as fast as it shades one.

use glam::{UVec3, Vec4};
use wgpu::TextureUsages;

use super::context::{RenderContext, SceneBindGroups};
use super::frame::FrameData;
use super::pipeline_spec::{ShaderFeatures, ViewKind};
use super::{PassKind, targets};

/// All that a plain page depends on, beside its baked paper.
#[derive(PartialEq)]
struct PageKey {
    background: [f32; 4],
    paper: Vec4,
    paper_shift: f32,
    pipeline: wgpu::RenderPipeline,
}

/// The page that goes with one set of baked paper.
#[derive(Default)]
pub struct PageCache {
    /// That of the last picture.
    key: Option<PageKey>,
    /// It is only drawn once two pictures in a row have the same page.
    page: Option<wgpu::TextureView>,
}

impl PageCache {
    /// Copies a plain page into `target`, if it can and that pays. Returns whether it has.
    pub fn copy_into(
        &mut self,
        context: &mut RenderContext,
        frame: &FrameData,
        groups: &SceneBindGroups,
        target: &wgpu::TextureView,
    ) -> bool {
        let texture = target.texture();
        let can_copy = context.pipelines.sample_count == 1
            && texture.usage().contains(TextureUsages::COPY_DST)
            && texture.format() == context.pipelines.format;
        if !can_copy {
            return false;
        }
        let variant = ViewKind::Direct.variant(ShaderFeatures::Plain);
        let key = Some(PageKey {
            background: frame.background,
            paper: frame.paper,
            paper_shift: frame.paper_shift,
            pipeline: context
                .pipelines
                .variant(&context.gpu, PassKind::Page, variant)
                .clone(),
        });
        if self.key != key {
            *self = Self { key, page: None };
            return false;
        }

        let page = self.page.get_or_insert_with(|| {
            let size = targets::size_of_view(target);
            let usage = TextureUsages::COPY_SRC;
            let page = targets::create_target_view(&context.gpu, size, texture.format(), 1, usage);
            let start = (targets::CLEAR, targets::DepthUse::Temporary);
            context.scene_pass(&page, start, ViewKind::Direct, groups, |scene| {
                scene.draw_fullscreen(PassKind::Page, ShaderFeatures::Plain)
            });
            page
        });
        targets::copy_into(&context.gpu, page.texture(), texture, UVec3::ZERO);
        true
    }
}
