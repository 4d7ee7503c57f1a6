//! The thesis's other covers, searches and weights.

use std::path::Path;

use super::report::{CoherenceReport, SampleRecord};
use crate::engine::look::LineKind;
use crate::engine::pipeline::{EyeView, TrackedLines};
use crate::testing::*;

const TURNING_KNOT: &str = r#"add("knot"); camera().orbit(time * 40, 15);"#;

fn figure(name: &str, frame: usize) -> EyeView {
    let script = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("examples")
        .join(name);
    film(&session(&[script], "").show(), 60.0)
        .nth(frame)
        .unwrap()
}

fn lines_of<'a>(view: &'a EyeView, object: &str) -> &'a TrackedLines {
    view.lines
        .iter()
        .find(|lines| *lines.object == *object)
        .unwrap()
}

fn sample_records(lines: &TrackedLines) -> Vec<SampleRecord> {
    CoherenceReport::new(lines.previous.as_ref(), &lines.track).samples
}

#[test]
fn figure_4_9_has_one_path_then_overlapping_ones_then_trimmed_ones() {
    let view = figure("figure-4.9.rhai", 180);
    let [mixed, majority, one_to_one, trimmed] = ["mixed", "majority", "one-to-one", "trimmed"]
        .map(|cover| {
            let outline = lines_of(&view, cover)
                .track
                .patterned_paths
                .iter()
                .find(|patterned| patterned.path.closed)
                .unwrap();
            (
                outline.brush_paths.len(),
                outline
                    .brush_paths
                    .iter()
                    .map(|it| it.length())
                    .sum::<f32>()
                    / outline.path.length(),
            )
        });
    assert!(mixed.0 == 1 && majority.0 == 1 && trimmed.0 > 1 && one_to_one.0 > trimmed.0);
    assert!(
        [mixed, majority, trimmed]
            .iter()
            .all(|it| (it.1 - 1.0).abs() < 1e-3)
            && one_to_one.1 > 1.1
    );
}

#[test]
fn figure_4_11_keeps_the_spacing_by_phase_and_the_number_by_interpolation() {
    let view = figure("figure-4.11.rhai", 120);
    for style in ["thorns", "dots"] {
        let [still, phase, interpolated] = ["optimize", "phase", "interpolate"].map(|fit| {
            let all = || {
                lines_of(&view, &format!("{style} {fit}"))
                    .track
                    .patterned_paths
                    .iter()
                    .flat_map(|it| &it.brush_paths)
            };
            (
                all().map(|it| it.extent()).sum::<f64>(),
                all().map(|it| f64::from(it.length())).sum::<f64>(),
            )
        });
        assert!(phase.1 < 0.85 * still.1, "it is foreshortened");
        assert!(
            (phase.0 / phase.1 - 1.0).abs() < 0.03 && (interpolated.0 / still.0 - 1.0).abs() < 0.06,
            "{still:?} {phase:?} {interpolated:?}"
        );
    }
}

#[test]
fn trimming_pops_least_and_every_cover_leaves_no_gap() {
    let [trimmed, _, majority, mixed] =
        ["trimmed", "one-to-one", "majority", "mixed"].map(|cover| {
            let views: Vec<EyeView> = film(
                &show(&format!(
                    r#"add("teacup").spin(30, 50, 0); coherence().cover({cover:?})"#
                )),
                60.0,
            )
            .take(150)
            .collect();
            for patterned in views
                .iter()
                .flat_map(|view| &view.lines[0].track.patterned_paths)
            {
                for s in (0..=50).map(|i| patterned.path.length() * i as f32 / 50.0) {
                    let (index, s) = patterned.brush_path_at(s);
                    assert!(
                        patterned.brush_paths[index].from - 0.01 <= s
                            && s <= patterned.brush_paths[index].to + 0.01,
                        "{cover}"
                    );
                }
            }
            steadiness(views).pop_percent()
        });
    assert!(
        trimmed < mixed && 2.0 * trimmed < majority,
        "{trimmed} {mixed} {majority}"
    );
}

