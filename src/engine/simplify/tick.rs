//! Draws an object that is only a few points across as one dot, or as one tick if it is long.

use glam::{FloatExt, Vec2, Vec3};

use super::samples::{InkSample, amount_for};
use crate::engine::camera::Eye;
use crate::engine::drawing::StrokePoint;
use crate::engine::marks::MarkPoint;
use crate::engine::scene::PosedMesh;
use crate::engine::stroke::{self, LineWeight, Pen};

/// A tick takes over from an object's lines as its radius falls through this range, in points.
const TAKEOVER_RADII: [f32; 2] = [3.5, 7.0];
/// It fades in turn as the radius falls through this one.
const FADE_RADII: [f32; 2] = [0.2, 1.2];
/// However thin its object, a tick has this fraction of its pen's width.
const MIN_WIDTH: f32 = 0.4;
/// A tick ranks as a small occluding edge does.
const RANK: f32 = 0.55;

/// The mark that stands for one tiny object.
pub struct Tick<'a> {
    pen: &'a Pen,
    ends: [Vec2; 2],
    /// The depth of the object's front, so that only other objects hide the tick.
    depth: f32,
    /// The fraction of the pen's width that suits the object's thickness.
    width: f32,
    /// How far the tick has taken over from the lines, from 0 to 1.
    pub takeover: f32,
    /// How far it has yet to fade out, from 0 to 1.
    fade: f32,
    emphasis: f32,
}

impl<'a> Tick<'a> {
    /// `None` if the object is large enough for lines.
    pub fn new(posed: &PosedMesh, eye: &Eye, pen: &'a Pen, emphasis: f32) -> Option<Self> {
        let radius = eye.apparent_radius(posed.centre(), posed.rest_radius());
        let [least, most] = TAKEOVER_RADII.map(|it| it * amount_for(pen.brush.simplify, emphasis));
        if radius >= most {
            return None;
        }
        let view = eye.object_view(posed.scene_from_mesh);
        let [low, high] = posed.mesh.bvh.bounds()?;
        let middle = low.midpoint(high);
        let centre = view.project(middle);
        if centre.depth <= eye.near_depth() {
            return None;
        }

        // The box's axes on screen are the radii of an ellipse, whose own axes follow from their moments.
        let mut moments = Vec3::ZERO;
        for axis in Vec3::AXES {
            let half = view.project(middle + axis * (high - low) / 2.0).screen - centre.screen;
            moments += Vec3::new(
                half.x * half.x - half.y * half.y,
                2.0 * half.x * half.y,
                half.length_squared(),
            );
        }
        let elongation = moments.truncate().length();
        let major = ((moments.z + elongation) / 2.0).sqrt();
        let minor = ((moments.z - elongation).max(0.0) / 2.0).sqrt();
        let half_tick = (major - minor) * Vec2::from_angle(moments.truncate().to_angle() / 2.0);
        Some(Self {
            pen,
            ends: [centre.screen - half_tick, centre.screen + half_tick],
            depth: (centre.depth - posed.radius()).max(centre.depth.midpoint(eye.near_depth())),
            width: (2.0 * minor / pen.full_width()).clamp(MIN_WIDTH, 1.0),
            takeover: 1.0 - radius.smoothstep(least, most),
            fade: radius.smoothstep(FADE_RADII[0], FADE_RADII[1]),
            emphasis,
        })
    }

    pub(super) fn as_sample(&self) -> InkSample {
        let [start, end] = self.ends;
        let width = self.pen.full_width();
        let presence = self.width * self.takeover * self.fade;
        InkSample {
            screen: start.midpoint(end),
            depth: self.depth,
            point_size: 1.0,
            // With no direction, it is not merged with lines.
            direction: Vec2::ZERO,
            length: start.distance(end) + self.width * width,
            width,
            fineness: 1.0,
            presence,
            rank: RANK,
            priority: RANK + self.emphasis - 1.0,
            amount: amount_for(self.pen.brush.simplify, self.emphasis),
            emphasis: self.emphasis,
            fade: presence,
            path: u32::MAX,
        }
    }

    pub fn draw(&self, weight: LineWeight, eye: &Eye, output: &mut Vec<StrokePoint>) {
        let ends = self.ends.map(|screen| MarkPoint {
            screen,
            depth: self.depth,
            weight: 1.0,
            ..MarkPoint::default()
        });
        stroke::draw_tick(ends, weight, self.pen, eye, output);
    }
}
