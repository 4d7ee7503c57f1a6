//! Gives each object the mesh of its pose. It deforms none whose shape has not changed, and adjacent copies share a mesh.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Vec4};
use rayon::prelude::*;

use super::Request;
use crate::engine::camera::Eye;
use crate::engine::look::Name;
use crate::engine::mesh::Mesh;
use crate::engine::scene::{Body, DeformState, Object, PosedMesh, PosedScene, Scene};

/// A shaper looks for so many contours of one shape. Those of further copies are left to the CPU.
const MOST_CONTOURS: usize = 8;

/// The deformed meshes of one frame, by object, each with what it was made of.
#[derive(Clone, Default)]
pub struct Shapes {
    by_object: BTreeMap<Name, Arc<Shape>>,
    /// The triangles that this frame has deformed, in meshes that suit a shaper.
    pub load: usize,
}

struct Shape {
    body: Arc<Body>,
    shaping: DeformState,
    mesh: Arc<Mesh>,
}

struct Placing<'a> {
    object: &'a Object,
    shaping: &'a DeformState,
    scene_from_mesh: Affine3A,
}

impl Shapes {
    pub fn triangles(&self) -> usize {
        self.by_object
            .values()
            .map(|shape| shape.mesh.topology.corners.len())
            .sum()
    }
}

impl Placing<'_> {
    fn has_shape(&self, body: &Arc<Body>, shaping: &DeformState) -> bool {
        Arc::ptr_eq(&self.object.part().body, body) && self.shaping == shaping
    }
}

/// Leaves out the objects that are scaled to nothing.
pub fn pose<'a>(
    scene: &'a Scene,
    tableau: &'a PosedScene,
    request: &Request,
    eyes: &[Eye],
    previous: &Shapes,
) -> (Vec<(&'a Object, PosedMesh)>, Shapes) {
    let place = |object: &'a Object| {
        let pose = &tableau.poses[object.place.0][object.place.1];
        Some(Placing {
            object,
            shaping: &pose.shaping,
            scene_from_mesh: request.bounds.fitting(pose.world_from_mesh)?,
        })
    };
    let placings: Vec<Placing> = scene.objects.iter().filter_map(place).collect();
    let runs: Vec<&[Placing]> = placings
        .chunk_by(|first, next| next.has_shape(&first.object.part().body, first.shaping))
        .collect();
    let shape = |copies: &&[Placing]| {
        let known = previous.by_object.get(&copies[0].object.name);
        let known = known.filter(|shape| copies[0].has_shape(&shape.body, &shape.shaping));
        (
            known
                .cloned()
                .unwrap_or_else(|| new_shape(copies, request, eyes).into()),
            known.is_none(),
        )
    };
    let (mut posed, mut shapes) = (Vec::with_capacity(placings.len()), Shapes::default());
    for (copies, (shape, is_new)) in runs.iter().zip(
        runs.par_iter()
            .map(shape)
            .collect::<Vec<(Arc<Shape>, bool)>>(),
    ) {
        let pose = |it: &Placing<'a>| {
            (
                it.object,
                PosedMesh {
                    mesh: shape.mesh.clone(),
                    scene_from_mesh: it.scene_from_mesh,
                },
            )
        };
        posed.extend(copies.iter().map(pose));
        if shape.mesh.is_deformed() {
            shapes.load += if is_new && shape.body.suits_a_shaper() {
                shape.mesh.topology.corners.len()
            } else {
                0
            };
            shapes
                .by_object
                .insert(copies[0].object.name.clone(), shape);
        }
    }
    (posed, shapes)
}

fn new_shape(copies: &[Placing], request: &Request, eyes: &[Eye]) -> Shape {
    let (body, shaping) = (
        copies[0].object.part().body.clone(),
        copies[0].shaping.clone(),
    );
    let shaper = request.shaper.as_deref().filter(|_| body.suits_a_shaper());
    let seen = copies
        .iter()
        .flat_map(|copy| eyes.iter().map(|eye| eye.seeing(copy.scene_from_mesh).eye));
    let eyes: Vec<Vec4> = seen
        .take(if shaper.is_some() { MOST_CONTOURS } else { 0 })
        .collect();
    Shape {
        mesh: body.shaped(shaper, &shaping, &eyes),
        body,
        shaping,
    }
}
