//! What exporters write besides meshes: visibility, animation pointers, instances and colours. Also
//! what `check` says of a file.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use glam::{Vec2, Vec3};
use image::{Rgba, RgbaImage};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::gltf_file::TestGltf;
use crate::seeing::render;
use crate::{inkloop, read_trace};

const BORDERS: &str = r#"blank(); brush("pen"); all().border("pen");"#;
/// Looks at the origin from +Z. The view is 2 high there.
const FRONT: &str = "camera().position(0, 0, 1).target(0, 0, 0).fov(90);";
const OWN_COLORS: &str =
    r#"blank(); background("green"); all().color("red").basecoat("flat").tint(1);"#;
const WHITE: [u8; 3] = [255; 3];

/// A new folder that holds `file` as `m.glb`.
fn saved(file: &TestGltf) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    file.save(&folder.path().join("m.glb"));
    folder
}

/// The trace of some frames of `m.glb`, at two a second. The run must give no warning.
fn traced(file: &TestGltf, frames: &str, code: &str) -> Vec<Value> {
    let folder = saved(file);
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

fn report_on(folder: &Path, arguments: &[&str]) -> Value {
    serde_json::from_str(&inkloop(folder, &[&["check", "--json"], arguments].concat()).ok())
        .unwrap()
}

fn hidden() -> Value {
    json!({"KHR_node_visibility": {"visible": false}})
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
        saved(&file).path(),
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
    let ran = inkloop(saved(&file).path(), &["check", "m.glb"]);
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
    let said = inkloop(saved(&file).path(), &["check", "m.glb"]).err;
    assert!(
        said.contains("TRANSLATION: it has 2 items, and must have 1"),
        "{said}"
    );
}

/// A file of one square in the material that `material` makes.
fn square_in(material: impl FnOnce(&mut TestGltf) -> Value) -> TestGltf {
    let mut file = TestGltf::new();
    let material = material(&mut file);
    let material = file.push("materials", material);
    let mesh = file.square(Some(material));
    file.push("nodes", json!({"mesh": mesh}));
    file
}

/// The colours in the left and the right half of the square in `model`.
fn colors_of_halves(folder: &Path, model: &str) -> [[u8; 3]; 2] {
    let (picture, _) = &render(
        folder,
        &[model, "--size", "80x80", "-e", OWN_COLORS, "-e", FRONT],
    )[0];
    [30, 50].map(|x| *picture[(x, 40)].0.first_chunk().unwrap())
}

#[track_caller]
fn assert_colors(found: [[u8; 3]; 2], expected: [[u8; 3]; 2]) {
    let mut pairs = found.as_flattened().iter().zip(expected.as_flattened());
    assert!(
        pairs.all(|(a, b)| a.abs_diff(*b) <= 1),
        "{found:?} is not {expected:?}"
    );
}

fn two_halves(left: [u8; 3], right: [u8; 3]) -> RgbaImage {
    RgbaImage::from_fn(16, 4, |x, _| {
        let [red, green, blue] = if x < 8 { left } else { right };
        Rgba([red, green, blue, 255])
    })
}

#[test]
fn a_material_without_a_base_color_is_white() {
    for material in [
        json!({}),
        json!({"pbrMetallicRoughness": {"metallicFactor": 0}}),
    ] {
        let folder = saved(&square_in(|_| material));
        assert_colors(colors_of_halves(folder.path(), "m.glb"), [WHITE; 2]);
    }
}

#[test]
fn emission_is_added_to_the_base_color_and_keeps_its_hue() {
    let black = json!({"baseColorFactor": [0, 0, 0, 1]});
    let strength =
        |strength: f32| json!({"KHR_materials_emissive_strength": {"emissiveStrength": strength}});
    // 0.216 in linear light is 128 in sRGB.
    for (material, expected) in [
        (
            json!({"pbrMetallicRoughness": black, "emissiveFactor": [1, 0.216, 0]}),
            [255, 128, 0],
        ),
        (
            json!({"pbrMetallicRoughness": black, "emissiveFactor": [1, 0.216, 0], "extensions": strength(40.0)}),
            [255, 128, 0],
        ),
        (
            json!({"pbrMetallicRoughness": black, "emissiveFactor": [0, 1, 0], "extensions": strength(0.216)}),
            [0, 128, 0],
        ),
        (
            json!({"pbrMetallicRoughness": {"baseColorFactor": [0.108, 0, 1, 1]}, "emissiveFactor": [0.108, 0, 0]}),
            [128, 0, 255],
        ),
    ] {
        let folder = saved(&square_in(|_| material));
        assert_colors(colors_of_halves(folder.path(), "m.glb"), [expected; 2]);
    }

    let file = square_in(|file| {
        let base = file.texture(&RgbaImage::from_pixel(2, 2, Rgba([0, 0, 200, 255])));
        let emitted = file.texture(&two_halves([0; 3], WHITE));
        json!({
            "pbrMetallicRoughness": {"baseColorTexture": {"index": base}},
            "emissiveTexture": {"index": emitted},
            "emissiveFactor": [0.216, 0, 0],
        })
    });
    assert_colors(
        colors_of_halves(saved(&file).path(), "m.glb"),
        [[0, 0, 200], [128, 0, 200]],
    );
}

#[test]
fn what_shines_by_itself_is_neither_shaded_nor_hatched() {
    const FROM_BEHIND: &str = r#"blank(); hatching("rows"); light("key").orbit(180, 0);
        all().basecoat("smooth").shade("black").tint(1).hatch("rows");"#;
    let unlit = json!({"extensions": {"KHR_materials_unlit": {}}});
    let lamp = json!({"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}, "emissiveFactor": [1, 1, 1]});
    let toon = json!({"extensions": {"KHR_materials_unlit": {}, "VRMC_materials_mtoon": {}}});
    for (material, code, shines) in [
        (json!({}), "", false),
        (unlit.clone(), "", true),
        (lamp, "", true),
        (toon, "", false),
        (unlit, "all().unlit(0)", false),
        (json!({"name": "sign"}), r#"patch("sign").unlit(1)"#, true),
    ] {
        let folder = saved(&square_in(|_| material.clone()));
        let scene = [
            "m.glb",
            "--size",
            "80x80",
            "-e",
            FROM_BEHIND,
            "-e",
            FRONT,
            "-e",
            code,
        ];
        let (picture, _) = &render(folder.path(), &scene)[0];
        assert_eq!(
            picture.pixels().all(|pixel| pixel[0] > 250),
            shines,
            "{material} {code}"
        );

        inkloop(
            folder.path(),
            &[&["render", "--out", "p.svg"], &scene[..]].concat(),
        )
        .ok();
        let svg = fs::read_to_string(folder.path().join("p.svg")).unwrap();
        assert_eq!(svg.contains("fill=\"#0"), !shines, "{material} {code}");
    }
}

const OBJ_SQUARE: &str = "mtllib m.mtl\nusemtl paint\nv -0.5 -0.5 0\nv 0.5 -0.5 0\nv 0.5 0.5 0\nv -0.5 0.5 0\n\
    vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";

#[test]
fn mtl_colors_are_linear_if_blender_wrote_them() {
    const BLENDER: &str = "# Blender 4.2.1 LTS MTL File: 'a.blend'\n";
    const OTHER: &str = "# 3ds Max Wavefront OBJ Exporter\n";
    let folder = tempfile::tempdir().unwrap();
    two_halves([0; 3], [0, 90, 0])
        .save(folder.path().join("glow.png"))
        .unwrap();
    for (obj_header, mtl_header, statements, expected) in [
        (
            BLENDER,
            BLENDER,
            "Kd 0.216 0 1\nKe 0 0 0",
            [[128, 0, 255]; 2],
        ),
        (
            "",
            "# Blender MTL File: 'None'\n",
            "Kd 0.216 0 1",
            [[128, 0, 255]; 2],
        ),
        (
            "# Blender v2.79 (sub 0) OBJ File: ''\n",
            "",
            "Kd 0.216 0 1",
            [[128, 0, 255]; 2],
        ),
        ("", "", "Kd 0.216 0 1", [[55, 0, 255]; 2]),
        (BLENDER, OTHER, "Kd 0.216 0 1", [[55, 0, 255]; 2]),
        (
            BLENDER,
            BLENDER,
            "Kd 0 0 0\nKe 10 2.16 0",
            [[255, 128, 0]; 2],
        ),
        (OTHER, OTHER, "Kd 0 0 0\nKe 0.2 0.4 0", [[51, 102, 0]; 2]),
        (
            OTHER,
            OTHER,
            "Kd 0.2 0 0\nKe 0 0 0\nmap_Ke glow.png",
            [[51, 0, 0], [51, 90, 0]],
        ),
    ] {
        fs::write(
            folder.path().join("m.obj"),
            format!("{obj_header}{OBJ_SQUARE}"),
        )
        .unwrap();
        fs::write(
            folder.path().join("m.mtl"),
            format!("{mtl_header}newmtl paint\n{statements}\n"),
        )
        .unwrap();
        assert_colors(colors_of_halves(folder.path(), "m.obj"), expected);
    }
}

#[test]
fn a_vrm_opens_as_a_glb() {
    let mut file =
        square_in(|_| json!({"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 1, 1]}}));
    file.json["extensionsUsed"] = json!(["VRMC_vrm"]);
    file.json["extensionsRequired"] = json!(["VRMC_vrm"]);
    let folder = tempfile::tempdir().unwrap();
    file.save(&folder.path().join("Me.VRM"));
    assert_colors(colors_of_halves(folder.path(), "Me.VRM"), [[0, 0, 255]; 2]);
    let report = report_on(folder.path(), &["-e", r#"all().remove(); load("Me.VRM")"#]);
    assert_eq!(report["objects"][0]["name"], "Me");
}

#[test]
fn check_prints_each_parts_bounds_in_the_world() {
    let mut file = TestGltf::new();
    let corners = [
        [0.0, 0.0, 0.0],
        [0.3, 0.0, 0.0],
        [0.3, 2.0, -1.0],
        [0.0, 2.0, -1.0],
    ];
    let primitive = file.quad(corners.map(Vec3::from), None);
    let mesh = file.push("meshes", json!({"primitives": [primitive]}));
    file.json["nodes"] = json!([
        {"name": "near", "mesh": mesh},
        {"name": "far", "mesh": mesh, "translation": [500000, 0, 0], "scale": [2, 2, 2], "extensions": hidden()},
    ]);
    let folder = saved(&file);
    let arguments = ["m.glb", "-e", r#"object("m").position(0, 1, 0)"#];
    let far = &report_on(folder.path(), &arguments)["objects"][1];
    assert_eq!(
        far["bounds"],
        json!({"min": [500000.0, 1.0, -2.0], "max": [500000.6, 5.0, 0.0]})
    );
    assert_eq!(far["visible"], false);
    let text = inkloop(folder.path(), &[&["check"], &arguments[..]].concat()).ok();
    assert!(
        text.contains("\n  bounds: (0, 1, -1) to (0.3, 3, 0)\nm/far"),
        "{text}"
    );
    assert!(!text.contains("left out"), "{text}");
}

#[test]
fn check_names_what_it_leaves_out() {
    let mut file = square_in(
        |_| json!({"normalTexture": {"index": 0}, "extras": {}, "emissiveFactor": [0, 0, 0]}),
    );
    file.json["extensionsUsed"] = json!(["KHR_materials_sheen", "KHR_node_visibility", "ACME_fur"]);
    file.json["scenes"] = json!([{"nodes": [0]}, {"name": "Night"}]);
    file.json["extensions"] =
        json!({"KHR_lights_punctual": {"lights": [{"name": "Lamp", "type": "spot"}]}});
    file.json["meshes"][0]["primitives"][0]["attributes"]["COLOR_1"] = 0.into();
    let points = json!({"attributes": {"POSITION": 0}, "mode": 0});
    file.json["meshes"][0]["primitives"]
        .as_array_mut()
        .unwrap()
        .push(points);
    file.square(None);
    let values = file.floats(1, &[0.0]);
    file.animate("/materials/0/alphaCutoff", 1, values);
    let folder = saved(&file);
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("o.obj", &format!("{OBJ_SQUARE}p 1\ncurv 0 1 1 2\n"));
    write(
        "m.mtl",
        "newmtl paint\n# Grey\n\nKd 0.5\nNs 10\nmap_Bump a.png\nmap_Kd -blendu off a.png\n",
    );
    write(
        "p.ply",
        "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
        property float quality\nelement face 1\nproperty list uchar int vertex_indices\nelement camera 1\nproperty float zoom\n\
        end_header\n0 0 0 1\n1 0 0 1\n0 1 0 1\n3 0 1 2\n5\n",
    );

    let text = inkloop(folder.path(), &["check", "m.glb", "o.obj", "p.ply"]).ok();
    let lines: Vec<&str> = text
        .lines()
        .filter(|line| line.contains("left out"))
        .collect();
    assert_eq!(
        lines,
        [
            "m: left out animation of: /materials/0/alphaCutoff",
            "m: left out cones of spot lights: \"Lamp\"",
            "m: left out extensions: ACME_fur, KHR_materials_sheen",
            "m: left out material properties: normalTexture",
            "m: left out meshes outside the scene: meshes[1]",
            "m: left out other scenes: \"Night\"",
            "m: left out points: meshes[0].primitives[1]",
            "m: left out vertex attributes: COLOR_1",
            "o: left out MTL statements: Ns, map_Bump",
            "o: left out MTL texture options: -blendu",
            "o: left out OBJ statements: curv, p",
            "p: left out PLY elements: camera",
            "p: left out PLY properties: vertex quality",
        ]
    );
    let report = report_on(folder.path(), &["p.ply"]);
    assert_eq!(
        report["left_out"][0],
        json!({"object": "p", "kind": "PLY elements", "names": ["camera"]})
    );
}
