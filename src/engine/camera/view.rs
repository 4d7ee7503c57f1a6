//! An eye, for points that are given in an object's own space.

use glam::{Affine3A, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles, vec2};

use super::{Chart, Eye, MARGIN_POINTS, Projected};

/// A piece of a bent line is at most this long, and this far from its chord, in points...
const LONGEST_CHORD: f32 = 60.0;
const SAG: f32 = 0.1;
/// ...unless it is this small a share of its segment. Then it crosses a tear in the chart.
const LEAST_SHARE: f32 = 1.0 / 4096.0;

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
    wide: Option<Wide>,
}

/// What a wide view needs in place of a matrix.
#[derive(Clone, Copy)]
struct Wide {
    chart: Chart,
    eye_from_object: Affine3A,
}

impl ObjectView {
    pub(super) fn new(eye: &Eye, scene_from_object: Affine3A) -> Self {
        let object_from_scene = scene_from_object.inverse();
        let eye_from_object = eye.scene_from_eye.inverse() * scene_from_object;
        let object_from_eye = object_from_scene * eye.scene_from_eye;
        let wide = |chart: Chart| Wide {
            chart: chart.around(eye_from_object.translation.into()),
            eye_from_object,
        };
        Self {
            clip_from_object: eye.clip_from_scene * Mat4::from(scene_from_object),
            depth_plane: -Mat4::from(eye_from_object).row(2),
            unit_shifts: [Vec3::X, Vec3::NEG_Y].map(|axis| object_from_eye.transform_vector3(axis)),
            eye: Mat4::from(object_from_scene) * eye.focus(),
            handedness: scene_from_object.matrix3.determinant().signum(),
            unit_point: eye.unit_point,
            near: eye.near,
            extent: eye.extent,
            wide: eye.chart.map(wide),
        }
    }

    fn clip(&self, position: Vec3) -> Vec4 {
        self.clip_from_object * position.extend(1.0)
    }

    /// Meaningless where the depth is not positive.
    #[inline]
    pub fn project(&self, position: Vec3) -> Projected {
        if let Some(wide) = &self.wide {
            return wide.project(position);
        }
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
        if self.wide.is_some() {
            return (
                direction,
                self.way_to_eye(position).length()
                    * (1.0 - self.near / self.project(position).depth.abs()),
            );
        }
        let depth = self.depth_plane.dot(position.extend(1.0));
        (
            direction,
            (self.near - depth) / self.depth_plane.xyz().dot(direction),
        )
    }

    /// The move that shifts `position` by `points` on screen, and keeps its depth.
    pub fn shift(&self, position: Vec3, points: Vec2) -> Vec3 {
        if let Some(wide) = &self.wide {
            return wide.shift(position, points);
        }
        (self.unit_shifts[0] * points.x + self.unit_shifts[1] * points.y)
            * self.clip(position).w
            * self.unit_point
    }

    /// The length, in the object's own space, of one point on screen.
    #[inline]
    pub fn point_size(&self, position: Vec3) -> f32 {
        match &self.wide {
            Some(wide) => wide.shift(position, Vec2::X).length(),
            None => (self.unit_shifts[0] * self.clip(position).w * self.unit_point).length(),
        }
    }

    /// Whether a place is in view, and straight lines from it to any other such place are too.
    #[inline]
    pub fn holds(&self, position: Vec3) -> bool {
        let clip = self.clip(position);
        self.wide.is_none() && clip.z >= 0.0 && clip.xy().abs().cmple(self.reach() * clip.w).all()
    }

    /// Of the view with its margin, in half widths and half heights.
    fn reach(&self) -> Vec2 {
        1.0 + 2.0 * MARGIN_POINTS / self.extent
    }

    /// How far inside each side of the view, with its margin, a place in clip space is.
    fn clearances(&self, p: Vec4) -> [f32; 5] {
        let reach = self.reach();
        [
            p.z,
            reach.x * p.w - p.x,
            reach.x * p.w + p.x,
            reach.y * p.w - p.y,
            reach.y * p.w + p.y,
        ]
    }

    /// Whether any of a sphere can be in view.
    pub fn may_see(&self, centre: Vec3, radius: f32) -> bool {
        if let Some(Wide {
            chart,
            eye_from_object,
        }) = &self.wide
        {
            let stretch = eye_from_object
                .matrix3
                .to_cols_array()
                .iter()
                .map(|part| part * part)
                .sum::<f32>()
                .sqrt();
            return chart.may_show(eye_from_object.transform_point3(centre), radius * stretch);
        }
        let [x, y, z] = [0, 1, 2].map(|axis| self.clearances(self.clip_from_object.col(axis)));
        let mut sides = self.clearances(self.clip(centre)).into_iter().enumerate();
        sides.all(|(side, clearance)| {
            clearance >= 0.0 || -clearance <= radius * Vec3::new(x[side], y[side], z[side]).length()
        })
    }

    /// Whether straight lines are curves in the picture.
    pub fn bends_lines(&self) -> bool {
        self.wide.is_some()
    }

    /// Calls `visit` with the shares, in order and ending with 1, that cut a segment into pieces that look straight.
    pub fn straight_pieces(&self, a: Vec3, b: Vec3, visit: &mut impl FnMut(f32)) {
        let seen = |share: f32| (share, self.project(a.lerp(b, share)).screen);
        let (mut start, mut ends) = (seen(0.0), vec![seen(1.0)]);
        while let Some(&end) = ends.last() {
            let middle = seen(start.0.midpoint(end.0));
            let is_straight = middle.1.distance(start.1.midpoint(end.1)) <= SAG
                && start.1.distance(end.1) <= LONGEST_CHORD;
            if is_straight || end.0 - start.0 < LEAST_SHARE {
                visit(end.0);
                start = end;
                ends.pop();
            } else {
                ends.push(middle);
            }
        }
    }

    /// The shares of the way from `a` to `b` between which that segment is in view. In a wide view,
    /// it must be one of the [`Self::straight_pieces`].
    pub fn part_in_view(&self, a: Vec3, b: Vec3) -> Option<[f32; 2]> {
        if self.wide.is_some() {
            let [from, to] = [a, b].map(|end| self.project(end));
            let is_whole = from.depth.min(to.depth) > self.near
                && from.screen.distance(to.screen) <= LONGEST_CHORD;
            return (is_whole && (self.may_see(a, 0.0) || self.may_see(b, 0.0)))
                .then_some([0.0, 1.0]);
        }
        let (mut from, mut to) = (0.0_f32, 1.0_f32);
        for (a, b) in self
            .clearances(self.clip(a))
            .into_iter()
            .zip(self.clearances(self.clip(b)))
        {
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

impl Wide {
    fn project(&self, position: Vec3) -> Projected {
        let (direction, distance) = self
            .eye_from_object
            .transform_point3(position)
            .normalize_and_length();
        let screen = self.chart.place(direction);
        let depth = if self.chart.is_torn_at(screen) {
            -distance
        } else {
            distance
        };
        Projected {
            screen,
            depth,
            point_size: distance / self.chart.scale,
        }
    }

    fn shift(&self, position: Vec3, points: Vec2) -> Vec3 {
        let Projected { screen, depth, .. } = self.project(position);
        let turn = self.chart.direction(screen + points) - self.chart.direction(screen);
        self.eye_from_object
            .inverse()
            .transform_vector3(turn * depth.abs())
    }
}
