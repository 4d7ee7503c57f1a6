//! Films. Their frames first go into a folder beside them, so that a run that is cut off loses none.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use image::RgbaImage;

use super::mp4::{self, Encoder};
use super::{
    FramePattern, OutputFile, OutputKind, cannot_write, check_replaceable, gif, make_folder_for,
    on_white, save_png,
};
use crate::assets::atomic_write;

/// The file that marks a folder of frames as ours. It is locked while a run uses the folder.
const JOB_FILE: &str = "inkloop-job.txt";
/// The first line of that file for a live recording, whose frames cannot be drawn again.
const RECORDING: &str = "a recording";
const FOLDER_EXTENSION: &str = "frames";

/// The file format of a film.
#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    Gif,
    Mp4,
}

impl Codec {
    /// The format that the extension of `path` names.
    pub fn of(path: &Path) -> Option<Self> {
        match crate::assets::import::extension(path).as_str() {
            "gif" => Some(Self::Gif),
            "mp4" => Some(Self::Mp4),
            _ => None,
        }
    }

    pub fn kind(self) -> OutputKind {
        match self {
            Self::Gif => OutputKind::Gif,
            Self::Mp4 => OutputKind::Mp4,
        }
    }

    /// The frames a second of a live recording.
    pub fn recording_fps(self) -> f64 {
        match self {
            Self::Gif => 25.0,
            Self::Mp4 => 30.0,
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

/// The name of a film, and what its frames are like.
pub struct FilmSpec {
    pub path: PathBuf,
    pub codec: Codec,
    pub size: [u32; 2],
    pub fps: f64,
}

/// The folder of PNG files from which one film will be made.
pub struct Spool {
    pub film: FilmSpec,
    pub folder: PathBuf,
    /// `None` for a GIF.
    encoder: Option<&'static Encoder>,
    job_file: File,
}

impl Spool {
    /// Opens the folder for a film that `render` draws. Frames of an earlier run stay, for `--resume` to judge.
    pub fn for_render(film: FilmSpec) -> anyhow::Result<Self> {
        let spool = Self::open(film)?;
        anyhow::ensure!(
            !spool.is_recording(),
            "{}: these are the frames of a recording that was cut off; `inkloop finish` makes their film",
            spool.folder.display()
        );
        Ok(spool)
    }

    /// Opens the folder for a live recording. Neither the film nor the folder may exist.
    pub fn for_recording(film: FilmSpec) -> anyhow::Result<Self> {
        for path in [
            &film.path,
            &film.path.with_added_extension(FOLDER_EXTENSION),
        ] {
            anyhow::ensure!(
                !path.exists(),
                "{}: this exists; choose another name",
                path.display()
            );
        }
        let mut spool = Self::open(film)?;
        writeln!(
            spool.job_file,
            "{RECORDING}\nIf it was cut off, run `inkloop finish` on this folder."
        )
        .with_context(|| cannot_write(&spool.folder))?;
        Ok(spool)
    }

    /// Opens the folder that a recording left. Also returns the numbers of the frames in it.
    pub fn of_cut_off_recording(folder: &Path) -> anyhow::Result<(Self, Vec<u64>)> {
        let not_a_recording = || {
            format!(
                "{}: this is not the folder of frames that a recording left",
                folder.display()
            )
        };
        let whole_path = folder.canonicalize().with_context(not_a_recording)?;
        let is_ours = crate::assets::import::extension(&whole_path) == FOLDER_EXTENSION
            && folder.join(JOB_FILE).is_file();
        anyhow::ensure!(is_ours, not_a_recording());
        let path = whole_path.with_extension("");
        let codec = Codec::of(&path).with_context(not_a_recording)?;
        let numbers = frames_in(folder).existing_numbers();
        let first = numbers
            .first()
            .with_context(|| format!("{}: it holds no frames", folder.display()))?;
        let first = frames_in(folder).frame(*first);
        let size = image::image_dimensions(&first)
            .with_context(|| format!("{}: cannot read it", first.display()))?;
        let spool = Self::open(FilmSpec {
            path,
            codec,
            size: size.into(),
            fps: codec.recording_fps(),
        })?;
        anyhow::ensure!(
            spool.is_recording(),
            "{}: `render` drew these frames; run that command again with --resume",
            folder.display()
        );
        Ok((spool, numbers))
    }

    fn open(film: FilmSpec) -> anyhow::Result<Self> {
        let path = &film.path;
        let encoder = match film.codec {
            Codec::Mp4 => {
                Some(Encoder::choose(film.size, film.fps).with_context(|| cannot_write(path))?)
            }
            Codec::Gif if gif::RATES.contains(&film.fps) => None,
            Codec::Gif => anyhow::bail!(
                "{}: a GIF can have 0.01 to 100 frames a second",
                path.display()
            ),
        };
        check_replaceable(path, film.codec.kind())?;
        let folder = path.with_added_extension(FOLDER_EXTENSION);
        let job_path = folder.join(JOB_FILE);
        let is_free = job_path.exists() || fs::read_dir(&folder).map_or(0, Iterator::count) == 0;
        anyhow::ensure!(
            is_free,
            "{}: the film's frames would go here, but it holds other files",
            folder.display()
        );
        make_folder_for(&job_path)?;
        let job_file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&job_path);
        let job_file = job_file.with_context(|| cannot_write(&job_path))?;
        // A file system that has no locks must not stop the film.
        let is_in_use = matches!(job_file.try_lock(), Err(TryLockError::WouldBlock));
        anyhow::ensure!(
            !is_in_use,
            "{}: another run is making this film; a run of # in --out gives each part its own",
            path.display()
        );
        Ok(Self {
            film,
            folder,
            encoder,
            job_file,
        })
    }

    /// Reads the job file, so it can be asked only once.
    fn is_recording(&self) -> bool {
        std::io::read_to_string(&self.job_file).is_ok_and(|job| job.starts_with(RECORDING))
    }

    /// The path of frame `number`.
    pub fn frame(&self, number: u64) -> PathBuf {
        frames_in(&self.folder).frame(number)
    }

    /// Stores frame `number`, with the `fingerprint` of what it was made from.
    pub fn add(
        &self,
        number: u64,
        picture: &RgbaImage,
        fingerprint: Option<&str>,
    ) -> anyhow::Result<()> {
        let path = self.frame(number);
        // The folder is ours, so whatever has this name is a stale frame.
        _ = fs::remove_file(&path);
        let needs_ground =
            self.film.codec == Codec::Mp4 && picture.pixels().any(|pixel| pixel[3] < u8::MAX);
        if needs_ground {
            save_png(&on_white(picture), &path, fingerprint)
        } else {
            save_png(picture, &path, fingerprint)
        }
    }

    /// Makes the film of the frames with these `numbers`, and removes the folder. If that fails, the frames stay.
    /// `sound` is a WAV file for an MP4, with the second at which the film starts in it.
    pub fn finish(
        &self,
        numbers: &[u64],
        sound: Option<(&Path, f64)>,
        on_frame: &dyn Fn(),
    ) -> anyhow::Result<()> {
        let FilmSpec {
            ref path,
            codec,
            size,
            fps,
        } = self.film;
        let frames: Vec<PathBuf> = numbers.iter().map(|&number| self.frame(number)).collect();
        let encode = || {
            atomic_write::remove_leftovers(path);
            let mut output = OutputFile::create(path, codec.kind())?;
            match self.encoder {
                Some(encoder) => {
                    encoder.encode(&frames, size, fps, sound, output.draft_path(), on_frame)?
                }
                None => gif::encode(&frames, size, fps, &mut output, on_frame)?,
            }
            output.finish()
        };
        encode().with_context(|| {
            format!(
                "{}; its frames are in {}",
                cannot_write(path),
                self.folder.display()
            )
        })?;
        self.clear();
        Ok(())
    }

    /// Removes the frames, their drafts and the folder. Other files stay, and the folder with them.
    pub fn clear(&self) {
        let frames = frames_in(&self.folder);
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if frames.number_in(&name).is_some() || atomic_write::is_draft(&name) {
                _ = fs::remove_file(entry.path());
            }
        }
        _ = fs::remove_file(self.folder.join(JOB_FILE));
        _ = fs::remove_dir(&self.folder);
    }
}

fn frames_in(folder: &Path) -> FramePattern {
    FramePattern::new(folder.join("########.png"))
}

/// The stored frame to show in each of `count` frames of a recording. A recording stores a frame only
/// when the window has a new one, so each lasts until the next. `stored` is in order, and not empty.
pub fn held_frames(stored: &[u64], count: u64) -> Vec<u64> {
    let latest_at = |frame: u64| {
        stored[stored
            .partition_point(|&number| number <= frame)
            .saturating_sub(1)]
    };
    (0..count).map(latest_at).collect()
}
