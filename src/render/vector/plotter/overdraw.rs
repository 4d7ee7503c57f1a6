//! Drops the parts of lines that run along what the pen has drawn already. Lengths are in millimetres.

use foldhash::HashMap;
use glam::{IVec2, Vec2, ivec2};

use super::{PenPath, length_of};

/// A line is drawn again if it is this near to an earlier one, which is within a fine pen's ink.
const SAME_LINE_DISTANCE: f32 = 0.15;
/// It must also be this nearly parallel, as a cosine. Lines that cross are both drawn.
const SAME_LINE_COSINE: f32 = 0.9;
/// Lines are tested in steps no longer than this.
const STEP: f32 = 0.2;
/// The side of the grid's cells. A step that is near a point has its middle in a neighbouring cell.
const CELL: f32 = STEP / 2.0 + SAME_LINE_DISTANCE;
/// An overlap that is shorter than this is drawn anyway. It is not worth lifting the pen for.
const MIN_OVERLAP: f32 = 0.7;

/// A short piece of a line.
#[derive(Clone, Copy)]
struct PenStep {
    start: Vec2,
    end: Vec2,
    /// Whether `end` is a vertex of the line.
    ends_at_vertex: bool,
}

impl PenStep {
    fn middle(&self) -> Vec2 {
        self.start.midpoint(self.end)
    }

    fn cell(&self) -> IVec2 {
        (self.middle() / CELL).floor().as_ivec2()
    }

    /// Whether the middle of `other` lies beside this step, and `other` runs along it.
    fn covers(&self, other: &Self) -> bool {
        /// Closes the gaps between the steps on the outside of a bend.
        const END_TOLERANCE: f32 = 0.02;
        let (direction, length) = (self.end - self.start).normalize_and_length();
        let offset = other.middle() - self.start;
        let cosine = direction.dot((other.end - other.start).normalize_or_zero());
        cosine.abs() > SAME_LINE_COSINE
            && direction.perp_dot(offset).abs() < SAME_LINE_DISTANCE
            && (-END_TOLERANCE..length + END_TOLERANCE).contains(&direction.dot(offset))
    }
}

/// What has been drawn in one ink, in a uniform grid.
#[derive(Default)]
pub struct InkedSegments {
    cells: HashMap<IVec2, Vec<PenStep>>,
}

impl InkedSegments {
    /// Returns the parts of `polylines` that are new. The longest come first, so they stay whole.
    pub fn draw_new_parts(&mut self, mut polylines: Vec<PenPath>) -> Vec<PenPath> {
        polylines.sort_by_cached_key(|polyline| std::cmp::Reverse(length_of(polyline).to_bits()));
        polylines
            .iter()
            .flat_map(|polyline| self.draw(polyline))
            .collect()
    }

    fn draw(&mut self, polyline: &[Vec2]) -> Vec<PenPath> {
        let steps = steps_of(polyline);
        let mut is_new = Vec::with_capacity(steps.len());
        for (index, step) in steps.iter().enumerate() {
            is_new.push(!self.has_drawn(step));
            // A line may come back over itself. Its latest step does not count, since that touches the next.
            if index > 0 && is_new[index - 1] {
                self.add(steps[index - 1]);
            }
        }
        if let (Some(&last), Some(true)) = (steps.last(), is_new.last()) {
            self.add(last);
        }
        keep_short_overlaps(&steps, &mut is_new);

        let mut parts: Vec<PenPath> = Vec::new();
        for (index, step) in steps.iter().enumerate().filter(|&(index, _)| is_new[index]) {
            if index == 0 || !is_new[index - 1] {
                parts.push(vec![step.start]);
            }
            let is_last = is_new.get(index + 1) != Some(&true);
            if let Some(part) = parts.last_mut()
                && (step.ends_at_vertex || is_last)
            {
                part.push(step.end);
            }
        }
        parts
    }

    fn add(&mut self, step: PenStep) {
        self.cells.entry(step.cell()).or_default().push(step);
    }

    fn has_drawn(&self, step: &PenStep) -> bool {
        let offsets = (-1..=1).flat_map(|y| (-1..=1).map(move |x| ivec2(x, y)));
        let cells = offsets.filter_map(|offset| self.cells.get(&(step.cell() + offset)));
        cells.flatten().any(|drawn| drawn.covers(step))
    }
}

fn steps_of(polyline: &[Vec2]) -> Vec<PenStep> {
    let mut steps = Vec::new();
    for &[from, to] in polyline.array_windows() {
        let count = (from.distance(to) / STEP).ceil() as usize;
        let at = |index: usize| from.lerp(to, index as f32 / count as f32);
        steps.extend((0..count).map(|index| PenStep {
            start: at(index),
            end: at(index + 1),
            ends_at_vertex: index + 1 == count,
        }));
    }
    steps
}

/// Marks as new each short overlap that has new steps on both sides.
fn keep_short_overlaps(steps: &[PenStep], is_new: &mut [bool]) {
    let mut first = 0;
    for run in is_new.chunk_by_mut(|a, b| a == b) {
        let end = first + run.len();
        let length: f32 = steps[first..end]
            .iter()
            .map(|it| it.start.distance(it.end))
            .sum();
        if first > 0 && end < steps.len() && length < MIN_OVERLAP {
            run.fill(true);
        }
        first = end;
    }
}
