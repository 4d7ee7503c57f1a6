//! `inkloop finish`.

use std::path::PathBuf;

use clap::Args;

use super::{Failure, print};
use crate::base::diagnostic::printable;
use crate::export::film::{Spool, held_frames};

#[derive(Args)]
pub struct Finish {
    /// The folder that the recording left, such as gig.mp4.frames
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Finish {
    pub fn run(self) -> Result<(), Failure> {
        let (spool, stored) = Spool::of_cut_off_recording(&self.folder)?;
        let frames = held_frames(&stored, stored[stored.len() - 1] + 1);
        spool.finish(&frames, None, &|| ())?;
        print(&printable(&format!(
            "saved {}: {} frames",
            spool.film.path.display(),
            frames.len()
        )))
    }
}
