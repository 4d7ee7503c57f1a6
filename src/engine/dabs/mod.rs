//! Places the dabs of paint: on the surfaces, and on the sky.
//!
//! A dab's centre is a point of a [`Lattice`] that is projected onto the mesh at rest, along each axis that the
//! surface faces. So it follows a deformation, stays put on a shape that is remeshed, and needs no memory of
//! earlier frames. The renderer finds which dabs are hidden, and what colour each takes.

mod lattice;
mod sampler;
#[cfg(test)]
mod tests;

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use glam::{Vec3, vec3};
use rayon::prelude::*;

use crate::engine::camera::Eye;
use crate::engine::drawing::Surface;
use crate::engine::drawing::media::{Dab, DabKind, Painting};
use crate::engine::look::{PaintStyle, Technique};
use crate::engine::mesh::{Face, MeshPrimitive};
use lattice::Lattice;
use sampler::{DabLayer, DabLayers, DabSampler, PaintedTriangle};

/// No more surfaces get dabs once there are this many. A full picture has about a tenth of it.
const MAX_DABS: usize = 600_000;
const FACES_PER_TASK: usize = 2048;
/// The limit is checked after each wave of this many tasks, so it cuts at the same place on any number of threads.
const TASKS_PER_WAVE: usize = 16;
/// Finer dabs would be too many, and too small to read as strokes. In points.
const MIN_SPACING: f32 = 4.0;

/// The layers of dabs that a style needs.
fn layers_of(style: &PaintStyle, style_index: usize) -> Vec<DabLayers> {
    use DabKind::*;
    // Each spacing is a multiple of the style's size.
    let (mut scattered, regular): (Vec<_>, Vec<_>) = match style.technique {
        Technique::Plain => Default::default(),
        Technique::Wash => (vec![(BroadNoise, 4.5), (FineNoise, 1.1)], Vec::new()),
        Technique::Oil | Technique::Gouache => (
            vec![(BroadStroke, 1.0), (MediumStroke, 0.48), (FineStroke, 0.22)],
            Vec::new(),
        ),
        Technique::Halftone => (Vec::new(), vec![(Dot, 0.25)]),
        Technique::Dither => (Vec::new(), vec![(Dot, 0.15)]),
    };
    if style.smudge > 0.0 {
        scattered.push((Smudge, 1.2));
    }
    let layer = |(kind, factor): (DabKind, f32)| DabLayer {
        kind,
        spacing: (factor * style.size).max(MIN_SPACING),
    };
    [(Lattice::Scattered, scattered), (Lattice::Regular, regular)]
        .into_iter()
        .filter(|(_, layers)| !layers.is_empty())
        .map(|(lattice, layers)| DabLayers {
            lattice,
            style_index,
            layers: layers.into_iter().map(layer).collect(),
        })
        .collect()
}

/// The dabs that `eye` may see on `surfaces` and on the sky, in the order of drawing.
pub fn place(painting: &Painting, surfaces: &[&Surface], eye: &Eye) -> Vec<Dab> {
    let styles = painting.styles.iter().enumerate();
    let layers: Vec<_> = styles
        .map(|(index, style)| layers_of(style, index))
        .collect();
    let has_dabs = |surface: &&Surface| {
        let patches = surface.posed.mesh.patch_indices();
        let mut indices = patches.filter_map(|patch| surface.paint(patch).style_index);
        indices.any(|index| !layers[index].is_empty())
    };
    let mut tasks = Vec::new();
    for surface in surfaces.iter().copied().filter(has_dabs) {
        let face_count = surface.posed.mesh.topology.corners.len();
        for first in (0..face_count).step_by(FACES_PER_TASK) {
            tasks.push((surface, first..face_count.min(first + FACES_PER_TASK)));
        }
    }

    let place_task = |(surface, faces): &(&Surface, std::ops::Range<usize>)| {
        on_faces(
            surface,
            faces.clone().map(|face| Face(face as u32)),
            &layers,
            eye,
        )
    };
    let mut dabs: Vec<Dab> = Vec::new();
    for wave in tasks.chunks(TASKS_PER_WAVE) {
        if dabs.len() > MAX_DABS {
            break;
        }
        dabs.par_extend(wave.par_iter().flat_map_iter(place_task));
    }
    if let Some(index) = painting.page_style {
        dabs.extend(on_sky(&layers[index], eye));
    }
    // An order by depth would change from frame to frame, and make overlapping dabs pop.
    dabs.par_sort_by_key(|dab| (dab.kind, dab.distance > 0.0, dab.seed));
    dabs
}

