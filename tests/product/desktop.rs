//! The window on real desktops: under a window manager, on Wayland, and on other graphics drivers.

use std::fs;
use std::io::Write;
use std::os::unix::net::UnixStream;

use crate::rig::Rig;
use crate::stage::{BLUE, LIME, RED, STYLE, free_port, oscsend, rig_with};
use crate::{INKLOOP, run};

const GREETINGS_EXAMPLE: &str = "brush().width(8)";

/// Types into whichever window has the keyboard.
fn type_line(rig: &Rig, line: &str) {
    run(rig.command("xdotool").args(["type", "--delay", "20", line])).ok();
    rig.xdotool_on_display("key Return");
}

fn assert_typing_did_no_harm(rig: &Rig) {
    rig.wait_until("the typed input", || {
        rig.send("brush()").contains("width(8)")
    });
    assert!(!rig.send(":status").contains("BLACKOUT") && !rig.path("inkloop.png").exists());
}

/// A rig whose console is in an xterm under openbox, with these `settings` of openbox.
fn under_openbox(settings: &str) -> (Rig, String) {
    let mut rig = Rig::new();
    rig.save_by_rename("set.rhai", STYLE);
    rig.save_by_rename(
        "rc.xml",
        &format!("<openbox_config xmlns=\"http://openbox.org/3.4/rc\">{settings}</openbox_config>"),
    );
    let signal_start = format!("touch {}", rig.path("managed").display());
    rig.start_helper(
        "openbox",
        &["--config-file", "rc.xml", "--startup", &signal_start],
    );
    rig.wait_until("openbox", || rig.path("managed").exists());
    rig.start(
        &[
            "sh",
            "-c",
            "while [ ! -e go ]; do sleep 0.05; done; exec \"$@\"",
            "sh",
        ],
        &["set.rhai"],
    );
    rig.start_helper(
        "xterm",
        &[
            "-title",
            "terminal",
            "-geometry",
            "80x25",
            "-e",
            "tmux",
            "-S",
            "tmux.sock",
            "attach",
        ],
    );
    let terminal = rig.xdotool_on_display("search --sync --onlyvisible --name ^terminal$");
    rig.xdotool_on_display(&format!("windowactivate --sync {terminal}"));
    fs::write(rig.path("go"), "").unwrap();
    rig.xdotool_on_display("search --sync --onlyvisible --name ^inkloop$");
    rig.wait_for_frames(5);
    (rig, terminal)
}

#[test]
fn under_openbox_the_prompt_keeps_or_regains_the_keyboard() {
    // The second window manager focuses every new window, whatever that asks for.
    for settings in [
        "",
        "<applications><application class=\"*\"><focus>yes</focus></application></applications>",
    ] {
        let (rig, terminal) = under_openbox(settings);
        let wait_for_terminal = || {
            rig.wait_until("the terminal's focus", || {
                rig.xdotool_on_display("getactivewindow") == terminal
            })
        };
        wait_for_terminal();
        type_line(&rig, GREETINGS_EXAMPLE);
        assert_typing_did_no_harm(&rig);

        type_line(&rig, ":preview");
        rig.xdotool_on_display("search --sync --onlyvisible --name second.window");
        rig.wait_for_frames(30);
        wait_for_terminal();

        rig.xdotool_on_display("search --name ^inkloop$ windowactivate --sync");
        rig.xdotool_on_display("key b");
        rig.wait_for_text("BLACKOUT");
    }
}

/// A rig whose window is on Weston, which itself fills the X display.
fn under_weston(code: &str) -> Rig {
    let mut rig = Rig::new();
    rig.save_by_rename("set.rhai", &format!("{STYLE}{code}"));
    rig.save_by_rename(
        "weston.ini",
        "[shell]\npanel-position=none\nbackground-color=0xff404040\nstartup-animation=none\n",
    );
    let config = format!("--config={}", rig.path("weston.ini").display());
    let flags = [
        "--backend=x11-backend.so",
        "--use-pixman",
        "--socket=wayland",
        "--width=800",
        "--height=600",
        &config,
    ];
    rig.start_helper("weston", &flags);
    rig.wait_until("Weston", || rig.path("wayland").exists());
    rig.xdotool("windowfocus --sync WINDOW");
    rig.start(&["WAYLAND_DISPLAY=wayland", "DISPLAY="], &["set.rhai"]);
    rig.wait_until("the picture", || top_right_of(&rig, RED).is_some());
    rig
}

/// The top right corner of what Weston shows in this colour.
fn top_right_of(rig: &Rig, color: [u8; 3]) -> Option<[usize; 2]> {
    let pixels = rig.pixels();
    let (y, row) = pixels
        .chunks(800)
        .enumerate()
        .find(|(_, row)| row.contains(&color))?;
    Some([row.iter().rposition(|pixel| *pixel == color)?, y])
}

