//! A camera: its position, its projection, and its picture.
//!
//! Depth in clip space is *reversed*: it is 1 at the near plane and falls to 0, which in perspective
//! it reaches only at infinity. Floats are densest near 0, so a depth buffer then has the same
//! relative precision at every distance, however close the near plane is.

use glam::{Affine3A, Mat4, Vec2, Vec3, Vec4, vec2, vec4};

use super::{HEIGHT_POINTS, MARGIN_POINTS, ObjectView, WideKind, WideProjection};

/// A linear projection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// `fov` is the vertical field of view, in degrees.
    Perspective { fov: f32 },
    /// `height` is the height of the view, in the scene's units.
    Orthographic { height: f32 },
}

/// One view of the scene. Lines and marks reach the picture only through its methods, so that
/// nothing else depends on the projection being linear.
#[derive(Clone, Copy, Debug)]
pub struct Eye {
    pub scene_from_eye: Affine3A,
    /// The view-projection matrix. It does not apply to a wide view, which no matrix describes.
    pub clip_from_scene: Mat4,
    /// The projection of a wide view, or `None` for a linear one.
    pub wide_projection: Option<WideProjection>,
    /// The picture's width and height in points.
    pub extent: Vec2,
    /// The length of one point on screen where the clip space's w is 1.
    pub(super) unit_point_size: f32,
    /// Where the line of sight meets the picture, in points.
    pub principal_point: Vec2,
    is_parallel: bool,
    /// The distance of the near plane. That of an orthographic eye may be negative: behind it.
    near: f32,
    /// The distance of the far plane, which is infinite in perspective.
    far: f32,
}

/// The distance by which a position in clip space lies past the near plane, in clip space's units.
#[inline]
pub fn near_clearance(clip: Vec4) -> f32 {
    clip.w - clip.z
}

impl Eye {
    /// An eye with a symmetric frustum. `fov` is vertical and in degrees, and `aspect` is width over
    /// height.
    pub fn perspective(scene_from_eye: Affine3A, fov: f32, aspect: f32, near: f32) -> Self {
        let slope = (fov.to_radians() / 2.0).tan();
        let clip_from_eye = Mat4::from_cols(
            Vec4::X / (slope * aspect),
            Vec4::Y / slope,
            Vec4::NEG_W,
            Vec4::Z * near,
        );
        Self {
            scene_from_eye,
            clip_from_scene: clip_from_eye * Mat4::from(scene_from_eye.inverse()),
            extent: vec2(aspect, 1.0) * HEIGHT_POINTS,
            unit_point_size: 2.0 * slope / HEIGHT_POINTS,
            principal_point: vec2(aspect, 1.0) * HEIGHT_POINTS / 2.0,
            wide_projection: None,
            is_parallel: false,
            near,
            far: f32::INFINITY,
        }
    }

    /// An eye with parallel rays, whose view is `height` high.
    pub fn orthographic(
        scene_from_eye: Affine3A,
        height: f32,
        aspect: f32,
        [near, far]: [f32; 2],
    ) -> Self {
        let clip_from_eye = Mat4::from_cols(
            Vec4::X * 2.0 / (height * aspect),
            Vec4::Y * 2.0 / height,
            Vec4::Z / (far - near),
            vec4(0.0, 0.0, far / (far - near), 1.0),
        );
        Self {
            scene_from_eye,
            clip_from_scene: clip_from_eye * Mat4::from(scene_from_eye.inverse()),
            extent: vec2(aspect, 1.0) * HEIGHT_POINTS,
            unit_point_size: height / HEIGHT_POINTS,
            principal_point: vec2(aspect, 1.0) * HEIGHT_POINTS / 2.0,
            wide_projection: None,
            is_parallel: true,
            near,
            far,
        }
    }

    /// The same eye, with an orthographic depth range narrowed to some spheres, each a centre and a
    /// radius. Parallel rays have no reversed depth to lean on: their precision is a fraction of
    /// that range.
    pub fn with_depth_range_around(self, spheres: impl Iterator<Item = (Vec3, f32)>) -> Self {
        /// The room around a sphere, in its radii, for marks that float over a surface.
        const MARGIN: f32 = 1.05;
        if !self.is_parallel {
            return self;
        }
        let mut nearest = f32::INFINITY;
        let mut farthest = f32::NEG_INFINITY;
        for (centre, radius) in spheres {
            let distance = self.distance_ahead(centre);
            nearest = nearest.min(distance - MARGIN * radius);
            farthest = farthest.max(distance + MARGIN * radius);
        }
        let near = self.near.max(nearest);
        if farthest <= near {
            return self;
        }
        let height = self.unit_point_size * HEIGHT_POINTS;
        let aspect = self.extent.x / self.extent.y;
        Self::orthographic(self.scene_from_eye, height, aspect, [near, farthest])
    }

