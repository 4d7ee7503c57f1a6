//! What `render` may replace, what it leaves behind, and what it resumes.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::{INKLOOP, Ran, inkloop, read_trace, run};

pub const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

fn project() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.obj"), TRIANGLE).unwrap();
    set_background(folder.path(), "red");
    folder
}

fn set_background(folder: &Path, color: &str) {
    fs::write(folder.join("style.rhai"), format!("paper(false); background({color:?});")).unwrap();
}

/// `words` are divided at spaces.
fn render(folder: &Path, words: &str) -> Ran {
    inkloop(
        folder,
        &Vec::from_iter("render m.obj style.rhai --size 32x32".split(' ').chain(words.split(' '))),
    )
}

/// Runs `attempt`, which must be refused by the name of `victim` and leave that file as it was.
pub fn assert_spares(folder: &Path, victim: &str, attempt: impl FnOnce() -> Ran) {
    let before = fs::read(folder.join(victim)).unwrap();
    let ran = attempt();
    assert!(ran.status == 1 && ran.err.contains(&format!("{victim}: error")), "{victim}: {}", ran.err);
    assert!(fs::read(folder.join(victim)).unwrap() == before, "{victim}");
}

fn corner(path: &Path) -> [u8; 3] {
    image::open(path).unwrap().into_rgb8()[(0, 0)].0
}

#[test]
fn a_forgotten_path_does_not_turn_a_script_into_json() {
    let folder = project();
    for flag in ["--trace", "--save-solution"] {
        assert_spares(folder.path(), "style.rhai", || {
            inkloop(folder.path(), &["render", flag, "style.rhai", "m.obj"])
        });
    }
}

#[test]
fn an_output_replaces_only_an_earlier_output_of_its_own_kind() {
    let folder = project();
    let folder = folder.path();
    let outputs = [
        "--out a.png",
        "--out a.jpg",
        "--out a.svg",
        "--out a.gif",
        "--out a.mp4",
        "--trace a.jsonl",
        "--save-solution a.solution",
    ];
    for words in outputs {
        let name = words.split(' ').nth(1).unwrap();
        fs::write(folder.join(name), "").unwrap();
        render(folder, words).ok();
        render(folder, words).ok();
    }
    assert_spares(folder, "a.solution", || render(folder, "--trace a.solution"));
    assert_spares(folder, "a.jsonl", || render(folder, "--save-solution a.jsonl"));
    for extension in ["png", "jpg", "gif", "mp4"] {
        let name = format!("edited.{extension}");
        run(Command::new("ffmpeg").current_dir(folder).args(["-i", &format!("a.{extension}"), &name])).ok();
        assert_spares(folder, &name, || render(folder, &format!("--out {name}")));
    }
    for name in ["a.svg", "a.jpg"] {
        let mut bytes = fs::read(folder.join(name)).unwrap();
        let middle = bytes.len() - 20;
        bytes[middle] ^= 1;
        fs::write(folder.join(name), bytes).unwrap();
        assert_spares(folder, name, || render(folder, &format!("--out {name}")));
    }
    fs::write(folder.join("logo.svg"), "<svg xmlns=\"http://www.w3.org/2000/svg\"/>").unwrap();
    assert_spares(folder, "logo.svg", || render(folder, "--out logo.svg"));

    fs::rename(folder.join("edited.png"), folder.join("2.png")).unwrap();
    assert_spares(folder, "2.png", || render(folder, "--frames 3 --out #.png"));
    assert!(!folder.join("0.png").exists(), "the refusal comes before the first frame");
    assert_eq!(render(folder, "--out a.png --trace ./a.png").status, 2);
}

#[test]
fn a_trace_on_standard_output_joins_what_is_there() {
    let folder = project();
    let script = r#"{ echo before; "$0" render m.obj --trace /dev/stdout; echo after; } > log"#;
    run(Command::new("sh").current_dir(folder.path()).args(["-c", script, INKLOOP])).ok();
    let log = fs::read_to_string(folder.path().join("log")).unwrap();
    assert!(log.starts_with("before\n{\"frame\":0") && log.ends_with("}\nafter\n"), "{log}");
}

#[test]
fn no_input_of_a_take_is_replaced() {
    let folder = project();
    let folder = folder.path();
    render(folder, "--out wall.png").ok();
    // The backdrop only comes in halfway through this take of version 1.
    let take = include_str!("../samples/take-1.take")
        .replace("blank();", "blank(); load(\\\"m.obj\\\");")
        .replace("dissolve(1);", "backdrop(\\\"wall.png\\\");");
    fs::write(folder.join("gig.take"), take).unwrap();
    assert_spares(folder, "m.obj", || inkloop(folder, &["render", "gig.take", "--trace", "m.obj"]));
    assert_spares(folder, "wall.png", || {
        inkloop(folder, &["render", "gig.take", "--frames", "1", "--out", "wall.png"])
    });
    assert_spares(folder, "wall.png", || render(folder, "-e backdrop(\"wall.png\") --out wall.png"));
}

