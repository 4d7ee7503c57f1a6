//! Edges of colour and tinted strokes, from generated files to traced paths and strokes.

use std::f64::consts::TAU;
use std::fmt::Write;
use std::sync::Arc;

use glam::{DVec2, DVec3, dvec2};
use image::{Rgb, RgbImage};

use crate::base::random;
use crate::engine::look::LineKind;
use crate::engine::pipeline::{EyeView, Show};
use crate::render::vector;
use crate::testing::*;

const RED: [u8; 3] = [200, 0, 0];
const WHITE: [u8; 3] = [255; 3];
const TEXTURE_SIDE: u32 = 64;
const EDGES_ONLY: &str =
    r#"all().silhouette(false).color_edge("pen"); camera().orbit(0, 0).distance(4);"#;

/// A texture whose colour is a function of its coordinates, which run from 0 to 1.
fn texture(color: impl Fn(DVec2) -> [u8; 3]) -> RgbImage {
    RgbImage::from_fn(TEXTURE_SIDE, TEXTURE_SIDE, |x, y| {
        Rgb(color(
            (dvec2(x.into(), y.into()) + 0.5) / f64::from(TEXTURE_SIDE),
        ))
    })
}

/// A red disc of radius 0.3 on white.
fn disc(at: DVec2) -> [u8; 3] {
    if at.distance(DVec2::splat(0.5)) < 0.3 {
        RED
    } else {
        WHITE
    }
}

fn noise(at: DVec2) -> f32 {
    random::unit(at.x.to_bits(), at.y.to_bits())
}

/// A show of an OBJ file that may use the materials `textured`, `red` and `white`.
fn show_of(obj: &str, picture: &RgbImage, code: &str) -> Arc<Show> {
    let folder = tempfile::tempdir().unwrap();
    let materials =
        "newmtl textured\nKd 1 1 1\nmap_Kd t.png\nnewmtl red\nKd 1 0 0\nnewmtl white\nKd 1 1 1\n";
    picture.save(folder.path().join("t.png")).unwrap();
    std::fs::write(folder.path().join("m.mtl"), materials).unwrap();
    let path = folder.path().join("m.obj");
    std::fs::write(&path, format!("mtllib m.mtl\n{obj}")).unwrap();
    show_model(&path, &format!("{EDGES_ONLY}{code}"))
}

fn view_of(obj: &str, picture: &RgbImage, code: &str) -> EyeView {
    first_frame(&show_of(obj, picture, code))
}

/// The unit square in `count` × `count` quads. `vertex` is given a quad's centre and one of its
/// corners, and returns the corner's texture coordinates and the end of its `v` line.
fn square(count: u32, vertex: impl Fn(DVec2, DVec2) -> (DVec2, String)) -> String {
    let mut obj = String::new();
    for quad in 0..count * count {
        let low = dvec2((quad % count).into(), (quad / count).into());
        for corner in [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y] {
            let at = (low + corner) / f64::from(count);
            let (uv, color) = vertex((low + 0.5) / f64::from(count), at);
            writeln!(obj, "v {} {} 0 {color}\nvt {} {}", at.x, at.y, uv.x, uv.y).unwrap();
        }
        obj += "f -4/-4 -3/-3 -2/-2 -1/-1\n";
    }
    obj
}

fn textured_square(count: u32, uv: impl Fn(DVec2, DVec2) -> DVec2) -> String {
    let faces = square(count, |centre, at| (uv(centre, at), String::new()));
    format!("usemtl textured\n{faces}")
}

fn painted_square(color: impl Fn(DVec2) -> [u8; 3]) -> Vec<Vec<DVec3>> {
    let obj = square(24, |_, at| {
        let [red, green, blue] = color(at).map(|it| f64::from(it) / 255.0);
        (at, format!("{red} {green} {blue}"))
    });
    edges(&first_frame(&show_model(
        write(".obj", obj).path(),
        EDGES_ONLY,
    )))
}

/// The world positions along each edge of colour.
fn edges(view: &EyeView) -> Vec<Vec<DVec3>> {
    let paths = traced(view).into_iter();
    let paths = paths.filter(|path| path.kind == LineKind::ColorEdge);
    paths
        .map(|path| path.world.into_iter().map(DVec3::from).collect())
        .collect()
}

fn length(path: &[DVec3]) -> f64 {
    path.array_windows().map(|[a, b]| a.distance(*b)).sum()
}

/// Asserts that `edges` are one loop around the disc. A staircase would be 27% longer.
#[track_caller]
fn assert_is_the_circle(edges: &[Vec<DVec3>], tolerance: f64) {
    assert_eq!(edges.len(), 1);
    let path = &edges[0];
    assert!(path[0].distance(path[path.len() - 1]) < 1e-4);
    for point in path {
        let radius = point.truncate().distance(DVec2::splat(0.5));
        assert!((radius - 0.3).abs() < tolerance, "{radius}");
    }
    let ratio = length(path) / (TAU * 0.3);
    assert!((ratio - 1.0).abs() < 0.04, "{ratio}");
}

