//! Finds the pops in a frame, and diagnoses the cause of each.

use std::cmp::Reverse;
use std::fmt;

use glam::Vec2;

use super::slide::{POP_THRESHOLD_PX, SlideSample};
use super::{BrushPathRef, Inspection};
use crate::engine::coherence::MIN_DIRECTION_COSINE;
use crate::engine::coherence::ShortId;
use crate::engine::coherence::report::{SampleOutcome, SampleRecord};
use crate::engine::lines::Path;
use crate::engine::look::{LineKind, Name};

/// A vote belongs to a slide sample if the two are within this arc length, in points. One that is
/// farther away is on another turn of the same path.
const MAX_VOTE_DISTANCE: f32 = 16.0;
/// A pop on a shorter piece of line can hardly be seen, in points.
const MIN_VISIBLE_LENGTH: f32 = 6.0;
/// Popped samples that are closer than this along their line belong to one pop, in pixels.
const MAX_GAP_PX: f32 = 3.0;

/// Why a pattern popped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PopCause {
    /// No group of votes reached the path, so it started a new pattern.
    NoVotes,
    /// The votes were out of order or wrongly spaced, and the group that split off was too small.
    Split,
    /// The cover gave the range to a larger group of votes.
    Trim,
    /// A seam moved across the range before it had healed.
    FailedHeal,
    /// The votes were counted, but the fit did not follow them.
    Refit,
    /// A loop gained or lost a repeat.
    Slip,
    /// The brush's period changed, which moves all of a pattern except its middle.
    NewPeriod,
    /// The line ended or moved away, and another with the same direction took its place.
    Relay,
    /// The measurement confused two lines that cross or coincide. This is its noise floor, and no
    /// visible jump.
    Crossing,
}

impl PopCause {
    /// The name of the cause, and an explanation for the user with what may help.
    pub fn name_and_explanation(self) -> [&'static str; 2] {
        match self {
            Self::NoVotes => [
                "no votes",
                "The line could not be matched to the previous frame, so it started a new pattern. Slower motion or more frames a second may help.",
            ],
            Self::Split => [
                "a split",
                "The line changed shape so quickly that a short piece of it lost its pattern. A smoother mesh may help.",
            ],
            Self::Trim => [
                "a trim",
                "Two lines merged, and the shorter one lost its pattern. A shorter `period` makes the jump smaller.",
            ],
            Self::FailedHeal => [
                "a failed heal",
                "The seam between two patterns moved along the line before they matched. More `heal` may help.",
            ],
            Self::Refit => [
                "a refit",
                "The pattern was moved to keep it evenly spaced. Less `scale`, `motion` or `bend` on `coherence()` holds it in place.",
            ],
            Self::Slip => [
                "a slip",
                "A closed line grew or shrank so much that it gained or lost one repeat of its pattern. `lod().period(|size| size)` avoids this in a zoom.",
            ],
            Self::NewPeriod => [
                "a new period",
                "The brush's `period` changed, which shifts the pattern. Changing it more slowly makes the jump smaller.",
            ],
            Self::Relay => [
                "a relay",
                "The line moved away, and another line with a different pattern took its place. A shorter `period` makes the jump smaller.",
            ],
            Self::Crossing => [
                "a crossing",
                "Two lines cross or overlap here, and the measurement confused them. Nothing jumped.",
            ],
        }
    }
}

/// A piece of a line whose pattern visibly jumped since the previous frame.
#[derive(Clone, Debug)]
pub struct Pop {
    pub object: Name,
    pub kind: LineKind,
    /// The id of the brush path that was there in the previous frame, and of the one in this frame.
    pub brush_path_ids: [u64; 2],
    /// The middle of the piece, in points.
    pub screen: Vec2,
    /// The length of the piece, in pixels.
    pub length_px: usize,
    /// The mean slide of the pattern, in pixels.
    pub jump_px: f32,
    pub cause: PopCause,
    /// False for a crossing, and for a piece that is too short to notice.
    pub is_visible: bool,
}

impl fmt::Display for Pop {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [name, explanation] = self.cause.name_and_explanation();
        let [old_id, new_id] = self.brush_path_ids.map(ShortId);
        write!(out, "{name}: {} px of path {old_id}", self.length_px)?;
        if new_id != old_id {
            write!(out, ", now path {new_id},")?;
        }
        write!(
            out,
            " on the {} of {:?} jumped by {:.1} px: {explanation}",
            self.kind.setting(),
            self.object,
            self.jump_px
        )
    }
}

/// A slide sample that is over the threshold, with its cause.
struct PoppedSample<'a> {
    sample: &'a SlideSample,
    cause: PopCause,
}

