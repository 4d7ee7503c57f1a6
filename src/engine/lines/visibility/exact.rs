//! Exact visibility of one segment: every triangle that cuts its beam hides a span of it.
//!
//! Nothing is sampled, so the thinnest railing hides what is behind it. The same search finds the
//! edges of other parts that run along the segment, so that a shared edge is drawn once.
//!
//! The triangles come from the BVHs, or else they are the few that the `binned` test leaves open.

use std::cell::OnceCell;

use glam::{DAffine3, DVec3, DVec4, Vec3};

use super::beam::{Beam, BeamEnclosure};
use super::binned::{BinnedTester, Undecided};
use super::contact::{self, AdjacentFaces, MAX_TOUCH_POINTS, Placement, Triangle};
use crate::engine::camera::{Eye, ObjectView};
use crate::engine::lines::intervals::{self, Interval, Intervals};
use crate::engine::mesh::{EdgeKind, Face, HalfEdge, PlacedSurfaces, ROUNDING};
use crate::engine::occlusion::{Occlusion, SeenFaces};
use crate::engine::scene::{Occluders, PosedMesh};

/// A line that is sunk this far into a surface, in points, is still drawn if its own faces rise
/// out of that surface. It stands for the line where the two meet.
pub const MAX_SUNK_POINTS: f64 = 0.75;
/// A triangle that only touches a segment hides it if it reaches this far to both sides, in points.
/// One that merely ends there is a neighbour.
const MIN_STRADDLE_POINTS: f64 = 0.1;

/// The faces that may hide a segment.
#[derive(Clone, Copy, PartialEq)]
pub enum Blockers {
    All,
    /// All but those of the segment's own connected component.
    OtherComponents,
    /// Those of the other objects that are not see-through.
    SolidObjects,
}

/// What becomes of a line where an edge of another part runs along it.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// The line is drawn regardless.
    Never,
    /// The line is a crease or a border. Of two such lines, the later one is drawn.
    ByOrder,
    /// The line is a contour, which gives way to any crease or border.
    GivesWay,
}

/// How the segments of one curve are tested.
#[derive(Clone, Copy)]
pub struct ExactRules {
    pub blockers: Blockers,
    pub sharing: Sharing,
    /// Whether the curve lies exactly on its faces.
    pub is_on_faces: bool,
}

/// Tests the segments of one object's curves for one eye.
pub struct ExactTester<'a> {
    occluders: &'a Occluders,
    object: usize,
    view: ObjectView,
    scene_from_mesh: DAffine3,
    /// The centre of projection in scene space, in homogeneous coordinates.
    eye: DVec4,
    binned: Option<BinnedTester<'a>>,
}

impl<'a> ExactTester<'a> {
    pub fn new(occluders: &'a Occluders, object: usize, eye: &Eye, view: ObjectView) -> Self {
        Self {
            occluders,
            object,
            view,
            scene_from_mesh: occluders.objects[object].scene_from_mesh.as_daffine3(),
            eye: eye.centre_of_projection().as_dvec4(),
            binned: None,
        }
    }

    /// Makes the tester take its triangles from the view's bins, if it has any.
    pub fn with_occlusion(self, occlusion: &'a Occlusion, seen_faces: SeenFaces<'a>) -> Self {
        let faces = occlusion.faces.as_ref().filter(|faces| faces.has_bins());
        Self {
            binned: faces
                .map(|faces| BinnedTester::new(faces, self.object, self.own(), seen_faces)),
            ..self
        }
    }

