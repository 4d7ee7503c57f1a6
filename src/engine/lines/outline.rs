//! The outer outline of a *figure*: a set of objects that are taken as one.
//!
//! It is made of those parts of each object's contours and borders that have something else than the
//! figure beside them, and of the lines along which the figure sinks into something else.

use glam::Vec2;
use rayon::prelude::*;

use super::contour_gaps;
use super::curve::{FoldKind, MeshCurve};
use super::extract::Extractor;
use super::intersection;
use super::join::{self, Piece};
use super::materials::MaterialWeights;
use super::path::Path;
use super::visibility::VisibilityTester;
use super::{LineQuery, visible_pieces};
use crate::engine::camera::{Eye, ObjectView};
use crate::engine::look::LineKind;
use crate::engine::occlusion::SurfaceProbe;
use crate::engine::scene::Occluders;

/// The distance between the points of a line that are tested, in points.
const TEST_SPACING: f32 = 4.0;
/// What is beside a line is looked for this many points away. A smooth contour may lie a little
/// inside its polygons, so it is tested at the second distance too.
const SIDE_OFFSETS: [f32; 2] = [0.6, 2.2];
/// A surface that is nearer than the line by this many times that distance passes in front of the
/// figure. A floor that the figure stands on is not that much nearer.
const MAX_FLOOR_SLOPE: f32 = 15.0;

/// The visible parts of the outline that lie on the query's object.
pub fn find(occluders: &Occluders, eye: &Eye, view: &ObjectView, tester: &VisibilityTester, query: LineQuery) -> Vec<Path> {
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
    for kind in [LineKind::Silhouette, LineKind::Border] {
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
        let (sharp, smooth): (Vec<_>, Vec<_>) = weights.apply(extractor.curves()).into_iter().partition(is_sharp);

        let mut visible = visible_pieces(tester, &smooth);
        let smooth_count = visible.len();
        visible.extend(visible_pieces(tester, &sharp));
        if let Some(facing) = &extractor.facing {
            let missing = contour_gaps::missing_pieces(posed, view, facing, tester, &weights, &visible);
            visible.extend(missing);
        }
        let on_polygons = visible.split_off(smooth_count);
        pieces.extend(filter.outer_parts(visible, &SIDE_OFFSETS));
        pieces.extend(filter.outer_parts(on_polygons, &SIDE_OFFSETS[..1]));
    }

    let is_outsider = |other: usize| occluders.roles[other].figure != filter.figure;
    let sunk = intersection::curves_with(occluders, query.object, is_outsider);
    pieces.extend(filter.outer_parts(visible_pieces(tester, &sunk), &SIDE_OFFSETS[..1]));
    join::join(pieces, LineKind::Outline)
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
            self.probe.nearest_at(point.screen + offset).is_none_or(|surface| {
                let least_depth = depth - MAX_FLOOR_SLOPE * offset.length() * point.point_size.abs();
                self.probe.occluders.roles[surface.object].figure != self.figure && surface.depth > least_depth
            })
        };
        offsets.iter().any(|&offset| is_outside(offset * right) || is_outside(-offset * right))
    }
}
