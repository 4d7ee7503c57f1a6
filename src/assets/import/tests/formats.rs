//! Tests of valid files in each format.

use glam::{DVec3, Vec2, dvec3};
use serde_json::{Value, json};

use super::test_models::{self, GltfBuilder, moved};
use super::*;
use crate::testing::{corpus, session};

#[test]
fn text_models_read_alike_however_they_were_saved() {
    for (ending, bytes) in &test_models::in_every_format(&cube())[..3] {
        let text = std::str::from_utf8(bytes).unwrap();
        let savings: [Vec<u8>; 6] = [
            format!("\u{feff}{text}").into(),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            format!("\n \n{}", text.replace('\n', " \n\n")).into(),
            text.trim_end().replace(' ', "\t").into(),
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect(),
        ];
        for saved in savings {
            assert_eq!(measured(&clean(&ending.to_uppercase(), saved)), (12, 24.0));
        }
    }
}

fn picture(color: [u8; 3]) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_pixel(2, 2, color.into())
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    bytes.into_inner()
}

#[test]
fn obj_keeps_objects_materials_textures_and_polylines() {
    let model = "mtllib my paints.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0 0 1 0\nvt 0.25 1\no left wing\nusemtl red\n\
        f 1/1 2/1 \\\n 3/1\no right\nusemtl wood\nv 5 0 0\nv 6 0 0\nv 5 1 0\nf -3 -2 -1\no wire\nl 1 4 6";
    let paints = "newmtl red\nKd 1 0 0\nnewmtl wood\nmap_Kd -s 2 2 C:\\far away\\oak.png";
    let (asset, warnings) = open_among(&[
        ("m.obj", model.as_bytes()),
        ("my paints.mtl", paints.as_bytes()),
        ("oak.png", &picture([9, 8, 7])),
    ]);
    let asset = asset.unwrap();
    assert_eq!(warnings, [""; 0]);
    assert_eq!(
        asset
            .instances
            .iter()
            .map(|it| &*it.name)
            .collect::<Vec<_>>(),
        ["left wing", "right", "wire"]
    );
    let [left, right] = [0, 1].map(|part| asset.meshes[part].geometry.paint[0]);
    let [red, wood] = [left, right].map(|paint| &asset.patches[paint.patch as usize]);
    assert_eq!(
        (red.color.unwrap().bytes(), &*red.names[1]),
        ([255, 0, 0, 255], "red")
    );
    assert_eq!(
        wood.texture.as_ref().unwrap().picture[(0, 0)].0,
        [9, 8, 7, 255]
    );
    assert_eq!(
        (left.uvs[0], left.colors[2]),
        (Vec2::new(0.25, 0.0), [0, 255, 0, 255])
    );
    assert_eq!(
        built(asset).parts[2].mesh.rest().features.polylines[0]
            .links
            .len(),
        2
    );
}

#[test]
fn groups_that_only_colour_one_surface_stay_one_part() {
    let grouped = test_models::obj(&cube())
        .replacen("f ", "g lid\nf ", 3)
        .replace("f 1 2 6", "g rest\nf 1 2 6");
    let model = built(clean(".obj", grouped));
    assert_eq!(
        (
            model.parts.len(),
            model.patches.len(),
            model.parts[0].mesh.rest().features.borders.len()
        ),
        (1, 2, 0)
    );
}

#[test]
fn ply_strips_restart_and_alternate() {
    let asset = clean(
        ".ply",
        "ply\nformat ascii 1.0\nelement vertex 6\nproperty float x\nproperty float y\nproperty float z\n\
         element tristrips 1\nproperty list int int vertex_indices\nend_header\n\
         0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 2 0\n1 2 0\n9 0 1 2 3 -1 2 3 4 5\n",
    );
    assert_eq!(measured(&asset), (4, 2.0));
    assert!(
        test_models::triangles(&asset.meshes[0].geometry)
            .all(|[a, b, c]| (b - a).cross(c - a).z > 0.0)
    );
}

