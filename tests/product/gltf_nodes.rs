//! What glTF exporters write about nodes: visibility, animation pointers and instances.

use std::collections::BTreeSet;

use glam::Vec2;
use serde_json::{Value, json};

use crate::gltf_file::{TestGltf, hidden};
use crate::seeing::render;
use crate::{inkloop, read_trace};

const BORDERS: &str = r#"blank(); brush("pen"); all().border("pen");"#;

/// The trace of some frames of `m.glb`, at two a second. The run must give no warning.
fn traced(file: &TestGltf, frames: &str, code: &str) -> Vec<Value> {
    let folder = file.in_new_folder();
    let flags = [
        "--fps", "2", "--frames", frames, "--size", "200x200", "--trace", "t.jsonl",
    ];
    let ran = inkloop(
        folder.path(),
        &[&["render", "m.glb", "-e", code], &flags[..]].concat(),
    );
    assert!(!ran.err.contains("warning"), "{}", ran.err);
    ran.ok();
    read_trace(&folder.path().join("t.jsonl"))
}

fn paths_of(frame: &Value) -> impl Iterator<Item = &Value> {
    frame["paths"].as_array().unwrap().iter()
}

fn drawn_objects(frame: &Value) -> Vec<&str> {
    let names = paths_of(frame).map(|path| path["object"].as_str().unwrap());
    Vec::from_iter(BTreeSet::from_iter(names))
}

/// The box around an object's paths, whose `key` holds points of at least two numbers.
fn box_of(frame: &Value, object: &str, key: &str) -> [Vec2; 2] {
    let mut low = Vec2::MAX;
    let mut high = Vec2::MIN;
    for path in paths_of(frame).filter(|path| path["object"] == object) {
        for point in path[key].as_array().unwrap() {
            let point = Vec2::from([0, 1].map(|axis| point[axis].as_f64().unwrap() as f32));
            low = low.min(point);
            high = high.max(point);
        }
    }
    [low, high]
}

#[track_caller]
fn assert_world_box(frame: &Value, object: &str, expected: [[f32; 2]; 2]) {
    let found = box_of(frame, object, "world");
    for (corner, expected) in found.into_iter().zip(expected) {
        assert!(
            corner.abs_diff_eq(expected.into(), 1e-3),
            "{object}: {found:?}"
        );
    }
}

#[test]
fn a_hidden_node_hides_all_below_it_until_a_clip_shows_it() {
    let mut file = TestGltf::new();
    let mesh = file.square(None);
    file.json["extensionsRequired"] = json!(["KHR_node_visibility", "KHR_animation_pointer"]);
    file.json["nodes"] = json!([
        {"name": "stays", "mesh": mesh},
        {"children": [2], "translation": [2, 0, 0], "extensions": hidden()},
        {"name": "child", "mesh": mesh, "extensions": {"KHR_node_visibility": {"visible": true}}},
        {"name": "never", "mesh": mesh, "translation": [900, 0, 0], "extensions": hidden()},
    ]);
    let flags = file.bytes(&[0, 255, 0, 0]);
    file.animate("/nodes/1/extensions/KHR_node_visibility/visible", 4, flags);

    let frames = traced(&file, "5", BORDERS);
    let drawn: Vec<Vec<&str>> = frames.iter().map(drawn_objects).collect();
    let alone = &["m/stays"][..];
    let both = &["m/child", "m/stays"][..];
    assert_eq!(drawn, [alone, alone, both, both, alone]);
    let [low, high] = box_of(&frames[0], "m/stays", "screen");
    assert!(
        high.y - low.y > 30.0,
        "the part that never shows is not framed"
    );
}

