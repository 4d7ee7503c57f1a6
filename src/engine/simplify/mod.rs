//! Simplification: thins lines out where they crowd, as an illustrator would.
//!
//! It gives each point of each line a [`LineWeight`], in these steps:
//!
//! 1. `samples` samples the ink of all lines, and `rank` says how much each sample tells. The lines
//!    of a thing that is small on screen are made finer.
//! 2. `merge` lets lines that run side by side share the ink of one line.
//! 3. `density` measures the ink that is left, and thins the lesser lines where it is too dense
//!    (after Grabli et al. 2004).
//! 4. `emphasis` lightens what the script has put in the background.
//! 5. `joints` takes the tapers off ends at which another line carries on, and fades the flecks of
//!    contour that are joined to nothing.
//! 6. `smoothing` averages the weights over three frames.
//!
//! An object that is too small for lines becomes a `tick`.
//!
//! Each step blends where it might have had a threshold, so detail comes and goes gradually. Only the
//! last one has a state. The paths and their patterns are left as they are.

mod density;
mod emphasis;
mod joints;
mod merge;
mod rank;
mod samples;
mod smoothing;
mod tick;

use glam::{FloatExt, Vec2};
use rayon::prelude::*;

pub use density::InkDensity;
pub use emphasis::FocusField;
pub use samples::amount_for;
pub use smoothing::{PastLines, REMEMBERED_FRAMES, WeightHistory, smooth};
pub use tick::Tick;

use crate::engine::camera::Eye;
use crate::engine::coherence::{PatternedPath, TaperLengths};
use crate::engine::look::LineKind;
use crate::engine::occlusion::SurfaceProbe;
use crate::engine::scene::PosedMesh;
use crate::engine::stroke::{LineWeight, LineWeights, Pen};
use joints::Joints;
use samples::InkSample;

/// The outer outline keeps at least this fraction of its width, however crowded it is.
const MIN_OUTLINE_WEIGHT: f32 = 0.25;
const SAMPLES_PER_TASK: usize = 512;

/// The lines of one kind on one object.
pub struct LineSet<'a> {
    pub paths: &'a [PatternedPath],
    pub kind: LineKind,
    pub is_hidden: bool,
    pub posed: &'a PosedMesh,
    /// The main pen. Those under and over it follow its weights.
    pub pen: &'a Pen,
    pub tapers: Option<TaperLengths>,
    /// The object's `emphasis`.
    pub emphasis: f32,
    /// A number that stays with the object. It breaks ties between lines of equal rank.
    pub seed: u64,
    /// The part of the object's ink that these lines keep while a [`Tick`] takes over.
    pub presence: f32,
}

/// What one eye's lines are simplified for.
pub struct SimplifyView<'a> {
    pub eye: &'a Eye,
    pub probe: SurfaceProbe<'a>,
    pub focus: &'a FocusField,
}

/// The result of simplifying one view.
pub struct Simplified {
    /// The weights of each set of lines.
    pub lines: Vec<LineWeights>,
    /// The weight of each tick.
    pub ticks: Vec<LineWeight>,
    /// The density of the lines' ink, after merging and before thinning.
    pub density: InkDensity,
}

pub fn simplify(sets: &[LineSet], ticks: &[Tick], view: &SimplifyView) -> Simplified {
    let (mut samples, counts) = samples::of_lines(sets, view);
    samples.extend(ticks.iter().map(|tick| tick.as_sample()));

    let bounds = bounds_of(&samples, view.eye.extent);
    let measure = || {
        let shares = merge::shares(&samples, bounds);
        let density = InkDensity::new(&samples, &shares, bounds);
        (shares, density)
    };
    let ((shares, density), joints) =
        rayon::join(measure, || Joints::new(sets, &counts, &samples, bounds));
    let inputs = samples
        .par_iter()
        .zip(shares)
        .with_min_len(SAMPLES_PER_TASK);
    let mut weights: Vec<LineWeight> = inputs
        .map(|(sample, share)| weigh(sample, share, &density))
        .collect();

    joints.adjust(&mut weights);

    let mut rest = &weights[..];
    let mut lines = Vec::with_capacity(sets.len());
    for counts in counts {
        let (own, later) = rest.split_at(counts.iter().sum::<u32>() as usize);
        lines.push(LineWeights::new(own.to_vec(), &counts));
        rest = later;
    }
    Simplified {
        lines,
        ticks: rest.to_vec(),
        density,
    }
}

/// The corners of the part of a picture of this `extent` that has samples.
fn bounds_of(samples: &[InkSample], extent: Vec2) -> [Vec2; 2] {
    let positions = samples.iter().map(|sample| sample.screen);
    let low = positions.clone().fold(extent, Vec2::min).max(Vec2::ZERO);
    let high = positions.fold(low, Vec2::max).min(extent);
    [low, high]
}

/// The weight of a sample that merging has left with this `share` of its ink.
fn weigh(sample: &InkSample, share: f32, density: &InkDensity) -> LineWeight {
    let crowding = density.at(sample.screen, sample.width);
    let floor = MIN_OUTLINE_WEIGHT * rank::outline_fraction(sample.rank);
    let thinned = (sample.fineness * share * crowding.thinning(sample)).max(floor);
    // A brush that hardly simplifies hardly changes, even where its lines lie on each other.
    let ink = 1.0.lerp(thinned, (4.0 * sample.amount).min(1.0));
    let [for_emphasis, alpha] = emphasis::line_factors(sample.emphasis, sample.rank);
    LineWeight {
        ink: ink * for_emphasis * sample.fade,
        alpha,
        bluntness: crowding.bluntness(sample),
        rank: sample.rank,
        density: crowding.total(),
    }
}

#[cfg(test)]
mod tests;
