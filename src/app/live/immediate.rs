//! The commands that need nothing of the session. `send` runs them without the worker, which may be busy.

use crossbeam_channel::Sender;

use super::messages::WindowOrder;
use super::{Channels, RenderMessage, Reply, probes};
use crate::app::protocol::commands::{self, Action};
use crate::base::diagnostic::Result;

/// Runs a command if it is one of these, and sees that whoever is `waiting` gets the reply.
/// Returns `false` if the command is the worker's.
pub fn run(
    action: Action,
    argument: &str,
    hub: &Channels,
    waiting: Option<&Sender<Reply>>,
) -> bool {
    try_to_run(action, argument, hub, waiting).unwrap_or_else(|error| {
        hub.reply(Reply::error(&error), waiting.cloned());
        true
    })
}

fn try_to_run(
    action: Action,
    argument: &str,
    hub: &Channels,
    waiting: Option<&Sender<Reply>>,
) -> Result<bool> {
    let answer = |reply: Reply| hub.reply(reply, waiting.cloned());
    let cue_and_answer = |cue: RenderMessage| {
        hub.cue(cue);
        answer(Reply::default());
    };
    match action {
        Action::Pause => cue_and_answer(RenderMessage::TogglePause),
        Action::View => cue_and_answer(RenderMessage::ResetView),
        Action::Gesture(kind) => {
            cue_and_answer(RenderMessage::Gesture(probes::gesture(kind, argument)?))
        }
        Action::Recentre => hub.cue(RenderMessage::Recentre(waiting.cloned())),
        Action::Screenshot => hub.cue(RenderMessage::Screenshot(
            commands::picture(argument)?,
            waiting.cloned(),
        )),
        Action::Record => hub.cue(RenderMessage::Record(
            commands::film(argument)?,
            waiting.cloned(),
        )),
        Action::Probe(kind) => hub.cue(RenderMessage::Probe(
            probes::parse(kind, argument)?,
            waiting.cloned(),
        )),
        Action::Monitors => {
            if !hub.tell_windows(WindowOrder::ListMonitors(waiting.cloned())) {
                answer(Reply::line("there is no display"));
            }
        }
        Action::Inspect => {
            hub.board().panel = probes::panel(argument)?;
            answer(Reply::default());
        }
        Action::Status => {
            let reply = Reply::line(super::status_line::status(&hub.board()));
            // Whoever asks from outside may do so often, and the console has the status line already.
            match waiting {
                Some(waiting) => _ = waiting.send(reply),
                None => answer(reply),
            }
        }
        _ => return Ok(false),
    }
    Ok(true)
}
