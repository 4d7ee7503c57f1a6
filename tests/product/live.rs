use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use crate::rig::Rig;

const RED: [u8; 3] = [255, 0, 0];
const LIME: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

fn style(background: &str) -> String {
    format!("blank();\nadd(\"cube\").spin(40).crease(\"ink\");\nbackground(\"{background}\");\n")
}

fn rig_with_style(arguments: &[&str]) -> Rig {
    let rig = Rig::new();
    rig.save_by_rename("style.rhai", &style("red"));
    rig.start(&[], &[&["style.rhai"], arguments].concat());
    rig.wait_for_background(RED);
    rig
}

#[test]
fn type_save_send_make_a_mistake_and_quit() {
    let rig = rig_with_style(&[]);
    rig.enter("background(\"lime\")");
    rig.wait_for_background(LIME);
    rig.enter(":undo");
    rig.wait_for_background(RED);

    let before = rig.clock();
    rig.save_by_rename("style.rhai", &style("blue"));
    rig.wait_for_background(BLUE);
    rig.wait_for_text("reloaded style.rhai");
    assert!(rig.clock() > before);

    assert_eq!(
        rig.inkloop(&["send", "--to", "style", "background(\"lime\"); 1 / 2"])
            .ok(),
        "0.5\n"
    );
    rig.wait_for_background(LIME);
    let refused = rig.inkloop(&["send", "nothing()"]);
    assert!(refused.status == 1 && refused.err.contains("there is no function `nothing`"));
    let mode = |name: &str| rig.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        (mode("inkloop"), mode("inkloop/style.sock")),
        (0o700, 0o600)
    );

    rig.enter("background(\"red\"); brush().widht(3)");
    rig.wait_for_text("did you mean `width`?");
    rig.assert_moving_on(LIME);

    rig.enter(":save typed");
    rig.wait_for_text("saved typed.rhai");
    rig.enter(":quit");
    rig.assert_ends_cleanly(0);
    rig.inkloop(&[
        "render",
        "style.rhai",
        "typed.rhai",
        "--size",
        "32x32",
        "--out",
        "again.png",
    ])
    .ok();
    assert_eq!(
        image::open(rig.path("again.png"))
            .unwrap()
            .into_rgb8()
            .get_pixel(0, 0)
            .0,
        LIME
    );
}

#[test]
fn every_bad_save_leaves_the_picture_moving_until_a_good_one_clears_it() {
    let rig = rig_with_style(&["--shaders", "."]);
    let swap = "fn post(in: PostInput) -> vec4f {\n    return in.color.bgra;\n}";
    rig.save_by_rename("post.wgsl", swap);
    rig.wait_for_background(BLUE);
    let (good, green) = (style("red"), style("lime"));
    for (file, bad, message) in [
        (
            "style.rhai",
            Some(format!("{green}let = 1;")),
            "style.rhai:4:5: error",
        ),
        (
            "style.rhai",
            Some(format!("{green}[1][5];")),
            "style.rhai:4:5: error: Array index",
        ),
        (
            "style.rhai",
            Some(format!("{green}loop {{}}")),
            "style.rhai:4:",
        ),
        ("style.rhai", Some(green[..25].into()), "style.rhai:2:"),
        ("style.rhai", None, "style.rhai: error: cannot read it"),
        (
            "post.wgsl",
            Some(swap.replace("color", "colour")),
            "post.wgsl:2:15: error",
        ),
        ("post.wgsl", Some(swap[..45].into()), "post.wgsl:2:"),
        ("post.wgsl", None, "post.wgsl: error: cannot read it"),
    ] {
        // The writer keeps the file open, as one does that is stuck halfway.
        let _writer = match &bad {
            Some(text) => Some(fs::File::create(rig.path(file)).unwrap())
                .inspect(|mut writer| writer.write_all(text.as_bytes()).unwrap()),
            None => fs::remove_file(rig.path(file)).map(|()| None).unwrap(),
        };
        rig.wait_for_text(message);
        rig.assert_moving_on(BLUE);
        rig.save_by_rename(file, if file == "post.wgsl" { swap } else { &good });
        rig.wait_until("the error cleared", || !rig.screen().contains("error"));
    }
}

#[test]
fn scenes_models_and_imports_are_watched_even_after_a_bad_start() {
    let rig = Rig::new();
    let scene = |page: &str| {
        format!(
            "(version: 1, objects: [(name: \"m\", model: \"m.obj\")], page: (paper: false, background: \"{page}\"))"
        )
    };
    let triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    rig.save_by_rename("scene.ron", &scene("red"));
    rig.save_by_rename("m.obj", triangle);
    rig.save_by_rename("style.rhai", "import \"kit\";");
    rig.start(&[], &["scene.ron", "style.rhai"]);
    rig.wait_for_text("cannot import kit.rhai");
    rig.wait_for_background(RED);
    rig.save_by_rename(
        "kit.rhai",
        "all().basecoat(\"flat\").color(\"blue\").hatch(false);",
    );
    let painted = || rig.pixels().iter().filter(|&&pixel| pixel == BLUE).count();
    rig.wait_until("the import", || painted() > 1000);
    let one_triangle = painted();
    rig.save_by_rename("m.obj", &format!("{triangle}v 1 1"));
    rig.wait_for_text("m.obj:5:1: error");
    rig.save_by_rename("scene.ron", &scene("lime"));
    rig.wait_for_background(LIME);
    assert!(2 * painted() > one_triangle, "the old model stays");
    rig.save_by_rename("m.obj", &format!("{triangle}v 1 1 0\nf 2 4 3"));
    rig.wait_until("the larger model", || {
        2 * painted() > 3 * one_triangle && !rig.screen().contains("error")
    });
}

