//! Files from other people and other systems: what they mean, and how far they may reach.

use std::ffi::OsStr;
use std::fs;
use std::net::UdpSocket;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use crate::outputs::TRIANGLE;
use crate::rig::Rig;
use crate::seeing::render;
use crate::stage::{BLUE, LIME, RED, STYLE, free_port, rig_with};
use crate::{inkloop, report_on, run};

/// Two squares side by side, as the objects and materials `left` and `right`.
fn two_squares(left: &[u8], right: &[u8]) -> Vec<u8> {
    let mut obj = b"mtllib m.mtl\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n".to_vec();
    for (name, x) in [(left, -2), (right, 1)] {
        let square = format!(
            "\nv {x} 0 0\nv {0} 0 0\nv {0} 1 0\nv {x} 1 0\nf -4/1 -3/2 -2/3 -1/4\n",
            x + 1
        );
        obj.extend([b"o ", name, b"\nusemtl ", name, square.as_bytes()].concat());
    }
    obj
}

/// The colours in the middle of the two squares of `m.obj`.
fn colors_of_squares(folder: &Path) -> [[u8; 3]; 2] {
    let code = r#"blank(); all().basecoat("flat").tint(1); camera().position(0, 0.5, 5).target(0, 0.5, 0).fov(53)"#;
    let (picture, _) = &render(folder, &["m.obj", "--size", "100x100", "-e", code])[0];
    [20, 80].map(|x| *picture[(x, 50)].0.first_chunk().unwrap())
}

fn names_of_objects(folder: &Path, files: &[&str]) -> Vec<String> {
    let report = report_on(folder, files);
    report["objects"]
        .as_array()
        .unwrap()
        .iter()
        .map(|object| object["name"].as_str().unwrap().into())
        .collect()
}

fn save_texture(path: &Path, color: [u8; 3]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    image::RgbImage::from_pixel(2, 2, image::Rgb(color))
        .save_with_format(path, image::ImageFormat::Png)
        .unwrap();
}

#[test]
fn different_bytes_are_different_names() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let long = ["a", "b"].map(|end| "n".repeat(130) + end);
    // "Дом" and "Дым" in Windows-1251, and two names that differ only past the longest.
    for [left, right] in [
        [&b"\xc4\xee\xec"[..], b"\xc4\xfb\xec"],
        long.each_ref().map(String::as_bytes),
    ] {
        fs::write(folder.join("m.obj"), two_squares(left, right)).unwrap();
        let library = [
            b"newmtl ",
            left,
            b"\nKd 1 0 0\nnewmtl ",
            right,
            b"\nmap_Kd ",
            right,
            b".png",
        ]
        .concat();
        fs::write(folder.join("m.mtl"), library).unwrap();
        save_texture(
            &folder.join(OsStr::from_bytes(&[right, b".png"].concat())),
            BLUE,
        );
        assert_eq!(colors_of_squares(folder), [RED, BLUE]);
        let names = names_of_objects(folder, &["m.obj"]);
        assert_eq!(names[1], format!("{}-2", names[0]));
    }
    fs::write(
        folder.join("a.rhai"),
        b"add(\"\xc4\xee\xec\", \"cube\"); add(\"\xc4\xfb\xec\", \"cone\");",
    )
    .unwrap();
    assert_eq!(names_of_objects(folder, &["a.rhai"]).len(), 2);
}

#[test]
fn decimal_commas_in_colours_are_read_and_other_slips_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("m.obj"), two_squares(b"a", b"b")).unwrap();
    fs::write(
        folder.join("m.mtl"),
        "newmtl a\nKd 1 0,6 0,2\nnewmtl b\nKd 1 0.6 0.2 # the same",
    )
    .unwrap();
    assert_eq!(colors_of_squares(folder), [[255, 153, 51]; 2]);
    for slip in ["1 0,6 0,2", "1 x y", "1,0,0", "200 100 50"] {
        fs::write(
            folder.join("m.mtl"),
            format!("newmtl a\nKd {slip}\nnewmtl b"),
        )
        .unwrap();
        let said = inkloop(folder, &["check", "m.obj"]).err;
        assert!(
            said.starts_with("m.mtl:2:") && said.contains("warning"),
            "{slip}: {said}"
        );
    }
}

