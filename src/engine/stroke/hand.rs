//! One repeat of what a pen draws: the thesis's prototype (§3.1).

use std::f32::consts::PI;

use glam::{Vec2, vec2};

use super::Markov;
use super::figure::{Dab, Figure};
use super::station::in_repeat;
use super::wave::Wave;
use crate::base::random;
use crate::engine::look::Brush;

/// The length of a construction line, in points, unless `pieces` says otherwise.
const STRAIGHT_PIECE: f32 = 120.0;
/// Pieces are this share longer or shorter than their mean, and run this share into each other.
const UNEVENNESS: f32 = 0.3;
const OVERLAP: f32 = 0.16;
const DABS_PER_PIECE: usize = 8;

#[derive(Clone)]
pub struct Hand {
    wiggle: Wave,
    swell: Wave,
    pub figure: Option<Figure>,
}

impl Hand {
    /// With no `prototype` it is the rubber stamp.
    pub fn new(brush: &Brush, take: u64, prototype: Option<u64>, markov: Option<&Markov>) -> Self {
        let salts = [(take > 0).then_some(take), prototype]
            .into_iter()
            .flatten();
        let seed = salts.fold(2 * brush.seed as u64, random::mix);
        let dabs = match &brush.offsets {
            Some(examples) => {
                let choice =
                    if prototype.is_some() { seed } else { take } as usize % examples.0.len();
                Some(
                    markov
                        .and_then(|markov| markov.synthesize(seed))
                        .unwrap_or_else(|| Dab::all_of(&examples.0[choice])),
                )
            }
            None => pieces(brush, seed),
        };
        Self {
            wiggle: Wave::new(seed, brush.period, brush.wiggle),
            swell: Wave::new(seed.wrapping_add(1), brush.period, brush.swell),
            figure: dabs.map(Figure::new),
        }
    }

    /// The sideways offset and the pressure, at `phase` in repeats.
    #[inline]
    pub fn at(&self, phase: f64) -> Vec2 {
        let phase = in_repeat(phase);
        vec2(self.wiggle.at(phase), 1.0 + self.swell.at(phase))
    }

    pub fn figure_reach(&self) -> f32 {
        self.figure.as_ref().map_or(0.0, |figure| figure.reach)
    }
}

/// Separate strokes that follow each other along the line, and miss it a little.
fn pieces(brush: &Brush, seed: u64) -> Option<Vec<Dab>> {
    let count = match brush.pieces.round() {
        0.0 if brush.straighten > 0.0 => (brush.period / STRAIGHT_PIECE).round().max(1.0) as u64,
        0.0 => return None,
        count => count as u64,
    };
    let joint = |index: u64| {
        index as f32 + UNEVENNESS * random::signed(random::mix(seed, index % count), 0)
    };
    let piece = move |index: u64| {
        let chance = move |salt: u64| random::signed(random::mix(seed, index), salt);
        let (from, to) = (
            joint(index) - OVERLAP * (1.0 + chance(1)),
            joint(index + 1) + OVERLAP * (1.0 + chance(2)),
        );
        (0..=DABS_PER_PIECE).map(move |dab| {
            let share = dab as f32 / DABS_PER_PIECE as f32;
            // The hand is closest to the line in the middle of a stroke.
            let miss =
                (chance(3) + (chance(4) - chance(3)) * share) * (1.0 - 0.6 * (PI * share).sin());
            let pressure = 1.0 + 0.5 * brush.swell * chance(5);
            Dab {
                along: (from + (to - from) * share) / count as f32,
                offset: brush.stray * miss,
                pressure,
                is_lifted: dab == 0,
            }
        })
    };
    Some((0..count).flat_map(piece).collect())
}
