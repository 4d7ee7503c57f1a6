//! Each fault that files really have, and the drawing that must come of it.

use std::sync::Arc;

use glam::{DVec3, Vec2, dvec3};
use proptest::prelude::*;
use serde_json::json;

use crate::assets::import::test_models::{self, GltfBuilder, moved, soup, triangles};
use crate::base::random;
use crate::engine::look::LineKind;
use crate::engine::mesh::{Geometry, Mesh, MeshOptions, built_in};
use crate::engine::pipeline::{EyeView, Show};
use crate::testing::*;

const ALL_LINES: &str = r#"all().crease("pen").border("pen"); camera().orbit(20 + time * 47, 15 + 40 * sin(time * 2));"#;

fn shape(name: &str) -> Geometry {
    built_in::generate(name).unwrap()
}

fn shown(ending: &str, content: impl AsRef<[u8]>, code: &str) -> Arc<Show> {
    show_model(write(ending, content).path(), &format!("{ALL_LINES}{code}"))
}

/// Four views from all round.
fn tour(show: &Show) -> Vec<EyeView> {
    film(show, 1.0).take(4).collect()
}

fn tour_of(shape: &Geometry) -> Vec<EyeView> {
    tour(&shown(".obj", test_models::obj(shape), ""))
}

fn assert_same_ink(drawn: &[Vec2], expected: &[Vec2]) {
    assert!(expected.len() > 500);
    let off = [
        percent_farther_than(0.5, drawn, expected),
        percent_farther_than(0.5, expected, drawn),
    ];
    assert!(
        off[0].max(off[1]) < 0.2,
        "{off:?} percent extra and missing"
    );
}

fn assert_same_lines(drawn: &[EyeView], expected: &[EyeView]) {
    let counts = |view: &EyeView| {
        let strands = |kind| {
            view.lines
                .iter()
                .filter(move |it| it.kind == kind)
                .map(|it| it.track.patterned_paths.len())
        };
        [LineKind::Silhouette, LineKind::Crease, LineKind::Border]
            .map(|kind| strands(kind).sum::<usize>())
    };
    for (drawn, expected) in drawn.iter().zip(expected) {
        assert_same_ink(&drawn_pixels(drawn), &drawn_pixels(expected));
        assert_eq!(counts(drawn), counts(expected));
    }
}

#[test]
fn a_cube_split_at_its_seams_has_the_lines_of_a_welded_one() {
    let cube = shape("cube");
    let mut split = soup(triangles(&cube));
    assert_same_lines(&tour_of(&split), &tour_of(&cube));
    // An exporter may round the copies of a vertex differently.
    for (position, i) in split.positions.iter_mut().zip(0..) {
        *position += 1e-5 * f64::from(random::signed(1, i));
    }
    let outline = |shape| {
        tour(&shown(
            ".glb",
            GltfBuilder::of(shape).glb(),
            "all().crease(false)",
        ))
    };
    assert_same_lines(&outline(&split), &outline(&cube));
}

#[test]
fn an_stl_has_smooth_silhouettes_and_no_borders() {
    let views = tour(&shown(".stl", test_models::binary_stl(&shape("torus")), ""));
    assert!(
        views
            .iter()
            .all(|view| count(view, LineKind::Border) + count(view, LineKind::Crease) == 0)
    );
    assert_same_lines(&views, &tour_of(&shape("torus")));
}

/// Rectangles in a plane that no axis lies in, each given by its lowest and its highest corner.
fn plate(rectangles: &[[f64; 4]]) -> Geometry {
    let at = |x: f64, y: f64| glam::DQuat::from_rotation_x(0.3) * dvec3(x, y, 0.2 * x);
    soup(rectangles.iter().flat_map(|&[left, low, right, high]| {
        [
            [at(left, low), at(right, low), at(right, high)],
            [at(left, low), at(right, high), at(left, high)],
        ]
    }))
}

