//! Tests of hatching and stippling, through whole frames.

use glam::Vec2;

use crate::engine::drawing::StrokePoint;
use crate::engine::pipeline::{self, EyeView, FrameState, Request};
use crate::testing::*;

#[test]
fn strokes_wrap_around_a_cylinder_and_the_next_layer_runs_along_it() {
    // The fraction of the ink that runs level, and the fraction that runs upright.
    let fractions = |code: &str| {
        let view = first_frame(&show(&format!(
            r#"add("cylinder").hatch("h"); brush("b"); hatching("h").brush("b").lay("curvature").jitter(0).cross(90).{code};
            camera().orbit(0, 0).orthographic(true)"#
        )));
        let steps: Vec<Vec2> = strokes_of(&view, "b")
            .iter()
            .flat_map(|stroke| stroke.windows(2))
            .map(|pair| (pair[1].position - pair[0].position).abs())
            .collect();
        let total: f32 = steps.iter().map(|step| step.length()).sum();
        [0, 1].map(|axis| {
            steps
                .iter()
                .filter(|step| step[axis] > 0.98 * step.length())
                .map(|step| step[axis])
                .sum::<f32>()
                / total
        })
    };
    let [level, _] = fractions("tone(1)");
    let [both_level, upright] = fractions("tone(2)");
    assert!(
        level > 0.98 && both_level > 0.35 && upright > 0.35,
        "{level} {both_level} {upright}"
    );
}

#[test]
fn dots_stay_on_a_bending_skin_and_none_appears_at_once() {
    let code = r#"add("cactus").hatch("h").bend(20 * time); brush("b").width(4).taper(30); hatching("h").brush("b").lay("dots").spacing(20);
        camera().distance(3.2 - time / 2)"#;
    let dots = |view: &EyeView| {
        strokes_of(view, "b")
            .iter()
            .map(|dot| (dot[0].position, dot[0].radius))
            .collect::<Vec<_>>()
    };
    let frames: Vec<Vec<(Vec2, f32)>> = film(&show(code), 60.0)
        .take(12)
        .map(|view| dots(&view))
        .collect();
    for pair in frames.windows(2) {
        let is_new = |&&(position, radius): &&(Vec2, f32)| {
            radius > 1.5 && pair[0].iter().all(|(old, _)| old.distance(position) > 6.0)
        };
        assert!(pair[1].len() > 200 && 100 * pair[1].iter().filter(is_new).count() < pair[1].len());
    }
    assert!(frames[0].iter().any(|dot| dot.1 > 1.99) && frames[0] != frames[11]);
}

#[test]
fn a_tile_joins_its_neighbours_without_a_gap_or_an_overlap() {
    // The plane spans many cells. Its rows are level, so each crosses the whole page.
    let view = first_frame(&show(
        r#"add("plane").rotation(90, 0, 0).silhouette(false).hatch("h"); brush("b");
        hatching("h").brush("b").tone(1).angle(0).jitter(0).spacing(20);
        camera().orbit(0, 0).orthographic(true).distance(0.5)"#,
    ));
    let strokes = strokes_of(&view, "b");
    for x in (0..1920).step_by(7).map(|x| x as f32 + 0.123) {
        let crosses = |stroke: &&&[StrokePoint]| {
            let ends = [stroke[0].position, stroke[stroke.len() - 1].position];
            (ends[0].x < x) != (ends[1].x < x) && (100.0..900.0).contains(&ends[0].y)
        };
        assert_eq!(strokes.iter().filter(crosses).count(), 40, "at x = {x}");
    }
}

#[test]
fn hatching_takes_memory_for_what_is_on_screen_and_gives_it_back() {
    let laid_vertices = |code: &str, frames: u64| {
        let show = show(&format!(
            r#"hatching("h"); all().hatch("h").silhouette(false); {code}"#
        ));
        let mut state = FrameState::default();
        for number in 0..frames {
            let request = Request::of_film(&show, number, 1.0, SIZE);
            state = pipeline::frame(&show, &request, &state).state;
        }
        state.hatch_vertex_count()
    };
    let one_cube = laid_vertices(r#"add("cube")"#, 1);
    let many_cubes = laid_vertices(r#"add("cube").grid(32, 1, 32)"#, 1);
    assert!(
        one_cube > 2000 && many_cubes < 60_000,
        "{one_cube} {many_cubes}"
    );

    let wall =
        r#"add("wall", "plane").rotation(90, 0, 0).position(0, 0, 3).scale(3).hatch(false);"#;
    let behind_wall = laid_vertices(
        &format!(r#"add("cube"); {wall} camera().position(0, 0, 6)"#),
        1,
    );
    assert_eq!(behind_wall, 0);

    let after_receding = laid_vertices(r#"add("cube"); camera().distance(3.2 + 300 * time)"#, 2);
    assert!(after_receding < one_cube / 20, "{after_receding}");
}
