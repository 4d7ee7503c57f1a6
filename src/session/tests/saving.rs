//! What `:save` and `:keep` write, and how that opens again.

use super::*;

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
    project.session.perform(SessionCommand::Undo, 0.0).unwrap();
    project
        .save(
            "style.rhai",
            r#"brush("a").width(2).wiggle(3); let given = 4;"#,
        )
        .unwrap();
    let [scene, style, saved] =
        ["scene.ron", "style.rhai", "saved.rhai"].map(|name| project.folder.path().join(name));
    assert!(
        project.session.save(&style, true).is_err() && project.session.save(&scene, false).is_err()
    );
    project.session.save(&saved, false).unwrap();
    let restored = Project {
        session: session(&[scene, style, saved], ""),
        folder: tempfile::tempdir().unwrap(),
    };
    let described = |project: &Project| {
        let nodes = project
            .session
            .document
            .show()
            .look
            .defined()
            .filter(|node| **node != LookNode::named(Group::Brush, "b"));
        nodes
            .map(|node| console::describe_node(node, &project.session.show().look))
            .collect::<Vec<_>>()
    };
    assert_eq!(described(&restored), described(&project));
    let brush = restored.brush_at("b", 0.0, 1.0).0;
    assert_eq!((brush.taper, brush.wiggle, brush.width), (3.0, 3.0, 9.0));
    assert_eq!(brush, project.brush_at("b", 0.0, 1.0).0);
}

#[test]
fn keep_stores_the_screen_beside_the_first_file_without_its_aids() {
    let folder = tempfile::tempdir().unwrap();
    let (script, warp) = (
        folder.path().join("show.rhai"),
        folder.path().join("a \"b\".data"),
    );
    fs::write(&script, "screen(\"concave\").projector(0, 0, 2)").unwrap();
    fs::write(
        &warp,
        "1\n2 2\n-1 -1 0 0 1\n1 -1 1 0 1\n-1 1 0 1 1\n1 1 1 1 1",
    )
    .unwrap();
    let open = |code: &str| session(std::slice::from_ref(&script), code);
    let typed = format!(
        "screen().projector(0, 0.5, 3).pattern(\"grid\").viewer(sine(1), 0, 1).warp({warp:?})"
    );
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
        screen.contains("projector(0, 0.5, 3)")
            && screen.contains(".warp(")
            && !screen.contains("pattern"),
        "{screen}"
    );
    assert!(settings("stereo()").contains("rows"));
}

#[test]
fn a_saved_console_opens_after_its_cue_is_gone() {
    let mut project = project(r#"cue("wide", || brush("a").width(9));"#);
    project.run(r#"play("wide"); brush("b").width(6)"#);
    let files =
        ["scene.ron", "style.rhai", "saved.rhai"].map(|name| project.folder.path().join(name));
    project.session.save(&files[2], false).unwrap();
    assert!(
        project.save("style.rhai", r#"play("wide")"#).is_err(),
        "in a written script it is a mistake"
    );
    project.save("style.rhai", "").unwrap();
    project.session = session(&files, "");
    let warning = project.session.document.warnings()[0].to_string();
    assert!(
        warning.contains("saved.rhai:5:1: warning: no cue named \"wide\""),
        "{warning}"
    );
    assert_eq!(project.width("b"), 6.0);
}

#[test]
fn a_console_that_is_saved_while_the_script_is_broken_brings_no_demo() {
    let folder = tempfile::tempdir().unwrap();
    let [script, saved] = ["set.rhai", "saved.rhai"].map(|name| folder.path().join(name));
    fs::write(&script, r#"add("cube""#).unwrap();
    let mut broken = Session::new(Inputs {
        files: vec![script.clone()],
        code: Vec::new(),
    });
    assert!(
        broken.perform(SessionCommand::Load, 0.0).is_err() && broken.save(&saved, false).is_ok()
    );
    fs::write(&script, r#"add("cube")"#).unwrap();
    assert_eq!(
        Project {
            session: session(&[script, saved], ""),
            folder
        }
        .objects(),
        ["cube"]
    );
}

#[test]
fn keep_puts_a_set_up_that_was_edited_by_hand_aside() {
    let mut project = project("");
    let [kept, copy] = ["scene.screen.ron", "scene.screen.ron.edited"]
        .map(|name| project.folder.path().join(name));
    for code in [
        "stereo(\"rows\")",
        "screen(\"concave\").projector(0, 0.1, 2.6)",
        "stereo().separation(0.07)",
    ] {
        project.run(code);
        project.session.keep_all().ok().unwrap();
    }
    assert!(!copy.exists());
    let edited = fs::read_to_string(&kept).unwrap() + "// measured in the hall\n";
    fs::write(&kept, &edited).unwrap();
    assert!(
        text(project.session.keep_all())
            .unwrap()
            .contains("scene.screen.ron.edited")
    );
    assert_eq!(fs::read_to_string(copy).unwrap(), edited);
}

#[test]
fn what_is_typed_before_late_start_up_code_is_still_unsaved() {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("set.rhai");
    fs::write(&script, r#"add("cube""#).unwrap();
    let mut session = Session::new(Inputs {
        files: vec![script.clone()],
        code: vec!["brush().width(3)".into()],
    });
    assert!(
        session.perform(SessionCommand::Load, 0.0).is_err()
            && session.evaluate("brush().wiggle(2)", 0.0).is_ok()
    );
    fs::write(&script, r#"add("cube")"#).unwrap();
    assert!(session.perform(SessionCommand::Load, 0.0).is_ok());
    assert_eq!(
        (
            session.document.console().inputs.len(),
            session.unsaved_inputs()
        ),
        (2, 1)
    );
}
