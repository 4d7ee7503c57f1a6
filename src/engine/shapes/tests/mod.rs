//! Shapes are tested from script text, against answers that geometry gives.

mod coherence;
mod crowds;
mod lines;
mod meshes;
mod refusals;

use glam::DVec3;

use crate::engine::mesh::{Face, Mesh};
use crate::session::{Inputs, Session};
use crate::testing::*;

/// What is known of the mesh of a shape, in the shape's units.
struct Measures {
    volume: f64,
    area: f64,
    is_closed: bool,
    components: usize,
    /// The holes through a closed mesh, summed over its components.
    genus: i64,
    bounds: [DVec3; 2],
}

fn positions(mesh: &Mesh) -> Vec<DVec3> {
    let sphere = mesh.source_sphere;
    let unit = mesh.topology.positions.iter();
    unit.map(|it| sphere.centre + sphere.radius * it.as_dvec3())
        .collect()
}

fn measure(shape: &str) -> Measures {
    let show = show(&format!("add(\"s\", {shape})"));
    let mesh = show.scene.objects[0].part().mesh.rest();
    let topology = &mesh.topology;
    let positions = positions(mesh);
    let triangle = |face: Face| topology.corners[face.0 as usize].map(|it| positions[it as usize]);
    let triangles: Vec<[DVec3; 3]> = topology.faces().map(triangle).collect();
    let used: std::collections::BTreeSet<&u32> = topology.corners.iter().flatten().collect();
    let components = mesh.components.groups.count;
    // V − E + F = 2 (components − genus), and a closed mesh has E = 3F / 2.
    let euler = used.len() as i64 - triangles.len() as i64 / 2;
    let grow = |[low, high]: [DVec3; 2], &it: &DVec3| [low.min(it), high.max(it)];
    Measures {
        volume: triangles
            .iter()
            .map(|[a, b, c]| a.dot(b.cross(*c)) / 6.0)
            .sum(),
        area: triangles
            .iter()
            .map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0)
            .sum(),
        is_closed: topology.is_closed(),
        components,
        genus: components as i64 - euler / 2,
        bounds: positions.iter().fold([DVec3::MAX, DVec3::MIN], grow),
    }
}

/// The first error that `code` gives.
fn error_of(code: &str) -> String {
    let mut session = Session::new(Inputs {
        files: Vec::new(),
        code: vec![format!("{BARE}{code}")],
    });
    let Err(errors) = session.start() else {
        panic!("{code} was accepted");
    };
    errors[0].to_string()
}
