//! Writes sound as 16-bit stereo WAV.

use super::Pair;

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
