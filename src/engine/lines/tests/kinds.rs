//! Each kind of line, against an answer that is known.

use std::f64::consts::TAU;

use glam::{DVec3, Vec2, Vec3Swizzles, dvec3};

use crate::engine::look::LineKind;
use crate::engine::mesh::Geometry;
use crate::engine::pipeline::EyeView;
use crate::testing::*;

/// The pixels of a curve in the world, given for 0 to 1.
fn curve(view: &EyeView, point: impl Fn(f64) -> DVec3) -> Vec<Vec2> {
    (0..=3000)
        .map(|step| pixel_of_world(view, point(f64::from(step) / 3000.0)))
        .collect()
}

/// The farthest that a pixel of either set lies from the other set.
fn hausdorff_distance(a: &[Vec2], b: &[Vec2]) -> f32 {
    let farthest = |from: &[Vec2], to: &[Vec2]| {
        from.iter()
            .map(|a| {
                to.iter()
                    .map(|b| a.distance_squared(*b))
                    .fold(f32::MAX, f32::min)
            })
            .fold(0.0, f32::max)
    };
    farthest(a, b).max(farthest(b, a)).sqrt()
}

fn drawn(view: &EyeView, kind: LineKind, hidden: bool) -> Vec<Vec2> {
    pixels(&path_samples_of(view, kind, hidden))
}

#[test]
fn a_cube_has_nine_visible_edges_and_three_hidden_ones() {
    let view = first_frame(&show(
        r#"add("cube").crease("pen").hidden("pen"); camera().orbit(30, 25).distance(4)"#,
    ));
    let corner = |bits: u32| {
        dvec3(
            f64::from(bits & 1),
            f64::from(bits >> 1 & 1),
            f64::from(bits >> 2),
        ) * 2.0
            - 1.0
    };
    let edges = (0..8)
        .flat_map(|from| [1, 2, 4].map(|bit| (from, from | bit)))
        .filter(|(from, to)| from != to);
    for (hidden, number) in [(false, 9), (true, 3)] {
        let exact = edges.clone().filter(|&(from, _)| (from == 0) == hidden);
        let exact: Vec<Vec2> = exact
            .flat_map(|(from, to)| curve(&view, |t| corner(from).lerp(corner(to), t)))
            .step_by(4)
            .collect();
        let error = hausdorff_distance(&exact, &drawn(&view, LineKind::Crease, hidden));
        println!("{number} edges, within {error:.2} px");
        assert!(
            traced(&view)
                .iter()
                .filter(|path| path.hidden == hidden)
                .count()
                == number
                && error < 1.5
        );
    }
}

#[test]
fn the_whole_outline_goes_over_creases_when_asked() {
    let outlines = |whole: bool| {
        count(
            &first_frame(&show(&format!(
                r#"add("cube").crease("pen").whole_outline({whole})"#
            ))),
            LineKind::Silhouette,
        )
    };
    assert_eq!([false, true].map(outlines), [0, 1]);
}

