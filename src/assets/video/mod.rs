//! Pictures that move: films and GIFs, numbered sequences of pictures, and cameras.

pub mod camera;
mod decoder;
mod film_file;
mod player;
mod sequence;

use std::path::Path;
use std::sync::Arc;

use super::cache::FileStamps;
use super::file_stamp::FileStamp;
use super::import;
use crate::base::diagnostic::Result;
use crate::engine::drawing::media::{MovingPicture, PictureUse};

const FILM_EXTENSIONS: [&str; 10] = [
    "mp4", "m4v", "mov", "mkv", "webm", "avi", "gif", "ogv", "mpg", "ts",
];
/// Larger frames are shrunk to this many pixels.
const LARGEST_SIDE: u32 = 1920;

fn largest_side(purpose: PictureUse) -> u32 {
    purpose.largest_side().min(LARGEST_SIDE)
}

fn is_film(path: &Path) -> bool {
    FILM_EXTENSIONS.contains(&import::extension(path).as_str())
}

/// Whether `path` names a film or a numbered sequence. A picture may have a `#` in its own name.
pub fn is_video(path: &Path) -> bool {
    let has_number = path
        .file_name()
        .is_some_and(|name| name.to_string_lossy().contains('#'));
    is_film(path) || (has_number && !path.exists())
}

/// Opens a film or a numbered sequence, and reads its first frame. `stamps` gets the files that it is made of.
pub fn open(
    path: &Path,
    purpose: PictureUse,
    stamps: &mut FileStamps,
) -> Result<Arc<dyn MovingPicture>> {
    let side = largest_side(purpose);
    let player = if is_film(path) {
        stamps.insert(path.into(), FileStamp::of(path));
        film_file::open(path, side).and_then(|clip| player::start(clip, purpose))
    } else {
        sequence::open(path, side, stamps).and_then(|clip| player::start(clip, purpose))
    };
    player.map_err(|error| error.or_in_file(path))
}
