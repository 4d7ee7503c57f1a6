//! The pen: a brush that is ready to draw on one object in one frame.

use std::borrow::Cow;
use std::sync::Arc;

use super::MarkovModel;
use super::prototype::Prototype;
use super::sample::taper_shape;
use crate::base::random;
use crate::engine::coherence::TaperLengths;
use crate::engine::look::{Brush, Input, LodTable, Modifier, Synthesis};
use crate::engine::mesh::PatchSet;

/// Squigglevision cycles through at least this many variants, as animators do.
const MIN_VARIANTS: u64 = 3;
/// Settings that depend on a stroke's length are eased like a taper of this many points.
const DEFAULT_EASING_LENGTH: f32 = 30.0;

/// The order in which the strokes of lines are drawn. All of them come after the hatching.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StrokeLayer {
    /// The brushes that another brush lists with `under`.
    Under,
    /// Hidden lines.
    Hidden,
    Main,
    /// The brushes that another brush lists with `over`.
    Over,
}

/// A brush with its settings evaluated for one object in one frame, and its prototype built.
pub struct Pen {
    pub brush: Brush,
    /// The period that all pens on a line share. It is a multiple of this brush's period.
    pub line_period: f32,
    pub levels: LodTable,
    pub modifiers: Vec<Modifier>,
    pub layer: StrokeLayer,
    /// An index into the drawing's media.
    pub medium: u32,
    /// The patches that the pen draws on. `None` draws on all.
    pub patches: Option<Arc<PatchSet>>,
    /// The model of the brush's offset lists, if the brush uses Markov synthesis.
    pub markov: Option<Arc<MarkovModel>>,
    pub(super) stamp: Arc<Stamp>,
}

/// The prototype of every brush path, if a brush does not synthesize: the thesis's rubber stamp.
pub struct Stamp {
    /// The brush that it was made for.
    brush: Brush,
    /// The variant that Squigglevision shows in this frame.
    pub(super) variant: u64,
    prototype: Prototype,
}

impl Stamp {
    pub fn new(brush: &Brush, time: f64) -> Self {
        Self::of_variant(brush, squiggle_variant(time, brush))
    }

    fn of_variant(brush: &Brush, variant: u64) -> Self {
        Self {
            brush: brush.clone(),
            variant,
            prototype: Prototype::new(brush, variant, None, None),
        }
    }

    /// Whether `brush` has this same stamp, in the same frame.
    pub fn is_for(&self, brush: &Brush) -> bool {
        // These are often set for each object, and leave the prototype as it is.
        let in_other_ink = Brush {
            color: self.brush.color,
            alpha: self.brush.alpha,
            tint: self.brush.tint,
            darken: self.brush.darken,
            hue: self.brush.hue,
            saturation: self.brush.saturation,
            width: self.brush.width,
            ..brush.clone()
        };
        self.brush == in_other_ink
    }
}

impl Pen {
    pub fn new(brush: Brush, stamp: Arc<Stamp>, levels: LodTable, medium: u32) -> Self {
        Self {
            line_period: brush.period,
            brush,
            levels,
            modifiers: Vec::new(),
            layer: StrokeLayer::Main,
            medium,
            patches: None,
            markov: None,
            stamp,
        }
    }

    /// Changes the brush, and rebuilds the prototype to match.
    pub fn edit_brush(&mut self, change: impl FnOnce(&mut Brush)) {
        change(&mut self.brush);
        self.stamp = Stamp::of_variant(&self.brush, self.stamp.variant).into();
    }

    /// The factor on the width of a point, while `reveal` draws the lines on or off.
    ///
    /// Points appear, and later vanish, in the order of the fractional part of `order`.
    #[inline]
    pub(super) fn reveal_width(&self, order: impl FnOnce() -> f32) -> f32 {
        /// The length of the tapered tip that moves along the line, as a fraction of the order.
        const TIP: f32 = 0.06;
        let reveal = self.brush.reveal;
        if reveal == 1.0 {
            return 1.0;
        }
        let order = order().rem_euclid(1.0);
        let tips_passed = |progress: f32| (progress * (1.0 + TIP) - order) / TIP;
        if reveal < 1.0 {
            taper_shape(tips_passed(reveal))
        } else {
            taper_shape(1.0 - tips_passed(reveal - 1.0))
        }
    }

    /// The factor on the alpha of a line of `length`. It fades lines below the brush's `shortest`.
    pub(super) fn short_line_alpha(&self, length: f32) -> f32 {
        if self.brush.shortest > 0.0 {
            (2.0 * length / self.brush.shortest - 1.0).clamp(0.0, 1.0)
        } else {
            1.0
        }
    }

