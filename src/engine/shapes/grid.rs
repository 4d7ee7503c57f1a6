//! Grids of quads, of which most surfaces are made.

use glam::DVec3;

use crate::engine::mesh::GeneratedMesh;

/// The side of the squares of quads that are listed together, so that the faces are in a spatial order.
const TILE_QUADS: usize = 8;

/// Points in rows and columns, some of which may be welded into one vertex.
///
/// The front of the surface is the side from which the columns run to the right and the rows upwards.
pub struct QuadGrid {
    /// Row by row.
    points: Vec<DVec3>,
    columns: usize,
    /// For each point, an earlier one that it is welded to, or itself.
    welded_to: Vec<u32>,
    creases: Vec<[usize; 2]>,
}

impl QuadGrid {
    pub fn new(points: Vec<DVec3>, columns: usize) -> Self {
        Self {
            welded_to: (0..points.len() as u32).collect(),
            points,
            columns,
            creases: Vec::new(),
        }
    }

    pub fn rows(&self) -> usize {
        self.points.len() / self.columns
    }

    /// The indices of the points of one row.
    pub fn row(&self, row: usize) -> Vec<usize> {
        (row * self.columns..(row + 1) * self.columns).collect()
    }

    /// The indices of the points of one column.
    pub fn column(&self, column: usize) -> Vec<usize> {
        (column..self.points.len()).step_by(self.columns).collect()
    }

    pub fn distance(&self, a: usize, b: usize) -> f64 {
        self.points[a].distance(self.points[b])
    }

    fn vertex_of(&self, mut point: usize) -> u32 {
        while self.welded_to[point] as usize != point {
            point = self.welded_to[point] as usize;
        }
        point as u32
    }

    /// Welds each point of one line to the same point of another.
    pub fn weld(&mut self, line: &[usize], other: &[usize]) {
        for (&a, &b) in line.iter().zip(other) {
            let [a, b] = [a, b].map(|point| self.vertex_of(point));
            self.welded_to[a.max(b) as usize] = a.min(b);
        }
    }

    /// Welds all the points of a line into one.
    pub fn collapse(&mut self, line: &[usize]) {
        self.weld(line, &line[1..]);
    }

    /// Welds the last column to the first.
    pub fn close_around(&mut self) {
        self.weld(&self.column(0), &self.column(self.columns - 1));
    }

    /// Welds the last row to the first.
    pub fn close_along(&mut self) {
        self.weld(&self.row(0), &self.row(self.rows() - 1));
    }

    pub fn crease(&mut self, line: &[usize]) {
        self.creases.extend(line.array_windows::<2>());
    }

    pub fn into_mesh(mut self) -> GeneratedMesh {
        // A point is welded to an earlier one, whose number is known by then.
        let mut numbers: Vec<u32> = Vec::with_capacity(self.points.len());
        let mut vertex_count = 0;
        for (point, &target) in self.welded_to.iter().enumerate() {
            if target as usize == point {
                self.points[vertex_count] = self.points[point];
                numbers.push(vertex_count as u32);
                vertex_count += 1;
            } else {
                numbers.push(numbers[target as usize]);
            }
        }

        let quad_rows = self.rows() - 1;
        let quad_columns = self.columns - 1;
        let mut corners = Vec::with_capacity(2 * quad_rows * quad_columns);
        for_each_quad(quad_rows, quad_columns, |row, column| {
            let below = row * self.columns + column;
            let above = below + self.columns;
            let [a, b, c, d] = [below, below + 1, above + 1, above].map(|point| numbers[point]);
            for [a, b, c] in [[a, b, c], [a, c, d]] {
                if a != b && b != c && c != a {
                    corners.push([a, b, c]);
                }
            }
        });
        self.points.truncate(vertex_count);
        GeneratedMesh {
            positions: self.points,
            corners,
            creases: self
                .creases
                .iter()
                .map(|ends| ends.map(|point| numbers[point]))
                .collect(),
            ..GeneratedMesh::default()
        }
    }
}

/// Calls `visit` with the row and the column of each quad, tile by tile, in Z order.
fn for_each_quad(rows: usize, columns: usize, mut visit: impl FnMut(usize, usize)) {
    let mut waiting = vec![(0, 0, rows.max(columns).next_power_of_two())];
    while let Some((first_row, first_column, size)) = waiting.pop() {
        if first_row >= rows || first_column >= columns {
            continue;
        }
        if size > TILE_QUADS {
            let half = size / 2;
            let quarters = [(half, half), (half, 0), (0, half), (0, 0)];
            waiting
                .extend(quarters.map(|(up, right)| (first_row + up, first_column + right, half)));
            continue;
        }
        for row in first_row..rows.min(first_row + size) {
            for column in first_column..columns.min(first_column + size) {
                visit(row, column);
            }
        }
    }
}

/// The fractions 0, 1 / `steps`, and so on up to 1.
pub fn even_fractions(steps: usize) -> impl Iterator<Item = f64> + Clone {
    (0..=steps).map(move |step| step as f64 / steps as f64)
}

/// For each point of a grid, the value of its column and that of its row.
pub fn spread_over_grid(of_columns: &[f64], of_rows: &[f64]) -> [Vec<f64>; 2] {
    let along_row = |&value: &f64| std::iter::repeat_n(value, of_columns.len());
    [
        of_columns.repeat(of_rows.len()),
        of_rows.iter().flat_map(along_row).collect(),
    ]
}
