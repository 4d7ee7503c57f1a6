//! The fixed-function state, entry points and override constants of each pass's pipeline.

use wgpu::{BindGroupLayout, BlendState};

use super::bind_groups::BindGroupLayouts;
use super::painting::{NOISE_FORMAT, PaintStep};
use super::{PassKind, Pipelines, meshes, paper, post_process, targets, warp};

/// What a scene pass draws into. The discriminant is the value of `VIEW` in `common.wgsl`.
#[derive(Clone, Copy, PartialEq)]
pub enum ViewKind {
    /// The viewer's own picture.
    Direct = 0,
    /// The projector's picture, by the vertex method.
    VertexWarped = 1,
    /// One face of a wide view's cubemap.
    CubeFace = 2,
}

/// How much a variant of a scene pass can draw. A software rasterizer pays for every branch, taken or
/// not, so each draw call takes the least that will do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ShaderFeatures {
    Plain = 0,
    /// Adds a model's texture, tones that follow the view, dashes, and strokes that overlap themselves.
    Standard = 1,
    /// Adds pinned paper, backdrops, a brush's texture, point lights, shadows and stacked coats.
    Rich = 2,
}

const FEATURE_LEVELS: u32 = 3;

const OVER: BlendState = BlendState::PREMULTIPLIED_ALPHA_BLENDING;
const SUM: wgpu::BlendComponent = wgpu::BlendComponent {
    dst_factor: wgpu::BlendFactor::One,
    ..wgpu::BlendComponent::REPLACE
};
const ADDED: BlendState = BlendState {
    color: SUM,
    alpha: SUM,
};

impl ViewKind {
    /// The number of a scene pass's pipeline variant.
    pub fn variant(self, features: ShaderFeatures) -> u32 {
        FEATURE_LEVELS * self as u32 + features as u32
    }
}

/// Brings glass and soft sheets forward by more than the rounding of their depth. A painted shadow
/// often lies in the plane of its floor, and the bottom of a glass in that of its table.
const TRANSLUCENT_BIAS: wgpu::DepthBiasState = wgpu::DepthBiasState {
    constant: 16,
    slope_scale: 0.25,
    clamp: 0.0,
};

/// Brings a decal forward by more than a rasterizer's error. GPUs snap vertices to 1/256 of a pixel,
/// which shifts the depth of a sloping face. More bias would bring buried faces out along the seams.
const DECAL_BIAS: wgpu::DepthBiasState = wgpu::DepthBiasState {
    constant: 16,
    slope_scale: 1.0 / 64.0,
    clamp: 0.0,
};

/// The vertex method bends a decal and its base each by its own triangles, so their depths are up to
/// a pixel or two apart on screen.
const WARPED_DECAL_BIAS: wgpu::DepthBiasState = wgpu::DepthBiasState {
    slope_scale: 2.0,
    ..DECAL_BIAS
};

/// The number of values that [`ViewKind::variant`] has.
pub const SCENE_VARIANTS: u32 = 3 * FEATURE_LEVELS;

/// Which faces a pass of meshes leaves out, by their winding on screen.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Culling {
    None = 0,
    Back = 1,
    Front = 2,
}

impl Culling {
    /// Combines this with the number of a scene pass's variant.
    pub fn variant(self, scene_variant: u32) -> u32 {
        SCENE_VARIANTS * self as u32 + scene_variant
    }
}

#[derive(Clone, Copy, PartialEq)]
enum DepthMode {
    Disabled,
    /// The pass has a depth buffer, which this pipeline leaves alone.
    Ignored,
    Test,
    TestAndWrite,
}

#[derive(Clone, Copy)]
struct FragmentStage {
    entry_point: &'static str,
    format: wgpu::TextureFormat,
}

impl FragmentStage {
    /// The usual entry point, writing to a target of this format.
    fn writing(format: wgpu::TextureFormat) -> Self {
        Self {
            entry_point: "fragment_main",
            format,
        }
    }
}

/// Everything about a pass's render pipeline except its shader module and its variant.
pub struct PipelineSpec<'a> {
    kind: PassKind,
    groups: Vec<Option<&'a BindGroupLayout>>,
    vertex_buffers: &'static [Option<wgpu::VertexBufferLayout<'static>>],
    vertex_entry_point: &'static str,
    /// `None` for a depth-only pass.
    fragment: Option<FragmentStage>,
    blend: Option<BlendState>,
    depth: DepthMode,
    sample_count: u32,
}

