//! Tests of live performance through the frame function: signals, transitions, copies and cues.

use std::sync::Arc;

use glam::Vec3;

use super::*;
use crate::engine::look::{Feeds, Group};
use crate::session::{Session, SessionCommand};
use crate::testing::*;

/// A session that is played at 60 frames a second, and changed on the way.
struct LiveSet {
    session: Session,
    show: Arc<Show>,
    state: FrameState,
    number: u64,
    beat: f64,
    feeds: Feeds,
}

fn set(code: &str) -> LiveSet {
    let session = session(&[], &format!("{BARE} param(\"x\"); {code}"));
    LiveSet {
        show: session.show(),
        session,
        state: FrameState::default(),
        number: 0,
        beat: 0.0,
        feeds: Feeds::new(),
    }
}

impl LiveSet {
    fn frame(&mut self) -> FrameOutput {
        let request = Request {
            feeds: self.feeds.clone().into(),
            ..Request::of_film(&self.show, self.number, 60.0, SIZE)
        };
        let frame = frame(&self.show, &request, &self.state);
        self.state = frame.state.clone();
        self.number += 1;
        self.beat = frame.clock.beat;
        frame
    }

    fn try_to(&mut self, command: SessionCommand) -> Result<(), String> {
        self.session
            .perform(command, 0.0)
            .map_err(|errors| errors[0].to_string())?;
        let transition = self.session.transition_settings(0.0);
        self.show = self.show.followed_by(
            &self.session.show(),
            Transition {
                beat: self.beat,
                glide: transition.glide,
                dissolve: transition.dissolve,
            },
        );
        Ok(())
    }

    fn enter(&mut self, code: &str) {
        self.try_to(SessionCommand::Input(code.into())).unwrap();
    }

    /// The values of `param("x")` in the next frames.
    fn xs(&mut self, frames: usize) -> Vec<f32> {
        (0..frames)
            .map(|_| self.frame().views[0].drawing.params[0].1.value)
            .collect()
    }
}

fn largest_step(values: &[f32]) -> f32 {
    values
        .windows(2)
        .map(|pair| (pair[1] - pair[0]).abs())
        .fold(0.0, f32::max)
}

fn corner(frame: &FrameOutput) -> Vec3 {
    frame.views[0].drawing.surfaces[0]
        .posed
        .scene_from_mesh
        .transform_point3(Vec3::X)
}

#[test]
fn a_change_of_speed_late_in_a_show_goes_on_from_where_it_is() {
    let changes = [
        ("fract(beat / 64) * 64", "tempo(171)", 171.0 / 3600.0),
        ("sine(0.31)", "param(\"x\").value(sine(0.77))", 0.081),
        (
            "travel(0.3) % 100",
            "param(\"x\").value(travel(-2) % 100)",
            2.0 / 60.0,
        ),
    ];
    for (signal, change, fastest) in changes {
        let mut set = set(&format!("param(\"x\").value({signal})"));
        set.number = 500_123;
        let before = set.xs(5);
        set.enter(change);
        let step = largest_step(&[before, set.xs(5)].concat());
        assert!(
            step < 1.01 * fastest && step > 0.3 * fastest,
            "{signal}: {step}"
        );
    }
    let mut set = set("add(\"cube\")");
    set.number = 500_123;
    for spin in [20.0_f32, 73.0, 0.0] {
        let before = corner(&set.frame());
        set.enter(&format!("object(\"cube\").spin({spin:?})"));
        assert!((corner(&set.frame()).distance(before) - (spin / 60.0).to_radians()).abs() < 1e-4);
    }
}

#[test]
fn thirty_hours_on_motion_is_as_smooth_and_the_beat_as_exact() {
    let code = r#"tempo(128); add("knot").spin(20).noise(0.05, 0.5, time).wave(0.05, 1, beat); camera().orbit(time * 30, 15);
        param("x").value(pulse(beat)); brush("pen").wiggle(2)"#;
    let [early, late] = [0, 30 * 3600 * 60].map(|start| {
        let mut set = set(code);
        set.number = start;
        let frames: Vec<FrameOutput> = (0..90).map(|_| set.frame()).collect();
        let beat_error = (start..)
            .zip(&frames)
            .map(|(number, frame)| (frame.clock.beat - number as f64 * 128.0 / 3600.0).abs())
            .fold(0.0, f64::max);
        let places: Vec<Vec3> = frames
            .iter()
            .map(|frame| {
                frame.views[0].drawing.surfaces[0]
                    .posed
                    .mesh
                    .topology
                    .positions[7]
                    + corner(frame)
            })
            .collect();
        let jerk = places
            .windows(3)
            .map(|it| (it[0] - 2.0 * it[1] + it[2]).length())
            .fold(0.0, f32::max);
        let steadiness = steadiness(frames.into_iter().map(|mut frame| frame.views.remove(0)));
        print!("from frame {start}: the beat is off by {beat_error:e}, ");
        println!("motion changes by {jerk:.5} a frame, {steadiness}");
        assert!(beat_error < 1e-9);
        (jerk, steadiness.mean_slide_px())
    });
    assert!(late.0 < 1.2 * early.0 && late.1 < 1.3 * early.1);
}

