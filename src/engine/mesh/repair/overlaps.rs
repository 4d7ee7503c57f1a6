//! Drops faces that others cover in the same plane: a polygon that is there twice, cut into
//! triangles in two ways. Its diagonals would otherwise be drawn.
//!
//! A face with paint of its own is kept. It is a decal, such as a door that shares its wall's foot.

use std::collections::{BTreeSet, HashMap};

use glam::{Vec2, Vec3};

use super::{FrontSide, RepairMesh};
use crate::engine::mesh::topology::HalfEdge;

/// Faces are coplanar if the sine of the angle between them is below this.
const COPLANAR_SINE: f32 = 2e-4;
/// The search for the faces that cover one face looks at about this many.
const MAX_COVERING_FACES: usize = 256;
/// The search for folds looks at this many faces on one edge.
const MAX_FACES_ON_EDGE: usize = 8;
/// The points of a face that must be covered, in barycentric coordinates. Each is tried in all
/// three rotations.
const PROBES: [[f32; 3]; 4] = [
    [0.97, 0.01, 0.02],
    [0.5, 0.49, 0.01],
    [0.62, 0.2, 0.18],
    [0.36, 0.33, 0.31],
];

/// The normal of a triangle, not normalized.
fn normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}

fn are_parallel(a: Vec3, b: Vec3) -> bool {
    a.cross(b).length_squared()
        < COPLANAR_SINE * COPLANAR_SINE * a.length_squared() * b.length_squared()
}

/// Whether a `point` in the plane of a triangle lies inside it or on its boundary.
fn contains(triangle: [Vec3; 3], point: Vec3) -> bool {
    let [a, b, c] = triangle;
    [[a, b, point], [b, c, point], [c, a, point]]
        .into_iter()
        .all(|part| normal(part).dot(normal(triangle)) >= 0.0)
}

/// The positions of the [`PROBES`] on a triangle.
fn probes([a, b, c]: [Vec3; 3]) -> impl Iterator<Item = Vec3> {
    PROBES
        .into_iter()
        .flat_map(|[u, v, w]| [[u, v, w], [v, w, u], [w, u, v]])
        .map(move |[u, v, w]| u * a + v * b + w * c)
}

impl RepairMesh {
    /// Adds to `folded` the different faces of an edge fan that lie on top of each other.
    pub(super) fn find_folds(&self, fan: &[HalfEdge], folded: &mut Vec<u32>) {
        let fan = &fan[..fan.len().min(MAX_FACES_ON_EDGE)];
        let [from, to] = fan[0].ends(&self.corners);
        let apex = |edge: &HalfEdge| edge.apex(&self.corners);
        for (index, first) in fan.iter().enumerate() {
            for second in &fan[index + 1..] {
                if apex(first) == apex(second) {
                    continue;
                }
                // Wound alike along the edge, faces on the same side of it have the same normal.
                let a = normal(self.triangle([from, to, apex(first)]));
                let b = normal(self.triangle([from, to, apex(second)]));
                if a.dot(b) > 0.0 && are_parallel(a, b) {
                    folded.extend([first.face().0, second.face().0]);
                }
            }
        }
    }

    /// Clears `is_kept` for the faces that others cover, spreading out from the `folded` ones.
    ///
    /// A model that deforms is left alone, since its faces may unfold.
    pub(super) fn mark_covered(&mut self, folded: Vec<u32>, is_kept: &mut [bool]) {
        if folded.is_empty() || !self.weld_groups.is_empty() {
            return;
        }
        let faces_at = self.faces_at_vertices_of(&folded);
        let mut seen = BTreeSet::from_iter(folded);
        let mut waiting = seen.clone();
        while let Some(face) = waiting.pop_last() {
            let others = self.coplanar_with(face, &faces_at, is_kept);
            if is_kept[face as usize]
                && self.is_covered(face, &others)
                && !self.is_decal(face, &others)
            {
                is_kept[face as usize] = false;
                self.pass_front_on(face, &others);
                for other in others {
                    if seen.insert(other) {
                        waiting.insert(other);
                    }
                }
            }
        }
    }

