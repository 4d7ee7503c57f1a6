//! The quick part of the exact test: one segment against the triangles in the view's bins.
//!
//! Each triangle is four planes, which SIMD tests at once. That settles nearly every triangle: it
//! misses the segment, lies behind it, or clearly hides a span of it. A triangle that touches the
//! segment is left to `exact`, which has the rules for contact and the precision for them.

use std::cell::OnceCell;

use glam::{BVec4A, DAffine3, Vec2, Vec3, Vec3A, Vec4};
use smallvec::SmallVec;

use super::contact::{self, MAX_TOUCH_POINTS};
use super::exact::{Blockers, ExactRules, MAX_SUNK_POINTS};
use crate::engine::lines::intervals::{self, Intervals};
use crate::engine::mesh::{Face, HalfEdge, ROUNDING};
use crate::engine::occlusion::{BinnedItem, FacesInView, SeenFaces, ViewTriangle};
use crate::engine::scene::PosedMesh;

/// Triangles grow by this many points, so that no segment slips between two of them.
const GROWTH_POINTS: f32 = 0.004;
/// A triangle that overlaps an end of a segment by less than this, in points, only shares a corner
/// with it.
const CORNER_POINTS: f32 = 0.1;
/// That holds only within this fraction of a short segment.
const MAX_CORNER_FRACTION: f32 = 0.25;
/// A smooth contour may be drawn though it lies this many points inside the outline of its mesh.
const CONTOUR_SLACK_POINTS: f32 = 1.5;
/// An edge may run along a segment if the sine of the angle between them is less than this.
const ALONG_SINE: f32 = 0.01;

/// A face that the exact test must decide on. With no face, it is a whole object.
#[derive(Clone, Copy, PartialEq)]
pub struct Undecided {
    pub object: usize,
    pub face: Option<Face>,
}

pub type UndecidedList = SmallVec<[Undecided; 8]>;

/// Tests the segments of one object against the bins of one view.
pub struct BinnedTester<'a> {
    faces: &'a FacesInView,
    object: usize,
    posed: &'a PosedMesh,
    /// An edge beside none of these faces is hidden.
    seen_faces: SeenFaces<'a>,
    view_from_mesh: DAffine3,
    /// See [`PosedMesh::rest_radius`].
    scale: f32,
    /// See [`PosedMesh::rounding`].
    rounding: f32,
}

/// What one triangle does to a segment.
enum Verdict {
    Nothing,
    /// It hides the span between these fractions.
    Hides([f32; 2]),
    Undecided,
}

/// One segment in view space. Pairs have a value for each end, and lengths are the scene's.
struct ViewSegment<'a> {
    tester: &'a BinnedTester<'a>,
    ends: [Vec3A; 2],
    /// The ends, drawn in by so little that what is left out would never show.
    inner_ends: [Vec3A; 2],
    point_sizes: [f32; 2],
    /// The length on screen, in points.
    length_pt: f32,
    /// An upper bound on the rounding error of its position.
    rounding: f32,
    /// No edge that is farther from it than this is shared with it.
    touch_distance: f32,
    /// No triangle that is farther from it than this does anything to it.
    reach: f32,
    /// How much its distance from an edge that runs along it can change from end to end.
    max_drift: f32,
    /// The edge that it lies on. A polyline or a smooth contour has none.
    edge: Option<HalfEdge>,
    /// The corners of the faces beside that edge.
    adjacent_corners: OnceCell<[Vec3A; 4]>,
}

impl<'a> BinnedTester<'a> {
    pub fn new(
        faces: &'a FacesInView,
        object: usize,
        posed: &'a PosedMesh,
        seen_faces: SeenFaces<'a>,
    ) -> Self {
        Self {
            faces,
            object,
            posed,
            seen_faces,
            view_from_mesh: faces.space.view_from_scene * posed.scene_from_mesh.as_daffine3(),
            scale: posed.rest_radius(),
            rounding: posed.rounding(),
        }
    }

    fn to_view(&self, position: Vec3) -> Vec3A {
        let in_view = self.view_from_mesh.transform_point3(position.as_dvec3());
        in_view.as_vec3a()
    }

