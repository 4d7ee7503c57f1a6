//! The sound devices. Each has a thread that opens it, and opens it again when it has gone.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use anyhow::Context;
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{FromSample, Sample, SampleFormat, SizedSample, Stream};
use crossbeam_channel::{Sender, select};
use parking_lot::Mutex;

use crate::app::live::Channels;
use crate::base::diagnostic::Diagnostic;
use crate::engine::audio::{SoundTrack, StereoSample};
use crate::engine::look::Name;

/// The wait after a device could not be opened, and after a stream broke off. A busy machine can make one do that.
const RETRY: Duration = Duration::from_secs(3);
const HICCUP: Duration = Duration::from_millis(100);
/// What no frame has taken after this many seconds is dropped.
const MOST_SECONDS: usize = 2;
/// The speaker jumps to where the picture is, once they are this many seconds apart.
const MOST_DRIFT: f64 = 0.15;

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

/// Keeps a stream going until what this returns is dropped. Each loss is told once, with its `outcome`.
fn keep_open(
    hub: Arc<Channels>,
    outcome: &'static str,
    open: impl Fn(Sender<anyhow::Error>) -> anyhow::Result<Stream> + Send + 'static,
) -> Sender<()> {
    let (is_wanted, ending) = crossbeam_channel::bounded::<()>(0);
    crate::app::live::spawn("sound", move || {
        let mut is_told = false;
        loop {
            let ((failed, failures), start, mut pause) =
                (crossbeam_channel::bounded(1), Instant::now(), RETRY);
            let error = match open(failed.clone())
                .and_then(|stream| Ok(stream.play().map(|()| stream)?))
            {
                Ok(_stream) => {
                    pause = HICCUP;
                    select! { recv(failures) -> error => error.unwrap_or_else(Into::into), recv(ending) -> _ => return }
                }
                Err(error) => error,
            };
            is_told &= start.elapsed() < RETRY;
            if !std::mem::replace(&mut is_told, true) {
                hub.warn(&Diagnostic::warning(format!("{outcome}: {error:#}")));
            }
            if ending
                .recv_timeout(pause)
                .is_err_and(|error| error.is_disconnected())
            {
                return;
            }
        }
    });
    is_wanted
}

/// The samples that have come, and their rate.
type Captured = Arc<Mutex<(Vec<StereoSample>, u32)>>;

pub struct Microphone {
    pub device: Option<Name>,
    captured: Captured,
    /// It leads to something for as long as a stream is open.
    stream: Arc<Mutex<Weak<()>>>,
    _is_wanted: Sender<()>,
}

fn input_named(part: Option<&str>) -> anyhow::Result<cpal::Device> {
    let host = cpal::default_host();
    let Some(part) = part else {
        return host.default_input_device().context("the system has none");
    };
    let inputs: Vec<cpal::Device> = host.input_devices()?.collect();
    let names: Vec<String> = inputs.iter().map(ToString::to_string).collect();
    let found = inputs
        .into_iter()
        .zip(&names)
        .find(|(_, name)| name.to_lowercase().contains(&part.to_lowercase()));
    found
        .map(|(device, _)| device)
        .with_context(|| format!("none has {part:?} in its name, among {names:?}"))
}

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
    let channels = usize::from(config.channels).max(1);
    let take = move |data: &[T], _: &cpal::InputCallbackInfo| {
        let _lives_with_the_stream = &is_open;
        let (samples, rate) = &mut *captured.lock();
        if samples.len() < MOST_SECONDS * *rate as usize {
            samples.extend(
                data.chunks_exact(channels)
                    .map(|all| [all[0], all[1 % channels]].map(i16::from_sample)),
            );
        }
    };
    Ok(device.build_input_stream(config, take, on_error(failed), None)?)
}

impl Microphone {
    pub fn open(device: Option<Name>, hub: Arc<Channels>) -> Self {
        let captured = Captured::default();
        let (name, shared) = (device.clone(), captured.clone());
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
            _is_wanted: keep_open(hub, "there is no sound input, so its signals hold", open),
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
    pub fn take(&self) -> Option<(Vec<StereoSample>, u32)> {
        let (samples, rate) = &mut *self.captured.lock();
        (!samples.is_empty()).then(|| (std::mem::take(samples), *rate))
    }
}

pub struct Speaker {
    /// Where the picture was in the file, when, and the volume.
    lead: Arc<Mutex<(f64, Instant, f32)>>,
    _is_wanted: Sender<()>,
}

impl Speaker {
    pub fn open(track: Arc<SoundTrack>, hub: Arc<Channels>) -> Self {
        let lead = Arc::new(Mutex::new((0.0, Instant::now(), 0.0)));
        let shared = lead.clone();
        let open = move |failed: Sender<anyhow::Error>| {
            let device = cpal::default_host()
                .default_output_device()
                .context("the system has none")?;
            let (config, track, lead, mut cursor) = (
                device.default_output_config()?.config(),
                track.clone(),
                shared.clone(),
                0.0_f64,
            );
            let (channels, rate) = (usize::from(config.channels).max(1), config.sample_rate);
            let fill = move |data: &mut [f32], _: &cpal::OutputCallbackInfo| {
                let (position, at, volume): (f64, Instant, f32) = *lead.lock();
                let wanted = position + at.elapsed().as_secs_f64();
                cursor = if (cursor - wanted).abs() > MOST_DRIFT {
                    wanted
                } else {
                    cursor
                };
                for (all, pair) in data
                    .chunks_exact_mut(channels)
                    .zip(track.played_from(cursor, rate))
                {
                    (0..).zip(all).for_each(|(channel, sample)| {
                        *sample = pair
                            .get(channel)
                            .map_or(0.0, |&own: &i16| volume * f32::from_sample(own))
                    });
                }
                cursor += (data.len() / channels) as f64 / f64::from(rate);
            };
            Ok(device.build_output_stream(config, fill, on_error(failed), None)?)
        };
        Self {
            _is_wanted: keep_open(
                hub,
                "there is no sound output, so the file is only listened to",
                open,
            ),
            lead,
        }
    }

    pub fn follow(&self, seconds: f64, volume: f32) {
        *self.lead.lock() = (seconds, Instant::now(), volume);
    }
}
