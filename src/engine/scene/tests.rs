use std::path::Path;

use glam::{DVec3, Vec2, dvec3};
use serde_json::json;

use crate::assets::import::test_models::{GltfBuilder, moved};
use crate::base::diagnostic::SourceText;
use crate::engine::look::LineKind;
use crate::engine::mesh::{Geometry, bounding_box, built_in};
use crate::engine::pipeline::EyeView;
use crate::testing::*;

fn shape(name: &str) -> Geometry {
    built_in::generate(name).unwrap()
}

/// At `time`, which is a multiple of a half.
fn view_of(file: &GltfBuilder, code: &str, time: f64) -> EyeView {
    film(&show_model(write(".glb", file.glb()).path(), code), 2.0)
        .nth((2.0 * time) as usize)
        .unwrap()
}

/// The first object's vertices in the world.
fn vertices(view: &EyeView) -> Vec<DVec3> {
    let posed = &view.drawing.surfaces[0].posed;
    let world_from_mesh =
        view.drawing.world.world_from_unit() * posed.scene_from_mesh.as_daffine3();
    posed
        .mesh
        .topology
        .positions
        .iter()
        .map(|&at| world_from_mesh.transform_point3(at.into()))
        .collect()
}

fn extent(view: &EyeView) -> [DVec3; 2] {
    bounding_box(vertices(view).into_iter())
}

fn centre(view: &EyeView) -> DVec3 {
    extent(view).iter().sum::<DVec3>() / 2.0
}

#[track_caller]
fn assert_near(found: DVec3, expected: DVec3) {
    assert!(found.distance(expected) < 2e-3, "{found} is not {expected}");
}

#[test]
fn tracks_step_run_straight_or_follow_their_tangents() {
    let ends = [0.0, 0.0, 0.0, 8.0, 0.0, 0.0];
    let mut spline = [0.0; 18];
    // It leaves upwards at 4 a second. At s = ¼, Hermite's weights are 5/32 for the end and 9/64
    // for that.
    spline[7] = 4.0;
    spline[12] = 8.0;
    for (interpolation, values, expected) in [
        ("STEP", &ends[..], DVec3::ZERO),
        ("LINEAR", &ends, dvec3(2.0, 0.0, 0.0)),
        ("CUBICSPLINE", &spline, dvec3(1.25, 1.125, 0.0)),
    ] {
        let mut file = GltfBuilder::of(&shape("cube"));
        file.animate("go", (0, "translation"), interpolation, values);
        assert_near(centre(&view_of(&file, "", 0.5)), expected);
    }
}

