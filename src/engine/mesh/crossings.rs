//! Where one mesh cuts through another, or through itself.

use glam::{Affine3A, DAffine3, DVec3, Vec3};
use rayon::prelude::*;

use super::{Face, Mesh};

/// Faces lie in compact runs, and a run that is near nothing is skipped whole.
const RUN_FACES: u32 = 32;
/// The second mesh is moved by this many radii, so that no vertex lies exactly on a face.
const ASKEW: DVec3 = DVec3::new(1.3e-6, 2.9e-6, 2.1e-6);
/// Another mesh also swells by this factor, so that resting on a surface counts as cutting it.
const SWELLING: f32 = 1.0002;
/// Faces whose normals differ by less than this sine lie in one plane, and have no line in common.
const LEAST_SINE: f64 = 1e-3;

/// Faces that share a corner always nick each other there. A real cut is longer than this, in radii.
const SHORTEST_AT_CORNER: f32 = 1e-3;

/// One piece of a line across a face. Pieces that meet have equal keys there.
#[derive(Clone, Copy)]
pub struct Cut {
    pub face: Face,
    pub keys: [[u32; 4]; 2],
    pub ends: [Vec3; 2],
    /// How marked the line is at each end.
    pub strengths: [f32; 2],
}

/// A face, placed in the first mesh's space.
struct Placed {
    face: Face,
    vertices: [u32; 3],
    corners: [DVec3; 3],
    /// Tells two meshes apart in keys.
    side: u32,
}

impl Placed {
    fn new(mesh: &Mesh, face: Face, placing: &DAffine3, side: u32) -> Self {
        let corners = mesh
            .topology
            .triangle(face)
            .map(|corner| placing.transform_point3(corner.into()));
        Self {
            face,
            vertices: mesh.topology.corners[face.0 as usize],
            corners,
            side,
        }
    }

    fn normal(&self) -> DVec3 {
        (self.corners[1] - self.corners[0])
            .cross(self.corners[2] - self.corners[0])
            .normalize_or_zero()
    }

    /// Where its edges pass through `other`. Both faces at an edge get the very same answer.
    fn piercings(&self, other: &Self) -> impl Iterator<Item = ([u32; 4], DVec3)> {
        let (normal, [a, b, c]) = (other.normal(), other.corners);
        [[0, 1], [1, 2], [2, 0]]
            .into_iter()
            .filter_map(move |mut ends| {
                ends.sort_by_key(|&corner: &usize| self.vertices[corner]);
                let [from, to] = ends.map(|corner| self.corners[corner]);
                let (here, there) = (normal.dot(from - a), normal.dot(to - a));
                let at = ((here < 0.0) != (there < 0.0))
                    .then(|| from.lerp(to, here / (here - there)))?;
                let is_inside = [(a, b), (b, c), (c, a)]
                    .iter()
                    .all(|&(p, q)| (q - p).cross(at - p).dot(normal) >= 0.0);
                is_inside.then(|| {
                    (
                        [
                            self.side,
                            self.vertices[ends[0]],
                            self.vertices[ends[1]],
                            other.face.0,
                        ],
                        at,
                    )
                })
            })
    }

    /// It runs along the cross product of the normals, so a line keeps its direction as things move.
    fn cut(&self, other: &Self) -> Option<Cut> {
        let mut found = self.piercings(other).chain(other.piercings(self));
        let mut ends = [found.next()?, found.next()?];
        let along = Some(self.normal().cross(other.normal()))
            .filter(|along| along.length() > LEAST_SINE)?;
        ends.sort_by(|a, b| along.dot(a.1).total_cmp(&along.dot(b.1)));
        Some(Cut {
            face: self.face,
            keys: ends.map(|end| end.0),
            ends: ends.map(|end| end.1.as_vec3()),
            strengths: [1.0; 2],
        })
    }
}

impl Mesh {
    /// In this mesh's space.
    pub fn crossings(&self, other: &Self, own_from_other: Affine3A) -> Vec<Cut> {
        let centre = Affine3A::from_translation(other.bounds.centre.as_vec3());
        let swollen = own_from_other
            * centre
            * Affine3A::from_scale(Vec3::splat(SWELLING))
            * centre.inverse();
        self.cuts(other, swollen, 1, |_, _| Some(0.0))
    }

    pub fn self_crossings(&self) -> &[Cut] {
        let corners = |face: Face| self.topology.corners[face.0 as usize];
        let shortest = |a: Face, b: Face| match corners(a)
            .iter()
            .filter(|vertex| corners(b).contains(vertex))
            .count()
        {
            _ if a >= b => None,
            0 => Some(0.0),
            1 => Some(SHORTEST_AT_CORNER),
            _ => None,
        };
        super::cached::<Vec<_>>(&self.self_crossings, || {
            self.cuts(self, Affine3A::IDENTITY, 0, shortest)
        })
    }

    /// `shortest` gives the least length of a cut between two faces, if they can have one.
    fn cuts(
        &self,
        other: &Self,
        own_from_other: Affine3A,
        side: u32,
        shortest: impl Fn(Face, Face) -> Option<f32> + Sync,
    ) -> Vec<Cut> {
        let placing = DAffine3::from_translation(ASKEW) * own_from_other.as_daffine3();
        let (other_from_own, count) =
            (own_from_other.inverse(), self.topology.corners.len() as u32);
        let box_of = |faces: std::ops::Range<u32>| {
            let corners = faces.flat_map(|face| self.topology.triangle(Face(face)));
            let corners = corners.map(|corner| other_from_own.transform_point3(corner));
            corners.fold([Vec3::MAX, Vec3::MIN], |[low, high], corner| {
                [low.min(corner), high.max(corner)]
            })
        };
        let of_run = |run: u32| {
            let (faces, mut cuts) = (
                run * RUN_FACES..count.min((run + 1) * RUN_FACES),
                Vec::new(),
            );
            let is_near = other.rays.any_near(box_of(faces.clone()), &mut |_| true);
            for face in faces.filter(|_| is_near) {
                let own = Placed::new(self, Face(face), &DAffine3::IDENTITY, 0);
                other.rays.any_near(box_of(face..face + 1), &mut |near| {
                    if let Some(shortest) = shortest(own.face, near) {
                        let cut = own.cut(&Placed::new(other, near, &placing, side));
                        cuts.extend(
                            cut.filter(|cut| cut.ends[0].distance(cut.ends[1]) >= shortest),
                        );
                    }
                    false
                });
            }
            cuts
        };
        (0..count.div_ceil(RUN_FACES))
            .into_par_iter()
            .flat_map_iter(of_run)
            .collect()
    }
}
