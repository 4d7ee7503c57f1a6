//! Projection, clipping and frustum culling for points that are given in an object's own space.

use glam::{Affine3A, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles, vec2};

use super::{Eye, MARGIN_POINTS, Projected, WideProjection, near_clearance};

/// The longest piece of a line in a wide view that is treated as straight.
const MAX_CHORD_POINTS: f32 = 60.0;
/// The farthest that such a piece may bend away from its chord.
const MAX_SAG_POINTS: f32 = 0.1;
/// A piece that is a smaller fraction of its segment is not split further: it crosses a singularity
/// or a seam of the projection.
const MIN_PIECE_FRACTION: f32 = 1.0 / 4096.0;

/// An [`Eye`] combined with one object's transform. Its methods take positions in the object's
/// space.
#[derive(Clone, Copy)]
pub struct ObjectView {
    clip_from_object: Mat4,
    /// The plane equation that gives a position's depth.
    depth_plane: Vec4,
    /// The plane equation that gives [`Self::point_size`] in a linear view.
    point_size_plane: Vec4,
    /// The vectors that move a point by one unit of the scene to the right, and down.
    screen_axes: [Vec3; 2],
    /// The centre of projection in the object's space, in homogeneous coordinates.
    pub eye: Vec4,
    /// −1 for a mirrored object, whose left is on the right in the picture, and otherwise 1.
    pub handedness: f32,
    unit_point_size: f32,
    /// The depth of the near plane.
    near: f32,
    extent: Vec2,
    wide: Option<WideView>,
}

/// What a wide view needs in place of a matrix.
#[derive(Clone, Copy)]
struct WideView {
    chart: WideProjection,
    eye_from_object: Affine3A,
}

/// A point along a segment, and its position in the picture.
#[derive(Clone, Copy)]
struct SegmentSample {
    fraction: f32,
    screen: Vec2,
}

impl ObjectView {
    pub(super) fn new(eye: &Eye, scene_from_object: Affine3A) -> Self {
        let object_from_scene = scene_from_object.inverse();
        let eye_from_object = eye.scene_from_eye.inverse() * scene_from_object;
        let object_from_eye = object_from_scene * eye.scene_from_eye;
        let wide = |chart: WideProjection| WideView {
            chart: chart.centred_on(eye_from_object.translation.into()),
            eye_from_object,
        };
        let clip_from_object = eye.clip_from_scene * Mat4::from(scene_from_object);
        let unit_point_length = object_from_eye.x_axis.length() * eye.unit_point_size;
        Self {
            clip_from_object,
            point_size_plane: clip_from_object.row(3) * unit_point_length,
            depth_plane: -Mat4::from(eye_from_object).row(2) - eye.depth_origin() * Vec4::W,
            screen_axes: [Vec3::X, Vec3::NEG_Y].map(|axis| object_from_eye.transform_vector3(axis)),
            eye: Mat4::from(object_from_scene) * eye.centre_of_projection(),
            handedness: scene_from_object.matrix3.determinant().signum(),
            unit_point_size: eye.unit_point_size,
            near: eye.near_depth(),
            extent: eye.extent,
            wide: eye.wide_projection.map(wide),
        }
    }

    fn clip_position(&self, position: Vec3) -> Vec4 {
        self.clip_from_object * position.extend(1.0)
    }

    /// Projects a position into the picture. The result is meaningless where the depth is not
    /// positive.
    #[inline]
    pub fn project(&self, position: Vec3) -> Projected {
        if let Some(wide) = &self.wide {
            return wide.project(position);
        }
        let clip = self.clip_position(position);
        Projected {
            screen: (clip.xy() / clip.w * vec2(0.5, -0.5) + 0.5) * self.extent,
            depth: self.depth_plane.dot(position.extend(1.0)),
            point_size: clip.w * self.unit_point_size,
        }
    }

    /// How depth rises along each axis, in a linear view.
    pub fn depth_gradient(&self) -> Vec3 {
        self.depth_plane.xyz()
    }

    /// The vector from `position` towards the eye, not normalized.
    pub fn vector_to_eye(&self, position: Vec3) -> Vec3 {
        self.eye.xyz() - self.eye.w * position
    }

    /// The unit direction to the eye, and the distance along it to the near plane.
    pub fn ray_to_near_plane(&self, position: Vec3) -> (Vec3, f32) {
        let to_eye = self.vector_to_eye(position);
        let direction = to_eye.normalize();
        let distance = if self.wide.is_some() {
            to_eye.length() * (1.0 - self.near / self.project(position).depth.abs())
        } else {
            let depth = self.depth_plane.dot(position.extend(1.0));
            (self.near - depth) / self.depth_plane.xyz().dot(direction)
        };
        (direction, distance)
    }

    /// The move that shifts `position` by `points` on screen, and keeps its depth.
    pub fn shift(&self, position: Vec3, points: Vec2) -> Vec3 {
        if let Some(wide) = &self.wide {
            return wide.shift(position, points);
        }
        let [right, down] = self.screen_axes;
        (right * points.x + down * points.y) * self.clip_position(position).w * self.unit_point_size
    }

    /// The length, in the object's own space, of one point on screen.
    #[inline]
    pub fn point_size(&self, position: Vec3) -> f32 {
        match &self.wide {
            Some(wide) => wide.shift(position, Vec2::X).length(),
            None => self.point_size_plane.dot(position.extend(1.0)).abs(),
        }
    }

