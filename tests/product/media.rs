//! Paper, paint, light, textures and the hooks' parameters.

use std::fs;
use std::path::Path;

use glam::vec2;
use image::{GrayImage, Luma, Rgb, RgbImage, RgbaImage, imageops};

use crate::inkloop;
use crate::seeing::*;

/// A wall that fills the picture.
const WALL: &str = r#"add("cube").scale(9, 9, 0.01); camera().orbit(0, 0).distance(1.5);"#;
const PAPERS: [&str; 9] = [
    "rough",
    "smooth",
    "cold-press",
    "laid",
    "canvas",
    "rice",
    "slate",
    "grid",
    "dots",
];

fn inks(picture: &RgbaImage) -> Vec<f32> {
    picture
        .pixels()
        .map(|pixel| 1.0 - f32::from(pixel[0]) / 255.0)
        .collect()
}

fn mean_and_spread(values: &[f32]) -> (f32, f32) {
    let mean = values.iter().sum::<f32>() / values.len() as f32;
    (
        mean,
        (values
            .iter()
            .map(|value| (value - mean).powi(2))
            .sum::<f32>()
            / values.len() as f32)
            .sqrt(),
    )
}

fn correlation(a: &[f32], b: &[f32]) -> f32 {
    let ((mean_a, spread_a), (mean_b, spread_b)) = (mean_and_spread(a), mean_and_spread(b));
    a.iter()
        .zip(b)
        .map(|(a, b)| (a - mean_a) * (b - mean_b))
        .sum::<f32>()
        / a.len() as f32
        / spread_a
        / spread_b
}

fn square(picture: &RgbaImage, x: u32, y: u32) -> Vec<f32> {
    inks(&imageops::crop_imm(picture, x, y, 60, 60).to_image())
}

fn picture_in(folder: &Path, code: &str) -> RgbaImage {
    render(folder, &["-e", BARE, "-e", code, "--size", "200x200"])
        .remove(0)
        .0
}

#[test]
fn every_paper_keeps_the_mean_tone_and_has_a_grain_of_its_own() {
    let mut grains: Vec<Vec<f32>> = Vec::new();
    for paper in PAPERS {
        let code = format!(
            r#"{WALL} all().basecoat("flat").color("black"); basecoat("flat").alpha(0.2 + 0.3 * time); paper({paper:?}).relief(0).tone(0)"#
        );
        for (index, (picture, _)) in render_bare(
            &code,
            &["--size", "160x1080", "--frames", "3", "--fps", "1"],
        )
        .iter()
        .enumerate()
        {
            let ((mean, spread), pressure) =
                (mean_and_spread(&inks(picture)), 0.2 + 0.3 * index as f32);
            println!("{paper} at {pressure:.1}: mean {mean:.3}, spread {spread:.3}");
            assert!((mean - pressure).abs() < 0.03 && spread > 0.02, "{paper}");
            grains.extend((index == 1).then(|| inks(picture)));
        }
    }
    assert!((1..grains.len()).all(|i| {
        grains[..i]
            .iter()
            .all(|other| correlation(other, &grains[i]) < 0.95)
    }));
}

#[test]
fn contrast_brightness_and_a_coats_own_paper_change_the_grain() {
    let code = format!(
        r#"{WALL} all().basecoat("flat").color("black"); basecoat("flat").alpha(0.5).paper("own");
        sheet("own").relief(0).contrast(|| if time == 1 {{ 0.5 }} else {{ 1 }}).brightness(|| if time == 2 {{ 0.1 }} else {{ 0 }})"#
    );
    let frames = render_bare(
        &code,
        &["--size", "100x1080", "--frames", "3", "--fps", "1"],
    );
    let [plain, soft, raised] = [0, 1, 2].map(|frame| mean_and_spread(&inks(&frames[frame].0)));
    assert!(
        plain.1 > 0.15
            && (soft.1 / plain.1 - 0.5).abs() < 0.03
            && (raised.0 - plain.0 - 0.1).abs() < 0.01
    );
}

#[test]
fn pinned_paper_goes_with_its_object_and_keeps_its_grain_in_a_zoom() {
    let frames = |code: &str, count: &str| {
        let wall = r#"add("cube").scale(1, 1, 0.001).basecoat("flat").color("black"); basecoat("flat").alpha(0.5);"#;
        let code = format!(
            r#"{wall} camera().orbit(0, 0).orthographic(true).fov(90).distance(1); paper("rough").relief(0).scale(4).{code}"#
        );
        render_bare(
            &code,
            &["--size", "270x270", "--frames", count, "--fps", "1"],
        )
    };
    // The picture is two radii high, so this moves the wall by 27 pixels.
    for (pinned, moved_with_it) in [(true, 27), (false, 0)] {
        let frames = frames(
            &format!("pinned({pinned}); camera().pan(-0.2 * time, 0)"),
            "2",
        );
        assert!(
            correlation(
                &square(&frames[0].0, 100, 100),
                &square(&frames[1].0, 100 + moved_with_it, 100)
            ) > 0.98
        );
    }
    let zoom = frames("pinned(true); camera().distance(0.92 ** time)", "18");
    let roughness = |picture: &RgbaImage| {
        1.0 - correlation(&square(picture, 100, 100), &square(picture, 101, 100))
    };
    for pair in zoom.windows(2) {
        let grown = (0..3600).map(|i| {
            ink_at(
                &pair[1].0,
                135.0 + (vec2((i % 60) as f32, (i / 60) as f32) - 29.5) / 0.92,
            )
        });
        assert!(
            correlation(&square(&pair[0].0, 105, 105), &grown.collect::<Vec<_>>()) > 0.8,
            "the grain zooms"
        );
        assert!(
            (0.45..2.2).contains(&(roughness(&pair[1].0) / roughness(&zoom[0].0))),
            "and stays as fine"
        );
    }
}