#[test]
fn a_hidden_camera_still_sees_and_a_hidden_light_is_off() {
    let mut file = TestGltf::new();
    let mesh = file.square(None);
    file.push("cameras", json!({"perspective": {"yfov": 1, "znear": 0.1}}));
    file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "directional"}]}});
    let light = json!({"KHR_lights_punctual": {"light": 0}});
    file.json["nodes"] = json!([
        {"mesh": mesh},
        {"children": [2, 3], "extensions": hidden()},
        {"camera": 0, "translation": [0, 0, 2]},
        {"extensions": light},
        {"rotation": [0, 1, 0, 0], "extensions": light},
    ]);
    let code = r#"blank(); all().basecoat("smooth").shade("black"); camera().from_model(true); light("key").from_model(true)"#;
    let (picture, frame) = &render(
        file.in_new_folder().path(),
        &["m.glb", "--size", "40x40", "-e", code],
    )[0];
    assert!((frame["camera"]["eye"][2].as_f64().unwrap() - 2.0).abs() < 1e-4);
    assert!(
        picture[(20, 20)][0] < 10,
        "only the light behind the square shines"
    );
}

#[test]
fn pointers_move_turn_scale_and_morph_nodes() {
    let mut file = TestGltf::new();
    let mesh = file.square(None);
    let rightwards = file.floats(3, &[1.0, 0.0, 0.0].repeat(4));
    let upwards = file.floats(3, &[0.0, 1.0, 0.0].repeat(4));
    file.json["meshes"][mesh]["primitives"][0]["targets"] =
        json!([{"POSITION": rightwards}, {"POSITION": upwards}]);
    let quarter_turn = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.5_f32.sqrt(), 0.5_f32.sqrt()];
    let diagonal = 0.5_f32.sqrt();
    let tracks: [(&str, usize, &[f32], _); 5] = [
        (
            "translation",
            3,
            &[0.0, 0.0, 0.0, 2.0, 0.0, 0.0],
            [[0.5, -0.5], [1.5, 0.5]],
        ),
        (
            "rotation",
            4,
            &quarter_turn,
            [[-diagonal; 2], [diagonal; 2]],
        ),
        (
            "scale",
            3,
            &[1.0, 1.0, 1.0, 3.0, 1.0, 1.0],
            [[-1.0, -0.5], [1.0, 0.5]],
        ),
        ("weights", 1, &[0.0, 0.0, 1.0, 1.0], [[0.0; 2], [1.0; 2]]),
        ("weights/1", 1, &[0.0, 1.0], [[-0.5, 0.0], [0.5, 1.0]]),
    ];
    for (path, width, values, halfway) in tracks {
        file.json["nodes"] = json!([{"mesh": mesh}]);
        file.json.as_object_mut().unwrap().remove("animations");
        let values = file.floats(width, values);
        file.animate(&format!("/nodes/0/{path}"), 2, values);
        let frames = traced(&file, "2", BORDERS);
        assert_world_box(&frames[0], "m", [[-0.5; 2], [0.5; 2]]);
        assert_world_box(&frames[1], "m", halfway);
    }
}