#[test]
fn the_window_pauses_orbits_pans_zooms_resizes_and_saves_a_screenshot() {
    let rig = rig_with_style(&[]);
    rig.xdotool("windowfocus --sync WINDOW key space");
    rig.wait_for_text("paused");
    let paused_at = rig.clock();
    // Counts the stroke's pixels, and finds their middle, which a settling pattern barely moves.
    let drawing = || {
        let inked: Vec<usize> = rig
            .pixels()
            .iter()
            .enumerate()
            .filter(|(_, pixel)| pixel[0] < 200)
            .map(|(index, _)| index)
            .collect();
        let mean = |part: fn(usize) -> usize| {
            inked.iter().map(|&index| part(index)).sum::<usize>() as f32 / inked.len() as f32
        };
        (
            glam::vec2(mean(|index| index % 320), mean(|index| index / 320)),
            inked,
        )
    };
    let (middle, resting) = drawing();
    let overlap = || {
        drawing()
            .1
            .iter()
            .filter(|index| resting.binary_search(index).is_ok())
            .count() as f32
            / resting.len() as f32
    };
    for gesture in [
        "mousedown 1 mousemove_relative 40 20 mouseup 1",
        "click --repeat 4 5",
        "mousedown 3 mousemove_relative 40 0 mouseup 3",
    ] {
        rig.xdotool(&format!(
            "mousemove --window WINDOW 100 100 sleep 0.1 {gesture}"
        ));
        rig.wait_until(gesture, || {
            overlap() < 0.2 && (!gesture.contains("mousedown 3") || drawing().0.x > middle.x + 30.0)
        });
        rig.xdotool("key r");
        rig.wait_until("the first view", || overlap() > 0.4);
    }
    rig.xdotool("windowsize --sync WINDOW 500 300");
    rig.wait_for_background(RED);
    rig.xdotool("key s");
    rig.wait_for_text("saved inkloop.png");
    let screenshot = image::open(rig.path("inkloop.png")).unwrap().into_rgb8();
    assert_eq!(
        (
            screenshot.dimensions(),
            screenshot.get_pixel(0, 0).0,
            rig.clock()
        ),
        ((500, 300), RED, paused_at)
    );
}

#[test]
fn a_paused_picture_is_only_drawn_when_it_changes_or_is_uncovered() {
    let rig = rig_with_style(&[]);
    rig.send(":pause");
    rig.wait_for_text("at rest");
    let (frames, picture) = (rig.frames(), rig.pixels());
    rig.enter("6 * 7");
    rig.wait_for_text("42");
    rig.wait_for_text("at rest");
    assert!(rig.frames() < frames + 10 && rig.pixels() == picture);

    let window = rig.window();
    rig.xdotool(&format!(
        "windowunmap {window} sleep 0.3 windowmap {window}"
    ));
    rig.wait_until("the same picture", || rig.pixels() == picture);
    rig.send(":drill");
    rig.wait_for_text("and is back");
    rig.send("background(\"blue\")");
    rig.wait_for_background(BLUE);
    rig.wait_for_text("at rest");
    rig.send(":pause");
    rig.assert_moving_on(BLUE);
}

#[test]
fn the_terminal_is_restored_however_the_program_ends() {
    let endings: [fn(&Rig); 3] = [
        |rig| (0..2).for_each(|_| rig.key("C-c")),
        Rig::terminate,
        Rig::close_window,
    ];
    for end in endings {
        let rig = rig_with_style(&[]);
        rig.wait_for_text("fps");
        end(&rig);
        rig.assert_ends_cleanly(0);
    }
    let rig = Rig::new();
    let panicking = std::path::Path::new(crate::INKLOOP).with_file_name("examples/panicking");
    rig.start_program(panicking.to_str().unwrap(), &[], &["--size", "320x240"]);
    rig.wait_for_text("fps");
    std::fs::write(rig.path("panic"), "").unwrap();
    rig.assert_ends_cleanly(101);
    assert!(rig.screen().contains("panicked"));
}

#[test]
fn with_no_display_the_picture_moves_in_the_terminal() {
    let rig = Rig::new();
    rig.start(&["DISPLAY="], &[]);
    let dots = || {
        rig.screen()
            .chars()
            .filter(|c| ('\u{2801}'..='\u{28ff}').contains(c))
            .collect::<Vec<_>>()
    };
    rig.wait_until("a drawing", || dots().len() > 100);
    let before = dots();
    rig.wait_until("motion", || dots() != before);
    rig.inkloop(&["send", ":quit"]).ok();
    rig.assert_ends_cleanly(0);
}

#[test]
fn a_signal_ends_the_program_although_the_display_is_frozen() {
    let rig = rig_with_style(&[]);
    rig.signal_display(rustix::process::Signal::STOP);
    rig.terminate();
    rig.assert_ends_cleanly(1);
}
