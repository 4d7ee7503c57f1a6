//! The sound devices. Each has a thread that opens it, and opens it again when it has gone.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::Context;
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{FromSample, Sample, SampleFormat, SizedSample, Stream};
use crossbeam_channel::{RecvTimeoutError, Sender, select};
use parking_lot::Mutex;

use crate::app::live::{Channels, spawn};
use crate::base::diagnostic::Diagnostic;
use crate::engine::audio::{SoundTrack, StereoSample};
use crate::engine::look::Name;

/// The wait after a device could not be opened.
const RETRY_DELAY: Duration = Duration::from_secs(3);
/// The wait after a stream broke off, which a busy machine can cause.
const RESTART_DELAY: Duration = Duration::from_millis(100);
/// What no frame has taken after this many seconds is dropped.
const MAX_BUFFERED_SECONDS: usize = 2;
/// The speaker jumps to where the picture is, once they are this many seconds apart.
const MAX_DRIFT_SECONDS: f64 = 0.15;

/// A stream's error callback, which passes on the errors that end the stream.
fn on_error(failed: Sender<anyhow::Error>) -> impl FnMut(cpal::Error) {
    move |error| {
        if !matches!(
            error.kind(),
            cpal::ErrorKind::Xrun
                | cpal::ErrorKind::DeviceChanged
                | cpal::ErrorKind::RealtimeDenied
        ) {
            _ = failed.try_send(error.into());
        }
    }
}

/// Keeps a stream open, on a thread of its own, until the result is dropped. Each loss of the
/// stream gets one warning, which starts with its `consequence`.
fn keep_open(
    channels: Arc<Channels>,
    consequence: &'static str,
    open: impl Fn(Sender<anyhow::Error>) -> anyhow::Result<Stream> + Send + 'static,
) -> Sender<()> {
    let (keep_alive, dropped) = crossbeam_channel::bounded::<()>(0);
    spawn("sound", move || {
        let mut has_warned = false;
        loop {
            let (failed, failures) = crossbeam_channel::bounded(1);
            let start = Instant::now();
            let playing = open(failed.clone()).and_then(|stream| {
                stream.play()?;
                Ok(stream)
            });
            let (error, delay) = match playing {
                Ok(_stream) => select! {
                    recv(failures) -> error => (error.unwrap_or_else(Into::into), RESTART_DELAY),
                    recv(dropped) -> _ => return,
                },
                Err(error) => (error, RETRY_DELAY),
            };
            // After a stream that has worked for a while, a loss is news again.
            if !has_warned || start.elapsed() >= RETRY_DELAY {
                channels.warn(&Diagnostic::warning(format!("{consequence}: {error:#}")));
                has_warned = true;
            }
            if dropped.recv_timeout(delay) == Err(RecvTimeoutError::Disconnected) {
                return;
            }
        }
    });
    keep_alive
}

/// The samples that have come, and their rate.
type Captured = Arc<Mutex<(Vec<StereoSample>, u32)>>;

/// A sound input, whose samples collect until a frame takes them.
pub struct Microphone {
    pub device: Option<Name>,
    captured: Captured,
    /// Has a strong reference for as long as a stream is open.
    stream: Arc<Mutex<Weak<()>>>,
    _keep_alive: Sender<()>,
}

/// The first input device with `part` in its name, or with `None` the default one.
fn input_named(part: Option<&str>) -> anyhow::Result<cpal::Device> {
    let host = cpal::default_host();
    let Some(part) = part else {
        return host
            .default_input_device()
            .context("the system has none set as its default sound device");
    };
    let inputs: Vec<cpal::Device> = host.input_devices()?.collect();
    let names: Vec<String> = inputs.iter().map(ToString::to_string).collect();
    let found = inputs
        .into_iter()
        .zip(&names)
        .find(|(_, name)| name.to_lowercase().contains(&part.to_lowercase()));
    found.map(|(device, _)| device).with_context(|| {
        format!("none of the sound devices has {part:?} in its name; they are {names:?}")
    })
}

/// Opens a stream that appends the device's first two channels to `captured`.
fn capture<T: SizedSample>(
    device: &cpal::Device,
    config: cpal::StreamConfig,
    captured: Captured,
    is_open: Arc<()>,
    failed: Sender<anyhow::Error>,
) -> anyhow::Result<Stream>
where
    i16: FromSample<T>,
{
    *captured.lock() = (Vec::new(), config.sample_rate);
    let channel_count = usize::from(config.channels).max(1);
    let take = move |data: &[T], _: &cpal::InputCallbackInfo| {
        let _lives_with_the_stream = &is_open;
        let (samples, rate) = &mut *captured.lock();
        if samples.len() < MAX_BUFFERED_SECONDS * *rate as usize {
            let to_stereo =
                |frame: &[T]| [frame[0], frame[1 % channel_count]].map(i16::from_sample);
            samples.extend(data.chunks_exact(channel_count).map(to_stereo));
        }
    };
    Ok(device.build_input_stream(config, take, on_error(failed), None)?)
}

