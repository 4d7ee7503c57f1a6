use std::cell::RefCell;
use std::fs;

use tempfile::TempDir;

use super::*;
use crate::look::{self, Brush, Group, Moment};
use crate::testing::session;

struct Project {
    folder: TempDir,
    session: Session,
}

/// A session on one cube and `style.rhai`.
fn project(script: &str) -> Project {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("scene.ron", r#"Scene(version: 1, objects: [(name: "box", shape: "cube")])"#),
        ("style.rhai", script),
    ];
    let paths = files.map(|(name, text)| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    });
    Project { session: session(&paths, ""), folder }
}

fn text(result: Result<Report, Errors>) -> Result<String, String> {
    result.map(|report| report.lines.join("\n")).map_err(|errors| errors[0].to_string())
}

impl Project {
    fn run(&mut self, code: &str) -> String {
        text(self.session.evaluate(code, 0.0)).unwrap()
    }

    fn fails(&mut self, code: &str) -> String {
        text(self.session.evaluate(code, 0.0)).expect_err(code)
    }

    fn save(&mut self, name: &str, content: impl AsRef<[u8]>) -> Result<String, String> {
        fs::write(self.folder.path().join(name), content).unwrap();
        text(self.session.reload(0.0))
    }

    fn brush_at(&self, name: &str, time: f64, size: f32) -> (Brush, Errors) {
        let faults = RefCell::default();
        (
            self.session.show().look.read(Some(&name.into()), Moment { size, ..Moment::new(time, &faults) }),
            faults.take(),
        )
    }

    fn width(&self, name: &str) -> f32 {
        self.brush_at(name, 0.0, 1.0).0.width
    }

    fn objects(&self) -> Vec<String> {
        self.session.show().scene.objects.iter().map(|object| object.name.to_string()).collect()
    }
}

#[test]
fn closures_outlast_their_inputs_wherever_they_are_kept() {
    let mut project = project("");
    project.run("let kept = #{ list: [] }; let twice = || { let inner = |x| 2 * x; inner.call(4) };");
    project.run("kept.list.push(|| 7)");
    project.run("brush(\"a\").width(|| { let inner = || 5; inner.call() })");
    project.run("cue(\"c\", || brush(\"d\").width(|| 9))");
    project.run("brush(\"b\").width(kept.list[0]); brush(\"c\").width(twice); play(\"c\")");
    assert_eq!(["a", "b", "c", "d"].map(|name| project.width(name)), [5.0, 7.0, 8.0, 9.0]);
    project.run("kept.list.push(|| nothing())");
    assert!(project.fails("kept.list[1].call()").contains("<input 6>"));
}

#[test]
fn numbers_behave_as_people_expect() {
    let mut project = project("");
    for (code, expected) in [
        ("1 / 2", "0.5"),
        ("6 / 3", "2"),
        ("let x = 3; x /= 2; x", "1.5"),
        ("min(2, 1.5)", "1.5"),
        ("sin(0)", "0.0"),
        ("[1, 2][floor(1.5)]", "2"),
        ("2 ** -1", "0.5"),
        ("2 ** 3", "8"),
        ("[1, 2][4 / 4]", "2"),
    ] {
        assert_eq!(project.run(code), expected, "{code}");
    }
    assert_eq!(text(project.session.evaluate("2 * time + beat", 1.5)).unwrap(), "6.0");
}

