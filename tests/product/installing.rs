//! Completions, the man page and `doctor`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::rig::Rig;
use crate::{INKLOOP, Ran, inkloop, run};

/// So long that a busy machine is never taken for a broken one.
const NO_HURRY: &str = "600";

/// Presses Tab at the end of the words that it is given.
const TAB: &str = r#"source ./inkloop.bash
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
read -ra registered < <(complete -p inkloop)
"${registered[-2]}" inkloop "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[*]}""#;

#[test]
fn bash_completes_commands_flags_and_values() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("inkloop.bash"),
        inkloop(folder.path(), &["completions", "bash"]).ok(),
    )
    .unwrap();
    for (typed, offered) in [
        ("inkloop doc", "doctor"),
        ("inkloop --shad", "--shaders"),
        ("inkloop render --offl", "--offline"),
        ("inkloop completions z", "zsh"),
        ("inkloop try-", ""),
        ("inkloop prob", ""),
    ] {
        let mut bash = Command::new("bash");
        bash.args(["-c", TAB, "bash"])
            .args(typed.split(' '))
            .current_dir(folder.path());
        assert_eq!(run(&mut bash).ok().trim(), offered, "{typed}");
    }
}

#[test]
fn other_shells_have_completions_and_an_unknown_one_is_wrong_usage() {
    let folder = tempfile::tempdir().unwrap();
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        let script = inkloop(folder.path(), &["completions", shell]).ok();
        assert!(
            script.contains("offline") && !script.contains("try-shaders"),
            "{shell}"
        );
    }
    // These are edits to clap_complete's script, which a new version of it might not take.
    let zsh = inkloop(folder.path(), &["completions", "zsh"]).ok();
    assert!(zsh.contains("{_inkloop_commands; _files}") && zsh.contains("(*.*) _inkloop"));
    let unknown = inkloop(folder.path(), &["completions", "csh"]);
    assert!(
        unknown.status == 2 && unknown.err.contains("bash"),
        "{}",
        unknown.err
    );
}

#[test]
fn the_man_page_has_every_command_with_its_flags() {
    let folder = tempfile::tempdir().unwrap();
    let page = inkloop(folder.path(), &["man"]).ok().replace("\\-", "-");
    let help = inkloop(folder.path(), &["-h"]).ok();
    let rows = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let commands: Vec<&str> = rows
        .map_while(|row| row.split_whitespace().next())
        .filter(|&name| name != "help")
        .collect();
    let subsections: Vec<(&str, &str)> = page
        .split("\n.SS ")
        .skip(1)
        .map(|text| text.split_once('\n').unwrap())
        .collect();
    assert!(page.contains("\\fBinkloop new\\fR <DIR>"));
    assert!(page.contains("\n.TH INKLOOP 1 ") && commands.contains(&"render"));
    assert_eq!(
        subsections
            .iter()
            .map(|(name, _)| *name)
            .collect::<Vec<_>>(),
        commands
    );
    for (name, text) in subsections {
        let help = inkloop(folder.path(), &[name, "-h"]).ok();
        let flags = help.lines().filter_map(|row| row.split_whitespace().next());
        for flag in flags.filter(|word| word.starts_with("--")) {
            assert!(text.contains(&format!("\\fB{flag}\\fR")), "{name} {flag}");
        }
    }
}

