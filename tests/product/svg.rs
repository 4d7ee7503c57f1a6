//! SVG, as an independent renderer and an independent parser see it.

use std::fs;
use std::path::Path;
use std::process::Command;

use glam::Vec2;
use image::RgbaImage;

use crate::seeing::*;
use crate::{INKLOOP, inkloop, run};

/// With no graphics adapter to be found.
fn svg_of(folder: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new(INKLOOP);
    run(command
        .args(["render", "--out", "p.svg"])
        .args(arguments)
        .current_dir(folder)
        .env("WGPU_BACKEND", "none"))
    .ok();
    fs::read_to_string(folder.join("p.svg")).unwrap()
}

/// As wgpu draws it, and as librsvg draws the SVG.
fn both(code: &str) -> [RgbaImage; 2] {
    let (folder, arguments) = (
        tempfile::tempdir().unwrap(),
        ["-e", BARE, "-e", code, "--size", "1280x720"],
    );
    svg_of(folder.path(), &arguments);
    run(Command::new("rsvg-convert")
        .args(["p.svg", "-o", "svg.png"])
        .current_dir(folder.path()))
    .ok();
    [
        render(folder.path(), &arguments).remove(0).0,
        image::open(folder.path().join("svg.png"))
            .unwrap()
            .into_rgba8(),
    ]
}

/// The percentage of the inked pixels of `from` that have no ink within a pixel in `to`.
fn percent_astray(from: &RgbaImage, to: &RgbaImage) -> f32 {
    let inked: Vec<(u32, u32)> = from
        .enumerate_pixels()
        .filter(|(.., pixel)| pixel[0] < 128)
        .map(|(x, y, _)| (x, y))
        .collect();
    let is_met = |&&(x, y): &&(u32, u32)| {
        let near = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]
            .map(|(dx, dy)| (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy)));
        near.iter().any(|&(x, y)| {
            to.get_pixel_checked(x, y)
                .is_some_and(|pixel| pixel[0] < 170)
        })
    };
    assert!(inked.len() > 3000);
    100.0 - 100.0 * inked.iter().filter(is_met).count() as f32 / inked.len() as f32
}

#[test]
fn its_lines_lie_within_a_pixel_of_the_pictures() {
    for (brush, more) in [
        ("width(3)", ""),
        ("width(14).taper(40).wiggle(4).swell(0.5).period(300)", ""),
        ("width(6).period(40).dash(0.6)", ""),
        (
            "width(5).offsets([0, 0], [0.6, 0], [0.4, 20], [0.45, 0], [1, 0], [])",
            "",
        ),
        (
            "width(3).taper(20)",
            r#".hatch("h"); hatching("h").brush("b").spacing(14)"#,
        ),
    ] {
        let [png, svg] = both(&format!(
            r#"brush("b").{brush}; add("teacup").silhouette("b").crease("b"){more}"#
        ));
        let astray = percent_astray(&png, &svg).max(percent_astray(&svg, &png));
        println!(
            "{brush}{more}: {astray:.3}% astray, {:.3} times the ink",
            total_ink(&svg) / total_ink(&png)
        );
        // Hatching fades out in hairlines, of which a few pixels fall between the two thresholds.
        let max_astray = if more.is_empty() { 1e-4 } else { 0.02 };
        assert!(
            astray < max_astray && (total_ink(&svg) / total_ink(&png) - 1.0).abs() < 0.04,
            "{brush}"
        );
    }
}

#[test]
fn translucent_loops_and_fine_dashes_have_the_pictures_tone() {
    for brush in [
        r#"alpha(0.5).modifiers("m"); modifier("m").by("light").color("red", "blue")"#,
        "period(1).dashes(20).dash(0.5)",
        "period(20).dash(0.4)",
    ] {
        let pictures = both(&format!(
            r#"add("sphere").silhouette("b"); brush("b").width(40).{brush}"#
        ));
        let [png, svg] = pictures.map(|picture| image::imageops::blur(&picture, 2.0));
        assert!(
            total_ink(&png) > 5000.0
                && png
                    .pixels()
                    .zip(svg.pixels())
                    .all(|(a, b)| a[1].abs_diff(b[1]) < 40),
            "{brush}"
        );
    }
}

