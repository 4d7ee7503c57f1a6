//! What a caller asks of one frame. Takes store requests, so the field names are a file format.

use std::cell::RefCell;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Show;
use crate::engine::look::{Feeds, Group, LookNode, Moment};
use crate::engine::scene::{Bounds, CameraOffset, CameraPlacement, DeformBackend};

/// The steps of adaptive quality, from the best down. Each gives how many times the picture's area
/// is halved, and the factor on the spacing of hatching.
pub const QUALITY_STEPS: [(u8, f32); 5] = [(0, 1.0), (1, 1.0), (2, 1.0), (2, 2.0), (3, 2.0)];

/// The inputs of a frame that are not part of the show: the time, the output and the live controls.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    /// The show's time, in seconds.
    pub time: f64,
    /// Seconds since the previous frame, also while `time` is paused.
    pub step: f32,
    /// The output's size in pixels. Only its aspect ratio affects the frame.
    pub size: [u32; 2],
    /// The bounds that the camera orbits.
    pub bounds: Bounds,
    /// How the user has moved the camera from where the settings put it.
    #[serde(rename = "nudge")]
    pub camera_offset: CameraOffset,
    /// A camera that takes the place of the scripted one. Only the library sets it.
    #[serde(skip)]
    pub camera: Option<CameraPlacement>,
    /// The beat and the tempo of a live clock. With `None` they follow from the settings.
    pub beat: Option<(f64, f64)>,
    /// The values of live inputs, such as sound, MIDI and OSC.
    #[serde(skip)]
    pub feeds: Arc<Feeds>,
    /// The step of adaptive quality, as an index into `QUALITY_STEPS`.
    pub coarseness: usize,
    /// How far the picture is faded to black: 1 in a blackout.
    pub darkness: f32,
    /// Deforms large meshes on the GPU. `None` keeps that work on the CPU.
    #[serde(skip)]
    pub deform_backend: Option<Arc<dyn DeformBackend>>,
}

impl Request {
    /// The request for frame `number` of a film of `size` pixels.
    pub fn of_film(show: &Show, number: u64, fps: f64, size: [u32; 2]) -> Self {
        Self::at(show, number as f64 / fps, fps.recip() as f32, size)
    }

    /// A request with no live input. Only the show's own sound file feeds it.
    pub fn at(show: &Show, time: f64, step: f32, size: [u32; 2]) -> Self {
        let mut feeds = Feeds::new();
        if let Some(track) = &show.sound_track {
            let ignored_errors = RefCell::default();
            let gain_key = LookNode::defaults(Group::Sound).key("gain");
            let moment = Moment::new(time, &ignored_errors);
            let gain = show.look.read_one(&gain_key, moment);
            track.levels_at(time).write_feeds(gain, &mut feeds);
        }
        Self {
            time,
            step,
            size,
            bounds: show.scene.bounds,
            camera_offset: CameraOffset::default(),
            camera: None,
            beat: None,
            feeds: feeds.into(),
            coarseness: 0,
            darkness: 0.0,
            deform_backend: None,
        }
    }

    /// Whether a request that was read from a file can be drawn.
    pub fn is_valid(&self) -> bool {
        const MAX_SIDE_PX: u32 = 1 << 16;
        const MAX_MAGNITUDE: f32 = 1e9;
        const MAX_SECONDS: f64 = 1e12;
        let magnitudes = [
            self.camera_offset.orbit.length(),
            self.camera_offset.retreat.exp2(),
            self.camera_offset.shift.length(),
            self.camera_offset.head.length(),
            self.bounds.reach,
            self.bounds.framing.difference(Default::default()),
            self.step,
        ];
        let is_valid_side = |side: &u32| (1..=MAX_SIDE_PX).contains(side);
        let is_valid_magnitude = |value: &f32| (0.0..MAX_MAGNITUDE).contains(value);
        self.size.iter().all(is_valid_side)
            && magnitudes.iter().all(is_valid_magnitude)
            && (0.0..MAX_SECONDS).contains(&self.time)
            && self.bounds.sphere.radius > 0.0
    }

    /// How many times adaptive quality halves the picture's area.
    pub(super) fn area_halvings(&self) -> u8 {
        self.quality_step().0
    }

    /// The factor that adaptive quality puts on the spacing of hatching.
    pub(super) fn hatch_spacing_scale(&self) -> f32 {
        self.quality_step().1
    }

    fn quality_step(&self) -> (u8, f32) {
        QUALITY_STEPS[self.coarseness.min(QUALITY_STEPS.len() - 1)]
    }
}