/// The pops of a frame: the visible ones first, and among those the longest first.
pub fn find_pops(inspection: &Inspection) -> Vec<Pop> {
    let popped: Vec<PoppedSample> = inspection
        .slide_samples()
        .iter()
        .filter(|sample| sample.slide_px > POP_THRESHOLD_PX)
        .map(|sample| PoppedSample {
            sample,
            cause: diagnose(sample, inspection),
        })
        .collect();
    let max_gap = MAX_GAP_PX * inspection.points_per_pixel;
    let are_one_pop = |a: &PoppedSample, b: &PoppedSample| {
        a.cause == b.cause
            && a.sample.source_id == b.sample.source_id
            && a.sample.target == b.sample.target
            && (b.sample.source_s - a.sample.source_s).abs() < max_gap
    };
    let mut pops: Vec<Pop> = popped
        .chunk_by(are_one_pop)
        .map(|run| summarize(run, inspection))
        .collect();
    pops.sort_by_key(|pop| Reverse((pop.is_visible, pop.length_px)));
    pops
}

/// Makes one pop of a run of adjacent samples.
fn summarize(run: &[PoppedSample], inspection: &Inspection) -> Pop {
    let PoppedSample { sample, cause } = run[run.len() / 2];
    let target = sample.target.resolve(&inspection.view);
    let total_slide: f32 = run.iter().map(|popped| popped.sample.slide_px).sum();
    let length_in_points = run.len() as f32 * inspection.points_per_pixel;
    Pop {
        object: target.lines.object.clone(),
        kind: target.lines.kind,
        brush_path_ids: [sample.source_id, target.brush_path.id],
        screen: sample.screen,
        length_px: run.len(),
        jump_px: total_slide / run.len() as f32,
        cause,
        is_visible: cause != PopCause::Crossing && length_in_points >= MIN_VISIBLE_LENGTH,
    }
}

/// Finds why the pattern jumped at `sample`, from what became of the nearest vote of the same line.
fn diagnose(sample: &SlideSample, inspection: &Inspection) -> PopCause {
    if sample.direction_cosine <= MIN_DIRECTION_COSINE {
        return PopCause::Crossing;
    }
    let reports = inspection.reports();
    let target = sample.target.resolve(&inspection.view);
    let record = reports[sample.source_lines].sample_near(sample.source_id, sample.source_s);
    let voter = record.filter(|record| voted_at(record, sample, &target.patterned.path));
    if voter.is_none() && record.is_some_and(|record| line_still_passes(record, sample, inspection))
    {
        return PopCause::Crossing;
    }
    let target_report = &reports[target.index.lines];
    if target_report.fit(target.index.path, 0).is_none() {
        return PopCause::NoVotes;
    }
    let Some(voter) = voter else {
        return PopCause::Relay;
    };
    match voter.outcome {
        SampleOutcome::Split => PopCause::Split,
        SampleOutcome::Trimmed => PopCause::Trim,
        _ => diagnose_counted_vote(voter, target),
    }
}

/// Finds why the pattern of `target` jumped at a vote that was counted.
fn diagnose_counted_vote(voter: &SampleRecord, target: BrushPathRef) -> PopCause {
    if voter.brush_path_index != Some(target.index.brush_path) {
        return PopCause::FailedHeal;
    }
    let period = target.lines.track.settings.period;
    if let Some(previous) = &target.lines.previous
        && previous.settings.period != period
    {
        return PopCause::NewPeriod;
    }
    if target.brush_path.is_loop
        && let Some(lap) = voter.sample.lap
        && (lap.pattern_length - target.brush_path.extent()).abs() > period / 2.0
    {
        return PopCause::Slip;
    }
    PopCause::Refit
}

/// Whether the vote of `record` landed at the place on `path` where `sample` was matched.
fn voted_at(record: &SampleRecord, sample: &SlideSample, path: &Path) -> bool {
    let Some(vote) = record.vote else {
        return false;
    };
    if sample.source_lines != sample.target.lines || vote.path_index != sample.target.path {
        return false;
    }
    let difference = vote.s - sample.target_s;
    let distance = if path.closed {
        let forwards = difference.rem_euclid(path.length());
        forwards.min(path.length() - forwards)
    } else {
        difference.abs()
    };
    distance < MAX_VOTE_DISTANCE
}

/// Whether the line on which `record` was counted still passes through the pixel of `sample`.
fn line_still_passes(record: &SampleRecord, sample: &SlideSample, inspection: &Inspection) -> bool {
    let Some(vote) = record.vote else {
        return false;
    };
    if record.outcome != SampleOutcome::Counted {
        return false;
    }
    let state = &inspection.view.lines[sample.source_lines].track;
    let path = &state.patterned_paths[vote.path_index].path;
    let point = path.at(vote.s + sample.source_s - record.sample.s);
    point.screen.distance(sample.screen) < inspection.points_per_pixel
}
