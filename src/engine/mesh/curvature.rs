//! Principal curvatures at each wedge, smoothed to remove the noise of a scan.

use glam::{Mat3, Vec2, Vec3};

use super::{Face, Mesh};

/// The shape operators are diffused over this many radii, on top of the smoothing of the normals.
const SMOOTHING_RADIUS: f32 = 0.025;
const SMOOTHING_PASSES: std::ops::RangeInclusive<f32> = 1.0..=12.0;
/// Keeps a wedge whose faces have no area from dividing by zero.
const MIN_AREA: f32 = 1e-20;

/// The principal curvatures at a wedge, in inverse radii. They are positive where the surface is
/// convex.
#[derive(Clone, Copy)]
pub struct Curvature {
    pub normal: Vec3,
    /// The principal direction of the larger curvature.
    pub max_direction: Vec3,
    /// The larger principal curvature, κ₁.
    pub max: f32,
    /// The smaller principal curvature, κ₂.
    pub min: f32,
}

impl Curvature {
    /// Diagonalizes the shape operator, which is the derivative of the normal.
    fn new(normal: Vec3, shape_operator: Mat3) -> Self {
        // The second fundamental form, made symmetric, in a tangent frame (u, v).
        let (u, v) = normal.normalize_or(Vec3::Z).any_orthonormal_pair();
        let uu = u.dot(shape_operator * u);
        let uv = u
            .dot(shape_operator * v)
            .midpoint(v.dot(shape_operator * u));
        let vv = v.dot(shape_operator * v);

        // The eigenvalues lie on each side of the mean curvature, by the length of the traceless
        // part.
        let mean = uu.midpoint(vv);
        let traceless = Vec2::new((uu - vv) / 2.0, uv);
        let principal = Vec2::from_angle(traceless.to_angle() / 2.0);
        Self {
            normal,
            max_direction: principal.x * u + principal.y * v,
            max: mean + traceless.length(),
            min: mean - traceless.length(),
        }
    }

    /// The principal direction of the smaller curvature.
    pub fn min_direction(&self) -> Vec3 {
        self.normal.cross(self.max_direction)
    }

    /// The change of the normal for a `step` along the surface: the shape operator applied to the
    /// step.
    pub fn normal_change(&self, step: Vec3) -> Vec3 {
        let min_direction = self.min_direction();
        self.max * step.dot(self.max_direction) * self.max_direction
            + self.min * step.dot(min_direction) * min_direction
    }
}

impl Mesh {
    /// The wedge at each corner of `face`.
    pub fn wedges_of(&self, face: Face) -> [usize; 3] {
        face.edges()
            .map(|corner| self.wedges.of_corner[corner.index()] as usize)
    }

    pub fn wedge_position(&self, wedge: usize) -> Vec3 {
        self.topology.positions[self.wedges.vertices[wedge] as usize]
    }

    /// The gradients of a face's barycentric coordinates, each times twice the face's area, and
    /// that doubled area.
    pub fn barycentric_gradients(&self, face: Face) -> ([Vec3; 3], f32) {
        let [a, b, c] = self.topology.triangle(face);
        let (normal, doubled_area) = (b - a).cross(c - a).normalize_and_length();
        let gradients = [c - b, a - c, b - a].map(|opposite| normal.cross(opposite));
        (gradients, doubled_area)
    }

    /// For each wedge, the area-weighted mean of a derivative over its faces.
    ///
    /// `on_face` gets a face's wedges and [`Self::barycentric_gradients`], and returns the
    /// derivative times twice the face's area.
    fn mean_over_faces<T>(&self, zero: T, on_face: impl Fn([usize; 3], [Vec3; 3]) -> T) -> Vec<T>
    where
        T: Copy + std::ops::AddAssign + std::ops::Mul<f32, Output = T>,
    {
        let mut sums = vec![(zero, 0.0_f32); self.wedges.vertices.len()];
        for face in self.topology.faces() {
            let wedges = self.wedges_of(face);
            let (gradients, doubled_area) = self.barycentric_gradients(face);
            let derivative = on_face(wedges, gradients);
            for wedge in wedges {
                let (sum, total_area) = &mut sums[wedge];
                *sum += derivative;
                *total_area += doubled_area;
            }
        }
        sums.into_iter()
            .map(|(sum, area)| sum * area.max(MIN_AREA).recip())
            .collect()
    }

    /// The gradient at each wedge of a scalar field that has one value for each wedge.
    pub fn gradients(&self, values: &[f32]) -> Vec<Vec3> {
        self.mean_over_faces(Vec3::ZERO, |wedges, gradients| {
            (0..3).map(|i| values[wedges[i]] * gradients[i]).sum()
        })
    }

    /// The curvature at each wedge.
    pub fn curvatures(&self) -> &[Curvature] {
        super::cached::<Vec<_>>(&self.cache.curvatures, || self.estimate_curvatures())
    }

    fn estimate_curvatures(&self) -> Vec<Curvature> {
        let normals = self.smoothed_normals();
        let outer_product = |a: Vec3, b: Vec3| Mat3::from_cols(a * b.x, a * b.y, a * b.z);
        let mut shape_operators = self.mean_over_faces(Mat3::ZERO, |wedges, gradients| {
            (0..3)
                .map(|i| outer_product(normals[wedges[i]], gradients[i]))
                .sum()
        });

        // Diffusion spreads with the square root of its steps.
        let radius_in_edges = SMOOTHING_RADIUS / self.rest().topology.typical_edge_length();
        let passes = radius_in_edges
            .powi(2)
            .max(*SMOOTHING_PASSES.start())
            .min(*SMOOTHING_PASSES.end());
        for _ in 0..passes as usize {
            shape_operators = self.diffuse(&shape_operators);
        }
        normals
            .iter()
            .zip(shape_operators)
            .map(|(&normal, operator)| Curvature::new(normal, operator))
            .collect()
    }

    /// Replaces each wedge's value with the mean over the corners of its faces.
    fn diffuse(&self, values: &[Mat3]) -> Vec<Mat3> {
        let mut sums = vec![(Mat3::ZERO, 0.0_f32); values.len()];
        for face in self.topology.faces() {
            let wedges = self.wedges_of(face);
            let face_sum: Mat3 = wedges.iter().map(|&wedge| values[wedge]).sum();
            for wedge in wedges {
                let (sum, count) = &mut sums[wedge];
                *sum += face_sum;
                *count += 3.0;
            }
        }
        sums.into_iter().map(|(sum, count)| sum / count).collect()
    }
}
