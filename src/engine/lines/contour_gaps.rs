//! Closes the gaps that a smooth contour leaves in the outline of the polygons.
//!
//! Interpolated normals can miss a fold, above all where a crease ends. So the contour edges of the
//! polygons are tested too, and drawn wherever they hide something far behind them and have no line
//! yet. Shallow folds are left out: they are the zigzags that a smooth contour is there to avoid.

use glam::Vec3;
use rayon::prelude::*;

use super::curve::{FoldKind, MeshCurve};
use super::edge_contour::Facing;
use super::grid::SegmentGrid;
use super::join::Piece;
use super::path::Path;
use super::visibility::VisibilityTester;
use crate::engine::camera::ObjectView;
use crate::engine::mesh::{HalfEdge, MeshPrimitive, OccluderCache};
use crate::engine::scene::PosedMesh;

/// A contour edge that is farther than this from every line, in points, is a gap.
const MAX_LINE_DISTANCE: f32 = 2.2;
/// The distance between the samples that look for gaps, in points.
const SAMPLE_SPACING: f32 = 4.0;
/// A fold is shallow if the surface that it hides is less than this far behind it, in points.
const MIN_FOLD_DEPTH: f32 = 20.0;
/// The depth of a fold is measured this far outside its edge, in points.
const DEPTH_RAY_OFFSET: f32 = 0.5;

/// The pieces that fill the gaps which the visible `pieces` of an object's silhouette leave.
pub fn missing_pieces(
    posed: &PosedMesh,
    view: &ObjectView,
    tester: &VisibilityTester,
    pieces: &[Piece],
) -> Vec<Piece> {
    let edges = Facing::new(&posed.mesh, view).doubtful_contour_edges();
    if edges.is_empty() {
        return Vec::new();
    }
    let grid = SegmentGrid::new(pieces.iter().map(|piece| &piece.path));
    let is_bare = |path: &Path, s: f32| {
        grid.near(path.screen_at(s), MAX_LINE_DISTANCE)
            .next()
            .is_none()
    };
    let bare_parts = |piece: Piece| piece.path.parts_where(SAMPLE_SPACING, is_bare);

    let pieces_of_edge = |&edge: &HalfEdge| {
        let ends = [edge, edge.next()].map(|corner| posed.mesh.topology.start(corner));
        let has_line_at = |fraction: f32| {
            let screen = view.project(ends[0].lerp(ends[1], fraction)).screen;
            grid.near(screen, MAX_LINE_DISTANCE).next().is_some()
        };
        if [0.5, 0.1, 0.9].into_iter().all(has_line_at) || is_shallow(posed, view, edge, ends) {
            return Vec::new();
        }
        let points = ends.map(|end| (end, MeshPrimitive::Face(edge.face())));
        let curve = MeshCurve::new(points.into(), false, FoldKind::Sharp);
        let visible = tester.visible_pieces(&curve, &OccluderCache::default());
        visible
            .into_iter()
            .flat_map(bare_parts)
            .map(|path| Piece::uncut(path, false))
            .collect()
    };
    edges.par_iter().flat_map_iter(pieces_of_edge).collect()
}

/// Whether a ray that passes just outside the middle of a contour edge soon meets the same surface.
fn is_shallow(
    posed: &PosedMesh,
    view: &ObjectView,
    edge: HalfEdge,
    [start, end]: [Vec3; 2],
) -> bool {
    let middle = start.midpoint(end);
    let point_size = view.point_size(middle);
    let away = -view.vector_to_eye(middle).normalize_or_zero();
    // The front face is on the left of its edge, so this vector points away from that face.
    let outward = away.cross(end - start).normalize_or_zero();
    let origin = middle + DEPTH_RAY_OFFSET * point_size * outward;
    let components = &posed.mesh.components;
    let depth = MIN_FOLD_DEPTH * point_size;
    posed.mesh.any_hit(origin, away, depth, |face, _| {
        components.are_connected(face, edge.face())
    })
}
