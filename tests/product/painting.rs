//! Washes, brush strokes and printed dots.

use glam::{DMat4, DVec3, FloatExt, Vec2, Vec3, dvec2, vec3};
use image::RgbaImage;
use serde_json::Value;

use crate::seeing::render;

const PAINTED: [&str; 3] = ["watercolour", "oil", "gouache"];
/// A ball of radius 1 and of one colour, so that all that varies on it is paint.
const BALL: &str = r##"add("b", ball(1)).color("#4f8a70").unlit(1); all().silhouette(false);"##;

fn frames(code: &str, arguments: &[&str]) -> Vec<(RgbaImage, Value)> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.rhai"), code).unwrap();
    render(folder.path(), &[&["a.rhai"], arguments].concat())
}

fn picture(code: &str) -> RgbaImage {
    frames(code, &["--size", "480x480"]).remove(0).0
}

/// The mean colour of a rectangle, from 0 to 1.
fn mean(picture: &RgbaImage, [left, top, width, height]: [u32; 4]) -> Vec3 {
    let part = image::imageops::crop_imm(picture, left, top, width, height).to_image();
    let sum: Vec3 = part
        .pixels()
        .map(|it| vec3(it[0].into(), it[1].into(), it[2].into()))
        .sum();
    sum / (255 * width * height) as f32
}

fn hue(color: Vec3) -> f32 {
    csscolorparser::Color::new(color.x, color.y, color.z, 1.0).to_hsla()[0]
}

/// A card that faces the camera, and covers the middle half of a square picture.
fn card(color: &str) -> String {
    format!(
        r#"add("c", box(1)).color("{color}"); camera().position(0, 0, 100).target(0, 0, 0).fov(1.15);"#
    )
}

#[test]
fn six_cards_keep_their_hues() {
    let colors = [
        "#d03028", "#e08820", "#e8d020", "#30a040", "#2858c8", "#8838b0",
    ];
    let cards = format!(
        r#"add("c", box(1)).row(6, 1.2).color(steps({colors:?}, index)); camera().position(0, 0, 100).target(0, 0, 0).fov(2.06);"#
    );
    for preset in PAINTED {
        let (picture, _) = frames(
            &format!("{cards} preset({preset:?})"),
            &["--size", "960x480"],
        )
        .remove(0);
        for (index, color) in (0..).zip(colors) {
            let expected = csscolorparser::parse(color).unwrap().to_hsla()[0];
            let error = (hue(mean(&picture, [160 * index + 45, 205, 70, 70])) - expected + 540.0)
                % 360.0
                - 180.0;
            println!("{preset} {color}: {error:.1}°");
            assert!(error.abs() < 20.0, "{preset} {color}: {error}°");
        }
    }
}

#[test]
fn a_wash_has_more_pigment_at_its_edge() {
    let code = format!(
        r#"{} preset("watercolour"); sky(false); all().silhouette(false).crease(false);"#,
        card("#5080c0")
    );
    let (picture, _) = frames(&code, &["--size", "1080x1080"]).remove(0);
    let paper = mean(&picture, [100, 100, 50, 50]).x;
    let pigment = |area: [u32; 4]| (paper / mean(&picture, area).x).ln();
    let middle = pigment([320, 320, 440, 440]);
    // The edge wobbles, so each short stretch of it is found on its own: the darkest band of three pixels.
    let mut edges = Vec::new();
    for along in (290..790).step_by(5) {
        for across in [262..280, 797..815] {
            edges.push(
                across
                    .clone()
                    .map(|it| pigment([it, along, 3, 5]))
                    .fold(0.0, f32::max),
            );
            edges.push(
                across
                    .map(|it| pigment([along, it, 5, 3]))
                    .fold(0.0, f32::max),
            );
        }
    }
    // The same search in the middle shows how much of that is only grain.
    let in_middle = |along: u32| {
        (531..549)
            .map(|it| pigment([it, along, 3, 5]))
            .fold(0.0, f32::max)
    };
    let control = (290..790).step_by(5).map(in_middle).sum::<f32>() / 100.0;
    let edge = edges.iter().sum::<f32>() / edges.len() as f32;
    println!("edge {edge:.3}, middle {middle:.3}, darkest in the middle {control:.3}");
    assert!(edge > 1.15 * middle.max(control));
}