#[test]
fn a_plate_with_t_junctions_has_only_its_outline() {
    let bricks = [
        [0., 0., 3., 1.],
        [0., 1., 0.7, 2.],
        [0.7, 1., 1.9, 2.],
        [1.9, 1., 3., 1.4],
        [1.9, 1.4, 3., 2.],
    ];
    assert_same_lines(
        &tour_of(&plate(&bricks)),
        &tour_of(&plate(&[[0.0, 0.0, 3.0, 2.0]])),
    );
}

#[test]
fn faces_wound_inward_or_at_random_give_the_lines_of_the_clean_mesh() {
    let mut pair = shape("torus");
    pair.append(&moved(&shape("cylinder"), |at| 0.2 * at + DVec3::Y));
    let torus_faces = shape("torus").corners.len() as u64;
    let choices: [&dyn Fn(u64) -> bool; 3] =
        [&|_| true, &|face| random::unit(7, face) < 0.5, &|face| {
            face < torus_faces
        }];
    for is_turned in choices {
        let mut wound = pair.clone();
        for (corners, face) in wound.corners.iter_mut().zip(0..) {
            if is_turned(face) {
                corners.swap(1, 2);
            }
        }
        assert_same_lines(&tour_of(&wound), &tour_of(&pair));
    }
}

#[test]
fn a_mirrored_instance_gives_the_mirror_image() {
    // On a rough surface, visibility depends on which side of a contour is the outside.
    let mut rough = shape("teacup");
    for (position, i) in rough.positions.iter_mut().zip(0..) {
        *position *= 1.0 + 0.012 * f64::from(random::signed(3, i));
    }
    let ink = |sign: f64| {
        let mut file = GltfBuilder::of(&rough);
        file.json["nodes"][0]["scale"] = json!([sign, 1, 1]);
        let views = tour(&shown(
            ".glb",
            file.glb(),
            &format!("camera().orbit({sign} * (20 + time * 47), 25)"),
        ));
        let unmirrored = |at: Vec2| at.with_x(640.0 + sign as f32 * (at.x - 640.0));
        views
            .iter()
            .map(|view| drawn_pixels(view).into_iter().map(unmirrored).collect())
            .collect::<Vec<Vec<_>>>()
    };
    for (drawn, expected) in ink(-1.0).iter().zip(ink(1.0)) {
        assert_same_ink(drawn, &expected);
    }
}

#[test]
fn needless_faces_and_vertices_are_ignored() {
    let clean = shape("torus");
    let mut dirty = clean.clone();
    let next = clean.positions.len() as u32;
    dirty.positions.extend([
        DVec3::splat(50.0),
        clean.positions[0].midpoint(clean.positions[1]),
    ]);
    dirty.corners.push([0, next + 1, 1]);
    for &[a, b, c] in clean.corners.iter().step_by(7) {
        dirty
            .corners
            .extend([[a, a, b], [a, b, c], [c, b, a], [c, c, c]]);
    }
    let show = shown(".obj", test_models::obj(&dirty), "");
    assert_same_lines(&tour(&show), &tour_of(&clean));
    let repairs = show.scene.objects[0].part().mesh.repairs;
    let some = clean.corners.len().div_ceil(7);
    assert_eq!(
        (
            repairs.zero_area_faces,
            repairs.doubled_faces,
            repairs.unused_vertices
        ),
        (2 * some + 1, 2 * some, 1)
    );
}

#[test]
fn a_polygon_that_is_doubled_with_other_diagonals_shows_none_of_them() {
    let cube = shape("cube");
    let quads = || {
        cube.corners
            .chunks(2)
            .map(|pair| [pair[0][0], pair[0][1], pair[0][2], pair[1][2]])
    };
    let two_sided = quads().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d], [b, a, d], [b, d, c]]);
    let overlapping = quads().flat_map(|[a, b, c, d]| [[a, b, c], [b, c, d], [c, d, a]]);
    for corners in [two_sided.collect(), overlapping.collect()] {
        assert_same_lines(
            &tour_of(&Geometry {
                corners,
                ..cube.clone()
            }),
            &tour_of(&cube),
        );
    }
}

