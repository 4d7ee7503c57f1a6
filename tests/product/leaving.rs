//! However a live run ends, what the user typed and recorded is still there.

use std::fs;

use rustix::process::Signal;

use crate::outputs::wrap_ffmpeg;
use crate::rig::Rig;
use crate::stage::{BLUE, LIME, RED, STYLE, rig_with};

/// Starts `inkloop restore` in a new terminal, once the last run has gone.
fn restore(rig: &Rig) {
    rig.reopen(&["restore", "--size", "320x240", "--min-fps", "0"]);
}

#[test]
fn ctrl_c_clears_the_line_and_leaves_only_when_pressed_twice_on_an_empty_one() {
    let rig = rig_with("", &[]);
    rig.type_text("background(\"bl");
    rig.key("C-c");
    rig.key("C-c");
    rig.wait_for_text("Press Ctrl+C again");
    rig.enter("background(\"lime\")");
    rig.wait_for_background(LIME);
    rig.key("C-c");
    rig.wait_for_text("Press Ctrl+C again");
    rig.assert_moving_on(LIME);
    rig.key("C-c");
    rig.assert_ends_cleanly(0);
    assert!(
        fs::read_to_string(rig.path("inkloop/history"))
            .unwrap()
            .contains("\"bl\"")
    );
}

#[test]
fn every_way_of_leaving_keeps_unsaved_inputs_and_says_how_to_get_them_back() {
    let endings: [fn(&Rig); 4] = [
        |rig| rig.enter(":quit"),
        |rig| (0..2).for_each(|_| rig.key("C-c")),
        Rig::close_window,
        Rig::terminate,
    ];
    let rig = rig_with("", &[]);
    rig.send("let n = 0; background(\"lime\")");
    for (round, end) in (1..).zip(endings) {
        rig.send("n += 1");
        end(&rig);
        rig.assert_ends_cleanly(0);
        assert!(
            rig.screen().contains("`inkloop restore` brings it back"),
            "{}",
            rig.screen()
        );
        restore(&rig);
        rig.wait_for_background(LIME);
        assert_eq!(rig.send("n"), round.to_string());
    }
    // The save has not run yet when the quit comes.
    rig.type_text(":save all\r:quit\r");
    rig.assert_ends_cleanly(0);
    assert!(
        fs::read_to_string(rig.path("all.rhai"))
            .unwrap()
            .contains("n += 1")
    );
    assert!(rig.inkloop(&["restore"]).err.contains("nothing to restore"));
}

#[test]
fn a_hang_up_without_a_window_keeps_the_inputs_and_the_half_typed_line() {
    let rig = Rig::new();
    rig.start(&["DISPLAY="], &[]);
    rig.enter("let n = 6 * 7; n");
    rig.wait_for_text("42");
    rig.type_text("half typed");
    rig.wait_for_text("half typed");
    rig.signal(Signal::HUP);
    rig.assert_ends_cleanly(0);
    assert!(
        fs::read_to_string(rig.path("inkloop/history"))
            .unwrap()
            .contains("half typed")
    );
    restore(&rig);
    rig.window();
    assert_eq!(rig.send("n"), "42");
}

#[test]
fn restore_comes_back_without_the_input_that_took_the_program_down() {
    let rig = rig_with("", &[]);
    rig.send("background(\"lime\")");
    rig.send("background(\"blue\") // the culprit");
    rig.wait_for_background(BLUE);
    // This is how the program ends when it runs out of memory.
    rig.signal(Signal::ABORT);
    rig.assert_gives_terminal_back(134);
    rig.wait_for_text("`inkloop restore` brings it back");
    restore(&rig);
    rig.wait_for_background(LIME);
    rig.wait_for_text("// the culprit");
    rig.send(":undo");
    rig.wait_for_background(RED);
}

#[test]
fn restore_does_not_read_a_save_again_that_took_the_program_down() {
    let rig = rig_with("", &[]);
    rig.save_by_rename("set.rhai", &STYLE.replace("red", "blue"));
    rig.wait_for_background(BLUE);
    rig.signal(Signal::ABORT);
    restore(&rig);
    rig.wait_for_text("the last save of set.rhai");
    rig.wait_for_background(RED);
    rig.assert_moving_on(RED);
    rig.save_by_rename("set.rhai", &STYLE.replace("red", "lime"));
    rig.wait_for_background(LIME);
}

#[test]
fn restore_keeps_a_preview_from_the_audience() {
    let rig = rig_with("", &[]);
    for code in [":preview", "background(\"blue\")", ":quit"] {
        rig.send(code);
    }
    restore(&rig);
    rig.wait_until("two windows", || rig.windows().len() == 2);
    rig.xdotool("windowmove --sync WINDOW 400 0");
    rig.wait_until("the preview", || rig.pixels_of(rig.windows()[1])[0] == BLUE);
    rig.wait_for_background(RED);
    rig.send(":go");
    rig.wait_for_background(BLUE);
}

