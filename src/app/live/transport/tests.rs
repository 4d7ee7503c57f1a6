use std::sync::Arc;

use super::*;
use crate::app::protocol::actions::{REWIND_SECONDS, SPEED_RANGE};
use crate::engine::drawing::StrokePoint;
use crate::engine::pipeline::Show;
use crate::testing::*;

const SCENE: &str = r#"add("cactus").bend(20 * sine(0.5)).hatch("h"); hatching("h").spacing(60); brush("pen").wiggle(4).taper(20);
    camera().orbit(time * 40, 15).distance(4 + 2 * sine(0.2)); coherence().contours("stochastic");"#;

fn setup(show: Arc<Show>) -> FrameSetup {
    FrameSetup {
        shows: vec![show],
        size: SIZE,
    }
}

fn strokes(transport: &Transport) -> Vec<StrokePoint> {
    transport.buffer.current.panes[0]
        .view
        .drawing
        .strokes
        .clone()
}

/// Frames of uneven lengths, as the window has them. Returns the strokes of each.
fn play(transport: &mut Transport, frames: usize) -> Vec<Vec<StrokePoint>> {
    let frame = |i: usize| {
        transport.tick(0.03 + 0.01 * (i % 3) as f32, false, false);
        strokes(transport)
    };
    (0..frames).map(frame).collect()
}

#[test]
fn rewinding_ten_seconds_and_playing_again_gives_identical_frames() {
    let mut transport = Transport::new(setup(show(SCENE)));
    let mut seen = play(&mut transport, 200);
    transport.move_camera(|offset| offset.orbit.x += 9.0);
    seen.extend(play(&mut transport, 100));
    let end = transport.request().time;
    transport.rewind(10.0);
    let first = transport.buffer.cursor();
    assert!(
        (end - transport.request().time - 10.0).abs() < 0.06
            && strokes(&transport) == seen[first - 1]
    );
    transport.tick(5.0, false, false);
    assert_eq!(transport.buffer.cursor(), first, "it is paused");
    transport.toggle_pause(true);
    for expected in &seen[first..] {
        transport.tick(0.05, false, true);
        assert!(
            strokes(&transport) == *expected,
            "frame {}",
            transport.buffer.cursor()
        );
    }
    for steps in [-1, -1, -37, 20] {
        transport.step(steps);
        assert!(strokes(&transport) == seen[transport.buffer.cursor() - 1]);
    }
}

#[test]
fn the_tape_is_bounded_and_a_long_pause_takes_none_of_it() {
    let mut transport = Transport::new(setup(show(r#"add("cube").spin(30)"#)));
    play(&mut transport, 1000);
    let held = |transport: &Transport| transport.buffer.seconds(transport.buffer.frames());
    assert!((REWIND_SECONDS..REWIND_SECONDS + 1.0).contains(&held(&transport)));
    let (frames, time) = (transport.buffer.frames(), transport.request().time);
    transport.toggle_pause(true);
    play(&mut transport, 1000);
    assert!(transport.buffer.frames() == frames && transport.request().time == time);
    transport.toggle_pause(true);
    transport.speed = SPEED_RANGE[0];
    play(&mut transport, 5000);
    assert!(
        transport.buffer.frames().len() < 3700
            && (transport.request().time - time - 200.0 / 64.0).abs() < 0.01
    );
}

#[test]
fn a_changed_weight_is_replayed_over_the_same_frames_and_compared() {
    let scene = r#"add("knot"); camera().orbit(time * 30, 15);"#;
    let mut transport = Transport::new(setup(show(&format!(
        r#"{scene} coherence().cover("majority")"#
    ))));
    play(&mut transport, 150);
    let pop = transport.go_to_pop(transport.buffer.cursor() + 1).unwrap();
    let (frame, time) = (transport.buffer.cursor(), transport.request().time);
    assert!(
        transport.buffer.current.panes[0].summary().pops[0].length_px == pop.length_px
            && transport.is_paused
    );
    transport.set_setup(setup(show(scene)), true);
    assert!(transport.replay(3.0));
    let report = (0..200)
        .find_map(|_| transport.tick(0.05, false, false))
        .unwrap();
    assert!(
        (
            transport.buffer.cursor(),
            transport.request().time,
            transport.is_paused
        ) == (frame, time, true)
    );
    let pops: Vec<f64> = report
        .split("pops ")
        .skip(1)
        .map(|rest| rest.split('%').next().unwrap().parse().unwrap())
        .collect();
    assert!(pops[1] < pops[0] / 2.0, "{report}");
    assert!(transport.replay(5.0));
    let longer = (0..200)
        .find_map(|_| transport.tick(0.05, false, false))
        .unwrap();
    assert!(
        longer.lines().nth(1).unwrap()[10..] != longer.lines().nth(2).unwrap()[10..],
        "{longer}"
    );
    let replayed = strokes(&transport);
    transport.step(-30);
    transport.step(30);
    assert!(strokes(&transport) == replayed);
}

#[test]
fn a_replay_knows_of_an_undo_that_never_reached_the_picture() {
    let show_with = |input_count: usize, inputs: &str| {
        let scene = r#"add("knot"); camera().orbit(time * 30, 15);"#;
        Arc::new(Show {
            input_count,
            ..Show::clone(&show(&format!("{scene} {inputs}")))
        })
    };
    let replayed = |transport: &mut Transport, label: &str| {
        assert!(transport.replay(1.0));
        let report = (0..200)
            .find_map(|_| transport.tick(0.05, false, false))
            .unwrap();
        let row = report.lines().find_map(|line| line.split_once(label));
        row.unwrap().1.trim().to_owned()
    };
    let first = show_with(0, "");
    let mut transport = Transport::new(setup(first.clone()));
    play(&mut transport, 80);
    let original = replayed(&mut transport, "before:");
    transport.set_setup(setup(show_with(1, r#"coherence().fit("off")"#)), true);
    assert_ne!(replayed(&mut transport, "now:"), original);

    transport.announce_show(&first);
    transport.set_setup(setup(show_with(1, "coherence().bend(2)")), true);
    assert_eq!(replayed(&mut transport, "before:"), original);
}

#[test]
fn the_mouse_takes_over_from_a_rewound_frame() {
    let mut transport = Transport::new(setup(show(SCENE)));
    play(&mut transport, 40);
    transport.step(-20);
    let (time, before) = (transport.request().time, strokes(&transport));
    transport.move_camera(|offset| offset.orbit.x += 5.0);
    transport.tick(0.02, false, false);
    assert!(
        !transport.buffer.is_rewound()
            && transport.request().time == time
            && strokes(&transport) != before
    );
}

#[test]
fn both_halves_of_a_split_start_alike_and_go_their_own_ways() {
    let scene = r#"add("knot"); brush("pen").wiggle(4); camera().orbit(time * 30, 15);"#;
    let same = show(scene);
    let mut transport = Transport::new(setup(same.clone()));
    play(&mut transport, 20);
    let mut halves_agree = |other: Arc<Show>| {
        transport.set_setup(
            FrameSetup {
                shows: vec![same.clone(), other],
                size: SIZE,
            },
            false,
        );
        play(&mut transport, 5).pop().unwrap()
            == transport.buffer.current.panes[1].view.drawing.strokes
    };
    assert!(
        halves_agree(same.clone()) && !halves_agree(show(&format!("{scene} coherence().scale(1)")))
    );
}
