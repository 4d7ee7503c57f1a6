use std::fs;
use std::path::Path;
use std::process::Command;

use glam::{Mat4, Vec2, Vec3, vec2};
use serde_json::Value;

use crate::seeing::*;
use crate::{INKLOOP, inkloop, run};

/// The picture as a second Vulkan driver draws it: SwiftShader, which is in Debian's `chromium-common`.
fn on_swiftshader(folder: &Path, arguments: &[&str]) -> image::RgbaImage {
    const DRIVER: &str = "/usr/lib/chromium/vk_swiftshader_icd.json";
    assert!(
        Path::new(DRIVER).exists(),
        "{DRIVER} is missing; ./dev test installs it"
    );
    let mut command = Command::new(INKLOOP);
    command
        .current_dir(folder)
        .envs([("VK_ICD_FILENAMES", DRIVER), ("VK_DRIVER_FILES", DRIVER)]);
    run(command
        .args(["render", "--size", "640x360", "--out", "swiftshader.png"])
        .args(arguments))
    .ok();
    image::open(folder.join("swiftshader.png"))
        .unwrap()
        .into_rgba8()
}

#[test]
fn the_demo_scenes_look_like_their_references() {
    let (root, folder) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        tempfile::tempdir().unwrap(),
    );
    inkloop(folder.path(), &["new", "."]).ok();
    let [demo, cactus, gears, tin, snowman, eye] =
        ["demo", "cactus", "gears", "tin", "snowman", "eye"]
            .map(|name| root.join(format!("scenes/{name}.ron")));
    let harbour = root.join("scenes/harbour.rhai");
    let cases: [(&str, &[&str]); 14] = [
        (
            "watercolour",
            &[harbour.to_str().unwrap(), "-e", "preset(\"watercolour\")"],
        ),
        ("oil", &[harbour.to_str().unwrap(), "-e", "preset(\"oil\")"]),
        (
            "gouache",
            &[harbour.to_str().unwrap(), "-e", "preset(\"gouache\")"],
        ),
        ("harbour", &[harbour.to_str().unwrap()]),
        ("tin", &[tin.to_str().unwrap()]),
        ("snowman", &[snowman.to_str().unwrap()]),
        ("eye", &[eye.to_str().unwrap()]),
        ("cactus", &[cactus.to_str().unwrap(), "--frames", "30..31"]),
        ("gears", &[gears.to_str().unwrap(), "--frames", "30..31"]),
        ("demo", &[]),
        ("demo", &[demo.to_str().unwrap()]),
        ("demo-later", &["--frames", "180..181"]),
        (
            "starter",
            &["scene.ron", "style.rhai", "--shaders", "shaders"],
        ),
        ("default-style", &["shape.rhai"]),
    ];
    fs::write(folder.path().join("shape.rhai"), "add(\"teacup\")").unwrap();
    for (name, arguments) in cases {
        let picture = |more: &[&str]| {
            render(
                folder.path(),
                &[arguments, &["--size", "640x360"], more].concat(),
            )
            .remove(0)
            .0
        };
        let path = root.join(format!("tests/reference/{name}.png"));
        if std::env::var_os("INKLOOP_BLESS").is_some() {
            image::DynamicImage::from(picture(&[]))
                .into_rgb8()
                .save(&path)
                .unwrap();
        }
        let reference = image::open(&path).unwrap().into_rgba8();
        assert!(
            looks_the_same(&picture(&[]), &reference),
            "{name} has changed; if that is meant, run INKLOOP_BLESS=1 ./dev test"
        );
        let on_other_driver = on_swiftshader(folder.path(), arguments);
        let is_alike = if ["watercolour", "oil", "gouache"].contains(&name) {
            // Paint thresholds its noise, so a driver's rounding moves some edges.
            let (mean, _) = perceived_difference(&on_other_driver, &reference);
            mean < 0.008
        } else {
            looks_the_same(&on_other_driver, &reference)
        };
        assert!(is_alike, "{name} on SwiftShader");
        if name == "default-style" {
            assert!(
                !looks_the_same(&picture(&["-e", "all().crease(false)"]), &reference),
                "the comparison must see a lost line"
            );
        }
    }
}

