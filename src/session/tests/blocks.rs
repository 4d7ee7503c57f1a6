//! Named blocks, and inputs that continue the last one.

use super::*;

impl Project {
    fn block(&mut self, name: &str, code: &str) -> Result<String, String> {
        let command = SessionCommand::Block {
            name: name.into(),
            code: code.into(),
        };
        text(self.session.perform(command, 0.0))
    }

    /// A new session on the same files and the saved console.
    fn saved_and_opened(&mut self) -> Project {
        let files =
            ["scene.ron", "style.rhai", "saved.rhai"].map(|name| self.folder.path().join(name));
        self.session.save(&files[2], true).unwrap();
        Project {
            session: session(&files, ""),
            folder: tempfile::tempdir().unwrap(),
        }
    }
}

#[test]
fn what_is_taken_out_of_a_block_is_gone_and_undo_brings_it_back() {
    let mut project = project(r#"brush("a").width(2);"#);
    project
        .block(
            "b",
            r#"brush("a").width(9); for i in 0..3 { add(`c${i}`, "cone"); }"#,
        )
        .unwrap();
    project.run(r#"brush("later").width(5)"#);
    project
        .block("b", r#"for i in 0..1 { add(`c${i}`, "cone"); }"#)
        .unwrap();
    for project in [&project.saved_and_opened(), &project] {
        assert_eq!(project.objects(), ["box", "c0"]);
        assert_eq!((project.width("a"), project.width("later")), (2.0, 5.0));
    }

    project.session.perform(SessionCommand::Undo, 0.0).unwrap();
    assert_eq!((project.objects().len(), project.width("a")), (4, 9.0));
    project.block("b", "").unwrap();
    assert_eq!(project.objects(), ["box"]);
}

#[test]
fn a_block_that_fails_leaves_its_last_run_in_place() {
    let mut project = project("");
    project.block("b", r#"brush("a").width(9)"#).unwrap();
    let error = project.block("b", "\nbrush(\"a\").widht(3)").unwrap_err();
    assert!(error.starts_with("<block b>:2:"), "{error}");
    assert_eq!(project.width("a"), 9.0);
}

#[test]
fn a_block_outranks_older_inputs_and_feeds_later_blocks() {
    let mut project = project("");
    project
        .block("first", r#"let w = 3; brush("a").width(4)"#)
        .unwrap();
    project.block("second", r#"brush("b").width(w)"#).unwrap();
    project.run(r#"brush("a").width(7)"#);
    for _ in 0..2 {
        project
            .block("first", r#"let w = 6; brush("a").width(5)"#)
            .unwrap();
    }
    for project in [&project.saved_and_opened(), &project] {
        assert_eq!((project.width("a"), project.width("b")), (5.0, 6.0));
    }
    project.block("first", "let w = 6;").unwrap();
    assert_eq!(project.width("a"), 7.0);
}

#[test]
fn an_input_that_starts_with_a_dot_continues_the_last_one() {
    let mut project = project("");
    project.run(r#"brush("a").width(3);"#);
    for line in [".wiggle(2)", "  .width(8)"] {
        project.run(&project.session.continued(line));
    }
    for project in [&project.saved_and_opened(), &project] {
        let brush = project.brush_at("a", 0.0, 1.0).0;
        assert_eq!((brush.width, brush.wiggle), (8.0, 2.0));
    }
}
