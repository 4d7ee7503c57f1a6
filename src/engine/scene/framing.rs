//! Framing: where the camera stands when no setting gives its distance.
//!
//! The bounding sphere fits every view of the scene, but a flat or a tall model covers little of
//! its sphere. So where the views are known in advance, the camera comes as near as the vertices
//! allow. If settings move the objects or tilt the camera, only the sphere is safe.

use glam::{FloatExt, Quat, Vec2, Vec3, Vec3Swizzles, vec3};

use super::camera::{orbit, tan_half_fov};
use crate::engine::look::{
    self, Camera, FIRST_OBJECT_STYLE, FIRST_TRANSFORM_SETTING, Group, Look, LookNode, Moment,
    Screen, ScreenKind, Value,
};

/// The factor that leaves room around the bounding sphere.
const SPHERE_MARGIN: f32 = 1.04;
/// The factor that leaves room around the vertices. It is larger, because a model's corners come
/// as near to the page's edge as they are let.
const VERTEX_MARGIN: f32 = 1.12;
/// The heights over widths of the pictures for which the distance is worked out. The distance is
/// convex in this ratio, so interpolating between them never crops the model.
const TALLNESSES: [f32; 4] = [0.25, 9.0 / 16.0, 1.0, 2.0];
/// The entry of [`TALLNESSES`] in which the model is centred.
const USUAL_PICTURE: usize = 1;
/// A flat model, such as a town, fills little of the page's height from a low camera. If no script
/// aims the camera, it rises by the first of these angles at which the model fills [`ENOUGH_HEIGHT`]
/// of the room between the margins, or else by that at which it fills most.
const RISES_DEGREES: [f32; 3] = [0.0, 10.0, 20.0];
const ENOUGH_HEIGHT: f32 = 0.7;

/// How the camera departs from the view that fits the bounding sphere.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Framing {
    /// The move of the target that centres the model on the page, in scene radii.
    pub shift: Vec3,
    /// The angle that is added to the camera's elevation, in degrees.
    pub rise: f32,
    /// For each of [`TALLNESSES`], the distance as a fraction of that which fits the sphere.
    fractions: [f32; 4],
}

impl Default for Framing {
    fn default() -> Self {
        Self {
            shift: Vec3::ZERO,
            rise: 0.0,
            fractions: [1.0; 4],
        }
    }
}

/// The distance at which a sphere just fits the narrower of the two fields of view. `slope` is the
/// tangent of half the vertical one.
fn sphere_distance(radius: f32, slope: f32, tallness: f32) -> f32 {
    let half_angle = (slope / tallness.max(1.0)).atan();
    SPHERE_MARGIN * radius / half_angle.sin()
}

impl Framing {
    /// The camera's distance from its target, for a scene within `reach` of that target. `slope` is
    /// the tangent of half the vertical field of view.
    pub fn distance(&self, reach: f32, slope: f32, aspect: f32) -> f32 {
        let tallness = aspect.recip().max(TALLNESSES[0]);
        let fits_sphere = |tallness: f32| sphere_distance(reach, slope, tallness);
        let Some(above) = (1..TALLNESSES.len()).find(|&i| tallness <= TALLNESSES[i]) else {
            return fits_sphere(tallness);
        };
        let [from, to] = [above - 1, above].map(|i| self.fractions[i] * fits_sphere(TALLNESSES[i]));
        let interpolated = tallness.remap(TALLNESSES[above - 1], TALLNESSES[above], from, to);
        interpolated.min(fits_sphere(tallness))
    }

    pub fn lerp(self, other: Self, fraction: f32) -> Self {
        Self {
            shift: self.shift.lerp(other.shift, fraction),
            rise: self.rise.lerp(other.rise, fraction),
            fractions: std::array::from_fn(|i| {
                self.fractions[i].lerp(other.fractions[i], fraction)
            }),
        }
    }

    /// A measure of how much two framings differ, which is 0 if they are equal.
    pub fn difference(self, other: Self) -> f32 {
        let fractions = self.fractions.iter().zip(other.fractions);
        self.shift.distance(other.shift)
            + (self.rise - other.rise).abs().to_radians()
            + fractions.map(|(a, b)| (a - b).abs()).sum::<f32>()
    }
}

/// One side of the view's frustum, with the vertex that comes nearest to it. Vectors are in the
/// camera's axes.
struct FrustumSide {
    /// A vertex is in view from the distance `normal · (vertex − target)` on.
    normal: Vec3,
    /// The same vector in the scene's axes.
    normal_in_scene: Vec3,
    /// The largest `normal · vertex` so far.
    support: f32,
    vertex: Vec3,
}

