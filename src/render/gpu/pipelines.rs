//! The render pipeline of each pass. A new set is built aside, and swapped in whole.

use std::sync::{Arc, OnceLock};

use super::Gpu;
use super::layouts::Layouts;
use super::params::ParamNames;
use super::recipes::Recipe;
use super::shaders::{Pass, Shaders};
use crate::base::diagnostic::Result;
use crate::engine::look::{Choice, Pattern};

/// The sheet pass has the most: no paper, a scan, and the patterns.
const MAX_VARIANTS: usize = 2 + <Pattern as Choice>::WORDS.len();
const _: () = assert!(
    MAX_VARIANTS >= 6,
    "a throw has three shapes, observed or not"
);

/// The shader of one pass. Each variant of its pipeline is made when it is first needed.
struct Program {
    text: String,
    module: OnceLock<wgpu::ShaderModule>,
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
        Self {
            layouts,
            format,
            samples,
            finishes: false,
            hooks_paper: false,
            params,
            programs: Vec::new(),
        }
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
            if let Some(known) = self
                .programs
                .get(pass as usize)
                .filter(|known| known.text == text)
            {
                return Ok(known.clone());
            }
            let program = Program {
                text,
                module: OnceLock::new(),
                variants: Default::default(),
            };
            if shaders.needs_trying(pass) {
                gpu.catching(|| {
                    program.variants[0].get_or_init(|| self.compile(&gpu.device, pass, &program, 0))
                })
                .map_err(|error| shaders.blame(pass, &error.to_string(), std::iter::empty()))?;
            }
            Ok(program.into())
        };
        Ok(Self {
            programs: Pass::ALL.into_iter().map(build).collect::<Result<_>>()?,
            finishes: !shaders.is_built_in(Pass::Finish),
            hooks_paper: !shaders.is_built_in(Pass::Sheet),
            params: shaders.params.clone(),
            ..self.clone()
        })
    }

    /// `Recipe::constants` says what a variant's number means.
    pub(super) fn variant(
        &self,
        gpu: &Gpu,
        pass: Pass,
        variant: impl Into<u32>,
    ) -> &wgpu::RenderPipeline {
        let (program, variant) = (&self.programs[pass as usize], variant.into());
        program.variants[variant as usize]
            .get_or_init(|| self.compile(&gpu.device, pass, program, variant))
    }

    fn compile(
        &self,
        device: &wgpu::Device,
        pass: Pass,
        program: &Program,
        variant: u32,
    ) -> wgpu::RenderPipeline {
        let source = wgpu::ShaderSource::Wgsl(program.text.as_str().into());
        let module = program.module.get_or_init(|| {
            device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: None,
                source,
            })
        });
        Recipe::new(pass, self).compile(device, module, variant)
    }
}
