//! Films, which are encoded from a spool: a folder of PNG frames beside the output.
//!
//! The frames are written there first, so that an interrupted run loses none of them.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use image::RgbaImage;

use super::mp4::{self, Encoder};
use super::picture::flatten_on_white;
use super::{OutputFile, OutputKind, OutputPattern, check_replaceable, gif, save_png};
use crate::assets::atomic_write;
use crate::assets::output_paths::{cannot_write, make_folder_for};

/// The file that marks a folder as inkloop's spool. It is locked while a run uses the folder.
const JOB_FILE: &str = "inkloop-job.txt";
/// The first line of the job file for a live recording, whose frames cannot be drawn again.
const RECORDING_MARKER: &str = "a recording";
/// The extension that is added to a film's path to name its spool.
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

    /// The frame rate of a live recording.
    pub fn recording_fps(self) -> f64 {
        match self {
            Self::Gif => 25.0,
            Self::Mp4 => 30.0,
        }
    }

    /// A warning, if some players cannot show a film of this size and rate properly.
    pub fn player_warning(self, size: [u32; 2], fps: f64) -> Option<&'static str> {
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

/// The path, format, size in pixels and frame rate of a film.
pub struct FilmSpec {
    pub path: PathBuf,
    pub codec: Codec,
    pub size: [u32; 2],
    pub fps: f64,
}

/// The folder of PNG files from which one film will be made.
pub struct FrameSpool {
    pub film: FilmSpec,
    pub folder: PathBuf,
    /// `None` for a GIF.
    encoder: Option<&'static Encoder>,
    job_file: File,
}

impl FrameSpool {
    /// Opens the folder for a film that `render` draws. An earlier run's frames stay, for `--resume`.
    pub fn for_render(film: FilmSpec) -> anyhow::Result<Self> {
        let spool = Self::open(film)?;
        anyhow::ensure!(
            !spool.is_recording(),
            "{}: these are the frames of a recording that was cut off; run `inkloop finish` on this folder to make their film",
            spool.folder.display()
        );
        Ok(spool)
    }

    /// Opens the folder for a live recording. Neither the film nor the folder may exist.
    pub fn for_recording(film: FilmSpec) -> anyhow::Result<Self> {
        let folder = film.path.with_added_extension(FOLDER_EXTENSION);
        for path in [&film.path, &folder] {
            anyhow::ensure!(
                !path.exists(),
                "{}: this file exists; choose another name",
                path.display()
            );
        }
        let mut spool = Self::open(film)?;
        writeln!(
            spool.job_file,
            "{RECORDING_MARKER}\nIf it was cut off, run `inkloop finish` on this folder."
        )
        .with_context(|| cannot_write(&spool.folder))?;
        Ok(spool)
    }

    /// Opens the folder that an interrupted recording left, and lists the numbers of its frames.
    pub fn for_interrupted_recording(folder: &Path) -> anyhow::Result<(Self, Vec<u64>)> {
        let not_a_recording = || {
            format!(
                "{}: this is not the folder of frames that a recording left",
                folder.display()
            )
        };
        let absolute_folder = folder.canonicalize().with_context(not_a_recording)?;
        let is_spool = crate::assets::import::extension(&absolute_folder) == FOLDER_EXTENSION
            && folder.join(JOB_FILE).is_file();
        anyhow::ensure!(is_spool, not_a_recording());
        let path = absolute_folder.with_extension("");
        let codec = Codec::of(&path).with_context(not_a_recording)?;
        let numbers = frame_pattern(folder).existing_numbers();
        let first_number = numbers
            .first()
            .with_context(|| format!("{}: it holds no frames", folder.display()))?;
        let first_frame = frame_pattern(folder).frame(*first_number);
        let size = image::image_dimensions(&first_frame)
            .with_context(|| format!("{}: cannot read it", first_frame.display()))?;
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

    /// Checks that the film can be written, and then creates and locks its folder.
    fn open(film: FilmSpec) -> anyhow::Result<Self> {
        let path = &film.path;
        let encoder = match film.codec {
            Codec::Mp4 => {
                Some(Encoder::choose(film.size, film.fps).with_context(|| cannot_write(path))?)
            }
            Codec::Gif if gif::FPS_RANGE.contains(&film.fps) => None,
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
            "{}: this folder is needed for the film's frames, but it holds other files; move them or choose another --out",
            folder.display()
        );
        make_folder_for(&job_path)?;
        let job_file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&job_path)
            .with_context(|| cannot_write(&job_path))?;
        // A file system that has no locks must not stop the film.
        let is_in_use = matches!(job_file.try_lock(), Err(TryLockError::WouldBlock));
        anyhow::ensure!(
            !is_in_use,
            "{}: another run is making this film; to render parts at the same time, put #### in the --out file name",
            path.display()
        );
        Ok(Self {
            film,
            folder,
            encoder,
            job_file,
        })
    }

    /// Whether the job file marks a recording. This reads to the file's end, so call it only once.
    fn is_recording(&self) -> bool {
        std::io::read_to_string(&self.job_file).is_ok_and(|job| job.starts_with(RECORDING_MARKER))
    }

    /// The path of frame `number`.
    pub fn frame(&self, number: u64) -> PathBuf {
        frame_pattern(&self.folder).frame(number)
    }

    /// Stores frame `number`, with the `fingerprint` of its inputs.
    pub fn add(
        &self,
        number: u64,
        picture: &RgbaImage,
        fingerprint: Option<&str>,
    ) -> anyhow::Result<()> {
        let path = self.frame(number);
        // Inkloop owns the folder, so any file with this name is a stale frame.
        _ = fs::remove_file(&path);
        let needs_flattening =
            self.film.codec == Codec::Mp4 && picture.pixels().any(|pixel| pixel[3] < u8::MAX);
        if needs_flattening {
            save_png(&flatten_on_white(picture), &path, fingerprint)
        } else {
            save_png(picture, &path, fingerprint)
        }
    }

    /// Encodes the frames with these `numbers`, and removes the folder. On failure the frames stay.
    ///
    /// `sound` is a WAV file for an MP4, and the time in that file at which the film starts, in seconds.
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

    /// Removes the frames and their temporary files, and then the folder if it holds nothing else.
    pub fn clear(&self) {
        let frames = frame_pattern(&self.folder);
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

fn frame_pattern(folder: &Path) -> OutputPattern {
    OutputPattern::new(folder.join("########.png"))
}

/// The number of the stored frame to show in each of a recording's `count` frames.
///
/// A recording only stores a frame when the window has a new one, so each is held until the next.
/// `stored` must be sorted, and not empty.
pub fn held_frames(stored: &[u64], count: u64) -> Vec<u64> {
    let latest_at = |frame: u64| {
        let stored_so_far = stored.partition_point(|&number| number <= frame);
        stored[stored_so_far.saturating_sub(1)]
    };
    (0..count).map(latest_at).collect()
}
