//! Carries each line's pattern from one frame to the next (Kalnins §4.4).
//!
//! The last frame's samples become votes on the new paths. Votes that agree form groups, the
//! groups share out each path, neighbours that nearly agree heal, and each share is fitted.

pub mod account;
mod banded;
mod cover;
mod fit;
mod groups;
mod heal;
mod loops;
#[cfg(test)]
mod measures_for_tests;
mod neighbours;
pub mod offline;
mod pace;
mod samples;
pub mod stereo;
mod strand;
mod taper;
mod votes;

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

pub use pace::Pacing;
pub use samples::Sample;
pub use strand::{BrushPath, Pattern, Strand};
pub use taper::{StrokePosition, Tapers};
pub use votes::LEAST_AGREEMENT;

use crate::engine::camera::ObjectView;
use crate::engine::lines::Path;
use crate::engine::look::{Coherence, Fit, LineKind};
use crate::engine::mesh::Mesh;
use cover::Share;
use neighbours::Neighbours;
use pace::Pace;
use taper::Lag;
use votes::{Poll, Vote};

/// Once the lines stop moving, their pattern comes to rest over this many seconds and then holds.
const SETTLING_SECONDS: f32 = 0.5;
/// The weights are defined at this many frames a second.
const REFERENCE_RATE: f32 = 60.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub weights: Coherence,
    /// The length of one repeat, in points of the pattern.
    pub period: f64,
    pub pacing: Pacing,
    /// `None` if no brush on the line goes by its ends.
    pub tapers: Option<Tapers>,
    /// Whether a brush on the line synthesizes a prototype for each brush path.
    pub has_prototypes: bool,
}

/// One frame's view of one kind of line on one object.
pub struct LineObservation<'a> {
    pub mesh: &'a Arc<Mesh>,
    pub view: ObjectView,
    pub kind: LineKind,
    /// Seconds since the last frame.
    pub step: f32,
}

/// All that is remembered of one kind of line on one object, as one eye sees it.
#[derive(Clone)]
pub struct Track {
    pub strands: Vec<Strand>,
    pub samples: Vec<Sample>,
    /// The pose that the samples lie on. It outlives a reload, so that the pattern does too.
    pub mesh: Arc<Mesh>,
    pub view: ObjectView,
    pub settings: Settings,
    kind: LineKind,
    step: f32,
    still_seconds: f32,
    next_id: u64,
}

impl Track {
    /// One that has nothing to relax.
    fn new(
        strands: Vec<Strand>,
        sighting: &LineObservation,
        settings: &Settings,
        next_id: u64,
    ) -> Self {
        let &LineObservation {
            mesh,
            view,
            kind,
            step,
        } = sighting;
        let samples = strands
            .par_iter()
            .map(|strand| samples::take(strand, mesh, settings.tapers))
            .collect::<Vec<_>>()
            .concat();
        Self {
            mesh: mesh.clone(),
            settings: settings.clone(),
            still_seconds: SETTLING_SECONDS,
            strands,
            samples,
            view,
            kind,
            step,
            next_id,
        }
    }

    pub fn paths(&self) -> impl ExactSizeIterator<Item = &Path> + Clone {
        self.strands.iter().map(|strand| &strand.path)
    }

    fn sighting(&self) -> LineObservation<'_> {
        LineObservation {
            mesh: &self.mesh,
            view: self.view,
            kind: self.kind,
            step: self.step,
        }
    }

    fn has_settled(&self) -> bool {
        self.still_seconds >= SETTLING_SECONDS
            && self.strands.iter().all(|strand| strand.lag.is_over())
    }
}

/// How one frame of a track follows from the last.
struct Passage<'a> {
    settings: &'a Settings,
    /// The last frame, if its samples vote.
    voters: Option<&'a Track>,
    is_still: bool,
    still_seconds: f32,
    step: f32,
}

impl<'a> Passage<'a> {
    fn new<'p>(
        previous: Option<&'a Track>,
        paths: impl Iterator<Item = &'p Path>,
        step: f32,
        settings: &'a Settings,
    ) -> Self {
        let unmoved = previous.filter(|track| track.paths().eq(paths));
        let resting = unmoved.filter(|track| track.settings == *settings);
        Self {
            voters: previous.filter(|track| {
                settings.weights.fit != Fit::Off && track.settings.pacing.is_like(&settings.pacing)
            }),
            is_still: unmoved.is_some(),
            still_seconds: resting.map_or(0.0, |track| track.still_seconds + step),
            settings,
            step,
        }
    }

    fn stage(&self, path: &Path, votes: &[Vote], neighbours: &'a Neighbours) -> Stage<'a> {
        let moves = votes
            .iter()
            .map(|vote| vote.sample.screen.distance(path.screen_at(vote.s)));
        let moved: f32 = if self.settings.weights.motion > 0.0 {
            moves.sum()
        } else {
            0.0
        };
        Stage {
            settings: self.settings,
            before: self.voters.map(|track| &track.settings),
            is_still: self.is_still,
            frames: f64::from(
                self.step * REFERENCE_RATE * (1.0 - self.still_seconds / SETTLING_SECONDS).max(0.0),
            ),
            step: self.step,
            speed: moved / (votes.len() as f32 * self.step).max(f32::EPSILON),
            pace: Pace::along(path, &self.settings.pacing),
            neighbours,
        }
    }
}

