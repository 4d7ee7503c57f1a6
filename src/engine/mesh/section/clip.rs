//! Clips the faces and wires of a mesh against a plane, and notes where each piece came from.

use foldhash::{HashMap, HashSet};
use glam::{Mat3, Vec3};
use smallvec::SmallVec;

use crate::engine::mesh::{Face, FacePaint, FrontSide, HalfEdge, Mesh};

/// The segment along which the plane crosses one face. Around a solid these run anticlockwise, as
/// seen from the side that is cut away.
#[derive(Clone, Copy)]
pub struct RimSegment {
    pub from: u32,
    pub to: u32,
    /// The patch and the front side of the face.
    pub patch: u32,
    pub front: FrontSide,
}

/// The faces and wires that lie behind a plane.
#[derive(Default)]
pub struct ClippedMesh {
    pub positions: Vec<Vec3>,
    pub corners: Vec<[u32; 3]>,
    pub wires: Vec<[u32; 2]>,
    pub paint: Vec<FacePaint>,
    pub fronts: Vec<FrontSide>,
    /// The normal for shading, at each corner.
    pub normals: Vec<Vec3>,
    pub rim: Vec<RimSegment>,
    /// The segments of the rim that a cap closes, each with its vertices in ascending order.
    pub capped_rim: HashSet<[u32; 2]>,
    /// For each half edge, the source's half edge that it is a part of. Caps have no entries.
    source_edges: Vec<Option<HalfEdge>>,
    /// For each of the source's faces, the first face that is left of it.
    remainders: Vec<Option<Face>>,
}

/// A corner of what is left of a face.
#[derive(Clone, Copy)]
struct ClippedCorner {
    vertex: u32,
    /// Its barycentric coordinates in the source's face.
    weights: Vec3,
    /// The source's half edge that leads on to the next corner. The rim has none.
    onward_edge: Option<HalfEdge>,
}

struct MeshClipper<'a> {
    source: &'a Mesh,
    /// The distance of each of the source's vertices in front of the plane.
    heights: &'a [f32],
    /// The new vertex on each edge, from its kept end to its other. A kept vertex is an edge to itself.
    vertices: HashMap<[u32; 2], u32>,
    clipped: ClippedMesh,
}

impl ClippedMesh {
    /// Keeps the part of `source` where the vertices' `heights` are not positive.
    pub fn new(source: &Mesh, heights: &[f32]) -> Self {
        let mut clipper = MeshClipper {
            source,
            heights,
            vertices: HashMap::default(),
            clipped: Self::default(),
        };
        for face in source.topology.faces() {
            clipper.add_face(face);
        }
        for &ends in source.topology.wires.iter() {
            clipper.add_wire(ends);
        }
        clipper.clipped
    }

    pub fn source_edge(&self, edge: HalfEdge) -> Option<HalfEdge> {
        *self.source_edges.get(edge.index())?
    }

    pub fn remainder_of(&self, source_face: Face) -> Option<Face> {
        self.remainders[source_face.0 as usize]
    }
}

