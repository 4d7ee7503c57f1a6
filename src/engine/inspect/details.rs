//! The details of one brush path in one frame, for the console's panel of the selected line.

use glam::Vec2;

use super::{BrushPathRef, Inspection, find_brush_path};
use crate::engine::coherence::report::{CoherenceReport, EnergyTerm, SampleOutcome};
use crate::engine::look::{LineKind, Name};

/// A brush path's identity, its T(s), and the votes and the energy of its fit.
///
/// The points to plot are pairs of `s`, measured from the brush path's start, and `t`. The
/// `coherence` module defines these symbols.
pub struct PathDetails {
    pub object: Name,
    pub kind: LineKind,
    pub is_hidden: bool,
    pub brush: Name,
    /// The middle of the brush path, as fractions of the picture's width and height.
    pub relative_position: Vec2,
    /// The length on screen, in points.
    pub length: f32,
    /// How many repeats of the pattern it holds.
    pub repeats: f64,
    /// ρ, the slope of an undistorted pattern.
    pub rate: f64,
    pub knots: Vec<(f64, f64)>,
    /// The votes that were fitted.
    pub votes: Vec<(f64, f64)>,
    /// The votes in its range that were not counted, each shifted by whole repeats to be nearest to
    /// T(s).
    pub rejected: Vec<(f64, f64)>,
    /// The terms of the fit's energy (Kalnins, equation 4.8). `None` if the brush path was not
    /// fitted to votes.
    pub terms: Option<[EnergyTerm; 4]>,
    /// How long the pattern relaxed in this frame, in sixtieths of a second. The `scale` and `bend`
    /// weights grow with this time.
    pub relax_frames: f64,
}

impl Inspection {
    /// The details of the brush path with this id, if it is in the frame.
    pub fn path_details(&self, id: u64) -> Option<PathDetails> {
        let entry = find_brush_path(&self.view, id)?;
        let BrushPathRef {
            index,
            lines,
            patterned,
            brush_path,
        } = entry;
        let report = &self.reports()[index.lines];
        let fit = report.fit(index.path, index.brush_path);

        let middle = patterned.path.at(brush_path.from.midpoint(brush_path.to));
        let knot_spacing = f64::from(brush_path.knot_spacing());
        let knots = brush_path
            .knots
            .iter()
            .enumerate()
            .map(|(i, &t)| (i as f64 * knot_spacing, t));
        let votes = fit
            .iter()
            .flat_map(|fit| &fit.votes)
            .map(|&(s, t)| (f64::from(s - brush_path.from), t));
        Some(PathDetails {
            object: lines.object.clone(),
            kind: lines.kind,
            is_hidden: lines.is_hidden,
            brush: lines.brush.clone(),
            relative_position: middle.screen / self.view.drawing.eye.extent,
            length: brush_path.length(),
            repeats: brush_path.extent() / f64::from(lines.period),
            rate: fit.map_or(lines.track.settings.pattern_rate.rate(), |fit| fit.rate),
            knots: knots.collect(),
            votes: votes.collect(),
            rejected: rejected_votes(entry, report),
            terms: fit.map(|fit| fit.terms),
            relax_frames: fit.map_or(1.0, |fit| fit.relax_frames),
        })
    }
}

fn rejected_votes(entry: BrushPathRef, report: &CoherenceReport) -> Vec<(f64, f64)> {
    let brush_path = entry.brush_path;
    let period = f64::from(entry.lines.period);
    let mut rejected = Vec::new();
    for record in &report.samples {
        let Some(vote) = record.vote else {
            continue;
        };
        if record.outcome == SampleOutcome::Counted || vote.path_index != entry.index.path {
            continue;
        }
        let (brush_path_index, s) = entry.patterned.brush_path_at(vote.s);
        if brush_path_index == entry.index.brush_path {
            let whole_repeats = ((brush_path.t_at(s) - record.sample.t) / period).round();
            let t = record.sample.t + whole_repeats * period;
            rejected.push((f64::from(s - brush_path.from), t));
        }
    }
    rejected
}
