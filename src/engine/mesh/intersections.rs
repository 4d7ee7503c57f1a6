//! Intersection lines, where one mesh cuts through another or through itself.

use std::ops::Range;

use glam::{Affine3A, DAffine3, DVec3, Vec3};
use rayon::prelude::*;

use super::{Face, Mesh};

/// Consecutive faces lie close together, so a batch of this many can be culled by one box.
const BATCH_FACES: u32 = 32;
/// The second mesh is moved by this many radii, so that no vertex lies exactly on a face.
const PERTURBATION: DVec3 = DVec3::new(1.3e-6, 2.9e-6, 2.1e-6);
/// Another mesh is also scaled by this factor, so that resting on a surface counts as cutting it.
const CONTACT_SCALE: f32 = 1.0002;
/// Faces whose normals differ by less than this sine are coplanar, and have no line in common.
const COPLANAR_SINE: f64 = 1e-3;
/// Faces that share a vertex always touch there. A real intersection is longer than this, in radii.
const MIN_LENGTH_AT_SHARED_VERTEX: f32 = 1e-3;

/// The piece of a line that crosses one face.
#[derive(Clone, Copy)]
pub struct FaceSegment {
    pub face: Face,
    /// An identity for each end. Segments that meet have equal keys there.
    pub keys: [[u32; 4]; 2],
    pub ends: [Vec3; 2],
    /// How pronounced the line is at each end.
    pub strengths: [f32; 2],
}

/// A point where an edge passes through a face.
struct Piercing {
    /// The edge's mesh, the edge's two vertices, and the face.
    key: [u32; 4],
    position: DVec3,
}

/// A face of either mesh, in the first mesh's space.
struct PlacedFace {
    face: Face,
    vertices: [u32; 3],
    corners: [DVec3; 3],
    /// 0 for the first mesh and 1 for another, to tell them apart in keys.
    mesh_index: u32,
}

impl PlacedFace {
    fn new(mesh: &Mesh, face: Face, transform: &DAffine3, mesh_index: u32) -> Self {
        let triangle = mesh.topology.triangle(face);
        Self {
            face,
            vertices: mesh.topology.corners[face.0 as usize],
            corners: triangle.map(|corner| transform.transform_point3(corner.into())),
            mesh_index,
        }
    }

    fn normal(&self) -> DVec3 {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a).normalize_or_zero()
    }

    /// The points where this face's edges pass through `other`.
    fn piercings(&self, other: &Self) -> impl Iterator<Item = Piercing> {
        let normal = other.normal();
        let [a, b, c] = other.corners;
        let pierce = move |mut ends: [usize; 2]| {
            // In the order of the vertices, so that both faces at an edge get the very same answer.
            ends.sort_by_key(|&corner| self.vertices[corner]);
            let [from, to] = ends.map(|corner| self.corners[corner]);
            let from_height = normal.dot(from - a);
            let to_height = normal.dot(to - a);
            if (from_height < 0.0) == (to_height < 0.0) {
                return None;
            }
            let position = from.lerp(to, from_height / (from_height - to_height));
            let is_left_of = |p: DVec3, q: DVec3| (q - p).cross(position - p).dot(normal) >= 0.0;
            let is_inside = is_left_of(a, b) && is_left_of(b, c) && is_left_of(c, a);
            let [low, high] = ends.map(|corner| self.vertices[corner]);
            let key = [self.mesh_index, low, high, other.face.0];
            is_inside.then_some(Piercing { key, position })
        };
        [[0, 1], [1, 2], [2, 0]].into_iter().filter_map(pierce)
    }

    /// The segment that two triangles have in common. It runs along the cross product of their
    /// normals, so a line keeps its direction as things move.
    fn intersection(&self, other: &Self) -> Option<FaceSegment> {
        let mut piercings = self.piercings(other).chain(other.piercings(self));
        let mut ends = [piercings.next()?, piercings.next()?];
        let direction = self.normal().cross(other.normal());
        let is_transverse = direction.length() > COPLANAR_SINE;
        if !is_transverse {
            return None;
        }
        ends.sort_by(|a, b| {
            direction
                .dot(a.position)
                .total_cmp(&direction.dot(b.position))
        });
        let [start, end] = ends;
        Some(FaceSegment {
            face: self.face,
            keys: [start.key, end.key],
            ends: [start.position.as_vec3(), end.position.as_vec3()],
            strengths: [1.0; 2],
        })
    }
}

