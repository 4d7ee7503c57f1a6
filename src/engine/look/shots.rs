//! Shots: the named nodes of the camera, of which one is in use at a time.

use std::cell::RefCell;

use super::node::GroupNodes;
use super::resolve::topmost;
use super::style::FromValue;
use super::{Camera, Group, Look, LookNode, Moment, Name, SettingsLayer};

/// A shot, and the time in seconds from which it is in use.
#[derive(Clone)]
pub struct ShotStart {
    seconds: f64,
    name: Name,
}

/// The shots that are present, by their start. Of two with one start, the one whose `start` was set
/// later comes last.
pub fn in_order(cameras: &GroupNodes, layers: &[&SettingsLayer]) -> Vec<ShotStart> {
    let ignored_errors = RefCell::default();
    let moment = Moment::new(0.0, &ignored_errors);
    let mut shots = Vec::new();
    for camera in &cameras.nodes {
        let present = &camera.settings()[camera.node.key("present").index];
        if let Some(name) = camera.node.name.clone()
            && !present.value.is_off()
        {
            let key = camera.node.key("start");
            let seconds = f64::read(&camera.settings()[key.index], key.param(), moment);
            let call = topmost(layers, &key).map(|call| (call.layer, call.order));
            shots.push((ShotStart { seconds, name }, call));
        }
    }
    shots.sort_by(|(a, a_call), (b, b_call)| {
        a.seconds.total_cmp(&b.seconds).then(a_call.cmp(b_call))
    });
    shots.into_iter().map(|(shot, _)| shot).collect()
}

impl Look {
    pub fn has_shots(&self) -> bool {
        !self.shots.is_empty()
    }

    /// The name of each shot, and the time in seconds at which it starts.
    pub fn shot_starts(&self) -> impl Iterator<Item = (&Name, f64)> {
        self.shots.iter().map(|shot| (&shot.name, shot.seconds))
    }

    /// The latest shot that has started at `time`, or `camera()` if none has.
    pub fn shot_at(&self, time: f64) -> LookNode {
        // A frame's time is a quotient, which may fall a rounding error short of the start.
        const TOLERANCE_SECONDS: f64 = 1e-9;
        let has_started = |shot: &&ShotStart| shot.seconds <= time + TOLERANCE_SECONDS;
        let shot = self.shots.iter().rfind(has_started);
        LookNode {
            group: Group::Camera,
            name: shot.map(|shot| shot.name.clone()),
        }
    }

    /// The settings of the camera that is in use at `moment`, with what `view` and `height` imply.
    pub fn camera(&self, moment: Moment) -> Camera {
        let mut camera: Camera = self.read(self.shot_at(moment.clock.time).name.as_ref(), moment);
        if let Some(view) = camera.view {
            camera.orbit = view.orbit();
            camera.position = None;
            camera.from_model = None;
        }
        camera.orthographic |= camera.view.is_some() || camera.height.is_some();
        camera
    }
}
