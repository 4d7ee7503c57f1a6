//! The commands that need nothing of the session. `send` runs them without the worker, which may
//! be busy.

use crossbeam_channel::Sender;

use super::Channels;
use crate::app::protocol::commands::CommandKind;
use crate::app::protocol::messages::{RenderMessage, ReplyTo, WindowMessage};
use crate::app::protocol::{Reply, actions, commands, status_line};
use crate::base::diagnostic::Result;

/// Runs a command if it is one of these, and sees that `reply_to` gets the reply. Returns `false`
/// if the command is the worker's.
pub fn run(
    kind: CommandKind,
    argument: &str,
    channels: &Channels,
    reply_to: Option<&Sender<Reply>>,
) -> bool {
    try_to_run(kind, argument, channels, reply_to.cloned()).unwrap_or_else(|error| {
        channels.reply(Reply::error(&error), reply_to.cloned());
        true
    })
}

fn try_to_run(
    kind: CommandKind,
    argument: &str,
    channels: &Channels,
    reply_to: ReplyTo,
) -> Result<bool> {
    let send = |message| channels.send_to_render_loop(message);
    match kind {
        // These are acknowledged at once.
        CommandKind::Pause => {
            send(RenderMessage::TogglePause);
            channels.reply(Reply::default(), reply_to);
        }
        CommandKind::View => {
            send(RenderMessage::ResetView);
            channels.reply(Reply::default(), reply_to);
        }
        CommandKind::StageAction(kind) => {
            send(RenderMessage::Stage(actions::parse_stage_action(
                kind, argument,
            )?));
            channels.reply(Reply::default(), reply_to);
        }
        CommandKind::Inspect => {
            channels.status.set_panel(actions::parse_panel(argument)?);
            channels.reply(Reply::default(), reply_to);
        }
        CommandKind::Lock => {
            let line = if channels.status.toggle_lock() {
                "the window is locked; :lock again unlocks it"
            } else {
                "the window is unlocked"
            };
            channels.request_redraw();
            channels.reply(Reply::line(line), reply_to);
        }
        CommandKind::Status => {
            let reply = Reply::line(channels.status.read(status_line::full_report));
            // Whoever asks from outside may do so often, and the console has the status line
            // already.
            match reply_to {
                Some(sender) => _ = sender.send(reply),
                None => channels.reply(reply, None),
            }
        }

        // These are answered by the thread that carries them out.
        CommandKind::Recentre => send(RenderMessage::Recentre(reply_to)),
        CommandKind::Screenshot => send(RenderMessage::Screenshot(
            commands::picture(argument)?,
            reply_to,
        )),
        CommandKind::Record => send(RenderMessage::Record(commands::film(argument)?, reply_to)),
        CommandKind::Stream => send(RenderMessage::Stream(argument.into(), reply_to)),
        CommandKind::InspectAction(kind) => {
            let action = actions::parse_inspect_action(kind, argument)?;
            send(RenderMessage::Inspect(action, reply_to));
        }
        CommandKind::Monitors => {
            if !channels.send_to_windows(WindowMessage::ListMonitors(reply_to.clone())) {
                channels.reply(Reply::line("there is no display"), reply_to);
            }
        }
        _ => return Ok(false),
    }
    Ok(true)
}