#[test]
fn a_failed_run_leaves_the_old_trace_whole() {
    let folder = project();
    render(folder.path(), "--frames 5 --trace t.jsonl").ok();
    let failing = "--frames 5 --fps 1 --trace t.jsonl -e camera().fov(||if(time>1){throw(1)}else{30})";
    assert_eq!(render(folder.path(), failing).status, 1);
    assert_eq!(read_trace(&folder.path().join("t.jsonl")).len(), 5);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3, "no draft is left");

    render(folder.path(), "--frames 2 --save-solution s").ok();
    let solution = fs::read(folder.path().join("s")).unwrap();
    assert_eq!(render(folder.path(), "--frames 3 --save-solution s --out m.obj/#.png").status, 1);
    assert!(fs::read(folder.path().join("s")).unwrap() == solution);
}

#[test]
fn a_hash_counts_only_in_the_file_name() {
    let folder = project();
    let render_to = |out: &str, frames: &str| {
        inkloop(folder.path(), &["render", "m.obj", "--size", "16x16", "--frames", frames, "--out", out])
    };
    for (out, written) in [("pic.png", "pic.png"), ("##.png", "00.png"), ("a.gif", "a.gif")] {
        render_to(&format!("Project #3/{out}"), "1").ok();
        assert!(folder.path().join("Project #3").join(written).exists(), "{written}");
    }
    assert_eq!(render_to("Project #3/pic.png", "2").status, 2);
}

#[test]
fn resume_redraws_stale_frames_and_keeps_the_others() {
    let folder = project();
    let folder = folder.path();
    let modified = |name: &str| folder.join(name).metadata().unwrap().modified().unwrap();
    for extension in ["png", "jpg", "svg"] {
        let first = format!("0.{extension}");
        let is_redrawn_after = |change: &dyn Fn(), more: &str| {
            let before = modified(&first);
            change();
            render(folder, &format!("--frames 3 --out #.{extension} --resume{more}")).ok();
            modified(&first) != before
        };
        set_background(folder, "red");
        render(folder, &format!("--frames 2 --out #.{extension}")).ok();
        assert!(!is_redrawn_after(&|| set_background(folder, "red"), ""), "the same text, saved again");
        assert!(is_redrawn_after(&|| set_background(folder, "blue"), ""));
        assert!(is_redrawn_after(
            &|| fs::write(folder.join("m.obj"), format!("{TRIANGLE}#{extension}")).unwrap(),
            ""
        ));
        let cut_short =
            || fs::File::options().write(true).open(folder.join(&first)).unwrap().set_len(200).unwrap();
        assert!(is_redrawn_after(&cut_short, ""));
        assert!(is_redrawn_after(&|| (), " --fps 30"));
    }
    for color in ["lime", "blue"] {
        fs::write(folder.join("right.rhai"), format!("background({color:?});")).unwrap();
        let split = ["--split", "import \"right\"", "--out", "s#.png", "--resume"];
        inkloop(folder, &[&["render", "m.obj", "style.rhai", "--size", "32x32"][..], &split].concat()).ok();
    }
    assert_eq!(image::open(folder.join("s0.png")).unwrap().into_rgb8()[(31, 0)].0, [0, 0, 255]);
    assert_eq!([0, 1, 2].map(|number| corner(&folder.join(format!("{number}.png")))), [[0, 0, 255]; 3]);
}

#[test]
fn a_shorter_run_says_that_older_frames_are_left() {
    let folder = project();
    assert_eq!(render(folder.path(), "--frames 5 --out o/##.png").err, "");
    assert_eq!(
        render(folder.path(), "--frames 3..5 --out o/##.png").err,
        "",
        "the last part of the same film"
    );
    let said = render(folder.path(), "--frames 1..2 --out o/##.png").err;
    assert!(
        said.contains("3 of them, from o/02.png to o/04.png") && said.contains("the same files"),
        "{said}"
    );
    set_background(folder.path(), "blue");
    let said = render(folder.path(), "--frames 3 --out o/##.png").err;
    assert!(said.contains("2 of them, from o/03.png to o/04.png") && said.contains("other files"), "{said}");
}

