//! A uniform grid over the segments of some paths, for nearest-segment queries on screen.

use glam::{IVec2, Vec2};

use super::grid_cells::GridCells;
use super::path::Path;

/// The range of a cell's side, in points. Within it, there are about as many cells as segments.
const CELL_SIZES: [f32; 2] = [4.0, 14.0];

/// A segment that a search found, and its nearest point to the position that was searched for.
#[derive(Clone, Copy)]
pub struct SegmentMatch {
    pub path: usize,
    pub segment: usize,
    /// The arc length along the path of the nearest point.
    pub s: f32,
    pub distance: f32,
    /// The segment's unit direction on screen.
    pub direction: Vec2,
}

impl SegmentMatch {
    /// Whether the position that was searched for lies beside the found `path`, and not beyond its ends.
    pub fn is_alongside(&self, path: &Path) -> bool {
        const END_TOLERANCE: f32 = 1e-3;
        self.s > 0.0 && self.s < path.length() - END_TOLERANCE
    }
}

/// A spatial index of the segments of some paths, by their position on screen.
pub struct SegmentGrid<'a> {
    paths: Vec<&'a Path>,
    cells: GridCells,
    entries: Vec<SegmentEntry>,
}

/// A segment in a cell.
#[derive(Clone, Copy, Default)]
struct SegmentEntry {
    start: Vec2,
    /// A unit vector.
    direction: Vec2,
    length: f32,
    path: u32,
    segment: u32,
}

impl SegmentEntry {
    /// How far along the segment its closest point to `screen` lies, and the squared distance to it.
    #[inline]
    fn closest_point(&self, screen: Vec2) -> (f32, f32) {
        let offset = screen - self.start;
        let along = offset.dot(self.direction);
        let along = if along > 0.0 { along } else { 0.0 };
        let along = if along < self.length {
            along
        } else {
            self.length
        };
        (along, offset.distance_squared(along * self.direction))
    }
}

impl<'a> SegmentGrid<'a> {
    pub fn new(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        let paths: Vec<&Path> = paths.into_iter().collect();
        let bounds = paths
            .iter()
            .map(|path| path.bounds())
            .reduce(|[min_a, max_a], [min_b, max_b]| [min_a.min(min_b), max_a.max(max_b)]);
        let [low, high] = bounds.unwrap_or_default();
        let point_count: usize = paths.iter().map(|path| path.points.len()).sum();
        let area_per_point = (high - low).element_product() / point_count.max(1) as f32;
        let cell_size = area_per_point.sqrt().clamp(CELL_SIZES[0], CELL_SIZES[1]);
        let mut cells = GridCells::new([low, high], cell_size);

        let mut unsorted = Vec::with_capacity(2 * point_count);
        for (index, path) in paths.iter().enumerate() {
            visit_cells(&cells, cell_size, path, index, |cell, entry| {
                unsorted.push((cells.index_of(cell), entry));
            });
        }
        Self {
            paths,
            entries: cells.sort(&unsorted),
            cells,
        }
    }

    pub fn path(&self, index: usize) -> &'a Path {
        self.paths[index]
    }

    /// The nearest segment within `radius` of `screen`.
    pub fn nearest(&self, screen: Vec2, radius: f32) -> Option<SegmentMatch> {
        self.nearest_where(screen, radius, |_| true)
    }

    /// The nearest segment within `radius` of `screen` whose unit direction `accept` holds for.
    #[inline]
    pub fn nearest_where(
        &self,
        screen: Vec2,
        radius: f32,
        accept: impl Fn(Vec2) -> bool,
    ) -> Option<SegmentMatch> {
        let mut nearest = None;
        // The next number up lets a segment at exactly the radius count.
        let mut least_squared = (radius * radius).next_up();
        for range in self.cells.ranges_near(screen, radius) {
            for entry in &self.entries[range] {
                let (_, distance_squared) = entry.closest_point(screen);
                if (distance_squared < least_squared) & accept(entry.direction) {
                    nearest = Some(entry);
                    least_squared = distance_squared;
                }
            }
        }
        nearest.map(|entry| self.match_on(entry, screen))
    }

    /// The segments within `radius` of `screen`. A segment may come more than once.
    pub fn near(&self, screen: Vec2, radius: f32) -> impl Iterator<Item = SegmentMatch> {
        self.near_filtered(screen, radius, |_| true)
    }

    /// Like [`Self::near`], but only on the paths whose index `include_path` accepts.
    pub fn near_filtered(
        &self,
        screen: Vec2,
        radius: f32,
        include_path: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = SegmentMatch> {
        let ranges = self.cells.ranges_near(screen, radius);
        let entries = ranges.flat_map(|range| &self.entries[range]);
        let is_near = move |entry: &&SegmentEntry| {
            let (_, distance_squared) = entry.closest_point(screen);
            include_path(entry.path as usize) & (distance_squared <= radius * radius)
        };
        entries
            .filter(is_near)
            .map(move |entry| self.match_on(entry, screen))
    }

    #[inline]
    fn match_on(&self, entry: &SegmentEntry, screen: Vec2) -> SegmentMatch {
        let (along, distance_squared) = entry.closest_point(screen);
        let path = entry.path as usize;
        let segment = entry.segment as usize;
        SegmentMatch {
            path,
            segment,
            s: self.paths[path].arc[segment] + along,
            distance: distance_squared.sqrt(),
            direction: entry.direction,
        }
    }
}

/// For each segment of a path, visits every cell that it touches, and a few beside those.
fn visit_cells(
    cells: &GridCells,
    cell_size: f32,
    path: &Path,
    path_index: usize,
    mut visit: impl FnMut(IVec2, SegmentEntry),
) {
    let mut current = cells.cell_at(path.points[0].screen);
    for (segment, pair) in path.points.windows(2).enumerate() {
        let start = pair[0].screen;
        let end = pair[1].screen;
        let length = path.arc[segment + 1] - path.arc[segment];
        let entry = SegmentEntry {
            start,
            direction: (end - start) / length,
            length,
            path: path_index as u32,
            segment: segment as u32,
        };
        // Visits the whole box of cells between the current one and the next.
        let mut step_to = |next: IVec2| {
            if next == current {
                visit(next, entry);
                return;
            }
            let min = current.min(next);
            let max = current.max(next);
            for y in min.y..max.y + 1 {
                for x in min.x..max.x + 1 {
                    visit(IVec2::new(x, y), entry);
                }
            }
            current = next;
        };
        if length > cell_size {
            let steps = (length / cell_size) as usize + 1;
            for step in 1..steps {
                step_to(cells.cell_at(start.lerp(end, step as f32 / steps as f32)));
            }
        }
        step_to(cells.cell_at(end));
    }
}
