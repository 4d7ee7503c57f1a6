//! Gives each object the mesh of its pose, and deforms none whose shape has not changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use crate::lines::Posed;
use crate::look::Name;
use crate::mesh::Mesh;
use crate::scene::{Body, Bounds, Object, Scene, Shaping, Tableau};

/// The deformed meshes of one frame, by object, each with what it was made of.
#[derive(Clone, Default)]
pub struct Shapes(BTreeMap<Name, Arc<Shape>>);

struct Shape {
    body: Arc<Body>,
    shaping: Shaping,
    mesh: Arc<Mesh>,
}

impl Shapes {
    pub fn triangles(&self) -> usize {
        self.0.values().map(|shape| shape.mesh.topology.corners.len()).sum()
    }
}

/// Leaves out the objects that are scaled to nothing.
pub fn pose<'a>(
    scene: &'a Scene,
    tableau: &Tableau,
    bounds: Bounds,
    previous: &Shapes,
) -> (Vec<(&'a Object, Posed)>, Shapes) {
    let pose = |object: &'a Object| {
        let (pose, body) = (&tableau.poses[object.place.0][object.place.1], &object.part().body);
        let scene_from_mesh = bounds.fitting(pose.world_from_mesh)?;
        let known = previous.0.get(&object.name);
        let known = known.filter(|shape| Arc::ptr_eq(&shape.body, body) && shape.shaping == pose.shaping);
        let shape = known.cloned().unwrap_or_else(|| {
            Arc::new(Shape {
                body: body.clone(),
                mesh: body.shaped(&pose.shaping),
                shaping: pose.shaping.clone(),
            })
        });
        Some(((object, Posed { mesh: shape.mesh.clone(), scene_from_mesh }), (object.name.clone(), shape)))
    };
    let (posed, mut shapes): (_, BTreeMap<Name, Arc<Shape>>) =
        scene.objects.par_iter().filter_map(pose).unzip();
    shapes.retain(|_, shape| shape.mesh.is_deformed());
    (posed, Shapes(shapes))
}
