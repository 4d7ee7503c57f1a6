//! How a live run ended, read from its journal.
//!
//! `restore` must bring back every input after a kill or a power cut, but not the one that took the
//! program down. So a run notes its health in the journal. A command is blamed if the run crashed, or
//! died in the middle of a stalled frame, before that command's show had played for long.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::reader::TakeReader;
use super::{CommandRecord, TakeLine};
use crate::assets::files::{Disk, FileSystem, Texts};
use crate::base::diagnostic::Result;
use crate::base::raw_text;
use crate::script::MAX_SOURCE_BYTES;
use crate::session::SessionCommand;

/// What a journal notes about the run itself. Takes hold none of these.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunEvent {
    /// The worker has begun to evaluate this input.
    Evaluating(String),
    /// It has finished that, whatever the result.
    Evaluated,
    /// The show that the first N commands made is about to be drawn, on stage or in the preview.
    Drawing(usize),
    /// That show has played for long enough to be trusted.
    Settled,
    /// A frame is overdue.
    Stalled,
    /// Frames are coming again.
    Moving,
    /// The program has panicked or aborted.
    Crashed,
    /// The program has ended in an orderly way.
    Ended,
    /// A message about an input that the session does not have, for `restore` to show.
    LeftOut(String),
    /// A preview began after the first N commands, or has ended.
    Preview(Option<usize>),
    /// The ports that now listen beyond loopback, with the user's consent.
    Network(NetworkPorts),
    /// The sound file has played up to this second.
    SoundAt(f64),
}

/// A choice among the two ports that can listen on the network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NetworkPorts {
    pub osc: bool,
    pub tracking: bool,
}

/// What `restore` needs to know beside a journal's commands.
#[derive(Default)]
pub struct Postmortem {
    /// The command that is blamed for the end of the run, and must not be performed again.
    pub culprit: Option<Culprit>,
    /// A message for each input that does not come back.
    pub left_out: Vec<String>,
    /// How many commands made the show on stage, if later ones were only in the preview.
    pub preview_from: Option<usize>,
    /// The ports that listened on the network, with the user's consent.
    pub network: NetworkPorts,
    /// How far the sound file had played.
    pub sound_seconds: Option<f64>,
}

/// The command that took the program down.
#[derive(Clone)]
pub struct Culprit {
    /// Its place among the commands, from 0.
    number: usize,
    command: SessionCommand,
    /// If the command is a reload: the new texts of the files that were saved.
    saved: Texts,
    /// Whether later commands may undo it.
    has_followers: bool,
}

impl Postmortem {
    /// Reads through `journal` once.
    pub fn of(journal: &Path) -> Result<Self> {
        let (mut reader, _) = TakeReader::open(journal)?;
        let mut postmortem = Self::default();
        let mut records = Vec::new();
        let mut evaluating = None;
        // The number of commands that made the show which has not yet played for long.
        let mut unproven_show = None;
        let mut is_stalled = false;
        let mut has_crashed = false;
        let mut has_ended = false;
        while let Some(line) = reader.next_line()? {
            match line {
                TakeLine::Command(record) => {
                    evaluating = None;
                    records.push(record);
                }
                TakeLine::Run(RunEvent::Evaluating(code)) => evaluating = Some(code),
                TakeLine::Run(RunEvent::Evaluated) => evaluating = None,
                TakeLine::Run(RunEvent::Drawing(commands)) => unproven_show = Some(commands),
                TakeLine::Run(RunEvent::Settled) => unproven_show = None,
                TakeLine::Run(RunEvent::Stalled) => is_stalled = true,
                TakeLine::Run(RunEvent::Moving) => is_stalled = false,
                TakeLine::Run(RunEvent::Crashed) => has_crashed = true,
                TakeLine::Run(RunEvent::Ended) => has_ended = true,
                TakeLine::Run(RunEvent::LeftOut(message)) => postmortem.left_out.push(message),
                TakeLine::Run(RunEvent::Preview(commands)) => postmortem.preview_from = commands,
                TakeLine::Run(RunEvent::Network(ports)) => postmortem.network = ports,
                TakeLine::Run(RunEvent::SoundAt(seconds)) => {
                    postmortem.sound_seconds = Some(seconds)
                }
                _ => {}
            }
        }
        // A crash in the middle of an evaluation is that input's, and not the last frame's.
        let drawing_failed = !has_ended && (is_stalled || (has_crashed && evaluating.is_none()));
        if drawing_failed && let Some(commands) = unproven_show {
            postmortem.culprit = Culprit::among(&records, commands);
        }
        if let Some(culprit) = &postmortem.culprit {
            postmortem.left_out.push(culprit.message());
        }
        if let Some(code) = evaluating {
            postmortem.left_out.push(format!(
                "This input was still running when the program ended, and is left out:\n{code}"
            ));
        }
        Ok(postmortem)
    }
}

