//! What scripts can say, and what becomes of their mistakes.

use super::*;

#[test]
fn closures_outlast_their_inputs_wherever_they_are_kept() {
    let mut project = project("");
    project
        .run("let kept = #{ list: [] }; let twice = || { let inner = |x| 2 * x; inner.call(4) };");
    project.run("kept.list.push(|| 7)");
    project.run("brush(\"a\").width(|| { let inner = || 5; inner.call() })");
    project.run("cue(\"c\", || brush(\"d\").width(|| 9))");
    project.run("brush(\"b\").width(kept.list[0]); brush(\"c\").width(twice); play(\"c\")");
    assert_eq!(
        ["a", "b", "c", "d"].map(|name| project.width(name)),
        [5.0, 7.0, 8.0, 9.0]
    );
    project.run("kept.list.push(|| nothing())");
    assert!(project.fails("kept.list[1].call()").contains("<input 6>"));
}

#[test]
fn redefinitions_spare_what_can_still_be_called() {
    let mut project = project("");
    project.run("fn first() { 0 }");
    project.run("fn f() { || 7 } let kept = [f()];");
    project.run("fn f() { 1 } fn broken() { nothing() }");
    project.run("fn f() { 2 } fn f(x) { 2 * x }");
    project.run("fn f() { 3 } cue(\"c\", || brush(\"b\").width(9));");
    project.run("fn f() { 4 } brush(\"a\").width(|| f());");
    for number in 10..=40 {
        project.run(&format!("fn f() {{ {number} }}"));
    }
    assert_eq!(project.run("[f(), f(3), kept[0].call()]"), "[40, 6, 7]");
    assert!(project.fails("broken()").contains("<input 3>"));
    project.run("play(\"c\")");
    assert_eq!(["a", "b"].map(|name| project.width(name)), [4.0, 9.0]);

    for number in (10..=40).rev() {
        text(project.session.document.undo()).unwrap();
        assert_eq!(project.run("f()"), number.to_string());
    }
}

#[test]
fn undo_frees_the_show_and_the_model_that_it_takes_back() {
    let mut project = project("");
    project.run("add(\"torus\").grid(4, 1, 4)");
    let show = project.session.show();
    let mut instances = show.scene.instances.iter();
    let torus = instances.find(|instance| &*instance.name == "torus");
    let weak_model = Arc::downgrade(&torus.unwrap().model);
    let weak_show = Arc::downgrade(&show);
    drop(show);
    text(project.session.perform(SessionCommand::Approve, 0.0)).unwrap();
    text(project.session.perform(SessionCommand::Undo, 0.0)).unwrap();
    assert_eq!(weak_show.strong_count(), 0);
    assert_eq!(weak_model.strong_count(), 0);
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
    assert_eq!(
        text(project.session.evaluate("2 * time + beat", 1.5)).unwrap(),
        "6.0"
    );
}

