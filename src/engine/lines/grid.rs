//! A uniform grid over the segments of some paths, for nearest-segment queries on screen.

use glam::{IVec2, Vec2};

use super::path::Path;

/// The side of a cell in points, which is about the radius of a typical search.
const CELL_SIZE: f32 = 14.0;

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
    min_cell: IVec2,
    /// The number of columns and rows.
    size: IVec2,
    /// Where each cell's entries start, row by row. One more number ends the last cell.
    cell_starts: Vec<u32>,
    entries: Vec<SegmentEntry>,
}

/// A segment in a cell, with a bounding circle that rejects most searches cheaply.
#[derive(Clone, Copy, Default)]
struct SegmentEntry {
    centre: Vec2,
    radius: f32,
    path: u32,
    segment: u32,
}

fn cell_of(screen: Vec2) -> IVec2 {
    // The cast rounds towards zero, because `floor` is a slow call. That only makes row 0 and
    // column 0 twice as wide, since they reach to both sides of zero.
    (screen * CELL_SIZE.recip()).as_ivec2()
}

impl<'a> SegmentGrid<'a> {
    pub fn new(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        let paths: Vec<&Path> = paths.into_iter().collect();
        let bounds = paths
            .iter()
            .map(|path| path.bounds())
            .reduce(|[min_a, max_a], [min_b, max_b]| [min_a.min(min_b), max_a.max(max_b)]);
        let [min_cell, max_cell] = bounds.unwrap_or_default().map(cell_of);
        let size = max_cell - min_cell + 1;

        let point_count: usize = paths.iter().map(|path| path.points.len()).sum();
        let mut unsorted = Vec::with_capacity(2 * point_count);
        for (index, path) in paths.iter().enumerate() {
            visit_cells(path, index, |cell, entry| {
                let cell = cell.clamp(min_cell, max_cell) - min_cell;
                unsorted.push(((cell.y * size.x + cell.x) as u32, entry));
            });
        }
        let (cell_starts, entries) = sort_by_cell(&unsorted, size.element_product() as usize);
        Self {
            paths,
            min_cell,
            size,
            cell_starts,
            entries,
        }
    }

    pub fn path(&self, index: usize) -> &'a Path {
        self.paths[index]
    }

    /// The nearest segment within `radius` of `screen`.
    pub fn nearest(&self, screen: Vec2, radius: f32) -> Option<SegmentMatch> {
        self.near(screen, radius)
            .min_by(|a, b| a.distance.total_cmp(&b.distance))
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
        let first = cell_of(screen - radius)
            .saturating_sub(self.min_cell)
            .max(IVec2::ZERO);
        let last = cell_of(screen + radius)
            .saturating_sub(self.min_cell)
            .min(self.size - 1);
        let has_columns = first.x <= last.x;
        let end_row = if has_columns { last.y + 1 } else { first.y };
        // The cells of a row are adjacent, so their entries are one slice.
        let entries = (first.y..end_row).flat_map(move |row| {
            let start_of =
                |column: i32| self.cell_starts[(row * self.size.x + column) as usize] as usize;
            &self.entries[start_of(first.x)..start_of(last.x + 1)]
        });
        let may_be_near = move |entry: &&SegmentEntry| {
            let circles_meet =
                screen.distance_squared(entry.centre) <= (radius + entry.radius).powi(2);
            include_path(entry.path as usize) & circles_meet
        };
        entries.filter(may_be_near).filter_map(move |entry| {
            self.closest_point(entry.path as usize, entry.segment as usize, screen, radius)
        })
    }

    /// The closest point to `screen` on one segment, if that is within `radius`.
    fn closest_point(
        &self,
        path: usize,
        segment: usize,
        screen: Vec2,
        radius: f32,
    ) -> Option<SegmentMatch> {
        let Path { points, arc, .. } = self.paths[path];
        let start = points[segment].screen;
        let length = arc[segment + 1] - arc[segment];
        let direction = (points[segment + 1].screen - start) / length;
        let along = (screen - start).dot(direction).min(length).max(0.0);
        let distance_squared = screen.distance_squared(start + along * direction);
        (distance_squared <= radius * radius).then(|| SegmentMatch {
            path,
            segment,
            s: arc[segment] + along,
            distance: distance_squared.sqrt(),
            direction,
        })
    }
}

/// A counting sort of entries by their cell. Returns where each cell starts, and the entries.
fn sort_by_cell(
    unsorted: &[(u32, SegmentEntry)],
    cell_count: usize,
) -> (Vec<u32>, Vec<SegmentEntry>) {
    let mut starts = vec![0; cell_count + 1];
    for &(cell, _) in unsorted {
        starts[cell as usize] += 1;
    }
    // The prefix sum gives each cell's end. Filling a cell backwards then moves that to its start.
    let mut total = 0;
    for start in &mut starts {
        total += *start;
        *start = total;
    }
    let mut entries = vec![SegmentEntry::default(); unsorted.len()];
    for &(cell, entry) in unsorted {
        starts[cell as usize] -= 1;
        entries[starts[cell as usize] as usize] = entry;
    }
    (starts, entries)
}

/// For each segment of a path, visits every cell that it touches, and a few beside those.
fn visit_cells(path: &Path, path_index: usize, mut visit: impl FnMut(IVec2, SegmentEntry)) {
    /// Widens a bounding circle past any rounding, in points.
    const MARGIN: f32 = 0.01;
    let mut current = cell_of(path.points[0].screen);
    for (segment, pair) in path.points.windows(2).enumerate() {
        let start = pair[0].screen;
        let end = pair[1].screen;
        let length = path.arc[segment + 1] - path.arc[segment];
        let entry = SegmentEntry {
            centre: start.midpoint(end),
            radius: length / 2.0 + MARGIN,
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
        if length > CELL_SIZE {
            let steps = (length / CELL_SIZE) as usize + 1;
            for step in 1..steps {
                step_to(cell_of(start.lerp(end, step as f32 / steps as f32)));
            }
        }
        step_to(cell_of(end));
    }
}