    fn own(&self) -> &'a PosedMesh {
        &self.occluders.objects[self.object]
    }

    /// Whether there are no faces that `blockers` includes, so that no segment needs a test.
    pub fn has_no(&self, blockers: Blockers) -> bool {
        let has_one_component = self.own().mesh.components.groups.count == 1;
        self.occluders.objects.len() == 1 && blockers != Blockers::All && has_one_component
    }

    /// The fractions of a segment that are drawn. `ends` are in the mesh's space and in view, and
    /// `face` is the face under the segment.
    pub fn visible_spans(
        &self,
        ends: [Vec3; 2],
        face: Option<Face>,
        rules: ExactRules,
    ) -> Intervals {
        let mut visible = Intervals::single([0.0, 1.0]);
        // The bins lack the faces that a see-through object hides.
        let undecided = match &self.binned {
            Some(binned) if rules.blockers != Blockers::SolidObjects => {
                let undecided = binned.remove_hidden(ends, face, rules, &mut visible);
                if undecided.is_empty() || visible.is_empty() {
                    return visible;
                }
                Some(undecided)
            }
            _ => None,
        };
        let Some(test) = SegmentTest::new(self, ends, face, rules) else {
            return visible;
        };
        let mut contacts = Contacts::default();
        match undecided {
            Some(undecided) => test.decide(&undecided, &mut visible, &mut contacts),
            None => test.search_scene(&mut visible, &mut contacts),
        }
        if !contacts.stands_for_other_line {
            for span in contacts.touched_from_behind {
                visible.remove(span);
            }
        }
        visible
    }
}

/// What the surfaces that touch a segment do to it. That is decided once all have been found.
#[derive(Default)]
struct Contacts {
    /// The spans on which the segment's faces end against the back of a surface.
    touched_from_behind: Vec<Interval>,
    /// Whether another line gives way to this one. That line may come from the surface's front.
    stands_for_other_line: bool,
}

/// One segment, while the triangles near its beam are visited.
struct SegmentTest<'a> {
    tester: &'a ExactTester<'a>,
    rules: ExactRules,
    face: Option<Face>,
    /// The ends in the mesh's space.
    mesh_ends: [Vec3; 2],
    /// The ends in scene space.
    ends: [DVec3; 2],
    /// The length of one point on screen at each end.
    point_sizes: [f64; 2],
    /// The greatest absolute value of each coordinate that the ends were computed from.
    magnitude: DVec3,
    /// No triangle that is farther than this from the beam touches the segment.
    margin: f64,
    beam: Beam,
    enclosure: OnceCell<BeamEnclosure>,
    adjacent: OnceCell<Option<AdjacentFaces>>,
}

/// An object whose triangles are being tested.
struct Blocker<'a> {
    index: usize,
    posed: &'a PosedMesh,
    scene_from_mesh: DAffine3,
    beam_from_mesh: DAffine3,
}

impl<'a> SegmentTest<'a> {
    fn new(
        tester: &'a ExactTester,
        mesh_ends: [Vec3; 2],
        face: Option<Face>,
        rules: ExactRules,
    ) -> Option<Self> {
        let view = &tester.view;
        let ends = mesh_ends.map(|end| tester.scene_from_mesh.transform_point3(end.as_dvec3()));
        let point_sizes = mesh_ends.map(|end| f64::from(view.project(end).point_size));
        let reaches = mesh_ends.map(|end| {
            let (_, distance) = view.ray_to_near_plane(end);
            f64::from(distance) / f64::from(view.vector_to_eye(end).length())
        });
        let magnitude = ends[0].abs().max(ends[1].abs()) + tester.scene_from_mesh.translation.abs();
        let margin = MAX_TOUCH_POINTS * point_sizes[0].max(point_sizes[1])
            + ROUNDING * magnitude.max_element();
        Some(Self {
            tester,
            rules,
            face,
            mesh_ends,
            ends,
            point_sizes,
            magnitude,
            margin,
            beam: Beam::new(ends, tester.eye, reaches)?,
            enclosure: OnceCell::new(),
            adjacent: OnceCell::new(),
        })
    }

    /// The faces beside the segment. A polyline or a smooth contour has none.
    fn adjacent(&self) -> Option<&AdjacentFaces> {
        let find = || {
            let face = self.face.filter(|_| self.rules.is_on_faces)?;
            let topology = &self.tester.own().mesh.topology;
            let edge = topology.edge_along(face, self.mesh_ends);
            Some(AdjacentFaces::new(
                topology,
                edge,
                self.tester.scene_from_mesh,
            ))
        };
        self.adjacent.get_or_init(find).as_ref()
    }

    fn vector_to_eye(&self, position: DVec3) -> DVec3 {
        self.tester.eye.truncate() - self.tester.eye.w * position
    }