#[test]
fn gltf_instances_follow_their_hierarchy_and_the_default_scene() {
    let mut file = GltfBuilder::of(&cube());
    file.json["nodes"] = json!([
        {"name": "wheel", "mesh": 0, "scale": [-2, 2, 2], "translation": [5, 0, 0]},
        {"children": [0, 2], "rotation": [0, 0, 1, 0]},
        {"name": "wheel", "mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 7, 0, 1]},
        {"name": "elsewhere", "mesh": 0},
    ]);
    file.json["scenes"] = json!([{"nodes": [3]}, {"nodes": [1]}]);
    file.json["scene"] = json!(1);
    let model = built(clean(".glb", file.glb()));
    let parts: Vec<_> = model
        .parts
        .iter()
        .map(|part| {
            (
                model.part_name(part, &"car".into()).to_string(),
                part.area,
                part.model_from_mesh.translation,
            )
        })
        .collect();
    assert_eq!(
        parts,
        [
            ("car/wheel".into(), 96.0, dvec3(-5.0, 0.0, 0.0)),
            ("car/wheel-2".into(), 24.0, dvec3(0.0, -7.0, 0.0))
        ]
    );
}

#[test]
fn gltf_positions_may_be_quantized_interleaved_and_sparse() {
    let mut file = GltfBuilder::of(&test_models::soup([DVec3::AXES]));
    let positions = file.accessor(5122, 4, &[0_i16, 0, 0, 99, 32767, 0, 0, 99, 0, 0, 0, 99]);
    let indices = file.view(&[2]);
    let values = file.view(bytemuck::cast_slice(&[0_i16, -32768, 0]));
    file.primitive()["attributes"]["POSITION"] = positions.into();
    file.json["bufferViews"][2]["byteStride"] = 8.into();
    let accessor = &mut file.json["accessors"][positions];
    accessor["type"] = "VEC3".into();
    accessor["normalized"] = true.into();
    accessor["sparse"] = json!({"count": 1, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}});
    assert_eq!(
        clean(".glb", file.glb()).meshes[0].geometry.positions,
        [DVec3::ZERO, DVec3::X, DVec3::NEG_Y]
    );
}

