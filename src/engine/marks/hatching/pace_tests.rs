//! Tests that hatching does not depend on how it came to be laid.

use std::time::{Duration, Instant};

use crate::engine::drawing::StrokePoint;
use crate::engine::pipeline::{self, FrameMode, FrameState, Request, Show};
use crate::session::SessionCommand;
use crate::testing::*;

const HATCHED: &str =
    r#"add("teacup"); all().silhouette(false).hatch("h"); hatching("h").spacing(3).layers(3);"#;

/// The strokes at `time`. It replaces `state` with the frame's.
fn strokes(mode: FrameMode, show: &Show, time: f64, state: &mut FrameState) -> Vec<StrokePoint> {
    let request = Request::at(show, time, 1.0 / 60.0, SIZE);
    let mut frame = pipeline::compute_frame(mode, show, &request, state);
    *state = frame.state;
    frame.views.remove(0).drawing.strokes
}

fn laid_at_once(show: &Show, time: f64) -> Vec<StrokePoint> {
    strokes(FrameMode::Draw, show, time, &mut FrameState::default())
}

/// The area of the strokes, in square points.
fn ink(points: &[StrokePoint]) -> f32 {
    let segments = points
        .array_windows()
        .filter(|[from, _]| from.starts_segment());
    let area = |[from, to]: &[StrokePoint; 2]| {
        from.position.distance(to.position) * (from.radius + to.radius)
    };
    segments.map(area).sum()
}

/// Draws live frames at one time until they equal `expected`.
fn catch_up(show: &Show, state: &mut FrameState, expected: &[StrokePoint]) {
    let deadline = Instant::now() + Duration::from_secs(300);
    while strokes(FrameMode::Live, show, 0.0, state) != expected {
        assert!(Instant::now() < deadline, "the hatching never caught up");
    }
}

#[test]
fn a_zoom_ends_in_the_picture_that_a_cut_would_give() {
    let show = show(&format!("{HATCHED} camera().fov(35 / exp(time))"));
    let mut state = FrameState::default();
    let mut zoomed = Vec::new();
    for step in 0..=12 {
        zoomed = strokes(FrameMode::Draw, &show, f64::from(step) / 8.0, &mut state);
    }
    assert!(zoomed.len() > 10_000 && zoomed == laid_at_once(&show, 1.5));
}

#[test]
fn a_live_frame_lays_few_rows_that_keep_the_tone_and_later_ones_catch_up() {
    let show = show(&format!("{HATCHED} camera().distance(2)"));
    let expected = laid_at_once(&show, 0.0);
    // The allowance grows with the number of threads.
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    pool.install(|| {
        let mut state = FrameState::default();
        let first = strokes(FrameMode::Live, &show, 0.0, &mut state);
        assert!(2 * first.len() < expected.len());
        let tone = ink(&first) / ink(&expected);
        assert!((0.25..1.1).contains(&tone), "{tone}");
        catch_up(&show, &mut state, &expected);
    });
}

#[test]
fn live_streamlines_and_dots_catch_up_and_stay_until_an_edit_is_laid() {
    for lay in ["curvature", "dots"] {
        let with_spacing = |spacing: u32| {
            show(&format!(
                r#"{HATCHED} hatching("h").lay("{lay}").spacing({spacing})"#
            ))
        };
        let mut session = session(
            &[],
            &format!(r#"{BARE}{HATCHED} hatching("h").lay("{lay}").spacing(9)"#),
        );
        let before = session.show();
        let mut state = FrameState::default();
        catch_up(&before, &mut state, &laid_at_once(&before, 0.0));
        for _ in 0..30 {
            strokes(FrameMode::Live, &before, 0.0, &mut state);
        }

        let edit = SessionCommand::Input(r#"hatching("h").spacing(8)"#.into());
        session.perform(edit, 0.0).unwrap();
        let after = session.show();
        let expected = laid_at_once(&with_spacing(8), 0.0);
        let at_edit = strokes(FrameMode::Live, &after, 0.0, &mut state);
        assert!(ink(&at_edit) > 0.5 * ink(&expected), "{lay}");
        catch_up(&after, &mut state, &expected);
    }
}

#[test]
fn an_animated_layout_is_laid_in_full_in_every_live_frame() {
    for lay in ["rows", "curvature"] {
        let show = show(&format!(
            r#"{HATCHED} hatching("h").lay("{lay}").spacing(6).angle(30 * time)"#
        ));
        let mut state = FrameState::default();
        strokes(FrameMode::Live, &show, 0.0, &mut state);
        for time in [0.1, 0.2] {
            assert!(strokes(FrameMode::Live, &show, time, &mut state) == laid_at_once(&show, time));
        }
    }
}
