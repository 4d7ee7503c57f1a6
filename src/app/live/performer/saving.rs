//! Screenshots and recordings of the live picture.

use std::path::PathBuf;

use crossbeam_channel::Sender;

use super::{RenderLoop, drawings};
use crate::app::live::recorder::Recorder;
use crate::app::protocol::Reply;
use crate::assets::output_paths;
use crate::export;

impl RenderLoop<'_> {
    pub(super) fn screenshot(&mut self, path: Option<PathBuf>) -> Reply {
        let (path, dressed) = (
            path.unwrap_or_else(|| output_paths::unused_name("inkloop", "png")),
            self.dressed(),
        );
        let picture = self.output.picture(
            &drawings(&self.transport, &dressed),
            self.output.picture_size(self.hub),
            0,
        );
        match picture.and_then(|picture| export::save_screenshot(&picture, &path)) {
            Ok(()) => Reply::line(format!("saved {}", path.display())),
            Err(error) => Reply::failure(&error),
        }
    }

    pub(super) fn toggle_recording(
        &mut self,
        path: Option<PathBuf>,
        waiting: Option<Sender<Reply>>,
    ) {
        match (&self.recorder, &path) {
            (Some(_), Some(_)) => {
                return self.hub.reply(
                    Reply::failure(&anyhow::anyhow!(
                        "a recording is running; :record alone ends it"
                    )),
                    waiting,
                );
            }
            (Some(_), None) => return self.stop_recording(waiting),
            _ => {}
        }
        let path = path.unwrap_or_else(|| output_paths::unused_name("inkloop", "mp4"));
        let (size, dressed) = (self.output.picture_size(self.hub), self.dressed());
        // A first picture shows whether there can be any.
        let first = self.output.picture(
            &drawings(&self.transport, &dressed),
            size.map(|side| side.next_multiple_of(2)),
            0,
        );
        let started = first.and_then(|first| Recorder::start(&path, first, self.hub));
        let reply = started.as_ref().map_or_else(Reply::failure, |_| {
            Reply::line(format!(
                "recording {}; :record again ends it",
                path.display()
            ))
        });
        self.recorder = started.ok();
        self.hub.reply(reply, waiting);
    }

    pub(super) fn stop_recording(&mut self, waiting: Option<Sender<Reply>>) {
        if let Some(recorder) = self.recorder.take() {
            recorder.stop(waiting);
        }
    }
}