/// Finds the framing of the vertices that it is shown.
pub(super) struct Framer {
    /// One for each angle by which the camera may rise.
    views: Vec<FramedView>,
}

/// Fits the vertices into the view from one elevation.
struct FramedView {
    rise: f32,
    rotation: Quat,
    slope: f32,
    /// 1 in perspective and 0 in an orthographic view.
    foreshortening: f32,
    /// Whether the camera's azimuth changes, so that the model must fit from every side.
    is_turning: bool,
    /// Whether the target may move. It stays at the scene's centre once a script aims the camera.
    may_centre: bool,
    /// The top and the bottom, and then the right and the left for each of [`TALLNESSES`].
    sides: Vec<FrustumSide>,
}

impl Framer {
    /// `None` if the camera does not frame the scene, or if its views are not known in advance.
    pub fn new(look: &Look, start: Moment) -> Option<Self> {
        let camera = look.camera(start);
        let setting = |name: &str| look.setting(&LookNode::defaults(Group::Camera).key(name));
        let frames_centre = camera.distance.is_none()
            && camera.position.is_none()
            && camera.target.is_none()
            && camera.follow.is_none();
        let Value::Numbers(angles) = &setting("orbit").value else {
            return None;
        };
        let is_predictable = angles[1].as_constant().is_some()
            && ["fov", "orthographic", "roll", "follow", "view"]
                .iter()
                .all(|name| setting(name).value.is_constant())
            && camera.roll == 0.0
            && !look.has_shots()
            && !settings_move_objects(look, start);
        let screen: Screen = look.read(None, start);
        let is_flat = match screen.kind {
            Some(kind) => kind == ScreenKind::Flat,
            None => screen.mesh.is_none() && screen.warp.is_none(),
        };
        if !(frames_centre && is_predictable && is_flat) {
            return None;
        }

        let is_aimed = setting("orbit").span.is_some() || camera.view.is_some();
        let is_turning = angles[0].as_constant().is_none() && camera.view.is_none();
        let rises = if is_aimed { &[0.0][..] } else { &RISES_DEGREES };
        let view = |&rise: &f32| FramedView::new(&camera, rise, is_turning, !is_aimed);
        Some(Self {
            views: rises.iter().map(view).collect(),
        })
    }

    /// Takes account of a vertex, which is given in scene space.
    pub fn include(&mut self, position: Vec3) {
        for view in &mut self.views {
            view.include(position);
        }
    }

    /// `reach` is the distance from the scene's centre to the farthest vertex.
    pub fn finish(self, reach: f32) -> Framing {
        let mut best = Framing::default();
        let mut best_height = f32::NEG_INFINITY;
        for view in self.views.iter().filter(|view| view.has_vertices()) {
            let (framing, height) = view.framing(reach);
            if height > best_height && best_height < ENOUGH_HEIGHT {
                best = framing;
                best_height = height;
            }
        }
        best
    }
}

impl FramedView {
    fn new(camera: &Camera, rise: f32, is_turning: bool, may_centre: bool) -> Self {
        let rotation = orbit(camera.orbit + rise * Vec2::Y);
        let slope = tan_half_fov(camera);
        let foreshortening = f32::from(!camera.orthographic);
        let across = TALLNESSES.map(|tallness| tallness * Vec2::X);
        let mut sides = Vec::new();
        for outward in [Vec2::Y].into_iter().chain(across) {
            for sign in [1.0, -1.0] {
                let normal = (sign * outward * VERTEX_MARGIN / slope).extend(foreshortening);
                sides.push(FrustumSide {
                    normal,
                    normal_in_scene: rotation * normal,
                    support: f32::NEG_INFINITY,
                    vertex: Vec3::ZERO,
                });
            }
        }
        Self {
            rise,
            rotation,
            slope,
            foreshortening,
            is_turning,
            may_centre,
            sides,
        }
    }

    fn include(&mut self, position: Vec3) {
        let radius = position.xz().length();
        for side in &mut self.sides {
            let normal = side.normal_in_scene;
            let mut worst = position;
            if self.is_turning {
                // As the vertex circles the Y axis, it comes nearest when it is towards the side.
                let outward = radius * normal.xz().normalize_or_zero();
                worst = vec3(outward.x, position.y, outward.y);
            }
            if normal.dot(worst) > side.support {
                side.support = normal.dot(worst);
                side.vertex = self.rotation.inverse() * worst;
            }
        }
    }

