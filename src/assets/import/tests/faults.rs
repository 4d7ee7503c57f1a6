//! Tests of defective files: which defects are warnings, and which are errors.

use serde_json::{Value, json};

use super::test_models::{
    GltfBuilder, binary_ply, binary_stl, in_every_format, obj, text_ply, text_stl,
};
use super::*;

fn patched(mut bytes: Vec<u8>, at: usize, patch: &[u8]) -> Vec<u8> {
    bytes[at..at + patch.len()].copy_from_slice(patch);
    bytes
}

/// A cube as a GLB file, with one member of its JSON set.
fn glb_with(object: &str, member: &str, value: Value) -> Vec<u8> {
    let mut file = GltfBuilder::of(&cube());
    file.json.pointer_mut(object).unwrap()[member] = value;
    file.glb()
}

#[test]
fn harmless_slips_are_warnings() {
    let obj = obj(&cube());
    let ply = text_ply(&cube());
    let mut slips: Vec<(&str, Vec<u8>, &str)> = vec![
        (
            ".obj",
            obj.replace("f 1 5 7", "f 1//9 5//9 7//9").into(),
            "m.obj:9:3: warning: there is no such normal",
        ),
        (
            ".obj",
            obj.replace("f 1 5 7", "f 1 5/0 7").into(),
            "m.obj:9:5: warning: there are no such texture",
        ),
        (
            ".obj",
            format!("mtllib gone.mtl\n{obj}").into(),
            "m.obj:1:8: warning: the materials in gone.mtl",
        ),
        (
            ".obj",
            format!("Made by me\n{obj}").into(),
            "m.obj:1:1: warning: lines that OBJ does not know",
        ),
        (
            ".obj",
            format!("f 1 2\nl 1\n{obj}").into(),
            "m.obj:1:1: warning: faces and lines with too few",
        ),
        (
            ".ply",
            ply.replace("1.0\n", "1.0\nMade by me\n").into(),
            "m.ply:3:1: warning: header lines",
        ),
        (
            ".glb",
            glb_with("/meshes/0/primitives/0/attributes", "TEXCOORD_0", json!(9)),
            "no accessors[9]",
        ),
        (
            ".glb",
            glb_with("/meshes/0/primitives/0", "material", json!(3)),
            "no materials[3]",
        ),
    ];
    for (ending, bytes) in in_every_format(&cube()) {
        slips.push((ending, [&bytes[..], b"\0\xff\x1a"].concat(), "ignored"));
    }
    for (ending, content, expected) in slips {
        let (asset, warnings) = open(ending, content);
        assert_eq!(measured(&asset.unwrap()), (12, 24.0), "{expected}");
        assert!(
            warnings.len() == 1 && warnings[0].contains(expected),
            "{expected}: {warnings:?}"
        );
    }
}

#[test]
fn exporters_quirks_are_read_as_they_were_meant() {
    let stl = text_stl(&cube()).replace("endsolid", "end solid").replacen(
        "solid",
        "solid dome vertex 5",
        1,
    );
    assert_eq!(measured(&clean(".stl", stl)), (12, 24.0));
    let properties = ["x", "y", "z", "nx", "red", "green", "blue"]
        .map(|name| format!("property float {name}\n"));
    let ply = format!(
        "ply\nformat ascii 1.0\ncomment TextureFile a.png\ncomment TextureFile b.png\nelement vertex 3\n{}\
         element face 2\nproperty list uchar int vertex_indices\nproperty int texnumber\nend_header\n\
         0 0 0 -1.#IND 255 128 0\n1 0 0 0 1 0.5 0\n0 1 0 0 0 0 0\n3 0 1 2 1\n3 0 1 2 7\n",
        properties.concat()
    );
    let paint = open(".ply", ply).0.unwrap().meshes.remove(0).geometry.paint;
    assert_eq!(
        (paint[0].patch, paint[1].patch, &paint[0].colors[..2]),
        (1, 0, &[[255, 128, 0, 255]; 2][..])
    );
    let files = [
        (
            "m.obj",
            &b"mtllib m.mtl\nusemtl b\nv 0 0 0\nv 1 0 0\nl 1 2"[..],
        ),
        ("m.mtl", b"newmtl a\nKd 1,0"),
    ];
    let (_, warnings) = open_among(&files);
    assert!(
        warnings[0].starts_with("m.mtl:2:4") && warnings[1].starts_with("m.obj:2:8"),
        "{warnings:?}"
    );
}

