//! Which face lies across each edge.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec3};

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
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
        Self(if self.0 % 3 == 2 {
            self.0 - 2
        } else {
            self.0 + 1
        })
    }

    /// The vertices that it runs from and to.
    pub fn ends(self, corners: &[[u32; 3]]) -> [u32; 2] {
        [self, self.next()].map(|corner| corners.as_flattened()[corner.index()])
    }

    /// The same from either side.
    pub fn key(self, corners: &[[u32; 3]]) -> [u32; 2] {
        let [a, b] = self.ends(corners);
        [a.min(b), a.max(b)]
    }

    /// The third vertex of its face.
    pub fn apex(self, corners: &[[u32; 3]]) -> u32 {
        corners.as_flattened()[self.next().next().index()]
    }
}

/// Calls `visit` with each sheaf: all the half edges between two vertices, whichever way they run.
/// Those that face the same third vertex come together, in the order of their faces.
pub fn for_each_sheaf(
    corners: &[[u32; 3]],
    vertex_count: usize,
    mut visit: impl FnMut(&[HalfEdge]),
) {
    let edges = || (0..3 * corners.len() as u32).map(HalfEdge);
    // A counting sort by the lower vertex leaves only a handful of edges to compare.
    let mut next_slot = vec![0_u32; vertex_count + 1];
    edges().for_each(|edge| next_slot[edge.key(corners)[0] as usize + 1] += 1);
    (0..vertex_count).for_each(|vertex| next_slot[vertex + 1] += next_slot[vertex]);
    let mut sorted = vec![NO_TWIN; 3 * corners.len()];
    for edge in edges() {
        let slot = &mut next_slot[edge.key(corners)[0] as usize];
        sorted[*slot as usize] = edge;
        *slot += 1;
    }
    let (mut start, mut keyed) = (0, Vec::new());
    for &end in &next_slot[..vertex_count] {
        let bucket = &mut sorted[std::mem::replace(&mut start, end as usize)..end as usize];
        keyed.clear();
        keyed.extend(
            bucket
                .iter()
                .map(|&edge| (edge.key(corners)[1], edge.apex(corners), edge)),
        );
        keyed.sort_unstable();
        for sheaf in keyed.chunk_by(|a, b| a.0 == b.0) {
            bucket
                .iter_mut()
                .zip(sheaf)
                .for_each(|(slot, &(.., edge))| *slot = edge);
            visit(&bucket[..sheaf.len()]);
        }
    }
}

/// Every pose of a mesh shares all but the positions.
#[derive(Clone)]
pub struct Topology {
    pub positions: Arc<[Vec3]>,
    pub corners: Arc<[[u32; 3]]>,
    pub wires: Arc<[[u32; 2]]>,
    /// The edges with one face.
    pub open_edges: Arc<[HalfEdge]>,
    /// The edges with over two faces, each with all its sides.
    pub junctions: Arc<[Vec<HalfEdge>]>,
    twins: Arc<[HalfEdge]>,
}

impl Topology {
    /// Pairs the edges that exactly two faces share, in opposite directions.
    pub fn new(positions: Vec<Vec3>, corners: Vec<[u32; 3]>, wires: Arc<[[u32; 2]]>) -> Self {
        let (mut twins, mut open_edges, mut junctions) =
            (vec![NO_TWIN; 3 * corners.len()], Vec::new(), Vec::new());
        for_each_sheaf(&corners, positions.len(), |sheaf| match *sheaf {
            [only] => open_edges.push(only),
            [a, b] if a.ends(&corners) != b.ends(&corners) => {
                (twins[a.index()], twins[b.index()]) = (b, a)
            }
            // A one-sided surface, such as a Möbius strip, has a seam. It is no line.
            [_, _] => {}
            _ => junctions.push(sheaf.to_vec()),
        });
        Self {
            positions: positions.into(),
            corners: corners.into(),
            twins: twins.into(),
            open_edges: open_edges.into(),
            junctions: junctions.into(),
            wires,
        }
    }

    pub fn moved_to(&self, positions: Arc<[Vec3]>) -> Self {
        Self {
            positions,
            ..self.clone()
        }
    }

    /// Whether every edge has a twin, so that the surface has an inside and an outside.
    pub fn is_closed(&self) -> bool {
        !self.twins.contains(&NO_TWIN)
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

    /// The two edges from its first corner, and its unit normal. A vector given in these deforms
    /// with the face.
    pub fn basis(&self, face: Face) -> Mat3 {
        let [a, b, c] = self.triangle(face);
        Mat3::from_cols(b - a, c - a, (b - a).cross(c - a).normalize_or_zero())
    }

    pub fn usual_edge_length(&self) -> f32 {
        self.faces()
            .map(|face| self.mean_edge_length(face))
            .sum::<f32>()
            / self.corners.len() as f32
    }

    pub fn mean_edge_length(&self, face: Face) -> f32 {
        face.edges()
            .iter()
            .map(|&edge| self.vector(edge).length())
            .sum::<f32>()
            / 3.0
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