    /// How far `position` lies in front of the eye, along its line of sight.
    pub fn distance_ahead(&self, position: Vec3) -> f32 {
        (self.position() - position).dot(self.scene_from_eye.z_axis.into())
    }

    /// The distance ahead at which depth is 0. An orthographic eye measures depth from its near
    /// plane, so that all it sees has a positive depth.
    pub fn depth_origin(&self) -> f32 {
        if self.is_parallel { self.near } else { 0.0 }
    }

    /// The depth of the near plane.
    pub fn near_depth(&self) -> f32 {
        self.near - self.depth_origin()
    }

    pub fn is_dome(&self) -> bool {
        self.wide_projection
            .is_some_and(|chart| chart.kind != WideKind::Panorama)
    }

    /// An eye with an off-axis frustum. It looks through the rectangle given by `centre` and
    /// `half_size`, which is perpendicular to its line of sight at a depth of 1.
    pub fn off_axis(scene_from_eye: Affine3A, centre: Vec2, half_size: Vec2, near: f32) -> Self {
        let symmetric = Self::perspective(scene_from_eye, 90.0, half_size.x / half_size.y, near);
        let middle =
            symmetric.principal_point + centre * vec2(1.0, -1.0) / symmetric.unit_point_size;
        symmetric.magnified(middle, half_size.y.recip())
    }

    /// The same perspective eye, with the middle of its picture on the ray that has these `slopes`.
    pub fn with_lens_shift(self, slopes: Vec2) -> Self {
        if slopes == Vec2::ZERO {
            return self;
        }
        self.magnified(
            self.extent / 2.0 + slopes * vec2(1.0, -1.0) / self.unit_point_size,
            1.0,
        )
    }

    /// An eye for a dome or a panorama.
    pub fn wide(scene_from_eye: Affine3A, chart: WideProjection, near: f32) -> Self {
        let perspective = Self::perspective(scene_from_eye, 90.0, chart.aspect(), near);
        Self {
            wide_projection: Some(chart),
            unit_point_size: chart.points_per_radian.recip(),
            ..perspective
        }
    }

    /// The six views of a cubemap, along this eye's +X, −X, +Y, −Y, +Z and −Z. `slope` is the
    /// tangent of half their field of view. `cubemap_resample.wgsl` undoes them.
    pub fn cube_faces(&self, slope: f32) -> [Self; 6] {
        let fov = 2.0 * slope.atan().to_degrees();
        std::array::from_fn(|face| {
            let [right, up, axis] = [1, 2, 0].map(|turn| Vec3::AXES[(face / 2 + turn) % 3]);
            let sign = if face % 2 == 0 { -1.0 } else { 1.0 };
            let eye_from_face =
                Affine3A::from_mat3(glam::Mat3::from_cols(sign * right, up, sign * axis));
            Self::perspective(self.scene_from_eye * eye_from_face, fov, 1.0, self.near)
        })
    }

    /// The same rays, with the picture enlarged about `centre`, which comes to its middle.
    pub fn magnified(&self, centre: Vec2, factor: f32) -> Self {
        let centre_ndc = (2.0 * centre / self.extent - 1.0) * vec2(1.0, -1.0);
        let zoom = Mat4::from_scale(Vec2::splat(factor).extend(1.0))
            * Mat4::from_translation(-centre_ndc.extend(0.0));
        let moved = |screen: Vec2| self.extent / 2.0 + factor * (screen - centre);
        Self {
            clip_from_scene: zoom * self.clip_from_scene,
            unit_point_size: self.unit_point_size / factor,
            principal_point: moved(self.principal_point),
            wide_projection: self.wide_projection.map(|chart| WideProjection {
                centre: moved(chart.centre),
                points_per_radian: factor * chart.points_per_radian,
                ..chart
            }),
            ..*self
        }
    }

    pub fn position(&self) -> Vec3 {
        self.scene_from_eye.translation.into()
    }

    /// Whether the projection is orthographic.
    pub fn is_orthographic(&self) -> bool {
        self.is_parallel
    }