#[test]
fn a_disc_in_a_texture_is_one_smooth_loop() {
    let view = view_of(&textured_square(3, |_, at| at), &texture(disc), "");
    assert_is_the_circle(&edges(&view), 0.5 / 64.0);
}

#[test]
fn a_loop_runs_on_across_uv_seams_and_repeats() {
    // The right half is mirrored and comes from another repeat.
    let seam = |centre: DVec2, at: DVec2| {
        if centre.x < 0.5 {
            at
        } else {
            dvec2(3.0 - at.x, at.y)
        }
    };
    let view = view_of(&textured_square(2, seam), &texture(disc), "");
    assert_is_the_circle(&edges(&view), 0.5 / 64.0);

    let in_corners = texture(|at| disc((at + 0.5).fract()));
    let view = view_of(&textured_square(1, |_, at| at + 0.5), &in_corners, "");
    assert_is_the_circle(&edges(&view), 0.5 / 64.0);
}

#[test]
fn gradients_and_grain_have_no_edges_and_hide_none() {
    let obj = textured_square(2, |_, at| 0.15 + 0.7 * at);
    let gradient = texture(|at| [(255.0 * at.x) as u8, 0, (255.0 * at.y) as u8]);
    assert_eq!(edges(&view_of(&obj, &gradient, "")).len(), 0);
    let grain = texture(|at| [(255.0 * noise(at)) as u8; 3]);
    assert_eq!(edges(&view_of(&obj, &grain, "")).len(), 0);

    let grainy_disc = texture(|at| disc(at).map(|it| it.saturating_sub((40.0 * noise(at)) as u8)));
    let view = view_of(&textured_square(2, |_, at| at), &grainy_disc, "");
    assert_is_the_circle(&edges(&view), 1.0 / 64.0);
}

#[test]
fn detail_moves_the_threshold() {
    let obj = textured_square(1, |_, at| at);
    let faint = texture(|at| if disc(at) == RED { [190; 3] } else { [200; 3] });
    assert_eq!(edges(&view_of(&obj, &faint, "")).len(), 0);
    assert_eq!(edges(&view_of(&obj, &faint, "all().detail(3);")).len(), 1);
    assert_eq!(
        edges(&view_of(&obj, &texture(disc), "all().detail(0.02);")).len(),
        0
    );
}

/// A square that is red on its left and white on its right, by the swatches of a palette.
fn two_swatches(code: &str) -> Arc<Show> {
    let swatch = |centre: DVec2, _| DVec2::splat(if centre.x < 0.5 { 0.5 } else { 0.05 });
    show_of(&textured_square(4, swatch), &texture(disc), code)
}

#[test]
fn the_swatches_of_a_palette_meet_along_edges_of_the_mesh() {
    let edges = edges(&first_frame(&two_swatches("")));
    assert_eq!(edges.len(), 1);
    assert!(edges[0].iter().all(|point| (point.x - 0.5).abs() < 1e-5));
    assert!((length(&edges[0]) - 1.0).abs() < 1e-3);
}

