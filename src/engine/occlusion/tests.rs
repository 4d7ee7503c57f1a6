//! Tests that culling changes the work of a frame, and not its picture.

use glam::Vec2;

use super::Occlusion;
use crate::base::random;
use crate::engine::lines::{self, LineQuery};
use crate::engine::look::LineKind;
use crate::engine::pipeline::EyeView;
use crate::engine::scene::{Occluders, PosedMesh};
use crate::testing::*;

/// A script that scatters shapes, which may cut into each other, over a floor.
fn clutter(seed: u64) -> String {
    let mut code = String::from(r#"add("floor", "plane").scale(8);"#);
    for index in 0..60 {
        let unit = |salt: u64| random::unit(random::mix(seed, index), salt);
        let shape = ["cube", "cylinder", "cone", "cube", "torus"][index as usize % 5];
        code += &format!(
            r#"add("o{index}", "{shape}").position({:.3}, {:.3}, {:.3}).rotation({:.1}, {:.1}, 0).scale({:.3});"#,
            12.0 * unit(0) - 6.0,
            2.0 * unit(1),
            12.0 * unit(2) - 6.0,
            90.0 * unit(3),
            360.0 * unit(4),
            0.2 + unit(5),
        );
    }
    code
}

fn occluders_of(view: &EyeView) -> Occluders {
    let meshes = view
        .drawing
        .surfaces
        .iter()
        .map(|surface| surface.posed.clone());
    let with_role = |posed: PosedMesh| (posed, Default::default());
    Occluders::reusing(meshes.map(with_role), None)
}

/// Positions along the creases and silhouettes of all objects, about a point apart.
fn line_samples(view: &EyeView, occluders: &Occluders, occlusion: Option<&Occlusion>) -> Vec<Vec2> {
    let mut samples = Vec::new();
    for object in 0..occluders.objects.len() {
        if occlusion.is_some_and(|occlusion| !occlusion.may_see(object)) {
            continue;
        }
        for kind in [LineKind::Crease, LineKind::Silhouette] {
            let query = LineQuery {
                occlusion,
                creases_drawn: true,
                ..LineQuery::plain(object, kind)
            };
            for path in lines::find(occluders, &view.drawing.eye, query).visible {
                samples.extend((0..path.length() as u32).map(|s| path.screen_at(s as f32)));
            }
        }
    }
    samples
}

#[test]
fn lines_are_the_same_with_culling_as_with_a_search_of_every_face() {
    let cameras = [
        "position(0, 1, 9).target(0, 1, 0).fov(60)",
        "position(0.5, 0.3, 0).target(5, 1, -5).fov(100)",
        "orbit(30, 10).orthographic(true).distance(1.5)",
    ];
    for (seed, camera) in (0..).zip(cameras) {
        let view = first_frame(&show(&format!("{} camera().{camera}", clutter(seed))));
        let occluders = occluders_of(&view);
        let occlusion = Occlusion::new(&view.drawing.eye, &occluders);
        let seen_count = (0..61).filter(|&object| occlusion.may_see(object)).count();
        assert!((5..60).contains(&seen_count), "{camera}: {seen_count}");

        let culled = line_samples(&view, &occluders, Some(&occlusion));
        let searched = line_samples(&view, &occluders, None);
        assert!(searched.len() > 3000);
        let missing = percent_farther_than(1.5, &searched, &culled);
        let leaked = percent_farther_than(1.5, &culled, &searched);
        assert!(
            missing < 0.05 && leaked < 0.05,
            "{camera}: {missing}% missing, {leaked}% leaked"
        );
    }
}

/// A wall, and a cube behind it that is `cube_x` to the right.
fn cube_behind_wall(cube_x: &str) -> String {
    format!(
        r#"add("wall", "cube").scale(3, 3, 0.1); add("cube").scale(0.3).position({cube_x}, 0, -2);
        camera().position(0, 0, 4).target(0, 0, 0).fov(100);"#
    )
}

#[test]
fn an_object_is_culled_only_while_it_is_hidden() {
    let is_culled = |code: &str| {
        let view = first_frame(&show(code));
        view.lines.iter().all(|lines| &*lines.object != "cube")
    };
    let hidden = cube_behind_wall("0");
    let crowd = r#"add("crowd", "cube").scale(0.01).position(0, 0, 1).grid(20, 20, 1, 0.1);"#;
    assert!(is_culled(&format!("{hidden}{crowd}")));
    assert!(is_culled(&cube_behind_wall("100")));
    assert!(!is_culled(&format!("{}{crowd}", cube_behind_wall("7"))));
    assert!(!is_culled(&format!(
        r#"{hidden}{crowd} all().hidden("pen")"#
    )));
}

#[test]
fn a_signal_keeps_its_state_while_its_object_is_culled() {
    // The width is still easing from 2 to 10 after a second, most of which the cube is out of view.
    let widest_after_a_second = |cube_x: &str| {
        let code = format!(
            r#"brush("eased").wiggle(0).width(smooth(2 + 8 * min(10 * time, 1), 2));
            add("cube").grid(2, 1, 1, 3).position({cube_x}, 0, 0).silhouette(steps(["pen", "eased"], index));
            camera().position(0, 0, 6).target(0, 0, 0);"#
        );
        let view = film(&show(&code), 30.0).nth(30).unwrap();
        let radii = view.drawing.strokes.iter().map(|point| point.radius);
        radii.fold(0.0, f32::max)
    };
    let always_seen = widest_after_a_second("0");
    let seen_again = widest_after_a_second("3000 * max(0, min(time, 0.9 - time))");
    assert!(always_seen > 1.5);
    assert!(
        (seen_again / always_seen - 1.0).abs() < 0.02,
        "{seen_again} {always_seen}"
    );
}

#[test]
fn a_film_paints_what_shows_through_a_gap_of_less_than_a_point() {
    let crowd = r#"add("crowd", "cube").scale(0.01).position(0, 0, 1).grid(20, 20, 1, 0.1);"#;
    let view = first_frame(&show(&format!("{}{crowd}", cube_behind_wall("0"))));
    let mut surfaces = view.drawing.surfaces.iter();
    assert!(!surfaces.find(|it| &*it.object == "cube").unwrap().is_culled);
}
