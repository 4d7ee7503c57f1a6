//! `inkloop doctor`.
//!
//! A broken driver may crash or never answer, and ALSA prints pages of complaints. So each part is
//! examined by a process of its own.

mod child;
mod probes;
mod window;

use std::process::Command;
use std::time::Duration;

use anyhow::Context;
use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::{Failure, print};
use crate::base::diagnostic::printable;
use crate::base::platform::remedies;

/// The hidden command that examines one part.
pub const PROBE_COMMAND: &str = "probe";

#[derive(Args)]
pub struct Doctor {
    /// How long each part may take to answer
    #[arg(long, value_name = "SECONDS", default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    Graphics,
    Display,
    SoundIn,
    SoundOut,
    Midi,
    Ffmpeg,
}

#[derive(Serialize, Deserialize)]
enum Finding {
    Works(String),
    /// With the cause.
    Missing(String),
}

impl From<anyhow::Result<String>> for Finding {
    fn from(result: anyhow::Result<String>) -> Self {
        result.map_or_else(|error| Self::Missing(format!("{error:#}")), Self::Works)
    }
}

impl Part {
    /// Its title, what it means to be without it, and how to get it.
    fn texts(self) -> [&'static str; 3] {
        match self {
            Self::Graphics => [
                "graphics",
                "Only SVG, traces and lines in the terminal can be made.",
                remedies::GRAPHICS,
            ],
            Self::Display => [
                "display",
                "There will be no window. `render` needs none.",
                remedies::DISPLAY,
            ],
            Self::SoundIn => [
                "sound in",
                "A script must name another input, or a sound file.",
                remedies::SOUND,
            ],
            Self::SoundOut => [
                "sound out",
                "Sound files drive the picture, but are silent.",
                remedies::SOUND,
            ],
            Self::Midi => [
                "MIDI",
                "MIDI controls, notes and clock will not come in.",
                remedies::MIDI,
            ],
            Self::Ffmpeg => [
                "ffmpeg",
                "Films can be GIF or PNG files, but not MP4.",
                remedies::FFMPEG,
            ],
        }
    }

    fn examine(self, timeout: Duration) -> anyhow::Result<Finding> {
        // It is a process of its own already.
        if self == Self::Ffmpeg {
            return Ok(probes::ffmpeg(timeout).into());
        }
        let name = self.to_possible_value().context("the part has no name")?;
        let mut probe = Command::new(std::env::current_exe()?);
        let said = child::output(probe.args([PROBE_COMMAND, name.get_name()]), timeout)?;
        // A driver may have printed there too.
        said.lines()
            .find_map(|line| serde_json::from_str(line).ok())
            .context("it gave no answer")
    }

    /// The other process. Call it on the main thread, which a window needs.
    pub fn probe(self) -> Result<(), Failure> {
        // The last line of standard error is taken for the cause of a crash.
        std::panic::set_hook(Box::new(|panic| {
            eprintln!("{}", panic.payload_as_str().unwrap_or("a panic"))
        }));
        let finding = Finding::from(match self {
            Self::Graphics => probes::graphics(),
            Self::Display => window::probe(),
            Self::SoundIn => probes::sound_in(),
            Self::SoundOut => probes::sound_out(),
            Self::Midi => probes::midi(),
            Self::Ffmpeg => probes::ffmpeg(Duration::MAX),
        });
        print(&format!("\n{}", serde_json::json!(finding)))
    }

    fn report(self, finding: &Finding) -> String {
        let [title, loss, remedy] = self.texts();
        let (verdict, text) = match finding {
            Finding::Works(details) => ("ok", details.clone()),
            Finding::Missing(cause) => ("missing", format!("{cause}\n{loss}\n{remedy}")),
        };
        let lines: Vec<String> = text.lines().map(printable).collect();
        format!(
            "{title:11}{verdict:9}{}",
            lines.join(&format!("\n{:20}", ""))
        )
    }
}

impl Doctor {
    /// It fails only without graphics. A machine that just renders needs none of the rest.
    pub fn run(self) -> Result<(), Failure> {
        use std::env::consts::{ARCH, OS};
        print(&format!(
            "inkloop {} on {OS}, {ARCH}\n",
            env!("CARGO_PKG_VERSION")
        ))?;
        let mut can_draw = true;
        for &part in Part::value_variants() {
            let finding = part
                .examine(Duration::from_secs(self.timeout))
                .unwrap_or_else(|error| Err(error).into());
            can_draw &= part != Part::Graphics || matches!(finding, Finding::Works(_));
            print(&part.report(&finding))?;
        }
        if can_draw {
            Ok(())
        } else {
            Err(anyhow::anyhow!("no pictures can be drawn without graphics").into())
        }
    }
}