#[test]
fn a_render_that_is_stopped_for_a_while_still_succeeds() {
    let folder = project();
    // Nearly all the time goes into these closures, so the stops fall within them.
    let busy =
        "for i in 0..20 { add(`c${i}`, \"cube\").scale(|| { let x = 0; for j in 0..3000 { x += 1 } 1 }); }";
    let mut command = Command::new(INKLOOP);
    command.current_dir(folder.path()).args(["render", "-e", "all().remove(); blank();", "-e", busy]);
    let mut child =
        command.args(["--frames", "100", "--trace", "t.jsonl"]).stdout(Stdio::null()).spawn().unwrap();
    for _ in 0..4 {
        for (signal, millis) in [(Signal::CONT, 150), (Signal::STOP, 900)] {
            kill_process(Pid::from_child(&child), signal).unwrap();
            std::thread::sleep(Duration::from_millis(millis));
        }
    }
    kill_process(Pid::from_child(&child), Signal::CONT).unwrap();
    assert!(child.wait().unwrap().success());
}

/// Puts a stand-in for ffmpeg in `folder`, which runs this shell `script`. `$real` is the real one. Returns the `PATH`.
pub fn wrap_ffmpeg(folder: &Path, script: &str) -> String {
    let real = run(Command::new("sh").args(["-c", "command -v ffmpeg"])).ok();
    // A file that this process wrote might still be open in a child of another test, and could then not be run.
    let write = r#"printf '#!/bin/sh\nreal=%s\n%s\n' "$1" "$2" > ffmpeg && chmod +x ffmpeg"#;
    run(Command::new("sh").current_dir(folder).args(["-c", write, "sh", real.trim(), script])).ok();
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

/// The steps from pixel to pixel, in a corner of the demo that is bare paper.
fn grain(picture: &image::GrayImage) -> Vec<f64> {
    let step = |x: u32, y: u32| f64::from(picture[(x + 1, y)][0]) - f64::from(picture[(x, y)][0]);
    (10..120).flat_map(|y| (10..150).map(move |x| step(x, y))).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn without_libx264_another_encoder_keeps_the_grain_and_the_colour_tags() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let demo = ["render", "--size", "960x540", "--frames", "30..42"];
    inkloop(folder, &[&demo[..], &["--out", "##.png"]].concat()).ok();
    let exact = image::open(folder.join("41.png")).unwrap().into_luma8();
    let mut lacking = String::from("nothing");
    for (lacks, codec) in [("nothing", "h264"), ("264", "hevc"), ("x265", "vp9"), ("vp9", "mpeg4")] {
        lacking += &format!("|{lacks}");
        // Like an ffmpeg that was built without them, it falls back to MPEG-4 Part 2 if it is given no encoder.
        let script = format!(
            r#"case "$*" in *-encoders*) $real "$@" | grep -Ev '{lacking}'; exit;; esac
            echo "$*" | grep -Eq -e '-c:v [^ ]*({lacking})' && exit 1
            for word; do shift; case $word in -crf) [ $named ] || set -- "$@" -c:v mpeg4;; lib*|mpeg4) named=1;; esac; set -- "$@" "$word"; done
            exec $real "$@""#
        );
        run(Command::new(INKLOOP)
            .current_dir(folder)
            .env("PATH", wrap_ffmpeg(folder, &script))
            .args(demo)
            .args(["--out", "a.mp4"]))
        .ok();
        let entries = "stream=codec_name,color_range,color_space,color_transfer,color_primaries";
        let probe = ["-v", "error", "-of", "csv=p=0", "-show_entries", entries, "a.mp4"];
        let tags = run(Command::new("ffprobe").current_dir(folder).args(probe)).ok();
        assert_eq!(tags.trim().trim_end_matches(','), format!("{codec},tv,bt709,iec61966-2-1,bt709"));
        run(Command::new("ffmpeg")
            .current_dir(folder)
            .args(["-y", "-i", "a.mp4", "-update", "1", "last.png"]))
        .ok();
        let decoded = image::open(folder.join("last.png")).unwrap().into_luma8();
        let kept = dot(&grain(&decoded), &grain(&exact)) / dot(&grain(&exact), &grain(&exact));
        println!("{codec} keeps {:.0}% of the grain", 100.0 * kept);
        assert!(kept > 0.85, "{codec}: {kept}");
    }
}

#[test]
fn a_run_that_works_on_a_server_prints_nothing() {
    let folder = project();
    let mut command = Command::new(INKLOOP);
    command
        .current_dir(folder.path())
        .env_remove("XDG_RUNTIME_DIR")
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY");
    let ran = run(command.args(["render", "m.obj", "--size", "16x16", "--out", "a.png"]));
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
}