#[test]
fn its_fills_have_the_pictures_colours() {
    let scene = r#"add("knot").basecoat("toon").color("tomato").bands(3); add("plane").scale(1.5).position(0, -1, 0).basecoat("smooth");
        background("wheat"); light("key").shadows(true); brush("b").width(5); all().silhouette("b").border("b")"#;
    let backdrop = tempfile::Builder::new().suffix(".png").tempfile().unwrap();
    RgbaImage::from_fn(200, 200, |x, y| [x as u8, y as u8, 90, 160].into())
        .save(&backdrop)
        .unwrap();
    let [png, svg] = both(&format!("{scene}; backdrop({:?})", backdrop.path()));
    let differing = png
        .pixels()
        .zip(svg.pixels())
        .filter(|(a, b)| (0..3).any(|part| a[part].abs_diff(b[part]) > 12));
    assert!(differing.count() < png.pixels().len() / 200);
}

#[test]
fn each_brush_has_a_layer_and_names_stay_text() {
    let code = r#"let name = "</g><script>\"&\x01"; brush(name); add(name, "cube").crease(name).basecoat("flat"); add("knot").position(3, 0, 0).silhouette("ink")"#;
    for plotter in [&[][..], &["--plotter", "a4"]] {
        let svg = svg_of(
            tempfile::tempdir().unwrap().path(),
            &[&["-e", BARE, "-e", code], plotter].concat(),
        );
        let document = roxmltree::Document::parse(&svg).unwrap();
        let layers = document.root_element().children().filter_map(|it| {
            it.attribute(("http://www.inkscape.org/namespaces/inkscape", "label"))
        });
        let (layers, name): (Vec<&str>, _) = (
            layers
                .map(|label| label.split_once(' ').unwrap().1)
                .collect(),
            "</g><script>\"&\u{fffd}",
        );
        assert!(
            layers.ends_with(&[name, "ink"])
                && !document.descendants().any(|it| it.has_tag_name("script")),
            "{layers:?}"
        );
        assert_eq!(
            document
                .descendants()
                .any(|it| it.has_tag_name("title") && it.text() == Some(name)),
            plotter.is_empty()
        );
    }
}

#[test]
fn a_plot_has_centre_lines_on_the_paper_in_a_short_order() {
    let folder = tempfile::tempdir().unwrap();
    let svg = svg_of(
        folder.path(),
        &[
            "--plotter",
            "A4",
            "--margin",
            "20",
            "-e",
            "camera().distance(2)",
        ],
    );
    let document = roxmltree::Document::parse(&svg).unwrap();
    let size =
        ["width", "height", "viewBox"].map(|name| document.root_element().attribute(name).unwrap());
    assert_eq!(size, ["297mm", "210mm", "0 0 297 210"]);
    let paths = document
        .descendants()
        .filter(|it| it.has_tag_name("path"))
        .inspect(|path| assert_eq!(path.attribute("fill"), Some("none")));
    let point = |pair: &str| {
        Vec2::from_slice(
            &pair
                .split(',')
                .map(|number| number.parse().unwrap())
                .collect::<Vec<f32>>(),
        )
    };
    let lines: Vec<Vec<Vec2>> = paths
        .map(|path| {
            path.attribute("d")
                .unwrap()
                .split(' ')
                .skip(1)
                .map(point)
                .collect()
        })
        .collect();
    let (left, right) = lines
        .iter()
        .flatten()
        .fold((f32::MAX, 0.0), |(left, right), point| {
            (point.x.min(left), point.x.max(right))
        });
    assert!(
        (left - 20.0).abs() < 0.02 && (right - 277.0).abs() < 0.02,
        "cut at the margins: {left} to {right}"
    );
    let drawn: f32 = lines
        .iter()
        .flat_map(|line| line.windows(2))
        .map(|pair| pair[0].distance(pair[1]))
        .sum();
    let travel: f32 = lines
        .windows(2)
        .map(|pair| pair[0].last().unwrap().distance(pair[1][0]))
        .sum();
    println!(
        "{} lines, {drawn:.0} mm drawn, {travel:.0} mm of travel",
        lines.len()
    );
    assert!(lines.len() > 500 && travel < drawn / 2.0);
    for wrong in [
        &["--out", "p.png", "--plotter", "a4"][..],
        &["--out", "p.svg", "--plotter", "b4"],
        &["--out", "p.svg", "--plotter", "a6", "--margin", "60"],
    ] {
        assert_eq!(
            inkloop(folder.path(), &[&["render"], wrong].concat()).status,
            2
        );
    }
}