#[test]
fn lists_step_on_the_beat_wherever_one_value_goes() {
    let mut set = set(
        r#"add("cube").silhouette(["pen", "ink"]).position([0, 1], 0, 0); background(["red", "blue", "lime"]);
        param("x").value(steps([1, [2, 3][1], sine(0) + 5], bar)); brush("pen").color(|| ["white", "black"])"#,
    );
    for beat in 0..12 {
        set.number = 30 * beat;
        let drawing = set.frame().views.remove(0).drawing;
        let beat = beat as usize;
        assert_eq!(drawing.page.color.0[[0, 2, 1][beat % 3]], 1.0);
        assert_eq!(
            (&*drawing.media[0].brush, drawing.params[0].1.value),
            (["pen", "ink"][beat % 2], [1.0, 3.0, 5.0][beat / 4])
        );
        assert_eq!(drawing.surfaces[0].posed.centre().x > 0.1, beat % 2 == 1);
    }
    for (code, cause) in [
        (
            "all().crease([\"pen\", \"nothing\"])",
            "no brush is named \"nothing\"",
        ),
        ("background([\"red\", \"rde\"])", "not a CSS colour"),
        ("all().shape([\"cube\", \"cone\"])", "cannot step"),
        ("all().row([2, 3])", "must be a plain number"),
        ("brush().width(steps([]))", "1 to 256 values"),
    ] {
        let message = set.try_to(SessionCommand::Input(code.into())).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn followers_go_by_what_came_in() {
    let play = |signal: &str| {
        let mut set = set(&format!("let s = {signal}; param(\"x\").value(|| s)"));
        let feed = |value: f64| {
            set.feeds.insert("cc(7)".into(), value);
            set.xs(30)[29]
        };
        [0.0, 1.0, 0.0, 0.5]
            .map(feed)
            .map(|value| (100.0 * value).round())
    };
    assert_eq!(play("smooth(cc(7), 0.5)"), [0.0, 95.0, 5.0, 48.0]);
    assert_eq!(play("envelope(cc(7), 0, 1.5)"), [0.0, 100.0, 37.0, 50.0]);
    assert_eq!(play("count(cc(7))"), [0.0, 100.0, 100.0, 200.0]);
    assert!(
        set("")
            .try_to(SessionCommand::Input(
                "brush().width(|| smooth(bass, 1))".into()
            ))
            .unwrap_err()
            .contains("outside the closure")
    );
}

#[test]
fn a_wild_value_gets_a_notice_and_does_not_stick() {
    let code = r#"let x = osc("/x"); add("knot").spin(1 / x).scale(x).twist(x); brush("pen").period(60 * x).wiggle(smooth(ln(x) + 2, 0.05));
        camera().distance(3.2 * x).orbit(sine(x), 15); tempo(120 * x)"#;
    for wild in [0.0, -1.0, 1e300, -1e300, 1e-300] {
        let mut set = set(code);
        let mut play = |value: f64, frames: usize| {
            set.feeds.insert("osc(\"/x\")".into(), value);
            (0..frames).map(|_| set.frame()).collect::<Vec<_>>()
        };
        let ink = |frame: &FrameOutput| path_samples(&frame.views[0], 1.0).len() as f32;
        let before = play(1.0, 3).remove(2);
        assert!(
            before.warnings.is_empty() && !play(wild, 3)[1].warnings.is_empty(),
            "{wild}"
        );
        let mut after = play(1.0, 90).split_off(80);
        assert!(
            after[0].warnings.is_empty() && (0.5..2.0).contains(&(ink(&after[0]) / ink(&before))),
            "{wild}"
        );
        assert!(
            after[0].views[0].drawing.strokes.iter().all(|point| point
                .position
                .abs()
                .max_element()
                < 3000.0
                && point.phase.is_finite())
        );
        let steadiness = steadiness(after.iter_mut().map(|frame| frame.views.remove(0)));
        assert!(
            steadiness.mean_slide_px() < 1.0 && steadiness.stretch < 2.5,
            "{wild}: {steadiness}"
        );
    }
}

#[test]
fn a_glide_arrives_on_time_whatever_else_changes() {
    let mut set = set("param(\"x\").value(2); background(\"black\")");
    set.frame();
    set.enter("glide(2); param(\"x\").value(10); background(\"white\")");
    let mut values = set.xs(29);
    assert_eq!(
        set.frame().views[0].drawing.page.color.0,
        [0.5, 0.5, 0.5, 1.0]
    );
    set.enter("brush().width(3)");
    values.extend(set.xs(30));
    assert!(
        values[0] < 2.1
            && values[57] < 10.0
            && values[58] == 10.0
            && values.is_sorted()
            && largest_step(&values) < 0.45
    );
    set.enter("glide(2); param(\"x\").value(0)");
    let mut values = set.xs(30);
    set.enter("glide(1); param(\"x\").value(7)");
    values.extend(set.xs(40));
    assert!(largest_step(&values) < 0.4 && values[69] == 7.0);
}

#[test]
fn both_looks_of_a_dissolve_keep_their_own_patterns() {
    let code = r#"add("knot").spin(30); brush("pen").wiggle(3)"#;
    let mut undisturbed = set(code);
    let mut set = set(code);
    for _ in 0..10 {
        set.frame();
        undisturbed.frame();
    }
    set.enter(r#"dissolve(1); brush("pen").period(140).wiggle(8); object("knot").spin(-10)"#);
    let mut views = Vec::new();
    let mut shares = Vec::new();
    for _ in 0..29 {
        let view = set.frame().views.remove(0);
        let (old, share) = view.drawing.post_process.dissolve.clone().unwrap();
        assert!(old.strokes == undisturbed.frame().views[0].drawing.strokes);
        views.push(view);
        shares.push(-share);
    }
    assert!(shares.is_sorted() && shares[0] < -0.99 && shares[28] > -0.01);
    assert!(steadiness(views.into_iter().skip(1)).pop_percent() < 1.0);
    assert!(set.xs(2).len() == 2 && set.frame().views[0].drawing.post_process.dissolve.is_none());
}

#[test]
fn copies_have_their_places_and_their_index() {
    let mut set = set(
        r#"add("cube").row(3, 4).grid(1, 2, 1, 10).color(|| ["red", "blue"][index % 2]).scale(1 + index / copies)"#,
    );
    let drawing = set.frame().views.remove(0).drawing;
    let place = |index: usize| {
        drawing
            .world
            .world_from_unit()
            .transform_point3(drawing.surfaces[index].posed.centre().into())
            .round()
            .to_array()
    };
    assert_eq!(
        [0, 2, 4].map(place),
        [[-4.0, 5.0, 0.0], [4.0, 5.0, 0.0], [0.0, -5.0, 0.0]]
    );
    assert_eq!(
        [4, 5].map(|index| drawing.surfaces[index].base_paint.color.0[0]),
        [1.0, 0.0]
    );
    assert!(
        (drawing.surfaces[3].posed.rest_radius() / drawing.surfaces[0].posed.rest_radius() - 1.5)
            .abs()
            < 1e-4
    );
    set.enter(r#"object("cube").row(1).grid(1).scale(1).ring(4, 6)"#);
    let view = set.frame().views.remove(0);
    assert_eq!(
        Vec::from_iter(view.lines.iter().map(|lines| &*lines.object)),
        ["cube", "cube/1", "cube/2", "cube/3"]
    );
    assert_eq!(
        view.drawing
            .world
            .world_from_unit()
            .transform_point3(view.drawing.surfaces[1].posed.centre().into())
            .round()
            .to_array(),
        [6.0, 0.0, 0.0]
    );
    let message = set
        .try_to(SessionCommand::Input(
            r#"object("cube").grid(100, 100, 100)"#.into(),
        ))
        .unwrap_err();
    assert!(
        message.contains("past the limit of 4096 objects"),
        "{message}"
    );
}

#[test]
fn a_closure_is_limited_over_all_copies_and_fails_for_each_alone() {
    let mut costly = set(
        r#"add("cube").grid(10, 10).scale(|| { let sum = 0; for i in 0..4000 { sum += 1; } 1 })"#,
    );
    assert!(
        costly.frame().errors[0]
            .to_string()
            .contains("runs for too long")
    );
    let mut set = set(
        r#"add("cube").row(3).position(0, || if index == 0 && time > 0.02 { throw "x" } else { index }, 0)"#,
    );
    let heights = |frame: FrameOutput| {
        Vec::from_iter(
            frame.views[0]
                .drawing
                .surfaces
                .iter()
                .map(|it| it.posed.centre().y),
        )
    };
    assert_eq!(
        heights(set.frame()),
        heights((0..3).map(|_| set.frame()).last().unwrap())
    );
}

#[test]
fn lines_and_hatching_draw_themselves_on_and_off() {
    for style in [
        "silhouette(\"pen\")",
        "silhouette(false).hatch(\"h\"); hatching(\"h\").brush(\"pen\").tone(1)",
    ] {
        let mut set = set(&format!(
            "add(\"knot\").{style}; brush(\"pen\").reveal(min(beat, 2))"
        ));
        let ink = |frame: FrameOutput| {
            frame.views[0]
                .drawing
                .strokes
                .iter()
                .map(|point| point.radius)
                .sum::<f32>()
        };
        let inks: Vec<f32> = (0..=60).map(|_| ink(set.frame())).collect();
        assert!(
            inks[0] == 0.0
                && inks[60] < 1e-3 * inks[30]
                && inks[..=30].is_sorted()
                && inks[30..].iter().rev().is_sorted(),
            "{inks:?}"
        );
        assert!(largest_step(&inks) < 0.1 * inks[30]);
    }
}

#[test]
fn cues_wait_and_back_returns_to_the_last_good_look() {
    let mut set = set(
        r#"for n in 1..3 { cue("c" + n, || { param("x").value(10 * n); }); } cue("ring", || play("ring")); cue("typo", || brush().widht(1))"#,
    );
    assert_eq!(set.xs(1), [0.0]);
    set.enter("play(\"c2\")");
    set.try_to(SessionCommand::Approve).unwrap();
    set.enter("param(\"x\").value(1)");
    set.enter("param(\"x\").value(2)");
    set.try_to(SessionCommand::Back).unwrap();
    assert_eq!(set.xs(1), [20.0]);
    set.try_to(SessionCommand::Undo).unwrap();
    assert_eq!(set.xs(1), [2.0]);
    assert!(
        set.try_to(SessionCommand::Input("play(\"c3\")".into()))
            .unwrap_err()
            .contains("no cue named \"c3\"")
    );
    let faults: Vec<String> = set
        .session
        .document
        .cue_warnings()
        .iter()
        .map(ToString::to_string)
        .collect();
    assert!(
        faults.len() == 2
            && faults[1].starts_with("<-e 1>:2:")
            && faults[1].contains("did you mean `width`"),
        "{faults:?}"
    );
}

#[test]
fn the_tutorial_and_the_example_sets_play() {
    let plays = |set: &mut LiveSet, what: &str| {
        set.number += 200;
        let frames = [set.frame(), set.frame()];
        assert!(
            frames
                .iter()
                .all(|frame| frame.errors.is_empty() && frame.warnings.is_empty()),
            "{what}: {:?}",
            frames[0].warnings
        );
        assert!(!frames[1].views[0].drawing.strokes.is_empty(), "{what}");
    };
    let with_cues = |set: &mut LiveSet, what: &str| {
        plays(set, what);
        for cue in Vec::from_iter(set.show.look.defined_names(Group::Cue).cloned()) {
            set.enter(&format!("play({cue:?})"));
            plays(set, &cue);
        }
    };
    let of = |session: Session| LiveSet {
        show: session.show(),
        session,
        ..set("")
    };
    let mut lesson = of(session(&[], ""));
    for (title, _, code) in crate::app::protocol::tutorial::steps() {
        lesson.enter(code);
        with_cues(&mut lesson, title);
    }
    let sets = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/sets"))
        .unwrap()
        .flatten()
        .map(|entry| entry.path());
    assert_eq!(
        sets.inspect(|path| with_cues(
            &mut of(session(std::slice::from_ref(path), "")),
            &path.to_string_lossy()
        ))
        .count(),
        11
    );
}

#[test]
fn a_shadow_map_is_drawn_again_only_when_something_has_moved() {
    let shares_images = |motion: &str| {
        let mut set = set(&format!(
            r#"add("cube"){motion}; add("plane").position(0, -1, 0).scale(3); light("key").shadows(true)"#
        ));
        let [first, second] = [set.frame(), set.frame()].map(|frame| {
            let mut maps = frame.views[0].drawing.lighting.shadow_maps();
            maps.next().unwrap().whole[0].clone()
        });
        Arc::ptr_eq(&first, &second)
    };
    assert!(shares_images(""));
    assert!(!shares_images(".rotation(0, 30 * time, 0)"));
}
