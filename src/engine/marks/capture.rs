//! Turns a pointer's path in the picture into strokes on a surface, by ray casting (Kalnins
//! §5.2.1).

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use crate::base::polyline::distance_to_segment;
use crate::engine::camera::Eye;
use crate::engine::mesh::{Face, Mesh, MeshPrimitive};
use crate::engine::scene::PosedMesh;
use crate::engine::scene::sketches::{IntendedView, SketchPoint};

/// The longest segment of a simplified path, and how far the path may stray from a segment.
const MAX_SEGMENT_PT: f32 = 4.0;
const MAX_DEVIATION_PT: f32 = 0.15;
/// Smoothing moves no sample by more than this, so corners stay.
const MAX_SMOOTHING_PX: f32 = 0.6;
const SMOOTHING_PASSES: usize = 48;
/// A stroke whose depth changes by this many segment lengths has jumped to something behind.
const MAX_DEPTH_JUMP: f32 = 9.0;

/// A sample of the pointer: its position in the picture, in points, and the pressure in `z`.
pub type PointerSample = Vec3;

/// Where a ray from the eye first meets an object.
#[derive(Clone, Copy)]
struct PickHit {
    face: Face,
    /// In the posed mesh's space.
    position: Vec3,
    /// The depth past the near plane.
    depth: f32,
    is_opaque: bool,
}

/// The first opaque face that the eye sees at `screen`, or else the first glass or soft sheet.
fn cast_ray(posed: &PosedMesh, eye: &Eye, screen: Vec2) -> Option<PickHit> {
    let mesh_from_scene = posed.scene_from_mesh.inverse();
    let [origin, direction] = eye.ray_through(screen);
    let origin = mesh_from_scene.transform_point3(origin);
    let direction = mesh_from_scene.transform_vector3(direction);
    let hides = |face, _| posed.hides(face, -direction);
    let is_seen = |face, _| posed.is_seen(face, -direction);
    let mut hit = posed.mesh.closest_hit_where(origin, direction, hides);
    let is_opaque = hit.is_some();
    if !is_opaque && !posed.materials.are_all_opaque() {
        hit = posed.mesh.closest_hit_where(origin, direction, is_seen);
    }
    let (face, depth) = hit?;
    Some(PickHit {
        face,
        position: origin + depth * direction,
        depth,
        is_opaque,
    })
}

/// The index of the object that the eye sees at `screen`, and the position there on its posed mesh.
/// Glass is only picked where nothing opaque is behind it.
pub fn pick<'a>(
    objects: impl Iterator<Item = &'a PosedMesh>,
    eye: &Eye,
    screen: Vec2,
) -> Option<(usize, Vec3)> {
    let (index, nearest) = objects
        .enumerate()
        .filter_map(|(index, posed)| Some((index, cast_ray(posed, eye, screen)?)))
        .min_by(|(_, a), (_, b)| {
            b.is_opaque
                .cmp(&a.is_opaque)
                .then(a.depth.total_cmp(&b.depth))
        })?;
    Some((index, nearest.position))
}

/// A position as a sketch stores it: in the model's own units, rounded to about a millionth of the
/// radius. That is far finer than can be seen, and keeps the file short.
pub(super) fn stored_position(mesh: &Mesh, position: Vec3) -> DVec3 {
    let scale = 10_f64.powf((6.0 - mesh.source_sphere.radius.log10()).floor());
    let in_model = mesh
        .source_sphere
        .world_from_unit()
        .transform_point3(position.into());
    (in_model * scale).round() / scale
}

/// How `eye` sees an object, in the model's own units, as a sketch stores it.
pub fn intended_view(posed: &PosedMesh, eye: &Eye) -> IntendedView {
    let fit = posed.mesh.source_sphere;
    let in_mesh = eye.object_view(posed.scene_from_mesh).eye.as_dvec4();
    let in_model = fit.radius * in_mesh.truncate() + in_mesh.w * fit.centre;
    let radius_pt = eye.apparent_radius(posed.centre(), posed.rest_radius());
    IntendedView {
        scale: f64::from(radius_pt) / fit.radius,
        eye: in_model.extend(in_mesh.w).into(),
    }
}

