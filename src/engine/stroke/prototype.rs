//! The prototype (Kalnins §3.1): one repeat of what a pen draws.

use std::f32::consts::PI;

use glam::vec2;

use super::MarkovModel;
use super::noise::PeriodicNoise;
use super::offset_list::{OffsetList, OffsetPoint};
use super::sample::wrap_phase;
use crate::base::random;
use crate::engine::look::Brush;

/// The length of a straightened piece in points, unless the brush sets `pieces`.
const DEFAULT_PIECE_LENGTH: f32 = 120.0;
/// How far the joint between two pieces moves at random, as a fraction of the mean piece.
const JOINT_JITTER: f32 = 0.3;
/// How far a piece runs past its joint on average, as a fraction of the mean piece.
const PIECE_OVERLAP: f32 = 0.16;
const SEGMENTS_PER_PIECE: usize = 8;

/// One repeat of a brush's pattern: noise in offset and pressure, and possibly an offset list.
#[derive(Clone)]
pub struct Prototype {
    wiggle: PeriodicNoise,
    swell: PeriodicNoise,
    pub offset_list: Option<OffsetList>,
}

/// The noise of a prototype at one phase.
#[derive(Clone, Copy)]
pub struct Wobble {
    /// The brush's wiggle: a displacement to the right, in points.
    pub offset: f32,
    /// 1 plus the brush's swell.
    pub pressure: f32,
}

impl Wobble {
    pub fn lerp(self, other: Self, fraction: f32) -> Self {
        let [from, to] = [self, other].map(|wobble| vec2(wobble.offset, wobble.pressure));
        let [offset, pressure] = from.lerp(to, fraction).into();
        Self { offset, pressure }
    }
}

impl Prototype {
    /// Builds the prototype for one variant of Squigglevision, and for the brush path with
    /// `path_seed`.
    ///
    /// Without a `path_seed` it builds the rubber stamp, which all brush paths share.
    pub fn new(
        brush: &Brush,
        variant: u64,
        path_seed: Option<u64>,
        markov: Option<&MarkovModel>,
    ) -> Self {
        let mut seed = 2 * brush.seed as u64;
        if variant > 0 {
            seed = random::mix(seed, variant);
        }
        if let Some(path_seed) = path_seed {
            seed = random::mix(seed, path_seed);
        }
        let points = match &brush.offsets {
            Some(examples) => {
                let choice = if path_seed.is_some() { seed } else { variant };
                let example = &examples.0[choice as usize % examples.0.len()];
                let synthesized = markov.and_then(|markov| markov.synthesize(seed));
                Some(synthesized.unwrap_or_else(|| OffsetPoint::parse_list(example)))
            }
            None => overlapping_pieces(brush, seed),
        };
        Self {
            wiggle: PeriodicNoise::new(seed, brush.period, brush.wiggle),
            swell: PeriodicNoise::new(seed.wrapping_add(1), brush.period, brush.swell),
            offset_list: points.map(OffsetList::new),
        }
    }

    /// The noise at `phase`, which is in repeats.
    #[inline]
    pub fn wobble_at(&self, phase: f64) -> Wobble {
        let phase = wrap_phase(phase);
        Wobble {
            offset: self.wiggle.at(phase),
            pressure: 1.0 + self.swell.at(phase),
        }
    }

    /// The largest offset of the offset list, or 0 if there is none.
    pub fn max_list_offset(&self) -> f32 {
        self.offset_list
            .as_ref()
            .map_or(0.0, |list| list.max_offset)
    }
}

/// An offset list of separate strokes that follow each other along the line, and miss it a little.
///
/// Returns `None` if the brush sets neither `pieces` nor `straighten`.
fn overlapping_pieces(brush: &Brush, seed: u64) -> Option<Vec<OffsetPoint>> {
    let pieces = brush.pieces.round();
    let count = if pieces != 0.0 {
        pieces as u64
    } else if brush.straighten > 0.0 {
        (brush.period / DEFAULT_PIECE_LENGTH).round().max(1.0) as u64
    } else {
        return None;
    };
    // The position of the start of a piece, counted in pieces. The jitter repeats with the list.
    let joint = |piece: u64| {
        piece as f32 + JOINT_JITTER * random::signed(random::mix(seed, piece % count), 0)
    };
    let mut points = Vec::new();
    for piece in 0..count {
        let random_signed = |salt: u64| random::signed(random::mix(seed, piece), salt);
        let from = joint(piece) - PIECE_OVERLAP * (1.0 + random_signed(1));
        let to = joint(piece + 1) + PIECE_OVERLAP * (1.0 + random_signed(2));
        let start_stray = random_signed(3);
        let end_stray = random_signed(4);
        let pressure = 1.0 + 0.5 * brush.swell * random_signed(5);
        for i in 0..=SEGMENTS_PER_PIECE {
            let fraction = i as f32 / SEGMENTS_PER_PIECE as f32;
            // A hand is closest to the line in the middle of a stroke.
            let envelope = 1.0 - 0.6 * (PI * fraction).sin();
            let stray = (start_stray + (end_stray - start_stray) * fraction) * envelope;
            points.push(OffsetPoint {
                along: (from + (to - from) * fraction) / count as f32,
                offset: brush.stray * stray,
                pressure,
                starts_stroke: i == 0,
            });
        }
    }
    Some(points)
}
