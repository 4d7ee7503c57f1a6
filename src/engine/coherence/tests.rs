use super::fit::{FitProblem, ResidualVote};
use super::measures_for_tests::{slide_and_pops, slides};
use crate::base::random;
use crate::engine::look::LineKind;
use crate::engine::pipeline::{self, EyeView, FrameState, Request};
use crate::testing::*;

/// `period(60)` in the pixels of the test picture.
const PERIOD: f64 = 40.0;

fn wrapped(difference: f64) -> f64 {
    difference - (difference / PERIOD).round() * PERIOD
}

/// The 95th percentile of dt/ds over the 5th.
fn stretch(view: &EyeView) -> f32 {
    let mut slopes: Vec<f32> = path_samples(view, 1.0)
        .iter()
        .map(|spot| spot.slope.length())
        .collect();
    slopes.sort_by(f32::total_cmp);
    slopes[slopes.len() * 95 / 100] / slopes[slopes.len() / 20]
}

fn repeats(view: &EyeView) -> f64 {
    traced(view)
        .iter()
        .map(|path| (path.t[path.t.len() - 1] - path.t[0]) / path.period)
        .sum()
}

/// Figure 4.7. It holds for a distant eye: a near one sees a contour that is not a great circle,
/// along which the surface really flows.
#[test]
fn on_a_spinning_sphere_epipolar_votes_hold_still_and_closest_ones_crowd_the_poles() {
    let spin = |method: &str| {
        let code = format!(
            r#"add("sphere").spin(420); camera().orbit(0, 0).distance(1000).fov(0.125); coherence().fit("interpolate").propagate("{method}")"#
        );
        let views: Vec<EyeView> = film(&show(&code), 60.0).step_by(90).take(2).collect();
        let first = path_samples(&views[0], 1.0);
        let last = path_samples(&views[1], 1.0);
        let drift = first
            .iter()
            .map(|spot| wrapped(nearest(&last, spot.screen).t - spot.t).abs())
            .sum::<f64>()
            / first.len() as f64;
        let density = |axis: usize| {
            let near = last
                .iter()
                .filter(|spot| (spot.screen - glam::vec2(640.0, 360.0))[axis].abs() < 100.0);
            near.clone().map(|spot| spot.slope.length()).sum::<f32>() / near.count() as f32
        };
        println!(
            "{method}: drift {drift:.2} px, poles {:.2} times as dense as the equator",
            density(0) / density(1)
        );
        (drift, density(0) / density(1))
    };
    let (drift, crowding) = spin("epipolar");
    // Even from 1000 radii, these 630° leave up to 11 rad × 330 px / 1000 = 3.6 px of that flow.
    assert!(drift < 5.0 && (crowding - 1.0).abs() < 0.05);
    assert!(spin("closest").1 > 2.0);
}

/// Figure 4.3.
#[test]
fn a_zoom_keeps_the_number_of_repeats_on_a_sphere() {
    for fit in ["optimize", "phase", "interpolate"] {
        let show = show(&format!(
            r#"add("sphere"); camera().distance(12 - time * 4.3); coherence().fit("{fit}")"#
        ));
        let views: Vec<EyeView> = film(&show, 60.0).take(120).collect();
        assert!(path_samples(&views[119], 1.0).len() > 3 * path_samples(&views[0], 1.0).len());
        assert!(
            views.iter().all(|view| (repeats(view) - 15.0).abs() < 1e-4),
            "{fit}: {}",
            repeats(&views[0])
        );
    }
}

#[test]
fn with_a_fixed_period_a_zoom_adds_whole_repeats() {
    let show = show(
        r#"add("sphere"); camera().distance(max(12 - time * 4.3, 3.4)); lod().period(1); coherence().scale(0.1)"#,
    );
    let counts: Vec<f64> = film(&show, 60.0)
        .take(150)
        .map(|view| repeats(&view))
        .collect();
    assert!(
        counts
            .iter()
            .all(|count| (count - count.round()).abs() < 1e-4)
    );
    assert!(counts[149] > 2.9 * counts[0], "{counts:?}");
}

