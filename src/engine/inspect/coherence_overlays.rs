//! The overlays that show the stages of temporal coherence, from the samples to the heat maps.

use glam::Vec2;

use super::canvas::{
    BLACK, BLUE, GREEN, GREY, ORANGE, OverlayCanvas, PURPLE, RED, Rgba8, SKY, color_for_id,
    gradient,
};
use super::slide::{POP_THRESHOLD_PX, SlideSample, spaced_along};
use super::{Inspection, all_brush_paths, all_paths};
use crate::engine::coherence::report::{SampleOutcome, SampleRecord};

/// The radius of an ordinary dot, in points.
const DOT_RADIUS: f32 = 2.6;
/// The radius of a coloured band along a line, in points.
const BAND_RADIUS: f32 = 3.2;
/// A pull of healing is drawn this many times as long as it is.
const PULL_MAGNIFICATION: f32 = 16.0;
const HEAT_GRADIENT: [Rgba8; 4] = [SKY, GREEN, ORANGE, RED];
const STRETCH_GRADIENT: [Rgba8; 3] = [BLUE, [205, 205, 205, 255], RED];
/// The factor of stretch or squeeze at the ends of `STRETCH_GRADIENT`.
const MAX_SHOWN_STRETCH: f32 = 1.5;
const MAX_POP_LABELS: usize = 8;
/// The number of repeats on one brush path that get a tick.
const MAX_REPEAT_TICKS: usize = 2000;

/// The record of each sample of the previous frame, with the position of its vote if it cast one.
fn sample_records(inspection: &Inspection) -> Vec<(&SampleRecord, Option<Vec2>)> {
    let mut records = Vec::new();
    for (lines, report) in inspection.view.lines.iter().zip(inspection.reports()) {
        for record in &report.samples {
            let vote_screen = record.vote.map(|vote| {
                let path = &lines.track.patterned_paths[vote.path_index].path;
                path.at(vote.s).screen
            });
            records.push((record, vote_screen));
        }
    }
    records
}

/// Shows the samples that this frame leaves for the next.
pub fn draw_samples(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    let mut count = 0;
    for lines in &inspection.view.lines {
        for sample in &lines.track.samples {
            canvas.dot(
                sample.screen,
                DOT_RADIUS,
                color_for_id(sample.brush_path_id),
            );
        }
        count += lines.track.samples.len();
    }
    let title = format!("samples: {count}, in the colours of their brush paths");
    canvas.add_legend(&title, &[]);
}

/// Shows how each sample moved with its surface, and its search from there to its vote.
pub fn draw_votes(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    for (record, vote_screen) in sample_records(inspection) {
        let Some(reprojected) = record.reprojected else {
            continue;
        };
        canvas.line([record.sample.screen, reprojected], 0.4, GREY);
        canvas.line(vote_screen.into_iter().chain([reprojected]), 0.8, BLACK);
        canvas.dot(reprojected, 1.2 * DOT_RADIUS, ORANGE);
        if let Some(vote_screen) = vote_screen {
            canvas.dot(vote_screen, 0.7 * DOT_RADIUS, BLUE);
        }
    }
    canvas.add_legend(
        "votes:",
        &[
            (GREY, "way of the surface"),
            (ORANGE, "came down"),
            (BLACK, "search"),
            (BLUE, "vote"),
        ],
    );
}

/// Shows the samples that were not counted, in a colour for each reason.
pub fn draw_rejected(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    let reasons = [
        (SampleOutcome::NoLine, SKY, "no line in reach"),
        (SampleOutcome::WrongWay, GREEN, "line runs another way"),
        (SampleOutcome::Split, PURPLE, "split off"),
        (SampleOutcome::Trimmed, RED, "trimmed"),
    ];
    let records = sample_records(inspection);
    let mut legend = Vec::new();
    for (outcome, color, reason) in reasons {
        let mut count = 0;
        for (record, vote_screen) in &records {
            if record.outcome == outcome
                && let Some(screen) = vote_screen.or(record.reprojected)
            {
                canvas.dot(screen, 1.5 * DOT_RADIUS, color);
                count += 1;
            }
        }
        legend.push((color, format!("{count} {reason}")));
    }
    let entries: Vec<(Rgba8, &str)> = legend
        .iter()
        .map(|(color, text)| (*color, text.as_str()))
        .collect();
    canvas.add_legend("rejected:", &entries);
}

