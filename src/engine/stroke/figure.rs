//! Offset lists (Kalnins §3.1), laid along a line repeat after repeat. They may break and run backwards.

use glam::{FloatExt, Vec2, vec2};

use super::station::{Row, STATION_STEP, StrokeSample, arc_lengths, taper_shape};
use crate::engine::coherence::{BrushPath, StrokePosition};

/// Where two brush paths meet, each figure runs on this many points, and thins out.
const SEAM_OVERLAP: f32 = 10.0;
/// With so many dabs, or so many points of sideways travel, for each point of line, a figure is a
/// blur. On the way there it flattens into the plain line.
const MOST_DABS: f32 = 64.0;
const MOST_TRAVEL: f32 = 64.0;
/// Stations closer than this, in points, have no direction between them.
const CLOSEST: f32 = 0.4;

/// One point of an offset list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dab {
    /// In repeats.
    pub along: f32,
    pub offset: f32,
    pub pressure: f32,
    /// Whether the pen comes here through the air.
    pub is_lifted: bool,
}

impl Dab {
    /// A list runs on into its next repeat, unless a break ends or starts it.
    pub fn all_of(list: &[Vec<f64>]) -> Vec<Self> {
        let dab = |(index, point): (usize, &Vec<f64>)| {
            let (&[along, offset], rest) = point.split_first_chunk()?;
            let is_lifted = list[(index + list.len() - 1) % list.len()].is_empty();
            Some(Self {
                along: along as f32,
                offset: offset as f32,
                pressure: rest.first().map_or(1.0, |&it| it as f32),
                is_lifted,
            })
        };
        list.iter().enumerate().filter_map(dab).collect()
    }
}

#[derive(Clone)]
pub struct Figure {
    /// If the pen is ever lifted, it is lifted before the first.
    dabs: Vec<Dab>,
    /// The largest offset.
    pub reach: f32,
    least_room: f32,
}

/// The stations of a line, to be read at any s.
pub struct Guide<'a> {
    pub row: Row<'a>,
    /// The s of each station.
    pub places: &'a [f32],
    /// The length of one repeat, in points of the pattern.
    pub period: f64,
    /// Multiplies the room that a figure needs. Hatching has so many strokes that it must give up sooner.
    pub thrift: f32,
}

/// A dab at its place on a line.
#[derive(Clone, Copy)]
struct Placed {
    s: f32,
    phase: f64,
    dab: Dab,
}

/// Gathers the stations of the strokes on one brush path.
struct Tracer<'a> {
    guide: &'a Guide<'a>,
    presence: f32,
    /// The s between which it draws, and whether each of those lies in a seam.
    range: [f32; 2],
    seams: [bool; 2],
    /// Offsets are taken across the chord of so many stations on each side.
    chord: isize,
    strokes: Vec<Vec<StrokeSample>>,
}

impl Figure {
    pub fn new(mut dabs: Vec<Dab>) -> Self {
        let first = dabs.iter().position(|dab| dab.is_lifted).unwrap_or(0);
        dabs[..first].iter_mut().for_each(|dab| dab.along += 1.0);
        dabs.rotate_left(first);
        let travel: f32 = dabs
            .iter()
            .zip(dabs.iter().cycle().skip(1))
            .map(|(a, b)| (a.offset - b.offset).abs())
            .sum();
        let least_room = (dabs.len() as f32 / MOST_DABS).max(travel / MOST_TRAVEL);
        Self {
            least_room,
            reach: dabs.iter().map(|dab| dab.offset.abs()).fold(0.0, f32::max),
            dabs,
        }
    }

    /// The share of its offsets that it keeps, where a repeat has `room` points. At 0 it is not drawn.
    pub fn presence(&self, room: f32) -> f32 {
        (2.0 - 2.0 * self.least_room / room).clamp(0.0, 1.0)
    }

