//! Films, sequences and cameras as pictures.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::rig::Rig;
use crate::stage::{BLUE, LIME, RED, STYLE};
use crate::{inkloop, run};

const FRAMES: u32 = 96;

/// Writes a sequence in which the bits of each frame's number are eight stripes of black or white.
fn write_sequence(folder: &Path) {
    for frame in 0..FRAMES {
        let stripes =
            image::GrayImage::from_fn(128, 64, |x, _| [255 * (frame >> (x / 16) & 1) as u8].into());
        stripes
            .save(folder.join(format!("in-{frame:03}.png")))
            .unwrap();
    }
}

fn encode(folder: &Path, name: &str, options: &[&str]) {
    let mut command = Command::new("ffmpeg");
    command
        .current_dir(folder)
        .args(["-v", "error", "-framerate", "25", "-i", "in-%03d.png"]);
    run(command.args(options).arg(name)).ok();
}

/// The number of the film's frame that each of `frames` shows.
fn numbers_shown(folder: &Path, film: &str, fps: &str, frames: std::ops::Range<u32>) -> Vec<u32> {
    let code = format!("blank(); backdrop({film:?})");
    let range = format!("{}..{}", frames.start, frames.end);
    let flags = [
        "--size",
        "128x64",
        "--fps",
        fps,
        "--frames",
        &range,
        "--out",
        "out/###.png",
    ];
    inkloop(folder, &[&["render", "-e", &code], &flags[..]].concat()).ok();
    let number = |frame: u32| {
        let picture = image::open(folder.join(format!("out/{frame:03}.png")))
            .unwrap()
            .to_luma8();
        (0..8)
            .map(|bit| u32::from(picture.get_pixel(16 * bit + 8, 32).0[0] > 128) << bit)
            .sum()
    };
    frames.map(number).collect()
}

#[test]
fn render_shows_the_exact_frame_of_each_kind_of_film() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    write_sequence(folder);
    assert_eq!(
        numbers_shown(folder, "in-###.png", "24", 94..98),
        [94, 95, 0, 1]
    );
    for (film, options) in [
        (
            "a film.mp4",
            &["-pix_fmt", "yuv420p", "-g", "30", "-bf", "3"][..],
        ),
        ("-late.mkv", &["-output_ts_offset", "7"]),
        ("b.gif", &[]),
        ("c.avi", &["-bf", "2"]),
    ] {
        encode(folder, &format!("file:{film}"), options);
        assert_eq!(
            numbers_shown(folder, film, "25", 93..98),
            [93, 94, 95, 0, 1],
            "{film}"
        );
        assert_eq!(
            numbers_shown(folder, film, "60", 179..184),
            [74, 75, 75, 75, 76],
            "{film}"
        );
    }
}

#[test]
fn a_picture_paints_an_object_and_gives_hatching_its_tone() {
    let folder = tempfile::tempdir().unwrap();
    let halves = image::GrayImage::from_fn(64, 64, |x, _| [if x < 32 { 0 } else { 255 }].into());
    halves.save(folder.path().join("halves.png")).unwrap();
    let wall = r#"blank(); background("white"); add("cube"); camera().orbit(0, 0).distance(2);"#;
    for style in [
        r#"all().basecoat("flat").picture("halves.png")"#,
        r#"hatching("h").picture("halves.png").spacing(30).brush("pen"); brush("pen").width(15); all().hatch("h")"#,
    ] {
        inkloop(
            folder.path(),
            &[
                "render", "-e", wall, "-e", style, "--size", "200x200", "--out", "a.png",
            ],
        )
        .ok();
        let picture = image::open(folder.path().join("a.png")).unwrap().to_luma8();
        let mean = |left: u32| {
            let part = image::imageops::crop_imm(&picture, left, 60, 30, 80).to_image();
            part.iter().map(|&value| usize::from(value)).sum::<usize>() / part.len()
        };
        assert!(
            mean(55) < 170 && mean(115) > 230,
            "{style}: {} and {}",
            mean(55),
            mean(115)
        );
    }
}

