//! Smooth contours, compared with exact ones and with the outline of the polygons.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec3Swizzles, vec2, vec3};

use super::outline_pixels;
use crate::engine::look::LineKind;
use crate::engine::mesh::built_in;
use crate::engine::pipeline::EyeView;
use crate::testing::*;

/// Eight views, one a second, from all round and from above and below.
const TOUR: &str = "camera().orbit(10 + time * 47, 15 + 40 * sin(time * 2));";

/// The visible contour of the exact torus, one point for each pixel that it passes.
fn exact_torus_contour(view: &EyeView) -> Vec<Vec2> {
    let world = view.drawing.world;
    let eye = world
        .world_from_unit()
        .transform_point3(view.drawing.eye.position().into())
        .as_vec3();
    let is_inside = |p: Vec3| vec2(p.xz().length() - 0.7, p.y).length() < 0.3 - 1e-5;
    let mut pixels = Vec::new();
    for outward in (0..12_000)
        .map(|i| Vec2::from_angle(TAU * i as f32 / 12_000.0))
        .map(|d| vec3(d.x, 0.0, d.y))
    {
        // On this ring n·(eye − centre) = 0.3, where n = cos v·outward + sin v·Y.
        let to_eye = vec2(eye.dot(outward) - 0.7, eye.y);
        for side in [-1.0, 1.0] {
            let normal =
                Vec2::from_angle(to_eye.to_angle() + side * (0.3 / to_eye.length()).acos());
            let point = (0.7 + 0.3 * normal.x) * outward + 0.3 * normal.y * Vec3::Y;
            let direction = (eye - point).normalize();
            if !(1..500).any(|step| is_inside(point + direction * 0.004 * step as f32)) {
                pixels.push(pixel_of(view, world.to_unit(point.into())));
            }
        }
    }
    pixels.sort_by_key(|pixel| pixel.as_ivec2().to_array());
    pixels.dedup_by_key(|pixel| pixel.as_ivec2());
    pixels
}

#[test]
fn a_coarse_torus_has_the_exact_contour() {
    let file = write_obj(&built_in::torus(0.7, 0.3, 32, 16));
    let mut missing = 0.0;
    let mut extra = 0.0;
    for view in film(&show_model(file.path(), TOUR), 1.0).take(8) {
        let exact = exact_torus_contour(&view);
        let drawn = drawn_pixels(&view);
        missing += percent_farther_than(5.0, &exact, &drawn) / 8.0;
        extra += percent_farther_than(5.0, &drawn, &exact) / 8.0;
    }
    println!("torus: {missing:.2}% missing, {extra:.2}% extra");
    assert!(missing < 0.05 && extra < 0.05);
}

#[test]
#[ignore = "needs INKLOOP_CORPUS"]
fn real_models_have_a_line_all_round() {
    for name in [
        "spot",
        "koala",
        "nefertiti",
        "stanford-bunny",
        "fandisk",
        "rocker-arm",
        "wingnut",
        "teapot",
    ] {
        let path = corpus(&format!("models/{name}.obj"));
        let show = show_model(&path, &format!("{TOUR} all().border(\"pen\")"));
        let bare =
            |view: EyeView| percent_farther_than(2.0, &outline_pixels(&view), &drawn_pixels(&view));
        let mean = film(&show, 1.0).take(8).map(bare).sum::<f32>() / 8.0;
        println!("{name}: {mean:.3}% of the outline is over 2 px from a line");
        assert!(mean < 0.05, "{name}");
    }
}

#[test]
#[ignore = "needs INKLOOP_CORPUS"]
fn coarse_figures_have_a_line_all_round() {
    for name in ["models/suzanne.obj", "gltf/Fox.glb", "gltf/CesiumMan.glb"] {
        let path = corpus(name);
        let show = show_model(&path, &format!("{TOUR} all().border(\"pen\")"));
        let bare =
            |view: EyeView| percent_farther_than(2.0, &outline_pixels(&view), &drawn_pixels(&view));
        let mean = film(&show, 1.0).take(8).map(bare).sum::<f32>() / 8.0;
        println!("{name}: {mean:.3}% of the outline is over 2 px from a line");
        assert!(mean < 0.05, "{name}");
    }
}

