//! A model as a file or a generator gives it, before any repair.

use glam::{DAffine3, DVec3, I16Vec3, Mat3, Vec2, Vec3};

/// An indexed triangle list with optional polylines, in the units of its source.
#[derive(Clone, Debug, Default)]
pub struct Geometry {
    pub positions: Vec<DVec3>,
    /// The three vertex indices of each triangle.
    pub corners: Vec<[u32; 3]>,
    /// The paint of each triangle. Empty if the source has none.
    pub paint: Vec<FacePaint>,
    /// The two vertex indices of each segment of the polylines.
    pub wires: Vec<[u32; 2]>,
    /// The weld group of each vertex. Empty unless the model deforms.
    ///
    /// Only vertices of one group move alike, so only those may be welded: lips touch at rest, and
    /// part later.
    pub weld_groups: Vec<u32>,
}

/// A unit normal in three 16-bit integers. All zeros, the default, means that there is none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PackedNormal([i16; 3]);

impl PackedNormal {
    /// Packs the direction of `normal`. A vector that is zero or not finite has none.
    pub fn new(normal: Vec3) -> Self {
        let scaled = normal.normalize_or_zero() * f32::from(i16::MAX);
        Self(scaled.round().as_i16vec3().into())
    }

    pub fn unpack(self) -> Option<Vec3> {
        I16Vec3::from(self.0).as_vec3().try_normalize()
    }
}

/// The texture coordinates, vertex colours, normals and patch of one triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FacePaint {
    /// Texture coordinates, from the top left of the texture.
    pub uvs: [Vec2; 3],
    /// Vertex colours in sRGB. Alpha is 0 where the file gives no colour, and otherwise at least 1.
    pub colors: [[u8; 4]; 3],
    /// The normals that the file gives.
    pub normals: [PackedNormal; 3],
    /// An index into the model's patches.
    pub patch: u32,
}

impl FacePaint {
    pub const NO_COLOR: [u8; 4] = [255, 255, 255, 0];

    /// The paint of a face whose source has none.
    pub const BLANK: Self = Self {
        uvs: [Vec2::ZERO; 3],
        colors: [Self::NO_COLOR; 3],
        normals: [PackedNormal([0; 3]); 3],
        patch: 0,
    };

    /// The texture coordinates of the point with these barycentric weights.
    pub fn uv_at(&self, weights: Vec3) -> Vec2 {
        weights.x * self.uvs[0] + weights.y * self.uvs[1] + weights.z * self.uvs[2]
    }

    /// The alpha of each corner, from 0 to 1. A corner without a colour is opaque.
    pub fn alphas(&self) -> Vec3 {
        Vec3::from(self.colors.map(|[.., alpha]| match alpha {
            0 => 1.0,
            _ => f32::from(alpha - 1) / 254.0,
        }))
    }

    /// Whether this holds nothing but normals, which are not needed once the mesh is built.
    pub fn is_blank(&self) -> bool {
        self.patch == 0 && self.uvs == [Vec2::ZERO; 3] && self.colors == [Self::NO_COLOR; 3]
    }

    /// The paint of a triangle whose corners have these barycentric weights in this one.
    pub fn within(&self, corners: [Vec3; 3]) -> Self {
        // The colours are mixed by channel, to avoid a miscompilation in Rust 1.95 on x86-64. With
        // `-Copt-level=1 -Ccodegen-units=16`, these two lines crash in an aligned store to a stack
        // slot that is not aligned:
        //
        //     let colors = black_box([[9_u8; 4]; 2]);
        //     black_box(&colors.map(|color| Vec4::from(color.map(f32::from))));
        //
        // Turning off LLVM's MemCpyOpt pass stops the crash, as in
        // https://github.com/llvm/llvm-project/issues/208092. `U8Vec4::as_vec4` does not trigger it.
        let channel = |index: usize| Vec3::from(self.colors.map(|color| f32::from(color[index])));
        let [a, b, c] = self
            .normals
            .map(|normal| normal.unpack().unwrap_or_default());
        Self {
            normals: corners.map(|at| PackedNormal::new(Mat3::from_cols(a, b, c) * at)),
            uvs: corners.map(|at| self.uv_at(at)),
            colors: corners
                .map(|at| std::array::from_fn(|index| channel(index).dot(at).round() as u8)),
            patch: self.patch,
        }
    }
}

impl Geometry {
    /// The total area of the triangles after `transform`.
    pub fn area(&self, transform: DAffine3) -> f64 {
        let doubled_area = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|vertex| self.positions[vertex as usize]);
            transform
                .transform_vector3(b - a)
                .cross(transform.transform_vector3(c - a))
                .length()
        };
        let mut area = 0.0;
        for corners in &self.corners {
            area += doubled_area(corners) / 2.0;
        }
        area
    }

    /// The corners and the paint of each triangle.
    pub fn painted_faces(&self) -> impl Iterator<Item = ([u32; 3], FacePaint)> {
        let paints = self.paint.iter().copied();
        let paints = paints.chain(std::iter::repeat(FacePaint::BLANK));
        self.corners.iter().copied().zip(paints)
    }

    pub fn is_empty(&self) -> bool {
        self.corners.is_empty() && self.wires.is_empty()
    }

    /// Adds the vertices, triangles and wires of `other`. Neither geometry may have paint or weld
    /// groups.
    pub fn append(&mut self, other: &Self) {
        let offset = self.positions.len() as u32;
        self.positions.extend(&other.positions);
        let shift = |vertex: u32| vertex + offset;
        self.corners
            .extend(other.corners.iter().map(|corners| corners.map(shift)));
        self.wires
            .extend(other.wires.iter().map(|ends| ends.map(shift)));
    }

    /// The bounding sphere of the vertices that are drawn. A degenerate face is not drawn, unless
    /// the model deforms.
    pub fn bounding_sphere(&self) -> Sphere {
        let deforms = !self.weld_groups.is_empty();
        let mut is_drawn = vec![false; self.positions.len()];
        for corners in &self.corners {
            let [a, b, c] = corners.map(|vertex| self.positions[vertex as usize]);
            if deforms || (b - a).cross(c - a) != DVec3::ZERO {
                for &vertex in corners {
                    is_drawn[vertex as usize] = true;
                }
            }
        }
        for &vertex in self.wires.as_flattened() {
            is_drawn[vertex as usize] = true;
        }
        let drawn = (0..self.positions.len()).filter(|&vertex| is_drawn[vertex]);
        Sphere::around(drawn.map(|vertex| self.positions[vertex]))
    }
}

/// A bounding sphere.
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

    /// A sphere that holds `points`, centred on their bounding box. It is not the smallest one.
    /// Points with no extent get the unit sphere.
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

    /// Applies to `point` the transform that maps this sphere to the unit sphere.
    pub fn to_unit(self, point: DVec3) -> Vec3 {
        ((point - self.centre) / self.radius).as_vec3()
    }

    /// The transform that maps the unit sphere to this sphere.
    pub fn world_from_unit(&self) -> DAffine3 {
        DAffine3::from_translation(self.centre) * DAffine3::from_scale(DVec3::splat(self.radius))
    }
}

/// The lowest and the highest corner of the axis-aligned box around `points`.
pub fn bounding_box(points: impl Iterator<Item = DVec3>) -> [DVec3; 2] {
    points.fold([DVec3::MAX, DVec3::MIN], |[low, high], point| {
        [low.min(point), high.max(point)]
    })
}
