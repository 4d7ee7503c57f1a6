//! Films, ranges, offline solutions and the farm's recipe.

use std::fs;
use std::path::Path;
use std::process::Command;

use image::AnimationDecoder;

use crate::seeing::*;
use crate::{INKLOOP, inkloop, read_trace, run};

/// Everything that has a memory: patterns, tapers, the fineness of hatching, and a level of a sketch.
const SCENE: &str = r#"add("cactus").bend(20 * sine(1)).silhouette("ink").hatch("pencil"); paper(false);
    sketch("s").on("cactus").transition(2).smallest(1.0).strokes([0, 0, 1], [0, 0.5, 1]).brush("ink").weight(4);
    camera().orbit(time * 60, 15).distance(keys([[0, 5], [0.5, 2.6], [1, 4]]));"#;
const SMALL: [&str; 5] = ["scene.rhai", "--size", "160x120", "--fps", "12"];

fn studio() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("scene.rhai"), SCENE).unwrap();
    folder
}

fn render_small(folder: &Path, arguments: &[&str]) -> crate::Ran {
    inkloop(folder, &[&["render"], &SMALL[..], arguments].concat())
}

fn frames_in(folder: &Path) -> Vec<image::DynamicImage> {
    (0..fs::read_dir(folder).unwrap().count())
        .map(|number| image::open(folder.join(format!("{number:02}.png"))).unwrap())
        .collect()
}

fn probe(folder: &Path, name: &str) -> String {
    let entries = "stream=width,height,r_frame_rate,nb_read_frames";
    run(Command::new("ffprobe")
        .current_dir(folder)
        .args([
            "-v",
            "error",
            "-count_frames",
            "-of",
            "csv=p=0",
            "-show_entries",
            entries,
        ])
        .arg(format!("file:{name}")))
    .ok()
    .trim()
    .into()
}

#[test]
fn a_film_split_four_ways_by_parallel_equals_the_whole() {
    let folder = studio();
    let path = format!(
        "{}:{}",
        Path::new(INKLOOP).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    render_small(
        folder.path(),
        &["--frames", "14", "--save-solution", "film.solution"],
    )
    .ok();
    let wholes = [
        (&[][..], &[][..]),
        (&["--offline"], &["--solution", "film.solution"]),
    ]
    .map(|(whole, part)| {
        render_small(
            folder.path(),
            &[&["--frames", "14", "--out", "whole/##.png"], whole].concat(),
        )
        .ok();
        let mut recipe = Command::new(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/examples/farm/parallel.sh"
        ));
        recipe
            .current_dir(folder.path())
            .env("PATH", &path)
            .env("PARALLEL_HOME", folder.path())
            .env("XDG_RUNTIME_DIR", folder.path());
        run(recipe
            .args(["14", "4"])
            .args(SMALL)
            .args(["-e", "if true {}", "--out", "it's {}/##.png"])
            .args(part))
        .ok();
        let [whole, parts] = ["whole", "it's {}"].map(|name| frames_in(&folder.path().join(name)));
        assert!(whole.len() == 14 && whole == parts);
        fs::remove_dir_all(folder.path().join("it's {}")).unwrap();
        whole
    });
    assert!(wholes[0] != wholes[1]);
}

