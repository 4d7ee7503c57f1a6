//! The library's player, which loads files and code, and computes frames from them.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::geometry::camera_code;
use super::script_thread::ScriptThread;
use super::{Error, Frame, TriangleMesh, Viewpoint};
use crate::base::diagnostic::Diagnostic;
use crate::engine::look::{Feeds, feeds};
use crate::engine::pipeline::{self, FrameState, Request};
use crate::engine::scene::CameraPlacement;
use crate::render::gpu;
use crate::session::{ChangeReport, Errors, Inputs, Session};

/// The times that a frame may have.
const VALID_SECONDS: Range<f64> = 0.0..1e9;
/// The time that counts as having passed before the first frame.
const FIRST_STEP_SECONDS: f64 = 1.0 / 60.0;
/// The shortest time step. Rates are found by dividing by the step, so a little time must pass even
/// between two frames with the same time.
const MIN_STEP_SECONDS: f64 = 1e-4;

/// What a [`Player`] plays: the files and the `-e` code of the command line.
///
/// As on the command line, a model alone gets a camera and the default style. With no scene and no
/// model, the demo is played.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Sources {
    files: Vec<PathBuf>,
    code: Vec<String>,
    meshes: Vec<(String, TriangleMesh)>,
    camera: Option<Viewpoint>,
}

impl Sources {
    /// No files and no code.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds scenes (`.ron`), scripts (`.rhai`) and models (`.obj`, `.ply`, `.stl`, `.gltf`,
    /// `.glb`, `.vrm`, `.fbx`).
    pub fn files(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.files.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Adds script text, which runs after all the files.
    pub fn code(mut self, code: impl Into<String>) -> Self {
        self.code.push(code.into());
        self
    }

    /// Adds a mesh from memory, as an object that scripts know by this name.
    pub fn mesh(mut self, name: impl Into<String>, mesh: TriangleMesh) -> Self {
        self.meshes.push((name.into(), mesh));
        self
    }

    /// Sets the camera of the opening view, to which the sizes of strokes and hatching are relative.
    /// It stays until [`Player::set_camera`] moves it.
    pub fn camera(mut self, camera: Viewpoint) -> Self {
        self.camera = Some(camera);
        self
    }

    /// Reads the files and runs the scripts. It needs no GPU.
    ///
    /// # Errors
    ///
    /// For the first file that cannot be read, or script that fails, and for a camera that is not valid.
    pub fn open(self) -> Result<Player, Error> {
        let mut inputs = Inputs {
            files: self.files,
            code: self.code,
        };
        inputs.check().map_err(Error::from_diagnostic)?;
        if let Some(camera) = self.camera {
            inputs.code.push(camera_code(&camera.placement()?));
        }
        let thread = ScriptThread::start(|| PlayerState::new(inputs))
            .map_err(|error| Error::from_message(format!("cannot start a thread: {error}")))?;
        let start = |session: &mut Session, _: f64| {
            for (name, mesh) in self.meshes {
                session
                    .add_mesh(&name, mesh.into_geometry())
                    .map_err(|error| vec![error])?;
            }
            session.start()
        };
        thread.run(|state| state.change_session(start))?;
        Ok(Player { thread })
    }
}

/// A scene and its look, with what each frame hands to the next to keep the lines steady.
///
/// It runs scripts on a thread of its own, and waits for them, so it needs no large stack. A call
/// that fails leaves the picture as it was.
pub struct Player {
    thread: ScriptThread<PlayerState>,
}

impl Player {
    /// Computes the frame at `time` seconds, for a picture of `size` pixels. It needs no GPU.
    ///
    /// Patterns carry on from the frame before, so ask for frames in order. At the times 0, 1/60,
    /// 2/60 and so on, they are those of `inkloop render`.
    ///
    /// # Errors
    ///
    /// If a script's closure fails, the time is not from 0 to 10⁹, a side is not from 1 to 8192, or
    /// one side is over 64 times the other.
    pub fn frame(&mut self, time: f64, size: [u32; 2]) -> Result<Frame, Error> {
        if !VALID_SECONDS.contains(&time) {
            return Err(Error::from_message(format!(
                "the time must be 0 to {:e} seconds, not {time}",
                VALID_SECONDS.end
            )));
        }
        let [width, height] = size;
        gpu::checked_size(size, gpu::MAX_SIDE).map_err(|cause| {
            Error::from_message(format!("the size {width}x{height} is not allowed: {cause}"))
        })?;
        self.thread.run(move |state| state.frame(time, size))
    }

    /// Places the camera for the frames that follow, whatever the scripts say.
    ///
    /// # Errors
    ///
    /// If a number is out of range, or the three vectors do not fix a view.
    pub fn set_camera(&mut self, camera: Viewpoint) -> Result<(), Error> {
        let placement = camera.placement()?;
        self.thread.run(move |state| state.camera = Some(placement));
        Ok(())
    }

