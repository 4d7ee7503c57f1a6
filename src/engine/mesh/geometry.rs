//! A model as a file or a generator gives it, before any repair.

use glam::{DAffine3, DVec3, Vec2, Vec3};

/// In the units of its source.
#[derive(Clone, Debug, Default)]
pub struct Geometry {
    pub positions: Vec<DVec3>,
    pub corners: Vec<[u32; 3]>,
    /// One for each triangle, or none at all.
    pub paint: Vec<FacePaint>,
    /// The segments of its polylines.
    pub wires: Vec<[u32; 2]>,
    /// One for each position, if the model deforms. Only vertices of one kinship move alike, so only
    /// those may be welded: lips touch at rest, and part later.
    pub kinships: Vec<u32>,
}

/// What colours one triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FacePaint {
    /// From the top left of the texture.
    pub uvs: [Vec2; 3],
    /// sRGB. Alpha is 0 where the file gives no colour.
    pub colors: [[u8; 4]; 3],
    /// An index into the model's patches.
    pub patch: u32,
}

impl FacePaint {
    pub const NO_COLOR: [u8; 4] = [255, 255, 255, 0];

    /// The paint of a triangle whose corners have these barycentric weights in this one.
    pub fn within(&self, corners: [Vec3; 3]) -> Self {
        // By channel, since Rust 1.95 misaligns an array of `Vec4` that `map` returns here, and crashes.
        let channel = |index: usize| Vec3::from(self.colors.map(|color| f32::from(color[index])));
        Self {
            uvs: corners.map(|at| at.x * self.uvs[0] + at.y * self.uvs[1] + at.z * self.uvs[2]),
            colors: corners
                .map(|at| std::array::from_fn(|index| channel(index).dot(at).round() as u8)),
            patch: self.patch,
        }
    }
}

impl Geometry {
    /// The area of the triangles, once `transform` has placed them.
    pub fn area(&self, transform: DAffine3) -> f64 {
        let doubled = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|vertex| self.positions[vertex as usize]);
            transform
                .transform_vector3(b - a)
                .cross(transform.transform_vector3(c - a))
                .length()
        };
        self.corners
            .iter()
            .map(doubled)
            .fold(0.0, |sum, area| sum + area / 2.0)
    }

    pub fn is_empty(&self) -> bool {
        self.corners.is_empty() && self.wires.is_empty()
    }

    /// Adds another's vertices, triangles and wires. Neither may have paint or kinships.
    pub fn append(&mut self, other: &Self) {
        let offset = self.positions.len() as u32;
        self.positions.extend(&other.positions);
        self.corners.extend(
            other
                .corners
                .iter()
                .map(|corners| corners.map(|vertex| vertex + offset)),
        );
        self.wires.extend(
            other
                .wires
                .iter()
                .map(|ends| ends.map(|vertex| vertex + offset)),
        );
    }

    /// Around the vertices that are drawn. A face that is collapsed to a point or an edge is not.
    pub fn sphere(&self) -> Sphere {
        let position = |&vertex: &u32| self.positions[vertex as usize];
        let mut is_used = vec![false; self.positions.len()];
        let faces = self.corners.iter().filter(|corners| {
            let [a, b, c] = corners.each_ref().map(position);
            (b - a).cross(c - a) != DVec3::ZERO || !self.kinships.is_empty()
        });
        faces
            .flatten()
            .chain(self.wires.as_flattened())
            .for_each(|&vertex| is_used[vertex as usize] = true);
        Sphere::around(
            self.positions
                .iter()
                .zip(&is_used)
                .filter(|(_, used)| **used)
                .map(|(p, _)| *p),
        )
    }
}

/// The centre of a bounding box, and the distance from there to the farthest vertex.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Sphere {
    pub centre: DVec3,
    pub radius: f64,
}

impl Sphere {
    pub const UNIT: Self = Self {
        centre: DVec3::ZERO,
        radius: 1.0,
    };

    /// The unit sphere, if the points have no extent.
    pub fn around(points: impl Iterator<Item = DVec3> + Clone) -> Self {
        let [low, high] = bounding_box(points.clone());
        let centre = low.midpoint(high);
        let radius = points
            .map(|point| point.distance_squared(centre))
            .fold(0.0, f64::max)
            .sqrt();
        if radius.is_normal() {
            Self { centre, radius }
        } else {
            Self::UNIT
        }
    }

    /// Where a point lies once this sphere is made the unit sphere.
    pub fn fitted(&self, point: DVec3) -> Vec3 {
        ((point - self.centre) / self.radius).as_vec3()
    }

    /// Undoes [`Self::fitted`].
    pub fn unfit(&self) -> DAffine3 {
        DAffine3::from_translation(self.centre) * DAffine3::from_scale(DVec3::splat(self.radius))
    }
}

/// The lowest and the highest corner.
pub fn bounding_box(points: impl Iterator<Item = DVec3>) -> [DVec3; 2] {
    points.fold([DVec3::MAX, DVec3::MIN], |[low, high], point| {
        [low.min(point), high.max(point)]
    })
}