#[test]
fn dashes_lie_where_the_trace_puts_them() {
    let code = r#"add("knot").silhouette("pen"); brush("pen").period(60).dash(0.5).width(3); camera().orbit(time * 30, 15)"#;
    let (picture, record) = &render_bare(code, &["--size", "1280x720", "--frames", "90..91"])[0];
    let points = |path: &Value| {
        serde_json::from_value::<Vec<[f32; 2]>>(path["screen"].clone())
            .unwrap()
            .into_iter()
            .map(Vec2::from)
            .collect::<Vec<_>>()
    };
    let paths = record["paths"].as_array().unwrap();
    let mut errors = Vec::new();
    for path in paths {
        let (screen, t) = (
            points(path),
            serde_json::from_value::<Vec<f32>>(path["t"].clone()).unwrap(),
        );
        let others: Vec<Vec2> = paths
            .iter()
            .filter(|other| other["id"] != path["id"])
            .flat_map(points)
            .chain([screen[0], screen[screen.len() - 1]])
            .collect();
        for i in (1..t.len()).filter(|&i| (t[i] / 20.0).floor() > (t[i - 1] / 20.0).floor()) {
            let end = (t[i] / 20.0).floor() * 20.0;
            let expected = screen[i - 1].lerp(screen[i], (end - t[i - 1]) / (t[i] - t[i - 1]));
            if others.iter().all(|other| other.distance(expected) > 9.0) {
                // Three pixels either way along the line hold exactly three of ink, if the dash ends here.
                let direction = (screen[i] - screen[i - 1]).normalize()
                    * if end % 40.0 == 0.0 { 1.0 } else { -1.0 };
                let ink = |step: i8| ink_at(picture, expected + direction * f32::from(step) / 10.0);
                let edge = (-30..=30)
                    .find(|&step| ink(step) > ink(30) / 2.0)
                    .expect("a dash");
                errors.push(f32::from(edge).abs() / 10.0);
            }
        }
    }
    let worst = errors.iter().copied().fold(0.0, f32::max);
    println!("{} ends of dashes, the worst {worst} px off", errors.len());
    assert!(errors.len() > 100 && worst < 1.0);
}

/// The cosine between the surface and the eye at each pixel of a unit sphere or cube, or 0 off it.
fn facing(shape: &str, record: &Value, size: u32) -> Vec<f32> {
    let unproject = Mat4::from_cols_array(
        &serde_json::from_value(record["camera"]["view_projection"].clone()).unwrap(),
    )
    .inverse();
    let eye = Vec3::from_array(serde_json::from_value(record["camera"]["eye"].clone()).unwrap());
    let cosine = |index: u32| {
        let clip = (vec2((index % size) as f32, (index / size) as f32) / size as f32 - 0.5)
            * vec2(2.0, -2.0);
        let ray = (unproject.project_point3(clip.extend(0.9)) - eye).normalize();
        let (entries, exits) = ((-ray.signum() - eye) / ray, (ray.signum() - eye) / ray);
        match shape {
            "sphere" => (1.0 - eye.cross(ray).length_squared()).max(0.0).sqrt(),
            _ if entries.max_element() < exits.min_element() => ray[entries.max_position()].abs(),
            _ => 0.0,
        }
    };
    (0..size * size).map(cosine).collect()
}

