//! From a posed mesh to the long visible paths of its silhouettes, creases, borders and polylines.

mod crest;
mod extract;
mod grid;
pub mod isoline;
mod join;
mod path;
mod visibility;

use rayon::prelude::*;

pub use grid::{Nearby, SegmentGrid};
pub use path::Path;
#[cfg(test)]
pub use path::PathPoint;
pub use visibility::{Occluders, Posed, largest_stretch};

use crate::screen::Eye;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LineKind {
    Silhouette,
    Crease,
    Border,
    Polyline,
}

impl LineKind {
    /// Whether the line stays on the same place of the surface when the view changes.
    pub fn is_static(self) -> bool {
        self != Self::Silhouette
    }
}

/// Which lines to find.
#[derive(Clone, Copy)]
pub struct Query {
    /// An index into the occluders.
    pub object: usize,
    pub kind: LineKind,
    /// If not, a crease between a front and a back face counts as a silhouette.
    pub creases_drawn: bool,
}

pub fn visible_paths(occluders: &Occluders, eye: &Eye, query: Query) -> Vec<Path> {
    let posed = &occluders.objects[query.object];
    let view = eye.seeing(posed.scene_from_mesh);
    let curves = match query.kind {
        LineKind::Silhouette if query.creases_drawn => extract::smooth_contours(&posed.mesh, &view),
        LineKind::Silhouette => {
            let mut curves = extract::smooth_contours(&posed.mesh, &view);
            curves.extend(extract::crease_contours(&posed.mesh, &view));
            curves
        }
        LineKind::Crease => extract::chains(&posed.mesh, &posed.mesh.creases),
        LineKind::Border => extract::chains(&posed.mesh, &posed.mesh.borders),
        LineKind::Polyline => extract::polylines(&posed.mesh),
    };
    if curves.is_empty() {
        return Vec::new();
    }
    let sight = occluders.sight(query.object, eye, view);
    let pieces = curves.par_iter().flat_map_iter(|curve| sight.visible_pieces(curve)).collect();
    join::join(pieces, query.kind)
}

#[cfg(test)]
mod tests;
