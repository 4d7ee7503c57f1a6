//! The fixed state of each pass's pipeline.

use wgpu::BlendState;

use super::layouts::Layouts;
use super::shaders::Pass;
use super::{Pipelines, finishing, meshes, sheets, targets, throwing};

/// What a scene is drawn into. `common.wgsl` has its twin.
#[derive(Clone, Copy, PartialEq)]
pub enum View {
    Plain,
    Bent,
    CubeFace,
}

impl View {
    pub fn variant(self, is_rich: bool) -> u32 {
        2 * self as u32 + u32::from(is_rich)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    None,
    Tested,
    Written,
}

pub struct Recipe<'a> {
    pass: Pass,
    groups: Vec<Option<&'a wgpu::BindGroupLayout>>,
    buffers: &'static [Option<wgpu::VertexBufferLayout<'static>>],
    vertex_entry: &'static str,
    /// With the format that it writes.
    fragment: Option<(&'static str, wgpu::TextureFormat)>,
    blends: bool,
    depth: Depth,
    samples: u32,
}

impl<'a> Recipe<'a> {
    pub fn new(
        pass: Pass,
        &Pipelines {
            ref layouts,
            format,
            samples,
            ..
        }: &'a Pipelines,
    ) -> Self {
        let Layouts {
            frame,
            paper,
            storage,
            surface,
            picture,
            cube,
            job,
        } = layouts;
        let flat = |groups: &[&'a wgpu::BindGroupLayout]| Self {
            groups: groups.iter().copied().map(Some).collect(),
            buffers: &[],
            vertex_entry: "whole_picture",
            fragment: Some(("fragment_main", format)),
            blends: false,
            depth: Depth::None,
            samples: 1,
            pass,
        };
        let in_scene = |more: &[&'a wgpu::BindGroupLayout], depth: Depth| Self {
            depth,
            samples,
            ..flat(&[&[frame, paper], more].concat())
        };
        let meshes = Self {
            vertex_entry: "vertex_main",
            buffers: &meshes::VERTEX_LAYOUTS,
            ..in_scene(&[surface, picture], Depth::Written)
        };
        match pass {
            Pass::Sheet => Self {
                groups: vec![Some(frame), None, Some(&storage[0]), Some(picture)],
                fragment: Some(("fragment_main", sheets::FORMAT)),
                ..flat(&[])
            },
            Pass::Surface | Pass::Solid => meshes,
            Pass::Depth => Self {
                fragment: None,
                samples: 1,
                ..meshes
            },
            Pass::Page => in_scene(&[], Depth::Tested),
            Pass::Gather => Self {
                blends: true,
                ..in_scene(&[cube], Depth::Written)
            },
            Pass::Stroke => Self {
                vertex_entry: "vertex_main",
                blends: true,
                ..in_scene(&[&storage[1], picture], Depth::Tested)
            },
            Pass::Glass => Self {
                vertex_entry: "vertex_main",
                blends: true,
                ..flat(&[frame, paper, &storage[1], picture])
            },
            Pass::Finish => flat(&[frame, paper, picture]),
            Pass::Rim => Self {
                blends: true,
                ..flat(&[frame, paper])
            },
            Pass::Throw | Pass::Weave | Pass::Effects => flat(&[job]),
            Pass::Trail => Self {
                fragment: Some(("fragment_main", finishing::TRAIL_FORMAT)),
                ..flat(&[job])
            },
            Pass::Warp => Self {
                vertex_entry: "vertex_main",
                buffers: &throwing::WARP_LAYOUT,
                ..flat(&[job])
            },
            Pass::Wall => Self {
                vertex_entry: "wall_vertex",
                fragment: Some(("wall_fragment", format)),
                buffers: &meshes::VERTEX_LAYOUTS[..1],
                depth: Depth::Written,
                samples,
                ..flat(&[job])
            },
        }
    }

    fn constants(&self, variant: u32) -> Vec<(&'static str, f64)> {
        let (all, high, low) = (
            f64::from(variant),
            f64::from(variant / 2),
            f64::from(variant % 2),
        );
        match self.pass {
            Pass::Sheet => vec![("PATTERN", all)],
            Pass::Weave => vec![("WEAVE", all)],
            Pass::Throw | Pass::Wall => vec![("SHAPE", high), ("OBSERVED", low)],
            Pass::Effects => vec![("MIXES", all)],
            Pass::Warp | Pass::Trail => Vec::new(),
            _ => vec![("VIEW", high), ("RICH", low)],
        }
    }

    pub fn compile(
        &self,
        device: &wgpu::Device,
        module: &wgpu::ShaderModule,
        variant: u32,
    ) -> wgpu::RenderPipeline {
        let constants = &self.constants(variant);
        let compilation_options = wgpu::PipelineCompilationOptions {
            constants,
            ..Default::default()
        };
        let targets = [self.fragment.map(|(_, format)| wgpu::ColorTargetState {
            blend: self
                .blends
                .then_some(BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            ..format.into()
        })];
        let layout = wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &self.groups,
            ..Default::default()
        };
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(&format!("{:?}", self.pass)),
            layout: Some(&device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(self.vertex_entry),
                compilation_options: compilation_options.clone(),
                buffers: self.buffers,
            },
            fragment: self.fragment.map(|(entry, _)| wgpu::FragmentState {
                module,
                entry_point: Some(entry),
                compilation_options,
                targets: &targets,
            }),
            primitive: wgpu::PrimitiveState {
                cull_mode: (self.pass == Pass::Solid).then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: (self.depth != Depth::None).then(|| wgpu::DepthStencilState {
                format: targets::DEPTH_FORMAT,
                depth_write_enabled: Some(self.depth == Depth::Written),
                depth_compare: Some(wgpu::CompareFunction::LessEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState {
                count: self.samples,
                ..Default::default()
            },
            multiview_mask: None,
            cache: None,
        })
    }
}
