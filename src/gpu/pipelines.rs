//! The render pipeline of each pass. A new set is built aside, and swapped in whole.

use std::sync::Arc;

use super::shaders::{Pass, Shaders};
use super::{Gpu, meshes, targets};
use crate::diagnostic::Result;

/// Bind group 0 is the frame, 1 the paper, 2 whatever one pass needs, and 3 a model's texture.
#[derive(Clone)]
pub(super) struct Layouts {
    pub frame: wgpu::BindGroupLayout,
    pub paper: wgpu::BindGroupLayout,
    pub storage: wgpu::BindGroupLayout,
    pub picture: wgpu::BindGroupLayout,
}

impl Layouts {
    fn new(device: &wgpu::Device) -> Self {
        let layout = |types: &[wgpu::BindingType]| {
            let entry = |(&ty, binding): (&wgpu::BindingType, u32)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
                ty,
                count: None,
            };
            let entries: Vec<_> = types.iter().zip(0..).map(entry).collect();
            device
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        };
        let buffer = |ty: wgpu::BufferBindingType| wgpu::BindingType::Buffer {
            ty,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let sample_type = wgpu::TextureSampleType::Float { filterable: true };
        let texture = wgpu::BindingType::Texture {
            sample_type,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        Self {
            frame: layout(&[buffer(wgpu::BufferBindingType::Uniform)]),
            paper: layout(&[texture]),
            storage: layout(&[buffer(wgpu::BufferBindingType::Storage { read_only: true })]),
            picture: layout(&[texture, wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering)]),
        }
    }
}

#[derive(Clone)]
pub struct Pipelines {
    pub(super) layouts: Layouts,
    pub(super) format: wgpu::TextureFormat,
    /// Samples a pixel, for the edges of surfaces. Strokes do their own anti-aliasing.
    pub(super) samples: u32,
    /// Whether there is a post hook to run.
    pub(super) finishes: bool,
    /// In the order of `Pass::ALL`, each with its text.
    passes: Vec<(Arc<str>, wgpu::RenderPipeline)>,
}

impl Pipelines {
    pub fn new(
        gpu: &Gpu,
        format: wgpu::TextureFormat,
        multisampled: bool,
        shaders: &Shaders,
    ) -> Result<Self> {
        let samples = if multisampled { 4 } else { 1 };
        Self { layouts: Layouts::new(&gpu.device), format, samples, finishes: false, passes: Vec::new() }
            .with_shaders(gpu, shaders)
    }

    /// Multisampling would triple a software rasterizer's time, so only a real GPU gets it.
    pub fn for_live(gpu: &Gpu, format: wgpu::TextureFormat, shaders: &Shaders) -> Result<Self> {
        Self::new(gpu, format, !gpu.is_software(), shaders)
    }

    /// Only the passes whose text has changed are compiled again.
    pub fn with_shaders(&self, gpu: &Gpu, shaders: &Shaders) -> Result<Self> {
        let build = |pass: Pass| {
            let text: Arc<str> = shaders.text(pass).into();
            if let Some(known) = self.passes.get(pass as usize).filter(|(known, _)| *known == text) {
                return Ok(known.clone());
            }
            let scopes = [wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::Validation]
                .map(|filter| gpu.device.push_error_scope(filter));
            let pipeline = self.compile(&gpu.device, pass, &text);
            let errors: Vec<wgpu::Error> =
                scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
            errors.first().map_or(Ok((text, pipeline)), |error| {
                Err(shaders.blame(pass, &error.to_string(), std::iter::empty()))
            })
        };
        let passes = Pass::ALL.into_iter().map(build).collect::<Result<_>>()?;
        Ok(Self { passes, finishes: !shaders.is_built_in(Pass::Finish), ..self.clone() })
    }

    pub(super) fn of(&self, pass: Pass) -> &wgpu::RenderPipeline {
        &self.passes[pass as usize].1
    }

    fn compile(&self, device: &wgpu::Device, pass: Pass, text: &str) -> wgpu::RenderPipeline {
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(text.into()),
        });
        let Layouts { frame, paper, storage, picture } = &self.layouts;
        let (groups, vertex_entry): (&[_], _) = match pass {
            Pass::Sheet => (&[Some(frame)], "whole_picture"),
            Pass::Page => (&[Some(frame), Some(paper)], "whole_picture"),
            Pass::Finish => (&[Some(frame), Some(paper), Some(picture)], "whole_picture"),
            Pass::Stroke => (&[Some(frame), Some(paper), Some(storage)], "vertex_main"),
            Pass::Surface | Pass::Solid => {
                (&[Some(frame), Some(paper), Some(storage), Some(picture)], "vertex_main")
            }
        };
        let draws_mesh = matches!(pass, Pass::Surface | Pass::Solid);
        let draws_scene = !matches!(pass, Pass::Sheet | Pass::Finish);
        let target = wgpu::ColorTargetState {
            format: if pass == Pass::Sheet { targets::SHEET_FORMAT } else { self.format },
            blend: (pass == Pass::Stroke).then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            write_mask: wgpu::ColorWrites::ALL,
        };
        let buffers: &[_] = if draws_mesh { &meshes::VERTEX_LAYOUTS } else { &[] };
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(&format!("{pass:?}")),
            layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                bind_group_layouts: groups,
                ..Default::default()
            })),
            vertex: wgpu::VertexState {
                module: &module,
                entry_point: Some(vertex_entry),
                compilation_options: Default::default(),
                buffers,
            },
            fragment: Some(wgpu::FragmentState {
                module: &module,
                entry_point: Some("fragment_main"),
                compilation_options: Default::default(),
                targets: &[Some(target)],
            }),
            primitive: wgpu::PrimitiveState {
                cull_mode: (pass == Pass::Solid).then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: draws_scene.then(|| wgpu::DepthStencilState {
                format: targets::DEPTH_FORMAT,
                depth_write_enabled: Some(draws_mesh),
                depth_compare: Some(wgpu::CompareFunction::LessEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState {
                count: if draws_scene { self.samples } else { 1 },
                ..Default::default()
            },
            multiview_mask: None,
            cache: None,
        })
    }
}
