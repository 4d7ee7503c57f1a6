//! FBX files: a sample whose poses are known exactly, and exporters' files with their own poses.

use std::fs;
use std::path::{Path, PathBuf};

use glam::{DVec3, dvec3};
use serde_json::Value;

use crate::{inkloop, read_trace, report_on};

const FLAG: &str = include_str!("../samples/flag.fbx");

fn vertices(obj: &Path) -> Vec<DVec3> {
    let text = fs::read_to_string(obj).unwrap();
    let rows = text.lines().filter_map(|line| line.strip_prefix("v "));
    let numbers =
        |row: &str| Vec::from_iter(row.split_whitespace().map(|it| it.parse::<f64>().unwrap()));
    rows.map(|row| DVec3::from_slice(&numbers(row))).collect()
}

fn pose(model: &Path, code: &str, seconds: f64) -> Vec<DVec3> {
    let folder = tempfile::tempdir().unwrap();
    let model = model.to_str().unwrap();
    inkloop(
        folder.path(),
        &[
            "export",
            model,
            "-e",
            code,
            "--time",
            &seconds.to_string(),
            "--out",
            "pose.obj",
        ],
    )
    .ok();
    vertices(&folder.path().join("pose.obj"))
}

/// The Hausdorff distance between two sets of points.
fn distance(first: &[DVec3], second: &[DVec3]) -> f64 {
    let directed = |from: &[DVec3], to: &[DVec3]| {
        let nearest = |point: &DVec3| {
            to.iter()
                .map(|it| it.distance(*point))
                .fold(f64::MAX, f64::min)
        };
        from.iter().map(nearest).fold(0.0, f64::max)
    };
    directed(first, second).max(directed(second, first))
}

/// A folder with `flag.fbx`, which has these further objects and connections.
fn flag_with(objects: &str, connections: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let text = FLAG
        .replace("Objects: {\n", &format!("Objects: {{\n{objects}\n"))
        .replace(
            "Connections: {\n",
            &format!("Connections: {{\n{connections}\n"),
        );
    fs::write(folder.path().join("flag.fbx"), text).unwrap();
    folder
}

fn model(id: u32, name: &str, kind: &str, property: &str) -> String {
    format!("Model: {id}, \"Model::{name}\", \"{kind}\" {{\nProperties70: {{\n{property}\n}}\n}}\n")
}

fn report(folder: &Path) -> Value {
    report_on(folder, &["flag.fbx"])
}

/// Where the file's camera shows a point, from −1 to 1 across a square picture.
fn seen_by_camera(folder: &Path, point: DVec3) -> glam::DVec2 {
    let code = "camera().from_model(true)";
    inkloop(
        folder,
        &[
            "render", "flag.fbx", "-e", code, "--size", "100x100", "--trace", "t.jsonl",
        ],
    )
    .ok();
    let matrix = read_trace(&folder.join("t.jsonl"))[0]["camera"]["view_projection"].clone();
    glam::DMat4::from_cols_array(&serde_json::from_value(matrix).unwrap())
        .project_point3(point)
        .truncate()
}

#[test]
fn units_axes_a_skin_a_blend_shape_and_a_camera_are_read() {
    let folder = flag_with("", "");
    let exact = [
        DVec3::ZERO,
        dvec3(1.5, 0.0, 0.0),
        dvec3(1.25, 2.0, 0.0),
        dvec3(0.25, 2.0, 0.0),
    ];
    assert!(distance(&pose(&folder.path().join("flag.fbx"), "", 0.5), &exact) < 1e-6);
    assert_eq!(report(folder.path())["animations"][0]["name"], "Wave");

    let top = seen_by_camera(folder.path(), dvec3(0.5, 2.0, 0.0));
    let exact = 0.2 / 20_f64.to_radians().tan();
    assert!(top.distance(glam::dvec2(0.0, exact)) < 1e-5, "{top}");
}

