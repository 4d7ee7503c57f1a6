//! Reads a take, and makes its shows again.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::FloatExt;

use super::postmortem::Culprit;
use super::reader::Reader;
use super::{Entry, Header, Line, Postmortem, survey};
use crate::assets::checksum::Checksums;
use crate::assets::files::{TakeFiles, Texts};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::raw_text;
use crate::engine::look::{Feeds, SignalMemory};
use crate::engine::pipeline::{Request, Show};
use crate::engine::scene::{CameraOffset, DeformBackend};
use crate::session::{Session, SessionCommand};

/// One frame of a take.
#[derive(Clone)]
pub struct Played {
    pub wall: f64,
    pub show: Arc<Show>,
    pub request: Request,
    /// These two are only there when they change. The lines start anew with a memory.
    pub memory: Option<SignalMemory>,
    pub shaders: Option<Texts>,
}

pub struct Playback {
    reader: Reader,
    pub header: Header,
    pub session: Session,
    /// Where the take's models, pictures and sounds are. It is empty for the working folder.
    folder: PathBuf,
    /// Each file's last text.
    texts: Texts,
    /// The deeds that have been read but are not yet on stage, each with its line, and the number of those that are.
    waiting: VecDeque<(Entry, usize)>,
    pub deeds: usize,
    show: Arc<Show>,
    feeds: Arc<Feeds>,
    /// Deforms the frames that the GPU deformed when they were played. With `None` the CPU does.
    pub shaper: Option<Arc<dyn DeformBackend>>,
    /// With this, a deed that no longer works is passed over, and noted here.
    passed_over: Option<Vec<Diagnostic>>,
    /// Whether it is an error for a frame to use a file that the take does not list.
    pub refuses_other_files: bool,
    /// The files that were in use after the last deed that was performed. A take of version 1 lists none.
    listed_assets: Option<Checksums>,
    /// A deed that is not performed.
    culprit: Option<Culprit>,
}

/// Where a take or a journal ends.
pub struct Ending {
    /// The last frame, with the signals' memory.
    pub frame: Option<(Request, SignalMemory)>,
    /// The show on stage, if the session's own was only in the preview.
    pub staged: Option<Arc<Show>>,
    /// A warning for each deed that no longer works.
    pub passed_over: Vec<Diagnostic>,
}

impl Playback {
    pub fn open(path: &Path) -> Result<Self> {
        let (reader, header) = Reader::open(path)?;
        let session = Session::new(header.inputs.clone());
        Ok(Self {
            show: session.show(),
            folder: PathBuf::new(),
            texts: Texts::new(),
            waiting: VecDeque::new(),
            deeds: 0,
            passed_over: None,
            culprit: None,
            refuses_other_files: false,
            listed_assets: None,
            feeds: Arc::default(),
            shaper: None,
            reader,
            header,
            session,
        })
    }

    /// The folder that the take was played in or, if that is gone, the take's own.
    pub fn home_folder(&self) -> PathBuf {
        let mut candidates = survey::candidate_folders(&self.header.folder, &self.reader.path);
        candidates.next().unwrap_or_default()
    }

