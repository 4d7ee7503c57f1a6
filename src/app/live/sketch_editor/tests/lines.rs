//! Over-sketching and prototypes.

use super::*;

const CUBE: &str =
    r#"add("cube"); brush("plain"); all().crease("plain"); camera().orbit(30, 20).distance(4)"#;
const BALL: &str = r#"add("sphere"); brush("plain"); all().silhouette("plain"); camera().orthographic(true).distance(5)"#;
const EDGE: [[f64; 3]; 2] = [[-1.0, 1.0, 1.0], [1.0, 1.0, 1.0]];

impl EditorFixture {
    fn edge(&self) -> Vec<Vec2> {
        dense(&EDGE.map(|end| self.place_of(end)))
    }

    /// Draws a wave over the cube's front top edge, and 40 points past each end.
    fn wave_over_edge(&mut self, turns: f32) -> Vec<Vec2> {
        let [from, to] = EDGE.map(|end| self.place_of(end));
        let past = 40.0 * (to - from).normalize();
        let path = wave(from - past, to + past, turns, 12.0);
        self.draw(Lines, &path);
        dense(&path)
    }

    /// The least and the most that the ink of a brush lies outside the ball.
    fn reach(&self, brush: &str) -> [f32; 2] {
        let (radius, ink) = (self.place_of([1.0, 0.0, 0.0]).x, self.ink(brush));
        [f32::min, f32::max].map(|pick| {
            ink.iter()
                .map(|place| place.length() - radius)
                .reduce(pick)
                .unwrap()
        })
    }

    fn draw_on_baseline(&mut self, path: &[[f32; 2]]) {
        self.draw(
            Lines,
            &path
                .iter()
                .map(|&[x, up]| vec2(x, (BASELINE_HEIGHT - 0.5) * HEIGHT_POINTS - up))
                .collect::<Vec<_>>(),
        );
    }
}

