use std::fs;
use std::net::UdpSocket;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

use crate::rig::Rig;
use crate::seeing::*;
use crate::{INKLOOP, inkloop, read_trace, run};

pub const RED: [u8; 3] = [255, 0, 0];
pub const LIME: [u8; 3] = [0, 255, 0];
pub const BLUE: [u8; 3] = [0, 0, 255];
pub const STYLE: &str = "blank(); add(\"cube\").spin(40).crease(\"ink\"); background(\"red\");\n";

pub fn rig_with(code: &str, arguments: &[&str]) -> Rig {
    let rig = Rig::new();
    rig.save_by_rename("set.rhai", &format!("{STYLE}{code}"));
    rig.start(&[], &[&["set.rhai"], arguments].concat());
    rig.wait_for_background(RED);
    rig
}

pub fn free_port() -> u16 {
    UdpSocket::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

/// By liblo.
pub fn oscsend(port: u16, words: &[&str]) {
    run(Command::new("oscsend")
        .args(["127.0.0.1", &port.to_string()])
        .args(words))
    .ok();
}

#[test]
fn osc_moves_a_value_by_the_next_frame_and_plays_cues_but_no_code() {
    let port = free_port();
    let rig = rig_with(
        &format!("stage().port({port}); cue(\"go\", || background(\"lime\"))"),
        &["--max-fps", "10"],
    );
    rig.wait_for_frames(2);
    for value in ["0.25", "0.5", "-3.0"] {
        oscsend(port, &["/xy", "if", "7", value]);
        // One frame may have begun before the packet came.
        rig.wait_for_frames(2);
        assert_eq!(
            (rig.send("osc(\"/xy\")"), rig.send("osc(\"/xy\", 1)")),
            ("7.0".into(), value.into())
        );
    }
    oscsend(port, &["/xy", "ff", "nan", "inf"]);
    oscsend(port, &["/eval", "s", "background(\"blue\")"]);
    oscsend(port, &["/cue/go", "i", "0"]);
    UdpSocket::bind("127.0.0.1:0")
        .unwrap()
        .send_to(b"blank()", ("127.0.0.1", port))
        .unwrap();
    rig.wait_for_text("is not OSC");
    rig.assert_moving_on(RED);
    assert_eq!(rig.send("osc(\"/xy\")"), "7.0");
    oscsend(port, &["/cue/go"]);
    rig.wait_for_background(LIME);
    rig.key("F1");
    rig.wait_for_text("osc(\"/xy\", 1)");
}

#[test]
fn count_counts_equal_messages_and_send_prints_what_the_picture_has() {
    let port = free_port();
    let colors = r#"["red", "white", "white", "lime", "blue"]"#;
    let code = format!(
        r#"stage().port({port}); background(steps({colors}, count(osc("/k")))); all().twist(smooth(osc("/t"), 1e4));"#
    );
    let rig = rig_with(&code, &[]);
    rig.wait_for_frames(2);
    for _ in 0..3 {
        oscsend(port, &["/k", "i", "1"]);
    }
    rig.wait_for_background(LIME);
    rig.wait_for_frames(2);
    assert_eq!(rig.send(r#"count(osc("/k"))"#), "3.0");
    for words in [&["/k", "i", "0"][..], &["/t", "i", "100"], &["/k"]] {
        oscsend(port, words);
    }
    rig.wait_for_background(BLUE);
    rig.wait_for_frames(2);
    let smoothed: f64 = rig.send(r#"smooth(osc("/t"), 1e4)"#).parse().unwrap();
    assert!(smoothed > 0.0 && smoothed < 10.0, "{smoothed}");
}

#[test]
fn no_cue_takes_the_blackout_key() {
    let rig = rig_with(r#"cue("b", || background("lime")).key("b");"#, &[]);
    rig.wait_for_text("B stays the key for the blackout");
    rig.xdotool("windowfocus --sync WINDOW key b");
    rig.wait_for_background([0; 3]);
    rig.xdotool("key b key alt+b");
    rig.wait_for_background(LIME);
}

#[test]
fn the_tutorial_ends_after_its_last_step() {
    let rig = rig_with("", &[]);
    rig.send(":tutorial 12");
    let after = rig.send(":tutorial");
    assert!(
        after.contains("the last step") && !after.contains("remove()"),
        "{after}"
    );
}

#[test]
fn a_flood_of_osc_cannot_starve_the_frame() {
    let (port, is_over) = (free_port(), AtomicBool::new(false));
    let rig = rig_with(
        &format!("stage().port({port}); cue(\"go\", || brush().width(3))"),
        &[],
    );
    let flood = || {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        for number in (0..50_000_000).take_while(|_| !is_over.load(Ordering::Relaxed)) {
            let packets = [
                format!("/{number:010}\0,i\0\0\0\0\0\x01"),
                "/cue/go\0,\0\0\0".into(),
            ];
            _ = socket.send_to(packets[number % 2].as_bytes(), ("127.0.0.1", port));
        }
    };
    std::thread::scope(|scope| {
        let flooding = scope.spawn(flood);
        rig.wait_for_frames(60);
        println!("{}", rig.send(":status"));
        rig.send("background(\"blue\")");
        rig.wait_for_background(BLUE);
        assert!(!flooding.is_finished());
        is_over.store(true, Ordering::Relaxed);
    });
}

#[test]
fn missing_devices_are_notices() {
    let rig = rig_with(
        "sound().device(\"no such thing\"); brush().width(2 + level + cc(1));",
        &[],
    );
    rig.wait_for_text("there is no sound input");
    rig.assert_moving_on(RED);
}

#[test]
fn single_keys_black_out_freeze_play_cues_and_go_back() {
    let rig = rig_with("cue(\"one\", || background(\"lime\")).key(\"1\");", &[]);
    rig.key("C-o");
    rig.wait_until("black", || {
        rig.pixels().iter().all(|pixel| *pixel == [0; 3])
    });
    rig.xdotool("windowfocus WINDOW key b");
    rig.wait_for_background(RED);
    rig.xdotool("key z");
    rig.wait_for_text("FROZEN");
    let (held, time) = (rig.pixels(), rig.clock());
    rig.key("M-1");
    rig.wait_for_text("waiting");
    rig.wait_for_frames(5);
    assert!(rig.pixels() == held && rig.clock() > time);
    rig.key("C-q");
    rig.wait_for_background(LIME);
    rig.key("C-o");
    rig.wait_for_background([0; 3]);
    rig.key("C-g");
    rig.wait_for_background(RED);
    rig.assert_moving_on(RED);
}

#[test]
fn the_audience_does_not_see_a_preview() {
    let rig = rig_with("", &[]);
    rig.send(":preview");
    rig.wait_until("two windows", || rig.windows().len() == 2);
    rig.xdotool("windowmove --sync WINDOW 400 0");
    rig.wait_until("the uncovered stage", || rig.pixels()[0] == RED);
    rig.send("background(\"blue\")");
    rig.wait_until("the preview", || rig.pixels_of(rig.windows()[1])[0] == BLUE);
    rig.assert_moving_on(RED);
    rig.send(":back");
    rig.send(":preview");
    rig.send("wait(\"beat\"); dissolve(1); brush().width(9)");
    rig.assert_moving_on(RED);
    rig.send("background(\"lime\")");
    rig.send(":go");
    rig.wait_until("the new look alone", || rig.windows().len() == 1);
    rig.wait_for_background(LIME);
}

fn paths_of(records: &[Value]) -> Vec<[&Value; 2]> {
    records
        .iter()
        .map(|record| [&record["time"], &record["paths"]])
        .collect()
}

#[test]
fn a_take_replays_with_the_paths_of_the_live_run() {
    let port = free_port();
    let rig = rig_with(
        &format!("stage().port({port}); all().twist(smooth(osc(\"/t\"), 0.3));"),
        &["--trace", "live.jsonl"],
    );
    run(Command::new("ffmpeg")
        .args(["-f", "lavfi", "-i", "sine=110:d=1,tremolo=4:1"])
        .arg(rig.path("tone.flac")))
    .ok();
    let after = |code: &str| {
        rig.send(code);
        rig.wait_for_frames(8);
    };
    after(
        "add(\"knot\").silhouette(\"ink\").position(2, 0, 0).spin(25); object(\"cube\").spin(70)",
    );
    after(":take set");
    assert_eq!(rig.inkloop(&["send", ":rewind"]).status, 1);
    oscsend(port, &["/t", "f", "60"]);
    after("sound(\"tone.flac\"); object(\"knot\").scale(1 + 0.3 * bass)");
    rig.xdotool(
        "mousemove --window WINDOW 100 100 mousedown 1 mousemove --window WINDOW 160 120 mouseup 1",
    );
    after("wait(\"bar\"); glide(1); tempo(400); object(\"cube\").position(0, 1, 0)");
    rig.wait_until("the bar", || !rig.send(":status").contains("waiting"));
    rig.save_by_rename("more.rhai", "add(\"torus\").row(2).silhouette(\"pencil\");");
    rig.save_by_rename(
        "set.rhai",
        &format!("{STYLE} import \"more\"; dissolve(1); background(\"blue\");"),
    );
    rig.wait_for_background(BLUE);
    [
        ":nudge",
        ":freeze",
        ":freeze",
        ":undo",
        ":pause",
        ":pause",
        ":blackout",
        ":back",
        ":take",
    ]
    .into_iter()
    .for_each(after);
    rig.enter(":quit");
    rig.assert_ends_cleanly(0);
    ["set.rhai", "more.rhai"]
        .into_iter()
        .for_each(|name| fs::remove_file(rig.path(name)).unwrap());

    rig.inkloop(&["render", "set.take", "--trace", "again.jsonl"])
        .ok();
    let (live, again) = (
        read_trace(&rig.path("live.jsonl")),
        read_trace(&rig.path("again.jsonl")),
    );
    let first = live
        .iter()
        .rposition(|record| record["frame"] == 0)
        .unwrap();
    println!("{} frames", again.len());
    assert!(again.len() > 70 && paths_of(&live[first..first + again.len()]) == paths_of(&again));

    rig.inkloop(&[
        "render", "set.take", "--size", "96x54", "--fps", "10", "--out", "set.mp4",
    ])
    .ok();
    let probed = run(Command::new("ffprobe")
        .args(["-v", "error", "-of", "json", "-show_streams"])
        .arg(rig.path("set.mp4")))
    .ok();
    let streams = serde_json::from_str::<Value>(&probed).unwrap()["streams"].clone();
    let seconds = |stream: usize| {
        streams[stream]["duration"]
            .as_str()
            .unwrap()
            .parse::<f64>()
            .unwrap()
    };
    assert!(
        streams[0]["width"] == 96
            && streams[1]["codec_type"] == "audio"
            && (seconds(0) - seconds(1)).abs() < 0.1,
        "{probed}"
    );

    rig.close_terminal();
    rig.start(&[], &["set.take", "--trace", "replayed.jsonl"]);
    rig.wait_for_text("the take is over");
    rig.wait_for_frames(2);
    let replayed = read_trace(&rig.path("replayed.jsonl"));
    assert!(paths_of(&replayed[replayed.len() - again.len()..]) == paths_of(&again));
}

#[test]
fn a_take_replays_exactly_whichever_processor_deformed_each_frame() {
    let large =
        "add(\"torus\").subdivide(2).silhouette(\"ink\").position(2, 0, 0).twist(40 * time);";
    let rig = rig_with(
        large,
        &[
            "--deform",
            "gpu",
            "--trace",
            "live.jsonl",
            "--take",
            "set.take",
        ],
    );
    rig.wait_until("the GPU's turn", || {
        rig.send(":status").contains("GPU deforms")
    });
    rig.wait_for_frames(4);
    rig.enter(":quit");
    rig.assert_ends_cleanly(0);
    let take = fs::read_to_string(rig.path("set.take")).unwrap();
    assert!(take.contains("\"on_gpu\":true"));
    fs::write(rig.path("cpu.take"), take.replace(",\"on_gpu\":true", "")).unwrap();
    let [again, on_cpu] = ["set.take", "cpu.take"].map(|take| {
        rig.inkloop(&["render", take, "--trace", "again.jsonl"])
            .ok();
        read_trace(&rig.path("again.jsonl"))
    });
    let live = read_trace(&rig.path("live.jsonl"));
    assert!(paths_of(&live[live.len() - again.len()..]) == paths_of(&again));
    assert!(
        paths_of(&on_cpu) != paths_of(&again),
        "or the take would not need to say so"
    );
}

#[test]
fn the_stored_take_opens_and_a_damaged_or_newer_one_is_refused() {
    let (folder, sample) = (
        tempfile::tempdir().unwrap(),
        include_str!("../samples/take-1.take"),
    );
    let play = |text: &str| {
        fs::write(folder.path().join("a.take"), text).unwrap();
        inkloop(folder.path(), &["render", "a.take", "--trace", "a.jsonl"])
    };
    let frames = sample.matches("{\"frame\"").count();
    for text in [
        sample.into(),
        format!("\u{feff}{}", sample.replace('\n', "\r\n")),
        format!("{sample}{{\"frame\":{{\"wa"),
    ] {
        play(&text).ok();
        let records = read_trace(&folder.path().join("a.jsonl"));
        assert!(
            records.len() == frames
                && records[frames - 1]["paths"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .any(|path| path["object"] == "cone")
        );
    }
    for (text, cause) in [
        (
            sample.replace("\"inkloop_take\":1", "\"inkloop_take\":3"),
            "line 1: this is a take of version 3",
        ),
        (
            sample.replace("\"wall\":0.0", "\"wall\":\"x\""),
            "invalid type",
        ),
        ("hello\n".into(), "this is not a take"),
    ] {
        let refused = play(&text);
        assert!(
            refused.status == 1
                && refused.err.starts_with("a.take: error")
                && refused.err.contains(cause),
            "{}",
            refused.err
        );
    }
}

#[test]
fn a_trail_lasts_as_long_as_it_says_and_a_range_equals_the_whole() {
    let code = r#"add("sphere").scale(0.15).position(keys([[0, -1, 0, 0], [1, 1, 0, 0]], "linear")).basecoat("flat").color("black");
        camera().position(0, 0, 4).target(0, 0, 0); effects().trail(0.5).zoom(0.4)"#;
    let film = |frames: &str| {
        render_bare(
            code,
            &["--size", "160x90", "--fps", "20", "--frames", frames],
        )
    };
    let whole = film("34");
    let [first, moving, still] = [0, 19, 33].map(|frame| total_ink(&whole[frame].0));
    assert!(
        moving > 2.0 * first && still < 0.75 * moving,
        "{first} {moving} {still}"
    );
    assert!(looks_the_same(&film("18..19")[0].0, &whole[18].0));
}

#[test]
fn effects_change_the_finished_picture_and_leave_the_code_alone() {
    let draw = |code: &str| {
        render_bare(
            &format!("add(\"teacup\").silhouette(\"ink\"); background(\"red\");\n{code}"),
            &["--size", "320x180"],
        )
        .remove(0)
        .0
    };
    assert_eq!(
        [
            draw("effects().invert(1)")[(0, 0)].0,
            draw("effects().hue(120)")[(0, 0)].0
        ],
        [[0, 255, 255, 255], [0, 255, 0, 255]]
    );
    let mirrored = draw("effects().kaleidoscope(3)");
    assert!(
        looks_the_same(&mirrored, &image::imageops::flip_horizontal(&mirrored))
            && !looks_the_same(&mirrored, &draw(""))
    );
    let is_lit = |code: &str| draw(code).pixels().any(|pixel| pixel[1] > 60);
    assert!(
        !is_lit("effects().brightness(0)") && is_lit("effects().brightness(0); stage().code(true)")
    );
}

#[test]
fn effects_on_a_dome_keep_its_front_and_its_black_corners() {
    let draw = |code: &str| {
        let scene = "add(\"sphere\").silhouette(\"ink\"); background(\"red\"); screen(\"dome\");";
        render_bare(&format!("{scene} {code}"), &["--size", "160x160"])
            .remove(0)
            .0
    };
    let inverted = draw("effects().invert(1)");
    assert_eq!(
        [inverted[(2, 2)].0, inverted[(80, 10)].0],
        [[0, 0, 0, 255], [0, 255, 255, 255]]
    );
    let front = |code: &str| image::imageops::crop_imm(&draw(code), 65, 100, 30, 60).to_image();
    assert!(looks_the_same(
        &front("effects().kaleidoscope(3)"),
        &front("")
    ));
    assert!(!looks_the_same(&front("all().remove()"), &front("")));
}

#[test]
fn the_live_trace_has_every_frame_of_a_step() {
    let rig = rig_with("", &["--trace", "live.jsonl"]);
    [":step 4", ":quit"]
        .into_iter()
        .for_each(|command| _ = rig.send(command));
    rig.assert_ends_cleanly(0);
    let frames: Vec<u64> = read_trace(&rig.path("live.jsonl"))
        .iter()
        .map(|it| it["frame"].as_u64().unwrap())
        .collect();
    assert!(
        frames.len() > 4 && frames.windows(2).all(|pair| pair[1] <= pair[0] + 1),
        "{frames:?}"
    );
}

#[test]
fn send_reads_standard_input_and_places_errors_in_the_editors_file() {
    let rig = rig_with("", &[]);
    let send = |code: &str| {
        fs::write(rig.path("selection"), code).unwrap();
        let (mut command, input) = (
            Command::new(INKLOOP),
            fs::File::open(rig.path("selection")).unwrap(),
        );
        run(command
            .current_dir(rig.path(""))
            .args(["send", "--file", "my sets/a.rhai", "--line", "10"])
            .env("XDG_RUNTIME_DIR", rig.path(""))
            .stdin(input))
    };
    assert_eq!(send("\u{feff}let a = 1;\r\na + 1\r\n").ok(), "2\n");
    assert!(
        send("\n\nbrush().widht(2)")
            .err
            .starts_with("my sets/a.rhai:12:9: error: ")
    );
    fs::create_dir(rig.path("my sets")).unwrap();
    fs::write(rig.path("my sets/kit.rhai"), "export const size = 7;").unwrap();
    assert_eq!(send("import \"kit\" as kit; kit::size").ok(), "7\n");
    assert!(
        send("import \"kit\"; brush().widht(2)")
            .err
            .starts_with("my sets/a.rhai:10:23: error: ")
    );
    assert!(
        rig.inkloop(&["definitions"])
            .ok()
            .contains("fn width(selection: Brush, number: ?) -> Brush;")
    );
}

#[test]
fn the_tutorial_is_played_with_two_keys() {
    let rig = Rig::new();
    rig.start(&[], &[]);
    for step in 1..=3 {
        rig.key("C-n");
        rig.wait_for_text(&format!("── {step}/"));
        rig.key("Enter");
    }
    rig.wait_until("a yellow knot", || {
        rig.pixels()
            .iter()
            .filter(|[red, _, blue]| red.saturating_sub(*blue) > 120)
            .count()
            > 5000
    });
    assert!(!rig.screen().contains("error"));
}

#[test]
fn under_load_the_picture_coarsens_and_then_recovers() {
    let rig = Rig::new();
    rig.start_with(
        &[],
        &[
            "--size",
            "800x600",
            "--max-fps",
            "8",
            "--min-fps",
            "8",
            "-e",
            "all().remove(); add(\"sphere\").grid(9, 9, 3); preset(\"oil\")",
        ],
    );
    rig.wait_for_text("% size");
    rig.send("all().remove(); blank()");
    rig.wait_until("the full size", || !rig.screen().contains("% size"));
}