    fn has_vertices(&self) -> bool {
        self.sides[0].support.is_finite()
    }

    /// The framing, and the fraction of the room between the margins that the model's height fills.
    fn framing(&self, reach: f32) -> (Framing, f32) {
        /// A model that is a mere point or line on screen is not approached past this fraction.
        const MIN_FRACTION: f32 = 0.1;
        let target = if self.may_centre {
            self.centred_target()
        } else {
            Vec3::ZERO
        };
        let fraction = |picture: usize| {
            let fits_sphere = sphere_distance(reach, self.slope, TALLNESSES[picture]);
            (self.distance(picture, target) / fits_sphere).max(MIN_FRACTION)
        };
        let framing = Framing {
            shift: self.rotation * target,
            rise: self.rise,
            fractions: std::array::from_fn(fraction),
        };
        let distance = self.distance(USUAL_PICTURE, target);
        let [low, high] = self.outermost(1, target, distance);
        let span = self.on_page(high, target, distance).y - self.on_page(low, target, distance).y;
        (framing, span * VERTEX_MARGIN / (2.0 * self.slope))
    }

    /// The least distance from `target` at which all vertices are in one of the pictures.
    fn distance(&self, picture: usize, target: Vec3) -> f32 {
        let sides = [0, 1, 2 * picture + 2, 2 * picture + 3].map(|index| &self.sides[index]);
        let distances = sides.map(|side| side.support - side.normal.dot(target));
        distances.into_iter().fold(0.0, f32::max)
    }

    fn depth(&self, vertex: Vec3, distance: f32) -> f32 {
        /// Keeps a vertex that is straight ahead of the eye from having no depth.
        const MIN_DEPTH: f32 = 1e-3;
        (distance - self.foreshortening * vertex.z).max(MIN_DEPTH)
    }

    /// Where a vertex is seen, as slopes from the line of sight.
    fn on_page(&self, vertex: Vec3, target: Vec3, distance: f32) -> Vec2 {
        (vertex - target).xy() / self.depth(vertex, distance)
    }

    /// Of the sides' vertices, those that are seen lowest and highest along one axis of the page.
    fn outermost(&self, axis: usize, target: Vec3, distance: f32) -> [Vec3; 2] {
        let place = |vertex: Vec3| self.on_page(vertex, target, distance)[axis];
        let mut vertices: Vec<Vec3> = self.sides.iter().map(|side| side.vertex).collect();
        vertices.sort_by(|&a, &b| place(a).total_cmp(&place(b)));
        [vertices[0], vertices[vertices.len() - 1]]
    }

    /// The target, in the camera's axes, for which opposite margins of the page are equal.
    /// Perspective couples it with the distance, so the two are refined in turn.
    fn centred_target(&self) -> Vec3 {
        const STEPS: usize = 16;
        let mut target = Vec3::ZERO;
        for _ in 0..STEPS {
            let distance = self.distance(USUAL_PICTURE, target);
            for axis in 0..2 {
                let [low, high] = self.outermost(axis, target, distance);
                let [low_depth, high_depth] = [low, high].map(|it| self.depth(it, distance));
                // This solves on_page(low) = −on_page(high).
                target[axis] = low[axis].lerp(high[axis], low_depth / (low_depth + high_depth));
            }
        }
        target
    }
}

/// Whether a setting moves or deforms an object over time. Clips do not count: they are sampled.
fn settings_move_objects(look: &Look, start: Moment) -> bool {
    let index_of = |name: &str| LookNode::defaults(Group::Object).key(name).index;
    let transforms = index_of(FIRST_TRANSFORM_SETTING)..index_of(FIRST_OBJECT_STYLE);
    let moving: Vec<usize> = transforms
        .chain(["row", "ring", "grid"].map(index_of))
        .collect();
    // What rides on a node moves with another model's clips, which are not sampled for it.
    let is_in_model = |parent: &look::Name| !look.defines(Group::Object, parent);
    if look.parents().iter().any(is_in_model) {
        return true;
    }
    let models = look.defined_names(Group::Object);
    let mut names = models.flat_map(|model| look.selected_parts(model).chain([model]));
    names.any(|name| {
        let settings = look.settings(&LookNode::named(Group::Object, name));
        let object = look.read_shared::<look::Object>(Some(name), start);
        let varies = moving
            .iter()
            .any(|&index| !settings[index].value.is_constant());
        object.present && (varies || object.spin != [0.0; 3])
    })
}
