use glam::{Affine3A, DVec2, DVec3, Mat4, Vec2, Vec3Swizzles, dvec2, dvec3, vec2, vec3};
use rayon::iter::IntoParallelIterator;

use super::tessellation::Tessellator;
use super::*;
use crate::engine::pipeline::{self, EyeView, FrameState, Request, Show};
use crate::testing::*;

/// With this camera, the world's unit is a screen radius.
const ROOM: &str = "camera().position(0, 0, 1).target(0, 0, 0).fov(90);";

fn concave(projector: DVec3, viewer: DVec3) -> ProjectionWarp {
    let list = |it: DVec3| format!("{}, {}, {}", it.x, it.y, it.z);
    let code = format!(
        "add(\"cube\"); screen(\"concave\").projector({}).viewer({})",
        list(projector),
        list(viewer)
    );
    first_frame(&show(&code))
        .drawing
        .eye_setup
        .warp_plan([768, 768], true)
        .vertex_warp
        .unwrap()
}

/// The z at which appendix B has the ray from `j` through `p` in the opening meet the screen.
fn thesis_depth(j: DVec3, p: DVec2) -> f64 {
    let away = j - p.extend(0.0);
    if p.y < 0.0 {
        let a = away.xz().length_squared();
        let b = 2.0 * away.x * p.x * j.z;
        let c = (p.x * p.x - 1.0) * j.z * j.z;
        return (-b - (b * b - 4.0 * a * c).sqrt()) / (2.0 * a);
    }
    let b = j.z * (p.x * p.x - p.x * j.x - p.y * away.y);
    let d = j.z
        * j.z
        * (j.z * j.z * (1.0 - p.length_squared()) - j.xy().perp_dot(p).powi(2)
            + away.xy().length_squared());
    (b - d.sqrt()) / away.length_squared()
}

/// Where appendix B then has `o` see that point in the opening, which it finds by similar
/// triangles. `None` beside the screen, and on the floor, which it leaves out.
fn thesis_place(j: DVec3, o: DVec3, p: DVec2) -> Option<DVec2> {
    let z = thesis_depth(j, p);
    let x = (p.x * j.z + z * (j.x - p.x)) / j.z;
    let y = j.y + (p.y - j.y) * (j.z - z).hypot(x - j.x) / j.z.hypot(j.x - p.x);
    let across = (x * o.z - o.x * z) / (o.z - z);
    let up = o.y + (y - o.y) * o.z.hypot(o.x - across) / (o.z - z).hypot(o.x - x);
    (y >= -1.0 && p.with_y(p.y.max(0.0)).length() < 1.0).then_some(dvec2(across, up))
}

#[test]
fn for_a_level_projector_the_warp_is_that_of_appendix_b() {
    let to_uv = |at: DVec2| (at * dvec2(0.5, -0.5) + 0.5).as_vec2();
    let mut worst = 0.0_f32;
    let mut count = 0;
    for (projector, viewer) in [
        (dvec3(0.0, 0.0, 2.5), DVec3::Z),
        (dvec3(0.4, 0.0, 3.0), dvec3(-0.3, 0.0, 1.4)),
    ] {
        let warp = concave(projector, viewer);
        for at in
            (0..10_000).map(|i| (dvec2((i % 100).into(), (i / 100).into()) + 0.5) / 50.0 - 1.0)
        {
            // The vertex shader of listing B.4 is the same with the two places exchanged.
            let pairs = [
                thesis_place(projector, viewer, at)
                    .filter(|it| it.abs().max_element() < 0.999)
                    .map(|it| (it, warp.source_uv(to_uv(at)).unwrap())),
                thesis_place(viewer, projector, at).map(|it| (it, warp.result_uv(to_uv(at)))),
            ];
            for (theirs, ours) in pairs.into_iter().flatten() {
                worst = worst.max(1024.0 * to_uv(theirs).distance(ours));
                count += 1;
            }
        }
    }
    println!("{count} places, within {worst:.4} px at 1024x1024");
    assert!(count > 25_000 && worst < 0.01);
}

