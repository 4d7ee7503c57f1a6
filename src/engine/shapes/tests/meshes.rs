//! Volumes, areas and holes.

use std::f64::consts::PI;

use glam::{DVec3, dvec3};

use super::measure;
use crate::testing::write;

const BALL: f64 = 4.0 / 3.0 * PI;

#[test]
fn closed_shapes_have_their_volumes_their_parts_and_their_holes() {
    let lens = 5.0 / 12.0 * PI;
    let cases = [
        ("ball(2)", 8.0 * BALL, 1, 0),
        ("box(1, 2, 3)", 6.0, 1, 0),
        ("box(2, 2, 2, 1)", BALL, 1, 0),
        ("capsule(1, 2)", BALL + 2.0 * PI, 1, 0),
        ("capsule([0, 0, 0], [3, 4, 0], 1)", BALL + 5.0 * PI, 1, 0),
        ("torus(2, 0.5)", PI * PI, 1, 1),
        ("cone(1, 3)", PI, 1, 0),
        ("cylinder(1, 2)", 2.0 * PI, 1, 0),
        ("field(x * x + y * y + z * z - 1)", BALL, 1, 0),
        ("ball(1).intersect(ball(1).at(1, 0, 0))", lens, 1, 0),
        (
            "ball(1).union(ball(1).at(1, 0, 0))",
            2.0 * BALL - lens,
            1,
            0,
        ),
        ("ball(1).cut(ball(1).at(1, 0, 0))", BALL - lens, 1, 0),
        ("box(2).cut(cylinder(0.5, 3))", 8.0 - PI / 2.0, 1, 1),
        ("ball(1).shell(0.5)", 0.875 * BALL, 2, 0),
        ("ball(1).displace(0.5)", 3.375 * BALL, 1, 0),
        ("ball(1).melt(ball(1).at(4, 0, 0), 0.3)", 2.0 * BALL, 2, 0),
        ("ball(1).at(2, 0, 0).mirror(\"x\")", 2.0 * BALL, 2, 0),
        ("box(1).repeat(2, 1, 3, 2)", 6.0, 6, 0),
        ("ball(1).scale(1, 2, -3)", 6.0 * BALL, 1, 0),
        ("lathe([[0, 0], [1, 0], [1, 2], [0, 2]])", 2.0 * PI, 1, 0),
        ("lathe(sin(PI() * u), cos(PI() * u))", BALL, 1, 0),
        (
            "tube(curve(2 * cos(2 * PI() * u), 0, 2 * sin(2 * PI() * u)), 0.5, 48)",
            PI * PI,
            1,
            1,
        ),
        (
            "surface(sin(PI() * v) * cos(2 * PI() * u), cos(PI() * v), sin(PI() * v) * sin(2 * PI() * u))",
            BALL,
            1,
            0,
        ),
        (
            "mesh([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]], [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])",
            1.0 / 6.0,
            1,
            0,
        ),
    ];
    let mut wrong = Vec::new();
    for (shape, volume, components, genus) in cases {
        let it = measure(shape);
        let is_right = (it.volume / volume - 1.0).abs() < 0.015
            && (it.is_closed, it.components, it.genus) == (true, components, genus);
        if !is_right {
            wrong.push((
                shape,
                it.volume / volume,
                it.is_closed,
                it.components,
                it.genus,
            ));
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn melting_adds_to_a_union() {
    let [sharp, melted] =
        [0.0, 0.5].map(|k| measure(&format!("ball(1).melt(ball(1).at(2.1, 0, 0), {k})")));
    assert_eq!((sharp.components, melted.components), (2, 1));
    assert!(melted.volume > sharp.volume);
}

#[test]
fn open_surfaces_have_their_areas() {
    let cases = [
        ("heights(x, 2)", 4.0 * 2f64.sqrt()),
        ("surface(2 * u, 3 * v, 0)", 6.0),
        ("ribbon(polyline([[0, 0, 0], [5, 0, 0]]), 0.4)", 2.0),
    ];
    for (shape, area) in cases {
        let it = measure(shape);
        assert!((it.area / area - 1.0).abs() < 0.001, "{shape}: {}", it.area);
        assert!(!it.is_closed);
    }
}

#[test]
fn letters_have_their_holes_and_are_one_unit_high() {
    for (letter, holes) in [("I", 0), ("O", 1), ("B", 2), ("Ф", 2), ("Ω", 0)] {
        let it = measure(&format!("text({letter:?})"));
        assert_eq!(
            (it.is_closed, it.components, it.genus),
            (true, 1, holes),
            "{letter}"
        );
        assert!(it.volume > 0.0);
    }
    let [low, high] = measure("text(\"HI\").depth(0.5)").bounds;
    assert!(
        (high - low)
            .with_x(0.0)
            .abs_diff_eq(dvec3(0.0, 1.0, 0.5), 1e-3)
    );
}

#[test]
fn a_drawing_is_extruded_with_its_holes_and_its_strokes() {
    let extruded = |body: &str| {
        let file = write(
            ".svg",
            format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 20">{body}</svg>"#),
        );
        measure(&format!("svg({:?}).depth(1)", file.path()))
    };
    for frame in [
        r#"<path fill-rule="evenodd" d="M0 0h10v10h-10z M2.5 2.5h5v5h-5z"/>"#,
        r#"<rect x="5" y="5" width="7.5" height="7.5" fill="none" stroke="red" stroke-width="2.5"/>"#,
        r#"<rect width="10" height="10"/><rect x="2.5" y="2.5" width="5" height="5" fill="white"/>"#,
    ] {
        let it = extruded(frame);
        assert_eq!((it.is_closed, it.genus), (true, 1), "{frame}");
        assert!((it.volume - 0.75).abs() < 1e-3, "{frame}: {}", it.volume);
    }
}

#[test]
fn a_scrolled_landscape_shows_the_land_at_that_place() {
    let [low, high] = measure("heights(z / 10, 2).scroll(0, 1000)").bounds;
    assert!(low.abs_diff_eq(dvec3(-1.0, 99.9, -1.0), 0.05), "{low}");
    assert!(high.abs_diff_eq(dvec3(1.0, 100.1, 1.0), 0.05), "{high}");
}

#[test]
fn a_surface_has_a_hole_where_its_formula_has_no_value() {
    let it = measure("heights(0 * sqrt(1 - x * x - z * z), 4).resolution(200)");
    assert!((it.area / PI - 1.0).abs() < 0.05, "{}", it.area);
}

#[test]
fn a_flow_follows_its_velocity() {
    let [low, high] = measure("flow(-y, x, 0, [1, 0, 0], PI())").bounds;
    assert!(low.abs_diff_eq(DVec3::NEG_X, 1e-3) && high.abs_diff_eq(dvec3(1.0, 1.0, 0.0), 1e-3));
}

#[test]
fn a_turtle_branches_and_grows_from_its_root() {
    let fork = r#"turtle("FA", #{ A: "[+F][-F]" }, 1, 90)"#;
    let size = |shape: &str| {
        let [low, high] = measure(shape).bounds;
        high - low
    };
    assert!(
        size(fork).abs_diff_eq(dvec3(2.0, 1.0, 0.0), 1e-3),
        "{}",
        size(fork)
    );
    assert!(size(&format!("{fork}.grow(0.75)")).abs_diff_eq(dvec3(1.0, 1.0, 0.0), 1e-3));
}
