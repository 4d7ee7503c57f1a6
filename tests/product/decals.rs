//! Surfaces in one plane: the smaller one wins, in pictures, in hatching and in SVG.

use std::fs;
use std::path::Path;
use std::process::Command;

use glam::{DAffine3, DMat4, DQuat, DVec2, DVec3};
use image::RgbaImage;
use serde_json::Value;

use crate::seeing::{render, render_bare};
use crate::stage::{BLUE, LIME, RED};
use crate::{inkloop, run};

const MATERIALS: &str = "newmtl blue\nKd 0 0 1\nnewmtl red\nKd 1 0 0\nnewmtl lime\nKd 0 1 0\n";
const OWN_COLORS: &str = r#"blank(); all().basecoat("flat").tint(1);"#;

/// A rectangle that is parallel to the plane z = 0 of a [`Wall`].
#[derive(Clone, Copy)]
struct Sheet {
    material: &'static str,
    low: [f64; 2],
    high: [f64; 2],
    z: f64,
}

impl Sheet {
    const fn square(material: &'static str, half_side: f64) -> Self {
        Self {
            material,
            low: [-half_side; 2],
            high: [half_side; 2],
            z: 0.0,
        }
    }
}

/// A wall, a poster on it, and a sticker on the poster.
const STACK: [Sheet; 3] = [
    Sheet::square("blue", 2.0),
    Sheet::square("red", 1.0),
    Sheet::square("lime", 0.4),
];

/// The plane that sheets lie in.
struct Wall {
    world_from_wall: DAffine3,
}

impl Wall {
    /// A plane that is parallel to no axis, so that the file's rounding moves every corner off it.
    fn oblique() -> Self {
        let rotation = DQuat::from_rotation_y(0.4) * DQuat::from_rotation_x(-0.3);
        Self {
            world_from_wall: DAffine3::from_quat(rotation),
        }
    }

    fn floor() -> Self {
        Self {
            world_from_wall: DAffine3::from_rotation_x(-std::f64::consts::FRAC_PI_2),
        }
    }

    /// Writes `m.obj`, with each sheet as an object named after its material, or all as one.
    fn save(&self, folder: &Path, sheets: &[Sheet], is_one_object: bool) {
        let mut obj = String::from("mtllib m.mtl\n");
        for &Sheet {
            material,
            low,
            high,
            z,
        } in sheets
        {
            if !is_one_object {
                obj += &format!("o {material}\n");
            }
            obj += &format!("usemtl {material}\n");
            for [x, y] in [low, [high[0], low[1]], high, [low[0], high[1]]] {
                let DVec3 { x, y, z } = self.world_from_wall.transform_point3(DVec3::new(x, y, z));
                obj += &format!("v {x:.5} {y:.5} {z:.5}\n");
            }
            obj += "f -4 -3 -2 -1\n";
        }
        fs::write(folder.join("m.obj"), obj).unwrap();
        fs::write(folder.join("m.mtl"), MATERIALS).unwrap();
    }

    /// The pixels on a grid of points in the wall's square of this `half_side`, each with its point.
    fn samples(&self, picture: &RgbaImage, frame: &Value, half_side: f64) -> Vec<(DVec2, [u8; 3])> {
        let numbers: [f64; 16] =
            serde_json::from_value(frame["camera"]["view_projection"].clone()).unwrap();
        let clip_from_wall = DMat4::from_cols_array(&numbers) * DMat4::from(self.world_from_wall);
        let size = DVec2::new(picture.width().into(), picture.height().into());
        let mut samples = Vec::new();
        for index in 0..40 * 40 {
            let cell = DVec2::new(f64::from(index % 40), f64::from(index / 40));
            let point = half_side * (cell / 19.5 - 1.0);
            let ndc = clip_from_wall.project_point3(point.extend(0.0)).truncate();
            let pixel = ((ndc * DVec2::new(0.5, -0.5) + 0.5) * size).as_uvec2();
            samples.push((point, *picture[(pixel.x, pixel.y)].0.first_chunk().unwrap()));
        }
        samples
    }

    /// Asserts that the poster and the sticker of [`STACK`] show in full.
    #[track_caller]
    fn assert_stack_shows(&self, picture: &RgbaImage, frame: &Value, case: &str) {
        for (point, color) in self.samples(picture, frame, 0.85) {
            let expected = match point.abs().max_element() {
                ..0.28 => LIME,
                0.52.. => RED,
                _ => continue,
            };
            assert_eq!(
                color, expected,
                "{case}: frame {} at {point}",
                frame["frame"]
            );
        }
    }
}

