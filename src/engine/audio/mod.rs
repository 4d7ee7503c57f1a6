//! What is heard in a sound: its level, its bands and its onsets.

mod ear;
mod track;

pub use ear::{AudioAnalyzer, AudioLevels};
pub use track::SoundTrack;

/// The left and the right channel at one instant.
pub type StereoSample = [i16; 2];

/// Of one instant with any number of channels. Those past the second are left out.
pub fn pair(channels: &[i16]) -> StereoSample {
    [channels[0], *channels.get(1).unwrap_or(&channels[0])]
}
