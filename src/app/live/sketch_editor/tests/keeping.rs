//! The file and the journal.

use super::*;
use crate::assets::files::{Disk, TakeFiles};

const SAMPLE: &str = include_str!("../../../../../tests/samples/sketches-1.ron");
const JOURNAL_SAMPLE: &str = include_str!("../../../../../tests/samples/sketches-1.journal");

#[test]
fn kept_sketches_come_back_exactly_and_unkept_ones_are_offered_back() {
    let mut studio = studio(r#"add("knot")"#);
    studio.draw(Detail, &[vec2(-400.0, -100.0), vec2(400.0, -100.0)]);
    let kept = studio.view().drawing.strokes;
    assert!(
        !kept.is_empty()
            && studio.session.sketching().keep().is_ok()
            && studio.restart().is_empty()
            && studio.view().drawing.strokes == kept
    );
    studio.draw(Tone, &[vec2(-400.0, 100.0), vec2(400.0, 100.0)]);
    let unkept = studio.view().drawing.strokes;
    assert!(studio.restart().contains(":recover") && studio.view().drawing.strokes == kept);
    studio.run("brush().seed(1)");
    assert!(
        studio.perform(SessionCommand::Undo).is_ok() && studio.restart().contains(":recover"),
        "the offer stands"
    );
    // Drawing on does not cost the earlier journal.
    studio.draw(Detail, &[vec2(-400.0, 200.0), vec2(400.0, 200.0)]);
    let later = studio.session.show().current_sketch.clone().unwrap();
    assert!(
        studio.recover(None).is_ok() && studio.view().drawing.strokes[..unkept.len()] == unkept
    );
    assert!(
        studio.session.show().sketches[2].sketch == later
            && studio.session.sketching().keep().is_ok(),
        "both are there"
    );
    assert_eq!(fs::read_dir(studio.folder.path()).unwrap().count(), 2);
}

#[test]
fn a_journal_that_is_cut_off_anywhere_in_its_last_stroke_gives_back_the_others() {
    let mut studio = studio(r#"add("sphere")"#);
    let mut texts = Vec::new();
    for row in 0..3 {
        studio.draw(
            Detail,
            &[vec2(0.0, 30.0 * row as f32), vec2(9.0, 30.0 * row as f32)],
        );
        texts.push(fs::read_to_string(studio.path("scene.sketches.journal")).unwrap());
    }
    assert!(
        texts[2].starts_with(&texts[1]) && texts[1].starts_with(&texts[0]),
        "strokes are appended"
    );
    for end in (texts[1].len()..texts[2].len())
        .step_by(9)
        .chain([texts[2].len() - 1, texts[2].len()])
    {
        fs::write(studio.path("scene.sketches.journal"), &texts[2][..end]).unwrap();
        assert!(studio.restart().contains(":recover") && studio.recover(None).is_ok());
        assert_eq!(studio.strokes(), if end == texts[2].len() { 3 } else { 2 });
    }
}

#[test]
fn a_brush_that_was_only_typed_comes_back_with_its_strokes() {
    let mut studio = studio(r#"add("sphere")"#);
    studio.run(r#"brush("red").like("charcoal").color("red").width(9 + sine(1)); pen("red")"#);
    studio.draw(Tone, &level_line(0.0));
    studio.key("M");
    let drawn = studio.view().drawing.strokes;
    assert!(
        studio.restart().contains(":recover")
            && studio.recover(None).is_ok_and(|it| it.warnings.is_empty())
    );
    assert!(
        studio.view().drawing.strokes == drawn
            && studio.session.sketching().keep().is_ok()
            && studio.restart().is_empty()
    );
    assert!(
        studio.view().drawing.strokes == drawn
            && studio.run(r#"sketch("tone 1")"#).lines[0].contains("mobile(true)")
    );
    fs::write(
        studio.path("scene.rhai"),
        r#"blank(); add("sphere"); brush("red").color("blue");"#,
    )
    .unwrap();
    assert!(
        studio.perform(SessionCommand::Load).is_ok()
            && studio.view().drawing.strokes[5].color == [0, 0, 255, 255],
        "a file's wins"
    );
}

#[test]
fn two_runs_on_one_scene_keep_each_others_journals() {
    let mut studio = studio(r#"add("sphere")"#);
    let mut other = session(&[studio.path("scene.rhai")], "");
    for row in 0..4 {
        studio.draw(Detail, &level_line(30.0 * row as f32));
        std::mem::swap(&mut studio.session, &mut other);
    }
    let journals = ["scene.sketches-4.journal", "scene.sketches.journal"]
        .map(|name| fs::read_to_string(studio.path(name)).unwrap());
    for journal in journals {
        let file = write(".journal", journal);
        studio.restart();
        assert!(said(studio.recover(Some(file.path()))).contains("2 strokes"));
    }
}

#[test]
fn a_failed_write_is_reported_and_loses_nothing() {
    let mut studio = studio(r#"add("sphere")"#);
    let away = tempfile::tempdir().unwrap();
    fs::rename(studio.folder.path(), away.path()).unwrap();
    let errors = studio.try_to_draw(Detail, &level_line(0.0)).err().unwrap();
    assert!(
        errors[0]
            .to_string()
            .contains("scene.sketches.journal: error: cannot write it")
            && studio.strokes() == 1
    );
    fs::rename(away.path(), studio.folder.path()).unwrap();
    studio.draw(Detail, &level_line(30.0));
    assert!(
        said(studio.recover(Some(&studio.path("scene.sketches.journal")))).contains("2 strokes")
    );
    fs::write(studio.path("scene.sketches.ron"), "someone else's").unwrap();
    assert!(
        studio.session.sketching().keep().is_err()
            && fs::read(studio.path("scene.sketches.ron")).unwrap() == b"someone else's"
    );
}

#[test]
fn the_first_format_opens_and_a_newer_or_broken_file_is_left_alone() {
    let mut studio = studio(r#"add("sphere"); add("cube").position(2.5, 0, 0)"#);
    fs::write(
        studio.path("scene.sketches.ron"),
        format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n")),
    )
    .unwrap();
    assert_eq!(
        (
            studio.restart(),
            ["red", "pencil", "lines 1", "prototype 1"].map(|brush| strokes_of(
                &studio.view(),
                brush
            )
            .len())
        ),
        (String::new(), [1, 2, 1, 1])
    );
    fs::write(studio.path("scene.sketches.journal"), JOURNAL_SAMPLE).unwrap();
    assert!(
        studio.restart().contains(":recover")
            && said(studio.recover(None)).contains("3 strokes of detail")
    );
    for (from, to, cause) in [
        (
            "version: 1,",
            "version: 2, later: true,",
            "error: these are sketches of version 2",
        ),
        ("scale: 900.0", "scale: 0.0", "must be over 0"),
        ("\"mobile\"", "\"mobil\"", "there is no setting `mobil`"),
        (
            "\"#c02020\"",
            "[1.0]",
            "in the brush \"red\", `color` cannot be",
        ),
        ("kind: Lines", "kind: Detail", "has a `line` if"),
        ("0.995, 0.8", "NaN, 0.8", "must be finite"),
        ("tone 1", "marks 1", "twice"),
    ] {
        let text = SAMPLE.replace(from, to);
        fs::write(studio.path("scene.sketches.ron"), &text).unwrap();
        let said = studio.restart();
        assert!(
            said.contains(cause)
                && studio.session.sketching().keep().is_err()
                && studio.edit(SketchEdit::Finish).is_err(),
            "{said}"
        );
        assert_eq!(
            fs::read_to_string(studio.path("scene.sketches.ron")).unwrap(),
            text
        );
    }
}

#[test]
fn strokes_follow_a_changed_model_or_are_reported_and_kept() {
    let mut studio = studio(r#"add("ball", "sphere")"#);
    studio.draw(Detail, &level_line(0.0));
    assert!(studio.run("all().subdivide(1)").warnings.is_empty() && studio.strokes() == 1);
    for (change, fault) in [
        (
            r#"object("ball").shape("cone")"#,
            "too far from 1 of its strokes",
        ),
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

#[test]
fn undoing_a_recovery_leaves_the_journal_to_be_offered_again() {
    let mut studio = studio(r#"add("sphere")"#);
    studio.draw(Detail, &level_line(0.0));
    studio.restart();
    assert!(
        studio.recover(None).is_ok()
            && studio.perform(SessionCommand::Undo).is_ok()
            && studio.strokes() == 0
    );
    assert!(
        studio.restart().contains(":recover")
            && studio.recover(None).is_ok()
            && studio.strokes() == 1
    );
    assert!(studio.session.sketching().keep().is_ok() && studio.restart().is_empty());
}

fn erase_at(studio: &mut EditorFixture, y: f32) {
    studio.draw(Erase, &[vec2(0.0, y - 8.0), vec2(0.0, y + 8.0)]);
}

#[test]
fn a_recovery_spares_what_was_kept_after_the_crash() {
    let mut studio = studio(r#"add("sphere")"#);
    [0.0, 40.0]
        .into_iter()
        .for_each(|y| studio.draw(Detail, &level_line(y)));
    assert!(studio.session.sketching().keep().is_ok());
    erase_at(&mut studio, 40.0);
    studio.draw(Detail, &level_line(80.0));
    assert!(studio.strokes() == 2 && studio.restart().contains(":recover"));
    studio.draw(Detail, &level_line(-40.0));
    assert!(
        studio.session.sketching().keep().is_ok()
            && studio.restart().contains(":recover")
            && studio.strokes() == 3
    );
    assert!(studio.recover(None).is_ok());
    let rows: std::collections::BTreeSet<i32> = studio
        .ink("b")
        .iter()
        .map(|it| (it.y / 40.0).round() as i32)
        .collect();
    assert_eq!(
        (Vec::from_iter(rows), studio.strokes()),
        (vec![-1, 0, 2], 3)
    );
}

/// As `restore` does it, for a run that found no sketches and drew these lines.
fn restore(studio: &mut EditorFixture, rows: &[f32]) -> Option<String> {
    let script = studio.path("scene.rhai");
    let texts = [(
        script.display().to_string(),
        fs::read_to_string(&script).unwrap(),
    )];
    studio.session = Session::new(Inputs {
        files: vec![script],
        code: Vec::new(),
    });
    studio.session.document.file_system = Arc::new(TakeFiles {
        texts: texts.into(),
        folder: PathBuf::new(),
    });
    assert!(studio.session.start().is_ok());
    for &y in rows {
        studio.draw(Detail, &level_line(y));
    }
    studio.session.document.file_system = Arc::new(Disk);
    studio.session.sketching().resume()
}

#[test]
fn a_restored_run_takes_its_own_journal_and_file_back() {
    let mut studio = studio(r#"add("sphere")"#);
    studio.draw(Detail, &level_line(0.0));
    assert!(studio.session.sketching().keep().is_ok());
    assert!(restore(&mut studio, &[0.0]).is_none() && !studio.session.sketching().has_unkept());
    studio.draw(Detail, &level_line(40.0));
    assert!(
        restore(&mut studio, &[0.0]).is_some(),
        "the journal has a stroke more"
    );
    assert!(
        restore(&mut studio, &[0.0, 40.0]).is_none() && studio.session.sketching().keep().is_ok()
    );
    assert!(studio.restart().is_empty() && studio.strokes() == 2);
}

#[test]
fn a_restored_run_does_not_replace_what_a_later_one_kept() {
    let mut studio = studio(r#"add("sphere")"#);
    studio.draw(Detail, &level_line(40.0));
    assert!(studio.session.sketching().keep().is_ok());
    restore(&mut studio, &[0.0]);
    assert!(said(studio.session.sketching().keep()).contains(":recover"));
    assert!(
        studio
            .recover(Some(&studio.path("scene.sketches.ron")))
            .is_ok()
    );
    assert!(
        studio.session.sketching().keep().is_ok()
            && studio.restart().is_empty()
            && studio.strokes() == 2
    );
}

#[test]
fn renaming_a_sketch_leaves_unsaved_only_the_inputs_that_name_it() {
    let mut studio = studio(r#"add("sphere")"#);
    studio.draw(Detail, &level_line(0.0));
    studio.run(r#"brush("b").width(5)"#);
    studio.run(r#"sketch("marks 1").weight(2)"#);
    let script = studio.path("saved.rhai");
    studio.session.save(&script, false).unwrap();
    assert_eq!(studio.session.unsaved_inputs(), 0);

    let rename = SketchEdit::Rename("smile".into());
    assert!(studio.edit(rename).is_ok());
    assert_eq!(studio.session.unsaved_inputs(), 1);
}

#[test]
fn kept_sketches_load_with_their_file_wherever_it_is_on_the_command_line() {
    let mut studio = studio(r#"add("knot")"#);
    studio.draw(Detail, &[vec2(-400.0, -100.0), vec2(400.0, -100.0)]);
    studio.session.sketching().keep().unwrap();
    fs::write(studio.path("style.rhai"), "brush().seed(2);").unwrap();
    let files = [studio.path("style.rhai"), studio.path("scene.rhai")];
    assert_eq!(crate::testing::session(&files, "").show().sketches.len(), 1);
}
