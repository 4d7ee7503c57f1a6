//! `inkloop finish`: encodes the frames that an interrupted recording left behind.

use std::path::PathBuf;

use clap::Args;

use super::{CliError, print};
use crate::base::diagnostic::printable;
use crate::export::film::{FrameSpool, held_frames};

#[derive(Args)]
pub struct FinishArgs {
    /// The folder that the recording left, such as gig.mp4.frames
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl FinishArgs {
    pub fn run(self) -> Result<(), CliError> {
        let (spool, stored) = FrameSpool::for_interrupted_recording(&self.folder)?;
        let last_stored = stored[stored.len() - 1];
        let frames = held_frames(&stored, last_stored + 1);
        spool.finish(&frames, None, &|| ())?;
        let path = spool.film.path.display();
        print(&printable(&format!(
            "saved {path}: {} frames",
            frames.len()
        )))
    }
}
