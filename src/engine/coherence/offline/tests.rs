use super::sparse::NormalEquations;
use crate::engine::coherence::measures_for_tests::{slide_and_pops, slides};
use crate::engine::pipeline::EyeView;
use crate::testing::*;

#[test]
fn the_sparse_solver_finds_a_known_minimum() {
    // A chain whose steps all want to be 2, and whose start is held to 1.
    let mut system = NormalEquations::new(40, 1e-12);
    let mut x = vec![0.0; 40];
    system.add(&[(0, 0.5), (0, 0.5)], 1.0, 1.0);
    for i in 0..39 {
        system.add(&[(i + 1, 1.0), (i, -1.0)], 2.0, 3.0);
    }
    system.conjugate_gradients(&mut x, 40);
    assert!(
        x.iter()
            .enumerate()
            .all(|(i, x)| (x - (1 + 2 * i) as f64).abs() < 1e-5),
        "{x:?}"
    );
}

#[test]
#[ignore = "needs INKLOOP_CORPUS"]
fn offline_halves_the_pops_of_real_models_with_no_more_stretch() {
    for (name, floor) in [("spot", 0.15), ("stanford-bunny", 0.0)] {
        let path = corpus(&format!("models/{name}.obj"));
        let show = show_model(&path, "camera().orbit(20 + time * 30, 15)");
        let live = steadiness(film(&show, 60.0).take(180));
        let offline = steadiness(solved(&show, 180, false));
        println!("{name}: live {live}; offline {offline}");
        assert!(
            offline.pop_percent() < (live.pop_percent() / 2.0).max(floor)
                && offline.stretch <= live.stretch
                && offline.mean_slide_px() < live.mean_slide_px()
        );
    }
}

#[test]
fn lines_are_in_step_before_they_merge() {
    let show = show(r#"add("gear").spin(10, 20, 0)"#);
    // The sum over all seams and frames of how far the two sides differ, in repeats.
    let unhealed = |views: &[EyeView]| {
        let strands = views
            .iter()
            .flat_map(|view| &view.lines[0].track.patterned_paths);
        let gaps = strands.flat_map(|it| {
            it.seams().map(|[i, j]| {
                (it.brush_paths[j].knots[0] - it.brush_paths[i].at(it.brush_paths[i].to).0) / 60.0
            })
        });
        gaps.map(|gap| (gap - gap.round()).abs()).sum::<f64>()
    };
    let live = unhealed(&film(&show, 60.0).take(150).collect::<Vec<_>>());
    let offline = unhealed(&solved(&show, 150, false));
    assert!(live > 1.0 && offline < live / 4.0, "{live} {offline}");
}

#[test]
fn a_loop_closes_with_no_more_slide_than_its_other_frames() {
    for scene in [
        r#"add("knot"); camera().orbit(time * 120, 15)"#,
        r#"add("cactus").bend(25 * sine(1 / 3)); camera().orbit(30 * sine(2 / 3), 10)"#,
    ] {
        let [open, closed] = [false, true].map(|loops| {
            let views = solved(&show(scene), 180, loops);
            let across = slides(&views[179], &views[0], &|_| true);
            (
                across.iter().sum::<f64>() / across.len() as f64,
                slide_and_pops(&views, &|_| true).0,
            )
        });
        println!("{scene}: across the end and within, open {open:.3?}, closed {closed:.3?}");
        assert!(closed.0 < 2.0 * closed.1 && closed.0 < open.0 / 3.0 && closed.1 < 2.0 * open.1);
    }
}

#[test]
fn prototypes_close_a_loop_too() {
    let code = r#"add("knot"); camera().orbit(time * 240, 15); brush("pen").offsets([[0, 0], [0.5, 5], [1, 0]], [[0, 0], [0.5, -5], [1, 0]]).synthesis("shuffle")"#;
    let views = solved(&show(code), 90, true);
    let prototypes = |view: &EyeView| {
        let long = view.lines[0]
            .track
            .patterned_paths
            .iter()
            .flat_map(|it| &it.brush_paths)
            .filter(|it| it.length() > 100.0);
        long.map(|it| it.prototype)
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(prototypes(&views[89]), prototypes(&views[0]));
}

#[test]
fn each_fit_keeps_its_character_and_keyframed_settings_are_followed() {
    let knot = |code: &str| {
        show(&format!(
            r#"add("knot"); camera().orbit(time * 30, 15); {code}"#
        ))
    };
    assert!(steadiness(solved(&knot(r#"coherence().fit("phase")"#), 60, false)).stretch < 1.001);
    let plain = knot(r#"coherence().fit("off")"#);
    let t = |view: &EyeView| {
        traced(view)
            .iter()
            .map(|path| path.t[path.t.len() - 1])
            .collect::<Vec<_>>()
    };
    assert!(
        t(&solved(&plain, 5, false)[4])
            .iter()
            .zip(t(&film(&plain, 60.0).nth(4).unwrap()))
            .all(|(a, b)| (a - b).abs() < 1e-3)
    );
    let sticky = knot(r#"coherence().fit("interpolate")"#);
    assert!(
        steadiness(solved(&sticky, 90, false)).mean_slide_px()
            < steadiness(film(&sticky, 60.0).take(90)).mean_slide_px()
    );
    let keyed = knot(
        r#"coherence().scale(keys([[0, 0], [1.5, 1]], "step")); brush("pen").period(keys([[0, 60], [1, 120]]))"#,
    );
    let stretches: Vec<f64> = inspected(solved(&keyed, 120, false))
        .map(|it| it.summary().steadiness.stretch)
        .collect();
    assert!(
        stretches[30] > 1.1 && stretches[119] < 1.03,
        "{stretches:?}"
    );
}
