//! Replays a take: performs its commands on a new session, and yields its frames.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::postmortem::Culprit;
use super::reader::TakeReader;
use super::{CommandRecord, Postmortem, TakeHeader, TakeLine, survey};
use crate::assets::checksum::Checksums;
use crate::assets::files::{TakeFiles, Texts};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::raw_text;
use crate::engine::look::{Feeds, SignalMemory};
use crate::engine::pipeline::{Request, Show};
use crate::engine::scene::DeformBackend;
use crate::session::{Revision, Session};

/// One frame of a take.
#[derive(Clone)]
pub struct PlayedFrame {
    /// Seconds since the take began.
    pub wall: f64,
    pub show: Arc<Show>,
    pub request: Request,
    /// The state of the signals, if coherence starts anew at this frame.
    pub memory: Option<SignalMemory>,
    /// The user's shaders, if they change at this frame.
    pub shaders: Option<Texts>,
}

/// The state in which a take or a journal ends.
pub struct FinalState {
    /// The last frame, with the signals' memory.
    pub frame: Option<(Request, SignalMemory)>,
    /// The show on stage, if the session's own was only in the preview.
    pub staged: Option<(Arc<Show>, Revision)>,
    /// A warning for each command that no longer works.
    pub skipped_commands: Vec<Diagnostic>,
}

/// A take that is being replayed.
pub struct Playback {
    reader: TakeReader,
    pub header: TakeHeader,
    pub session: Session,
    /// How many commands have been performed.
    pub performed_commands: usize,
    /// Deforms the frames that the GPU deformed when they were played. With `None` the CPU does.
    pub deform_backend: Option<Arc<dyn DeformBackend>>,
    /// Whether it is an error for a frame to use a file that the take does not list.
    pub refuses_other_files: bool,
    /// Where the take's models, pictures and sounds are. It is empty for the working folder.
    folder: PathBuf,
    /// Each text file's latest text.
    texts: Texts,
    /// The assets that were in use after the last command. A take of version 1 lists none.
    listed_assets: Option<Checksums>,
    /// The commands that have been read, but whose show is not yet on stage.
    pending: VecDeque<PendingCommand>,
    /// The show on stage.
    show: Arc<Show>,
    feeds: Arc<Feeds>,
    /// Warnings about commands that no longer work. With `None`, such a command is an error.
    skipped: Option<Vec<Diagnostic>>,
    /// A command that must not be performed.
    culprit: Option<Culprit>,
}

struct PendingCommand {
    record: CommandRecord,
    line_number: usize,
}

