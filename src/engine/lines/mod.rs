//! Line extraction: from a posed mesh to long paths on screen, visible and hidden.
//!
//! [`find`] runs four stages for one kind of line on one object:
//!
//! 1. Extraction gives curves on the mesh: `silhouette` and `edge_contour`, `fixed` and `bevel`,
//!    `curvature`, `intersection` or [`shadows`]. `materials` lightens those on glass, and drops
//!    those that are not seen.
//! 2. `visibility` projects the curves, and cuts them into visible and hidden pieces.
//! 3. `contour_gaps` adds the pieces that a smooth contour has missed.
//! 4. `join` links the pieces into paths.

mod bevel;
mod contour_gaps;
mod curvature;
mod curve;
mod edge_contour;
mod fixed;
mod grid;
mod id_image;
mod intersection;
mod intervals;
pub mod isoline;
mod join;
mod lift;
mod materials;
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
use crate::engine::mesh::{EdgeKind, Face, HalfEdge, OccluderCache};
use crate::engine::scene::{Occluders, PosedMesh};
use bevel::BevelFade;
use curvature::RidgeKind;
use curve::FoldKind;
use edge_contour::Facing;
use join::Piece;
use materials::{GLASS_STRENGTH, MaterialWeights};
use visibility::{Sharing, VisibilityTester};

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
    /// Whether an edge that another part draws too is left to that part, and seams may be dropped.
    pub shares_edges: bool,
    /// The strength of the lines on glass. With 0 there are none.
    pub glass_strength: f32,
    /// A factor that lowers the thresholds of suggestive contours, ridges and valleys.
    pub detail: f32,
    /// The outlines of the shadows that fall on the object.
    pub shadows: &'a [MeshCurve],
    /// Intervals of fixed lines to leave out of the visible paths.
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
            shares_edges: false,
            glass_strength: GLASS_STRENGTH,
            detail: 1.0,
            shadows: &[],
            covered: &[],
            seed_faces: None,
            id_image: None,
        }
    }

    fn sharing(&self) -> Sharing {
        match self.kind {
            _ if !self.shares_edges => Sharing::Never,
            LineKind::Crease | LineKind::Border => Sharing::ByOrder,
            LineKind::Silhouette if !self.whole_outline => Sharing::GivesWay,
            _ => Sharing::Never,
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
    let posed = &occluders.objects[query.object];
    let view = eye.object_view(posed.scene_from_mesh);
    if !view.may_see(
        posed.mesh.bounds.centre.as_vec3(),
        posed.mesh.bounds.radius as f32,
    ) {
        return FoundLines::default();
    }
    let tester = VisibilityTester::new(occluders, query.object, eye, view)
        .with_id_image(query.id_image)
        .with_sharing(query.sharing());
    let weights = MaterialWeights::for_visible_lines(posed, &view, query);
    let curves = weights.apply(extract_curves(occluders, &view, query));
    let mut pieces = visible_pieces(&tester, &curves);
    // The ID image and the stochastic search are the thesis's methods, and are left as it has them.
    let is_exhaustive = query.id_image.is_none() && query.seed_faces.is_none();
    if query.kind == LineKind::Silhouette && is_exhaustive {
        pieces.extend(contour_gaps::missing_pieces(
            posed, &view, &tester, &weights, &pieces,
        ));
    }
    let visible = join::join(pieces, query.kind);
    if !query.wants_hidden {
        return FoundLines {
            visible,
            hidden: Vec::new(),
        };
    }

    // Sketches and the whole outline apply to visible lines only.
    let hidden_query = LineQuery {
        whole_outline: false,
        covered: &[],
        ..query
    };
    let curves = extract_curves(occluders, &view, hidden_query);
    let curves = MaterialWeights::for_hidden_lines(posed, &view, query).apply(curves);
    let hidden = hidden_paths(&tester, &curves, &visible, query.kind);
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
    let posed = &occluders.objects[query.object];
    let mesh = &posed.mesh;
    match query.kind {
        LineKind::Silhouette => contours(posed, view, query),
        LineKind::Crease
        | LineKind::Border
        | LineKind::Patch
        | LineKind::Marked
        | LineKind::Polyline => fixed_curves(posed, view, query),
        LineKind::Intersection => intersection::curves(occluders, query.object),
        LineKind::Suggestive => curvature::suggestive_contours(mesh, view, query.detail),
        LineKind::Ridge => curvature::ridges(mesh, view, RidgeKind::Ridge, query.detail),
        LineKind::Valley => curvature::ridges(mesh, view, RidgeKind::Valley, query.detail),
        LineKind::ApparentRidge => curvature::apparent_ridges(mesh, view, query.detail),
        LineKind::Shadow => query.shadows.to_vec(),
    }
}

/// The smooth contours, and those along edges that have no crease line.
fn contours(posed: &PosedMesh, view: &ObjectView, query: LineQuery) -> Vec<MeshCurve> {
    let mesh = &posed.mesh;
    let facing = Facing::new(mesh, view);
    let is_see_through = query.wants_hidden || posed.materials.exposes_inside();
    let mut curves =
        silhouette::smooth_contours(mesh, view, &facing, is_see_through, query.seed_faces);

    let covers_creases = query.whole_outline || !query.creases_drawn;
    let creases: &[HalfEdge] = if covers_creases {
        &mesh.features.plain_creases
    } else {
        &[]
    };
    let fade = BevelFade { posed, view };
    let needs_line = |edge: &&HalfEdge| {
        covers_creases || mesh.edge_kind(**edge) != EdgeKind::Crease || fade.strength(**edge) < 1.0
    };
    let others = mesh.features.other_hard_edges.iter().filter(needs_line);
    curves.extend(facing.edge_contours(creases.iter().chain(others).copied(), covers_creases));
    curves
}

/// The fixed lines of one kind, less what sketches cover and what bevels merge.
fn fixed_curves(posed: &PosedMesh, view: &ObjectView, query: LineQuery) -> Vec<MeshCurve> {
    let mut curves = fixed::curves(&posed.mesh, query.kind);
    if query
        .covered
        .iter()
        .any(|span| span.line.kind == query.kind)
    {
        curves = fixed::uncovered(&curves, query.kind, query.covered);
    }
    curves.retain(|curve| !is_speck(curve, view));
    if query.kind == LineKind::Crease && !posed.mesh.features.bevels.is_empty() {
        curves = BevelFade { posed, view }.drawn_parts(&curves);
    }
    curves
}

/// Whether a fixed line is so small on screen that no part of it would be drawn.
fn is_speck(curve: &MeshCurve, view: &ObjectView) -> bool {
    let (first, _) = curve.points[0];
    let start = view.project(first);
    curve.points[1..].iter().all(|&(position, _)| {
        let point = view.project(position);
        start.depth.min(point.depth) > 0.0
            && point.screen.distance(start.screen) < join::MIN_EXTENT / 2.0
    })
}

fn visible_pieces(tester: &VisibilityTester, curves: &[MeshCurve]) -> Vec<Piece> {
    curves
        .par_iter()
        .map_init(OccluderCache::default, |cache, curve| {
            tester.visible_pieces(curve, cache)
        })
        .flatten_iter()
        .collect()
}

fn hidden_paths(
    tester: &VisibilityTester,
    curves: &[MeshCurve],
    visible: &[Path],
    kind: LineKind,
) -> Vec<Path> {
    let pieces = curves
        .par_iter()
        .map_init(OccluderCache::default, |cache, curve| {
            tester.hidden_pieces(curve, cache)
        })
        .flatten_iter()
        .collect();
    let paths = join::remove_parts_under_visible(pieces, visible, kind);
    let are_certain = curves.iter().all(|curve| curve.fold == FoldKind::Sharp);
    let pieces = paths
        .into_iter()
        .map(|path| Piece::uncut(path, are_certain));
    join::join(pieces.collect(), kind)
}

#[cfg(test)]
mod tests;
