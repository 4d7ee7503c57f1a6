//! Sections and architects' views, on shapes whose drawings are known exactly.

use std::f64::consts::TAU;

use glam::{DVec3, dvec3};
use proptest::prelude::*;

use super::EyeView;
use crate::engine::look::LineKind;
use crate::testing::*;

const STYLE: &str = r#"all().section("pen");"#;

fn view_of(code: &str) -> EyeView {
    first_frame(&show(&format!("{code}; {STYLE}")))
}

/// The length of the visible section lines, in the world's units.
fn section_length(view: &EyeView) -> f64 {
    let paths = traced(view);
    let sections = paths.iter().filter(|path| path.kind == LineKind::Section);
    let segments = sections.flat_map(|path| path.world.array_windows());
    segments
        .map(|&[from, to]| DVec3::from(from).distance(to.into()))
        .sum()
}

/// The y of the surface that the middle of the picture shows.
fn middle_surface_height(view: &EyeView) -> Option<f64> {
    let drawing = &view.drawing;
    let (depth, hit) = drawing
        .rasterize_faces(&drawing.eye, glam::UVec2::splat(9))
        .at(glam::Vec2::splat(4.5));
    hit?;
    let in_scene = drawing.eye.unproject(drawing.eye.extent / 2.0, depth);
    Some((drawing.world.centre + drawing.world.radius * in_scene.as_dvec3()).y)
}

#[test]
fn a_cut_ball_has_a_circle_and_is_closed_by_a_cap() {
    let view = view_of(r#"add("b", ball(1)); camera().view("top").section(0, 0.6, 0, 0, 1, 0)"#);
    assert!((section_length(&view) / (TAU * 0.8) - 1.0).abs() < 0.005);
    assert!((middle_surface_height(&view).unwrap() - 0.6).abs() < 1e-3);
}

#[test]
fn a_cavity_is_a_hole_in_the_cap() {
    let view = view_of(
        r#"add("b", ball(1).cut(ball(0.5))); camera().view("top").section(0, 0, 0, 0, 1, 0)"#,
    );
    assert!((section_length(&view) / (TAU * 1.5) - 1.0).abs() < 0.005);
    assert!((middle_surface_height(&view).unwrap() + 0.5).abs() < 0.01);
}

#[test]
fn a_plan_shows_walls_that_are_one_sided_sheets() {
    // Each wall is an object of its own, which the plan sees edge on.
    let room = write(
        ".obj",
        "v 0 0 0\nv 4 0 0\nv 4 0 3\nv 0 0 3\nv 0 2 0\nv 4 2 0\nv 4 2 3\nv 0 2 3\n\
         o floor\nf 4 3 2 1\no a\nf 1 2 6 5\no b\nf 2 3 7 6\no c\nf 3 4 8 7\no d\nf 4 1 5 8\n",
    );
    for camera in [r#"view("top")"#, "orbit(20, 70)"] {
        let code = format!(
            r#"all().sides("front"); camera().{camera}.section(0, 1, 0, 0, 1, 0); {STYLE}"#
        );
        let length = section_length(&first_frame(&show_model(room.path(), &code)));
        assert!((length - 14.0).abs() < 0.05, "{camera}: {length}");
    }
}

#[test]
fn the_pattern_on_a_moving_cut_holds_still() {
    let show = show(&format!(
        r#"add("torus"); camera().orbit(20, 60).section(0, 0.1 * time, 0, 0.1, 1, 0.1); all().silhouette("pen"); {STYLE}"#
    ));
    let mut views = film(&show, 60.0).take(30).peekable();
    assert!(section_length(views.peek().unwrap()) > 1.0);
    let pops = steadiness(views).pop_percent();
    assert!(pops < 1.0, "{pops}");
}

#[test]
fn each_named_view_has_its_axes_and_height_is_in_the_worlds_units() {
    let pixels_per_unit = SIZE[1] as f32 / 10.0;
    let axes = [
        ("top", DVec3::X, DVec3::NEG_Z),
        ("bottom", DVec3::X, DVec3::Z),
        ("front", DVec3::X, DVec3::Y),
        ("back", DVec3::NEG_X, DVec3::Y),
        ("left", DVec3::Z, DVec3::Y),
        ("right", DVec3::NEG_Z, DVec3::Y),
        ("isometric", dvec3(1.0, 0.0, -1.0), dvec3(-1.0, 2.0, -1.0)),
    ];
    for (name, right, up) in axes {
        let view = view_of(&format!(
            r#"add("cube"); camera().view("{name}").height(10)"#
        ));
        let origin = pixel_of_world(&view, DVec3::ZERO);
        for (axis, on_screen) in [(right, glam::Vec2::X), (up, glam::Vec2::NEG_Y)] {
            let step = pixel_of_world(&view, axis.normalize()) - origin;
            assert!(
                step.distance(pixels_per_unit * on_screen) < 0.01,
                "{name}: {step}"
            );
        }
    }
}

#[test]
fn upright_keeps_verticals_vertical_and_shift_moves_the_frame() {
    let lean = |camera: &str| {
        let view = view_of(&format!(r#"add("cube"); camera().orbit(30, 30){camera}"#));
        let [foot, top] = [-1.0, 1.0].map(|y| pixel_of_world(&view, dvec3(1.0, y, -1.0)));
        (top.x - foot.x).abs()
    };
    assert!(lean("") > 10.0 && lean(".upright(true)") < 0.01);

    let centre = |camera: &str| {
        pixel_of_world(
            &view_of(&format!(r#"add("cube"); camera(){camera}"#)),
            DVec3::ZERO,
        )
    };
    let moved = centre(".shift(0.1, 0.2)") - centre(".shift(0, 0)");
    assert!(
        moved.distance(SIZE[1] as f32 * glam::vec2(-0.1, 0.2)) < 0.01,
        "{moved}"
    );
}

proptest! {
    #![proptest_config(seeded_proptest(60))]

    #[test]
    fn any_plane_leaves_no_line_on_the_side_that_is_cut_away(
        shape in prop::sample::select(&["cube", "torus", "teacup", "gear", "plane"][..]),
        normal in prop::array::uniform3(-2..=2),
        offset in -4..=4,
    ) {
        let [x, y, z] = normal;
        let point = dvec3(0.0, f64::from(offset) / 4.0, 0.0);
        let view = view_of(&format!(
            r#"add("{shape}").crease("pen").border("pen"); camera().section(0, {}, 0, {x}, {y}, {z})"#,
            point.y
        ));
        let normal = DVec3::from(normal.map(f64::from)).normalize_or_zero();
        for path in traced(&view) {
            // A smooth contour is lifted off the polygons, onto the surface that they stand for.
            let tolerance = if path.kind == LineKind::Silhouette { 0.02 } else { 1e-4 };
            prop_assert!(path.world.iter().all(|&it| normal.dot(DVec3::from(it) - point) < tolerance));
        }
    }
}

#[test]
fn a_section_that_leaves_nothing_is_reported() {
    let warning_count = |height: f64| {
        let show = show(&format!(
            r#"add("cube"); camera().section(0, {height:?}, 0, 0, 1, 0);"#
        ));
        let request = super::Request::of_film(&show, 0, 60.0, SIZE);
        super::frame(&show, &request, &Default::default())
            .warnings
            .len()
    };
    assert_eq!([-5.0, 0.0, 5.0].map(warning_count), [1, 0, 0]);
}
