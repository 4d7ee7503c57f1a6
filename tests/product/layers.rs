//! Layers for compositing, as ffmpeg reads them from an EXR and as PNG files.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use exr::prelude::read_first_flat_layer_from_file;
use glam::{Vec3, Vec4};

use crate::rig::Rig;
use crate::{inkloop, run};

/// Both sides are odd, so that one pixel is in the very middle.
const WIDTH: usize = 161;
const HEIGHT: usize = 91;
const MIDDLE: usize = WIDTH * HEIGHT / 2;
const FROM_THE_BOTTOM: [&str; 4] = ["paper", "paint", "hatching", "lines"];
const SCENE: &str = r#"all().remove(); add("ball", ball(2)).color("tomato"); add("cube").position(3.5, 0, 0);
    camera().position(0, 0, 10).target(0, 0, 0).fov(40); brush().width(20);"#;

fn render(folder: &Path, code: &str, flags: &[&str]) -> crate::Ran {
    let size = format!("{WIDTH}x{HEIGHT}");
    inkloop(
        folder,
        &[&["render", "-e", SCENE, "-e", code, "--size", &size], flags].concat(),
    )
}

/// One layer of `shot.exr`, as ffmpeg's own decoder reads it.
fn exr_layer(folder: &Path, layer: &str) -> Vec<Vec4> {
    let output = "-i shot.exr -f rawvideo -pix_fmt gbrapf32le -y layer.raw".split(' ');
    run(Command::new("ffmpeg")
        .args(["-layer", layer])
        .args(output)
        .current_dir(folder))
    .ok();
    let bytes = fs::read(folder.join("layer.raw")).unwrap();
    let planes = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes));
    let pixel =
        |index: usize| Vec4::from([2, 0, 1, 3].map(|plane| planes[plane * WIDTH * HEIGHT + index]));
    (0..WIDTH * HEIGHT).map(pixel).collect()
}

fn exr_channels(folder: &Path) -> BTreeMap<String, Vec<f32>> {
    let image = read_first_flat_layer_from_file(folder.join("shot.exr")).unwrap();
    let channels = image.layer_data.channel_data.list.iter();
    channels
        .map(|it| {
            (
                String::from_utf8(it.name.bytes().to_vec()).unwrap(),
                it.sample_data.values_as_f32().collect(),
            )
        })
        .collect()
}

fn png_premultiplied(path: &Path) -> Vec<Vec4> {
    let picture = image::open(path).unwrap().into_rgba32f();
    picture
        .pixels()
        .map(|pixel| Vec4::from(pixel.0).with_w(1.0) * pixel[3])
        .collect()
}

/// The mean difference between the picture and its layers laid over each other, in 255ths.
fn recombination_error(picture: &[Vec4], layers: &[Vec<Vec4>]) -> f32 {
    assert!(
        layers
            .iter()
            .all(|layer| layer.iter().any(|pixel| pixel.w > 0.1)),
        "a layer is empty"
    );
    let error_at = |index: usize| {
        let over = |below: Vec4, layer: &Vec<Vec4>| layer[index] + below * (1.0 - layer[index].w);
        (layers.iter().fold(Vec4::ZERO, over) - picture[index])
            .abs()
            .max_element()
    };
    255.0 * (0..picture.len()).map(error_at).sum::<f32>() / picture.len() as f32
}

#[test]
fn the_layers_recombine_to_the_picture() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for code in ["", r#"preset("watercolour"); all().hatch("pencil")"#] {
        render(folder, code, &["--out", "shot.exr"]).ok();
        let layers = FROM_THE_BOTTOM.map(|layer| exr_layer(folder, layer));
        let in_exr = recombination_error(&exr_layer(folder, ""), &layers);

        render(folder, code, &["--out", "shot.png", "--layers"]).ok();
        let layers = FROM_THE_BOTTOM
            .map(|layer| png_premultiplied(&folder.join(format!("shot.{layer}.png"))));
        let in_pngs = recombination_error(&png_premultiplied(&folder.join("shot.png")), &layers);
        println!("{code:?}: {in_exr:.3} / 255 in the EXR, {in_pngs:.3} / 255 in the PNGs");
        assert!(in_exr < 1.0 && in_pngs < 1.0);
    }
}

