//! Reads a numbered sequence of pictures as a film.

use std::path::{Path, PathBuf};

use image::RgbaImage;

use super::player::{FrameReader, OpenedFilm};
use crate::assets::cache::FileStamps;
use crate::assets::file_stamp::FileStamp;
use crate::assets::import::sequence::{FRAMES_PER_SECOND, find_frame_files};
use crate::assets::import::{ImportContext, read_picture};
use crate::base::diagnostic::Result;

struct SequenceReader {
    files: Vec<PathBuf>,
    largest_side: u32,
}

pub fn open(pattern: &Path, largest_side: u32, stamps: &mut FileStamps) -> Result<OpenedFilm> {
    let mut context = ImportContext::default();
    let files = find_frame_files(pattern, &mut context)?;
    stamps.append(&mut context.dependencies);
    stamps.extend(files.iter().map(|file| (file.clone(), FileStamp::of(file))));
    Ok(OpenedFilm {
        starts: (0..files.len())
            .map(|index| index as f64 / FRAMES_PER_SECOND)
            .collect(),
        seconds: files.len() as f64 / FRAMES_PER_SECOND,
        warning: context.warnings.pop(),
        reader: Box::new(SequenceReader {
            files,
            largest_side,
        }),
    })
}

impl FrameReader for SequenceReader {
    fn read(&mut self, index: usize) -> Result<RgbaImage> {
        read_picture(&self.files[index], self.largest_side)
    }
}
