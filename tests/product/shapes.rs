//! Shapes from code, in scripts and scene files, and written out as models.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::{inkloop, read_trace, report_on};

/// The name, the triangles and the area of each object.
fn objects(folder: &Path, file: &str) -> Vec<(String, u64, f64)> {
    let report = report_on(folder, &[file]);
    let objects = report["objects"].as_array().unwrap().iter();
    let summary = |it: &Value| {
        let name = it["name"].as_str().unwrap().to_owned();
        (
            name,
            it["triangles"].as_u64().unwrap(),
            it["area"].as_f64().unwrap(),
        )
    };
    objects.map(summary).collect()
}

#[test]
fn a_scene_file_has_the_shape_that_a_script_has() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let shape = "box(2).cut(ball(1.2 + 0.1 * sine(1)))";
    fs::write(folder.join("a.rhai"), format!("add(\"s\", {shape})")).unwrap();
    let scene = format!("Scene(version: 1, objects: [(name: \"s\", shape: {shape:?})])");
    fs::write(folder.join("a.ron"), scene).unwrap();
    assert_eq!(objects(folder, "a.ron"), objects(folder, "a.rhai"));

    let broken = "Scene(version: 1,\nobjects: [(name: \"s\", shape: \"ball(1).cut(2)\")])";
    fs::write(folder.join("b.ron"), broken).unwrap();
    let ran = inkloop(folder, &["check", "b.ron"]);
    assert_eq!(ran.status, 1);
    assert!(
        ran.err.contains("b.ron:2") && ran.err.contains("cut"),
        "{}",
        ran.err
    );
}

#[test]
fn an_exported_shape_reads_back_as_it_was_at_that_time() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let script = r#"add("slab", box(1, 2, 1 + time)).position(5, 0, 0); add("spiral", curve(u, cos(9 * u), sin(9 * u)))"#;
    fs::write(folder.join("a.rhai"), script).unwrap();
    for model in ["m.obj", "m.glb", "m.gltf"] {
        for _ in 0..2 {
            inkloop(folder, &["export", "a.rhai", "--out", model, "--time", "2"]).ok();
        }
        let area: f64 = objects(folder, model).iter().map(|(.., area)| area).sum();
        assert!((area - 22.0).abs() < 1e-3, "{model}: {area}");

        inkloop(folder, &["render", model, "--trace", "t.jsonl"]).ok();
        let trace = read_trace(&folder.join("t.jsonl"));
        let paths = trace[0]["paths"].as_array().unwrap();
        let count = |kind: &str| paths.iter().filter(|path| path["kind"] == kind).count();
        assert!(
            count("crease") > 0 && count("polyline") > 0 && count("border") == 0,
            "{model}"
        );
    }
}

#[test]
fn an_export_does_not_replace_a_model_that_it_did_not_write() {
    let folder = tempfile::tempdir().unwrap();
    let theirs = folder.path().join("theirs.obj");
    fs::write(&theirs, "v 0 0 0\n").unwrap();
    assert_eq!(
        inkloop(folder.path(), &["export", "--out", "theirs.obj"]).status,
        1
    );
    assert_eq!(fs::read_to_string(theirs).unwrap(), "v 0 0 0\n");
}

#[test]
fn an_empty_script_opens_an_empty_page_and_a_style_opens_the_demo() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("empty.rhai"), "\u{feff}// Nothing yet.\r\n").unwrap();
    fs::write(folder.join("style.rhai"), "brush().width(3);").unwrap();
    assert_eq!(objects(folder, "empty.rhai"), []);
    assert!(objects(folder, "style.rhai").len() > 1);
}

#[test]
fn a_page_on_which_nothing_is_drawn_and_an_exclusive_or_get_warnings() {
    let folder = tempfile::tempdir().unwrap();
    let warnings = |code: &str| {
        let ran = inkloop(folder.path(), &["check", "-e", code]);
        assert_eq!(ran.status, 0, "{}", ran.err);
        ran.err
    };
    assert!(warnings("all().remove(); blank(); add(\"s\", ball(1))").contains("nothing is drawn"));
    assert!(warnings("brush().width(2 ^ 3)").contains("**"));
    assert_eq!(warnings("brush().width(2 ** 3)"), "");
}

#[test]
fn the_benchmark_times_generated_shapes() {
    let folder = tempfile::tempdir().unwrap();
    for (shape, triangles) in [("melt", 25_000..36_000), ("heights", 131_072..131_073)] {
        let flags = [
            "bench", "--shape", shape, "--frames", "1", "--until", "strokes", "--json",
        ];
        let report: Value = serde_json::from_str(&inkloop(folder.path(), &flags).ok()).unwrap();
        assert!(
            triangles.contains(&report["triangles"].as_u64().unwrap()),
            "{report}"
        );
    }
}

#[test]
fn the_area_of_a_curve_is_printed_as_0() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("a.rhai"), r#"add("wire", curve(u, u * u, 0));"#).unwrap();
    let text = inkloop(folder, &["check", "a.rhai"]).ok();
    assert!(text.contains("wire: 0 triangles, area 0,"), "{text}");
    let (_, _, area) = objects(folder, "a.rhai").remove(0);
    assert!(area == 0.0 && area.is_sign_positive());
}