    /// Removes from `visible` the fractions of a segment that are clearly hidden, and returns what
    /// is still to be tested. `mesh_ends` are in view, and `face` is the face under the segment.
    pub fn remove_hidden(
        &self,
        mesh_ends: [Vec3; 2],
        face: Option<Face>,
        rules: ExactRules,
        visible: &mut Intervals,
    ) -> UndecidedList {
        let mut undecided = UndecidedList::new();
        let mesh = &self.posed.mesh;
        let topology = &mesh.topology;
        let edge = match face {
            Some(face) if rules.is_on_faces => Some(topology.edge_along(face, mesh_ends)),
            _ => None,
        };
        if edge.is_some_and(|edge| !self.seen_faces.any_at(topology, edge)) {
            *visible = Intervals::default();
            return undecided;
        }

        let space = &self.faces.space;
        let ends = [self.to_view(mesh_ends[0]), self.to_view(mesh_ends[1])];
        let on_grid = [space.project(ends[0]), space.project(ends[1])];
        let [start, end] = [on_grid[0].truncate(), on_grid[1].truncate()];
        let slack = if rules.is_on_faces {
            0.0
        } else {
            CONTOUR_SLACK_POINTS
        };
        if self.faces.hides_segment(on_grid, slack) {
            *visible = Intervals::default();
            return undecided;
        }

        let segment = ViewSegment::new(self, ends, start.distance(end), edge);
        let twin_face = edge
            .and_then(|edge| topology.twin(edge))
            .map(HalfEdge::face);
        let is_own_face = |other: Face| match face {
            Some(own) if rules.blockers == Blockers::OtherComponents => {
                mesh.components.are_connected(own, other)
            }
            own => own == Some(other) || twin_face == Some(other),
        };
        let mut postpone = |object: usize, face: Option<Face>| {
            let item = Undecided { object, face };
            if !undecided.contains(&item) {
                undecided.push(item);
            }
        };
        let least_point_size = segment.point_sizes[0].min(segment.point_sizes[1]);
        let padding = GROWTH_POINTS + segment.touch_distance / least_point_size;
        let farthest = ends[0].z.max(ends[1].z) + segment.touch_distance + segment.rounding;
        let may_matter =
            |triangle: &ViewTriangle, rounding: f32| segment.may_meet(triangle, rounding);
        self.faces
            .any_over_segment([start, end], padding, farthest, may_matter, |candidate| {
                match candidate {
                    BinnedItem::Object(object) => postpone(object, None),
                    BinnedItem::Triangle {
                        object,
                        triangle,
                        rounding,
                    } => {
                        if object == self.object && is_own_face(triangle.face) {
                            return false;
                        }
                        match segment.judge(triangle, rounding) {
                            Verdict::Nothing => {}
                            Verdict::Undecided => postpone(object, Some(triangle.face)),
                            Verdict::Hides([from, to]) => {
                                visible.remove([from.into(), to.into()]);
                                return visible.is_empty();
                            }
                        }
                    }
                }
                false
            });
        undecided
    }
}

impl<'a> ViewSegment<'a> {
    #[inline]
    fn new(
        tester: &'a BinnedTester,
        ends: [Vec3A; 2],
        length_pt: f32,
        edge: Option<HalfEdge>,
    ) -> Self {
        let space = &tester.faces.space;
        let point_sizes = [space.point_size(ends[0].z), space.point_size(ends[1].z)];
        let magnitude = ends[0].abs().max(ends[1].abs()).element_sum();
        let rounding = tester.rounding + ROUNDING as f32 * magnitude;
        let face_size = edge.map_or(0.0, |edge| {
            let area = tester.posed.mesh.topology.area_vector(edge.face()).length();
            tester.scale * (2.0 * area).sqrt()
        });
        let point_size = point_sizes[0].max(point_sizes[1]);
        let touch_distance = contact::touch_distance(face_size.into(), point_size.into());
        let touch_distance = touch_distance as f32 + rounding;
        let [start_size, end_size] = point_sizes;
        let inset = CORNER_POINTS / length_pt;
        let inner = |from: Vec3A, to: Vec3A, ratio: f32| {
            from.lerp(to, (inset * ratio).min(MAX_CORNER_FRACTION))
        };
        Self {
            tester,
            ends,
            inner_ends: [
                inner(ends[0], ends[1], start_size / end_size),
                inner(ends[1], ends[0], end_size / start_size),
            ],
            reach: touch_distance + GROWTH_POINTS * point_size,
            point_sizes,
            length_pt,
            rounding,
            touch_distance,
            max_drift: ALONG_SINE * ends[0].distance(ends[1]),
            edge,
            adjacent_corners: OnceCell::new(),
        }
    }

    /// Whether a triangle may lie over the segment or touch it, other than at an end.
    /// `triangle_rounding` bounds the error of the triangle's position.
    #[inline]
    fn may_meet(&self, triangle: &ViewTriangle, triangle_rounding: f32) -> bool {
        let [start, end] = self.inner_ends;
        let greatest = triangle.distances(start).max(triangle.distances(end));
        !greatest
            .cmplt(Vec4::splat(-self.reach - triangle_rounding))
            .any()
    }