    /// Whether a modifier reads the brightness of the surface.
    pub fn needs_lighting(&self) -> bool {
        self.has_modifier_by(Input::Light)
    }

    fn has_modifier_by(&self, input: Input) -> bool {
        self.modifiers.iter().any(|modifier| modifier.by == input)
    }

    /// Whether each brush path gets a prototype of its own.
    pub fn synthesizes(&self) -> bool {
        self.brush.synthesis != Synthesis::Stamp
    }

    /// The prototype for a brush path with this seed.
    pub(super) fn prototype(&self, seed: u64) -> Cow<'_, Prototype> {
        if self.synthesizes() {
            let markov = self.markov.as_deref();
            Cow::Owned(Prototype::new(
                &self.brush,
                self.stamp.variant,
                Some(seed),
                markov,
            ))
        } else {
            Cow::Borrowed(&self.stamp.prototype)
        }
    }

    /// An estimate of how far ink can get from the path, in points.
    pub fn max_ink_distance(&self) -> f32 {
        let brush = &self.brush;
        let lod = &self.levels.lod;
        let max_radius = brush.width * lod.width * (1.0 + brush.swell) / 2.0;
        let max_offset = (brush.wiggle + self.stamp.prototype.max_list_offset()) * lod.offset;
        max_radius + max_offset
    }

    /// The longest step between the points of a mark that still shows this pen's pattern, in points.
    pub fn max_mark_step(&self) -> f32 {
        /// The step for a wiggle of up to one point, and the one for any pattern.
        const PLAIN_STEP: f32 = 12.0;
        const FINE_STEP: f32 = 6.0;
        const STEPS_PER_PERIOD: f32 = 5.0;
        let brush = &self.brush;
        let is_plain = self.modifiers.is_empty()
            && !self.is_tinted()
            && brush.pressure.is_none()
            && self.stamp.prototype.offset_list.is_none();
        if !is_plain {
            return FINE_STEP;
        }
        // A chord misses a wave by its height times the square of the chord's length.
        let for_wiggle = PLAIN_STEP / brush.wiggle.max(1.0).sqrt();
        for_wiggle
            .min(brush.period / STEPS_PER_PERIOD)
            .max(FINE_STEP)
    }

    /// The range of lengths over which `pens` respond to the ends of their line. `None` if none
    /// does.
    pub fn tapers(pens: &[Self]) -> Option<TaperLengths> {
        let lengths = pens
            .iter()
            .flat_map(Self::end_effect_lengths)
            .filter(|&length| length > 0.0);
        let shortest = lengths.clone().reduce(f32::min)?;
        let longest = lengths.reduce(f32::max)?;
        let fade_out_lengths = pens.iter().map(|pen| pen.brush.shortest);
        Some(TaperLengths {
            shortest,
            longest,
            longest_line: fade_out_lengths.fold(2.0 * longest, f32::max),
        })
    }

    /// The length of each effect that depends on a stroke's ends, or 0 where that effect is off.
    fn end_effect_lengths(&self) -> [f32; 4] {
        let brush = &self.brush;
        let depends_on_length =
            brush.pressure.is_some() || brush.shortest > 0.0 || self.has_modifier_by(Input::Along);
        let easing = if depends_on_length {
            DEFAULT_EASING_LENGTH
        } else {
            0.0
        };
        [brush.taper, brush.fade, brush.overshoot, easing]
    }
}

/// The variant that Squigglevision shows at `time` (§4.3.5).
///
/// It depends on no earlier frame, so any frame can be rendered alone.
fn squiggle_variant(time: f64, brush: &Brush) -> u64 {
    /// Keeps a change of variant off the exact time of a frame. It is half a frame at 1000 a second.
    const TIME_BIAS: f64 = 5e-4;
    /// The longest random delay of a change, in ticks.
    const MAX_DELAY: f32 = 0.8;
    /// How many variants beyond the cycle a random tick chooses from.
    const RANDOM_VARIANTS: u64 = 1000;
    let ticks_per_second = brush.squiggle[0];
    let randomness = brush.squiggle[1].min(1.0) as f32;

    let ticks = (time + TIME_BIAS) * ticks_per_second;
    let mut tick = ticks as u64;
    let delay = f64::from(MAX_DELAY * randomness * random::unit(tick, 0));
    if ticks.fract() < delay {
        tick = tick.saturating_sub(1);
    }

    let list_count = brush.offsets.as_ref().map_or(0, |lists| lists.0.len());
    let cycle_length = MIN_VARIANTS.max(list_count as u64);
    if tick > 0 && random::unit(tick, 1) < randomness {
        cycle_length + random::mix(tick, 2) % RANDOM_VARIANTS
    } else {
        tick % cycle_length
    }
}
