//! A sound file, decoded and listened to once. It goes round in a loop.

use std::fs::File;
use std::path::Path;

use symphonia::core::errors::Error;
use symphonia::core::formats::TrackType;
use symphonia::core::io::MediaSourceStream;

use super::{Ear, Heard, Pair, pair};
use crate::diagnostic::{Diagnostic, Result};

/// An hour at 48 kHz, which takes 700 MB.
const MOST_SAMPLES: usize = 3600 * 48_000;
const RATES: std::ops::RangeInclusive<u32> = 4000..=384_000;

pub struct Track {
    pub rate: u32,
    samples: Vec<Pair>,
    /// After each `hop` samples.
    heard: Vec<Heard>,
    hop: usize,
}

fn decode(path: &Path) -> anyhow::Result<(u32, Vec<Pair>)> {
    anyhow::ensure!(path.metadata()?.is_file(), "it is not a regular file");
    let stream = MediaSourceStream::new(Box::new(File::open(path)?), Default::default());
    let mut format = symphonia::default::get_probe().probe(
        &Default::default(),
        stream,
        Default::default(),
        Default::default(),
    )?;
    let track = format.default_track(TrackType::Audio).ok_or(Error::Unsupported("it has no sound"))?;
    let parameters =
        track.codec_params.as_ref().and_then(|it| it.audio()).ok_or(Error::Unsupported("it has no sound"))?;
    let (id, rate) = (track.id, parameters.sample_rate.unwrap_or_default());
    let too_long = "it is longer than the limit, which is an hour at 48 kHz";
    anyhow::ensure!(RATES.contains(&rate), "it has {rate} samples a second");
    // A WAV that was streamed claims the most that its header can hold.
    let claimed = track.num_frames.unwrap_or_default().min(if crate::import::extension(path) == "wav" {
        path.metadata()?.len()
    } else {
        u64::MAX
    });
    anyhow::ensure!(claimed <= MOST_SAMPLES as u64, too_long);
    let mut decoder = symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default())?;
    let (mut samples, mut packed) = (Vec::new(), Vec::<i16>::new());
    // A file that is cut short or has a bad packet plays as far as it can, as in any player.
    while let Ok(Some(packet)) = format.next_packet() {
        let Some(Ok(decoded)) = (packet.track_id == id).then(|| decoder.decode(&packet)) else { continue };
        packed.resize(decoded.samples_interleaved(), 0);
        decoded.copy_to_slice_interleaved(&mut packed);
        samples.extend(packed.chunks_exact(decoded.spec().channels().count().max(1)).map(pair));
        anyhow::ensure!(samples.len() <= MOST_SAMPLES, too_long);
    }
    anyhow::ensure!(!samples.is_empty(), "it has no samples");
    Ok((rate, samples))
}

impl Track {
    pub fn read(path: &Path) -> Result<Self> {
        let (rate, samples) = decode(path).map_err(|error| {
            Diagnostic::error(format!("cannot read the sound: {error}"))
                .in_file(path)
                .hint("it can be WAV, FLAC, MP3 or Ogg Vorbis")
        })?;
        let mut ear = Ear::new(rate);
        let heard = [Heard::default()]
            .into_iter()
            .chain(samples.iter().filter_map(|&pair| ear.listen(pair)))
            .collect();
        Ok(Self { hop: ear.hop(), rate, samples, heard })
    }

    fn index(&self, seconds: f64) -> usize {
        (seconds * f64::from(self.rate)).round() as usize % self.samples.len()
    }

    pub fn heard_at(&self, seconds: f64) -> &Heard {
        &self.heard[self.index(seconds) / self.hop]
    }

    /// A WAV of so many seconds from `start`.
    pub fn excerpt(&self, start: f64, seconds: f64) -> anyhow::Result<tempfile::NamedTempFile> {
        let file = tempfile::NamedTempFile::new()?;
        let samples =
            self.played_from(start, self.rate).take((seconds * f64::from(self.rate)).ceil() as usize);
        super::write(&mut super::wav_writer(file.path(), self.rate)?, samples).map(|()| file)
    }

    /// Its samples from `seconds` on, at any `rate`, without end.
    pub fn played_from(&self, seconds: f64, rate: u32) -> impl Iterator<Item = Pair> {
        let (first, stride) = (self.index(seconds), f64::from(self.rate) / f64::from(rate));
        (0_u64..).map(move |number| {
            let place = number as f64 * stride;
            let [from, to] = [0, 1].map(|next| {
                self.samples[(first + place as usize + next) % self.samples.len()].map(f64::from)
            });
            [0, 1].map(|channel| (from[channel] + (to[channel] - from[channel]) * place.fract()) as i16)
        })
    }
}
