//! Decides what a triangle does to a segment that it touches, or nearly touches.
//!
//! Depth alone cannot tell the foot of a box that is sunk a hair into the floor from a rib just
//! under a thin skin. The faces beside the segment can: the box rises out of the floor.

use glam::{DAffine3, DVec3};

use crate::engine::lines::intervals::{self, Interval};
use crate::engine::mesh::{Face, HalfEdge, Topology};

/// Surfaces touch if they are within this fraction of the smaller one's size. That covers
/// exporters that write only four decimals, and agrees with what counts as a decal.
const RELATIVE_TOLERANCE: f64 = 1e-4;
/// Surfaces that are farther apart than this on screen, in points, never touch.
pub const MAX_TOUCH_POINTS: f64 = 0.1;
/// Faces continue one surface if the cosine between their normals is above this.
const SEAM_COSINE: f64 = 0.9995;

/// A triangle in scene space.
#[derive(Clone, Copy)]
pub struct Triangle(pub [DVec3; 3]);

impl Triangle {
    /// The face of `edge`. Its first two corners are the ends of that edge.
    pub fn at(topology: &Topology, edge: HalfEdge, scene_from_mesh: DAffine3) -> Self {
        let corners = [edge, edge.next(), edge.next().next()];
        Self(
            corners
                .map(|corner| scene_from_mesh.transform_point3(topology.start(corner).as_dvec3())),
        )
    }

    /// The unit normal, or zero if the triangle has no area.
    pub fn normal(&self) -> DVec3 {
        let [a, b, c] = self.0;
        (b - a).cross(c - a).normalize_or_zero()
    }

    /// The side of a square with twice the triangle's area.
    pub fn size(&self) -> f64 {
        let [a, b, c] = self.0;
        (b - a).cross(c - a).length().sqrt()
    }

    /// The greatest absolute value of each coordinate.
    pub fn magnitude(&self) -> DVec3 {
        let [a, b, c] = self.0;
        a.abs().max(b.abs()).max(c.abs())
    }
}

/// The distance within which two surfaces touch, rounding aside.
pub fn touch_distance(smaller_size: f64, point_size: f64) -> f64 {
    (RELATIVE_TOLERANCE * smaller_size).min(MAX_TOUCH_POINTS * point_size)
}

/// Where the faces beside a segment lie, relative to an occluder's plane.
pub enum Placement {
    /// One of them reaches out in front of the plane.
    Rising,
    /// None does, but this one lies in the plane.
    Flush(Face),
    Behind,
}

/// The one or two faces beside a segment.
pub struct AdjacentFaces {
    /// The edge that the segment lies on, or else the nearest edge of the face that it crosses.
    pub edge: HalfEdge,
    own: Triangle,
    twin: Option<(Face, Triangle)>,
    /// The [`Triangle::size`] of the segment's own face.
    pub size: f64,
}

impl AdjacentFaces {
    pub fn new(topology: &Topology, edge: HalfEdge, scene_from_mesh: DAffine3) -> Self {
        let own = Triangle::at(topology, edge, scene_from_mesh);
        let twin = topology
            .twin(edge)
            .map(|twin| (twin.face(), Triangle::at(topology, twin, scene_from_mesh)));
        Self {
            edge,
            own,
            twin,
            size: own.size(),
        }
    }

    fn triangles(&self) -> impl Iterator<Item = (Face, Triangle)> {
        std::iter::once((self.edge.face(), self.own)).chain(self.twin)
    }

    /// `height` gives the distance of a position in front of the occluder's plane.
    pub fn placement(&self, height: impl Fn(DVec3) -> f64, tolerance: f64) -> Placement {
        let mut placement = Placement::Behind;
        for (face, triangle) in self.triangles() {
            let heights = triangle.0.map(&height);
            if heights.iter().any(|&height| height > tolerance) {
                return Placement::Rising;
            }
            if heights.iter().all(|&height| height >= -tolerance) {
                placement = Placement::Flush(face);
            }
        }
        placement
    }

    /// Whether `other`, whose first side lies along the segment, continues one of these faces in its
    /// plane. Of a solid, only a face that is turned towards the eye counts.
    ///
    /// `handedness` is −1 if one of the two objects is mirrored, and `outward` if this one is.
    pub fn is_continued_by(
        &self,
        other: &Triangle,
        to_eye: DVec3,
        handedness: f64,
        outward: f64,
    ) -> bool {
        let side = |triangle: &Triangle| {
            let [start, end, apex] = triangle.0;
            (apex - start).reject_from(end - start)
        };
        self.triangles().any(|(_, own)| {
            let cosine = handedness * own.normal().dot(other.normal());
            let is_same_surface = match self.twin {
                Some(_) => cosine > SEAM_COSINE && outward * own.normal().dot(to_eye) > 0.0,
                // A flat sheet has no outside, so its winding says nothing.
                None => cosine.abs() > SEAM_COSINE,
            };
            is_same_surface && side(&own).dot(side(other)) < 0.0
        })
    }
}

/// The span of `segment` along which the segment `other` runs, within `tolerance`.
pub fn shared_span(
    [start, end]: [DVec3; 2],
    other: [DVec3; 2],
    tolerance: f64,
) -> Option<Interval> {
    let along = end - start;
    let [from, to] = other.map(|position| (position - start).dot(along) / along.length_squared());
    let span = intervals::overlap([0.0, 1.0], [from.min(to), from.max(to)])?;
    let is_close = |fraction: f64| {
        let on_other = other[0].lerp(other[1], (fraction - from) / (to - from));
        on_other.distance_squared(start + fraction * along) <= tolerance * tolerance
    };
    let has_length = (span[1] - span[0]) * along.length() > 2.0 * tolerance;
    (has_length && span.into_iter().all(is_close)).then_some(span)
}
