//! The worker's side of `:split`: the show for the right half of the picture.

use std::sync::Arc;

use crate::app::protocol::messages::SplitView;
use crate::engine::pipeline::Show;
use crate::session::{Document, Errors};

/// The look that the current one is compared with.
pub struct Split {
    show: Arc<Show>,
    /// The code that it has on top of the current settings. With none, it keeps the settings that
    /// it began with.
    code: Option<String>,
}

impl Split {
    /// A right half that stays as `show` is.
    pub fn frozen(show: Arc<Show>) -> Self {
        Self { show, code: None }
    }

    /// A right half that follows the session, with `code` on top.
    pub fn with_code(code: &str, document: &mut Document, time: f64) -> Result<Self, Errors> {
        Ok(Self {
            show: document.preview(code, time)?,
            code: Some(code.into()),
        })
    }

    /// Runs the code on the session's new settings. If that fails, the right half stays as it was.
    pub fn update(&mut self, document: &mut Document, time: f64) -> Result<(), Errors> {
        if let Some(code) = &self.code {
            self.show = document.preview(code, time)?;
        }
        Ok(())
    }

    pub fn view(&self) -> SplitView {
        SplitView {
            show: self.show.clone(),
            caption: self.code.as_deref().unwrap_or("as it was").into(),
        }
    }
}
