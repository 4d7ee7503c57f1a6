//! The overlays of the coherence stages, from the samples to the heat maps.

use glam::Vec2;

use super::canvas::*;
use super::steadiness::{POP, stations};
use super::{Address, Inspection};
use crate::engine::coherence::account::{CoherenceReport, SampleOutcome, SampleRecord};
use crate::engine::coherence::{BrushPath, Strand};
use crate::engine::pipeline::Lines;

/// In points.
const DOT: f32 = 2.6;
const BAND: f32 = 3.2;
/// A pull is drawn this many times as long as it is.
const PULL_ENLARGEMENT: f32 = 16.0;
const HEAT: [Ink; 4] = [SKY, GREEN, ORANGE, RED];
const STRAIN: [Ink; 3] = [BLUE, [205, 205, 205, 255], RED];
const MOST_STRAIN: f32 = 1.5;
const MOST_LABELS: usize = 8;
/// More repeats than this on one brush path are not marked.
const MOST_REPEATS: usize = 2000;

impl Inspection {
    fn ballots(&self) -> impl Iterator<Item = (&SampleRecord, Option<Vec2>)> {
        fn of<'a>(
            (lines, account): (&'a Lines, &'a CoherenceReport),
        ) -> impl Iterator<Item = (&'a SampleRecord, Option<Vec2>)> {
            account.ballots.iter().map(|ballot| {
                (
                    ballot,
                    ballot
                        .vote
                        .map(|(strand, s)| lines.track.strands[strand].path.at(s).screen),
                )
            })
        }
        self.view.lines.iter().zip(self.accounts()).flat_map(of)
    }

    fn patterns(&self) -> impl Iterator<Item = (&Lines, &Strand, &BrushPath)> {
        Address::all(&self.view).map(|address| address.within(&self.view))
    }
}

pub fn samples(inspection: &Inspection, canvas: &mut Canvas) {
    let samples = inspection
        .view
        .lines
        .iter()
        .flat_map(|lines| &lines.track.samples);
    samples
        .clone()
        .for_each(|sample| canvas.dot(sample.screen, DOT, ink_for(sample.brush_path)));
    canvas.explain(
        &format!(
            "samples: {}, in the colours of their brush paths",
            samples.count()
        ),
        &[],
    );
}

pub fn votes(inspection: &Inspection, canvas: &mut Canvas) {
    for (ballot, vote) in inspection.ballots() {
        let Some(landing) = ballot.landing else {
            continue;
        };
        canvas.line([ballot.sample.screen, landing], 0.4, GREY);
        canvas.line(vote.into_iter().chain([landing]), 0.8, BLACK);
        canvas.dot(landing, 1.2 * DOT, ORANGE);
        vote.into_iter()
            .for_each(|vote| canvas.dot(vote, 0.7 * DOT, BLUE));
    }
    canvas.explain(
        "votes:",
        &[
            (GREY, "way of the surface"),
            (ORANGE, "came down"),
            (BLACK, "search"),
            (BLUE, "vote"),
        ],
    );
}

pub fn rejected(inspection: &Inspection, canvas: &mut Canvas) {
    let reasons = [
        (SampleOutcome::NoLine, SKY, "no line in reach"),
        (SampleOutcome::WrongWay, GREEN, "line runs another way"),
        (SampleOutcome::Split, PURPLE, "split off"),
        (SampleOutcome::Trimmed, RED, "trimmed"),
    ];
    let counted = reasons.map(|(fate, ink, words)| {
        let places: Vec<Vec2> = inspection
            .ballots()
            .filter(|(ballot, _)| ballot.fate == fate)
            .filter_map(|(ballot, vote)| vote.or(ballot.landing))
            .collect();
        places
            .iter()
            .for_each(|&place| canvas.dot(place, 1.5 * DOT, ink));
        (ink, format!("{} {words}", places.len()))
    });
    canvas.explain(
        "rejected:",
        &counted.each_ref().map(|(ink, words)| (*ink, &**words)),
    );
}

pub fn groups(inspection: &Inspection, canvas: &mut Canvas) {
    for (ballot, vote) in inspection.ballots() {
        let ink = ballot.group.map_or(GREY, |group| {
            ink_for(ballot.sample.brush_path + 3 * group as u64)
        });
        vote.into_iter()
            .for_each(|vote| canvas.dot(vote, 1.2 * DOT, ink));
    }
    canvas.explain(
        "groups: a colour for the votes of each",
        &[(GREY, "in none")],
    );
}

pub fn paths(inspection: &Inspection, canvas: &mut Canvas) {
    for strand in inspection
        .view
        .lines
        .iter()
        .flat_map(|lines| &lines.track.strands)
    {
        // Those that overlap are set side by side. Each lane ends where its last brush path does.
        let mut lanes: Vec<f32> = Vec::new();
        for it in &strand.brush_paths {
            let lane = lanes
                .iter()
                .position(|&end| end <= it.from + 0.1)
                .unwrap_or(lanes.len());
            lanes.splice(lane..lanes.len().min(lane + 1), [it.to]);
            canvas.band(&strand.path, [it.from, it.to], lane, BAND, ink_for(it.id));
        }
    }
    canvas.explain(
        &format!(
            "brush paths: {}, in a colour for each id",
            inspection.patterns().count()
        ),
        &[],
    );
}