#[test]
fn a_model_made_on_windows_finds_its_textures() {
    for (named, stored) in [
        (r"C:\work\textures\Wood.PNG", "textures/wood.png"),
        ("WOOD.png", "Wood.PNG"),
        (r"Maps\Oak\wood.png", "maps/oak/Wood.png"),
        (r"D:\My Work\maps\wood.png", "Textures/wood.png"),
        (r"\\nas\share\wood.png", "wood.png"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        fs::write(folder.join("m.obj"), two_squares(b"a", b"b")).unwrap();
        fs::write(
            folder.join("M.MTL"),
            format!("newmtl a\r\nmap_Kd {named}\r\nnewmtl b\r\nmap_Kd E:\\x\\pine\\wood.png"),
        )
        .unwrap();
        save_texture(&folder.join(stored), LIME);
        save_texture(&folder.join("pine/wood.png"), BLUE);
        assert_eq!(colors_of_squares(folder), [LIME, BLUE], "{named}");
    }
}

#[test]
fn the_options_of_a_texture_move_it() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let halves = |x: u32, _| image::Rgb(if x < 8 { RED } else { BLUE });
    image::RgbImage::from_fn(16, 16, halves)
        .save(folder.join("t.png"))
        .unwrap();
    fs::write(folder.join("m.obj"), two_squares(b"a", b"b")).unwrap();
    fs::write(
        folder.join("m.mtl"),
        "newmtl a\nmap_Kd -s 0.5 1 1 t.png\nnewmtl b\nmap_Kd -clamp on -o 0.75 t.png",
    )
    .unwrap();
    assert_eq!(colors_of_squares(folder), [RED, BLUE]);
}

#[test]
fn an_mp3_with_a_large_cover_plays() {
    let folder = tempfile::tempdir().unwrap();
    let mut state = 1_u32;
    let noise = |_, _| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        image::Rgb(*state.to_be_bytes().first_chunk().unwrap())
    };
    image::RgbImage::from_fn(1024, 1024, noise)
        .save(folder.path().join("cover.png"))
        .unwrap();
    let words =
        "-f lavfi -i sine=110:d=1 -i cover.png -map 0 -map 1 -c:v copy -id3v2_version 3 a.mp3";
    run(Command::new("ffmpeg")
        .current_dir(folder.path())
        .args(words.split(' ')))
    .ok();
    assert!(folder.path().join("a.mp3").metadata().unwrap().len() > 3_000_000);
    inkloop(folder.path(), &["check", "-e", "sound(\"a.mp3\")"]).ok();
}

#[test]
fn a_take_refuses_a_model_that_was_swapped_unless_told_to_go_on() {
    let rig = Rig::new();
    rig.save_by_rename("m.obj", "v 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\n");
    rig.save_by_rename("set.rhai", &format!("{STYLE} load(\"m.obj\");"));
    rig.start(&[], &["set.rhai"]);
    rig.wait_for_background(RED);
    // The version before the take began is no part of it.
    rig.save_by_rename("m.obj", &format!("mtllib paint.mtl\n{TRIANGLE}"));
    rig.wait_for_text("reloaded m.obj");
    rig.send(":take gig");
    rig.wait_for_frames(3);
    rig.send(":quit");
    rig.assert_ends_cleanly(0);
    let render = |take: &str, more: &[&str]| {
        rig.inkloop(&[&["render", take, "--trace", "t.jsonl"], more].concat())
    };
    render("gig.take", &[]).ok();

    rig.save_by_rename("PAINT.MTL", "");
    assert!(
        render("gig.take", &[])
            .err
            .starts_with("PAINT.MTL: error: this file was not in use")
    );
    fs::remove_file(rig.path("PAINT.MTL")).unwrap();

    fs::create_dir(rig.path("archive")).unwrap();
    for name in ["gig.take", "m.obj"] {
        fs::copy(rig.path(name), rig.path("archive").join(name)).unwrap();
    }
    rig.save_by_rename("m.obj", &format!("{TRIANGLE}v 1 1 0\nf 2 4 3"));
    for refused in [render("gig.take", &[]), rig.inkloop(&["gig.take"])] {
        assert!(
            refused.status == 1 && refused.err.contains("m.obj: error: this file has changed"),
            "{}",
            refused.err
        );
    }
    let allowed = render("gig.take", &["--allow", "changed-files"]);
    assert!(
        allowed.status == 0 && allowed.err.contains("m.obj: warning"),
        "{}",
        allowed.err
    );
    render("archive/gig.take", &[]).ok();
}

