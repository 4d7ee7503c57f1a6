//! Tests of simplification, through whole frames.

use std::fmt::Write;

use glam::Vec2;

use crate::engine::drawing::StrokePoint;
use crate::engine::pipeline::EyeView;
use crate::testing::*;

/// A script for a pen of 4 points that simplifies, on every kind of hard edge.
const SIMPLIFIED: &str = r#"brush("pen").width(4).simplify(1).lod("constant"); all().crease("pen").border("pen").polyline("pen");"#;
/// With this camera, the picture's 1080 points span two radii of the scene.
const FLAT_VIEW: &str = "camera().orbit(0, 0).orthographic(true).fov(90).distance(1);";

/// The area of the ink whose segments start where `is_counted` holds, in square points.
fn ink_where(view: &EyeView, is_counted: impl Fn(Vec2) -> bool) -> f32 {
    let area = |[from, to]: &[StrokePoint; 2]| {
        let alpha = f32::from(from.color[3]) / 255.0;
        from.position.distance(to.position) * (from.radius + to.radius) * alpha
    };
    let segments = view.drawing.strokes.array_windows();
    let drawn = segments.filter(|[from, _]| from.starts_segment() && is_counted(from.position));
    drawn.map(area).sum()
}

fn ink(view: &EyeView) -> f32 {
    ink_where(view, |_| true)
}

/// A view of level polylines, each about 1080 points long and `gap_pt` below the last.
fn parallel_lines(count: u32, gap_pt: f32, code: &str) -> EyeView {
    let mut obj = String::new();
    for line in 0..count {
        let y = line as f32 * gap_pt / 540.0;
        writeln!(obj, "v -1 {y} 0\nv 1 {y} 0\nl -2 -1").unwrap();
    }
    let file = write(".obj", obj);
    first_frame(&show_model(
        file.path(),
        &format!("{SIMPLIFIED}{FLAT_VIEW}{code}"),
    ))
}

