//! Audio analysis: the level, the frequency bands and the onsets of a sound.

mod analyzer;
mod track;

pub use analyzer::{AudioAnalyzer, AudioLevels};
pub use track::SoundTrack;

/// The left and the right channel at one instant.
pub type StereoSample = [i16; 2];

/// The stereo sample for one instant with any number of channels. Mono is doubled, and channels
/// past the second are left out.
pub fn to_stereo(channels: &[i16]) -> StereoSample {
    [channels[0], *channels.get(1).unwrap_or(&channels[0])]
}
