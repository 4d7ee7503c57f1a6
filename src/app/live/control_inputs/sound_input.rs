//! The sound that signals react to: the show's sound file, or else the microphone.

use std::sync::Arc;

use super::audio_devices::{Microphone, Speaker};
use crate::app::live::Channels;
use crate::engine::audio::{AudioAnalyzer, AudioLevels, SoundTrack, StereoSample};
use crate::engine::look::Sound;
use crate::engine::pipeline::Show;

/// The source of the sound, and its analysis.
#[derive(Default)]
pub struct SoundInput {
    /// Where the first sound file starts, in seconds, if this run was restored.
    pub resume_seconds: Option<f64>,
    /// The samples that went by in this frame, and their rate.
    pub frame_samples: Option<(Vec<StereoSample>, u32)>,
    file: Option<PlayingFile>,
    microphone: Option<Microphone>,
    /// The analyzer of the microphone's sound, and the rate that it was made for.
    analyzer: Option<(u32, AudioAnalyzer)>,
}

struct PlayingFile {
    track: Arc<SoundTrack>,
    position_seconds: f64,
    speaker: Speaker,
}

impl SoundInput {
    /// How far the sound file has played, if there is one.
    pub fn file_seconds(&self) -> Option<f64> {
        self.file.as_ref().map(|file| file.position_seconds)
    }

    pub fn is_microphone_open(&self) -> bool {
        self.microphone.as_ref().is_some_and(Microphone::is_open)
    }

    /// Returns the levels of this frame's sound. With nothing to listen to it returns `None`, and
    /// the signals hold. `is_read` says whether the show reads a feed of the sound.
    pub fn poll(
        &mut self,
        channels: &Arc<Channels>,
        show: &Show,
        settings: &Sound,
        is_read: bool,
        seconds: f64,
    ) -> Option<AudioLevels> {
        let is_in_show = |track| {
            show.sound_track
                .as_ref()
                .is_some_and(|own| Arc::ptr_eq(own, track))
        };
        if self
            .file
            .as_ref()
            .is_some_and(|file| !is_in_show(&file.track))
        {
            self.file = None;
        }
        let wants_microphone = show.sound_track.is_none() && (settings.device.is_some() || is_read);
        if let Some(microphone) = &self.microphone
            && (!wants_microphone || microphone.device != settings.device)
        {
            self.microphone = None;
            self.analyzer = None;
        }
        self.frame_samples = None;
        if let Some(track) = &show.sound_track {
            Some(self.play_file(channels, track, settings.volume, seconds))
        } else if wants_microphone {
            self.listen(channels, settings)
        } else {
            None
        }
    }

    fn play_file(
        &mut self,
        channels: &Arc<Channels>,
        track: &Arc<SoundTrack>,
        volume: f32,
        seconds: f64,
    ) -> AudioLevels {
        let start = self.resume_seconds.take().unwrap_or(0.0);
        let file = self.file.get_or_insert_with(|| PlayingFile {
            track: track.clone(),
            position_seconds: start,
            speaker: Speaker::open(track.clone(), channels.clone()),
        });
        let from = file.position_seconds;
        let to = from + seconds;
        let sample_at = |seconds: f64| (seconds * f64::from(track.sample_rate)).round() as usize;
        let samples = track
            .samples_from(from, track.sample_rate)
            .take(sample_at(to) - sample_at(from));
        self.frame_samples = Some((samples.collect(), track.sample_rate));
        file.position_seconds = to;
        file.speaker
            .follow(to, if seconds > 0.0 { volume } else { 0.0 });
        let midway = track.levels_at(from + seconds / 2.0);
        track.levels_at(to).with_onset_of(midway)
    }

    fn listen(&mut self, channels: &Arc<Channels>, settings: &Sound) -> Option<AudioLevels> {
        let microphone = self
            .microphone
            .get_or_insert_with(|| Microphone::open(settings.device.clone(), channels.clone()));
        let (samples, rate) = self.frame_samples.insert(microphone.take_samples()?);
        self.analyzer.take_if(|(own_rate, _)| own_rate != rate);
        let (_, analyzer) = self
            .analyzer
            .get_or_insert_with(|| (*rate, AudioAnalyzer::new(*rate)));
        samples
            .iter()
            .filter_map(|&sample| analyzer.push_sample(sample))
            .reduce(|earlier, later| later.with_onset_of(&earlier))
    }
}