impl<'a> PipelineSpec<'a> {
    pub fn new(kind: PassKind, variant: u32, pipelines: &'a Pipelines) -> Self {
        let BindGroupLayouts {
            frame,
            paper,
            sheet,
            strokes,
            surface,
            texture,
            cubemap,
            painting,
            image_pass,
        } = &pipelines.layouts;

        // Each pass is a variation on one of these three.
        let fullscreen = |groups: &[&'a BindGroupLayout]| Self {
            kind,
            groups: groups.iter().copied().map(Some).collect(),
            vertex_buffers: &[],
            vertex_entry_point: "whole_picture",
            fragment: Some(FragmentStage::writing(pipelines.format)),
            blend: None,
            depth: DepthMode::Disabled,
            sample_count: 1,
        };
        let in_scene = |own_groups: &[&'a BindGroupLayout], depth: DepthMode| Self {
            depth,
            sample_count: pipelines.sample_count,
            ..fullscreen(&[&[frame, paper], own_groups].concat())
        };
        let mesh = Self {
            vertex_entry_point: "vertex_main",
            vertex_buffers: &meshes::VERTEX_LAYOUTS,
            ..in_scene(&[surface, texture], DepthMode::TestAndWrite)
        };

        match kind {
            PassKind::PaperBake => Self {
                // This pass writes the texture of group 1, so it cannot bind that group.
                groups: vec![Some(frame), None, Some(sheet), Some(texture)],
                fragment: Some(FragmentStage::writing(paper::FORMAT)),
                ..fullscreen(&[])
            },
            PassKind::Surface => mesh,
            PassKind::Decal => Self {
                depth: DepthMode::Test,
                ..mesh
            },
            PassKind::Translucent => Self {
                fragment: Some(FragmentStage {
                    entry_point: "translucent_fragment",
                    format: pipelines.format,
                }),
                blend: Some(OVER),
                depth: DepthMode::Test,
                ..mesh
            },
            PassKind::Depth => Self {
                fragment: None,
                sample_count: 1,
                ..mesh
            },
            PassKind::Guide => Self {
                fragment: Some(FragmentStage {
                    entry_point: "guide_fragment",
                    format: pipelines.format,
                }),
                sample_count: 1,
                ..mesh
            },
            PassKind::GuideResample => Self {
                sample_count: 1,
                ..in_scene(&[cubemap], DepthMode::TestAndWrite)
            },
            PassKind::Paint => {
                let step = PaintStep::of_variant(variant);
                let base = match step {
                    PaintStep::CopyUnderStrokes => {
                        in_scene(&[painting, texture], DepthMode::Ignored)
                    }
                    _ => fullscreen(&[frame, paper, painting, texture]),
                };
                Self {
                    vertex_entry_point: if step.draws_dabs() {
                        "dab_vertex"
                    } else {
                        "picture_vertex"
                    },
                    fragment: Some(FragmentStage {
                        entry_point: step.entry_point(),
                        format: if step == PaintStep::Noise {
                            NOISE_FORMAT
                        } else {
                            pipelines.format
                        },
                    }),
                    blend: match step {
                        PaintStep::Noise => Some(ADDED),
                        _ => step.draws_dabs().then_some(OVER),
                    },
                    ..base
                }
            }
            PassKind::Page => in_scene(&[], DepthMode::Test),
            PassKind::CubemapResample => Self {
                blend: Some(OVER),
                ..in_scene(&[cubemap], DepthMode::TestAndWrite)
            },
            PassKind::Stroke => Self {
                vertex_entry_point: "vertex_main",
                blend: Some(OVER),
                ..in_scene(&[strokes, texture], DepthMode::Test)
            },
            PassKind::Overlay => Self {
                vertex_entry_point: "vertex_main",
                blend: Some(OVER),
                ..fullscreen(&[frame, paper, strokes, texture])
            },
            PassKind::PostHook => fullscreen(&[frame, paper, texture]),
            PassKind::ScreenMask => Self {
                blend: Some(OVER),
                ..fullscreen(&[frame, paper])
            },
            PassKind::Projection | PassKind::StereoComposite | PassKind::Effects => {
                fullscreen(&[image_pass])
            }
            PassKind::Trail => Self {
                fragment: Some(FragmentStage::writing(post_process::TRAIL_FORMAT)),
                ..fullscreen(&[image_pass])
            },
            PassKind::Warp => Self {
                vertex_entry_point: "vertex_main",
                vertex_buffers: &warp::VERTEX_LAYOUTS,
                ..fullscreen(&[image_pass])
            },
            PassKind::MeshProjection => Self {
                vertex_entry_point: "mesh_screen_vertex",
                fragment: Some(FragmentStage {
                    entry_point: "mesh_screen_fragment",
                    format: pipelines.format,
                }),
                vertex_buffers: &meshes::VERTEX_LAYOUTS[..1],
                depth: DepthMode::TestAndWrite,
                sample_count: pipelines.sample_count,
                ..fullscreen(&[image_pass])
            },
        }
    }

