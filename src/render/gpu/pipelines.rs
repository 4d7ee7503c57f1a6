//! The render pipelines of all passes. When a shader changes, a new set replaces the old one whole.

use std::sync::{Arc, OnceLock};

use super::bind_groups::BindGroupLayouts;
use super::params::ParamNames;
use super::pipeline_spec::{PipelineSpec, SCENE_VARIANTS};
use super::{Gpu, PassKind, Shaders};
use crate::base::diagnostic::Result;
use crate::engine::look::{Choice, Pattern};

/// The most variants that a pass has. A pass of meshes has those of a scene for each kind of culling.
const MAX_VARIANTS: usize = 3 * SCENE_VARIANTS as usize;
const _: () = assert!(
    MAX_VARIANTS >= 2 + <Pattern as Choice>::WORDS.len(),
    "the sheet pass has a variant each for no paper, a scan, and every pattern"
);

const MSAA_SAMPLE_COUNT: u32 = 4;

/// The WGSL of one pass. Each variant of its pipeline is compiled when it is first needed.
struct PassProgram {
    wgsl: String,
    module: OnceLock<wgpu::ShaderModule>,
    variants: [OnceLock<wgpu::RenderPipeline>; MAX_VARIANTS],
}

/// The pipelines for one set of shaders and one target format. Clones share what is compiled.
#[derive(Clone)]
pub struct Pipelines {
    pub(super) layouts: BindGroupLayouts,
    pub(super) format: wgpu::TextureFormat,
    /// MSAA samples per pixel, for the edges of surfaces. Strokes do their own anti-aliasing.
    pub(super) sample_count: u32,
    /// Whether the user has changed any file of the pass that runs the post hook.
    pub(super) has_post_hook: bool,
    /// Whether the user has changed any file of the pass that runs the paper hook.
    pub(super) has_paper_hook: bool,
    pub(super) params: ParamNames,
    /// Indexed by `PassKind`.
    programs: Vec<Arc<PassProgram>>,
}

impl Pipelines {
    pub fn new(
        gpu: &Gpu,
        format: wgpu::TextureFormat,
        multisampled: bool,
        shaders: &Shaders,
    ) -> Result<Self> {
        let empty = Self {
            layouts: BindGroupLayouts::new(&gpu.device),
            format,
            sample_count: if multisampled { MSAA_SAMPLE_COUNT } else { 1 },
            has_post_hook: false,
            has_paper_hook: false,
            params: ParamNames::default(),
            programs: Vec::new(),
        };
        empty.with_shaders(gpu, shaders)
    }

    /// Creates pipelines for a window. They only multisample on a real GPU, because MSAA would
    /// triple a software rasterizer's time.
    pub fn for_live(gpu: &Gpu, format: wgpu::TextureFormat, shaders: &Shaders) -> Result<Self> {
        Self::new(gpu, format, !gpu.is_software(), shaders)
    }

    /// Creates the pipelines for `shaders`, reusing every pass whose WGSL is unchanged.
    pub fn with_shaders(&self, gpu: &Gpu, shaders: &Shaders) -> Result<Self> {
        let mut programs = Vec::new();
        for kind in PassKind::ALL {
            programs.push(self.updated_program(gpu, shaders, kind)?);
        }
        Ok(Self {
            programs,
            has_post_hook: !shaders.is_built_in(PassKind::PostHook),
            has_paper_hook: !shaders.is_built_in(PassKind::PaperBake),
            params: shaders.params.clone(),
            ..self.clone()
        })
    }

    fn updated_program(
        &self,
        gpu: &Gpu,
        shaders: &Shaders,
        kind: PassKind,
    ) -> Result<Arc<PassProgram>> {
        let wgsl = shaders.wgsl(kind);
        if let Some(current) = self.programs.get(kind as usize)
            && current.wgsl == wgsl
        {
            return Ok(current.clone());
        }
        let program = PassProgram {
            wgsl,
            module: OnceLock::new(),
            variants: Default::default(),
        };
        if shaders.is_compiled_eagerly(kind) {
            // Compiling one variant now finds the errors that validation alone misses.
            gpu.catch_errors(|| self.get_or_compile(gpu, kind, &program, 0))
                .map_err(|error| {
                    shaders.locate_error(kind, &error.to_string(), std::iter::empty())
                })?;
        }
        Ok(Arc::new(program))
    }

    /// Returns one variant of a pass's pipeline. `PipelineSpec::constants` decodes `variant`.
    pub(super) fn variant(&self, gpu: &Gpu, kind: PassKind, variant: u32) -> &wgpu::RenderPipeline {
        self.get_or_compile(gpu, kind, &self.programs[kind as usize], variant)
    }

    fn get_or_compile<'a>(
        &self,
        gpu: &Gpu,
        kind: PassKind,
        program: &'a PassProgram,
        variant: u32,
    ) -> &'a wgpu::RenderPipeline {
        program.variants[variant as usize].get_or_init(|| {
            let module = program
                .module
                .get_or_init(|| gpu.shader_module(&program.wgsl));
            PipelineSpec::new(kind, variant, self).compile(&gpu.device, module, variant)
        })
    }
}
