//! Coherence with presets, prototypes, levels of detail and the other kinds of line.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glam::Vec2;

use super::measures_for_tests::slide_and_pops;
use crate::engine::look::LineKind;
use crate::engine::pipeline::{EyeView, TrackedLines};
use crate::script::presets;
use crate::testing::*;

const ORBIT: &str = "camera().orbit(20 + time * 30, 15).distance(3.2).fov(35)";

/// The percentage of pops with coherence, and with `fit("off")`.
fn pops(model: &Path, code: &str, counts: &dyn Fn(&TrackedLines) -> bool) -> [f64; 2] {
    ["optimize", "off"].map(|fit| {
        let show = show_model(
            model,
            &format!("{code}; all().hatch(false); {ORBIT}; coherence().fit({fit:?})"),
        );
        slide_and_pops(&film(&show, 60.0).take(180).collect::<Vec<_>>(), counts).1
    })
}

#[test]
#[ignore = "needs INKLOOP_CORPUS"]
fn every_preset_has_under_a_quarter_of_the_pops() {
    let spot = corpus("models/spot.obj");
    // Opaque paint has no outlines.
    for name in presets::NAMES
        .iter()
        .filter(|name| !["oil", "gouache"].contains(name))
    {
        let [on, off] = pops(&spot, &format!("preset({name:?})"), &|_| true);
        println!("{name}: {on:.2}% pops, and {off:.2}% with none");
        assert!(on < off / 4.0, "{name}");
    }
}

#[test]
#[ignore = "needs INKLOOP_CORPUS"]
fn the_other_kinds_of_line_have_under_a_quarter_of_the_pops() {
    let models = corpus("models");
    let cases = [
        ("suggestive", LineKind::Suggestive),
        ("hidden", LineKind::Silhouette),
        ("apparent_ridge", LineKind::ApparentRidge),
    ];
    for (model, (call, kind)) in ["spot", "stanford-bunny"]
        .into_iter()
        .flat_map(|model| cases.map(|case| (model, case)))
    {
        let counts =
            |lines: &TrackedLines| lines.kind == kind && lines.is_hidden == (call == "hidden");
        let [on, off] = pops(
            &models.join(format!("{model}.obj")),
            &format!(r#"all().{call}("pen")"#),
            &counts,
        );
        println!("{model}, {call}: {on:.2}% pops, and {off:.2}% with none");
        assert!(on < off / 4.0, "{model}, {call}");
    }
}

/// A post cuts the outline of a ball in two on frame 3, and is gone again on frame 51.
fn cut_and_mended(brush: &str) -> Vec<EyeView> {
    let code = format!(
        r#"add("ball", "sphere"); brush("pen").width(10).{brush}; camera().orbit(0, 0).distance(4);
        add("post", "cube").silhouette(false).scale(0.1).position(|| if time < 0.04 || time > 0.84 {{ 0 }} else {{ 0.72 }}, 0, 1.2)"#
    );
    film(&show(&code), 60.0).take(100).collect()
}

#[test]
fn neither_a_split_nor_a_join_makes_a_taper_a_fade_or_a_profile_jump() {
    for brush in [
        "taper(40)",
        "fade(40)",
        "taper(15).fade(120)",
        "pressure(0, 1, 1, 0)",
    ] {
        let views = cut_and_mended(brush);
        let ink = |point: &crate::engine::drawing::StrokePoint| {
            point.radius / 5.0 * f32::from(point.color[3]) / 255.0
        };
        let change = |pair: &[EyeView]| {
            let changes = pair[0].drawing.strokes.iter().filter_map(|old| {
                let distance = |new: &&crate::engine::drawing::StrokePoint| {
                    new.position.distance(old.position)
                };
                let new = pair[1]
                    .drawing
                    .strokes
                    .iter()
                    .min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
                (distance(&new) < 1.0).then(|| (ink(new) - ink(old)).abs())
            });
            changes.fold(0.0, f32::max)
        };
        let least = |frame: usize| {
            views[frame]
                .drawing
                .strokes
                .iter()
                .map(ink)
                .fold(1.0, f32::min)
        };
        let worst = views.windows(2).map(change).fold(0.0, f32::max);
        println!("{brush}: at most {worst:.2} of the full ink in a frame");
        assert!(
            least(0) > 0.99 && least(50) < 0.01 && least(99) > 0.99 && worst < 0.3,
            "{brush}"
        );
    }
}

#[test]
fn each_brush_path_keeps_a_prototype_of_its_own() {
    let code = r#"add("knot"); brush("pen").wiggle(3).synthesis("shuffle"); camera().orbit(time * 30, 15)"#;
    let mut prototypes = BTreeMap::new();
    for (frame, view) in film(&show(code), 60.0).take(120).enumerate() {
        let all: Vec<_> = view.lines[0]
            .track
            .patterned_paths
            .iter()
            .flat_map(|patterned| &patterned.brush_paths)
            .collect();
        assert!(
            frame > 0
                || all
                    .iter()
                    .map(|it| it.prototype)
                    .collect::<BTreeSet<_>>()
                    .len()
                    == all.len()
        );
        assert!(
            all.iter()
                .all(|it| *prototypes.entry(it.id).or_insert(it.prototype) == it.prototype)
        );
        assert!(
            all.len() < 3 * view.lines[0].track.patterned_paths.len(),
            "seams must not pile up"
        );
    }
}

/// A rail that runs away from the eye, in dashes.
fn rail(lod: &str) -> EyeView {
    let file = write(".obj", "v 1 0 0\nv 1 0 -20\nl 1 2");
    let code = format!(
        r#"all().polyline("pen"); brush("pen").width(8).lod("l"); lod("l").{lod}; camera().position(0, 1, 3).target(0, 0, -5)"#
    );
    film(&show_model(file.path(), &code), 60.0).nth(5).unwrap()
}

#[test]
fn arc_length_is_even_on_screen_or_in_space() {
    // The share of the pattern that lies on the nearer half of the rail.
    let near_share = |view: &EyeView| {
        let spots = path_samples(view, 0.25);
        let middle = pixel_of_world(view, glam::dvec3(1.0, 0.0, -10.0));
        let [first, last] = [spots[0], spots[spots.len() - 1]];
        let on_screen = middle.distance(first.screen) / last.screen.distance(first.screen);
        (
            ((nearest(&spots, middle).t - first.t) / (last.t - first.t)) as f32,
            on_screen,
        )
    };
    let (flat, on_screen) = near_share(&rail(r#"arc("2d")"#));
    let (deep, _) = near_share(&rail(r#"arc("3d")"#));
    assert!(
        (flat - on_screen).abs() < 0.01 && on_screen > 0.8,
        "{flat} {on_screen}"
    );
    assert!((deep - 0.5).abs() < 0.06, "{deep}");
}

#[test]
fn a_local_level_of_detail_goes_by_the_depth_of_each_place() {
    let widths = |view: &EyeView| {
        let stroke = strokes_of(view, "pen")[0];
        Vec2::new(stroke[0].radius, stroke[stroke.len() - 1].radius)
    };
    let whole = widths(&rail("width(|size| size)"));
    let view = rail("width(|size| size).local(true)");
    let points = &view.lines[0].track.patterned_paths[0].path.points;
    let depths = points[points.len() - 1].point_size / points[0].point_size;
    assert!(
        whole.x == whole.y
            && depths > 3.0
            && (widths(&view).x / widths(&view).y / depths - 1.0).abs() < 0.01
    );
}
