//! Detects cuts: frames in which the camera jumps. A new shot starts there, with fresh patterns and
//! with lines of full weight.
//!
//! What this remembers is kept with the signals' state, so takes and solutions carry it too.

use glam::{DVec3, Vec3};

use super::context::FrameContext;
use crate::engine::camera::Eye;
use crate::engine::look::Moment;
use crate::engine::scene::SceneObject;

/// A cut changes the view by at least this much: in radians, in distances to the target, or as the
/// natural logarithm of a zoom.
const MIN_JUMP: f64 = 0.25;
/// It does so faster than this much a second, so a low frame rate does not make a motion a cut.
const MIN_SPEED: f64 = 3.0;
/// It is also this many times as fast as the motion in the frame before.
const MIN_SPEED_UP: f64 = 4.0;

/// Where a frame is in its shot.
#[derive(Clone, Copy)]
pub struct ShotProgress {
    /// Whether the camera has jumped since the previous frame.
    pub is_cut: bool,
    /// Whether there has been any cut so far.
    follows_cut: bool,
}

/// Stores a pair of numbers under `name`, and returns the pair that the previous frame stored.
fn exchange(moment: Moment, name: &str, pair: [f64; 2]) -> Option<[f64; 2]> {
    let mut previous = None;
    moment.within_name(name).remember(|before, _| {
        previous = before;
        pair
    });
    previous
}

fn exchange_vector(moment: Moment, name: &str, vector: DVec3) -> DVec3 {
    let [x, y] =
        exchange(moment.within(0), name, [vector.x, vector.y]).unwrap_or([vector.x, vector.y]);
    let [z, _] = exchange(moment.within(1), name, [vector.z, 0.0]).unwrap_or([vector.z, 0.0]);
    DVec3::new(x, y, z)
}

/// Whether the script's list of shots has moved on to another since the previous frame.
fn starts_scripted_shot(context: &FrameContext, moment: Moment) -> bool {
    let name = context.show.look.shot_at(moment.clock.time).name;
    let hash = moment
        .within_name(name.as_deref().unwrap_or_default())
        .path_hash;
    let shot = [f64::from(hash as u32), 0.0];
    exchange(moment, "shot", shot).is_some_and(|previous| previous != shot)
}

impl ShotProgress {
    /// `target` is the position in the scene that `eye` looks at.
    pub fn new(context: &FrameContext, eye: &Eye, target: Vec3) -> Self {
        let moment = context.moment.within_name("cuts");
        let request = context.request;
        let world = request.bounds.sphere;
        let position = world.centre + world.radius * eye.position().as_dvec3();
        let moved = exchange_vector(moment, "position", position).distance(position);
        let turn_of = |name: &str, axis: DVec3| exchange_vector(moment, name, axis).distance(axis);
        let turn = turn_of("back", eye.scene_from_eye.z_axis.as_dvec3())
            .max(turn_of("up", eye.scene_from_eye.y_axis.as_dvec3()));

        let distance = world.radius * f64::from(eye.position().distance(target));
        let mut lens = f64::from(eye.point_size(1.0));
        if eye.is_orthographic() {
            lens *= world.radius;
        }
        let [old_distance, old_lens] =
            exchange(moment, "lens", [distance, lens]).unwrap_or([distance, lens]);
        let nearest = distance.min(old_distance).max(f64::MIN_POSITIVE);
        let jump = turn.max(moved / nearest).max((lens / old_lens).ln().abs());
        let speed = jump / f64::from(request.step).max(f64::MIN_POSITIVE);

        // A jerk of the mouse, or a change in the shape of the window, is no cut.
        let offset = request.camera_offset;
        let by_user = offset.orbit.element_sum()
            + offset.retreat
            + (offset.shift + offset.head).element_sum()
            + eye.extent.x;
        let by_user = f64::from(by_user);
        let [old_speed, old_by_user] =
            exchange(moment, "speed", [speed, by_user]).unwrap_or([0.0, by_user]);
        let is_jump = by_user == old_by_user
            && jump > MIN_JUMP
            && speed > MIN_SPEED.max(MIN_SPEED_UP * old_speed);
        let is_cut = starts_scripted_shot(context, moment) || is_jump;
        if is_cut {
            // The jump is no motion, so another cut may follow at once.
            exchange(moment, "speed", [old_speed, by_user]);
        }
        let count_cut = |before: Option<[f64; 2]>, _| {
            [
                before.map_or(0.0, |[count, _]| count) + f64::from(is_cut),
                0.0,
            ]
        };
        let [cut_count, _] = moment.within_name("count").remember(count_cut);
        Self {
            is_cut,
            follows_cut: cut_count > 0.0,
        }
    }

    /// The radius on screen that an object had as the shot began, given the one that it has now.
    pub fn starting_radius(self, context: &FrameContext, object: &SceneObject, radius: f32) -> f32 {
        if !self.follows_cut {
            return object.opening.apparent_radius;
        }
        let moment = context.moment.within_name("cuts").within_name(&object.name);
        let [starting, _] = moment.remember(|before, _| match before {
            Some(known) if !self.is_cut => known,
            _ => [radius.into(), 0.0],
        });
        starting as f32
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::pipeline::EyeView;
    use crate::testing::*;

    fn frames(camera: &str, fps: f64, count: usize) -> Vec<EyeView> {
        let code = format!(r#"add("teacup"); brush("pen").width(4).wiggle(2); {camera}"#);
        film(&show(&code), fps).take(count).collect()
    }

    fn widest(view: &EyeView) -> f32 {
        let widths = view.drawing.strokes.iter().map(|point| 2.0 * point.radius);
        widths.fold(0.0, f32::max)
    }

    #[test]
    fn a_shot_is_drawn_the_same_whatever_came_before_it() {
        let alone = frames("camera().distance(8)", 30.0, 1).remove(0);
        for camera in [
            "camera().distance(steps([1.5, 8], time * 10))",
            "camera().distance(8).fov(steps([5, 35], time * 10))",
            r#"shot("close").start(0).distance(7.5); shot("wide").start(0.1).distance(8)"#,
        ] {
            let after_cut = frames(camera, 30.0, 4).remove(3);
            assert!(
                after_cut.drawing.strokes == alone.drawing.strokes,
                "{camera}"
            );
        }
    }

    #[test]
    fn a_fast_move_or_a_low_frame_rate_is_no_cut() {
        for (camera, fps) in [
            ("camera().distance(2 * exp(time * 0.7))", 1.0),
            ("camera().distance(2 * exp(time * time * 300))", 60.0),
        ] {
            let views = frames(camera, fps, 5);
            assert!(
                views[1..]
                    .iter()
                    .all(|view| view.lines[0].previous.is_some()),
                "{camera}"
            );
            assert!(widest(&views[4]) < 0.6 * widest(&views[0]), "{camera}");
        }
    }
}
