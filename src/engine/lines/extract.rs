//! Extraction: picks the method that gives one kind of line on one object its curves.

use super::bevel::BevelFade;
use super::curvature::{self, RidgeKind};
use super::curve::MeshCurve;
use super::edge_contour::Facing;
use super::{LineQuery, color_edges, fixed, intersection, join, silhouette};
use crate::engine::camera::ObjectView;
use crate::engine::look::LineKind;
use crate::engine::mesh::{EdgeKind, HalfEdge};
use crate::engine::occlusion::SeenFaces;
use crate::engine::scene::{Occluders, PosedMesh};

/// Extracts the curves that one query asks for.
pub struct Extractor<'a> {
    occluders: &'a Occluders,
    posed: &'a PosedMesh,
    view: &'a ObjectView,
    query: LineQuery<'a>,
    seen: SeenFaces<'a>,
    /// `None` unless the query is for silhouettes.
    pub facing: Option<Facing<'a>>,
}

impl<'a> Extractor<'a> {
    /// A curve that lies on none of the `seen` faces may be left out.
    pub fn new(
        occluders: &'a Occluders,
        view: &'a ObjectView,
        query: LineQuery<'a>,
        seen: SeenFaces<'a>,
    ) -> Self {
        let posed = &occluders.objects[query.object];
        let is_silhouette = query.kind == LineKind::Silhouette;
        Self {
            occluders,
            posed,
            view,
            query,
            seen,
            facing: is_silhouette.then(|| Facing::new(&posed.mesh, view, seen)),
        }
    }

    pub fn curves(&self) -> Vec<MeshCurve> {
        let &Self { view, query, .. } = self;
        let mesh = &self.posed.mesh;
        match query.kind {
            LineKind::Silhouette => self
                .facing
                .as_ref()
                .map_or(Vec::new(), |it| self.contours(it)),
            LineKind::Crease
            | LineKind::Border
            | LineKind::Patch
            | LineKind::Marked
            | LineKind::Section
            | LineKind::Polyline => self.fixed_curves(),
            LineKind::Intersection => intersection::curves(self.occluders, query.object),
            LineKind::Suggestive => curvature::suggestive_contours(mesh, view, query.detail),
            LineKind::Ridge => curvature::ridges(mesh, view, RidgeKind::Ridge, query.detail),
            LineKind::Valley => curvature::ridges(mesh, view, RidgeKind::Valley, query.detail),
            LineKind::ApparentRidge => curvature::apparent_ridges(mesh, view, query.detail),
            LineKind::Shadow => query.shadows.to_vec(),
            // It is put together from other kinds, after their test of visibility.
            LineKind::Outline => Vec::new(),
            LineKind::ColorEdge => {
                let mut curves = color_edges::curves(self.occluders, query, self.seen);
                curves.retain(|curve| !is_speck(curve, view));
                curves
            }
        }
    }

    /// The smooth contours, and those along edges that have no crease line.
    fn contours(&self, facing: &Facing) -> Vec<MeshCurve> {
        let &Self {
            posed, view, query, ..
        } = self;
        let mesh = &posed.mesh;
        let is_see_through = query.wants_hidden || posed.materials.exposes_inside();
        let mut curves =
            silhouette::smooth_contours(mesh, view, facing, is_see_through, query.seed_faces);

        let covers_creases = query.whole_outline || !query.creases_drawn;
        let creases: &[HalfEdge] = if covers_creases {
            &mesh.features.plain_creases
        } else {
            &[]
        };
        let fade = BevelFade { posed, view };
        let needs_line = |edge: HalfEdge| {
            covers_creases || mesh.edge_kind(edge) != EdgeKind::Crease || fade.strength(edge) < 1.0
        };
        let hard_edges = creases.iter().chain(&mesh.features.other_hard_edges);
        curves.extend(facing.edge_contours(hard_edges.copied(), needs_line, covers_creases));
        curves
    }

    /// The fixed lines of one kind, less what sketches cover and what bevels merge.
    fn fixed_curves(&self) -> Vec<MeshCurve> {
        let &Self {
            posed, view, query, ..
        } = self;
        let is_covered = query.covered.iter().any(|it| it.line.kind == query.kind);
        let mut curves = if is_covered {
            let all = fixed::curves(&posed.mesh, query.kind, SeenFaces::ALL);
            fixed::uncovered(&all, query.kind, query.covered)
        } else {
            fixed::curves(&posed.mesh, query.kind, self.seen)
        };
        curves.retain(|curve| !is_speck(curve, view));
        if query.kind == LineKind::Crease && !posed.mesh.features.bevels.is_empty() {
            curves = BevelFade { posed, view }.drawn_parts(curves);
        }
        curves
    }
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
