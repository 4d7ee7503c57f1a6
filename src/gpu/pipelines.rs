//! The render pipeline of each pass. A new set is built aside, and swapped in whole.

use std::sync::{Arc, OnceLock};

use wgpu::TextureViewDimension::{D2, D2Array};

use super::params::ParamNames;
use super::shaders::{Pass, Shaders};
use super::{Gpu, meshes, sheets, targets};
use crate::diagnostic::Result;
use crate::look::{Choice, Pattern};

/// No paper, a scan, and the patterns.
const MAX_VARIANTS: usize = 2 + <Pattern as Choice>::WORDS.len();

/// Bind group 0 is the frame, 1 the paper, 2 whatever one pass needs, and 3 a texture.
#[derive(Clone)]
pub(super) struct Layouts {
    pub frame: wgpu::BindGroupLayout,
    pub paper: wgpu::BindGroupLayout,
    /// With one buffer, and with two.
    pub storage: [wgpu::BindGroupLayout; 2],
    pub surface: wgpu::BindGroupLayout,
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
        let texture =
            |(view_dimension, filterable): (wgpu::TextureViewDimension, bool)| wgpu::BindingType::Texture {
                sample_type: wgpu::TextureSampleType::Float { filterable },
                view_dimension,
                multisampled: false,
            };
        let [flat, exact, layered] = [(D2, true), (D2, false), (D2Array, true)].map(texture);
        let [uniform, storage] =
            [wgpu::BufferBindingType::Uniform, wgpu::BufferBindingType::Storage { read_only: true }]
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
        }
    }
}

/// The shader of one pass. Each variant of its pipeline is made when it is first needed.
struct Program {
    text: String,
    module: wgpu::ShaderModule,
    variants: [OnceLock<wgpu::RenderPipeline>; MAX_VARIANTS],
}

#[derive(Clone)]
pub struct Pipelines {
    pub(super) layouts: Layouts,
    pub(super) format: wgpu::TextureFormat,
    /// Samples a pixel, for the edges of surfaces. Strokes do their own anti-aliasing.
    pub(super) samples: u32,
    /// Whether the post hook, and the paper hook, are the user's.
    pub(super) finishes: bool,
    pub(super) hooks_paper: bool,
    pub(super) params: ParamNames,
    /// In the order of `Pass::ALL`.
    programs: Vec<Arc<Program>>,
}

impl Pipelines {
    pub fn new(
        gpu: &Gpu,
        format: wgpu::TextureFormat,
        multisampled: bool,
        shaders: &Shaders,
    ) -> Result<Self> {
        let samples = if multisampled { 4 } else { 1 };
        let (layouts, params) = (Layouts::new(&gpu.device), ParamNames::default());
        Self { layouts, format, samples, finishes: false, hooks_paper: false, params, programs: Vec::new() }
            .with_shaders(gpu, shaders)
    }

    /// Multisampling would triple a software rasterizer's time, so only a real GPU gets it.
    pub fn for_live(gpu: &Gpu, format: wgpu::TextureFormat, shaders: &Shaders) -> Result<Self> {
        Self::new(gpu, format, !gpu.is_software(), shaders)
    }

    /// Only the passes whose text has changed are compiled again.
    pub fn with_shaders(&self, gpu: &Gpu, shaders: &Shaders) -> Result<Self> {
        let build = |pass: Pass| {
            let text = shaders.text(pass);
            if let Some(known) = self.programs.get(pass as usize).filter(|known| known.text == text) {
                return Ok(known.clone());
            }
            let scopes = [wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::Validation]
                .map(|filter| gpu.device.push_error_scope(filter));
            let source = wgpu::ShaderSource::Wgsl(text.as_str().into());
            let module =
                gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
            let program = Program { text, module, variants: Default::default() };
            program.variants[0].get_or_init(|| self.compile(&gpu.device, pass, &program.module, 0));
            let errors: Vec<wgpu::Error> =
                scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
            errors.first().map_or(Ok(program.into()), |error| {
                Err(shaders.blame(pass, &error.to_string(), std::iter::empty()))
            })
        };
        Ok(Self {
            programs: Pass::ALL.into_iter().map(build).collect::<Result<_>>()?,
            finishes: !shaders.is_built_in(Pass::Finish),
            hooks_paper: !shaders.is_built_in(Pass::Sheet),
            params: shaders.params.clone(),
            ..self.clone()
        })
    }

    /// For the sheet pass the variant is the pattern. For the others it is 1 if they are rich.
    pub(super) fn variant(&self, gpu: &Gpu, pass: Pass, variant: impl Into<u32>) -> &wgpu::RenderPipeline {
        let (program, variant) = (&self.programs[pass as usize], variant.into());
        program.variants[variant as usize]
            .get_or_init(|| self.compile(&gpu.device, pass, &program.module, variant))
    }

    fn compile(
        &self,
        device: &wgpu::Device,
        pass: Pass,
        module: &wgpu::ShaderModule,
        variant: u32,
    ) -> wgpu::RenderPipeline {
        let Layouts { frame, paper, storage, surface, picture } = &self.layouts;
        let (groups, vertex_entry): (&[_], _) = match pass {
            Pass::Sheet => (&[Some(frame), None, Some(&storage[0]), Some(picture)], "whole_picture"),
            Pass::Page => (&[Some(frame), Some(paper)], "whole_picture"),
            Pass::Finish => (&[Some(frame), Some(paper), Some(picture)], "whole_picture"),
            Pass::Stroke => (&[Some(frame), Some(paper), Some(&storage[1]), Some(picture)], "vertex_main"),
            Pass::Surface | Pass::Solid => {
                (&[Some(frame), Some(paper), Some(surface), Some(picture)], "vertex_main")
            }
        };
        let constants = &[(if pass == Pass::Sheet { "PATTERN" } else { "RICH" }, f64::from(variant))];
        let compilation_options = wgpu::PipelineCompilationOptions { constants, ..Default::default() };
        let draws_mesh = matches!(pass, Pass::Surface | Pass::Solid);
        let draws_scene = !matches!(pass, Pass::Sheet | Pass::Finish);
        let target = wgpu::ColorTargetState {
            format: if pass == Pass::Sheet { sheets::FORMAT } else { self.format },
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
                module,
                entry_point: Some(vertex_entry),
                compilation_options: compilation_options.clone(),
                buffers,
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some("fragment_main"),
                compilation_options: compilation_options.clone(),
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
