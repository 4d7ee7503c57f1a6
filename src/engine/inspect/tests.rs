use super::*;
use crate::engine::coherence::report::SampleOutcome;
use crate::engine::look::{Group, LookNode};
use crate::export::trace;
use crate::testing::*;

const TURNING_KNOT: &str = r#"add("knot"); camera().orbit(time * 60, 15);"#;

fn frames(code: &str, count: usize) -> Vec<Inspection> {
    inspected(film(&show(code), 60.0).take(count)).collect()
}

/// Slide, pops and stretch as an outside tool would find them: from the trace alone.
#[test]
fn the_figures_agree_with_those_of_the_trace() {
    for code in [
        "",
        r#"coherence().fit("off")"#,
        r#"coherence().cover("majority")"#,
    ] {
        let frames = frames(&format!("{TURNING_KNOT} {code}"), 40);
        let slides = frames.windows(2).flat_map(|pair| {
            let targets = sample_paths(&trace::paths(&pair[1].view, SIZE[1]), 1.0);
            let targets = rstar::RTree::bulk_load(
                targets
                    .into_iter()
                    .map(|it| rstar::primitives::GeomWithData::new(it.screen.to_array(), it))
                    .collect(),
            );
            path_samples(&pair[0].view, 1.0)
                .into_iter()
                .filter_map(move |spot| {
                    let moved = pixel_of_world(&pair[1].view, spot.world);
                    let found = Some(targets.nearest_neighbor(moved.to_array())?.data)
                        .filter(|it| it.screen.distance(moved) < 2.0)?;
                    let change =
                        found.t + f64::from(found.slope.dot(moved - found.screen)) - spot.t;
                    Some(
                        (change - (change / 40.0).round() * 40.0).abs()
                            / f64::from(found.slope.length()),
                    )
                })
        });
        let slides: Vec<f64> = slides.collect();
        let ours: Steadiness = frames.iter().map(|it| it.summary().steadiness).sum();
        let [slide, pops] = [
            slides.iter().sum(),
            100.0 * slides.iter().filter(|&&it| it > 3.0).count() as f64,
        ]
        .map(|sum| sum / slides.len() as f64);
        assert!(
            (ours.mean_slide_px() / slide - 1.0).abs() < 0.1
                && (ours.pop_percent() - pops).abs() < (0.1 * pops).max(0.1),
            "{code}: {ours} against {slide} and {pops}"
        );
    }
}

