//! From a pointer's path in the picture to strokes on a surface (Kalnins §5.2.1).

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use crate::engine::camera::Eye;
use crate::engine::mesh::{Face, Mesh, Site};
use crate::engine::scene::PosedMesh;
use crate::engine::scene::sketches::{IntendedView, SketchPoint};

/// The most points between the places that are kept, and how far the path between two may stray.
const STEP: f32 = 4.0;
const STRAYING: f32 = 0.15;
/// Smoothing moves no place by more than this many pixels, so corners stay.
const SMOOTHING_REACH: f32 = 0.6;
const SMOOTHING_PASSES: usize = 48;
/// A stroke that gets this many times farther on the surface than on screen has jumped to something behind.
const LARGEST_JUMP: f32 = 9.0;

/// A place in the picture, and the pressure there.
pub type Touch = Vec3;

/// The face that the eye sees at `screen`, the place on it, and its depth past the near plane.
fn hit(posed: &PosedMesh, eye: &Eye, screen: Vec2) -> Option<(Face, Vec3, f32)> {
    let (mesh_from_scene, [start, step]) =
        (posed.scene_from_mesh.inverse(), eye.ray_through(screen));
    let (start, step) = (
        mesh_from_scene.transform_point3(start),
        mesh_from_scene.transform_vector3(step),
    );
    posed
        .mesh
        .first_hit(start, step, 0.0)
        .map(|(face, depth)| (face, start + depth * step, depth))
}

/// The index of the object that the eye sees at `screen`, and the place there in its pose.
pub fn pick<'a>(
    objects: impl Iterator<Item = &'a PosedMesh>,
    eye: &Eye,
    screen: Vec2,
) -> Option<(usize, Vec3)> {
    let hits = objects
        .enumerate()
        .filter_map(|(index, posed)| Some((index, hit(posed, eye, screen)?)));
    hits.min_by(|a, b| a.1.2.total_cmp(&b.1.2))
        .map(|(index, (_, position, _))| (index, position))
}

/// In the mesh's own units. A millionth of the radius is far finer than can be seen, and keeps the file short.
pub fn rounded_place(mesh: &Mesh, position: Vec3) -> DVec3 {
    let unit = 10_f64.powf((6.0 - mesh.fit.radius.log10()).floor());
    (mesh.fit.unfit().transform_point3(position.into()) * unit).round() / unit
}

pub fn seen(posed: &PosedMesh, eye: &Eye) -> IntendedView {
    let (focus, fit) = (
        eye.seeing(posed.scene_from_mesh).eye.as_dvec4(),
        posed.mesh.fit,
    );
    let scale = f64::from(eye.apparent_radius(posed.centre(), posed.rest_radius())) / fit.radius;
    IntendedView {
        scale,
        eye: (fit.radius * focus.truncate() + focus.w * fit.centre)
            .extend(focus.w)
            .into(),
    }
}

/// Without the jitter of whole pixels, each of which is `pixel` points wide.
pub fn smoothed(path: &[Touch], pixel: f32) -> Vec<Touch> {
    let mut raw: Vec<Touch> = path.first().copied().into_iter().collect();
    for pair in path.windows(2) {
        let steps = (pair[0].xy().distance(pair[1].xy()) / pixel.min(STEP / 3.0)).ceil();
        raw.extend((1..=steps as usize).map(|step| pair[0].lerp(pair[1], step as f32 / steps)));
    }
    let mut smooth = raw.clone();
    for _ in 0..SMOOTHING_PASSES {
        let before = smooth.clone();
        for (i, three) in before.windows(3).enumerate() {
            let (mean, own) = (
                (three[0] + 2.0 * three[1] + three[2]) / 4.0,
                raw[i + 1].xy(),
            );
            smooth[i + 1] =
                (own + (mean.xy() - own).clamp_length_max(SMOOTHING_REACH * pixel)).extend(mean.z);
        }
    }
    thinned(&smooth)
}

pub fn distance_to_segment(place: Vec2, [start, end]: [Vec2; 2]) -> f32 {
    let share = (place - start).dot(end - start) / start.distance_squared(end).max(f32::EPSILON);
    place.distance(start.lerp(end, share.clamp(0.0, 1.0)))
}

/// Leaves out the places that a straight step stands for.
fn thinned(path: &[Touch]) -> Vec<Touch> {
    let (mut kept, mut from) = (Vec::from_iter(path.first().copied()), 0);
    while from + 1 < path.len() {
        let is_straight = |to: &usize| {
            let (start, end) = (path[from].xy(), path[*to].xy());
            let strays = |touch: &Touch| distance_to_segment(touch.xy(), [start, end]) > STRAYING;
            start.distance(end) <= STEP && !path[from..*to].iter().any(strays)
        };
        from = (from + 2..path.len())
            .take_while(is_straight)
            .last()
            .unwrap_or(from + 1);
        kept.push(path[from]);
    }
    kept
}

/// The parts of `path`, which has been smoothed, that lie on one object.
pub fn strokes(path: &[Touch], posed: &PosedMesh, eye: &Eye) -> Vec<Vec<SketchPoint>> {
    let (view, mesh) = (eye.seeing(posed.scene_from_mesh), &posed.mesh);
    let hits: Vec<_> = path
        .iter()
        .map(|touch| Some((hit(posed, eye, touch.xy())?, touch.z)))
        .collect();
    let runs = hits.chunk_by(|a, b| {
        a.zip(*b)
            .is_some_and(|(((_, position, a), _), ((.., b), _))| {
                (a - b).abs() < LARGEST_JUMP * STEP * view.project(position).point_size
            })
    });
    let point = |&((face, position, _), pressure): &((Face, Vec3, f32), f32)| {
        let at_rest = mesh
            .rest()
            .position(mesh.locate(Site::Face(face), position));
        rounded_place(mesh, at_rest)
            .extend((f64::from(pressure) * 100.0).round() / 100.0)
            .into()
    };
    runs.filter(|run| run.len() > 1)
        .map(|run| run.iter().flatten().map(point).collect())
        .collect()
}
