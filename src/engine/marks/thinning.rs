//! Thins dense marks out as their object recedes.
//!
//! Each stroke has a room: a distance that most of it keeps from all the strokes that outlast it. It fades when that
//! gets too small on screen. So the same strokes always go first, and those that stay are evenly spread.

use glam::Mat3;

use super::rows::{RowPoint, Rows, Stroke};
use super::scatter::Crowd;
use crate::base::random;

/// Rooms are found between these, in points as the marks were drawn, in steps of this factor.
const ROOMS: [f32; 2] = [1.0, 512.0];
const ROOM_STEP: f32 = 0.707;
/// A stroke is measured at so many places, and at most so many stand for it.
const PROBES: usize = 3;
const MOST_STAND_INS: f32 = 64.0;
/// A stroke is gone once its room is this share of what it needs.
const GONE: f32 = 0.7;

#[derive(Default)]
pub struct Thinning {
    /// For each stroke: its room and its length, in points as it was drawn.
    strokes: Vec<[f32; 2]>,
}

fn length(stroke: &Stroke) -> f32 {
    stroke.step * (stroke.points.len() - 1) as f32
}

/// About `count` of a stroke's points, evenly spread.
fn some_points<'a>(
    rows: &'a Rows,
    stroke: &Stroke,
    count: usize,
) -> impl Iterator<Item = &'a RowPoint> + use<'a> {
    let points = &rows.points[stroke.points.clone()];
    let count = count.clamp(1, points.len());
    (0..count).map(move |index| &points[(2 * index + 1) * points.len() / (2 * count)])
}

impl Thinning {
    /// `radius` is the mesh's on screen, as the marks were drawn.
    pub fn new(rows: &Rows, radius: f32) -> Self {
        // Long strokes carry a drawing, so they are the last to go.
        let importance = |&index: &usize| {
            length(&rows.strokes[index]) * (1.0 + 0.3 * random::unit(rows.strokes[index].seed, 5))
        };
        let mut waiting: Vec<usize> = (0..rows.strokes.len()).collect();
        waiting.sort_by(|a, b| importance(b).total_cmp(&importance(a)));
        let mut strokes: Vec<[f32; 2]> = rows
            .strokes
            .iter()
            .map(|stroke| [ROOMS[0], length(stroke)])
            .collect();
        let (mut placed, mut room) = (Vec::new(), ROOMS[1]);
        while room > ROOMS[0] && !waiting.is_empty() {
            let stand_ins = |index: usize| {
                let stroke = &rows.strokes[index];
                some_points(
                    rows,
                    stroke,
                    (2.0 * length(stroke) / room).ceil().min(MOST_STAND_INS) as usize,
                )
            };
            let mut crowd = Crowd::new(
                Mat3::IDENTITY * radius,
                room,
                placed.iter().copied().flat_map(stand_ins),
            );
            waiting.retain(|&index| {
                let stroke = &rows.strokes[index];
                let clear = some_points(rows, stroke, PROBES)
                    .filter(|point| crowd.has_room(point, room))
                    .count();
                let fits = 2 * clear > PROBES.min(stroke.points.len());
                if fits {
                    stand_ins(index).for_each(|point| crowd.add(point));
                    placed.push(index);
                    // The strokes of one step would otherwise all fade at once.
                    strokes[index][0] = room / ROOM_STEP.powf(random::unit(stroke.seed, 6));
                }
                !fits
            });
            room *= ROOM_STEP;
        }
        Self { strokes }
    }

    /// From 0 to 1, at `size`. Strokes keep `apart` points between them, or as many as they had when they were drawn.
    pub fn presence(&self, stroke: usize, size: f32, apart: f32) -> f32 {
        self.strokes.get(stroke).map_or(1.0, |&[room, _]| {
            ((size * (room / apart).max(1.0) - GONE) / (1.0 - GONE)).clamp(0.0, 1.0)
        })
    }

    /// The share of the strokes' length that is present.
    pub fn share(&self, size: f32, apart: f32) -> f32 {
        if size >= 1.0 || self.strokes.is_empty() {
            return 1.0;
        }
        let lengths = self
            .strokes
            .iter()
            .enumerate()
            .map(|(index, &[_, length])| (length * self.presence(index, size, apart), length));
        let (present, whole) = lengths.fold((0.0, 0.0), |sums, (present, whole)| {
            (sums.0 + present, sums.1 + whole)
        });
        (present / whole).max(1e-3)
    }
}