const SECRET: &str = "token = s3cret !";

#[test]
fn a_file_of_another_kind_is_never_quoted() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("private"), format!("{SECRET}\n{SECRET}\n")).unwrap();
    std::os::unix::fs::symlink("private", folder.join("link.rhai")).unwrap();
    for field in [
        r#"scripts: ["private"]"#,
        r#"scripts: ["link.rhai"]"#,
        r#"screen: (warp: "private")"#,
    ] {
        fs::write(
            folder.join("scene.ron"),
            format!("Scene(version: 1, {field})"),
        )
        .unwrap();
        let refused = inkloop(folder, &["check", "scene.ron"]);
        assert!(
            refused.status == 1
                && refused.err.starts_with("scene.ron:1:")
                && !refused.err.contains("s3cret"),
            "{}",
            refused.err
        );
    }
}

#[test]
fn a_take_holds_no_text_that_was_refused() {
    let rig = Rig::new();
    let scene = |script: &str| {
        format!(
            "Scene(version: 1, objects: [(name: \"a\", shape: \"cube\")], scripts: [{script:?}])"
        )
    };
    rig.save_by_rename("private", SECRET);
    rig.save_by_rename("broken.rhai", SECRET);
    rig.save_by_rename(
        "set.rhai",
        &format!("{STYLE} try {{ import \"broken\"; }} catch {{}}"),
    );
    rig.save_by_rename("scene.ron", &scene("private"));
    rig.start(&[], &["scene.ron", "--take", "gig.take"]);
    rig.wait_for_text("error");
    rig.save_by_rename("scene.ron", &scene("broken.rhai"));
    rig.wait_for_text("broken.rhai:1:");
    rig.save_by_rename("scene.ron", &scene("set.rhai"));
    rig.wait_for_background(RED);
    assert_eq!(rig.inkloop(&["send", SECRET]).status, 1);
    rig.wait_for_frames(3);
    rig.send(":take");
    assert!(
        !fs::read_to_string(rig.path("gig.take"))
            .unwrap()
            .contains("s3cret")
    );
    rig.inkloop(&["render", "gig.take", "--trace", "t.jsonl"])
        .ok();
}

/// Whether the rig's program has `port` on all interfaces. Another loopback address is free only if it has not.
fn listens_everywhere(rig: &Rig, port: u16) -> bool {
    rig.wait_for_frames(3);
    UdpSocket::bind(("127.0.0.2", port)).is_err()
}

#[test]
fn a_file_listens_on_the_network_only_with_consent() {
    let [osc, tracking] = [free_port(), free_port()];
    let code = format!(
        r#"stage().port({osc}).listen("network"); screen().track(true).port({tracking}).listen("network");
        fn open() {{ stage().listen("network") }} let opener = || stage().listen("network"); cue("c", opener);"#
    );
    let rig = rig_with(&code, &[]);
    rig.wait_for_text("--allow network");
    assert!(!listens_everywhere(&rig, osc) && !listens_everywhere(&rig, tracking));
    let status = rig.send(":status");
    assert!(
        status.contains(&format!("OSC {osc} │ tracking {tracking} │")),
        "{status}"
    );
    for code_of_the_file in ["open()", "opener.call()", ":cue c"] {
        rig.send(code_of_the_file);
        assert!(!listens_everywhere(&rig, osc), "{code_of_the_file}");
    }
    rig.send("stage().listen(\"network\")");
    assert!(listens_everywhere(&rig, osc) && !listens_everywhere(&rig, tracking));
    assert!(
        rig.send(":status")
            .contains(&format!("OSC {osc} on the network"))
    );
    rig.send(":take gig");
    rig.send(":quit");

    for (arguments, is_allowed) in [
        (&["restore"][..], true),
        (&["restore", "gig.take"], false),
        (&["set.rhai", "--allow", "network"], true),
    ] {
        rig.reopen(&[arguments, &["--size", "320x240"]].concat());
        rig.wait_for_background(RED);
        assert_eq!(listens_everywhere(&rig, osc), is_allowed, "{arguments:?}");
        assert_eq!(
            listens_everywhere(&rig, tracking),
            arguments.contains(&"--allow"),
            "{arguments:?}"
        );
        rig.send(":quit");
    }
}