#[test]
#[ignore = "needs INKLOOP_CORPUS"]
fn a_walking_knight_has_a_line_all_round() {
    let code = format!(
        r#"{} all().clip("Walking_A"); camera().orbit(20 + time * 90, 15).distance(4)"#,
        super::LINES
    );
    let show = show_model(&corpus("scenes/knight.glb"), &code);
    let bare =
        |view: EyeView| percent_farther_than(2.0, &outline_pixels(&view), &drawn_pixels(&view));
    let worst = film(&show, 5.0).take(20).map(bare).fold(0.0, f32::max);
    println!("knight: at most {worst:.3}% of the outline is over 2 px from a line");
    assert!(worst < 0.1);
}

#[test]
fn a_cube_shows_nine_creases_or_one_closed_outline() {
    let with_creases = first_frame(&show(r#"add("cube").crease("pen").rotation(20, -15, 0)"#));
    assert_eq!(
        (
            count(&with_creases, LineKind::Crease),
            count(&with_creases, LineKind::Silhouette)
        ),
        (9, 0)
    );
    let without = first_frame(&show(r#"add("cube").rotation(20, -15, 0)"#));
    let [outline] = &traced(&without)[..] else {
        panic!("one path")
    };
    assert_eq!(outline.screen.first(), outline.screen.last());
    assert_eq!(
        percent_farther_than(1.5, &outline_pixels(&without), &drawn_pixels(&without)),
        0.0
    );
}

#[test]
fn a_cone_of_single_triangles_is_outlined_to_its_tip() {
    let mut cone = crate::engine::mesh::Geometry {
        positions: vec![glam::DVec3::Y, -glam::DVec3::Y],
        ..Default::default()
    };
    for i in 0..48 {
        let (x, z) = (f64::from(i) * std::f64::consts::TAU / 48.0).sin_cos();
        cone.positions.push(glam::dvec3(x, -1.0, z));
        cone.corners
            .extend([[0, 2 + i, 2 + (i + 1) % 48], [1, 2 + (i + 1) % 48, 2 + i]]);
    }
    let view = first_frame(&show_model(write_obj(&cone).path(), ""));
    assert_eq!(
        percent_farther_than(2.0, &outline_pixels(&view), &drawn_pixels(&view)),
        0.0
    );
}

#[test]
fn one_object_hides_another_even_with_no_style_of_its_own() {
    let scene = r#"add("far", "sphere").position(1, 0, -3); add("near", "sphere").silhouette(false); camera().orbit(0, 0).distance(4);"#;
    let view = first_frame(&show(scene));
    let eye = view
        .drawing
        .world
        .world_from_unit()
        .transform_point3(view.drawing.eye.position().into());
    let clearance = |spot: &PathSample| eye.cross((spot.world - eye).normalize()).length() as f32;
    let nearest = path_samples(&view, 0.5)
        .iter()
        .map(clearance)
        .fold(f32::MAX, f32::min);
    assert!(
        (nearest - 1.0).abs() < 0.01,
        "the line ends {nearest} radii from the near sphere's centre"
    );
}

#[test]
fn an_open_sheet_shows_its_border_and_its_fold_from_either_side() {
    let mut half = built_in::generate("cylinder").unwrap();
    half.corners.retain(|corners| {
        corners
            .iter()
            .map(|&vertex| half.positions[vertex as usize])
            .all(|p| p.x > -1e-9 && p.x.hypot(p.z) > 0.999)
    });
    for _ in 0..2 {
        let view = first_frame(&show_model(
            write_obj(&half).path(),
            r#"all().border("pen"); camera().orbit(0, 20)"#,
        ));
        assert_eq!(count(&view, LineKind::Silhouette), 1);
        assert_eq!(
            percent_farther_than(2.0, &outline_pixels(&view), &drawn_pixels(&view)),
            0.0
        );
        for corners in &mut half.corners {
            corners.swap(0, 1);
        }
    }
}

#[test]
fn a_camera_inside_the_scene_gives_finite_lines() {
    let show = show(
        r#"add("knot").hatch("pencil"); add("cube").scale(0.3).crease("ink"); camera().distance(0.02 + time * 0.1).fov(120)"#,
    );
    let strokes: Vec<_> = film(&show, 2.0)
        .take(20)
        .flat_map(|view| view.drawing.strokes)
        .collect();
    assert!(strokes.len() > 1000);
    assert!(strokes.iter().all(|point| point.position.is_finite()
        && point.radius.is_finite()
        && point.tilt.is_finite()));
}
