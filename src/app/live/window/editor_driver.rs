//! The main thread's side of the sketch editor.

use crate::app::live::Channels;
use crate::app::live::sketch_editor::{Canvas, SketchEditor, Tool};
use crate::app::protocol::messages::WorkerMessage;

/// The owner of the sketch editor. It publishes each change for the render loop to draw.
pub struct EditorDriver<'a> {
    editor: SketchEditor,
    channels: &'a Channels,
}

impl<'a> EditorDriver<'a> {
    pub fn new(channels: &'a Channels) -> Self {
        Self {
            editor: SketchEditor::default(),
            channels,
        }
    }

    pub fn is_navigating(&self) -> bool {
        self.editor.tool == Tool::Navigate
    }

    /// Changes the editor, given the picture that the user sees.
    pub fn update<R>(&mut self, change: impl FnOnce(&mut SketchEditor, &Canvas) -> R) -> R {
        let result = self
            .channels
            .canvas
            .read(|canvas| change(&mut self.editor, canvas));
        self.channels.editor.publish(&self.editor);
        result
    }

    /// Like [`Self::update`], and sends the worker the message that `change` returns. The editor
    /// is published first, so the render loop never has the worker's answer without it.
    pub fn update_and_send(
        &mut self,
        change: impl FnOnce(&mut SketchEditor, &Canvas) -> Option<WorkerMessage>,
    ) {
        if let Some(message) = self.update(change) {
            self.channels.send_to_worker(message);
        }
    }
}
