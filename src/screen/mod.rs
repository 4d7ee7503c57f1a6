//! Eyes, and where they see a point of the scene.

use glam::camera::rh::proj::directx;
use glam::{Affine3A, Mat4, Quat, Vec2, Vec3, Vec4, Vec4Swizzles, vec2};

/// Every picture is this many points high.
pub const HEIGHT_POINTS: f32 = 1080.0;
/// Lines are followed this far past the picture's edge, in points, so that their ends stay out of sight.
const MARGIN_POINTS: f32 = 90.0;

/// A place in the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projected {
    /// In points from the top left.
    pub screen: Vec2,
    /// Along the line of sight, in the units of the scene.
    pub depth: f32,
    /// The length there of one point on screen. Its inverse varies evenly across the picture.
    pub point_size: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// The vertical field of view, in degrees.
    Perspective {
        fov: f32,
    },
    Orthographic {
        height: f32,
    },
}

/// One view of the scene. Lines and marks reach the picture only through its methods, so that
/// nothing else depends on the projection being linear.
#[derive(Clone, Copy, Debug)]
pub struct Eye {
    pub scene_from_eye: Affine3A,
    pub clip_from_scene: Mat4,
    /// The picture's width and height in points.
    pub extent: Vec2,
    /// The length of one point on screen where the clip space's w is 1.
    unit_point: f32,
    is_parallel: bool,
    near: f32,
    far: f32,
}

impl Eye {
    /// `aspect` is width over height.
    pub fn new(scene_from_eye: Affine3A, lens: Lens, aspect: f32, near: f32, far: f32) -> Self {
        let (clip_from_eye, height) = match lens {
            Lens::Perspective { fov } => (
                directx::perspective(fov.to_radians(), aspect, near, far),
                2.0 * (fov.to_radians() / 2.0).tan(),
            ),
            Lens::Orthographic { height } => {
                let (right, top) = (aspect * height / 2.0, height / 2.0);
                (directx::orthographic(-right, right, -top, top, near, far), height)
            }
        };
        Self {
            scene_from_eye,
            clip_from_scene: clip_from_eye * Mat4::from(scene_from_eye.inverse()),
            extent: vec2(aspect, 1.0) * HEIGHT_POINTS,
            unit_point: height / HEIGHT_POINTS,
            is_parallel: matches!(lens, Lens::Orthographic { .. }),
            near,
            far,
        }
    }

    /// Square views that hold all of a sphere as a light sees it. `source` is a place or, with w = 0,
    /// a direction. There is one view, or from close by one along each of +X, −X, +Y, −Y, +Z and −Z.
    pub fn of_light(source: Vec4, (centre, radius): (Vec3, f32)) -> Vec<Self> {
        /// Within this many radii one view would be too wide.
        const CLOSE: f32 = 1.3;
        const NEAREST: f32 = 2e-3;
        let view = |position: Vec3, back: Vec3, lens: Lens, near: f32| {
            let rotation = Quat::from_rotation_arc(Vec3::Z, back.normalize_or(Vec3::Z));
            let far = position.distance(centre) + 2.0 * radius;
            Self::new(Affine3A::from_rotation_translation(rotation, position), lens, 1.0, near, far)
        };
        let (at, distance) = (source.xyz(), source.xyz().distance(centre));
        if source.w == 0.0 {
            vec![view(centre + 2.0 * radius * at, at, Lens::Orthographic { height: 2.0 * radius }, 0.0)]
        } else if distance > CLOSE * radius {
            let fov = 2.0 * (radius / distance).asin().to_degrees();
            vec![view(at, at - centre, Lens::Perspective { fov }, distance - 1.1 * radius)]
        } else {
            let ways = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
            // A little over a right angle, so that a filter near an edge stays inside.
            ways.map(|way| view(at, -way, Lens::Perspective { fov: 91.0 }, NEAREST * radius)).collect()
        }
    }

    /// The same rays, with the picture enlarged about `centre`, which comes to its middle.
    pub fn magnified(&self, centre: Vec2, factor: f32) -> Self {
        let middle = (2.0 * centre / self.extent - 1.0) * vec2(1.0, -1.0);
        let lens =
            Mat4::from_scale(Vec2::splat(factor).extend(1.0)) * Mat4::from_translation(-middle.extend(0.0));
        Self { clip_from_scene: lens * self.clip_from_scene, unit_point: self.unit_point / factor, ..*self }
    }

    pub fn position(&self) -> Vec3 {
        self.scene_from_eye.translation.into()
    }

    pub fn is_parallel(&self) -> bool {
        self.is_parallel
    }

    /// Where all its rays meet. For parallel ones that is a direction, with w = 0.
    pub fn focus(&self) -> Vec4 {
        /// A plan or an elevation sees many faces exactly edge on, where rounding would decide what
        /// hides what. Its rays lean by this much, which is under a tenth of a point.
        const ASKEW: Vec3 = Vec3::new(1.1e-4, 0.7e-4, 1.0);
        if self.is_parallel {
            self.scene_from_eye.transform_vector3(ASKEW).extend(0.0)
        } else {
            self.position().extend(1.0)
        }
    }

    /// The length of one point on screen, at `depth`.
    pub fn point_size(&self, depth: f32) -> f32 {
        self.unit_point * if self.is_parallel { 1.0 } else { depth }
    }

    /// The ray through a place in the picture: its start on the near plane, and its step for a unit of depth.
    pub fn ray_through(&self, screen: Vec2) -> [Vec3; 2] {
        let aside = (screen - self.extent / 2.0) * vec2(1.0, -1.0);
        let [start, on] =
            [self.near, self.near + 1.0].map(|depth| (aside * self.point_size(depth)).extend(-depth));
        [self.scene_from_eye.transform_point3(start), self.scene_from_eye.transform_vector3(on - start)]
    }

