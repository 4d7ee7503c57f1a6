//! Occlusion culling with a hierarchical depth buffer (Greene, Kass and Miller, 1993), so that
//! hatching is neither laid nor shaded behind a wall.
//!
//! The buffer is sampled, so what shows only through a gap narrower than a texel may count as
//! hidden. The lines at the sides of such a gap leave no room for hatching anyway.

use std::f32::consts::PI;

use glam::{Affine3A, BVec3, UVec2, Vec2, Vec3, uvec2};

use crate::engine::camera::{Eye, ObjectView, Projected};
use crate::engine::lighting::Raster;
use crate::engine::scene::PosedMesh;

/// The side of a texel of the finest level, in points.
const TEXEL_PT: f32 = 4.0;
/// The greatest width in texels. A wider picture gets larger texels.
const MAX_WIDTH: f32 = 1024.0;
/// An object is only drawn if it has fewer faces than this for each square point of its radius on
/// screen. A finer one would cost more than it saves.
const MAX_FACE_DENSITY: f32 = 0.3;
/// A query reads a level in which its rectangle is at most about this many texels wide.
const QUERY_TEXELS: f32 = 5.0;
/// Marks float over their surface by less than this many times their padding.
const DEPTH_PADDINGS: f32 = 4.0;

/// The depth of the occluders in one view, at halving resolutions.
pub struct DepthPyramid {
    eye: Eye,
    view: ObjectView,
    /// Where the line of sight meets the picture.
    principal_point: Vec2,
    texels_per_point: Vec2,
    /// From the finest. Each texel holds the farthest of the four below it. It is empty in
    /// a view that is not culled.
    levels: Vec<Raster<()>>,
}

impl DepthPyramid {
    pub fn new(eye: &Eye, objects: &[PosedMesh]) -> Self {
        let texel = TEXEL_PT.max(eye.extent.x / MAX_WIDTH);
        let size = (eye.extent / texel).round().max(Vec2::ONE).as_uvec2();
        let mut levels = Vec::new();
        if eye.wide_projection.is_none() && may_hide_much(eye, objects) {
            let is_worth_drawing = |posed: &&PosedMesh| {
                let radius = eye.apparent_radius(posed.centre(), posed.radius());
                (posed.mesh.topology.corners.len() as f32) < MAX_FACE_DENSITY * radius * radius
            };
            let occluders: Vec<PosedMesh> =
                objects.iter().filter(is_worth_drawing).cloned().collect();
            levels.push(Raster::new(eye, size, &occluders, |_, _| ()));
        }
        while let Some(finer) = levels.last().filter(|finer| finer.size.max_element() > 1) {
            levels.push(halved(finer));
        }
        Self {
            eye: *eye,
            view: eye.object_view(Affine3A::IDENTITY),
            principal_point: eye
                .object_view(eye.scene_from_eye)
                .project(Vec3::NEG_Z)
                .screen,
            texels_per_point: size.as_vec2() / eye.extent,
            levels,
        }
    }

    /// Whether all marks in a box of the scene are hidden. Their ink strays by `padding` points.
    pub fn hides_box(&self, [low, high]: [Vec3; 2], padding: f32) -> bool {
        if self.levels.is_empty() {
            return false;
        }
        let mut rectangle = [Vec2::MAX, Vec2::MIN];
        let mut nearest = f32::MAX;
        for corner in 0..8 {
            let is_high = BVec3::from([1, 2, 4].map(|bit| corner & bit != 0));
            let at = self.view.project(Vec3::select(is_high, high, low));
            rectangle = [rectangle[0].min(at.screen), rectangle[1].max(at.screen)];
            nearest = nearest.min(at.depth);
        }
        self.hides_rectangle(rectangle, nearest, padding)
    }

    /// Whether all marks within `radius` of a point are hidden. The radius is a length in the scene.
    pub fn hides_sphere(&self, centre: Projected, radius: f32, padding: f32) -> bool {
        let nearest = centre.depth - radius;
        let nearest_point_size = self.eye.point_size(nearest);
        // Off the line of sight, the sphere's near side also moves outwards.
        let growth = centre.point_size / nearest_point_size - 1.0;
        let half_size =
            radius / nearest_point_size + growth * (centre.screen - self.principal_point).abs();
        let rectangle = [centre.screen - half_size, centre.screen + half_size];
        self.hides_rectangle(rectangle, nearest, padding)
    }

    /// Whether every texel in and around a rectangle is nearer than `depth`.
    fn hides_rectangle(&self, [low, high]: [Vec2; 2], depth: f32, padding: f32) -> bool {
        let padding = padding + TEXEL_PT;
        let depth = depth - DEPTH_PADDINGS * padding * self.eye.point_size(depth).abs();
        if self.levels.is_empty() || depth <= self.eye.near_depth() {
            return false;
        }
        let in_texels =
            |screen: Vec2| screen.clamp(Vec2::ZERO, self.eye.extent) * self.texels_per_point;
        let low = in_texels(low - padding);
        let high = in_texels(high + padding);
        let halvings = ((high - low).max_element() / QUERY_TEXELS) as u32;
        let index = (u32::BITS - halvings.leading_zeros()).min(self.levels.len() as u32 - 1);
        let level = &self.levels[index as usize];
        let [low, high] = [low, high].map(|texel| (texel.as_uvec2() >> index).min(level.size - 1));

        let buffer_depth = self.eye.buffer_depth(depth);
        (low.y..=high.y).all(|y| {
            let row = &level.pixels[(y * level.size.x) as usize..];
            let texels = &row[low.x as usize..=high.x as usize];
            texels.iter().all(|&(occluder, ())| occluder > buffer_depth)
        })
    }
}

/// Whether the objects' bounding spheres cover the page so many times that culling is likely to pay.
fn may_hide_much(eye: &Eye, objects: &[PosedMesh]) -> bool {
    const MIN_PAGES: f32 = 2.0;
    let area = |posed: &PosedMesh| PI * eye.apparent_radius(posed.centre(), posed.radius()).powi(2);
    objects.iter().map(area).sum::<f32>() > MIN_PAGES * eye.extent.element_product()
}

/// The next level of the pyramid. In reversed depth the farthest is the least.
fn halved(finer: &Raster<()>) -> Raster<()> {
    let size: UVec2 = (finer.size + 1) / 2;
    let farthest = |index: u32| {
        let first = 2 * uvec2(index % size.x, index / size.x);
        let below = [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE];
        let depths = below.map(|offset| finer.at((first + offset).as_vec2()).0);
        (depths.into_iter().fold(f32::MAX, f32::min), ())
    };
    Raster {
        size,
        pixels: (0..size.element_product()).map(farthest).collect(),
    }
}
