//! Paths: polylines that have a position on screen and on a mesh at every point.
//!
//! Throughout, `s` is arc length on screen, in points, as in Kalnins's thesis.

use glam::{FloatExt, Vec2, Vec3};

use crate::engine::mesh::MeshPrimitive;

/// Neighbours that are closer than this on screen, in points, are merged.
const MERGE_DISTANCE: f32 = 0.02;

/// A vertex of a [`Path`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathPoint {
    /// The position on screen, in points from the top left.
    pub screen: Vec2,
    /// The length here of one point on screen.
    pub point_size: f32,
    /// The position in the mesh's space.
    pub position: Vec3,
    /// The face or wire under the segment that starts here. `None` if the segment bridges a gap.
    pub site: Option<MeshPrimitive>,
    /// The fraction of the brush that this point gets, from 0 to 1.
    pub strength: f32,
}

impl PathPoint {
    /// Perspective-correct interpolation: the point that appears `fraction` of the way to `next`.
    fn interpolate(&self, next: &Self, fraction: f32) -> Self {
        // The inverse of `point_size` is what varies linearly across the screen.
        let space_fraction =
            fraction * self.point_size / next.point_size.lerp(self.point_size, fraction);
        Self {
            screen: self.screen.lerp(next.screen, fraction),
            point_size: self.point_size.lerp(next.point_size, space_fraction),
            position: self.position.lerp(next.position, space_fraction),
            site: self.site,
            strength: self.strength.lerp(next.strength, space_fraction),
        }
    }
}

/// A projected line, parameterized by its arc length on screen.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    /// At least two points. A closed path repeats its first.
    pub points: Vec<PathPoint>,
    /// The arc length `s` of each point.
    pub arc: Vec<f32>,
    pub closed: bool,
}

impl Path {
    /// A path through `source`, with neighbours that coincide on screen merged. `None` if all do.
    pub fn new(source: impl IntoIterator<Item = PathPoint>, closed: bool) -> Option<Self> {
        let source = source.into_iter();
        let mut points: Vec<PathPoint> = Vec::with_capacity(source.size_hint().0);
        let mut arc = Vec::with_capacity(points.capacity());
        let mut length = 0.0;
        for point in source {
            if let Some(last) = points.last_mut() {
                let step = last.screen.distance(point.screen);
                if step < MERGE_DISTANCE || step.is_nan() {
                    *last = PathPoint {
                        screen: last.screen,
                        ..point
                    };
                    continue;
                }
                length += step;
            }
            points.push(point);
            arc.push(length);
        }
        if closed && let [first, .., last] = &mut points[..] {
            *last = *first;
        }
        (points.len() > 1).then_some(Self {
            points,
            arc,
            closed,
        })
    }

    /// Moves the path out, and leaves one without points in its place.
    pub(super) fn take(&mut self) -> Self {
        Self {
            points: std::mem::take(&mut self.points),
            arc: std::mem::take(&mut self.arc),
            closed: self.closed,
        }
    }

    /// The length on screen, in points.
    pub fn length(&self) -> f32 {
        self.arc[self.arc.len() - 1]
    }

    /// The positions on screen of the first and the last point.
    pub fn screen_ends(&self) -> [Vec2; 2] {
        [0, self.points.len() - 1].map(|index| self.points[index].screen)
    }

    /// The minimum and maximum corners of the bounding box on screen.
    pub fn bounds(&self) -> [Vec2; 2] {
        let mut min = Vec2::MAX;
        let mut max = Vec2::MIN;
        for point in &self.points {
            min = min.min(point.screen);
            max = max.max(point.screen);
        }
        [min, max]
    }

    /// The length of the bounding box's diagonal.
    pub fn extent(&self) -> f32 {
        let [min, max] = self.bounds();
        min.distance(max)
    }

    /// Brings `s` onto the path: it wraps around a closed path, and is clamped to an open one.
    fn wrap(&self, s: f32) -> f32 {
        if self.closed && !(0.0..self.length()).contains(&s) {
            s.rem_euclid(self.length())
        } else {
            s.clamp(0.0, self.length())
        }
    }

    /// The index of the segment that holds `s`, and the fraction of the way along that segment.
    #[inline]
    pub fn segment_at(&self, s: f32) -> (usize, f32) {
        // Most paths in a scene are one edge.
        if let [_, length] = self.arc[..] {
            return (0, (s / length).clamp(0.0, 1.0));
        }
        let s = self.wrap(s);
        let end = self
            .arc
            .partition_point(|&arc| arc <= s)
            .clamp(1, self.arc.len() - 1);
        let start = end - 1;
        let length = (self.arc[end] - self.arc[start]).max(f32::EPSILON);
        (start, (s - self.arc[start]) / length)
    }