#[test]
fn signals_and_closures_follow_time_and_size() {
    let mut project = project("fn double(x) { 2 * x } let wave = sine(0.25);");
    for (value, expected) in [
        ("4 + sine(0.25)", 5.0),
        ("|| if time > 0.5 { 8 } else { 4 }", 8.0),
        ("|size| double(size) + beat", 8.0),
        (
            "|| if wave > 0.9 && type_of(wave) == \"f64\" { 7 } else { 1 }",
            7.0,
        ),
        ("-time", 0.0),
        ("|| 0.0 / 0.0", 2.0),
    ] {
        project.run(&format!("brush(\"a\").width({value})"));
        assert_eq!(project.brush_at("a", 1.0, 3.0).0.width, expected, "{value}");
    }
    project.run(r#"brush("a").color(|| if time > 1 { "red" } else { "blue" })"#);
    assert_eq!(
        project.brush_at("a", 2.0, 1.0).0.color.bytes(),
        [255, 0, 0, 255]
    );
}

#[test]
fn variables_functions_and_imports_last_and_a_failure_changes_nothing() {
    let mut project = project("let base = 1; const FIXED = 2;");
    fs::write(
        project.folder.path().join("kit.rhai"),
        "private fn three() { 3 } fn wide() { || three() + time } export const FOUR = 4;",
    )
    .unwrap();
    project.run(&format!(
        "import {:?} as kit;",
        project.folder.path().join("kit")
    ));
    project.run("let w = 3; fn plus(x) { x + 1 }");
    project.run(r#"brush("a").width(|| plus(w)); brush("b").width(kit::wide())"#);
    project.run("w = kit::FOUR + base + FIXED");
    assert_eq!((project.width("a"), project.width("b")), (8.0, 3.0));
    project.fails(r#"w = 50; brush("b").width(1); nothing()"#);
    project.fails("FIXED = 3");
    assert_eq!(
        (project.run("w"), project.width("a"), project.width("b")),
        ("7".into(), 8.0, 3.0)
    );
    project.session.perform(SessionCommand::Undo, 0.0).unwrap();
    assert_eq!(project.width("a"), 4.0);
    project.session.perform(SessionCommand::Redo, 0.0).unwrap();
    project.save("style.rhai", "let base = 10;").unwrap();
    assert_eq!(project.run("w + base"), "17");
}

#[test]
fn mistakes_name_their_place_and_cause() {
    let mut project = project("");
    for (code, expected) in [
        (
            "brush().widht(2)",
            ":1:9: error: there is no setting `widht`",
        ),
        ("brsh()", "did you mean `brush`"),
        (
            "1;\nall().silhouette(\"inc\")",
            ":2:18: error: no brush is named \"inc\"",
        ),
        ("object(\"bx\").spin(1)", "did you mean `box`"),
        ("brush().spacing(1)", "`spacing` is a setting of: hatching"),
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
        (
            "brush().width(|| { paper(false); 1 })",
            "cannot change settings",
        ),
        ("fn f() {\n 1 / 0 }\nf()", ":2:4: error: division by zero"),
        (
            "load(\"nowhere.obj\")",
            ":1:1: error: nowhere.obj: cannot read it",
        ),
        (
            "add(\"sphere\").subdivide(6)",
            ":1:15: error: sphere: subdivide(6) would give",
        ),
    ] {
        let message = project.fails(code);
        assert!(message.contains(expected), "{code}: {message}");
    }
    let report = project.session.evaluate(r#"brush("lonely")"#, 0.0).unwrap();
    assert!(
        report.warnings[0]
            .to_string()
            .contains("warning: nothing uses brush(\"lonely\")")
    );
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
    std::thread::Builder::new()
        .stack_size(crate::script::STACK_BYTES)
        .spawn(check)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn a_closure_that_fails_later_keeps_its_last_value() {
    let mut project =
        project("brush(\"a\").width(|| {\n if time > 2 { throw \"late\" } 5 + time });");
    assert_eq!(project.brush_at("a", 1.0, 1.0).0.width, 6.0);
    let (brush, faults) = project.brush_at("a", 3.0, 1.0);
    assert_eq!(brush.width, 6.0);
    assert!(
        faults[0]
            .to_string()
            .contains("style.rhai:2:16: error: late"),
        "{}",
        faults[0]
    );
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
fn what_a_files_cue_assigns_lasts_and_can_be_undone() {
    let mut project =
        project(r#"let base = 2; brush("a").width(|| base); cue("more", || { base += 5; });"#);
    project.run(r#"play("more")"#);
    project.run(r#"play("more")"#);
    assert_eq!(
        (project.width("a"), project.run("base")),
        (12.0, "12".into())
    );
    project.session.perform(SessionCommand::Undo, 0.0).unwrap();
    assert_eq!(project.width("a"), 7.0);
    project.run(r#"play("more"); base = 3"#);
    assert_eq!(project.width("a"), 3.0);
}
