//! A place to look from, and the picture that is seen from there.

use glam::camera::rh::proj::directx;
use glam::{Affine3A, Mat4, Quat, Vec2, Vec3, Vec4, Vec4Swizzles, vec2};

use super::{Chart, HEIGHT_POINTS, ObjectView, Spread};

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
    /// Not of a wide view, which no matrix describes.
    pub clip_from_scene: Mat4,
    /// That of a wide view.
    pub chart: Option<Chart>,
    /// The picture's width and height in points.
    pub extent: Vec2,
    /// The length of one point on screen where the clip space's w is 1.
    pub(super) unit_point: f32,
    /// Where the line of sight meets the picture.
    principal: Vec2,
    is_parallel: bool,
    pub(super) near: f32,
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
                (
                    directx::orthographic(-right, right, -top, top, near, far),
                    height,
                )
            }
        };
        Self {
            scene_from_eye,
            clip_from_scene: clip_from_eye * Mat4::from(scene_from_eye.inverse()),
            extent: vec2(aspect, 1.0) * HEIGHT_POINTS,
            unit_point: height / HEIGHT_POINTS,
            principal: vec2(aspect, 1.0) * HEIGHT_POINTS / 2.0,
            chart: None,
            is_parallel: matches!(lens, Lens::Orthographic { .. }),
            near,
            far,
        }
    }

    pub fn is_dome(&self) -> bool {
        self.chart
            .is_some_and(|chart| chart.spread != Spread::Panorama)
    }

    /// Looks through a rectangle that is square to its line of sight, at a depth of 1.
    pub fn off_axis(
        scene_from_eye: Affine3A,
        centre: Vec2,
        half_size: Vec2,
        [near, far]: [f32; 2],
    ) -> Self {
        let lens = Lens::Perspective { fov: 90.0 };
        let straight = Self::new(scene_from_eye, lens, half_size.x / half_size.y, near, far);
        let middle = straight.principal + centre * vec2(1.0, -1.0) / straight.unit_point;
        straight.magnified(middle, half_size.y.recip())
    }

    /// A dome or a panorama.
    pub fn wide(scene_from_eye: Affine3A, chart: Chart, [near, far]: [f32; 2]) -> Self {
        let straight = Self::new(
            scene_from_eye,
            Lens::Perspective { fov: 90.0 },
            chart.aspect(),
            near,
            far,
        );
        Self {
            chart: Some(chart),
            unit_point: chart.scale.recip(),
            ..straight
        }
    }

    /// Views along its own +X, −X, +Y, −Y, +Z and −Z, which reach `slope` to each side. `gather.wgsl` undoes them.
    pub fn cube_faces(&self, slope: f32) -> [Self; 6] {
        let lens = Lens::Perspective {
            fov: 2.0 * slope.atan().to_degrees(),
        };
        std::array::from_fn(|face| {
            let [right, up, axis] = [1, 2, 0].map(|turn| Vec3::AXES[(face / 2 + turn) % 3]);
            let sign = if face % 2 == 0 { -1.0 } else { 1.0 };
            let turned = Affine3A::from_mat3(glam::Mat3::from_cols(sign * right, up, sign * axis));
            Self::new(self.scene_from_eye * turned, lens, 1.0, self.near, self.far)
        })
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
            Self::new(
                Affine3A::from_rotation_translation(rotation, position),
                lens,
                1.0,
                near,
                far,
            )
        };
        let (at, distance) = (source.xyz(), source.xyz().distance(centre));
        if source.w == 0.0 {
            vec![view(
                centre + 2.0 * radius * at,
                at,
                Lens::Orthographic {
                    height: 2.0 * radius,
                },
                0.0,
            )]
        } else if distance > CLOSE * radius {
            let fov = 2.0 * (radius / distance).asin().to_degrees();
            vec![view(
                at,
                at - centre,
                Lens::Perspective { fov },
                distance - 1.1 * radius,
            )]
        } else {
            let ways = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
            // A little over a right angle, so that a filter near an edge stays inside.
            ways.map(|way| view(at, -way, Lens::Perspective { fov: 91.0 }, NEAREST * radius))
                .collect()
        }
    }

    /// The same rays, with the picture enlarged about `centre`, which comes to its middle.
    pub fn magnified(&self, centre: Vec2, factor: f32) -> Self {
        let middle = (2.0 * centre / self.extent - 1.0) * vec2(1.0, -1.0);
        let lens = Mat4::from_scale(Vec2::splat(factor).extend(1.0))
            * Mat4::from_translation(-middle.extend(0.0));
        let moved = |place: Vec2| self.extent / 2.0 + factor * (place - centre);
        Self {
            clip_from_scene: lens * self.clip_from_scene,
            unit_point: self.unit_point / factor,
            principal: moved(self.principal),
            chart: self.chart.map(|chart| Chart {
                centre: moved(chart.centre),
                scale: factor * chart.scale,
                ..chart
            }),
            ..*self
        }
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
        if let Some(chart) = &self.chart {
            let step = self
                .scene_from_eye
                .transform_vector3(chart.direction(screen));
            return [self.position() + self.near * step, step];
        }
        let aside = (screen - self.principal) * vec2(1.0, -1.0);
        let [start, on] = [self.near, self.near + 1.0]
            .map(|depth| (aside * self.point_size(depth)).extend(-depth));
        [
            self.scene_from_eye.transform_point3(start),
            self.scene_from_eye.transform_vector3(on - start),
        ]
    }

    pub fn depth_range(&self) -> Vec2 {
        vec2(self.near, self.far)
    }

    /// The value that the depth buffer holds for a surface at `depth`.
    pub fn buffer_depth(&self, depth: f32) -> f32 {
        let depth = depth.max(self.near);
        let foreshortening = if self.is_parallel {
            1.0
        } else {
            self.far / depth
        };
        (foreshortening * (depth - self.near) / (self.far - self.near)).min(1.0)
    }

    /// The derivative of [`Self::buffer_depth`].
    pub fn buffer_depth_per_unit(&self, depth: f32) -> f32 {
        let foreshortening = if self.is_parallel {
            1.0
        } else {
            self.far * self.near / depth.max(self.near).powi(2)
        };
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
        if self.chart.is_some() {
            // The corners of a cube face's near plane are √3 times as far as its middle.
            return self.position().distance(centre) - radius < 2.0 * self.near;
        }
        (self.position() - centre).dot(self.scene_from_eye.z_axis.into()) - radius < self.near
    }

    /// The same eye, for points given in an object's own space.
    pub fn seeing(&self, scene_from_object: Affine3A) -> ObjectView {
        ObjectView::new(self, scene_from_object)
    }
}
