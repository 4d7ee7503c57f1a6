//! Closes the gaps that a smooth contour leaves in the outline of the polygons.
//!
//! Interpolated normals can end a contour too early at a cusp, or miss a fold where a crease ends.
//! So the contour edges of the polygons are followed from each loose end and from each doubtful
//! face. They are drawn wherever they hide something far behind them and have no line yet. Shallow
//! folds are left out: they are the zigzags that a smooth contour is there to avoid.

use foldhash::{HashSet, HashSetExt};
use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::curve::{FoldKind, MeshCurve};
use super::edge_contour::Facing;
use super::grid::SegmentGrid;
use super::join::Piece;
use super::materials::MaterialWeights;
use super::path::Path;
use super::visibility::VisibilityTester;
use crate::engine::camera::ObjectView;
use crate::engine::mesh::{Face, HalfEdge, MeshPrimitive, OccluderCache};
use crate::engine::scene::PosedMesh;

/// A contour edge has a line if one runs beside it within this many points.
const MAX_LINE_DISTANCE: f32 = 2.2;
/// Past the end of a line, only this many points count as covered.
const MAX_END_DISTANCE: f32 = 0.75;
/// The distance between the samples that look for gaps, in points.
const SAMPLE_SPACING: f32 = 4.0;
/// A fold is shallow if the surface that it hides is less than this far behind it, in points. Lines
/// on shallower folds make the patterns on scans slide more.
const MIN_FOLD_DEPTH: f32 = 200.0;
/// The depth of a fold is measured this far outside its edge, in points.
const DEPTH_RAY_OFFSET: f32 = 0.5;
/// Edges that are shorter than this, in points, are too fine to leave a gap that shows.
const MIN_EDGE_POINTS: f32 = 6.0;
const EDGES_PER_TASK: usize = 48;

/// The pieces that fill the gaps which the visible `pieces` of an object's silhouette leave.
pub fn missing_pieces(
    posed: &PosedMesh,
    view: &ObjectView,
    facing: &Facing,
    tester: &VisibilityTester,
    weights: &MaterialWeights,
    pieces: &[Piece],
) -> Vec<Piece> {
    let topology = &posed.mesh.topology;
    let contour_edges_at = |corner: HalfEdge| {
        topology
            .edges_from(corner)
            .filter_map(|edge| facing.smooth_contour_edge(edge))
    };

    let mut waiting = Vec::new();
    for face in &facing.doubtful {
        for edge in face.edges() {
            waiting.extend(facing.smooth_contour_edge(edge));
        }
    }
    for face in pieces.iter().flat_map(faces_at_loose_ends) {
        let [corner, ..] = topology.triangle(face);
        if topology.mean_edge_length(face) > MIN_EDGE_POINTS * view.point_size(corner) {
            waiting.extend(face.edges().into_iter().flat_map(contour_edges_at));
        }
    }
    if waiting.is_empty() {
        return Vec::new();
    }

    let drawn = SegmentGrid::new(pieces.iter().map(|piece| &piece.path));
    let search = GapSearch {
        posed,
        view,
        tester,
        weights,
        drawn,
    };
    let mut seen = HashSet::with_capacity(waiting.len());
    waiting.retain(|&edge| seen.insert(edge));
    let mut missing = Vec::new();
    while !waiting.is_empty() {
        let found: Vec<(HalfEdge, Vec<Path>)> = waiting
            .par_iter()
            .with_min_len(EDGES_PER_TASK)
            .map(|&edge| (edge, search.bare_parts(edge)))
            .filter(|(_, parts)| !parts.is_empty())
            .collect();
        waiting.clear();
        for (edge, parts) in found {
            let neighbours = [edge, edge.next()].into_iter().flat_map(contour_edges_at);
            waiting.extend(neighbours.filter(|&next| seen.insert(next)));
            missing.extend(parts.into_iter().map(|path| Piece::uncut(path, false)));
        }
    }
    missing
}

/// The face under each end of `piece` that no occluder has cut.
fn faces_at_loose_ends(piece: &Piece) -> impl Iterator<Item = Face> {
    let points = &piece.path.points;
    let ends = [points[0], points[points.len() - 1]]
        .into_iter()
        .zip(piece.is_cut);
    let loose_ends = ends.filter(|&(_, is_cut)| !is_cut && !piece.path.closed);
    loose_ends.filter_map(|(point, _)| point.site?.face())
}

/// Tests contour edges against the lines that are drawn already.
struct GapSearch<'a> {
    posed: &'a PosedMesh,
    view: &'a ObjectView,
    tester: &'a VisibilityTester<'a>,
    weights: &'a MaterialWeights<'a>,
    drawn: SegmentGrid<'a>,
}

impl GapSearch<'_> {
    /// The visible parts of a contour edge that need a line.
    fn bare_parts(&self, edge: HalfEdge) -> Vec<Path> {
        let [start, end] = [edge, edge.next()].map(|corner| self.posed.mesh.topology.start(corner));
        if self.tester.is_clearly_hidden([start, end])
            || self.has_line_throughout(start, end)
            || self.is_shallow(edge.face(), start, end)
        {
            return Vec::new();
        }
        let points = [start, end].map(|position| (position, MeshPrimitive::Face(edge.face())));
        let curve = MeshCurve::new(points.into(), false, FoldKind::Sharp);
        let cache = OccluderCache::default();
        let curves = self.weights.apply(vec![curve]);
        let visible = curves
            .iter()
            .flat_map(|curve| self.tester.visible_pieces(curve, &cache));
        let is_bare = |path: &Path, s: f32| !self.has_line(path.screen_at(s));
        let bare_parts = |piece: Piece| piece.path.parts_where(SAMPLE_SPACING, is_bare);
        visible.flat_map(bare_parts).collect()
    }

    /// A quick test that spares most edges the test of visibility.
    fn has_line_throughout(&self, start: Vec3, end: Vec3) -> bool {
        /// An edge that is longer than this many samples may reach far out of view.
        const MAX_STEPS: f32 = 256.0;
        let screen_at = |fraction: f32| self.view.project(start.lerp(end, fraction)).screen;
        let steps = (screen_at(0.0).distance(screen_at(1.0)) / SAMPLE_SPACING).ceil();
        steps <= MAX_STEPS
            && (0..=steps as usize).all(|step| self.has_line(screen_at(step as f32 / steps)))
    }

    fn has_line(&self, screen: Vec2) -> bool {
        let nearest = self.drawn.nearest(screen, MAX_LINE_DISTANCE);
        nearest.is_some_and(|found| {
            found.is_alongside(self.drawn.path(found.path)) || found.distance < MAX_END_DISTANCE
        })
    }

    /// Whether a ray that passes just outside the middle of an edge soon meets the same surface.
    fn is_shallow(&self, front: Face, start: Vec3, end: Vec3) -> bool {
        let mesh = &self.posed.mesh;
        let middle = start.midpoint(end);
        let point_size = self.view.point_size(middle);
        let away = -self.view.vector_to_eye(middle).normalize_or_zero();
        // The front face is on the left of its edge, so this vector points away from that face.
        let outward = away.cross(end - start).normalize_or_zero();
        let origin = middle + DEPTH_RAY_OFFSET * point_size * outward;
        let is_same_surface = |face: Face, _: f32| mesh.components.are_connected(face, front);
        mesh.any_hit(origin, away, MIN_FOLD_DEPTH * point_size, is_same_surface)
    }
}