#[test]
fn basecoats_stack_and_follow_their_ramps_lights_and_shadows() {
    let folder = tempfile::tempdir().unwrap();
    let across = |code: &str| {
        let picture = picture_in(
            folder.path(),
            &format!(
                r#"add("sphere").color("lime"); camera().orbit(0, 0); light("key").orbit(90, 0); {code}"#
            ),
        );
        [25, 100, 175].map(|x| <[u8; 3]>::try_from(&picture[(x, 100)].0[..3]).unwrap())
    };
    let [green, red, blue] = [[0, 255, 0], [255, 0, 0], [0, 0, 255]];
    assert_eq!(
        across(
            r#"all().basecoat("flat", "t"); basecoat("t").shading("toon").ramp("red", "transparent", "blue")"#
        ),
        [red, green, blue]
    );
    assert_eq!(
        across(
            r#"all().basecoat("t"); basecoat("t").ramp(|lit| if lit < 0.7 { "red" } else { "blue" })"#
        ),
        [red, red, blue]
    );
    assert_eq!(
        across(r#"all().basecoat("t"); basecoat("t").by("view").shift(0.3).ramp("red", "blue")"#),
        [red, blue, red]
    );
    let [dark, middle, lit] =
        across(r#"all().basecoat("smooth").shade("black")"#).map(|color| color[1]);
    assert!(dark < 50 && middle.abs_diff(128) < 4 && lit > 205);
    let [cool, _, warm] = across(r#"all().basecoat("cool-warm").color("gray")"#);
    assert!(cool[2] > cool[0] + 40 && warm[0] > warm[2] + 10);
    let toon = r#"all().basecoat("t"); basecoat("t").ramp("red", "blue");"#;
    assert_eq!(
        across(&format!(r#"{toon} light("key").position(-2, 0, 0)"#)),
        [blue, red, red]
    );
    assert_eq!(
        across(&format!(
            r#"{toon} light("key").position(0, 0, 9).reach(2)"#
        )),
        [red; 3]
    );
    // A speck near the light shades only the middle. A map of one view and one of six must agree.
    for z in [1.6, 30.0] {
        let speck = format!(
            r#"add("speck", "sphere").scale(0.05).position(0, 0.3, 1.3); camera().target(0, 0, 0); light("key").position(0, {}, {z})"#,
            z - 1.0
        );
        let [plain, shaded] =
            [false, true].map(|shadows| across(&format!("{toon} {speck}.shadows({shadows})"))[1]);
        assert_eq!([plain, shaded], [blue, red]);
    }
}

#[test]
fn hatching_follows_cast_shadows() {
    let ink = |shadows: bool| {
        let scene = r#"add("plane").scale(2).hatch("h"); hatching("h"); add("sphere").position(0, 3, 0); camera().orbit(0, 30)"#;
        total_ink(
            &render_bare(
                &format!(r#"{scene}; light("key").orbit(0, 90).fixed(true).shadows({shadows})"#),
                &["--size", "300x300"],
            )[0]
            .0,
        )
    };
    assert!(ink(false) == 0.0 && ink(true) > 200.0);
}

#[test]
fn the_users_pictures_serve_as_backdrop_paper_and_texture() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    RgbImage::from_fn(40, 10, |x, _| {
        Rgb([[0, 0, 0], [255, 0, 0], [0, 0, 255], [0, 0, 0]][x as usize / 10])
    })
    .save(path("Back.PNG"))
    .unwrap();
    let picture = picture_in(
        folder.path(),
        r#"add("sphere").scale(0.5); backdrop("Back.PNG")"#,
    );
    assert_eq!(
        [5, 70, 130, 195].map(|x| picture[(x, 100)].0[0]),
        [255, 255, 0, 0],
        "cropped to its middle, and seen through bare objects"
    );

    GrayImage::from_fn(540, 8, |x, _| Luma([if x < 270 { 200 } else { 220 }]))
        .save(path("scan.png"))
        .unwrap();
    let picture = picture_in(
        folder.path(),
        &format!(
            r##"{WALL} all().basecoat("flat").color("#00000080"); sheet("own").picture("scan.png"); paper("own")"##
        ),
    );
    let [valley, peak] = [25.0, 75.0].map(|x| ink_at(&picture, vec2(x, 100.0)));
    assert!((valley - 0.28).abs() < 0.02 && (peak - 0.72).abs() < 0.02);

    // Black at both edges, as a column, a row, and alpha.
    let edges = |index: u32| if (4..12).contains(&index) { 255 } else { 0 };
    GrayImage::from_fn(1, 16, |_, y| Luma([edges(y)]))
        .save(path("column.png"))
        .unwrap();
    GrayImage::from_fn(16, 1, |x, _| Luma([edges(x)]))
        .save(path("row.png"))
        .unwrap();
    RgbaImage::from_fn(9, 16, |_, y| [255, 255, 255, 255 - edges(y)].into())
        .save(path("alpha.png"))
        .unwrap();
    fs::write(path("line.obj"), "v -1 0 0\nv 1 0 0\nl 1 2").unwrap();
    for texture in ["column.png", "row.png", "alpha.png", "double"] {
        let picture = picture_in(
            folder.path(),
            &format!(
                r#"load("line.obj").polyline("b"); brush("b").width(216).texture({texture:?}); camera().orbit(0, 0)"#
            ),
        );
        assert_eq!(
            [75, 84, 100, 115, 125].map(|y| picture[(100, y)].0[0]),
            [255, 0, 255, 0, 255],
            "{texture}"
        );
    }

    fs::write(path("broken.png"), "\u{89}PNG").unwrap();
    for (file, cause) in [
        ("broken.png", "cannot read the picture"),
        ("missing.png", "No such file"),
    ] {
        let ran = inkloop(
            folder.path(),
            &["check", "-e", &format!("brush().texture({file:?})")],
        );
        assert!(
            ran.status == 1
                && [file, cause, "<-e 1>:1:"]
                    .iter()
                    .all(|part| ran.err.contains(part)),
            "{}",
            ran.err
        );
    }
}

#[test]
fn signals_drive_the_parameters_of_hooks() {
    let folder = tempfile::tempdir().unwrap();
    let hook = "// params.unused\n/* /* */ params.nested */\nfn post(in: PostInput) -> vec4f {\n    return vec4f(params.red, param_colors.tint.gba);\n}";
    fs::write(folder.path().join("post.wgsl"), hook).unwrap();
    let code = r#"param("red").value(time); param("tint").color("blue")"#;
    let frames = render(
        folder.path(),
        &[
            "--shaders",
            ".",
            "--size",
            "16x16",
            "--frames",
            "2",
            "--fps",
            "1",
            "-e",
            code,
        ],
    );
    assert_eq!(
        [0, 1].map(|frame| frames[frame].0[(8, 8)].0),
        [[0, 0, 255, 255], [255, 0, 255, 255]]
    );
    let ran = inkloop(
        folder.path(),
        &[
            "check",
            "--shaders",
            ".",
            "-e",
            r#"param("rde"); param("tint")"#,
        ],
    );
    assert!(
        ran.status == 1 && ran.err.contains("post.wgsl:4:25") && ran.err.contains("`red`"),
        "{}",
        ran.err
    );
}

#[test]
fn each_example_hook_changes_the_picture_and_each_style_is_its_own() {
    let (root, folder) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        tempfile::tempdir().unwrap(),
    );
    let picture = |script: &Path, more: &[&str]| {
        let scene = root.join("scenes/teacup.ron");
        let arguments = [
            &[
                "render",
                scene.to_str().unwrap(),
                script.to_str().unwrap(),
                "--size",
                "320x180",
                "--out",
                "p.png",
            ],
            more,
        ]
        .concat();
        let ran = inkloop(folder.path(), &arguments);
        assert!(
            ran.status == 0 && !ran.err.contains("warning"),
            "{script:?}: {}",
            ran.err
        );
        image::open(folder.path().join("p.png"))
            .unwrap()
            .into_rgba8()
    };
    for hook in
        ["brush", "basecoat", "paper", "post"].map(|hook| root.join("examples/hooks").join(hook))
    {
        let script = hook.join("style.rhai");
        assert!(
            !looks_the_same(
                &picture(&script, &["--shaders", hook.to_str().unwrap()]),
                &picture(&script, &[])
            ),
            "{hook:?}"
        );
    }
    let scripts = ["scripts", "examples/styles"]
        .into_iter()
        .flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let styles = scripts.map(|file| file.unwrap().path()).filter(|path| {
        let text = fs::read_to_string(path).unwrap();
        text.contains("\nblank();") || text.contains("\nunstyle();")
    });
    let gallery: Vec<RgbaImage> = styles.map(|style| picture(&style, &[])).collect();
    assert!(
        gallery.len() == 19
            && (1..19).all(|i| gallery[..i]
                .iter()
                .all(|other| !looks_the_same(other, &gallery[i])))
    );
}
