use std::f64::consts::PI;

use glam::{DVec3, Vec3};

use super::*;
use crate::base::random;

fn mesh(name: &str, subdivisions: u32, crease_angle: Option<f32>) -> Mesh {
    Mesh::new(
        built_in::generate(name).unwrap(),
        MeshOptions {
            subdivisions,
            crease_angle,
            ..MeshOptions::default()
        },
    )
}

fn volume(source: &Geometry) -> f64 {
    let corners = source
        .corners
        .iter()
        .map(|corners| corners.map(|vertex| source.positions[vertex as usize]));
    corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
}

#[test]
fn shapes_are_closed_and_have_their_analytic_volume() {
    for name in built_in::NAMES.iter().filter(|&&name| name != "plane") {
        assert!(mesh(name, 0, None).features.borders.is_empty(), "{name}");
        assert!(volume(&built_in::generate(name).unwrap()) > 0.0, "{name}");
    }
    let torus = 2.0 * PI * PI * 0.7 * 0.09;
    for (name, exact) in [
        ("sphere", 4.0 * PI / 3.0),
        ("cube", 8.0),
        ("cylinder", 2.0 * PI),
        ("cone", 2.0 * PI / 3.0),
        ("torus", torus),
    ] {
        assert!(
            (volume(&built_in::generate(name).unwrap()) / exact - 1.0).abs() < 0.01,
            "{name}"
        );
    }
}

#[test]
fn a_gear_is_closed_with_any_number_of_teeth() {
    for teeth in (6..=24).chain([200]) {
        assert!(
            Mesh::new(built_in::gear(teeth), MeshOptions::default())
                .features
                .borders
                .is_empty(),
            "{teeth}"
        );
    }
}

#[test]
fn creases_are_found_and_linked() {
    for (name, chains, closed) in [
        ("cube", 12, 0),
        ("cylinder", 2, 2),
        ("cone", 1, 1),
        ("sphere", 0, 0),
        ("knot", 0, 0),
        ("cactus", 0, 0),
    ] {
        let creases = &mesh(name, 0, None).features.creases;
        assert_eq!(
            (
                creases.len(),
                creases.iter().filter(|chain| chain.closed).count()
            ),
            (chains, closed),
            "{name}"
        );
    }
}

#[test]
fn a_rough_scan_gets_no_creases() {
    let mut rough = built_in::torus(0.7, 0.3, 300, 120);
    for (i, position) in rough
        .positions
        .iter_mut()
        .enumerate()
        .filter(|(i, _)| random::unit(1, *i as u64) < 0.02)
    {
        *position += DVec3::Y * 0.012 * f64::from(random::signed(2, i as u64));
    }
    let mesh = Mesh::new(
        rough,
        MeshOptions {
            subdivisions: 0,
            crease_angle: Some(44.0),
            ..MeshOptions::default()
        },
    );
    let bend = |edge: HalfEdge| {
        mesh.topology.normal(edge.face()).angle_between(
            mesh.topology
                .normal(mesh.topology.twin(edge).unwrap().face()),
        )
    };
    assert!(
        mesh.topology
            .edges()
            .filter(|&edge| bend(edge) > 44f32.to_radians())
            .count()
            > 200
    );
    assert_eq!(mesh.features.creases.len(), 0);
}

#[test]
fn subdivision_keeps_creases_and_smooths_the_rest() {
    let cube = mesh("cube", 2, None);
    assert_eq!(
        (cube.topology.corners.len(), cube.features.creases.len()),
        (12 * 16, 12)
    );
    assert!(
        cube.topology
            .positions
            .iter()
            .all(|p| (p.abs().max_element() * cube.source_sphere.radius as f32 - 1.0).abs() < 1e-5)
    );
    let rounded = mesh("cube", 2, Some(180.0));
    assert!(
        rounded.features.creases.is_empty()
            && rounded.topology.positions.iter().all(|p| p.length() < 0.7)
    );
}

#[test]
fn the_cone_search_finds_exactly_the_faces_that_a_full_one_does() {
    for (name, seed) in ["knot", "teacup", "cone"]
        .into_iter()
        .flat_map(|name| (0..20).map(move |seed| (name, seed)))
    {
        let mesh = mesh(name, 0, None);
        let eye = Vec3::from([0, 1, 2].map(|axis| 3.0 * random::signed(seed, axis)))
            .extend((seed % 2) as f32);
        let is_mixed = |face: &Face| {
            (1..3).contains(
                &face
                    .edges()
                    .iter()
                    .filter(|&&edge| mesh.contour_function(edge, eye) < 0.0)
                    .count(),
            )
        };
        assert_eq!(
            mesh.faces_on_contour(eye),
            mesh.topology.faces().filter(is_mixed).collect::<Vec<_>>()
        );
    }
}

#[test]
fn rays_hit_exactly_the_faces_that_they_pass_through_in_any_pose() {
    let rest = Arc::new(mesh("teacup", 0, None));
    assert_rays_are_exact(&rest);
    let swung = |p: &Vec3| glam::Quat::from_rotation_z(2.0 * p.y) * *p * 1.3;
    assert_rays_are_exact(&rest.deformed(rest.topology.positions.iter().map(swung).collect()));
}

#[test]
fn many_threads_can_ask_for_what_a_pose_works_out_once() {
    use rayon::prelude::*;
    let rest = Arc::new(mesh("torus", 2, None));
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(8)
        .build()
        .unwrap();
    let pose = || {
        rest.deformed(
            rest.topology
                .positions
                .iter()
                .map(|at| *at * Vec3::new(1.0, 2.0, 1.0))
                .collect(),
        )
    };
    let alone = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap()
        .install(|| pose().smoothed_normals().to_vec());
    for posed in (0..20).map(|_| pose()) {
        assert!(pool.install(|| {
            (0..64)
                .into_par_iter()
                .all(|_| posed.smoothed_normals() == alone)
        }));
    }
}

fn assert_rays_are_exact(mesh: &Mesh) {
    let mut hits = 0;
    let cache = OccluderCache::default();
    for seed in 0..200 {
        let [origin, direction] = [0, 3]
            .map(|first| Vec3::from([0, 1, 2].map(|axis| random::signed(seed, first + axis))));
        let direction = if seed % 4 == 0 {
            Vec3::NEG_X
        } else {
            direction
        };
        let found = std::cell::RefCell::new(Vec::new());
        mesh.any_hit(origin, direction, 1.5, |face, _| {
            found.borrow_mut().push(face);
            false
        });
        found.borrow_mut().sort();
        let is_pierced = |&face: &Face| {
            let [a, b, c] = mesh
                .topology
                .triangle(face)
                .map(|corner| (corner - origin).as_dvec3());
            let sides =
                [(a, b), (b, c), (c, a)].map(|(from, to)| from.cross(to).dot(direction.into()));
            let t = a.dot(b.cross(c)) / sides.iter().sum::<f64>();
            sides.iter().all(|side| side.signum() == sides[0].signum()) && (0.0..1.5).contains(&t)
        };
        assert_eq!(
            *found.borrow(),
            mesh.topology.faces().filter(is_pierced).collect::<Vec<_>>(),
            "seed {seed}"
        );
        let is_stopped =
            mesh.bvh
                .any_hit(&mesh.topology, [origin, direction], 1.5, &cache, &|_, _| {
                    true
                });
        assert_eq!(
            is_stopped,
            !found.borrow().is_empty(),
            "with a cache, seed {seed}"
        );
        hits += found.borrow().len();
    }
    assert!(hits > 30);
}