#[test]
fn a_model_on_a_map_or_of_any_size_is_drawn_as_at_the_origin() {
    let (cup, site) = (shape("teacup"), dvec3(691_000.0, 412.0, 5_334_000.0));
    let expected = tour_of(&cup);
    for (scale, offset) in [(1.0, site), (0.5e-5, DVec3::ZERO), (0.5e5, DVec3::ZERO)] {
        assert_same_lines(&tour_of(&moved(&cup, |at| scale * at + offset)), &expected);
    }
    let mut placed = GltfBuilder::of(&cup);
    placed.json["nodes"][0]["translation"] = json!(site.to_array());
    assert_same_lines(&tour(&shown(".glb", placed.glb(), "")), &expected);
}

#[test]
fn a_z_up_model_is_stood_up_by_a_script_or_a_scene() {
    let cup = shape("teacup");
    let expected = tour_of(&cup);
    let lying = write_obj(&moved(&cup, |at| dvec3(at.x, -at.z, at.y)));
    for code in [r#"up("z")"#, r#"all().up("z")"#] {
        assert_same_lines(
            &tour(&show_model(lying.path(), &format!("{ALL_LINES}{code}"))),
            &expected,
        );
    }
    let scene = write(
        ".ron",
        format!(
            r#"(version: 1, objects: [(name: "cup", model: {:?}, up: "z")])"#,
            lying.path()
        ),
    );
    let session = session(
        &[scene.path().into()],
        &format!("{BARE}{ALL_LINES} all().present(true)"),
    );
    assert_same_lines(&tour(&session.show()), &expected);
}

#[test]
fn an_edge_with_three_faces_is_a_feature_line() {
    let (low, high) = (DVec3::NEG_Y, DVec3::Y);
    let fins = soup([DVec3::X, DVec3::NEG_X, DVec3::NEG_Z].map(|tip| [low, high, tip]));
    let view = first_frame(&shown(".obj", test_models::obj(&fins), ""));
    let creases: Vec<_> = traced(&view)
        .into_iter()
        .filter(|path| path.kind == LineKind::Crease)
        .collect();
    let [edge] = &creases[..] else {
        panic!("{} creases", creases.len())
    };
    let ends = [edge.world[0], edge.world[edge.world.len() - 1]].map(DVec3::from);
    assert!(
        ends.iter().all(|end| end.abs().distance(high) < 1e-4) && ends[0].distance(ends[1]) > 1.9
    );
}

#[test]
fn normals_are_computed_smooth_and_split_at_creases() {
    let show = shown(".obj", test_models::obj(&shape("cylinder")), "");
    let mesh = show.scene.objects[0].part().mesh.rest();
    for corner in mesh.topology.edges() {
        let flat = mesh.topology.normal(corner.face());
        let at = mesh.topology.start(corner);
        let exact = if flat.y.abs() > 0.5 {
            flat
        } else {
            at.with_y(0.0).normalize()
        };
        // A facet's own normal is 2.5° off.
        assert!(
            mesh.wedges
                .plane(corner)
                .truncate()
                .normalize()
                .distance(exact)
                < 0.5_f32.to_radians()
        );
    }
}

#[test]
fn an_l_shaped_or_holed_polygon_has_its_true_area() {
    let ell = "v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\nf 1 2 3 4 5 6";
    let frame = "v 0 0 0\nv 3 0 0\nv 3 3 0\nv 0 3 0\nv 1 1 0\nv 2 1 0\nv 2 2 0\nv 1 2 0\nf 1 2 3 4 1 5 8 7 6 5";
    for (text, area, borders) in [(ell, 3.0, 6), (frame, 8.0, 8)] {
        let show = shown(".obj", text, "");
        let part = show.scene.objects[0].part();
        let Mesh {
            topology,
            source_sphere: fit,
            ..
        } = &**part.mesh.rest();
        let covered: f32 = topology
            .faces()
            .map(|face| topology.area_vector(face).length())
            .sum();
        assert!((f64::from(covered) * fit.radius.powi(2) - area).abs() < 1e-4);
        assert_eq!((part.area, topology.boundary_edges.len()), (area, borders));
    }
}

