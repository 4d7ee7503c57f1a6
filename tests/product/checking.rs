//! What `check` says of a model file: the bounds of its parts, and what is left out.

use std::fs;

use glam::Vec3;
use serde_json::json;

use crate::gltf_file::{TestGltf, hidden};
use crate::{inkloop, report_on};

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
    let folder = file.in_new_folder();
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
    let mut file = TestGltf::of_square(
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
    let folder = file.in_new_folder();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write(
        "o.obj",
        "mtllib m.mtl\nusemtl paint\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\np 1\ncurv 0 1 1 2\n",
    );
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