    /// The interpolated point at `s`.
    pub fn at(&self, s: f32) -> PathPoint {
        self.on_segment(self.segment_at(s))
    }

    /// The interpolated point at a place that [`Self::segment_at`] gave.
    #[inline]
    pub fn on_segment(&self, (i, fraction): (usize, f32)) -> PathPoint {
        self.points[i].interpolate(&self.points[i + 1], fraction)
    }

    /// The position on screen at `s`. This is quicker than [`Self::at`].
    pub fn screen_at(&self, s: f32) -> Vec2 {
        let (i, fraction) = self.segment_at(s);
        self.points[i]
            .screen
            .lerp(self.points[i + 1].screen, fraction)
    }

    /// A smoothed tangent: the unit direction of the chord from `s − radius` to `s + radius`.
    pub fn heading(&self, s: f32, radius: f32) -> Vec2 {
        (self.screen_at(s + radius) - self.screen_at(s - radius)).normalize_or_zero()
    }

    /// The `s` and the index of each point strictly between `from` and `to`. On a closed path the
    /// range may run past either end.
    pub fn indices_within(&self, from: f32, to: f32) -> impl Iterator<Item = (f32, usize)> {
        let lap_of = |s: f32| (s / self.length()).floor() as i32;
        let laps = if self.closed {
            lap_of(from)..=lap_of(to)
        } else {
            0..=0
        };
        laps.flat_map(move |lap| {
            let shift = lap as f32 * self.length();
            let first = self.arc.partition_point(|&arc| arc + shift <= from);
            let end = self
                .arc
                .partition_point(|&arc| arc + shift < to)
                .min(self.arc.len() - 1);
            (first..end).map(move |i| (self.arc[i] + shift, i))
        })
    }

    pub fn reverse(&mut self) {
        let length = self.length();
        self.points.reverse();
        self.arc.reverse();
        for arc in &mut self.arc {
            *arc = length - *arc;
        }
        // A site belongs to the segment after its point, and each segment has changed its start.
        for i in 1..self.points.len() {
            self.points[i - 1].site = self.points[i].site;
        }
    }

    /// The parts of the path on which `predicate` holds. It is sampled about `spacing` apart, and
    /// each change is then located by bisection.
    pub fn parts_where(self, spacing: f32, predicate: impl Fn(&Self, f32) -> bool) -> Vec<Self> {
        /// The very ends of a line touch other faces, so samples stay this far from them.
        const END_INSET: f32 = 0.5;
        let length = self.length();
        let holds = |s: f32| predicate(&self, s);
        if length < spacing / 2.0 {
            return if holds(length / 2.0) {
                vec![self]
            } else {
                Vec::new()
            };
        }
        let steps = (length / spacing).ceil();
        let s_at = |step: usize| {
            (length * step as f32 / steps)
                .min(length - END_INSET)
                .max(END_INSET)
        };

        // The start and the end of each part, in turn.
        let mut limits: Vec<f32> = Vec::new();
        let mut is_in_part = holds(s_at(0));
        if is_in_part {
            limits.push(0.0);
        }
        for step in 1..=steps as usize {
            if holds(s_at(step)) != is_in_part {
                limits.push(bisect(s_at(step - 1), s_at(step), |s| {
                    holds(s) == is_in_part
                }));
                is_in_part = !is_in_part;
            }
        }
        if is_in_part {
            limits.push(length);
        }
        if limits == [0.0, length] {
            return vec![self];
        }

        // On a loop, the last part runs on across the seam into the first.
        if self.closed && is_in_part && limits[0] == 0.0 {
            limits.pop();
            limits.push(length + limits[1]);
            limits.drain(..2);
        }
        limits
            .chunks_exact(2)
            .filter_map(|range| self.part(range[0], range[1]))
            .collect()
    }

    /// The open path between the arc lengths `from` and `to`. `None` if that has no length.
    pub fn part(&self, from: f32, to: f32) -> Option<Self> {
        let mut points = Vec::with_capacity(self.points.len() + 2);
        points.push(self.at(from));
        for (_, i) in self.indices_within(from, to) {
            points.push(self.points[i]);
        }
        points.push(self.at(to));
        if from < to {
            Self::new(points, false)
        } else {
            None
        }
    }
}

/// The value between `low` and `high` at which `holds` turns false, to a 32nd of their distance.
fn bisect(mut low: f32, mut high: f32, holds: impl Fn(f32) -> bool) -> f32 {
    const ITERATIONS: usize = 4;
    for _ in 0..ITERATIONS {
        let middle = low.midpoint(high);
        if holds(middle) {
            low = middle;
        } else {
            high = middle;
        }
    }
    low.midpoint(high)
}