    /// Runs script text as if it were typed in the console. The lines keep their patterns.
    ///
    /// Each call is kept and builds the look anew. For what changes in every frame, use
    /// [`Self::feed`].
    ///
    /// # Errors
    ///
    /// If the script fails, or names what nothing defines.
    pub fn evaluate(&mut self, code: &str) -> Result<(), Error> {
        let code = code.to_owned();
        self.thread
            .run(move |state| state.change_session(|session, now| session.evaluate(&code, now)))
    }

    /// Sets the numbers that scripts read as `osc(address)`, `osc(address, 1)` and so on. No socket
    /// is opened.
    ///
    /// This is how a program steers any setting. A number is 0 until it is
    /// fed.
    ///
    /// # Errors
    ///
    /// Unless the address starts with `/`, has no spaces and at most 128 bytes, and there are at
    /// most 16 numbers, all finite.
    pub fn feed(&mut self, address: &str, numbers: &[f64]) -> Result<(), Error> {
        if !feeds::is_address(address) {
            let max_bytes = feeds::MAX_ADDRESS_BYTES;
            return Err(Error::from_message(format!(
                "the address {address:?} must start with /, and have no spaces and at most {max_bytes} bytes"
            )));
        }
        let max_count = feeds::OSC_ARGUMENTS;
        let are_finite = numbers.iter().all(|number| number.is_finite());
        if numbers.len() > max_count.into() || !are_finite {
            return Err(Error::from_message(format!(
                "{address} takes at most {max_count} numbers, all finite"
            )));
        }
        let values: Feeds = (0..)
            .zip(numbers)
            .map(|(index, &number)| (feeds::osc(address, index), number))
            .collect();
        self.thread.run(|state| state.fed_values.extend(values));
        Ok(())
    }

    /// The warnings, what scripts printed and the results of [`Self::evaluate`], since the last
    /// call.
    pub fn take_messages(&mut self) -> Vec<String> {
        self.thread.run(|state| std::mem::take(&mut state.messages))
    }
}

impl fmt::Debug for Player {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Player").finish_non_exhaustive()
    }
}

/// The part of a player that lives on its thread.
struct PlayerState {
    session: Session,
    /// The coherence state that each frame hands to the next.
    frame_state: FrameState,
    previous_frame: Option<PreviousFrame>,
    /// The latest values from [`Player::feed`].
    fed_values: Feeds,
    camera: Option<CameraPlacement>,
    messages: Vec<String>,
    /// The frames' warnings so far, which would otherwise repeat with every frame.
    reported_warnings: BTreeSet<String>,
}

/// The latest frame that was computed without an error.
#[derive(Clone, Copy)]
struct PreviousFrame {
    number: u64,
    time: f64,
}

impl PlayerState {
    fn new(inputs: Inputs) -> Self {
        Self {
            session: Session::new(inputs),
            camera: None,
            frame_state: FrameState::default(),
            previous_frame: None,
            fed_values: Feeds::new(),
            messages: Vec::new(),
            reported_warnings: BTreeSet::new(),
        }
    }

    /// Applies `change` to the session, and collects its messages. It is given the previous frame's
    /// time.
    fn change_session(
        &mut self,
        change: impl FnOnce(&mut Session, f64) -> Result<ChangeReport, Errors>,
    ) -> Result<(), Error> {
        let now = self.previous_frame.map_or(0.0, |frame| frame.time);
        let ChangeReport { lines, warnings } =
            change(&mut self.session, now).map_err(Error::from_diagnostics)?;
        self.messages.extend(lines);
        self.messages
            .extend(warnings.iter().map(Diagnostic::to_string));
        Ok(())
    }

    fn frame(&mut self, time: f64, size: [u32; 2]) -> Result<Frame, Error> {
        let (number, step) = match self.previous_frame {
            Some(previous) => (previous.number + 1, (time - previous.time).abs()),
            None => (0, FIRST_STEP_SECONDS),
        };
        let show = self.session.show();
        let mut request = Request::at(&show, time, step.max(MIN_STEP_SECONDS) as f32, size);
        request.camera = self.camera;
        Arc::make_mut(&mut request.feeds).extend(self.fed_values.clone());
        let frame = pipeline::frame(&show, &request, &self.frame_state);
        if !frame.errors.is_empty() {
            return Err(Error::from_diagnostics(frame.errors));
        }
        for notice in frame.warnings {
            let warning = notice.into_warning().to_string();
            if self.reported_warnings.insert(warning.clone()) {
                self.messages.push(warning);
            }
        }
        self.frame_state = frame.state;
        self.previous_frame = Some(PreviousFrame { number, time });
        Ok(Frame::new(frame.views, &show.overlays(time), number, size))
    }
}
