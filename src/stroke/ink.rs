//! From the stations of one stroke to the points that are drawn.

use super::modifiers::Effect;
use super::station::{Row, Station, taper_shape};
use super::{Pen, StrokePoint};
use crate::coherence::Standing;
use crate::look::Color;

/// Offsets are taken across the chord between the stations this far before and after.
const NORMAL_REACH: isize = 2;

/// 0 at a tip, and 1 from where a taper of `length` has its full width.
fn fullness(standing: Standing, length: f32) -> f32 {
    // A short line gets shorter tapers, or the teeth of a gear would be hairlines. It still thins out as it vanishes.
    let shortened = length.min((length * standing.length / 2.0).sqrt()).max(f32::EPSILON);
    if length > 0.0 { (standing.to_end / shortened).min(1.0) } else { 1.0 }
}

/// How many segments of `length` on each side can overlap one of `radius` in a bend.
fn rivals(radius: f32, length: f32) -> u32 {
    /// The overlap of a thinner stroke, in points, is too small to see.
    const THINNEST: f32 = 4.0;
    const MOST: f32 = 24.0;
    if radius < THINNEST { 0 } else { (2.5 * radius / length).ceil().min(MOST) as u32 }
}

impl Pen {
    pub(super) fn ink(&self, row: Row, strokes: &mut Vec<StrokePoint>) {
        let (first, effects, plain) = (strokes.len(), self.effects(row), self.plain_effect());
        strokes.extend(row.stations.iter().enumerate().map(|(i, &(mut station))| {
            let effect = effects.get(i).unwrap_or(&plain);
            station.offset += station.gain * effect.offset;
            station.move_aside(row.right(i, NORMAL_REACH));
            let phase_step =
                row.stations.get(i + 1).map_or(0.0, |next| (next.phases[0] - station.phases[1]) as f32);
            StrokePoint { phase_step, ..self.point(&station, effect) }
        }));
        let (points, last) = (&mut strokes[first..], row.stations.len() - 1);
        if row.closed {
            points[last] = StrokePoint { phase_step: 0.0, ..points[0] };
        }
        for i in 0..last {
            let (here, next) = (points[i], points[i + 1]);
            let shows = here.radius + next.radius > 0.0 && here.color[3].max(next.color[3]) > 0;
            points[i].rivals =
                if shows { 1 + rivals(here.radius, here.position.distance(next.position)) } else { 0 };
        }
        for i in (0..=last).filter(|&i| row.closed || (0 < i && i < last)) {
            let direction =
                |from: usize, to: usize| (points[to].position - points[from].position).normalize_or_zero();
            points[i].tangent =
                (direction(row.step(i, -1), i) + direction(i, row.step(i, 1))).normalize_or_zero();
        }
    }

    fn point(&self, station: &Station, effect: &Effect) -> StrokePoint {
        let (brush, standing) = (&self.brush, station.standing);
        let pressure =
            station.pressure * brush.pressure.as_ref().map_or(1.0, |profile| profile.at(standing.along));
        let [in_width, in_alpha] =
            brush.response.map(|response| (1.0 + (pressure - 1.0) * response as f32).max(0.0));
        let Color([red, green, blue, opacity]) = effect.color;
        let alpha = opacity
            * brush.alpha
            * station.alpha
            * effect.alpha
            * in_alpha
            * taper_shape(fullness(standing, brush.fade));
        StrokePoint {
            position: station.screen,
            radius: brush.width / 2.0
                * station.width
                * effect.width
                * in_width
                * taper_shape(fullness(standing, brush.taper)),
            depth: station.depth,
            tilt: station.tilt,
            phase: (station.phases[1] - station.phases[1].floor()) as f32,
            color: Color([red, green, blue, alpha]).bytes(),
            medium: self.medium,
            ..bytemuck::Zeroable::zeroed()
        }
    }
}