/// Five frames of `m.obj` at one a second.
fn film(folder: &Path, style: &str, code: &str) -> Vec<(RgbaImage, Value)> {
    render(
        folder,
        &[
            "m.obj", "--size", "300x300", "--fps", "1", "--frames", "5", "-e", style, "-e", code,
        ],
    )
}

/// The SVG of the frame at 1 second, as librsvg draws it.
fn svg_picture(folder: &Path, style: &str, code: &str) -> RgbaImage {
    let flags = [
        "--size", "300x300", "--fps", "1", "--frames", "1..2", "--out", "p.svg",
    ];
    inkloop(
        folder,
        &[&["render", "m.obj", "-e", style, "-e", code], &flags[..]].concat(),
    )
    .ok();
    run(Command::new("rsvg-convert")
        .args(["p.svg", "-o", "svg.png"])
        .current_dir(folder))
    .ok();
    image::open(folder.join("svg.png")).unwrap().into_rgba8()
}

#[test]
fn the_smallest_of_a_stack_wins_in_every_frame_and_in_svg() {
    let wall = Wall::oblique();
    let [large, middle, small] = STACK;
    for (sheets, is_one_object, camera) in [
        ([large, middle, small], false, "distance(3).fov(35)"),
        ([small, middle, large], false, "distance(3).fov(35)"),
        ([small, large, middle], true, "distance(3).fov(35)"),
        ([small, middle, large], false, "distance(600).fov(0.2)"),
        (
            [small, middle, large],
            true,
            "distance(3).orthographic(true)",
        ),
    ] {
        let folder = tempfile::tempdir().unwrap();
        wall.save(folder.path(), &sheets, is_one_object);
        let code = format!("camera().orbit(time * 57 - 17, 10).{camera}");
        let frames = film(folder.path(), OWN_COLORS, &code);
        // Frames 2 and 3 see the wall almost edge on.
        for (picture, frame) in [&frames[0], &frames[1], &frames[4]] {
            wall.assert_stack_shows(picture, frame, &code);
        }
        wall.assert_stack_shows(
            &svg_picture(folder.path(), OWN_COLORS, &code),
            &frames[1].1,
            "SVG",
        );
    }
}

#[test]
fn a_rug_wins_on_a_floor_of_any_size() {
    for (half_side, is_one_object) in [(6.0, false), (1e4, false), (1e4, true)] {
        let folder = tempfile::tempdir().unwrap();
        let floor = Wall::floor();
        floor.save(
            folder.path(),
            &[STACK[2], STACK[1], Sheet::square("blue", half_side)],
            is_one_object,
        );
        let code = "camera().position(4 * sin(time), 2.5, 4 * cos(time)).target(0, 0, 0).fov(40)";
        let frames = film(folder.path(), OWN_COLORS, code);
        for (picture, frame) in &frames {
            floor.assert_stack_shows(picture, frame, &format!("{half_side} {is_one_object}"));
        }
        floor.assert_stack_shows(
            &svg_picture(folder.path(), OWN_COLORS, code),
            &frames[1].1,
            "SVG",
        );
    }
}

#[test]
fn a_script_may_move_a_surface_into_anothers_plane() {
    let folder = tempfile::tempdir().unwrap();
    let floor = Wall::floor();
    let under_the_floor = Sheet {
        z: -0.5,
        ..STACK[1]
    };
    floor.save(folder.path(), &[under_the_floor, STACK[0]], false);
    let code = r#"camera().position(1, 5, 4).target(0, 0, 0);
        object("m/red").position(0, keys([[0, 0], [1, 0.5], [3, 0.5], [4, 0]]), 0).spin(0, 31, 0)"#;
    for ((picture, frame), expected) in film(folder.path(), OWN_COLORS, code)
        .iter()
        .zip([BLUE, RED, RED, RED, BLUE])
    {
        let samples = floor.samples(picture, frame, 0.6);
        assert!(
            samples.iter().all(|&(_, color)| color == expected),
            "{}",
            frame["frame"]
        );
    }
}

