//! Exact visibility, surfaces that touch, and edges that parts share.

use glam::dvec3;

use super::solids::*;
use super::{crossings, draw, ink};
use crate::testing::*;

/// An OBJ file with one object for each solid.
fn objects(solids: &[Polygons]) -> String {
    let object = |(index, solid): (usize, &Polygons)| format!("o part{index}\n{}", obj(solid));
    solids.iter().enumerate().map(object).collect()
}

/// A square sheet at the height `y`.
fn floor(half_size: f64, y: f64) -> Polygons {
    vec![cuboid([-half_size, y - 1.0, -half_size], [half_size, y, half_size]).swap_remove(1)]
}

#[test]
fn ribs_do_not_show_through_a_thin_skin_at_any_distance() {
    for thickness in [1e-4, 0.0] {
        let mut solids = vec![floor(1.0, 0.0)];
        for x in [-0.5, 0.0, 0.5] {
            let mut rib = cuboid([x, -0.1, -0.7], [x + 0.05, -thickness, 0.7]);
            if thickness == 0.0 {
                // A rib that ends against the skin has no face of its own there.
                rib.remove(1);
            }
            solids.push(rib);
        }
        for text in [objects(&solids), obj(&solids.concat())] {
            for distance in [3, 30] {
                let view = draw(
                    &text,
                    &format!("camera().orbit(20, 50).distance({distance})"),
                );
                assert_eq!(
                    crossings(&view, dvec3(-0.9, 0.0, 0.1), dvec3(0.9, 0.0, 0.1)),
                    0
                );
                assert_eq!(
                    crossings(&view, dvec3(-1.5, 0.0, 0.1), dvec3(1.5, 0.0, 0.1)),
                    2
                );
            }
        }
    }
}

#[test]
fn no_line_shows_past_a_railing() {
    let ball = lathe(
        48,
        &std::array::from_fn::<_, 25, _>(|ring| {
            let angle = std::f64::consts::PI * ring as f64 / 24.0;
            [0.6 * angle.sin(), -0.6 * angle.cos()]
        }),
    );
    let mut solids = vec![ball, cuboid([-1.0, -1.0, -1.0], [1.0, -0.8, -0.5])];
    let lefts = (0..40).map(|bar| -1.0 + 0.05 * f64::from(bar));
    solids.extend(
        lefts
            .clone()
            .map(|x| cuboid([x, -1.2, 1.0], [x + 0.015, 1.2, 1.01])),
    );
    for text in [objects(&solids), obj(&solids.concat())] {
        let view = draw(&text, "camera().orthographic(true).orbit(0, 0)");
        let mut behind = path_samples(&view, 0.25);
        behind.retain(|sample| sample.world.z < 0.9);
        let is_covered = |x: f64| {
            lefts
                .clone()
                .any(|left| (left + 0.002..left + 0.013).contains(&x))
        };
        assert!(behind.len() > 2000);
        assert_eq!(
            behind
                .iter()
                .filter(|sample| is_covered(sample.world.x))
                .count(),
            0
        );
    }
}

#[test]
fn props_have_the_same_lines_on_a_floor_of_any_size() {
    let lines_on = |half_size: f64| {
        let mut solids = vec![
            floor(half_size, 0.0),
            cuboid([-0.6, 0.7, -0.4], [0.6, 0.73, 0.4]),
        ];
        for [x, z] in [[-0.55, -0.35], [0.5, -0.35], [-0.55, 0.3], [0.5, 0.3]] {
            solids.push(cuboid([x, 0.0, z], [x + 0.04, 0.7, z + 0.04]));
        }
        let view = draw(
            &obj(&solids.concat()),
            "camera().position(1.5, 2.6, 2.5).target(0, 0.4, 0)",
        );
        let mut samples = path_samples(&view, 0.5);
        samples.retain(|sample| sample.world.length() < 2.0);
        pixels(&samples)
    };
    let small = lines_on(6.0);
    let vast = lines_on(10_000.0);
    assert_eq!(percent_farther_than(0.5, &small, &vast), 0.0);
    assert_eq!(percent_farther_than(0.5, &vast, &small), 0.0);
}

#[test]
fn a_box_keeps_its_foot_on_a_floor_or_a_hair_under_it() {
    for depth in [0.0, 1e-6, 1e-3] {
        let solids = [
            floor(1.0, 0.0),
            cuboid([-0.3, -depth, -0.3], [0.3, 0.5, 0.3]),
        ];
        let view = draw(&objects(&solids), "");
        assert_eq!(
            crossings(&view, dvec3(0.0, 0.2, 0.3), dvec3(0.0, 0.0, 0.7)),
            1
        );
    }
}

#[test]
fn a_rug_has_its_border() {
    let view = draw(
        &objects(&[floor(1.0, 0.0), floor(0.4, 0.0)]),
        "camera().orbit(20, 40)",
    );
    assert_eq!(
        crossings(&view, dvec3(-0.8, 0.0, 0.1), dvec3(0.8, 0.0, 0.1)),
        2
    );
}

#[test]
fn a_rug_covers_the_seam_of_the_tiles_under_it() {
    let view = first_frame(&show(
        r#"add("a", "plane"); add("b", "plane").position(2, 0, 0);
        add("rug", "plane").scale(0.4).position(1.1, 0, 0);
        all().border("pen"); camera().orbit(0, 60)"#,
    ));
    let seam_lines = |z: f64| crossings(&view, dvec3(0.9, 0.0, z), dvec3(1.1, 0.0, z));
    assert_eq!([0.05, 0.7].map(seam_lines), [0, 1]);
}

#[test]
fn a_shared_edge_is_drawn_once_and_a_seam_can_be_dropped() {
    let tiles = r#"add("a", "cube").scale(1, 0.2, 1); add("b", "cube").scale(1, 0.2, 1).position(2, 0, 0);
        add("c", "plane").position(0, 0.2, 2); add("d", "plane").position(2, 0.2, 2);
        add("e", "cube").scale(1, 0.5, 1).position(4, 0.3, 0);
        all().crease("pen").border("pen"); camera().orbit(-10, 50);"#;
    let with_seams = first_frame(&show(tiles));
    let without = first_frame(&show(&format!("{tiles} all().seams(false)")));
    let [a, b, c, d] =
        [[0.0, 0.0], [2.0, 0.0], [0.0, 2.0], [2.0, 2.0]].map(|[x, z]| dvec3(x, 0.2, z));
    for [from, to] in [[a, b], [c, d], [a, c]] {
        assert_eq!(crossings(&with_seams, from, to), 1);
        assert_eq!(crossings(&without, from, to), 0);
    }
    // A step is no seam, and neither is the outline.
    for view in [&with_seams, &without] {
        assert_eq!(crossings(view, b, dvec3(3.0, 0.5, 0.0)), 1);
        assert_eq!(crossings(view, c, dvec3(-2.0, 0.2, 2.0)), 1);
    }
    assert!(ink(&without) < ink(&with_seams));
}

#[test]
fn a_shared_edge_is_drawn_by_the_part_that_has_a_brush() {
    for bare in ["a", "b"] {
        let view = first_frame(&show(&format!(
            r#"add("a", "plane"); add("b", "plane").position(2, 0, 0); all().border("pen");
            object("{bare}").border(false); camera().orbit(0, 60)"#
        )));
        assert_eq!(
            crossings(&view, dvec3(0.0, 0.0, 0.1), dvec3(2.0, 0.0, 0.1)),
            1
        );
    }
}