/// With no adapter, display or ALSA device, and only the programs in `folder`.
fn doctor_on_a_bare_machine(folder: &Path, timeout: &str) -> Ran {
    fs::write(folder.join("alsa.conf"), "").unwrap();
    run(Command::new(INKLOOP)
        .args(["doctor", "--timeout", timeout])
        .env("WGPU_BACKEND", "noop")
        .env("ALSA_CONFIG_PATH", folder.join("alsa.conf"))
        .env("PATH", folder)
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY"))
}

/// All that a report says about one part, on one line.
fn about(part: &str, report: &str) -> String {
    let mut lines = report.lines().skip_while(|line| !line.starts_with(part));
    let first = lines
        .next()
        .unwrap_or_else(|| panic!("{part} is not in:\n{report}"));
    let all = [&first[part.len()..]]
        .into_iter()
        .chain(lines.take_while(|line| line.starts_with(' ')));
    all.flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn doctor_has_a_remedy_for_all_that_a_bare_machine_lacks() {
    let folder = tempfile::tempdir().unwrap();
    let ran = doctor_on_a_bare_machine(folder.path(), NO_HURRY);
    for (part, cause, remedy) in [
        (
            "graphics",
            "no adapter was found with WGPU_BACKEND=noop",
            "mesa-vulkan-drivers",
        ),
        ("display", "there is no display", "libxkbcommon-x11-0"),
        ("sound in", "", "pipewire-alsa"),
        ("sound out", "", "pipewire-alsa"),
        ("MIDI", "", "snd-seq"),
        ("ffmpeg", "it is not on the PATH", "apt-get install ffmpeg"),
    ] {
        let said = about(part, &ran.out);
        assert!(
            said.starts_with(&format!("missing {cause}")) && said.contains(remedy),
            "{said}"
        );
    }
    // None of ALSA's complaints gets through.
    assert_eq!(
        (ran.status, ran.err.as_str()),
        (1, "error: no pictures can be drawn without graphics\n")
    );
}

#[test]
fn doctor_tells_of_a_program_that_is_poor_fails_or_hangs() {
    for (script, timeout, expected) in [
        (
            "echo ffmpeg version 7.1 Copyright; echo ' V..... mpeg4 MPEG-4'",
            NO_HURRY,
            "ok version 7.1 An MP4 gets the first of these encoders that works: mpeg4",
        ),
        (
            "echo ffmpeg version 7.1 Copyright",
            NO_HURRY,
            "missing it has no encoder for MP4",
        ),
        (
            "echo first >&2; echo last >&2; exit 3",
            NO_HURRY,
            "missing it failed (exit status: 3): last",
        ),
        ("kill -KILL $$", NO_HURRY, "missing it failed (signal: 9"),
        (
            "exec /bin/sleep 3600",
            "1",
            "missing it did not answer within 1 s",
        ),
    ] {
        let folder = tempfile::tempdir().unwrap();
        // Written by this process, it could still be open in another test's fork, and then cannot be run.
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" > ffmpeg && chmod +x ffmpeg"#;
        run(Command::new("sh")
            .args(["-c", write, "sh", script])
            .current_dir(folder.path()))
        .ok();
        let said = about(
            "ffmpeg",
            &doctor_on_a_bare_machine(folder.path(), timeout).out,
        );
        assert!(said.starts_with(expected), "{said}");
    }
}

#[test]
fn doctor_finds_what_is_there_and_succeeds_without_midi() {
    let rig = Rig::new();
    fs::write(rig.path("alsa.conf"), "pcm.default { type null }").unwrap();
    let alsa = format!("ALSA_CONFIG_PATH={}", rig.path("alsa.conf").display());
    rig.start_with(
        &[&alsa, "sh", "-c", r#"exec "$@" > report"#, "sh"],
        &["doctor", "--timeout", NO_HURRY],
    );
    rig.wait_until("the end", || {
        fs::read_to_string(rig.path("status")).is_ok_and(|it| it.ends_with('\n'))
    });
    let [status, report] =
        ["status", "report"].map(|name| fs::read_to_string(rig.path(name)).unwrap());
    assert_eq!(status, "0\n", "{report}");
    for (part, verdict, detail) in [
        ("graphics", "ok", "Vulkan"),
        ("display", "ok", "800x600"),
        ("sound in", "ok", " Hz"),
        ("sound out", "ok", " Hz"),
        ("MIDI", "missing", "snd-seq"),
        ("ffmpeg", "ok", "version "),
    ] {
        let said = about(part, &report);
        assert!(
            said.starts_with(verdict) && said.contains(detail),
            "{part}: {said}"
        );
    }
}
