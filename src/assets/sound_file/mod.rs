//! Sound files: decoding WAV, FLAC, MP3 and Ogg Vorbis, and writing WAV.

use std::fs::File;
use std::io::BufWriter;
use std::ops::RangeInclusive;
use std::path::Path;

use symphonia::core::errors::Error;
use symphonia::core::formats::TrackType;
use symphonia::core::io::MediaSourceStream;

use crate::assets::import::extension;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::audio::{SoundTrack, StereoSample, to_stereo};

/// An hour at 48 kHz, which takes 700 MB.
const MAX_SAMPLES: usize = 3600 * 48_000;
const TOO_LONG: &str = "the sound is longer than the limit, which is an hour at 48 kHz";
const SAMPLE_RATES: RangeInclusive<u32> = 4000..=384_000;
/// The most 16-bit values in a WAV file, whose sizes have 32 bits. Room is left for the header.
const MAX_WAV_VALUES: u32 = u32::MAX / 2 - 64;

/// Decodes and analyses a sound file.
pub fn read_sound(path: &Path) -> Result<SoundTrack> {
    let (rate, samples) = decode(path).map_err(|error| {
        Diagnostic::error(format!("cannot read the sound: {error}"))
            .in_file(path)
            .hint("a sound file can be WAV, FLAC, MP3 or Ogg Vorbis")
    })?;
    Ok(SoundTrack::new(rate, samples))
}

/// The sample rate and the samples of a sound file.
fn decode(path: &Path) -> anyhow::Result<(u32, Vec<StereoSample>)> {
    anyhow::ensure!(path.metadata()?.is_file(), "it is not a regular file");
    let stream = MediaSourceStream::new(Box::new(File::open(path)?), Default::default());
    let mut format = symphonia::default::get_probe().probe(
        &Default::default(),
        stream,
        Default::default(),
        Default::default(),
    )?;
    let track = format
        .default_track(TrackType::Audio)
        .ok_or(Error::Unsupported("it has no sound"))?;
    let parameters = track
        .codec_params
        .as_ref()
        .and_then(|parameters| parameters.audio())
        .ok_or(Error::Unsupported("it has no sound"))?;
    let track_id = track.id;
    let rate = parameters.sample_rate.unwrap_or_default();
    anyhow::ensure!(
        SAMPLE_RATES.contains(&rate),
        "it has {rate} samples a second, which is not a supported sample rate"
    );
    let mut claimed_samples = track.num_frames.unwrap_or_default();
    if extension(path) == "wav" {
        // A WAV that was streamed claims the most that its header can hold.
        claimed_samples = claimed_samples.min(path.metadata()?.len());
    }
    anyhow::ensure!(claimed_samples <= MAX_SAMPLES as u64, TOO_LONG);

    let mut decoder =
        symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default())?;
    let mut samples = Vec::new();
    let mut interleaved = Vec::<i16>::new();
    // A file that is cut short or has a bad packet plays as far as it can, as in any player.
    while let Ok(Some(packet)) = format.next_packet() {
        if packet.track_id != track_id {
            continue;
        }
        let Ok(decoded) = decoder.decode(&packet) else {
            continue;
        };
        interleaved.resize(decoded.samples_interleaved(), 0);
        decoded.copy_to_slice_interleaved(&mut interleaved);
        let channel_count = decoded.spec().channels().count().max(1);
        samples.extend(interleaved.chunks_exact(channel_count).map(to_stereo));
        anyhow::ensure!(samples.len() <= MAX_SAMPLES, TOO_LONG);
    }
    anyhow::ensure!(!samples.is_empty(), "it has no samples");
    Ok((rate, samples))
}

/// Writes `seconds` of `track`, from the time `start`, to a temporary WAV file.
pub fn excerpt(
    track: &SoundTrack,
    start: f64,
    seconds: f64,
) -> anyhow::Result<tempfile::NamedTempFile> {
    let file = tempfile::NamedTempFile::new()?;
    let count = (seconds * f64::from(track.sample_rate)).ceil() as usize;
    let samples = track.samples_from(start, track.sample_rate).take(count);
    write(&mut wav_writer(file.path(), track.sample_rate)?, samples)?;
    Ok(file)
}

type Wav = hound::WavWriter<BufWriter<File>>;

/// Creates a WAV file of 16-bit stereo samples.
pub fn wav_writer(path: &Path, sample_rate: u32) -> hound::Result<Wav> {
    let spec = hound::WavSpec {
        channels: 2,
        sample_rate,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    hound::WavWriter::create(path, spec)
}

/// Appends `samples` and updates the header, so that the file is valid even if the program dies.
pub fn write(wav: &mut Wav, samples: impl Iterator<Item = StereoSample>) -> anyhow::Result<()> {
    for sample in samples.flatten() {
        anyhow::ensure!(
            wav.len() < MAX_WAV_VALUES,
            "a WAV cannot hold more than 4 GiB"
        );
        wav.write_sample(sample)?;
    }
    Ok(wav.flush()?)
}

#[cfg(test)]
pub mod tests;
