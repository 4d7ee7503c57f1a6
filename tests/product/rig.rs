//! A private X server and tmux server, with the real binary running in them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    ClientMessageEvent, ConnectionExt, EventMask, ImageFormat, MapState,
};
use x11rb::rust_connection::RustConnection;

use crate::{INKLOOP, Ran, inkloop, run};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// Runs the program, and notes its process, its status and the terminal's modes before and after.
const WRAPPER: &str = r#"trap : INT; stty -g > before; sh -c 'echo $$ > pid; exec "$@"' sh "$@"; status=$?; stty -g > after; echo $status > status; exec cat"#;

pub struct Rig {
    folder: TempDir,
    xvfb: Child,
    /// A window manager, a compositor or a terminal.
    helpers: Vec<Child>,
    display: String,
    x11: RustConnection,
}

impl Rig {
    pub fn new() -> Self {
        let mut command = Command::new("Xvfb");
        command
            .args([
                "-displayfd",
                "1",
                "-screen",
                "0",
                "800x600x24",
                "-nolisten",
                "tcp",
                "-noreset",
            ])
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut xvfb = command.spawn().expect("Xvfb; ./dev test installs it");
        let display = format!(
            ":{}",
            BufReader::new(xvfb.stdout.take().unwrap())
                .lines()
                .next()
                .unwrap()
                .unwrap()
        );
        Self {
            folder: tempfile::tempdir().unwrap(),
            x11: x11rb::connect(Some(&display)).unwrap().0,
            helpers: Vec::new(),
            xvfb,
            display,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn command(&self, program: &str) -> Command {
        let (mut command, folder): (_, &Path) = (Command::new(program), self.folder.path());
        command
            .current_dir(folder)
            .envs([("XDG_RUNTIME_DIR", folder), ("XDG_STATE_HOME", folder)]);
        command
            .env("DISPLAY", &self.display)
            .env("LANG", "C.UTF-8")
            .env_remove("WAYLAND_DISPLAY")
            .env_remove("TMUX");
        command
    }

    fn tmux(&self, arguments: &[&str]) -> Ran {
        run(self
            .command("tmux")
            .args(["-u", "-f", "/dev/null", "-S", "tmux.sock"])
            .args(arguments))
    }

    /// `environment` holds words like `NAME=value`.
    /// A busy machine must not lower the quality under a test.
    pub fn start(&self, environment: &[&str], arguments: &[&str]) {
        self.start_with(
            environment,
            &[&["--size", "320x240", "--min-fps", "0"], arguments].concat(),
        );
    }

    pub fn start_with(&self, environment: &[&str], arguments: &[&str]) {
        self.start_program(INKLOOP, environment, arguments);
    }

    /// Runs `program` in a terminal of 80 by 24 cells.
    pub fn start_program(&self, program: &str, environment: &[&str], arguments: &[&str]) {
        // An earlier run's status would pass for the end of this one.
        _ = fs::remove_file(self.path("status"));
        let session = [
            "new-session",
            "-d",
            "-x",
            "80",
            "-y",
            "24",
            "sh",
            "-c",
            WRAPPER,
            "sh",
            "env",
        ];
        self.tmux(&[&session, environment, &[program], arguments].concat())
            .ok();
    }

    /// Waits until the last run has ended, and starts another in a new terminal.
    pub fn reopen(&self, arguments: &[&str]) {
        self.wait_until("the end", || self.path("status").exists());
        self.close_terminal();
        self.wait_until("no window", || self.windows().is_empty());
        self.start_with(&[], arguments);
    }

    /// Runs another program on the display for as long as the rig lasts.
    pub fn start_helper(&mut self, program: &str, arguments: &[&str]) {
        let started = self
            .command(program)
            .args(arguments)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        self.helpers.push(
            started.unwrap_or_else(|error| panic!("{program}: {error}; ./dev test installs it")),
        );
    }

    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"]).out
    }

    pub fn key(&self, name: &str) {
        self.tmux(&["send-keys", name]).ok();
    }

    pub fn type_text(&self, text: &str) {
        self.tmux(&["send-keys", "-l", text]).ok();
    }

    pub fn enter(&self, line: &str) {
        self.type_text(line);
        self.key("Enter");
    }

    pub fn inkloop(&self, arguments: &[&str]) -> Ran {
        inkloop(self.folder.path(), arguments)
    }

    pub fn clock(&self) -> f64 {
        self.inkloop(&["send", "time"]).ok().trim().parse().unwrap()
    }

    pub fn save_by_rename(&self, name: &str, text: &str) {
        fs::write(self.path("saving"), text)
            .and_then(|()| fs::rename(self.path("saving"), self.path(name)))
            .unwrap();
    }

    pub fn wait_until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        let start = Instant::now();
        while !holds() {
            assert!(
                start.elapsed() < PATIENCE,
                "never saw {what}; the console shows:\n{}",
                self.screen()
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn wait_for_text(&self, text: &str) {
        self.wait_until(text, || self.screen().contains(text));
    }

    /// Those that are shown, from the oldest on.
    pub fn windows(&self) -> Vec<u32> {
        let mut children = self
            .x11
            .query_tree(self.x11.setup().roots[0].root)
            .unwrap()
            .reply()
            .unwrap()
            .children;
        children.retain(|&window| {
            self.x11
                .get_window_attributes(window)
                .unwrap()
                .reply()
                .is_ok_and(|it| it.map_state == MapState::VIEWABLE)
        });
        children.sort();
        children
    }

    pub fn window(&self) -> u32 {
        self.wait_until("a window", || !self.windows().is_empty());
        self.windows()[0]
    }

    /// What the window shows, row by row.
    pub fn pixels(&self) -> Vec<[u8; 3]> {
        self.pixels_of(self.window())
    }

    pub fn pixels_of(&self, window: u32) -> Vec<[u8; 3]> {
        let size = self.x11.get_geometry(window).unwrap().reply().unwrap();
        let image = self
            .x11
            .get_image(
                ImageFormat::Z_PIXMAP,
                window,
                0,
                0,
                size.width,
                size.height,
                !0,
            )
            .unwrap()
            .reply()
            .unwrap();
        image
            .data
            .chunks_exact(4)
            .map(|pixel| [pixel[2], pixel[1], pixel[0]])
            .collect()
    }

    pub fn wait_for_background(&self, color: [u8; 3]) {
        self.wait_until(&format!("a page of {color:?}"), || {
            self.pixels().last() == Some(&color)
        });
    }

    /// Waits for three more pictures, all of which must be on this background.
    pub fn assert_moving_on(&self, color: [u8; 3]) {
        for _ in 0..3 {
            let before = self.pixels();
            assert_eq!(before[0], color);
            self.wait_until("motion", || self.pixels() != before);
        }
    }

    /// Runs xdotool's `words`, in which `WINDOW` stands for ours.
    pub fn xdotool(&self, words: &str) {
        self.xdotool_on_display(&words.replace("WINDOW", &self.window().to_string()));
    }

    /// Runs xdotool's `words`, and returns what it prints.
    pub fn xdotool_on_display(&self, words: &str) -> String {
        run(self
            .command("timeout")
            .args(["60", "xdotool"])
            .args(words.split(' ')))
        .ok()
        .trim()
        .into()
    }

    /// As a window manager does when the close button is clicked.
    pub fn close_window(&self) {
        let [protocols, delete] = ["WM_PROTOCOLS", "WM_DELETE_WINDOW"].map(|name| {
            self.x11
                .intern_atom(false, name.as_bytes())
                .unwrap()
                .reply()
                .unwrap()
                .atom
        });
        let message = ClientMessageEvent::new(32, self.window(), protocols, [delete, 0, 0, 0, 0]);
        self.x11
            .send_event(false, message.window, EventMask::NO_EVENT, message)
            .unwrap()
            .check()
            .unwrap();
    }

    pub fn signal_display(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.xvfb), signal).unwrap();
    }

    pub fn pid(&self) -> i32 {
        fs::read_to_string(self.path("pid"))
            .unwrap()
            .trim()
            .parse()
            .unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_raw(self.pid()).unwrap(), signal).unwrap();
    }