#[test]
fn a_blue_glaze_over_a_yellow_one_is_green() {
    let coats = r#"basecoat("y").color("yellow"); basecoat("b").color("blue"); all().basecoat("y", "b").paint("watercolour");"#;
    let color = mean(
        &picture(&format!("blank(); {} {coats}", card("white"))),
        [180, 180, 120, 120],
    );
    assert!((90.0..160.0).contains(&hue(color)), "{color}");
}

fn clip_from_world(record: &Value) -> DMat4 {
    DMat4::from_cols_array(
        &serde_json::from_value(record["camera"]["view_projection"].clone()).unwrap(),
    )
}

fn green_at(picture: &RgbaImage, at: Vec2) -> Option<f32> {
    // The library's interpolation rounds to whole levels, and the differences here are smaller than that.
    let corner = (at - 0.5).floor();
    let within = at - 0.5 - corner;
    let [x, y] = [
        u32::try_from(corner.x as i32).ok()?,
        u32::try_from(corner.y as i32).ok()?,
    ];
    let green = |x: u32, y: u32| Some(f32::from(picture.get_pixel_checked(x, y)?[1]));
    let row = |y: u32| Some(green(x, y)?.lerp(green(x + 1, y)?, within.x));
    Some(row(y)?.lerp(row(y + 1)?, within.y))
}

/// What differs between two frames of [`BALL`] at the same points of its surface, over what would differ if the
/// first frame's paint had stayed on the screen.
fn residual([(first, before), (second, after)]: &[(RgbaImage, Value); 2]) -> f32 {
    let size = dvec2(first.width().into(), first.height().into());
    let eye = DVec3::from_array(serde_json::from_value(before["camera"]["eye"].clone()).unwrap());
    let (world_from_clip, next_clip) = (clip_from_world(before).inverse(), clip_from_world(after));
    let [mut moved, mut fixed] = [0.0; 2];
    for (x, y, pixel) in first.enumerate_pixels() {
        let clip = ((dvec2(x.into(), y.into()) + 0.5) / size - 0.5) * dvec2(2.0, -2.0);
        let ray = (world_from_clip.project_point3(clip.extend(0.01)) - eye).normalize();
        let squared_miss = eye.reject_from_normalized(ray).length_squared();
        let point = eye + ray * (-eye.dot(ray) - (1.0 - squared_miss).sqrt());
        let next_uv = next_clip.project_point3(point).truncate() * dvec2(0.5, -0.5) + 0.5;
        let next = (next_uv * size).as_vec2();
        if squared_miss < 0.85
            && let (Some(now), Some(stayed)) = (green_at(second, next), green_at(first, next))
        {
            moved += (now - f32::from(pixel[1])).abs();
            fixed += (stayed - f32::from(pixel[1])).abs();
        }
    }
    assert!(fixed > 0.0);
    moved / fixed
}

/// The size of a texture's features in pixels: its deviation over its slope.
fn feature_size(picture: &RgbaImage) -> f32 {
    let middle = image::imageops::crop_imm(picture, 190, 190, 700, 700).to_image();
    let broad = image::imageops::fast_blur(&middle, 30.0);
    let [mut deviation, mut slope] = [0.0; 2];
    for (x, y, pixel) in middle
        .enumerate_pixels()
        .filter(|(x, y, _)| *x > 0 && *y > 0)
    {
        deviation += f32::from(pixel[1].abs_diff(broad[(x, y)][1]));
        slope += f32::from(pixel[1].abs_diff(middle[(x - 1, y)][1]))
            + f32::from(pixel[1].abs_diff(middle[(x, y - 1)][1]));
    }
    deviation / slope
}

