//! The outer outline of a *figure*: a set of objects that are taken as one.
//!
//! It is made of those parts of each object's contours and borders that have something else than the
//! figure beside them, and of the lines along which the figure sinks into something else. Smooth contours
//! can leave gaps, which are closed with the edges of the polygons' own contour.

use glam::Vec2;
use rayon::prelude::*;

use super::curve::{FoldKind, MeshCurve};
use super::extract::Extractor;
use super::grid::SegmentGrid;
use super::intersection;
use super::join::{self, Piece};
use super::materials::MaterialWeights;
use super::path::Path;
use super::visibility::VisibilityTester;
use super::{LineQuery, visible_pieces};
use crate::engine::camera::{Eye, ObjectView};
use crate::engine::look::LineKind;
use crate::engine::mesh::{HalfEdge, Mesh, MeshPrimitive};
use crate::engine::occlusion::{SeenFaces, SurfaceProbe};
use crate::engine::scene::Occluders;

/// The distance between the points of a line that are tested, in points.
const TEST_SPACING: f32 = 4.0;
/// What is beside a line is looked for this many points away. A smooth contour may lie a little
/// inside its polygons, so it is tested at the second distance too.
const SIDE_OFFSETS: [f32; 2] = [0.6, 2.2];
/// A surface that is nearer than the line by this many times that distance passes in front of the
/// figure. A floor that the figure stands on is not that much nearer.
const MAX_FLOOR_SLOPE: f32 = 15.0;
/// An edge has a line if one runs beside it within this many points, or ends within the second number.
const COVERED_WITHIN: [f32; 2] = [2.2, 0.75];
/// Edges that are shorter than this, in points, are too fine to leave a gap that shows.
const MIN_GAP_EDGE_PT: f32 = 1.5;

/// The visible parts of the outline that lie on the query's object.
pub fn find(
    occluders: &Occluders,
    eye: &Eye,
    view: &ObjectView,
    tester: &VisibilityTester,
    query: LineQuery,
) -> Vec<Path> {
    let posed = &occluders.objects[query.object];
    let filter = OutlineFilter {
        view,
        figure: occluders.roles[query.object].figure,
        probe: SurfaceProbe {
            eye,
            occluders,
            occlusion: query.occlusion,
        },
    };
    let mut pieces = Vec::new();
    for kind in [LineKind::Silhouette, LineKind::Border, LineKind::Section] {
        let query = LineQuery {
            kind,
            creases_drawn: false,
            covered: &[],
            seed_faces: None,
            ..query
        };
        let weights = MaterialWeights::for_visible_lines(posed, view, query);
        let extractor = Extractor::new(occluders, view, query, tester.seen_faces);
        let is_sharp = |curve: &MeshCurve| curve.fold == FoldKind::Sharp;
        let (sharp, smooth): (Vec<_>, Vec<_>) = weights
            .apply(extractor.curves())
            .into_iter()
            .partition(is_sharp);

        pieces.extend(filter.outer_parts(visible_pieces(tester, &smooth), &SIDE_OFFSETS));
        pieces.extend(filter.outer_parts(visible_pieces(tester, &sharp), &SIDE_OFFSETS[..1]));
    }

    let query = LineQuery {
        kind: LineKind::Silhouette,
        ..query
    };
    let edges = polygon_contour(&posed.mesh, view, tester.seen_faces);
    let edges = MaterialWeights::for_visible_lines(posed, view, query).apply(edges);
    let bare = bare_parts(visible_pieces(tester, &edges), &pieces);
    pieces.extend(filter.outer_parts(bare, &SIDE_OFFSETS[..1]));

    let is_outsider = |other: usize| occluders.roles[other].figure != filter.figure;
    let sunk = intersection::curves_with(occluders, query.object, is_outsider);
    pieces.extend(filter.outer_parts(visible_pieces(tester, &sunk), &SIDE_OFFSETS[..1]));
    join::join(pieces, LineKind::Outline)
}

/// A curve for each edge between a face that is turned to the eye and one that is not, and for each
/// edge at which more than two faces meet.
fn polygon_contour(mesh: &Mesh, view: &ObjectView, seen: SeenFaces) -> Vec<MeshCurve> {
    let topology = &mesh.topology;
    let is_front = |edge: HalfEdge| topology.plane(edge.face()).dot(view.eye) >= 0.0;
    let is_long = |edge: &HalfEdge| {
        topology.vector(*edge).length() > MIN_GAP_EDGE_PT * view.point_size(topology.start(*edge))
    };
    let is_contour = |edge: &HalfEdge| {
        let twin = topology.twin(*edge);
        twin.is_some_and(|twin| is_front(*edge) && !is_front(twin))
    };
    let to_curve = |edge: HalfEdge| {
        let point = |corner: HalfEdge| (topology.start(corner), MeshPrimitive::Face(edge.face()));
        MeshCurve::new(
            vec![point(edge), point(edge.next())],
            false,
            FoldKind::Sharp,
        )
    };
    let near_seen = topology.edges().filter(|&edge| seen.any_at(topology, edge));
    let junctions = topology.non_manifold_edges.iter().map(|fan| fan[0]);
    let contour = near_seen.filter(is_long).filter(is_contour);
    contour.chain(junctions).map(to_curve).collect()
}

/// The parts of `pieces` along which none of the `drawn` ones runs.
fn bare_parts(pieces: Vec<Piece>, drawn: &[Piece]) -> Vec<Piece> {
    let grid = SegmentGrid::new(drawn.iter().map(|piece| &piece.path));
    let [beside, past_end] = COVERED_WITHIN;
    let is_bare = |path: &Path, s: f32| {
        let nearest = grid.nearest(path.screen_at(s), beside);
        nearest.is_none_or(|it| !it.is_alongside(grid.path(it.path)) && it.distance >= past_end)
    };
    let parts = pieces
        .into_iter()
        .flat_map(|piece| piece.parts_where(TEST_SPACING, is_bare));
    parts.collect()
}

/// Tells the parts of lines that are on the outline of one figure.
struct OutlineFilter<'a> {
    view: &'a ObjectView,
    figure: Option<u32>,
    probe: SurfaceProbe<'a>,
}

impl OutlineFilter<'_> {
    fn outer_parts(&self, pieces: Vec<Piece>, offsets: &[f32]) -> Vec<Piece> {
        let is_outer = |path: &Path, s: f32| self.is_outer(path, s, offsets);
        let parts_of = |mut piece: Piece| {
            // The shortest part of an outline is needed to close it.
            piece.is_certain = true;
            piece.parts_where(TEST_SPACING, is_outer)
        };
        pieces.into_par_iter().flat_map_iter(parts_of).collect()
    }

    /// Whether the figure ends on either side of a path at `s`, within one of the `offsets`.
    fn is_outer(&self, path: &Path, s: f32, offsets: &[f32]) -> bool {
        let point = path.at(s);
        let depth = self.view.project(point.position).depth.abs();
        let right = path.heading(s, TEST_SPACING / 4.0).perp();
        let is_outside = |offset: Vec2| {
            self.probe
                .nearest_at(point.screen + offset)
                .is_none_or(|surface| {
                    let least_depth =
                        depth - MAX_FLOOR_SLOPE * offset.length() * point.point_size.abs();
                    self.probe.occluders.roles[surface.object].figure != self.figure
                        && surface.depth > least_depth
                })
        };
        offsets
            .iter()
            .any(|&offset| is_outside(offset * right) || is_outside(-offset * right))
    }
}
