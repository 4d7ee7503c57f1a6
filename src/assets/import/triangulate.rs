//! Cuts polygons into triangles, the same ones wherever a polygon starts and whichever way it runs.

use glam::DVec3;

/// Ear clipping is quadratic at worst.
pub const MAX_CORNERS: usize = 50_000;

/// Its buffers serve polygon after polygon.
#[derive(Default)]
pub struct Triangulator {
    points: Vec<DVec3>,
    ears: Vec<u32>,
    clipper: earcut::Earcut<f64>,
}

impl Triangulator {
    /// Gives `add` n − 2 triangles for n corners, by their places in `polygon` and wound as it is.
    /// Returns their area, as seen along the polygon's normal. A hole is reached by a slit.
    pub fn cut(
        &mut self,
        polygon: &[u32],
        positions: &[DVec3],
        mut add: impl FnMut([usize; 3]),
    ) -> f64 {
        let position = |corner: usize| positions[polygon[corner] as usize];
        if polygon.len() == 3 {
            add([0, 1, 2]);
            return (position(1) - position(0))
                .cross(position(2) - position(0))
                .length()
                / 2.0;
        }
        let count = polygon.len();
        let first = first_corner(count, position);
        self.points.clear();
        self.points
            .extend((0..count).map(|turn| position((first + turn) % count) - position(first)));
        let normal = self.find_ears();
        let mut area = 0.0;
        for ear in self.ears.chunks_exact(3) {
            let [a, b, c] = [0, 1, 2].map(|i| ear[i] as usize);
            let doubled = (self.points[b] - self.points[a])
                .cross(self.points[c] - self.points[a])
                .dot(normal);
            add(if doubled < 0.0 { [a, c, b] } else { [a, b, c] }
                .map(|corner| (first + corner) % count));
            area += doubled.abs() / 2.0;
        }
        area
    }

    /// Returns the polygon's unit normal.
    fn find_ears(&mut self) -> DVec3 {
        let Self {
            points,
            ears,
            clipper,
        } = self;
        let fan = || points[1..].windows(2).map(|pair| pair[0].cross(pair[1]));
        let normal = fan().sum::<DVec3>().normalize_or(DVec3::Z);
        ears.clear();
        if fan().all(|area| area.dot(normal) > 0.0) {
            ears.extend((1..points.len() as u32 - 1).flat_map(|i| [0, i, i + 1]));
        } else {
            let (u, v) = normal.any_orthonormal_pair();
            clipper.earcut(
                points.iter().map(|point| [point.dot(u), point.dot(v)]),
                &[],
                ears,
            );
        }
        // The clipper leaves out triangles without area, but they count as read.
        ears.resize(3 * (points.len() - 2), 0);
        normal
    }
}

/// Where the fan starts: on a quad's shorter diagonal, and among equals at the lowest corner.
fn first_corner(count: usize, position: impl Fn(usize) -> DVec3) -> usize {
    /// Diagonals within this share of each other are equal, so that rounding decides nothing.
    const TIE: f64 = 1e-3;
    /// No model is likely to have two corners level across this.
    const ASKEW: DVec3 = DVec3::new(0.787, 0.431, 0.441);
    let diagonal =
        |corner: usize| position(corner % count).distance_squared(position((corner + 2) % count));
    let is_short =
        |&corner: &usize| count != 4 || diagonal(corner) <= (1.0 + TIE) * diagonal(corner + 1);
    let height = |&corner: &usize| (position(corner) - position(0)).dot(ASKEW);
    (0..count)
        .filter(is_short)
        .min_by(|a, b| height(a).total_cmp(&height(b)))
        .unwrap_or_default()
}
