//! A brush made ready for one object in one frame, and the points that it hands to the GPU.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, vec2};

use super::profile::Profile;
use crate::look::{Brush, Lod};

/// Offsets are taken across the chord between the stations this far before and after.
const NORMAL_REACH: usize = 2;

/// A point on the spine of a stroke, and the segment that starts there. `stroke.wgsl` has its twin.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct StrokePoint {
    /// In points from the top left.
    pub position: Vec2,
    /// The two segments that meet here are parted by the line across this direction. It is zero
    /// at an end, which is round.
    pub tangent: Vec2,
    pub radius: f32,
    /// As the depth buffer has it. 0 is never hidden.
    pub depth: f32,
    /// The place in the repeat, from 0 to 1, and its rise along the segment.
    pub phase: f32,
    pub phase_step: f32,
    pub color: [u8; 4],
    /// Softness, grain, the number of dashes, and 0 unless a segment starts here. If one does, the
    /// last is 1 more than the number of segments on each side that may overlap it.
    pub medium: [u8; 4],
    pub dash: f32,
    /// How the depth rises for each point to the right.
    pub tilt: f32,
}

impl StrokePoint {
    pub fn starts_segment(&self) -> bool {
        self.medium[3] != 0
    }

    /// Whether it has any width and pigment, and is not between dashes.
    pub fn is_inked(&self) -> bool {
        self.radius > 0.0 && self.color[3] > 0 && (self.phase * f32::from(self.medium[2])).fract() < self.dash
    }
}

/// A point of a stroke before its offset is applied.
#[derive(Clone, Copy)]
pub(super) struct Station {
    pub screen: Vec2,
    pub depth: f32,
    pub tilt: f32,
    /// In repeats, as the stroke arrives and as it leaves.
    pub phases: [f64; 2],
    pub offset: f32,
    /// Multiplies the width.
    pub weight: f32,
}

/// The width for a fullness: it leaves the tip briskly and meets the full width without a corner.
pub(super) fn taper_shape(fullness: f32) -> f32 {
    fullness * (2.0 - fullness)
}

/// How many segments of `length` on each side can overlap one of `radius` in a bend.
fn rivals(radius: f32, length: f32) -> u8 {
    /// The overlap of a thinner stroke, in points, is too small to see.
    const THINNEST: f32 = 4.0;
    const MOST: f32 = 24.0;
    if radius < THINNEST { 0 } else { (2.5 * radius / length).ceil().min(MOST) as u8 }
}

pub struct Pen {
    /// With its level of detail applied to the width and the wiggle.
    pub brush: Brush,
    /// Points of pattern for each point on screen.
    pub rate: f64,
    wiggle: Profile,
    swell: Profile,
}

impl Pen {
    pub fn new(brush: Brush, lod: &Lod) -> Self {
        let seed = 2 * brush.seed as u64;
        Self {
            wiggle: Profile::new(seed, brush.period, brush.wiggle * lod.offset),
            swell: Profile::new(seed + 1, brush.period, brush.swell),
            rate: 1.0 / f64::from(lod.period),
            brush: Brush { width: brush.width * lod.width, wiggle: brush.wiggle * lod.offset, ..brush },
        }
    }

    /// How far ink can get from the path, in points.
    pub fn reach(&self) -> f32 {
        self.brush.width * (1.0 + self.brush.swell) / 2.0 + self.brush.wiggle
    }

    /// The sideways offset at `t`, and the factor on the width.
    pub(super) fn hand(&self, t: f64) -> Vec2 {
        let phase = (t / f64::from(self.brush.period)).rem_euclid(1.0) as f32;
        vec2(self.wiggle.at(phase), 1.0 + self.swell.at(phase))
    }

    /// A closed stroke repeats its first station.
    pub(super) fn draw(&self, stations: &[Station], closed: bool, strokes: &mut Vec<StrokePoint>) {
        let last = stations.len() - 1;
        let before =
            |i: usize, by: usize| if closed { (i + by * last - by) % last } else { i.saturating_sub(by) };
        let after = |i: usize, by: usize| if closed { (i + by) % last } else { (i + by).min(last) };
        let first = strokes.len();
        let template = self.template();
        strokes.extend(stations.iter().enumerate().map(|(i, station)| {
            let chord = stations[after(i, NORMAL_REACH)].screen - stations[before(i, NORMAL_REACH)].screen;
            let next = stations.get(i + 1);
            let mut point = StrokePoint {
                position: station.screen + station.offset * chord.normalize_or_zero().perp(),
                radius: station.weight * self.brush.width / 2.0,
                depth: station.depth,
                tilt: station.tilt,
                phase: station.phases[1].rem_euclid(1.0) as f32,
                phase_step: next.map_or(0.0, |next| (next.phases[0] - station.phases[1]) as f32),
                ..template
            };
            point.medium[3] = next
                .filter(|next| station.weight + next.weight > 0.0)
                .map_or(0, |next| 1 + rivals(point.radius, station.screen.distance(next.screen)));
            point
        }));
        let points = &mut strokes[first..];
        for i in (0..=last).filter(|&i| closed || (0 < i && i < last)) {
            let direction =
                |from: usize, to: usize| (points[to].position - points[from].position).normalize_or_zero();
            points[i].tangent = (direction(before(i, 1), i) + direction(i, after(i, 1))).normalize_or_zero();
        }
    }

    fn template(&self) -> StrokePoint {
        let brush = &self.brush;
        let byte = |share: f32| (share * 255.0).round() as u8;
        let mut color = brush.color.bytes();
        color[3] = byte(brush.color.0[3] * brush.alpha);
        let medium = [byte(brush.softness), byte(brush.grain), brush.dashes.round() as u8, 0];
        StrokePoint { color, medium, dash: brush.dash, ..Zeroable::zeroed() }
    }
}
