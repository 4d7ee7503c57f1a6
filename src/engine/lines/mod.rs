//! Line extraction: from a posed mesh to long paths on screen, visible and hidden.
//!
//! [`find`] runs four stages for one kind of line on one object:
//!
//! 1. `extract` gives curves on the mesh: `silhouette` and `edge_contour`, `fixed` and `bevel`,
//!    `curvature`, `color_edges`, `intersection` or [`shadows`]. `materials` lightens those on
//!    glass, and drops those that are not seen.
//! 2. `visibility` projects the curves, and cuts them into visible and hidden pieces.
//! 3. `contour_gaps` adds the pieces that a smooth contour has missed.
//! 4. `join` links the pieces into paths.

mod bevel;
mod color_edges;
mod contour_gaps;
mod curvature;
mod curve;
mod edge_contour;
mod extract;
mod fixed;
mod grid;
mod grid_cells;
mod id_image;
mod intersection;
mod intervals;
pub mod isoline;
mod join;
mod lift;
mod materials;
mod outline;
mod path;
pub mod shadows;
mod silhouette;
mod stochastic;
mod visibility;

use rayon::prelude::*;

pub use curve::MeshCurve;
pub use fixed::{CoveredSpan, FixedLine};
pub use grid::{SegmentGrid, SegmentMatch};
pub use grid_cells::GridCells;
pub use id_image::IdImage;
pub use path::{Path, PathPoint};

use crate::engine::camera::Eye;
use crate::engine::look::LineKind;
use crate::engine::mesh::{Face, OccluderCache};
use crate::engine::occlusion::{Occlusion, SeenFaces};
use crate::engine::scene::{Model, Occluders};
use curve::FoldKind;
use extract::Extractor;
use join::Piece;
use materials::{GLASS_STRENGTH, MaterialWeights};
use visibility::{Sharing, VisibilityTester};

/// The most curves that one task tests. Where there are few, each may be long, and has its own.
const CURVES_PER_TASK: usize = 16;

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
    /// A factor that lowers the thresholds of suggestive contours, ridges, valleys and edges of
    /// colour.
    pub detail: f32,
    /// The object's model. Without it there are no edges of colour.
    pub model: Option<&'a Model>,
    /// The outlines of the shadows that fall on the object.
    pub shadows: &'a [MeshCurve],
    /// Spans of fixed lines to leave out of the visible paths.
    pub covered: &'a [CoveredSpan<'a>],
    /// The faces of the previous frame's silhouettes. If given, the silhouette search is stochastic
    /// and starts from them.
    pub seed_faces: Option<&'a [Face]>,
    /// An ID image that decides visibility in place of rays.
    pub id_image: Option<&'a IdImage>,
    /// What is known of the view. It makes the search quicker.
    pub occlusion: Option<&'a Occlusion>,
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
            model: None,
            shadows: &[],
            covered: &[],
            seed_faces: None,
            id_image: None,
            occlusion: None,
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
        .with_occlusion(query.occlusion, query.kind)
        .with_id_image(query.id_image)
        .with_sharing(query.sharing());
    if query.kind == LineKind::Outline {
        return FoundLines {
            visible: outline::find(occluders, eye, &view, &tester, query),
            hidden: Vec::new(),
        };
    }
    let weights = MaterialWeights::for_visible_lines(posed, &view, query);
    let extractor = Extractor::new(occluders, &view, query, tester.seen_faces);
    let curves = weights.apply(extractor.curves());
    let mut pieces = visible_pieces(&tester, &curves);
    // The ID image and the stochastic search are the thesis's methods, and are left as it has them.
    let is_exhaustive = query.id_image.is_none() && query.seed_faces.is_none();
    if is_exhaustive && let Some(facing) = &extractor.facing {
        let missing =
            contour_gaps::missing_pieces(posed, &view, facing, &tester, &weights, &pieces);
        pieces.extend(missing);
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
    let curves = Extractor::new(occluders, &view, hidden_query, SeenFaces::ALL).curves();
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
    for curve in Extractor::new(occluders, &view, with_hidden, SeenFaces::ALL).curves() {
        let is_inner_fold = curve.fold == FoldKind::Inner;
        for path in tester.project_and_clip(&curve) {
            paths.push((path, is_inner_fold));
        }
    }
    paths
}

fn visible_pieces(tester: &VisibilityTester, curves: &[MeshCurve]) -> Vec<Piece> {
    let test_some = |curves: &[MeshCurve]| {
        let cache = OccluderCache::default();
        let mut pieces = Vec::new();
        for curve in curves {
            tester.add_visible_pieces(curve, &cache, &mut pieces);
        }
        pieces
    };
    let curves_per_task = CURVES_PER_TASK.min(curves.len() / CURVES_PER_TASK + 1);
    curves
        .par_chunks(curves_per_task)
        .flat_map_iter(test_some)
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
