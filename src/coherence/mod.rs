//! Carries each line's pattern from one frame to the next (Kalnins §4.4).
//!
//! The last frame's samples become votes on the new paths. Votes that agree form groups, the
//! groups share out each path, neighbours that nearly agree heal, and each share is fitted.

mod banded;
mod cover;
mod fit;
mod groups;
mod heal;
mod loops;
#[cfg(test)]
mod measure;
mod neighbours;
mod pace;
mod samples;
mod strand;
mod taper;
mod votes;

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

pub use pace::Pacing;
pub use strand::{BrushPath, Strand};
pub use taper::{Standing, Tapers};

use crate::lines::{LineKind, Path};
use crate::look::{Coherence, Cover, Fit};
use crate::mesh::Mesh;
use crate::screen::ObjectView;
use cover::Share;
use neighbours::Neighbours;
use pace::Pace;
use samples::Sample;
use taper::Lag;
use votes::Vote;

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
pub struct Sighting<'a> {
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
    samples: Vec<Sample>,
    /// The pose that the samples lie on. It outlives a reload, so that the pattern does too.
    mesh: Arc<Mesh>,
    view: ObjectView,
    settings: Settings,
    still_seconds: f32,
    next_id: u64,
}

impl Track {
    fn has_settled(&self) -> bool {
        self.still_seconds >= SETTLING_SECONDS && self.strands.iter().all(|strand| strand.lag.is_over())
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
    sighting: &Sighting,
    settings: &Settings,
    first_id: u64,
) -> Arc<Track> {
    if let Some(track) = previous.filter(|_| sighting.kind == LineKind::ApparentRidge) {
        votes::orient(track, &mut paths, sighting);
    }
    let unmoved = previous.filter(|track| track.strands.iter().map(|strand| &strand.path).eq(&paths));
    let resting = unmoved.filter(|track| track.settings == *settings);
    if let Some(track) = resting.filter(|track| track.has_settled()) {
        return track.clone();
    }
    let still_seconds = resting.map_or(0.0, |track| track.still_seconds + sighting.step);
    let voters = previous
        .filter(|track| settings.weights.fit != Fit::Off && track.settings.pacing.is_like(&settings.pacing));
    let votes = voters.map_or_else(
        || vec![Vec::new(); paths.len()],
        |track| votes::cast(track, &paths, sighting, settings.weights.propagate),
    );
    let neighbours = Neighbours::new(&votes, &paths);
    let frames =
        f64::from(sighting.step * REFERENCE_RATE * (1.0 - still_seconds / SETTLING_SECONDS).max(0.0));
    let strand = |(path, votes): (Path, Vec<Vote>)| {
        let stage = Stage {
            settings,
            before: voters.map(|track| &track.settings),
            is_still: unmoved.is_some(),
            frames,
            step: sighting.step,
            neighbours: &neighbours,
            pace: Pace::along(&path, &settings.pacing),
        };
        let (brush_paths, lag) = parameterize(&path, votes, &stage);
        Strand { path, brush_paths, lag }
    };
    let mut strands: Vec<Strand> = paths.into_par_iter().zip(votes).map(strand).collect();
    let next_id = number(&mut strands, previous.map_or(first_id, |track| track.next_id));
    Arc::new(Track {
        samples: strands
            .iter()
            .flat_map(|strand| samples::take(strand, sighting.mesh, settings.tapers))
            .collect(),
        mesh: sighting.mesh.clone(),
        view: sighting.view,
        settings: settings.clone(),
        // A pattern that was laid out afresh has nothing to relax.
        still_seconds: if voters.is_some() { still_seconds } else { SETTLING_SECONDS },
        strands,
        next_id,
    })
}

fn parameterize(path: &Path, votes: Vec<Vote>, stage: &Stage) -> (Vec<BrushPath>, Lag) {
    if stage.settings.weights.fit == Fit::Off {
        return (vec![BrushPath::plain(path)], Lag::default());
    }
    let mut groups = groups::coherent_groups(votes, path);
    groups.iter_mut().for_each(|group| groups::follow_settings(group, stage));
    let mut shares: Vec<Share> = match stage.settings.weights.cover {
        Cover::Trimmed => cover::trimmed(groups, path),
    };
    let lag = Lag::new(&shares, path, stage);
    heal::heal(&mut shares, path, stage);
    let brush_paths = match &mut shares[..] {
        [] => vec![fit::afresh(path, stage)],
        [only] if path.closed => vec![loops::fit_loop(only, stage)],
        shares => shares.iter().map(|share| fit::fit_share(share, stage)).collect(),
    };
    (brush_paths, lag)
}

/// The longest heir of each brush path keeps its id, and the others get new ones.
fn number(strands: &mut [Strand], mut next_id: u64) -> u64 {
    let mut brush_paths: Vec<&mut BrushPath> =
        strands.iter_mut().flat_map(|strand| &mut strand.brush_paths).collect();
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
mod style_tests;
#[cfg(test)]
mod tests;