#[test]
fn strokes_over_a_crease_lie_on_the_pointers_path_and_take_its_place() {
    let mut studio = studio(CUBE);
    let paths = [studio.wave_over_edge(6.0), studio.wave_over_edge(2.5)].concat();
    let ink = studio.ink("lines 1");
    println!(
        "off the path by {:.2} px, and short of it by {:.2}",
        farthest(&ink, &paths),
        farthest(&paths, &ink)
    );
    assert!(farthest(&ink, &paths) < 1.0 && farthest(&paths, &ink) < 1.0);
    assert_eq!(
        [
            count(&studio.view(), LineKind::Crease),
            strokes_of(&studio.view(), "lines 1").len()
        ],
        [8, 2]
    );
    studio.run(r#"sketch("lines 1").weight(0)"#);
    assert_eq!(count(&studio.view(), LineKind::Crease), 9);
}

#[test]
fn they_follow_the_crease_shrink_with_it_and_hide_with_it() {
    let mut studio = studio(CUBE);
    studio.wave_over_edge(6.0);
    let drawn_length = studio.edge().len() as f32;
    for view in [
        "orbit(-40, 30)",
        "orbit(30, 20).distance(12)",
        "distance(3.3)",
    ] {
        studio.run(&format!("camera().{view}"));
        let (edge, ink) = (studio.edge(), studio.ink("lines 1"));
        let across = (edge[edge.len() - 1] - edge[0]).normalize().perp();
        let height = ink
            .iter()
            .map(|place| (place - edge[0]).dot(across).abs())
            .fold(0.0, f32::max);
        assert!(
            (height - 12.0 * (edge.len() as f32 / drawn_length).min(1.0)).abs() < 1.0,
            "{view}: {height}"
        );
    }
    studio.run("camera().orbit(200, -30)");
    assert!(studio.ink("lines 1").is_empty());
    studio.run(
        r#"camera().orbit(0, 20).distance(4); add("pole", "cube").scale(0.2, 2, 0.2).position(0, 0, 2)"#,
    );
    assert_eq!(
        strokes_of(&studio.view(), "lines 1").len(),
        2,
        "the pole cuts it in two"
    );
}

#[test]
fn a_stroke_over_part_of_a_rim_leaves_the_rest_and_follows_a_bend() {
    let mut studio = studio(
        r#"add("cylinder"); brush("plain"); all().crease("plain"); camera().orbit(0, 25).distance(4)"#,
    );
    let rim = |studio: &EditorFixture, degrees: std::ops::Range<i32>| -> Vec<Vec2> {
        degrees
            .step_by(4)
            .map(|degrees| f64::from(degrees).to_radians())
            .map(|it| studio.place_of([it.sin(), 1.0, it.cos()]))
            .collect()
    };
    // Wherever the loop starts, one of these runs across that place.
    for first in [-100, 80] {
        let path: Vec<Vec2> = rim(&studio, first..first + 200)
            .iter()
            .map(|place| place + vec2(0.0, -6.0))
            .collect();
        studio.draw(Lines, &path);
        let (plain, ink) = (studio.ink("plain"), studio.ink("lines 1"));
        assert!(
            farthest(&ink, &dense(&path)) < 1.0
                && farthest(&rim(&studio, first + 210..first + 350), &plain) < 2.0
        );
        assert!(
            rim(&studio, first + 20..first + 180)
                .iter()
                .all(|place| farthest(&[*place], &plain) > 8.0)
        );
        studio.run("all().bend(50)");
        let bent = studio.ink("lines 1");
        studio.run(r#"sketch("lines 1").weight(0)"#);
        assert!(farthest(&bent, &ink) > 50.0 && farthest(&bent, &studio.ink("plain")) < 8.0);
        (0..3).for_each(|_| assert!(studio.perform(SessionCommand::Undo).is_ok()));
    }
}

#[test]
fn one_key_stamps_them_on_the_other_creases_or_synthesizes_those() {
    let mut studio = studio(CUBE);
    let (edges, path) = (studio.ink("plain"), studio.wave_over_edge(6.0));
    studio.run(r#"all().crease("plain")"#);
    let mut inks = Vec::new();
    for synthesis in ["stamp", "markov"] {
        assert!(studio.key("A").contains(synthesis));
        let mut ink = studio.ink("lines 1");
        assert!(farthest(&path, &ink) < 1.0 && studio.ink("plain").is_empty());
        ink.retain(|place| place.y > 0.0);
        assert!(
            (10.0..14.0).contains(&farthest(&ink, &edges)),
            "{}",
            farthest(&ink, &edges)
        );
        inks.push(ink);
    }
    assert!(farthest(&inks[0], &inks[1]) > 5.0);
    studio.key("A");
    assert_eq!(strokes_of(&studio.view(), "plain").len(), 8);
}

#[test]
fn they_find_their_crease_on_a_changed_model_or_are_reported() {
    let mut studio = studio(CUBE);
    let path = studio.wave_over_edge(6.0);
    let mut reversed = crate::engine::mesh::built_in::generate("cube").unwrap();
    // Turned half round, the cube is the same and its edges run the other way.
    reversed
        .positions
        .iter_mut()
        .for_each(|place| *place *= glam::dvec3(-1.0, 1.0, -1.0));
    let file = write_obj(&reversed);
    for change in [
        "subdivide(2)".into(),
        format!("subdivide(0).model({:?})", file.path()),
    ] {
        assert!(
            studio
                .run(&format!(r#"object("cube").{change}"#))
                .warnings
                .is_empty()
        );
        assert!(farthest(&studio.ink("lines 1"), &path) < 1.0, "{change}");
    }
    assert!(
        studio.run(r#"object("cube").shape("sphere")"#).warnings[0]
            .to_string()
            .contains("too far from 1")
    );
}

#[test]
fn a_script_draws_over_a_crease_too() {
    let studio = studio(&format!(
        r#"{CUBE}; sketch("lip").on("cube").over(0, 1.2, 1.2).offsets([-0.1, 9], [1.1, 9])"#
    ));
    let (ink, edge) = (studio.ink("b"), studio.edge());
    assert!(
        (farthest(&edge, &ink) - 9.0).abs() < 1.0 && farthest(&ink, &edge) > 30.0,
        "{}",
        farthest(&edge, &ink)
    );
    assert_eq!(count(&studio.view(), LineKind::Crease), 8);
}

#[test]
fn a_prototype_on_the_baseline_goes_round_the_silhouette_with_up_as_outwards() {
    let mut studio = studio(BALL);
    studio.run(r#"all().silhouette("plain")"#);
    studio.key("L");
    studio.key("B");
    studio.draw_on_baseline(&[[0.0, 0.0], [30.0, 20.0], [60.0, 0.0]]);
    let [least, most] = studio.reach("prototype 1");
    assert!(
        least.abs() < 1.5 && (most - 20.0).abs() < 1.5 && studio.ink("plain").is_empty(),
        "{least} {most}"
    );
    assert_eq!(
        strokes_of(&studio.view(), "prototype 1").len(),
        1,
        "one stroke makes an unbroken line"
    );
    studio.draw_on_baseline(&[[80.0, -10.0], [100.0, -10.0]]);
    let repeats = std::f32::consts::TAU * studio.place_of([1.0, 0.0, 0.0]).x / 120.0;
    assert!((strokes_of(&studio.view(), "prototype 1").len() as f32 - 2.0 * repeats).abs() < 2.5);
    studio.run(r#"all().silhouette("plain")"#);
    assert!(
        studio.ink("prototype 1").is_empty(),
        "what is typed later wins"
    );
    (0..3).for_each(|_| assert!(studio.perform(SessionCommand::Undo).is_ok()));
    assert!(!studio.ink("plain").is_empty());
}

#[test]
fn a_prototype_over_a_contour_is_repeated_as_large_as_it_was_drawn() {
    let mut studio = studio(BALL);
    studio.run("camera().distance(10)");
    let radius = studio.place_of([1.0, 0.0, 0.0]).x;
    let bump = |step: i32| {
        Vec2::from_angle(step as f32 / 100.0)
            * (radius + 15.0 * (step as f32 / 50.0 * std::f32::consts::PI).sin())
    };
    studio.draw(Lines, &(0..=50).map(bump).collect::<Vec<_>>());
    let outside: Vec<bool> = studio
        .ink("prototype 1")
        .iter()
        .map(|place| place.length() > radius + 7.0)
        .collect();
    let bumps = outside
        .windows(2)
        .filter(|pair| pair[0] && !pair[1])
        .count();
    assert!(
        (studio.reach("prototype 1")[1] - 15.0).abs() < 1.0 && (12..=13).contains(&bumps),
        "{bumps} {:?}",
        studio.reach("prototype 1")
    );
}

#[test]
fn variants_feed_squigglevision_and_a_prototype_is_saved_as_a_preset() {
    let mut studio = studio(BALL);
    studio.run(r#"brush("red").like("b").color("red"); pen("red")"#);
    studio.key("L");
    studio.key("B");
    studio.draw_on_baseline(&[[0.0, 0.0], [30.0, 20.0], [60.0, 0.0]]);
    assert!(studio.key("Tab").contains("variant 2"));
    studio.draw_on_baseline(&[[0.0, 0.0], [30.0, -20.0], [60.0, 0.0]]);
    assert!(
        studio.key("A").contains("markov")
            && studio.key("A").contains("stamp")
            && studio.key("Q").contains("squiggle")
    );
    let radius = studio.place_of([1.0, 0.0, 0.0]).x;
    let is_outside = |view: EyeView| {
        view.drawing
            .strokes
            .iter()
            .any(|point| point.position.distance(MIDDLE) > radius + 10.0)
    };
    let variants: Vec<bool> = film(&studio.session.show(), 8.0)
        .take(12)
        .map(is_outside)
        .collect();
    assert!(variants.contains(&true) && variants.contains(&false));

    let (drawn, path) = (
        studio.view().drawing.strokes,
        studio.path("sharp \"teeth\".rhai"),
    );
    assert!(
        studio.session.sketching().save_preset(&path).is_ok()
            && studio.session.sketching().save_preset(&path).is_err()
    );
    let elsewhere = super::studio(&format!("{BALL}; import {:?};", path.with_extension("")));
    let look = |points: &[StrokePoint]| {
        points
            .iter()
            .map(|it| (it.position, it.radius, it.color))
            .collect::<Vec<_>>()
    };
    assert!(
        look(&elsewhere.view().drawing.strokes) == look(&drawn)
            && drawn[5].color == [255, 0, 0, 255]
    );
}

#[test]
fn a_prototype_is_restyled_as_a_sketch_and_keeps_its_style_and_its_wearers_when_renamed() {
    let mut studio =
        studio(r#"add("big", "sphere"); add("small", "sphere").scale(0.3).position(2, 0, 0)"#);
    studio.key("L");
    studio.key("B");
    studio.draw(
        Lines,
        &[vec2(-50.0, 346.0), vec2(0.0, 330.0), vec2(50.0, 346.0)],
    );
    studio.run(r#"brush("red").color("red").width(4); sketch("prototype 1").weight(3).brush("red"); object("small").silhouette("prototype 1")"#);
    let styled = studio.view().drawing.strokes;
    assert!(
        styled.iter().any(|point| point.radius > 5.0)
            && styled.iter().all(|point| point.color[..3] == [255, 0, 0])
    );
    assert!(
        studio
            .edit(SketchEdit::Rename("wavy".into()))
            .is_ok_and(|report| report.warnings.is_empty())
    );
    assert!(studio.view().drawing.strokes == styled);
    let saved = studio.folder.path().join("saved.rhai");
    studio.session.save(&saved, false).unwrap();
    assert_eq!(
        fs::read_to_string(saved)
            .unwrap()
            .matches("(\"wavy\")")
            .count(),
        2
    );
}
