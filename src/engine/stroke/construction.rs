//! A draughtsman's habits: strokes that stop at corners, run straight, and overshoot.

use glam::{FloatExt, Vec2};

use super::station::{Row, STATION_STEP, StrokeSample, arc_lengths};
use super::{Pen, StrokePoint};

/// A stroke is straightened less as its chord falls between these shares of its length: a straight
/// line says nothing about a tight curl.
const CURL: [f32; 2] = [0.94, 0.75];
/// An overshoot goes on in the direction of the last so many stations.
const HEADING_STATIONS: usize = 4;

impl Pen {
    /// `taper` is the distance from an end at which the stations' standing stops growing.
    pub(super) fn construct(&self, row: Row, taper: f32, strokes: &mut Vec<StrokePoint>) {
        if self.brush.overshoot == 0.0 && self.brush.straighten == 0.0 {
            return self.ink(row, strokes);
        }
        let (stations, last) = (row.stations, row.stations.len() - 1);
        let mut cuts: Vec<usize> = (0..=last)
            .filter(|&i| stations[i].corner > 0.0 || (!row.closed && i % last == 0))
            .collect();
        if row.closed {
            cuts.retain(|&cut| cut < last);
            let Some(&first) = cuts.first() else {
                return self.ink(row, strokes);
            };
            cuts.push(first + last);
        }
        // A corner takes its part out of the one straight stroke by degrees, as it sharpens.
        let mut whole = stations.to_vec();
        straighten(&mut whole, self.brush.straighten);
        let sharpest = stations
            .iter()
            .map(|station| station.corner)
            .fold(0.0, f32::max);
        for cut in cuts.windows(2) {
            let indices = (cut[0]..=cut[1]).map(|i| if i > last { i - last } else { i });
            let mut part: Vec<StrokeSample> = indices.clone().map(|i| stations[i]).collect();
            end_at_corners(&mut part, taper);
            straighten(&mut part, self.brush.straighten);
            part.iter_mut().zip(indices).for_each(|(station, i)| {
                station.screen = whole[i].screen.lerp(station.screen, sharpest)
            });
            self.ink(
                Row {
                    stations: &overshot(part, self.brush.overshoot, taper),
                    closed: false,
                },
                strokes,
            );
        }
    }
}

/// A corner becomes an end by degrees, as it sharpens.
fn end_at_corners(part: &mut [StrokeSample], taper: f32) {
    let arcs = arc_lengths(part.iter().map(|station| station.screen));
    let slack = |end: &StrokeSample| {
        if end.corner > 0.0 {
            (1.0 - end.corner) * taper
        } else {
            f32::MAX
        }
    };
    let (before, after, length) = (
        slack(&part[0]),
        slack(&part[part.len() - 1]),
        arcs[arcs.len() - 1],
    );
    for (station, arc) in part.iter_mut().zip(arcs) {
        station.standing.to_end = station
            .standing
            .to_end
            .min(before + arc)
            .min(after + (length - arc));
    }
}

/// Pulls a stroke towards its chord, moved sideways so that the two have the same centre.
fn straighten(part: &mut [StrokeSample], amount: f32) {
    let arcs = arc_lengths(part.iter().map(|station| station.screen));
    let (from, to, length) = (
        part[0].screen,
        part[part.len() - 1].screen,
        arcs[arcs.len() - 1].max(f32::EPSILON),
    );
    let amount = amount
        * (from.distance(to) / length)
            .remap(CURL[1], CURL[0], 0.0, 1.0)
            .clamp(0.0, 1.0);
    let moments = part
        .windows(2)
        .zip(arcs.windows(2))
        .map(|(pair, arc)| pair[0].screen.midpoint(pair[1].screen) * (arc[1] - arc[0]));
    let shift = moments.sum::<Vec2>() / length - from.midpoint(to);
    for (station, arc) in part.iter_mut().zip(arcs) {
        station.screen = station
            .screen
            .lerp(from.lerp(to, arc / length) + shift, amount);
    }
}

/// An end that has only just formed, where a path split, grows its overshoot as it grows its taper.
fn overshot(mut part: Vec<StrokeSample>, overshoot: f32, taper: f32) -> Vec<StrokeSample> {
    if overshoot == 0.0 {
        return part;
    }
    let run: f32 = part
        .windows(2)
        .map(|pair| pair[0].screen.distance(pair[1].screen))
        .sum();
    let (last, back) = (part.len() - 1, HEADING_STATIONS.min(part.len() - 1));
    // A scrap of a stroke overshoots no farther than it runs.
    let reach = |station: &StrokeSample| (overshoot * station.gain.abs()).min(run);
    let beyond = |end: StrokeSample, inner: StrokeSample| {
        let (heading, distance) = (end.screen - inner.screen).normalize_and_length();
        let (length, pace) = (
            reach(&end) * (1.0 - end.standing.to_end / taper),
            (end.phases[0] - inner.phases[0]) / f64::from(distance.max(1.0)),
        );
        let steps = (length / STATION_STEP).round();
        (1..=steps as usize).map(move |step| {
            let (mut station, past) = (end, length * step as f32 / steps);
            station.screen += heading * past;
            station.phases = [end.phases[0] + pace * f64::from(past); 2];
            station.standing.to_end += reach(&end) - past;
            station
        })
    };
    let (before, after) = (
        beyond(part[0], part[back]),
        beyond(part[last], part[last - back]),
    );
    part.iter_mut()
        .for_each(|station| station.standing.to_end += reach(station));
    before.rev().chain(part).chain(after).collect()
}
