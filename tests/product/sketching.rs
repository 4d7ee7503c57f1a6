//! Drawing in the real window, with real pointer events.

use crate::rig::Rig;
use crate::seeing::looks_the_same;

const SCENE: &str = r#"blank(); add("tin", "cylinder"); camera().orbit(0, 10); brush("red").color("red").width(22); pen("red");"#;

impl Rig {
    fn stroke(&self, path: &[[u32; 2]]) {
        let moves: Vec<String> = path
            .iter()
            .map(|[x, y]| format!("mousemove --window WINDOW {x} {y}"))
            .collect();
        self.xdotool(
            &[
                &moves[..1],
                &["mousedown 1".into()],
                &moves[1..],
                &["mouseup 1".into()],
            ]
            .concat()
            .join(" "),
        );
    }

    fn drag(&self, from: [u32; 2], to: [u32; 2]) {
        self.stroke(&[from, to]);
    }

    /// Evaluates `code` with another background, and waits until the window shows that.
    fn show(&self, code: &str, grey: u8) {
        self.enter(&format!(
            "{code}; background(\"rgb({grey}, {grey}, {grey})\"); paper(false)"
        ));
        self.wait_for_background([grey; 3]);
    }

    /// The console could otherwise overtake the window.
    fn wait_for_sketch(&self, text: &str) {
        self.wait_until(text, || {
            self.inkloop(&["send", ":sketches"]).ok().contains(text)
        });
    }

    /// Waits until the middle column is red at these rows, and not at the others of 100, 120 and 140.
    fn wait_for_red(&self, rows: &[usize]) {
        let is_right = |pixels: Vec<[u8; 3]>| {
            [100, 120, 140]
                .iter()
                .all(|row| (pixels[row * 320 + 160] == [255, 0, 0]) == rows.contains(row))
        };
        self.wait_until(&format!("red at {rows:?}"), || is_right(self.pixels()));
    }
}

