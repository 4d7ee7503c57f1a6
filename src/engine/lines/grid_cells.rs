//! The cells of a uniform grid over a rectangle on screen, for indexes that sort their entries by
//! cell.

use std::ops::Range;

use glam::{IVec2, Vec2};

/// The layout of a grid, and where the entries of each cell are in a sorted list.
#[derive(Default)]
pub struct GridCells {
    origin: Vec2,
    cells_per_point: f32,
    /// The number of columns and rows.
    size: IVec2,
    /// Where each cell's entries start, row by row. One more number ends the last cell.
    starts: Vec<u32>,
}

impl GridCells {
    /// A grid between two corners. If they are inside out, it has one cell.
    pub fn new([low, high]: [Vec2; 2], cell_size: f32) -> Self {
        Self {
            origin: low,
            cells_per_point: cell_size.recip(),
            size: ((high - low) / cell_size).as_ivec2().max(IVec2::ZERO) + 1,
            starts: Vec::new(),
        }
    }

    /// The column and the row of the cell that holds a position, or else of the nearest cell.
    #[inline]
    pub fn cell_at(&self, screen: Vec2) -> IVec2 {
        let cell = ((screen - self.origin) * self.cells_per_point).as_ivec2();
        cell.max(IVec2::ZERO).min(self.size - 1)
    }

    #[inline]
    pub fn index_of(&self, cell: IVec2) -> u32 {
        (cell.y * self.size.x + cell.x) as u32
    }

    /// Sorts entries by the index of their cell, with a counting sort, and records where each cell
    /// starts.
    pub fn sort<T: Copy + Default>(&mut self, unsorted: &[(u32, T)]) -> Vec<T> {
        self.starts = vec![0; self.size.element_product() as usize + 1];
        for &(cell, _) in unsorted {
            self.starts[cell as usize] += 1;
        }
        // The prefix sum gives each cell's end. Filling a cell backwards then moves that to its start.
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        let mut entries = vec![T::default(); unsorted.len()];
        for &(cell, entry) in unsorted {
            let start = &mut self.starts[cell as usize];
            *start -= 1;
            entries[*start as usize] = entry;
        }
        entries
    }

    /// The ranges of the sorted entries whose cells come within `radius` of `screen`. The cells of a
    /// row are adjacent, so each row gives one range.
    #[inline]
    pub fn ranges_near(&self, screen: Vec2, radius: f32) -> impl Iterator<Item = Range<usize>> {
        let first = self.cell_at(screen - radius);
        let last = self.cell_at(screen + radius);
        (first.y..last.y + 1).map(move |row| {
            let row_start = (row * self.size.x) as usize;
            let start = self.starts[row_start + first.x as usize];
            let end = self.starts[row_start + last.x as usize + 1];
            start as usize..end as usize
        })
    }
}
