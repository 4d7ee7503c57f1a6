//! One eye's frame as plain data. It is all that the GPU and vector renderers read.

pub mod media;
mod specimen;

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, UVec2, Vec2, Vec3};

use crate::engine::camera::Eye;
use crate::engine::display::EyeSetup;
use crate::engine::drawing::media::{Painting, Paper, PaperStock, PatchPaint};
use crate::engine::lighting::{Lighting, Raster, UnlitPatches};
use crate::engine::look::{Color, Effects, HookParam, Name};
use crate::engine::mesh::{Face, MeshPrimitive, PatchMap, Sphere};
use crate::engine::scene::asset::{Patch, PatchTexture};
use crate::engine::scene::{Decals, PosedMesh, SurfacePalette};

/// Everything that one eye sees in one frame, ready to be rasterized.
#[derive(Clone)]
pub struct Drawing {
    pub eye: Eye,
    /// How this eye's picture reaches the display.
    pub eye_setup: EyeSetup,
    /// The sphere in the world that the scene's unit sphere stands for.
    pub world: Sphere,
    /// The show's time, in seconds.
    pub time: f64,
    pub page: Background,
    /// The kinds of paper in use. The first is the page's.
    pub stocks: Vec<PaperStock>,
    pub lighting: Lighting,
    /// The values that scripts pass to shader hooks.
    pub params: Vec<(Name, HookParam)>,
    pub surfaces: Vec<Surface>,
    /// The faces of `surfaces` that lie on a larger surface, and must be painted over it.
    pub decals: Arc<Decals>,
    pub painting: Painting,
    /// The table that [`StrokePoint::medium`] indexes.
    pub media: Vec<Medium>,
    /// The points of all strokes, one stroke after another in the order of drawing.
    pub strokes: Vec<StrokePoint>,
    pub post_process: PostProcess,
}

impl Drawing {
    /// An empty, transparent drawing of this aspect ratio, for overlays that no display may warp.
    pub fn transparent(aspect: f32) -> Self {
        Self {
            eye: Eye::perspective(Affine3A::IDENTITY, 45.0, aspect, 1.0),
            eye_setup: EyeSetup::default(),
            world: Sphere::UNIT,
            time: 0.0,
            page: Background {
                color: Color([0.0; 4]),
                backdrop: None,
                paper: Paper::default(),
            },
            stocks: vec![PaperStock::default()],
            lighting: Lighting::default(),
            params: Vec::new(),
            surfaces: Vec::new(),
            decals: Arc::default(),
            painting: Painting::default(),
            media: Vec::new(),
            strokes: Vec::new(),
            post_process: PostProcess::default(),
        }
    }

    pub fn medium(&self, point: &StrokePoint) -> &Medium {
        &self.media[point.medium as usize]
    }

    /// Whether a point has any width and opacity, and is not between dashes.
    pub fn is_inked(&self, point: &StrokePoint) -> bool {
        let medium = self.medium(point);
        let is_on_dash = (point.phase * medium.dashes).fract() < medium.dash;
        point.radius > 0.0 && point.color[3] > 0 && is_on_dash
    }

    /// The opaque face that `eye` sees at each pixel, with the index of its surface.
    pub fn rasterize_faces(&self, eye: &Eye, size: UVec2) -> Raster<Option<(u32, Face)>> {
        let meshes: Vec<PosedMesh> = self.surfaces.iter().map(|it| it.posed.clone()).collect();
        Raster::new(eye, size, &meshes, |surface, face| {
            Some((surface as u32, face))
        })
    }

    /// The unit normal for shading at a `position` in the scene, on the side of a face that is seen.
    pub fn seen_normal(&self, surface: &Surface, face: Face, position: Vec3) -> Vec3 {
        let posed = &surface.posed;
        let mesh_from_scene = posed.scene_from_mesh.inverse();
        let in_mesh = mesh_from_scene.transform_point3(position);
        let point = posed.mesh.locate(MeshPrimitive::Face(face), in_mesh);
        let normal = posed.scene_from_normal() * posed.mesh.normal_at(point);
        let to_eye = mesh_from_scene.transform_vector3(self.direction_to_eye(position));
        let facing_sign = posed.mesh.topology.normal(face).dot(to_eye).signum();
        facing_sign * normal.normalize_or_zero()
    }

    pub fn direction_to_eye(&self, position: Vec3) -> Vec3 {
        // The eye is homogeneous: its w is 0 in a parallel projection.
        let eye = self.eye.centre_of_projection();
        (eye.truncate() - eye.w * position).normalize()
    }

    /// The same drawing, for a renderer that is not to save time by drawing it smaller.
    pub fn at_full_resolution(&self) -> Self {
        let mut drawing = self.clone();
        drawing.post_process.coarseness = 0;
        drawing
    }

    /// Makes the page transparent wherever nothing is drawn on it.
    pub fn clear_page(&mut self) {
        self.page.color.0[3] = 0.0;
        self.page.backdrop = None;
    }

    /// Drops the strokes of every medium for which `is_kept` is false.
    pub fn retain_strokes(&mut self, is_kept: impl Fn(&Medium) -> bool) {
        let media = &self.media;
        self.strokes
            .retain(|point| is_kept(&media[point.medium as usize]));
    }

