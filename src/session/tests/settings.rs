//! Which setting wins, among layers, selectors, presets and the demo.

use super::*;

#[test]
fn the_highest_layer_wins_and_then_the_most_specific_selector() {
    let mut project = project(
        r#"brush("own").width(3); brush("heir").like("own"); brush("plain"); brush().width(5);"#,
    );
    assert_eq!(
        ["own", "heir", "plain", "ink"].map(|name| project.width(name)),
        [3.0, 3.0, 5.0, 5.0]
    );
    project.run(r#"brush("own").width(4)"#);
    assert_eq!(project.width("heir"), 4.0);
    project.run("brush().width(8)");
    assert_eq!(
        ["own", "heir", "plain", "ink"].map(|name| project.width(name)),
        [4.0, 4.0, 8.0, 8.0]
    );
    project.run(r#"brush().reset(); brush("own").reset("width")"#);
    assert_eq!(["own", "plain"].map(|name| project.width(name)), [3.0, 5.0]);
}

#[test]
fn every_brush_can_be_made_like_a_preset() {
    let mut project = project(r#"brush("plain")"#);
    project.run(r#"brush().like("pencil")"#);
    assert_eq!(
        ["plain", "ink", "pencil"].map(|name| project.width(name)),
        [2.8; 3]
    );
    assert!(
        project
            .fails(r#"brush("a").like("b"); brush("b").like("a")"#)
            .contains("like itself")
    );
}

#[test]
fn a_console_setting_survives_reloads_until_the_file_changes_that_setting() {
    let mut project = project(r#"brush("a").width(|size| size + 1);"#);
    project.run(r#"brush("a").width(9)"#);
    project
        .save(
            "style.rhai",
            "\n\nbrush(\"a\").wiggle(2).width(|size|  size + 1);",
        )
        .unwrap();
    assert_eq!(project.width("a"), 9.0);
    project
        .save("style.rhai", r#"brush("a").width(|size| size + 2);"#)
        .unwrap();
    assert_eq!(
        (project.width("a"), project.brush_at("a", 0.0, 1.0).0.wiggle),
        (3.0, 0.0)
    );
    project.save("style.rhai", "").unwrap();
    assert_eq!(project.width("a"), 9.0);
    project
        .save("style.rhai", r#"brush("a").width(5);"#)
        .unwrap();
    project.run(r#"brush("a").width(9)"#);
    assert_eq!(project.width("a"), 9.0);
}

#[test]
fn the_demos_framing_goes_with_its_objects() {
    let fov = |code: &str| {
        session(&[], code)
            .show()
            .look
            .setting(&LookNode::defaults(Group::Camera).key("fov"))
            .value
            .to_string()
    };
    assert_eq!(
        [fov(r#"add("knot")"#), fov(r#"all().remove(); add("knot")"#)],
        ["22", "35"]
    );
}

#[test]
fn objects_come_and_go_and_keep_their_opening_view() {
    let mut project = project("camera().distance(4)");
    let opening = project.session.show().scene.objects[0].opening;
    project.save("style.rhai", "camera().distance(8)").unwrap();
    project.run(r#"add("ball", "sphere").position(3, 0, 0)"#);
    assert_eq!(
        (
            project.objects(),
            project.session.show().scene.objects[1].opening
        ),
        (vec!["ball".into(), "box".into()], opening)
    );
    project.run(r#"all().remove(); add("knot")"#);
    assert_eq!(project.objects(), ["knot"]);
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
    assert!(
        project
            .fails(r#"preset("watercolor")"#)
            .contains("did you mean `watercolour`")
    );
    for (code, cause) in [
        (
            "offsets([0, 1], [40, 2])",
            "point 2 is [40.0, 2.0], but `along` counts repeats",
        ),
        ("offsets([0, 1])", "at least two points"),
        ("offsets(|| 1)", "must take one argument"),
        ("pressure(1, 1, 1, 1, 1, 1, 1, 1, 1)", "must go in one list"),
        ("pressure(1, -2)", "cannot be -2"),
        (r#"texture("brsitle")"#, "did you mean `bristle`"),
        (
            r#"modifiers("nib", "nob")"#,
            r#"no modifier is named "nob""#,
        ),
    ] {
        let message = project.fails(&format!("brush().{code}"));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn changing_a_brush_that_draws_nothing_gives_a_warning() {
    let mut project = project(r#"brush("outline").like("pencil"); all().silhouette("outline");"#);
    let mut warnings_of = |code: &str| {
        let report = project.session.evaluate(code, 0.0).unwrap();
        Vec::from_iter(report.warnings.iter().map(Diagnostic::summary))
    };
    assert!(warnings_of(r#"brush("outline").width(9)"#).is_empty());
    assert!(warnings_of(r#"brush("pencil").alpha(0.5)"#).is_empty());
    assert!(warnings_of(r#"preset("charcoal")"#).is_empty());
    assert!(warnings_of(r#"brush("charcoal").width(9)"#).is_empty());
    let warnings = warnings_of(r#"brush("outline").width(8)"#);
    assert!(
        warnings[0].contains(r#"nothing is drawn with brush("outline")"#),
        "{warnings:?}"
    );
    // Each of the two brushes gets one warning.
    let warnings = warnings_of(r#"brush("novel").width(2); brush("outline").width(7)"#);
    assert_eq!(warnings.len(), 2, "{warnings:?}");
    assert!(warnings[0].contains(r#"nothing uses brush("novel")"#));
    assert!(warnings[1].contains(r#"nothing is drawn with brush("outline")"#));
    // A later change to the unused brush does not go without a word either.
    let warnings = warnings_of(r#"brush("novel").width(3)"#);
    assert_eq!(warnings.len(), 1, "{warnings:?}");
    assert!(warnings[0].contains(r#"nothing is drawn with brush("novel")"#));
}

#[test]
fn a_brush_that_a_later_style_has_replaced_is_no_mistake() {
    let project = project(r#"brush("fine"); object("box").crease("fine"); preset("pencil");"#);
    assert!(project.session.document.warnings().is_empty());
}

#[test]
fn the_harbour_replaces_the_objects_and_can_be_undone() {
    let from_file = session(&["scenes/harbour.rhai".into()], "");
    let object_count = from_file.show().scene.objects.len();
    let mut project = project("");
    for _ in 0..2 {
        let report = project.session.evaluate(r#"demo("harbour")"#, 0.0).unwrap();
        assert!(report.warnings.is_empty(), "{}", report.warnings[0]);
        assert_eq!(project.objects().len(), object_count);
    }
    for _ in 0..2 {
        project.session.perform(SessionCommand::Undo, 0.0).unwrap();
    }
    assert_eq!(project.objects(), ["box"]);
    assert!(
        project
            .fails(r#"demo("harbor")"#)
            .contains("did you mean `harbour`")
    );
}

#[test]
fn the_lines_that_the_readme_suggests_give_no_warning() {
    let readme = include_str!("../../../README.md");
    let (_, rest) = readme.split_once("```rhai\n").unwrap();
    let (lines, _) = rest.split_once("```").unwrap();
    assert!(lines.contains("harbour"), "{lines}");
    let mut session = session(&[], "");
    for line in lines.lines() {
        let report = session.evaluate(line, 0.0).unwrap();
        assert!(report.warnings.is_empty(), "{line}: {}", report.warnings[0]);
    }
}