#[test]
fn a_broken_film_is_one_error_and_the_picture_keeps_running() {
    let rig = crate::stage::rig_with("1", &[]);
    fs::write(rig.path("broken.mp4"), "not a film").unwrap();
    fs::write(
        rig.path("list.mp4"),
        "ffconcat version 1.0\nfile other.mp4\n",
    )
    .unwrap();
    for film in ["broken.mp4", "list.mp4", "missing.mp4"] {
        let refused = rig.inkloop(&["send", &format!("backdrop({film:?})")]);
        assert_eq!(refused.status, 1);
        assert!(
            refused.err.contains(film) && refused.err.matches("cannot read the film").count() == 1,
            "{}",
            refused.err
        );
    }
    rig.assert_moving_on(RED);
}

/// Stands in for ffmpeg on a camera. It sends the picture in `camera.pam` for as long as that file exists.
const FAKE_CAMERA: &str = r#"#!/bin/sh
echo "$@" > camera-arguments
while cat camera.pam 2> /dev/null; do sleep 0.05; done
echo "[video4linux2 @ 0x1] No such device" >&2
"#;

fn plug_in(rig: &Rig, color: [u8; 3]) {
    let header = b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n";
    fs::write(rig.path("next.pam"), [&header[..], &color, &[255]].concat()).unwrap();
    fs::rename(rig.path("next.pam"), rig.path("camera.pam")).unwrap();
}

#[test]
fn a_camera_needs_consent_and_its_loss_is_one_notice() {
    let rig = Rig::new();
    rig.save_by_rename("ffmpeg", FAKE_CAMERA);
    fs::set_permissions(rig.path("ffmpeg"), fs::Permissions::from_mode(0o755)).unwrap();
    plug_in(&rig, LIME);
    rig.save_by_rename("set.rhai", &format!("{STYLE} backdrop(\"camera:3\");"));
    let path = format!(
        "PATH={}:{}",
        rig.path("").display(),
        std::env::var("PATH").unwrap()
    );
    rig.start(&[&path], &["set.rhai"]);
    rig.wait_for_text("--allow camera");
    rig.wait_for_background(RED);
    rig.assert_moving_on(RED);
    assert!(!rig.path("camera-arguments").exists());

    rig.enter("backdrop(\"camera:3\")");
    rig.wait_for_background(LIME);
    assert!(
        fs::read_to_string(rig.path("camera-arguments"))
            .unwrap()
            .contains("-i /dev/video3")
    );
    assert!(rig.send(":status").contains("camera"));

    fs::remove_file(rig.path("camera.pam")).unwrap();
    let notice = "camera 3 gives no picture: No such device";
    rig.wait_for_text(notice);
    fs::remove_file(rig.path("camera-arguments")).unwrap();
    rig.wait_until("a second try", || rig.path("camera-arguments").exists());
    rig.assert_moving_on(LIME);
    assert_eq!(rig.screen().matches(notice).count(), 1);
    plug_in(&rig, BLUE);
    rig.wait_for_background(BLUE);
}

#[test]
fn a_webm_keeps_its_alpha_and_an_hdr_film_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let halves = image::RgbaImage::from_fn(64, 64, |x, _| {
        [255, 0, 0, if x < 32 { 255 } else { 0 }].into()
    });
    halves.save(folder.join("in-000.png")).unwrap();
    let render = |film: &str| {
        let code = format!("blank(); background(\"blue\"); backdrop({film:?})");
        inkloop(
            folder,
            &["render", "-e", &code, "--size", "64x64", "--out", "a.png"],
        )
    };

    encode(
        folder,
        "clear.webm",
        &["-c:v", "libvpx-vp9", "-pix_fmt", "yuva420p"],
    );
    render("clear.webm").ok();
    let picture = image::open(folder.join("a.png")).unwrap().to_rgb8();
    let [left, right] = [8, 56].map(|x| picture.get_pixel(x, 32).0);
    assert!(
        left[0] > 240 && right[0] < 10 && right[2] > 240,
        "{left:?} {right:?}"
    );

    encode(
        folder,
        "phone.mp4",
        &[
            "-vf",
            "setparams=color_trc=arib-std-b67",
            "-color_trc",
            "arib-std-b67",
        ],
    );
    assert!(render("phone.mp4").err.contains("the film is HDR"));
}