    #[inline]
    fn judge(&self, triangle: &ViewTriangle, triangle_rounding: f32) -> Verdict {
        let at_start = triangle.distances(self.ends[0]);
        let at_end = triangle.distances(self.ends[1]);
        let touch = self.touch_distance + triangle_rounding;
        let reach = self.reach + triangle_rounding;
        if self.may_share_edge([at_start, at_end], reach) {
            return Verdict::Undecided;
        }

        let grown = |distances: Vec4, size: f32| (distances + GROWTH_POINTS * size).with_w(1.0);
        let [start_size, end_size] = self.point_sizes;
        let Some(covered) = span_inside([grown(at_start, start_size), grown(at_end, end_size)])
        else {
            return Verdict::Nothing;
        };
        // How far behind the triangle's plane the two ends of the covered span lie.
        let fractions = Vec2::from(covered);
        let depths = at_start.w + (at_end.w - at_start.w) * fractions;
        let rounding = self.rounding + triangle_rounding;
        let point_sizes = start_size + (end_size - start_size) * fractions;
        let sunk_depths = MAX_SUNK_POINTS as f32 * point_sizes + rounding;
        if depths.max_element() < -touch {
            return Verdict::Nothing;
        }
        if triangle.meets_near_plane || self.runs_along_edge([at_start, at_end], covered, rounding)
        {
            return Verdict::Undecided;
        }
        if depths.cmpgt(sunk_depths).all() {
            return Verdict::Hides(covered);
        }
        if self.is_at_corner(covered, CORNER_POINTS) {
            return Verdict::Nothing;
        }

        let least_point_size = self.point_sizes[0].min(self.point_sizes[1]);
        if rounding > MAX_TOUCH_POINTS as f32 * least_point_size {
            return Verdict::Undecided;
        }
        if self.rises_out_of(triangle, touch) {
            let excess = (depths - sunk_depths).as_dvec2().into();
            return match intervals::where_positive(fractions.as_dvec2().into(), excess) {
                Some([from, to]) => Verdict::Hides([from as f32, to as f32]),
                None => Verdict::Nothing,
            };
        }
        if depths.min_element() > touch {
            return Verdict::Hides(covered);
        }
        Verdict::Undecided
    }

    /// Whether the `covered` span lies so close to one of a triangle's edges, in the picture, that
    /// the triangle may only cover it by having grown. That happens beside a face that is edge on.
    #[inline]
    fn runs_along_edge(
        &self,
        [at_start, at_end]: [Vec4; 2],
        covered: [f32; 2],
        rounding: f32,
    ) -> bool {
        const EDGE_LANES: u32 = 0b111;
        let [from, to] = covered;
        let deepest = at_start.lerp(at_end, from).max(at_start.lerp(at_end, to));
        let growth = GROWTH_POINTS * self.point_sizes[0].max(self.point_sizes[1]);
        deepest.cmplt(Vec4::splat(growth + rounding)).bitmask() & EDGE_LANES != 0
            && !self.is_at_corner(covered, CORNER_POINTS)
    }

    /// Whether one of a triangle's edges may run along some of the segment, within `reach`.
    #[inline]
    fn may_share_edge(&self, [at_start, at_end]: [Vec4; 2], reach: f32) -> bool {
        /// The lane of the triangle's own plane.
        const FACE_LANE: u32 = 1 << 3;
        let is_parallel = (at_end - at_start)
            .abs()
            .cmple(Vec4::splat(self.max_drift + reach));
        let is_near = at_start.min(at_end).cmple(Vec4::splat(reach));
        let lanes = (is_parallel & is_near).bitmask();
        if self.edge.is_none() || lanes <= FACE_LANE {
            return false;
        }
        // The next edge of the same straight line passes the tests above, but only shares a corner.
        let reach_pt = reach / self.point_sizes[0].min(self.point_sizes[1]);
        span_inside([at_start + reach, at_end + reach])
            .is_some_and(|span| !self.is_at_corner(span, CORNER_POINTS + 2.0 * reach_pt))
    }

    /// Whether a span is only a small part of the segment, at one of its ends, and shorter than
    /// `limit_pt` on screen.
    #[inline]
    fn is_at_corner(&self, [from, to]: [f32; 2], limit_pt: f32) -> bool {
        let fraction = to - from;
        // Perspective enlarges the nearer end, by up to the ratio of the depths.
        let [start_size, end_size] = self.point_sizes;
        let enlargement = match (from == 0.0, to == 1.0) {
            (true, _) => end_size / start_size,
            (_, true) => start_size / end_size,
            _ => return false,
        };
        fraction < MAX_CORNER_FRACTION && fraction * enlargement * self.length_pt < limit_pt
    }

    /// Whether a face beside the segment reaches more than `tolerance` out in front of a triangle's
    /// plane. A segment without such faces is treated alike.
    fn rises_out_of(&self, triangle: &ViewTriangle, tolerance: f32) -> bool {
        let Some(edge) = self.edge else {
            return true;
        };
        let corners = self.adjacent_corners.get_or_init(|| {
            let topology = &self.tester.posed.mesh.topology;
            let other = topology.twin(edge).unwrap_or(edge);
            let corners = [edge, edge.next(), edge.next().next(), other.next().next()];
            corners.map(|corner| self.tester.to_view(topology.start(corner)))
        });
        corners
            .iter()
            .any(|&corner| triangle.distances(corner).w < -tolerance)
    }
}

/// The span of a segment on which four linear functions are all positive, given their values at its
/// two ends.
#[inline]
fn span_inside([at_start, at_end]: [Vec4; 2]) -> Option<[f32; 2]> {
    let starts_outside: BVec4A = at_start.cmplt(Vec4::ZERO);
    let ends_outside = at_end.cmplt(Vec4::ZERO);
    let crossings = at_start / (at_start - at_end);
    let from = Vec4::select(starts_outside, crossings, Vec4::ZERO).max_element();
    let to = Vec4::select(ends_outside, crossings, Vec4::ONE).min_element();
    let is_outside = (starts_outside & ends_outside).any();
    (from < to && !is_outside).then_some([from, to])
}