#[test]
fn paint_moves_with_its_surface_and_keeps_its_size() {
    let orbit =
        "camera().position(4 * sin(time / 2), 1, 4 * cos(time / 2)).target(0, 0, 0).fov(30)";
    let zoom = "camera().position(1, 1, 4).target(0, 0, 0).fov(24 / pow(2, time))";
    for preset in PAINTED {
        let mut sizes = Vec::new();
        for (camera, start) in [(orbit, 0.0), (zoom, 0.0), (zoom, 1.4), (zoom, 3.0)] {
            let camera_then = camera.replace("time", &format!("(time + {start:.1})"));
            let code = format!("preset({preset:?}); margin(0); {BALL} {camera_then}");
            let pair = frames(&code, &["--size", "1080x1080", "--frames", "2"]);
            let residual = residual(pair.first_chunk().unwrap());
            println!("{preset}, {camera_then}: {residual:.3} is left");
            assert!(residual < 1.0 / 3.0, "{preset}, {camera_then}: {residual}");
            sizes.extend((camera == zoom).then(|| feature_size(&pair[0].0)));
        }
        println!("{preset}: sizes {sizes:?}");
        assert!(
            sizes.iter().all(|size| (size / sizes[0] - 1.0).abs() < 0.3),
            "{preset}: {sizes:?}"
        );
    }
}

#[test]
fn printed_dots_keep_their_tone_through_a_zoom() {
    for paint in ["halftone", "dither"] {
        let tones = [1.0, 0.8, 0.6, 0.45, 0.125].map(|zoom| {
            let light = r#"light("key").orbit(90, 0)"#;
            let code = format!(
                "blank(); {} camera().fov({zoom:.3}); all().paint({paint:?}); {light}",
                card("white")
            );
            mean(&picture(&code), [130, 130, 220, 220]).y
        });
        assert!(
            tones
                .iter()
                .all(|tone| (0.5..0.8).contains(tone) && (tone - tones[0]).abs() < 0.05),
            "{paint}: {tones:?}"
        );
    }
}

#[test]
fn a_ground_can_show_nothing_but_its_shadow() {
    let scene = r#"add("b", ball(0.5)).position(0, 1, 0); add("plane").scale(9).shadows_only(true); background("transparent");
        light("key").fixed(true).orbit(0, 89).shadows(true); camera().position(0, 3, 4).target(0, 0, 0);"#;
    for style in ["", r#"preset("watercolour");"#, r#"preset("oil");"#] {
        let picture = picture(&format!("{style} {scene}"));
        let [shadow, ground] = [(240, 240), (90, 380)].map(|at| picture[at][3]);
        assert!(shadow > 40 && ground < 6, "{style}: {shadow} and {ground}");
    }
}

#[test]
fn a_palette_and_haze_change_the_colours() {
    let color = |paint: &str| {
        let code = format!(
            r#"blank(); {} all().basecoat("flat").paint("p"); paint("p"){paint}"#,
            card("#b04030")
        );
        mean(&picture(&code), [200, 200, 80, 80])
    };
    assert!(color(r#".palette("navy", "red", "white")"#).distance(Vec3::X) < 0.05);
    assert!(color(r#".haze("white").haze_distance(0.001)"#).min_element() > 0.95);
}

#[test]
fn an_unpainted_object_beside_a_painted_one_is_drawn_as_before() {
    let scene = r#"add("a", ball(1)).position(-1.2, 0, 0).color("teal"); add("b", ball(1)).position(1.2, 0, 0);
        camera().position(0, 0, 8).target(0, 0, 0);"#;
    let plain = picture(scene);
    for paint in ["watercolour", "oil", "smudge"] {
        let mixed = picture(&format!(r#"{scene} object("b").paint({paint:?})"#));
        let changed = |left: u32| {
            let part = mixed
                .enumerate_pixels()
                .filter(|(x, y, _)| (left..left + 100).contains(x) && (190..290).contains(y));
            part.filter(|&(x, y, pixel)| pixel[1].abs_diff(plain[(x, y)][1]) > 2)
                .count()
        };
        assert!(
            changed(76) == 0 && changed(304) > 300,
            "{paint}: {} and {}",
            changed(76),
            changed(304)
        );
    }
}

#[test]
fn paint_works_on_a_dome_and_in_stereo() {
    for display in [
        r#"screen("dome"); camera().distance(1.3)"#,
        r#"stereo("side-by-side")"#,
    ] {
        for preset in PAINTED {
            let picture = picture(&format!("preset({preset:?}); {BALL} {display}"));
            let greens = picture
                .pixels()
                .filter(|it| it[1] > it[0].saturating_add(30) && it[1] > it[2]);
            let shades: std::collections::BTreeSet<_> = greens.map(|it| it.0).collect();
            assert!(shades.len() > 300, "{preset}, {display}: {}", shades.len());
        }
    }
}
