//! Tests of hatching and stippling, through whole frames.

use glam::Vec2;

use crate::engine::pipeline::EyeView;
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
