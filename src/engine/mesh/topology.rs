//! Half-edge connectivity of a triangle mesh.
//!
//! Half edge `3 * face + i` starts at corner `i` of its face, so only the twins need to be stored.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec3, Vec4};
use rayon::prelude::*;

/// The index of a triangle.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable, Hash)]
pub struct Face(pub u32);

/// One directed side of an edge. A half edge also stands for the corner of its face where it
/// starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HalfEdge(u32);

const NO_TWIN: HalfEdge = HalfEdge(u32::MAX);

impl Face {
    #[inline]
    pub fn edges(self) -> [HalfEdge; 3] {
        let first = 3 * self.0;
        [HalfEdge(first), HalfEdge(first + 1), HalfEdge(first + 2)]
    }
}

impl HalfEdge {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn face(self) -> Face {
        Face(self.0 / 3)
    }

    /// The following half edge around the same face.
    #[inline]
    pub fn next(self) -> Self {
        Self(if self.0 % 3 == 2 {
            self.0 - 2
        } else {
            self.0 + 1
        })
    }

    /// The vertices that this half edge runs from and to.
    pub fn ends(self, corners: &[[u32; 3]]) -> [u32; 2] {
        let vertices = corners.as_flattened();
        [vertices[self.index()], vertices[self.next().index()]]
    }

    /// The two vertices in ascending order, which is the same for both sides of an edge.
    pub fn key(self, corners: &[[u32; 3]]) -> [u32; 2] {
        let [a, b] = self.ends(corners);
        [a.min(b), a.max(b)]
    }

    /// The vertex of the face that lies opposite this edge.
    pub fn apex(self, corners: &[[u32; 3]]) -> u32 {
        corners.as_flattened()[self.next().next().index()]
    }
}

/// Calls `visit` with each edge fan: all the half edges between two vertices, whichever way they
/// run.
///
/// Within a fan, half edges with the same apex come together, in the order of their faces.
pub fn for_each_edge_fan(
    corners: &[[u32; 3]],
    vertex_count: usize,
    mut visit: impl FnMut(&[HalfEdge]),
) {
    let edges = || (0..3 * corners.len() as u32).map(HalfEdge);
    let lower_vertex = |edge: HalfEdge| edge.key(corners)[0] as usize;
    let upper_vertex = |edge: HalfEdge| edge.key(corners)[1];

    // A counting sort by the lower vertex leaves only a handful of edges to compare.
    let mut next_slot = vec![0_u32; vertex_count + 1];
    for edge in edges() {
        next_slot[lower_vertex(edge) + 1] += 1;
    }
    for vertex in 0..vertex_count {
        next_slot[vertex + 1] += next_slot[vertex];
    }
    let mut sorted = vec![NO_TWIN; 3 * corners.len()];
    for edge in edges() {
        let slot = &mut next_slot[lower_vertex(edge)];
        sorted[*slot as usize] = edge;
        *slot += 1;
    }

    // Each vertex's slot has moved on to the end of its bucket.
    let mut start = 0;
    let mut keyed = Vec::new();
    for &end in &next_slot[..vertex_count] {
        let bucket = &mut sorted[start..end as usize];
        start = end as usize;
        keyed.clear();
        keyed.extend(
            bucket
                .iter()
                .map(|&edge| (upper_vertex(edge), edge.apex(corners), edge)),
        );
        keyed.sort_unstable();
        for fan in keyed.chunk_by(|(a, ..), (b, ..)| a == b) {
            // The bucket has been copied, so it can hold the fan without its sort keys.
            for (slot, &(.., edge)) in bucket.iter_mut().zip(fan) {
                *slot = edge;
            }
            visit(&bucket[..fan.len()]);
        }
    }
}

/// The vertices, faces and adjacency of a mesh. All poses of a mesh share everything but the
/// positions.
#[derive(Clone)]
pub struct Topology {
    pub positions: Arc<[Vec3]>,
    /// The three vertex indices of each face.
    pub corners: Arc<[[u32; 3]]>,
    /// The two vertex indices of each segment of the polylines.
    pub wires: Arc<[[u32; 2]]>,
    /// The boundary edges, which have one face.
    pub boundary_edges: Arc<[HalfEdge]>,
    /// The non-manifold edges, which have over two faces. Each is listed with all its half edges.
    pub non_manifold_edges: Arc<[Vec<HalfEdge>]>,
    twins: Arc<[HalfEdge]>,
}

