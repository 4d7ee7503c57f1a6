//! Scenes of any size: the camera, the framing, shadows and hatching do not depend on how large the
//! floor is, and memory grows only in proportion to the number of parts.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::{DVec3, dvec3};
use image::RgbaImage;
use serde_json::{Value, json};

use crate::inkloop;
use crate::seeing::{looks_the_same, render, total_ink};

const CAMERA: &str = "camera().position(-2, 1.7, 4).target(0, 0.5, 0).fov(40);";
/// Only plain hatching, which is easy to measure.
const HATCHED: &str = r#"blank(); hatching("h"); all().hatch("h");"#;
/// Only the tones of the light, with its shadows.
const SHADOWED: &str = r#"blank(); all().basecoat("smooth").shade("black");
    light("key").fixed(true).orbit(60, 45).shadows(true);"#;

/// Corners, and triangles that index them.
type Shape = (Vec<DVec3>, Vec<[usize; 3]>);

/// A box whose triangles face outwards.
fn cuboid(low: DVec3, high: DVec3) -> Shape {
    let corner = |i: usize| DVec3::select([1, 2, 4].map(|bit| i & bit != 0).into(), high, low);
    let quads = [
        [0, 4, 6, 2],
        [1, 3, 7, 5],
        [0, 1, 5, 4],
        [2, 6, 7, 3],
        [0, 2, 3, 1],
        [4, 5, 7, 6],
    ];
    let triangles = quads
        .iter()
        .flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]);
    ((0..8).map(corner).collect(), triangles.collect())
}

/// An OBJ file of a bench and a pillar on a square floor. They are one object or several.
fn yard(floor_side: f64, is_one_object: bool) -> String {
    let half = floor_side / 2.0;
    let floor = [(-half, half), (half, half), (half, -half), (-half, -half)];
    let floor = floor.map(|(x, z)| dvec3(x, 0.0, z));
    let shapes = [
        (floor.to_vec(), vec![[0, 1, 2], [0, 2, 3]]),
        cuboid(dvec3(-1.3, 0.0, -0.3), dvec3(0.1, 0.5, 0.4)),
        cuboid(dvec3(0.5, 0.0, -0.6), dvec3(1.1, 1.4, 0.0)),
    ];
    obj_text(&shapes, is_one_object)
}

/// An OBJ file of `shapes`, which are one object or one each.
fn obj_text(shapes: &[Shape], is_one_object: bool) -> String {
    let mut text = String::new();
    let mut first = 1;
    for (index, (corners, triangles)) in shapes.iter().enumerate() {
        if !is_one_object {
            writeln!(text, "o shape{index}").unwrap();
        }
        for DVec3 { x, y, z } in corners {
            writeln!(text, "v {x} {y} {z}").unwrap();
        }
        for [a, b, c] in triangles {
            writeln!(text, "f {} {} {}", first + a, first + b, first + c).unwrap();
        }
        first += corners.len();
    }
    text
}

fn render_file(
    name: &str,
    content: &str,
    code: &str,
    arguments: &[&str],
) -> Vec<(RgbaImage, Value)> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    render(
        folder.path(),
        &[&[name, "-e", code, "--size", "640x360"], arguments].concat(),
    )
}

fn picture_of(obj: &str, code: &str) -> RgbaImage {
    render_file("yard.obj", obj, code, &[]).remove(0).0
}

/// The part of a picture from [`CAMERA`] that shows the props and a floor of 12 m.
fn foreground(picture: &RgbaImage) -> RgbaImage {
    image::imageops::crop_imm(picture, 120, 150, 400, 210).to_image()
}

/// The greatest difference in mean ink between two pictures, over squares of 40 pixels.
fn worst_tone_difference(a: &RgbaImage, b: &RgbaImage) -> f32 {
    const SIDE: u32 = 40;
    let mut worst = 0.0_f32;
    for y in (0..=a.height() - SIDE).step_by(20) {
        for x in (0..=a.width() - SIDE).step_by(20) {
            let ink = |picture| {
                total_ink(&image::imageops::crop_imm(picture, x, y, SIDE, SIDE).to_image())
            };
            worst = worst.max((ink(a) - ink(b)).abs() / (SIDE * SIDE) as f32);
        }
    }
    worst
}

#[test]
fn the_eye_is_where_it_was_put_on_a_floor_of_any_size() {
    for extra in [
        "",
        "camera().orthographic(true)",
        "camera().target(0, 0, -9000)",
    ] {
        let code = format!("{CAMERA} {extra}");
        let (_, record) = render_file("yard.obj", &yard(20_000.0, false), &code, &[]).remove(0);
        let eye: DVec3 = serde_json::from_value(record["camera"]["eye"].clone()).unwrap();
        assert!(eye.distance(dvec3(-2.0, 1.7, 4.0)) < 1e-5, "{extra}: {eye}");
    }
}

#[test]
fn a_far_target_gives_the_picture_of_a_near_one() {
    let [near, far] = [0, -3000].map(|z| {
        let code = format!("camera().position(0, 1, 2).target(0, 1, {z}).fov(75)");
        picture_of(&yard(2000.0, false), &code)
    });
    assert!(looks_the_same(&near, &far));
}

