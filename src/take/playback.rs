//! Reads a take, and makes its shows again.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::FloatExt;

use super::{Entry, Header, Line, VERSION};
use crate::archive::{self, Texts};
use crate::diagnostic::{Diagnostic, Result};
use crate::gpu::{GpuShaper, Shaders};
use crate::look::{Feeds, Memory};
use crate::pipeline::{Request, Show};
use crate::scene::{Nudge, Shaper};
use crate::session::{Deed, Session};

const LONGEST_LINE: u64 = 1 << 29;

struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    number: usize,
}

impl Reader {
    fn open(path: &Path) -> Result<(Self, Header)> {
        #[derive(serde::Deserialize)]
        struct Version {
            inkloop_take: u32,
        }
        let cannot =
            |error: std::io::Error| Diagnostic::error(format!("cannot read it: {error}")).in_file(path);
        if !path.metadata().map_err(cannot)?.is_file() {
            return Err(Diagnostic::error("cannot read it: it is not a regular file").in_file(path));
        }
        let mut reader =
            Self { path: path.into(), file: BufReader::new(File::open(path).map_err(cannot)?), number: 0 };
        let first = reader.text()?.unwrap_or_default();
        match serde_json::from_str(&first) {
            Ok(Version { inkloop_take: VERSION }) => reader.parse(&first).map(|header| (reader, header)),
            Ok(Version { inkloop_take }) => Err(reader.fault(format!(
                "this is a take of version {inkloop_take}, and this inkloop reads version {VERSION}"
            ))),
            Err(_) => Err(reader.fault("this is not a take".into())),
        }
    }

    fn fault(&self, cause: String) -> Diagnostic {
        Diagnostic::error(cause).within(format!("line {}", self.number)).in_file(&self.path)
    }

    /// The next that is not blank. A last line that a crash cut short is left out.
    fn text(&mut self) -> Result<Option<String>> {
        loop {
            let mut bytes = Vec::new();
            self.number += 1;
            let length = (&mut self.file)
                .take(LONGEST_LINE)
                .read_until(b'\n', &mut bytes)
                .map_err(|error| self.fault(error.to_string()))?;
            let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
            if length as u64 == LONGEST_LINE {
                return Err(self.fault(format!("it is longer than the limit of {} MiB", LONGEST_LINE >> 20)));
            }
            if !text.ends_with('\n') && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_err() {
                return Ok(None);
            }
            if !text.trim().is_empty() {
                return Ok(Some(text));
            }
        }
    }

    fn parse<T: serde::de::DeserializeOwned>(&self, text: &str) -> Result<T> {
        serde_json::from_str(text)
            .map_err(|error| self.fault(error.to_string().replace(" at line 1 ", " at ")))
    }

    fn line(&mut self) -> Result<Option<Line>> {
        self.text()?.map(|text| self.parse(&text)).transpose()
    }
}

/// One frame of a take.
#[derive(Clone)]
pub struct Played {
    pub wall: f64,
    pub show: Arc<Show>,
    pub request: Request,
    /// These two are only there when they change. The lines start anew with a memory.
    pub memory: Option<Memory>,
    pub shaders: Option<Shaders>,
}

pub struct Playback {
    reader: Reader,
    pub header: Header,
    pub session: Session,
    /// Each file's last text.
    texts: Texts,
    /// The deeds that have been read but are not yet on stage, each with its line, and the number of those that are.
    waiting: VecDeque<(Entry, usize)>,
    pub deeds: usize,
    show: Arc<Show>,
    feeds: Arc<Feeds>,
    /// For the frames that the GPU deformed when they were played.
    pub shaper: Arc<GpuShaper>,
    /// With this, a deed that no longer works is passed over, and noted here.
    pub passed_over: Option<Vec<Diagnostic>>,
}

impl Playback {
    pub fn open(path: &Path) -> Result<Self> {
        let (reader, header) = Reader::open(path)?;
        let session = Session::new(header.inputs.clone());
        Ok(Self {
            show: session.show(),
            texts: Texts::new(),
            waiting: VecDeque::new(),
            deeds: 0,
            passed_over: None,
            feeds: Arc::default(),
            shaper: Arc::default(),
            reader,
            header,
            session,
        })
    }

    /// How many frames a take has, and the wall time and the size of its last.
    pub fn survey(path: &Path) -> Result<(u64, f64, [u32; 2])> {
        let ((mut reader, _), mut found) = (Reader::open(path)?, None::<(u64, f64, [u32; 2])>);
        while let Some(line) = reader.line()? {
            if let Line::Frame { wall, request, .. } = line {
                found = Some((found.map_or(1, |(count, ..)| count + 1), wall, request.size));
            }
        }
        found.ok_or_else(|| Diagnostic::error("the take has no frames").in_file(path))
    }

    /// Models and pictures are named from the folder that the take was played in or, if that is gone, from the take's own.
    pub fn enter_folder(&self) -> Result<()> {
        let own =
            std::path::absolute(&self.reader.path).ok().and_then(|path| Some(path.parent()?.to_owned()));
        let folder =
            Some(self.header.folder.clone()).filter(|folder| folder.is_dir()).or(own).unwrap_or_default();
        std::env::set_current_dir(&folder)
            .map_err(|error| Diagnostic::error(format!("cannot enter the folder: {error}")).in_file(&folder))
    }

