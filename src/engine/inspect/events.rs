//! What happened to the brush paths in one frame: pops with their causes, births, splits and merges.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use glam::Vec2;

use super::Inspection;
use super::steadiness::{POP, Probe};
use crate::engine::coherence::LEAST_AGREEMENT;
use crate::engine::coherence::account::{SampleOutcome, SampleRecord};
use crate::engine::lines::Path;
use crate::engine::look::{LineKind, Name};

/// A vote that is farther along the path than this, in points, from where its place was matched is on another turn of it.
const SAME_TURN: f32 = 16.0;
/// A pop on less of a line than this, in points, can hardly be seen.
const SHORTEST_SEEN: f32 = 6.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    NoVotes,
    Split,
    Trim,
    FailedHeal,
    Refit,
    Slip,
    NewPeriod,
    Relay,
    /// The measure's floor, and no jump that the eye would see.
    Crossing,
}

impl Cause {
    /// Its name, and what happened.
    pub fn words(self) -> [&'static str; 2] {
        match self {
            Self::NoVotes => [
                "no votes",
                "no group of votes reached the line, so its pattern was laid out afresh",
            ],
            Self::Split => [
                "a split",
                "its votes came out of order or off their spacing, and the group that split off was too small to keep",
            ],
            Self::Trim => [
                "a trim",
                "the cover gave its stretch to a larger group of votes",
            ],
            Self::FailedHeal => [
                "a failed heal",
                "a seam that had not healed moved across it",
            ],
            Self::Refit => [
                "a refit",
                "its votes counted, but the fit could not follow them",
            ],
            Self::Slip => [
                "a slip",
                "its loop grew or shrank so far that it had to gain or lose a repeat",
            ],
            Self::NewPeriod => [
                "a new period",
                "the brush's period changed, which moves all but the middle of a pattern",
            ],
            Self::Relay => [
                "a relay",
                "its line went on elsewhere, and another that runs the same way took its place",
            ],
            Self::Crossing => [
                "a crossing",
                "another line crosses it or lies on it, and nothing jumped",
            ],
        }
    }
}

/// A stretch of line whose pattern jumped.
#[derive(Clone, Debug)]
pub struct Pop {
    pub object: Name,
    pub kind: LineKind,
    /// The ids of the brush path that it was on, and of the one that is there now.
    pub paths: [u64; 2],
    /// Its middle, in points.
    pub screen: Vec2,
    /// Both in pixels.
    pub length: usize,
    pub jump: f32,
    pub cause: Cause,
    pub can_be_seen: bool,
}

impl fmt::Display for Pop {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (
            Self {
                object,
                length,
                jump,
                paths: [old, new],
                ..
            },
            [name, story],
        ) = (self, self.cause.words());
        let heir = if old == new {
            String::new()
        } else {
            format!(", now path {new},")
        };
        write!(
            out,
            "{name}: {length} px of path {old}{heir} on the {} of {object:?} jumped by {jump:.1} px: {story}",
            self.kind.setting()
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Began,
    SplitFrom(u64),
    Shed(u64),
    Absorbed(u64),
}

impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Began => write!(out, "began, with no votes"),
            Self::SplitFrom(id) => write!(out, "split off from path {id}"),
            Self::Shed(id) => write!(out, "path {id} split off"),
            Self::Absorbed(id) => write!(out, "healed with path {id}"),
        }
    }
}

impl Probe {
    /// Whether a vote is for the place where it was matched.
    fn is_at(&self, (strand, s): (usize, f32), path: &Path) -> bool {
        let apart = if path.closed {
            (s - self.s).rem_euclid(path.length())
        } else {
            (s - self.s).abs()
        };
        strand == self.to.strand
            && (apart < SAME_TURN || (path.closed && path.length() - apart < SAME_TURN))
    }

    /// Whether its own line still runs through that place.
    fn goes_on(&self, ballot: &SampleRecord, inspection: &Inspection) -> bool {
        ballot
            .vote
            .filter(|_| ballot.fate == SampleOutcome::Counted)
            .is_some_and(|(strand, s)| {
                let path = &inspection.view.lines[self.from.0].track.strands[strand].path;
                path.at(s + self.from.2 - ballot.sample.s)
                    .screen
                    .distance(self.screen)
                    < inspection.pixel
            })
    }