#[test]
fn a_solution_for_something_else_is_refused_by_name() {
    let folder = studio();
    render_small(folder.path(), &["--frames", "4", "--save-solution", "s"]).ok();
    let text = fs::read_to_string(folder.path().join("s")).unwrap();
    let refusal = |content: &str, more: &[&str]| {
        fs::write(folder.path().join("s"), content).unwrap();
        let ran = render_small(
            folder.path(),
            &[&["--solution", "s", "--measure"], more].concat(),
        );
        assert!(ran.status == 1 && ran.err.contains("s:"), "{}", ran.err);
        ran.err
    };
    assert!(refusal(&text, &["--frames", "5"]).contains("only holds frames 0..4"));
    assert!(
        refusal(&text, &["-e", "camera().fov(50)"]).contains("differ from those in the solution")
    );
    assert!(refusal(&text, &["--trace", "s"]).contains("would replace"));
    assert!(refusal(&text.replace("solution\":1", "solution\":2"), &[]).contains("version 2"));
    assert!(
        refusal(&text[..text.len() - 100], &["--frames", "4"]).contains("s:5: cannot read frame 3")
    );
    assert!(refusal(SCENE, &[]).contains("no solution"));
    fs::write(folder.path().join("s"), text.replace('\n', "\r\n")).unwrap();
    render_small(
        folder.path(),
        &[
            "--solution",
            "s",
            "--measure",
            "--frames",
            "2..4",
            "-e",
            r#"brush("ink").color("red")"#,
        ],
    )
    .ok();
    assert!(
        render_small(folder.path(), &["--loop", "--measure", "--frames", "5"])
            .err
            .contains("the loop will jump")
    );
}

#[test]
fn ffprobe_confirms_films_whatever_they_are_called() {
    let folder = studio();
    let film = |name: &str, size: &str, fps: &str| {
        inkloop(
            folder.path(),
            &[
                "render",
                "scene.rhai",
                "--size",
                size,
                "--fps",
                fps,
                "--frames",
                "2..9",
                "--out",
                name,
            ],
        )
        .ok();
        probe(folder.path(), name)
    };
    assert_eq!(
        film("-i 'a' \"b\" %d;$(c).mp4", "160x120", "24"),
        "160,120,24/1,7"
    );
    assert_eq!(film("pipe:odd.MP4", "101x75", "12.5"), "101,75,25/2,7");
    inkloop(
        folder.path(),
        &[
            "render",
            "scene.rhai",
            "--size",
            "16x16",
            "--frames",
            "3..5",
            "--out",
            "part-##.gif",
        ],
    )
    .ok();
    fs::remove_file(folder.path().join("part-03.gif")).unwrap();
    assert_eq!(film("-'a'.gif", "101x75", "25"), "101,75,25/1,7");
    assert_eq!(
        fs::read_dir(folder.path()).unwrap().count(),
        4,
        "nothing else is left"
    );
    let mut without_ffmpeg = Command::new(INKLOOP);
    let ran = run(without_ffmpeg
        .current_dir(folder.path())
        .env("PATH", "")
        .arg("render")
        .args(SMALL)
        .args(["--out", "a.mp4"]));
    assert!(
        ran.status == 1 && ran.err.contains("needs the ffmpeg program"),
        "{}",
        ran.err
    );
}

#[test]
fn a_gif_shows_the_pictures_and_keeps_an_awkward_rate_on_average() {
    let folder = studio();
    for more in [&[][..], &["--transparent"]] {
        let arguments = [&SMALL[..], &["--frames", "6"], more].concat();
        inkloop(
            folder.path(),
            &[&["render", "--out", "a.gif"], &arguments[..]].concat(),
        )
        .ok();
        let decoder = image::codecs::gif::GifDecoder::new(std::io::Cursor::new(
            fs::read(folder.path().join("a.gif")).unwrap(),
        ))
        .unwrap();
        let frames = decoder.into_frames().collect_frames().unwrap();
        assert_eq!(
            frames
                .iter()
                .map(|frame| std::time::Duration::from(frame.delay()))
                .sum::<std::time::Duration>()
                .as_millis(),
            500
        );
        for (frame, (picture, _)) in frames.iter().zip(render(folder.path(), &arguments)) {
            let agree = |(a, b): &(&image::Rgba<u8>, &image::Rgba<u8>)| {
                if b[3] < 128 {
                    a[3] == 0
                } else {
                    (0..3).all(|i| a[i].abs_diff(b[i]) < 12)
                }
            };
            assert!(
                frame
                    .buffer()
                    .pixels()
                    .zip(picture.pixels())
                    .filter(agree)
                    .count()
                    > 160 * 120 * 99 / 100
            );
        }
    }
}

