//! Finds the marks that lie just behind another part, such as those on a rib under a thin skin.
//!
//! A mark floats a few points towards the eye, to clear the bumps of its own surface. That must not
//! lift it through anything else.

use glam::{Vec3, Vec4};

use super::HatchJob;
use crate::engine::camera::ObjectView;
use crate::engine::mesh::Face;
use crate::engine::occlusion::{BinnedItem, ViewTriangle};

/// The ray is this many times as long as the bias, which is measured along the view's axis only.
const RAY_LENGTH_PER_BIAS: f32 = 1.5;
/// Nearer hits, as a fraction of the ray, are surfaces in the mark's own plane. Decals settle those.
const FLUSH_FRACTION: f32 = 2e-3;

/// Whether another connected component, or another object, lies within `bias` in front of a
/// `position` on `face`. The position is in the mesh's space, and the bias in the scene's units.
pub fn is_buried(job: &HatchJob, view: &ObjectView, position: Vec3, face: Face, bias: f32) -> bool {
    let own = job.posed;
    let components = &own.mesh.components;
    let has_other_components = components.groups.count > 1;
    if !has_other_components && job.occluders.objects.len() == 1 {
        return false;
    }
    let start = own.scene_from_mesh.transform_point3(position);
    let to_eye = own
        .scene_from_mesh
        .transform_vector3(view.vector_to_eye(position));
    let step = RAY_LENGTH_PER_BIAS * bias * to_eye.normalize_or_zero();

    let is_own_component =
        |object: usize, hit: Face| object == job.object && components.are_connected(hit, face);
    let is_hit = &mut |index: usize| {
        if index == job.object && !has_other_components {
            return false;
        }
        let other = &job.occluders.objects[index];
        let mesh_from_scene = other.scene_from_mesh.inverse();
        let direction = mesh_from_scene.transform_vector3(step);
        let covers = |hit: Face, t: f32| {
            t > FLUSH_FRACTION && !is_own_component(index, hit) && other.hides(hit, direction)
        };
        other.mesh.any_hit(
            mesh_from_scene.transform_point3(start),
            direction,
            1.0,
            covers,
        )
    };
    let Some(faces) = job.occlusion.faces.as_ref().filter(|it| it.has_bins()) else {
        return job
            .occluders
            .bvh
            .any_near_box([start, start + step], is_hit);
    };

    let to_view = |position: Vec3| {
        faces
            .space
            .view_from_scene
            .transform_point3(position.as_dvec3())
            .as_vec3a()
    };
    let at_mark = to_view(start);
    let at_lifted = to_view(start + step);
    let on_grid = faces.space.project(at_mark).truncate();
    let is_between = |triangle: &ViewTriangle, rounding: f32| {
        let distances = triangle.distances(at_mark);
        let depth = distances.w;
        let approach = depth - triangle.distances(at_lifted).w;
        let least_depth = Vec4::ZERO.with_w(rounding.max(FLUSH_FRACTION * approach));
        distances.cmpge(least_depth).all() & (depth < approach)
    };
    faces.any_at(on_grid, at_mark.z, |candidate| match candidate {
        BinnedItem::Object(index) => is_hit(index),
        BinnedItem::Triangle {
            object,
            triangle,
            rounding,
        } => is_between(triangle, rounding) && !is_own_component(object, triangle.face),
    })
}