    fn perform_up_to(&mut self, deeds: usize) -> Result<()> {
        while self.deeds < deeds {
            let (Entry { deed, time, changed, worked, files }, line) =
                self.waiting.pop_front().ok_or_else(|| self.reader.fault("a deed is missing".into()))?;
            self.texts.extend(files.iter().filter_map(|(name, text)| Some((name.clone(), text.clone()?))));
            let texts = files
                .into_keys()
                .filter_map(|name| Some((name.clone(), self.texts.get(&name)?.clone())))
                .collect();
            let (before, is_step) = (self.session.show(), matches!(deed, Deed::Input(_) | Deed::Sketch(_)));
            let result = changed.then(|| archive::replaying(texts, || self.session.perform(deed, time)));
            // A start that fails may still show something, as it did then.
            if let Some(Err(errors)) = result.filter(|_| worked || Arc::ptr_eq(&before, &self.session.show()))
            {
                let error =
                    Diagnostic::error(format!("this worked when it was played, but now: {}", errors[0]));
                let error = error.within(format!("line {line}")).in_file(&self.reader.path);
                self.passed_over.as_mut().ok_or(error.clone())?.push(error.into_warning());
                if is_step {
                    self.session.take_empty_step();
                }
            }
            self.deeds += 1;
        }
        Ok(())
    }

    pub fn next(&mut self) -> Result<Option<Played>> {
        let (mut memory, mut shaders) = (None, None);
        while let Some(line) = self.reader.line()? {
            match line {
                Line::Deed(entry) => self.waiting.push_back((entry, self.reader.number)),
                Line::Shaders(texts) => shaders = Some(Shaders::of_texts(&texts)?),
                Line::Begin(begun) => memory = Some(begun),
                Line::Enter { deeds, entrance } => {
                    self.perform_up_to(deeds)?;
                    self.show = self.show.followed_by(&self.session.show(), entrance);
                }
                Line::Frame { wall, request, feeds, on_gpu } => {
                    if !request.is_sound() || wall < 0.0 {
                        return Err(self.reader.fault("no frame can have this time, size or camera".into()));
                    }
                    if !feeds.is_empty() {
                        Arc::make_mut(&mut self.feeds).extend(feeds);
                    }
                    let shaper = on_gpu.then(|| self.shaper.clone() as Arc<dyn Shaper>);
                    let request = Request { feeds: self.feeds.clone(), shaper, ..request };
                    return Ok(Some(Played { wall, show: self.show.clone(), request, memory, shaders }));
                }
            }
        }
        Ok(None)
    }

    /// Brings the session as near as it can to where the take ends. Returns the last request, and the signals' memory.
    pub fn finish(&mut self) -> Result<Option<(Request, Memory)>> {
        self.passed_over = Some(Vec::new());
        let mut last: Option<(Request, Memory)> = None;
        while let Some(Played { request, memory, .. }) = self.next()? {
            last = Some((request, memory.or(last.map(|(_, memory)| memory)).unwrap_or_default()));
        }
        self.perform_up_to(self.deeds + self.waiting.len()).map(|()| last)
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
        Ok(Self { before: None, after: playback.next()?, playback })
    }

    /// `wall` must grow from call to call, by `step`.
    pub fn at(&mut self, wall: f64, step: f32) -> Result<Option<Played>> {
        let (mut memory, mut shaders) = (None, None);
        while let Some(mut due) = self.after.take_if(|after| after.wall <= wall || self.before.is_none()) {
            (memory, shaders) = (due.memory.take().or(memory), due.shaders.take().or(shaders));
            (self.before, self.after) = (Some(due), self.playback.next()?);
        }
        let Some(before) = &self.before else { return Ok(None) };
        let (from, mut request) =
            (&before.request, Request { coarseness: 0, shaper: None, step, ..before.request.clone() });
        // A clock that leaps has been frozen, and the picture held meanwhile.
        if let Some(after) = self
            .after
            .as_ref()
            .filter(|after| after.request.time - from.time <= 1.01 * f64::from(after.request.step))
        {
            let (to, share) = (&after.request, ((wall - before.wall) / (after.wall - before.wall)).max(0.0));
            request.time = from.time.lerp(to.time, share);
            request.beat =
                from.beat.zip(to.beat).map(|((from, tempo), (to, _))| (from.lerp(to, share), tempo));
            request.bounds = from.bounds.towards(to.bounds, share as f32);
            request.nudge = between(from.nudge, to.nudge, share as f32);
        }
        Ok(Some(Played { wall, show: before.show.clone(), request, memory, shaders }))
    }
}

fn between(from: Nudge, to: Nudge, share: f32) -> Nudge {
    Nudge {
        orbit: from.orbit.lerp(to.orbit, share),
        retreat: from.retreat.lerp(to.retreat, share),
        shift: from.shift.lerp(to.shift, share),
        head: from.head.lerp(to.head, share),
    }
}
