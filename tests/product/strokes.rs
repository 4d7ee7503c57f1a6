//! The file of finished strokes, the same strokes from the library, and their way into Blender.

use std::path::Path;
use std::process::Command;

use glam::{DMat4, DVec2, DVec3};
use inkloop::{Sources, TriangleMesh, ViewProjection, Viewpoint};
use serde_json::Value;

use crate::{INKLOOP, inkloop, read_trace, run};

/// The script from which `tests/samples/strokes-1.jsonl` was made, at 320×180.
const SCRIPT: &str = r##"blank(); all().remove(); add("cube").crease("pen").hatch("shade");
    brush("pen").width(12).color("#ff000080"); hatching("shade").brush("pen").spacing(300).jitter(0).tone(1); camera().orbit(30, 20)"##;

/// Reads a record as `docs/strokes.md` describes it, and checks that its parts agree.
fn assert_is_a_cube_in_red(record: &Value) {
    assert_eq!(record["inkloop_strokes"], 1);
    let clip_from_world = DMat4::from_cols_array(
        &serde_json::from_value(record["camera"]["view_projection"].clone()).unwrap(),
    );
    let strokes = record["strokes"].as_array().unwrap();
    for is_hatching in [false, true] {
        assert!(
            strokes
                .iter()
                .any(|stroke| stroke["hatching"] == is_hatching)
        );
    }
    for stroke in strokes {
        assert!(stroke["brush"] == "pen" && stroke["object"] == "cube");
        let world: Vec<DVec3> = serde_json::from_value(stroke["world"].clone()).unwrap();
        let screen: Vec<DVec2> = serde_json::from_value(stroke["screen"].clone()).unwrap();
        for list in ["screen", "width", "world_width", "color"] {
            assert_eq!(stroke[list].as_array().unwrap().len(), world.len());
        }
        for (world, screen) in world.into_iter().zip(screen) {
            let clip = clip_from_world.project_point3(world);
            let pixel = DVec2::new(160.0 * (1.0 + clip.x), 90.0 * (1.0 - clip.y));
            assert!(pixel.distance(screen) < 0.01);
            assert!(
                (world.abs().max_element() - 1.0).abs() < 0.05,
                "{world} is off the cube"
            );
        }
        if stroke["hatching"] == false {
            assert!((stroke["width"][0].as_f64().unwrap() - 2.0).abs() < 0.01);
            assert_eq!(
                stroke["color"][0],
                serde_json::json!([1.0, 0.0, 0.0, 0.502])
            );
        }
    }
}

#[test]
fn a_new_file_and_the_stored_one_read_alike() {
    let folder = tempfile::tempdir().unwrap();
    let flags = [
        "render",
        "-e",
        SCRIPT,
        "--size",
        "320x180",
        "--strokes",
        "s.jsonl",
    ];
    inkloop(folder.path(), &flags).ok();
    assert_is_a_cube_in_red(&read_trace(&folder.path().join("s.jsonl"))[0]);
    assert_is_a_cube_in_red(
        &serde_json::from_str(include_str!("../samples/strokes-1.jsonl")).unwrap(),
    );
}

#[test]
fn the_library_draws_a_mesh_from_memory_with_its_callers_camera() {
    let corners = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    assert!(TriangleMesh::new(&corners, &[[0, 1, 3]]).is_err());
    let mesh = TriangleMesh::new(&corners, &[[0, 1, 2]]).unwrap();
    let camera = |x: f64| Viewpoint {
        position: [x, 0.0, 9.0],
        target: [x, 0.0, 0.0],
        up: [0.0, 1.0, 0.0],
        projection: ViewProjection::Orthographic(10.0),
    };
    let code = r#"blank(); brush("pen"); all().border("pen"); camera().view("top").follow("sail").shift(0.3, 0)"#;
    let mut player = Sources::new()
        .mesh("sail", mesh)
        .code(code)
        .camera(camera(0.0))
        .open()
        .unwrap();
    let assert_seen_from = |player: &mut inkloop::Player, x: f64| {
        let strokes = player.frame(0.0, [100, 100]).unwrap().views()[0]
            .strokes()
            .unwrap();
        assert!(!strokes.is_empty());
        for (screen, world) in strokes
            .iter()
            .flat_map(|it| it.screen.iter().zip(&it.world))
        {
            let exact = DVec2::new(50.0 + 10.0 * (world[0] - x), 50.0 - 10.0 * world[1]);
            assert!(
                exact.distance(screen.map(f64::from).into()) < 0.01,
                "{screen:?} for {world:?}"
            );
        }
    };
    assert_seen_from(&mut player, 0.0);
    player
        .evaluate(r#"camera().follow("sail").shift(0.3, 0).view("left")"#)
        .unwrap();
    player.set_camera(camera(1.0)).unwrap();
    assert_seen_from(&mut player, 1.0);
}

#[test]
fn blender_renders_the_baked_strokes_where_inkloop_draws_them() {
    let folder = tempfile::tempdir().unwrap();
    let python =
        std::env::var_os("INKLOOP_BLENDER_PYTHON").expect("./dev test names a Python that has bpy");
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/blender/round_trip.py");
    let ran = run(Command::new(python)
        .arg(script)
        .arg(INKLOOP)
        .env("BLENDER_USER_RESOURCES", folder.path())
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .current_dir(folder.path()));
    let printed = ran.ok();
    let figures = Vec::from_iter(printed.lines().filter(|line| line.contains("ink ratio")));
    println!("{}", figures.join("\n"));
    assert_eq!(figures.len(), 4);
}
