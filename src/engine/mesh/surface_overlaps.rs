//! Finds the faces that lie on a larger flat surface, of their own mesh or of another.

use std::cmp::Reverse;

use glam::{Affine3A, DAffine3, DMat3, DVec3, Vec3};

use super::flat_surfaces::{PARALLEL_COSINE, ROUNDING};
use super::{Face, Mesh, clip_polygon};

/// Surfaces are flush if they are within this fraction of the smaller one's size, which is the root
/// of its area. That covers exporters that write only four decimals.
const FLUSH_FRACTION: f64 = 1e-4;
/// Surfaces within this fraction of the smaller one's size are too close for a depth buffer, once
/// they are far away. Artists often lift a poster off its wall by about that much.
const CLOSE_FRACTION: f64 = 2e-3;

/// Candidates stay valid until an entry of the transform between their meshes has changed by this.
pub const MAX_DRIFT: f32 = 5e-5;

/// Orders surfaces that overlap: the one with the greater rank is on top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SurfaceRank {
    /// The logarithms of the surface's area and of its whole object's volume. They are rounded, so
    /// that equal surfaces stay equal as they move.
    sizes: Reverse<[i32; 2]>,
    pub object: u32,
    pub surface: u32,
}

/// Where a face lies relative to the larger surface that it overlaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OverlapSide {
    /// In its plane.
    Flush,
    /// Just off it, in the direction of the face's own normal.
    Ahead,
    /// Just off it, against the face's own normal.
    Behind,
}

/// A face that lies on a larger flat surface, its *base*.
#[derive(Clone, Copy)]
pub struct FaceOverlap {
    pub face: Face,
    /// The index of the base among the surfaces of its mesh.
    pub base: u32,
    pub side: OverlapSide,
    /// The greatest distance between the two.
    pub gap: f32,
    /// The greatest distance of their corners from the origin, which decides how they are rounded.
    pub magnitude: f32,
}

/// A mesh in the space in which overlaps are measured.
pub struct PlacedSurfaces<'a> {
    mesh: &'a Mesh,
    object: u32,
    transform: DAffine3,
    /// The inverse of `transform`.
    mesh_from_space: DAffine3,
    /// Transforms area vectors.
    cofactors: DMat3,
    volume_level: i32,
}

/// The logarithm of a size, in steps of about 0.1%.
fn size_level(size: f64) -> i32 {
    /// It is no round number, so that round sizes do not fall on the boundary between two steps.
    const STEPS_PER_DOUBLING: f64 = 701.3;
    (size.log2() * STEPS_PER_DOUBLING).round() as i32
}

impl<'a> PlacedSurfaces<'a> {
    /// `object` tells this mesh from others, and breaks ties of rank.
    pub fn new(mesh: &'a Mesh, transform: Affine3A, object: usize) -> Self {
        let transform = transform.as_daffine3();
        let determinant = transform.matrix3.determinant();
        Self {
            mesh,
            object: object as u32,
            transform,
            mesh_from_space: transform.inverse(),
            cofactors: transform.matrix3.inverse().transpose() * determinant,
            volume_level: size_level(determinant.abs()),
        }
    }

    /// The area of the whole surface that `face` is part of.
    fn surface_area(&self, face: Face) -> f64 {
        (self.cofactors
            * self
                .mesh
                .flat_surfaces()
                .surface(face)
                .area_vector
                .as_dvec3())
        .length()
    }

    /// The rank of the surface that `face` is part of.
    pub fn rank(&self, face: Face) -> SurfaceRank {
        SurfaceRank {
            sizes: Reverse([size_level(self.surface_area(face)), self.volume_level]),
            object: self.object,
            surface: self.mesh.flat_surfaces().surface_of(face),
        }
    }

    fn triangle(&self, face: Face) -> PlacedTriangle {
        let in_mesh = self
            .mesh
            .topology
            .triangle(face)
            .map(|corner| corner.as_dvec3());
        let [a, b, c] = in_mesh.map(|corner| self.transform.transform_point3(corner));
        let largest = in_mesh[0].abs().max(in_mesh[1].abs()).max(in_mesh[2].abs());
        PlacedTriangle {
            corners: [a, b, c],
            area_vector: (b - a).cross(c - a) / 2.0,
            magnitudes: self.transform.matrix3.abs() * largest + self.transform.translation.abs(),
        }
    }

