//! Points in barycentric coordinates, which stay on a mesh as it deforms, and closest-point
//! queries.

use glam::{DVec3, Mat3, Vec3};

use super::{Face, Mesh};

/// The face or wire that a point lies on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MeshPrimitive {
    Face(Face),
    /// A segment of a polyline.
    Wire(u32),
}

impl MeshPrimitive {
    pub fn face(self) -> Option<Face> {
        if let Self::Face(face) = self {
            Some(face)
        } else {
            None
        }
    }

    /// The index of the face or wire. It is the same in every run, so it can seed what is random
    /// about a line.
    pub fn number(self) -> u64 {
        let (Self::Face(Face(number)) | Self::Wire(number)) = self;
        number.into()
    }
}

/// A point that is attached to a mesh, and has a position in each of its poses.
#[derive(Clone, Copy, Debug)]
pub struct SurfacePoint {
    primitive: MeshPrimitive,
    /// The barycentric coordinates within the primitive.
    pub weights: Vec3,
    /// The distance above the face: contours are lifted a little off it.
    height: f32,
}

impl Mesh {
    /// A wire's second end stands in for a third corner.
    fn corners_of(&self, primitive: MeshPrimitive) -> [Vec3; 3] {
        match primitive {
            MeshPrimitive::Face(face) => self.topology.triangle(face),
            MeshPrimitive::Wire(wire) => {
                let ends = self.topology.wires[wire as usize];
                let [from, to] = ends.map(|vertex| self.topology.positions[vertex as usize]);
                [from, to, to]
            }
        }
    }

    /// Attaches `position` to a face or a wire, so that it follows that primitive in other poses.
    pub fn locate(&self, primitive: MeshPrimitive, position: Vec3) -> SurfacePoint {
        // With `position` as the origin, each weight is the area or length opposite its corner.
        let [a, b, c] = self
            .corners_of(primitive)
            .map(|corner| corner.as_dvec3() - position.as_dvec3());
        let normal = (b - a).cross(c - a);
        let unnormalized = match primitive {
            MeshPrimitive::Face(_) => DVec3::new(
                b.cross(c).dot(normal),
                c.cross(a).dot(normal),
                a.cross(b).dot(normal),
            ),
            MeshPrimitive::Wire(_) => DVec3::new(b.dot(b - a), a.dot(a - b), 0.0),
        };
        let weights = (unnormalized / unnormalized.element_sum()).as_vec3();
        let height = -a.dot(normal.normalize_or_zero()) as f32;
        SurfacePoint {
            primitive,
            height,
            weights: if weights.is_finite() {
                weights
            } else {
                Vec3::X
            },
        }
    }

    /// The closest point on any face, if there is one within `max_distance`.
    pub fn closest_point(&self, position: Vec3, max_distance: f32) -> Option<(Face, Vec3)> {
        const FIRST_RADIUS: f32 = 1e-3;
        const RADIUS_GROWTH: f32 = 4.0;
        // A small box holds few faces, so the search starts small and widens.
        let mut radius = FIRST_RADIUS;
        while radius < max_distance {
            if let Some(found) = self.closest_within(position, radius) {
                return Some(found);
            }
            radius *= RADIUS_GROWTH;
        }
        self.closest_within(position, max_distance)
    }

    fn closest_within(&self, position: Vec3, radius: f32) -> Option<(Face, Vec3)> {
        let mut closest = None;
        let mut closest_distance = radius;
        let bounds = [position - radius, position + radius];
        self.bvh.any_near_box(bounds, &mut |face| {
            let point = closest_on_triangle(self.topology.triangle(face), position);
            let distance = point.distance(position);
            if distance <= closest_distance {
                closest = Some((face, point));
                closest_distance = distance;
            }
            false
        });
        closest
    }

    /// The position of `point` in this pose. It may have been located on any pose of this mesh.
    pub fn position(&self, point: SurfacePoint) -> Vec3 {
        let [a, b, c] = self.corners_of(point.primitive);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        Mat3::from_cols(a, b, c) * point.weights + point.height * normal
    }

    /// The smoothed normal at `point`, interpolated and not normalized. It is zero on a wire.
    pub fn normal_at(&self, point: SurfacePoint) -> Vec3 {
        let MeshPrimitive::Face(face) = point.primitive else {
            return Vec3::ZERO;
        };
        let [a, b, c] = face.edges().map(|corner| self.smoothed_normal(corner));
        Mat3::from_cols(a, b, c) * point.weights
    }

    /// The deformation gradient at `point`: how a small step on the pose `before` is turned and
    /// stretched on this pose.
    pub fn deformation_since(&self, before: &Self, point: SurfacePoint) -> Mat3 {
        let MeshPrimitive::Face(face) = point.primitive else {
            return Mat3::IDENTITY;
        };
        let old_basis = before.topology.basis(face);
        if old_basis.determinant().is_normal() {
            self.topology.basis(face) * old_basis.inverse()
        } else {
            Mat3::IDENTITY
        }
    }
}

fn closest_on_triangle([a, b, c]: [Vec3; 3], position: Vec3) -> Vec3 {
    let normal = (b - a).cross(c - a);
    let sides = [(a, b), (b, c), (c, a)];
    let is_over_face = sides
        .iter()
        .all(|&(p, q)| (q - p).cross(position - p).dot(normal) > 0.0);
    if is_over_face {
        return position - (position - a).project_onto(normal);
    }
    let closest_on_side = |(p, q): (Vec3, Vec3)| {
        let fraction = (position - p).dot(q - p) / p.distance_squared(q).max(f32::MIN_POSITIVE);
        p.lerp(q, fraction.clamp(0.0, 1.0))
    };
    sides
        .into_iter()
        .map(closest_on_side)
        .min_by(|p, q| p.distance(position).total_cmp(&q.distance(position)))
        .unwrap_or(a)
}