/// Equation 4.8, term by term as the thesis has it.
fn energy(problem: &FitProblem, knots: &[f64]) -> f64 {
    let m = knots.len();
    let n = problem.votes.len() as f64;
    let at = |place: f64| {
        let j = (place as usize).min(m - 2);
        knots[j] + (knots[j + 1] - knots[j]) * (place - j as f64)
    };
    let average = knots.iter().sum::<f64>() / m as f64;
    let votes: f64 = problem
        .votes
        .iter()
        .map(|vote| (at(vote.position) - vote.residual).powi(2))
        .sum();
    let scale: f64 = knots.iter().map(|knot| (average - knot).powi(2)).sum();
    let bend: f64 = knots
        .windows(3)
        .map(|k| (k[0] - 2.0 * k[1] + k[2]).powi(2))
        .sum();
    let heal: f64 = [knots[0], knots[m - 1]]
        .iter()
        .zip(problem.heal_targets)
        .filter_map(|(knot, t)| Some((knot - t?).powi(2)))
        .sum();
    votes / n
        + problem.scale_weight * scale / m as f64
        + problem.bend_weight * bend / m as f64
        + problem.heal_weight * heal
}

/// Reads the full matrix off the quadratic energy, and eliminates.
fn dense_solution(problem: &FitProblem) -> Vec<f64> {
    let m = problem.knot_count;
    let probe = |steps: &[(usize, f64)]| {
        let mut knots = vec![0.0; m];
        for &(i, step) in steps {
            knots[i] += step;
        }
        energy(problem, &knots)
    };
    let second =
        |i, j| probe(&[(i, 1.0), (j, 1.0)]) - probe(&[(i, 1.0)]) - probe(&[(j, 1.0)]) + probe(&[]);
    let row = |i| {
        (0..m)
            .map(|j| second(i, j))
            .chain([(probe(&[(i, -1.0)]) - probe(&[(i, 1.0)])) / 2.0])
            .collect()
    };
    let mut rows: Vec<Vec<f64>> = (0..m).map(row).collect();
    for i in 0..m {
        let pivot = rows[i].clone();
        for (_, row) in rows.iter_mut().enumerate().filter(|(other, _)| *other != i) {
            let factor = row[i] / pivot[i];
            for (entry, above) in row.iter_mut().zip(&pivot) {
                *entry -= factor * above;
            }
        }
    }
    (0..m).map(|i| rows[i][m] / rows[i][i]).collect()
}

#[test]
fn the_banded_solve_equals_a_dense_one() {
    for seed in 0..60 {
        let knot_count = 2 + seed as usize % 25;
        let number = |salt: u64| f64::from(random::unit(seed, salt));
        let problem = FitProblem {
            knot_count,
            votes: (0..1 + seed)
                .map(|i| ResidualVote {
                    position: number(10 + i) * (knot_count - 1) as f64,
                    residual: 4.0 * number(100 + i),
                })
                .collect(),
            heal_targets: [
                (seed % 2 == 0).then(|| number(1)),
                (seed % 3 == 0).then(|| number(2)),
            ],
            scale_weight: 0.01 + number(3),
            bend_weight: 3.0 * number(4),
            heal_weight: number(5),
        };
        for (banded, dense) in problem.optimize().iter().zip(dense_solution(&problem)) {
            assert!(
                (banded - dense).abs() < 1e-9,
                "seed {seed}: {banded} and {dense}"
            );
        }
    }
}

#[test]
fn a_still_scene_settles_to_identical_frames() {
    let show = show(
        r#"add("teacup").silhouette("ink").crease("ink").hatch("pencil"); camera().orbit(min(time, 1) * 60, 20)"#,
    );
    let frames: Vec<_> = film(&show, 60.0)
        .take(100)
        .map(|view| view.drawing.strokes)
        .collect();
    assert!(frames[58] != frames[59]);
    assert!(frames[95..].iter().all(|frame| *frame == frames[99]));
}