    /// Turns the surfaces into holdouts: they show nothing, and still hide the strokes behind them.
    pub fn make_holdouts(&mut self) {
        self.painting = Painting::default();
        let no_paint = Arc::new(PatchPaint::invisible());
        for surface in &mut self.surfaces {
            surface.base_paint = no_paint.clone();
            surface.patch_paints = PatchMap::default();
        }
    }
}

/// A point on the centre line of a stroke, and the segment that starts there.
///
/// The GPU reads it as it is, so its fields must match the struct in `stroke.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct StrokePoint {
    /// In points from the top left.
    pub position: Vec2,
    /// The direction of the stroke. The two segments that meet here are parted by the line across
    /// it. It is zero at an end, which has a round cap.
    pub tangent: Vec2,
    /// Half the stroke's width, in points.
    pub radius: f32,
    /// The value for the depth buffer, which is larger nearer to the eye. A point that is never
    /// hidden has the negative of that value, or 0 if it is not in the scene.
    pub depth: f32,
    /// The position in the brush's repeating pattern, from 0 to 1.
    pub phase: f32,
    /// How much `phase` rises along the segment.
    pub phase_step: f32,
    pub color: [u8; 4],
    /// An index into the drawing's media.
    pub medium: u32,
    /// The overlap count: 1 more than the number of segments on each side that may overlap this
    /// one. It is 0 if no segment starts here.
    pub overlap_count: u32,
    /// How much the depth rises for each point to the stroke's right.
    pub tilt: f32,
}

impl StrokePoint {
    /// Whether no surface can hide this point.
    pub fn is_on_top(&self) -> bool {
        self.depth <= 0.0
    }

    /// Exempts the point from the depth test.
    pub fn put_on_top(&mut self) {
        self.depth = -self.depth.abs();
    }

    /// Whether a segment joins this point to the next. It is false at the last point of a stroke.
    pub fn starts_segment(&self) -> bool {
        self.overlap_count != 0
    }
}

/// The material that all the strokes of one brush on one object share.
#[derive(Clone, Default)]
pub struct Medium {
    pub brush: Name,
    pub object: Name,
    /// The brush's own colour, before any modifier.
    pub color: [f32; 4],
    pub softness: f32,
    pub grain: f32,
    /// The fraction of each dash's period that is inked.
    pub dash: f32,
    /// The number of dashes in one repeat of the pattern.
    pub dashes: f32,
    pub texture: Option<PatchTexture>,
    pub paper: Paper,
    /// Whether neither the brush hook nor the paper acts on the strokes, as for overlays.
    pub is_plain: bool,
    /// Whether the strokes shade a surface. All others count as lines.
    pub is_hatching: bool,
}

/// An object as the rasterizer draws it. With no basecoat it still hides the marks behind it.
#[derive(Clone)]
pub struct Surface {
    pub object: Name,
    pub posed: PosedMesh,
    pub patches: Arc<[Patch]>,
    /// The paint of the patches that have none of their own in `patch_paints`.
    pub base_paint: Arc<PatchPaint>,
    pub patch_paints: PatchMap<Arc<PatchPaint>>,
    pub unlit: UnlitPatches,
    /// Whether the object is out of view, or hidden in a live frame, so that it has no paint and need not be drawn.
    pub is_culled: bool,
}

impl Surface {
    pub fn paint(&self, patch: usize) -> &PatchPaint {
        self.patch_paints.get(patch).unwrap_or(&self.base_paint)
    }
}

impl SurfacePalette for Surface {
    fn patches(&self) -> &[Patch] {
        &self.patches
    }

    fn plain_color(&self, patch: usize) -> Color {
        self.paint(patch).color
    }
}

/// The page that everything is drawn on.
#[derive(Clone)]
pub struct Background {
    pub color: Color,
    /// A picture behind the scene.
    pub backdrop: Option<PatchTexture>,
    pub paper: Paper,
}

impl Background {
    /// Whether drawing the page needs the rich variant of its shader.
    pub fn is_rich(&self) -> bool {
        self.backdrop.is_some() || self.paper.pin.is_some()
    }
}

/// What is done to a drawing once it is pixels. Vector output and traces ignore it.
#[derive(Clone, Default)]
pub struct PostProcess {
    /// `None` while no effect is on.
    pub effects: Option<Effects>,
    /// The frame's number, so that showing a frame twice does not age the trail.
    pub frame: u64,
    /// Seconds since the previous frame.
    pub step: f32,
    /// During a dissolve: the outgoing drawing, and the fraction of it that still shows.
    pub dissolve: Option<(Arc<Drawing>, f32)>,
    /// An overlay that no effect touches.
    pub caption: Option<Arc<Drawing>>,
    /// How many times adaptive quality halves the area that is rendered.
    pub coarseness: u8,
    /// How far the picture is faded to black: 1 in a blackout.
    pub darkness: f32,
}

impl PostProcess {
    pub fn has_trail(&self) -> bool {
        self.effects.as_ref().is_some_and(|it| it.trail > 0.0)
    }

    /// Whether anything is applied to the picture before the display warps it.
    pub fn has_unwarped_pass(&self) -> bool {
        self.effects.is_some() || self.dissolve.is_some() || self.caption.is_some()
    }
}