    pub fn terminate(&self) {
        self.signal(Signal::TERM);
    }

    pub fn close_terminal(&self) {
        self.tmux(&["kill-server"]).ok();
        self.wait_until("no terminal", || self.tmux(&["has-session"]).status != 0);
    }

    pub fn paste(&self, text: &str) {
        fs::write(self.path("pasted"), text).unwrap();
        self.tmux(&["load-buffer", "pasted", ";", "paste-buffer", "-p"])
            .ok();
    }

    pub fn send(&self, code: &str) -> String {
        self.inkloop(&["send", code]).ok().trim().into()
    }

    pub fn frames(&self) -> u64 {
        self.send(":status")
            .lines()
            .next()
            .unwrap()
            .rsplit(' ')
            .next()
            .unwrap()
            .parse()
            .unwrap()
    }

    /// Or for fewer, if the picture comes to rest.
    pub fn wait_for_frames(&self, count: u64) {
        let end = self.frames() + count;
        self.wait_until("more frames", || {
            self.frames() >= end || self.send(":status").contains("at rest")
        });
    }

    /// Waits for the program to end with `status`, and checks that the terminal is as it was.
    pub fn assert_gives_terminal_back(&self, status: i32) {
        let read = |name: &str| fs::read_to_string(self.path(name)).unwrap_or_default();
        self.wait_until("the end", || read("status").ends_with('\n'));
        assert_eq!(
            read("status").trim(),
            status.to_string(),
            "{}",
            self.screen()
        );
        assert_eq!(read("after"), read("before"));
        self.wait_until("the normal screen and a cursor", || {
            self.tmux(&["display", "-p", "#{alternate_on} #{cursor_flag}"])
                .ok()
                == "0 1\n"
        });
        // With bracketed paste left on, the terminal would echo its marks around this.
        self.tmux(&["set-buffer", "pasted", ";", "paste-buffer", "-p"])
            .ok();
        self.wait_for_text("pasted");
        assert!(!self.screen().contains("200~"));
    }

    /// Like [`Self::assert_gives_terminal_back`], and checks that no socket is left.
    pub fn assert_ends_cleanly(&self, status: i32) {
        self.assert_gives_terminal_back(status);
        assert_eq!(
            fs::read_dir(self.path("inkloop"))
                .unwrap()
                .flatten()
                .filter(|entry| entry.path().extension() == Some("sock".as_ref()))
                .count(),
            0
        );
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
        for helper in self.helpers.iter_mut().rev() {
            _ = kill_process(Pid::from_child(helper), Signal::TERM);
            _ = helper.wait();
        }
        // Asked and not killed, so that it removes its lock file. A test may have frozen it.
        _ = kill_process(Pid::from_child(&self.xvfb), Signal::TERM);
        _ = kill_process(Pid::from_child(&self.xvfb), Signal::CONT);
        _ = self.xvfb.wait();
    }
}