#[test]
fn near_cuts_away_what_is_closer() {
    let ink = |near: &str| {
        let code = format!(
            r#"{CAMERA} blank(); all().basecoat("flat").color("black"); camera().near({near})"#
        );
        total_ink(&foreground(&picture_of(&yard(2000.0, false), &code))) / (400.0 * 210.0)
    };
    assert!(ink("false") > 0.99 && ink("1") > 0.99);
    assert!((0.1..0.9).contains(&ink("5.5")), "{}", ink("5.5"));
    assert!(ink("50") < 0.01);
}

#[test]
fn props_on_a_huge_floor_have_the_shadows_of_a_small_one() {
    let views = [
        "",
        "camera().orthographic(true);",
        r#"light("key").position(40, 35, 20);"#,
    ];
    for view in views {
        let code = format!("{CAMERA} {SHADOWED} {view}");
        let small = foreground(&picture_of(&yard(12.0, false), &code));
        let unshadowed = picture_of(
            &yard(12.0, false),
            &format!(r#"{code} light("key").shadows(false)"#),
        );
        assert!(
            worst_tone_difference(&small, &foreground(&unshadowed)) > 0.2,
            "{view}"
        );
        for is_one_object in [false, true] {
            let huge = foreground(&picture_of(&yard(20_000.0, is_one_object), &code));
            // The small floor ends within the orthographic view's upper rows.
            let lower = |picture| image::imageops::crop_imm(picture, 0, 30, 400, 180).to_image();
            let difference = worst_tone_difference(&lower(&small), &lower(&huge));
            assert!(difference < 0.03, "{view} {is_one_object}: {difference}");
        }
    }
}

#[test]
fn shadows_stay_in_place_as_the_camera_moves() {
    // The camera looks straight down, and moves by exactly 8 pixels in each frame.
    let code = format!(
        "{SHADOWED} let step = 8 * 2 * 4 * tan(PI() / 8) / 360;
        camera().orthographic(true).fov(45).position(time * step, 4, 0).target(time * step, 0, 0)"
    );
    let frames = render_file(
        "yard.obj",
        &yard(1000.0, false),
        &code,
        &["--frames", "4", "--fps", "1"],
    );
    let (first, _) = &frames[0];
    for (number, (frame, _)) in (0..).zip(&frames) {
        let window = image::imageops::crop_imm(frame, 40 - 8 * number, 0, 560, 360).to_image();
        let differs = |&(x, y, pixel): &(u32, u32, &image::Rgba<u8>)| {
            pixel[0].abs_diff(first[(x + 40, y)][0]) > 12
        };
        let changed = window.enumerate_pixels().filter(differs).count();
        assert!(changed < 20, "{changed} pixels change in frame {number}");
    }
}

#[test]
fn shadows_on_a_huge_floor_have_the_outlines_of_a_small_one() {
    let code = format!(
        r#"{CAMERA} blank(); brush("pen"); all().shadow_outline("pen"); light("key").fixed(true).orbit(-100, 50)"#
    );
    let [small, huge] = [12.0, 20_000.0].map(|side| picture_of(&yard(side, false), &code));
    assert!(total_ink(&small) > 100.0);
    assert!((total_ink(&huge) / total_ink(&small) - 1.0).abs() < 0.1);
    assert!(worst_tone_difference(&small, &huge) < 0.01);
}

#[test]
fn a_huge_floor_and_its_props_have_the_hatching_of_a_small_one() {
    for lay in ["rows", "curvature", "dots"] {
        let code =
            format!(r#"{CAMERA} {HATCHED} hatching("h").tone(1).lay({lay:?}); brush().width(3)"#);
        let small = foreground(&picture_of(&yard(12.0, false), &code));
        let mean = total_ink(&small) / (400.0 * 210.0);
        assert!(mean > 0.07, "{lay}: {mean}");
        for is_one_object in [false, true] {
            let huge = foreground(&picture_of(&yard(20_000.0, is_one_object), &code));
            let difference = worst_tone_difference(&small, &huge);
            assert!(
                difference < 0.4 * mean,
                "{lay} {is_one_object}: {difference} of {mean}"
            );
        }
    }
}

#[test]
fn hatching_keeps_its_tone_through_a_thousandfold_zoom_for_any_range_of_frames() {
    let code = format!(
        r#"{HATCHED} hatching("h").tone(1); camera().position(4, 2000 / 2 ** time, 3).target(4, 0, 3)"#
    );
    let obj = yard(20_000.0, true);
    let frames = render_file("yard.obj", &obj, &code, &["--frames", "31", "--fps", "3"]);
    for (number, (picture, _)) in frames.iter().enumerate() {
        let tone = total_ink(picture) / (640.0 * 360.0) / (2.0 / 9.0);
        assert!((tone - 1.0).abs() < 0.1, "{tone} in frame {number}");
    }
    let alone = render_file(
        "yard.obj",
        &obj,
        &code,
        &["--frames", "29..30", "--fps", "3"],
    );
    assert!(alone[0].0 == frames[29].0);
}

/// A glTF file of a closed room, with a camera at `z` whose near plane is at z = 2.
fn room(z: f64) -> String {
    let (corners, triangles) = cuboid(dvec3(-2.0, 0.0, -3.0), dvec3(2.0, 2.5, 3.0));
    let numbers = triangles
        .iter()
        .flatten()
        .flat_map(|&i| corners[i].as_vec3().to_array());
    let bytes: Vec<u8> = numbers.flat_map(f32::to_le_bytes).collect();
    let uri = format!(
        "data:application/octet-stream;base64,{}",
        BASE64_STANDARD.encode(&bytes)
    );
    json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [{"mesh": 0}, {"camera": 0, "translation": [0, 1.25, z]}],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.7, "znear": z - 2.0}}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{"doubleSided": true}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 36, "type": "VEC3",
            "min": [-2, 0, -3], "max": [2, 2.5, 3]}],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"byteLength": bytes.len(), "uri": uri}],
    })
    .to_string()
}

