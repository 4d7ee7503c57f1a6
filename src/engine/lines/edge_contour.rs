//! The contours that run along edges: hard edges, and the edges of faces that are too coarse for a
//! smooth contour.
//!
//! A contour is the boundary between the front-facing and the back-facing part of a surface. A
//! coarse face counts as *faceted*: it is all front or all back, by its own plane. That boundary is
//! closed whichever faces are faceted, so the two forms of contour always meet. A face changes
//! form while the two are about a point apart, so the line does not jump.

use std::collections::HashMap;

use glam::Vec3;

use super::curve::{FoldKind, MeshCurve};
use super::intervals::{self, Interval};
use crate::engine::camera::ObjectView;
use crate::engine::mesh::{CoarseFace, Face, HalfEdge, Mesh, MeshPrimitive};

/// A concave contour edge that is shorter than this, in points, is taken for a dent in a scan.
const MIN_CONCAVE_POINTS: f32 = 20.0;

/// Tells which parts of a mesh face one eye.
pub struct Facing<'a> {
    mesh: &'a Mesh,
    view: &'a ObjectView,
    /// The faceted faces in ascending order.
    faceted: Vec<Face>,
}

/// The part of one edge that is a contour.
struct EdgeSpan {
    ends: [Vec3; 2],
    /// The front face, which is on the left.
    face: Face,
    fold: FoldKind,
}

impl<'a> Facing<'a> {
    pub fn new(mesh: &'a Mesh, view: &'a ObjectView) -> Self {
        let mut faceted: Vec<Face> =
            coarse_faces(mesh, view, |coarse| coarse.faceted_under).collect();
        faceted.sort_unstable();
        Self {
            mesh,
            view,
            faceted,
        }
    }

    pub fn is_faceted(&self, face: Face) -> bool {
        self.faceted.binary_search(&face).is_ok()
    }

    /// The contours along `hard_edges`, and along the smooth edges of the faceted faces.
    /// `with_junctions` adds those along non-manifold edges.
    pub fn edge_contours(
        &self,
        hard_edges: impl Iterator<Item = HalfEdge>,
        with_junctions: bool,
    ) -> Vec<MeshCurve> {
        let topology = &self.mesh.topology;
        let mut found = Vec::new();
        for edge in hard_edges {
            // The polygons' own contour counts whole, whatever the normals beside it say.
            match self.front_side_of_contour(edge) {
                Some(front) => found.push(self.edge_span(front, [0.0, 1.0], FoldKind::Sharp)),
                None => self.add_spans(edge, FoldKind::Sharp, &mut found),
            }
        }
        for edge in self.faceted.iter().flat_map(|face| face.edges()) {
            match self.mesh.smooth_twin(edge) {
                // Beside a smooth face, the span stands for the smooth surface's own contour.
                Some(twin) if !self.is_faceted(twin.face()) => {
                    self.add_spans(edge, FoldKind::Outer, &mut found)
                }
                Some(twin) if edge < twin => self.add_spans(edge, FoldKind::Sharp, &mut found),
                _ => {}
            }
        }
        if with_junctions {
            let fans = topology.non_manifold_edges.iter();
            found.extend(fans.filter_map(|fan| self.junction_span(fan)));
        }
        link_spans(&found)
    }

    /// The faces on which a smooth contour might fail.
    pub fn doubtful_faces(&self) -> impl Iterator<Item = Face> {
        coarse_faces(self.mesh, self.view, |coarse| coarse.doubtful_under)
    }

    /// If `edge` is a contour edge of the polygons for which only a smooth contour stands: its
    /// half on the front face.
    pub fn smooth_contour_edge(&self, edge: HalfEdge) -> Option<HalfEdge> {
        let twin = self.mesh.smooth_twin(edge)?;
        let front = self.front_side_of_contour(edge)?;
        let topology = &self.mesh.topology;
        let is_convex = topology
            .area_vector(edge.face())
            .dot(topology.vector(twin.next()))
            < 0.0;
        let has_own_line = self.is_faceted(edge.face()) && self.is_faceted(twin.face());
        // A concave contour edge is inside a solid, but a sheet shows it from behind.
        let is_long = || {
            topology.vector(edge).length()
                > MIN_CONCAVE_POINTS * self.view.point_size(topology.start(edge))
        };
        let may_show = is_convex || (!topology.boundary_edges.is_empty() && is_long());
        (may_show && !has_own_line).then_some(front)
    }

    /// The contour function of a face's own plane.
    fn of_plane(&self, face: Face) -> f32 {
        let [corner, ..] = self.mesh.topology.triangle(face);
        self.mesh
            .topology
            .area_vector(face)
            .dot(self.view.vector_to_eye(corner))
    }

    /// The half of `edge` whose face is turned to the eye, if the other half's face is turned away.
    fn front_side_of_contour(&self, edge: HalfEdge) -> Option<HalfEdge> {
        let twin = self.mesh.topology.twin(edge)?;
        match [edge, twin].map(|half| self.of_plane(half.face()) >= 0.0) {
            [true, false] => Some(edge),
            [false, true] => Some(twin),
            _ => None,
        }
    }