#[test]
fn check_lists_what_a_file_would_open() {
    let folder = tempfile::tempdir().unwrap();
    let opens = |code: &str| {
        fs::write(folder.path().join("a.rhai"), format!("{STYLE}{code}")).unwrap();
        let report = inkloop(folder.path(), &["check", "a.rhai"]).ok();
        report
            .lines()
            .filter_map(|line| line.strip_prefix("opens "))
            .collect::<Vec<_>>()
            .join("; ")
    };
    assert_eq!(opens("let level = 3; brush().width(level);"), "");
    assert_eq!(
        opens("all().scale(1 + bass).color(steps([\"red\", \"blue\"], cc(1)))"),
        "the microphone; every MIDI port"
    );
    assert_eq!(
        opens("brush().width(|| if time > 60 { level } else { 1 })"),
        "the microphone"
    );
    assert_eq!(
        opens("cue(\"a\", || all().spin(osc(\"/a\")))"),
        "UDP port 9000 for OSC, on loopback"
    );
    assert!(
        opens("screen().track(true).listen(\"network\")")
            .starts_with("UDP port 4242 for head tracking, on every network")
    );
}

#[test]
fn an_open_microphone_shows_in_the_status_line() {
    let rig = Rig::new();
    // ALSA's null device records silence.
    rig.save_by_rename("alsa.conf", "pcm.default { type null }\n");
    rig.save_by_rename("set.rhai", STYLE);
    rig.start(
        &[&format!(
            "ALSA_CONFIG_PATH={}",
            rig.path("alsa.conf").display()
        )],
        &["set.rhai"],
    );
    rig.wait_for_background(RED);
    rig.send("brush().width(2 + level)");
    rig.wait_for_text("microphone");
    rig.send(":undo");
    rig.wait_until("no microphone", || !rig.screen().contains("microphone"));
}

#[test]
fn lights_and_sheets_past_their_limits_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let said = |code: &str| {
        inkloop(
            folder.path(),
            &["render", "-e", code, "--size", "16x16", "--out", "a.svg"],
        )
        .err
    };
    assert!(
        said("for i in 0..5 { light(`l${i}`).shadows(true); }")
            .contains("4 lights can cast shadows")
    );
    assert!(
        said("for i in 0..9 { light(`l${i}`).position(i, 2, 2); }")
            .contains("8 lights can have a position")
    );
    let sheets = "for i in 0..9 { sheet(`s${i}`); brush(`b${i}`).paper(`s${i}`); add(`c${i}`, \"cube\").position(i, 0, 0).crease(`b${i}`); }";
    assert!(said(sheets).contains("8 sheets"));
}

#[test]
fn the_stored_take_of_version_2_opens_with_the_files_that_it_lists() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let play = || inkloop(folder.path(), &["render", "a.take", "--trace", "a.jsonl"]);
    let sample = include_str!("../samples/take-2.take");
    write("a.take", sample);
    write(
        "m.obj",
        "mtllib m.mtl\no thing\nusemtl red\nv 0 0 0\nv 1.5 0 0\nv 0 1.5 0\nf 1 2 3\n",
    );
    write("m.mtl", "newmtl red\nKd 1 0.5 0.2\n");
    play().ok();
    let records = crate::read_trace(&folder.path().join("a.jsonl"));
    assert_eq!(records.len(), sample.matches("{\"frame\"").count());
    assert!(
        records.last().unwrap()["paths"]
            .to_string()
            .contains("cone")
    );

    write("m.mtl", "newmtl red\nKd 0 0 1\n");
    let refused = play();
    assert!(
        refused.status == 1 && refused.err.contains("m.mtl"),
        "{}",
        refused.err
    );
}