#[test]
fn pointers_zoom_both_kinds_of_lens() {
    // From 4 away, a field of view f shows a height of 8 tan(f/2).
    let view_height = |fov: f32| 8.0 * (fov / 2.0).tan();
    for (kind, property, keys, heights) in [
        (
            "perspective",
            "yfov",
            [0.8, 0.4],
            [view_height(0.8), view_height(0.6)],
        ),
        ("orthographic", "ymag", [3.0, 1.0], [6.0, 4.0]),
    ] {
        let mut file = TestGltf::new();
        let mesh = file.square(None);
        file.push("cameras", json!({"perspective": {"yfov": 2, "znear": 0.1}}));
        file.push("cameras", json!({kind: {property: 1, "znear": 0.1}}));
        file.json["nodes"] = json!([
            {"mesh": mesh},
            {"camera": 0},
            {"name": "left", "camera": 1},
            {"name": "front", "camera": 1, "translation": [0, 0, 4]},
        ]);
        let values = file.floats(1, &keys);
        file.animate(&format!("/cameras/1/{kind}/{property}"), 2, values);
        let frames = traced(
            &file,
            "2",
            &format!(r#"{BORDERS} camera().from_model("front")"#),
        );
        for (frame, height) in frames.iter().zip(heights) {
            let [low, high] = box_of(frame, "m", "screen");
            assert!(
                (high.y - low.y - 200.0 / height).abs() < 0.1,
                "{kind}: {low} {high}"
            );
        }
    }
}

#[test]
fn a_pointer_to_a_missing_node_is_an_error() {
    let mut file = TestGltf::new();
    file.square(None);
    let values = file.floats(3, &[1.0; 3]);
    file.animate("/nodes/7/scale", 1, values);
    let ran = inkloop(file.in_new_folder().path(), &["check", "m.glb"]);
    assert_eq!(ran.status, 1);
    for part in [
        "m.glb",
        "animations[0]",
        "channels[0]",
        "there is no nodes[7]",
    ] {
        assert!(ran.err.contains(part), "{}", ran.err);
    }
}

#[test]
fn a_part_that_grows_from_nothing_gives_no_warning_and_ends_at_size_1() {
    for (start, has_neighbour) in [(0.0, true), (1e-4, true), (0.0, false)] {
        let mut file = TestGltf::new();
        let mesh = file.square(None);
        file.push("nodes", json!({"name": "grows", "mesh": mesh}));
        if has_neighbour {
            file.push("nodes", json!({"mesh": mesh, "translation": [2, 0, 0]}));
        }
        // It also shrinks to a speck again.
        let scales = [start, 1.0, 1e-5, 1e-5].map(|scale| [scale; 3]);
        let scales = file.floats(3, scales.as_flattened());
        file.animate("/nodes/0/scale", 4, scales);

        let frames = traced(&file, "6", "");
        let name = if has_neighbour { "m/grows" } else { "m" };
        let [low, high] = box_of(&frames[2], name, "screen");
        assert!((30.0..200.0).contains(&(high.y - low.y)), "{low} {high}");
        // A closure that leaves its range gives a warning.
        let probe = format!(
            r#"object({name:?}).tint(|size| if time == 1 && abs(size - 1) > 0.15 {{ 9 }} else {{ 0 }})"#
        );
        traced(&file, "3", &format!("camera().distance(9); {probe}"));
    }
}

#[test]
fn instances_follow_their_nodes_weights_and_visibility() {
    let mut file = TestGltf::new();
    let mesh = file.square(None);
    // A sparse accessor without a buffer view, which lifts the two upper corners.
    let indices = file.view(bytemuck::cast_slice(&[2_u16, 3]));
    let offsets = file.view(bytemuck::cast_slice(&[0.0_f32, 2.0, 0.0, 0.0, 2.0, 0.0]));
    let sparse = json!({"count": 2, "indices": {"bufferView": indices, "componentType": 5123}, "values": {"bufferView": offsets}});
    let lift = file.push(
        "accessors",
        json!({"componentType": 5126, "type": "VEC3", "count": 4, "sparse": sparse}),
    );
    file.json["meshes"][mesh]["primitives"][0]["targets"] = json!([{"POSITION": lift}]);
    let translations = file.floats(3, &[0.0, 0.0, 0.0, 2.0, 0.0, 0.0]);
    let instancing =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": translations}}});
    file.push(
        "nodes",
        json!({"name": "post", "mesh": mesh, "scale": [2, 1, 1], "extensions": instancing}),
    );
    let weights = file.floats(1, &[0.0, 1.0, 1.0]);
    file.animate("/nodes/0/weights", 3, weights);
    let flags = file.bytes(&[1, 0]);
    file.animate("/nodes/0/extensions/KHR_node_visibility/visible", 2, flags);

    let frames = traced(&file, "3", BORDERS);
    assert_world_box(&frames[1], "m/post", [[-1.0, -0.5], [1.0, 1.5]]);
    assert_world_box(&frames[1], "m/post-2", [[3.0, -0.5], [5.0, 1.5]]);
    assert_eq!(drawn_objects(&frames[2]), [""; 0]);

    let one_scale = file.floats(3, &[1.0; 3]);
    file.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["SCALE"] =
        one_scale.into();
    let said = inkloop(file.in_new_folder().path(), &["check", "m.glb"]).err;
    assert!(
        said.contains("TRANSLATION: it has 2 items, and must have 1"),
        "{said}"
    );
}