#[test]
fn parts_that_touch_face_to_face_have_a_steady_line_between_them() {
    let cube = shape("cube");
    for size in [1.0, 0.6] {
        let above = moved(&cube, |at| size * at + (1.0 + size) * DVec3::Y);
        let (mut two_nodes, mut one_mesh) = (GltfBuilder::of(&cube), cube.clone());
        let mesh = two_nodes.mesh(&above);
        two_nodes.push("nodes", json!({"mesh": mesh}));
        one_mesh.append(&above);
        for file in [two_nodes, GltfBuilder::of(&one_mesh)] {
            let show = shown(
                ".glb",
                file.glb(),
                "camera().orbit(-70 + time * 140, 25).distance(3.6)",
            );
            for (frame, view) in film(&show, 60.0).take(60).enumerate() {
                let on_seam = |i: i32| {
                    view.drawing
                        .world
                        .to_unit(dvec3(size * f64::from(i) / 50.0, 1.0, size))
                };
                let seam: Vec<Vec2> = (-49..50).map(|i| pixel_of(&view, on_seam(i))).collect();
                assert_eq!(
                    percent_farther_than(0.6, &seam, &drawn_pixels(&view)),
                    0.0,
                    "{size}, frame {frame}"
                );
            }
        }
    }
}

/// Few places, so that every kind of coincidence is common.
fn tangles() -> impl Strategy<Value = Geometry> {
    let place = prop::array::uniform3(0..4).prop_map(|at| glam::IVec3::from(at).as_dvec3());
    prop::collection::vec(prop::array::uniform3(place), 1..60).prop_map(soup)
}

proptest! {
    #![proptest_config(seeded_proptest(400))]

    #[test]
    fn any_tangle_of_triangles_becomes_a_sound_mesh(tangle in tangles(), subdivisions in 0..2_u32) {
        let area = tangle.area(glam::DAffine3::IDENTITY);
        let mesh = Mesh::new(tangle, MeshOptions { subdivisions, crease_angle: None, ..MeshOptions::default() });
        let topology = &mesh.topology;
        for edge in topology.edges() {
            prop_assert!(mesh.wedges.plane(edge).is_finite() && mesh.smoothed_normal(edge).is_finite());
            if let Some(twin) = topology.twin(edge) {
                prop_assert_eq!((topology.twin(twin), topology.vertex(twin)), (Some(edge), topology.vertex(edge.next())));
            }
        }
        if subdivisions == 0 {
            let areas = || topology.faces().map(|face| f64::from(topology.area_vector(face).length()));
            prop_assert!(areas().all(|area| area > 0.0));
            prop_assert!(areas().sum::<f64>() * mesh.source_sphere.radius.powi(2) < area + 1e-3);
        }
    }

    #[test]
    fn any_damage_to_a_closed_surface_is_undone(around in 3..12_usize, across in 3..9_usize, seed: u64) {
        let clean = built_in::torus(0.7, 0.3, around, across);
        let mut damaged = Vec::new();
        for ([a, b, c], face) in triangles(&clean).zip(0..) {
            let on_edge = a.lerp(b, 0.1 + 0.8 * f64::from(random::unit(seed, !face)));
            damaged.extend(match random::mix(seed, face) % 6 {
                0 => vec![[a, c, b]],
                1 => vec![[a, b, c], [b, c, a]],
                2 => vec![[a, on_edge, c], [on_edge, b, c]],
                3 => vec![[a, b, c], [a, a, b], [a, on_edge, b]],
                _ => vec![[b, c, a]],
            });
        }
        let volume = |shape: Geometry| {
            let Mesh { topology, source_sphere: fit, .. } = Mesh::new(shape, MeshOptions::default());
            let cones = topology.faces().map(|face| topology.area_vector(face).dot(topology.triangle(face)[0]));
            (topology.is_closed(), f64::from(cones.sum::<f32>()) * fit.radius.powi(3) / 3.0)
        };
        let ((is_closed, repaired), (_, exact)) = (volume(soup(damaged)), volume(clean));
        prop_assert!(is_closed && exact > 0.0 && (repaired - exact).abs() < 1e-4, "{is_closed} {repaired} {exact}");
    }
}
