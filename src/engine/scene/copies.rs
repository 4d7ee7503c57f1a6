//! Rows, rings and grids of one model.

use std::f64::consts::TAU;

use glam::{DAffine3, DVec3, dvec3};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{self, Group, Look, Moment, Name, Node};

/// The most objects that copies may bring a scene to.
pub const MOST_OBJECTS: usize = 4096;

/// How many copies there are in the row, in the ring, and along each axis of the grid. It is fixed when the look is made.
#[derive(Clone, Copy)]
pub struct Formation([u32; 5]);

impl Formation {
    /// `room` is how many copies there may be.
    pub fn of(name: &Name, look: &Look, start: Moment, room: usize) -> Result<Self> {
        let look::Object {
            row, ring, grid, ..
        } = look.read(Some(name), start);
        let counts = [row[0], ring[0], grid[0], grid[1], grid[2]].map(f64::round);
        let (node, total) = (
            Node::named(Group::Object, name),
            counts.iter().product::<f64>(),
        );
        let blamed = |index: usize, cause: String| {
            Diagnostic::error(cause).or_at(
                look.setting(&node.key(["row", "ring", "grid"][index.min(2)]))
                    .span
                    .as_ref(),
            )
        };
        if let Some(index) = counts.iter().position(|&count| count < 1.0) {
            return Err(blamed(index, "there must be at least one copy".into()));
        }
        if total > room.max(1) as f64 {
            let largest = (0..counts.len())
                .max_by(|&a, &b| counts[a].total_cmp(&counts[b]))
                .unwrap_or_default();
            return Err(blamed(
                largest,
                format!(
                    "{total} copies would take the scene past the limit of {MOST_OBJECTS} objects"
                ),
            ));
        }
        Ok(Self(counts.map(|count| count as u32)))
    }

    pub fn copies(self) -> u32 {
        self.0.iter().product()
    }

    /// Moves an object from its own place to that of a copy. A ring's copies turn about their `centre`.
    pub fn placing(self, index: u32, settings: &look::Object, centre: DVec3) -> DAffine3 {
        let mut rest = index;
        let numbers = self.0.map(|count| {
            let number = rest % count;
            rest /= count;
            f64::from(number)
        });
        let [along, _, right, down, back] =
            std::array::from_fn(|i| numbers[i] - f64::from(self.0[i] - 1) / 2.0);
        let radius = if self.0[1] > 1 { settings.ring[1] } else { 0.0 };
        DAffine3::from_translation(centre + settings.grid[3] * dvec3(right, -down, -back))
            * DAffine3::from_rotation_y(TAU * numbers[1] / f64::from(self.0[1]))
            * DAffine3::from_translation(dvec3(along * settings.row[1], 0.0, radius) - centre)
    }
}
