//! A polyline that lies on a mesh and in the picture at once.

use glam::{FloatExt, Vec2, Vec3};

use crate::engine::mesh::Site;

/// Points closer than this on screen, in points, are one.
const SAME_POINT: f32 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathPoint {
    /// In points from the top left.
    pub screen: Vec2,
    /// The length here of one point on screen.
    pub point_size: f32,
    /// In the mesh's own space.
    pub position: Vec3,
    /// What the segment that starts here lies on. A segment that bridges a gap has nothing.
    pub site: Option<Site>,
    /// How much of the brush it gets, from 0 to 1.
    pub strength: f32,
}

impl PathPoint {
    /// The point that appears at `share` of the way to `next`.
    fn towards(&self, next: &Self, share: f32) -> Self {
        // The inverse of the size is what varies evenly across the screen.
        let in_space = share * self.point_size / next.point_size.lerp(self.point_size, share);
        Self {
            screen: self.screen.lerp(next.screen, share),
            point_size: self.point_size.lerp(next.point_size, in_space),
            position: self.position.lerp(next.position, in_space),
            site: self.site,
            strength: self.strength.lerp(next.strength, in_space),
        }
    }
}

/// It has at least two points. A closed path repeats its first.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub points: Vec<PathPoint>,
    /// The length on screen up to each point: the thesis's s.
    pub arc: Vec<f32>,
    pub closed: bool,
}

impl Path {
    /// Returns `None` if the points all coincide on screen.
    pub fn new(given: impl IntoIterator<Item = PathPoint>, closed: bool) -> Option<Self> {
        let given = given.into_iter();
        let mut points: Vec<PathPoint> = Vec::with_capacity(given.size_hint().0);
        let mut arc = Vec::with_capacity(points.capacity());
        let mut length = 0.0;
        for point in given {
            if let Some(last) = points.last_mut() {
                let step = last.screen.distance(point.screen);
                if step < SAME_POINT || step.is_nan() {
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

    pub fn length(&self) -> f32 {
        self.arc[self.arc.len() - 1]
    }

    /// The corners of its bounding box on screen.
    pub fn bounds(&self) -> [Vec2; 2] {
        self.points
            .iter()
            .fold([Vec2::MAX, Vec2::MIN], |[low, high], point| {
                [low.min(point.screen), high.max(point.screen)]
            })
    }

    /// The diagonal of that box.
    pub fn extent(&self) -> f32 {
        let [low, high] = self.bounds();
        low.distance(high)
    }

    /// Brings `s` onto the path: around it if it is closed, and to the nearer end if not.
    fn wrap(&self, s: f32) -> f32 {
        let is_off_loop = self.closed && !(0.0..self.length()).contains(&s);
        if is_off_loop {
            s.rem_euclid(self.length())
        } else {
            s.clamp(0.0, self.length())
        }
    }

    /// The segment that holds `s`, and the share of the way along it.
    pub fn segment_at(&self, s: f32) -> (usize, f32) {
        let s = self.wrap(s);
        let i = self
            .arc
            .partition_point(|&arc| arc <= s)
            .clamp(1, self.arc.len() - 1)
            - 1;
        (
            i,
            (s - self.arc[i]) / (self.arc[i + 1] - self.arc[i]).max(f32::EPSILON),
        )
    }

    pub fn at(&self, s: f32) -> PathPoint {
        let (i, share) = self.segment_at(s);
        self.points[i].towards(&self.points[i + 1], share)
    }

    /// Quicker than [`Self::at`].
    pub fn screen_at(&self, s: f32) -> Vec2 {
        let (i, share) = self.segment_at(s);
        self.points[i].screen.lerp(self.points[i + 1].screen, share)
    }

    /// The direction of the chord from `s − reach` to `s + reach`, which ignores smaller kinks.
    pub fn heading(&self, s: f32, reach: f32) -> Vec2 {
        (self.screen_at(s + reach) - self.screen_at(s - reach)).normalize_or_zero()
    }

    /// The s and the index of the path's points strictly between `from` and `to`. On a closed path
    /// the range may run past either end.
    pub fn indices_within(&self, from: f32, to: f32) -> impl Iterator<Item = (f32, usize)> {
        let laps = if self.closed {
            (from / self.length()).floor() as i32..=(to / self.length()).floor() as i32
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
        self.arc.iter_mut().for_each(|arc| *arc = length - *arc);
        (1..self.points.len()).for_each(|i| self.points[i - 1].site = self.points[i].site);
    }

    /// The parts where `holds`, which is asked about `step` apart. Changes are placed by bisection.
    pub fn parts_where(self, step: f32, holds: impl Fn(&Self, f32) -> bool) -> Vec<Self> {
        /// The very ends of a line touch other faces, and say little about it.
        const INSET: f32 = 0.5;
        let (length, holds) = (self.length(), |s: f32| holds(&self, s));
        if length < step / 2.0 {
            return if holds(length / 2.0) {
                vec![self]
            } else {
                Vec::new()
            };
        }
        let steps = (length / step).ceil();
        let station = |step: usize| {
            (length * step as f32 / steps)
                .min(length - INSET)
                .max(INSET)
        };
        let mut held = holds(station(0));
        let mut bounds: Vec<f32> = held.then_some(0.0).into_iter().collect();
        for step in 1..=steps as usize {
            if holds(station(step)) != held {
                bounds.push(bisect(station(step - 1), station(step), |s| {
                    holds(s) == held
                }));
                held = !held;
            }
        }
        bounds.extend(held.then_some(length));
        if bounds == [0.0, length] {
            return vec![self];
        }
        if self.closed && held && bounds[0] == 0.0 {
            bounds.pop();
            bounds.push(length + bounds[1]);
            bounds.drain(..2);
        }
        bounds
            .chunks_exact(2)
            .filter_map(|range| self.part(range[0], range[1]))
            .collect()
    }

    /// The open path from `from` to `to`.
    pub fn part(&self, from: f32, to: f32) -> Option<Self> {
        let mut points = Vec::with_capacity(self.points.len() + 2);
        points.push(self.at(from));
        self.indices_within(from, to)
            .for_each(|(_, i)| points.push(self.points[i]));
        points.push(self.at(to));
        Self::new(points, false).filter(|_| from < to)
    }
}

/// The place between `low` and `high` where `holds` stops holding, to a 32nd of that distance.
fn bisect(mut low: f32, mut high: f32, holds: impl Fn(f32) -> bool) -> f32 {
    const HALVINGS: usize = 4;
    for _ in 0..HALVINGS {
        let middle = low.midpoint(high);
        if holds(middle) {
            low = middle
        } else {
            high = middle
        }
    }
    low.midpoint(high)
}