fn assert_refused(ending: &str, cases: impl IntoIterator<Item = (Vec<u8>, &'static str)>) {
    for (content, expected) in cases
        .into_iter()
        .chain([(Vec::new(), "error: the file is empty")])
    {
        let message = open(ending, content)
            .0
            .err()
            .unwrap_or_else(|| panic!("accepted: {expected}"));
        assert!(
            message.starts_with(&format!("m{ending}:")) && message.contains(expected),
            "{expected}: {message}"
        );
    }
}

#[test]
fn a_broken_obj_is_refused_with_its_place_and_cause() {
    let cases = [
        ("v 0 0 0\nv x 0 0", "2:3: error: this is not a number"),
        ("v 0,5 0 0", "write decimals with a point"),
        (
            "v 0 nan 0",
            "1:5: error: a coordinate must be a finite number",
        ),
        ("v 0 0 0\nv 1 0", "2:1: error: a vertex needs three"),
        (
            "v 0 0 0\nf 1 1 99999999999",
            "2:7: error: there is no such vertex: the file has 1",
        ),
        (
            "v 0 0 0\nf 1 -2 1",
            "2:5: error: this is not the number of a vertex",
        ),
        ("v 0 0 0\nf 1 1", "2:1: error: a face needs 3"),
        (
            "version https://git-lfs.github.com/spec/v1",
            "a Git LFS pointer",
        ),
        ("v 0 0 0\np 1", "no faces and no lines"),
    ];
    assert_refused(
        ".obj",
        cases.map(|(text, expected)| (text.into(), expected)),
    );
}

#[test]
fn a_broken_ply_is_refused_with_its_place_and_cause() {
    let text = text_ply(&cube());
    let binary = binary_ply(&cube(), false);
    let body = binary.len() - 8 * 12 - 12 * 13;
    assert_refused(
        ".ply",
        [
            (
                text.replace("vertex 8", "vertex 4000000000").into(),
                "3:1: error: the header counts 4000000000",
            ),
            (
                text.replace("3 0 4 6", "3 0 4 8").into(),
                "18:7: error: face 0: there is no vertex 8",
            ),
            (
                text.replace("3 0 4 6", "2000000000 0 4 6").into(),
                "face 0: a list cannot be 2000000000 long",
            ),
            (
                text.replace("\n1 1 1", "\n1 NaN 1").into(),
                "error: vertex 7: a coordinate must be a finite",
            ),
            (text[..60].into(), "truncated"),
            (text[..text.len() - 3].into(), "face 11: the file ends here"),
            (
                binary[..binary.len() - 1].into(),
                "face 11: the file ends here",
            ),
            (
                patched(binary, body, &f32::NAN.to_le_bytes()),
                "vertex 0: a coordinate must be a finite",
            ),
        ],
    );
}

#[test]
fn a_broken_stl_is_refused_with_its_place_and_cause() {
    let text = text_stl(&cube());
    let binary = binary_stl(&cube());
    assert_refused(
        ".stl",
        [
            (text[..text.len() / 2].into(), "truncated"),
            (
                text.replacen("vertex -1", "vertex inf", 1).into(),
                "4:10: error: a coordinate must be a finite",
            ),
            (
                binary[..500].into(),
                "byte 80: the header counts 12 triangles, but the file ends after 8",
            ),
            (
                patched(binary.clone(), 80, &u32::MAX.to_le_bytes()),
                "byte 80: the header counts 4294967295",
            ),
            (
                patched(binary, 146, &f32::NAN.to_le_bytes()),
                "triangle 2 at byte 134: a coordinate must be",
            ),
        ],
    );
}

#[test]
fn a_broken_gltf_is_refused_with_its_place_and_cause() {
    let whole = GltfBuilder::of(&cube()).glb();
    let buffer = whole.len() - GltfBuilder::of(&cube()).buffer.len();
    let unbacked = json!([{"componentType": 5126, "type": "VEC3", "count": 4_000_000_000_u32}]);
    assert_refused(
        ".glb",
        [
            (whole[..whole.len() - 9].into(), "truncated"),
            (
                patched(whole.clone(), 12, &u32::MAX.to_le_bytes()),
                "byte 20: this needs 4294967295 bytes",
            ),
            (
                patched(whole.clone(), buffer + 12, &f32::NAN.to_le_bytes()),
                "POSITION: item 1 is NaN",
            ),
            (
                patched(whole, buffer + 96, &[8]),
                "meshes[0].primitives[0]: indices: item 0: there is no vertex 8",
            ),
            (
                glb_with("/accessors/0", "count", json!(4e9)),
                "accessors[0]: its count is 4000000000",
            ),
            (
                glb_with("", "accessors", unbacked),
                "more than a file of this size can hold",
            ),
            (
                glb_with(
                    "",
                    "nodes",
                    json!([{"children": [1]}, {"children": [0], "mesh": 0}]),
                ),
                "form a cycle",
            ),
            (
                glb_with("/nodes/0", "children", json!([0])),
                "nodes[0]: it is its own ancestor",
            ),
            (
                glb_with("/buffers/0", "uri", json!("https://example.invalid/a.bin")),
                "nothing is fetched",
            ),
            (
                glb_with("/buffers/0", "uri", json!("gone.bin")),
                "buffers[0]: gone.bin: cannot read it",
            ),
            (
                glb_with("", "extensionsRequired", json!(["ACME_magic"])),
                "ACME_magic is not supported",
            ),
            (
                glb_with("/asset", "version", json!("20.0")),
                "only glTF 2 is read",
            ),
            (
                glb_with("/asset", "minVersion", json!("2.1")),
                "asset.minVersion is \"2.1\"",
            ),
        ],
    );
    assert_refused(
        ".gltf",
        [
            ("{\"asset\":\n {\"version".into(), "m.gltf:2:"),
            ("[".repeat(200_000).into(), "error: the JSON"),
        ],
    );
}