#[test]
fn scripts_choose_blend_repeat_and_scrub_clips() {
    let mut file = GltfBuilder::of(&shape("cube"));
    file.animate(
        "east",
        (0, "translation"),
        "LINEAR",
        &[0.0, 0.0, 0.0, 2.0, 0.0, 0.0],
    );
    file.animate(
        "rise",
        (0, "translation"),
        "LINEAR",
        &[0.0, 0.0, 0.0, 0.0, 2.0, 0.0],
    );
    for (settings, x, y) in [
        ("speed(1)", 0.5, 0.0),
        (r#"clip("rise")"#, 0.0, 0.5),
        ("clip(floor(time / 2))", 0.0, 0.5),
        ("clip(false)", 0.0, 0.0),
        (r#"repeat("once")"#, 2.0, 0.0),
        (r#"repeat("bounce")"#, 1.5, 0.0),
        ("speed(0.4)", 1.0, 0.0),
        ("scrub(time - 0.8)", 1.7, 0.0),
        (r#"blend_clip("rise").blend(0.2)"#, 0.4, 0.1),
    ] {
        assert_near(
            centre(&view_of(&file, &format!("all().{settings}"), 2.5)),
            dvec3(x, y, 0.0),
        );
    }
}

#[test]
fn a_skin_follows_its_joints_and_ignores_its_own_node() {
    let arm = moved(&shape("cube"), |at| {
        dvec3(0.1 * at.x, 1.0 + at.y, 0.1 * at.z)
    });
    let mut file = GltfBuilder::of(&arm);
    file.hinge(&arm, |at| f32::from(at.y > 1.0));
    file.json["nodes"][0]["translation"] = json!([9, 9, 9]);
    // A quarter of the way, the tip has turned by 22.5°. Without slerp it would be 21.6°.
    let tip: DVec3 = vertices(&view_of(&file, "", 0.5))
        .iter()
        .filter(|at| at.y > 1.0)
        .sum();
    assert_near(
        tip / 4.0,
        DVec3::Y + glam::DVec2::from_angle(112.5_f64.to_radians()).extend(0.0),
    );
}

#[test]
fn creases_neither_appear_nor_vanish_as_a_skin_bends() {
    let arm = moved(&shape("cylinder"), |at| {
        dvec3(0.2 * at.x, 1.0 + at.y, 0.2 * at.z)
    });
    let mut file = GltfBuilder::of(&arm);
    file.hinge(&arm, |at| f32::from(at.y > 1.1));
    let show = show_model(
        write(".glb", file.glb()).path(),
        r#"all().crease("pen"); camera().distance(6)"#,
    );
    let mut sharpest = 0.0_f32;
    for view in film(&show, 10.0).take(20) {
        let mesh = &view.drawing.surfaces[0].posed.mesh;
        let topology = &mesh.topology;
        let bend = |edge: crate::engine::mesh::HalfEdge| {
            Some(
                topology
                    .normal(edge.face())
                    .angle_between(topology.normal(mesh.smooth_twin(edge)?.face())),
            )
        };
        sharpest = topology.edges().filter_map(bend).fold(sharpest, f32::max);
        let creases = &view
            .lines
            .iter()
            .find(|lines| lines.kind == LineKind::Crease)
            .unwrap()
            .track
            .patterned_paths;
        let points = creases.iter().flat_map(|strand| &strand.path.points);
        let at_rest = |point: &crate::engine::lines::PathPoint| {
            Some(
                mesh.rest()
                    .position(mesh.locate(point.site?, point.position)),
            )
        };
        let mut heights: Vec<i32> = points
            .filter_map(at_rest)
            .map(|at| (10.0 * at.y).round() as i32)
            .collect();
        heights.sort_unstable();
        heights.dedup();
        assert_eq!(heights, [-10, 10], "only the two rims, and both");
    }
    assert!(
        sharpest > 50_f32.to_radians(),
        "the elbow must bend by more than a crease does: {sharpest}"
    );
}

#[test]
fn bounds_and_visibility_follow_a_morph_out_of_its_box() {
    let mut file = GltfBuilder::of(&shape("sphere"));
    file.morph(&shape("sphere"), |at| at + dvec3(6.0, 0.0, 0.0));
    let far = file.mesh(&moved(&shape("sphere"), |at| {
        0.3 * at + dvec3(6.0, 0.0, -2.0)
    }));
    file.push("nodes", json!({"mesh": far}));
    let code = r#"all().repeat("once"); camera().orbit(0, 0).orthographic(true).distance(false)"#;
    let [apart, covered] = [0.0, 2.0].map(|time| view_of(&file, code, time));
    assert_eq!(
        (
            count(&apart, LineKind::Silhouette),
            count(&covered, LineKind::Silhouette)
        ),
        (2, 1)
    );

    let mut alone = GltfBuilder::of(&shape("sphere"));
    alone.morph(&shape("sphere"), |at| at + dvec3(0.0, 2.5, 0.0));
    let framed = drawn_pixels(&view_of(&alone, code, 2.0));
    assert!(!framed.is_empty() && framed.iter().all(|pixel| (0.0..720.0).contains(&pixel.y)));
}

#[test]
fn a_files_camera_gives_the_shot_that_gltf_defines() {
    for (camera, height) in [
        (
            json!({"perspective": {"yfov": 0.5, "znear": 0.1}}),
            2.0 * 9.0 * 0.25_f32.tan(),
        ),
        (
            json!({"orthographic": {"xmag": 4, "ymag": 3, "znear": 0.1, "zfar": 99}}),
            6.0,
        ),
    ] {
        let mut file = GltfBuilder::of(&shape("cube"));
        file.push("cameras", camera);
        let looking_west = glam::Quat::from_rotation_y(90_f32.to_radians()).to_array();
        file.push(
            "nodes",
            json!({"name": "shot", "camera": 0, "translation": [10, 0.5, 0], "rotation": looking_west}),
        );
        let view = view_of(&file, r#"camera().from_model("shot")"#, 0.0);
        let corner = Vec2::new(640.0, 360.0) + Vec2::new(1.0, 1.5) * 720.0 / height;
        assert!(
            nearest(&path_samples(&view, 0.2), corner)
                .screen
                .distance(corner)
                < 0.3
        );
        assert!(
            pixel_of(&view, view.drawing.world.to_unit(dvec3(1.0, -1.0, -1.0))).distance(corner)
                < 0.01
        );
    }
}

#[test]
fn a_files_light_shines_along_its_node() {
    let mut file = GltfBuilder::of(&shape("cube"));
    file.json["extensions"] =
        json!({"KHR_lights_punctual": {"lights": [{"name": "sun", "type": "directional"}]}});
    let downwards = glam::Quat::from_rotation_x(-90_f32.to_radians()).to_array();
    file.push(
        "nodes",
        json!({"rotation": downwards, "extensions": {"KHR_lights_punctual": {"light": 0}}}),
    );
    let light = view_of(&file, r#"light("key").from_model("sun")"#, 0.0)
        .drawing
        .lighting;
    assert_near(light.direction.normalize().into(), DVec3::Y);
}

#[test]
fn a_scene_keyframes_objects_and_the_camera() {
    let scene = write(
        ".ron",
        r#"(version: 1,
            objects: [(name: "a", shape: "cube", position: (keys: [(0, (0, 0, 0)), (2, (4, 0, 0))], ease: "linear", repeat: "bounce"))],
            camera: (position: (keys: [(0, (0, 0, 9)), (2, (0, 8, 9))])))"#,
    );
    let views: Vec<EyeView> = film(&session(&[scene.path().into()], "").show(), 2.0)
        .take(7)
        .collect();
    let eye = |view: &EyeView| {
        view.drawing
            .world
            .world_from_unit()
            .transform_point3(view.drawing.eye.position().into())
    };
    for (frame, x, height) in [(1, 1.0, 1.25), (4, 4.0, 8.0), (6, 2.0, 8.0)] {
        assert_near(centre(&views[frame]), x * DVec3::X);
        assert_near(eye(&views[frame]), dvec3(0.0, height, 9.0));
    }
}

#[test]
fn the_stored_scene_of_version_1_opens_whole() {
    const SAMPLE: &str = include_str!("../../../tests/samples/scene-1.ron");
    let folder = tempfile::tempdir().unwrap();
    let flag = "v 0 0 0\nv 2 0 0\nv 0 2 0\nf 1 2 3";
    for (name, text) in [
        ("a.ron", SAMPLE),
        ("flag.obj", flag),
        ("ribs.rhai", r#"hatching("ribs");"#),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let bare = |text: &str| {
        text.replace(".0,", "")
            .replace(".0]", "")
            .replace(['(', ')', '[', ']', ',', '"'], "")
            .trim()
            .to_owned()
    };
    let layer = super::file::parse(&SourceText::new("a.ron", SAMPLE), Path::new(""))
        .unwrap()
        .layer;
    let read: Vec<String> = layer
        .settings
        .iter()
        .map(|(key, it)| bare(&format!("{}: {}", key.param().name, it.value)))
        .collect();
    let is_plain_field = |line: &&str| {
        line.starts_with("        ")
            && line.contains(':')
            && !line.contains("name:")
            && !line.contains("keys:")
    };
    let fields: Vec<String> = SAMPLE.lines().filter(is_plain_field).map(bare).collect();
    assert!(fields.len() > 100);
    assert_eq!(
        fields
            .iter()
            .filter(|field| !read.contains(field))
            .collect::<Vec<_>>(),
        [""; 0]
    );

    let views: Vec<EyeView> = film(&session(&[folder.path().join("a.ron")], "").show(), 1.0)
        .take(4)
        .collect();
    let flag_at = |view: &EyeView| {
        path_samples_of(view, LineKind::Border, false)
            .iter()
            .map(|it| it.world.x)
            .fold(0.0, f64::max)
    };
    assert!(count(&views[0], LineKind::Crease) > 0);
    for (frame, right_end) in [(2, 6.0), (3, 4.0)] {
        assert!(
            (flag_at(&views[frame]) - right_end).abs() < 0.05,
            "{}",
            flag_at(&views[frame])
        );
    }
}

#[test]
fn each_deformer_does_what_the_reference_says() {
    let rod = write_obj(&moved(&shape("cylinder"), |at| {
        dvec3(0.01 * at.x, 1.0 + at.y, 0.01 * at.z)
    }));
    let deformed = |settings: &str| {
        vertices(&first_frame(&show_model(
            rod.path(),
            &format!("all().{settings}"),
        )))
    };
    let rest = deformed("twist(0)");
    let image = |settings: &str, from: DVec3| {
        deformed(settings)[rest.iter().position(|at| at.distance(from) < 1e-5).unwrap()]
    };
    let tip = 2.0 * DVec3::Y;
    let rim = dvec3(0.01, 2.0, 0.0);
    let arc = 4.0 / std::f64::consts::PI;
    assert_near(image("bend(90)", tip), dvec3(arc, arc, 0.0));
    assert_near(image("bend(90, 90)", tip), dvec3(0.0, arc, -arc));
    assert_near(image("twist(90)", rim), dvec3(0.0, 2.0, -0.01));
    assert_near(image("squash(0.75)", rim), dvec3(0.02, 0.5, 0.0));
    assert_near(image("wave(0.3, 4)", tip), dvec3(0.3, 2.0, 0.0));
    assert_near(
        image("bend(50).twist(50).wave(1).squash(0.5)", DVec3::ZERO),
        DVec3::ZERO,
    );
    let lumps = |phase: f64| deformed(&format!("noise(0.1, 0.5, {phase})"));
    let farthest = |a: &[DVec3], b: &[DVec3]| {
        a.iter()
            .zip(b)
            .map(|(a, b)| a.distance(*b))
            .fold(0.0, f64::max)
    };
    assert!((0.05..0.3).contains(&farthest(&lumps(0.0), &rest)));
    assert!((1e-4..0.02).contains(&farthest(&lumps(0.0), &lumps(0.01))));
}

#[test]
fn hatching_stays_on_a_surface_that_deforms() {
    let strokes = |settings: &str, min_radius: f32, steps: u32| -> Vec<Vec2> {
        let code = format!(
            r#"all().silhouette(false).hatch("h").{settings}; hatching("h").tone(1);
            camera().orthographic(true).distance(8)"#
        );
        let mut file = GltfBuilder::of(&shape("cube"));
        file.morph(&shape("cube"), |at| at + 2.0 * DVec3::X);
        let view = view_of(&file, &code, 0.5);
        // The two have their points in different places along the same strokes.
        let mut positions = Vec::new();
        for [from, to] in view.drawing.strokes.array_windows() {
            if from.starts_segment() && from.radius.max(to.radius) > min_radius {
                positions.extend(
                    (0..steps).map(|i| from.position.lerp(to.position, i as f32 / steps as f32)),
                );
            }
        }
        positions
    };
    let morphed = strokes("speed(1)", 0.5, 1);
    let carried = strokes("clip(false).position(time, 0, 0)", 0.0, 30);
    assert!(morphed.len() > 500 && percent_farther_than(0.5, &morphed, &carried) < 1.0);
}

#[test]
fn a_part_is_styled_and_moved_by_its_name() {
    let mut file = GltfBuilder::of(&shape("sphere"));
    file.json["nodes"] =
        json!([{"name": "lid", "mesh": 0}, {"name": "pot", "mesh": 0, "translation": [3, 0, 0]}]);
    let file = write(".glb", file.glb());
    let code = format!(
        r#"load("jar", {:?}); object("jar/lid").position(0, 2, 0); object("jar/pot").silhouette(false)"#,
        file.path()
    );
    let view = first_frame(&show(&code));
    assert_near(centre(&view), 2.0 * DVec3::Y);
    assert_eq!(
        traced(&view)
            .iter()
            .map(|path| path.object)
            .collect::<Vec<_>>(),
        ["jar/lid"]
    );
}

#[test]
fn a_gear_with_an_odd_number_of_teeth_turns_about_its_axle() {
    let show = show(r#"add("gear").teeth(7).spin(0, 0, 90).crease("pen"); camera().orbit(0, 0)"#);
    for view in film(&show, 1.0).take(3) {
        let radii = path_samples(&view, 1.0)
            .into_iter()
            .map(|spot| spot.world.truncate().length());
        let root = 1.0 - 1.15 * 2.0 / 7.0;
        let tip = 1.0 + 0.95 * 2.0 / 7.0;
        let (bore, reach) = radii.fold((f64::MAX, 0.0_f64), |(low, high), it| {
            (low.min(it), high.max(it))
        });
        assert!(
            (bore - 0.2 * root).abs() < 2e-3 && (reach - tip).abs() < 2e-3,
            "{bore} {reach}"
        );
    }
}
