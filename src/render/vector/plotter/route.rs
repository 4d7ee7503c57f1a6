//! The pen's route: joins the lines that meet, and orders them to keep its travel short.

use glam::Vec2;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::PenPath;

/// Lines whose ends are this close, in millimetres, are drawn without lifting the pen.
const JOIN_DISTANCE_MM: f32 = 0.25;
/// The 2-opt search reverses stretches of up to this many lines, so that its time is linear.
const MAX_REVERSED_LINES: usize = 400;
const TWO_OPT_PASSES: usize = 4;

/// An end of a polyline. Its data is the polyline's index, and whether it is the last point.
type PolylineEnd = GeomWithData<[f32; 2], (usize, bool)>;

fn last_point(polyline: &[Vec2]) -> Vec2 {
    polyline[polyline.len() - 1]
}

fn ends_of(polyline: &[Vec2], index: usize) -> [PolylineEnd; 2] {
    let first = GeomWithData::new(polyline[0].to_array(), (index, false));
    let last = GeomWithData::new(last_point(polyline).to_array(), (index, true));
    [first, last]
}

/// The lines that the route has yet to take. One that has been taken is empty.
struct UndrawnLines {
    polylines: Vec<PenPath>,
    ends: RTree<PolylineEnd>,
}

impl UndrawnLines {
    fn new(polylines: Vec<PenPath>) -> Self {
        let ends = polylines
            .iter()
            .enumerate()
            .flat_map(|(index, it)| ends_of(it, index));
        Self {
            ends: RTree::bulk_load(ends.collect()),
            polylines,
        }
    }

    fn take(&mut self, index: usize) -> PenPath {
        let polyline = std::mem::take(&mut self.polylines[index]);
        for end in ends_of(&polyline, index) {
            self.ends.remove(&end);
        }
        polyline
    }

    /// Takes the line with the nearest end to `position`, turned to start there, if that is within `reach`.
    fn take_nearest(&mut self, position: Vec2, reach: f32) -> Option<PenPath> {
        let nearest = *self.ends.nearest_neighbor(position.to_array())?;
        if position.distance(Vec2::from(*nearest.geom())) > reach {
            return None;
        }
        let (index, is_last) = nearest.data;
        let mut polyline = self.take(index);
        if is_last {
            polyline.reverse();
        }
        Some(polyline)
    }
}

/// Extends each line at both ends, for as long as another one starts there.
pub fn join(polylines: Vec<PenPath>) -> Vec<PenPath> {
    let mut undrawn = UndrawnLines::new(polylines);
    let mut joined = Vec::new();
    for index in 0..undrawn.polylines.len() {
        if undrawn.polylines[index].is_empty() {
            continue;
        }
        let mut polyline = undrawn.take(index);
        for _ in 0..2 {
            while let Some(next) = undrawn.take_nearest(last_point(&polyline), JOIN_DISTANCE_MM) {
                polyline.extend(next);
            }
            polyline.reverse();
        }
        polyline.dedup();
        joined.push(polyline);
    }
    joined
}

/// Orders lines greedily, by moving on to the nearest end, and then improves that route by 2-opt.
pub fn order(polylines: Vec<PenPath>) -> Vec<PenPath> {
    let mut undrawn = UndrawnLines::new(polylines);
    let mut route: Vec<PenPath> = Vec::new();
    let mut position = Vec2::ZERO;
    while let Some(polyline) = undrawn.take_nearest(position, f32::INFINITY) {
        position = last_point(&polyline);
        route.push(polyline);
    }
    for _ in 0..TWO_OPT_PASSES {
        reverse_where_shorter(&mut route);
    }
    route
}

/// One pass of 2-opt: draws a stretch of the route backwards wherever that shortens the travel.
fn reverse_where_shorter(route: &mut [PenPath]) {
    for first in 1..route.len() {
        let before = last_point(&route[first - 1]);
        for last in first..(first + MAX_REVERSED_LINES).min(route.len() - 1) {
            let start = route[first][0];
            let end = last_point(&route[last]);
            let after = route[last + 1][0];
            if before.distance(end) + start.distance(after)
                < before.distance(start) + end.distance(after)
            {
                route[first..=last].reverse();
                for polyline in &mut route[first..=last] {
                    polyline.reverse();
                }
            }
        }
    }
}
