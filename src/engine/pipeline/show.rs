//! The show: all that one evaluation of the user's files and scripts produces.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec3;

use super::Request;
use super::transition::Dissolve;
use crate::engine::audio;
use crate::engine::display::{
    DisplaySetup, EyeArrangement, InvalidSetting, ProjectionAssets, ScreenShape,
};
use crate::engine::drawing::media::{PictureSource, Pictures};
use crate::engine::look::{
    Clock, Group, Inspect, LONGEST_TRAIL, Look, LookNode, Moment, Screen, Stereo, Value,
};
use crate::engine::marks::PlacedSketch;
use crate::engine::scene::sketches::Sketch;
use crate::engine::scene::{self, PosedScene, Scene};

/// In a wide view an orbiting camera comes nearer, until what it framed spans this many degrees.
const WIDE_FRAMING_DEGREES: f32 = 80.0;

/// A scene, its look, and the assets that they name. An edit builds a new show.
#[derive(Clone)]
pub struct Show {
    pub scene: Scene,
    pub look: Look,
    pub pictures: Pictures,
    pub projection_assets: ProjectionAssets,
    pub sketches: Vec<Arc<PlacedSketch>>,
    /// The sketch that was last drawn in or picked.
    pub current_sketch: Option<Arc<Sketch>>,
    pub sound_track: Option<Arc<audio::SoundTrack>>,
    /// The lines of code that last changed the show, for the caption.
    pub code: Vec<String>,
    /// How many console inputs are in effect. A later show with fewer has had some undone.
    pub input_count: usize,
    /// The dissolve from an earlier show, if one is under way.
    pub dissolve: Option<Dissolve>,
}

impl Show {
    /// The settings of the inspection overlays at `time`.
    pub fn overlays(&self, time: f64) -> Inspect {
        self.look.read(None, Moment::new(time, &RefCell::default()))
    }

    /// The nodes of the look that can affect the picture, the sketches' brushes included.
    pub fn nodes_in_use(&self) -> BTreeSet<LookNode> {
        let sketches = self.sketches.iter();
        let brushes: Vec<LookNode> = sketches.flat_map(|it| it.sketch.brushes()).collect();
        self.look.nodes_in_use(&brushes)
    }

    pub fn has_open_camera(&self) -> bool {
        let is_open = |source: &PictureSource| matches!(source, PictureSource::Moving(it) if it.is_open_camera());
        self.pictures.values().any(is_open)
    }

    /// For how many seconds a frame can linger in later ones, through the trail effect.
    pub fn preroll_seconds(&self) -> f64 {
        let trail = LookNode::defaults(Group::Effects).key("trail");
        match &self.look.setting(&trail).value {
            Value::Numbers(numbers) => numbers[0].as_constant().unwrap_or(LONGEST_TRAIL),
            _ => LONGEST_TRAIL,
        }
    }

    /// The musical clock of a frame.
    ///
    /// The tempo is read with `moment`'s default beat, since it cannot depend on the beat that it
    /// sets.
    pub(super) fn clock(&self, request: &Request, moment: Moment) -> Clock {
        let stage = LookNode::defaults(Group::Stage);
        let set_tempo: f64 = self.look.read_one(&stage.key("tempo"), moment);
        let meter: f64 = self.look.read_one(&stage.key("meter"), moment);
        let (beat, tempo) = request.beat.unwrap_or_else(|| {
            let beat = moment.within_name("beat").integrate(set_tempo / 60.0);
            (beat, set_tempo)
        });
        Clock {
            time: request.time,
            beat,
            tempo,
            meter: meter.round(),
        }
    }

    /// Aims the camera, and derives the eyes that the display needs from it. Also returns the
    /// display's settings that could not be applied.
    pub fn arrange_eyes(
        &self,
        request: &Request,
        posed: &PosedScene,
        moment: Moment,
    ) -> (EyeArrangement, Vec<InvalidSetting>) {
        let mut camera = self.look.camera(moment);
        if let Some(placement) = &request.camera {
            placement.apply_to(&mut camera);
        }
        let screen: Screen = self.look.read(None, moment);
        let stereo: Stereo = self.look.read(None, moment);
        let mut invalid = Vec::new();
        let display = DisplaySetup::new(&screen, &stereo, &self.projection_assets, &mut invalid);
        let display = Arc::new(display);

        let mut offset = request.camera_offset;
        if matches!(display.shape, ScreenShape::Sphere(_)) {
            camera.orthographic = false;
            camera.height = None;
            let is_orbiting = camera.position.is_none() && camera.from_model.is_none();
            if is_orbiting {
                let half_sine = |degrees: f32| (degrees.to_radians() / 2.0).sin();
                let distance_scale = half_sine(camera.fov) / half_sine(WIDE_FRAMING_DEGREES);
                offset.retreat += distance_scale.log2().min(0.0);
            }
        }
        let aspect = display.source_aspect(request.size);
        let aim = scene::aim(&camera, posed, request.bounds, offset, aspect);
        let head = if screen.track {
            request.camera_offset.head
        } else {
            Vec3::ZERO
        };
        let eyes =
            display.arrange_eyes(&aim, (&screen, &stereo), (head, request.size), &mut invalid);
        (eyes, invalid)
    }
}
