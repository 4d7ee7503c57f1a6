//! The faults that end shows in other tools.

use std::fs;
use std::time::Instant;

use rustix::process::Signal;

use crate::rig::Rig;
use crate::run;
use crate::stage::{BLUE, LIME, RED, STYLE, rig_with};

fn style(background: &str) -> String {
    STYLE.replace("red", background)
}

#[test]
fn any_way_of_saving_gives_one_reload_of_the_final_text() {
    let rig = Rig::new();
    let text = |number: u32, color: &str| format!("{} print(\"load {number}\");", style(color));
    let folder = |name: &str, text: &str| {
        fs::create_dir(rig.path(name))
            .and_then(|()| fs::write(rig.path(name).join("set.rhai"), text))
            .unwrap()
    };
    folder("set", &text(0, "red"));
    rig.start(&[], &["set/set.rhai"]);
    rig.wait_for_background(RED);
    let write = |text: &str| fs::write(rig.path("set/set.rhai"), text).unwrap();
    let ways: [&dyn Fn(&str); 5] = [
        &|text| rig.save_by_rename("set/set.rhai", text),
        &|text| [""; 1].into_iter().chain([text]).for_each(write),
        &|text| [text, text].into_iter().for_each(write),
        &|text| {
            folder("new", text);
            fs::rename(rig.path("set"), rig.path("old"))
                .and_then(|()| fs::rename(rig.path("new"), rig.path("set")))
                .unwrap();
        },
        &write,
    ];
    for (number, save) in (1..).zip(ways) {
        let (name, color) = [("lime", LIME), ("blue", BLUE)][number as usize % 2];
        save(&text(number, name));
        rig.wait_for_background(color);
        rig.wait_for_text(&format!("load {number}"));
        rig.wait_for_frames(40);
        assert_eq!(
            rig.screen().matches(&format!("load {number}")).count(),
            1,
            "{}",
            rig.screen()
        );
    }
}

#[test]
fn an_import_may_come_late_and_change_later() {
    let rig = rig_with("", &[]);
    rig.save_by_rename(
        "set.rhai",
        &format!("{STYLE} import \"colors\" as colors; background(colors::page);"),
    );
    rig.wait_for_text("cannot import");
    for (name, color) in [("lime", LIME), ("blue", BLUE)] {
        rig.save_by_rename("colors.rhai", &format!("export const page = {name:?};"));
        rig.wait_for_background(color);
    }
}

#[test]
fn a_closure_that_fails_later_or_prints_always_keeps_its_value_and_the_console() {
    let rig = rig_with("", &[]);
    let then = rig.clock() + 1.5;
    rig.send(&format!("background(|| {{ print(time); if time < {then} {{ \"lime\" }} else {{ throw \"too \" + \"late\" }} }}); brush().alpha(1 / (time - time))"));
    rig.wait_for_text("too late");
    rig.wait_for_frames(30);
    rig.assert_moving_on(LIME);
    assert_eq!(
        ["error: too late", "leaves its range"].map(|text| rig.screen().matches(text).count()),
        [1, 1],
        "{}",
        rig.screen()
    );
    rig.enter("6 * 7");
    rig.wait_for_text("42");
}

#[test]
fn runaway_scripts_end_in_an_error_while_the_picture_goes_on() {
    let rig = rig_with("", &[]);
    for code in [
        "loop {}",
        "fn f(x) { f(x) + f(x) } f(1)",
        "let a = [1]; loop { a += a; }",
        "let s = \"x\"; loop { s += s; }",
        "let s = \"x\"; s.pad(900000, 'y'); let all = []; loop { let t = s + all.len(); all.push(|| t); }",
        "for i in 0..1000000 { add(\"c\" + i, \"cube\"); }",
        "all().grid(100, 100, 100)",
        "brush().width(|| { loop {} })",
    ] {
        let (start, frames) = (Instant::now(), rig.frames());
        let refused = rig.inkloop(&["send", code]);
        println!(
            "{:.0?}, {} frames meanwhile: {}",
            start.elapsed(),
            rig.frames() - frames,
            refused.err.lines().next().unwrap_or_default()
        );
        assert_eq!(refused.status, 1);
        rig.assert_moving_on(RED);
    }
    println!("at most {} MiB", status(&rig, "VmHWM") >> 10);
    assert!(status(&rig, "VmHWM") < 2 << 20);
}

const SWAP: &str = "fn post(in: PostInput) -> vec4f { return in.color.bgra; }";

#[test]
fn a_shader_that_never_ends_is_refused() {
    let rig = rig_with("", &["--shaders", "."]);
    let looping = |turns: &str| {
        format!(
            "fn post(in: PostInput) -> vec4f {{ var x = in.uv.x; for (var i = 0; {turns}; i++) {{ x = sin(x + 1.0); }} return in.color.grba + x * 1e-6; }}"
        )
    };
    rig.save_by_rename("post.wgsl", SWAP);
    rig.wait_for_background(BLUE);
    rig.save_by_rename("post.wgsl", &looping("x < 9.0"));
    rig.wait_for_text("this shader is too slow");
    rig.assert_moving_on(BLUE);
    rig.save_by_rename("post.wgsl", &looping("i < 4"));
    rig.wait_for_background(LIME);
}

