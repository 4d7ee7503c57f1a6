//! From a pointer's path in the picture to strokes on a surface (Kalnins §5.2.1).

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use crate::lines::Posed;
use crate::mesh::{Face, Site};
use crate::scene::sketches::{Seen, SketchPoint};
use crate::screen::Eye;

/// Points between the places that are kept.
const STEP: f32 = 3.0;
/// A stroke that gets this many times farther on the surface than on screen has jumped to something behind.
const LARGEST_JUMP: f32 = 12.0;

/// A place in the picture, and the pressure there.
pub type Touch = Vec3;

/// The face that the eye sees at `screen`, the place on it, and its depth past the near plane.
fn hit(posed: &Posed, eye: &Eye, screen: Vec2) -> Option<(Face, Vec3, f32)> {
    let (mesh_from_scene, [start, step]) = (posed.scene_from_mesh.inverse(), eye.ray_through(screen));
    let (start, step) = (mesh_from_scene.transform_point3(start), mesh_from_scene.transform_vector3(step));
    posed.mesh.first_hit(start, step, 0.0).map(|(face, depth)| (face, start + depth * step, depth))
}

/// The index of the object that the eye sees at `screen`, and the place there on its mesh at rest, in the mesh's units.
pub fn pick<'a>(objects: impl Iterator<Item = &'a Posed>, eye: &Eye, screen: Vec2) -> Option<(usize, DVec3)> {
    let hits =
        objects.enumerate().filter_map(|(index, posed)| Some((index, posed, hit(posed, eye, screen)?)));
    hits.min_by(|a, b| a.2.2.total_cmp(&b.2.2))
        .map(|(index, posed, (face, position, _))| (index, at_rest(posed, face, position)))
}

fn at_rest(Posed { mesh, .. }: &Posed, face: Face, position: Vec3) -> DVec3 {
    mesh.fit.unfit().transform_point3(mesh.rest().position(mesh.locate(Site::Face(face), position)).into())
}

pub fn seen(posed: &Posed, eye: &Eye) -> Seen {
    let (focus, fit) = (eye.seeing(posed.scene_from_mesh).eye.as_dvec4(), posed.mesh.fit);
    let scale = f64::from(eye.apparent_radius(posed.centre(), posed.rest_radius())) / fit.radius;
    Seen { scale, eye: (fit.radius * focus.truncate() + focus.w * fit.centre).extend(focus.w).into() }
}

/// Evenly spaced, and without the jitter of whole pixels.
pub fn smoothed(path: &[Touch]) -> Vec<Touch> {
    let (mut even, mut ahead) = (Vec::new(), 0.0);
    for pair in path.windows(2) {
        let length = pair[0].xy().distance(pair[1].xy());
        while ahead < length {
            even.push(pair[0].lerp(pair[1], ahead / length));
            ahead += STEP;
        }
        ahead -= length;
    }
    even.extend(path.last());
    let inner = even.windows(3).map(|three| (three[0] + 2.0 * three[1] + three[2]) / 4.0);
    even.first()
        .copied()
        .into_iter()
        .chain(inner)
        .chain(path.last().copied().filter(|_| even.len() > 1))
        .collect()
}

/// The parts of `path` that lie on one object.
pub fn strokes(path: &[Touch], posed: &Posed, eye: &Eye) -> Vec<Vec<SketchPoint>> {
    let view = eye.seeing(posed.scene_from_mesh);
    let hits: Vec<_> =
        smoothed(path).into_iter().map(|touch| Some((hit(posed, eye, touch.xy())?, touch.z))).collect();
    let runs = hits.chunk_by(|a, b| {
        a.zip(*b).is_some_and(|(((_, position, a), _), ((.., b), _))| {
            (a - b).abs() < LARGEST_JUMP * STEP * view.project(position).point_size
        })
    });
    // A millionth of the radius is far finer than can be seen, and keeps the file short.
    let unit = 10_f64.powf((6.0 - posed.mesh.fit.radius.log10()).floor());
    let point = |&((face, position, _), pressure): &((Face, Vec3, f32), f32)| {
        ((at_rest(posed, face, position) * unit).round() / unit)
            .extend((f64::from(pressure) * 100.0).round() / 100.0)
            .into()
    };
    runs.filter(|run| run.len() > 1).map(|run| run.iter().flatten().map(point).collect()).collect()
}
