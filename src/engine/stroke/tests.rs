use glam::Vec2;

use super::MarkovModel;
use super::offset_list::OffsetPoint;
use crate::base::random;
use crate::engine::drawing::StrokePoint;
use crate::engine::look::PointLists;
use crate::engine::pipeline::EyeView;
use crate::testing::*;

/// A level line through the middle of the picture, 960 points long, from left to right.
fn ruled(code: &str) -> impl Iterator<Item = EyeView> + use<> {
    let file = write(".obj", "v -1 0 0\nv 1 0 0\nl 1 2");
    let camera = "camera().orbit(0, 0).distance(1.125).fov(90)";
    let show = show_model(
        file.path(),
        &format!(r#"all().polyline("pen"); brush("pen").width(10); {camera}; {code}"#),
    );
    film(&show, 60.0)
        .take(if code.contains("squiggle") { 120 } else { 1 })
        .collect::<Vec<_>>()
        .into_iter()
}

fn line(code: &str) -> Vec<Vec<StrokePoint>> {
    strokes_of(&ruled(code).next().unwrap(), "pen")
        .into_iter()
        .map(Vec::from)
        .collect()
}

/// The point nearest to so many points from the line's start.
fn at(stroke: &[StrokePoint], s: f32) -> StrokePoint {
    *stroke
        .iter()
        .min_by(|a, b| {
            (a.position.x - 480.0 - s)
                .abs()
                .total_cmp(&(b.position.x - 480.0 - s).abs())
        })
        .unwrap()
}

#[test]
fn width_and_alpha_have_their_own_tapers_and_follow_the_pressure() {
    let stroke = &line(r#"brush("pen").taper(60).fade(240)"#)[0];
    assert!(at(stroke, 0.0).radius == 0.0 && at(stroke, 66.0).radius == 5.0);
    assert!(at(stroke, 120.0).color[3].abs_diff(191) < 3 && at(stroke, 246.0).color[3] == 255);
    for profile in ["0.5, 1.5", "|along| 0.5 + along"] {
        let stroke = &line(&format!(
            r#"brush("pen").alpha(0.5).pressure({profile}).response(1, 0.5)"#
        ))[0];
        assert!(
            (at(stroke, 720.0).radius - 6.25).abs() < 0.02
                && at(stroke, 720.0).color[3].abs_diff(143) < 2
        );
    }
}

#[test]
fn an_offset_list_may_break_and_run_backwards() {
    let ticks = line(r#"brush("pen").offsets([0.5, -7], [0.25, 7], [])"#);
    let whole: Vec<Vec2> = ticks[1..ticks.len() - 1]
        .iter()
        .map(|tick| tick[tick.len() - 1].position - tick[0].position)
        .collect();
    assert!(
        ticks.len().abs_diff(16) <= 1
            && whole
                .iter()
                .all(|tick| tick.abs_diff_eq(Vec2::new(-15.0, 14.0), 0.05)),
        "{whole:?}"
    );
    let wave = line(r#"brush("pen").offsets(|t| 9 * sin(2 * PI() * t))"#);
    let error = |point: &StrokePoint| {
        (point.position.y - 540.0 - 9.0 * (std::f32::consts::TAU * point.phase).sin()).abs()
    };
    assert!(
        wave.len() == 1 && wave[0].len() > 500 && wave[0].iter().all(|point| error(point) < 0.05)
    );
}

#[test]
fn a_figure_on_a_loop_has_no_seam() {
    let code = r#"add("sphere").spin(0, 0, 20); brush("pen").taper(30).wiggle(3).offsets([0, 0], [0.6, 8], [0.4, 12])"#;
    for view in film(&show(code), 60.0).step_by(10).take(4) {
        let [stroke] = strokes_of(&view, "pen")[..] else {
            panic!("one stroke")
        };
        assert!(
            stroke[0].position == stroke[stroke.len() - 1].position
                && stroke.iter().all(|point| point.radius == 1.0)
        );
        assert!(
            stroke
                .windows(2)
                .all(|pair| pair[0].position.distance(pair[1].position) < 5.0)
        );
    }
}

#[test]
fn stacked_brushes_draw_in_order_and_keep_in_step() {
    let view = ruled(
        r#"brush("wash").period(25); brush("pass").period(200); brush("pen").under("wash").over("pass")"#,
    )
    .next()
    .unwrap();
    let mut order: Vec<&str> = view
        .drawing
        .strokes
        .iter()
        .map(|point| &*view.drawing.medium(point).brush)
        .collect();
    order.dedup();
    let repeats = |brush: &str| {
        strokes_of(&view, brush)[0]
            .iter()
            .map(|point| point.phase_step)
            .sum::<f32>()
    };
    assert_eq!(order, ["wash", "pen", "pass"]);
    assert_eq!(
        ["wash", "pen", "pass"].map(|brush| (960.0 / repeats(brush)).round()),
        [26.0, 60.0, 180.0]
    );
}

#[test]
fn each_input_drives_its_modifier() {
    let modified =
        |code: &str| format!(r#"brush("pen").width(10).modifiers("m"); modifier("m").{code}"#);
    let stroke = &line(&modified(
        r#"width(0, 2).alpha(1, 0).offset(0, 8).color("red", "blue")"#,
    ))[0];
    let point = at(stroke, 240.0);
    assert!(
        (point.radius - 2.5).abs() < 0.02
            && (point.position.y - 542.0).abs() < 0.02
            && point.color == [191, 0, 64, 191]
    );
    for (angle, radius) in [(1, 0.087), (30, 2.5), (90, 5.0)] {
        assert!(
            (at(
                &line(&modified(&format!(
                    r#"by("direction").angle({angle}).width(0, 1)"#
                )))[0],
                99.0
            )
            .radius
                - radius)
                .abs()
                < 0.01
        );
    }
    let noisy = line(&modified(r#"by("noise").length(10).width(0, 1)"#)).concat();
    assert!(
        (at(&noisy, 90.0).radius - at(&noisy, 390.0).radius).abs() < 0.01
            && noisy
                .iter()
                .any(|it| (it.radius - noisy[0].radius).abs() > 1.0)
    );
    // The widths at the left and the right, or the bottom and the top, of an outline.
    let sides = |scene: &str, input: &str, axis: usize| {
        let view = first_frame(&show(&format!(
            "{scene}; {}",
            modified(&format!("by({input:?}).width(0, 1)"))
        )));
        let by_place =
            |a: &&StrokePoint, b: &&StrokePoint| a.position[axis].total_cmp(&b.position[axis]);
        [
            view.drawing.strokes.iter().min_by(by_place),
            view.drawing.strokes.iter().max_by(by_place),
        ]
        .map(|it| it.unwrap().radius / 5.0)
    };
    let [lit, dark] = sides(r#"add("sphere"); light("key").orbit(-90, 0)"#, "light", 0);
    let [far, near] = sides(
        r#"add("plane").border("pen"); camera().orbit(45, 10)"#,
        "depth",
        1,
    );
    let [blunt, sharp] = [1, 0].map(|axis| {
        sides(
            r#"add("sphere").scale(1, 0.3, 1); camera().orbit(0, 0)"#,
            "curvature",
            axis,
        )[0]
    });
    assert!(
        lit > 0.95 && dark < 0.05 && far > 0.95 && near < 0.05 && blunt < 0.1 && sharp > 0.45,
        "{:?}",
        [lit, dark, far, near, blunt, sharp]
    );
}

#[test]
fn strokes_overshoot_at_ends_and_corners_and_can_be_straight() {
    let stroke = &line(r#"brush("pen").overshoot(30)"#)[0];
    assert!(
        (stroke[0].position.x - 450.0).abs() < 0.1
            && (stroke[stroke.len() - 1].position.x - 1470.0).abs() < 0.1
    );
    let square = first_frame(&show(
        r#"add("plane").border("pen"); brush("pen").overshoot(30); camera().orbit(0, 90)"#,
    ));
    assert_eq!(strokes_of(&square, "pen").len(), 4);
    let ball = first_frame(&show(
        r#"add("sphere"); brush("pen").period(600).pieces(3).straighten(1)"#,
    ));
    let bow = |stroke: &&[StrokePoint]| {
        let across = (stroke[stroke.len() - 1].position - stroke[0].position)
            .normalize()
            .perp();
        stroke
            .iter()
            .map(|point| across.dot(point.position - stroke[0].position).abs())
            .fold(0.0, f32::max)
    };
    assert!(
        strokes_of(&ball, "pen").len() >= 15
            && strokes_of(&ball, "pen")
                .iter()
                .all(|stroke| bow(stroke) < 0.01)
    );
}

#[test]
fn a_figure_flattens_by_degrees_as_it_runs_out_of_room() {
    let height = |period: f32| {
        let stroke = line(&format!(
            r#"brush("pen").period({period}).offsets(|t| 20 * sin(2 * PI() * t))"#
        ))
        .concat();
        stroke
            .iter()
            .map(|point| point.position.y - 540.0)
            .fold(0.0, f32::max)
    };
    let heights: Vec<f32> = (0..30)
        .map(|step| height(4.5 - 0.1 * step as f32))
        .collect();
    assert!(
        heights[0] > 19.5
            && heights[29] == 0.0
            && heights.windows(2).all(|pair| pair[0] - pair[1] < 2.5),
        "{heights:?}"
    );
}

#[test]
fn a_smooth_contour_has_no_corners_to_overshoot() {
    let show = show(
        r#"add("knot"); add("cactus").position(2, 0, 0); brush("pen").overshoot(40); camera().orbit(time * 40, 20)"#,
    );
    for view in film(&show, 10.0).take(30) {
        assert_eq!(
            strokes_of(&view, "pen").len(),
            view.lines
                .iter()
                .map(|lines| lines.track.patterned_paths.len())
                .sum::<usize>()
        );
    }
}

#[test]
fn short_lines_fade_out() {
    let alpha = |shortest: u32| {
        line(&format!(r#"brush("pen").shortest({shortest})"#))
            .first()
            .map_or(0, |stroke| stroke[0].color[3])
    };
    assert!(alpha(900) == 255 && alpha(1280).abs_diff(128) < 2 && alpha(2000) == 0);
}

#[test]
fn squigglevision_redraws_at_its_speed_in_order_or_at_random() {
    let drawings = |randomness: f32| {
        let mut all: Vec<_> = ruled(&format!(
            r#"brush("pen").wiggle(3).squiggle(6, {randomness})"#
        ))
        .map(|view| view.drawing.strokes)
        .collect();
        let holds: Vec<usize> = all.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
        all.dedup();
        (holds, all.windows(4).all(|four| four[0] == four[3]))
    };
    assert_eq!(drawings(0.0), (vec![10; 12], true));
    let (holds, goes_round) = drawings(1.0);
    assert!(
        holds.len() == 12 && holds.iter().any(|&frames| frames != 10) && !goes_round,
        "{holds:?}"
    );
}

/// Three wobbly lines, each of 150 points.
fn examples() -> PointLists {
    let point = |seed: u64, step: u32| {
        let along = step as f32 / 150.0;
        let noise = |salt: u64, cells: u32| {
            random::value_noise(
                seed + salt,
                [step as f32 / 150.0 * cells as f32, 0.0],
                cells,
            ) - 0.5
        };
        vec![
            along.into(),
            f64::from(14.0 * noise(0, 9) + 4.0 * noise(10, 31)),
        ]
    };
    PointLists(
        (0..3)
            .map(|seed| (0..150).map(|step| point(seed, step)).collect())
            .collect(),
    )
}

#[test]
fn markov_synthesis_has_the_statistics_of_its_examples_and_never_repeats() {
    let spread = |values: &[f32]| {
        let mean = values.iter().sum::<f32>() / values.len() as f32;
        (values
            .iter()
            .map(|value| (value - mean).powi(2))
            .sum::<f32>()
            / values.len() as f32)
            .sqrt()
    };
    // The spread of the offsets and of the steps, and the largest step. A made list is a ring.
    let statistics = |lists: &[Vec<OffsetPoint>], is_ring: bool| {
        let offsets = |list: &Vec<OffsetPoint>| {
            list.iter()
                .chain(list.first().filter(|_| is_ring))
                .map(|point| point.offset)
                .collect::<Vec<_>>()
        };
        let steps: Vec<f32> = lists
            .iter()
            .flat_map(|list| {
                offsets(list)
                    .windows(2)
                    .map(|pair| pair[1] - pair[0])
                    .collect::<Vec<_>>()
            })
            .collect();
        [
            spread(&lists.iter().flat_map(offsets).collect::<Vec<_>>()),
            spread(&steps),
            steps.iter().fold(0.0, |most, step| step.abs().max(most)),
        ]
    };
    let given = examples()
        .0
        .iter()
        .map(|list| OffsetPoint::parse_list(list))
        .collect::<Vec<_>>();
    let markov = MarkovModel::new(&examples());
    let made: Vec<Vec<OffsetPoint>> = (0..200)
        .map(|seed| markov.synthesize(seed).unwrap())
        .collect();
    let theirs = statistics(&given, false);
    let ours = statistics(&made, true);
    println!(
        "spread of offsets, spread of steps, largest step: examples {theirs:.3?}, made {ours:.3?}"
    );
    assert!(
        (ours[0] / theirs[0] - 1.0).abs() < 0.15
            && (ours[1] / theirs[1] - 1.0).abs() < 0.15
            && ours[2] <= theirs[2]
    );
    let offsets = |list: &Vec<OffsetPoint>| {
        list.iter()
            .map(|point| point.offset.to_bits())
            .collect::<Vec<_>>()
    };
    let distinct: std::collections::BTreeSet<_> = made.iter().chain(&given).map(offsets).collect();
    assert!(distinct.len() > 195, "{}", distinct.len());
    assert!(
        made.iter()
            .all(|list| (0.7..1.4).contains(&(list.len() as f32 / 150.0))),
        "the pace is that of the examples"
    );
}

#[test]
fn markov_synthesis_gives_each_path_its_own_line_and_a_stamp_does_not() {
    let distinct = |synthesis: &str| {
        let code = format!(
            r#"add("cube").crease("pen"); brush("pen").period(300).offsets({}).synthesis({synthesis:?})"#,
            examples()
        );
        let view = first_frame(&show(&code));
        // The offset at one place in the repeat, on each edge.
        let offset =
            |(stroke, patterned): (&&[StrokePoint], &crate::engine::coherence::PatternedPath)| {
                let pair = stroke.windows(2).find(|pair| {
                    (pair[0].phase..pair[0].phase + pair[0].phase_step).contains(&0.5)
                })?;
                let place = pair[0]
                    .position
                    .lerp(pair[1].position, (0.5 - pair[0].phase) / pair[0].phase_step);
                Some(
                    (4.0 * patterned
                        .path
                        .heading(9.0, 3.0)
                        .perp_dot(place - patterned.path.points[0].screen))
                    .round() as i32,
                )
            };
        let offsets = strokes_of(&view, "pen")
            .iter()
            .zip(&view.lines[0].track.patterned_paths)
            .filter_map(offset)
            .collect::<std::collections::BTreeSet<_>>();
        offsets.len()
    };
    assert!(
        distinct("stamp") <= 2 && distinct("markov") >= 6,
        "{} and {}",
        distinct("stamp"),
        distinct("markov")
    );
}

#[test]
fn odd_examples_and_extreme_brushes_draw_something_finite() {
    for code in [
        r#"offsets([0, 0], [1, 9]).synthesis("markov")"#,
        r#"offsets([0.5, 0], [0.5, 0]).synthesis("markov").pieces(3)"#,
        r#"offsets([[3, 1000], [-2, -1000], []], [[1, 0], [0, 0]]).synthesis("markov").overshoot(1000).straighten(1)"#,
        r#"offsets(|t| 1000 * sin(999 * t)).period(1)"#,
        r#"pieces(64).period(1).stray(200).taper(2000).fade(0.001).straighten(0.5)"#,
        r#"modifiers("m").overshoot(0.01); modifier("m").by("curvature").range(1, 1).width(0, 20).offset(-200, 200)"#,
    ] {
        let show = show(&format!(
            r#"add("teacup").crease("pen").hatch("h"); hatching("h").brush("pen").spacing(80); camera().orbit(time * 99, 9); brush("pen").{code}"#
        ));
        for view in film(&show, 60.0).take(3) {
            let is_finite = |point: &StrokePoint| {
                (point.position + point.tangent + point.radius + point.depth + point.phase_step)
                    .is_finite()
            };
            assert!(
                view.drawing.strokes.iter().all(is_finite)
                    && view.drawing.strokes.len() < 3_000_000,
                "{code}"
            );
        }
    }
}
