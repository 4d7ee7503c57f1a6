//! The tone of an object's hatching in one frame, and the spacing that its rows need on screen.

use glam::{FloatExt, Mat3A, UVec2, Vec2, Vec3, Vec3A, Vec4};
use image::{Pixel, RgbaImage, imageops};

use super::HatchJob;
use super::cell_pieces::NormalRange;
use super::layout::Handover;
use crate::engine::camera::ObjectView;
use crate::engine::look::Lay;
use crate::engine::marks::TONAL_RANGE;
use crate::engine::marks::stroke_set::StrokeVertex;
use crate::engine::mesh::{Face, MeshPrimitive};
use crate::engine::scene::max_scale_factor;

/// Once no more rows can be added, strokes hold the tone by growing up to this many times as wide.
pub const MAX_WIDENING: f32 = 2.5;
/// Rows are farther apart on a surface that slopes along their field. They are laid for up to this
/// many times the spacing.
const ROW_STRETCH: f32 = 1.6;
/// The same for streamlines, which only perspective stretches.
const STREAMLINE_STRETCH: f32 = 1.1;
/// Where the cosine of the view is below this, strokes are only laid as densely as foreshortening
/// leaves most of them. A floor would otherwise need as many near the horizon as at one's feet.
const GRAZING_COSINE: f32 = 0.08;
/// Where there are shadows, no segment is longer than this, in points, so that their edges are sharp.
const MAX_SHADOWED_STEP_PT: f32 = 7.0;

/// The factor on the density of what is laid, where the view has this cosine with the normal.
pub fn grazing_factor(cosine: f32) -> f32 {
    (cosine / GRAZING_COSINE).min(1.0)
}

/// The widest relative spacing for which strokes are laid.
///
/// Both the demand and the shading keep to it. So a stroke has grown to no width before its tile
/// drops it, and no tile's border shows.
#[derive(Clone, Copy)]
pub struct SpacingLimit {
    at_magnification_1: f32,
}

impl SpacingLimit {
    /// `affordable` is the fraction of the wanted strokes that the budget allows.
    pub fn new(job: &HatchJob, affordable: f32) -> Self {
        let stretch = match job.hatching.lay {
            Lay::Rows => ROW_STRETCH * affordable,
            Lay::Curvature => STREAMLINE_STRETCH * affordable,
            Lay::Dots => affordable.sqrt(),
        };
        Self {
            at_magnification_1: stretch * job.densification(),
        }
    }

    pub fn at(self, magnification: f32) -> f32 {
        self.at_magnification_1 * magnification
    }
}

/// How dark the hatching should be at one vertex.
#[derive(Clone, Copy)]
pub struct HatchTone {
    /// How many layers the tone calls for, from this layer on. From 0 down nothing is drawn.
    pub coverage: f32,
    pub brightness: f32,
    /// The cosine between the normal and the direction to the centre eye, from either side.
    pub facing: f32,
}

impl HatchTone {
    pub const BLANK: Self = Self {
        coverage: -1.0,
        brightness: 0.0,
        facing: 1.0,
    };
}

/// What the tiles of one job share, for one eye in one frame.
pub struct HatchShader<'a> {
    pub job: &'a HatchJob<'a>,
    pub view: ObjectView,
    /// The centre eye's view, in stereo.
    pub center_view: Option<ObjectView>,
    /// The centre eye's centre of projection in the scene, in homogeneous coordinates.
    center_in_scene: Vec4,
    pub scene_from_normal: Mat3A,
    /// How many times as far apart two unit normals can be in the scene as in the mesh.
    pub normal_stretch: f32,
    /// The mesh's radius at rest, in the scene.
    pub rest_radius: f32,
    /// Whether back faces can be seen, and so are hatched.
    is_two_sided: bool,
    /// The longest step on screen from one vertex of a stroke to the next, in points.
    pub max_step: f32,
    /// See [`HatchJob::scene_per_point`].
    pub scene_per_point: f32,
    /// The most by which perspective stretches what is at the edge of the view.
    pub max_stretch: f32,
    pub limit: SpacingLimit,
    pub handover: Handover,
}

