//! One frame as plain data, for the GPU and for SVG.

pub mod media;

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec2, Vec3};

use crate::engine::camera::{Eye, Lens};
use crate::engine::display::EyeSetup;
use crate::engine::drawing::media::{Paint, Paper, PaperStock, Pin};
use crate::engine::lighting::Lighting;
use crate::engine::look::{Color, Effects, HookParam, Name};
use crate::engine::mesh::{Mesh, MeshOptions, Sphere, shapes};
use crate::engine::scene::PosedMesh;
use crate::engine::scene::asset::{Patch, Texture};

/// A point on the spine of a stroke, and the segment that starts there. `stroke.wgsl` has its twin.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct StrokePoint {
    /// In points from the top left.
    pub position: Vec2,
    /// The two segments that meet here are parted by the line across this direction. It is zero
    /// at an end, which is round.
    pub tangent: Vec2,
    pub radius: f32,
    /// As the depth buffer has it. 0 is never hidden.
    pub depth: f32,
    /// The place in the repeat, from 0 to 1, and its rise along the segment.
    pub phase: f32,
    pub phase_step: f32,
    pub color: [u8; 4],
    /// An index into the drawing's media.
    pub medium: u32,
    /// 0 unless a segment starts here. Otherwise 1 more than the number of segments on each side
    /// that may overlap it.
    pub rivals: u32,
    /// How the depth rises for each point to the right.
    pub tilt: f32,
}

impl StrokePoint {
    pub fn starts_segment(&self) -> bool {
        self.rivals != 0
    }
}

/// What all the strokes of one brush on one object share.
#[derive(Clone, Default)]
pub struct Medium {
    pub brush: Name,
    pub object: Name,
    /// The brush's own, before any modifier.
    pub color: [f32; 4],
    pub softness: f32,
    pub grain: f32,
    pub dash: f32,
    pub dashes: f32,
    pub texture: Option<Texture>,
    pub paper: Paper,
    /// Whether neither the brush hook nor the paper acts on it.
    pub is_plain: bool,
}

/// An object as the rasterizer draws it. With no basecoat it still hides the marks behind it.
#[derive(Clone)]
pub struct Surface {
    pub object: Name,
    pub posed: PosedMesh,
    pub patches: Arc<[Patch]>,
    /// One for each patch, or one for all.
    pub paints: Vec<Arc<Paint>>,
}

impl Surface {
    pub fn paint(&self, patch: usize) -> &Paint {
        self.paints.get(patch).unwrap_or(&self.paints[0])
    }
}

/// What everything is drawn on.
#[derive(Clone)]
pub struct Background {
    pub background: Color,
    pub backdrop: Option<Texture>,
    pub paper: Paper,
}

impl Background {
    /// Whether it needs the rich variants of the passes.
    pub fn is_rich(&self) -> bool {
        self.backdrop.is_some() || self.paper.pin.is_some()
    }
}

/// Everything that one eye sees in one frame, ready to be rasterized.
#[derive(Clone)]
pub struct Drawing {
    pub eye: Eye,
    pub seat: EyeSetup,
    /// What the scene's unit sphere stands for in the world.
    pub world: Sphere,
    pub time: f64,
    pub ground: Background,
    pub stocks: Vec<PaperStock>,
    pub lighting: Lighting,
    pub params: Vec<(Name, HookParam)>,
    pub surfaces: Vec<Surface>,
    pub media: Vec<Medium>,
    /// In the order of drawing.
    pub strokes: Vec<StrokePoint>,
    pub finishing: PostProcess,
}

/// What is done to a drawing once it is pixels. SVG and the trace know nothing of it.
#[derive(Clone, Default)]
pub struct PostProcess {
    /// `None` while none is on.
    pub effects: Option<Effects>,
    /// The number of the frame, so that showing it twice ages no trail, and the seconds since the last.
    pub frame: u64,
    pub step: f32,
    /// The look that it is dissolving from, and the share of that which still shows.
    pub fading: Option<(Arc<Drawing>, f32)>,
    /// Strokes that no effect touches.
    pub caption: Option<Arc<Drawing>>,
    /// By how many halvings of the area the picture is drawn coarser.
    pub coarseness: u8,
    /// 1 in a blackout.
    pub darkness: f32,
}