#[test]
fn full_tone_covers_a_sphere_and_a_cube_evenly_from_every_side() {
    // At this size a square of 100 points is 75 pixels wide.
    let (size, side) = (810, 75);
    for (shape, brush) in [
        ("sphere", "false"),
        ("cube", "false"),
        ("sphere", "\"ink\""),
        ("cube", "\"pencil\""),
    ] {
        let code = format!(
            r#"add("{shape}").hatch("h"); hatching("h").tone(1).brush({brush}); camera().orbit(20 + time * 55, 15 + 45 * sin(time * 1.9))"#
        );
        let mut worst = 0.0_f32;
        for (picture, record) in
            render_bare(&code, &["--size", "810x810", "--frames", "7", "--fps", "1"])
        {
            let facing = facing(shape, &record, size);
            let square = |x: u32, y: u32| {
                (y..y + side).flat_map(move |y| (x..x + side).map(move |x| (x, y)))
            };
            let corners = (0..size - side)
                .step_by(15)
                .flat_map(|y| (0..size - side).step_by(15).map(move |x| (x, y)));
            let inks: Vec<f32> = corners
                .filter(|&(x, y)| square(x, y).all(|(x, y)| facing[(y * size + x) as usize] >= 0.5))
                .map(|(x, y)| {
                    total_ink(&image::imageops::crop_imm(&picture, x, y, side, side).to_image())
                        / (side * side) as f32
                })
                .collect();
            let mean = inks.iter().sum::<f32>() / inks.len() as f32;
            assert!(
                inks.len() > 50 && (brush != "false" || (mean / (2.0 / 9.0) - 1.0).abs() < 0.08),
                "{shape}: {mean}"
            );
            worst = inks
                .iter()
                .fold(worst, |worst, ink| worst.max((ink / mean - 1.0).abs()));
        }
        println!(
            "{shape} with brush {brush}: the worst square is {:.1}% off the mean",
            100.0 * worst
        );
        assert!(worst < 0.25);
    }
}

#[test]
fn hatching_follows_the_light_and_its_angle() {
    let code = r#"add("sphere").hatch("h"); hatching("h").angle(0).layers(1); light("key").orbit(-90 + time * 180, 0)"#;
    let frames = render_bare(code, &["--size", "540x540", "--frames", "2", "--fps", "1"]);
    let half = |frame: usize, x: u32| {
        total_ink(&image::imageops::crop_imm(&frames[frame].0, x, 0, 270, 540).to_image())
    };
    assert!(half(0, 270) > 3.0 * half(0, 0) && half(1, 0) > 3.0 * half(1, 270));
    let roughness = |step: Vec2| {
        (0..3600)
            .map(|i| vec2(330.0 + (i % 60) as f32, 240.0 + (i / 60) as f32))
            .map(|at| (ink_at(&frames[0].0, at + step) - ink_at(&frames[0].0, at)).abs())
            .sum::<f32>()
    };
    assert!(roughness(Vec2::Y) > 5.0 * roughness(Vec2::X));
}

#[test]
fn hatching_keeps_its_tone_through_a_zoom() {
    let dot_area = std::f32::consts::PI * 2.0 * 2.0;
    for (lay, width, exact, allowed) in [
        ("rows", 2, 2.0 / 9.0, 0.1),
        ("curvature", 2, 2.0 / 9.0, 0.2),
        ("dots", 4, dot_area / 81.0, 0.15),
    ] {
        let code = format!(
            r#"add("sphere").hatch("h"); hatching("h").tone(1).lay({lay:?}); brush().width({width}); camera().fov(35 / 2 ** time)"#
        );
        let frames = render_bare(
            &code,
            &["--size", "540x540", "--frames", "25", "--fps", "8"],
        );
        let tone = |(picture, _): &(image::RgbaImage, Value)| {
            total_ink(&image::imageops::crop_imm(picture, 160, 160, 220, 220).to_image())
                / (220.0 * 220.0)
                / exact
        };
        let tones: Vec<f32> = frames.iter().map(tone).collect();
        println!("{lay}: {tones:.2?}");
        assert!(
            tones.iter().all(|tone| (tone - 1.0).abs() < allowed),
            "{lay}"
        );
        assert!(
            tones
                .windows(2)
                .all(|pair| (pair[1] / pair[0] - 1.0).abs() < 0.1),
            "{lay}"
        );
    }
}

