//! A Catmull-Rom spline through a path on screen, which keeps the path's real corners.

use glam::Vec2;

use crate::lines::Path;

/// A turn by more than this, in radians, is a corner...
const CORNER_TURN: f32 = 0.6;
/// ...and so is one whose rounding would bow its sides by more than this many points.
const LARGEST_BOW: f32 = 2.0;
/// A corner gets a station of its own if the path still turns when seen over this many points.
const CORNER_REACH: f32 = 7.0;
/// Takes out the small jogs where the pieces of a noisy contour were joined, which would flicker.
const SMOOTHING_PASSES: usize = 2;

pub struct Spline<'a> {
    path: &'a Path,
    /// The direction through each point, or `None` at a corner or an end.
    tangents: Vec<Option<Vec2>>,
}

impl<'a> Spline<'a> {
    pub fn through(path: &'a Path) -> Self {
        let last = path.points.len() - 1;
        let side = |i: usize| path.points[i + 1].screen - path.points[i].screen;
        let tangent = |i: usize| {
            let is_end = i == 0 || i == last;
            let (before, after) =
                if is_end { path.closed.then(|| (side(last - 1), side(0)))? } else { (side(i - 1), side(i)) };
            let turn = before.angle_to(after).abs();
            let bow = before.length().min(after.length()) * turn / 8.0;
            (turn < CORNER_TURN && bow < LARGEST_BOW).then(|| (before + after).normalize_or_zero())
        };
        Self { path, tangents: (0..=last).map(tangent).collect() }
    }

    /// The point beside the path's own at `s`.
    fn at(&self, s: f32) -> Vec2 {
        let (i, share) = self.path.segment_at(s);
        let (a, b) = (self.path.points[i].screen, self.path.points[i + 1].screen);
        let chord = b - a;
        let [leaving, arriving] = [i, i + 1]
            .map(|end| self.tangents[end].map_or(Vec2::ZERO, |tangent| tangent * chord.length() - chord));
        a + chord * share + (leaving * (1.0 - share) - arriving * share) * share * (1.0 - share)
    }

    /// Pairs of s and its point from `from` to `to`, about `step` apart, with one on every corner.
    pub fn stations(&self, from: f32, to: f32, step: f32) -> Vec<(f32, Vec2)> {
        let mut stops = vec![from];
        for (s, index) in self.path.indices_within(from + step / 2.0, to - step / 2.0) {
            if self.tangents[index].is_none()
                && s - stops[stops.len() - 1] > CORNER_REACH / 2.0
                && self.turns_at(s, index)
            {
                stops.push(s);
            }
        }
        stops.push(to);
        let mut stations = vec![(from, self.at(from))];
        for stop in stops.windows(2) {
            let (first, count) = (stations.len() - 1, ((stop[1] - stop[0]) / step).ceil().max(1.0));
            let places = (1..=count as usize).map(|i| stop[0] + (stop[1] - stop[0]) * i as f32 / count);
            stations.extend(places.map(|s| (s, self.at(s))));
            (0..SMOOTHING_PASSES).for_each(|_| smooth(&mut stations[first..]));
        }
        stations
    }

    fn turns_at(&self, s: f32, index: usize) -> bool {
        let here = self.path.points[index].screen;
        let (before, after) =
            (here - self.path.at(s - CORNER_REACH).screen, self.path.at(s + CORNER_REACH).screen - here);
        before.angle_to(after).abs() > CORNER_TURN
    }
}

/// One pass of a binomial filter, which keeps the two ends.
fn smooth(stations: &mut [(f32, Vec2)]) {
    let mut before = stations[0].1;
    for i in 1..stations.len() - 1 {
        let smoothed = (before + 2.0 * stations[i].1 + stations[i + 1].1) / 4.0;
        before = std::mem::replace(&mut stations[i].1, smoothed);
    }
}
