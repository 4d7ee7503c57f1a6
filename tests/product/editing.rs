//! The console's editor, in tmux.

use std::fs;

use crate::rig::Rig;
use crate::stage::{BLUE, LIME, RED};

const SET: &str = r#"blank(); background("red");

add("box", "cube").crease("ink");

brush("ink").width(12);

object("box").twist(200);
background("blue");
"#;

fn rig_in_editor() -> Rig {
    let rig = Rig::new();
    rig.save_by_rename("set.rhai", SET);
    rig.start(&[], &["set.rhai"]);
    rig.wait_for_background(BLUE);
    rig.key("BTab");
    rig.wait_for_text("twist(200)");
    rig
}

/// Puts the cursor at the start of `text`.
fn find(rig: &Rig, text: &str) {
    rig.key("C-f");
    rig.type_text(text);
    rig.key("Right");
    rig.key("Left");
}

fn wait_for_setting(rig: &Rig, selection: &str, call: &str) {
    rig.wait_until(call, || rig.send(selection).contains(call));
}

fn saved_set(rig: &Rig) -> String {
    fs::read_to_string(rig.path("set.rhai")).unwrap()
}

/// The picture once the patterns of the lines have been laid afresh.
fn still_picture(rig: &Rig) -> Vec<[u8; 3]> {
    rig.wait_for_frames(5);
    rig.send(":pause");
    rig.wait_until("rest", || rig.send(":status").contains("at rest"));
    rig.pixels()
}

#[test]
fn a_set_is_edited_run_muted_nudged_and_saved_and_then_opens_to_the_same_picture() {
    let rig = rig_in_editor();
    find(&rig, "object(");
    rig.key("End");
    rig.key("C-u");
    rig.paste("object(\"box\").rotation(20, 30, 0);");
    assert!(rig.send("object(\"box\")").contains("twist(200)"));
    rig.key("C-r");
    wait_for_setting(&rig, "object(\"box\")", "rotation(20, 30, 0)");
    assert!(!rig.send("object(\"box\")").contains("twist(200)"));

    rig.key("C-d");
    rig.wait_for_background(RED);
    rig.key("C-d");
    rig.wait_for_background(BLUE);
    rig.key("C-d");
    rig.wait_for_background(RED);

    find(&rig, "12");
    for key in ["M-Up", "M-Up", "M-Down", "M-S-Up"] {
        rig.key(key);
    }
    wait_for_setting(&rig, "brush(\"ink\")", "width(23)");
    assert_eq!(saved_set(&rig), SET);

    rig.key("C-s");
    rig.wait_until("the save", || saved_set(&rig) != SET);
    let expected = SET.replace("12", "23").replace(
        "object(\"box\").twist(200);\n",
        "//~ object(\"box\").rotation(20, 30, 0);\n//~ ",
    );
    assert_eq!(saved_set(&rig), expected);
    let played = still_picture(&rig);
    rig.send(":quit");

    rig.reopen(&["set.rhai", "--size", "320x240", "--min-fps", "0"]);
    rig.wait_for_background(RED);
    let opened = still_picture(&rig);
    // A line's wiggle depends on the line's past, so a few pixels at its edges may differ.
    let is_ink = |pixel: &[u8; 3]| pixel[0] < 128;
    let ink = played.iter().filter(|pixel| is_ink(pixel)).count();
    let differing = played
        .iter()
        .zip(&opened)
        .filter(|(a, b)| is_ink(a) != is_ink(b))
        .count();
    assert!(ink > 1000 && differing * 8 < ink, "{differing} of {ink}");
}

#[test]
fn a_nudge_leaves_what_was_typed_and_running_the_block_takes_it_back() {
    let rig = rig_in_editor();
    rig.send("background(\"lime\")");
    find(&rig, "200");
    rig.key("M-Up");
    wait_for_setting(&rig, "object(\"box\")", "twist(201)");
    rig.wait_for_frames(5);
    rig.wait_for_background(LIME);
    rig.key("C-r");
    rig.wait_for_background(BLUE);
}

