//! Shapes that are wrong, or too large.

use proptest::prelude::*;

use super::error_of;
use crate::engine::pipeline::{self, FrameState, Request};
use crate::session::{Inputs, Session};
use crate::testing::*;

#[test]
fn a_wrong_shape_is_refused_with_its_cause() {
    let cases = [
        ("ball(\"big\")", "radius"),
        ("ball(1).cut(heights(x))", "cannot take"),
        ("cube(1)", "`box(1)`"),
        ("surface(x, v, 0)", "`x`"),
        ("mesh([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 3]])", "3"),
        ("text(\"漢\")", "the font has no letter"),
        ("svg(\"absent.svg\")", "absent.svg"),
        ("turtle(\"F]\", #{}, 1)", "]"),
        ("ball(1).mirror(\"w\")", "one of"),
        ("ball(1).resolution(100000)", "resolution"),
        ("field(x * y * z).resolution(5000)", "resolution"),
        (
            "heights(x + time).resolution(1000)",
            "a shape that moves may have at most",
        ),
        ("ball(1).repeat(1000, 1000, 1000, 3)", "at most"),
        ("turtle(\"F\", #{ F: \"FFFF\" }, 30)", "letters"),
    ];
    let mut wrong = Vec::new();
    for (shape, cause) in cases {
        let error = error_of(&format!("\nadd(\"s\", {shape})"));
        let message = error
            .lines()
            .filter(|line| !line.contains("add(\"s\""))
            .collect::<String>();
        if !message.contains(cause) {
            wrong.push(error);
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_shape_that_doubles_in_a_loop_is_refused() {
    let error = error_of("let s = ball(1); for i in 0..60 { s = s.melt(s); } add(\"s\", s)");
    assert!(error.contains("at most"), "{error}");
}

#[test]
fn a_coordinate_is_refused_outside_a_shape() {
    let error = error_of("brush(\"pen\").width(u)");
    assert!(error.contains("`u`"), "{error}");
}

#[test]
fn a_shape_that_outgrows_the_limit_keeps_its_last_mesh() {
    let show = show(
        "add(\"s\", heights(0.3 * sin(3 * x)).resolution(20 + 5000 * step(20, time))).border(\"pen\")",
    );
    let frame_at = |time: f64, state: &FrameState| {
        pipeline::frame(&show, &Request::at(&show, time, 1.0, SIZE), state)
    };
    let good = frame_at(19.0, &FrameState::default());
    let refused = frame_at(21.0, &good.state);
    assert_eq!(good.errors, []);
    assert!(refused.errors[0].to_string().contains("at most"));
    let [before, after] = [good, refused].map(|frame| drawn_pixels(&frame.views[0]));
    assert!(!after.is_empty());
    assert_eq!(percent_farther_than(1.0, &before, &after), 0.0);
}

fn any_number() -> impl Strategy<Value = String> {
    let odd = prop::sample::select(vec![
        "0",
        "-1",
        "1e-9",
        "1e9",
        "time",
        "sine(1)",
        "(1 / time)",
    ]);
    prop_oneof![3 => (0.1..2.0).prop_map(|it: f64| format!("{it:.2}")), 1 => odd.prop_map(String::from)]
}

/// A form with each `#` replaced by a number.
fn with_numbers(forms: &'static [&'static str]) -> impl Strategy<Value = String> {
    let numbers = prop::collection::vec(any_number(), 4);
    (prop::sample::select(forms), numbers).prop_map(|(form, numbers)| {
        numbers.iter().fold(form.to_string(), |text, number| {
            text.replacen('#', number, 1)
        })
    })
}

fn any_shape() -> impl Strategy<Value = String> {
    const LEAVES: &[&str] = &[
        "ball(#)",
        "box(#, #, #, #)",
        "torus(#, #)",
        "cone(#, #, #)",
        "capsule(#, #)",
        "cylinder(#, #)",
        "field(x * y - # * z, #)",
        "text(\"Ag\").depth(#)",
        "surface(# * u, sin(# * v), u * v * #)",
        "heights(# / x, #).scroll(#, #)",
        "lathe([[#, #], [#, #]])",
        "tube(curve(# * u, #, 0), #)",
        "ribbon(spline([[0, 0, 0], [#, #, 0], [#, 0, 1]]), #)",
        "flow(y * #, -x, #, [1, 0, 0], #)",
    ];
    const CHANGES: &[&str] = &[
        ".at(#, #, #)",
        ".scale(#, #, #)",
        ".rotate(#, 40, #)",
        ".shell(#)",
        ".mirror(\"y\")",
        ".grow(#)",
        ".repeat(2, 1, 2, #)",
        ".displace(# * noise(x, y, z))",
        ".displace(#, y, x * #)",
        ".melt(ball(#).at(#, 0, 0), #)",
        ".cut(box(#), #)",
        ".intersect(torus(#, #))",
    ];
    let changes = prop::collection::vec(with_numbers(CHANGES), 0..3);
    (with_numbers(LEAVES), changes).prop_map(|(leaf, changes)| leaf + changes.concat().as_str())
}

fn any_turtle() -> impl Strategy<Value = String> {
    let word = || r"(F|F|X|f|[-+&^/|!]|\[F[-+X]\]|\]){0,7}";
    (word(), word(), word(), 0..4).prop_map(|(axiom, for_f, for_x, generations)| {
        format!("turtle({axiom:?}, #{{ F: {for_f:?}, X: {for_x:?} }}, {generations})")
    })
}

fn assert_refused_or_finite(shape: &str) {
    let mut session = Session::new(Inputs {
        files: Vec::new(),
        code: vec![format!("all().remove(); add(\"s\", {shape})")],
    });
    if let Err(errors) = session.start() {
        assert!(!errors[0].to_string().contains("internal"), "{}", errors[0]);
        return;
    }
    let show = session.show();
    let mut state = FrameState::default();
    for number in 0..2 {
        let frame = pipeline::frame(&show, &Request::of_film(&show, number, 3.0, SIZE), &state);
        let strokes = &frame.views[0].drawing.strokes;
        assert!(
            strokes
                .iter()
                .all(|it| it.position.is_finite() && it.radius.is_finite())
        );
        state = frame.state;
    }
}

proptest! {
    #![proptest_config(seeded_proptest(300))]

    #[test]
    fn any_shape_is_refused_or_drawn_with_finite_strokes(shape in any_shape()) {
        assert_refused_or_finite(&format!("{shape}.resolution(14)"));
    }
}

proptest! {
    #![proptest_config(seeded_proptest(100))]

    #[test]
    fn any_l_system_is_refused_or_drawn_with_finite_strokes(turtle in any_turtle()) {
        assert_refused_or_finite(&turtle);
    }
}

#[test]
fn a_sketch_on_a_remeshed_shape_gets_a_warning() {
    use crate::engine::pipeline::{self, Request};
    let warning_count = |motion: &str| {
        let show = crate::testing::show(&format!(
            r#"add("a", ball(1).melt(ball(0.5).at({motion}, 0, 0)));
            sketch("s").on("a").strokes([-0.3, 0.3, 0.9], [0.3, 0.3, 0.9]).brush("pen");"#
        ));
        let request = Request::of_film(&show, 10, 60.0, [320, 180]);
        pipeline::frame(&show, &request, &Default::default())
            .warnings
            .len()
    };
    assert_eq!(["1", "1 + time"].map(warning_count), [0, 1]);
}