#[test]
fn a_translucent_stroke_is_blended_once_even_in_its_corners() {
    let code = r#"add("cube").silhouette("wide"); brush("wide").width(30).alpha(0.5).wiggle(4); camera().distance(4)"#;
    let (picture, _) = &render_bare(code, &["--size", "720x720"])[0];
    let count = |values: std::ops::RangeInclusive<u8>| {
        picture
            .pixels()
            .filter(|pixel| values.contains(&pixel[0]))
            .count()
    };
    assert!(
        count(125..=130) > 25_000 && count(0..=120) < count(125..=130) / 1000,
        "{} darker",
        count(0..=120)
    );
}

#[test]
fn a_mirrored_object_is_painted_from_outside() {
    let picture = |sign: f32| {
        let code = format!(
            r#"add("knot").scale({sign}, 1, 1).basecoat("toon").color("tan").bands(4);
            camera().orbit({sign} * 20, 15); light("key").orbit({sign} * 50, 30)"#
        );
        render_bare(&code, &["--size", "240x240"]).remove(0).0
    };
    let (plain, mirrored) = (picture(1.0), picture(-1.0));
    assert!(looks_the_same(
        &image::imageops::flip_horizontal(&mirrored),
        &plain
    ));
    assert!(!looks_the_same(&mirrored, &plain));
}

#[test]
fn a_models_texture_and_materials_colour_its_basecoat() {
    let folder = tempfile::tempdir().unwrap();
    let square =
        "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nv 2 0 0\nv -2 0 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1";
    let faces = "usemtl flag\nf 1/1 2/2 3/3 4/4\nusemtl east\nf 2 5 3\nusemtl west\nf 1 4 6";
    fs::write(
        folder.path().join("m.obj"),
        format!("mtllib m.mtl\n{square}\n{faces}"),
    )
    .unwrap();
    fs::write(
        folder.path().join("m.mtl"),
        "newmtl flag\nmap_Kd flag.png\nnewmtl east\nKd 0 1 0",
    )
    .unwrap();
    let flag = |_, y: u32| image::Rgb(if y < 8 { [255_u8, 0, 0] } else { [0, 0, 255] });
    image::RgbImage::from_fn(16, 16, flag)
        .save(folder.path().join("flag.png"))
        .unwrap();
    let code = r#"blank(); all().basecoat("flat").tint(1); patch("west").color("yellow"); camera().orbit(0, 0)"#;
    let (picture, _) = &render(folder.path(), &["m.obj", "--size", "100x100", "-e", code])[0];
    let colors = [(50, 40), (50, 60), (80, 50), (20, 50)].map(|at| picture[at].0);
    assert_eq!(
        colors,
        [
            [255, 0, 0, 255],
            [0, 0, 255, 255],
            [0, 255, 0, 255],
            [255, 255, 0, 255]
        ]
    );
}

#[test]
fn each_hook_changes_the_picture() {
    let folder = tempfile::tempdir().unwrap();
    let count = |color: [u8; 3]| {
        let (picture, _) = &render(
            folder.path(),
            &[
                "--size",
                "320x180",
                "--shaders",
                ".",
                "-e",
                "paper(false); brush().width(12)",
            ],
        )[0];
        picture
            .pixels()
            .filter(|pixel| pixel.0[..3] == color)
            .count()
    };
    for (hook, input, output, body, color) in [
        (
            "brush",
            "BrushInput",
            "vec4f",
            "vec4f(1, 0, 0, 1)",
            [255, 0, 0],
        ),
        (
            "basecoat",
            "BasecoatInput",
            "vec4f",
            "vec4f(0, in.paper * 2.0, 0, 1)",
            [0, 255, 0],
        ),
        ("paper", "PaperInput", "f32", "0.0", [0, 0, 0]),
        (
            "post",
            "PostInput",
            "vec4f",
            "picture(1.0 - in.uv).bgra",
            [0, 0, 255],
        ),
    ] {
        let before = count(color);
        fs::write(
            folder.path().join(format!("{hook}.wgsl")),
            format!("fn {hook}(in: {input}) -> {output} {{ return {body}; }}"),
        )
        .unwrap();
        assert!(count(color) > before + 300, "{hook}");
    }
}
