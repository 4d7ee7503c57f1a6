//! The colours that model files give their surfaces: base colours, emission and unlit materials.

use std::fs;
use std::path::Path;

use image::{Rgba, RgbaImage};
use serde_json::json;

use crate::gltf_file::TestGltf;
use crate::seeing::render;
use crate::{inkloop, report_on};

/// Looks at the origin from +Z. The view is 2 high there.
const FRONT: &str = "camera().position(0, 0, 1).target(0, 0, 0).fov(90);";
const OWN_COLORS: &str =
    r#"blank(); background("green"); all().color("red").basecoat("flat").tint(1);"#;
const WHITE: [u8; 3] = [255; 3];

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
        let folder = TestGltf::of_square(|_| material).in_new_folder();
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
        let folder = TestGltf::of_square(|_| material).in_new_folder();
        assert_colors(colors_of_halves(folder.path(), "m.glb"), [expected; 2]);
    }

    let file = TestGltf::of_square(|file| {
        let base = file.texture(&RgbaImage::from_pixel(2, 2, Rgba([0, 0, 200, 255])));
        let emitted = file.texture(&two_halves([0; 3], WHITE));
        json!({
            "pbrMetallicRoughness": {"baseColorTexture": {"index": base}},
            "emissiveTexture": {"index": emitted},
            "emissiveFactor": [0.216, 0, 0],
        })
    });
    assert_colors(
        colors_of_halves(file.in_new_folder().path(), "m.glb"),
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
        let folder = TestGltf::of_square(|_| material.clone()).in_new_folder();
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
        TestGltf::of_square(|_| json!({"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 1, 1]}}));
    file.json["extensionsUsed"] = json!(["VRMC_vrm"]);
    file.json["extensionsRequired"] = json!(["VRMC_vrm"]);
    let folder = tempfile::tempdir().unwrap();
    file.save(&folder.path().join("Me.VRM"));
    assert_colors(colors_of_halves(folder.path(), "Me.VRM"), [[0, 0, 255]; 2]);
    let report = report_on(folder.path(), &["-e", r#"all().remove(); load("Me.VRM")"#]);
    assert_eq!(report["objects"][0]["name"], "Me");
}
