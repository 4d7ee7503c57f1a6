//! Varies a stroke from place to place, in the manner of Freestyle.

use glam::{Vec2, Vec4};

use super::Pen;
use super::station::Row;
use crate::base::random;
use crate::engine::look::{Color, Input, Modifier, Profile};

/// A bend of this radius, in points, gives a curvature input of a half.
const HALF_BENT: f32 = 60.0;
/// Curvature is taken over so many stations on each side.
const BEND_STATIONS: isize = 4;

/// What the modifiers make of one station.
#[derive(Clone, Copy)]
pub struct Effect {
    pub width: f32,
    pub alpha: f32,
    pub offset: f32,
    pub color: Color,
}

impl Pen {
    pub(super) fn plain_effect(&self) -> Effect {
        Effect {
            width: 1.0,
            alpha: 1.0,
            offset: 0.0,
            color: self.brush.color,
        }
    }

    /// One for each station, or none if there are no modifiers.
    pub(super) fn effects(&self, row: Row) -> Vec<Effect> {
        let mut effects = vec![
            self.plain_effect();
            if self.modifiers.is_empty() {
                0
            } else {
                row.stations.len()
            }
        ];
        for (number, modifier) in (0..).zip(&self.modifiers) {
            let seed = random::mix(random::mix(self.brush.seed as u64, self.take), number);
            let [from, to] = modifier.range.map(|bound| bound as f32);
            for (effect, input) in effects.iter_mut().zip(inputs(modifier, row, self, seed)) {
                effect.apply(modifier, (input - from) / (to - from));
            }
        }
        effects
    }
}

impl Effect {
    fn apply(&mut self, modifier: &Modifier, input: f32) {
        let read = |profile: &Option<Profile>| profile.as_ref().map(|profile| profile.at(input));
        self.width *= read(&modifier.width).unwrap_or(1.0);
        self.alpha *= read(&modifier.alpha).unwrap_or(1.0);
        self.offset += read(&modifier.offset).unwrap_or(0.0);
        if let Some(over) = modifier.color.as_ref().map(|ramp| ramp.at(input)) {
            let under = Vec4::from(self.color.0);
            self.color = Color((over + under * (1.0 - over.w)).with_w(under.w).into());
        }
    }
}

/// Those that would jump at a corner, a seam or an edge of the mesh are blurred.
fn inputs(modifier: &Modifier, row: Row, pen: &Pen, seed: u64) -> Vec<f32> {
    let each = |input: &dyn Fn(usize) -> f32, blur: isize| {
        row.blurred(
            &(0..row.stations.len()).map(input).collect::<Vec<_>>(),
            blur,
        )
    };
    match modifier.by {
        Input::Along => each(&|i| row.stations[i].standing.along, 0),
        Input::Depth => each(&|i| row.stations[i].farness, 0),
        Input::Light => each(&|i| row.stations[i].brightness, 5),
        Input::Curvature => each(
            &|i| {
                bend(
                    row.chord(i, -BEND_STATIONS, 0),
                    row.chord(i, 0, BEND_STATIONS),
                )
            },
            3,
        ),
        Input::Direction => {
            // The picture's y runs down.
            let nib = Vec2::from_angle(-modifier.angle.to_radians());
            each(&|i| nib.dot(row.right(i, 1)).abs(), 1)
        }
        Input::Noise => {
            let (cells, repeats) = (
                (pen.span / modifier.length).round(),
                f64::from((pen.span / pen.brush.period).round()),
            );
            each(
                &|i| {
                    random::smooth(
                        seed,
                        [
                            (row.stations[i].phases[1] / repeats).rem_euclid(1.0) as f32 * cells,
                            0.0,
                        ],
                        cells as u32,
                    )
                },
                2,
            )
        }
    }
}

fn bend(before: Vec2, after: Vec2) -> f32 {
    let turn = before.perp_dot(after).atan2(before.dot(after)).abs();
    let curvature = HALF_BENT * turn / before.length().midpoint(after.length()).max(1.0);
    curvature / (1.0 + curvature)
}
