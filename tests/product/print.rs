//! Drawings on paper: PDFs as poppler renders them, scales, posters and plots.

use std::fs;
use std::path::Path;
use std::process::Command;

use glam::Vec2;
use image::RgbaImage;

use crate::seeing::BARE;
use crate::{inkloop, run};

/// A wall of 5 by 2 units.
const WALL: &str = "v 0 0 0\nv 5 0 0\nv 5 2 0\nv 0 2 0\nf 1 2 3 4\n";
const DPI: f32 = 254.0;
const MM_PER_PIXEL: f32 = 25.4 / DPI;

fn render(folder: &Path, code: &str, flags: &str) -> String {
    let flags = Vec::from_iter(flags.split(' '));
    inkloop(
        folder,
        &[&["render", "-e", BARE, "-e", code], &flags[..]].concat(),
    )
    .ok()
}

fn poppler(folder: &Path, program: &str, arguments: &str) -> String {
    let ran = run(Command::new(program)
        .args(arguments.split(' '))
        .current_dir(folder));
    assert_eq!(ran.err, "", "poppler complains");
    ran.ok()
}

fn rendered_pdf(folder: &Path, dpi: f32) -> RgbaImage {
    poppler(
        folder,
        "pdftoppm",
        &format!("-r {dpi} -png -singlefile p.pdf pdf"),
    );
    image::open(folder.join("pdf.png")).unwrap().into_rgba8()
}

/// The distance between the centres of the ink in the two halves of the middle row, in pixels.
fn width_between_lines(picture: &RgbaImage) -> f32 {
    let (width, height) = picture.dimensions();
    let centre = |columns: std::ops::Range<u32>| {
        let ink = |x: u32| f32::from(255 - picture[(x, height / 2)][0]);
        columns.clone().map(|x| x as f32 * ink(x)).sum::<f32>() / columns.map(ink).sum::<f32>()
    };
    centre(width / 2..width) - centre(0..width / 2)
}

#[test]
fn a_known_length_measures_true_in_a_pdf_an_svg_and_a_png() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("wall.obj"), WALL).unwrap();
    let code = r#"load("wall.obj").border("pen"); brush("pen").width(3); camera().view("front")"#;
    for out in ["p.pdf", "p.svg", "p.png"] {
        render(
            folder,
            code,
            &format!("--paper A5 --dpi {DPI} --scale 1:50 --out {out}"),
        );
    }
    let arguments = format!("-d {DPI} -p {DPI} p.svg -o svg.png");
    run(Command::new("rsvg-convert")
        .args(arguments.split(' '))
        .current_dir(folder))
    .ok();
    let [svg, png] =
        ["svg.png", "p.png"].map(|name| image::open(folder.join(name)).unwrap().into_rgba8());
    for picture in [rendered_pdf(folder, DPI), svg, png] {
        assert!(picture.width().abs_diff(2100) <= 1 && picture.height().abs_diff(1480) <= 1);
        let length_mm = width_between_lines(&picture) * MM_PER_PIXEL;
        println!("100 mm measure {length_mm:.3} mm");
        assert!((length_mm - 100.0).abs() < 0.2);
    }
}

#[test]
fn a_png_and_a_jpeg_state_their_resolution() {
    let folder = tempfile::tempdir().unwrap();
    // 20 pixels to an inch are 787 to a metre.
    for (name, stated) in [
        ("p.png", &b"pHYs\0\0\x03\x13"[..]),
        ("p.jpg", b"JFIF\0\x01\x02\x01\0\x14\0\x14"),
    ] {
        render(
            folder.path(),
            "",
            &format!("--paper 254x127 --dpi 20 --out {name}"),
        );
        let bytes = fs::read(folder.path().join(name)).unwrap();
        assert!(
            bytes.windows(stated.len()).any(|window| window == stated),
            "{name}"
        );
    }
}

#[test]
fn a_shot_with_a_height_of_its_own_is_not_drawn_to_a_wrong_scale() {
    let code = r#"shot("near").start(0).height(3)"#;
    let flags = [
        "render", "-e", code, "--paper", "A4", "--scale", "1:50", "--out", "p.pdf",
    ];
    let ran = inkloop(tempfile::tempdir().unwrap().path(), &flags);
    assert!(
        ran.status == 1 && ran.err.contains("\"near\""),
        "{}",
        ran.err
    );
}

