//! A brush made ready for one object in one frame.

use std::borrow::Cow;
use std::sync::Arc;

use super::Markov;
use super::hand::Hand;
use super::station::taper_shape;
use crate::base::random;
use crate::engine::coherence::Tapers;
use crate::engine::look::{Brush, Input, Levels, Modifier, Synthesis};

/// Squigglevision goes round at least this many drawings, as animators do.
const FEWEST_TAKES: u64 = 3;
/// What goes by a stroke's length eases as a taper of this many points does.
const USUAL_TAPER: f32 = 30.0;

/// Strokes are drawn in this order, after all hatching.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    Under,
    Hidden,
    Main,
    Over,
}

pub struct Pen {
    pub brush: Brush,
    /// The period of the line that it draws: a multiple of its brush's.
    pub span: f32,
    pub levels: Levels,
    pub modifiers: Vec<Modifier>,
    pub layer: Layer,
    /// An index into the drawing's media.
    pub medium: u32,
    /// Which of the model's patches it draws on, if not all.
    pub patches: Option<Arc<[bool]>>,
    pub markov: Option<Arc<Markov>>,
    /// Squigglevision's present drawing.
    pub(super) take: u64,
    stamp: Hand,
}

/// The drawing that is up at `time`. It depends on nothing else, so any frame can be rendered alone.
fn take_at(time: f64, brush: &Brush) -> u64 {
    let (speed, randomness) = (brush.squiggle[0], brush.squiggle[1].min(1.0) as f32);
    // Half a frame at 1000 frames a second keeps a change off the instant of a frame.
    let ticks = (time + 5e-4) * speed;
    let lateness = |tick: u64| f64::from(0.8 * randomness * random::unit(tick, 0));
    let tick = if ticks.fract() < lateness(ticks as u64) {
        (ticks as u64).saturating_sub(1)
    } else {
        ticks as u64
    };
    let takes = FEWEST_TAKES.max(
        brush
            .offsets
            .as_ref()
            .map_or(0, |lists| lists.0.len() as u64),
    );
    if tick > 0 && random::unit(tick, 1) < randomness {
        takes + random::mix(tick, 2) % 1000
    } else {
        tick % takes
    }
}

impl Pen {
    pub fn new(brush: Brush, levels: Levels, medium: u32, time: f64) -> Self {
        let take = take_at(time, &brush);
        let stamp = Hand::new(&brush, take, None, None);
        Self {
            span: brush.period,
            brush,
            levels,
            modifiers: Vec::new(),
            layer: Layer::Main,
            medium,
            patches: None,
            markov: None,
            take,
            stamp,
        }
    }

    pub fn rework(&mut self, change: impl FnOnce(&mut Brush)) {
        change(&mut self.brush);
        self.stamp = Hand::new(&self.brush, self.take, None, None);
    }

    /// The share of its width that a place has, while the lines draw themselves on or off. The
    /// pen passes places in the order of the fractional part of `order`.
    #[inline]
    pub(super) fn revealed(&self, order: impl FnOnce() -> f32) -> f32 {
        /// The share of the order that the moving tip takes.
        const TIP: f32 = 0.06;
        match self.brush.reveal {
            1.0 => 1.0,
            on @ ..1.0 => taper_shape((on * (1.0 + TIP) - order().rem_euclid(1.0)) / TIP),
            off => taper_shape(1.0 - ((off - 1.0) * (1.0 + TIP) - order().rem_euclid(1.0)) / TIP),
        }
    }

    pub fn is_lit(&self) -> bool {
        self.modifiers
            .iter()
            .any(|modifier| modifier.by == Input::Light)
    }

    pub fn synthesizes(&self) -> bool {
        self.brush.synthesis != Synthesis::Stamp
    }

    pub(super) fn hand(&self, prototype: u64) -> Cow<'_, Hand> {
        if self.synthesizes() {
            Cow::Owned(Hand::new(
                &self.brush,
                self.take,
                Some(prototype),
                self.markov.as_deref(),
            ))
        } else {
            Cow::Borrowed(&self.stamp)
        }
    }

    /// About how far ink can get from the path, in points.
    pub fn reach(&self) -> f32 {
        let (brush, lod) = (&self.brush, &self.levels.lod);
        brush.width * lod.width * (1.0 + brush.swell) / 2.0
            + (brush.wiggle + self.stamp.figure_reach()) * lod.offset
    }

    /// What `pens` make of the ends of their line, if anything.
    pub fn tapers(pens: &[Self]) -> Option<Tapers> {
        let lengths = pens.iter().flat_map(
            |Self {
                 brush, modifiers, ..
             }| {
                let by_length = brush.pressure.is_some()
                    || brush.shortest > 0.0
                    || modifiers.iter().any(|it| it.by == Input::Along);
                [
                    brush.taper,
                    brush.fade,
                    brush.overshoot,
                    if by_length { USUAL_TAPER } else { 0.0 },
                ]
            },
        );
        let lengths = lengths.filter(|&length| length > 0.0);
        let (shortest, longest) = (lengths.clone().reduce(f32::min)?, lengths.reduce(f32::max)?);
        Some(Tapers {
            shortest,
            longest,
            longest_line: pens
                .iter()
                .map(|pen| pen.brush.shortest)
                .fold(2.0 * longest, f32::max),
        })
    }
}
