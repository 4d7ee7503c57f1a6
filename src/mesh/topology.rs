//! Welding, and which face lies across each edge.

use std::collections::{HashMap, HashSet};

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::Triangles;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Face(pub u32);

/// One side of an edge. It also stands for the corner of its face where it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HalfEdge(u32);

const NO_TWIN: HalfEdge = HalfEdge(u32::MAX);

impl Face {
    pub fn edges(self) -> [HalfEdge; 3] {
        [0, 1, 2].map(|corner| HalfEdge(3 * self.0 + corner))
    }
}

impl HalfEdge {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn face(self) -> Face {
        Face(self.0 / 3)
    }

    pub fn next(self) -> Self {
        Self(if self.0 % 3 == 2 { self.0 - 2 } else { self.0 + 1 })
    }
}

pub struct Topology {
    pub positions: Vec<Vec3>,
    pub corners: Vec<[u32; 3]>,
    twins: Vec<HalfEdge>,
}

impl Topology {
    /// Pairs the edges that exactly two faces share, in opposite directions. Any other is a border.
    pub fn new(positions: Vec<Vec3>, corners: Vec<[u32; 3]>) -> Self {
        let mut topology = Self { twins: vec![NO_TWIN; 3 * corners.len()], positions, corners };
        let mut edges: Vec<([u32; 2], HalfEdge)> =
            topology.edges().map(|edge| (topology.key(edge), edge)).collect();
        edges.par_sort_unstable();
        for sides in edges.chunk_by(|a, b| a.0 == b.0) {
            if let &[(_, a), (_, b)] = sides
                && topology.vertex(a) != topology.vertex(b)
            {
                topology.twins[a.index()] = b;
                topology.twins[b.index()] = a;
            }
        }
        topology
    }

    /// Merges equal positions, drops unused ones and collapsed or doubled faces, and fits the rest to the
    /// unit sphere. Also returns the centre and radius that undo the fit.
    pub fn welded(source: &Triangles) -> Option<(Self, DVec3, f64)> {
        let mut positions = Vec::new();
        let mut known: HashMap<[u64; 3], u32> = HashMap::with_capacity(source.positions.len());
        let mut weld = |position: DVec3| {
            // Adding zero turns −0 into 0.
            *known.entry((position + 0.0).to_array().map(f64::to_bits)).or_insert_with(|| {
                positions.push(position);
                positions.len() as u32 - 1
            })
        };
        let mut known_faces = HashSet::with_capacity(source.corners.len());
        let corners: Vec<[u32; 3]> = (source.corners.iter())
            .map(|corners| corners.map(|vertex| source.positions[vertex as usize]))
            .filter(|[a, b, c]| a != b && b != c && c != a)
            .map(|triangle| triangle.map(&mut weld))
            .filter(|&corners| {
                let mut sorted = corners;
                sorted.sort_unstable();
                known_faces.insert(sorted)
            })
            .collect();
        let low = positions.iter().copied().reduce(DVec3::min)?;
        let high = positions.iter().copied().reduce(DVec3::max)?;
        let centre = low.midpoint(high);
        let radius = positions.iter().map(|position| position.distance(centre)).fold(0.0, f64::max);
        let fitted = positions.iter().map(|position| ((position - centre) / radius).as_vec3()).collect();
        (source.area() > 0.0).then(|| (Self::new(fitted, corners), centre, radius))
    }

    /// Turns a closed mesh over if all its faces are wound inwards, as mirroring leaves them.
    pub fn face_outwards(&mut self) {
        let volume: f32 = self.faces().map(|face| self.area_vector(face).dot(self.centroid(face))).sum();
        if volume < 0.0 && !self.twins.contains(&NO_TWIN) {
            let corners = self.corners.iter().map(|&[a, b, c]| [a, c, b]).collect();
            *self = Self::new(std::mem::take(&mut self.positions), corners);
        }
    }

    /// The same surface with its faces in `order`, and its vertices in the order that those use them.
    pub fn reordered(self, order: &[Face]) -> Self {
        let (mut positions, mut numbers) = (Vec::new(), vec![None; self.positions.len()]);
        let mut renumber = |vertex: u32| {
            *numbers[vertex as usize].get_or_insert_with(|| {
                positions.push(self.positions[vertex as usize]);
                positions.len() as u32 - 1
            })
        };
        let corners = order.iter().map(|face| self.corners[face.0 as usize].map(&mut renumber)).collect();
        Self::new(positions, corners)
    }

    pub fn faces(&self) -> impl Iterator<Item = Face> + use<> {
        (0..self.corners.len() as u32).map(Face)
    }

    pub fn edges(&self) -> impl Iterator<Item = HalfEdge> + use<> {
        (0..self.twins.len() as u32).map(HalfEdge)
    }

    pub fn twin(&self, edge: HalfEdge) -> Option<HalfEdge> {
        Some(self.twins[edge.index()]).filter(|&twin| twin != NO_TWIN)
    }

    /// The vertex where `edge` starts.
    pub fn vertex(&self, edge: HalfEdge) -> usize {
        self.corners.as_flattened()[edge.index()] as usize
    }

    /// The two vertices of an edge, the same from either side.
    pub fn key(&self, edge: HalfEdge) -> [u32; 2] {
        let (a, b) = (self.vertex(edge) as u32, self.vertex(edge.next()) as u32);
        [a.min(b), a.max(b)]
    }

    pub fn start(&self, edge: HalfEdge) -> Vec3 {
        self.positions[self.vertex(edge)]
    }

    pub fn vector(&self, edge: HalfEdge) -> Vec3 {
        self.start(edge.next()) - self.start(edge)
    }

    pub fn triangle(&self, face: Face) -> [Vec3; 3] {
        self.corners[face.0 as usize].map(|vertex| self.positions[vertex as usize])
    }

    /// The unit normal, or zero for a face without area.
    pub fn normal(&self, face: Face) -> Vec3 {
        self.area_vector(face).normalize_or_zero()
    }

    pub fn area_vector(&self, face: Face) -> Vec3 {
        let [a, b, c] = self.triangle(face);
        (b - a).cross(c - a) / 2.0
    }

    pub fn centroid(&self, face: Face) -> Vec3 {
        self.triangle(face).iter().sum::<Vec3>() / 3.0
    }

    pub fn mean_edge_length(&self, face: Face) -> f32 {
        face.edges().iter().map(|&edge| self.vector(edge).length()).sum::<f32>() / 3.0
    }
}

/// Sets of indices that can be merged.
pub struct DisjointSets(Vec<u32>);

impl DisjointSets {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    /// The smallest index in the set of `index`.
    pub fn root(&mut self, mut index: usize) -> usize {
        while self.0[index] as usize != index {
            self.0[index] = self.0[self.0[index] as usize];
            index = self.0[index] as usize;
        }
        index
    }

    pub fn merge(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b) as u32;
    }
}
