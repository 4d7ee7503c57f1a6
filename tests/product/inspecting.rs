//! The inspectors, by keys in the real console and the real window.

use crate::rig::Rig;

const SCENE: &str = r#"blank(); add("teacup").spin(20, 20, 0).silhouette("pen"); brush("pen").width(12).dash(0.6);
coherence().cover("majority");
camera().orbit(time * 30, 15);"#;

fn started() -> Rig {
    started_with(SCENE)
}

fn started_with(scene: &str) -> Rig {
    let rig = Rig::new();
    rig.save_by_rename("cup.rhai", scene);
    rig.start(&[], &["cup.rhai"]);
    rig.wait_for_background([255; 3]);
    rig
}

#[test]
fn a_pop_is_found_explained_and_replayed_with_another_setting() {
    // The frames fall at other times in each run. On the knot, trims cause most pops wherever they fall.
    let rig = started_with(&SCENE.replace(r#""teacup").spin(20, 20, 0)"#, r#""knot")"#));
    rig.enter(":step 400");
    rig.wait_for_text("paused");
    rig.key("F3");
    rig.wait_for_text("slide, px");
    rig.wait_until("a trim", || {
        rig.inkloop(&["send", ":pop"]).ok().contains("a trim")
    });
    [
        "silhouette of \"knot\" in \"pen\"",
        "T(s)",
        "eq. 4.8",
        "px popped by",
        "cover(\"majority\")     cup.rhai:2",
    ]
    .into_iter()
    .for_each(|text| rig.wait_for_text(text));
    let at_pop = rig.clock();
    rig.key("F5");
    rig.wait_until("a step back", || rig.clock() < at_pop);
    rig.key("F7");
    rig.wait_until("a step on", || rig.clock() == at_pop);
    rig.key("F4");
    rig.wait_for_text("type to search");
    ["coher cover", "Left", "Left", "Escape"]
        .into_iter()
        .for_each(|key| rig.key(key));
    rig.wait_for_text("coherence().cover(\"trimmed\")");
    rig.wait_until("the prompt", || !rig.screen().contains("type to search"));
    rig.key("F9");
    rig.wait_for_text("now:");
    let screen = rig.screen();
    let pops: Vec<f64> = screen
        .split("px, pops ")
        .skip(1)
        .map(|rest| rest.split('%').next().unwrap().parse().unwrap())
        .collect();
    assert!(pops[1] < pops[0] && rig.clock() == at_pop, "{screen}");
    rig.key("F8");
    rig.wait_until("an answer", || {
        rig.screen().contains("T(s)") || rig.screen().contains("nothing popped")
    });
    rig.enter(":step x");
    rig.wait_for_text("is not a number from -600 to 600");
}

#[test]
fn a_replay_never_compares_against_a_setting_that_was_undone() {
    let rig = started();
    rig.send(":step 150");
    let figures_after = |codes: &[&str]| {
        for code in codes {
            rig.send(code);
        }
        rig.key("C-l");
        // Keys are handled in order, so the last report is gone once this text shows.
        rig.type_text("cleared");
        rig.wait_for_text("cleared");
        rig.key("C-c");
        rig.key("F9");
        rig.wait_for_text("now:");
        let screen = rig.screen();
        ["before:", "now:"].map(|word| {
            screen
                .lines()
                .find_map(|line| line.split_once(word))
                .unwrap()
                .1
                .trim()
                .to_owned()
        })
    };
    figures_after(&[]);
    let [original, shorter] = figures_after(&["brush(\"pen\").period(40)"]);
    assert_ne!(original, shorter);
    let [before, healed] = figures_after(&[":undo", "coherence().cover(\"trimmed\").heal(8)"]);
    assert_eq!(before, original);
    assert_eq!(
        figures_after(&["coherence().bend(2)"])[0],
        healed,
        "a change that stays is compared against"
    );
}

#[test]
fn the_line_inspector_shows_each_weight_as_set_and_as_used() {
    let rig = started();
    for code in ["coherence().bend(3)", ":speed 4", ":pick"] {
        rig.send(code);
    }
    rig.wait_until("the weight as it was set", || {
        let screen = rig.screen();
        let mut rows = screen.lines().filter_map(|line| line.split_once(" bend "));
        let is_explained = screen.contains("used: scaled to this");
        is_explained && rows.any(|(_, row)| matches!(Vec::from_iter(row.split_whitespace())[..], ["3.000", used, ..] if used != "3.000"))
    });
}

#[test]
fn the_window_switches_overlays_picks_a_line_splits_and_records() {
    let rig = started();
    rig.enter(":step");
    rig.wait_for_text("paused");
    let ink = rig
        .pixels()
        .iter()
        .rposition(|pixel| *pixel == [0; 3])
        .unwrap();
    rig.xdotool(&format!(
        "windowfocus --sync WINDOW key i mousemove --window WINDOW {} {} click 1",
        ink % 320,
        ink / 320
    ));
    rig.wait_for_text("silhouette of \"teacup\"");
    rig.xdotool("key 1");
    rig.wait_for_background([0; 3]);
    rig.enter(":undo");
    rig.wait_for_background([255; 3]);
    rig.xdotool("key minus key n");
    rig.wait_for_text("×0.5");
    rig.enter(r#":split background("blue")"#);
    rig.wait_until("two halves", || {
        rig.pixels()[239 * 320..][159..161] == [[255; 3], [0, 0, 255]]
    });
    rig.enter(r#"background("lime")"#);
    rig.wait_until("a new left half", || {
        rig.pixels()[239 * 320..][159..161] == [[0, 255, 0], [0, 0, 255]]
    });
    rig.enter(":record a b.gif");
    rig.wait_for_text("● recording");
    assert!(
        rig.inkloop(&["send", ":record"])
            .ok()
            .contains("saved a b.gif")
    );
    let recorded = image::open(rig.path("a b.gif")).unwrap().into_rgb8();
    assert!(
        recorded.dimensions() == (320, 240)
            && recorded[(0, 0)][1] > 240
            && recorded[(319, 0)][2] > 240
    );
    assert_eq!(rig.inkloop(&["send", ":record a b.gif"]).status, 1);
    rig.enter(":record last");
    rig.wait_for_text("● recording");
    rig.enter(":quit");
    rig.assert_ends_cleanly(0);
    assert!(rig.path("last.mp4").exists());
}