#[test]
fn a_stack_that_a_script_spins_and_mirrors_stays_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let floor = Wall::floor();
    floor.save(folder.path(), &[STACK[2], STACK[1], STACK[0]], false);
    let code =
        r#"camera().position(1, 5, 4).target(0, 0, 0); object("m").spin(0, 90, 0).scale(-1, 1, 1)"#;
    for (picture, frame) in film(folder.path(), OWN_COLORS, code) {
        floor.assert_stack_shows(&picture, &frame, code);
    }
}

#[test]
fn a_door_that_shares_its_walls_lower_edge_survives_repair() {
    for low_x in [-1.0, -2.0] {
        let folder = tempfile::tempdir().unwrap();
        let wall = Wall::oblique();
        let door = Sheet {
            material: "red",
            low: [low_x, -2.0],
            high: [-low_x, 1.0],
            z: 0.0,
        };
        wall.save(folder.path(), &[door, STACK[0]], true);
        for (picture, frame) in film(folder.path(), OWN_COLORS, "camera().orbit(time * 11, 5)") {
            let samples = wall.samples(&picture, &frame, 0.9);
            assert!(samples.iter().all(|&(_, color)| color == RED), "{low_x}");
        }
    }
}

#[test]
fn a_surface_just_off_a_wall_shows_only_from_its_own_side() {
    let folder = tempfile::tempdir().unwrap();
    let wall = Wall::oblique();
    wall.save(
        folder.path(),
        &[
            Sheet {
                z: 1e-3,
                ..STACK[1]
            },
            STACK[0],
        ],
        false,
    );
    for (azimuth, expected) in [(0, RED), (180, BLUE)] {
        let code = format!("camera().orbit({azimuth} + time * 17, 5)");
        for (picture, frame) in film(folder.path(), OWN_COLORS, &code) {
            let samples = wall.samples(&picture, &frame, 0.9);
            assert!(
                samples.iter().all(|&(_, color)| color == expected),
                "{code}"
            );
        }
    }
}

#[test]
fn a_walls_hatching_ends_at_a_poster() {
    let wall = Wall::oblique();
    for (lay, is_one_object) in [("rows", false), ("rows", true), ("dots", false)] {
        let folder = tempfile::tempdir().unwrap();
        wall.save(folder.path(), &STACK, is_one_object);
        let style = format!(
            r#"blank(); brush("pen").width(5); hatching("marks").brush("pen").lay({lay:?}).tone(1).spacing(14);
            patch("blue").hatch("marks"); patch("lime").hatch("marks");"#
        );
        let code = "camera().orbit(time * 11, 5).distance(3)";
        let mut frames = film(folder.path(), &style, code);
        frames.push((
            svg_picture(folder.path(), &style, code),
            frames[1].1.clone(),
        ));
        for (picture, frame) in frames {
            let samples = wall.samples(&picture, &frame, 1.3);
            let inked_between = |inner: f64, outer: f64| {
                let is_between =
                    |point: &DVec2| (inner..outer).contains(&point.abs().max_element());
                samples
                    .iter()
                    .filter(|(point, color)| is_between(point) && color[0] < 200)
                    .count()
            };
            assert_eq!(inked_between(0.48, 0.92), 0, "{lay}: the poster is bare");
            assert!(
                inked_between(0.0, 0.35) > 3,
                "{lay}: the sticker is hatched"
            );
            assert!(
                inked_between(1.03, 1.15) > 10,
                "{lay}: the wall is hatched up to the poster"
            );
        }
    }
}

#[test]
fn the_hatching_of_ribs_does_not_show_through_a_thin_skin() {
    for lay in ["rows", "dots"] {
        let ink_with = |skin_thickness: f64| {
            let code = format!(
                r#"all().silhouette(false); brush("b"); hatching("h").brush("b").lay("{lay}").tone(2);
                add("skin", "cube").scale(1, 0.6, {half}).position(0, 0, {half});
                add("rib", "cube").scale(0.03, 0.4, 0.05).position(0.2, 0, -0.05).hatch("h");
                object("skin").present({present}); camera().orbit(35, 20)"#,
                half = (skin_thickness / 2.0).max(1e-4),
                present = skin_thickness > 0.0,
            );
            let (picture, _) = render_bare(&code, &["--size", "960x540"]).remove(0);
            picture.pixels().filter(|pixel| pixel[0] < 200).count()
        };
        assert!(ink_with(0.0) > 500, "{lay}");
        assert_eq!(ink_with(3e-4), 0, "{lay}");
    }
}