#[test]
fn an_interrupted_film_resumes_where_it_stopped() {
    let folder = studio();
    let film = |name: &str, more: &[&str]| {
        render_small(
            folder.path(),
            &[&["--frames", "9", "--out", name], more].concat(),
        )
    };
    // A folder in a frame's place stops the film there.
    let obstacle = folder.path().join("a.gif.frames/00000006.png");
    fs::create_dir_all(&obstacle).unwrap();
    fs::write(folder.path().join("a.gif.frames/inkloop-job.txt"), "").unwrap();
    assert_eq!(film("a.gif", &["--transparent"]).status, 1);
    assert_eq!(film("a.gif", &["--resume"]).status, 1);
    let written = || {
        folder
            .path()
            .join("a.gif.frames/00000005.png")
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
    };
    let first_written = written();
    assert_eq!(film("a.gif", &["--resume"]).status, 1);
    assert_eq!(written(), first_written);
    fs::remove_dir(obstacle).unwrap();
    film("a.gif", &["--resume"]).ok();
    film("b.gif", &[]).ok();
    assert!(
        fs::read(folder.path().join("a.gif")).unwrap()
            == fs::read(folder.path().join("b.gif")).unwrap()
    );
    assert!(!folder.path().join("a.gif.frames").exists());
}

#[test]
fn lines_alone_are_held_out_and_lie_over_a_page_as_they_were_drawn() {
    let code = r#"add("knot").silhouette("pen").hatch("h"); brush("pen").width(9).color("navy"); hatching("h").brush("pen").spacing(40).tone(1);"#;
    let picture = |more: &str, flags: &[&str]| {
        render_bare(
            &format!("{code}{more}"),
            &[&["--size", "320x240"], flags].concat(),
        )
        .remove(0)
        .0
    };
    let painted = r#"all().basecoat("flat").color("gold"); background("pink")"#;
    let (lines, mut page) = (
        picture(painted, &["--lines-only"]),
        image::RgbaImage::from_pixel(320, 240, image::Rgba([255; 4])),
    );
    image::imageops::overlay(&mut page, &lines, 0, 0);
    assert!(lines[(0, 0)][3] == 0 && looks_the_same(&page, &picture("", &[])));
    let clear = picture(painted, &["--transparent", "--supersample", "3"]);
    assert!(
        clear[(0, 0)][3] == 0
            && clear.pixels().any(|pixel| pixel.0 == [255, 215, 0, 255])
            && clear.dimensions() == (320, 240)
    );
    let edges = clear.pixels().filter(|pixel| (40..200).contains(&pixel[3]));
    assert!(
        edges.clone().count() > 100
            && edges.clone().filter(|pixel| pixel[2] < 100).count() < edges.count() / 20,
        "edges keep the ink's colour"
    );
}

#[test]
fn render_draws_overlays_splits_the_view_and_measures() {
    let folder = studio();
    let last = |more: &[&str]| {
        render(
            folder.path(),
            &[&["scene.rhai", "--frames", "3..4"], more].concat(),
        )
        .remove(0)
        .0
    };
    let split = last(&["--size", "320x120", "--split", r#"all().color("red")"#]);
    assert!(
        image::imageops::crop_imm(&split, 0, 0, 160, 120).to_image()
            == last(&["--size", "160x120"])
    );
    assert!(
        split
            .enumerate_pixels()
            .filter(|(_, _, pixel)| pixel[0] > 200 && pixel[1] < 60)
            .all(|(x, ..)| x >= 160)
            && split.pixels().any(|pixel| pixel[0] > 200 && pixel[1] < 60)
    );
    assert!(last(&["--size", "160x120", "-e", "inspect().ids(true)"])[(0, 0)].0 == [0, 0, 0, 255]);
    let said = render_small(
        folder.path(),
        &[
            "--frames",
            "2..9",
            "--measure",
            "--trace",
            "t.jsonl",
            "-e",
            r#"coherence().fit("off")"#,
        ],
    )
    .ok();
    assert!(
        said.contains("popped by no votes")
            && read_trace(&folder.path().join("t.jsonl"))
                .iter()
                .all(|it| it["steadiness"]["slide"].as_f64() > Some(0.0)),
        "{said}"
    );
}
