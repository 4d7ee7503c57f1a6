//! Lines and hatching hold still while a shape is remeshed.

use glam::Vec2;

use crate::engine::marks::MarkPoint;
use crate::engine::pipeline::EyeView;
use crate::testing::*;

const MELTING: &str = r#"add("s", ball(1).melt(ball(0.6).at(2.2 - 0.8 * time, 0.3, 0), 0.4));"#;
const HATCHED: &str = r#"all().hatch("h"); hatching("h").brush("pen");"#;
const PIXELS_PER_POINT: f32 = SIZE[1] as f32 / 1080.0;

fn inked_marks(view: &EyeView) -> impl Iterator<Item = &MarkPoint> {
    view.hatching
        .iter()
        .flatten()
        .filter(|mark| mark.weight > 0.2)
}

/// How far a mark is from the same place in its pattern in another view, in pixels.
fn movement(mark: &MarkPoint, other: &EyeView) -> f32 {
    let mut least = f32::MAX;
    for batch in &other.hatching {
        for (index, from) in batch.iter().enumerate() {
            let to = if from.is_last {
                from
            } else {
                &batch[index + 1]
            };
            if from.screen.distance_squared(mark.screen) < 900.0 {
                let fraction = ((mark.t - from.t) / (to.t - from.t).max(1e-6)).clamp(0.0, 1.0);
                let pattern_error = (from.t + (to.t - from.t) * fraction - mark.t).abs();
                let place = from.screen.lerp(to.screen, fraction);
                least = least.min(place.distance(mark.screen) + pattern_error);
            }
        }
    }
    least * PIXELS_PER_POINT
}

#[test]
fn patterns_do_not_pop_while_two_balls_merge() {
    let steadiness = steadiness(film(&show(MELTING), 60.0).take(150));
    assert!(
        steadiness.pop_percent() < 0.5,
        "{}",
        steadiness.pop_percent()
    );
}

#[test]
fn marks_away_from_the_join_stay_where_they_are() {
    for lay in ["rows", "dots"] {
        let show = show(&format!(
            "{MELTING} {HATCHED} hatching(\"h\").lay({lay:?}); camera().position(0, 1, 6).target(0, 0, 0);"
        ));
        let views: Vec<EyeView> = film(&show, 10.0).take(20).collect();
        let middle = SIZE[0] as f32 / 2.0 / PIXELS_PER_POINT;
        let mut movements = Vec::new();
        for [before, after] in views.array_windows() {
            let on_far_side = inked_marks(after).filter(|mark| mark.screen.x < middle - 60.0);
            movements.extend(
                on_far_side
                    .step_by(3)
                    .map(|mark| movement(mark, before).min(10.0)),
            );
        }
        let mean = movements.iter().sum::<f32>() / movements.len() as f32;
        println!("{lay}: {mean} px over {} marks", movements.len());
        assert!(movements.len() > 200 && mean < 0.2, "{lay}: {mean}");
    }
}

#[test]
fn a_remeshed_shape_has_the_rows_of_a_still_one() {
    // The first moves, by nothing at time 0, so its rows are laid for one view and not in cells.
    for camera in ["0, 1, 6", "2, 1, 1.4"] {
        let [moving, still] = ["time", "0"].map(|shift| {
            first_frame(&show(&format!(
                r#"add("s", torus(1, 0.4).rotate(40, 0, 0).melt(ball(0.5 + 1e-6 * {shift}).at(1, 0.4, 0)).resolution(60));
                {HATCHED} camera().position({camera}).target(0, 0, 0);"#
            )))
        });
        let page = Vec2::new(1920.0, 1080.0);
        let points = |view: &EyeView| -> Vec<Vec2> {
            let all = inked_marks(view).map(|mark| mark.screen);
            all.filter(|at| at.cmpgt(Vec2::ZERO).all() && at.cmplt(page).all())
                .collect()
        };
        let [moving, still] = [points(&moving), points(&still)];
        assert!(still.len() > 500);
        for (from, to) in [(&moving, &still), (&still, &moving)] {
            let missing = percent_farther_than(2.0, from, to);
            assert!(missing < 3.0, "{camera}: {missing}");
        }
    }
}

#[test]
fn hatching_travels_with_a_scrolling_landscape() {
    // A camera that moves with the land sees it stand still.
    let show = show(&format!(
        r#"add("s", heights(0.3 * noise(x, z), 8).scroll(0, time).resolution(100)); {HATCHED}
        hatching("h").tone(1); camera().position(0, 3, 1.5 - time).target(0, 0, -time);"#
    ));
    let views: Vec<EyeView> = film(&show, 7.0).take(2).collect();
    let centre = Vec2::new(960.0, 540.0);
    let central = inked_marks(&views[1]).filter(|mark| mark.screen.distance(centre) < 300.0);
    let mut movements: Vec<f32> = central.map(|mark| movement(mark, &views[0])).collect();
    movements.sort_by(f32::total_cmp);
    let most = movements[movements.len() * 9 / 10];
    assert!(most < 0.5, "{most}");
}

#[test]
fn hatching_stays_on_a_sequence_whose_faces_change() {
    let folder = tempfile::tempdir().unwrap();
    for (number, steps) in [(1, 90), (2, 77)] {
        let shape = format!("add(\"s\", ball(1).melt(ball(0.1)).resolution({steps}))");
        let show = show(&shape);
        let mesh = show.scene.objects[0].part().mesh.rest();
        let geometry = crate::engine::mesh::Geometry {
            positions: super::positions(mesh),
            corners: mesh.topology.corners.to_vec(),
            ..Default::default()
        };
        let text = crate::assets::import::test_models::obj(&geometry);
        std::fs::write(folder.path().join(format!("fluid{number}.obj")), text).unwrap();
    }
    let show = show_model(&folder.path().join("fluid#.obj"), HATCHED);
    let views: Vec<EyeView> = film(&show, 24.0).take(2).collect();
    let [first, second] = [0, 1].map(|i| {
        inked_marks(&views[i])
            .map(|it| it.screen)
            .collect::<Vec<_>>()
    });
    assert_ne!(first, second, "the second frame has the other mesh");
    let mut movements: Vec<f32> = inked_marks(&views[1])
        .map(|mark| movement(mark, &views[0]))
        .collect();
    movements.sort_by(f32::total_cmp);
    let most = movements[movements.len() * 8 / 10];
    assert!(most < 0.5, "{most}");
}

#[test]
fn a_moving_shape_is_the_same_on_any_number_of_threads() {
    let show = show(&format!("{MELTING} {HATCHED}"));
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| film(&show, 2.0).nth(2).unwrap().drawing.strokes)
    });
    assert!(!one.is_empty() && one == three);
}