    /// The strokes on one brush path, and whether they are one closed stroke. `seams` says at which
    /// ends another brush path goes on.
    pub fn trace(
        &self,
        guide: &Guide,
        pattern: &BrushPath,
        seams: [bool; 2],
        presence: f32,
    ) -> (Vec<Vec<StrokeSample>>, bool) {
        let [before, after] = seams.map(|is_seam| if is_seam { SEAM_OVERLAP } else { 0.0 });
        let range = if pattern.is_loop {
            [f32::MIN, f32::MAX]
        } else {
            [pattern.from - before, pattern.to + after]
        };
        let chord = 2 + (self.reach / STATION_STEP).min(12.0) as isize;
        let mut tracer = Tracer {
            guide,
            presence,
            range,
            seams,
            chord,
            strokes: Vec::new(),
        };
        let (placed, is_broken) = (
            self.placed(pattern, range, guide.period),
            self.dabs[0].is_lifted,
        );
        placed
            .chunk_by(|_, next| !next.dab.is_lifted)
            .for_each(|run| tracer.run(run, is_broken));
        tracer.strokes.retain(|stroke| stroke.len() > 1);
        let closed = pattern.is_loop && !is_broken;
        for stroke in tracer.strokes.iter_mut().filter(|_| closed) {
            let last = stroke.len() - 1;
            stroke[last].screen = stroke[0].screen;
        }
        (tracer.strokes, closed)
    }

    /// The dabs of every repeat that may reach into `range`.
    fn placed(&self, pattern: &BrushPath, range: [f32; 2], period: f64) -> Vec<Placed> {
        let (start, alongs) = (
            pattern.knots[0],
            self.dabs.iter().map(|dab| f64::from(dab.along)),
        );
        let (first, count) = if pattern.is_loop {
            (
                (start / period).floor(),
                (pattern.extent() / period).round(),
            )
        } else {
            let first =
                (pattern.at(range[0]).0 / period - alongs.clone().fold(1.0, f64::max)).floor();
            (
                first,
                (pattern.at(range[1]).0 / period - alongs.fold(0.0, f64::min)).ceil() + 1.0 - first,
            )
        };
        let place = |index: usize| {
            let dab = self.dabs[index % self.dabs.len()];
            let phase = first + (index / self.dabs.len()) as f64 + f64::from(dab.along);
            let laps = if pattern.is_loop {
                ((phase * period - start) / pattern.extent()).floor()
            } else {
                0.0
            };
            Placed {
                s: pattern.place_of(phase * period - laps * pattern.extent())
                    + laps as f32 * pattern.length(),
                phase,
                dab,
            }
        };
        (0..=count as usize * self.dabs.len()).map(place).collect()
    }
}

impl Guide<'_> {
    /// The station at `s`, and the direction to its right.
    fn at(&self, s: f32, chord: isize) -> (StrokeSample, Vec2) {
        let (first, last) = (self.places[0], self.places[self.places.len() - 1]);
        let s = if self.row.closed {
            first + (s - first).rem_euclid(last - first)
        } else {
            s
        };
        let i = self
            .places
            .partition_point(|&place| place <= s)
            .clamp(1, self.places.len() - 1)
            - 1;
        let share = ((s - self.places[i])
            / (self.places[i + 1] - self.places[i]).max(f32::EPSILON))
        .clamp(0.0, 1.0);
        let right = self
            .row
            .right(i, chord)
            .lerp(self.row.right(i + 1, chord), share)
            .normalize_or_zero();
        (
            self.row.stations[i].towards(&self.row.stations[i + 1], share),
            right,
        )
    }

    /// The s and the sharpness of the corners strictly between two values of s.
    fn corners(&self, from: f32, to: f32) -> impl Iterator<Item = (f32, f32)> {
        let (start, length) = (
            self.places[0],
            self.places[self.places.len() - 1] - self.places[0],
        );
        let lap = if self.row.closed {
            ((from.min(to) - start) / length).floor() * length
        } else {
            0.0
        };
        let [first, end] = [from.min(to), from.max(to)]
            .map(|s| self.places.partition_point(|&place| place + lap <= s));
        (first..end)
            .map(move |i| (self.places[i] + lap, self.row.stations[i].corner))
            .filter(|(_, corner)| *corner > 0.0)
    }
}

