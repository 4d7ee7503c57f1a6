//! A checksum of all that decides what a frame looks like. Frames carry it, so that `--resume` can
//! tell a finished frame from a stale one.

use serde_json::json;

use super::flags::RenderArgs;
use crate::assets::checksum::{self, Checksums};
use crate::assets::files::Texts;
use crate::base::raw_text;

impl RenderArgs {
    /// The run's fingerprint. `texts` are the scripts, scenes, sketches and shaders that were read,
    /// and `files` are all the other inputs.
    ///
    /// The range of frames and the outputs' names are left out, because the parts of a split film
    /// must agree. Only an offline fit depends on where the film ends.
    pub(super) fn fingerprint(&self, texts: &Texts, files: &Checksums) -> String {
        let names: Vec<String> = self
            .sources
            .files
            .iter()
            .map(|path| raw_text::from_path(path))
            .collect();
        let description = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "names": names,
            "texts": texts,
            "files": files,
            "code": self.sources.code,
            "split": self.split,
            "size": self.size(),
            "fps": self.fps(),
            "resamples": self.resamples(),
            "supersample": self.supersample,
            "transparent": self.transparent,
            "lines_only": self.lines_only,
            "plot": self.plot().map(|plot| (plot.paper, plot.margin)),
            "size_mm": self.print.size_mm(self.size()),
            "mattes": self.has_layers().then_some(&self.matte),
            "solved_to": self.solves().then(|| (self.frames().end, self.loops)),
            "solution": self.solution.as_deref().map(checksum::of_file),
        });
        checksum::of_bytes(description.to_string().as_bytes())
    }
}