    fn least_point_size(&self) -> f64 {
        self.point_sizes[0].min(self.point_sizes[1])
    }

    fn enclosure(&self) -> &BeamEnclosure {
        self.enclosure
            .get_or_init(|| self.beam.enclosure(self.margin))
    }

    fn blocker(&self, index: usize) -> Blocker<'a> {
        let posed = &self.tester.occluders.objects[index];
        let scene_from_mesh = posed.scene_from_mesh.as_daffine3();
        Blocker {
            index,
            posed,
            scene_from_mesh,
            beam_from_mesh: self.beam.beam_from_scene * scene_from_mesh,
        }
    }

    /// Removes from `visible` what any object hides.
    fn search_scene(&self, visible: &mut Intervals, contacts: &mut Contacts) {
        let own = self.tester.object;
        // An object hides most of its own lines, so it is searched first.
        if self.search(own, visible, contacts) {
            return;
        }
        let mut search_other = |object| object != own && self.search(object, visible, contacts);
        let objects = &self.tester.occluders.bvh;
        objects.any_near_region(&self.enclosure().in_scene(), &mut search_other);
    }

    /// Removes from `visible` what the faces and the objects hide that the binned test left open.
    fn decide(&self, undecided: &[Undecided], visible: &mut Intervals, contacts: &mut Contacts) {
        for of_object in undecided.chunk_by(|a, b| a.object == b.object) {
            let blocker = self.blocker(of_object[0].object);
            for item in of_object {
                match item.face {
                    Some(face) => self.test_face(&blocker, face, visible, contacts),
                    None => {
                        self.search(item.object, visible, contacts);
                    }
                }
                if visible.is_empty() {
                    return;
                }
            }
        }
    }

    /// Removes from `visible` what one object hides. Returns whether nothing is left.
    fn search(&self, index: usize, visible: &mut Intervals, contacts: &mut Contacts) -> bool {
        let occluders = self.tester.occluders;
        let posed = &occluders.objects[index];
        let mesh = &posed.mesh;
        let is_own = index == self.tester.object;
        let is_skipped = match self.rules.blockers {
            Blockers::All => false,
            Blockers::OtherComponents => is_own && mesh.components.groups.count == 1,
            Blockers::SolidObjects => is_own || occluders.roles[index].is_see_through,
        };
        if is_skipped || posed.materials.hides_nothing() {
            return false;
        }
        let own_edge = self
            .adjacent()
            .filter(|_| is_own)
            .map(|adjacent| adjacent.edge);
        let twin_face = own_edge
            .and_then(|edge| mesh.topology.twin(edge))
            .map(HalfEdge::face);
        let is_own_face = |face: Face| match self.face {
            Some(own) if self.rules.blockers == Blockers::OtherComponents => {
                mesh.components.are_connected(own, face)
            }
            own => own == Some(face) || twin_face == Some(face),
        };

        let blocker = self.blocker(index);
        let enclosure = self.enclosure().in_mesh(blocker.scene_from_mesh);
        mesh.bvh.any_near_region(&enclosure, &mut |face| {
            if is_own && is_own_face(face) {
                return false;
            }
            self.test_face(&blocker, face, visible, contacts);
            visible.is_empty()
        })
    }

    /// Removes from `visible` what one face hides or draws.
    fn test_face(
        &self,
        blocker: &Blocker,
        face: Face,
        visible: &mut Intervals,
        contacts: &mut Contacts,
    ) {
        let corners = blocker.posed.mesh.topology.triangle(face);
        let in_beam = corners.map(|it| blocker.beam_from_mesh.transform_point3(it.as_dvec3()));
        // Most faces in the leaves that the beam meets lie well to one side of it.
        let [a, b, c] = in_beam;
        if a.z.min(b.z).min(c.z) > self.margin || a.z.max(b.z).max(c.z) < -self.margin {
            return;
        }
        if self.rules.sharing != Sharing::Never {
            let is_in_plane = in_beam.map(|corner| corner.z.abs() <= self.margin);
            for (side, edge) in face.edges().into_iter().enumerate() {
                if is_in_plane[side] && is_in_plane[(side + 1) % 3] {
                    self.test_shared_edge(blocker, edge, visible, contacts);
                }
            }
        }
        let Some(covered) = self.beam.covered_span(in_beam) else {
            return;
        };
        let [first_edge, ..] = face.edges();
        let triangle = Triangle::at(
            &blocker.posed.mesh.topology,
            first_edge,
            blocker.scene_from_mesh,
        );
        if !self.is_opaque_to_eye(blocker, face, &triangle) {
            return;
        }
        let straddles = || self.straddles(blocker, face, in_beam);
        match self.depth_order(blocker, &triangle) {
            DepthOrder::InFront => {}
            DepthOrder::Behind(behind) => {
                if let Some(hidden) = intervals::overlap(covered, behind) {
                    visible.remove(hidden);
                }
            }
            DepthOrder::AgainstBack => {
                if straddles() {
                    contacts.touched_from_behind.push(covered);
                }
            }
            DepthOrder::Flush(own_face) => {
                if straddles() && self.lies_on_top(blocker, face, own_face) {
                    visible.remove(covered);
                }
            }
        }
    }

    /// Whether the surface of `face` reaches to both sides of the beam. It does too if the beam runs
    /// along a smooth edge within that surface.
    fn straddles(&self, blocker: &Blocker, face: Face, in_beam: [DVec3; 3]) -> bool {
        let reach = MIN_STRADDLE_POINTS * self.least_point_size() + self.margin;
        let reaches_to = |side: f64| in_beam.iter().any(|corner| side * corner.z > reach);
        let is_inner_edge_in_beam = |(side, edge): (usize, HalfEdge)| {
            let ends = [in_beam[side], in_beam[(side + 1) % 3]];
            ends.iter().all(|end| end.z.abs() <= reach)
                && blocker.posed.mesh.edge_kind(edge) == EdgeKind::Smooth
        };
        match (reaches_to(1.0), reaches_to(-1.0)) {
            (true, true) => true,
            (false, false) => false,
            _ => face
                .edges()
                .into_iter()
                .enumerate()
                .any(is_inner_edge_in_beam),
        }
    }

    /// Whether a blocker's `face` is a decal over `own_face`: of two in one plane, the smaller wins.
    fn lies_on_top(&self, blocker: &Blocker, face: Face, own_face: Face) -> bool {
        let rank = |object: usize, face: Face| {
            let posed = &self.tester.occluders.objects[object];
            PlacedSurfaces::new(&posed.mesh, posed.scene_from_mesh, object).rank(face)
        };
        rank(blocker.index, face) > rank(self.tester.object, own_face)
    }

    /// Whether a face's material hides what is behind it, from the side that the eye is on.
    fn is_opaque_to_eye(&self, blocker: &Blocker, face: Face, triangle: &Triangle) -> bool {
        if blocker.posed.materials.are_all_solid() {
            return true;
        }
        let handedness = blocker.scene_from_mesh.matrix3.determinant().signum();
        let facing = handedness * triangle.normal().dot(self.vector_to_eye(triangle.0[0]));
        let normal = blocker.posed.mesh.topology.area_vector(face);
        blocker
            .posed
            .hides(face, normal.normalize_or_zero() * facing.signum() as f32)
    }

    /// Where the segment lies relative to the plane of `triangle`.
    fn depth_order(&self, blocker: &Blocker, triangle: &Triangle) -> DepthOrder {
        let [origin, ..] = triangle.0;
        let normal = triangle.normal();
        let normal = normal * normal.dot(self.vector_to_eye(origin)).signum();
        let height = |position: DVec3| normal.dot(position - origin);
        let heights = self.ends.map(height);
        let deeper_than = |depths: [f64; 2]| {
            let excess = [0, 1].map(|end| -heights[end] - depths[end]);
            intervals::where_positive([0.0, 1.0], excess)
                .map_or(DepthOrder::InFront, DepthOrder::Behind)
        };

        let magnitude =
            self.magnitude + triangle.magnitude() + blocker.scene_from_mesh.translation.abs();
        let rounding = ROUNDING * normal.abs().dot(magnitude);
        let sunk_depths = self
            .point_sizes
            .map(|size| MAX_SUNK_POINTS * size + rounding);
        let is_clear = |end: usize| heights[end].abs() > sunk_depths[end];
        if is_clear(0) && is_clear(1) && heights[0] * heights[1] > 0.0 {
            return deeper_than([0.0; 2]);
        }
        let Some(adjacent) = self.adjacent() else {
            return deeper_than(sunk_depths);
        };
        let smaller_size = adjacent.size.min(triangle.size());
        let tolerance = contact::touch_distance(smaller_size, self.least_point_size()) + rounding;
        match adjacent.placement(height, tolerance) {
            Placement::Rising => deeper_than(sunk_depths),
            Placement::Flush(face) => DepthOrder::Flush(face),
            Placement::Behind if heights.iter().all(|&height| height >= -tolerance) => {
                DepthOrder::AgainstBack
            }
            Placement::Behind => deeper_than([tolerance; 2]),
        }
    }

    /// Removes from `visible` the span along which `edge` runs, if that edge is drawn in the
    /// segment's place, or if the two are a seam that is dropped.
    fn test_shared_edge(
        &self,
        blocker: &Blocker,
        edge: HalfEdge,
        visible: &mut Intervals,
        contacts: &mut Contacts,
    ) {
        let Some(adjacent) = self.adjacent() else {
            return;
        };
        let tester = self.tester;
        let mesh = &blocker.posed.mesh;
        let order = (blocker.index, edge.key(&mesh.topology.corners));
        let own_order = (
            tester.object,
            adjacent.edge.key(&tester.own().mesh.topology.corners),
        );
        let own_role = tester.occluders.roles[tester.object];
        // The faces of a non-manifold edge have no twins, and may continue each other.
        let is_same_edge = order == own_order;
        if is_same_edge && !(own_role.drops_seams && mesh.topology.twin(edge).is_none()) {
            return;
        }

        let triangle = Triangle::at(&mesh.topology, edge, blocker.scene_from_mesh);
        let [start, end, _] = triangle.0;
        let smaller_size = adjacent.size.min(triangle.size());
        let magnitude = self.magnitude + blocker.scene_from_mesh.translation.abs();
        let tolerance = contact::touch_distance(smaller_size, self.least_point_size())
            + ROUNDING * magnitude.length();
        let Some(span) = contact::shared_span(self.ends, [start, end], tolerance) else {
            return;
        };
        if !self.is_opaque_to_eye(blocker, edge.face(), &triangle) {
            return;
        }

        let outward = f64::from(tester.view.handedness);
        let handedness = outward * blocker.scene_from_mesh.matrix3.determinant().signum();
        let to_eye = self.vector_to_eye(start);
        if own_role.drops_seams && adjacent.is_continued_by(&triangle, to_eye, handedness, outward)
        {
            visible.remove(span);
        } else if !is_same_edge && self.is_always_drawn(blocker, edge) {
            if self.rules.sharing == Sharing::GivesWay || order > own_order {
                visible.remove(span);
            } else {
                contacts.stands_for_other_line = true;
            }
        }
    }

    /// Whether an object has a full line along `edge`, wherever that edge is visible.
    fn is_always_drawn(&self, blocker: &Blocker, edge: HalfEdge) -> bool {
        let role = self.tester.occluders.roles[blocker.index];
        let mesh = &blocker.posed.mesh;
        let has_brush = match mesh.edge_kind(edge) {
            EdgeKind::Crease => role.draws_creases && mesh.bevel_at(edge).is_none(),
            EdgeKind::Border => role.draws_borders,
            EdgeKind::Smooth | EdgeKind::Hard => false,
        };
        has_brush && !role.drops_seams
    }
}

/// Where a segment lies relative to a triangle's plane, as the eye sees it.
enum DepthOrder {
    InFront,
    /// This span of the segment is behind the plane.
    Behind(Interval),
    /// The segment lies in the plane, and its faces are behind it.
    AgainstBack,
    /// The segment lies in the plane, and so does this face of its own.
    Flush(Face),
}
