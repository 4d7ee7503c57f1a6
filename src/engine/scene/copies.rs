//! Instancing: rows, rings and grids of copies of one model.

use std::f64::consts::TAU;

use glam::{DAffine3, DVec3, dvec3};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{self, Group, Look, LookNode, Moment, Name};

/// The most objects that copies may bring a scene to.
pub const MAX_OBJECTS: usize = 4096;

/// The parameter that sets each of a layout's counts.
const COUNT_PARAMS: [&str; 5] = ["row", "ring", "grid", "grid", "grid"];

/// The numbers of a model's copies. They are fixed when the look is made, though spacings can move.
#[derive(Clone, Copy)]
pub struct CopyLayout {
    /// The number of copies in the row, in the ring, and along each axis of the grid.
    counts: [u32; 5],
}

impl CopyLayout {
    /// Reads the layout of the object `name`. It fails if that has more than `max_copies`.
    pub fn new(name: &Name, look: &Look, start: Moment, max_copies: usize) -> Result<Self> {
        let look::Object {
            row, ring, grid, ..
        } = look.read(Some(name), start);
        let counts = [row[0], ring[0], grid[0], grid[1], grid[2]].map(f64::round);
        let error_at_count = |index: usize, message: String| {
            let key = LookNode::named(Group::Object, name).key(COUNT_PARAMS[index]);
            Diagnostic::error(message).or_at(look.setting(&key).span.as_ref())
        };

        if let Some(index) = counts.iter().position(|&count| count < 1.0) {
            return Err(error_at_count(
                index,
                "there must be at least one copy".into(),
            ));
        }
        let total: f64 = counts.iter().product();
        if total > max_copies.max(1) as f64 {
            let largest = (0..counts.len())
                .max_by(|&a, &b| counts[a].total_cmp(&counts[b]))
                .unwrap_or_default();
            let message = format!(
                "{total} copies would take the scene past the limit of {MAX_OBJECTS} objects"
            );
            return Err(error_at_count(largest, message));
        }
        Ok(Self {
            counts: counts.map(|count| count as u32),
        })
    }

    /// The total number of copies.
    pub fn count(self) -> u32 {
        self.counts.iter().product()
    }

    /// The transform that moves an object to the place of the copy with this index. The copies in a
    /// ring turn about `centre`, which is the object's.
    pub fn transform(self, index: u32, settings: &look::Object, centre: DVec3) -> DAffine3 {
        // The index is a mixed-radix number, with a digit for each count.
        let mut remaining = index;
        let digits = self.counts.map(|count| {
            let digit = remaining % count;
            remaining /= count;
            f64::from(digit)
        });
        // Rows and grids are centred on the object's own position.
        let [along_row, _, right, down, back] =
            std::array::from_fn(|i| digits[i] - f64::from(self.counts[i] - 1) / 2.0);
        let [_, ring_count, ..] = self.counts;
        let [_, ring_index, ..] = digits;

        let row_spacing = settings.row[1];
        let ring_radius = if ring_count > 1 {
            settings.ring[1]
        } else {
            0.0
        };
        let grid_spacing = settings.grid[3];
        let in_row =
            DAffine3::from_translation(dvec3(along_row * row_spacing, 0.0, ring_radius) - centre);
        let in_ring = DAffine3::from_rotation_y(TAU * ring_index / f64::from(ring_count));
        let in_grid =
            DAffine3::from_translation(centre + grid_spacing * dvec3(right, -down, -back));
        in_grid * in_ring * in_row
    }
}