#[test]
fn depth_and_normals_are_those_of_the_sphere() {
    let folder = tempfile::tempdir().unwrap();
    render(folder.path(), "", &["--out", "shot.exr"]).ok();
    let channels = exr_channels(folder.path());
    let eye = 10.0 * Vec3::Z;
    let slope_per_pixel = 2.0 * 20_f32.to_radians().tan() / HEIGHT as f32;
    let mut worst: f32 = 0.0;
    for column in 0..22 {
        // The ray has a z of −1, so its parameter is the depth.
        let ray = Vec3::new(-(column as f32) * slope_per_pixel, 0.0, -1.0);
        let discriminant = 100.0 - 96.0 * ray.length_squared();
        let depth = (10.0 - discriminant.sqrt()) / ray.length_squared();
        worst = worst.max((channels["Z"][MIDDLE - column] / depth - 1.0).abs());
        let normal =
            ["X", "Y", "Z"].map(|axis| channels[&format!("normal.{axis}")][MIDDLE - column]);
        assert!(Vec3::from(normal).distance((eye + depth * ray) / 2.0) < 0.03);
    }
    println!("depth is within {:.3}%", 100.0 * worst);
    assert!(worst < 0.005 && channels["Z"][0] > 1e9);
}

#[test]
fn a_matte_covers_its_object_with_its_glass_and_its_ink_and_its_name_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    let code = r#"object("ball").transparency("glass"); add("../é.R\n, a name of over 31 bytes", "cone").position(-4, 0, 0)"#;
    render(folder.path(), code, &["--out", "shot.exr"]).ok();
    let channels = exr_channels(folder.path());
    let mattes = Vec::from_iter(channels.keys().filter(|name| name.starts_with("matte")));
    assert_eq!(
        mattes,
        [
            "matte____é_R___a_name_of_over_31_bytes.A",
            "matte_ball.A",
            "matte_cube.A"
        ]
    );
    assert_eq!(
        fs::read(folder.path().join("shot.exr")).unwrap()[4..6],
        [2, 4],
        "the flag for long names"
    );
    let wrong_name = render(
        folder.path(),
        r#"add("roof tiles", "cube")"#,
        &["--out", "shot.exr", "--matte", "roof"],
    );
    assert!(
        wrong_name.status == 1 && wrong_name.err.contains("did you mean `roof tiles`"),
        "{}",
        wrong_name.err
    );
    assert!(channels["matte_ball.A"][MIDDLE] > 0.99 && channels["matte_cube.A"][MIDDLE] == 0.0);
    let is_ink_past_the_cube =
        |index: &usize| channels["matte_cube.A"][*index] > 0.5 && channels["Z"][*index] > 1e9;
    assert!((0..WIDTH * HEIGHT).filter(is_ink_past_the_cube).count() > 20);
}

#[test]
fn a_layer_replaces_no_input_and_no_other_output() {
    let folder = tempfile::tempdir().unwrap();
    let flags = ["--out", "shot.png", "--layers"];
    render(folder.path(), "", &flags).ok();
    let ran = render(folder.path(), r#"backdrop("shot.matte_cube.png")"#, &flags);
    assert!(
        ran.status == 1 && ran.err.contains("would replace this input"),
        "{}",
        ran.err
    );
    assert_eq!(
        render(
            folder.path(),
            "",
            &[&flags[..], &["--trace", "shot.lines.png"]].concat()
        )
        .status,
        2
    );
}

#[test]
fn a_layer_replaces_no_input_of_a_take() {
    let rig = Rig::new();
    let folder = rig.path("");
    let flags = ["--out", "shot.png", "--layers"];
    render(&folder, "", &flags).ok();
    let matte = fs::read(rig.path("shot.matte_cube.png")).unwrap();
    for name in [
        "shot",
        "shot.paper",
        "shot.paint",
        "shot.hatching",
        "shot.lines",
        "shot.depth",
    ] {
        _ = fs::remove_file(rig.path(&format!("{name}.png")));
    }
    rig.save_by_rename("set.rhai", r#"blank(); add("cube"); background("red");"#);
    rig.start(&[], &["set.rhai", "--take", "set.take"]);
    rig.wait_for_background([255, 0, 0]);
    rig.send(r#"backdrop("shot.matte_cube.png")"#);
    rig.send(":take");

    let ran = rig.inkloop(&[&["render", "set.take", "--frames", "1"], &flags[..]].concat());
    assert!(ran.err.contains("would replace this input"), "{}", ran.err);
    assert_eq!(fs::read(rig.path("shot.matte_cube.png")).unwrap(), matte);
}

#[test]
fn the_layers_of_a_transparent_picture_add_up_to_its_alpha() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let code = r##"all().basecoat("flat").color("#ffffff50").shade("transparent"); object("ball").color("#ffffff50");
        brush("soft").alpha(0.3).width(40); all().silhouette("soft").crease("soft")"##;
    render(folder, code, &["--out", "shot.exr", "--transparent"]).ok();
    let channels = exr_channels(folder);
    for (index, alpha) in channels["A"].iter().enumerate() {
        let clearness = |layer: &str| 1.0 - channels[&format!("{layer}.A")][index];
        let combined = 1.0 - FROM_THE_BOTTOM.map(clearness).iter().product::<f32>();
        assert!(
            (combined - alpha).abs() < 0.02,
            "{combined} against {alpha}"
        );
    }
}
