//! A point of a stroke on its way to being inked.

use glam::{FloatExt, Vec2};

use crate::engine::coherence::StrokePosition;

/// Points between the stations of a line.
pub const STATION_STEP: f32 = 3.0;

#[derive(Clone, Copy, Default)]
pub struct StrokeSample {
    pub screen: Vec2,
    /// Both as in a `StrokePoint`.
    pub depth: f32,
    pub tilt: f32,
    /// In repeats, as the stroke arrives and as it leaves.
    pub phases: [f64; 2],
    /// To the right, in points. It is yet to be added to `screen`.
    pub offset: f32,
    /// Multiplies further offsets. It is negative on a mirrored object.
    pub gain: f32,
    pub pressure: f32,
    /// Multiply the brush's.
    pub width: f32,
    pub alpha: f32,
    pub standing: StrokePosition,
    /// 0 at the front of the scene's sphere, and 1 at its back.
    pub farness: f32,
    pub brightness: f32,
    /// 0 where the line is smooth, and 1 at a sharp corner.
    pub corner: f32,
}

impl StrokeSample {
    pub fn towards(&self, next: &Self, share: f32) -> Self {
        let between = |field: fn(&Self) -> f32| field(self).lerp(field(next), share);
        Self {
            screen: self.screen.lerp(next.screen, share),
            depth: between(|it| it.depth),
            tilt: between(|it| it.tilt),
            phases: [self.phases[1].lerp(next.phases[0], share.into()); 2],
            offset: between(|it| it.offset),
            gain: between(|it| it.gain),
            pressure: between(|it| it.pressure),
            width: between(|it| it.width),
            alpha: between(|it| it.alpha),
            standing: StrokePosition {
                to_end: between(|it| it.standing.to_end),
                along: between(|it| it.standing.along),
                length: between(|it| it.standing.length),
            },
            farness: between(|it| it.farness),
            brightness: between(|it| it.brightness),
            corner: 0.0,
        }
    }

    /// Adds the offset. A mark stays in the plane of its surface.
    pub fn move_aside(&mut self, right: Vec2) {
        self.screen += self.offset * right;
        self.depth += std::mem::take(&mut self.offset) * self.tilt;
    }
}

/// The stations of one stroke. There are at least two, and a closed stroke repeats its first.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub stations: &'a [StrokeSample],
    pub closed: bool,
}

impl Row<'_> {
    /// The index `by` stations on from `index`: round a loop, or at most at an end.
    pub fn step(&self, index: usize, by: isize) -> usize {
        let (moved, last) = (index as isize + by, self.stations.len() as isize - 1);
        (if self.closed {
            moved.rem_euclid(last)
        } else {
            moved.clamp(0, last)
        }) as usize
    }

    pub fn chord(&self, index: usize, from: isize, to: isize) -> Vec2 {
        self.stations[self.step(index, to)].screen - self.stations[self.step(index, from)].screen
    }

    /// Across the chord between the stations `reach` before and after.
    pub fn right(&self, index: usize, reach: isize) -> Vec2 {
        self.chord(index, -reach, reach).normalize_or_zero().perp()
    }

    /// The means of `values`, which has one for each station, over `reach` on each side.
    pub fn blurred(&self, values: &[f32], reach: isize) -> Vec<f32> {
        let sum = |index: usize| {
            (-reach..=reach)
                .map(|by| values[self.step(index, by)])
                .sum::<f32>()
        };
        (0..values.len())
            .map(|index| sum(index) / (2 * reach + 1) as f32)
            .collect()
    }
}

/// The width for a fullness: it leaves the tip briskly and meets the full width without a corner.
pub fn taper_shape(fullness: f32) -> f32 {
    let fullness = fullness.clamp(0.0, 1.0);
    fullness * (2.0 - fullness)
}

/// The place in its repeat of a `phase` in repeats. `floor` would be a slow call.
pub fn in_repeat(phase: f64) -> f32 {
    let past_whole = (phase - phase as i64 as f64) as f32;
    past_whole + f32::from(past_whole < 0.0)
}

/// The length up to each of `places`.
pub fn arc_lengths(places: impl Iterator<Item = Vec2>) -> Vec<f32> {
    let onward = |(length, last): &mut (f32, Option<Vec2>), place: Vec2| {
        *length += last.replace(place).map_or(0.0, |last| last.distance(place));
        Some(*length)
    };
    places.scan((0.0, None), onward).collect()
}