impl MeshClipper<'_> {
    fn is_kept(&self, vertex: u32) -> bool {
        self.heights[vertex as usize] <= 0.0
    }

    /// The new vertex where the kept part of an edge ends, and how far along the edge that is.
    fn last_kept_point(&mut self, kept: u32, other: u32) -> (u32, f32) {
        let [start_height, end_height] = [kept, other].map(|it| self.heights[it as usize]);
        let (edge, fraction) = if self.is_kept(other) {
            ([other; 2], 1.0)
        } else if start_height == 0.0 {
            ([kept; 2], 0.0)
        } else {
            ([kept, other], start_height / (start_height - end_height))
        };
        let positions = &mut self.clipped.positions;
        let vertex = *self.vertices.entry(edge).or_insert_with(|| {
            let [start, end] = edge.map(|it| self.source.topology.positions[it as usize]);
            positions.push(start + fraction * (end - start));
            positions.len() as u32 - 1
        });
        (vertex, fraction)
    }

    fn add_wire(&mut self, [a, b]: [u32; 2]) {
        let [kept, other] = if self.is_kept(a) { [a, b] } else { [b, a] };
        if !self.is_kept(kept) {
            return;
        }
        let (start, _) = self.last_kept_point(kept, kept);
        let (end, _) = self.last_kept_point(kept, other);
        if start != end {
            self.clipped.wires.push([start, end]);
        }
    }

    fn add_face(&mut self, face: Face) {
        let index = face.0 as usize;
        let paint = *self.source.paint.get(index).unwrap_or(&FacePaint::BLANK);
        let front = self.source.fronts[index];
        let mut polygon = self.kept_polygon(face);

        if let Some(exit) = polygon.iter().position(|it| it.onward_edge.is_none()) {
            let from = polygon[(exit + 1) % polygon.len()].vertex;
            let to = polygon[exit].vertex;
            let patch = paint.patch;
            if from != to {
                self.clipped.rim.push(RimSegment {
                    from,
                    to,
                    patch,
                    front,
                });
            }
        }

        // A vertex in the plane is also the point where its edge crosses the plane.
        let vertices: SmallVec<[u32; 4]> = polygon.iter().map(|corner| corner.vertex).collect();
        let mut next_vertices = vertices.iter().cycle().skip(1);
        polygon.retain(|corner| next_vertices.next() != Some(&corner.vertex));

        let first = Face(self.clipped.corners.len() as u32);
        self.clipped
            .remainders
            .push((polygon.len() >= 3).then_some(first));
        for last in 2..polygon.len() {
            let mut triangle = [polygon[0], polygon[last - 1], polygon[last]];
            // The diagonals of the fan are on no edge of the source.
            if last > 2 {
                triangle[0].onward_edge = None;
            }
            if last + 1 < polygon.len() {
                triangle[2].onward_edge = None;
            }
            self.add_triangle(triangle, face, &paint);
        }
    }

    /// Sutherland–Hodgman clipping of one face.
    fn kept_polygon(&mut self, face: Face) -> SmallVec<[ClippedCorner; 4]> {
        let mut polygon = SmallVec::new();
        for (corner, edge) in face.edges().into_iter().enumerate() {
            let [start, end] = edge.ends(&self.source.topology.corners);
            let start_weights = Vec3::AXES[corner];
            let end_weights = Vec3::AXES[(corner + 1) % 3];
            let mut add = |vertex: u32, weights: Vec3, onward_edge: Option<HalfEdge>| {
                polygon.push(ClippedCorner {
                    vertex,
                    weights,
                    onward_edge,
                });
            };
            if self.is_kept(start) {
                let (vertex, _) = self.last_kept_point(start, start);
                add(vertex, start_weights, Some(edge));
                if !self.is_kept(end) {
                    let (vertex, fraction) = self.last_kept_point(start, end);
                    add(vertex, start_weights.lerp(end_weights, fraction), None);
                }
            } else if self.is_kept(end) {
                let (vertex, fraction) = self.last_kept_point(end, start);
                add(
                    vertex,
                    end_weights.lerp(start_weights, fraction),
                    Some(edge),
                );
            }
        }
        polygon
    }

    fn add_triangle(&mut self, triangle: [ClippedCorner; 3], face: Face, paint: &FacePaint) {
        let [a, b, c] = face.edges().map(|edge| self.source.smoothed_normal(edge));
        let normals = Mat3::from_cols(a, b, c);
        let clipped = &mut self.clipped;
        clipped.corners.push(triangle.map(|corner| corner.vertex));
        clipped
            .paint
            .push(paint.within(triangle.map(|corner| corner.weights)));
        clipped.fronts.push(self.source.fronts[face.0 as usize]);
        for corner in triangle {
            clipped
                .normals
                .push((normals * corner.weights).normalize_or_zero());
            clipped.source_edges.push(corner.onward_edge);
        }
    }
}
