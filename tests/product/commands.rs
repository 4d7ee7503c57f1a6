use std::fs;
use std::process::Command;

use serde_json::json;

use crate::{INKLOOP, inkloop, read_trace, report_on, run};

#[test]
fn check_reports_models_by_their_stem() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("My Plate.OBJ"),
        "v 0 0 0\nv 2 0 0\nv 2 3 0\nv 0 3 0\nf 1 2 3 4\nf 1 1 2\n",
    )
    .unwrap();
    let report = report_on(folder.path(), &["My Plate.OBJ"]);
    let [object] = &report["objects"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert_eq!(
        json!([object["name"], object["triangles"], object["area"]]),
        json!(["My Plate", 3, 6.0])
    );
    assert_eq!(
        (&object["repairs"]["zero_area_faces"], &report["animations"]),
        (&json!(1), &json!([]))
    );
}

#[test]
fn check_hints_at_a_z_up_model_and_leaves_its_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let on_a_bed = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nv 0 0 3\nf 1 2 3\nf 1 2 4\nf 2 3 4\nf 3 1 4\n";
    fs::write(folder.path().join("print.obj"), on_a_bed).unwrap();
    let check = |code: &str| inkloop(folder.path(), &["check", "print.obj", "-e", code]).ok();
    assert!(
        check("").contains(r#"use object("print").up("z")"#)
            && check("").contains("faces turned over: 1")
    );
    assert!(!check(r#"up("z")"#).contains("hint"));
    assert_eq!(
        fs::read_to_string(folder.path().join("print.obj")).unwrap(),
        on_a_bed
    );
}

#[test]
fn bad_input_exits_with_1_and_wrong_usage_with_2() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("bad.rhai"), "1;\nbrush(;").unwrap();
    fs::write(folder.path().join("good.rhai"), "1").unwrap();
    fs::write(folder.path().join("post.wgsl"), "\n\nfn post(").unwrap();
    for (arguments, status, message) in [
        ("check bad.rhai", 1, "bad.rhai:2:7: error"),
        ("check missing.obj", 1, "missing.obj: error"),
        ("missing.obj", 1, "missing.obj: error"),
        ("rendr", 1, "did you mean `render`"),
        ("check --shaders .", 1, "post.wgsl:3:9: error"),
        (
            "render --trace t --frames 99 -e brush().width(||if(time>1){[][0]}else{1})",
            1,
            "<-e 1>:1:",
        ),
        ("render --trace bad.rhai/t", 1, "bad.rhai"),
        (
            "render good.rhai --trace good.rhai",
            1,
            "would replace this input",
        ),
        ("send 1", 1, "no inkloop is running"),
        ("render", 2, "--out"),
        ("render --out a.png --frames 2", 2, "####"),
        ("render --out a.bmp", 2, ".png"),
        ("render --trace t --size 99999x9", 2, "40000"),
        ("render --trace t --frames 5..5", 2, "at least one frame"),
        ("render --trace t --fps 0", 2, "0.001"),
    ] {
        let ran = inkloop(folder.path(), &arguments.split(' ').collect::<Vec<_>>());
        assert!(
            ran.status == status && ran.err.contains(message),
            "{arguments}: {} {}",
            ran.status,
            ran.err
        );
    }
}

#[test]
fn new_writes_a_clean_project_and_replaces_nothing() {
    let folder = tempfile::tempdir().unwrap();
    inkloop(folder.path(), &["new", "."]).ok();
    let checked = inkloop(
        folder.path(),
        &["check", "scene.ron", "style.rhai", "--shaders", "shaders"],
    );
    assert_eq!((checked.status, checked.err.as_str()), (0, ""));
    fs::write(folder.path().join("style.rhai"), "mine").unwrap();
    assert_eq!(inkloop(folder.path(), &["new", "."]).status, 1);
    assert_eq!(
        fs::read_to_string(folder.path().join("style.rhai")).unwrap(),
        "mine"
    );
}

#[test]
fn a_trace_needs_no_gpu_and_a_range_equals_that_part_of_the_whole() {
    let folder = tempfile::tempdir().unwrap();
    let render = |frames: &str| {
        let mut command = Command::new(INKLOOP);
        command.args([
            "render",
            "--trace",
            "deep/t.jsonl",
            "--size",
            "1280x720",
            "--fps",
            "30",
            "--frames",
            frames,
            "-e",
            "brush().period(60)",
        ]);
        run(command
            .current_dir(folder.path())
            .env("WGPU_BACKEND", "noop"))
        .ok();
        read_trace(&folder.path().join("deep/t.jsonl"))
    };
    let (whole, part) = (render("8"), render("6..8"));
    assert_eq!(
        (whole.len(), part.len(), &part[0]["frame"], &part[0]["time"]),
        (8, 2, &json!(6), &json!(0.2))
    );
    assert_eq!(part[1]["paths"], whole[7]["paths"]);
    let matrix = glam::Mat4::from_cols_array(
        &serde_json::from_value(part[0]["camera"]["view_projection"].clone()).unwrap(),
    );
    for path in part[0]["paths"].as_array().unwrap() {
        let screen: Vec<[f32; 2]> = serde_json::from_value(path["screen"].clone()).unwrap();
        let world: Vec<[f32; 3]> = serde_json::from_value(path["world"].clone()).unwrap();
        assert!(
            (path["period"].as_f64().unwrap() - 40.0).abs() < 1e-9
                && path["t"].as_array().unwrap().len() == world.len()
        );
        for (screen, world) in screen.into_iter().zip(world) {
            let projected =
                (matrix.project_point3(world.into()).truncate() * glam::vec2(0.5, -0.5) + 0.5)
                    * glam::vec2(1280.0, 720.0);
            assert!(projected.distance(screen.into()) < 0.05);
        }
    }
}
