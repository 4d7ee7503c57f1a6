//! The values that the coherence stages share: those of a whole frame, and those of one path.

use super::neighbours::NearbyPatterns;
use super::rate::RateProfile;
use super::votes::Vote;
use super::{CoherenceSettings, CoherenceState, REFERENCE_FPS, SETTLING_SECONDS};
use crate::engine::lines::Path;
use crate::engine::look::Fit;

/// The step from the previous frame to this one, for one kind of line on one object.
pub struct CoherenceStep<'a> {
    settings: &'a CoherenceSettings,
    /// The previous frame's state, if its samples may vote.
    pub vote_source: Option<&'a CoherenceState>,
    /// Whether the paths are exactly those of the previous frame.
    pub is_still: bool,
    /// How long both the paths and the settings have been unchanged.
    pub still_seconds: f32,
    step_seconds: f32,
}

/// What the stages after voting need to know about one path.
pub struct PathContext<'a> {
    pub settings: &'a CoherenceSettings,
    /// The previous frame's settings, if that frame's samples voted.
    pub previous_settings: Option<&'a CoherenceSettings>,
    /// Whether all paths are exactly those of the previous frame.
    pub is_still: bool,
    /// How long the pattern relaxes in this step, in frames at the reference rate. It falls to 0
    /// as a still line settles.
    pub relax_frames: f64,
    pub step_seconds: f32,
    /// The path's mean speed on screen, in points a second. It is 0 if the `motion` weight is 0.
    pub screen_speed: f32,
    pub nearby: &'a NearbyPatterns,
    pub rate: RateProfile,
}

impl<'a> CoherenceStep<'a> {
    pub fn new<'p>(
        previous: Option<&'a CoherenceState>,
        paths: impl Iterator<Item = &'p Path>,
        step_seconds: f32,
        settings: &'a CoherenceSettings,
    ) -> Self {
        let is_still = previous.is_some_and(|previous| previous.paths().eq(paths));
        let still_seconds = match previous {
            Some(previous) if is_still && previous.settings == *settings => {
                previous.still_seconds + step_seconds
            }
            _ => 0.0,
        };
        let vote_source = previous.filter(|previous| {
            settings.coherence.fit != Fit::Off
                && previous
                    .settings
                    .pattern_rate
                    .has_same_mode(&settings.pattern_rate)
        });
        Self {
            settings,
            vote_source,
            is_still,
            still_seconds,
            step_seconds,
        }
    }

    pub fn path_context(
        &self,
        path: &Path,
        votes: &[Vote],
        nearby: &'a NearbyPatterns,
    ) -> PathContext<'a> {
        let unsettled_fraction = (1.0 - self.still_seconds / SETTLING_SECONDS).max(0.0);
        PathContext {
            settings: self.settings,
            previous_settings: self.vote_source.map(|source| &source.settings),
            is_still: self.is_still,
            relax_frames: f64::from(self.step_seconds * REFERENCE_FPS * unsettled_fraction),
            step_seconds: self.step_seconds,
            screen_speed: self.screen_speed(path, votes),
            nearby,
            rate: RateProfile::along(path, &self.settings.pattern_rate),
        }
    }

    /// The mean speed of the samples that voted on `path`. Only the `motion` weight needs it.
    fn screen_speed(&self, path: &Path, votes: &[Vote]) -> f32 {
        let total_distance: f32 = if self.settings.coherence.motion > 0.0 {
            votes
                .iter()
                .map(|vote| vote.sample.screen.distance(path.screen_at(vote.s)))
                .sum()
        } else {
            0.0
        };
        total_distance / (votes.len() as f32 * self.step_seconds).max(f32::EPSILON)
    }
}
