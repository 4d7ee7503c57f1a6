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
            Site::Wire(wire) => {
                [0, 1, 1].map(|end| self.topology.positions[self.topology.wires[wire as usize][end] as usize])
            }
        }
    }

    /// `position`, in terms of `site`.
    pub fn locate(&self, site: Site, position: Vec3) -> SurfacePoint {
        let [a, b, c] = self.corners_of(site).map(|corner| corner.as_dvec3() - position.as_dvec3());
        let normal = (b - a).cross(c - a);
        let shares = match site {
            Site::Face(_) => {
                DVec3::new(b.cross(c).dot(normal), c.cross(a).dot(normal), a.cross(b).dot(normal))
            }
            Site::Wire(_) => DVec3::new(b.dot(b - a), a.dot(a - b), 0.0),
        };
        let weights = (shares / shares.element_sum()).as_vec3();
        let height = -a.dot(normal.normalize_or_zero()) as f32;
        SurfacePoint { site, height, weights: if weights.is_finite() { weights } else { Vec3::X } }
    }

    /// `point` may have been located on any pose of this mesh.
    pub fn position(&self, point: SurfacePoint) -> Vec3 {
        let [a, b, c] = self.corners_of(point.site);
        Mat3::from_cols(a, b, c) * point.weights + point.height * (b - a).cross(c - a).normalize_or_zero()
    }

    /// The broad normal there, not of unit length. A wire has none.
    pub fn normal_at(&self, point: SurfacePoint) -> Vec3 {
        let Site::Face(face) = point.site else { return Vec3::ZERO };
        let [a, b, c] = face.edges().map(|corner| self.broad_normal(corner));
        Mat3::from_cols(a, b, c) * point.weights
    }

    /// How a small step from `point` on the pose `before` has been turned and stretched on this one.
    pub fn deformation_since(&self, before: &Self, point: SurfacePoint) -> Mat3 {
        let Site::Face(face) = point.site else { return Mat3::IDENTITY };
        let old = before.topology.basis(face);
        if old.determinant().is_normal() { self.topology.basis(face) * old.inverse() } else { Mat3::IDENTITY }
    }
}