    /// Looks for the take's models, pictures and sounds in `folder`, instead of the working folder.
    pub fn with_folder(mut self, folder: &Path) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
        let is_working_folder = Path::new(".").canonicalize().is_ok_and(|own| own == folder);
        self.folder = if is_working_folder {
            PathBuf::new()
        } else {
            folder
        };
        self
    }

    /// Every file that the take's commands read, whether the take holds its text or not.
    /// Relative paths start from the take's folder.
    pub fn all_files(mut self) -> BTreeSet<PathBuf> {
        self.passed_over = Some(Vec::new());
        let mut files = BTreeSet::new();
        // The replay itself reports a line that is damaged.
        while let Ok(Some(line)) = self.reader.line() {
            if let Line::Deed(entry) = line {
                self.waiting.push_back((entry, self.reader.number));
                _ = self.perform_up_to(self.deeds + 1);
                files.extend(
                    self.session
                        .watched()
                        .map(|path| self.relative(&path).to_owned()),
                );
            }
        }
        files
    }

    /// A path on the disk as the take names it.
    fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        if self.folder.as_os_str().is_empty() {
            return path;
        }
        path.strip_prefix(&self.folder).unwrap_or(path)
    }

    fn perform_up_to(&mut self, deeds: usize) -> Result<()> {
        while self.deeds < deeds {
            let (mut entry, line) = self
                .waiting
                .pop_front()
                .ok_or_else(|| self.reader.fault("a deed is missing".into()))?;
            if let Some(culprit) = &self.culprit {
                culprit.leave_out(self.deeds, &mut entry);
            }
            self.texts.extend(entry.new_texts());
            let Entry {
                deed,
                time,
                changed,
                worked,
                files,
                assets,
            } = entry;
            self.listed_assets = assets.or(self.listed_assets.take());
            let texts = files
                .into_keys()
                .filter_map(|name| Some((name.clone(), self.texts.get(&name)?.clone())))
                .collect();
            let (before, is_step) = (
                self.session.show(),
                matches!(deed, SessionCommand::Input(_) | SessionCommand::Sketch(_)),
            );
            let files = Arc::new(TakeFiles {
                texts,
                folder: self.folder.clone(),
            });
            let result = changed.then(|| self.session.perform_with(files, deed, time));
            // A start that fails may still show something, as it did then.
            if let Some(Err(errors)) =
                result.filter(|_| worked || Arc::ptr_eq(&before, &self.session.show()))
            {
                let error = Diagnostic::error(format!(
                    "this worked when it was played, but now: {}",
                    errors[0]
                ));
                let error = error
                    .within(format!("line {line}"))
                    .in_file(&self.reader.path);
                self.passed_over
                    .as_mut()
                    .ok_or(error.clone())?
                    .push(error.into_warning());
                if is_step {
                    self.session.take_empty_step();
                }
            }
            self.deeds += 1;
        }
        Ok(())
    }

    /// Refuses a file that a model has gained since the take, such as another frame or a texture that was missing.
    fn check_for_other_files(&self) -> Result<()> {
        let Some(listed) = self
            .listed_assets
            .as_ref()
            .filter(|_| self.refuses_other_files)
        else {
            return Ok(());
        };
        let listed: BTreeSet<PathBuf> = listed
            .keys()
            .map(|name| self.folder.join(raw_text::to_path(name)))
            .collect();
        for (path, stamp) in self.session.loaded_assets() {
            if stamp.is_some() && !listed.contains(&path) {
                let message = format!(
                    "this file was not in use when {} was played",
                    self.reader.path.display()
                );
                let hint = "move it away, or go on with `--allow changed-files`";
                return Err(Diagnostic::error(message)
                    .in_file(self.relative(&path))
                    .hint(hint));
            }
        }
        Ok(())
    }

    pub fn next(&mut self) -> Result<Option<Played>> {
        let (mut memory, mut shaders) = (None, None);
        let deeds_before = self.deeds;
        while let Some(line) = self.reader.line()? {
            match line {
                Line::Deed(entry) => self.waiting.push_back((entry, self.reader.number)),
                Line::Shaders(texts) => shaders = Some(texts),
                Line::Begin(begun) => memory = Some(begun),
                Line::Run(_) => {}
                Line::Enter { deeds, entrance } => {
                    self.perform_up_to(deeds)?;
                    self.show = self.show.followed_by(&self.session.show(), entrance);
                }
                Line::Frame {
                    wall,
                    request,
                    feeds,
                    on_gpu,
                } => {
                    if !request.is_sound() || wall < 0.0 {
                        return Err(self
                            .reader
                            .fault("no frame can have this time, size or camera".into()));
                    }
                    if self.deeds != deeds_before {
                        self.check_for_other_files()?;
                    }
                    if !feeds.is_empty() {
                        Arc::make_mut(&mut self.feeds).extend(feeds);
                    }
                    let shaper = if on_gpu { self.shaper.clone() } else { None };
                    let request = Request {
                        feeds: self.feeds.clone(),
                        shaper,
                        ..request
                    };
                    return Ok(Some(Played {
                        wall,
                        show: self.show.clone(),
                        request,
                        memory,
                        shaders,
                    }));
                }
            }
        }
        Ok(None)
    }

    /// Brings the session as near as it can to where the take ends, leaving out what `postmortem` blames.
    pub fn finish(&mut self, postmortem: &Postmortem) -> Result<Ending> {
        self.passed_over = Some(Vec::new());
        self.culprit = postmortem.culprit.clone();
        let mut frame: Option<(Request, SignalMemory)> = None;
        while let Some(Played {
            request, memory, ..
        }) = self.next()?
        {
            frame = Some((
                request,
                memory
                    .or(frame.map(|(_, memory)| memory))
                    .unwrap_or_default(),
            ));
        }
        let all_deeds = self.deeds + self.waiting.len();
        let mut staged = None;
        if let Some(deeds) = postmortem.preview_from {
            self.perform_up_to(deeds.min(all_deeds))?;
            staged = Some(self.session.show());
        }
        self.perform_up_to(all_deeds)?;
        Ok(Ending {
            frame,
            staged,
            passed_over: self.passed_over.take().unwrap_or_default(),
        })
    }
}

/// A take at an even rate and in full quality, however it was played.
pub struct Resampler {
    playback: Playback,
    before: Option<Played>,
    after: Option<Played>,
}

impl Resampler {
    pub fn new(mut playback: Playback) -> Result<Self> {
        Ok(Self {
            before: None,
            after: playback.next()?,
            playback,
        })
    }

    /// `wall` must grow from call to call, by `step`.
    pub fn at(&mut self, wall: f64, step: f32) -> Result<Option<Played>> {
        let (mut memory, mut shaders) = (None, None);
        while let Some(mut due) = self
            .after
            .take_if(|after| after.wall <= wall || self.before.is_none())
        {
            (memory, shaders) = (due.memory.take().or(memory), due.shaders.take().or(shaders));
            (self.before, self.after) = (Some(due), self.playback.next()?);
        }
        let Some(before) = &self.before else {
            return Ok(None);
        };
        let (from, mut request) = (
            &before.request,
            Request {
                coarseness: 0,
                shaper: None,
                step,
                ..before.request.clone()
            },
        );
        // A clock that leaps has been frozen, and the picture held meanwhile.
        if let Some(after) = self
            .after
            .as_ref()
            .filter(|after| after.request.time - from.time <= 1.01 * f64::from(after.request.step))
        {
            let (to, share) = (
                &after.request,
                ((wall - before.wall) / (after.wall - before.wall)).max(0.0),
            );
            request.time = from.time.lerp(to.time, share);
            request.beat = from
                .beat
                .zip(to.beat)
                .map(|((from, tempo), (to, _))| (from.lerp(to, share), tempo));
            request.bounds = from.bounds.towards(to.bounds, share as f32);
            request.nudge = between(from.nudge, to.nudge, share as f32);
        }
        Ok(Some(Played {
            wall,
            show: before.show.clone(),
            request,
            memory,
            shaders,
        }))
    }
}

fn between(from: CameraOffset, to: CameraOffset, share: f32) -> CameraOffset {
    CameraOffset {
        orbit: from.orbit.lerp(to.orbit, share),
        retreat: from.retreat.lerp(to.retreat, share),
        shift: from.shift.lerp(to.shift, share),
        head: from.head.lerp(to.head, share),
    }
}