    fn cause(&self, inspection: &Inspection) -> Cause {
        let ((index, id, s), (lines, strand, pattern)) =
            (self.from, self.to.within(&inspection.view));
        let (account, period) = (&inspection.accounts()[index], lines.track.settings.period);
        let ballot = account.ballot_for(id, s);
        let voter = ballot.filter(|it| {
            index == self.to.lines && it.vote.is_some_and(|vote| self.is_at(vote, &strand.path))
        });
        match voter {
            _ if self.agreement <= LEAST_AGREEMENT => Cause::Crossing,
            None if ballot.is_some_and(|it| self.goes_on(it, inspection)) => Cause::Crossing,
            _ if inspection.accounts()[self.to.lines]
                .fitting(self.to.strand, 0)
                .is_none() =>
            {
                Cause::NoVotes
            }
            None => Cause::Relay,
            Some(SampleRecord {
                fate: SampleOutcome::Split,
                ..
            }) => Cause::Split,
            Some(SampleRecord {
                fate: SampleOutcome::Trimmed,
                ..
            }) => Cause::Trim,
            Some(it) if it.counted_in != Some(self.to.brush_path) => Cause::FailedHeal,
            _ if lines
                .previous
                .as_ref()
                .is_some_and(|it| it.settings.period != period) =>
            {
                Cause::NewPeriod
            }
            Some(it)
                if pattern.is_loop
                    && it.sample.lap.is_some_and(|(_, extent)| {
                        (extent - pattern.extent()).abs() > period / 2.0
                    }) =>
            {
                Cause::Slip
            }
            Some(_) => Cause::Refit,
        }
    }
}

/// The largest first.
pub fn pops(inspection: &Inspection) -> Vec<Pop> {
    let popped: Vec<(&Probe, Cause)> = inspection
        .probes()
        .iter()
        .filter(|probe| probe.slide > POP)
        .map(|probe| (probe, probe.cause(inspection)))
        .collect();
    let runs = popped.chunk_by(|(a, one), (b, other)| {
        (a.from.1, a.to, one) == (b.from.1, b.to, other)
            && (b.from.2 - a.from.2).abs() < 3.0 * inspection.pixel
    });
    let pop = |run: &[(&Probe, Cause)]| {
        let (middle, cause) = run[run.len() / 2];
        let (lines, _, brush_path) = middle.to.within(&inspection.view);
        Pop {
            object: lines.object.clone(),
            kind: lines.kind,
            paths: [middle.from.1, brush_path.id],
            screen: middle.screen,
            length: run.len(),
            jump: run.iter().map(|(probe, _)| probe.slide).sum::<f32>() / run.len() as f32,
            can_be_seen: cause != Cause::Crossing
                && run.len() as f32 * inspection.pixel >= SHORTEST_SEEN,
            cause,
        }
    };
    let mut pops: Vec<Pop> = runs.map(pop).collect();
    pops.sort_by_key(|pop| std::cmp::Reverse((pop.can_be_seen, pop.length)));
    pops
}

pub fn events(inspection: &Inspection) -> Vec<(u64, Event)> {
    let mut events = Vec::new();
    for (lines, account) in inspection.view.lines.iter().zip(inspection.accounts()) {
        let strands = &lines.track.strands;
        let old: BTreeSet<u64> = lines
            .previous
            .iter()
            .flat_map(|track| &track.strands)
            .flat_map(|it| &it.brush_paths)
            .map(|it| it.id)
            .collect();
        let mut sources: BTreeMap<u64, BTreeSet<u64>> = strands
            .iter()
            .flat_map(|it| &it.brush_paths)
            .map(|it| (it.id, BTreeSet::new()))
            .collect();
        for ballot in &account.ballots {
            if let Some(heir) = ballot
                .vote
                .zip(ballot.counted_in)
                .and_then(|((strand, _), index)| strands[strand].brush_paths.get(index))
            {
                sources
                    .entry(heir.id)
                    .or_default()
                    .insert(ballot.sample.brush_path);
            }
        }
        for (&id, from) in &sources {
            match from.first() {
                _ if old.contains(&id) => events.extend(
                    from.iter()
                        .filter(|it| !sources.contains_key(it))
                        .map(|&other| (id, Event::Absorbed(other))),
                ),
                Some(&parent) => {
                    events.extend([(id, Event::SplitFrom(parent)), (parent, Event::Shed(id))])
                }
                None => events.push((id, Event::Began)),
            }
        }
    }
    events
}
