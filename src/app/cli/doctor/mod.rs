//! `inkloop doctor`: reports which of the machine's subsystems work, and how to get the rest.
//!
//! A broken driver may crash or never answer, and ALSA prints pages of complaints. So each
//! subsystem is probed in a child process, which prints its result as JSON.

mod child;
mod probes;
mod window;

use std::process::Command;
use std::time::Duration;

use anyhow::Context;
use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::{CliError, print};
use crate::base::diagnostic::printable;
use crate::base::platform::remedies;

/// The hidden command that probes one subsystem.
pub const PROBE_COMMAND: &str = "probe";

#[derive(Args)]
pub struct DoctorArgs {
    /// How long to wait for each check
    #[arg(long, value_name = "SECONDS", default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
}

/// Something outside the program that it can use.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Subsystem {
    Graphics,
    Display,
    SoundIn,
    SoundOut,
    Midi,
    Ffmpeg,
}

/// What a probe found.
#[derive(Serialize, Deserialize)]
enum ProbeResult {
    /// The subsystem works. The text describes it.
    Works(String),
    /// The subsystem cannot be used. The text is the cause.
    Missing(String),
}

impl From<anyhow::Result<String>> for ProbeResult {
    fn from(result: anyhow::Result<String>) -> Self {
        match result {
            Ok(details) => Self::Works(details),
            Err(error) => Self::Missing(format!("{error:#}")),
        }
    }
}

impl Subsystem {
    fn title(self) -> &'static str {
        match self {
            Self::Graphics => "graphics",
            Self::Display => "display",
            Self::SoundIn => "sound in",
            Self::SoundOut => "sound out",
            Self::Midi => "MIDI",
            Self::Ffmpeg => "ffmpeg",
        }
    }

    /// What the user loses without this subsystem.
    fn consequence(self) -> &'static str {
        match self {
            Self::Graphics => "Only SVG, traces and lines in the terminal can be made.",
            Self::Display => {
                "There will be no window, but `inkloop render` needs none and still works."
            }
            Self::SoundIn => "A script must name another input, or a sound file.",
            Self::SoundOut => "Sound files drive the picture, but are silent.",
            Self::Midi => "MIDI controls, notes and clock will not come in.",
            Self::Ffmpeg => "Films can be GIF or PNG files, but not MP4.",
        }
    }

    /// How to get this subsystem on this operating system.
    fn remedy(self) -> &'static str {
        match self {
            Self::Graphics => remedies::GRAPHICS,
            Self::Display => remedies::DISPLAY,
            Self::SoundIn | Self::SoundOut => remedies::SOUND,
            Self::Midi => remedies::MIDI,
            Self::Ffmpeg => remedies::FFMPEG,
        }
    }

    /// Probes this subsystem in a child process. An error means that the child gave no result.
    fn probe_in_child(self, timeout: Duration) -> anyhow::Result<ProbeResult> {
        // ffmpeg runs as a child process anyway.
        if self == Self::Ffmpeg {
            return Ok(probes::ffmpeg(timeout).into());
        }
        let name = self.to_possible_value().context("this check has no name")?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args([PROBE_COMMAND, name.get_name()]);
        let output = child::output_within(&mut command, timeout)?;
        // A driver may have printed to standard output too.
        output
            .lines()
            .find_map(|line| serde_json::from_str(line).ok())
            .context("the check ended without a result")
    }

    /// The child's side of [`Self::probe_in_child`]. Call it on the main thread, which a window
    /// needs.
    pub fn run_probe(self) -> Result<(), CliError> {
        // The parent takes the last line of standard error for the cause of a crash.
        std::panic::set_hook(Box::new(|panic| {
            eprintln!("{}", panic.payload_as_str().unwrap_or("a panic"))
        }));
        let result = ProbeResult::from(match self {
            Self::Graphics => probes::graphics(),
            Self::Display => window::probe(),
            Self::SoundIn => probes::sound_in(),
            Self::SoundOut => probes::sound_out(),
            Self::Midi => probes::midi(),
            Self::Ffmpeg => probes::ffmpeg(Duration::MAX),
        });
        print(&format!("\n{}", serde_json::json!(result)))
    }

    /// This subsystem's entry in the report, in three columns: title, verdict and details.
    fn report(self, result: &ProbeResult) -> String {
        const TITLE_WIDTH: usize = 11;
        const VERDICT_WIDTH: usize = 9;
        let (verdict, details) = match result {
            ProbeResult::Works(details) => ("ok", details.clone()),
            ProbeResult::Missing(cause) => {
                let details = format!("{cause}\n{}\n{}", self.consequence(), self.remedy());
                ("missing", details)
            }
        };
        let lines: Vec<String> = details.lines().map(printable).collect();
        let indent = " ".repeat(TITLE_WIDTH + VERDICT_WIDTH);
        let details = lines.join(&format!("\n{indent}"));
        let title = self.title();
        format!("{title:TITLE_WIDTH$}{verdict:VERDICT_WIDTH$}{details}")
    }
}

impl DoctorArgs {
    /// Prints the report. Only missing graphics is a failure, because a machine that just renders
    /// needs none of the rest.
    pub fn run(self) -> Result<(), CliError> {
        use std::env::consts::{ARCH, OS};
        let version = env!("CARGO_PKG_VERSION");
        print(&format!("inkloop {version} on {OS}, {ARCH}\n"))?;
        let timeout = Duration::from_secs(self.timeout);
        let mut can_draw = true;
        for &subsystem in Subsystem::value_variants() {
            let result = subsystem
                .probe_in_child(timeout)
                .unwrap_or_else(|error| Err(error).into());
            if subsystem == Subsystem::Graphics {
                can_draw = matches!(result, ProbeResult::Works(_));
            }
            print(&subsystem.report(&result))?;
        }
        if !can_draw {
            return Err(anyhow::anyhow!("no pictures can be drawn without graphics").into());
        }
        Ok(())
    }
}
