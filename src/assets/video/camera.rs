//! The live picture of a camera, through ffmpeg. It is open only while frames ask for its picture.

use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::decoder::{self, PictureStream};
use crate::assets::ffmpeg::{self, FfmpegProcess};
use crate::base::diagnostic::Diagnostic;
use crate::engine::drawing::media::{FrameTiming, MovingPicture, PictureUse, VideoFrame};

/// A camera whose picture has not been asked for in this time is closed.
const IDLE_TIME: Duration = Duration::from_secs(2);
/// A camera that has failed is tried again this often.
const RETRY_INTERVAL: Duration = Duration::from_secs(2);

/// The device, if a picture's name is "camera" or "camera:DEVICE".
pub fn device_named_by(path: &Path) -> Option<&str> {
    match path.file_name()?.to_str()? {
        "camera" => Some("0"),
        name => name.strip_prefix("camera:"),
    }
}

/// The command that reads `device`: a number on Linux, a number or a name on macOS, and a name on Windows.
fn input_command(device: &str) -> Command {
    let mut command = ffmpeg::command("ffmpeg");
    if cfg!(target_os = "macos") {
        command.args([
            "-f",
            "avfoundation",
            "-framerate",
            "30",
            "-i",
            &format!("{device}:none"),
        ]);
    } else if cfg!(windows) {
        command.args(["-f", "dshow", "-i", &format!("video={device}")]);
    } else {
        command.args(["-f", "v4l2", "-i", &format!("/dev/video{device}")]);
    }
    command
}

pub struct LiveCamera {
    device: String,
    purpose: PictureUse,
    state: Arc<Mutex<CameraState>>,
}

struct CameraState {
    latest: VideoFrame,
    /// `None` while the camera is closed.
    process: Option<FfmpegProcess>,
    last_asked: Instant,
    next_try: Instant,
}

impl CameraState {
    fn note_failure(&mut self, device: &str, cause: &str) {
        self.next_try = Instant::now() + RETRY_INTERVAL;
        // The first message stands, so that the user is told once.
        self.latest.problem.get_or_insert_with(|| {
            Diagnostic::warning(format!("camera {device} gives no picture: {cause}"))
                .hint("it is tried again until it does")
        });
    }
}

impl LiveCamera {
    pub fn new(device: &str, purpose: PictureUse) -> Self {
        let state = CameraState {
            latest: VideoFrame::default(),
            process: None,
            last_asked: Instant::now(),
            next_try: Instant::now(),
        };
        Self {
            device: device.into(),
            purpose,
            state: Arc::new(Mutex::new(state)),
        }
    }

    fn open(&self) -> Result<FfmpegProcess, String> {
        let side = super::largest_side(self.purpose);
        let (process, pictures) = decoder::start(input_command(&self.device), side)?;
        let state = Arc::downgrade(&self.state);
        let device = self.device.clone();
        let purpose = self.purpose;
        let thread = std::thread::Builder::new().name("camera".into());
        match thread.spawn(move || receive(pictures, &state, &device, purpose)) {
            Ok(_) => Ok(process),
            Err(error) => Err(error.to_string()),
        }
    }
}

/// Keeps the newest picture, until the camera fails, is idle or is dropped.
fn receive(
    mut pictures: PictureStream,
    state: &Weak<Mutex<CameraState>>,
    device: &str,
    purpose: PictureUse,
) {
    loop {
        let texture = pictures.next().map(|picture| purpose.prepare(picture));
        let Some(shared) = state.upgrade() else {
            return;
        };
        let mut state = shared.lock();
        if texture.is_none() {
            let complaint = state.process.take().and_then(|mut process| process.stop());
            return state.note_failure(device, complaint.as_deref().unwrap_or("it has stopped"));
        }
        state.latest = VideoFrame {
            texture,
            problem: None,
        };
        if state.last_asked.elapsed() > IDLE_TIME {
            state.process = None;
            return;
        }
    }
}

impl MovingPicture for LiveCamera {
    fn frame(&self, _time: f64, _timing: FrameTiming) -> VideoFrame {
        let mut state = self.state.lock();
        state.last_asked = Instant::now();
        if state.process.is_none() && state.last_asked >= state.next_try {
            match self.open() {
                Ok(process) => state.process = Some(process),
                Err(cause) => state.note_failure(&self.device, &cause),
            }
        }
        state.latest.clone()
    }

    fn is_open_camera(&self) -> bool {
        let state = self.state.lock();
        state.process.is_some() && state.latest.problem.is_none()
    }
}
