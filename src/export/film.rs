//! Films. Their frames first go into a folder beside them, so that a run that is cut off loses none.

use std::fs::{self, File, TryLockError};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use image::RgbaImage;

use super::{cannot_write, gif, make_folder_for, mp4, on_white, save_png};
use crate::draft;

/// The file in that folder which says what its frames are of.
const LABEL: &str = "inkloop-job.txt";
/// The job of a live recording, whose frames cannot be made again.
pub const RECORDING: &str = "a recording";

#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    Gif,
    Mp4,
}

impl Codec {
    pub fn of(path: &Path) -> Option<Self> {
        match crate::import::extension(path).as_str() {
            "gif" => Some(Self::Gif),
            "mp4" => Some(Self::Mp4),
            _ => None,
        }
    }

    /// Why some players will not show such a film well.
    pub fn caution(self, size: [u32; 2], fps: f64) -> Option<&'static str> {
        match self {
            Self::Gif if fps > 50.0 => {
                Some("most players slow down a GIF of over 50 frames a second; try --fps 50 or 25")
            }
            Self::Mp4 if !mp4::is_even(size) => {
                Some("many players refuse an MP4 with an odd width or height")
            }
            _ => None,
        }
    }
}

pub struct Spool {
    pub path: PathBuf,
    folder: PathBuf,
    codec: Codec,
    fps: f64,
    /// The label, which is locked against other runs.
    label: File,
}

impl Spool {
    /// `job` tells this film from others. The frames of an earlier run are only used if it `resumes`.
    pub fn open(path: &Path, codec: Codec, fps: f64, job: &str, resumes: bool) -> anyhow::Result<Self> {
        match codec {
            Codec::Gif => anyhow::ensure!(
                (gif::RATES).contains(&fps),
                "{}: a GIF can have 0.01 to 100 frames a second",
                path.display()
            ),
            Codec::Mp4 => mp4::check().with_context(|| cannot_write(path))?,
        }
        anyhow::ensure!(!path.is_dir(), "{}: it is a folder", cannot_write(path));
        let folder = path.with_added_extension("frames");
        let (shown, label_path) = (folder.display().to_string(), folder.join(LABEL));
        let is_free = label_path.exists() || fs::read_dir(&folder).map_or(0, Iterator::count) == 0;
        anyhow::ensure!(is_free, "{shown}: the film's frames would go here, but it holds other files");
        make_folder_for(&label_path)?;
        let label = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&label_path)
            .with_context(|| cannot_write(&label_path))?;
        // A file system that has no locks must not stop the film.
        let is_in_use = matches!(label.try_lock(), Err(TryLockError::WouldBlock));
        anyhow::ensure!(
            !is_in_use,
            "{}: another run is making this film; a run of # in --out gives each part its own",
            path.display()
        );
        let (earlier, mut spool) = (
            std::io::read_to_string(&label).unwrap_or_default(),
            Self { path: path.into(), folder, codec, fps, label },
        );
        anyhow::ensure!(
            earlier != RECORDING,
            "{shown}: these are the frames of a recording that was cut off; move them away first"
        );
        anyhow::ensure!(
            !resumes || earlier.is_empty() || earlier == job,
            "{shown}: these frames are of another command; repeat that one, or leave out --resume:\n{earlier}"
        );
        if !resumes {
            spool.remove_frames();
        }
        spool.relabel(job).with_context(|| cannot_write(&label_path))?;
        Ok(spool)
    }

    fn relabel(&mut self, job: &str) -> std::io::Result<()> {
        self.label.set_len(0)?;
        self.label.rewind()?;
        self.label.write_all(job.as_bytes())
    }

    pub fn frame(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{number:08}.png"))
    }

    pub fn add(&self, number: u64, picture: &RgbaImage) -> anyhow::Result<()> {
        let needs_ground = self.codec == Codec::Mp4 && picture.pixels().any(|pixel| pixel[3] < u8::MAX);
        save_png(needs_ground.then(|| on_white(picture)).as_ref().unwrap_or(picture), &self.frame(number))
    }

    /// Makes the film of these frames, of which there is at least one. They stay if that fails.
    /// An MP4 gets the WAV in `sound`, from so many seconds on.
    pub fn finish(
        self,
        numbers: &[u64],
        sound: Option<(&Path, f64)>,
        on_frame: &dyn Fn(),
    ) -> anyhow::Result<()> {
        let frames: Vec<PathBuf> = numbers.iter().map(|&number| self.frame(number)).collect();
        let encode = || {
            draft::remove_leftovers(&self.path);
            let (draft, size) = (draft::begin(&self.path)?, image::image_dimensions(&frames[0])?.into());
            match self.codec {
                Codec::Gif => gif::encode(&frames, size, self.fps, draft.as_file(), on_frame)?,
                Codec::Mp4 => mp4::encode(&frames, size, self.fps, sound, draft.path(), on_frame)?,
            }
            anyhow::Ok(draft::finish(draft, &self.path)?)
        };
        encode().with_context(|| {
            format!("{}; its frames are in {}", cannot_write(&self.path), self.folder.display())
        })?;
        self.clear();
        Ok(())
    }

    /// Removes what we put there. Anything that stays does no harm.
    pub fn clear(&self) {
        self.remove_frames();
        _ = fs::remove_file(self.folder.join(LABEL)).and_then(|()| fs::remove_dir(&self.folder));
    }

    fn remove_frames(&self) {
        let is_ours = |name: &str| {
            let stem = name.trim_start_matches('.').split_once(".png").map(|(stem, _)| stem);
            stem.is_some_and(|stem| stem.len() == 8 && stem.parse::<u64>().is_ok())
        };
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries
            .filter(|entry| is_ours(&entry.file_name().to_string_lossy()))
            .for_each(|entry| _ = fs::remove_file(entry.path()));
    }
}
