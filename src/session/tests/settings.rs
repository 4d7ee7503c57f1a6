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
