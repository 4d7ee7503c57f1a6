//! Places that stay on a mesh as it deforms.

use glam::{DVec3, Mat3, Vec3};

use super::{Face, Mesh};

/// What a place lies on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Site {
    Face(Face),
    /// A segment of a polyline.
    Wire(u32),
}

impl Site {
    pub fn face(self) -> Option<Face> {
        if let Self::Face(face) = self {
            Some(face)
        } else {
            None
        }
    }

    /// The same in every run, so it can seed what is random about a line.
    pub fn number(self) -> u64 {
        let (Self::Face(Face(number)) | Self::Wire(number)) = self;
        number.into()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct SurfacePoint {
    site: Site,
    weights: Vec3,
    /// Above the face: contours are lifted a little off it.
    height: f32,
}

impl Mesh {
    /// A wire's second end stands in for a third corner.
    fn corners_of(&self, site: Site) -> [Vec3; 3] {
        match site {
            Site::Face(face) => self.topology.triangle(face),
            Site::Wire(wire) => [0, 1, 1].map(|end| {
                self.topology.positions[self.topology.wires[wire as usize][end] as usize]
            }),
        }
    }

    /// `position`, in terms of `site`.
    pub fn locate(&self, site: Site, position: Vec3) -> SurfacePoint {
        let [a, b, c] = self
            .corners_of(site)
            .map(|corner| corner.as_dvec3() - position.as_dvec3());
        let normal = (b - a).cross(c - a);
        let shares = match site {
            Site::Face(_) => DVec3::new(
                b.cross(c).dot(normal),
                c.cross(a).dot(normal),
                a.cross(b).dot(normal),
            ),
            Site::Wire(_) => DVec3::new(b.dot(b - a), a.dot(a - b), 0.0),
        };
        let weights = (shares / shares.element_sum()).as_vec3();
        let height = -a.dot(normal.normalize_or_zero()) as f32;
        SurfacePoint {
            site,
            height,
            weights: if weights.is_finite() {
                weights
            } else {
                Vec3::X
            },
        }
    }

    /// The nearest place on a face, if there is one within `reach`.
    pub fn closest(&self, position: Vec3, reach: f32) -> Option<(Face, Vec3)> {
        const FIRST_REACH: f32 = 1e-3;
        let within = |reach: f32| {
            let mut best = (reach, None);
            self.rays
                .any_near([position - reach, position + reach], &mut |face| {
                    let place = closest_on(self.topology.triangle(face), position);
                    if place.distance(position) <= best.0 {
                        best = (place.distance(position), Some((face, place)));
                    }
                    false
                });
            best.1
        };
        std::iter::successors(Some(FIRST_REACH), |last| Some(4.0 * last))
            .take_while(|&near| near < reach)
            .chain([reach])
            .find_map(within)
    }

    /// `point` may have been located on any pose of this mesh.
    pub fn position(&self, point: SurfacePoint) -> Vec3 {
        let [a, b, c] = self.corners_of(point.site);
        Mat3::from_cols(a, b, c) * point.weights
            + point.height * (b - a).cross(c - a).normalize_or_zero()
    }

    /// The broad normal there, not of unit length. A wire has none.
    pub fn normal_at(&self, point: SurfacePoint) -> Vec3 {
        let Site::Face(face) = point.site else {
            return Vec3::ZERO;
        };
        let [a, b, c] = face.edges().map(|corner| self.broad_normal(corner));
        Mat3::from_cols(a, b, c) * point.weights
    }

    /// How a small step from `point` on the pose `before` has been turned and stretched on this one.
    pub fn deformation_since(&self, before: &Self, point: SurfacePoint) -> Mat3 {
        let Site::Face(face) = point.site else {
            return Mat3::IDENTITY;
        };
        let old = before.topology.basis(face);
        if old.determinant().is_normal() {
            self.topology.basis(face) * old.inverse()
        } else {
            Mat3::IDENTITY
        }
    }
}

fn closest_on([a, b, c]: [Vec3; 3], position: Vec3) -> Vec3 {
    let (normal, sides) = ((b - a).cross(c - a), [(a, b), (b, c), (c, a)]);
    if sides
        .iter()
        .all(|&(p, q)| (q - p).cross(position - p).dot(normal) > 0.0)
    {
        return position - (position - a).project_onto(normal);
    }
    let on_side = |(p, q): (Vec3, Vec3)| {
        p.lerp(
            q,
            ((position - p).dot(q - p) / p.distance_squared(q).max(f32::MIN_POSITIVE))
                .clamp(0.0, 1.0),
        )
    };
    sides
        .into_iter()
        .map(on_side)
        .min_by(|p, q| p.distance(position).total_cmp(&q.distance(position)))
        .unwrap_or(a)
}
