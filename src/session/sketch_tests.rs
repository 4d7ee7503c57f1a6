use std::fs;

use glam::{Vec2, vec2};
use tempfile::TempDir;

use super::*;
use crate::marks::capture;
use crate::pipeline::View;
use crate::scene::sketches::SketchKind::{self, Detail, Structured};
use crate::testing::*;

const SAMPLE: &str = include_str!("../../tests/samples/sketches-1.ron");

/// A session on `scene.rhai`, whose sketches are drawn with the plain brush "b".
struct Studio {
    folder: TempDir,
    session: Session,
}

fn studio(code: &str) -> Studio {
    let folder = tempfile::tempdir().unwrap();
    let style = r#"blank(); brush("b").width(4); pen("b"); camera().orbit(0, 0).distance(3.2);"#;
    fs::write(folder.path().join("scene.rhai"), format!("{style} {code}")).unwrap();
    Studio { session: session(&[folder.path().join("scene.rhai")], ""), folder }
}

impl Studio {
    fn run(&mut self, code: &str) -> Report {
        self.session.evaluate(code, 0.0).map_err(|errors| errors[0].to_string()).unwrap()
    }

    fn view(&self) -> View {
        first_frame(&self.session.show())
    }

    /// `path` is in points from the middle of the picture.
    fn try_to_draw(&mut self, kind: SketchKind, path: &[Vec2]) -> Result<Report, Errors> {
        let drawing = self.view().drawing;
        let (surface, eye) = (&drawing.surfaces[0], &drawing.eye);
        let path: Vec<_> = path.iter().map(|place| (place + eye.extent / 2.0).extend(1.0)).collect();
        let (seen, strokes) =
            (capture::seen(&surface.posed, eye), capture::strokes(&path, &surface.posed, eye));
        self.session.sketch(Edit::Draw { on: surface.object.clone(), kind, seen, strokes })
    }

    fn draw(&mut self, kind: SketchKind, path: &[Vec2]) {
        assert!(self.try_to_draw(kind, path).is_ok());
    }

