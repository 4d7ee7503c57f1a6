//! Intersection lines: where an object passes through another, or through itself.

use std::convert::identity;

use super::curve::{FoldKind, MeshCurve, link_cuts};
use crate::engine::scene::Occluders;

/// The intersection curves that `object` draws, in its mesh's space.
///
/// If two objects both draw intersections, the one with the lower index draws the line between
/// them.
pub fn curves(occluders: &Occluders, object: usize) -> Vec<MeshCurve> {
    let own = &occluders.objects[object];
    let own_sphere = occluders.spheres[object];
    let self_intersections = link_cuts(own.mesh.self_intersections(), identity);

    let mut curves = Vec::new();
    for (index, other) in occluders.objects.iter().enumerate() {
        let owns_line = index > object || !occluders.roles[index].draws_intersections;
        if owns_line && occluders.spheres[index].overlaps(own_sphere) {
            let own_from_other = own.scene_from_mesh.inverse() * other.scene_from_mesh;
            let cuts = own.mesh.intersections(&other.mesh, own_from_other);
            curves.extend(link_cuts(&cuts, identity));
        }
    }
    curves.extend(self_intersections);
    for curve in &mut curves {
        curve.fold = FoldKind::Sharp;
    }
    curves
}