impl Tracer<'_> {
    /// A run that `has_ends` of its own is tapered there.
    fn run(&mut self, run: &[Placed], has_ends: bool) {
        let arcs = arc_lengths(run.iter().map(|it| vec2(it.s, it.dab.offset)));
        let length = arcs[arcs.len() - 1];
        self.strokes.push(Vec::new());
        for (pair, arcs) in run.windows(2).zip(arcs.windows(2)) {
            let Some([from, to]) = self.shares_in_range(pair[0].s, pair[1].s) else {
                continue;
            };
            if from > 0.0 {
                self.strokes.push(Vec::new());
            }
            for (share, corner) in self.stops(pair[0], pair[1], [from, to]) {
                let arc = arcs[0].lerp(arcs[1], share);
                let own = has_ends.then(|| StrokePosition {
                    to_end: arc.min(length - arc),
                    along: arc / length,
                    length,
                });
                self.add(StrokeSample {
                    corner,
                    ..self.station(pair[0], pair[1], share, own)
                });
            }
        }
    }

    fn shares_in_range(&self, a: f32, b: f32) -> Option<[f32; 2]> {
        if a == b {
            return (self.range[0]..=self.range[1])
                .contains(&a)
                .then_some([0.0, 1.0]);
        }
        let [low, high] = self.range.map(|bound| (bound - a) / (b - a));
        Some([low.min(high).max(0.0), low.max(high).min(1.0)]).filter(|[from, to]| from < to)
    }

    /// The shares of the way from `a` to `b` that get a station, each with its sharpness as a corner.
    fn stops(&self, a: Placed, b: Placed, [from, to]: [f32; 2]) -> Vec<(f32, f32)> {
        /// A move to the side is straight, and only needs a few stations for its taper.
        const LONGEST_SIDESTEP: f32 = 24.0;
        let length = (b.s - a.s)
            .abs()
            .max((b.dab.offset - a.dab.offset).abs().min(LONGEST_SIDESTEP))
            * (to - from);
        let steps = (length / STATION_STEP).ceil().max(1.0);
        let mut stops: Vec<(f32, f32)> = (0..=steps as usize)
            .map(|step| (from.lerp(to, step as f32 / steps), 0.0))
            .collect();
        let corners = self.guide.corners(a.s.lerp(b.s, from), a.s.lerp(b.s, to));
        stops.extend(corners.map(|(s, corner)| ((s - a.s) / (b.s - a.s), corner)));
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        stops
    }

    fn station(
        &self,
        a: Placed,
        b: Placed,
        share: f32,
        own: Option<StrokePosition>,
    ) -> StrokeSample {
        let s = a.s.lerp(b.s, share);
        let (mut station, right) = self.guide.at(s, self.chord);
        station.offset += self.presence * station.gain * a.dab.offset.lerp(b.dab.offset, share);
        station.move_aside(right);
        station.pressure *= a.dab.pressure.lerp(b.dab.pressure, share);
        station.phases = [a.phase.lerp(b.phase, share.into()); 2];
        for end in (0..2).filter(|&end| self.seams[end]) {
            station.width *= taper_shape((s - self.range[end]).abs() / (2.0 * SEAM_OVERLAP));
        }
        if let Some(own) = own {
            let line = station.standing;
            station.standing = StrokePosition {
                to_end: own.to_end.min(line.to_end),
                length: own.length.min(line.length),
                ..own
            };
        }
        station
    }

    fn add(&mut self, station: StrokeSample) {
        let Some(stroke) = self.strokes.last_mut() else {
            return;
        };
        match stroke.last_mut() {
            Some(last) if last.screen.distance(station.screen) < CLOSEST => {
                last.corner = last.corner.max(station.corner)
            }
            _ => stroke.push(station),
        }
    }
}