    /// The broad phase: the pairs of a face of this mesh and one of `base` that are nearly in one
    /// plane. `base` may be this mesh itself.
    ///
    /// The pairs include every overlap for as long as the two meshes move together, or drift apart by
    /// less than [`MAX_DRIFT`].
    pub fn candidates_on(&self, base: &Self) -> Vec<[Face; 2]> {
        let mut candidates = Vec::new();
        let Some(base_bounds) = base.mesh.bvh.bounds() else {
            return candidates;
        };
        if !self.mesh.flat_surfaces().has_possible_decals {
            return candidates;
        }
        let rounding = ROUNDING * (self.reach() + base.reach());
        let margin = 8.0 * (f64::from(MAX_DRIFT) * self.scale() + rounding);
        let base_box = SearchBox::of_corners(base_bounds).transformed(base.transform);
        let search_box = base_box
            .padded(margin + 2.0 * CLOSE_FRACTION * base_box.half_size.length())
            .transformed(self.mesh_from_space);
        self.mesh
            .bvh
            .any_near_box(search_box.corners(), &mut |face| {
                if self.mesh.flat_surfaces().surface(face).may_be_decal {
                    self.add_candidates_of(face, base, margin, &mut candidates);
                }
                false
            });
        candidates
    }

    /// An upper bound on the factor by which the transform lengthens a vector.
    fn scale(&self) -> f64 {
        let axes = self.transform.matrix3;
        axes.x_axis.length() + axes.y_axis.length() + axes.z_axis.length()
    }

    /// An upper bound on the distance of the mesh at rest from the origin.
    fn reach(&self) -> f64 {
        self.transform.translation.length() + self.scale()
    }

    fn add_candidates_of(
        &self,
        face: Face,
        base: &Self,
        margin: f64,
        candidates: &mut Vec<[Face; 2]>,
    ) {
        /// Looser than the narrow phase's limits, by more than a drift can change.
        const MIN_COSINE: f32 = 0.99;
        const MIN_AREA_RATIO: f64 = 0.9;
        let triangle = self.triangle(face);
        let normal = triangle.area_vector.normalize_or_zero();
        let area = self.surface_area(face);
        let max_gap = margin + 2.0 * CLOSE_FRACTION * area.sqrt();
        let search_box = SearchBox::of_points(triangle.corners)
            .padded(max_gap)
            .transformed(base.mesh_from_space);
        let surface = (self.object, self.mesh.flat_surfaces().surface_of(face));
        let base_cofactors = base.cofactors.as_mat3();

        base.mesh
            .bvh
            .any_near_box(search_box.corners(), &mut |base_face| {
                if (base.object, base.mesh.flat_surfaces().surface_of(base_face)) == surface {
                    return false;
                }
                let base_normal = (base_cofactors * base.mesh.topology.area_vector(base_face))
                    .normalize_or_zero();
                if base_normal.dot(normal.as_vec3()).abs() < MIN_COSINE
                    || base.surface_area(base_face) < MIN_AREA_RATIO * area
                {
                    return false;
                }
                let base_triangle = base.triangle(base_face);
                let up = base_triangle.area_vector.normalize_or_zero();
                let heights = DVec3::from(
                    triangle
                        .corners
                        .map(|corner| up.dot(corner - base_triangle.corners[0])),
                );
                if heights.min_element() <= max_gap && heights.max_element() >= -max_gap {
                    candidates.push([face, base_face]);
                }
                false
            });
    }

    /// The narrow phase: the faces among the `candidates` that lie on a surface of `base` whose rank
    /// is lower. The result is sorted by face.
    pub fn overlaps_among(&self, candidates: &[[Face; 2]], base: &Self) -> Vec<FaceOverlap> {
        let mut overlaps: Vec<FaceOverlap> = candidates
            .iter()
            .filter_map(|&[face, base_face]| self.overlap(face, base, base_face))
            .collect();
        overlaps.sort_by_key(|overlap| (overlap.face, overlap.base, overlap.side));
        // A face may overlap many faces of one base.
        overlaps.dedup_by(|next, kept| {
            let is_same = (next.face, next.base, next.side) == (kept.face, kept.base, kept.side);
            if is_same {
                kept.gap = kept.gap.max(next.gap);
                kept.magnitude = kept.magnitude.max(next.magnitude);
            }
            is_same
        });
        overlaps
    }

