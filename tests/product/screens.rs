use std::fs;
use std::net::UdpSocket;
use std::path::Path;

use glam::{DVec2, DVec3, dvec3};
use image::{RgbaImage, imageops};
use tempfile::TempDir;

use crate::inkloop;
use crate::rig::Rig;
use crate::seeing::{looks_the_same, render};
use crate::tracer::*;

/// With this camera, the world's unit is a screen radius.
const ROOM: &str =
    "all().remove(); blank(); camera().position(0, 0, 1).target(0, 0, 0).fov(90).pan(0, 0);";
/// Projector and viewer.
const PLACES: [[DVec3; 2]; 2] = [
    [dvec3(0.0, 0.0, 2.5), dvec3(0.0, 0.0, 1.0)],
    [dvec3(0.3, 0.4, 2.6), dvec3(-0.2, 0.1, 1.2)],
];
const COLORED: &str = r#"all().basecoat("textured");"#;

fn placed([projector, viewer]: [DVec3; 2]) -> String {
    let list = |it: DVec3| format!("{}, {}, {}", it.x, it.y, it.z);
    format!(
        "screen().projector({}).viewer({});",
        list(projector),
        list(viewer)
    )
}

/// Holds `cubes.obj`, and `wall.obj`: a cylinder that is 2 high.
fn folder_with(cubes: &[Cube]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let rib = |i: i32| {
        let DVec2 { x, y } = DVec2::from_angle((f64::from(i) * 1.5).to_radians());
        format!(
            "v {x} -1 -{y}\nv {x} 1 -{y}\n{}",
            if i > 0 { "f -4 -3 -1 -2\n" } else { "" }
        )
    };
    fs::write(
        folder.path().join("wall.obj"),
        (0..=120).map(rib).collect::<String>(),
    )
    .unwrap();
    fs::write(
        folder.path().join("cubes.obj"),
        cubes.iter().map(Cube::obj).collect::<String>(),
    )
    .unwrap();
    folder
}

fn picture(folder: impl AsRef<Path>, size: &str, code: &str) -> RgbaImage {
    render(
        folder.as_ref(),
        &[
            "--size",
            size,
            "-e",
            ROOM,
            "-e",
            r#"load("cubes.obj");"#,
            "-e",
            code,
        ],
    )
    .remove(0)
    .0
}

/// They cut through each other, and reach over the sphere, the cylinder and the floor.
fn two_cubes() -> [Cube; 2] {
    [
        Cube::new([0.1, 0.3, -0.6], 0.62, [0.45, 0.6]),
        Cube::new([-0.45, -0.6, -0.3], 0.45, [-0.2, 0.3]),
    ]
}