#[test]
fn every_fit_is_far_steadier_than_none_for_every_kind_of_line() {
    for scene in [
        r#"add("knot")"#,
        r#"add("teacup").silhouette(false).crease("pen")"#,
    ] {
        let measure = |fit: &str| {
            let show = show(&format!(
                r#"{scene}.spin(10, 30, 0); coherence().fit("{fit}"); camera().orbit(0, 25)"#
            ));
            let views: Vec<EyeView> = film(&show, 60.0).take(60).collect();
            assert!(fit != "phase" || scene.contains("teacup") || stretch(&views[59]) < 1.1);
            slide_and_pops(&views, &|_| true).0
        };
        let [off, optimize, phase, interpolate] =
            ["off", "optimize", "phase", "interpolate"].map(measure);
        println!("{scene}: {off:.3} {optimize:.3} {phase:.3} {interpolate:.3}");
        assert!(optimize < off / 4.0 && interpolate < off / 4.0 && phase < off / 1.3);
    }
}

#[test]
#[ignore = "needs INKLOOP_CORPUS"]
fn real_models_hold_still() {
    for (name, most_slide, most_pops) in [("spot", 0.15, 0.25), ("stanford-bunny", 0.40, 1.5)] {
        let path = corpus(&format!("models/{name}.obj"));
        let views: Vec<EyeView> = film(
            &show_model(&path, "camera().orbit(20 + time * 30, 15)"),
            60.0,
        )
        .take(180)
        .collect();
        let (slide, pops) = slide_and_pops(&views, &|_| true);
        assert!(
            slide <= most_slide && pops <= most_pops,
            "{name}: slide {slide}, pops {pops}"
        );
        assert!(views.iter().all(|view| stretch(view) < 2.2), "{name}");
    }
}

#[test]
fn deforming_figures_hold_still() {
    let cactus = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes/cactus.ron");
    assert_figures_hold_still(vec![(
        cactus,
        r#"all().silhouette(false); object("cactus").silhouette("pen")"#,
    )]);
}

