//! View space, and the grid of points on which occlusion is worked out.
//!
//! In *view space*, x runs to the right, y runs down, and z is depth. Lengths are those of the
//! scene. The *grid* is the picture with the margin in which lines are still followed, in points
//! from its top left corner.

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec3A, Vec4, vec4};

use crate::engine::camera::{Eye, MARGIN_POINTS};
use crate::engine::mesh::clip_polygon;

/// A rectangle on the grid, and the range of depth of what is in it.
#[derive(Clone, Copy)]
pub struct GridBox {
    pub low: Vec2,
    pub high: Vec2,
    pub nearest: f32,
    pub farthest: f32,
}

impl GridBox {
    /// The box around nothing.
    pub const EMPTY: Self = Self {
        low: Vec2::MAX,
        high: Vec2::MIN,
        nearest: f32::MAX,
        farthest: f32::MIN,
    };

    /// The box between two corners, each with its depth as z.
    #[inline]
    pub fn between(low: Vec3A, high: Vec3A) -> Self {
        Self {
            low: low.truncate(),
            high: high.truncate(),
            nearest: low.z,
            farthest: high.z,
        }
    }

    /// The same box, grown by `padding` points on each side.
    #[inline]
    pub fn padded(self, padding: f32) -> Self {
        Self {
            low: self.low - padding,
            high: self.high + padding,
            ..self
        }
    }

    pub fn area(&self) -> f32 {
        (self.high - self.low).element_product()
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            nearest: self.nearest.min(other.nearest),
            farthest: self.farthest.max(other.farthest),
        }
    }
}

/// The view space and the grid of one eye with a linear projection.
#[derive(Clone, Copy)]
pub struct ViewSpace {
    pub view_from_scene: DAffine3,
    pub is_parallel: bool,
    /// The length of one point at depth 1.
    pub(super) unit_point_size: f32,
    /// Where the line of sight meets the grid.
    pub(super) origin: Vec2,
    /// The grid's width and height.
    pub(super) size: Vec2,
    /// The depth of the near plane.
    pub(super) near: f32,
}

impl ViewSpace {
    pub fn new(eye: &Eye) -> Self {
        let view_from_eye = DAffine3::from_translation(-f64::from(eye.depth_origin()) * DVec3::Z)
            * DAffine3::from_scale(DVec3::new(1.0, -1.0, -1.0));
        Self {
            view_from_scene: view_from_eye * eye.scene_from_eye.as_daffine3().inverse(),
            is_parallel: eye.is_orthographic(),
            unit_point_size: eye.point_size(1.0),
            origin: eye.principal_point + MARGIN_POINTS,
            size: eye.extent + 2.0 * MARGIN_POINTS,
            near: eye.near_depth(),
        }
    }

    /// The length of one point on screen, at `depth`.
    #[inline]
    pub fn point_size(&self, depth: f32) -> f32 {
        self.unit_point_size * if self.is_parallel { 1.0 } else { depth }
    }

    /// Projects a position that lies in front of the eye. The result keeps the depth as its z.
    #[inline]
    pub fn project(&self, position: Vec3A) -> Vec3A {
        let scale = Vec3A::splat(self.point_size(position.z)).with_z(1.0);
        position / scale + Vec3A::new(self.origin.x, self.origin.y, 0.0)
    }

    /// The position at `depth` that projects to a place on the grid.
    #[inline]
    pub fn unproject(&self, on_grid: Vec2, depth: f32) -> Vec3A {
        ((on_grid - self.origin) * self.point_size(depth))
            .extend(depth)
            .into()
    }

    /// The part of a triangle that is in view, as a convex polygon on the grid.
    pub(super) fn clip_to_grid(&self, corners: [DVec3; 3]) -> Vec<Vec3A> {
        let mut polygon = clip_polygon(&corners, |point| point.z - f64::from(self.near));
        let unit = f64::from(self.unit_point_size);
        let point_size = |point: DVec3| unit * if self.is_parallel { 1.0 } else { point.z };
        for axis in 0..2 {
            let before = f64::from(self.origin[axis]);
            let after = f64::from(self.size[axis] - self.origin[axis]);
            polygon = clip_polygon(&polygon, |point| before * point_size(point) + point[axis]);
            polygon = clip_polygon(&polygon, |point| after * point_size(point) - point[axis]);
        }
        let project =
            |point: DVec3| self.project(point.as_vec3a().max(Vec3A::MIN.with_z(self.near)));
        polygon.into_iter().map(project).collect()
    }

