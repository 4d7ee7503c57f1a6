//! A Catmull-Rom spline through a path on screen, which keeps the path's real corners.

use glam::Vec2;

use crate::engine::lines::Path;

/// A turn by more than this, in radians, is a corner...
const CORNER_TURN: f32 = 0.6;
/// ...and so is one whose rounding would bow its sides by more than this many points.
const LARGEST_BOW: f32 = 2.0;
/// A corner gets a station of its own if the path still turns when seen over this many points.
const CORNER_REACH: f32 = 7.0;
/// Takes out the small jogs where the pieces of a noisy contour were joined, which would flicker.
const SMOOTHING_PASSES: usize = 2;

#[derive(Clone, Copy)]
pub struct Stop {
    pub s: f32,
    pub screen: Vec2,
    /// 0 where the path is smooth, and 1 at a sharp corner.
    pub corner: f32,
}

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
            let (before, after) = if is_end {
                path.closed.then(|| (side(last - 1), side(0)))?
            } else {
                (side(i - 1), side(i))
            };
            let turn = before.angle_to(after).abs();
            let bow = before.length().min(after.length()) * turn / 8.0;
            (turn < CORNER_TURN && bow < LARGEST_BOW).then(|| (before + after).normalize_or_zero())
        };
        Self {
            path,
            tangents: (0..=last).map(tangent).collect(),
        }
    }

    /// The point beside the path's own at `s`.
    fn at(&self, s: f32) -> Vec2 {
        let (i, share) = self.path.segment_at(s);
        let (a, b) = (self.path.points[i].screen, self.path.points[i + 1].screen);
        let chord = b - a;
        let [leaving, arriving] = [i, i + 1].map(|end| {
            self.tangents[end].map_or(Vec2::ZERO, |tangent| tangent * chord.length() - chord)
        });
        a + chord * share + (leaving * (1.0 - share) - arriving * share) * share * (1.0 - share)
    }

    /// From `from` to `to`, about `step` apart, with one on every corner.
    pub fn stops(&self, from: f32, to: f32, step: f32) -> Vec<Stop> {
        let end = |s: f32| {
            let mut near = self
                .path
                .indices_within(s - step / 2.0, s + step / 2.0)
                .filter(|_| self.path.closed || (s > 0.0 && s < self.path.length()));
            (
                s,
                near.find_map(|(s, index)| self.corner_at(s, index))
                    .unwrap_or(0.0),
            )
        };
        let mut corners = vec![end(from)];
        for (s, index) in self.path.indices_within(from + step / 2.0, to - step / 2.0) {
            let is_clear = s - corners[corners.len() - 1].0 > CORNER_REACH / 2.0;
            corners.extend(
                self.corner_at(s, index)
                    .filter(|_| is_clear)
                    .map(|corner| (s, corner)),
            );
        }
        corners.push(end(to));
        let mut stops = vec![Stop {
            s: from,
            screen: self.at(from),
            corner: corners[0].1,
        }];
        for pair in corners.windows(2) {
            let [(from, _), (to, corner)] = [pair[0], pair[1]];
            let (first, count) = (
                stops.len() - 1,
                ((to - from) / step).ceil().max(1.0) as usize,
            );
            stops.extend((1..=count).map(|i| {
                let s = from + (to - from) * i as f32 / count as f32;
                Stop {
                    s,
                    screen: self.at(s),
                    corner: if i == count { corner } else { 0.0 },
                }
            }));
            (0..SMOOTHING_PASSES).for_each(|_| smooth(&mut stops[first..]));
        }
        stops
    }

    /// The sharpness of the path's point `index`, if it is a corner.
    fn corner_at(&self, s: f32, index: usize) -> Option<f32> {
        let here = self.tangents[index]
            .is_none()
            .then(|| self.path.points[index].screen)?;
        let (before, after) = (
            here - self.path.at(s - CORNER_REACH).screen,
            self.path.at(s + CORNER_REACH).screen - here,
        );
        Some(before.angle_to(after).abs() / CORNER_TURN - 1.0)
            .filter(|&excess| excess > 0.0)
            .map(|excess| (2.0 * excess).min(1.0))
    }
}

/// One pass of a binomial filter, which keeps the two ends.
fn smooth(stops: &mut [Stop]) {
    let mut before = stops[0].screen;
    for i in 1..stops.len() - 1 {
        let smoothed = (before + 2.0 * stops[i].screen + stops[i + 1].screen) / 4.0;
        before = std::mem::replace(&mut stops[i].screen, smoothed);
    }
}
