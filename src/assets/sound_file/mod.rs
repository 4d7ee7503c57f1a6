//! Sound files: decoding WAV, FLAC, MP3 and Ogg Vorbis, and writing WAV.

use std::fs::File;
use std::path::Path;

use symphonia::core::errors::Error;
use symphonia::core::formats::TrackType;
use symphonia::core::io::MediaSourceStream;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::audio::{SoundTrack, StereoSample, pair};

/// An hour at 48 kHz, which takes 700 MB.
const MOST_SAMPLES: usize = 3600 * 48_000;
const RATES: std::ops::RangeInclusive<u32> = 4000..=384_000;

/// Decodes and analyses a sound file.
pub fn read_sound(path: &Path) -> Result<SoundTrack> {
    let (rate, samples) = decode(path).map_err(|error| {
        Diagnostic::error(format!("cannot read the sound: {error}"))
            .in_file(path)
            .hint("it can be WAV, FLAC, MP3 or Ogg Vorbis")
    })?;
    Ok(SoundTrack::new(rate, samples))
}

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
        .and_then(|it| it.audio())
        .ok_or(Error::Unsupported("it has no sound"))?;
    let (id, rate) = (track.id, parameters.sample_rate.unwrap_or_default());
    let too_long = "it is longer than the limit, which is an hour at 48 kHz";
    anyhow::ensure!(RATES.contains(&rate), "it has {rate} samples a second");
    // A WAV that was streamed claims the most that its header can hold.
    let claimed = track.num_frames.unwrap_or_default().min(
        if crate::assets::import::extension(path) == "wav" {
            path.metadata()?.len()
        } else {
            u64::MAX
        },
    );
    anyhow::ensure!(claimed <= MOST_SAMPLES as u64, too_long);
    let mut decoder =
        symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default())?;
    let (mut samples, mut packed) = (Vec::new(), Vec::<i16>::new());
    // A file that is cut short or has a bad packet plays as far as it can, as in any player.
    while let Ok(Some(packet)) = format.next_packet() {
        let Some(Ok(decoded)) = (packet.track_id == id).then(|| decoder.decode(&packet)) else {
            continue;
        };
        packed.resize(decoded.samples_interleaved(), 0);
        decoded.copy_to_slice_interleaved(&mut packed);
        samples.extend(
            packed
                .chunks_exact(decoded.spec().channels().count().max(1))
                .map(pair),
        );
        anyhow::ensure!(samples.len() <= MOST_SAMPLES, too_long);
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
    let count = (seconds * f64::from(track.rate)).ceil() as usize;
    let samples = track.played_from(start, track.rate).take(count);
    write(&mut wav_writer(file.path(), track.rate)?, samples)?;
    Ok(file)
}

type Wav = hound::WavWriter<std::io::BufWriter<std::fs::File>>;

pub fn wav_writer(path: &std::path::Path, sample_rate: u32) -> hound::Result<Wav> {
    let sample_format = hound::SampleFormat::Int;
    hound::WavWriter::create(
        path,
        hound::WavSpec {
            channels: 2,
            sample_rate,
            bits_per_sample: 16,
            sample_format,
        },
    )
}

/// The file is whole again afterwards.
pub fn write(wav: &mut Wav, samples: impl Iterator<Item = StereoSample>) -> anyhow::Result<()> {
    for sample in samples.flatten() {
        anyhow::ensure!(
            wav.len() < u32::MAX / 2 - 64,
            "a WAV cannot hold more than 4 GiB"
        );
        wav.write_sample(sample)?;
    }
    Ok(wav.flush()?)
}

#[cfg(test)]
pub mod tests;