/// Removes the stair steps of whole pixels from a path, and simplifies it. A pixel is `pixel_pt`
/// wide.
pub fn smoothed(path: &[PointerSample], pixel_pt: f32) -> Vec<PointerSample> {
    let raw = subdivided(path, pixel_pt.min(MAX_SEGMENT_PT / 3.0));
    let max_shift = MAX_SMOOTHING_PX * pixel_pt;
    let mut smooth = raw.clone();
    for _ in 0..SMOOTHING_PASSES {
        let before = smooth.clone();
        for i in 1..before.len().saturating_sub(1) {
            let mean = (before[i - 1] + 2.0 * before[i] + before[i + 1]) / 4.0;
            let original = raw[i].xy();
            let shift = (mean.xy() - original).clamp_length_max(max_shift);
            smooth[i] = (original + shift).extend(mean.z);
        }
    }
    simplified(&smooth)
}

/// The path with samples at most `step_pt` apart.
fn subdivided(path: &[PointerSample], step_pt: f32) -> Vec<PointerSample> {
    let mut samples = Vec::from_iter(path.first().copied());
    for pair in path.windows(2) {
        let steps = (pair[0].xy().distance(pair[1].xy()) / step_pt).ceil();
        for step in 1..=steps as usize {
            samples.push(pair[0].lerp(pair[1], step as f32 / steps));
        }
    }
    samples
}

/// Greedily leaves out the samples that a short straight segment can stand for.
fn simplified(path: &[PointerSample]) -> Vec<PointerSample> {
    let is_straight = |from: usize, to: usize| {
        let ends = [path[from].xy(), path[to].xy()];
        let strays =
            |touch: &PointerSample| distance_to_segment(touch.xy(), ends) > MAX_DEVIATION_PT;
        ends[0].distance(ends[1]) <= MAX_SEGMENT_PT && !path[from..to].iter().any(strays)
    };
    let mut kept = Vec::from_iter(path.first().copied());
    let mut from = 0;
    while from + 1 < path.len() {
        let mut to = from + 1;
        while to + 1 < path.len() && is_straight(from, to + 1) {
            to += 1;
        }
        kept.push(path[to]);
        from = to;
    }
    kept
}

/// Projects a smoothed path onto one object. The path breaks where it leaves the object or jumps in
/// depth.
pub fn project_onto_surface(
    path: &[PointerSample],
    posed: &PosedMesh,
    eye: &Eye,
) -> Vec<Vec<SketchPoint>> {
    let view = eye.object_view(posed.scene_from_mesh);
    let mesh = &posed.mesh;
    let is_continuous = |from: PickHit, to: PickHit| {
        let point_size = view.project(from.position).point_size;
        (from.depth - to.depth).abs() < MAX_DEPTH_JUMP * MAX_SEGMENT_PT * point_size
    };
    let stored_point = |hit: PickHit, pressure: f32| -> SketchPoint {
        let on_face = mesh.locate(MeshPrimitive::Face(hit.face), hit.position);
        let position = stored_position(mesh, mesh.rest().position(on_face));
        let pressure = (f64::from(pressure) * 100.0).round() / 100.0;
        position.extend(pressure).into()
    };

    let mut strokes: Vec<Vec<SketchPoint>> = Vec::new();
    let mut previous = None;
    for touch in path {
        let hit = cast_ray(posed, eye, touch.xy());
        if let Some(hit) = hit {
            let point = stored_point(hit, touch.z);
            let continues = previous.is_some_and(|previous| is_continuous(previous, hit));
            match strokes.last_mut() {
                Some(stroke) if continues => stroke.push(point),
                _ => strokes.push(vec![point]),
            }
        }
        previous = hit;
    }
    strokes.retain(|stroke| stroke.len() > 1);
    strokes
}