#[test]
fn the_picture_comes_back_after_the_device_or_the_window_is_gone() {
    let rig = rig_with("", &["--shaders", "."]);
    rig.send("background(\"blue\")");
    rig.wait_for_background(BLUE);
    let (time, start) = (rig.clock(), Instant::now());
    rig.send(":drill");
    rig.wait_for_text("and is back");
    rig.assert_moving_on(BLUE);
    println!("moving again within {:.0?}", start.elapsed());
    assert!(rig.clock() > time);

    let drill = format!("{SWAP} // It stands in for one that takes the device down.");
    rig.save_by_rename("post.wgsl", &drill);
    rig.wait_for_background(RED);
    rig.send(":drill");
    rig.wait_for_text("just after these shaders came");
    rig.wait_for_background(BLUE);
    for words in ["windowsize WINDOW 1 1", "windowsize WINDOW 320 240"] {
        rig.xdotool(words);
        rig.wait_for_frames(3);
    }
    let window = rig.window();
    rig.xdotool(&format!(
        "windowunmap {window} sleep 0.3 windowmap {window}"
    ));
    rig.wait_for_background(BLUE);
    rig.assert_moving_on(BLUE);
}

#[test]
fn a_kill_loses_no_input_that_was_accepted() {
    let rig = rig_with("", &[]);
    rig.wait_until("a clock to restore", || rig.clock() > 2.5);
    fs::write(rig.path("gone.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    _ = (
        rig.send("load(\"gone.obj\")"),
        rig.send(":undo"),
        fs::remove_file(rig.path("gone.obj")),
    );
    let mut code = "let n = 0; background(\"lime\")";
    for round in 0..3 {
        rig.send(code);
        code = "n += 1";
        rig.signal(Signal::KILL);
        rig.reopen(&["restore", "--size", "320x240"]);
        rig.wait_for_background(LIME);
        assert_eq!(rig.send("n"), round.to_string());
        let clock = rig.clock();
        assert!(clock > 1.0, "the clock is at {clock} in round {round}");
    }
    rig.send(":undo");
    assert_eq!(rig.send("n"), "1");
    rig.send(":save all");
    rig.enter(":quit");
    rig.assert_ends_cleanly(0);
    assert!(rig.inkloop(&["restore"]).err.contains("nothing to restore"));
}

#[test]
fn a_users_take_among_the_journals_outlasts_its_restoring() {
    let rig = rig_with("", &["--take", "inkloop/mine.take"]);
    rig.send("background(\"lime\")");
    rig.wait_for_background(LIME);
    rig.send(":save all");
    rig.enter(":quit");
    rig.assert_ends_cleanly(0);
    rig.close_terminal();
    assert!(rig.inkloop(&["restore"]).err.contains("nothing to restore"));
    rig.start_with(&[], &["restore", "inkloop/mine.take", "--size", "320x240"]);
    rig.wait_for_background(LIME);
    assert!(rig.path("inkloop/mine.take").exists());
}

#[test]
fn the_window_plays_on_without_its_terminal() {
    let rig = rig_with("", &[]);
    rig.close_terminal();
    rig.assert_moving_on(RED);
    rig.send("background(\"blue\")");
    rig.wait_for_background(BLUE);
    let threads = fs::read_dir(format!("/proc/{}/task", rig.pid()))
        .unwrap()
        .flatten();
    let console = threads
        .map(|it| fs::read_to_string(it.path().join("stat")).unwrap())
        .find(|stat| stat.contains("(console)"));
    assert!(
        console.is_some_and(|stat| stat.contains(") S ")),
        "the console must not spin"
    );
    rig.send(":quit");
    rig.wait_until("no window", || rig.windows().is_empty());
}

#[test]
fn a_long_paste_arrives_whole_and_waits_for_enter() {
    let rig = rig_with("", &[]);
    let lines: String = (0..400)
        .map(|_| "total += \"é漢🎨 and so on\".len();\n")
        .collect();
    rig.paste(&format!(
        "let total = 0;\n{lines}background(\"lime\"); // the end\n"
    ));
    rig.wait_for_text("the end");
    rig.assert_moving_on(RED);
    rig.key("Enter");
    rig.wait_for_background(LIME);
    assert_eq!(rig.send("total"), "5200");
}

/// A number from the process's status: a count, or kB.
fn status(rig: &Rig, field: &str) -> u64 {
    let text = fs::read_to_string(format!("/proc/{}/status", rig.pid())).unwrap();
    text.lines()
        .find_map(|line| line.strip_prefix(field))
        .unwrap()
        .split_whitespace()
        .nth(1)
        .unwrap()
        .parse()
        .unwrap()
}

/// `INKLOOP_SOAK` gives the number of edits, with a hundred frames to each.
#[test]
fn a_soak_leaves_memory_and_threads_flat() {
    let (edits, frames) =
        std::env::var("INKLOOP_SOAK").map_or((450, 25), |edits| (edits.parse().unwrap(), 100));
    // Far away, there is little to draw.
    let (rig, style) = (
        Rig::new(),
        format!("{STYLE} camera().distance(25); all().basecoat(\"flat\").color(\"blue\");"),
    );
    rig.save_by_rename("set.rhai", &style);
    for color in ["red", "green"] {
        let film = format!("-f lavfi -i color={color}:size=16x16:duration=0.2 {color}.gif");
        run(rig.command("ffmpeg").args(film.split(' '))).ok();
    }
    rig.start_with(
        &[],
        &[
            "set.rhai",
            "--shaders",
            ".",
            "--size",
            "32x24",
            "--max-fps",
            "10000",
            "--min-fps",
            "0",
            "--take",
            "soak.take",
        ],
    );
    rig.wait_for_background(RED);
    if frames < 100 {
        // The tape keeps the shows of its last 15 seconds, which are more on an idle machine than on a busy one.
        // With so few frames to an edit, that would swamp the readings.
        rig.send(":speed 16");
    }
    // The undo history grows until it has 200 steps, which is not a leak.
    for step in 0..200 {
        rig.send(&format!("add(\"x\", \"cone\").spin({step})"));
    }
    let mut readings = Vec::new();
    for edit in 0..edits {
        let (shape, brush) = (
            ["cone", "cube", "cylinder"][edit / 3 % 3],
            ["ink", "pencil"][edit % 2],
        );
        let good = format!(
            "dissolve({}); add(\"x\", {shape:?}).spin({edit}).crease({brush:?}); brush().width(|| 3 + sine(1)); effects().trail({});",
            edit % 5 / 4,
            edit % 7 / 6
        );
        // Each run of this block replaces the last one's shape, paint and film.
        let block = format!(
            "add(\"s\", ball(0.3).melt(box(0.4).at({edit}e-4, 0, 0)).resolution(8)).paint({:?}).picture({:?});",
            ["oil", "watercolour"][edit / 10 % 2],
            ["red.gif", "green.gif"][edit / 20 % 2],
        );
        if edit % 10 == 0 {
            rig.inkloop(&["send", "--block", "b", &block]).ok();
        }
        match (edit % 3, edit / 3 % 10) {
            (0, 0) => rig.save_by_rename(
                "post.wgsl",
                &format!(
                    "fn post(in: PostInput) -> vec4f {{ return in.color * (1.0 + {edit}e-9); }}"
                ),
            ),
            (0, _) => rig.save_by_rename("set.rhai", &format!("{style}{good}")),
            (1, _) => _ = rig.send(&good),
            (_, 0) => rig.save_by_rename("post.wgsl", "fn post("),
            (_, 1..5) => rig.save_by_rename("set.rhai", &format!("{style}{good} brush(")),
            _ => assert_eq!(
                rig.inkloop(&["send", &format!("{good} brush().widht(1)")])
                    .status,
                1
            ),
        }
        let (end, mut looks) = ((edit as u64 + 1) * frames, 0);
        rig.wait_until("more frames", || {
            let pixels = rig.pixels();
            assert!(
                pixels[0] == RED && pixels.iter().any(|pixel| *pixel != RED),
                "a blank picture at edit {edit}"
            );
            looks += 1;
            looks % 5 == 0 && rig.frames() >= end
        });
        readings.push([
            status(&rig, "VmRSS"),
            status(&rig, "Threads"),
            fs::read_dir(format!("/proc/{}/fd", rig.pid()))
                .unwrap()
                .count() as u64,
        ]);
    }
    let median = |range: std::ops::Range<usize>, part: usize| {
        let mut values: Vec<u64> = readings[range]
            .iter()
            .map(|reading| reading[part])
            .collect();
        values.sort();
        values[values.len() / 2]
    };
    let [warm, last] = [4 * edits / 10..5 * edits / 10, 9 * edits / 10..edits]
        .map(|range| [0, 1, 2].map(|part| median(range.clone(), part)));
    println!(
        "{} frames; kB, threads and files: {warm:?} when warm, and {last:?} at the end",
        rig.frames()
    );
    assert!(
        last[0] as f64 <= 1.05 * warm[0] as f64 && last[1] <= warm[1] && last[2] <= warm[2] + 1
    );
    rig.send(":take");
    rig.inkloop(&["render", "soak.take", "--trace", "soak.jsonl"])
        .ok();
    let lines = std::io::BufRead::lines(std::io::BufReader::new(
        fs::File::open(rig.path("soak.jsonl")).unwrap(),
    ));
    assert!(
        lines
            .map(Result::unwrap)
            .all(|record| record.contains("\"screen\"")),
        "every frame has lines"
    );
}