#[test]
#[ignore = "needs INKLOOP_CORPUS"]
fn real_deforming_figures_hold_still() {
    assert_figures_hold_still(vec![
        (corpus("gltf/CesiumMan.glb"), ""),
        (corpus("gltf/Fox.glb"), r#"all().clip("Survey")"#),
        (corpus("gltf/Fox.glb"), r#"all().clip("Walk")"#),
        (corpus("gltf/Fox.glb"), r#"all().clip("Run")"#),
    ]);
}

/// Each figure is a file, and the code that goes with it.
fn assert_figures_hold_still(figures: Vec<(std::path::PathBuf, &str)>) {
    for (file, code) in figures {
        let [on, off] = ["optimize", "off"].map(|fit| {
            let pen = r#"blank(); brush("pen").period(60); all().silhouette("pen")"#;
            let session = session(
                std::slice::from_ref(&file),
                &format!("{pen}; coherence().fit({fit:?}); {code}"),
            );
            let views: Vec<EyeView> = film(&session.show(), 60.0).take(180).collect();
            let (slide, pops) = slide_and_pops(&views, &|_| true);
            let stretch = views.iter().map(stretch).fold(0.0, f32::max);
            println!(
                "{:?} {code} {fit}: slide {slide:.3} px, pops {pops:.2}%, stretch {stretch:.2}",
                file.file_name()
            );
            (slide, stretch)
        });
        assert!(on.0 < off.0 / 4.0 && on.1 < 2.5, "{file:?} {code}");
    }
}

#[test]
fn healing_merges_brush_paths() {
    let paths = |heal: f32| {
        let show = show(&format!(
            r#"add("knot"); camera().orbit(time * 60, 15); coherence().heal({heal})"#
        ));
        film(&show, 60.0)
            .take(360)
            .map(|view| traced(&view).len() - view.lines[0].track.patterned_paths.len())
            .sum::<usize>()
    };
    assert!(
        2 * paths(1.5) < paths(0.0),
        "{} and {} seams",
        paths(1.5),
        paths(0.0)
    );
}

#[test]
fn each_brush_has_its_own_weights() {
    let code = r#"add("a", "knot"); add("b", "knot").position(0, 3, 0).silhouette("rigid"); camera().orbit(time * 60, 0);
        brush("rigid").coherence("even"); coherence("even").scale(1000); coherence().scale(0)"#;
    let mut view = film(&show(code), 60.0).nth(60).unwrap();
    let rigid = view.lines.pop().unwrap();
    assert!(stretch(&view) > 1.3);
    view.lines = vec![rigid];
    assert!(stretch(&view) < 1.02);
}

#[test]
fn a_style_relaxes_alike_at_any_frame_rate() {
    let show = show(
        r#"add("sphere").scale(1 + time, 1, 1); camera().orbit(0, 0).distance(6); coherence().scale(0.05)"#,
    );
    let [slow, fast] =
        [30, 120].map(|fps| stretch(&film(&show, fps as f64).nth(fps).unwrap()) - 1.0);
    assert!(
        slow > 0.03 && (slow / fast - 1.0).abs() < 0.25,
        "{slow} and {fast}"
    );
}

#[test]
fn a_path_that_splits_does_not_suddenly_grow_tapers() {
    let code = r#"add("ball", "sphere"); brush("pen").taper(40).width(10); camera().orbit(0, 0).distance(4);
        add("post", "cube").silhouette(false).scale(0.1).position(|| if time < 0.04 { 0 } else { 0.72 }, 0, 1.2)"#;
    let thinnest = |view: EyeView| {
        view.drawing
            .strokes
            .iter()
            .map(|point| point.radius)
            .fold(f32::MAX, f32::min)
    };
    let radii: Vec<f32> = film(&show(code), 60.0).take(30).map(thinnest).collect();
    assert_eq!((radii[0], radii[29]), (5.0, 0.0));
    assert!(
        radii.windows(2).all(|pair| pair[0] - pair[1] < 1.0),
        "{radii:?}"
    );
}

#[test]
fn ids_last_and_paths_depend_on_neither_threads_nor_size() {
    let show = show(
        r#"add("teacup").crease("pen"); add("knot").position(2, 0, 0); camera().orbit(time * 30, 20)"#,
    );
    let run = |threads: usize, size: [u32; 2]| {
        let step = |state: FrameState, number: u64| {
            pipeline::frame(&show, &Request::of_film(&show, number, 60.0, size), &state).state
        };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        let frame = pool.install(|| {
            pipeline::frame(
                &show,
                &Request::of_film(&show, 30, 60.0, size),
                &(0..30).fold(FrameState::default(), step),
            )
        });
        frame.views[0]
            .lines
            .iter()
            .map(|lines| lines.track.patterned_paths.clone())
            .collect::<Vec<_>>()
    };
    assert!(run(1, [1280, 720]) == run(5, [3840, 2160]));
    let creases = |view: EyeView| {
        let long = traced(&view)
            .into_iter()
            .filter(|path| path.kind == LineKind::Crease && path.t.len() > 50);
        long.map(|path| path.id)
            .collect::<std::collections::BTreeSet<u64>>()
    };
    let ids: Vec<_> = film(&show, 60.0).take(5).map(creases).collect();
    assert!(ids[0].len() > 1 && ids[4].is_superset(&ids[0]), "{ids:?}");
}

#[test]
fn the_pattern_carries_on_through_a_reload_even_of_the_mesh() {
    let scene = r#"add("knot"); camera().orbit(time * 30, 15);"#;
    let old = show(scene);
    let new = show(&format!(
        r#"{scene} brush("pen").width(9); all().subdivide(1)"#
    ));
    let draw = |show: &pipeline::Show, number: u64, state: &FrameState| {
        pipeline::frame(show, &Request::of_film(show, number, 60.0, SIZE), state)
    };
    let mut before = (1..60).fold(draw(&old, 0, &FrameState::default()), |frame, number| {
        draw(&old, number, &frame.state)
    });
    let last = before.views.remove(0);
    let slide = |state: &FrameState| {
        let all = slides(&last, &draw(&new, 60, state).views[0], &|_| true);
        all.iter().sum::<f64>() / all.len() as f64
    };
    assert!(slide(&before.state) < 0.3 && slide(&FrameState::default()) > 3.0);
}
