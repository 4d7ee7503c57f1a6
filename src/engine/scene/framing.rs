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

/// How the camera departs from the view that fits the bounding sphere.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Framing {
    /// The move of the target that centres the model on the page, in scene radii.
    pub shift: Vec3,
    /// For each of [`TALLNESSES`], the distance as a fraction of that which fits the sphere.
    fractions: [f32; 4],
}

impl Default for Framing {
    fn default() -> Self {
        Self {
            shift: Vec3::ZERO,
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
            fractions: std::array::from_fn(|i| {
                self.fractions[i].lerp(other.fractions[i], fraction)
            }),
        }
    }

    /// A measure of how much two framings differ, which is 0 if they are equal.
    pub fn difference(self, other: Self) -> f32 {
        let fractions = self.fractions.iter().zip(other.fractions);
        self.shift.distance(other.shift) + fractions.map(|(a, b)| (a - b).abs()).sum::<f32>()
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
        let camera: Camera = look.read(None, start);
        let setting = |name: &str| look.setting(&LookNode::defaults(Group::Camera).key(name));
        let frames_centre =
            camera.distance.is_none() && camera.position.is_none() && camera.target.is_none();
        let Value::Numbers(angles) = &setting("orbit").value else {
            return None;
        };
        let is_predictable = angles[1].as_constant().is_some()
            && ["fov", "orthographic"]
                .iter()
                .all(|name| setting(name).value.is_constant())
            && !settings_move_objects(look, start);
        let screen: Screen = look.read(None, start);
        let is_flat = match screen.kind {
            Some(kind) => kind == ScreenKind::Flat,
            None => screen.mesh.is_none() && screen.warp.is_none(),
        };
        if !(frames_centre && is_predictable && is_flat) {
            return None;
        }

        let rotation = orbit(camera.orbit);
        let slope = tan_half_fov(&camera);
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
        Some(Self {
            rotation,
            slope,
            foreshortening,
            is_turning: angles[0].as_constant().is_none(),
            may_centre: setting("orbit").span.is_none(),
            sides,
        })
    }

    /// Takes account of a vertex, which is given in scene space.
    pub fn include(&mut self, position: Vec3) {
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

    /// `reach` is the distance from the scene's centre to the farthest vertex.
    pub fn finish(self, reach: f32) -> Framing {
        /// A model that is a mere point or line on screen is not approached past this fraction.
        const MIN_FRACTION: f32 = 0.1;
        if !self.sides[0].support.is_finite() {
            return Framing::default();
        }
        let target = if self.may_centre {
            self.centred_target()
        } else {
            Vec3::ZERO
        };
        let fraction = |picture: usize| {
            let fits_sphere = sphere_distance(reach, self.slope, TALLNESSES[picture]);
            (self.distance(picture, target) / fits_sphere).max(MIN_FRACTION)
        };
        Framing {
            shift: self.rotation * target,
            fractions: std::array::from_fn(fraction),
        }
    }

    /// The least distance from `target` at which all vertices are in one of the pictures.
    fn distance(&self, picture: usize, target: Vec3) -> f32 {
        let sides = [0, 1, 2 * picture + 2, 2 * picture + 3].map(|index| &self.sides[index]);
        let distances = sides.map(|side| side.support - side.normal.dot(target));
        distances.into_iter().fold(0.0, f32::max)
    }

    /// The target, in the camera's axes, for which opposite margins of the page are equal.
    /// Perspective couples it with the distance, so the two are refined in turn.
    fn centred_target(&self) -> Vec3 {
        const STEPS: usize = 16;
        /// Keeps a vertex that is straight ahead of the eye from having no depth.
        const MIN_DEPTH: f32 = 1e-3;
        let mut target = Vec3::ZERO;
        for _ in 0..STEPS {
            let distance = self.distance(USUAL_PICTURE, target);
            let depth = |vertex: Vec3| (distance - self.foreshortening * vertex.z).max(MIN_DEPTH);
            for axis in 0..2 {
                let on_page = |vertex: &Vec3| (vertex[axis] - target[axis]) / depth(*vertex);
                let mut low = self.sides[0].vertex;
                let mut high = low;
                for FrustumSide { vertex, .. } in &self.sides {
                    if on_page(vertex) < on_page(&low) {
                        low = *vertex;
                    }
                    if on_page(vertex) > on_page(&high) {
                        high = *vertex;
                    }
                }
                // This solves on_page(low) = −on_page(high).
                target[axis] = low[axis].lerp(high[axis], depth(low) / (depth(low) + depth(high)));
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
    let models = look.defined_names(Group::Object);
    let mut names = models.flat_map(|model| look.selected_parts(model).chain([model]));
    names.any(|name| {
        let settings = look.settings(&LookNode::named(Group::Object, name));
        let object: look::Object = look.read(Some(name), start);
        let varies = moving
            .iter()
            .any(|&index| !settings[index].value.is_constant());
        object.present && (varies || object.spin != [0.0; 3])
    })
}