#[test]
fn an_opaque_object_hides_hidden_lines_and_a_see_through_one_does_not() {
    let length = |wall: &str| {
        let code = format!(
            r#"add("cube").hidden("pen").silhouette(false); add("wall", "cube").scale(9, 9, 0.1).position(0, 0, 2){wall}"#
        );
        path_samples_of(&first_frame(&show(&code)), LineKind::Crease, true).len()
    };
    assert!(length("") == 0 && length(r#".hidden("pen")"#) > 500);
}

const SUGGESTIVE_TOUR: &str =
    r#"all().suggestive("pen").valley("pen"); camera().orbit(time * 47, 40 * sin(time))"#;

#[test]
fn convex_shapes_have_no_suggestive_contours() {
    let all = SUGGESTIVE_TOUR;
    for shape in [
        r#"add("sphere")"#,
        r#"add("sphere").scale(1, 0.3, 2)"#,
        r#"add("cylinder")"#,
        r#"add("cone")"#,
        r#"add("cube")"#,
        r#"add("plane")"#,
    ] {
        let found =
            |view: EyeView| count(&view, LineKind::Suggestive) + count(&view, LineKind::Valley);
        assert_eq!(
            film(&show(&format!("{shape}; {all}")), 1.0)
                .take(6)
                .map(found)
                .sum::<usize>(),
            0,
            "{shape}"
        );
    }
}

#[test]
#[ignore = "needs INKLOOP_CORPUS"]
fn the_bunny_has_suggestive_contours() {
    let bunny = corpus("models/stanford-bunny.obj");
    let view = first_frame(&show_model(&bunny, SUGGESTIVE_TOUR));
    let [suggestive, outline] = [LineKind::Suggestive, LineKind::Silhouette]
        .map(|kind| path_samples_of(&view, kind, false).len());
    assert!(suggestive > outline / 2, "{suggestive} and {outline}");
    let ends = view
        .lines
        .iter()
        .filter(|lines| lines.kind == LineKind::Suggestive)
        .flat_map(|lines| &lines.track.patterned_paths);
    assert!(
        ends.filter(|strand| strand.path.points[0].strength < 0.01)
            .count()
            > 5,
        "they fade in"
    );
}

/// A corrugated sheet, z = 0.05·cos(4πx), that faces the eye.
fn corrugated() -> tempfile::NamedTempFile {
    let columns = 121;
    let rows = 41;
    let point = |index: u32| {
        let x = f64::from(index % columns) / 60.0 - 1.003;
        let y = f64::from(index / columns) / 40.0 - 0.5;
        dvec3(x * 0.9, y, 0.05 * (2.0 * TAU * x * 0.9).cos())
    };
    let quads = (0..columns * (rows - 1)).filter(|index| index % columns < columns - 1);
    let corners = quads
        .flat_map(|a| {
            [
                [a, a + 1, a + columns + 1],
                [a, a + columns + 1, a + columns],
            ]
        })
        .collect();
    write_obj(&Geometry {
        positions: (0..columns * rows).map(point).collect(),
        corners,
        ..Geometry::default()
    })
}

#[test]
fn a_corrugated_sheet_has_its_ridges_valleys_and_inflections() {
    let file = corrugated();
    let code =
        r#"all().ridge("pen").valley("pen").apparent_ridge("pen").suggestive("pen").detail(2)"#;
    let view = |azimuth: f32| {
        first_frame(&show_model(
            file.path(),
            &format!("{code}; camera().orbit({azimuth}, 0).orthographic(true)"),
        ))
    };
    // Each line lies where x is one of these, modulo the wavelength of a half.
    for (kind, azimuth, places, number) in [
        (LineKind::Ridge, 0.0, &[0.0][..], 3),
        (LineKind::Valley, 0.0, &[0.25], 4),
        (LineKind::ApparentRidge, 0.0, &[0.0, 0.25], 7),
        (LineKind::Suggestive, 35.0, &[0.375], 4),
    ] {
        let view = view(azimuth);
        let inner: Vec<f64> = path_samples_of(&view, kind, false)
            .iter()
            .filter(|it| it.world.y.abs() < 0.4 && it.world.x.abs() < 0.8)
            .map(|it| it.world.x)
            .collect();
        let is_near = |x: f64| {
            places
                .iter()
                .any(|place| ((x - place + 0.25).rem_euclid(0.5) - 0.25).abs() < 0.006)
        };
        assert!(
            inner.len() > 1000 && inner.iter().all(|&x| is_near(x)),
            "{kind:?}: {:?}",
            inner.iter().find(|&&x| !is_near(x))
        );
        assert!(
            count(&view, kind).abs_diff(number) <= 1,
            "{kind:?}: {}",
            count(&view, kind)
        );
    }
}

#[test]
fn two_spheres_meet_in_their_circle_as_two_objects_or_as_one() {
    let sphere = crate::engine::mesh::built_in::generate("sphere").unwrap();
    let mut pair = sphere.clone();
    pair.append(&Geometry {
        positions: sphere.positions.iter().map(|p| p + DVec3::X).collect(),
        ..sphere
    });
    let file = write_obj(&pair);
    let style = r#"all().intersection("pen").hidden("pen"); camera().orbit(50, 20)"#;
    for show in [
        show(&format!(
            r#"add("a", "sphere"); add("b", "sphere").position(1, 0, 0); {style}"#
        )),
        show_model(file.path(), style),
    ] {
        let view = first_frame(&show);
        let circle = curve(&view, |t| {
            (0.75_f64.sqrt() * glam::DVec2::from_angle(TAU * t))
                .extend(0.5)
                .zxy()
        });
        let [visible, hidden] =
            [false, true].map(|hidden| drawn(&view, LineKind::Intersection, hidden));
        let error = hausdorff_distance(&circle, &[&visible[..], &hidden].concat());
        println!("within {error:.2} px");
        let length: f32 = circle
            .windows(2)
            .map(|pair| pair[0].distance(pair[1]))
            .sum();
        assert!(error < 1.0 && visible.len().min(hidden.len()) > 500);
        assert!(
            ((visible.len() + hidden.len()) as f32 / 2.0 / length - 1.0).abs() < 0.02,
            "it is drawn once"
        );
    }
}

#[test]
fn a_balls_shadow_has_the_outline_of_its_cone_of_light() {
    let scene = r#"add("ball", "sphere").position(0, 3, 0); add("plane").scale(4).shadow_outline("pen"); camera().orbit(0, 20)"#;
    // From 3 above the ball's centre the cone widens by 1/√8 for each unit, and the floor is 6
    // below.
    for (light, radius) in [
        ("orbit(0, 90).fixed(true)", 1.0),
        ("position(0, 6, 0)", 6.0 / 8_f64.sqrt()),
        ("position(0, 33, 0)", 33.0 / 899_f64.sqrt()),
    ] {
        let view = first_frame(&show(&format!(
            r#"{scene}; light("key").shadows(true).{light}"#
        )));
        let circle = curve(&view, |t| {
            radius * dvec3((TAU * t).cos(), 0.0, (TAU * t).sin())
        });
        let error = hausdorff_distance(&circle, &drawn(&view, LineKind::Shadow, false));
        assert!(error < 1.0, "{light}: {error}");
        let brightness = |x: f64| {
            view.drawing.lighting.brightness(
                view.drawing.world.to_unit(dvec3(x * radius, 0.0, 0.0)),
                glam::Vec3::Y,
            )
        };
        assert!(brightness(0.95) < 0.45 && brightness(1.05) > 0.9, "{light}");
    }
}

/// Two squares side by side, with a material each.
const PATCHES: &str = "v 0 0 0\nv 1 0 0\nv 2 0 0\nv 2 1 0\nv 1 1 0\nv 0 1 0\nusemtl left\nf 1 2 5 6\nusemtl right\nf 2 3 4 5";

#[test]
fn patch_borders_and_marked_edges_lie_where_they_were_put() {
    let file = write(".obj", PATCHES);
    let view = first_frame(&show_model(
        file.path(),
        r#"all().patch_border("pen").marked("pen").mark([0.1, -0.1, 0], [2, 0, 0], [], [0, 1, 0], [1, 1, 0])"#,
    ));
    let line = |from: DVec3, to: DVec3| curve(&view, |t| from.lerp(to, t));
    assert!(
        hausdorff_distance(
            &line(DVec3::X, dvec3(1.0, 1.0, 0.0)),
            &drawn(&view, LineKind::Patch, false)
        ) < 0.5
    );
    let marked = [
        line(DVec3::ZERO, 2.0 * DVec3::X),
        line(DVec3::Y, dvec3(1.0, 1.0, 0.0)),
    ]
    .concat();
    assert!(hausdorff_distance(&marked, &drawn(&view, LineKind::Marked, false)) < 0.5);
}

#[test]
fn a_crease_can_be_unmarked_and_chains_turn_as_far_as_they_are_told() {
    let creases = |code: &str| {
        count(
            &first_frame(&show(&format!(
                r#"add("cube").crease("pen").hidden("pen"){code}"#
            ))),
            LineKind::Crease,
        )
    };
    assert_eq!(
        [
            creases(".chain_angle(10)"),
            creases(".chain_angle(10).unmark([-1, 1, 1], [1, 1, 1])")
        ],
        [12, 11]
    );
    let borders = |angle: u32| {
        count(
            &first_frame(&show(&format!(
                r#"add("plane").border("pen").chain_angle({angle})"#
            ))),
            LineKind::Border,
        )
    };
    assert_eq!([borders(80), borders(100)], [4, 1]);
}

#[test]
fn the_brushes_of_two_patches_fade_into_each_other() {
    let file = write(".obj", PATCHES);
    let view = first_frame(&show_model(
        file.path(),
        r#"all().border("pen"); brush("other"); patch("right").border("other"); camera().orbit(0, 0)"#,
    ));
    for (brush, side) in [("pen", -1.0), ("other", 1.0)] {
        let points = strokes_of(&view, brush).concat();
        let alphas = |range: std::ops::Range<f32>| {
            points
                .iter()
                .filter(move |it| range.contains(&(side * (it.position.x - 960.0))))
                .map(|it| it.color[3])
        };
        assert!(
            alphas(3.0..1e3).all(|alpha| alpha == 255) && alphas(-1e3..-30.0).count() == 0,
            "{brush}"
        );
        assert!(
            alphas(-30.0..0.0)
                .filter(|alpha| (20..235).contains(alpha))
                .count()
                > 8,
            "{brush}"
        );
    }
}
