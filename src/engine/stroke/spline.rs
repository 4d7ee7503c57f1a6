//! Smooths and resamples a path on screen with a Catmull-Rom spline, and keeps the path's real
//! corners.

use glam::Vec2;
use smallvec::{SmallVec, smallvec};

use crate::engine::lines::Path;

/// A vertex that turns by more than this is a corner, in radians.
const CORNER_ANGLE: f32 = 0.6;
/// A vertex is also a corner if rounding it would bow its sides by more than this, in points.
const MAX_BOW: f32 = 2.0;
/// A corner gets a sample of its own only if the path still turns when measured over this many
/// points on each side.
const CORNER_RADIUS: f32 = 7.0;
/// Smoothing removes the small jogs where pieces of a noisy contour were joined, which would
/// flicker.
const SMOOTHING_PASSES: usize = 2;

/// A point of the resampled spline.
#[derive(Clone, Copy)]
pub struct SplinePoint {
    /// The arc length on the original path.
    pub s: f32,
    /// The place of `s` on that path, as [`Path::segment_at`] gives it.
    pub segment: (usize, f32),
    pub screen: Vec2,
    /// 0 where the path is smooth, and 1 at a sharp corner.
    pub corner_sharpness: f32,
}

/// An end or a corner, which must get a sample and which smoothing does not move.
#[derive(Clone, Copy)]
struct Breakpoint {
    s: f32,
    corner_sharpness: f32,
}

pub struct Spline<'a> {
    path: &'a Path,
    /// The unit tangent at each vertex, or `None` at a corner or an end.
    tangents: SmallVec<[Option<Vec2>; 8]>,
}

impl<'a> Spline<'a> {
    pub fn through(path: &'a Path) -> Self {
        let tangents = (0..path.points.len()).map(|i| smooth_tangent(path, i));
        Self {
            path,
            tangents: tangents.collect(),
        }
    }

    /// The spline's point for the path's point at `s`, by cubic Hermite interpolation.
    #[inline]
    fn at(&self, s: f32, corner_sharpness: f32) -> SplinePoint {
        let (i, fraction) = self.path.segment_at(s);
        let start = self.path.points[i].screen;
        let chord = self.path.points[i + 1].screen - start;
        // How far the derivative at a vertex differs from that of the straight segment.
        let deviation = |vertex: usize| match self.tangents[vertex] {
            Some(tangent) => tangent * chord.length() - chord,
            None => Vec2::ZERO,
        };
        let bow = deviation(i) * (1.0 - fraction) - deviation(i + 1) * fraction;
        SplinePoint {
            s,
            segment: (i, fraction),
            screen: start + chord * fraction + bow * fraction * (1.0 - fraction),
            corner_sharpness,
        }
    }

    /// Replaces `points` with points from `s = from` to `s = to`, at most `step` apart, with one on
    /// every corner.
    pub fn resample(&self, from: f32, to: f32, step: f32, points: &mut Vec<SplinePoint>) {
        let breakpoints = self.breakpoints(from, to, step);
        points.clear();
        points.push(self.at(from, breakpoints[0].corner_sharpness));
        for [start, end] in breakpoints.array_windows() {
            let first = points.len() - 1;
            let length = end.s - start.s;
            let count = (length / step).ceil().max(1.0) as usize;
            points.extend((1..=count).map(|i| {
                let s = start.s + length * i as f32 / count as f32;
                self.at(
                    s,
                    if i == count {
                        end.corner_sharpness
                    } else {
                        0.0
                    },
                )
            }));
            for _ in 0..SMOOTHING_PASSES {
                smooth(&mut points[first..]);
            }
        }
    }

    /// The two ends of a range, and the corners between them that are not too close together.
    fn breakpoints(&self, from: f32, to: f32, step: f32) -> SmallVec<[Breakpoint; 4]> {
        let margin = step / 2.0;
        let mut breakpoints: SmallVec<[Breakpoint; 4]> =
            smallvec![self.end_breakpoint(from, margin)];
        for (s, vertex) in self.path.indices_within(from + margin, to - margin) {
            let distance_from_last = s - breakpoints[breakpoints.len() - 1].s;
            if distance_from_last > CORNER_RADIUS / 2.0
                && let Some(corner_sharpness) = self.corner_sharpness(s, vertex)
            {
                breakpoints.push(Breakpoint {
                    s,
                    corner_sharpness,
                });
            }
        }
        breakpoints.push(self.end_breakpoint(to, margin));
        breakpoints
    }

    /// The breakpoint at an end of a range. It stands in for a corner within `margin`, unless it is
    /// an end of the whole path.
    fn end_breakpoint(&self, s: f32, margin: f32) -> Breakpoint {
        let is_inside_path = self.path.closed || (s > 0.0 && s < self.path.length());
        let corner = if is_inside_path {
            self.path
                .indices_within(s - margin, s + margin)
                .find_map(|(s, vertex)| self.corner_sharpness(s, vertex))
        } else {
            None
        };
        Breakpoint {
            s,
            corner_sharpness: corner.unwrap_or(0.0),
        }
    }

    /// The sharpness of the path's `vertex`, which lies at `s`. `None` if it is not a corner.
    fn corner_sharpness(&self, s: f32, vertex: usize) -> Option<f32> {
        if self.tangents[vertex].is_some() {
            return None;
        }
        let corner = self.path.points[vertex].screen;
        let before = corner - self.path.screen_at(s - CORNER_RADIUS);
        let after = self.path.screen_at(s + CORNER_RADIUS) - corner;
        let excess = before.angle_to(after).abs() / CORNER_ANGLE - 1.0;
        (excess > 0.0).then(|| (2.0 * excess).min(1.0))
    }
}

/// The unit tangent at a vertex of `path`, or `None` at a corner or at an end of an open path.
fn smooth_tangent(path: &Path, vertex: usize) -> Option<Vec2> {
    let last = path.points.len() - 1;
    let segment = |i: usize| path.points[i + 1].screen - path.points[i].screen;
    let is_end = vertex == 0 || vertex == last;
    if is_end && !path.closed {
        return None;
    }
    let before = segment(if is_end { last - 1 } else { vertex - 1 });
    let after = segment(if is_end { 0 } else { vertex });
    let angle = before.angle_to(after).abs();
    let bow = before.length().min(after.length()) * angle / 8.0;
    (angle < CORNER_ANGLE && bow < MAX_BOW).then(|| (before + after).normalize_or_zero())
}

/// One pass of the binomial filter (1, 2, 1)/4. The two ends stay in place.
fn smooth(points: &mut [SplinePoint]) {
    let mut previous = points[0].screen;
    for i in 1..points.len() - 1 {
        let current = points[i].screen;
        points[i].screen = (previous + 2.0 * current + points[i + 1].screen) / 4.0;
        previous = current;
    }
}