    /// The value that the depth buffer holds for a surface at `depth`.
    pub fn buffer_depth(&self, depth: f32) -> f32 {
        let depth = depth.max(self.near);
        let foreshortening = if self.is_parallel { 1.0 } else { self.far / depth };
        (foreshortening * (depth - self.near) / (self.far - self.near)).min(1.0)
    }

    /// The derivative of [`Self::buffer_depth`].
    pub fn buffer_depth_per_unit(&self, depth: f32) -> f32 {
        let foreshortening =
            if self.is_parallel { 1.0 } else { self.far * self.near / depth.max(self.near).powi(2) };
        foreshortening / (self.far - self.near)
    }

    /// The radius on screen of a sphere, in points (Kalnins's σ_m, §4.3.3, before it is made a
    /// ratio). It stops growing once the eye is almost inside.
    pub fn apparent_radius(&self, centre: Vec3, radius: f32) -> f32 {
        let radii = self.position().distance(centre) / radius;
        radius / self.point_size(radius * (radii * radii - 1.0).max(0.25).sqrt())
    }

    /// Whether the near plane may cut into a sphere.
    pub fn may_cut(&self, centre: Vec3, radius: f32) -> bool {
        (self.position() - centre).dot(self.scene_from_eye.z_axis.into()) - radius < self.near
    }

    /// The same eye, for points given in an object's own space.
    pub fn seeing(&self, scene_from_object: Affine3A) -> ObjectView {
        let object_from_scene = scene_from_object.inverse();
        let object_from_eye = object_from_scene * self.scene_from_eye;
        ObjectView {
            clip_from_object: self.clip_from_scene * Mat4::from(scene_from_object),
            depth_plane: -Mat4::from(self.scene_from_eye.inverse() * scene_from_object).row(2),
            unit_shifts: [Vec3::X, Vec3::NEG_Y].map(|axis| object_from_eye.transform_vector3(axis)),
            eye: Mat4::from(object_from_scene) * self.focus(),
            handedness: scene_from_object.matrix3.determinant().signum(),
            unit_point: self.unit_point,
            near: self.near,
            extent: self.extent,
        }
    }
}

#[derive(Clone, Copy)]
pub struct ObjectView {
    clip_from_object: Mat4,
    depth_plane: Vec4,
    /// What moves a point by one unit of the scene to the right, and down.
    unit_shifts: [Vec3; 2],
    /// The eye's focus in the object's space.
    pub eye: Vec4,
    /// −1 for a mirrored object, whose left is on the right in the picture, and otherwise 1.
    pub handedness: f32,
    unit_point: f32,
    near: f32,
    extent: Vec2,
}

impl ObjectView {
    fn clip(&self, position: Vec3) -> Vec4 {
        self.clip_from_object * position.extend(1.0)
    }

    /// Meaningless where the depth is not positive.
    pub fn project(&self, position: Vec3) -> Projected {
        let clip = self.clip(position);
        Projected {
            screen: (clip.xy() / clip.w * vec2(0.5, -0.5) + 0.5) * self.extent,
            depth: self.depth_plane.dot(position.extend(1.0)),
            point_size: clip.w * self.unit_point,
        }
    }

    /// Not of unit length.
    pub fn way_to_eye(&self, position: Vec3) -> Vec3 {
        self.eye.xyz() - self.eye.w * position
    }

    /// The unit direction to the eye, and the distance along it to the near plane.
    pub fn ray(&self, position: Vec3) -> (Vec3, f32) {
        let direction = self.way_to_eye(position).normalize();
        let depth = self.depth_plane.dot(position.extend(1.0));
        (direction, (self.near - depth) / self.depth_plane.xyz().dot(direction))
    }

    /// The move that shifts `position` by `points` on screen, and keeps its depth.
    pub fn shift(&self, position: Vec3, points: Vec2) -> Vec3 {
        (self.unit_shifts[0] * points.x + self.unit_shifts[1] * points.y)
            * self.clip(position).w
            * self.unit_point
    }

    /// How far inside each side of the view, with its margin, a place in clip space is.
    fn clearances(&self, p: Vec4) -> [f32; 5] {
        let reach = 1.0 + 2.0 * MARGIN_POINTS / self.extent;
        [p.z, reach.x * p.w - p.x, reach.x * p.w + p.x, reach.y * p.w - p.y, reach.y * p.w + p.y]
    }

    /// Whether any of a sphere can be in view.
    pub fn may_see(&self, centre: Vec3, radius: f32) -> bool {
        let [x, y, z] = [0, 1, 2].map(|axis| self.clearances(self.clip_from_object.col(axis)));
        let mut sides = self.clearances(self.clip(centre)).into_iter().enumerate();
        sides.all(|(side, clearance)| {
            clearance >= 0.0 || -clearance <= radius * Vec3::new(x[side], y[side], z[side]).length()
        })
    }

    /// The shares of the way from `a` to `b` between which that segment is in view.
    pub fn part_in_view(&self, a: Vec3, b: Vec3) -> Option<[f32; 2]> {
        let (mut from, mut to) = (0.0_f32, 1.0_f32);
        for (a, b) in self.clearances(self.clip(a)).into_iter().zip(self.clearances(self.clip(b))) {
            match (a >= 0.0, b >= 0.0) {
                (true, true) => {}
                (true, false) => to = to.min(a / (a - b)),
                (false, true) => from = from.max(a / (a - b)),
                (false, false) => return None,
            }
        }
        (from < to).then_some([from, to])
    }
}
