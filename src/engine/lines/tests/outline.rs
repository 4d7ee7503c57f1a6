//! The outer outline of figures.

use super::outline_pixels;
use crate::engine::look::LineKind;
use crate::engine::pipeline::EyeView;
use crate::testing::*;

/// A script for a snowman whose parts cut into each other, with a nose that lies within its outline.
const SNOWMAN: &str = r#"all().silhouette(false); group("snowman");
    add("body", "sphere").parent("snowman");
    add("head", "sphere").scale(0.6).position(0, 1.3, 0).parent("snowman");
    add("nose", "cube").scale(0.1).position(0, 1.3, 0.6).parent("snowman");
    add("arm", "cylinder").scale(0.1, 1.6, 0.1).rotation(0, 0, 80).position(0, 0.4, 0).parent("snowman");"#;

fn outline_of(view: &EyeView) -> Vec<glam::Vec2> {
    pixels(&path_samples_of(view, LineKind::Outline, false))
}

#[test]
fn a_figure_has_its_whole_outer_outline_and_no_line_within_it() {
    for selection in [
        r#"group("snowman")"#,
        "all()",
        r#"object(["body", "head", "nose", "arm"])"#,
    ] {
        for azimuth in [0, 35, 80] {
            let view = first_frame(&show(&format!(
                r#"{SNOWMAN} {selection}.outline("pen"); camera().orbit({azimuth}, 10).distance(4)"#
            )));
            let boundary = outline_pixels(&view);
            let drawn = outline_of(&view);
            assert_eq!(
                percent_farther_than(2.0, &boundary, &drawn),
                0.0,
                "{selection} at {azimuth}°"
            );
            assert_eq!(
                percent_farther_than(3.0, &drawn, &boundary),
                0.0,
                "{selection} at {azimuth}°"
            );
        }
    }
}

#[test]
fn objects_that_are_outlined_one_by_one_are_separate_figures() {
    let code = format!(
        r#"{SNOWMAN} for name in ["head", "nose"] {{ object(name).outline("pen"); }} camera().orbit(0, 0)"#
    );
    let view = first_frame(&show(&code));
    assert!(traced(&view).iter().any(|path| path.object == "nose"));
}

#[test]
fn an_outline_is_closed_where_its_figure_sinks_into_the_floor() {
    let view = first_frame(&show(
        r#"all().silhouette(false); add("sphere").outline("pen"); add("plane").scale(5).position(0, -0.3, 0);
        brush("pen").taper(30); camera().orbit(0, 30).distance(1.5)"#,
    ));
    let paths = traced(&view);
    assert!(!paths.is_empty());
    let ends = |path: &[[f32; 2]]| [path[0], path[path.len() - 1]].map(glam::Vec2::from);
    let all_ends: Vec<_> = paths.iter().flat_map(|path| ends(&path.screen)).collect();
    for end in &all_ends {
        assert!(
            all_ends
                .iter()
                .filter(|other| other.distance(*end) < 3.0)
                .count()
                >= 2,
            "{end}"
        );
    }
    assert!(view.drawing.strokes.iter().all(|point| point.radius > 0.9));
}
