//! How the surface bends at each wedge, without the noise of a scan.

use glam::{Mat3, Vec2, Vec3};

use super::{Face, Mesh};

/// The second derivatives are diffused over this many radii, on top of the broad normals' own reach.
const REACH: f32 = 0.025;
const PASSES: std::ops::RangeInclusive<f32> = 1.0..=12.0;

/// In inverse radii, and positive where the surface is convex.
#[derive(Clone, Copy)]
pub struct Curvature {
    pub normal: Vec3,
    /// The direction of `most`.
    pub steepest: Vec3,
    pub most: f32,
    pub least: f32,
}

impl Curvature {
    /// `shape` is the derivative of the normal.
    fn new(normal: Vec3, shape: Mat3) -> Self {
        let (u, v) = normal.normalize_or(Vec3::Z).any_orthonormal_pair();
        let (uu, uv, vv) = (
            u.dot(shape * u),
            u.dot(shape * v).midpoint(v.dot(shape * u)),
            v.dot(shape * v),
        );
        let spread = Vec2::new((uu - vv) / 2.0, uv);
        let turn = Vec2::from_angle(spread.to_angle() / 2.0);
        let mean = uu.midpoint(vv);
        Self {
            normal,
            steepest: turn.x * u + turn.y * v,
            most: mean + spread.length(),
            least: mean - spread.length(),
        }
    }

    /// The direction of `least`.
    pub fn flattest(&self) -> Vec3 {
        self.normal.cross(self.steepest)
    }

    /// How the normal changes with a step along the surface.
    pub fn turn(&self, step: Vec3) -> Vec3 {
        let flattest = self.flattest();
        self.most * step.dot(self.steepest) * self.steepest
            + self.least * step.dot(flattest) * flattest
    }
}

impl Mesh {
    pub fn wedges_of(&self, face: Face) -> [usize; 3] {
        face.edges()
            .map(|corner| self.wedges.of_corner[corner.index()] as usize)
    }

    pub fn wedge_position(&self, wedge: usize) -> Vec3 {
        self.topology.positions[self.wedges.vertices[wedge] as usize]
    }

    /// The gradients of a face's barycentric weights, each times twice its area, and twice that area.
    pub fn slopes_of(&self, face: Face) -> ([Vec3; 3], f32) {
        let [a, b, c] = self.topology.triangle(face);
        let (normal, doubled_area) = (b - a).cross(c - a).normalize_and_length();
        (
            [c - b, a - c, b - a].map(|opposite| normal.cross(opposite)),
            doubled_area,
        )
    }

    /// For each wedge, the mean by area of a derivative that `on_face` gives, times twice the area.
    fn gathered<T>(&self, zero: T, on_face: impl Fn([usize; 3], [Vec3; 3]) -> T) -> Vec<T>
    where
        T: Copy + std::ops::AddAssign + std::ops::Mul<f32, Output = T>,
    {
        let mut sums = vec![(zero, 0.0); self.wedges.vertices.len()];
        for face in self.topology.faces() {
            let (wedges, (slopes, area)) = (self.wedges_of(face), self.slopes_of(face));
            let derivative = on_face(wedges, slopes);
            for wedge in wedges {
                sums[wedge].0 += derivative;
                sums[wedge].1 += area;
            }
        }
        sums.into_iter()
            .map(|(sum, area)| sum * area.max(1e-20).recip())
            .collect()
    }

    /// The gradient at each wedge of a field that is given at each.
    pub fn gradients(&self, values: &[f32]) -> Vec<Vec3> {
        self.gathered(Vec3::ZERO, |wedges, slopes| {
            (0..3).map(|i| values[wedges[i]] * slopes[i]).sum()
        })
    }

    /// One for each wedge.
    pub fn curvatures(&self) -> &[Curvature] {
        super::cached::<Vec<_>>(&self.curvatures, || {
            let normals = self.broad_normals();
            let outer = |normal: Vec3, slope: Vec3| {
                Mat3::from_cols(normal * slope.x, normal * slope.y, normal * slope.z)
            };
            let mut shapes = self.gathered(Mat3::ZERO, |wedges, slopes| {
                (0..3).map(|i| outer(normals[wedges[i]], slopes[i])).sum()
            });
            let passes = (REACH / self.rest().topology.usual_edge_length()).powi(2);
            for _ in 0..passes.max(*PASSES.start()).min(*PASSES.end()) as usize {
                shapes = self.diffused(&shapes);
            }
            normals
                .iter()
                .zip(shapes)
                .map(|(&normal, shape)| Curvature::new(normal, shape))
                .collect()
        })
    }

    fn diffused(&self, shapes: &[Mat3]) -> Vec<Mat3> {
        let mut sums = vec![(Mat3::ZERO, 0.0); shapes.len()];
        for wedges in self.topology.faces().map(|face| self.wedges_of(face)) {
            let sum: Mat3 = wedges.iter().map(|&wedge| shapes[wedge]).sum();
            wedges
                .iter()
                .for_each(|&wedge| sums[wedge] = (sums[wedge].0 + sum, sums[wedge].1 + 3.0));
        }
        sums.into_iter().map(|(sum, count)| sum / count).collect()
    }
}
