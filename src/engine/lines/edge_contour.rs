//! The contours that run along edges: hard edges, and the edges of faces that are too coarse for a
//! smooth contour.
//!
//! A contour is the boundary between the front-facing and the back-facing part of a surface. A
//! coarse face counts as *faceted*: it is all front or all back, by its own plane. That boundary is
//! closed whichever faces are faceted, so the two forms of contour always meet. A face changes
//! form while the two are about a point apart, so the line does not jump.

use foldhash::{HashMap, HashMapExt};
use glam::{DVec4, Vec3, Vec4};

use super::curve::{FoldKind, MeshCurve};
use super::intervals::{self, Interval};
use crate::base::bits::set_bits;
use crate::engine::camera::ObjectView;
use crate::engine::mesh::{CoarseFace, Face, HalfEdge, Mesh, MeshPrimitive};
use crate::engine::occlusion::SeenFaces;

/// A concave contour edge that is shorter than this, in points, is taken for a dent in a scan.
const MIN_CONCAVE_POINTS: f32 = 20.0;

/// Tells which parts of a mesh face one eye.
pub struct Facing<'a> {
    mesh: &'a Mesh,
    view: &'a ObjectView,
    seen: SeenFaces<'a>,
    /// The plane of each face, or nothing if the mesh is too dense for a table to pay.
    planes: &'a [Vec4],
    /// A bit for each face that is faceted. It ends with the last such face.
    faceted: Vec<u32>,
    /// The faces that may be seen, and on which a smooth contour might fail.
    pub doubtful: Vec<Face>,
}

/// The part of one edge that is a contour.
struct EdgeSpan {
    ends: [Vec3; 2],
    /// The front face, which is on the left.
    face: Face,
    fold: FoldKind,
}

impl<'a> Facing<'a> {
    /// Contours beside which no face is `seen` are left out.
    pub fn new(mesh: &'a Mesh, view: &'a ObjectView, seen: SeenFaces<'a>) -> Self {
        let mut faceted = Vec::new();
        let mut doubtful = Vec::new();
        // The list is sorted, so the faces that are fine even at the mesh's nearest point are skipped.
        let centre = mesh.bounds.centre.as_vec3();
        let least_point_size = view.least_point_size(centre, mesh.bounds.radius as f32);
        let may_be_coarse = |coarse: &&CoarseFace| coarse.doubtful_under > least_point_size;
        for coarse in mesh.coarse_faces.iter().take_while(may_be_coarse) {
            let is_seen = seen.contains(coarse.face);
            if !is_seen && coarse.faceted_under <= least_point_size {
                continue;
            }
            let [a, b, c] = mesh.topology.triangle(coarse.face);
            let point_size = view.point_size((a + b + c) / 3.0);
            if is_seen && coarse.doubtful_under > point_size {
                doubtful.push(coarse.face);
            }
            if coarse.faceted_under > point_size {
                let word = (coarse.face.0 / u32::BITS) as usize;
                faceted.resize(faceted.len().max(word + 1), 0);
                faceted[word] |= 1 << (coarse.face.0 % u32::BITS);
            }
        }
        Self {
            mesh,
            view,
            seen,
            planes: if seen.are_known() {
                mesh.face_planes()
            } else {
                &[]
            },
            faceted,
            doubtful,
        }
    }

    #[inline]
    pub fn is_faceted(&self, face: Face) -> bool {
        let word = self.faceted.get((face.0 / u32::BITS) as usize);
        word.is_some_and(|word| word >> (face.0 % u32::BITS) & 1 == 1)
    }

    /// The faceted faces, in ascending order.
    fn faceted_faces(&self) -> impl Iterator<Item = Face> {
        let firsts = (0..).step_by(u32::BITS as usize);
        let words = self.faceted.iter().zip(firsts);
        words.flat_map(|(&word, first)| set_bits(word).map(move |bit| Face(first + bit as u32)))
    }