impl<'a> HatchShader<'a> {
    pub fn new(job: &'a HatchJob<'a>, affordable: f32) -> Self {
        let scene_from_normal = job.posed.scene_from_normal();
        let scene_from_mesh = job.posed.scene_from_mesh;
        let is_stereo = job.center_eye.position() != job.eye.position();
        let has_shadows = job
            .lighting
            .separate_lights
            .iter()
            .any(|it| it.casts_shadows);
        let shadow_step = if has_shadows || job.tone_picture.is_some() {
            MAX_SHADOWED_STEP_PT
        } else {
            f32::MAX
        };
        Self {
            job,
            max_step: job.brush_step.min(shadow_step),
            scene_per_point: job.scene_per_point(),
            max_stretch: job.center_eye.corner_secant(),
            view: job.eye.object_view(scene_from_mesh),
            center_view: is_stereo.then(|| job.center_eye.object_view(scene_from_mesh)),
            center_in_scene: job.center_eye.centre_of_projection(),
            scene_from_normal: scene_from_normal.into(),
            normal_stretch: max_scale_factor(scene_from_normal)
                * max_scale_factor(scene_from_normal.inverse()),
            rest_radius: job.posed.rest_radius(),
            is_two_sided: job.posed.shows_inside(job.eye),
            limit: SpacingLimit::new(job, affordable),
            handover: Handover::of(job.hatching.lay),
        }
    }

    pub fn center_view(&self) -> &ObjectView {
        self.center_view.as_ref().unwrap_or(&self.view)
    }

    /// The unit normal of a smooth region, if it is flat in this pose.
    #[inline]
    pub fn flat_normal_of(&self, region: usize) -> Option<Vec3> {
        let mesh = &self.job.posed.mesh;
        if mesh.is_deformed() {
            return None;
        }
        mesh.smooth_regions().regions[region].flat_normal
    }

    /// How many layers can show on a flat region, given one of its faces and its normal.
    pub fn layers_on_plane(&self, face: Face, normal: Vec3) -> u8 {
        let job = self.job;
        let [corner, ..] = job.posed.mesh.topology.triangle(face);
        let tone = self.tone(&StrokeVertex::without_direction(corner, normal), face);
        match tone {
            None => 0,
            Some(_) if job.has_local_tone() => job.layer_count(),
            Some(tone) => job.layer_count().min(tone.coverage.ceil() as u8),
        }
    }

    /// How many layers can show in a box of the mesh at rest, where the surface has these normals.
    pub fn layers_in_box(&self, [low, high]: [Vec3; 2], normals: NormalRange) -> u8 {
        let layer_count = self.job.layer_count();
        if self.job.posed.mesh.is_deformed() {
            return layer_count;
        }
        let coverage = self.max_coverage(low.midpoint(high), low.distance(high) / 2.0, normals);
        layer_count.min(coverage.ceil() as u8)
    }

    /// An upper bound on the first layer's [`HatchTone::coverage`] within `radius` of a position in the
    /// mesh, where the surface has these normals.
    #[inline]
    pub fn max_coverage(&self, position: Vec3, radius: f32, normals: NormalRange) -> f32 {
        let to_eye = self.view.vector_to_eye(position);
        let towards_eye = normals.axis.dot(to_eye);
        let slack = normals.spread * to_eye.length() + self.view.eye.w * radius;
        let faces_away = towards_eye < -slack;
        if faces_away && !self.is_two_sided {
            return HatchTone::BLANK.coverage;
        }
        let lighting = self.job.lighting;
        if self.job.has_local_tone() {
            return self.job.darkest_tone();
        }
        let normal =
            Vec3::from((self.scene_from_normal * normals.axis.to_vec3a()).normalize_or_zero());
        let mut direct = lighting.direction.dot(normal);
        if self.is_two_sided && towards_eye < slack {
            direct = if faces_away { -direct } else { -direct.abs() };
        }
        let variation = lighting.direction.length() * normals.spread * self.normal_stretch;
        self.layers_for(lighting.ambient + direct - variation)
    }