#[test]
fn a_camera_looks_at_its_target() {
    let target = model(
        60,
        "Aim",
        "Null",
        r#"P: "Lcl Translation", "Lcl Translation", "", "A",100,0,200"#,
    );
    let folder = flag_with(
        &target,
        "C: \"OO\",60,0\nC: \"OP\",60,50, \"LookAtProperty\"",
    );
    assert!(seen_by_camera(folder.path(), dvec3(1.0, 2.0, 0.0)).length() < 1e-5);
}

#[test]
fn parts_keep_their_names_and_visibility_and_only_the_finest_level_of_detail_is_read() {
    let objects = [
        "NodeAttribute: 59, \"NodeAttribute::\", \"LodGroup\" {\n}\n".into(),
        model(60, "Levels", "LodGroup", ""),
        model(61, "Fine", "Mesh", ""),
        model(62, "Coarse", "Mesh", ""),
        model(
            63,
            "Dummy",
            "Null",
            r#"P: "Visibility", "Visibility", "", "A",0"#,
        ),
        model(
            64,
            "Own",
            "Mesh",
            r#"P: "Visibility Inheritance", "Visibility Inheritance", "", "",0"#,
        ),
        model(
            65,
            "Scaled",
            "Mesh",
            r#"P: "Lcl Scaling", "Lcl Scaling", "", "A",2,2,2"#,
        ),
        model(
            66,
            "Unscaled",
            "Mesh",
            r#"P: "InheritType", "enum", "", "",2"#,
        ),
    ];
    let links = [
        (59, 60),
        (60, 0),
        (61, 60),
        (62, 60),
        (63, 0),
        (64, 63),
        (65, 0),
        (66, 65),
    ];
    let meshes = [61, 62, 64, 65, 66].map(|node| (10, node));
    let connections: String = links
        .iter()
        .chain(&meshes)
        .map(|(from, to)| format!("C: \"OO\",{from},{to}\n"))
        .collect();
    let report = report(flag_with(&objects.concat(), &connections).path());
    let objects = report["objects"].as_array().unwrap();
    assert!(
        objects.iter().all(|object| object["visible"] == true),
        "{report}"
    );
    let mut names = Vec::from_iter(
        objects
            .iter()
            .map(|object| object["name"].as_str().unwrap()),
    );
    names.sort();
    assert_eq!(
        names,
        [
            "flag/Cloth",
            "flag/Fine",
            "flag/Own",
            "flag/Scaled",
            "flag/Unscaled"
        ]
    );
}

#[test]
fn a_broken_file_is_refused_with_its_name_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let binary_start = "Kaydara FBX Binary  \0\x1a\0\x4c\x1d\0\0\x7f\x7f";
    for (content, cause) in [
        (&*"v 0 0 0\n".repeat(20), "not an FBX file"),
        (binary_start, "ends too soon"),
        (&FLAG[..FLAG.len() / 3], "FBX file"),
        (&FLAG.replace("0,1,2,-4", "0,1,9,-4"), "damaged"),
        (
            &FLAG.replace("0,0,0,100,0,0,100", "0,0,0,1e300,0,0,100"),
            "Cloth",
        ),
    ] {
        fs::write(folder.path().join("bad.fbx"), content).unwrap();
        let ran = inkloop(folder.path(), &["check", "bad.fbx"]);
        assert!(
            ran.status == 1 && ran.err.starts_with("bad.fbx") && ran.err.contains(cause),
            "{cause}: {}",
            ran.err
        );
    }
}