#[test]
fn split_triangles_leave_no_cracks_and_stay_few() {
    let warp = concave(dvec3(0.3, 0.4, 2.6), dvec3(-0.2, 0.1, 1.2));
    let cube = crate::engine::mesh::built_in::generate("cube").unwrap();
    let clip_from_eye = Mat4::from_cols(
        glam::Vec4::X,
        glam::Vec4::Y,
        glam::vec4(0.0, 0.0, -1.0, -1.0),
        -0.1 * glam::Vec4::Z,
    );
    let count = |case: u64| {
        let [x, y, turn] = [0, 1, 2].map(|salt| crate::base::random::signed(case, salt));
        let placing = Mat4::from_translation(vec3(5.0 * x, 5.0 * y, -6.0))
            * Mat4::from_rotation_x(turn)
            * Mat4::from_rotation_y(9.0 * turn);
        let splitter = Tessellator {
            warp: &warp,
            clip_from_mesh: clip_from_eye * placing,
            size: Vec2::splat(256.0),
            tolerance: 0.25,
        };
        let positions: Vec<Vec3> = cube.positions.iter().map(|it| it.as_vec3()).collect();
        let mut splitting = splitter.start(positions.into_par_iter());
        let mut pieces = Vec::new();
        for &corners in &cube.corners {
            splitting.split(corners, &mut pieces);
        }
        let edges: std::collections::HashSet<[u32; 2]> = pieces
            .iter()
            .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]])
            .collect();
        assert!(
            edges.len() == 3 * pieces.len() && edges.iter().all(|&[a, b]| edges.contains(&[b, a]))
        );
        pieces.len()
    };
    let most = (0..300).map(count).max().unwrap();
    assert!((500..30_000).contains(&most), "{most}");
}

fn stereo_pairs(show: &Show) -> impl Iterator<Item = [EyeView; 2]> {
    let mut state = FrameState::default();
    (0..).map(move |number| {
        let frame = pipeline::frame(show, &Request::of_film(show, number, 60.0, SIZE), &state);
        state = frame.state;
        frame.views.try_into().ok().unwrap()
    })
}

#[test]
fn parallax_is_only_sideways_and_vanishes_at_the_convergence_distance() {
    let cases = [
        ("flat", 1.0, ""),
        ("window", 1.2, ""),
        ("concave", 1.2, ""),
        ("cylinder", 2.5, ".convergence(2.5)"),
    ];
    let mut worst = Vec2::ZERO;
    for (screen, convergence, more) in cases {
        let code = format!(
            "{ROOM} add(\"cube\"); screen({screen:?}).height(2).viewer(-0.2, 0.1, 1.2); stereo(\"rows\").separation(0.2){more}"
        );
        let eyes = stereo_pairs(&show(&code)).next().unwrap();
        let viewer_z = if screen == "flat" { 1.0 } else { 1.2 };
        for (at, depth) in (0..81).flat_map(|i| {
            [0.3, 1.0, 1.5, 40.0]
                .map(|depth| (dvec2((i % 9).into(), (i / 9).into()) / 4.0 - 1.0, depth))
        }) {
            let point = (at * depth * convergence).extend(viewer_z - depth * convergence);
            let parallax = pixel_of_world(&eyes[1], point) - pixel_of_world(&eyes[0], point);
            worst = worst.max(parallax.abs() * vec2(f32::from(depth == 1.0), 1.0));
            assert!(
                depth == 1.0 || parallax.x * (depth as f32 - 1.0).signum() > 5.0,
                "{screen}: {parallax}"
            );
        }
    }
    println!(
        "parallax: {:.4} px vertical, {:.4} px horizontal at the convergence distance",
        worst.y, worst.x
    );
    assert!(worst.max_element() < 0.1);
}

/// In pixels of pattern, between each place on the left eye's lines and the nearest place in space
/// that the right eye has on the same row.
fn pattern_differences([left, right]: &[EyeView; 2]) -> Vec<f64> {
    const NEAR: f64 = 0.06;
    let paths = traced(right);
    let period = traced(left)[0].period;
    let segments: Vec<_> = paths
        .iter()
        .flat_map(|path| (1..path.t.len()).map(move |i| (path, i)))
        .collect();
    let difference = |spot: &PathSample| {
        let crossings = segments.iter().filter_map(|&(path, i)| {
            let fraction = f64::from(
                (spot.screen.y - path.screen[i - 1][1])
                    / (path.screen[i][1] - path.screen[i - 1][1]),
            );
            let world = DVec3::from(path.world[i - 1]).lerp(path.world[i].into(), fraction);
            (0.0..=1.0).contains(&fraction).then(|| {
                (
                    world.distance(spot.world),
                    path.t[i - 1] + fraction * (path.t[i] - path.t[i - 1]),
                )
            })
        });
        let (_, t) = crossings
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|it| it.0 < NEAR * left.drawing.world.radius)?;
        let repeats = (t - spot.t) / period;
        Some((repeats - repeats.round()).abs() * period)
    };
    path_samples(left, 2.0)
        .iter()
        .filter_map(difference)
        .collect()
}