    fn lock(&mut self) {
        let drawing = self.view().drawing;
        assert!(
            self.session.sketch(Edit::Lock(capture::seen(&drawing.surfaces[0].posed, &drawing.eye))).is_ok()
        );
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// As after a crash. Returns what the start says.
    fn restart(&mut self) -> String {
        self.session = Session::new(Inputs { files: vec![self.path("scene.rhai")], code: Vec::new() });
        self.session.start().map_or_else(|errors| errors[0].to_string(), |report| report.lines.concat())
    }

    fn strokes(&self) -> usize {
        strokes_of(&self.view(), "b").len()
    }
}

fn level_line(y: f32) -> [Vec2; 2] {
    [vec2(-60.0, y), vec2(60.0, y)]
}

#[test]
fn a_stroke_lies_on_the_pointers_path_and_stops_at_its_object() {
    let mut studio = studio(r#"add("sphere")"#);
    let path: Vec<Vec2> =
        (0..=2400).map(|i| vec2(i as f32 / 2.0 - 400.0, 90.0 * (i as f32 / 100.0).sin())).collect();
    studio.draw(Detail, &path.iter().copied().step_by(8).collect::<Vec<_>>());
    let drawn: Vec<Vec2> =
        studio.view().drawing.strokes.iter().map(|point| point.position - vec2(960.0, 540.0)).collect();
    let reach = drawn.iter().map(|point| point.length()).fold(0.0, f32::max);
    assert!(percent_farther_than(1.0, &drawn, &path) == 0.0 && (540.0..564.0).contains(&reach), "{reach}");
}

#[test]
fn a_stroke_stays_on_the_skin_of_a_running_fox() {
    let Some(fox) = corpus("gltf/Fox.glb") else { return };
    let mut studio = studio(&format!(r#"load({fox:?}).clip("Run"); camera().orbit(90, 0)"#));
    studio.draw(Detail, &level_line(-70.0));
    let places = |view: &View| {
        let (drawing, stroke) = (&view.drawing, strokes_of(view, "b")[0]);
        let place = |point: &crate::stroke::StrokePoint| {
            capture::pick([&drawing.surfaces[0].posed].into_iter(), &drawing.eye, point.position).unwrap().1
        };
        (stroke[0].position, stroke.iter().map(place).collect::<Vec<_>>())
    };
    let frames: Vec<_> = film(&studio.session.show(), 20.0).take(20).map(|view| places(&view)).collect();
    // The fox is 150 units long, and its legs never swing before its back.
    let drifts = frames
        .iter()
        .flat_map(|(_, now)| now.iter().zip(&frames[0].1).map(|(now, first)| now.distance(*first)));
    let worst = drifts.fold(0.0, f64::max);
    assert!(worst < 0.05, "{worst}");
    assert!(frames.iter().any(|(screen, _)| screen.distance(frames[0].0) > 20.0));
    studio.run("camera().orbit(-90, 0)");
    assert_eq!(studio.strokes(), 0);
}

#[test]
fn widths_follow_the_size_and_the_slant_as_they_are_told() {
    let mut studio = studio(r#"add("sphere"); camera().orthographic(true)"#);
    studio.draw(Detail, &[vec2(0.0, -10.0), vec2(0.0, 10.0)]);
    for (code, width) in [
        ("camera().distance(6.4)", 0.55),
        ("camera().distance(1.6)", 1.1),
        (r#"sketch("marks 1").grow(1).weight(|size| size)"#, 4.0),
        (r#"sketch("marks 1").reset(); camera().distance(3.2).orbit(60, 0)"#, 1.0),
        (r#"sketch("marks 1").upright(0)"#, 0.5),
    ] {
        studio.run(code);
        assert!(
            (studio.view().drawing.strokes[2].radius / 2.0 - width).abs() < 0.03,
            "{code}: {}",
            studio.view().drawing.strokes[2].radius
        );
    }
}

#[test]
fn levels_come_and_go_whole_and_a_tremble_starts_one_transition() {
    let mut studio = studio(r#"add("sphere"); camera().orthographic(true)"#);
    studio.draw(Detail, &level_line(0.0));
    studio.lock();
    studio.run("camera().distance(1.6)");
    studio.draw(Detail, &level_line(50.0));
    // The second level's threshold is at a distance of 1.6 / 0.7.
    let mut shares = |distance: &str| {
        studio.run(&format!(r#"sketch("marks 1").shrink(0).grow(0); camera().distance({distance})"#));
        let share = |view: View| {
            strokes_of(&view, "b")
                .iter()
                .find(|it| it[0].position.y > 550.0)
                .map_or(0.0, |it| it[5].radius / 2.0)
        };
        film(&studio.session.show(), 60.0).take(150).map(share).collect::<Vec<f32>>()
    };
    let trembling = shares("|| if time < 0.1 { 3 } else if time < 0.13 { 2 } else { 2.286 + 0.1 * sine(7) }");
    assert!(
        trembling[0] == 0.0
            && trembling[149] > 0.99
            && trembling.windows(2).all(|pair| (-0.01..0.05).contains(&(pair[1] - pair[0])))
    );
    let blip = shares("|| if time > 0.1 && time < 0.13 { 2 } else { 3 }");
    assert!(blip.iter().any(|&share| share > 0.99) && blip[149] == 0.0);
    studio.run(r#"camera().distance(1.6); sketch("marks 1").replace(true)"#);
    assert_eq!(studio.strokes(), 1);
}

#[test]
fn structured_hatching_holds_its_tone_through_an_eightfold_zoom() {
    let mut studio = studio(r#"add("sphere"); camera().orthographic(true)"#);
    for index in 0..25 {
        let (x, way) = (16.0 * ((index * 7) % 25 - 12) as f32, if index % 2 == 0 { 1.0 } else { -1.0 });
        studio.draw(
            Structured,
            &[vec2(x - 90.0, -220.0) * way, vec2(x + 90.0, 220.0) * way]
                .map(|end| end + vec2(x - x * way, 0.0)),
        );
    }
    assert_eq!(studio.strokes(), 25);
    studio.run("camera().distance(3.2 / 2 ** time)");
    let ink = |view: View| {
        let segments = strokes_of(&view, "b").into_iter().flat_map(|stroke| stroke.windows(2));
        let inside = segments.filter(|pair| pair[0].position.distance(vec2(960.0, 540.0)) < 150.0);
        inside.map(|pair| pair[0].radius * pair[0].position.distance(pair[1].position)).sum::<f32>()
    };
    let inks: Vec<f32> = film(&studio.session.show(), 20.0).take(61).map(ink).collect();
    let mean = inks.iter().sum::<f32>() / 61.0;
    println!("{:.2?}", inks.iter().map(|ink| ink / mean).collect::<Vec<_>>());
    assert!(
        inks.iter().all(|ink| (ink / mean - 1.0).abs() < 0.2)
            && inks.windows(2).all(|pair| (pair[1] / pair[0] - 1.0).abs() < 0.1)
    );
}

#[test]
fn mobile_hatching_stays_on_the_left_through_an_orbit_and_fixed_hatching_turns() {
    let mut studio = studio(r#"add("cylinder").scale(0.7, 1, 0.7)"#);
    (0..5).for_each(|i| studio.draw(Structured, &[-100.0, 100.0].map(|y| vec2(14.0 * i as f32 - 260.0, y))));
    let mut middles = |mobile: bool| {
        studio.run(&format!(r#"camera().orbit(time * 10, 0); sketch("tone 1").mobile({mobile})"#));
        let middle = |view: View| {
            view.drawing.strokes.iter().map(|point| point.position.x - 960.0).sum::<f32>()
                / view.drawing.strokes.len() as f32
        };
        film(&studio.session.show(), 3.0).take(108).map(middle).collect::<Vec<f32>>()
    };
    let (mobile, fixed) = (middles(true), middles(false));
    assert!(mobile.iter().all(|middle| (middle + 232.0).abs() < 3.0), "{mobile:?}");
    assert!(
        fixed.iter().any(|&middle| middle > 200.0) && fixed.iter().any(|middle| middle.is_nan()),
        "it turns, and goes behind"
    );
}

#[test]
fn mobile_hatching_shows_on_each_lobe_that_faces_its_light() {
    let mut lobes = crate::mesh::shapes::generate("cylinder").unwrap();
    let swelling = |place: glam::DVec3| 1.0 + 0.18 * (4.0 * place.x.atan2(place.z)).cos();
    lobes
        .positions
        .iter_mut()
        .for_each(|place| *place *= glam::dvec3(swelling(*place), 1.0, swelling(*place)));
    let file = write_obj(&lobes);
    let mut studio = studio(&format!("load({:?}); camera().orbit(time * 45, 0)", file.path()));
    studio.draw(Detail, &[vec2(0.0, -50.0), vec2(0.0, 50.0)]);
    studio.run(r#"sketch("marks 1").mobile(true)"#);
    let copies: Vec<usize> =
        film(&studio.session.show(), 1.0).take(2).map(|view| strokes_of(&view, "b").len()).collect();
    assert!(copies[0] >= 1 && copies[1] > 1, "{copies:?}");
}

#[test]
fn strokes_and_inputs_share_one_history_and_scripts_can_draw_too() {
    let mut studio = studio(r#"add("sphere")"#);
    studio.draw(Detail, &level_line(0.0));
    studio.run(r#"sketch("own").on("sphere").strokes([0, 2, 2], [1, 2, 2], [], [0, -1, 1], [1, -1, 1])"#);
    studio.draw(Detail, &level_line(50.0));
    assert!(
        studio.session.sketch(Edit::Erase { on: "sphere".into(), at: glam::DVec3::Z, reach: 0.02 }).is_ok()
    );
    let mut counts = vec![studio.strokes()];
    for _ in 0..4 {
        assert!(studio.session.undo().is_ok());
        counts.push(studio.strokes());
    }
    assert!(studio.session.redo().is_ok());
    assert_eq!((counts, studio.strokes()), (vec![3, 4, 3, 1, 0], 1));
    assert!(
        studio.run(r#"sketch("mark 1").weight(2)"#).warnings[0]
            .to_string()
            .contains("did you mean `marks 1`")
    );
}

#[test]
fn kept_sketches_come_back_exactly_and_unkept_ones_are_offered_back() {
    let mut studio = studio(r#"add("knot")"#);
    studio.draw(Detail, &[vec2(-400.0, -100.0), vec2(400.0, -100.0)]);
    let kept = studio.view().drawing.strokes;
    assert!(
        !kept.is_empty()
            && studio.session.keep().is_ok()
            && studio.restart().is_empty()
            && studio.view().drawing.strokes == kept
    );
    studio.draw(Structured, &[vec2(-400.0, 100.0), vec2(400.0, 100.0)]);
    let unkept = studio.view().drawing.strokes;
    assert!(studio.restart().contains(":recover") && studio.view().drawing.strokes == kept);
    studio.run("brush().seed(1)");
    assert!(studio.session.undo().is_ok() && studio.restart().contains(":recover"), "the offer stands");
    // Drawing on does not cost the earlier journal.
    studio.draw(Detail, &[vec2(-400.0, 200.0), vec2(400.0, 200.0)]);
    assert!(
        studio.session.recover().is_ok()
            && studio.view().drawing.strokes == unkept
            && studio.session.keep().is_ok()
    );
    assert_eq!(fs::read_dir(studio.folder.path()).unwrap().count(), 2);
}

#[test]
fn a_failed_write_is_reported_and_loses_nothing() {
    let mut studio = studio(r#"add("sphere")"#);
    fs::create_dir(studio.path("scene.sketches.journal")).unwrap();
    let errors = studio.try_to_draw(Detail, &level_line(0.0)).err().unwrap();
    assert!(
        errors[0].to_string().contains("scene.sketches.journal: error: cannot write it")
            && studio.strokes() == 1
    );
    fs::write(studio.path("scene.sketches.ron"), "someone else's").unwrap();
    assert!(
        studio.session.keep().is_err()
            && fs::read(studio.path("scene.sketches.ron")).unwrap() == b"someone else's"
    );
}

#[test]
fn the_first_format_opens_and_a_newer_or_broken_file_is_left_alone() {
    let mut studio = studio(r#"add("sphere")"#);
    fs::write(studio.path("scene.sketches.ron"), format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n")))
        .unwrap();
    assert_eq!(
        (studio.restart(), ["ink", "pencil"].map(|brush| strokes_of(&studio.view(), brush).len())),
        (String::new(), [1, 2])
    );
    for (from, to, cause) in [
        ("version: 1,", "version: 2, later: true,", "error: these are sketches of version 2"),
        ("scale: 900.0", "scale: 0.0", "`scale` must be over 0"),
        ("0.995, 0.8", "NaN, 0.8", "must be finite"),
        ("tone 1", "marks 1", "twice"),
    ] {
        let text = SAMPLE.replace(from, to);
        fs::write(studio.path("scene.sketches.ron"), &text).unwrap();
        let said = studio.restart();
        assert!(
            said.contains(cause)
                && studio.session.keep().is_err()
                && studio.session.sketch(Edit::Finish).is_err(),
            "{said}"
        );
        assert_eq!(fs::read_to_string(studio.path("scene.sketches.ron")).unwrap(), text);
    }
}

#[test]
fn strokes_follow_a_changed_model_or_are_reported_and_kept() {
    let mut studio = studio(r#"add("ball", "sphere")"#);
    studio.draw(Detail, &level_line(0.0));
    assert!(studio.run("all().subdivide(1)").warnings.is_empty() && studio.strokes() == 1);
    for (change, fault) in [
        (r#"object("ball").shape("cone")"#, "too far from 1 of its strokes"),
        ("all().remove()", "not in the scene"),
    ] {
        assert!(
            studio.run(change).warnings[0].to_string().contains(fault) && studio.strokes() == 0,
            "{change}"
        );
    }
    studio.run(r#"add("ball", "sphere")"#);
    assert_eq!(studio.strokes(), 1);
}