/// Shows the votes in a colour for each group.
pub fn draw_groups(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    for (record, vote_screen) in sample_records(inspection) {
        let Some(vote_screen) = vote_screen else {
            continue;
        };
        let color = match record.group_index {
            Some(group) => color_for_id(record.sample.brush_path_id + 3 * group as u64),
            None => GREY,
        };
        canvas.dot(vote_screen, 1.2 * DOT_RADIUS, color);
    }
    canvas.add_legend(
        "groups: a colour for the votes of each",
        &[(GREY, "in none")],
    );
}

/// Shows the brush paths in a colour for each id. Those that overlap are drawn side by side.
pub fn draw_brush_paths(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    /// Brush paths that overlap by no more than this, in points, share a lane.
    const TOLERANCE: f32 = 0.1;
    let mut count = 0;
    for patterned in all_paths(&inspection.view) {
        // For each lane, the `s` at which its last brush path ends.
        let mut lane_ends: Vec<f32> = Vec::new();
        for brush_path in &patterned.brush_paths {
            let free_lane = lane_ends
                .iter()
                .position(|&end| end <= brush_path.from + TOLERANCE);
            let lane = free_lane.unwrap_or(lane_ends.len());
            match lane_ends.get_mut(lane) {
                Some(end) => *end = brush_path.to,
                None => lane_ends.push(brush_path.to),
            }
            let range = [brush_path.from, brush_path.to];
            let color = color_for_id(brush_path.id);
            canvas.path_range(&patterned.path, range, lane, BAND_RADIUS, color);
        }
        count += patterned.brush_paths.len();
    }
    let title = format!("brush paths: {count}, in a colour for each id");
    canvas.add_legend(&title, &[]);
}

/// Shows the knots of T(s), and the start of each repeat.
pub fn draw_knots(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    for entry in all_brush_paths(&inspection.view) {
        let path = &entry.patterned.path;
        let brush_path = entry.brush_path;
        for knot in 0..brush_path.knots.len() {
            canvas.dot(path.at(brush_path.knot_s(knot)).screen, DOT_RADIUS, BLACK);
        }
        let period = f64::from(entry.lines.period);
        let first_repeat = (brush_path.knots[0] / period).ceil();
        let end_t = brush_path.knots[0] + brush_path.extent();
        let repeat_starts = (0..MAX_REPEAT_TICKS).map(|i| (first_repeat + i as f64) * period);
        for t in repeat_starts.take_while(|&t| t <= end_t) {
            canvas.tick(path, brush_path.s_at(t), 9.0, ORANGE);
        }
    }
    canvas.add_legend(
        "knots:",
        &[(BLACK, "knot of T(s)"), (ORANGE, "start of a repeat")],
    );
}

/// Shows the seams between brush paths, and how healing pulls on them.
pub fn draw_healing(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    draw_seams(inspection, canvas);
    draw_heal_pulls(inspection, canvas);
    canvas.add_legend(
        "healing:",
        &[
            (HEAT_GRADIENT[0], "seam in step"),
            (HEAT_GRADIENT[3], "half a repeat out"),
            (PURPLE, &format!("pull, {PULL_MAGNIFICATION} times as long")),
        ],
    );
}

/// Draws a tick at each seam, coloured by how far its two sides are out of step.
fn draw_seams(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    for lines in &inspection.view.lines {
        for patterned in &lines.track.patterned_paths {
            for seam in patterned.seams() {
                let [before, after] = seam.map(|i| &patterned.brush_paths[i]);
                let repeats = (after.knots[0] - before.t_at(before.to)) / f64::from(lines.period);
                let mismatch = (repeats - repeats.round()).abs() as f32;
                let color = gradient(&HEAT_GRADIENT, 2.0 * mismatch);
                canvas.tick(&patterned.path, before.to, 12.0, color);
            }
        }
    }
}

