//! Eyes, and where they see a point of the world.

use glam::{Affine3A, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles, vec2};

/// Every picture is this many points high.
pub const HEIGHT_POINTS: f32 = 1080.0;
/// Lines are followed this far past the picture's edge, in points, so that their ends stay out of sight.
const MARGIN_POINTS: f32 = 90.0;

/// A place in the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projected {
    /// In points from the top left.
    pub screen: Vec2,
    /// Along the line of sight, in the units of the world.
    pub depth: f32,
}

/// One view of the world. Lines and marks reach the picture only through its methods, so that
/// nothing else depends on the projection being linear.
#[derive(Clone, Copy, Debug)]
pub struct Eye {
    pub world_from_eye: Affine3A,
    pub clip_from_world: Mat4,
    /// The picture's width and height in points.
    pub extent: Vec2,
    /// Points that one unit covers at depth 1.
    pub focal_points: f32,
    near: f32,
    far: f32,
}

impl Eye {
    /// `fov` is the vertical field of view in degrees, and `aspect` is width over height.
    pub fn perspective(world_from_eye: Affine3A, fov: f32, aspect: f32, near: f32, far: f32) -> Self {
        let clip_from_eye = glam::camera::rh::proj::directx::perspective(fov.to_radians(), aspect, near, far);
        Self {
            world_from_eye,
            clip_from_world: clip_from_eye * Mat4::from(world_from_eye.inverse()),
            extent: vec2(aspect, 1.0) * HEIGHT_POINTS,
            focal_points: HEIGHT_POINTS / 2.0 / (fov.to_radians() / 2.0).tan(),
            near,
            far,
        }
    }

    pub fn position(&self) -> Vec3 {
        self.world_from_eye.translation.into()
    }

    /// The value that the depth buffer holds for a surface at `depth`.
    pub fn buffer_depth(&self, depth: f32) -> f32 {
        (self.far / (self.far - self.near) * (1.0 - self.near / depth.max(self.near))).min(1.0)
    }

    /// The derivative of [`Self::buffer_depth`].
    pub fn buffer_depth_per_unit(&self, depth: f32) -> f32 {
        self.far / (self.far - self.near) * self.near / depth.max(self.near).powi(2)
    }

    /// The radius on screen of a sphere, in points (Kalnins's σ_m, §4.3.3, before it is made a
    /// ratio). It stops growing once the eye is almost inside.
    pub fn apparent_radius(&self, centre: Vec3, radius: f32) -> f32 {
        let radii = self.position().distance(centre) / radius;
        self.focal_points / (radii * radii - 1.0).max(0.25).sqrt()
    }

    /// The same eye, for points given in an object's own space.
    pub fn seeing(&self, world_from_object: Affine3A) -> ObjectView {
        let object_from_eye = world_from_object.inverse() * self.world_from_eye;
        ObjectView {
            clip_from_object: self.clip_from_world * Mat4::from(world_from_object),
            unit_shifts: [Vec3::X, Vec3::NEG_Y]
                .map(|axis| object_from_eye.transform_vector3(axis) / self.focal_points),
            eye: object_from_eye.translation.into(),
            extent: self.extent,
        }
    }
}

#[derive(Clone, Copy)]
pub struct ObjectView {
    clip_from_object: Mat4,
    /// What moves a point at depth 1 by one point right, and down.
    unit_shifts: [Vec3; 2],
    /// The eye's position in the object's space.
    pub eye: Vec3,
    extent: Vec2,
}

impl ObjectView {
    fn clip(&self, position: Vec3) -> Vec4 {
        self.clip_from_object * position.extend(1.0)
    }

    /// Meaningless where the depth is not positive.
    pub fn project(&self, position: Vec3) -> Projected {
        let clip = self.clip(position);
        Projected { screen: (clip.xy() / clip.w * vec2(0.5, -0.5) + 0.5) * self.extent, depth: clip.w }
    }

    /// The move that shifts `position` by `points` on screen, and keeps its depth.
    pub fn shift(&self, position: Vec3, points: Vec2) -> Vec3 {
        (self.unit_shifts[0] * points.x + self.unit_shifts[1] * points.y) * self.clip(position).w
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