impl Topology {
    /// Pairs the edges that exactly two faces share, in opposite directions.
    pub fn new(positions: Vec<Vec3>, corners: Vec<[u32; 3]>, wires: Arc<[[u32; 2]]>) -> Self {
        let mut twins = vec![NO_TWIN; 3 * corners.len()];
        let mut open_edges = Vec::new();
        let mut junctions = Vec::new();
        for_each_edge_fan(&corners, positions.len(), |fan| match *fan {
            [only] => open_edges.push(only),
            [a, b] if a.ends(&corners) != b.ends(&corners) => {
                twins[a.index()] = b;
                twins[b.index()] = a;
            }
            // A non-orientable surface, such as a Möbius strip, has a seam, which is not drawn.
            [_, _] => {}
            _ => junctions.push(fan.to_vec()),
        });
        Self {
            positions: positions.into(),
            corners: corners.into(),
            twins: twins.into(),
            boundary_edges: open_edges.into(),
            non_manifold_edges: junctions.into(),
            wires,
        }
    }

    /// Like [`Self::new`] but quicker, for faces that were made to fit. Where four faces meet at an edge,
    /// they are paired as two sheets that touch.
    pub(super) fn of_joined_faces(
        positions: Vec<Vec3>,
        corners: Vec<[u32; 3]>,
        wires: Arc<[[u32; 2]]>,
    ) -> Self {
        const FACES_PER_TASK: usize = 4096;
        // A counting sort lists the half edges that leave each vertex, with the vertices that they lead to.
        let mut starts = vec![0_u32; positions.len() + 1];
        for &vertex in corners.as_flattened() {
            starts[vertex as usize] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut leaving = vec![(0, NO_TWIN); 3 * corners.len()];
        for (face, &[a, b, c]) in corners.iter().enumerate() {
            for (edge, (from, to)) in (3 * face as u32..).zip([(a, b), (b, c), (c, a)]) {
                starts[from as usize] -= 1;
                leaving[starts[from as usize] as usize] = (to, HalfEdge(edge));
            }
        }
        let between = |from: u32, to: u32| {
            let of_vertex =
                &leaving[starts[from as usize] as usize..starts[from as usize + 1] as usize];
            of_vertex
                .iter()
                .filter(move |(end, _)| *end == to)
                .map(|&(_, edge)| edge)
        };
        let twin_of = |edge: HalfEdge, from: u32, to: u32| {
            let mut pairs = between(from, to).zip(between(to, from));
            pairs
                .find(|&(own, _)| own == edge)
                .map_or(NO_TWIN, |(_, twin)| twin)
        };
        let twins_of = |(face, &[a, b, c]): (usize, &[u32; 3])| {
            let [first, second, third] = Face(face as u32).edges();
            [
                twin_of(first, a, b),
                twin_of(second, b, c),
                twin_of(third, c, a),
            ]
        };
        let faces = corners.par_iter().enumerate().with_min_len(FACES_PER_TASK);
        let twins: Vec<[HalfEdge; 3]> = faces.map(twins_of).collect();
        let twins = twins.as_flattened();

        // The seam of a Möbius strip has two half edges in one direction, and is no border.
        let is_border = |edge: &HalfEdge| {
            twins[edge.index()] == NO_TWIN && {
                let [from, to] = edge.ends(&corners);
                between(from, to).count() == 1
            }
        };
        Self {
            boundary_edges: (0..twins.len() as u32)
                .map(HalfEdge)
                .filter(is_border)
                .collect(),
            non_manifold_edges: Arc::default(),
            twins: twins.into(),
            positions: positions.into(),
            corners: corners.into(),
            wires,
        }
    }

    pub fn with_positions(&self, positions: Arc<[Vec3]>) -> Self {
        Self {
            positions,
            ..self.clone()
        }
    }

    /// This mesh in the shape that a node's uneven scale gives it, if there is such a scale.
    pub fn stretched(&self, stretch: Option<Mat3>) -> Self {
        match stretch {
            Some(stretch) => self.with_positions(
                self.positions
                    .iter()
                    .map(|&position| stretch * position)
                    .collect(),
            ),
            None => self.clone(),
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

    /// The opposite half edge, in the adjacent face. Boundary and non-manifold edges have none.
    #[inline]
    pub fn twin(&self, edge: HalfEdge) -> Option<HalfEdge> {
        let twin = self.twins[edge.index()];
        (twin != NO_TWIN).then_some(twin)
    }

    /// All the half edges along `edge` if it is non-manifold, and otherwise none.
    pub fn non_manifold_fan(&self, edge: HalfEdge) -> &[HalfEdge] {
        // `for_each_edge_fan` lists the fans in the order of their keys.
        let fans = &self.non_manifold_edges;
        let key = edge.key(&self.corners);
        let found = fans.binary_search_by_key(&key, |fan| fan[0].key(&self.corners));
        found.map_or(&[], |index| &fans[index])
    }

    /// The twin of `edge`, if it has the higher index. This picks one side of each interior edge.
    pub(super) fn later_twin(&self, edge: HalfEdge) -> Option<HalfEdge> {
        self.twin(edge).filter(|&twin| edge < twin)
    }

    /// One half edge of each edge that has two.
    pub fn interior_edges(&self) -> impl Iterator<Item = HalfEdge> {
        self.edges().filter(|&edge| self.later_twin(edge).is_some())
    }

    /// The lower of `edge` and its twin, which stands for both.
    pub fn lower_half(&self, edge: HalfEdge) -> HalfEdge {
        self.twin(edge).map_or(edge, |twin| twin.min(edge))
    }

    /// The half edges that start where `first` does, in turn around that vertex. A border ends them.
    pub fn edges_from(&self, first: HalfEdge) -> impl Iterator<Item = HalfEdge> {
        std::iter::successors(Some(first), move |edge| {
            self.twin(edge.next().next()).filter(|&next| next != first)
        })
    }

    /// The edge of `face` that a segment runs along, or else the one nearest to its middle.
    #[inline]
    pub fn edge_along(&self, face: Face, [start, end]: [Vec3; 2]) -> HalfEdge {
        let is_end = |corner: Vec3| (corner == start) | (corner == end);
        let [a, b, c] = self.triangle(face);
        let [first, second, third] = face.edges();
        match (is_end(a), is_end(b), is_end(c)) {
            (true, true, _) => first,
            (_, true, true) => second,
            (true, _, true) => third,
            _ => self.nearest_edge(face, start.midpoint(end)),
        }
    }

    /// The edge of `face` whose line passes nearest to `position`.
    fn nearest_edge(&self, face: Face, position: Vec3) -> HalfEdge {
        let distance_squared = |edge: HalfEdge| {
            let along = self.vector(edge);
            (position - self.start(edge)).cross(along).length_squared() / along.length_squared()
        };
        let [first, ..] = face.edges();
        let edges = face.edges().into_iter();
        edges
            .min_by(|&a, &b| distance_squared(a).total_cmp(&distance_squared(b)))
            .unwrap_or(first)
    }

    /// The vertex where `edge` starts.
    #[inline]
    pub fn vertex(&self, edge: HalfEdge) -> usize {
        self.corners.as_flattened()[edge.index()] as usize
    }

    /// The position where `edge` starts.
    #[inline]
    pub fn start(&self, edge: HalfEdge) -> Vec3 {
        self.positions[self.vertex(edge)]
    }

    /// The vector from the start of `edge` to its end.
    #[inline]
    pub fn vector(&self, edge: HalfEdge) -> Vec3 {
        self.start(edge.next()) - self.start(edge)
    }

    #[inline]
    pub fn triangle(&self, face: Face) -> [Vec3; 3] {
        let position = |vertex: u32| self.positions[vertex as usize];
        let [a, b, c] = self.corners[face.0 as usize];
        [position(a), position(b), position(c)]
    }

    /// The equation of a face's plane, with [`Self::area_vector`] as its normal. Its product with a
    /// homogeneous eye is positive if the eye sees the face's front.
    #[inline]
    pub fn plane(&self, face: Face) -> Vec4 {
        let [corner, ..] = self.triangle(face);
        let normal = self.area_vector(face);
        normal.extend(-normal.dot(corner))
    }

    /// The unit normal, or zero for a face without area.
    #[inline]
    pub fn normal(&self, face: Face) -> Vec3 {
        self.area_vector(face).normalize_or_zero()
    }

    /// The face's normal, with the face's area as its length.
    #[inline]
    pub fn area_vector(&self, face: Face) -> Vec3 {
        let [a, b, c] = self.triangle(face);
        (b - a).cross(c - a) / 2.0
    }

    /// A face's local frame: the two edges from its first corner, and its unit normal. A vector
    /// given in this frame deforms with the face.
    pub fn basis(&self, face: Face) -> Mat3 {
        let [a, b, c] = self.triangle(face);
        Mat3::from_cols(b - a, c - a, (b - a).cross(c - a).normalize_or_zero())
    }

    /// The mean over all faces of [`Self::mean_edge_length`].
    pub fn typical_edge_length(&self) -> f32 {
        let total: f32 = self.faces().map(|face| self.mean_edge_length(face)).sum();
        total / self.corners.len() as f32
    }

    pub fn mean_edge_length(&self, face: Face) -> f32 {
        let perimeter: f32 = face
            .edges()
            .iter()
            .map(|&edge| self.vector(edge).length())
            .sum();
        perimeter / 3.0
    }
}
