//! Drawing in the real window, with real pointer events.

use crate::rig::Rig;

const SCENE: &str = r#"blank(); add("tin", "cylinder"); camera().orbit(0, 10); brush("red").color("red").width(22); pen("red");"#;

impl Rig {
    fn drag(&self, from: [u32; 2], to: [u32; 2]) {
        let to = format!("mousemove --window WINDOW {} {}", to[0], to[1]);
        self.xdotool(&format!(
            "mousemove --window WINDOW {} {} mousedown 1 {to} mouseup 1",
            from[0], from[1]
        ));
    }

    /// Waits until the middle column is red at these rows, and not at the others of 100, 120 and 140.
    fn wait_for_red(&self, rows: &[usize]) {
        let is_right = |pixels: Vec<[u8; 3]>| {
            [100, 120, 140].iter().all(|row| (pixels[row * 320 + 160] == [255, 0, 0]) == rows.contains(row))
        };
        self.wait_until(&format!("red at {rows:?}"), || is_right(self.pixels()));
    }
}

#[test]
fn draw_undo_erase_keep_and_reopen() {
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
    rig.wait_for_text(r#"sketch("tone 1") on "tin" in "red": strokes 1"#);
    rig.xdotool("key ctrl+s");
    rig.wait_for_text("kept the sketches in tin.sketches.ron");
    rig.enter(":screenshot live");
    rig.wait_for_text("saved live.png");
    rig.enter(":quit");
    rig.assert_ends_cleanly(0);
    rig.inkloop(&["render", "tin.rhai", "--size", "320x240", "--out", "again.png"]).ok();
    let [live, again] =
        ["live.png", "again.png"].map(|name| image::open(rig.path(name)).unwrap().into_rgba8());
    assert!(crate::seeing::looks_the_same(&live, &again));
}
