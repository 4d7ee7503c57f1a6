use std::collections::BTreeMap;

use crate::engine::drawing::media::{Dab, DabKind};
use crate::testing::{film, show};

/// The broad strokes of each frame, by their seeds.
fn strokes(code: &str, frames: usize) -> Vec<BTreeMap<u32, Dab>> {
    let show = show(&format!(r#"{code}; all().paint("oil")"#));
    let broad = |dabs: Vec<Dab>| {
        dabs.into_iter()
            .filter(|dab| dab.kind == DabKind::BroadStroke as u32)
    };
    let frames = film(&show, 60.0).take(frames);
    frames
        .map(|view| {
            broad(view.drawing.painting.dabs)
                .map(|dab| (dab.seed, dab))
                .collect()
        })
        .collect()
}

/// The mean change of a stroke's weight from one frame to the next, and the largest. It is 0 while the stroke is
/// absent. Those near the edges of the picture are left out, since they come and go unseen.
fn weight_changes(frames: &[BTreeMap<u32, Dab>]) -> (f32, f32) {
    let mut changes = Vec::new();
    for [first, second] in frames.array_windows() {
        for (from, to) in [(first, second), (second, first)] {
            let is_inside = |dab: &&Dab| {
                dab.position.min_element() > 0.0 && dab.position.max_element() < 1080.0
            };
            let change =
                |dab: &Dab| (dab.weight - to.get(&dab.seed).map_or(0.0, |it| it.weight)).abs();
            changes.extend(from.values().filter(is_inside).map(change));
        }
    }
    assert!(changes.len() > 100 * frames.len());
    (
        changes.iter().sum::<f32>() / changes.len() as f32,
        changes.into_iter().fold(0.0, f32::max),
    )
}

#[test]
fn an_eightfold_zoom_keeps_the_spacing_of_strokes_and_fades_each_in_and_out() {
    let frames = strokes(
        r#"add("plane").scale(50); camera().position(0, 9, 9).target(0, 0, 0).fov(40 / pow(2, time))"#,
        180,
    );
    let totals: Vec<f32> = frames
        .iter()
        .map(|frame| frame.values().map(|dab| dab.weight).sum())
        .collect();
    assert!(
        totals
            .iter()
            .all(|total| ((totals[0] / total).sqrt() - 1.0).abs() < 0.2),
        "{totals:?}"
    );
    let (_, largest) = weight_changes(&frames);
    assert!(largest < 0.1, "{largest}");
}

#[test]
fn strokes_stay_on_a_shape_that_twists_and_on_one_that_is_remeshed() {
    for code in [
        r#"add("cube").twist(60 * time)"#,
        r#"add("s", ball(1).melt(ball(0.6).at(1.6 - 0.8 * time, 0.3, 0), 0.4))"#,
    ] {
        let (mean, _) = weight_changes(&strokes(code, 20));
        assert!(mean < 0.02, "{code}: {mean}");
    }
}

#[test]
fn a_floor_to_the_horizon_has_a_bounded_number_of_dabs() {
    let frames = strokes(
        r#"add("plane").scale(10000); camera().position(0, 1.7, 0).target(0, 1, -9)"#,
        1,
    );
    assert!(
        (300..5000).contains(&frames[0].len()),
        "{}",
        frames[0].len()
    );
}