#[test]
#[ignore = "needs INKLOOP_CORPUS"]
fn exporters_files_match_their_own_poses() {
    let folder = PathBuf::from(std::env::var_os("INKLOOP_CORPUS").unwrap()).join("fbx");
    // The reference poses have each exporter's units and axes.
    let same: fn(DVec3) -> DVec3 = |it| it;
    let from_cm: fn(DVec3) -> DVec3 = |it| it / 100.0;
    let from_cm_z_up: fn(DVec3) -> DVec3 = |it| dvec3(it.x, it.z, -it.y) / 100.0;
    let wiggle = r#".clip("Skeleton|Wiggle")"#;
    for (model, reference, clip, seconds, convert) in [
        (
            "blender_279_sausage_7400_binary",
            "blender_279_sausage_wiggle_20",
            wiggle,
            20.0 / 24.0,
            same,
        ),
        (
            "max_transformed_skin_7500_ascii",
            "max_transformed_skin_15",
            "",
            0.5,
            from_cm_z_up,
        ),
        (
            "maya_kenney_character_7700_binary",
            "maya_kenney_character_4",
            "",
            4.0 / 24.0,
            from_cm,
        ),
        (
            "maya_kenney_character_7700_binary",
            "maya_kenney_character_9",
            "",
            9.0 / 24.0,
            from_cm,
        ),
    ] {
        let code = format!(r#"object("{model}").repeat("once"){clip}"#);
        let ours = pose(&folder.join(format!("{model}.fbx")), &code, seconds);
        let theirs = Vec::from_iter(
            vertices(&folder.join(format!("{reference}.obj")))
                .into_iter()
                .map(convert),
        );
        let size = distance(&theirs, &theirs[..1]);
        let error = distance(&ours, &theirs) / size;
        println!("{reference}: {error:.1e} of its size");
        assert!(error < 1e-3, "{reference}: {error}");
    }
}

#[test]
fn an_upright_camera_from_blender_fits_its_lens_to_the_height() {
    let folder = tempfile::tempdir().unwrap();
    let upright = r#"P: "ApertureMode", "enum", "", "",3
        P: "FocalLength", "double", "Number", "",50
        P: "GateFit", "enum", "", "",2
        P: "FilmWidth", "double", "Number", "",1
        P: "FilmHeight", "double", "Number", "",0.75
        P: "AspectRatioMode", "enum", "", "",2
        P: "AspectWidth", "double", "Number", "",1080
        P: "AspectHeight", "double", "Number", "",1920"#;
    let text = FLAG
        .replace(
            "FBXVersion: 7400",
            "FBXVersion: 7400\nCreator: \"Blender (stable FBX IO) - 5.0.1 - 5.14.0\"",
        )
        .replace(r#"P: "ApertureMode", "enum", "", "",2"#, upright);
    fs::write(folder.path().join("flag.fbx"), text).unwrap();
    // The film is one inch wide.
    let exact = 0.2 / (12.7 / 50.0);
    let top = seen_by_camera(folder.path(), dvec3(0.5, 2.0, 0.0));
    assert!((top.y - exact).abs() < 1e-4, "{top}");
}

#[test]
fn vertex_colours_paint_only_a_grey_material() {
    let green = r#"LayerElementColor: 0 {
        MappingInformationType: "ByPolygonVertex"
        ReferenceInformationType: "Direct"
        Colors: *16 {
        a: 0,1,0,1,0,1,0,1,0,1,0,1,0,1,0,1
        }
        }
        PolygonVertexIndex"#;
    for (diffuse, expected) in [("1,0,0", [255, 0, 0]), ("1,1,1", [0, 255, 0])] {
        let folder = tempfile::tempdir().unwrap();
        let text = FLAG.replace("PolygonVertexIndex", green).replace(
            r#""Color", "", "A",1,0,0"#,
            &format!(r#""Color", "", "A",{diffuse}"#),
        );
        fs::write(folder.path().join("flag.fbx"), text).unwrap();
        let code = r#"blank(); all().basecoat("flat").tint(1); camera().from_model(true)"#;
        inkloop(
            folder.path(),
            &[
                "render", "flag.fbx", "-e", code, "--size", "64x64", "--out", "a.png",
            ],
        )
        .ok();
        let picture = image::open(folder.path().join("a.png")).unwrap().to_rgb8();
        let color = picture.get_pixel(32, 32).0;
        assert!(
            (0..3).all(|it| color[it].abs_diff(expected[it]) < 5),
            "{color:?}"
        );
    }
}