#[test]
fn gltf_may_be_of_a_later_minor_version_repeat_a_key_and_hold_signed_integers() {
    let mut file = GltfBuilder::of(&test_models::soup([DVec3::AXES]));
    file.json["asset"] = json!({"version": "2.1", "minVersion": "2.0"});
    file.json["buffers"][0]["uri"] = "m.bin".into();
    file.primitive()["attributes"]["POSITION"] =
        file.accessor(5124, 3, &[0, 0, 0, 1, 0, 0, 0, -1, 0]).into();
    let text = file
        .json
        .to_string()
        .replace(r#""mesh":0"#, r#""mesh":7,"mesh":0"#);
    assert!(text.contains(r#""mesh":7"#));
    let (asset, _) = open_among(&[("m.gltf", text.as_bytes()), ("m.bin", &file.buffer)]);
    assert_eq!(
        asset.unwrap().meshes[0].geometry.positions,
        [DVec3::ZERO, DVec3::X, DVec3::NEG_Y]
    );
}

/// The example of `KHR_texture_transform`, which shows the lower left quarter of its picture.
#[test]
fn gltf_moves_texture_coordinates_as_its_extension_says() {
    let mut file = GltfBuilder::of(&test_models::soup([DVec3::AXES]));
    file.primitive()["attributes"]["TEXCOORD_0"] =
        file.floats(2, &[0.0, 0.0, 1.0, 0.0, 0.0, 1.0]).into();
    file.primitive()["material"] = 0.into();
    let transform =
        json!({"offset": [0, 1], "rotation": std::f64::consts::FRAC_PI_2, "scale": [0.5, 0.5]});
    let texture = json!({"index": 0, "extensions": {"KHR_texture_transform": transform}});
    file.push(
        "materials",
        json!({"pbrMetallicRoughness": {"baseColorTexture": texture}}),
    );
    let uvs = open(".glb", file.glb()).0.unwrap().meshes[0].geometry.paint[0].uvs;
    for (uv, expected) in uvs.into_iter().zip([[0.0, 1.0], [0.0, 0.5], [0.5, 1.0]]) {
        assert!(uv.abs_diff_eq(expected.into(), 1e-6), "{uvs:?}");
    }
}

#[test]
fn gltf_finds_its_buffers_and_textures_by_escaped_names() {
    let mut file = GltfBuilder::of(&cube());
    file.json["buffers"][0]["uri"] = "my%20%C3%A9.bin".into();
    file.primitive()["material"] = 0.into();
    let paint = json!({"baseColorFactor": [0.216, 0, 1, 1], "baseColorTexture": {"index": 0}});
    file.push(
        "materials",
        json!({"name": "skin", "pbrMetallicRoughness": paint}),
    );
    file.push("textures", json!({"source": 0}));
    file.push("images", json!({"uri": "skin.png"}));
    let text = format!("\u{feff}{:#}", file.json).replace('\n', "\r\n");
    let (asset, _) = open_among(&[
        ("m.GLTF", text.as_bytes()),
        ("my é.bin", &file.buffer),
        ("skin.png", &picture([1, 2, 3])),
    ]);
    let asset = asset.unwrap();
    let patch = &asset.patches[asset.meshes[0].geometry.paint[0].patch as usize];
    assert_eq!(
        (
            measured(&asset),
            &*patch.names[0],
            patch.color.unwrap().bytes()
        ),
        ((12, 24.0), "skin", [128, 0, 255, 255])
    );
    assert_eq!(
        patch.texture.as_ref().unwrap().picture[(1, 1)].0,
        [1, 2, 3, 255]
    );
}

#[test]
fn a_sequence_plays_in_the_order_of_its_numbers() {
    let widths = |later: Geometry| {
        let folder = tempfile::tempdir().unwrap();
        for (name, frame) in [
            ("run_9.obj", cube()),
            ("run_10.OBJ", moved(&later, |at| 3.0 * at)),
        ] {
            std::fs::write(folder.path().join(name), test_models::obj(&frame)).unwrap();
        }
        let show = session(&[folder.path().join("run_#.obj")], "").show();
        assert_eq!(&*show.scene.objects[0].name, "run");
        let width = |view: crate::engine::pipeline::EyeView| {
            (view.drawing.surfaces[0].posed.radius() * 10.0).round() / 10.0
        };
        crate::testing::film(&show, 48.0)
            .take(5)
            .map(width)
            .collect::<Vec<_>>()
    };
    assert_eq!(widths(cube()), [1.0, 2.0, 3.0, 3.0, 1.0]);
    let mut other_faces = cube();
    other_faces.corners.pop();
    assert_eq!(widths(other_faces), [1.0, 1.0, 3.0, 3.0, 1.0]);
}

#[test]
#[ignore = "needs INKLOOP_CORPUS"]
fn the_corpus_reads_as_expected() {
    let listing = corpus("expected.json");
    let expected: Value = serde_json::from_slice(&std::fs::read(&listing).unwrap()).unwrap();
    assert!(expected["files"].as_object().unwrap().len() > 40);
    for (name, facts) in expected["files"].as_object().unwrap() {
        let model = match read(&listing.with_file_name(name), &mut ImportContext::default()) {
            Err(error)
                if facts["triangles"] == 0 && error.summary().contains("no faces and no lines") =>
            {
                continue;
            }
            asset => built(asset.unwrap()),
        };
        let is_near = |found: f64, fact: &Value| {
            fact.as_f64()
                .is_none_or(|fact| (found / fact - 1.0).abs() < 1e-5)
        };
        let area = model.parts.iter().map(|part| part.area).sum();
        assert_eq!(
            model.parts.iter().map(|part| part.triangles).sum::<usize>(),
            facts["triangles"],
            "{name}"
        );
        assert!(is_near(area, &facts["area"]), "{name}: {area}");
        assert_eq!(
            model.rigging.clips.len() as u64,
            facts["animation_count"].as_u64().unwrap_or(0),
            "{name}"
        );
        for (clip, fact) in model
            .rigging
            .clips
            .iter()
            .zip(facts["animations"].as_array().into_iter().flatten())
        {
            assert!(
                clip.name.as_deref() == fact["name"].as_str()
                    && is_near(clip.seconds, &fact["duration"]),
                "{name}"
            );
        }
    }
}
