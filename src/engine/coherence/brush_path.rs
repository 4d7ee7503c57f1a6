//! The brush path: a part of a line with its parameterization T(s).

use serde::{Deserialize, Serialize};

use crate::base::random;
use crate::engine::lines::Path;
use crate::engine::mesh::MeshPrimitive;

/// A part of a path that carries one continuous pattern. T(s) is piecewise linear along it.
///
/// Solution files store it, so its field names are part of that format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FittedBrushPath {
    /// Identifies the brush path from frame to frame.
    pub id: u64,
    /// The seed of its prototype, if its brush synthesizes one (§4.4.6). Pieces that split off
    /// inherit the seed.
    pub prototype: u64,
    /// The `s` at which it starts.
    pub from: f32,
    /// The `s` at which it ends. On a closed path this may exceed the path's length.
    pub to: f32,
    /// The values of T(s) at evenly spaced knots, from `from` to `to`. There are at least two.
    pub knots: Vec<f64>,
    /// Whether it goes all the way round a closed path, with a whole number of repeats.
    pub is_loop: bool,
}

impl FittedBrushPath {
    /// The id of a new brush path, until `assign_ids` gives it a real one.
    pub(super) const NO_ID: u64 = u64::MAX;

    /// A brush path over all of `path`, with T(s) = s.
    pub(super) fn by_arc_length(path: &Path) -> Self {
        let length = path.length();
        Self {
            id: Self::NO_ID,
            prototype: prototype_seed(path),
            from: 0.0,
            to: length,
            knots: vec![0.0, length.into()],
            is_loop: false,
        }
    }

    /// The length on screen, in points.
    pub fn length(&self) -> f32 {
        self.to - self.from
    }

    pub fn knot_spacing(&self) -> f32 {
        self.length() / (self.knots.len() - 1) as f32
    }

    /// The `s` of the knot with this index.
    pub fn knot_s(&self, knot: usize) -> f32 {
        self.from + knot as f32 * self.knot_spacing()
    }

    /// T(s) and its slope dt/ds. Past the ends it extrapolates linearly.
    pub fn at(&self, s: f32) -> (f64, f64) {
        let spacing = f64::from(self.knot_spacing());
        let position = f64::from(s - self.from) / spacing;
        let knot = (position.max(0.0) as usize).min(self.knots.len() - 2);
        let rise = self.knots[knot + 1] - self.knots[knot];
        let t = self.knots[knot] + rise * (position - knot as f64);
        (t, rise / spacing)
    }

    /// T(s). Past the ends it extrapolates linearly.
    pub fn t_at(&self, s: f32) -> f64 {
        self.at(s).0
    }

    /// The inverse of T: the `s` at which the pattern reaches `t`.
    pub fn s_at(&self, t: f64) -> f32 {
        let next = self.knots.partition_point(|&knot| knot <= t);
        let knot = next.clamp(1, self.knots.len() - 1) - 1;
        let rise = (self.knots[knot + 1] - self.knots[knot]).max(f64::EPSILON);
        let fraction = (t - self.knots[knot]) / rise;
        self.from + self.knot_spacing() * (knot as f64 + fraction) as f32
    }

    /// The length of pattern that it holds: T(to) − T(from).
    pub fn extent(&self) -> f64 {
        self.knots[self.knots.len() - 1] - self.knots[0]
    }
}

/// Hashes the place of a path on its mesh.
///
/// Several lines may start on one face, so the hash also covers the positions of both ends.
fn prototype_seed(path: &Path) -> u64 {
    /// The positions are quantized to this many cells for each unit of the mesh.
    const CELLS_PER_UNIT: f32 = 8.0;
    let first = path.points[0];
    let last = path.points[path.points.len() - 1];
    let mut seed = first.site.map_or(0, MeshPrimitive::number);
    for end in [first, last] {
        for cell in (end.position * CELLS_PER_UNIT).as_ivec3().to_array() {
            seed = random::mix(seed, cell as u64);
        }
    }
    seed
}
