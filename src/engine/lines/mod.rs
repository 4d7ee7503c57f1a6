//! Line extraction: from a posed mesh to long paths on screen, visible and hidden.
//!
//! [`find`] runs three stages for one kind of line on one object:
//!
//! 1. Extraction gives curves on the mesh: `silhouette`, `fixed`, `curvature`, `intersection` or
//!    [`shadows`].
//! 2. `visibility` projects the curves, and cuts them into visible and hidden pieces.
//! 3. `join` links the pieces into paths.

mod curvature;
mod curve;
mod fixed;
mod grid;
mod id_image;
mod intersection;
pub mod isoline;
mod join;
mod lift;
mod path;
pub mod shadows;
mod silhouette;
mod stochastic;
mod visibility;

use rayon::prelude::*;

pub use curve::MeshCurve;
pub use fixed::{CoveredSpan, FixedLine};
pub use grid::{SegmentGrid, SegmentMatch};
pub use id_image::IdImage;
pub use path::{Path, PathPoint};

use crate::engine::camera::{Eye, ObjectView};
use crate::engine::look::LineKind;
use crate::engine::mesh::{Face, OccluderCache};
use crate::engine::scene::Occluders;
use curvature::RidgeKind;
use curve::FoldKind;
use visibility::VisibilityTester;

/// A request for one kind of line on one object.
#[derive(Clone, Copy)]
pub struct LineQuery<'a> {
    /// The object's index among the occluders.
    pub object: usize,
    pub kind: LineKind,
    /// Whether the object draws its creases. If not, a crease between a front face and a back face
    /// counts as a silhouette.
    pub creases_drawn: bool,
    /// Whether such a crease counts as a silhouette, where visible, even though creases are drawn.
    pub whole_outline: bool,
    pub wants_hidden: bool,
    /// A factor that lowers the thresholds of suggestive contours, ridges and valleys.
    pub detail: f32,
    /// The outlines of the shadows that fall on the object.
    pub shadows: &'a [MeshCurve],
    /// Spans of fixed lines to leave out of the visible paths.
    pub covered: &'a [CoveredSpan<'a>],
    /// The faces of the previous frame's silhouettes. If given, the silhouette search is stochastic
    /// and starts from them.
    pub seed_faces: Option<&'a [Face]>,
    /// An ID image that decides visibility in place of rays.
    pub id_image: Option<&'a IdImage>,
}

impl LineQuery<'_> {
    /// A request for the visible lines, with every option at its default.
    pub fn plain(object: usize, kind: LineKind) -> Self {
        Self {
            object,
            kind,
            creases_drawn: false,
            whole_outline: false,
            wants_hidden: false,
            detail: 1.0,
            shadows: &[],
            covered: &[],
            seed_faces: None,
            id_image: None,
        }
    }
}

/// The paths of one kind of line on one object.
#[derive(Default)]
pub struct FoundLines {
    pub visible: Vec<Path>,
    /// Empty unless the query asks for hidden lines.
    pub hidden: Vec<Path>,
}

/// Extracts the lines that `query` asks for, tests their visibility, and joins them into paths.
pub fn find(occluders: &Occluders, eye: &Eye, query: LineQuery) -> FoundLines {
    let view = eye.object_view(occluders.objects[query.object].scene_from_mesh);
    let curves = extract_curves(occluders, &view, query);
    if curves.is_empty() {
        return FoundLines::default();
    }
    let tester =
        VisibilityTester::new(occluders, query.object, eye, view).with_id_image(query.id_image);
    let visible = visible_paths(&tester, &curves, query);
    let hidden = if query.wants_hidden {
        hidden_paths(&tester, &curves, &visible, query)
    } else {
        Vec::new()
    };
    FoundLines { visible, hidden }
}

/// The paths in view before any visibility test, each with whether it is an inner fold.
pub fn project_untested(occluders: &Occluders, eye: &Eye, query: LineQuery) -> Vec<(Path, bool)> {
    let view = eye.object_view(occluders.objects[query.object].scene_from_mesh);
    let tester = VisibilityTester::new(occluders, query.object, eye, view);
    let with_hidden = LineQuery {
        wants_hidden: true,
        ..query
    };
    let mut paths = Vec::new();
    for curve in extract_curves(occluders, &view, with_hidden) {
        let is_inner_fold = curve.fold == FoldKind::Inner;
        for path in tester.project_and_clip(&curve) {
            paths.push((path, is_inner_fold));
        }
    }
    paths
}

fn extract_curves(occluders: &Occluders, view: &ObjectView, query: LineQuery) -> Vec<MeshCurve> {
    let mesh = &occluders.objects[query.object].mesh;
    match query.kind {
        LineKind::Silhouette => {
            let mut curves =
                silhouette::smooth_contours(mesh, view, query.wants_hidden, query.seed_faces);
            if query.whole_outline || !query.creases_drawn {
                curves.extend(silhouette::crease_contours(mesh, view));
            }
            curves
        }
        LineKind::Crease
        | LineKind::Border
        | LineKind::Patch
        | LineKind::Marked
        | LineKind::Polyline => fixed::curves(mesh, query.kind),
        LineKind::Intersection => intersection::curves(occluders, query.object),
        LineKind::Suggestive => curvature::suggestive_contours(mesh, view, query.detail),
        LineKind::Ridge => curvature::ridges(mesh, view, RidgeKind::Ridge, query.detail),
        LineKind::Valley => curvature::ridges(mesh, view, RidgeKind::Valley, query.detail),
        LineKind::ApparentRidge => curvature::apparent_ridges(mesh, view, query.detail),
        LineKind::Shadow => query.shadows.to_vec(),
    }
}

fn visible_paths(tester: &VisibilityTester, curves: &[MeshCurve], query: LineQuery) -> Vec<Path> {
    let is_partly_covered = query
        .covered
        .iter()
        .any(|span| span.line.kind == query.kind);
    let uncovered;
    let curves = if is_partly_covered {
        uncovered = fixed::uncovered(curves, query.kind, query.covered);
        &uncovered
    } else {
        curves
    };
    let pieces = curves
        .par_iter()
        .map_init(OccluderCache::default, |cache, curve| {
            tester.visible_pieces(curve, cache)
        })
        .flatten_iter()
        .collect();
    join::join(pieces, query.kind)
}

fn hidden_paths(
    tester: &VisibilityTester,
    curves: &[MeshCurve],
    visible: &[Path],
    query: LineQuery,
) -> Vec<Path> {
    let is_drawn_as_crease = |curve: &MeshCurve| {
        query.kind == LineKind::Silhouette && query.creases_drawn && curve.fold == FoldKind::Flat
    };
    let pieces = curves
        .par_iter()
        .filter(|curve| !is_drawn_as_crease(curve))
        .map_init(OccluderCache::default, |cache, curve| {
            tester.hidden_pieces(curve, cache)
        })
        .flatten_iter()
        .collect();
    let pieces = join::remove_parts_under_visible(pieces, visible, query.kind);
    join::join(pieces, query.kind)
}

#[cfg(test)]
mod kind_tests;
#[cfg(test)]
mod tests;