    /// A measure of depth that is greater for nearer things, and linear across the picture on any
    /// plane.
    #[inline]
    pub(super) fn nearness(&self, depth: f32) -> f32 {
        if self.is_parallel {
            -depth
        } else {
            depth.recip()
        }
    }

    /// The bounds on the grid of a box whose corners are given in another space. `None` if it is out
    /// of view. `rounding` is the error of a position in view space.
    pub(super) fn bounds_of_box(
        &self,
        view_from_box: &DAffine3,
        [low, high]: [Vec3; 2],
        rounding: f32,
    ) -> Option<GridBox> {
        let centre = view_from_box.transform_point3(low.midpoint(high).as_dvec3());
        let centre = centre.as_vec3();
        let half_size = (high - low) / 2.0;
        let x = view_from_box.x_axis.as_vec3() * half_size.x;
        let y = view_from_box.y_axis.as_vec3() * half_size.y;
        let z = view_from_box.z_axis.as_vec3() * half_size.z;
        // One coordinate of the four corners of each of two opposite sides.
        let coordinate = |axis: usize| {
            let middle = centre[axis]
                + x[axis] * vec4(-1.0, 1.0, -1.0, 1.0)
                + y[axis] * vec4(-1.0, -1.0, 1.0, 1.0);
            [middle - z[axis], middle + z[axis]]
        };
        let [x, y, z] = [coordinate(0), coordinate(1), coordinate(2)];
        self.bounds_of_corners([[x[0], y[0], z[0]], [x[1], y[1], z[1]]], rounding)
    }

    /// The bounds on the grid of the convex hull of eight corners, which come in groups of four as
    /// all x, all y and all z. `None` if the hull is out of view.
    fn bounds_of_corners(&self, corners: [[Vec4; 3]; 2], rounding: f32) -> Option<GridBox> {
        let mut nearest = f32::MAX;
        let mut farthest = f32::MIN;
        for [_, _, z] in corners {
            nearest = nearest.min(z.min_element() - rounding);
            farthest = farthest.max(z.max_element() + rounding);
        }
        if farthest < self.near {
            return None;
        }
        if !self.is_parallel && nearest <= 0.0 {
            // What reaches behind the eye has no bounds in the picture.
            return self.may_see_hull(&corners, rounding).then_some(GridBox {
                low: Vec2::ZERO,
                high: self.size,
                nearest,
                farthest,
            });
        }

        let mut low = Vec2::MAX;
        let mut high = Vec2::MIN;
        for [x, y, z] in corners {
            let depth = if self.is_parallel { Vec4::ONE } else { z };
            let points_per_unit = (self.unit_point_size * depth).recip();
            let x = x * points_per_unit;
            let y = y * points_per_unit;
            low = low.min(Vec2::new(x.min_element(), y.min_element()));
            high = high.max(Vec2::new(x.max_element(), y.max_element()));
        }
        let padding = rounding / self.point_size(nearest);
        let low = (self.origin + low - padding).max(Vec2::ZERO);
        let high = (self.origin + high + padding).min(self.size);
        let is_on_grid = low.cmple(high).all();
        is_on_grid.then_some(GridBox {
            low,
            high,
            nearest,
            farthest,
        })
    }

    /// Whether no side of a perspective frustum has all the corners outside it.
    fn may_see_hull(&self, corners: &[[Vec4; 3]], rounding: f32) -> bool {
        let low_slope = -self.origin * self.unit_point_size;
        let high_slope = (self.size - self.origin) * self.unit_point_size;
        let mut clearances = Vec4::MIN;
        for &[x, y, z] in corners {
            let inside = [
                x - low_slope.x * z,
                y - low_slope.y * z,
                high_slope.x * z - x,
                high_slope.y * z - y,
            ];
            clearances = clearances.max(inside.map(Vec4::max_element).into());
        }
        clearances.min_element() >= -rounding
    }
}