impl Culprit {
    /// The last of the first `commands` records that changed the picture, unless nothing can be left out for it.
    fn among(records: &[CommandRecord], commands: usize) -> Option<Self> {
        let changes_picture = |record: &CommandRecord| match record.command {
            _ if !record.changed => false,
            SessionCommand::Approve | SessionCommand::EmptyStep => false,
            SessionCommand::Load => record.new_texts().next().is_some() || record.assets.is_some(),
            _ => true,
        };
        let number = records[..commands.min(records.len())]
            .iter()
            .rposition(changes_picture)?;
        let record = &records[number];
        let saved: Texts = record.new_texts().collect();
        // There is no show before the first load, and no earlier version of a model to go back to.
        if matches!(record.command, SessionCommand::Load) && (number == 0 || saved.is_empty()) {
            return None;
        }
        let has_followers = records[number + 1..].iter().any(changes_picture);
        Some(Self {
            number,
            command: record.command.clone(),
            saved,
            has_followers,
        })
    }

    /// Makes `record` do nothing, if its `number` is that of the culprit.
    pub(super) fn leave_out(&self, number: usize, record: &mut CommandRecord) {
        if number != self.number {
            return;
        }
        let is_step = record.command.is_undo_step();
        record.command = SessionCommand::EmptyStep;
        record.changed = is_step && self.has_followers;
    }

    /// Whether the culprit is a save that is still on the disk, so that reading the files would bring it back.
    pub fn is_still_saved(&self) -> bool {
        let is_on_disk = |(name, text): (&String, &String)| {
            Disk.read_source(&raw_text::to_path(name), MAX_SOURCE_BYTES)
                .is_ok_and(|source| source.text == *text)
        };
        matches!(self.command, SessionCommand::Load) && self.saved.iter().all(is_on_disk)
    }

    fn message(&self) -> String {
        let what = match &self.command {
            SessionCommand::Input(code) | SessionCommand::Block { code, .. } => {
                return format!(
                    "The program crashed while drawing this input, so it is left out:\n{code}"
                );
            }
            SessionCommand::Load => {
                let names: Vec<&str> = self.saved.keys().map(String::as_str).collect();
                format!("the last save of {}", names.join(", "))
            }
            SessionCommand::Sketch(_) => "the last change to a sketch".into(),
            _ => "the last command".into(),
        };
        format!("The program crashed while drawing {what}, so it is left out.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The messages for a journal of a load, the inputs `a` and `b`, and then these events.
    fn left_out(events: Vec<RunEvent>) -> String {
        let header =
            r#"{"inkloop_take":2,"folder":"","inputs":{"files":[],"code":[]},"shaders":null}"#;
        let commands = [
            SessionCommand::Load,
            SessionCommand::Input("a".into()),
            SessionCommand::Input("b".into()),
        ]
        .map(|command| {
            TakeLine::Command(CommandRecord {
                command,
                time: 0.0,
                changed: true,
                worked: true,
                files: Default::default(),
                assets: None,
            })
        });
        let lines = commands
            .into_iter()
            .chain(events.into_iter().map(TakeLine::Run));
        let text: String = lines.map(|line| line.text().unwrap()).collect();
        let journal = crate::testing::write(".take", format!("{header}\n{text}"));
        let messages = Postmortem::of(journal.path()).unwrap().left_out;
        messages
            .iter()
            .filter_map(|message| message.lines().nth(1))
            .collect()
    }

    #[test]
    fn an_input_is_blamed_only_for_a_crash_or_a_stall_soon_after_it_was_drawn() {
        use RunEvent::*;
        assert_eq!(left_out(vec![Drawing(3), Crashed]), "b");
        assert_eq!(
            left_out(vec![Drawing(3), Stalled]),
            "b",
            "as when the system kills it for its memory"
        );
        assert_eq!(
            left_out(vec![Drawing(2), Stalled]),
            "a",
            "b came during the stall"
        );
        assert_eq!(
            left_out(vec![Drawing(3), Evaluating("c".into()), Crashed]),
            "c"
        );
        for innocent in [
            vec![Drawing(3)],
            vec![Drawing(3), Stalled, Moving],
            vec![Drawing(3), Stalled, Ended],
            vec![Drawing(3), Settled, Crashed],
            vec![Drawing(1), Crashed],
            vec![Evaluating("c".into()), Evaluated],
        ] {
            let described = format!("{innocent:?}");
            assert_eq!(left_out(innocent), "", "{described}");
        }
    }
}
