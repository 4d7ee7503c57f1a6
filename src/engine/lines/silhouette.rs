//! Silhouette (occluding contour) extraction on smooth surfaces.
//!
//! The contour is the isoline n·v = 0 of the interpolated normals. `edge_contour` continues it along
//! hard edges and around coarse faces. Every contour runs with the visible surface on its left.

use glam::Vec3;
use rayon::prelude::*;

use super::curve::{FoldKind, MeshCurve};
use super::edge_contour::Facing;
use super::isoline::{self, Isoline};
use super::lift::{ContourPoint, lift_segment_interior};
use super::stochastic;
use crate::engine::camera::ObjectView;
use crate::engine::mesh::{Face, Mesh, MeshPrimitive};

/// A contour with fewer segments than this is lifted on one thread.
const MIN_PARALLEL_SEGMENTS: usize = 256;

/// The smooth contours of a mesh (Kalnins §4.3.1), cut at their cusps.
///
/// With `seed_faces` to start from, the search is stochastic.
pub fn smooth_contours(
    mesh: &Mesh,
    view: &ObjectView,
    facing: &Facing,
    is_see_through: bool,
    seed_faces: Option<&[Face]>,
) -> Vec<MeshCurve> {
    let mut faces = match seed_faces {
        Some(seed_faces) => stochastic::faces_on_contour(mesh, view.eye, seed_faces),
        None => mesh.faces_on_contour(view.eye),
    };
    faces.retain(|&face| !facing.is_faceted(face));
    let isolines = isoline::trace(mesh, &faces, |corner| {
        mesh.contour_function(corner, view.eye)
    });
    let keep_inner_folds = is_see_through || mesh.shows_back_faces(view.eye);
    isolines
        .par_iter()
        .flat_map_iter(|isoline| {
            SmoothContour::new(mesh, view, isoline).split_at_cusps(keep_inner_folds)
        })
        .collect()
}

/// One isoline of n·v, while it is turned into curves.
struct SmoothContour<'a> {
    mesh: &'a Mesh,
    view: &'a ObjectView,
    isoline: &'a Isoline,
    /// The position of each crossing.
    positions: Vec<Vec3>,
}

/// The part of a contour that lies in one face.
#[derive(Clone, Copy)]
struct ContourSegment {
    /// The index of the crossing at which the segment starts.
    start: usize,
    fold: FoldKind,
}

impl<'a> SmoothContour<'a> {
    fn new(mesh: &'a Mesh, view: &'a ObjectView, isoline: &'a Isoline) -> Self {
        let positions = isoline
            .crossings
            .iter()
            .map(|crossing| crossing.position(mesh))
            .collect();
        Self {
            mesh,
            view,
            isoline,
            positions,
        }
    }

    /// The face of the segment that starts at a crossing.
    fn face(&self, start: usize) -> Face {
        self.isoline.crossings[start].edge.face()
    }

    /// Makes a curve of each run of segments between two cusps. At a cusp, an outer fold turns into
    /// an inner one.
    fn split_at_cusps(&self, keep_inner_folds: bool) -> Vec<MeshCurve> {
        let mut segments = self.segments();
        let mut closed = false;
        if self.isoline.closed {
            // The loop was entered at an arbitrary place. Starting at a cusp keeps every run whole.
            match segments
                .iter()
                .rposition(|segment| segment.fold != segments[0].fold)
            {
                Some(before_cusp) => segments.rotate_left(before_cusp + 1),
                None => closed = true,
            }
        }
        let to_curve = |run: &[ContourSegment]| match run[0].fold {
            FoldKind::Outer => Some(self.outer_fold(run, closed)),
            _ if keep_inner_folds => Some(self.inner_fold(run, closed)),
            _ => None,
        };
        let runs = segments.chunk_by(|a, b| a.fold == b.fold);
        if segments.len() < MIN_PARALLEL_SEGMENTS {
            runs.filter_map(to_curve).collect()
        } else {
            let runs: Vec<_> = runs.collect();
            runs.into_par_iter().filter_map(to_curve).collect()
        }
    }

    /// The segments that have a length, each classified as an outer or an inner fold.
    fn segments(&self) -> Vec<ContourSegment> {
        let mut segments = Vec::with_capacity(self.positions.len());
        for (start, pair) in self.positions.windows(2).enumerate() {
            let from = pair[0];
            let to = pair[1];
            if from.distance_squared(to) >= f32::EPSILON * f32::EPSILON {
                // With g = n·v, ∇g points to the left of the isoline. On an outer fold ∇g·v ≥ 0.
                let left = self
                    .mesh
                    .topology
                    .area_vector(self.face(start))
                    .cross(to - from);
                let is_outer = left.dot(self.view.vector_to_eye(from)) >= 0.0;
                let fold = if is_outer {
                    FoldKind::Outer
                } else {
                    FoldKind::Inner
                };
                segments.push(ContourSegment { start, fold });
            }
        }
        segments
    }

    /// The curve along a run of outer segments, lifted to the outline of the polygons.
    fn outer_fold(&self, run: &[ContourSegment], closed: bool) -> MeshCurve {
        let contour_point = |index: usize| {
            ContourPoint::new(
                self.mesh,
                self.isoline.crossings[index],
                self.positions[index],
                self.view,
            )
        };
        let mut points = Vec::with_capacity(run.len() + 1);
        let mut from = contour_point(run[0].start);
        for segment in run {
            let to = contour_point(segment.start + 1);
            let face = self.face(segment.start);
            points.push((from.lifted, MeshPrimitive::Face(face)));
            lift_segment_interior(self.mesh, face, [&from, &to], self.view, |position| {
                points.push((position, MeshPrimitive::Face(face)));
            });
            from = to;
        }
        let last_face = self.face(run[run.len() - 1].start);
        points.push((from.lifted, MeshPrimitive::Face(last_face)));
        MeshCurve::new(points, closed, FoldKind::Outer)
    }

    /// The curve along a run of inner segments. It runs against the isoline, so that it too has the
    /// surface on its left.
    fn inner_fold(&self, run: &[ContourSegment], closed: bool) -> MeshCurve {
        let mut points = Vec::with_capacity(run.len() + 1);
        for segment in run.iter().rev() {
            let site = MeshPrimitive::Face(self.face(segment.start));
            points.push((self.positions[segment.start + 1], site));
        }
        let first = run[0].start;
        points.push((self.positions[first], MeshPrimitive::Face(self.face(first))));
        MeshCurve::new(points, closed, FoldKind::Inner)
    }
}