    /// Gives the front of a dropped `face` to those of the `others` that cover it from behind.
    fn pass_front_on(&mut self, face: u32, others: &[u32]) {
        let triangle = self.face_triangle(face);
        let has_two_fronts = self.fronts[face as usize] == FrontSide::Both;
        for &other in others {
            let cover = self.face_triangle(other);
            let adds_front = has_two_fronts || normal(cover).dot(normal(triangle)) < 0.0;
            if adds_front && probes(triangle).any(|point| contains(cover, point)) {
                self.fronts[other as usize] = FrontSide::Both;
            }
        }
    }

    /// For each vertex of `faces`, all the faces that use it.
    fn faces_at_vertices_of(&self, faces: &[u32]) -> HashMap<u32, Vec<u32>> {
        let mut is_wanted = vec![false; self.positions.len()];
        for &face in faces {
            for vertex in self.corners[face as usize] {
                is_wanted[vertex as usize] = true;
            }
        }
        let mut faces_at: HashMap<u32, Vec<u32>> = HashMap::new();
        for (corners, face) in self.corners.iter().zip(0..) {
            for &vertex in corners {
                if is_wanted[vertex as usize] {
                    faces_at.entry(vertex).or_default().push(face);
                }
            }
        }
        faces_at
    }

    fn face_triangle(&self, face: u32) -> [Vec3; 3] {
        self.triangle(self.corners[face as usize])
    }

    /// The kept faces in the plane of `face` that are connected to it, in breadth-first order.
    fn coplanar_with(
        &self,
        face: u32,
        faces_at: &HashMap<u32, Vec<u32>>,
        is_kept: &[bool],
    ) -> Vec<u32> {
        let plane_normal = normal(self.face_triangle(face));
        let mut found = vec![face];
        let mut next = 0;
        let mut visited = BTreeSet::new();
        while next < found.len() && found.len() < MAX_COVERING_FACES {
            let vertices = self.corners[found[next] as usize];
            let new_vertices = vertices
                .into_iter()
                .filter(|&vertex| visited.insert(vertex));
            let neighbours = new_vertices
                .filter_map(|vertex| faces_at.get(&vertex))
                .flatten();
            for &other in neighbours.take(MAX_COVERING_FACES) {
                if is_kept[other as usize]
                    && are_parallel(plane_normal, normal(self.face_triangle(other)))
                    && !found.contains(&other)
                {
                    found.push(other);
                }
            }
            next += 1;
        }
        found.split_off(1)
    }

    /// Whether one of the `others` lies under `face`, faces the same way, and has other paint there.
    fn is_decal(&self, face: u32, others: &[u32]) -> bool {
        /// Texture coordinates that are closer than this show the same texel.
        const SAME_UV_DISTANCE: f32 = 1e-3;
        if self.paint.is_empty() {
            return false;
        }
        let triangle = self.face_triangle(face);
        let centre = triangle.into_iter().sum::<Vec3>() / 3.0;
        let patch = |face: u32| self.paint[face as usize].patch;
        others.iter().any(|&other| {
            let under = self.face_triangle(other);
            if normal(under).dot(normal(triangle)) < 0.0 || !contains(under, centre) {
                return false;
            }
            let uv_distance = self.uv_at(face, centre).distance(self.uv_at(other, centre));
            patch(face) != patch(other) || uv_distance > SAME_UV_DISTANCE
        })
    }

    /// The texture coordinates at a `point` in the plane of a face.
    fn uv_at(&self, face: u32, point: Vec3) -> Vec2 {
        let [a, b, c] = self.face_triangle(face);
        let whole = normal([a, b, c]);
        let areas =
            [[point, b, c], [a, point, c], [a, b, point]].map(|part| normal(part).dot(whole));
        self.paint[face as usize].uv_at(Vec3::from(areas) / whole.length_squared())
    }

    /// Whether each of the [`PROBES`] of `face` lies in one of the `others`.
    fn is_covered(&self, face: u32, others: &[u32]) -> bool {
        probes(self.face_triangle(face)).all(|point| {
            others
                .iter()
                .any(|&other| contains(self.face_triangle(other), point))
        })
    }
}
