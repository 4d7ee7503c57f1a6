//! From a posed mesh to the long paths of each kind of line, visible and hidden.

mod crest;
mod curve;
mod extract;
mod fixed;
mod grid;
mod ids;
pub mod isoline;
mod join;
mod path;
pub mod shadows;
mod shape;
mod stochastic;
mod visibility;

use rayon::prelude::*;

pub use curve::Curve;
pub use fixed::{Covered, FixedLine};
pub use grid::{Nearby, SegmentGrid};
pub use ids::IdImage;
pub use path::{Path, PathPoint};

use crate::engine::camera::{Eye, ObjectView};
use crate::engine::lighting::Raster;
use crate::engine::look::LineKind;
use crate::engine::mesh::{Face, OccluderCache};
use crate::engine::scene::{Occluders, PosedMesh};
use curve::Lie;

/// Which lines to find.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// An index into the occluders.
    pub object: usize,
    pub kind: LineKind,
    /// If not, a crease between a front and a back face counts as a silhouette.
    pub creases_drawn: bool,
    /// If so, it counts as one anyway where it is visible.
    pub whole_outline: bool,
    pub wants_hidden: bool,
    /// Lowers the thresholds of the lines that curvature gives.
    pub detail: f32,
    /// The outlines of the shadows that fall on the object.
    pub shadows: &'a [Curve],
    /// These stretches are left out where they are visible.
    pub covered: &'a [Covered<'a>],
    /// With these faces of the last frame's silhouettes, the search for them is stochastic.
    pub pool: Option<&'a [Face]>,
    /// Decides visibility in place of rays.
    pub ids: Option<&'a IdImage>,
}

impl Query<'_> {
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
            pool: None,
            ids: None,
        }
    }
}

#[derive(Default)]
pub struct Found {
    pub visible: Vec<Path>,
    pub hidden: Vec<Path>,
}

pub fn find(occluders: &Occluders, eye: &Eye, query: Query) -> Found {
    let view = eye.seeing(occluders.objects[query.object].scene_from_mesh);
    let curves = curves(occluders, &view, query);
    if curves.is_empty() {
        return Found::default();
    }
    let sight = occluders.sight(query.object, eye, view).reading(query.ids);
    let left = query
        .covered
        .iter()
        .any(|it| it.line.kind == query.kind)
        .then(|| fixed::uncovered(&curves, query.kind, query.covered));
    let visible = join::join(
        left.as_ref()
            .unwrap_or(&curves)
            .par_iter()
            .map_init(OccluderCache::default, |hunch, curve| {
                sight.visible_pieces(curve, hunch)
            })
            .flatten_iter()
            .collect(),
        query.kind,
    );
    if !query.wants_hidden {
        return Found {
            visible,
            hidden: Vec::new(),
        };
    }
    let is_drawn_as_crease = |curve: &Curve| {
        query.kind == LineKind::Silhouette && query.creases_drawn && curve.lie == Lie::Flat
    };
    let pieces = curves
        .par_iter()
        .filter(|curve| !is_drawn_as_crease(curve))
        .map_init(OccluderCache::default, |hunch, curve| {
            sight.hidden_pieces(curve, hunch)
        })
        .flatten_iter()
        .collect();
    Found {
        hidden: join::join(join::clear_of(pieces, &visible, query.kind), query.kind),
        visible,
    }
}

/// All of a line that is in view, before any test of visibility, and for each stretch whether it folds away from the eye.
pub fn untested(occluders: &Occluders, eye: &Eye, query: Query) -> Vec<(Path, bool)> {
    let view = eye.seeing(occluders.objects[query.object].scene_from_mesh);
    let (sight, curves) = (
        occluders.sight(query.object, eye, view),
        curves(
            occluders,
            &view,
            Query {
                wants_hidden: true,
                ..query
            },
        ),
    );
    let parts = |curve: &Curve| {
        let is_inner = curve.lie == Lie::InnerFold;
        sight
            .parts_in_view(curve)
            .into_iter()
            .map(move |path| (path, is_inner))
    };
    curves.iter().flat_map(parts).collect()
}

fn curves(occluders: &Occluders, view: &ObjectView, query: Query) -> Vec<Curve> {
    let mesh = &occluders.objects[query.object].mesh;
    match query.kind {
        LineKind::Silhouette => {
            let mut curves = extract::smooth_contours(mesh, view, query.wants_hidden, query.pool);
            if query.whole_outline || !query.creases_drawn {
                curves.extend(extract::crease_contours(mesh, view));
            }
            curves
        }
        LineKind::Crease
        | LineKind::Border
        | LineKind::Patch
        | LineKind::Marked
        | LineKind::Polyline => fixed::curves(mesh, query.kind),
        LineKind::Intersection => intersections(occluders, query.object),
        LineKind::Suggestive => shape::suggestive_contours(mesh, view, query.detail),
        LineKind::Ridge => shape::ridges(mesh, view, 0, query.detail),
        LineKind::Valley => shape::ridges(mesh, view, 1, query.detail),
        LineKind::ApparentRidge => shape::apparent_ridges(mesh, view, query.detail),
        LineKind::Shadow => query.shadows.to_vec(),
    }
}

/// Of two objects that both draw intersections, the first draws the line between them.
fn intersections(
    Occluders {
        objects,
        roles,
        spheres,
    }: &Occluders,
    object: usize,
) -> Vec<Curve> {
    let (own, (centre, radius)) = (&objects[object], spheres[object]);
    let is_ours = |&other: &usize| {
        (other > object || !roles[other].draws_intersections)
            && spheres[other].0.distance(centre) <= spheres[other].1 + radius
    };
    let with = |other: usize| {
        let own_from_other = own.scene_from_mesh.inverse() * objects[other].scene_from_mesh;
        curve::linked(
            &own.mesh.crossings(&objects[other].mesh, own_from_other),
            |strength| strength,
        )
    };
    let within = curve::linked(own.mesh.self_crossings(), |strength| strength);
    (0..objects.len())
        .filter(is_ours)
        .flat_map(with)
        .chain(within)
        .collect()
}

#[cfg(test)]
mod kind_tests;
#[cfg(test)]
mod tests;