#[test]
fn both_eyes_share_their_patterns() {
    assert_eyes_share_patterns([
        "add(\"knot\")".into(),
        "add(\"teacup\").crease(\"pen\")".into(),
    ]);
}

#[test]
#[ignore = "needs INKLOOP_CORPUS"]
fn both_eyes_share_their_patterns_on_real_models() {
    let paths = [
        corpus("models/spot.obj"),
        corpus("models/stanford-bunny.obj"),
    ];
    assert_eyes_share_patterns(paths.map(|path| format!("load({path:?})")));
}

fn assert_eyes_share_patterns(objects: [String; 2]) {
    for object in objects {
        let [(shared, matched), (independent, _)] = [true, false].map(|is_shared| {
            let show = show(&format!(
                "{object}; camera().orbit(20 + 30 * time, 15); stereo(\"rows\").fused({is_shared})"
            ));
            let mut all = Vec::new();
            let mut places = 0;
            for eyes in stereo_pairs(&show).take(180).step_by(6) {
                all.extend(pattern_differences(&eyes));
                places += path_samples(&eyes[0], 2.0).len();
            }
            (
                all.iter().sum::<f64>() / all.len() as f64,
                all.len() as f64 / places as f64,
            )
        });
        println!(
            "{object}: {shared:.3} px, and {independent:.3} px for independent eyes; {:.0}% matched",
            100.0 * matched
        );
        assert!(shared < 0.5 && independent > 2.0 && matched > 0.75);
    }
}

#[test]
fn crossing_an_edge_of_the_cube_adds_no_pops_on_a_dome() {
    // The same motion twice, turned about the dome's axis: over the middle of an edge, and towards
    // a corner.
    let knot = crate::engine::mesh::built_in::generate("knot").unwrap();
    let [low, high] = crate::engine::mesh::bounding_box(knot.positions.iter().copied());
    let file = write_obj(&crate::assets::import::test_models::moved(&knot, |it| {
        it - low.midpoint(high)
    }));
    let path = file.path();
    let [crossing, within] = [0, 45].map(|turn| {
        let show = show(&format!(
            r#"{ROOM} screen("dome").tilt(90); let polar = || (34 + 4 * time) * PI() / 180; let turn = {turn} * PI() / 180;
            load({path:?}).scale(0.13).rotation(40 * time, 25, {turn})
                .position(|| sin(polar.call()) * cos(turn), || sin(polar.call()) * sin(turn), || 1 - cos(polar.call()));"#
        ));
        let views: Vec<EyeView> = film(&show, 60.0).take(180).collect();
        let is_on_side = |spot: &PathSample| spot.world.xy().abs().max_element() > 1.0 - spot.world.z;
        let crosses = views.iter().any(|view| path_samples(view, 4.0).iter().any(is_on_side));
        assert_eq!(crosses, turn == 0);
        steadiness(views)
    });
    println!("crossing: {crossing}\nwithin a face: {within}");
    assert!(
        crossing.pop_percent() <= within.pop_percent() + 0.005
            && crossing.mean_slide_px() < 1.02 * within.mean_slide_px()
    );
}

#[test]
fn a_place_in_the_output_leads_back_to_what_it_shows() {
    let code = format!(
        "{ROOM} add(\"cube\"); screen(\"concave\").projector(0.3, 0.4, 2.6).top_left(0.1, -0.05); stereo(\"side-by-side\")"
    );
    let [left, _] = stereo_pairs(&show(&code)).next().unwrap();
    let setup = &left.drawing.eye_setup;
    let bend = setup.warp_plan([640, 720], true).vertex_warp.unwrap();
    let source = left
        .drawing
        .eye
        .object_view(Affine3A::IDENTITY)
        .project(vec3(0.1, 0.15, -0.2))
        .screen
        / left.drawing.eye.extent;
    let output = bend.result_uv(source) * vec2(0.5, 1.0);
    assert!(
        output.distance(source) > 0.1
            && setup.source_uv(output, SIZE).unwrap().distance(source) < 1e-4
    );
    assert_eq!(setup.source_uv(vec2(0.01, 0.01), SIZE), None);
}