/// What the stages after voting need to know about one path.
struct Stage<'a> {
    settings: &'a Settings,
    /// The last frame's settings, if there was one.
    before: Option<&'a Settings>,
    is_still: bool,
    /// The time over which the pattern relaxes, in frames of the reference rate.
    frames: f64,
    step: f32,
    /// Of the path on screen, in points a second. It is only measured where a weight asks for it.
    speed: f32,
    neighbours: &'a Neighbours,
    pace: Pace,
}

impl Stage<'_> {
    fn is_one_pattern(&self, prototype: u64, other: u64) -> bool {
        !self.settings.has_prototypes || prototype == other
    }
}

/// Parameterizes `paths`. Brush paths are numbered from `first_id` on, if there is no `previous`.
pub fn advance(
    previous: Option<&Arc<Track>>,
    mut paths: Vec<Path>,
    sighting: &LineObservation,
    settings: &Settings,
    first_id: u64,
) -> Arc<Track> {
    if let Some(track) = previous.filter(|_| sighting.kind == LineKind::ApparentRidge) {
        votes::orient(track, &mut paths, sighting);
    }
    let passage = Passage::new(
        previous.map(|track| &**track),
        paths.iter(),
        sighting.step,
        settings,
    );
    if let Some(track) = previous
        .filter(|track| passage.is_still && track.settings == *settings && track.has_settled())
    {
        return track.clone();
    }
    let votes = passage.voters.map_or_else(
        || vec![Vec::new(); paths.len()],
        |track| Poll::new(track, paths.iter(), sighting, &settings.weights).cast(),
    );
    let neighbours = Neighbours::new(&votes, &paths);
    let strand = |(path, votes): (Path, Vec<Vote>)| {
        let stage = passage.stage(&path, &votes, &neighbours);
        let (brush_paths, lag) = parameterize(&path, votes, &stage);
        Strand {
            path,
            brush_paths,
            lag,
        }
    };
    let mut strands: Vec<Strand> = paths.into_par_iter().zip(votes).map(strand).collect();
    let next_id = number(
        &mut strands,
        previous.map_or(first_id, |track| track.next_id),
    );
    // A pattern that was laid out afresh has nothing to relax.
    let still_seconds = if passage.voters.is_some() {
        passage.still_seconds
    } else {
        SETTLING_SECONDS
    };
    Arc::new(Track {
        still_seconds,
        ..Track::new(strands, sighting, settings, next_id)
    })
}

/// Puts patterns that were worked out before on `paths`, unless those are other lines.
pub fn given(
    patterns: &[Pattern],
    paths: Vec<Path>,
    sighting: &LineObservation,
    settings: &Settings,
) -> Option<Arc<Track>> {
    let are_as_many = patterns.len() == paths.len();
    let strands = patterns
        .iter()
        .zip(paths)
        .map(|(pattern, path)| pattern.on(path))
        .collect::<Option<_>>()?;
    are_as_many.then(|| Arc::new(Track::new(strands, sighting, settings, 0)))
}

fn parameterize(path: &Path, votes: Vec<Vote>, stage: &Stage) -> (Vec<BrushPath>, Lag) {
    if stage.settings.weights.fit == Fit::Off {
        return (vec![BrushPath::plain(path)], Lag::default());
    }
    let mut shares = cover::cover(groups::coherent_groups(votes, path, stage), path, stage);
    let lag = Lag::new(&shares, path, stage);
    heal::heal(&mut shares, path, stage);
    (fitted(&shares, path, stage), lag)
}

fn fitted(shares: &[Share], path: &Path, stage: &Stage) -> Vec<BrushPath> {
    match shares {
        [] => vec![fit::afresh(path, stage)],
        [only] if path.closed => vec![loops::fit_loop(only, stage)],
        shares => shares
            .iter()
            .map(|share| fit::fit_share(share, stage))
            .collect(),
    }
}

/// The longest heir of each brush path keeps its id, and the others get new ones.
fn number(strands: &mut [Strand], mut next_id: u64) -> u64 {
    let mut brush_paths: Vec<&mut BrushPath> = strands
        .iter_mut()
        .flat_map(|strand| &mut strand.brush_paths)
        .collect();
    brush_paths.sort_by(|a, b| b.length().total_cmp(&a.length()));
    let mut taken = BTreeSet::from([BrushPath::UNNUMBERED]);
    for brush_path in brush_paths {
        if !taken.insert(brush_path.id) {
            brush_path.id = next_id;
            next_id += 1;
        }
    }
    next_id
}

#[cfg(test)]
mod method_tests;
#[cfg(test)]
mod style_tests;
#[cfg(test)]
mod tests;
