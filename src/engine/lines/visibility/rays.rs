//! Tests a curve against its own smooth surface, by rays from points on the curve to the eye.
//!
//! A smooth contour lies a little over or under the polygons that stand for its surface, so an
//! exact test would lose half of it. These rays forgive the facets near the curve.

use std::cell::{Cell, LazyCell};

use glam::Vec3;

use crate::engine::camera::ObjectView;
use crate::engine::lines::curve::FoldKind;
use crate::engine::lines::path::Path;
use crate::engine::mesh::{Face, MeshPrimitive, OccluderCache};
use crate::engine::scene::PosedMesh;

/// The distance between rays, in points. A thinner fold of the same surface may be missed, but a
/// gap that small is bridged anyway.
pub const RAY_SPACING: f32 = 8.0;
/// The distance to each side over which a line's direction is measured, in points.
const HEADING_RADIUS: f32 = 5.0;
/// Hits nearer than this, in points, are the surface that the curve lies on.
const RAY_EPSILON: f32 = 0.5;
/// A smooth contour lies under its own mesh half of the time, so its rays ignore grazing hits
/// within this many edge lengths.
const SKIP_EDGE_LENGTHS: f32 = 2.0;
/// The limit of that distance on a coarse mesh, in points.
const MAX_SKIP: f32 = 60.0;
/// A ray grazes a face if its cosine to the normal is under this. Only such hits are ignored, so
/// that a thin wall in front of a contour still hides it.
const GRAZING_COSINE: f32 = 0.6;
/// A line that its own mesh hides gets a second ray, this many points to the side. If that ray is
/// clear, the line is on the outline and only a facet's depth under it.
const SIDE_RAY_OFFSET: f32 = 1.4;
/// A contour gets the second ray only if all that hides it is within this many points.
const MAX_FACET_DISTANCE: f32 = 80.0;
/// An inner fold is tested from this many edge lengths inside the surface.
const INNER_FOLD_OFFSET: f32 = 0.2;

/// Whether the connected component that `path` lies on leaves the point at `s` in sight.
pub fn clears_own_surface(
    posed: &PosedMesh,
    view: &ObjectView,
    path: &Path,
    s: f32,
    fold: FoldKind,
    cache: &OccluderCache,
) -> bool {
    let mesh = &posed.mesh;
    let topology = &mesh.topology;
    let point = path.at(s);
    let Some(own_face) = point.site.and_then(MeshPrimitive::face) else {
        return true;
    };
    let (direction, max_t) = view.ray_to_near_plane(point.position);
    // The length along the ray, in the mesh's space, that is one point long in the scene.
    let point_length =
        point.point_size / posed.scene_from_mesh.transform_vector3(direction).length();
    let is_blocker = |face: Face, t: f32| {
        t > RAY_EPSILON * point_length
            && mesh.components.are_connected(own_face, face)
            && posed.hides(face, direction)
    };
    let is_clear_from =
        |offset: Vec3| !mesh.any_hit(point.position + offset, direction, max_t, is_blocker);
    let edge_length = LazyCell::new(|| topology.mean_edge_length(own_face));
    let max_skip = MAX_SKIP * point_length;

    if fold == FoldKind::Inner {
        let inward = -topology.normal(own_face);
        return is_clear_from(INNER_FOLD_OFFSET * edge_length.min(max_skip) * inward);
    }

    // Each hit is ignored, or hides the point for certain, or leaves it to a side ray.
    let needs_side_ray = Cell::new(false);
    let is_grazed = |face: Face| topology.normal(face).dot(direction).abs() < GRAZING_COSINE;
    let hides_for_certain = |face: Face, t: f32| {
        if !is_blocker(face, t) {
            return false;
        }
        let may_be_facet = if fold == FoldKind::Outer {
            let skip = (SKIP_EDGE_LENGTHS * *edge_length).min(max_skip);
            if t < skip && is_grazed(face) {
                return false;
            }
            // A line that passes behind a distant part gets no side ray, or it would overshoot.
            t < skip.max(MAX_FACET_DISTANCE * point_length)
        } else {
            is_grazed(face)
        };
        needs_side_ray.set(true);
        !may_be_facet
    };
    let ray = [point.position, direction];
    if mesh
        .bvh
        .any_hit(topology, ray, max_t, cache, &hides_for_certain)
    {
        return false;
    }
    if !needs_side_ray.get() {
        return true;
    }

    let is_clear_beside = |side: f32| {
        let screen_offset = side * SIDE_RAY_OFFSET * path.heading(s, HEADING_RADIUS).perp();
        is_clear_from(view.shift(point.position, screen_offset))
    };
    // A contour has its surface on a known side. Any other line may have it on either.
    let outward = view.handedness;
    is_clear_beside(outward) || (fold == FoldKind::Flat && is_clear_beside(-outward))
}