#[test]
fn a_line_alone_keeps_all_its_ink() {
    for width in [1, 4, 20] {
        let with = |simplify: u32| {
            ink(&parallel_lines(
                1,
                0.0,
                &format!(r#"brush("pen").width({width}).simplify({simplify})"#),
            ))
        };
        assert!(
            with(0) > 1000.0 && with(1) > 0.98 * with(0),
            "width {width}"
        );
    }
}

#[test]
fn two_lines_merge_gradually_into_the_ink_of_one() {
    let one = ink(&parallel_lines(1, 0.0, ""));
    let lines_at = |step: u32| ink(&parallel_lines(2, 0.25 * step as f32, "")) / one;
    let lines: Vec<f32> = (1..=80).map(lines_at).collect();
    assert!((0.95..1.25).contains(&lines[0]), "{}", lines[0]);
    assert!(lines[79] > 1.95, "{}", lines[79]);
    assert!(
        lines.array_windows().all(|[a, b]| (a - b).abs() < 0.1),
        "{lines:?}"
    );
}

#[test]
fn a_dense_field_of_lines_covers_well_under_half_the_paper() {
    for gap_pt in [1.0, 3.0, 6.0] {
        let view = parallel_lines((120.0 / gap_pt) as u32, gap_pt, "");
        let coverage = ink(&view) / (1080.0 * 120.0);
        assert!(
            (0.1..0.4).contains(&coverage),
            "{coverage} at {gap_pt} points"
        );
    }
}

/// A script for a field of small cubes, seen from above at a slant.
const CUBES: &str = r#"add("cube").grid(24, 1, 24, 2.6); camera().orbit(20, 25).distance(7);"#;

#[test]
fn the_trace_has_every_path_and_pattern_that_it_has_without_simplification() {
    let frame = |simplify: u32| {
        let show = show(&format!(
            r#"{SIMPLIFIED}{CUBES} brush("pen").simplify({simplify}); all().spin(5)"#
        ));
        film(&show, 60.0).nth(2).unwrap()
    };
    let [plain, simplified] = [0, 1].map(frame);
    let patterns =
        |view: &EyeView| Vec::from_iter(traced(view).into_iter().map(|path| (path.screen, path.t)));
    assert!(patterns(&plain) == patterns(&simplified));
    assert!(ink(&simplified) < 0.6 * ink(&plain));
}

#[test]
fn an_outline_outranks_a_jump_in_depth_and_that_a_crease() {
    let view = first_frame(&show(&format!(
        r#"{SIMPLIFIED} add("near", "cube").scale(0.3).position(0, 0, 3).rotation(30, 40, 0); add("far", "cube").scale(2);
        camera().position(0, 0, 12).target(0, 0, 0)"#
    )));
    let ranks_of = |object: &str| {
        let mut ranks = Vec::new();
        for lines in view.lines.iter().filter(|lines| &*lines.object == object) {
            let weights = lines.weights.as_ref().unwrap();
            for index in 0..lines.track.paths().len() {
                ranks.extend(weights.of_path(index).iter().map(|weight| weight.rank));
            }
        }
        ranks.sort_by(f32::total_cmp);
        [ranks[ranks.len() / 10], ranks[ranks.len() * 9 / 10]]
    };
    let [outline, _] = ranks_of("far");
    let [crease, jump] = ranks_of("near");
    assert!(
        outline > 0.99 && (0.6..0.85).contains(&jump) && crease < 0.45,
        "{outline} {jump} {crease}"
    );
}

#[test]
fn a_tiny_object_becomes_a_dot_or_a_tick_and_fades_away() {
    let view_of = |scale: &str, distance: f32| {
        first_frame(&show(&format!(
            r#"{SIMPLIFIED} add("cube").scale({scale}); camera().distance({distance})"#
        )))
    };
    let length = |view: &EyeView| {
        let inked = strokes_of(view, "pen");
        assert_eq!(inked.len(), 1);
        inked[0][0].position.distance(inked[0][1].position)
    };
    assert!(length(&view_of("1", 600.0)) < 0.5);
    assert!(length(&view_of("8, 1, 1", 900.0)) > 2.0);
    let farthest = view_of("1", 9000.0);
    assert!(
        farthest
            .drawing
            .strokes
            .iter()
            .all(|point| point.color[3] == 0)
    );
}

#[test]
fn hatching_gives_way_where_lines_crowd() {
    let hatching_ink = |scene: &str, simplify: u32| {
        let code = format!(
            r#"{SIMPLIFIED}{scene} all().hatch("h"); hatching("h").brush("shade").tone(1).spacing(4); brush("shade").simplify({simplify})"#
        );
        let view = first_frame(&show(&code));
        view.hatching
            .iter()
            .flatten()
            .map(|point| point.weight)
            .sum::<f32>()
    };
    let crowd = r#"add("cube").grid(48, 1, 48, 2.6); camera().orbit(20, 25).distance(7);"#;
    let kept = hatching_ink(crowd, 1) / hatching_ink(crowd, 0);
    assert!(kept < 0.8, "{kept}");
    let sphere = r#"add("sphere");"#;
    assert!(hatching_ink(sphere, 1) > 0.99 * hatching_ink(sphere, 0));
}

#[test]
fn emphasis_keeps_one_object_whole_and_lightens_the_other() {
    let inks = |code: &str| {
        let scene = r#"add("left", "gear").position(-3, 0, 0); add("right", "gear").position(3, 0, 0); camera().orbit(0, 40).distance(9);"#;
        let view = first_frame(&show(&format!("{SIMPLIFIED}{scene}{code}")));
        [
            ink_where(&view, |at| at.x < 960.0),
            ink_where(&view, |at| at.x > 960.0),
        ]
    };
    let [whole, _] = inks(r#"brush("pen").simplify(0)"#);
    let [usual_left, usual_right] = inks("");
    let [left, right] = inks(r#"all().emphasis(0.4); object("left").emphasis(2)"#);
    assert!(usual_left < 0.95 * whole && (left / whole - 1.0).abs() < 0.01);
    assert!((0.05..0.5).contains(&(right / usual_right)));

    for focus in [r#"on("left")"#, "position(-3, 0, 0).radius(1.5)"] {
        let [left, right] = inks(&format!("focus().{focus}.rest(0)"));
        assert!(
            (left / usual_left - 1.0).abs() < 0.01 && right == 0.0,
            "{focus}"
        );
    }
}

#[test]
fn detail_and_levels_of_detail_can_follow_the_distance() {
    let inks = |code: &str| {
        let scene = r#"add("near", "cube").position(-2, 0, -10); add("far", "cube").position(8, 0, -40);
            camera().position(0, 0, 0).target(0, 0, -1);"#;
        let view = first_frame(&show(&format!("{SIMPLIFIED}{scene}{code}")));
        Vec2::new(
            ink_where(&view, |at| at.x < 960.0),
            ink_where(&view, |at| at.x > 960.0),
        )
    };
    let fractions = |code: &str| inks(code) / inks("");
    assert!(fractions("focus().near(15).far(30).rest(0)").abs_diff_eq(Vec2::X, 0.01));

    let by_distance = Vec2::new(10.0 / 10.2, 10.0 / 40.8);
    let plain = inks(r#"brush("pen").simplify(0)"#);
    for lod in [
        "alpha(|| min(1, 10 / distance))",
        "alpha(min(1, 10 / distance)).local(true)",
    ] {
        let faded = inks(&format!(
            r#"brush("pen").simplify(0).lod("fog"); lod("fog").{lod}"#
        ));
        assert!(
            (faded / plain).abs_diff_eq(by_distance, 0.06),
            "{lod}: {}",
            faded / plain
        );
    }
}

#[test]
fn a_sudden_change_of_weight_is_spread_over_three_frames() {
    let show = show(&format!(
        r#"{SIMPLIFIED} add("cube"); all().emphasis(|| if time < 0.06 {{ 1 }} else {{ 0.5 }})"#
    ));
    let first_weight = |view: EyeView| {
        let mut drawn = view.lines.iter().filter(|it| it.track.paths().len() > 0);
        drawn.next().unwrap().weights.as_ref().unwrap().of_path(0)[0].ink
    };
    let inks: Vec<f32> = film(&show, 60.0).take(8).map(first_weight).collect();
    let step = (inks[0] - inks[7]) / 3.0;
    assert!(step > 0.02, "{inks:?}");
    for (ink, steps) in inks.iter().zip([0.0, 0.0, 0.0, 0.0, 1.0, 2.0, 3.0, 3.0]) {
        assert!(
            (inks[0] - steps * step - ink).abs() < 0.2 * step,
            "{inks:?}"
        );
    }
}

#[test]
fn a_line_does_not_taper_where_another_carries_on() {
    let bluntness_with_gap = |gap: f32| {
        let files = [[-1.0, 0.0], [gap, 1.0]]
            .map(|[a, b]| write(".obj", format!("v {a} 0 0\nv {b} 0 0\nl 1 2\n")));
        let view = first_frame(&show(&format!(
            "load({:?}); load({:?}); {SIMPLIFIED}{FLAT_VIEW}",
            files[0].path(),
            files[1].path()
        )));
        let drawn = view.lines.iter().filter(|it| it.track.paths().len() > 0);
        let weights = drawn.flat_map(|it| it.weights.as_ref().unwrap().of_path(0));
        weights.map(|it| it.bluntness).fold(0.0, f32::max)
    };
    assert!(bluntness_with_gap(0.0) > 0.95);
    assert!(bluntness_with_gap(0.1) < 0.2);
}