    /// Decodes a variant's number into the shader's override constants.
    fn constants(&self, variant: u32) -> Vec<(&'static str, f64)> {
        let whole = f64::from(variant);
        match self.kind {
            PassKind::PaperBake => vec![("PATTERN", whole)],
            PassKind::StereoComposite => vec![("LAYOUT", whole)],
            PassKind::Projection | PassKind::MeshProjection => {
                let shape = f64::from(variant / 2);
                vec![("SHAPE", shape), ("OBSERVED", f64::from(variant % 2))]
            }
            PassKind::Effects => vec![("MIXES", whole)],
            PassKind::Paint => vec![("RICH", f64::from(variant % 2))],
            PassKind::Warp | PassKind::Trail => Vec::new(),
            _ => {
                let features = variant % FEATURE_LEVELS;
                vec![
                    ("VIEW", f64::from(variant % SCENE_VARIANTS / FEATURE_LEVELS)),
                    ("PLAIN", (features == ShaderFeatures::Plain as u32).into()),
                    ("RICH", (features == ShaderFeatures::Rich as u32).into()),
                ]
            }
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
        let color_targets = [self.fragment.map(|stage| wgpu::ColorTargetState {
            blend: self.blend,
            ..stage.format.into()
        })];
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &self.groups,
            ..Default::default()
        });
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(&format!("{:?}", self.kind)),
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(self.vertex_entry_point),
                compilation_options: compilation_options.clone(),
                buffers: self.vertex_buffers,
            },
            fragment: self.fragment.map(|stage| wgpu::FragmentState {
                module,
                entry_point: Some(stage.entry_point),
                compilation_options,
                targets: &color_targets,
            }),
            primitive: wgpu::PrimitiveState {
                cull_mode: self.cull_mode(variant),
                ..Default::default()
            },
            depth_stencil: self.depth_stencil(variant),
            multisample: wgpu::MultisampleState {
                count: self.sample_count,
                ..Default::default()
            },
            multiview_mask: None,
            cache: None,
        })
    }

    /// Decodes the [`Culling`] in a variant's number.
    fn cull_mode(&self, variant: u32) -> Option<wgpu::Face> {
        use PassKind::{Depth, Guide, Surface, Translucent};
        if !matches!(self.kind, Surface | Translucent | Depth | Guide) {
            return None;
        }
        let modes = [None, Some(wgpu::Face::Back), Some(wgpu::Face::Front)];
        modes[(variant / SCENE_VARIANTS) as usize]
    }

    fn depth_stencil(&self, variant: u32) -> Option<wgpu::DepthStencilState> {
        if self.depth == DepthMode::Disabled {
            return None;
        }
        Some(wgpu::DepthStencilState {
            format: targets::DEPTH_FORMAT,
            depth_write_enabled: Some(self.depth == DepthMode::TestAndWrite),
            depth_compare: Some(match self.depth {
                DepthMode::Ignored => wgpu::CompareFunction::Always,
                _ => wgpu::CompareFunction::GreaterEqual,
            }),
            stencil: Default::default(),
            bias: self.depth_bias(variant),
        })
    }

    fn depth_bias(&self, variant: u32) -> wgpu::DepthBiasState {
        let is_vertex_warped =
            variant % SCENE_VARIANTS / FEATURE_LEVELS == ViewKind::VertexWarped as u32;
        match self.kind {
            PassKind::Translucent => TRANSLUCENT_BIAS,
            PassKind::Decal if is_vertex_warped => WARPED_DECAL_BIAS,
            PassKind::Decal => DECAL_BIAS,
            _ => wgpu::DepthBiasState::default(),
        }
    }
}