/// Draws a line from each end of a brush path, in the direction in which healing moves its pattern.
fn draw_heal_pulls(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    for entry in all_brush_paths(&inspection.view) {
        let report = &inspection.reports()[entry.index.lines];
        let Some(fit) = report.fit(entry.index.path, entry.index.brush_path) else {
            continue;
        };
        let path = &entry.patterned.path;
        let ends = [entry.brush_path.from, entry.brush_path.to];
        for (s, pull) in ends.into_iter().zip(fit.heal_pulls) {
            let Some(pull) = pull else {
                continue;
            };
            // Raising t moves a pattern backwards along its path.
            let backwards = -path.heading(s, 3.0);
            let start = path.at(s).screen;
            let tip = start + backwards * PULL_MAGNIFICATION * (pull / fit.rate) as f32;
            canvas.line([start, tip], 1.4, PURPLE);
            canvas.dot(tip, DOT_RADIUS, PURPLE);
        }
    }
}

/// Shows a heat map of the slide, and labels the largest pops with their causes.
pub fn draw_slide(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    // The largest slides are drawn last, so that they lie on top.
    let mut samples: Vec<&SlideSample> = inspection.slide_samples().iter().collect();
    samples.sort_by(|a, b| a.slide_px.total_cmp(&b.slide_px));
    for sample in samples {
        let heat = (sample.slide_px / POP_THRESHOLD_PX).sqrt();
        canvas.dot(sample.screen, BAND_RADIUS, gradient(&HEAT_GRADIENT, heat));
    }

    let summary = inspection.summary();
    let visible_pops = summary.pops.iter().filter(|pop| pop.is_visible);
    for pop in visible_pops.take(MAX_POP_LABELS) {
        let half_length = pop.length_px as f32 * inspection.points_per_pixel / 2.0;
        let radius = (half_length + 8.0).min(60.0);
        let [cause_name, _] = pop.cause.name_and_explanation();
        canvas.ring(pop.screen, radius, RED);
        canvas.label(pop.screen + Vec2::X * radius, cause_name, RED);
    }
    canvas.add_legend(
        "slide:",
        &[
            (HEAT_GRADIENT[0], "0"),
            (HEAT_GRADIENT[1], "0.3"),
            (HEAT_GRADIENT[2], "1.3"),
            (HEAT_GRADIENT[3], "3 px and over: a pop"),
        ],
    );
    canvas.add_legend(&format!("silhouettes: {}", summary.steadiness), &[]);
}

/// Shows a heat map of how far the pattern is stretched or squeezed.
pub fn draw_stretch(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    for entry in all_brush_paths(&inspection.view) {
        let brush_path = entry.brush_path;
        let rate = entry.lines.track.settings.pattern_rate.rate();
        // Even a short brush path is cut into two intervals.
        let step = (brush_path.length() / 2.5).min(8.0);
        let cuts: Vec<f32> = spaced_along(brush_path, step).collect();
        for &[from, to] in cuts.array_windows() {
            let (_, slope) = brush_path.at(from.midpoint(to));
            let stretch = (rate / slope.abs()) as f32;
            let fraction = 0.5 + stretch.ln() / MAX_SHOWN_STRETCH.ln() / 2.0;
            let color = gradient(&STRETCH_GRADIENT, fraction);
            canvas.path_range(&entry.patterned.path, [from, to], 0, BAND_RADIUS, color);
        }
    }
    canvas.add_legend(
        "stretch:",
        &[
            (STRETCH_GRADIENT[0], "squeezed to 2/3"),
            (STRETCH_GRADIENT[1], "even"),
            (STRETCH_GRADIENT[2], "drawn out to 3/2"),
        ],
    );
}