#[test]
fn a_mistake_is_shown_in_place_and_the_picture_stays() {
    let rig = rig_in_editor();
    find(&rig, "width");
    rig.type_text("x");
    rig.key("C-r");
    rig.wait_for_text("xwidth`");
    rig.wait_for_background(BLUE);
    rig.key("C-z");
    rig.key("C-r");
    rig.wait_until("no error", || !rig.screen().contains("xwidth"));
}

#[test]
fn an_outside_edit_is_followed_and_a_conflict_loses_neither_version() {
    let rig = rig_in_editor();
    let outside = SET.replace("blue", "lime");
    rig.save_by_rename("set.rhai", &outside);
    rig.wait_for_background(LIME);
    rig.wait_for_text("background(\"lime\")");

    rig.type_text("/* mine */ ");
    rig.wait_for_text("mine");
    rig.save_by_rename("set.rhai", SET);
    rig.wait_for_background(BLUE);
    rig.key("C-s");
    rig.wait_for_background(LIME);
    assert_eq!(saved_set(&rig), format!("/* mine */ {outside}"));
    let files = fs::read_dir(rig.path("")).unwrap().flatten();
    let mut copies = files.filter(|file| file.file_name().to_string_lossy().contains("edited"));
    assert_eq!(
        fs::read_to_string(copies.next().unwrap().path()).unwrap(),
        SET
    );
}

#[test]
fn unsaved_edits_come_back_in_the_next_run() {
    let rig = rig_in_editor();
    rig.type_text("/* mine */ ");
    rig.wait_for_text("mine");
    rig.send(":quit");
    rig.reopen(&["set.rhai", "--size", "320x240"]);
    rig.wait_for_background(BLUE);
    rig.key("BTab");
    rig.wait_for_text("/* mine */ blank()");
    assert_eq!(saved_set(&rig), SET);
}

#[test]
fn a_nudge_in_the_browser_is_written_back_to_its_line() {
    let rig = rig_in_editor();
    rig.key("F4");
    rig.type_text("ink width");
    rig.key("Right");
    rig.wait_until("a nudge", || {
        !rig.send("brush(\"ink\")").contains("width(12)")
    });
    rig.wait_for_frames(3);
    rig.key("C-s");
    rig.wait_for_text("wrote it to set.rhai:5");
    let saved = saved_set(&rig);
    let call = saved
        .lines()
        .nth(4)
        .unwrap()
        .trim_start_matches("brush(\"ink\").");
    assert!(
        rig.send("brush(\"ink\")")
            .contains(call.trim_end_matches(';')),
        "{saved}"
    );
    assert_eq!(saved.replace(call, "width(12);"), SET);
}

#[test]
fn send_with_a_block_name_replaces_the_last_code_of_that_name() {
    let rig = rig_in_editor();
    let send = |code: &str| rig.inkloop(&["send", "--block", "my sky", code]);
    send("background(\"lime\")").ok();
    rig.wait_for_background(LIME);
    let refused = send("\n\nnothing()");
    assert!(
        refused.status == 1 && refused.err.contains("<block my sky>:3:1"),
        "{}",
        refused.err
    );
    send("").ok();
    rig.wait_for_background(BLUE);
}

#[test]
fn the_palette_finds_a_command_and_the_history_an_input() {
    let rig = rig_in_editor();
    rig.key("F12");
    rig.enter("background(\"lime\")");
    rig.wait_for_background(LIME);
    rig.key("C-p");
    rig.enter(":undo");
    rig.wait_for_background(BLUE);
    rig.key("C-r");
    rig.enter("lime");
    rig.key("Enter");
    rig.wait_for_background(LIME);
    rig.enter(":help");
    rig.wait_for_text("A call selects something");
    rig.wait_for_text("watercolour");
}
