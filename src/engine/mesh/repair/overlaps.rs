//! Drops faces that others cover in the same plane: a polygon that is there twice, cut into
//! triangles in two ways. Its diagonals would otherwise be drawn.

use std::collections::{BTreeSet, HashMap};

use glam::Vec3;

use super::Draft;
use crate::engine::mesh::topology::HalfEdge;

/// Faces are in one plane if the sine of the angle between them is below this.
const FLATNESS: f32 = 2e-4;
/// The search for what covers a face looks at this many others, and at this many on one edge.
const MOST_COVERING: usize = 256;
const MOST_ON_EDGE: usize = 8;
/// The places of a face that must be covered, as weights of its corners in each rotation.
const PROBES: [[f32; 3]; 4] = [
    [0.97, 0.01, 0.02],
    [0.5, 0.49, 0.01],
    [0.62, 0.2, 0.18],
    [0.36, 0.33, 0.31],
];

fn normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}

fn are_parallel(a: Vec3, b: Vec3) -> bool {
    a.cross(b).length_squared() < FLATNESS * FLATNESS * a.length_squared() * b.length_squared()
}

fn holds(triangle @ [a, b, c]: [Vec3; 3], point: Vec3) -> bool {
    [[a, b, point], [b, c, point], [c, a, point]]
        .into_iter()
        .all(|part| normal(part).dot(normal(triangle)) >= 0.0)
}

impl Draft {
    /// Adds to `folded` the faces on one edge that lie on top of each other.
    pub(super) fn find_folds(&self, sheaf: &[HalfEdge], folded: &mut Vec<u32>) {
        let (sheaf, [from, to]) = (
            &sheaf[..sheaf.len().min(MOST_ON_EDGE)],
            sheaf[0].ends(&self.corners),
        );
        let side = |edge: &HalfEdge| normal(self.triangle([from, to, edge.apex(&self.corners)]));
        for (index, first) in sheaf.iter().enumerate() {
            for second in sheaf[index + 1..]
                .iter()
                .filter(|it| it.apex(&self.corners) != first.apex(&self.corners))
            {
                if side(first).dot(side(second)) > 0.0 && are_parallel(side(first), side(second)) {
                    folded.extend([first.face().0, second.face().0]);
                }
            }
        }
    }

    /// Starts from the `folded` faces. One that may unfold as the model moves is left alone.
    pub(super) fn mark_covered(&self, folded: Vec<u32>, is_kept: &mut [bool]) {
        if folded.is_empty() || !self.kinships.is_empty() {
            return;
        }
        let mut faces_at: HashMap<u32, Vec<u32>> = HashMap::new();
        let mut is_near = vec![false; self.positions.len()];
        folded
            .iter()
            .flat_map(|&face| self.corners[face as usize])
            .for_each(|vertex| is_near[vertex as usize] = true);
        for (corners, face) in self.corners.iter().zip(0..) {
            let near = corners.iter().filter(|&&vertex| is_near[vertex as usize]);
            near.for_each(|&vertex| faces_at.entry(vertex).or_default().push(face));
        }
        let mut seen = BTreeSet::from_iter(folded);
        let mut waiting = seen.clone();
        while let Some(face) = waiting.pop_last() {
            let others = self.coplanar_with(face, &faces_at, is_kept);
            if is_kept[face as usize] && self.is_covered(face, &others) {
                is_kept[face as usize] = false;
                waiting.extend(others.into_iter().filter(|&other| seen.insert(other)));
            }
        }
    }

    fn face(&self, face: u32) -> [Vec3; 3] {
        self.triangle(self.corners[face as usize])
    }

    /// The kept faces in the plane of `face` that are joined to it, the nearest first.
    fn coplanar_with(
        &self,
        face: u32,
        faces_at: &HashMap<u32, Vec<u32>>,
        is_kept: &[bool],
    ) -> Vec<u32> {
        let (plane, mut found, mut next) = (normal(self.face(face)), vec![face], 0);
        let mut visited = BTreeSet::new();
        while let Some(&known) = found.get(next).filter(|_| found.len() < MOST_COVERING) {
            let vertices = self.corners[known as usize]
                .into_iter()
                .filter(|&vertex| visited.insert(vertex));
            for &other in vertices
                .filter_map(|vertex| faces_at.get(&vertex))
                .flatten()
                .take(MOST_COVERING)
            {
                if is_kept[other as usize]
                    && are_parallel(plane, normal(self.face(other)))
                    && !found.contains(&other)
                {
                    found.push(other);
                }
            }
            next += 1;
        }
        found.split_off(1)
    }

    fn is_covered(&self, face: u32, others: &[u32]) -> bool {
        let [a, b, c] = self.face(face);
        let probes = PROBES
            .into_iter()
            .flat_map(|[u, v, w]| [[u, v, w], [v, w, u], [w, u, v]]);
        probes
            .map(|[u, v, w]| u * a + v * b + w * c)
            .all(|at| others.iter().any(|&other| holds(self.face(other), at)))
    }
}