    /// The centre of projection, in homogeneous coordinates. For an orthographic eye that is a
    /// direction, with w = 0.
    pub fn centre_of_projection(&self) -> Vec4 {
        /// A plan or an elevation sees many faces exactly edge on, where rounding would decide what
        /// hides what. Its rays lean by this much, which is under a tenth of a point.
        const TILTED_AXIS: Vec3 = Vec3::new(1.1e-4, 0.7e-4, 1.0);
        if self.is_parallel {
            self.scene_from_eye
                .transform_vector3(TILTED_AXIS)
                .extend(0.0)
        } else {
            self.position().extend(1.0)
        }
    }

    /// The length in the scene of one point on screen, at `depth`.
    pub fn point_size(&self, depth: f32) -> f32 {
        self.unit_point_size * if self.is_parallel { 1.0 } else { depth }
    }

    /// The ray through a position in the picture: its start on the near plane, and its step for a
    /// unit of depth.
    pub fn ray_through(&self, screen: Vec2) -> [Vec3; 2] {
        if let Some(chart) = &self.wide_projection {
            let step = self
                .scene_from_eye
                .transform_vector3(chart.unproject(screen));
            return [self.position() + self.near * step, step];
        }
        let offset_points = (screen - self.principal_point) * vec2(1.0, -1.0);
        let on_near_plane = (offset_points * self.point_size(self.near)).extend(-self.near);
        let step = if self.is_parallel {
            Vec3::NEG_Z
        } else {
            (offset_points * self.unit_point_size).extend(-1.0)
        };
        [
            self.scene_from_eye.transform_point3(on_near_plane),
            self.scene_from_eye.transform_vector3(step),
        ]
    }

    /// The value that the depth buffer holds for a surface at `depth`. It is larger for a nearer
    /// one, and always above 0.
    pub fn buffer_depth(&self, depth: f32) -> f32 {
        let depth = depth.max(self.near_depth());
        let value = if self.is_parallel {
            1.0 - depth / (self.far - self.near)
        } else {
            self.near / depth
        };
        value.max(f32::MIN_POSITIVE)
    }

    /// The position in the scene that is seen at `screen`, with this value in the depth buffer.
    pub fn unproject(&self, screen: Vec2, buffer_depth: f32) -> Vec3 {
        let past_near_plane = if self.is_parallel {
            (1.0 - buffer_depth) * (self.far - self.near)
        } else {
            self.near / buffer_depth - self.near
        };
        let [start, step] = self.ray_through(screen);
        start + past_near_plane * step
    }

    /// The derivative of [`Self::buffer_depth`].
    pub fn buffer_depth_per_unit(&self, depth: f32) -> f32 {
        if self.is_parallel {
            -1.0 / (self.far - self.near)
        } else {
            -self.near / depth.max(self.near).powi(2)
        }
    }

    /// The radius on screen of a sphere, in points (Kalnins's σ_m, §4.3.3, before it is made a
    /// ratio). It stops growing once the eye is almost inside.
    pub fn apparent_radius(&self, centre: Vec3, radius: f32) -> f32 {
        let radii = self.position().distance(centre) / radius;
        let tangent_length = radius * (radii * radii - 1.0).max(0.25).sqrt();
        radius / self.point_size(tangent_length)
    }

    /// Whether the part of the near plane that is in view may cut into a sphere.
    pub fn near_plane_may_cut(&self, centre: Vec3, radius: f32) -> bool {
        let clearance = self.position().distance(centre) - radius;
        if self.wide_projection.is_some() {
            // The corners of a cube face's near plane are √3 times as far as its middle.
            return clearance < 2.0 * self.near;
        }
        let is_in_reach = self.is_parallel || clearance < self.near * self.corner_secant();
        is_in_reach && self.distance_ahead(centre) - radius < self.near
    }

    /// The secant of the angle between a perspective eye's line of sight and the farthest corner of
    /// its view, with the margin.
    pub fn corner_secant(&self) -> f32 {
        let corner = self.principal_point.max(self.extent - self.principal_point) + MARGIN_POINTS;
        self.secant_near(self.principal_point + corner, 0.0)
    }

    /// The greatest secant of the angle to the line of sight, within `radius` points of `screen`. It
    /// is the factor by which perspective stretches a small shape there.
    #[inline]
    pub fn secant_near(&self, screen: Vec2, radius: f32) -> f32 {
        if self.is_parallel {
            return 1.0;
        }
        let tangents = ((screen - self.principal_point).abs() + radius) * self.unit_point_size;
        (tangents.length_squared() + 1.0).sqrt()
    }

    /// The same eye, for points given in an object's own space.
    pub fn object_view(&self, scene_from_object: Affine3A) -> ObjectView {
        ObjectView::new(self, scene_from_object)
    }
}