#[test]
fn a_model_in_the_wrong_unit_gets_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    for (unit, is_wrong) in [("m", false), ("mm", true)] {
        let flags = [
            "render", "--paper", "A4", "--scale", "1:20", "--unit", unit, "--trace", "t.jsonl",
        ];
        assert_eq!(
            inkloop(folder.path(), &flags).err.contains("--unit"),
            is_wrong
        );
    }
}

#[test]
fn a_pdf_has_vertex_colours_and_its_names_stay_text() {
    let folder = tempfile::tempdir().unwrap();
    let red_and_blue = "v 0 0 0 1 0 0\nv 1 0 0 1 0 0\nv 0 1 0 1 0 0\nv 1 1 0 0 0 1\nv 1.1 0.1 0 0 0 1\nv 0.1 1.1 0 0 0 1\nf 1 2 3\nf 5 4 6\n";
    fs::write(folder.path().join("tiles.obj"), red_and_blue).unwrap();
    let code = r#"let name = ")>> /JS (é\\"; brush(name); load("tiles.obj").border(name).basecoat("flat").tint(1); camera().view("front")"#;
    render(folder.path(), code, "--paper 3500x2000 --out p.pdf");
    let picture = rendered_pdf(folder.path(), 2.0);
    for color in [[255, 0, 0, 255], [0, 0, 255, 255]] {
        let is_near =
            |pixel: &&image::Rgba<u8>| (0..3).all(|part| pixel[part].abs_diff(color[part]) < 20);
        assert!(picture.pixels().filter(is_near).count() > 1000, "{color:?}");
    }
    assert_eq!(poppler(folder.path(), "pdfinfo", "-js p.pdf"), "");
}

#[test]
fn a_picture_past_the_gpus_limit_is_drawn_in_tiles() {
    let folder = tempfile::tempdir().unwrap();
    let code = r#"add("c", curve(200 * u - 100, 0, 0)).polyline("pen"); brush("pen").width(40).lod("constant"); camera().view("front").height(1)"#;
    render(folder.path(), code, "--size 9000x600 --out p.png");
    let picture = image::open(folder.path().join("p.png"))
        .unwrap()
        .into_rgba8();
    let ink_in_column = |x: u32| {
        (0..600)
            .map(|y| f32::from(255 - picture[(x, y)][0]) / 255.0)
            .sum::<f32>()
    };
    assert_eq!(picture.width(), 9000);
    assert!((0..9000).all(|x| (ink_in_column(x) - 40.0 * 600.0 / 1080.0).abs() < 0.3));
}

#[test]
fn a_plot_draws_each_edge_once_in_few_strokes_and_says_how_long_it_is() {
    let folder = tempfile::tempdir().unwrap();
    // From the front, the cube's near edges lie on its far ones, and each has two kinds of line.
    let code = r#"brush("pen"); add("cube").crease("pen").silhouette("pen").whole_outline(true).hidden("pen"); camera().view("front")"#;
    let printed = render(folder.path(), code, "--plotter A4 --scale 1:20 --out p.svg");
    let svg = fs::read_to_string(folder.path().join("p.svg")).unwrap();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let point = |pair: &str| {
        let (x, y) = pair.split_once(',').unwrap();
        Vec2::new(x.parse().unwrap(), y.parse().unwrap())
    };
    let paths = document
        .descendants()
        .filter_map(|node| node.attribute("d"));
    let lines =
        Vec::from_iter(paths.map(|path| Vec::from_iter(path.split(' ').skip(1).map(point))));
    let length: f32 = lines
        .iter()
        .flat_map(|line| line.array_windows())
        .map(|[from, to]| from.distance(*to))
        .sum();
    assert!(
        (length / 400.0 - 1.0).abs() < 0.01 && lines.len() <= 2,
        "{length} mm in {} lines",
        lines.len()
    );
    assert!(
        printed.contains("0.40 m") && printed.contains("lift"),
        "{printed}"
    );
}

#[test]
fn a_flag_that_would_do_nothing_and_a_page_that_is_too_large_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    for (flags, cause) in [
        ("--plotter A4 --portrait --out a.svg", "--portrait"),
        ("--size 64x64 --portrait --out a.svg", "--portrait"),
        ("--paper A4 --margin 5 --out a.svg", "--margin"),
        ("--paper 6000x3000 --dpi 2 --out a.pdf", "5080 mm"),
    ] {
        let arguments = Vec::from_iter(["render"].into_iter().chain(flags.split(' ')));
        let ran = inkloop(folder.path(), &arguments);
        assert!(
            ran.status != 0 && ran.err.contains(cause),
            "{flags}: {}",
            ran.err
        );
    }
}