pub fn knots(inspection: &Inspection, canvas: &mut Canvas) {
    for (lines, Strand { path, .. }, it) in inspection.patterns() {
        (0..it.knots.len()).for_each(|knot| {
            canvas.dot(
                path.at(it.from + knot as f32 * it.knot_spacing()).screen,
                DOT,
                BLACK,
            )
        });
        let period = f64::from(lines.period);
        let repeats =
            (0..MOST_REPEATS).map(|i| ((it.knots[0] / period).ceil() + i as f64) * period);
        repeats
            .take_while(|&t| t <= it.knots[0] + it.extent())
            .for_each(|t| canvas.tick(path, it.place_of(t), 9.0, ORANGE));
    }
    canvas.explain(
        "knots:",
        &[(BLACK, "knot of T(s)"), (ORANGE, "start of a repeat")],
    );
}

pub fn healing(inspection: &Inspection, canvas: &mut Canvas) {
    seams(inspection, canvas);
    pulls(inspection, canvas);
    canvas.explain(
        "healing:",
        &[
            (HEAT[0], "seam in step"),
            (HEAT[3], "half a repeat out"),
            (PURPLE, &format!("pull, {PULL_ENLARGEMENT} times as long")),
        ],
    );
}

/// A tick at each, in a colour for how far its two sides are out of step.
fn seams(inspection: &Inspection, canvas: &mut Canvas) {
    for lines in &inspection.view.lines {
        for strand in &lines.track.strands {
            for [before, after] in strand
                .seams()
                .map(|seam| seam.map(|i| &strand.brush_paths[i]))
            {
                let repeats = (after.knots[0] - before.at(before.to).0) / f64::from(lines.period);
                let ink = ramp(&HEAT, 2.0 * (repeats - repeats.round()).abs() as f32);
                canvas.tick(&strand.path, before.to, 12.0, ink);
            }
        }
    }
}

fn pulls(inspection: &Inspection, canvas: &mut Canvas) {
    for address in Address::all(&inspection.view) {
        let (_, Strand { path, .. }, it) = address.within(&inspection.view);
        let Some(fitting) =
            inspection.accounts()[address.lines].fitting(address.strand, address.brush_path)
        else {
            continue;
        };
        for (s, pull) in [it.from, it.to]
            .into_iter()
            .zip(fitting.pulls)
            .filter_map(|(s, pull)| Some((s, pull?)))
        {
            // A pattern whose t is raised moves back along its path.
            let (end, way) = (
                path.at(s).screen,
                -path.heading(s, 3.0) * PULL_ENLARGEMENT * (pull / fitting.rate) as f32,
            );
            canvas.line([end, end + way], 1.4, PURPLE);
            canvas.dot(end + way, DOT, PURPLE);
        }
    }
}

pub fn slide(inspection: &Inspection, canvas: &mut Canvas) {
    let mut probes: Vec<_> = inspection.probes().iter().collect();
    probes.sort_by(|a, b| a.slide.total_cmp(&b.slide));
    probes
        .into_iter()
        .for_each(|probe| canvas.dot(probe.screen, BAND, ramp(&HEAT, (probe.slide / POP).sqrt())));
    let reading = inspection.reading();
    for pop in reading
        .pops
        .iter()
        .filter(|pop| pop.can_be_seen)
        .take(MOST_LABELS)
    {
        let radius = (pop.length as f32 * inspection.pixel / 2.0 + 8.0).min(60.0);
        canvas.ring(pop.screen, radius, RED);
        canvas.label(pop.screen + Vec2::X * radius, pop.cause.words()[0], RED);
    }
    canvas.explain(
        "slide:",
        &[
            (HEAT[0], "0"),
            (HEAT[1], "0.3"),
            (HEAT[2], "1.3"),
            (HEAT[3], "3 px and over: a pop"),
        ],
    );
    canvas.explain(&format!("silhouettes: {}", reading.steadiness), &[]);
}

pub fn stretch(inspection: &Inspection, canvas: &mut Canvas) {
    for (lines, strand, it) in inspection.patterns() {
        let places: Vec<f32> = stations(it, (it.length() / 2.5).min(8.0)).collect();
        for &[from, to] in places.array_windows() {
            let length =
                (lines.track.settings.pacing.rate() / it.at(from.midpoint(to)).1.abs()) as f32;
            canvas.band(
                &strand.path,
                [from, to],
                0,
                BAND,
                ramp(&STRAIN, 0.5 + length.ln() / MOST_STRAIN.ln() / 2.0),
            );
        }
    }
    canvas.explain(
        "stretch:",
        &[
            (STRAIN[0], "squeezed to 2/3"),
            (STRAIN[1], "even"),
            (STRAIN[2], "drawn out to 3/2"),
        ],
    );
}