fn click(rig: &Rig, [x, y]: [usize; 2]) {
    // Weston's pointer sometimes starts in another place than X's, and then keeps that offset. Both
    // stop at the screen's edges, so a visit to two opposite corners brings them together.
    rig.xdotool("mousemove 799 599 sleep 0.1 mousemove 0 0 sleep 0.1");
    rig.xdotool(&format!(
        "mousemove --window WINDOW {x} {y} sleep 0.2 click 1"
    ));
}

#[test]
fn on_wayland_typing_goes_to_the_prompt_until_the_window_is_clicked() {
    let rig = under_weston("");
    type_line(&rig, GREETINGS_EXAMPLE);
    assert_typing_did_no_harm(&rig);
    let [x, y] = top_right_of(&rig, RED).unwrap();
    click(&rig, [x - 100, y + 100]);
    rig.xdotool("key b");
    rig.wait_for_text("BLACKOUT");
    rig.send(":pause");
    rig.wait_for_text("at rest");
}

#[test]
fn on_wayland_a_minimized_window_stops_nothing_else() {
    let port = free_port();
    let rig = under_weston(&format!(
        "stage().port({port}); background(steps([\"red\", \"lime\"], osc(\"/a\")));"
    ));
    let minimize = |color: [u8; 3]| {
        rig.wait_until("the window to go", || {
            // The title bar's third button from the right.
            let corner = top_right_of(&rig, color).inspect(|[x, y]| click(&rig, [x - 90, y - 18]));
            corner.is_none()
        });
    };
    rig.send(":preview");
    rig.send("background(\"blue\")");
    rig.wait_until("the preview", || top_right_of(&rig, BLUE).is_some());
    minimize(BLUE);
    rig.wait_for_frames(20);
    oscsend(port, &["/a", "i", "1"]);
    rig.wait_until("the audience's window to follow OSC", || {
        top_right_of(&rig, LIME).is_some()
    });

    minimize(LIME);
    rig.wait_for_frames(20);
    oscsend(port, &["/a", "i", "7"]);
    rig.wait_until("OSC with no window to be seen", || {
        rig.send("osc(\"/a\")") == "7.0"
    });
    rig.send(":quit");
    rig.assert_ends_cleanly(0);
}

#[test]
fn a_slow_send_blocks_no_other() {
    let rig = rig_with("", &[]);
    // This client has not finished its request, so it would be served first.
    let mut slow = UnixStream::connect(rig.path("inkloop/set.sock")).unwrap();
    slow.write_all(b"background(").unwrap();
    assert_eq!(rig.send("6 * 7"), "42");
    slow.write_all(b"\"lime\")")
        .and_then(|()| slow.shutdown(std::net::Shutdown::Write))
        .unwrap();
    rig.wait_for_background(LIME);

    // Each of these keeps the worker busy until its limit of steps.
    std::thread::scope(|scope| {
        let runaways: Vec<_> = (0..24)
            .map(|_| scope.spawn(|| rig.inkloop(&["send", "loop { brush(\"a\").width(2) }"])))
            .collect();
        rig.wait_for_text("runs for too long");
        rig.send(":blackout");
        rig.send(":status");
        let waiting = runaways
            .iter()
            .filter(|runaway| !runaway.is_finished())
            .count();
        assert!(waiting > 8, "only {waiting} were still waiting");
    });
}

#[test]
fn the_validation_layers_report_nothing() {
    let layers = [
        "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation",
        "VK_LOADER_DEBUG=layer",
    ];
    let complaints = |text: &str| {
        Vec::from_iter(
            text.lines()
                .filter(|line| line.contains("Validation ") || line.contains("VUID-")),
        )
        .join("\n")
    };
    let looks = [
        "",
        "screen(\"dome\")",
        "stereo(\"anaglyph\")",
        "screen(\"concave\"); stereo(\"rows\"); effects().trail(1)",
    ];
    let rig = Rig::new();
    for code in looks {
        let mut command = rig.command("env");
        let ran = run(command.args(layers).args([
            INKLOOP, "render", "--size", "160x120", "--frames", "2", "--out", "#.png", "-e", code,
        ]));
        assert!(
            ran.err
                .contains("Insert instance layer \"VK_LAYER_KHRONOS_validation\""),
            "{}",
            ran.err
        );
        assert_eq!(
            (ran.status, complaints(&format!("{}{}", ran.err, ran.out))),
            (0, String::new()),
            "{code}"
        );
    }
    rig.start(
        &[layers[0], "sh", "-c", "exec \"$@\" > said 2>&1", "sh"],
        &[],
    );
    rig.window();
    for code in looks.into_iter().chain([":preview", ":go"]) {
        rig.send(code);
        rig.wait_for_frames(4);
    }
    rig.send(":quit");
    rig.assert_ends_cleanly(0);
    assert_eq!(
        complaints(&fs::read_to_string(rig.path("said")).unwrap()),
        ""
    );
}
