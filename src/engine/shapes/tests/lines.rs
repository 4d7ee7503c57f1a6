//! The lines that are drawn on shapes.

use std::f64::consts::TAU;

use glam::{DVec3, Vec2, dvec3};

use crate::engine::look::LineKind;
use crate::engine::pipeline::EyeView;
use crate::testing::*;

const EYE: DVec3 = dvec3(0.0, 6.0, 5.0);
const CAMERA: &str = "camera().position(0, 6, 5).target(0, 0, 0);";

/// The pixels along a curve of a parameter from 0 to 1.
fn pixels_along(view: &EyeView, curve: impl Fn(f64) -> DVec3) -> Vec<Vec2> {
    const STEPS: u32 = 6000;
    let at = |step: u32| pixel_of_world(view, curve(f64::from(step) / f64::from(STEPS)));
    (0..=STEPS).map(at).collect()
}

/// Asserts that all that is drawn is within a pixel of `exact`, and the other way round.
fn assert_coincide(drawn: &[Vec2], exact: &[Vec2], what: &str) {
    assert_eq!(
        percent_farther_than(1.0, drawn, exact),
        0.0,
        "{what} has stray lines"
    );
    assert_eq!(
        percent_farther_than(1.0, exact, drawn),
        0.0,
        "{what} lacks lines"
    );
}

#[test]
fn the_contour_of_a_ball_is_the_exact_circle() {
    // A plain ball has a mesh of its own. The others are meshed from their distances.
    for ball in [
        "ball(2)",
        "ball(2).melt(ball(0.1), 0.1)",
        "ball(2 + time).melt(ball(0.1), 0.1)",
    ] {
        let view = first_frame(&show(&format!("add(\"s\", {ball}); {CAMERA}")));
        let centre = EYE * 4.0 / EYE.length_squared();
        let radius = (4.0 - centre.length_squared()).sqrt();
        let (first, second) = EYE.normalize().any_orthonormal_pair();
        let circle =
            |u: f64| centre + radius * (first * (TAU * u).cos() + second * (TAU * u).sin());
        assert_coincide(&drawn_pixels(&view), &pixels_along(&view, circle), ball);
    }
}

#[test]
fn the_contours_of_a_parametric_torus_are_the_exact_ones() {
    const RING: f64 = 1.8;
    const TUBE: f64 = 0.5;
    let view = first_frame(&show(&format!(
        r#"let r = {RING} + {TUBE} * cos(2 * PI() * v);
        add("s", surface(r * cos(2 * PI() * u), {TUBE} * sin(2 * PI() * v), r * sin(2 * PI() * u)));
        all().border("pen").crease("pen").hidden("pen"); {CAMERA}"#
    )));
    // Around the tube's centre c, the normal n is on the contour where n · (eye − c) is the tube's radius.
    let contour = |side: f64, u: f64| {
        let outwards = dvec3((TAU * u).cos(), 0.0, (TAU * u).sin());
        let to_eye = EYE - RING * outwards;
        let [level, up] = [to_eye.dot(outwards), to_eye.y];
        let angle = up.atan2(level) + side * (TUBE / level.hypot(up)).acos();
        RING * outwards + TUBE * (outwards * angle.cos() + DVec3::Y * angle.sin())
    };
    let exact = [-1.0, 1.0].map(|side| pixels_along(&view, |u| contour(side, u)));
    assert_coincide(&drawn_pixels(&view), &exact.concat(), "the torus");
}

/// The edges of a box, from its low and its high corner.
fn edges_of_box([low, high]: [DVec3; 2]) -> Vec<[DVec3; 2]> {
    let corner =
        |bits: usize| DVec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), high, low);
    let mut edges = Vec::new();
    for bits in 0..8 {
        for bit in [1, 2, 4].into_iter().filter(|bit| bits & bit == 0) {
            edges.push([corner(bits), corner(bits | bit)]);
        }
    }
    edges
}

#[test]
fn a_cut_cube_has_its_creases_and_no_others() {
    let cube = edges_of_box([DVec3::NEG_ONE, DVec3::ONE]);
    let tunnel = edges_of_box([dvec3(-0.4, -0.3, -1.0), dvec3(0.4, 0.3, 1.0)]);
    for (cutter, is_round) in [("box(0.8, 0.6, 3)", false), ("cylinder(0.5, 3)", true)] {
        for motion in ["", ".at(time, 0, 0)"] {
            let shape = format!("box(2).cut({cutter}{motion})");
            let view = first_frame(&show(&format!(
                r#"add("s", {shape}); all().silhouette(false).crease("pen").hidden("pen");
                camera().position(3, 4, 5).target(0, 0, 0);"#
            )));
            let line = |&[from, to]: &[DVec3; 2]| pixels_along(&view, |u| from.lerp(to, u));
            let mut exact: Vec<Vec2> = cube.iter().flat_map(line).collect();
            if is_round {
                for y in [-1.0, 1.0] {
                    exact.extend(pixels_along(&view, |u| {
                        dvec3((TAU * u).cos() / 2.0, y, (TAU * u).sin() / 2.0)
                    }));
                }
            } else {
                exact.extend(tunnel.iter().flat_map(line));
            }
            let exact: Vec<Vec2> = exact.into_iter().step_by(8).collect();
            assert_coincide(&drawn_pixels(&view), &exact, &shape);
        }
    }
}

#[test]
fn a_curve_is_hidden_behind_a_solid() {
    let view = first_frame(&show(
        r#"add("ball", ball(1)); add("line", curve(6 * u - 3, 0, -2)).polyline("pen");
        camera().position(0, 0, 10).target(0, 0, 0);"#,
    ));
    let samples = path_samples_of(&view, LineKind::Polyline, false);
    let nearest = samples
        .iter()
        .map(|it| it.world.x.abs())
        .fold(f64::MAX, f64::min);
    let edge_of_shadow = 12.0 / 99f64.sqrt();
    assert!((nearest - edge_of_shadow).abs() < 0.02, "{nearest}");
}