impl Playback {
    /// Opens a take whose assets are in the working folder.
    pub fn open(path: &Path) -> Result<Self> {
        let (reader, header) = TakeReader::open(path)?;
        let session = Session::new(header.inputs.clone());
        Ok(Self {
            show: session.show(),
            reader,
            header,
            session,
            performed_commands: 0,
            deform_backend: None,
            refuses_other_files: false,
            folder: PathBuf::new(),
            texts: Texts::new(),
            listed_assets: None,
            pending: VecDeque::new(),
            feeds: Arc::default(),
            skipped: None,
            culprit: None,
        })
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

    /// The folder that the take was played in or, if that is gone, the take's own.
    pub fn home_folder(&self) -> PathBuf {
        let mut candidates = survey::candidate_folders(&self.header.folder, &self.reader.path);
        candidates.next().unwrap_or_default()
    }

    /// The next frame, or `None` at the end.
    pub fn next(&mut self) -> Result<Option<PlayedFrame>> {
        let mut memory = None;
        let mut shaders = None;
        let commands_before = self.performed_commands;
        while let Some(line) = self.reader.next_line()? {
            match line {
                TakeLine::Command(record) => self.enqueue(record),
                TakeLine::Shaders(texts) => shaders = Some(texts),
                TakeLine::Begin(state) => memory = Some(state),
                TakeLine::Run(_) => {}
                TakeLine::Enter {
                    command_count,
                    transition,
                } => {
                    self.perform_up_to(command_count)?;
                    self.show = self.show.followed_by(&self.session.show(), transition);
                }
                TakeLine::Frame {
                    wall,
                    mut request,
                    feeds,
                    on_gpu,
                } => {
                    if !request.is_valid() || wall < 0.0 {
                        return Err(self
                            .reader
                            .error("this frame has an invalid time, size or camera"));
                    }
                    if self.refuses_other_files && self.performed_commands != commands_before {
                        self.check_for_unlisted_files()?;
                    }
                    if !feeds.is_empty() {
                        Arc::make_mut(&mut self.feeds).extend(feeds);
                    }
                    request.feeds = self.feeds.clone();
                    request.deform_backend = if on_gpu {
                        self.deform_backend.clone()
                    } else {
                        None
                    };
                    let show = self.show.clone();
                    return Ok(Some(PlayedFrame {
                        wall,
                        show,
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
    pub fn finish(&mut self, postmortem: &Postmortem) -> Result<FinalState> {
        self.skipped = Some(Vec::new());
        self.culprit = postmortem.culprit.clone();
        let mut last_request = None;
        let mut memory = SignalMemory::default();
        while let Some(played) = self.next()? {
            last_request = Some(played.request);
            memory = played.memory.unwrap_or(memory);
        }
        let command_count = self.performed_commands + self.pending.len();
        let mut staged = None;
        if let Some(staged_count) = postmortem.preview_from {
            self.perform_up_to(staged_count.min(command_count))?;
            staged = Some((self.session.show(), self.session.document.revision()));
        }
        self.perform_up_to(command_count)?;
        Ok(FinalState {
            frame: last_request.map(|request| (request, memory)),
            staged,
            skipped_commands: self.skipped.take().unwrap_or_default(),
        })
    }

    /// Every file that the take's commands read, whether the take holds its text or not.
    /// Relative paths start from the take's folder.
    pub fn all_files(mut self) -> BTreeSet<PathBuf> {
        self.skipped = Some(Vec::new());
        let mut files = BTreeSet::new();
        // The replay itself reports a line that is damaged.
        while let Ok(Some(line)) = self.reader.next_line() {
            if let TakeLine::Command(record) = line {
                self.enqueue(record);
                _ = self.perform_up_to(self.performed_commands + 1);
                for path in self.session.watched_files() {
                    files.insert(self.relative(&path).to_owned());
                }
            }
        }
        files
    }

    fn enqueue(&mut self, record: CommandRecord) {
        let line_number = self.reader.line_number;
        self.pending.push_back(PendingCommand {
            record,
            line_number,
        });
    }

    /// Performs pending commands until `command_count` have been performed in all.
    fn perform_up_to(&mut self, command_count: usize) -> Result<()> {
        while self.performed_commands < command_count {
            let Some(PendingCommand {
                mut record,
                line_number,
            }) = self.pending.pop_front()
            else {
                return Err(self
                    .reader
                    .error("the take is damaged: a recorded command is missing"));
            };
            if let Some(culprit) = &self.culprit {
                culprit.leave_out(self.performed_commands, &mut record);
            }
            self.texts.extend(record.new_texts());
            if record.assets.is_some() {
                self.listed_assets = record.assets.take();
            }
            if record.changed {
                self.perform(record, line_number)?;
            }
            self.performed_commands += 1;
        }
        Ok(())
    }

    fn perform(&mut self, record: CommandRecord, line_number: usize) -> Result<()> {
        let files = Arc::new(self.files_of(&record));
        let revision_before = self.session.document.revision();
        let is_undo_step = record.command.is_undo_step();
        let Err(errors) = self
            .session
            .perform_with(files, record.command, record.time)
        else {
            return Ok(());
        };
        // A start that fails may still show something, as it did when it was played.
        if !record.worked && self.session.document.revision() != revision_before {
            return Ok(());
        }
        let message = format!(
            "this command worked when the take was recorded, but it fails now: {}",
            errors[0]
        );
        let error = Diagnostic::error(message)
            .within(format!("line {line_number}"))
            .in_file(&self.reader.path);
        let Some(skipped) = &mut self.skipped else {
            return Err(error);
        };
        skipped.push(error.into_warning());
        if is_undo_step {
            self.session.document.push_empty_step();
        }
        Ok(())
    }

    /// The files that a command finds: the texts that it read when it was played, and no others.
    fn files_of(&self, record: &CommandRecord) -> TakeFiles {
        let mut texts = Texts::new();
        for name in record.files.keys() {
            if let Some(text) = self.texts.get(name) {
                texts.insert(name.clone(), text.clone());
            }
        }
        let folder = self.folder.clone();
        TakeFiles { texts, folder }
    }

    /// Refuses a file that a model has gained since the take, such as another frame or a texture that was missing.
    fn check_for_unlisted_files(&self) -> Result<()> {
        let Some(listed) = &self.listed_assets else {
            return Ok(());
        };
        let on_disk = |name: &String| self.folder.join(raw_text::to_path(name));
        let listed: BTreeSet<PathBuf> = listed.keys().map(on_disk).collect();
        for (path, stamp) in self.session.document.assets.stamps() {
            if stamp.is_some() && !listed.contains(&path) {
                let take = self.reader.path.display();
                let message = format!("this file was not in use when {take} was played");
                return Err(Diagnostic::error(message)
                    .in_file(self.relative(&path))
                    .hint("move the file away, or continue with `--allow changed-files`"));
            }
        }
        Ok(())
    }

    /// A path on the disk as the take names it.
    fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        if self.folder.as_os_str().is_empty() {
            return path;
        }
        path.strip_prefix(&self.folder).unwrap_or(path)
    }
}