#[test]
fn the_accelerated_searches_are_as_steady_as_the_full_ones() {
    for method in ["epipolar", "closest"] {
        // At this speed the lines move by several pixels, so the first look fails and the direction
        // counts.
        let code = |flag: bool| {
            format!(
                r#"add("torus").spin(0, 0, 0); camera().orbit(0, 20 + time * 300); coherence().propagate({method:?}).accelerated({flag})"#
            )
        };
        let [full, fast] = [false, true].map(|flag| {
            let view = film(&show(&code(flag)), 60.0).nth(1).unwrap();
            let records = sample_records(&view.lines[0]);
            let searches = records.iter().filter_map(|record| {
                let vote = record.vote?;
                let path = &view.lines[0].track.patterned_paths[vote.path_index].path;
                Some(path.at(vote.s).screen.distance(record.reprojected?))
            });
            (searches.clone().count(), searches.sum::<f32>())
        });
        assert!(
            fast.0 as f32 > 0.95 * full.0 as f32 && (fast.1 / full.1 - 1.0).abs() < 0.2,
            "{method}: {full:?} {fast:?}"
        );
    }
    // A sphere's old contour falls well inside the new one.
    let votes = |flag: bool| {
        let code = format!(
            r#"add("sphere"); camera().orbit(time * 600, 0); coherence().accelerated({flag})"#
        );
        let view = film(&show(&code), 60.0).nth(1).unwrap();
        let records = sample_records(&view.lines[0]);
        let path = &view.lines[0].track.patterned_paths[0].path;
        records
            .iter()
            .filter(|it| {
                it.vote.is_some_and(|vote| {
                    path.at(vote.s).screen.distance(it.reprojected.unwrap()) > 3.0
                })
            })
            .count()
    };
    assert!(
        votes(false) > 100 && votes(true) as f32 > 0.95 * votes(false) as f32,
        "{} {}",
        votes(false),
        votes(true)
    );
}

#[test]
fn the_stochastic_search_finds_large_loops_at_once_and_keeps_them() {
    let [all, found] = ["all", "stochastic"].map(|search| {
        film(
            &show(&format!("{TURNING_KNOT} coherence().contours({search:?})")),
            60.0,
        )
        .take(30)
        .map(|view| drawn_pixels(&view).len())
        .collect::<Vec<_>>()
    });
    assert!(
        all.iter()
            .zip(&found)
            .all(|(&all, &found)| found as f32 > 0.97 * all as f32 && found <= all + 20),
        "{all:?} {found:?}"
    );
}

#[test]
fn the_id_image_hides_what_rays_hide() {
    let scene =
        r#"add("teacup").crease("pen"); add("cube").crease("pen").scale(0.4).position(0.5, 0, 1);"#;
    let [rays, ids] = ["rays", "id-image"].map(|method| {
        first_frame(&show(&format!(
            "{scene} coherence().visibility({method:?})"
        )))
    });
    for kind in [LineKind::Silhouette, LineKind::Crease] {
        let [rays, ids] = [&rays, &ids].map(|view| pixels(&path_samples_of(view, kind, false)));
        let astray = [
            percent_farther_than(3.0, &rays, &ids),
            percent_farther_than(3.0, &ids, &rays),
        ];
        assert!(
            rays != ids && astray.iter().all(|&percent| percent < 3.0),
            "{kind:?}: {astray:?}"
        );
    }
}

#[test]
fn the_motion_weight_relaxes_a_fast_turn_and_leaves_a_slow_one() {
    let stretch = |speed: f32, motion: f32| {
        let code = format!(
            r#"add("cactus"); camera().orbit(0, time * {speed}); coherence().scale(0).motion({motion})"#
        );
        steadiness(film(&show(&code), 60.0).nth((3000.0 / speed) as usize)).stretch - 1.0
    };
    let [fast, slow] = [150.0, 10.0].map(|speed| stretch(speed, 1.0) / stretch(speed, 0.0));
    assert!(fast < 0.5 && slow > 1.5 * fast, "{fast} {slow}");
}

#[test]
fn a_loop_that_closes_across_a_gap_leaves_the_rest_of_its_pattern_alone() {
    let code = r#"add("cactus").spin(20).rotation(0, 70, 0); camera().orbit(0, 10).distance(3.6);"#;
    for period in [45, 60, 90] {
        let frames: Vec<_> = inspected(
            film(
                &show(&format!("{code} brush(\"pen\").period({period})")),
                60.0,
            )
            .take(70),
        )
        .collect();
        let has_loop = |index: usize| {
            frames[index].view.lines[0]
                .track
                .paths()
                .any(|path| path.closed)
        };
        assert!(!has_loop(0) && has_loop(69));
        let pops = frames.iter().flat_map(|frame| &frame.summary().pops);
        assert!(
            pops.filter(|pop| pop.cause == crate::engine::inspect::PopCause::Refit)
                .all(|pop| pop.length_px < 20),
            "{period}"
        );
    }
}