#[test]
fn both_methods_lie_within_a_pixel_of_a_ray_tracer() {
    let (cubes, mut unsplit) = (two_cubes(), f64::MAX);
    let folder = folder_with(&cubes);
    for places @ [projector, viewer] in PLACES {
        let trace = |at| {
            landing(is_in_concave, projector, at)
                .map_or(BLACK, |hit| seen(&cubes, viewer, hit - viewer))
        };
        let error = |more: &str| {
            worst_error(
                &picture(
                    &folder,
                    "768x768",
                    &format!("{COLORED}{}screen(\"concave\"){more}", placed(places)),
                ),
                trace,
            )
        };
        let errors = [r#".method("pixel")"#, r#".method("vertex")"#].map(error);
        println!("faces, projector at {projector}: pixel and vertex method within {errors:.2?} px");
        assert!(errors.iter().all(|&error| error <= 1.0));
        unsplit = unsplit.min(error(r#".method("vertex").tolerance(1000)"#));
    }
    assert!(unsplit > 3.0, "straight edges must fail");
}

#[test]
fn warped_strokes_have_their_place_and_width_as_the_viewer_sees_them() {
    let [cube, _] = two_cubes();
    let (folder, pen) = (
        folder_with(std::slice::from_ref(&cube)),
        r#"brush("pen").width(14).lod("constant"); all().crease("pen");"#,
    );
    for places @ [projector, viewer] in PLACES {
        let edges = cube.edges(viewer);
        let trace = |at| {
            landing(is_in_concave, projector, at).map_or(BLACK, |hit| {
                inked(&edges, 14.0 / 1080.0, in_opening(viewer, hit))
            })
        };
        let code = |method: &str| {
            format!(
                "{pen}{}screen(\"concave\").method({method:?})",
                placed(places)
            )
        };
        let errors = ["pixel", "vertex"]
            .map(|method| worst_error(&picture(&folder, "768x768", &code(method)), trace));
        println!(
            "strokes, projector at {projector}: pixel and vertex method within {errors:.2?} px"
        );
        assert!(errors.iter().all(|&error| error <= 1.0));
    }
}

#[test]
fn the_other_screens_lie_within_a_pixel_of_it_too() {
    let behind = [
        Cube::new([0.2, 0.3, 2.6], 0.5, [0.3, 0.7]),
        Cube::new([1.2, 0.9, 0.8], 0.5, [1.0, 0.2]),
    ];
    let cubes: Vec<Cube> = two_cubes().into_iter().chain(behind).collect();
    let (folder, [projector, viewer]) = (folder_with(&cubes), PLACES[1]);
    let on_cylinder = |at| {
        let hit = landing(|it| it.with_y(0.0).length() <= 1.0, projector, at)
            .filter(|hit| hit.y.abs() <= 1.0);
        // The picture is of the opening's square.
        hit.filter(|&hit| in_opening(viewer, hit).abs().max_element() <= 1.0)
            .map_or(BLACK, |hit| seen(&cubes, viewer, hit - viewer))
    };
    let around = |direction: Option<DVec3>| {
        direction.map_or(BLACK, |direction| seen(&cubes, DVec3::Z, direction))
    };
    let at_places = |code: &str| format!("{}{code}", placed(PLACES[1]));
    type Trace<'a> = &'a dyn Fn(DVec2) -> Color;
    let cases: [(String, &str, Trace); 7] = [
        (at_places(r#"screen("window")"#), "512x512", &|at| {
            seen(&cubes, viewer, at.extend(0.0) - viewer)
        }),
        (
            at_places(r#"screen("cylinder").height(2)"#),
            "512x512",
            &on_cylinder,
        ),
        (
            at_places(r#"screen("cylinder").height(2).method("vertex")"#),
            "512x512",
            &on_cylinder,
        ),
        (
            at_places(r#"screen().mesh("wall.obj")"#),
            "512x512",
            &on_cylinder,
        ),
        (r#"screen("dome").tilt(90)"#.into(), "512x512", &|at| {
            around(fisheye(180.0, at))
        }),
        (
            r#"screen("dome").tilt(90).aperture(270)"#.into(),
            "512x512",
            &|at| around(fisheye(270.0, at)),
        ),
        (r#"screen("equirectangular")"#.into(), "768x384", &|at| {
            around(Some(panorama(at)))
        }),
    ];
    let errors = cases.map(|(code, size, trace)| {
        let error = worst_error(&picture(&folder, size, &format!("{COLORED}{code}")), trace);
        println!("{code}: within {error:.2} px");
        error
    });
    assert!(errors.iter().all(|&error| error <= 1.0));
}

/// How far the lines of the grid stray from their rows and columns, at each place where one is seen whole.
fn strays(picture: &RgbaImage) -> Vec<f64> {
    let mut strays = Vec::new();
    for picture in [picture.clone(), imageops::rotate90(picture)] {
        for (line, x) in (1..8).flat_map(|line| {
            (0..768)
                .filter(|x| (12..84).contains(&(x % 96)))
                .map(move |x| (96 * line, x))
        }) {
            let across: Vec<f64> = (line - 10..line + 10)
                .map(|y| picture[(x, y)][0].into())
                .collect();
            let floor = across[0].max(across[19]);
            let light = |i: usize| (across[i] - floor).max(0.0);
            let total: f64 = (0..20).map(light).sum();
            if across[0] == across[19] && total > 100.0 {
                strays.push(
                    ((0..20).map(|i| (i as f64 - 9.5) * light(i)).sum::<f64>() / total).abs(),
                );
            }
        }
    }
    strays
}

#[test]
fn in_the_simulator_the_viewer_sees_a_straight_grid() {
    let folder = folder_with(&two_cubes());
    let measure = |places: [DVec3; 2], screen: &str, simulates: bool| {
        let code = format!(
            "{}{screen}.pattern(\"grid\").simulate({simulates})",
            placed(places)
        );
        let strays = strays(&picture(&folder, "768x768", &code));
        let worst = strays.iter().copied().fold(0.0, f64::max);
        println!("{code}: {} places, within {worst:.2} px", strays.len());
        (strays.len(), worst)
    };
    let screens = [
        r#"screen("concave")"#,
        r#"screen("concave").method("vertex")"#,
        r#"screen("cylinder").height(2)"#,
        r#"screen().mesh("wall.obj")"#,
    ];
    let results = screens.map(|screen| PLACES.map(|places| measure(places, screen, true)));
    assert!(
        results
            .as_flattened()
            .iter()
            .all(|&(places, worst)| places > 4000 && worst <= 1.0)
    );
    assert!(
        measure(PLACES[0], screens[0], false).1 > 5.0,
        "the projector's own picture is bent"
    );
}

#[test]
fn evenness_gives_the_viewer_an_evenly_lit_screen() {
    let folder = folder_with(&two_cubes());
    let spread = |more: &str| {
        let lit = picture(
            &folder,
            "128x128",
            &format!("screen(\"concave\").viewer(0, 0, 1).pattern(\"white\").simulate(true){more}"),
        );
        let levels = || {
            (10..118)
                .map(|x| lit[(x, 70)][0])
                .chain((10..90).map(|y| lit[(64, y)][0]))
        };
        levels().max().unwrap() - levels().min().unwrap()
    };
    let [plain, evened, bent] =
        ["", ".evenness(1)", r#".evenness(1).method("vertex")"#].map(spread);
    assert!(
        plain > 10 && evened <= 3 && bent <= 3,
        "{plain}, {evened}, {bent}"
    );
}

#[test]
fn a_warp_mesh_and_a_map_that_mirror_give_the_mirror_image() {
    let folder = folder_with(&two_cubes());
    fs::write(
        folder.path().join("mirror.data"),
        "1\n2 2\n-2 -1 1 0 1\n2 -1 0 0 1\n-2 1 1 1 1\n2 1 0 1 1\n",
    )
    .unwrap();
    let map = [
        1.0_f32, 1.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0,
    ]
    .map(f32::to_le_bytes);
    fs::write(
        folder.path().join("mirror.pfm"),
        [b"PF\n2 2\n-1.0\n", map.as_flattened()].concat(),
    )
    .unwrap();
    let through = |code: &str| picture(&folder, "256x128", &format!("{COLORED}{code}"));
    let plain = through("");
    assert!(!looks_the_same(&plain, &imageops::flip_horizontal(&plain)));
    assert!(looks_the_same(
        &through(r#"screen().warp("mirror.data")"#),
        &imageops::flip_horizontal(&plain)
    ));
    assert!(looks_the_same(
        &through(r#"screen().warp("mirror.pfm")"#),
        &imageops::flip_horizontal(&plain)
    ));
    assert!(looks_the_same(
        &through(r#"screen().warp("mirror.pfm").flip(true)"#),
        &imageops::rotate180(&plain)
    ));
}

#[test]
fn each_mode_of_stereo_has_each_eyes_own_pixels() {
    let folder = folder_with(&two_cubes());
    let style =
        format!("{COLORED} all().crease(\"ink\"); screen(\"concave\"); stereo().separation(0.3);");
    let draw = |size: &str, code: &str| picture(&folder, size, &format!("{style}{code}"));
    let eyes =
        [r#"stereo("windows")"#, r#"stereo("windows").swap(true)"#].map(|code| draw("96x96", code));
    assert!(!looks_the_same(&eyes[0], &eyes[1]));
    type Source = fn(u32, u32) -> Option<(u32, u32, u32)>;
    let modes: [(&str, &str, Source); 6] = [
        (r#"stereo("rows")"#, "96x96", |x, y| Some((y % 2, x, y))),
        (r#"stereo("rows").swap(true)"#, "96x96", |x, y| {
            Some((1 - y % 2, x, y))
        }),
        (r#"stereo("columns")"#, "96x96", |x, y| Some((x % 2, x, y))),
        (r#"stereo("side-by-side")"#, "192x96", |x, y| {
            Some((x / 96, x % 96, y))
        }),
        (r#"stereo("top-bottom")"#, "96x192", |x, y| {
            Some((y / 96, x, y % 96))
        }),
        (r#"stereo("frame-packing")"#, "96x196", |x, y| {
            (y % 100 < 96).then_some((y / 100, x, y % 100))
        }),
    ];
    for (code, size, source) in modes {
        let expected = |x, y| {
            source(x, y).map_or([0, 0, 0, 255].into(), |(eye, x, y)| {
                eyes[eye as usize][(x, y)]
            })
        };
        assert!(
            draw(size, code)
                .enumerate_pixels()
                .all(|(x, y, pixel)| *pixel == expected(x, y)),
            "{code}"
        );
    }
    let code = format!("{ROOM} load(\"cubes.obj\"); {style} stereo(\"frame-sequential\")");
    let frames = render(
        folder.path(),
        &["--size", "96x96", "--frames", "2", "-e", &code],
    );
    assert_eq!(
        Vec::from_iter(frames.iter().map(|(_, record)| &record["side"])),
        ["left", "right", "left", "right"]
    );
    assert!(looks_the_same(&frames[0].0, &eyes[0]) && looks_the_same(&frames[2].0, &eyes[1]));
}

/// A black ball far before the screen: the left eye has it right of the middle, and the right eye left of it.
const BALL: &str = r#"add("sphere").scale(0.1).position(0, 0, 0.5).basecoat("flat").color("black"); stereo().separation(0.5);"#;

fn rig_with(code: &str) -> Rig {
    let rig = Rig::new();
    rig.save_by_rename("show.rhai", &format!("{ROOM}{code}"));
    rig.start(&[], &["show.rhai"]);
    rig
}

fn is_black(rig: &Rig, x: usize, y: usize) -> bool {
    rig.pixels()[320 * y + x] == [0; 3]
}

#[test]
fn rows_follow_the_monitor_wherever_the_window_is() {
    let rig = rig_with(&format!("{BALL} stereo(\"rows\")"));
    for top in [10, 11, 24, 37] {
        rig.xdotool(&format!("windowmove WINDOW 5 {top}"));
        rig.wait_until("the left eye on the monitor's even rows", || {
            let pixels = rig.pixels();
            let has_ball = |x: usize, y: usize| pixels[320 * y + x] == [0; 3];
            (110..130).all(|y| {
                has_ball(195, y) == ((top + y) % 2 == 0) && has_ball(125, y) != has_ball(195, y)
            })
        });
    }
}

#[test]
fn each_eye_can_have_a_window() {
    let rig = rig_with(&format!("{BALL} stereo(\"windows\")"));
    rig.wait_until("two windows", || rig.windows().len() == 2);
    rig.xdotool("windowmove WINDOW 400 0");
    let ball_at = |window: u32| [195, 125].map(|x| rig.pixels_of(window)[320 * 120 + x] == [0; 3]);
    rig.wait_until("an eye in each", || {
        rig.windows()
            .into_iter()
            .map(ball_at)
            .eq([[true, false], [false, true]])
    });
    rig.enter("screen().monitor(7)");
    rig.wait_for_text("there is no monitor 7");
    rig.enter("stereo(\"off\")");
    rig.wait_until("one window", || {
        rig.windows().len() == 1 && is_black(&rig, 160, 120)
    });
}

#[test]
fn a_tracked_head_moves_the_viewer_and_a_short_packet_is_pointed_out() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let free = UdpSocket::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let rig = rig_with(&format!(
        "{BALL} screen().track(true).port({})",
        free.port()
    ));
    let shows_ball = |centimetres: f64, x: usize| {
        let packet = [centimetres, 0.0, 0.0, 10.0, 20.0, 30.0].map(f64::to_le_bytes);
        rig.wait_until(&format!("the ball at {x}"), || {
            socket.send_to(packet.as_flattened(), free).unwrap();
            is_black(&rig, x, 120) && !is_black(&rig, x + 50, 120) && !is_black(&rig, x - 50, 120)
        });
    };
    shows_ball(36.0, 100);
    socket.send_to(&[0; 20], free).unwrap();
    rig.wait_for_text("20 bytes");
    shows_ball(-36.0, 220);
    rig.enter(":recentre");
    shows_ball(-36.0, 160);
}

#[test]
fn a_bad_screen_is_refused_and_the_picture_keeps_running() {
    const RED: [u8; 3] = [255, 0, 0];
    let rig = rig_with(
        r#"add("cube").scale(0.3).spin(40).crease("ink"); background("red"); screen("window");"#,
    );
    rig.wait_for_background(RED);
    rig.save_by_rename("bad.data", "1\n2 2\n-1 -1 0 0 1\n1 -1 1 0\n");
    for (code, message) in [
        (
            "screen().viewer(0, 0, 0)",
            "the viewer is on or behind the screen",
        ),
        (
            "screen().viewer(0, 0, -2)",
            "the viewer is on or behind the screen",
        ),
        (
            "screen().warp(\"bad.data\")",
            "bad.data:4:1: error: this line should hold `x y u v i`",
        ),
    ] {
        let refused = rig.inkloop(&["send", code]);
        assert!(
            refused.status == 1 && refused.err.contains(message),
            "{}",
            refused.err
        );
        rig.assert_moving_on(RED);
    }
    rig.enter("screen().viewer(0, 0, 1 + 2 * sine(0.5))");
    rig.wait_for_text("behind the screen");
    rig.wait_for_background(RED);
    let before = rig.pixels();
    rig.wait_until("motion", || rig.pixels() != before);
}

#[test]
fn a_dragged_corner_is_kept_with_the_scene() {
    let rig = rig_with(r#"add("cube").scale(0.1); screen().pattern("white");"#);
    rig.wait_for_background([255; 3]);
    rig.xdotool("mousemove --window WINDOW 6 6 mousedown 1 mousemove --window WINDOW 40 30 mousemove --window WINDOW 86 66 mouseup 1");
    rig.wait_until("a black corner", || {
        is_black(&rig, 30, 30) && !is_black(&rig, 160, 120)
    });
    rig.enter(":keep");
    rig.wait_for_text("show.screen.ron");
    rig.inkloop(&[
        "render",
        "show.rhai",
        "--size",
        "320x240",
        "--out",
        "again.png",
    ])
    .ok();
    let again = image::open(rig.path("again.png")).unwrap().into_luma8();
    assert_eq!(
        [(77, 62), (82, 62), (82, 57)].map(|at| again[at][0]),
        [0, 255, 0]
    );
}

#[test]
fn bench_reruns_the_experiments_and_names_the_adapter() {
    let folder = tempfile::tempdir().unwrap();
    let small = [
        "--largest",
        "128",
        "--vertices",
        "4000",
        "--patience",
        "0",
        "--pictures",
        "figures",
    ];
    let tables = inkloop(
        folder.path(),
        &[&["bench", "--experiment"], &small[..]].concat(),
    )
    .ok();
    for title in [
        "Tables 6.2 and 6.3",
        "Table 6.4",
        "Table 6.5",
        "Table 6.6",
        "Figure 6.4",
    ] {
        assert!(
            tables
                .lines()
                .any(|line| line.starts_with(title) && line.contains(", on ")),
            "{tables}"
        );
    }
    assert_eq!(
        image::open(folder.path().join("figures/figure-6.4.png"))
            .unwrap()
            .height(),
        258
    );
    let chart = fs::read_to_string(folder.path().join("figures/figure-6.5.svg")).unwrap();
    assert!(
        roxmltree::Document::parse(&chart)
            .unwrap()
            .descendants()
            .any(|it| it.text() == Some("Vertex"))
    );
}
