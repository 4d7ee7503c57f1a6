//! Detail and tone.

use std::collections::BTreeMap;

use super::*;
use crate::engine::marks::capture;

#[test]
fn a_stroke_lies_on_the_pointers_path_and_stops_at_its_object() {
    let mut studio = studio(r#"add("sphere")"#);
    let path: Vec<Vec2> = (0..=2400)
        .map(|i| vec2(i as f32 / 2.0 - 400.0, 90.0 * (i as f32 / 100.0).sin()))
        .collect();
    studio.draw(Detail, &path.iter().copied().step_by(8).collect::<Vec<_>>());
    let drawn: Vec<Vec2> = studio
        .view()
        .drawing
        .strokes
        .iter()
        .map(|point| point.position - vec2(960.0, 540.0))
        .collect();
    let reach = drawn.iter().map(|point| point.length()).fold(0.0, f32::max);
    assert!(
        percent_farther_than(1.0, &drawn, &path) == 0.0 && (540.0..564.0).contains(&reach),
        "{reach}"
    );
}

#[test]
#[ignore = "needs INKLOOP_CORPUS"]
fn a_stroke_stays_on_the_skin_of_a_running_fox() {
    let fox = corpus("gltf/Fox.glb");
    let mut studio = studio(&format!(
        r#"load({fox:?}).clip("Run"); camera().orbit(90, 0)"#
    ));
    studio.draw(Detail, &level_line(-70.0));
    let places = |view: &EyeView| {
        let (drawing, stroke) = (&view.drawing, strokes_of(view, "b")[0]);
        let place = |point: &StrokePoint| {
            let path = [point.position.extend(1.0); 2];
            glam::DVec3::from_slice(
                &capture::project_onto_surface(&path, &drawing.surfaces[0].posed, &drawing.eye)[0]
                    [0],
            )
        };
        (
            stroke[0].position,
            stroke.iter().map(place).collect::<Vec<_>>(),
        )
    };
    let frames: Vec<_> = film(&studio.session.show(), 20.0)
        .take(20)
        .map(|view| places(&view))
        .collect();
    // The fox is 150 units long, and its legs never swing before its back.
    let drifts = frames.iter().flat_map(|(_, now)| {
        now.iter()
            .zip(&frames[0].1)
            .map(|(now, first)| now.distance(*first))
    });
    let worst = drifts.fold(0.0, f64::max);
    println!("the stroke drifts by {worst:.4} units");
    assert!(worst < 0.05, "{worst}");
    assert!(
        frames
            .iter()
            .any(|(screen, _)| screen.distance(frames[0].0) > 20.0)
    );
    studio.run("camera().orbit(-90, 0)");
    assert_eq!(studio.strokes(), 0);
}

#[test]
fn widths_follow_the_size_and_the_slant_as_they_are_told() {
    let mut studio = studio(r#"add("sphere"); camera().orthographic(true)"#);
    studio.draw(Detail, &[vec2(0.0, -10.0), vec2(0.0, 10.0)]);
    for (code, width) in [
        ("camera().distance(6.4)", 0.55),
        ("camera().distance(1.6)", 1.1),
        (r#"sketch("marks 1").grow(1).weight(|size| size)"#, 4.0),
        (
            r#"sketch("marks 1").reset(); camera().distance(3.2).orbit(60, 0)"#,
            1.0,
        ),
        (r#"sketch("marks 1").upright(0)"#, 0.5),
    ] {
        studio.run(code);
        assert!(
            (studio.view().drawing.strokes[2].radius / 2.0 - width).abs() < 0.03,
            "{code}: {}",
            studio.view().drawing.strokes[2].radius
        );
    }
}

#[test]
fn levels_come_and_go_whole_and_a_tremble_starts_one_transition() {
    let mut studio = studio(r#"add("sphere"); camera().orthographic(true)"#);
    studio.draw(Detail, &level_line(0.0));
    studio.key("Tab");
    studio.run("camera().distance(1.6)");
    studio.draw(Detail, &level_line(50.0));
    // The second level's threshold is at a distance of 1.6 / 0.7.
    let mut shares = |distance: &str| {
        studio.run(&format!(
            r#"sketch("marks 1").shrink(0).grow(0); camera().distance({distance})"#
        ));
        let share = |view: EyeView| {
            strokes_of(&view, "b")
                .iter()
                .find(|it| it[0].position.y > 550.0)
                .map_or(0.0, |it| it[5].radius / 2.0)
        };
        film(&studio.session.show(), 60.0)
            .take(150)
            .map(share)
            .collect::<Vec<f32>>()
    };
    let trembling =
        shares("|| if time < 0.1 { 3 } else if time < 0.13 { 2 } else { 2.286 + 0.1 * sine(7) }");
    assert!(
        trembling[0] == 0.0
            && trembling[149] > 0.99
            && trembling
                .windows(2)
                .all(|pair| (-0.01..0.05).contains(&(pair[1] - pair[0])))
    );
    let blip = shares("|| if time > 0.1 && time < 0.13 { 2 } else { 3 }");
    assert!(blip.iter().any(|&share| share > 0.99) && blip[149] == 0.0);
    studio.run(r#"camera().distance(1.6); sketch("marks 1").replace(true)"#);
    assert_eq!(studio.strokes(), 1);
}

#[test]
fn structured_hatching_holds_its_tone_through_an_eightfold_zoom() {
    let mut studio = studio(r#"add("sphere"); camera().orthographic(true)"#);
    for index in 0..25 {
        let (x, way) = (
            16.0 * ((index * 7) % 25 - 12) as f32,
            if index % 2 == 0 { 1.0 } else { -1.0 },
        );
        studio.draw(
            Tone,
            &[vec2(x - 90.0, -220.0) * way, vec2(x + 90.0, 220.0) * way]
                .map(|end| end + vec2(x - x * way, 0.0)),
        );
    }
    assert_eq!(studio.strokes(), 25);
    studio.run("camera().distance(3.2 / 2 ** time)");
    let ink = |view: EyeView| {
        let segments = strokes_of(&view, "b")
            .into_iter()
            .flat_map(|stroke| stroke.windows(2));
        let inside = segments.filter(|pair| pair[0].position.distance(vec2(960.0, 540.0)) < 150.0);
        inside
            .map(|pair| pair[0].radius * pair[0].position.distance(pair[1].position))
            .sum::<f32>()
    };
    let inks: Vec<f32> = film(&studio.session.show(), 20.0)
        .take(61)
        .map(ink)
        .collect();
    let mean = inks.iter().sum::<f32>() / 61.0;
    println!(
        "{:.2?}",
        inks.iter().map(|ink| ink / mean).collect::<Vec<_>>()
    );
    assert!(
        inks.iter().all(|ink| (ink / mean - 1.0).abs() < 0.2)
            && inks
                .windows(2)
                .all(|pair| (pair[1] / pair[0] - 1.0).abs() < 0.1)
    );
}

#[test]
fn mobile_hatching_stays_on_the_left_through_an_orbit_and_fixed_hatching_turns() {
    let mut studio = studio(r#"add("cylinder").scale(0.7, 1, 0.7)"#);
    (0..5).for_each(|i| {
        studio.draw(
            Tone,
            &[-100.0, 100.0].map(|y| vec2(14.0 * i as f32 - 260.0, y)),
        )
    });
    let mut middles = |mobile: bool| {
        studio.run(&format!(
            r#"camera().orbit(time * 10, 0); sketch("tone 1").mobile({mobile})"#
        ));
        let middle = |view: EyeView| {
            view.drawing
                .strokes
                .iter()
                .map(|point| point.position.x - 960.0)
                .sum::<f32>()
                / view.drawing.strokes.len() as f32
        };
        film(&studio.session.show(), 3.0)
            .take(108)
            .map(middle)
            .collect::<Vec<f32>>()
    };
    let (mobile, fixed) = (middles(true), middles(false));
    assert!(
        mobile.iter().all(|middle| (middle + 232.0).abs() < 3.0),
        "{mobile:?}"
    );
    assert!(
        fixed.iter().any(|&middle| middle > 200.0) && fixed.iter().any(|middle| middle.is_nan()),
        "it turns, and goes behind"
    );
}

#[test]
fn mobile_hatching_shows_on_each_lobe_that_faces_its_light() {
    let mut lobes = crate::engine::mesh::built_in::generate("cylinder").unwrap();
    let swelling = |place: glam::DVec3| 1.0 + 0.18 * (4.0 * place.x.atan2(place.z)).cos();
    lobes
        .positions
        .iter_mut()
        .for_each(|place| *place *= glam::dvec3(swelling(*place), 1.0, swelling(*place)));
    let file = write_obj(&lobes);
    let mut studio = studio(&format!(
        "load({:?}); camera().orbit(time * 45, 0)",
        file.path()
    ));
    studio.draw(Detail, &[vec2(0.0, -50.0), vec2(0.0, 50.0)]);
    studio.run(r#"sketch("marks 1").mobile(true)"#);
    let copies: Vec<usize> = film(&studio.session.show(), 1.0)
        .take(2)
        .map(|view| strokes_of(&view, "b").len())
        .collect();
    assert!(copies[0] >= 1 && copies[1] > 1, "{copies:?}");
}

#[test]
fn strokes_and_inputs_share_one_history_and_scripts_can_draw_too() {
    let mut studio = studio(r#"add("sphere")"#);
    studio.draw(Detail, &level_line(0.0));
    studio.run(
        r#"sketch("own").on("sphere").strokes([0, 2, 2], [1, 2, 2], [], [0, -1, 1], [1, -1, 1])"#,
    );
    studio.draw(Detail, &level_line(50.0));
    studio.click(Erase, vec2(0.0, 8.0));
    let mut counts = vec![studio.strokes()];
    for _ in 0..4 {
        assert!(studio.perform(SessionCommand::Undo).is_ok());
        counts.push(studio.strokes());
    }
    assert!(studio.perform(SessionCommand::Redo).is_ok());
    assert_eq!((counts, studio.strokes()), (vec![3, 4, 3, 1, 0], 1));
    assert!(
        studio.run(r#"sketch("mark 1").weight(2)"#).warnings[0]
            .to_string()
            .contains("did you mean `marks 1`")
    );
}

#[test]
fn a_jagged_stroke_lies_within_a_pixel_of_the_pointer_in_the_default_style() {
    let mut studio =
        studio(r#"add("cube"); pen(false); all().crease("ink"); camera().orbit(30, 20)"#);
    let zigzag: Vec<Vec2> = (0..12)
        .map(|i| {
            vec2(
                41.0 * i as f32 - 250.0,
                if i % 2 == 0 { 40.0 } else { 130.0 },
            )
        })
        .collect();
    for path in [
        zigzag,
        wave(vec2(-250.0, 0.0), vec2(250.0, -30.0), 9.0, 25.0),
    ] {
        studio.draw(Detail, &path);
        studio.run("all().crease(false)");
        let (ink, path) = (studio.ink("ink"), dense(&path));
        println!(
            "off the path by {:.2} px, and short of it by {:.2}",
            farthest(&ink, &path),
            farthest(&path, &ink)
        );
        assert!(farthest(&ink, &path) < 1.0 && farthest(&path, &ink) < 1.0);
        assert!(
            studio.perform(SessionCommand::Undo).is_ok()
                && studio.perform(SessionCommand::Undo).is_ok()
        );
    }
}

#[test]
fn smoothing_takes_out_the_stairs_of_whole_pixels() {
    let stairs: Vec<PointerSample> = (0..200)
        .map(|x| glam::vec3(x as f32, (x as f32 / 7.0).round(), 1.0) * 2.0)
        .collect();
    let off_line = |path: &[PointerSample]| {
        path[8..path.len() - 8]
            .iter()
            .map(|it| (it.y - it.x / 7.0).abs())
            .fold(0.0, f32::max)
    };
    assert!(off_line(&stairs) > 0.8 && off_line(&capture::smoothed(&stairs, 2.0)) < 0.1);
}

#[test]
fn scripts_draw_levels_too() {
    let mut studio = studio(
        r#"add("sphere"); camera().orthographic(true);
        sketch("own").on("sphere").strokes([[0, 0, 1], [0.1, 0, 1]], [[0, 0.1, 1], [0.1, 0.1, 1]]).sizes(1, 3)"#,
    );
    let counts = [3.2, 1.8, 1.2].map(|distance| {
        studio.run(&format!("camera().distance({distance})"));
        studio.strokes()
    });
    assert_eq!(counts, [1, 1, 2]);
}

fn middles(view: &EyeView) -> Vec<Vec2> {
    strokes_of(view, "b")
        .iter()
        .map(|stroke| {
            stroke[0]
                .position
                .midpoint(stroke[stroke.len() - 1].position)
                - MIDDLE
        })
        .collect()
}

#[test]
fn a_few_bricks_spread_over_a_wall_in_their_own_bond() {
    let mut studio = studio(r#"add("cube"); camera().orthographic(true)"#);
    [(0.0, 0.0), (80.0, 0.0), (40.0, 40.0), (120.0, 40.0)]
        .into_iter()
        .for_each(|(x, y)| studio.draw(Detail, &[vec2(x - 25.0, y), vec2(x + 25.0, y)]));
    studio.key("A");
    let mut bricks = middles(&studio.view());
    // The wall is 618 points wide, and its ends get odd ones.
    bricks.retain(|place| place.abs().max_element() < 240.0);
    let in_bond = |place: &&Vec2| {
        let cell = vec2((place.x - place.y) / 80.0, place.y / 40.0);
        cell.distance(cell.round()) < 0.05
    };
    let (all, regular) = (bricks.len(), bricks.iter().filter(in_bond).count());
    assert!(
        (66..78).contains(&all) && regular == all,
        "{regular} of {all}"
    );
    studio.run("camera().orbit(180, 0)");
    assert!(studio.strokes() > 90);
}

#[test]
fn spread_marks_are_even_and_thin_out_without_a_pop_as_they_recede() {
    let mut studio = studio(r#"add("sphere"); brush("b").width(2); camera().orthographic(true)"#);
    [(0.0, 0.0), (22.0, 7.0), (3.0, 31.0)]
        .into_iter()
        .for_each(|(x, y)| studio.draw(Detail, &[vec2(x, y), vec2(x + 6.0, y + 16.0)]));
    studio.key("A");
    let grid: Vec<Vec2> = (0..441)
        .map(|i| vec2((i % 21) as f32, (i / 21) as f32) * 30.0 - 300.0)
        .collect();
    assert!(
        farthest(&grid, &middles(&studio.view())) < 30.0,
        "no bare spots"
    );
    studio.run("camera().distance(3.2 * 2 ** time)");
    let widths = |view: EyeView| {
        let spines = view.sketches[0]
            .batches
            .iter()
            .flat_map(|batch| batch.split_inclusive(|mark| mark.is_last));
        // Its stretch of the pattern tells a stroke from the others.
        let radii = spines.map(|it| ([0, 1, 2].map(|i| it[i].t.to_bits()), it[1].weight));
        radii.collect::<BTreeMap<_, _>>()
    };
    let frames: Vec<_> = film(&studio.session.show(), 60.0)
        .take(181)
        .map(widths)
        .collect();
    let change = |pair: &[BTreeMap<[u32; 3], f32>]| {
        assert!(
            pair[1].keys().all(|stroke| pair[0].contains_key(stroke)),
            "none comes back"
        );
        pair[0]
            .iter()
            .map(|(stroke, radius)| (radius - pair[1].get(stroke).unwrap_or(&0.0)).abs())
            .fold(0.0, f32::max)
    };
    let (kept, largest) = (
        frames[180].len() as f32 / frames[0].len() as f32,
        frames.windows(2).map(change).fold(0.0, f32::max),
    );
    println!(
        "{kept:.2} of {} are left at an eighth of the size, and no radius changes by over {largest:.3} points a frame",
        frames[0].len()
    );
    assert!((0.05..0.5).contains(&kept) && largest < 0.06);
    studio.run(r#"sketch("marks 1").thin(0); camera().distance(25.6)"#);
    let (all, widest) = (widths(studio.view()), |widths: &BTreeMap<_, f32>| {
        widths.values().copied().fold(0.0, f32::max)
    });
    assert!(
        all.len() >= frames[0].len() && widest(&frames[180]) > 3.0 * widest(&all),
        "those that stay are wider"
    );
}

#[test]
fn a_few_hatches_spread_all_round_at_their_angle_and_can_follow_the_light() {
    let mut studio = studio(r#"add("cylinder"); camera().orthographic(true)"#);
    (0..4).for_each(|i| {
        studio.draw(
            Tone,
            &[
                vec2(20.0 * i as f32 - 70.0, 40.0),
                vec2(20.0 * i as f32 + 10.0, -40.0),
            ],
        )
    });
    studio.key("A");
    studio.run("camera().orbit(150, 0)");
    let view = studio.view();
    let segments = strokes_of(&view, "b")
        .into_iter()
        .flat_map(|stroke| stroke.windows(2));
    let central: Vec<&[StrokePoint]> = segments
        .filter(|pair| {
            (pair[0].position - MIDDLE)
                .abs()
                .cmplt(vec2(100.0, 300.0))
                .all()
        })
        .collect();
    let slant = |pair: &&[StrokePoint]| {
        (pair[1].position - pair[0].position)
            .normalize()
            .dot(vec2(1.0, -1.0).normalize())
            .abs()
    };
    let ink: f32 = central
        .iter()
        .map(|pair| 2.0 * pair[0].radius * pair[0].position.distance(pair[1].position))
        .sum();
    let tone = ink / (200.0 * 600.0) / (4.0 / 14.14);
    assert!(
        central.iter().all(|pair| slant(pair) > 0.97) && (0.75..1.25).contains(&tone),
        "{tone}"
    );
    studio.run(r#"sketch("tone 1").shaded(true); light("key").orbit(-70, 0)"#);
    let ink = studio.ink("b");
    assert!(
        ink.iter().filter(|place| place.x > 0.0).count()
            > 3 * ink.iter().filter(|place| place.x < -100.0).count()
    );
}

#[test]
fn blank_hides_the_sketches_so_far_and_a_preset_does_not() {
    let mut studio =
        studio(r#"add("sphere"); sketch("own").on("sphere").strokes([0, 0.3, 1], [0.2, 0.3, 1])"#);
    studio.draw(Detail, &level_line(0.0));
    studio.run(r#"preset("ink"); pen("b")"#);
    assert_eq!(studio.strokes(), 2);
    let report = studio.run(r#"blank(); pen("b")"#);
    assert!(
        studio.strokes() == 0 && report.warnings.is_empty() && report.lines[0].contains("hides")
    );
    studio.draw(Detail, &level_line(50.0));
    studio.run(r#"sketch("marks 1").reset()"#);
    assert_eq!(studio.strokes(), 2);
}

#[test]
fn a_stroke_drawn_through_a_warp_comes_out_under_the_pointer() {
    let mut studio =
        studio(r#"add("sphere"); screen("concave").viewer(0.3, 0, 0.8).top_left(0.1, 0)"#);
    studio.canvas.output_size = [1920, 1080];
    let path = dense(&[vec2(-200.0, -150.0), vec2(150.0, -220.0)]);
    studio.draw(Detail, &path);
    let drawing = studio.view().drawing;
    let bend = drawing
        .eye_setup
        .warp_plan([1920, 1080], true)
        .vertex_warp
        .unwrap();
    let shown = |point: &StrokePoint| {
        (bend.result_uv(point.position / drawing.eye.extent) * 2.0 - 1.0) * MIDDLE
    };
    let shown: Vec<Vec2> = drawing.strokes.iter().map(shown).collect();
    assert!(farthest(&shown, &path) < 1.0 && farthest(&path, &dense(&shown)) < 2.0);
}