#[test]
fn each_kind_of_pop_gets_its_own_cause() {
    let commonest = |code: &str| {
        let frames = frames(code, 120);
        let mut lengths = std::collections::BTreeMap::new();
        for pop in frames
            .iter()
            .flat_map(|it| &it.summary().pops)
            .filter(|pop| pop.is_visible)
        {
            *lengths.entry(pop.cause).or_insert(0) += pop.length_px;
        }
        lengths
            .into_iter()
            .max_by_key(|&(_, length)| length)
            .map(|(cause, _)| cause)
    };
    let turning = |code: &str| commonest(&format!("{TURNING_KNOT} {code}"));
    assert_eq!(
        turning(r#"coherence().fit("off")"#),
        Some(PopCause::NoVotes)
    );
    assert_eq!(
        turning(r#"coherence().cover("majority")"#),
        Some(PopCause::Trim)
    );
    assert_eq!(
        turning(r#"coherence().cover("mixed")"#),
        Some(PopCause::Refit)
    );
    assert_eq!(
        turning(r#"brush("pen").period(|| if time < 1 { 60 } else { 90 })"#),
        Some(PopCause::NewPeriod)
    );
    assert_eq!(
        commonest(r#"add("sphere"); camera().distance(6 - time); lod().period(1)"#),
        Some(PopCause::Slip)
    );
    assert_eq!(
        commonest(r#"add("gear").silhouette(false).crease("pen")"#),
        None
    );
    assert_eq!(
        commonest(r#"add("sphere"); camera().orbit(time * 30, 0)"#),
        None
    );
}

#[test]
fn the_account_tells_of_the_fit_that_was_drawn() {
    let frames = frames(TURNING_KNOT, 120);
    let mut outcomes = Vec::new();
    for frame in &frames[1..] {
        let lines = &frame.view.lines[0];
        let report = &frame.reports()[0];
        assert_eq!(
            report.samples.len(),
            lines.previous.as_ref().unwrap().samples.len()
        );
        for record in &report.samples {
            if !outcomes.contains(&record.outcome) {
                outcomes.push(record.outcome);
            }
        }
        for (patterned, fits) in lines
            .track
            .patterned_paths
            .iter()
            .zip(&report.fits)
            .filter(|(_, fits)| !fits.is_empty())
        {
            assert_eq!(patterned.brush_paths.len(), fits.len());
        }
        let longest = frame.path_details(brush_path_ids(&frame.view)[0]).unwrap();
        let terms = longest.terms.unwrap();
        assert!(
            terms[0].energy < 2.0
                && (terms[1].weight - 0.008).abs() < 1e-6
                && longest.votes.len() as f32 > longest.length / 10.0,
            "{terms:?}"
        );
    }
    assert!(
        [
            SampleOutcome::Counted,
            SampleOutcome::Split,
            SampleOutcome::Trimmed,
            SampleOutcome::WrongWay
        ]
        .iter()
        .all(|outcome| outcomes.contains(outcome)),
        "{outcomes:?}"
    );
    let events: Vec<BrushPathEvent> = frames
        .iter()
        .flat_map(|it| &it.summary().events)
        .map(|it| it.1)
        .collect();
    assert!(
        events.contains(&BrushPathEvent::Began)
            && events
                .iter()
                .any(|it| matches!(it, BrushPathEvent::Absorbed(_)))
            && events
                .iter()
                .any(|it| matches!(it, BrushPathEvent::SplitFrom(_)))
    );
}

#[test]
fn every_overlay_draws_more_than_its_legend_and_has_a_setting() {
    let scene = format!(r#"{TURNING_KNOT} hatching("h"); all().hatch("h"); brush().simplify(1);"#);
    let frames = frames(&scene, 60);
    assert_eq!(OVERLAYS.len() + 1, Group::Inspect.params().len());
    for overlay in &OVERLAYS {
        assert!(
            LookNode::defaults(Group::Inspect)
                .key(overlay.name)
                .param()
                .help
                .len()
                > 10
        );
        let settings = show(&format!("inspect().{}(true)", overlay.name)).overlays(0.0);
        let added = |frame: &Inspection, has_words: bool| {
            let drawing = frame
                .with_overlays(
                    &frame.view.drawing,
                    OverlayInputs {
                        settings: &settings,
                        picked: None,
                        caption: None,
                        has_text: has_words,
                    },
                )
                .unwrap();
            drawing
                .strokes
                .iter()
                .filter(|point| drawing.medium(point).is_plain)
                .count()
        };
        assert!(
            frames[50..].iter().map(|frame| added(frame, false)).max() > Some(5),
            "{}",
            overlay.name
        );
        assert!(
            added(&frames[59], true) > added(&frames[59], false) + 50,
            "{} has no legend",
            overlay.name
        );
    }
    let settings = show("").overlays(0.0);
    assert!(
        frames[59]
            .with_overlays(
                &frames[59].view.drawing,
                OverlayInputs {
                    settings: &settings,
                    picked: None,
                    caption: None,
                    has_text: true
                }
            )
            .is_none()
    );
}

#[test]
fn a_zoom_keeps_strokes_on_their_surface_and_a_click_finds_its_path() {
    let frame = frames(r#"add("knot")"#, 1).remove(0);
    let settings = show("inspect().zoom(4, 0.3, 0.6)").overlays(0.0);
    let inputs = OverlayInputs {
        settings: &settings,
        picked: None,
        caption: None,
        has_text: true,
    };
    let lines = &frame.view.lines[0];
    let enlarged = frame.with_overlays(&frame.view.drawing, inputs).unwrap();
    let patterned = &lines.track.patterned_paths[0];
    let place = patterned.path.at(patterned.path.length() / 2.0);
    let shown = enlarged
        .eye
        .object_view(lines.posed.scene_from_mesh)
        .project(place.position)
        .screen;
    assert!(
        enlarged
            .strokes
            .iter()
            .any(|point| point.position.distance(shown) < 12.0)
    );
    let (source, point) = inputs.undo_zoom(shown, enlarged.eye.extent);
    assert!(
        source.distance(place.screen) < 0.1
            && pick_brush_path(&frame.view, source, point) == Some(patterned.brush_paths[0].id)
    );
}

#[test]
fn the_pops_of_creases_are_counted() {
    let code = r#"add("cube"); all().silhouette(false).crease("pen"); coherence().fit("off"); camera().orbit(time * 600, 15);"#;
    let total: Steadiness = frames(code, 10)
        .iter()
        .map(|it| it.summary().steadiness)
        .sum();
    assert_eq!(total.pop_percent(), 0.0);
    assert!(total.visible_pops_px > 100, "{}", total.visible_pops_px);
}
