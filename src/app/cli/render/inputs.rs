//! Loads what `render` draws from: files and code, or a take.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::flags::RenderArgs;
use super::frame_source::FrameOrigin;
use crate::app::cli::{Allowance, CliError, SourceArgs};
use crate::assets::checksum::{self, Checksums};
use crate::assets::files::RecordingDisk;
use crate::base::raw_text;
use crate::render::gpu::{GpuDeformer, Shaders};
use crate::session::Session;
use crate::session::take::{self, Playback, Resampler, TakeSummary};

/// Everything that a run has loaded.
pub struct RenderInputs {
    /// The loaded files and code. It is empty for a take, which brings its own shows.
    pub session: Session,
    pub shaders: Shaders,
    pub origin: FrameOrigin,
    /// The checksums of a take and of the files that it uses. Empty without a take.
    pub checksums: Checksums,
    /// The WAV file beside a take.
    pub take_sound: Option<PathBuf>,
    /// The take and those of its files that an output must not replace. Empty without a take.
    pub take_files: Vec<PathBuf>,
}

/// A take that was given on the command line, and what a first pass over it found.
pub struct SurveyedTake {
    pub path: PathBuf,
    pub survey: TakeSummary,
}

impl SurveyedTake {
    /// Surveys the take among `sources`, if there is one.
    pub(super) fn from_sources(sources: &SourceArgs) -> Result<Option<Self>, CliError> {
        let Some(path) = sources.take_path()? else {
            return Ok(None);
        };
        let survey = TakeSummary::of(&path)?;
        Ok(Some(Self { path, survey }))
    }
}

impl RenderArgs {
    /// Loads the files and code. `disk` records the texts that are read, for the fingerprint.
    pub(super) fn load_files(&self, disk: Arc<RecordingDisk>) -> Result<RenderInputs, CliError> {
        let (session, shaders) = self.sources.open(disk)?;
        Ok(RenderInputs {
            session,
            shaders,
            origin: FrameOrigin::Show,
            checksums: Checksums::new(),
            take_sound: None,
            take_files: Vec::new(),
        })
    }

    /// Opens a take and finds its files. `may_replace_files` is whether any output may exist already.
    pub(super) fn load_take(
        &self,
        take: &SurveyedTake,
        may_replace_files: bool,
    ) -> Result<RenderInputs, CliError> {
        let SurveyedTake { path, survey } = take;
        let canonical_path = path.canonicalize().map_err(anyhow::Error::from)?;
        let take_sound = take::sound_path(path).canonicalize().ok();
        let playback = Playback::open(path)?;
        let allows_changes = self.sources.allows(Allowance::ChangedFiles);
        let found = survey.find_files(path, allows_changes)?;
        let mut playback = playback.with_folder(&found.folder);
        playback.refuses_other_files = !allows_changes;
        for warning in &found.warnings {
            eprintln!("{warning}");
        }

        let mut take_files = vec![canonical_path.clone()];
        take_files.extend(take_sound.clone());
        // An earlier output may be a backdrop later in the take, which only a replay of its
        // commands can tell. A take of version 1 does not list its files, so the fingerprint needs
        // that replay too.
        let mut checksums = found.checksums;
        if may_replace_files || !survey.lists_files() {
            let replay = Playback::open(&canonical_path)?.with_folder(&found.folder);
            let used_files = replay.all_files();
            let in_folder = |file: &Path| found.folder.join(file);
            if !survey.lists_files() {
                for file in &used_files {
                    let checksum = checksum::of_file(&in_folder(file));
                    checksums.insert(raw_text::from_path(file), checksum);
                }
            }
            take_files.extend(used_files.iter().map(|file| in_folder(file)));
        }
        checksums.insert(
            raw_text::from_path(path),
            checksum::of_file(&canonical_path),
        );

        let origin = if self.resamples() {
            FrameOrigin::ResampledTake(Box::new(Resampler::new(playback)?))
        } else {
            let deformer = Arc::new(GpuDeformer::default());
            playback.deform_backend = Some(deformer.clone());
            FrameOrigin::Take {
                playback: Box::new(playback),
                deformer,
            }
        };
        Ok(RenderInputs {
            session: Session::new(Default::default()),
            shaders: Shaders::default(),
            origin,
            checksums,
            take_sound,
            take_files,
        })
    }
}