#[test]
fn signals_and_closures_follow_time_and_size() {
    let mut project = project("fn double(x) { 2 * x } let wave = sine(0.25);");
    for (value, expected) in [
        ("4 + sine(0.25)", 5.0),
        ("|| if time > 0.5 { 8 } else { 4 }", 8.0),
        ("|size| double(size) + beat", 8.0),
        ("|| if wave > 0.9 && type_of(wave) == \"f64\" { 7 } else { 1 }", 7.0),
        ("-time", 0.0),
        ("|| 0.0 / 0.0", 2.0),
    ] {
        project.run(&format!("brush(\"a\").width({value})"));
        assert_eq!(project.brush_at("a", 1.0, 3.0).0.width, expected, "{value}");
    }
    project.run(r#"brush("a").color(|| if time > 1 { "red" } else { "blue" })"#);
    assert_eq!(project.brush_at("a", 2.0, 1.0).0.color.bytes(), [255, 0, 0, 255]);
}

#[test]
fn the_highest_layer_wins_and_then_the_most_specific_selector() {
    let mut project =
        project(r#"brush("own").width(3); brush("heir").like("own"); brush("plain"); brush().width(5);"#);
    assert_eq!(["own", "heir", "plain", "ink"].map(|name| project.width(name)), [3.0, 3.0, 5.0, 5.0]);
    project.run(r#"brush("own").width(4)"#);
    assert_eq!(project.width("heir"), 4.0);
    project.run("brush().width(8)");
    assert_eq!(["own", "heir", "plain", "ink"].map(|name| project.width(name)), [4.0, 4.0, 8.0, 8.0]);
    project.run(r#"brush().reset(); brush("own").reset("width")"#);
    assert_eq!(["own", "plain"].map(|name| project.width(name)), [3.0, 5.0]);
}

#[test]
fn every_brush_can_be_made_like_a_preset() {
    let mut project = project(r#"brush("plain")"#);
    project.run(r#"brush().like("pencil")"#);
    assert_eq!(["plain", "ink", "pencil"].map(|name| project.width(name)), [2.8; 3]);
    assert!(project.fails(r#"brush("a").like("b"); brush("b").like("a")"#).contains("like itself"));
}

#[test]
fn a_console_setting_survives_reloads_until_the_file_changes_that_setting() {
    let mut project = project(r#"brush("a").width(|size| size + 1);"#);
    project.run(r#"brush("a").width(9)"#);
    project.save("style.rhai", "\n\nbrush(\"a\").wiggle(2).width(|size|  size + 1);").unwrap();
    assert_eq!(project.width("a"), 9.0);
    project.save("style.rhai", r#"brush("a").width(|size| size + 2);"#).unwrap();
    assert_eq!((project.width("a"), project.brush_at("a", 0.0, 1.0).0.wiggle), (3.0, 0.0));
    project.save("style.rhai", "").unwrap();
    assert_eq!(project.width("a"), 9.0);
    project.save("style.rhai", r#"brush("a").width(5);"#).unwrap();
    project.run(r#"brush("a").width(9)"#);
    assert_eq!(project.width("a"), 9.0);
}

#[test]
fn variables_functions_and_imports_last_and_a_failure_changes_nothing() {
    let mut project = project("let base = 1; const FIXED = 2;");
    fs::write(
        project.folder.path().join("kit.rhai"),
        "private fn three() { 3 } fn wide() { || three() + time } export const FOUR = 4;",
    )
    .unwrap();
    project.run(&format!("import {:?} as kit;", project.folder.path().join("kit")));
    project.run("let w = 3; fn plus(x) { x + 1 }");
    project.run(r#"brush("a").width(|| plus(w)); brush("b").width(kit::wide())"#);
    project.run("w = kit::FOUR + base + FIXED");
    assert_eq!((project.width("a"), project.width("b")), (8.0, 3.0));
    project.fails(r#"w = 50; brush("b").width(1); nothing()"#);
    project.fails("FIXED = 3");
    assert_eq!((project.run("w"), project.width("a"), project.width("b")), ("7".into(), 8.0, 3.0));
    project.session.undo().unwrap();
    assert_eq!(project.width("a"), 4.0);
    project.session.redo().unwrap();
    project.save("style.rhai", "let base = 10;").unwrap();
    assert_eq!(project.run("w + base"), "17");
}

#[test]
fn mistakes_name_their_place_and_cause() {
    let mut project = project("");
    for (code, expected) in [
        ("brush().widht(2)", ":1:9: error: there is no setting `widht`"),
        ("brsh()", "did you mean `brush`"),
        ("1;\nall().silhouette(\"inc\")", ":2:18: error: no brush is named \"inc\""),
        ("object(\"bx\").spin(1)", "did you mean `box`"),
        ("brush().spacing(1)", "it is a setting of: hatching"),
        ("brush().width(-1)", "0 to 400 points"),
        ("brush().width(\"wide\")", "`width` cannot be \"wide\""),
        ("brush().color(\"tomatoe\")", "did you mean `tomato`"),
        ("coherence().fit(\"optimise\")", "did you mean `optimize`"),
        ("brush().width = 3", "write .width(4)"),
        ("let b = brush(); b.width = 3", "write .width(4)"),
        ("brush().width(.5)", "write 0.5"),
        ("if time > 1 { }", "compare it inside a closure"),
        ("time == \"a\"", "compare it inside a closure"),
        ("sine(1) == 0", "compare it inside a closure"),
        ("brush().width(|| tme)", "`tme`"),
        ("brush().width(|a, b| a)", "a closure takes no argument"),
        ("brush().width(|| \"x\")", "must give a number"),
        ("brush().width(|| { paper(false); 1 })", "cannot change settings"),
        ("fn f() {\n 1 / 0 }\nf()", ":2:4: error: division by zero"),
        ("load(\"nowhere.obj\")", ":1:1: error: nowhere.obj: cannot read it"),
        ("add(\"sphere\").subdivide(6)", ":1:15: error: sphere: subdivide(6) would give"),
    ] {
        let message = project.fails(code);
        assert!(message.contains(expected), "{code}: {message}");
    }
    let report = project.session.evaluate(r#"brush("lonely")"#, 0.0).unwrap();
    assert!(report.warnings[0].to_string().contains("warning: nothing uses brush(\"lonely\")"));
}

#[test]
fn runaway_scripts_are_stopped() {
    let check = || {
        let mut project = project("");
        for code in [
            "loop {}",
            "let a = []; loop { a = [a] }",
            "let s = \"x\"; loop { s += s }",
            "let a = [1]; loop { a += a }",
            "let s = time; loop { s = s + s }",
            "fn f() { f() } f()",
            "sleep(1e300)",
            "let s = \"x\"; s.pad(500000, \"x\"); let r = s; s.replace(\"x\", r)",
            "let a = []; a.pad(90000, 1); a.map(|x| { let b = []; b.pad(90000, 1); b })",
            "let f = || 1; loop { let g = f; f = || g.call() }",
            "eval(\"1\")",
            "for i in 0..5000 { brush(`b${i}`) }",
            "brush().width(|| loop {})",
            "import \"/dev/zero\"",
        ] {
            assert!(project.fails(code).contains("error"), "{code}");
        }
    };
    std::thread::Builder::new().stack_size(crate::script::STACK_BYTES).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_closure_that_fails_later_keeps_its_last_value() {
    let mut project = project("brush(\"a\").width(|| {\n if time > 2 { throw \"late\" } 5 + time });");
    assert_eq!(project.brush_at("a", 1.0, 1.0).0.width, 6.0);
    let (brush, faults) = project.brush_at("a", 3.0, 1.0);
    assert_eq!(brush.width, 6.0);
    assert!(faults[0].to_string().contains("style.rhai:2:16: error: late"), "{}", faults[0]);
    text(project.session.evaluate(r#"brush("a").width(1)"#, 3.0)).unwrap();
    assert_eq!(project.width("a"), 1.0);
}

#[test]
fn a_variable_is_shared_by_the_scripts_and_the_console_across_reloads() {
    let script = |w: u8| format!(r#"let w = {w}; brush("file").width(|| w);"#);
    let mut project = project(&script(3));
    project.run(r#"brush("typed").width(|| w)"#);
    let widths = |project: &Project| ["file", "typed"].map(|name| project.width(name));
    project.save("style.rhai", script(9)).unwrap();
    assert_eq!(widths(&project), [9.0; 2]);
    project.run("w = 7");
    project.save("style.rhai", script(9)).unwrap();
    assert_eq!(widths(&project), [7.0; 2]);
    project.save("style.rhai", script(4)).unwrap();
    assert_eq!(widths(&project), [4.0; 2]);
    project.run("let m = #{ lfo: sine(1) }");
    project.run("m.lfo = saw(2)");
    assert_eq!(project.run("m.lfo.to_string()"), "saw(2)");
}

#[test]
fn the_demos_framing_goes_with_its_objects() {
    let fov = |code: &str| {
        session(&[], code).show().look.setting(&Node::defaults(Group::Camera).key("fov")).value.to_string()
    };
    assert_eq!([fov(r#"add("knot")"#), fov(r#"all().remove(); add("knot")"#)], ["22", "35"]);
}

#[test]
fn imports_are_watched_reloaded_and_blamed() {
    let mut project = project("");
    assert!(
        project
            .save("style.rhai", "import \"kit\";")
            .unwrap_err()
            .contains("style.rhai:1:8: error: cannot import")
    );
    assert!(project.session.watched().any(|file| file.ends_with("kit.rhai")));
    for width in [3.0, 4.0] {
        project.save("kit.rhai", format!("brush(\"a\").width({width});")).unwrap();
        assert_eq!(project.width("a"), width);
    }
    for (content, expected) in [
        ("\nlet = 1", "kit.rhai:2:5"),
        ("\n\nnothing()", "kit.rhai:3:1"),
        ("import \"kit\";", "imports itself"),
    ] {
        let message = project.save("kit.rhai", content).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(project.width("a"), 4.0);
}

#[test]
fn files_as_windows_saves_them_read_the_same() {
    let mut project = project("");
    let script = "\u{feff}// é\r\nbrush(\"a\").width(6);\r\n";
    for bytes in [script.as_bytes().to_vec(), script.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        project.save("style.rhai", "").and_then(|_| project.save("style.rhai", bytes)).unwrap();
        assert_eq!(project.width("a"), 6.0);
    }
}

#[test]
fn scenes_are_read_and_their_mistakes_placed() {
    let mut project = project("");
    fs::write(project.folder.path().join("flat.obj"), "v 0 0 0\nv 2 0 0\nv 0 2 0\nf 1 2 3").unwrap();
    let scene = r#"(version: 1, objects: [Object(name: "a", model: "flat.obj", position: (1, 2, 3.5), color: "red")],
        lights: [(name: "fill", intensity: 0.5)], camera: (fov: 50), page: (paper: false))"#;
    project.save("scene.ron", scene).unwrap();
    let (show, faults) = (project.session.show(), RefCell::default());
    assert_eq!(show.scene.bounds.sphere.centre, glam::dvec3(2.0, 3.0, 3.5));
    assert_eq!(show.look.read::<look::Camera>(None, Moment::new(0.0, &faults)).fov, 50.0);
    assert_eq!(show.look.names(Group::Light).len(), 2);
    for (scene, expected) in [
        ("(version: 2, holograms: [])", "scene.ron:1:2: error: this is a scene of version 2"),
        ("(objects: [])", "version"),
        ("(version: 1,\n object: [])", "did you mean `objects`"),
        (
            "(version: 1, objects: [\n(name: \"a\", shap: \"cube\")])",
            "scene.ron:2:13: error: no object has a field `shap`; did you mean `shape`",
        ),
        ("(version: 1,\n\n camera: (fov: 500))", "scene.ron:3:"),
        ("(version: 1, objects: [(name: \"a\")])", "needs a `shape` or a `model`"),
        (
            "(version: 1, objects: [(name: \"a\", shape: \"cube\"),\n(name: \"a\", shape: \"cone\")])",
            "scene.ron:2:8: error: object(\"a\") is in the scene twice",
        ),
        (
            "(version: 1, objects: [(name: \"a\", shape: \"cube\",\n hatch: \"nope\")])",
            "scene.ron:2:9: error: no hatching",
        ),
    ] {
        let message = project.save("scene.ron", scene).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
    for nested in ["(version: 1, objects: NEST)", "(version: 1, camera: (fov: NEST))", "NEST"] {
        for bracket in ["[", "(", "(a:", "Some(", "{1:"] {
            let message =
                project.save("scene.ron", nested.replace("NEST", &bracket.repeat(200_000))).unwrap_err();
            assert!(message.contains("scene.ron:1:") && message.len() < 600, "{message:.600}");
        }
    }
    assert_eq!(project.objects(), ["a"]);
    project
        .save(
            "scene.ron",
            format!("\u{feff}\r\n\r\n{}\r\n", scene.replace('\n', "\r\n").replace("\"a\"", "\"b\"")),
        )
        .unwrap();
    assert_eq!(project.objects(), ["b"]);
}

#[test]
fn objects_come_and_go_and_keep_their_opening_view() {
    let mut project = project("camera().distance(4)");
    let opening = project.session.show().scene.objects[0].opening;
    project.save("style.rhai", "camera().distance(8)").unwrap();
    project.run(r#"add("ball", "sphere").position(3, 0, 0)"#);
    assert_eq!(
        (project.objects(), project.session.show().scene.objects[1].opening),
        (vec!["ball".into(), "box".into()], opening)
    );
    project.run(r#"all().remove(); add("knot")"#);
    assert_eq!(project.objects(), ["knot"]);
}

#[test]
fn a_saved_console_restores_every_setting() {
    let mut project = project(r#"brush("a").width(2).wiggle(1); let given = 4;"#);
    for code in [
        "fn w() { 3 }",
        r#"brush("b").taper(w()).wiggle(|| w()) // no semicolon"#,
        "fn w(x) { w() + x }",
        "return;",
        "fn w() { 5 }",
        r#"brush().width(w() + given); brush("a").wiggle(7)"#,
        "if true { add(\"cone\").spin(time) }",
        "blank()",
        "camera().fov(99)",
    ] {
        project.run(code);
    }
    project.session.undo().unwrap();
    project.save("style.rhai", r#"brush("a").width(2).wiggle(3); let given = 4;"#).unwrap();
    let [scene, style, saved] =
        ["scene.ron", "style.rhai", "saved.rhai"].map(|name| project.folder.path().join(name));
    assert!(project.session.save(&style, true).is_err() && project.session.save(&scene, false).is_err());
    project.session.save(&saved, false).unwrap();
    let restored =
        Project { session: session(&[scene, style, saved], ""), folder: tempfile::tempdir().unwrap() };
    let described = |project: &Project| {
        let nodes =
            project.session.built.show.look.defined().filter(|node| **node != Node::named(Group::Brush, "b"));
        nodes.map(|node| project.session.describe(node)).collect::<Vec<_>>()
    };
    assert_eq!(described(&restored), described(&project));
    let brush = restored.brush_at("b", 0.0, 1.0).0;
    assert_eq!((brush.taper, brush.wiggle, brush.width), (3.0, 3.0, 9.0));
    assert_eq!(brush, project.brush_at("b", 0.0, 1.0).0);
}

#[test]
fn a_picture_is_watched_and_a_broken_one_leaves_the_last_in_place() {
    let mut project = project("");
    let path = project.folder.path().join("grain.png");
    let paint = |width: u32| image::GrayImage::new(width, 2).save(&path).unwrap();
    assert!(
        project.save("style.rhai", r#"brush().texture("grain.png")"#).unwrap_err().contains("style.rhai:1:")
    );
    assert!(project.session.watched().any(|file| file == path));
    let mut width_after_reload = || {
        let errors = project.session.refresh_models().len();
        project.session.reload(0.0).map_err(drop).unwrap();
        (project.session.show().pictures.values().next().unwrap().picture.width(), errors)
    };
    paint(3);
    assert_eq!(width_after_reload(), (3, 0));
    fs::write(&path, "half a file").unwrap();
    assert_eq!(width_after_reload(), (3, 1));
    paint(500);
    assert_eq!(width_after_reload(), (500, 0));
}

#[test]
fn a_preset_replaces_the_style_and_its_brushes_stay_open_to_change() {
    let mut project = project(r#"brush("chalk").width(3); all().hidden("ink")"#);
    project.run(r#"preset("chalk")"#);
    let style = project.run(r#"object("box")"#);
    assert!(
        style.contains(r#"silhouette("chalk")"#)
            && !style.contains("hidden")
            && project.width("chalk") == 3.0,
        "{style}"
    );
    assert!(project.fails(r#"preset("watercolor")"#).contains("did you mean `watercolour`"));
    for (code, cause) in [
        ("offsets([0, 1], [40, 2])", "point 2 is [40.0, 2.0], but `along` counts repeats"),
        ("offsets([0, 1])", "at least two points"),
        ("offsets(|| 1)", "must take one argument"),
        ("pressure(1, 1, 1, 1, 1, 1, 1, 1, 1)", "must go in one list"),
        ("pressure(1, -2)", "cannot be -2"),
        (r#"texture("brsitle")"#, "did you mean `bristle`"),
        (r#"modifiers("nib", "nob")"#, r#"no modifier is named "nob""#),
    ] {
        let message = project.fails(&format!("brush().{code}"));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn keep_stores_the_screen_beside_the_first_file_without_its_aids() {
    let folder = tempfile::tempdir().unwrap();
    let (script, warp) = (folder.path().join("show.rhai"), folder.path().join("a \"b\".data"));
    fs::write(&script, "screen(\"concave\").projector(0, 0, 2)").unwrap();
    fs::write(&warp, "1\n2 2\n-1 -1 0 0 1\n1 -1 1 0 1\n-1 1 0 1 1\n1 1 1 1 1").unwrap();
    let open = |code: &str| session(std::slice::from_ref(&script), code);
    let typed =
        format!("screen().projector(0, 0.5, 3).pattern(\"grid\").viewer(sine(1), 0, 1).warp({warp:?})");
    assert!(
        open(&typed)
            .keep_all()
            .ok()
            .unwrap()
            .lines
            .concat()
            .contains("viewer moves, so only :save can store it")
    );
    open("stereo(\"rows\")").keep_all().ok().unwrap();
    let mut again = open("");
    let mut settings = |code: &str| again.evaluate(code, 0.0).ok().unwrap().lines.concat();
    let screen = settings("screen()");
    assert!(
        screen.contains("projector(0, 0.5, 3)") && screen.contains(".warp(") && !screen.contains("pattern"),
        "{screen}"
    );
    assert!(settings("stereo()").contains("rows"));
}

#[test]
fn what_a_files_cue_assigns_lasts_and_can_be_undone() {
    let mut project = project(r#"let base = 2; brush("a").width(|| base); cue("more", || { base += 5; });"#);
    project.run(r#"play("more")"#);
    project.run(r#"play("more")"#);
    assert_eq!((project.width("a"), project.run("base")), (12.0, "12".into()));
    project.session.undo().unwrap();
    assert_eq!(project.width("a"), 7.0);
    project.run(r#"play("more"); base = 3"#);
    assert_eq!(project.width("a"), 3.0);
}

#[test]
fn a_saved_console_opens_after_its_cue_is_gone() {
    let mut project = project(r#"cue("wide", || brush("a").width(9));"#);
    project.run(r#"play("wide"); brush("b").width(6)"#);
    let files = ["scene.ron", "style.rhai", "saved.rhai"].map(|name| project.folder.path().join(name));
    project.session.save(&files[2], false).unwrap();
    assert!(project.save("style.rhai", r#"play("wide")"#).is_err(), "in a written script it is a mistake");
    project.save("style.rhai", "").unwrap();
    project.session = session(&files, "");
    let warning = project.session.built.warnings[0].to_string();
    assert!(warning.contains("saved.rhai:5:1: warning: no cue named \"wide\""), "{warning}");
    assert_eq!(project.width("b"), 6.0);
}

#[test]
fn a_console_that_is_saved_while_the_script_is_broken_brings_no_demo() {
    let folder = tempfile::tempdir().unwrap();
    let [script, saved] = ["set.rhai", "saved.rhai"].map(|name| folder.path().join(name));
    fs::write(&script, r#"add("cube""#).unwrap();
    let mut broken = Session::new(Inputs { files: vec![script.clone()], code: Vec::new() });
    assert!(broken.perform(Deed::Load, 0.0).is_err() && broken.save(&saved, false).is_ok());
    fs::write(&script, r#"add("cube")"#).unwrap();
    assert_eq!(Project { session: session(&[script, saved], ""), folder }.objects(), ["cube"]);
}
