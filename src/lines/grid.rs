//! A grid over the segments of some paths, to find those near a place in the picture.

use glam::{IVec2, Vec2};

use super::path::Path;

/// In points. Searches reach about this far.
const CELL_SIZE: f32 = 14.0;

/// A segment near the place that was asked about.
#[derive(Clone, Copy)]
pub struct Nearby {
    pub path: usize,
    pub segment: usize,
    /// The s of the segment's nearest point.
    pub s: f32,
    pub distance: f32,
    /// The segment's unit direction on screen.
    pub direction: Vec2,
}

pub struct SegmentGrid<'a> {
    paths: Vec<&'a Path>,
    low: IVec2,
    size: IVec2,
    /// Where each cell's entries start, row by row.
    starts: Vec<u32>,
    /// A path and one of its segments.
    entries: Vec<[u32; 2]>,
}

fn cell_of(screen: Vec2) -> IVec2 {
    // Rounding towards zero only makes the cells along two edges larger, and `floor` is a slow call.
    (screen / CELL_SIZE).as_ivec2()
}

impl<'a> SegmentGrid<'a> {
    pub fn new(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        let paths: Vec<&Path> = paths.into_iter().collect();
        let mut found: Vec<(IVec2, [u32; 2])> = Vec::new();
        for (index, path) in paths.iter().enumerate() {
            for (segment, pair) in path.points.windows(2).enumerate() {
                cover(pair[0].screen, pair[1].screen, |cell| {
                    found.push((cell, [index as u32, segment as u32]))
                });
            }
        }
        let low = found.iter().map(|entry| entry.0).reduce(IVec2::min).unwrap_or_default();
        let size = found.iter().map(|entry| entry.0).reduce(IVec2::max).unwrap_or_default() - low + 1;
        let index = |cell: IVec2| ((cell.y - low.y) * size.x + cell.x - low.x) as usize;
        // A counting sort: `starts` first holds each cell's end, and is walked back to its start.
        let mut starts = vec![0; size.element_product() as usize + 1];
        found.iter().for_each(|&(cell, _)| starts[index(cell)] += 1);
        (1..starts.len()).for_each(|i| starts[i] += starts[i - 1]);
        let mut entries = vec![[0; 2]; found.len()];
        for &(cell, entry) in &found {
            starts[index(cell)] -= 1;
            entries[starts[index(cell)] as usize] = entry;
        }
        Self { paths, low, size, starts, entries }
    }

    pub fn path(&self, index: usize) -> &'a Path {
        self.paths[index]
    }

    pub fn nearest(&self, screen: Vec2, reach: f32) -> Option<Nearby> {
        self.near(screen, reach).min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// The segments within `reach` of `screen`. One may come more than once.
    pub fn near(&self, screen: Vec2, reach: f32) -> impl Iterator<Item = Nearby> {
        let from = cell_of(screen - reach).saturating_sub(self.low).max(IVec2::ZERO);
        let to = cell_of(screen + reach).saturating_sub(self.low).min(self.size - 1);
        let rows = (from.y..=to.y).filter(move |_| from.x <= to.x);
        let entries = rows.flat_map(move |row| {
            let start = |column: i32| self.starts[(row * self.size.x + column) as usize] as usize;
            &self.entries[start(from.x)..start(to.x + 1)]
        });
        entries
            .filter_map(move |&[path, segment]| self.measure(path as usize, segment as usize, screen, reach))
    }

    fn measure(&self, path: usize, segment: usize, screen: Vec2, reach: f32) -> Option<Nearby> {
        let Path { points, arc, .. } = self.paths[path];
        let (start, length) = (points[segment].screen, arc[segment + 1] - arc[segment]);
        let direction = (points[segment + 1].screen - start) / length;
        let along = (screen - start).dot(direction).min(length).max(0.0);
        let squared = screen.distance_squared(start + along * direction);
        (squared <= reach * reach).then(|| Nearby {
            path,
            segment,
            s: arc[segment] + along,
            distance: squared.sqrt(),
            direction,
        })
    }
}

/// Visits every cell that the segment from `a` to `b` touches, and a few beside them.
fn cover(a: Vec2, b: Vec2, mut visit: impl FnMut(IVec2)) {
    if cell_of(a) == cell_of(b) {
        return visit(cell_of(a));
    }
    let pieces = ((a - b).abs().max_element() / CELL_SIZE) as usize + 1;
    for piece in 0..pieces {
        let [from, to] = [piece, piece + 1].map(|i| cell_of(a.lerp(b, i as f32 / pieces as f32)));
        let (low, high) = (from.min(to), from.max(to));
        (low.y..=high.y).for_each(|y| (low.x..=high.x).for_each(|x| visit(IVec2::new(x, y))));
    }
}
