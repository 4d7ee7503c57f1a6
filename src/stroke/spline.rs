//! A Catmull-Rom spline through a path on screen, which keeps the path's real corners.

use glam::Vec2;

use crate::lines::Path;

/// A turn by more than this, in radians, is a corner...
const CORNER_TURN: f32 = 0.6;
/// ...and so is one whose rounding would bow its sides by more than this many points.
const LARGEST_BOW: f32 = 2.0;
/// A corner gets a station of its own if the path still turns when seen over this many points.
const CORNER_REACH: f32 = 3.0;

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
    pub fn at(&self, s: f32) -> Vec2 {
        let (i, share) = self.path.segment_at(s);
        let (a, b) = (self.path.points[i].screen, self.path.points[i + 1].screen);
        let chord = b - a;
        let [leaving, arriving] = [i, i + 1]
            .map(|end| self.tangents[end].map_or(Vec2::ZERO, |tangent| tangent * chord.length() - chord));
        a + chord * share + (leaving * (1.0 - share) - arriving * share) * share * (1.0 - share)
    }

    /// Values of s from `from` to `to`, about `step` apart, with one on every corner.
    pub fn stations(&self, from: f32, to: f32, step: f32) -> Vec<f32> {
        let mut stops = vec![from];
        for (s, index) in self.path.indices_within(from + step / 2.0, to - step / 2.0) {
            if self.tangents[index].is_none()
                && s - stops[stops.len() - 1] > step / 2.0
                && self.turns_at(s, index)
            {
                stops.push(s);
            }
        }
        stops.push(to);
        let between = |stop: &[f32]| {
            let (from, to, count) = (stop[0], stop[1], ((stop[1] - stop[0]) / step).ceil().max(1.0));
            (0..count as usize).map(move |i| from + (to - from) * i as f32 / count)
        };
        stops.windows(2).flat_map(between).chain([to]).collect()
    }

    fn turns_at(&self, s: f32, index: usize) -> bool {
        let here = self.path.points[index].screen;
        let (before, after) =
            (here - self.path.at(s - CORNER_REACH).screen, self.path.at(s + CORNER_REACH).screen - here);
        before.angle_to(after).abs() > CORNER_TURN
    }
}