    fn overlap(&self, face: Face, base: &Self, base_face: Face) -> Option<FaceOverlap> {
        let triangle = self.triangle(face);
        let base_triangle = base.triangle(base_face);
        let normal = triangle.area_vector.try_normalize()?;
        if normal.dot(base_triangle.area_vector.try_normalize()?).abs() < PARALLEL_COSINE {
            return None;
        }
        let size = self.surface_area(face).sqrt();
        let min_width = FLUSH_FRACTION * size + ROUNDING * triangle.magnitudes.length();
        let [lowest, highest] = triangle.heights_over(&base_triangle, min_width)?;

        let magnitudes = triangle.magnitudes.max(base_triangle.magnitudes);
        let flush_distance = FLUSH_FRACTION * size + 2.0 * ROUNDING * magnitudes.dot(normal.abs());
        let gap = highest.max(-lowest);
        if gap > flush_distance.max(CLOSE_FRACTION * size) || base.rank(base_face) > self.rank(face)
        {
            return None;
        }
        // Mirroring turns a triangle's normal against the one that it has in its mesh.
        let handedness = self.transform.matrix3.determinant().signum();
        let side = if lowest <= flush_distance && highest >= -flush_distance {
            OverlapSide::Flush
        } else if handedness * highest > 0.0 {
            OverlapSide::Ahead
        } else {
            OverlapSide::Behind
        };
        Some(FaceOverlap {
            face,
            base: base.mesh.flat_surfaces().surface_of(base_face),
            side,
            gap: gap as f32,
            magnitude: magnitudes.length() as f32,
        })
    }
}

/// An axis-aligned box.
#[derive(Clone, Copy)]
struct SearchBox {
    centre: DVec3,
    half_size: DVec3,
}

impl SearchBox {
    fn of_points<const COUNT: usize>(points: [DVec3; COUNT]) -> Self {
        let [low, high] = super::bounding_box(points.into_iter());
        Self {
            centre: low.midpoint(high),
            half_size: (high - low) / 2.0,
        }
    }

    fn of_corners(corners: [Vec3; 2]) -> Self {
        Self::of_points(corners.map(|corner| corner.as_dvec3()))
    }

    fn padded(self, margin: f64) -> Self {
        Self {
            half_size: self.half_size + margin,
            ..self
        }
    }

    /// The box around this one after `transform`.
    fn transformed(self, transform: DAffine3) -> Self {
        Self {
            centre: transform.transform_point3(self.centre),
            half_size: transform.matrix3.abs() * self.half_size,
        }
    }

    fn corners(self) -> [Vec3; 2] {
        [self.centre - self.half_size, self.centre + self.half_size].map(|corner| corner.as_vec3())
    }
}

/// A face in the space in which overlaps are measured.
struct PlacedTriangle {
    corners: [DVec3; 3],
    /// The normal, times the area.
    area_vector: DVec3,
    /// Along each axis, the size of the terms that were added up to give the corners.
    magnitudes: DVec3,
}

impl PlacedTriangle {
    /// The least and the greatest height over `base`, along this triangle's normal, of the part of
    /// it that is over `base`. `None` if that part is narrower than `min_width`, as it is where two
    /// tiles only abut.
    fn heights_over(&self, base: &Self, min_width: f64) -> Option<[f64; 2]> {
        let base_normal = base.area_vector.try_normalize()?;
        let sides = [0, 1, 2].map(|side| {
            let start = base.corners[side];
            (
                start,
                base_normal.cross(base.corners[(side + 1) % 3] - start),
            )
        });
        // Most candidates only lie side by side.
        let excludes_all = |&(start, inward): &(DVec3, DVec3)| {
            self.corners
                .iter()
                .all(|&corner| inward.dot(corner - start) <= 0.0)
        };
        if sides.iter().any(excludes_all) {
            return None;
        }
        // Sutherland–Hodgman clipping against the prism over the base.
        let mut polygon = self.corners.to_vec();
        for (start, inward) in sides {
            polygon = clip_polygon(&polygon, |point: DVec3| inward.dot(point - start));
        }

        let &first = polygon.first()?;
        let mut doubled_area = DVec3::ZERO;
        let mut perimeter = 0.0;
        let mut heights = [f64::MAX, f64::MIN];
        let up = base_normal * base_normal.dot(self.area_vector).signum();
        for (index, &point) in polygon.iter().enumerate() {
            let next = polygon[(index + 1) % polygon.len()];
            doubled_area += (point - first).cross(next - first);
            perimeter += point.distance(next);
            let height = up.dot(point - base.corners[0]);
            heights = [heights[0].min(height), heights[1].max(height)];
        }
        // A strip's width is twice its area over its perimeter.
        let is_wide = doubled_area.length() > min_width * perimeter;
        // A sliver of a decal counts too, if most of it is over the base.
        let is_mostly_over = doubled_area.length() > self.area_vector.length();
        (is_wide || is_mostly_over).then_some(heights)
    }
}
