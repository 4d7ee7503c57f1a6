//! The layers that describe the opaque surfaces: depth, normals, shadows and coverage.

use glam::{UVec2, Vec2, Vec3, uvec2, vec2};
use image::GrayImage;
use rayon::prelude::*;

use super::MatteRequest;
use crate::engine::drawing::Drawing;
use crate::engine::mesh::Face;
use crate::engine::scene::MeshMaterials;

/// The usual rotated grid of four samples, as offsets from a pixel's centre.
const SAMPLE_OFFSETS: [Vec2; 4] = [
    vec2(-0.125, -0.375),
    vec2(0.375, -0.125),
    vec2(-0.375, 0.125),
    vec2(0.125, 0.375),
];

/// The face that a pixel shows, with the index of its surface.
type FaceHit = Option<(u32, Face)>;

/// The surface at one pixel.
#[derive(Clone, Copy)]
pub struct PixelSurface {
    /// The distance along the line of sight, in the world's units.
    pub depth: f32,
    /// The unit normal in the world, on the side that is seen.
    pub normal: Vec3,
    /// The fraction of its brightness that cast shadows take.
    pub shadow: f32,
}

pub fn surface_samples(drawing: &Drawing, size: UVec2) -> Vec<Option<PixelSurface>> {
    let eye = &drawing.eye;
    let mut unshadowed = drawing.lighting.clone();
    for light in &mut unshadowed.separate_lights {
        light.shadow_map = None;
    }
    let sample = |(index, &(depth, hit)): (usize, &(f32, FaceHit))| {
        let (surface, face) = hit?;
        let pixel = uvec2(index as u32 % size.x, index as u32 / size.x);
        let position = eye.unproject((pixel.as_vec2() + 0.5) / size.as_vec2() * eye.extent, depth);
        let normal = drawing.seen_normal(&drawing.surfaces[surface as usize], face, position);
        let full_brightness = unshadowed.brightness(position, normal);
        let loss = full_brightness - drawing.lighting.brightness(position, normal);
        Some(PixelSurface {
            depth: eye.distance_ahead(position) * drawing.world.radius as f32,
            normal,
            shadow: (loss / full_brightness.max(f32::EPSILON)).clamp(0.0, 1.0),
        })
    };
    let raster = drawing.rasterize_faces(eye, size);
    raster.pixels.par_iter().enumerate().map(sample).collect()
}

pub fn depth_range(drawing: &Drawing) -> [f32; 2] {
    let centre = drawing.eye.distance_ahead(Vec3::ZERO);
    let mut nearest = centre - 1.0;
    if !drawing.eye.is_orthographic() {
        nearest = nearest.max(0.0);
    }
    [nearest, centre + 1.0].map(|depth| depth * drawing.world.radius as f32)
}

/// For each matte, how much of each pixel the surfaces of its objects cover.
pub fn coverages(drawing: &Drawing, size: UVec2, mattes: &[MatteRequest]) -> Vec<GrayImage> {
    const SAMPLE_WEIGHT: u8 = 64;
    if mattes.is_empty() {
        return Vec::new();
    }
    let eye = &drawing.eye;
    let mut coverages = vec![GrayImage::new(size.x, size.y); mattes.len()];
    for offset in SAMPLE_OFFSETS {
        let shifted = eye.magnified(eye.extent * (0.5 + offset / size.as_vec2()), 1.0);
        let opaque_faces = drawing.rasterize_faces(&shifted, size);
        for (matte, coverage) in mattes.iter().zip(&mut coverages) {
            let surfaces = drawing.surfaces.iter();
            let is_member: Vec<bool> = surfaces
                .map(|it| matte.objects.contains(&it.object))
                .collect();
            let with_glass = with_own_glass_opaque(drawing, &is_member)
                .map(|it| it.rasterize_faces(&shifted, size));
            let raster = with_glass.as_ref().unwrap_or(&opaque_faces);
            for (sum, (_, hit)) in coverage.iter_mut().zip(&raster.pixels) {
                if hit.is_some_and(|(surface, _)| is_member[surface as usize]) {
                    *sum = sum.saturating_add(SAMPLE_WEIGHT);
                }
            }
        }
    }
    coverages
}

/// The drawing with the members of a matte made opaque, so that their glass counts in it. `None` if
/// they have no glass.
fn with_own_glass_opaque(drawing: &Drawing, is_member: &[bool]) -> Option<Drawing> {
    let mut changed = None;
    for (index, surface) in drawing.surfaces.iter().enumerate() {
        if is_member[index] && !surface.posed.materials.are_all_opaque() {
            let changed: &mut Drawing = changed.get_or_insert_with(|| drawing.clone());
            changed.surfaces[index].posed.materials = MeshMaterials::default();
        }
    }
    changed
}
