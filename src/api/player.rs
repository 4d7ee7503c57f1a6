//! Files and code in, frames out.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::backstage::ScriptThread;
use super::{Error, Frame};
use crate::base::diagnostic::Diagnostic;
use crate::engine::look::{Feeds, feeds};
use crate::engine::pipeline::{self, Request, State};
use crate::render::gpu;
use crate::session::{Errors, Inputs, Report, Session};

/// In seconds.
const TIMES: Range<f64> = 0.0..1e9;
/// What counts as having passed before the first frame.
const FIRST_STEP: f64 = 1.0 / 60.0;
/// Rates are found by dividing by the step, so a little time passes even between two frames of one time.
const LEAST_STEP: f64 = 1e-4;

/// What a [`Player`] plays: the files and the `-e` code of the command line.
///
/// As there, a model alone gets a camera and the default style, and with no scene or model it is the demo.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Sources {
    files: Vec<PathBuf>,
    code: Vec<String>,
}

impl Sources {
    /// No files and no code.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds scenes (`.ron`), scripts (`.rhai`) and models (`.obj`, `.ply`, `.stl`, `.gltf`, `.glb`).
    pub fn files(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.files.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Adds script text, which runs after all the files.
    pub fn code(mut self, code: impl Into<String>) -> Self {
        self.code.push(code.into());
        self
    }

    /// Reads the files and runs the scripts. It needs no GPU.
    ///
    /// # Errors
    ///
    /// For the first file that cannot be read, or script that fails.
    pub fn open(self) -> Result<Player, Error> {
        let inputs = Inputs {
            files: self.files,
            code: self.code,
        };
        inputs.check().map_err(Error::one)?;
        let backstage = ScriptThread::start(|| Performance::new(inputs))
            .map_err(|error| Error::saying(format!("cannot start a thread: {error}")))?;
        backstage.run(|it| it.change(|session, _| session.start()))?;
        Ok(Player { backstage })
    }
}

/// A scene and its look, with what each frame hands to the next to keep the lines steady.
///
/// It runs scripts on a thread of its own, and waits for them, so it needs no large stack. A call
/// that fails leaves the picture as it was.
pub struct Player {
    backstage: ScriptThread<Performance>,
}

impl Player {
    /// Works out the frame at `time` seconds, for a picture of `size` pixels. It needs no GPU.
    ///
    /// Patterns carry on from the frame before, so ask for frames in order. At the times 0, 1/60,
    /// 2/60 and so on, they are those of `inkloop render`.
    ///
    /// # Errors
    ///
    /// If a script's closure fails, the time is not from 0 to 10⁹, a side is not from 1 to 8192, or
    /// one side is over 64 times the other.
    pub fn frame(&mut self, time: f64, size: [u32; 2]) -> Result<Frame, Error> {
        if !TIMES.contains(&time) {
            return Err(Error::saying(format!(
                "the time must be 0 to {:e} seconds, not {time}",
                TIMES.end
            )));
        }
        let [width, height] = size;
        gpu::checked_size(size).map_err(|cause| {
            Error::saying(format!("no picture can be {width}x{height}: {cause}"))
        })?;
        self.backstage.run(move |it| it.frame(time, size))
    }

    /// Runs script text as if it were typed in the console. The lines keep their patterns.
    ///
    /// Each call is kept and builds the look anew. For what changes in every frame, use [`Self::feed`].
    ///
    /// # Errors
    ///
    /// If the script fails, or names what nothing defines.
    pub fn evaluate(&mut self, code: &str) -> Result<(), Error> {
        let code = code.to_owned();
        self.backstage
            .run(move |it| it.change(|session, now| session.evaluate(&code, now)))
    }

    /// Sets the numbers that scripts read as `osc(address)`, `osc(address, 1)` and so on. No socket is opened.
    ///
    /// This is how a program steers the camera, or any other setting. A number is 0 until it is fed.
    ///
    /// # Errors
    ///
    /// Unless the address starts with `/`, has no spaces and at most 128 bytes, and there are at most
    /// 16 numbers, all finite.
    pub fn feed(&mut self, address: &str, numbers: &[f64]) -> Result<(), Error> {
        if !feeds::is_address(address) {
            let rule = format!(
                "start with /, and have no spaces and at most {} bytes",
                feeds::LONGEST_ADDRESS
            );
            return Err(Error::saying(format!(
                "the address {address:?} must {rule}"
            )));
        }
        if numbers.len() > feeds::OSC_ARGUMENTS.into()
            || !numbers.iter().all(|number| number.is_finite())
        {
            let most = feeds::OSC_ARGUMENTS;
            return Err(Error::saying(format!(
                "{address} takes at most {most} numbers, all finite"
            )));
        }
        let news: Feeds = numbers
            .iter()
            .zip(0..)
            .map(|(&it, index)| (feeds::osc(address, index), it))
            .collect();
        self.backstage.run(|it| it.fed.extend(news));
        Ok(())
    }

    /// The warnings, what scripts printed and the results of [`Self::evaluate`], since the last call.
    pub fn take_messages(&mut self) -> Vec<String> {
        self.backstage.run(|it| std::mem::take(&mut it.messages))
    }
}

impl fmt::Debug for Player {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Player").finish_non_exhaustive()
    }
}

/// The part of a player that lives on its thread.
struct Performance {
    session: Session,
    state: State,
    /// The number and the time of the last frame.
    last: Option<(u64, f64)>,
    fed: Feeds,
    messages: Vec<String>,
    /// A frame's warnings would come again with every frame.
    told: BTreeSet<String>,
}

impl Performance {
    fn new(inputs: Inputs) -> Self {
        Self {
            session: Session::new(inputs),
            state: State::default(),
            last: None,
            fed: Feeds::new(),
            messages: Vec::new(),
            told: BTreeSet::new(),
        }
    }

    /// `change` is given the time of the last frame.
    fn change(
        &mut self,
        change: impl FnOnce(&mut Session, f64) -> Result<Report, Errors>,
    ) -> Result<(), Error> {
        let now = self.last.map_or(0.0, |(_, time)| time);
        let Report { lines, warnings } = change(&mut self.session, now).map_err(Error::all)?;
        self.messages.extend(
            lines
                .into_iter()
                .chain(warnings.iter().map(Diagnostic::to_string)),
        );
        Ok(())
    }

    fn frame(&mut self, time: f64, size: [u32; 2]) -> Result<Frame, Error> {
        let (number, step) = self.last.map_or((0, FIRST_STEP), |(number, then)| {
            (number + 1, (time - then).abs())
        });
        let show = self.session.show();
        let mut request = Request::at(&show, time, step.max(LEAST_STEP) as f32, size);
        Arc::make_mut(&mut request.feeds).extend(self.fed.clone());
        let frame = pipeline::frame(&show, &request, &self.state);
        if !frame.faults.is_empty() {
            return Err(Error::all(frame.faults));
        }
        let notices = frame
            .notices
            .into_iter()
            .map(|notice| notice.into_warning().to_string());
        self.messages
            .extend(notices.filter(|notice| self.told.insert(notice.clone())));
        (self.state, self.last) = (frame.state, Some((number, time)));
        Ok(Frame::new(frame.views, &show.overlays(time), number, size))
    }
}