#[test]
fn an_edge_of_colour_gives_way_to_a_crease() {
    let roof = "v -1 0 0\nv 0 0 1\nv 0 1 1\nv -1 1 0\nv 1 0 0\nv 1 1 0\nusemtl red\nf 1 2 3 4\nusemtl white\nf 2 5 6 3\n";
    assert_eq!(edges(&view_of(roof, &texture(disc), "")).len(), 1);
    let view = view_of(roof, &texture(disc), r#"all().crease("pen");"#);
    assert_eq!(count(&view, LineKind::Crease), 1);
    assert_eq!(edges(&view).len(), 0);
}

#[test]
fn only_a_step_in_vertex_colours_is_an_edge() {
    assert_is_the_circle(&painted_square(disc), 0.8 / 24.0);
    assert_eq!(painted_square(|at| [(255.0 * at.x) as u8; 3]).len(), 0);
    assert_eq!(
        painted_square(|at| [(100.0 + 100.0 * noise(at)) as u8; 3]).len(),
        0
    );
}

#[test]
fn a_part_of_another_colour_has_a_line_where_it_sinks_in_or_rests() {
    let wall = "v -2 -2 0\nv 2 -2 0\nv 2 2 0\nv -2 2 0\nusemtl white\nf 1 2 3 4\n";
    let pyramid =
        "v -1 -1 -1\nv 1 -1 -1\nv 1 1 -1\nv -1 1 -1\nv 0 0 1\nf 5 6 9\nf 6 7 9\nf 7 8 9\nf 8 5 9\n";
    let marking = "v -.5 -.5 .0005\nv .5 -.5 .0005\nv .5 .5 .0005\nv -.5 .5 .0005\nf 5 6 7 8\n";
    let total = |part: &str, material: &str, code: &str| -> f64 {
        let view = view_of(
            &format!("{wall}usemtl {material}\n{part}"),
            &texture(disc),
            code,
        );
        edges(&view).iter().map(|path| length(path)).sum()
    };
    for part in [pyramid, marking] {
        let red = total(part, "red", "");
        assert!((red - 4.0).abs() < 0.05, "{red}");
        assert_eq!(total(part, "white", ""), 0.0);
    }
    assert_eq!(total(marking, "red", r#"all().border("pen");"#), 0.0);
}

#[test]
fn an_edge_follows_a_deformation_and_keeps_its_identity() {
    let obj = textured_square(4, |_, at| at);
    let show = show_of(&obj, &texture(disc), "all().squash(time);");
    let views: Vec<EyeView> = film(&show, 20.0).take(5).collect();
    let height = |view: &EyeView| {
        let heights: Vec<f64> = edges(view)[0].iter().map(|point| point.y).collect();
        heights.iter().copied().fold(0.0, f64::max) - heights.iter().copied().fold(1.0, f64::min)
    };
    assert!((height(&views[4]) / height(&views[0]) - 0.8).abs() < 0.01);
    assert_eq!(traced(&views[4])[0].id, traced(&views[0])[0].id);
}

#[test]
fn a_texture_is_followed_through_its_repeats_up_to_the_budget() {
    let view = view_of(&textured_square(1, |_, at| 3.0 * at), &texture(disc), "");
    assert_eq!(edges(&view).len(), 9);

    let view = view_of(&textured_square(1, |_, at| 1e6 * at), &texture(disc), "");
    assert_eq!(edges(&view).len(), 0);
}

/// The distinct colours of the pen's strokes, without their alpha.
fn stroke_colors(view: &EyeView) -> Vec<[u8; 3]> {
    let points = strokes_of(view, "pen").into_iter().flatten();
    let mut colors: Vec<[u8; 3]> = points
        .map(|it| [it.color[0], it.color[1], it.color[2]])
        .collect();
    colors.sort_unstable();
    colors.dedup();
    colors
}

#[test]
fn a_tint_takes_the_object_s_colour_where_the_model_has_none() {
    let file = write(".obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let cases = [
        ("darken(0.5)", [0, 0, 100]),
        ("tint(1)", RED),
        ("tint(0.5)", [100, 0, 50]),
        ("tint(1).darken(0.75)", [50, 0, 0]),
        ("tint(1).hue(120)", [0, 200, 0]),
        ("tint(1).saturation(0)", [43; 3]),
    ];
    for (settings, expected) in cases {
        let code = format!(
            r##"all().border("pen").color("#c80000"); brush("pen").color("#000064").{settings};"##
        );
        let view = first_frame(&show_model(file.path(), &code));
        assert_eq!(stroke_colors(&view), [expected], "{settings}");
    }
}

#[test]
fn a_tinted_edge_of_colour_takes_its_darker_side_from_every_view() {
    let code = r#"brush("pen").tint(1); camera().orbit(time * 45, time * 10);"#;
    let textured = show_of(&textured_square(3, |_, at| at), &texture(disc), code);
    for show in [two_swatches(code), textured] {
        for view in film(&show, 1.0).take(2) {
            let colors = stroke_colors(&view);
            assert!(!colors.is_empty());
            assert!(colors.iter().all(|&[_, green, _]| green < 12), "{colors:?}");
        }
    }
}

#[test]
fn tinted_hatching_takes_the_colour_under_each_point_also_in_svg() {
    for lay in ["rows", "curvature", "dots"] {
        let view = first_frame(&two_swatches(&format!(
            r#"brush("pen").tint(1); all().color_edge(false).hatch("h");
            hatching("h").brush("pen").lay("{lay}").spacing(40).tone(1);"#
        )));
        assert_eq!(stroke_colors(&view), [RED, WHITE], "{lay}");
        let middle = view.drawing.eye.extent.x / 2.0;
        for point in strokes_of(&view, "pen").into_iter().flatten() {
            if (point.position.x - middle).abs() > 20.0 {
                assert_eq!(point.color[1] == 0, point.position.x < middle, "{lay}");
            }
        }
        if lay == "rows" {
            assert!(
                vector::picture(&view.drawing, SIZE[1])
                    .to_svg(glam::Vec2::ONE, "")
                    .contains("#c80000")
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn each_of_the_knight_s_eyes_has_an_outline() {
    let code = r#"all().silhouette(false); object("knight").clip(false);
        object("knight/Knight_Helmet").remove(); object("knight/Knight_Head").color_edge("pen");
        camera().orbit(0, 0).distance(3);"#;
    let view = first_frame(&show_model(&corpus("scenes/knight.glb"), code));
    for side in [-1.0, 1.0] {
        let eye = DVec3::new(0.2 * side, 1.6, 0.42);
        let is_around_eye = |path: &&Vec<DVec3>| path.iter().all(|point| point.distance(eye) < 0.1);
        let edges = edges(&view);
        let total: f64 = edges
            .iter()
            .filter(is_around_eye)
            .map(|path| length(path))
            .sum();
        assert!(total > 0.25, "{total}");
    }
}