#[test]
fn draw_undo_erase_and_keep() {
    let rig = Rig::new();
    rig.save_by_rename("tin.rhai", SCENE);
    rig.start(&[], &["tin.rhai"]);
    rig.wait_for_background([255; 3]);
    rig.xdotool("windowfocus --sync WINDOW key d");
    rig.drag([120, 100], [200, 100]);
    rig.drag([120, 120], [200, 120]);
    rig.wait_for_red(&[100, 120]);
    rig.xdotool("key ctrl+z");
    rig.wait_for_red(&[100]);
    rig.xdotool("key ctrl+y key t");
    rig.drag([120, 140], [200, 140]);
    rig.wait_for_red(&[100, 120, 140]);
    rig.xdotool("key e");
    rig.drag([150, 120], [150, 120]);
    rig.wait_for_red(&[100, 140]);
    rig.enter(":sketches");
    rig.wait_for_text(r#"sketch("tone 1") on "tin" in "red": 1 stroke"#);
    rig.xdotool("key ctrl+s");
    rig.wait_for_text("kept the sketches in tin.sketches.ron");
}

#[test]
fn sketches_go_with_a_console_that_was_saved_with_no_file_open() {
    let rig = Rig::new();
    rig.start(&[], &["-e", SCENE.trim_end_matches(';')]);
    rig.wait_for_background([255; 3]);
    rig.xdotool("windowfocus --sync WINDOW key d");
    rig.drag([120, 100], [200, 100]);
    rig.wait_for_sketch("1 stroke");
    rig.save_by_rename(
        "other.sketches.ron",
        include_str!("../samples/sketches-1.ron"),
    );
    assert!(
        rig.inkloop(&["send", ":save other"])
            .err
            .contains("holds other sketches")
    );
    [":save tin", ":quit"]
        .into_iter()
        .for_each(|command| _ = rig.send(command));
    rig.assert_ends_cleanly(0);
    rig.close_terminal();
    rig.start(&[], &["tin.rhai"]);
    rig.wait_for_red(&[100]);
}

/// The example session of Kalnins's §2.2.
#[test]
fn the_apple_sauce_tin_is_drawn_saved_and_opened_again() {
    let rig = Rig::new();
    rig.save_by_rename("tin.ron", r#"Scene(version: 1, objects: [(name: "tin", shape: "tin")], camera: (orbit: (0, 20), distance: 4.3, fov: 30))"#);
    rig.start(&[], &["tin.ron"]);
    rig.window();
    rig.show(
        r##"all().hatch(false).color("#a9cbea"); light("key").orbit(38, 20); pen("pencil")"##,
        200,
    );
    rig.xdotool("windowfocus --sync WINDOW key l");
    rig.stroke(&[[96, 120]]);
    rig.stroke(&[[93, 70], [96, 110], [93, 130]]);
    rig.stroke(&[[98, 120], [99, 170]]);
    rig.stroke(&[[160, 229]]);
    rig.stroke(&[[90, 40], [115, 50], [160, 53], [205, 50], [230, 40]]);
    rig.stroke(&[[100, 203], [120, 222], [160, 229], [200, 222], [220, 203]]);
    rig.wait_for_sketch("2 strokes over crease");
    rig.show(
        r#"brush("apple").like("pencil").color("red").alpha(1).width(30).grain(0); pen("apple")"#,
        201,
    );
    rig.xdotool("key d");
    rig.stroke(&[
        [165, 115],
        [150, 110],
        [143, 130],
        [157, 155],
        [175, 155],
        [188, 130],
        [180, 110],
        [165, 115],
    ]);
    rig.wait_for_sketch("marks 1");
    rig.show(r#"camera().orbit(40, 20); pen("ink")"#, 202);
    rig.stroke(&[[170, 100], [160, 125], [180, 125], [170, 100]]);
    rig.wait_for_sketch("marks 2");
    rig.show("camera().orbit(0, 20)", 203);
    rig.xdotool("key t");
    for slope in [0, 24] {
        (0..6).for_each(|row| rig.drag([103, 92 + 14 * row - slope], [122, 80 + 14 * row]));
        rig.xdotool("key m Return");
    }
    rig.wait_for_text(r#"finishing "tone 2""#);
    rig.show(r#"paper("rough")"#, 204);
    rig.enter(r#"paper("laid")"#);
    rig.wait_until("the paper", || {
        rig.pixels()
            .iter()
            .rev()
            .take(40)
            .any(|pixel| *pixel != [204; 3])
    });
    for (command, reply) in [
        (":save style", "saved style.rhai"),
        (":screenshot live", "saved live.png"),
    ] {
        rig.enter(command);
        rig.wait_for_text(reply);
    }
    let listed = rig.inkloop(&["send", ":sketches"]).ok();
    for sketch in [
        "2 strokes for its silhouette",
        "2 strokes over crease",
        "\"apple\": 1 stroke of detail",
        "\"ink\": 1 stroke of detail",
        "6 strokes of tone",
    ] {
        assert!(listed.contains(sketch), "{listed}");
    }
    rig.enter(":quit");
    rig.assert_ends_cleanly(0);

    let render = |name: &str, code: &str| {
        rig.inkloop(&[
            "render",
            "tin.ron",
            "style.rhai",
            "-e",
            code,
            "--size",
            "320x240",
            "--out",
            name,
        ])
        .ok();
        image::open(rig.path(name)).unwrap().into_rgba8()
    };
    let live = image::open(rig.path("live.png")).unwrap().into_rgba8();
    assert!(looks_the_same(&live, &render("again.png", "")));
    for (index, sketch) in ["marks 1", "marks 2", "tone 1", "tone 2"]
        .into_iter()
        .enumerate()
    {
        assert!(
            !looks_the_same(
                &live,
                &render(
                    &format!("{index}.png"),
                    &format!("sketch({sketch:?}).weight(0)")
                )
            ),
            "{sketch}"
        );
    }
}