    /// The least [`Self::point_size`] within a sphere. It is 0 if the sphere reaches the eye's plane.
    pub fn least_point_size(&self, centre: Vec3, radius: f32) -> f32 {
        if self.wide.is_some() {
            return 0.0;
        }
        let at_centre = self.point_size_plane.dot(centre.extend(1.0));
        (at_centre - radius * self.point_size_plane.xyz().length()).max(0.0)
    }

    /// Whether `position` is inside a linear view's frustum, so that a segment to any other such
    /// position needs no clipping. It is always false in a wide view.
    #[inline]
    pub fn is_in_frustum(&self, position: Vec3) -> bool {
        let clip = self.clip_position(position);
        self.wide.is_none()
            && near_clearance(clip) >= 0.0
            && clip.xy().abs().cmple(self.ndc_limit() * clip.w).all()
    }

    /// The edges of the view with its margin, in normalized device coordinates.
    fn ndc_limit(&self) -> Vec2 {
        1.0 + 2.0 * MARGIN_POINTS / self.extent
    }

    /// How far a clip-space position lies inside the near plane and each side of the view with its
    /// margin.
    fn clearances(&self, p: Vec4) -> [f32; 5] {
        let limit = self.ndc_limit();
        [
            near_clearance(p),
            limit.x * p.w - p.x,
            limit.x * p.w + p.x,
            limit.y * p.w - p.y,
            limit.y * p.w + p.y,
        ]
    }

    /// Frustum culling: whether any of a sphere can be in view.
    pub fn may_see(&self, centre: Vec3, radius: f32) -> bool {
        if let Some(wide) = &self.wide {
            return wide.may_see(centre, radius);
        }
        if self.is_in_frustum(centre) {
            return true;
        }
        // Clearances are linear, so those of the matrix's columns make up each plane's normal.
        let [x, y, z] = [0, 1, 2].map(|axis| self.clearances(self.clip_from_object.col(axis)));
        let normal_length = |plane: usize| Vec3::new(x[plane], y[plane], z[plane]).length();
        let mut planes = self
            .clearances(self.clip_position(centre))
            .into_iter()
            .enumerate();
        planes.all(|(plane, clearance)| {
            clearance >= 0.0 || -clearance <= radius * normal_length(plane)
        })
    }

    /// Whether straight lines are curves in the picture.
    pub fn bends_lines(&self) -> bool {
        self.wide.is_some()
    }

    /// Splits a segment into pieces that look straight. Calls `visit` with the fraction at which
    /// each piece ends, in order, so the last is 1.
    pub fn straight_pieces(&self, a: Vec3, b: Vec3, visit: &mut impl FnMut(f32)) {
        let sample = |fraction: f32| SegmentSample {
            fraction,
            screen: self.project(a.lerp(b, fraction)).screen,
        };
        let mut start = sample(0.0);
        // A stack of the ends of the pieces that are still to be checked, with the nearest on top.
        let mut ends = vec![sample(1.0)];
        while let Some(&end) = ends.last() {
            let middle = sample(start.fraction.midpoint(end.fraction));
            let sag = middle.screen.distance(start.screen.midpoint(end.screen));
            let is_straight =
                sag <= MAX_SAG_POINTS && start.screen.distance(end.screen) <= MAX_CHORD_POINTS;
            if is_straight || end.fraction - start.fraction < MIN_PIECE_FRACTION {
                visit(end.fraction);
                start = end;
                ends.pop();
            } else {
                ends.push(middle);
            }
        }
    }

    /// The fractions of the way from `a` to `b` between which that segment is in view. In a wide
    /// view, the segment must be one of the [`Self::straight_pieces`].
    pub fn clip_segment(&self, a: Vec3, b: Vec3) -> Option<[f32; 2]> {
        if self.wide.is_some() {
            let [from, to] = [a, b].map(|end| self.project(end));
            let is_whole = from.depth.min(to.depth) > self.near
                && from.screen.distance(to.screen) <= MAX_CHORD_POINTS;
            let is_in_view = is_whole && (self.may_see(a, 0.0) || self.may_see(b, 0.0));
            return is_in_view.then_some([0.0, 1.0]);
        }
        // Liang–Barsky clipping.
        let at_a = self.clearances(self.clip_position(a));
        let at_b = self.clearances(self.clip_position(b));
        let mut from = 0.0_f32;
        let mut to = 1.0_f32;
        for (a, b) in at_a.into_iter().zip(at_b) {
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

impl WideView {
    fn may_see(&self, centre: Vec3, radius: f32) -> bool {
        // The Frobenius norm bounds how much the transform can stretch the sphere.
        let elements = self.eye_from_object.matrix3.to_cols_array();
        let stretch = elements
            .iter()
            .map(|element| element * element)
            .sum::<f32>()
            .sqrt();
        let centre = self.eye_from_object.transform_point3(centre);
        self.chart.may_show_sphere(centre, radius * stretch)
    }

    fn project(&self, position: Vec3) -> Projected {
        let (direction, distance) = self
            .eye_from_object
            .transform_point3(position)
            .normalize_and_length();
        let screen = self.chart.project(direction);
        let depth = if self.chart.is_singular_at(screen) {
            -distance
        } else {
            distance
        };
        Projected {
            screen,
            depth,
            point_size: distance / self.chart.points_per_radian,
        }
    }

    fn shift(&self, position: Vec3, points: Vec2) -> Vec3 {
        let Projected { screen, depth, .. } = self.project(position);
        let direction_change = self.chart.unproject(screen + points) - self.chart.unproject(screen);
        self.eye_from_object
            .inverse()
            .transform_vector3(direction_change * depth.abs())
    }
}