    /// The contour function at the start and at the end of `edge`, on the side of its own face. It
    /// is positive where the surface faces the eye.
    fn along(&self, edge: HalfEdge) -> [f64; 2] {
        let face = edge.face();
        if self.is_faceted(face) {
            [self.of_plane(face).into(); 2]
        } else {
            [edge, edge.next()]
                .map(|corner| self.mesh.contour_function(corner, self.view.eye).into())
        }
    }

    /// Adds the spans of `edge` on which one side faces the eye and the other faces away.
    fn add_spans(&self, edge: HalfEdge, fold: FoldKind, found: &mut Vec<EdgeSpan>) {
        let Some(twin) = self.mesh.topology.twin(edge) else {
            return;
        };
        let own = self.along(edge);
        let other = self.along(twin);
        for (front, front_values, [back_end, back_start]) in
            [(edge, own, other), (twin, other, own)]
        {
            // Zero counts as facing the eye, as it does for the smooth contour.
            let front_values = front_values.map(|value| value + f64::MIN_POSITIVE);
            let faces_eye = intervals::where_positive([0.0, 1.0], front_values);
            let faces_away = intervals::where_positive([0.0, 1.0], [-back_start, -back_end]);
            if let Some(span) = faces_eye
                .zip(faces_away)
                .and_then(|(a, b)| intervals::overlap(a, b))
            {
                found.push(self.edge_span(front, span, fold));
            }
        }
    }

    fn edge_span(&self, edge: HalfEdge, span: Interval, fold: FoldKind) -> EdgeSpan {
        let start = self.mesh.topology.start(edge);
        let end = self.mesh.topology.start(edge.next());
        EdgeSpan {
            ends: span.map(|fraction| start.lerp(end, fraction as f32)),
            face: edge.face(),
            fold,
        }
    }

    /// A non-manifold edge is a contour if the eye sees all the faces of its `fan` on one side.
    fn junction_span(&self, fan: &[HalfEdge]) -> Option<EdgeSpan> {
        let topology = &self.mesh.topology;
        let start = topology.start(fan[0]);
        let left = self
            .view
            .vector_to_eye(start)
            .cross(topology.vector(fan[0]));
        let is_face_on_left = |edge: HalfEdge| {
            let apex = topology.start(edge.next().next());
            left.dot(apex - start) > 0.0
        };
        let span = if fan.iter().all(|&edge| is_face_on_left(edge)) {
            [0.0, 1.0]
        } else if fan.iter().all(|&edge| !is_face_on_left(edge)) {
            [1.0, 0.0]
        } else {
            return None;
        };
        Some(self.edge_span(fan[0], span, FoldKind::Sharp))
    }
}

/// The faces that are so large on screen that a point is shorter than their `limit`.
fn coarse_faces(
    mesh: &Mesh,
    view: &ObjectView,
    limit: fn(&CoarseFace) -> f32,
) -> impl Iterator<Item = Face> {
    // The list is sorted, so the faces that are fine even at the mesh's nearest point are skipped.
    let centre = mesh.bounds.centre.as_vec3();
    let least_point_size = view.least_point_size(centre, mesh.bounds.radius as f32);
    let may_be_coarse = move |coarse: &&CoarseFace| coarse.doubtful_under > least_point_size;
    let is_coarse = move |coarse: &&CoarseFace| {
        let [a, b, c] = mesh.topology.triangle(coarse.face);
        limit(coarse) > view.point_size((a + b + c) / 3.0)
    };
    let candidates = mesh.coarse_faces.iter().take_while(may_be_coarse);
    candidates.filter(is_coarse).map(|coarse| coarse.face)
}

/// Links each span to one of the same fold that starts exactly where it ends.
fn link_spans(spans: &[EdgeSpan]) -> Vec<MeshCurve> {
    let key = |span: &EdgeSpan, end: usize| {
        // Adding zero turns −0 into 0.
        let position_bits = (span.ends[end] + 0.0).to_array().map(f32::to_bits);
        (position_bits, span.fold == FoldKind::Sharp)
    };
    let mut unclaimed_starts: HashMap<_, usize> = HashMap::with_capacity(spans.len());
    for (index, span) in spans.iter().enumerate() {
        unclaimed_starts.entry(key(span, 0)).or_insert(index);
    }
    let successors: Vec<Option<usize>> = spans
        .iter()
        .map(|span| unclaimed_starts.remove(&key(span, 1)))
        .collect();

    let mut curves = Vec::new();
    for (members, closed) in super::join::follow_successors(&successors) {
        let point = |index: usize, end: usize| {
            (
                spans[index].ends[end],
                MeshPrimitive::Face(spans[index].face),
            )
        };
        let mut points: Vec<_> = members.iter().map(|&index| point(index, 0)).collect();
        points.push(point(members[members.len() - 1], 1));
        curves.push(MeshCurve::new(points, closed, spans[members[0]].fold));
    }
    curves
}