#[test]
fn a_room_that_the_near_plane_cuts_open_is_shaded_as_from_inside() {
    for style in [
        HATCHED,
        r#"blank(); all().basecoat("smooth").shade("black");"#,
    ] {
        let code = format!("{style} camera().from_model(true)");
        // The mean ink on the ceiling and on the floor.
        let [inside, outside] = [2.1, 5.0].map(|z| {
            let (picture, _) = render_file("room.gltf", &room(z), &code, &[]).remove(0);
            [0, 320].map(|y| {
                total_ink(&image::imageops::crop_imm(&picture, 280, y, 80, 40).to_image()) / 3200.0
            })
        });
        assert!(outside[0] > outside[1] + 0.15, "{outside:?}");
        assert!(
            (0..2).all(|i| (inside[i] - outside[i]).abs() < 0.05),
            "{inside:?} {outside:?}"
        );
    }
}

/// The least and the greatest row and column with ink, as fractions of the picture.
fn inked_bounds(picture: &RgbaImage) -> [glam::Vec2; 2] {
    let size = glam::UVec2::from(picture.dimensions()).as_vec2();
    let inked = picture
        .enumerate_pixels()
        .filter(|(.., pixel)| pixel[0] < 128);
    let places = inked.map(|(x, y, _)| glam::uvec2(x, y).as_vec2() / size);
    places.fold([glam::Vec2::ONE, glam::Vec2::ZERO], |[low, high], at| {
        [low.min(at), high.max(at)]
    })
}

#[test]
fn a_model_is_framed_by_what_it_covers_on_screen() {
    const BLACK: &str = r#"blank(); all().basecoat("flat").color("black");"#;
    let slab = yard(8.0, true);
    let [low, high] = inked_bounds(&picture_of(&slab, BLACK));
    assert!(
        (high - low).max_element() > 0.85 && (high - low).max_element() < 0.95,
        "{low} {high}"
    );
    assert!(
        (low.midpoint(high) - 0.5).abs().max_element() < 0.02,
        "{low} {high}"
    );

    // Nothing leaves the page as the camera circles the model, or as the model spins.
    for motion in ["camera().orbit(time * 25, 20)", "all().spin(30, 20, 0)"] {
        let code = format!("{BLACK} {motion}");
        for (picture, _) in render_file("yard.obj", &slab, &code, &["--frames", "5", "--fps", "1"])
        {
            let [low, high] = inked_bounds(&picture);
            assert!(
                low.min_element() > 0.01 && high.max_element() < 0.99,
                "{motion}: {low} {high}"
            );
        }
    }
}

#[test]
fn styling_a_material_or_cutting_a_model_of_many_parts_takes_little_more_memory() {
    let mut cubes = Vec::new();
    for part in 0..1000 {
        let low = 2.0 * dvec3((part % 32) as f64, 0.0, (part / 32) as f64);
        cubes.push(cuboid(low, low + 1.0));
    }
    let model = format!("usemtl steel\n{}", obj_text(&cubes, false));
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("parts.obj"), model).unwrap();
    let peak_mb = |code: &str| {
        let bench = [
            "bench",
            "parts.obj",
            "--json",
            "--until",
            "lines",
            "--frames",
            "1",
        ];
        let report = inkloop(folder.path(), &[&bench[..], &["-e", code]].concat()).ok();
        let report: Value = serde_json::from_str(&report).unwrap();
        assert_eq!(report["objects"], 1000);
        report["peak_mb"].as_f64().unwrap()
    };
    let plain = peak_mb("camera().fov(35)");
    for code in [
        r#"patch("steel").color("red").crease("ink")"#,
        "camera().section(0, 0.5, 0, 0, 1, 0)",
    ] {
        // A table of all the model's patches for each part would take over 1,000 MB.
        let styled = peak_mb(code);
        assert!(
            styled < plain + 100.0,
            "{code}: {styled} MB, from {plain} MB"
        );
    }
}