fn on_faces(
    surface: &Surface,
    faces: impl Iterator<Item = Face>,
    layers: &[Vec<DabLayers>],
    eye: &Eye,
) -> Vec<Dab> {
    let posed = &surface.posed;
    let mesh = &posed.mesh;
    let mut sampler = DabSampler::new(eye, FixedState::default().hash_one(&surface.object));
    sampler.follows_edges = !mesh.is_transient();
    if !posed.shows_inside(eye) {
        sampler.front_sign = posed.scene_from_mesh.matrix3.determinant().signum();
    }
    for face in faces {
        let patch = mesh.patch_at(MeshPrimitive::Face(face)).unwrap_or_default();
        let Some(index) = surface.paint(patch).style_index else {
            continue;
        };
        if !posed.materials.of_patch(patch).is_opaque() || sampler.dabs.len() > MAX_DABS {
            continue;
        }
        let triangle = PaintedTriangle {
            scene: mesh
                .topology
                .triangle(face)
                .map(|corner| posed.scene_from_mesh.transform_point3(corner)),
            rest: mesh
                .rest()
                .topology
                .triangle(face)
                .map(|corner| corner.as_dvec3()),
        };
        for layers in &layers[index] {
            sampler.add_triangle(triangle, layers);
        }
    }
    sampler.dabs
}

/// The sky is a cube around the eye, so its dabs keep their directions. An orthographic view has no directions, so
/// there it is a square that moves with the eye.
fn on_sky(layers: &[DabLayers], eye: &Eye) -> Vec<Dab> {
    /// In radii. It only has to lie beyond the near plane.
    const DISTANCE: f32 = 1000.0;
    let square = [
        vec3(-1.0, -1.0, 0.0),
        vec3(1.0, -1.0, 0.0),
        vec3(1.0, 1.0, 0.0),
        vec3(-1.0, 1.0, 0.0),
    ];
    // For each side, its corners in the scene and at rest.
    let mut sides = Vec::new();
    if eye.is_orthographic() {
        let depth = eye.scene_from_eye.inverse().translation.z;
        let rest = square.map(|corner| corner * eye.point_size(1.0) * eye.extent.max_element());
        sides.push((
            rest.map(|corner| eye.scene_from_eye.transform_point3(corner.with_z(depth))),
            rest,
        ));
    } else {
        for side in 0..6 {
            let [right, up, forward] = [0, 1, 2].map(|turn| Vec3::AXES[(side + turn) % 3]);
            let centre = if side < 3 { forward } else { -forward };
            let rest = square.map(|corner| centre + corner.x * right + corner.y * up);
            sides.push((rest.map(|corner| eye.position() + DISTANCE * corner), rest));
        }
    }

    let mut sampler = DabSampler::new(eye, 0);
    for (scene, rest) in sides {
        for corners in [[0, 1, 2], [0, 2, 3]] {
            let triangle = PaintedTriangle {
                scene: corners.map(|index| scene[index]),
                rest: corners.map(|index| rest[index].as_dvec3()),
            };
            for layers in layers {
                sampler.add_triangle(triangle, layers);
            }
        }
    }
    for dab in &mut sampler.dabs {
        dab.distance = 0.0;
    }
    sampler.dabs
}
