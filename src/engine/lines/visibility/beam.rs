//! The beam of a segment: the flat wedge of all the rays from that segment to the eye.
//!
//! Only a triangle that cuts the beam can hide any of the segment. In *beam space*, a point is
//! `start + x·(end − start) + y·(eye − start) + z·normal`, so the beam lies in the plane z = 0. For
//! an orthographic eye, `eye − start` is the direction to the eye.

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, DVec4, Vec4};

use crate::engine::lines::intervals::{self, Interval};

/// The rays from one segment to the near plane, in scene space.
pub struct Beam {
    pub beam_from_scene: DAffine3,
    /// 1 for a perspective eye, and 0 for an orthographic one.
    eye_w: f64,
    /// The lines in the beam's plane that bound it at the start, the end and the near plane. Each
    /// gives a value `line · (x, y, 1)`, which is positive inside.
    sides: [DVec3; 3],
}

/// Planes in scene space that have a whole beam on their positive side.
pub struct BeamEnclosure([DVec4; 5]);

impl BeamEnclosure {
    pub fn in_scene(&self) -> [Vec4; 5] {
        self.0.map(|plane| plane.as_vec4())
    }

    pub fn in_mesh(&self, scene_from_mesh: DAffine3) -> [Vec4; 5] {
        let plane_to_mesh = DMat4::from(scene_from_mesh).transpose();
        self.0.map(|plane| (plane_to_mesh * plane).as_vec4())
    }
}

impl Beam {
    /// The beam from the segment between `ends` to the homogeneous `eye`. `None` if the segment
    /// points straight at the eye.
    ///
    /// The ray from each end meets the near plane at the y given in `reaches`.
    pub fn new([start, end]: [DVec3; 2], eye: DVec4, reaches: [f64; 2]) -> Option<Self> {
        /// Keeps the near plane in front of a perspective eye, whatever the rounding.
        const MAX_REACH: f64 = 1.0 - 1e-6;
        let along = end - start;
        let to_eye = eye.truncate() - eye.w * start;
        let normal = along.cross(to_eye).try_normalize()?;
        let scene_from_beam =
            DAffine3::from_mat3_translation(DMat3::from_cols(along, to_eye, normal), start);
        let beam_from_scene = scene_from_beam.inverse();

        // The ray from the start is x = 0, and the ray from the end is x = 1 − w·y.
        let [start_reach, end_reach] = reaches.map(|reach| reach.min(MAX_REACH / eye.w));
        let near_start = DVec3::new(0.0, start_reach, 1.0);
        let near_end = DVec3::new(1.0 - eye.w * end_reach, end_reach, 1.0);
        let end_side = DVec3::new(-1.0, -eye.w, 1.0);
        let sides = [DVec3::X, end_side, near_end.cross(near_start)];
        Some(Self {
            beam_from_scene,
            eye_w: eye.w,
            sides,
        })
    }

    /// The planes around all that is within `margin` of the beam.
    pub fn enclosure(&self, margin: f64) -> BeamEnclosure {
        let plane_to_scene = DMat4::from(self.beam_from_scene).transpose();
        let planes = [
            DVec4::Z,
            DVec4::NEG_Z,
            DVec4::X,
            DVec4::Y,
            DVec4::new(-1.0, -self.eye_w, 0.0, 1.0),
        ];
        BeamEnclosure(planes.map(|plane| normalized(plane_to_scene * plane) + margin * DVec4::W))
    }

    /// The span of the segment that a triangle covers in the picture, whether from in front or from
    /// behind. `corners` are in beam space.
    pub fn covered_span(&self, corners: [DVec3; 3]) -> Option<Interval> {
        // A corner exactly in the plane counts as being on the right. Two triangles that share an
        // edge therefore leave no crack between them.
        let [a, b, c] = corners;
        let [without_direction, second, third] = match corners.map(|corner| corner.z > 0.0) {
            [true, true, true] | [false, false, false] => return None,
            [_, true, true] | [_, false, false] => [a, b, c],
            [true, _, true] | [false, _, false] => [b, c, a],
            _ => [c, a, b],
        };
        let crossing = |other: DVec3| {
            without_direction
                .lerp(other, without_direction.z / (without_direction.z - other.z))
                .with_z(1.0)
        };
        let cut = [crossing(second), crossing(third)];

        let mut inside = [0.0, 1.0];
        for side in self.sides {
            let part = intervals::where_positive([0.0, 1.0], cut.map(|end| side.dot(end)))?;
            inside = intervals::overlap(inside, part)?;
        }
        let [from, to] =
            inside.map(|fraction| self.fraction_behind(cut[0].lerp(cut[1], fraction).truncate()));
        Some([from.min(to), from.max(to)])
    }

    /// The fraction of the way along the segment whose ray passes through a point of the beam.
    fn fraction_behind(&self, point: DVec2) -> f64 {
        point.x / (1.0 - self.eye_w * point.y)
    }
}

fn normalized(plane: DVec4) -> DVec4 {
    plane / plane.truncate().length()
}