impl Microphone {
    pub fn open(device: Option<Name>, channels: Arc<Channels>) -> Self {
        let captured = Captured::default();
        let name = device.clone();
        let shared = captured.clone();
        let stream: Arc<Mutex<Weak<()>>> = Arc::default();
        let shared_stream = stream.clone();
        let open = move |failed: Sender<anyhow::Error>| {
            let device = input_named(name.as_deref())?;
            let usual = device.default_input_config()?;
            let capture = match usual.sample_format() {
                SampleFormat::I16 => capture::<i16>,
                SampleFormat::I32 => capture::<i32>,
                _ => capture::<f32>,
            };
            let is_open = Arc::new(());
            *shared_stream.lock() = Arc::downgrade(&is_open);
            capture(&device, usual.config(), shared.clone(), is_open, failed)
        };
        Self {
            _keep_alive: keep_open(
                channels,
                "there is no sound input, so the sound signals keep their last values",
                open,
            ),
            device,
            captured,
            stream,
        }
    }

    /// Whether the device is open just now.
    pub fn is_open(&self) -> bool {
        self.stream.lock().strong_count() > 0
    }

    /// What has come since the last call, and its rate.
    pub fn take_samples(&self) -> Option<(Vec<StereoSample>, u32)> {
        let (samples, rate) = &mut *self.captured.lock();
        (!samples.is_empty()).then(|| (std::mem::take(samples), *rate))
    }
}

/// Plays a sound file in step with the picture.
pub struct Speaker {
    playhead: Arc<Mutex<Playhead>>,
    _keep_alive: Sender<()>,
}

/// Where the picture was in the sound file at an instant, and the volume there.
#[derive(Clone, Copy)]
struct Playhead {
    seconds: f64,
    at: Instant,
    volume: f32,
}

impl Speaker {
    pub fn open(track: Arc<SoundTrack>, channels: Arc<Channels>) -> Self {
        let playhead = Arc::new(Mutex::new(Playhead {
            seconds: 0.0,
            at: Instant::now(),
            volume: 0.0,
        }));
        let shared = playhead.clone();
        let open = move |failed| open_output(track.clone(), shared.clone(), failed);
        let consequence =
            "there is no sound output, so the sound file drives the picture but is not heard";
        Self {
            playhead,
            _keep_alive: keep_open(channels, consequence, open),
        }
    }

    /// Tells the speaker where the picture is in the file.
    pub fn follow(&self, seconds: f64, volume: f32) {
        *self.playhead.lock() = Playhead {
            seconds,
            at: Instant::now(),
            volume,
        };
    }
}

/// Opens a stream on the default output, which plays `track` from wherever `playhead` is.
fn open_output(
    track: Arc<SoundTrack>,
    playhead: Arc<Mutex<Playhead>>,
    failed: Sender<anyhow::Error>,
) -> anyhow::Result<Stream> {
    let device = cpal::default_host()
        .default_output_device()
        .context("the system has none set as its default sound device")?;
    let config = device.default_output_config()?.config();
    let channel_count = usize::from(config.channels).max(1);
    let rate = config.sample_rate;
    let mut position_seconds = 0.0_f64;
    let fill = move |data: &mut [f32], _: &cpal::OutputCallbackInfo| {
        let Playhead {
            seconds,
            at,
            volume,
        } = *playhead.lock();
        let wanted = seconds + at.elapsed().as_secs_f64();
        if (position_seconds - wanted).abs() > MAX_DRIFT_SECONDS {
            position_seconds = wanted;
        }
        let frames = data.chunks_exact_mut(channel_count);
        for (frame, stereo) in frames.zip(track.samples_from(position_seconds, rate)) {
            for (channel, sample) in frame.iter_mut().enumerate() {
                *sample = stereo
                    .get(channel)
                    .map_or(0.0, |&own| volume * f32::from_sample(own));
            }
        }
        position_seconds += (data.len() / channel_count) as f64 / f64::from(rate);
    };
    Ok(device.build_output_stream(config, fill, on_error(failed), None)?)
}