impl PostProcess {
    pub fn has_trail(&self) -> bool {
        self.effects
            .as_ref()
            .is_some_and(|effects| effects.trail > 0.0)
    }

    /// Whether it works on the unwarped picture.
    pub fn retouches(&self) -> bool {
        self.effects.is_some() || self.fading.is_some() || self.caption.is_some()
    }
}

impl Drawing {
    pub fn medium(&self, point: &StrokePoint) -> &Medium {
        &self.media[point.medium as usize]
    }

    /// Whether a point has any width and pigment, and is not between dashes.
    pub fn is_inked(&self, point: &StrokePoint) -> bool {
        let medium = self.medium(point);
        point.radius > 0.0
            && point.color[3] > 0
            && (point.phase * medium.dashes).fract() < medium.dash
    }

    /// Leaves the page clear wherever nothing is drawn on it.
    pub fn drop_page(&mut self) {
        (self.ground.background.0[3], self.ground.backdrop) = (0.0, None);
    }

    /// Leaves the surfaces as holdouts: they show nothing, and still hide the strokes behind them.
    pub fn drop_paint(&mut self) {
        let bare = Arc::new(Paint {
            color: Color([0.0; 4]),
            tint: 0.0,
            coats: Vec::new(),
        });
        self.surfaces
            .iter_mut()
            .for_each(|surface| surface.paints = vec![bare.clone()]);
    }

    /// A clear sheet of this aspect, for overlays that no screen must warp.
    pub fn glass(aspect: f32) -> Self {
        Self {
            eye: Eye::new(
                Affine3A::IDENTITY,
                Lens::Perspective { fov: 45.0 },
                aspect,
                1.0,
                10.0,
            ),
            seat: EyeSetup::default(),
            world: Sphere::UNIT,
            time: 0.0,
            ground: Background {
                background: Color([0.0; 4]),
                backdrop: None,
                paper: Paper::default(),
            },
            stocks: vec![PaperStock::default()],
            lighting: Lighting::default(),
            params: Vec::new(),
            surfaces: Vec::new(),
            media: Vec::new(),
            strokes: Vec::new(),
            finishing: PostProcess::default(),
        }
    }

    /// The least drawing that has a plain surface, a mirrored one and a stroke in view. On pinned
    /// paper it takes the rich variant of each pass.
    pub fn specimen(is_pinned: bool) -> Self {
        let mesh = Mesh::new(
            shapes::generate("cube").unwrap_or_default(),
            MeshOptions::default(),
        );
        let (mesh, color) = (Arc::new(mesh), Color([1.0; 4]));
        let surface = |mirror: f32| {
            let scene_from_mesh = Affine3A::from_translation(Vec3::new(mirror, 0.0, -5.0))
                * Affine3A::from_scale(Vec3::splat(mirror));
            let (posed, paint) = (
                PosedMesh {
                    mesh: mesh.clone(),
                    scene_from_mesh,
                },
                Paint {
                    color,
                    tint: 0.0,
                    coats: Vec::new(),
                },
            );
            Surface {
                object: Name::default(),
                posed,
                patches: Arc::default(),
                paints: vec![paint.into()],
            }
        };
        let point = |position: Vec2, rivals: u32| StrokePoint {
            position,
            radius: 100.0,
            rivals,
            ..Zeroable::zeroed()
        };
        let paper = Paper {
            stock: 0,
            pin: is_pinned.then_some(Pin {
                origin: Vec2::ZERO,
                zoom: 0.0,
            }),
        };
        Self {
            ground: Background {
                background: color,
                backdrop: None,
                paper,
            },
            surfaces: [1.0, -1.0].map(surface).into(),
            media: vec![Medium {
                paper,
                ..Medium::default()
            }],
            strokes: vec![point(Vec2::ZERO, 1), point(Vec2::splat(500.0), 0)],
            ..Self::glass(1.0)
        }
    }
}