    /// The contours along those `hard_edges` for which `needs_line` holds, and along the smooth edges
    /// of the faceted faces. `with_junctions` adds those along non-manifold edges.
    pub fn edge_contours(
        &self,
        hard_edges: impl Iterator<Item = HalfEdge>,
        needs_line: impl Fn(HalfEdge) -> bool,
        with_junctions: bool,
    ) -> Vec<MeshCurve> {
        let topology = &self.mesh.topology;
        let mut found = Vec::new();
        for edge in hard_edges.filter(|&edge| self.seen.any_at(topology, edge)) {
            let count_before = found.len();
            // The polygons' own contour counts whole, whatever the normals beside it say.
            match self.front_side_of_contour(edge) {
                Some(front) => found.push(self.edge_span(front, [0.0, 1.0], FoldKind::Sharp)),
                None => self.add_spans(edge, FoldKind::Sharp, &mut found),
            }
            if found.len() > count_before && !needs_line(edge) {
                found.truncate(count_before);
            }
        }
        for face in self.faceted_faces() {
            for edge in face.edges() {
                let Some(twin) = self.mesh.smooth_twin(edge) else {
                    continue;
                };
                if !self.seen.contains(face) && !self.seen.contains(twin.face()) {
                    continue;
                }
                if !self.is_faceted(twin.face()) {
                    // Beside a smooth face, the span stands for the smooth surface's own contour.
                    self.add_spans(edge, FoldKind::Outer, &mut found);
                } else if edge < twin
                    && let Some(front) = self.front_side_of_contour(edge)
                {
                    found.push(self.edge_span(front, [0.0, 1.0], FoldKind::Sharp));
                }
            }
        }
        if with_junctions {
            let fans = topology.non_manifold_edges.iter();
            found.extend(fans.filter_map(|fan| self.junction_span(fan)));
        }
        link_spans(&found)
    }

    /// If `edge` is a contour edge of the polygons for which only a smooth contour stands: its
    /// half on the front face.
    pub fn smooth_contour_edge(&self, edge: HalfEdge) -> Option<HalfEdge> {
        let twin = self.mesh.smooth_twin(edge)?;
        let front = self.front_side_of_contour(edge)?;
        let has_own_line = self.is_faceted(edge.face()) && self.is_faceted(twin.face());
        if has_own_line || !self.seen.any_at(&self.mesh.topology, edge) {
            return None;
        }
        let topology = &self.mesh.topology;
        let is_convex = topology
            .area_vector(edge.face())
            .dot(topology.vector(twin.next()))
            < 0.0;
        // A concave contour edge is inside a solid, but a sheet shows it from behind.
        let is_long = || {
            topology.vector(edge).length()
                > MIN_CONCAVE_POINTS * self.view.point_size(topology.start(edge))
        };
        let may_show = is_convex || (!topology.boundary_edges.is_empty() && is_long());
        may_show.then_some(front)
    }

    /// The contour function of a face's own plane.
    #[inline]
    fn of_plane(&self, face: Face) -> f32 {
        let plane = match self.planes.get(face.0 as usize) {
            Some(&plane) => plane,
            None => self.mesh.topology.plane(face),
        };
        plane.dot(self.view.eye)
    }

    /// The half of `edge` whose face is turned to the eye, if the other half's face is turned away.
    #[inline]
    fn front_side_of_contour(&self, edge: HalfEdge) -> Option<HalfEdge> {
        let twin = self.mesh.topology.twin(edge)?;
        let is_front = |half: HalfEdge| self.of_plane(half.face()) >= 0.0;
        match [is_front(edge), is_front(twin)] {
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
            let at = |corner: HalfEdge| self.mesh.contour_function(corner, self.view.eye).into();
            [at(edge), at(edge.next())]
        }
    }

    /// Adds the spans of `edge` on which one side faces the eye and the other faces away.
    fn add_spans(&self, edge: HalfEdge, fold: FoldKind, found: &mut Vec<EdgeSpan>) {
        let Some(twin) = self.mesh.topology.twin(edge) else {
            return;
        };
        let own = self.along(edge);
        let other = self.along(twin);
        let values = DVec4::new(own[0], own[1], other[0], other[1]);
        if values.min_element() >= 0.0 || values.max_element() < 0.0 {
            return;
        }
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
