//! All that is known of one brush path in one frame.

use glam::Vec2;

use super::{Address, Inspection};
use crate::engine::coherence::account::{SampleOutcome, Term};
use crate::engine::look::{LineKind, Name};

pub struct PathDetails {
    pub object: Name,
    pub kind: LineKind,
    pub is_hidden: bool,
    pub brush: Name,
    /// Its middle, as shares of the picture's width and height.
    pub place: Vec2,
    pub length: f32,
    pub repeats: f64,
    /// ρ.
    pub rate: f64,
    /// Pairs of s from its start and t, in points.
    pub knots: Vec<(f64, f64)>,
    pub votes: Vec<(f64, f64)>,
    /// The votes on its stretch that did not count, each moved by whole repeats to be nearest.
    pub rejected: Vec<(f64, f64)>,
    /// `None` if it was not fitted to votes.
    pub terms: Option<[Term; 4]>,
    /// How many sixtieths of a second the frame lasted, which scales two of the weights.
    pub frames: f64,
}

impl Inspection {
    pub fn dossier(&self, id: u64) -> Option<PathDetails> {
        let address = Address::of(id, &self.view)?;
        let ((lines, strand, pattern), account) =
            (address.within(&self.view), &self.accounts()[address.lines]);
        let (fitting, period) = (
            account.fitting(address.strand, address.brush_path),
            f64::from(lines.period),
        );
        let from_start = |&(s, t): &(f32, f64)| (f64::from(s - pattern.from), t);
        let rejected = account
            .ballots
            .iter()
            .filter(|ballot| ballot.fate != SampleOutcome::Counted)
            .filter_map(|ballot| {
                let (index, s) =
                    strand.brush_path_at(ballot.vote.filter(|vote| vote.0 == address.strand)?.1);
                let t = ballot.sample.t
                    + ((pattern.at(s).0 - ballot.sample.t) / period).round() * period;
                (index == address.brush_path).then(|| from_start(&(s, t)))
            });
        Some(PathDetails {
            object: lines.object.clone(),
            kind: lines.kind,
            is_hidden: lines.is_hidden,
            brush: lines.brush.clone(),
            place: strand.path.at(pattern.from.midpoint(pattern.to)).screen
                / self.view.drawing.eye.extent,
            length: pattern.length(),
            repeats: pattern.extent() / period,
            rate: fitting.map_or(lines.track.settings.pacing.rate(), |it| it.rate),
            knots: pattern
                .knots
                .iter()
                .enumerate()
                .map(|(i, &t)| (i as f64 * f64::from(pattern.knot_spacing()), t))
                .collect(),
            votes: fitting
                .iter()
                .flat_map(|it| &it.votes)
                .map(from_start)
                .collect(),
            rejected: rejected.collect(),
            terms: fitting.map(|it| it.terms),
            frames: fitting.map_or(1.0, |it| it.frames),
        })
    }
}
