//! The separate sheets of surface that cross one cell of a grid.
//!
//! A thin wall or a knife edge can put both its sides through one cell. Each side then needs a vertex of its
//! own, or the two would be pinched together (Nielson, 2004). Corners that are inside the solid count as
//! joined across the diagonal of a face, so a thin wall gets no holes.

use std::sync::LazyLock;

use crate::base::bits::set_bits;
use crate::engine::mesh::DisjointSets;

const CORNERS: usize = 8;
/// For each axis, the corners at which the cell's edges along it start.
const EDGE_STARTS: [u32; 3] = [0b0101_0101, 0b0011_0011, 0b0000_1111];

/// Some edges of a cell, with a bit for each. The edge from a corner along an axis has the bit
/// 8 · axis + corner. The bits of a corner's number are its x, y and z.
#[derive(Clone, Copy)]
pub struct CellEdges(u32);

impl CellEdges {
    pub fn contains(self, axis: usize, start: usize) -> bool {
        self.0 >> (CORNERS * axis + start) & 1 == 1
    }

    /// The axis and the first corner of each edge.
    pub fn iter(self) -> impl Iterator<Item = (usize, usize)> {
        set_bits(self.0).map(|bit| (bit / CORNERS, bit % CORNERS))
    }
}

/// The edges that each sheet crosses. `inside` has a bit for each corner that is inside the solid.
pub fn sheets(inside: u8) -> &'static [CellEdges] {
    static TABLE: LazyLock<Vec<Vec<CellEdges>>> =
        LazyLock::new(|| (0..=u8::MAX).map(find_sheets).collect());
    &TABLE[usize::from(inside)]
}

/// A sheet lies between one group of corners that are inside, and one group that are outside.
fn find_sheets(inside: u8) -> Vec<CellEdges> {
    let is_inside = |corner: usize| inside >> corner & 1 == 1;
    let mut groups = DisjointSets::new(CORNERS);
    for first in 0..CORNERS {
        for second in 0..first {
            let max_steps = if is_inside(first) { 2 } else { 1 };
            if is_inside(first) == is_inside(second) && (first ^ second).count_ones() <= max_steps {
                groups.merge(first, second);
            }
        }
    }

    let mut by_groups = std::collections::BTreeMap::new();
    for (axis, starts) in EDGE_STARTS.into_iter().enumerate() {
        for start in set_bits(starts) {
            let [first, second] = [start, start + (1 << axis)].map(|corner| groups.root(corner));
            if first != second {
                let sheet = by_groups.entry([first.min(second), first.max(second)]);
                sheet.or_insert(CellEdges(0)).0 |= 1 << (CORNERS * axis + start);
            }
        }
    }
    by_groups.into_values().collect()
}