    /// The least and the greatest depth in a box of the mesh, for the centre eye.
    #[inline]
    pub fn depths_of_box(&self, [low, high]: [Vec3; 2]) -> [f32; 2] {
        let view = self.center_view();
        let depth = view.project(low.midpoint(high)).depth;
        if view.bends_lines() {
            let radius = self.rest_radius * low.distance(high) / 2.0;
            return [depth.abs() - radius, depth.abs() + radius];
        }
        let reach = view.depth_gradient().abs().dot(high - low) / 2.0;
        [depth - reach, depth + reach]
    }

    /// The layers that a brightness calls for.
    #[inline]
    fn layers_for(&self, brightness: f32) -> f32 {
        let hatching = self.job.hatching;
        let darkness = ((hatching.highlight - brightness) / TONAL_RANGE).min(1.0);
        hatching.tone.unwrap_or(hatching.layers * darkness)
    }

    /// The tone of the first layer at a vertex. It is `None` on faces that are culled or outside the
    /// hatched patches.
    #[inline]
    pub fn tone(&self, vertex: &StrokeVertex, face: Face) -> Option<HatchTone> {
        let job = self.job;
        let is_front = vertex.normal.dot(self.view.vector_to_eye(vertex.position)) > 0.0;
        if !(is_front || self.is_two_sided) || !self.is_hatched(face, is_front) {
            return None;
        }
        let side = if is_front { 1.0 } else { -1.0 };
        let normal = side * (self.scene_from_normal * vertex.normal.to_vec3a()).normalize_or_zero();
        let position = job
            .posed
            .scene_from_mesh
            .transform_point3a(vertex.position.into());
        let brightness = match job.tone_picture {
            Some(picture) => {
                let at = self.center_view().project(vertex.position);
                brightness_in(picture, at.screen, job.center_eye.extent)
            }
            None => {
                let lit = job.lighting.brightness(position.into(), normal.into());
                job.unlit.lift(lit, &job.posed.mesh, face)
            }
        };
        Some(HatchTone {
            coverage: self.layers_for(brightness),
            brightness,
            facing: self.facing(position, normal),
        })
    }

    /// See [`HatchTone::facing`]. The position and the unit normal are in the scene.
    #[inline]
    fn facing(&self, position: Vec3A, normal: Vec3A) -> f32 {
        let to_eye = Vec3A::from_vec4(self.center_in_scene) - self.center_in_scene.w * position;
        normal.dot(to_eye).abs() / to_eye.length().max(f32::MIN_POSITIVE)
    }

    /// Whether a decal covers a vertex.
    pub fn is_covered(&self, vertex: &StrokeVertex, face: Face) -> bool {
        let decals = self.job.decals;
        decals.is_some_and(|decals| decals.top_at(face, vertex.position).is_some())
    }

    /// Whether the front of a face, or else its back, gets this hatching.
    #[inline]
    fn is_hatched(&self, face: Face, is_front: bool) -> bool {
        let posed = self.job.posed;
        let hides = || {
            posed
                .hiding_sides(face)
                .is_some_and(|sides| sides.includes(is_front))
        };
        if !posed.materials.are_all_solid() && !hides() {
            return false;
        }
        let Some(mask) = self.job.patches else {
            return true;
        };
        let patch = self.job.posed.mesh.patch_at(MeshPrimitive::Face(face));
        patch.is_some_and(|patch| mask.contains(patch))
    }
}

/// The brightness at a place on the page, of a picture that is cropped to fill that page.
fn brightness_in(picture: &RgbaImage, screen: Vec2, page: Vec2) -> f32 {
    let size = UVec2::from(picture.dimensions()).as_vec2();
    let pixel = (screen - page / 2.0) * (size / page).min_element() + size / 2.0 - 0.5;
    let Vec2 { x, y } = pixel.clamp(Vec2::ZERO, size - 1.0);
    let Some(color) = imageops::interpolate_bilinear(picture, x, y) else {
        return 1.0;
    };
    // What is transparent counts as bare paper.
    let [luma, alpha] = color.to_luma_alpha().0.map(|it| f32::from(it) / 255.0);
    1.0.lerp(luma, alpha)
}
