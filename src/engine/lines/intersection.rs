//! Intersection lines: where an object passes through another, or through itself.

use std::convert::identity;

use super::curve::{FoldKind, MeshCurve, link_cuts};
use crate::engine::mesh::FaceSegment;
use crate::engine::scene::Occluders;

/// The intersection curves that `object` draws, in its mesh's space.
///
/// If two objects both draw intersections, the one with the lower index draws the line between
/// them.
pub fn curves(occluders: &Occluders, object: usize) -> Vec<MeshCurve> {
    let owns_line = |other: usize| other > object || !occluders.roles[other].draws_intersections;
    let mut curves = curves_with(occluders, object, owns_line);
    curves.extend(linked(occluders.objects[object].mesh.self_intersections()));
    curves
}

/// The curves along which `object` cuts those other objects for which `is_wanted` holds.
pub fn curves_with(
    occluders: &Occluders,
    object: usize,
    is_wanted: impl Fn(usize) -> bool,
) -> Vec<MeshCurve> {
    let own = &occluders.objects[object];
    let own_sphere = occluders.spheres[object];
    let mut neighbours = Vec::new();
    let mut visit = |other: usize| {
        if is_wanted(other) && occluders.spheres[other].overlaps(own_sphere) {
            neighbours.push(other);
        }
        false
    };
    let corners = [-1.0, 1.0].map(|side| own_sphere.centre + side * own_sphere.radius);
    occluders.bvh.any_near_box(corners, &mut visit);
    neighbours.sort_unstable();

    let mut curves = Vec::new();
    for index in neighbours {
        let other = &occluders.objects[index];
        let own_from_other = own.scene_from_mesh.inverse() * other.scene_from_mesh;
        let cuts = own
            .mesh
            .cached_intersections([object, index], &other.mesh, own_from_other);
        curves.extend(linked(&cuts));
    }
    curves
}

fn linked(cuts: &[FaceSegment]) -> Vec<MeshCurve> {
    let mut curves = link_cuts(cuts, identity);
    for curve in &mut curves {
        curve.fold = FoldKind::Sharp;
    }
    curves
}
