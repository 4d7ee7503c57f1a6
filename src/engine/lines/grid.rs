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
    entries: Vec<Entry>,
}

/// A segment, with enough of it to pass most by.
#[derive(Clone, Copy, Default)]
struct Entry {
    middle: Vec2,
    half_length: f32,
    path: u32,
    segment: u32,
}

fn cell_of(screen: Vec2) -> IVec2 {
    // Rounding towards zero only makes the cells along two edges larger, and `floor` is a slow call.
    (screen * CELL_SIZE.recip()).as_ivec2()
}

impl<'a> SegmentGrid<'a> {
    pub fn new(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        let paths: Vec<&Path> = paths.into_iter().collect();
        let bounds = paths
            .iter()
            .map(|path| path.bounds())
            .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let [low, high] = bounds.unwrap_or_default().map(cell_of);
        let size = high - low + 1;
        let mut found =
            Vec::with_capacity(2 * paths.iter().map(|path| path.points.len()).sum::<usize>());
        for (index, path) in paths.iter().enumerate() {
            cover(path, index, |cell, entry| {
                let cell = cell.clamp(low, high) - low;
                found.push(((cell.y * size.x + cell.x) as u32, entry))
            });
        }
        // A counting sort: `starts` first holds each cell's end, and is walked back to its start.
        let (mut starts, mut total) = (vec![0; size.element_product() as usize + 1], 0);
        found
            .iter()
            .for_each(|&(cell, _)| starts[cell as usize] += 1);
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut entries = vec![Entry::default(); found.len()];
        for &(cell, entry) in &found {
            starts[cell as usize] -= 1;
            entries[starts[cell as usize] as usize] = entry;
        }
        Self {
            paths,
            low,
            size,
            starts,
            entries,
        }
    }

    pub fn path(&self, index: usize) -> &'a Path {
        self.paths[index]
    }

    pub fn nearest(&self, screen: Vec2, reach: f32) -> Option<Nearby> {
        self.near(screen, reach)
            .min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// The segments within `reach` of `screen`. One may come more than once.
    pub fn near(&self, screen: Vec2, reach: f32) -> impl Iterator<Item = Nearby> {
        self.near_among(screen, reach, |_| true)
    }

    /// The same, on the paths whose index `counts`.
    pub fn near_among(
        &self,
        screen: Vec2,
        reach: f32,
        counts: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = Nearby> {
        let from = cell_of(screen - reach)
            .saturating_sub(self.low)
            .max(IVec2::ZERO);
        let to = cell_of(screen + reach)
            .saturating_sub(self.low)
            .min(self.size - 1);
        let rows = from.y..if from.x <= to.x { to.y + 1 } else { from.y };
        let entries = rows.flat_map(move |row| {
            let start = |column: i32| self.starts[(row * self.size.x + column) as usize] as usize;
            &self.entries[start(from.x)..start(to.x + 1)]
        });
        let may_be_near = move |entry: &&Entry| {
            counts(entry.path as usize)
                & (screen.distance_squared(entry.middle) <= (reach + entry.half_length).powi(2))
        };
        entries.filter(may_be_near).filter_map(move |it| {
            self.measure(it.path as usize, it.segment as usize, screen, reach)
        })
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

/// For each segment of the path with this `index`, visits every cell that it touches, and a few beside them.
fn cover(path: &Path, index: usize, mut visit: impl FnMut(IVec2, Entry)) {
    /// In points. It is more than any rounding.
    const MARGIN: f32 = 0.01;
    let mut from = cell_of(path.points[0].screen);
    for (segment, pair) in path.points.windows(2).enumerate() {
        let (a, b, length) = (
            pair[0].screen,
            pair[1].screen,
            path.arc[segment + 1] - path.arc[segment],
        );
        let entry = Entry {
            middle: a.midpoint(b),
            half_length: length / 2.0 + MARGIN,
            path: index as u32,
            segment: segment as u32,
        };
        let mut reach = |to: IVec2| {
            let (low, high) = (from.min(to), from.max(to));
            if low == high {
                return visit(to, entry);
            }
            (low.y..high.y + 1)
                .for_each(|y| (low.x..high.x + 1).for_each(|x| visit(IVec2::new(x, y), entry)));
            from = to;
        };
        if length > CELL_SIZE {
            let pieces = (length / CELL_SIZE) as usize + 1;
            (1..pieces).for_each(|piece| reach(cell_of(a.lerp(b, piece as f32 / pieces as f32))));
        }
        reach(cell_of(b));
    }
}