impl Mesh {
    /// The segments where `other` cuts through this mesh, in this mesh's space.
    pub fn intersections(&self, other: &Self, own_from_other: Affine3A) -> Vec<FaceSegment> {
        let to_centre = Affine3A::from_translation(other.bounds.centre.as_vec3());
        let enlarge = Affine3A::from_scale(Vec3::splat(CONTACT_SCALE));
        let own_from_enlarged = own_from_other * to_centre * enlarge * to_centre.inverse();
        self.intersect_faces(other, own_from_enlarged, 1, |_, _| Some(0.0), |cut, _| cut)
    }

    /// The segments where this mesh cuts through itself.
    pub fn self_intersections(&self) -> &[FaceSegment] {
        let vertices = |face: Face| self.topology.corners[face.0 as usize];
        let min_length = |a: Face, b: Face| {
            // Each pair is tested once.
            if a >= b {
                return None;
            }
            let shared = vertices(a)
                .into_iter()
                .filter(|vertex| vertices(b).contains(vertex));
            match shared.count() {
                0 => Some(0.0),
                1 => Some(MIN_LENGTH_AT_SHARED_VERTEX),
                _ => None,
            }
        };
        super::cached::<Vec<_>>(&self.cache.self_intersections, || {
            self.intersect_faces(self, Affine3A::IDENTITY, 0, min_length, |cut, _| cut)
        })
    }

    /// The segments where two faces of this mesh cross, for the ordered pairs that `accepts` picks.
    /// Each lies on the first face, and comes with the second.
    pub fn crossings(
        &self,
        accepts: impl Fn(Face, Face) -> bool + Sync,
    ) -> Vec<(FaceSegment, Face)> {
        let min_length = |a: Face, b: Face| accepts(a, b).then_some(0.0);
        self.intersect_faces(self, Affine3A::IDENTITY, 0, min_length, |cut, other| {
            (cut, other)
        })
    }

    /// Intersects each face with the nearby faces of `other`. `min_length` gives the shortest
    /// segment that counts for a pair of faces, or `None` to skip the pair. `output` is given each
    /// segment with the face of `other`.
    fn intersect_faces<T: Send>(
        &self,
        other: &Self,
        own_from_other: Affine3A,
        other_index: u32,
        min_length: impl Fn(Face, Face) -> Option<f32> + Sync,
        output: impl Fn(FaceSegment, Face) -> T + Sync,
    ) -> Vec<T> {
        let own_from_perturbed =
            DAffine3::from_translation(PERTURBATION) * own_from_other.as_daffine3();
        let other_from_own = own_from_other.inverse();
        let face_count = self.topology.corners.len() as u32;
        let box_in_other = |faces: Range<u32>| {
            let mut low = Vec3::MAX;
            let mut high = Vec3::MIN;
            for face in faces {
                for corner in self.topology.triangle(Face(face)) {
                    let corner = other_from_own.transform_point3(corner);
                    low = low.min(corner);
                    high = high.max(corner);
                }
            }
            [low, high]
        };
        let intersect_batch = |batch: u32| {
            let faces = batch * BATCH_FACES..face_count.min((batch + 1) * BATCH_FACES);
            let mut segments = Vec::new();
            if !other
                .bvh
                .any_near_box(box_in_other(faces.clone()), &mut |_| true)
            {
                return segments;
            }
            for face in faces {
                let own = PlacedFace::new(self, Face(face), &DAffine3::IDENTITY, 0);
                other
                    .bvh
                    .any_near_box(box_in_other(face..face + 1), &mut |near| {
                        if let Some(min_length) = min_length(own.face, near) {
                            let near =
                                PlacedFace::new(other, near, &own_from_perturbed, other_index);
                            if let Some(segment) = own.intersection(&near)
                                && segment.ends[0].distance(segment.ends[1]) >= min_length
                            {
                                segments.push(output(segment, near.face));
                            }
                        }
                        false
                    });
            }
            segments
        };
        (0..face_count.div_ceil(BATCH_FACES))
            .into_par_iter()
            .flat_map_iter(intersect_batch)
            .collect()
    }
}
