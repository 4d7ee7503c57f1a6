//! Sound files, and what is heard in a sound: its level, its bands and its onsets.

mod ear;
mod track;

pub use ear::{Ear, Heard};
pub use track::Track;

/// The left and the right channel at one instant.
pub type Pair = [i16; 2];

/// Of one instant with any number of channels. Those past the second are left out.
pub fn pair(channels: &[i16]) -> Pair {
    [channels[0], *channels.get(1).unwrap_or(&channels[0])]
}

type Wav = hound::WavWriter<std::io::BufWriter<std::fs::File>>;

pub fn wav_writer(path: &std::path::Path, sample_rate: u32) -> hound::Result<Wav> {
    let sample_format = hound::SampleFormat::Int;
    hound::WavWriter::create(
        path,
        hound::WavSpec { channels: 2, sample_rate, bits_per_sample: 16, sample_format },
    )
}

/// The file is whole again afterwards.
pub fn write(wav: &mut Wav, samples: impl Iterator<Item = Pair>) -> anyhow::Result<()> {
    for sample in samples.flatten() {
        anyhow::ensure!(wav.len() < u32::MAX / 2 - 64, "a WAV cannot hold more than 4 GiB");
        wav.write_sample(sample)?;
    }
    Ok(wav.flush()?)
}

#[cfg(test)]
pub mod tests;