#[test]
fn restore_goes_on_in_the_sound_file_where_it_was() {
    let rig = Rig::new();
    // One loud second, and then silence.
    let source = "sine=110:d=1,volume=8,apad=whole_dur=600";
    crate::run(
        std::process::Command::new("ffmpeg")
            .args(["-f", "lavfi", "-i", source, "-ar", "8000"])
            .arg(rig.path("a.flac")),
    )
    .ok();
    rig.save_by_rename("set.rhai", &format!("{STYLE} sound(\"a.flac\").gain(1);"));
    rig.start(&[], &["set.rhai"]);
    rig.wait_for_background(RED);
    rig.send("let n = 1");
    rig.wait_until("the silence", || rig.clock() > 4.0);
    rig.send(":quit");
    rig.reopen(&["restore", "--size", "320x240", "--take", "after.take"]);
    rig.wait_for_background(RED);
    rig.wait_for_frames(10);
    rig.send(":take");
    let heard = hound::WavReader::open(rig.path("after.take.wav")).unwrap();
    assert!(
        heard
            .into_samples::<i16>()
            .all(|sample| sample.unwrap().abs() < 100)
    );
}

#[test]
fn save_replaces_only_what_this_run_wrote_and_nobody_has_changed() {
    let rig = rig_with("", &[]);
    rig.send("brush().width(3)");
    rig.send(":save look");
    rig.send(":save look");
    let edited = fs::read_to_string(rig.path("look.rhai")).unwrap() + "// my notes\n";
    fs::write(rig.path("look.rhai"), &edited).unwrap();
    assert!(
        rig.inkloop(&["send", ":save look"])
            .err
            .contains("changed since it was saved")
    );
    rig.send(":quit");
    rig.reopen(&["set.rhai", "--size", "320x240"]);
    rig.wait_for_background(RED);
    assert!(
        rig.inkloop(&["send", ":save look"])
            .err
            .contains("this run did not write it")
    );
    assert_eq!(fs::read_to_string(rig.path("look.rhai")).unwrap(), edited);
    rig.send(":save! look");
    assert!(
        !fs::read_to_string(rig.path("look.rhai"))
            .unwrap()
            .contains("my notes")
    );
}

/// A rig that is recording `a.mp4` through an ffmpeg which runs `before_encoding` first.
fn recording_with(before_encoding: &str) -> Rig {
    let rig = Rig::new();
    let script =
        format!("case \"$*\" in *image2pipe*) {before_encoding};; esac; exec $real \"$@\"");
    let path = format!("PATH={}", wrap_ffmpeg(&rig.path(""), &script));
    rig.save_by_rename("set.rhai", STYLE);
    rig.start(&[&path], &["set.rhai"]);
    rig.wait_for_background(RED);
    rig.send(":record a");
    rig.wait_for_frames(10);
    rig
}

#[test]
fn ctrl_c_does_not_cut_off_a_film_that_is_being_finished() {
    let rig = recording_with("touch waiting; while [ ! -e go ]; do sleep 0.1; done");
    rig.enter(":quit");
    rig.wait_for_text("finishing the recording");
    rig.wait_until("ffmpeg", || rig.path("waiting").exists());
    rig.key("C-c");
    rig.wait_for_text("still being finished");
    fs::write(rig.path("go"), "").unwrap();
    rig.assert_ends_cleanly(0);
    assert!(rig.path("a.mp4").exists() && !rig.path("a.mp4.frames").exists());
}

#[test]
fn a_film_that_cannot_be_finished_gives_status_1_and_can_be_finished_later() {
    let rig = recording_with("echo no space >&2; exit 1");
    rig.enter(":quit");
    rig.assert_ends_cleanly(1);
    assert!(
        rig.screen()
            .replace('\n', "")
            .contains("inkloop finish a.mp4.frames"),
        "{}",
        rig.screen()
    );
    assert!(
        rig.inkloop(&["finish", "a.mp4.frames/"])
            .ok()
            .contains("a.mp4: ")
    );
    assert!(rig.path("a.mp4").exists() && !rig.path("a.mp4.frames").exists());
    assert!(
        rig.inkloop(&["finish", "inkloop"])
            .err
            .contains("not the folder of frames")
    );
}

#[test]
fn a_recording_or_a_screenshot_gets_the_format_that_its_name_says() {
    let rig = rig_with("", &[]);
    for command in [":record a.mkv", ":screenshot a.tiff"] {
        let refused = rig.inkloop(&["send", command]);
        assert!(
            refused.status == 1 && refused.err.contains("file cannot be written"),
            "{}",
            refused.err
        );
    }
    assert_eq!(rig.send(":screenshot a.JPG"), "saved a.JPG");
    assert!(
        fs::read(rig.path("a.JPG"))
            .unwrap()
            .starts_with(b"\xff\xd8")
    );
    assert_eq!(rig.send(":screenshot look.v2"), "saved look.v2.png");
}
