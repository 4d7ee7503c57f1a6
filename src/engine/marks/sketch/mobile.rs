//! Mobile hatching (Kalnins §5.3.3).
//!
//! A mobile sketch stands for a light that turns with the eye. It goes round a proxy cylinder, and
//! a copy shows wherever the surface faces that light.

use std::f32::consts::TAU;

use glam::{Quat, Vec3, Vec4, Vec4Swizzles};

use super::placed::SketchLevel;
use crate::engine::marks::stroke_set::StrokeVertex;
use crate::engine::mesh::{Mesh, MeshPrimitive};

/// The surface's normal is sampled this many times around the cylinder.
const SAMPLES: usize = 72;
const RADIANS_PER_SAMPLE: f32 = TAU / SAMPLES as f32;
/// The normals are smoothed over the sketch's own width, and at least this far.
const MIN_SMOOTHING_RADIANS: f32 = 0.25;
/// A copy fades in between these values of the thesis's ℓ, the cosine between normal and light.
const FADE_IN_START: f32 = 0.5;
const FADE_IN_END: f32 = 0.75;
/// A copy also fades in as its peak of ℓ sharpens to this second derivative, since a new peak
/// starts out level.
const SHARP_PEAK: f32 = 0.25;
/// The radius of the cylinder, in radii of the mesh at rest.
const PROXY_RADIUS: f32 = 1.5;

/// A copy of a sketch, turned about the cylinder's axis.
#[derive(Clone, Copy)]
pub struct MobileCopy {
    axis: Vec3,
    rotation: Quat,
    /// The factor on the width of the copy's strokes.
    pub weight: f32,
}

/// The copies of `level` that `eye` sees: one at each peak of ℓ. `axis` is the cylinder's, of unit
/// length.
pub fn copies(level: &SketchLevel, rest: &Mesh, axis: Vec3, eye: Vec4) -> Vec<MobileCopy> {
    let normals = smoothed_normals(level, rest, axis);
    // The sketch faced the light when it was drawn, and the light has since turned with the eye.
    let eye_turn = azimuth(axis, level.eye.xyz(), eye.xyz());
    let light = Quat::from_axis_angle(axis, eye_turn) * normals[0];
    let cosines = normals.map(|normal| light.dot(normal));

    let mut copies = Vec::new();
    for (i, &here) in cosines.iter().enumerate() {
        let before = cosines[(i + SAMPLES - 1) % SAMPLES];
        let after = cosines[(i + 1) % SAMPLES];
        let concavity = 2.0 * here - before - after;
        let by_height = (here - FADE_IN_START) / (FADE_IN_END - FADE_IN_START);
        let by_sharpness = concavity / (RADIANS_PER_SAMPLE * RADIANS_PER_SAMPLE) / SHARP_PEAK;
        let weight = by_height.min(by_sharpness).min(1.0);
        if here > before && here >= after && weight > 0.0 {
            // The top of the parabola through the three samples.
            let peak = i as f32 + (after - before) / concavity / 2.0;
            copies.push(MobileCopy::new(axis, peak, weight));
        }
    }
    copies
}

/// The signed angle about `axis` from one direction to another.
fn azimuth(axis: Vec3, from: Vec3, to: Vec3) -> f32 {
    let sine = axis.dot(from.cross(to));
    let cosine = from.reject_from_normalized(axis).dot(to);
    sine.atan2(cosine)
}

/// The surface's normals around the cylinder, from the sketch's centre on, after a Gaussian blur.
fn smoothed_normals(level: &SketchLevel, rest: &Mesh, axis: Vec3) -> [Vec3; SAMPLES] {
    let positions = level.set.vertices.iter().map(|vertex| vertex.position);
    let center = positions.clone().sum::<Vec3>() / positions.len() as f32;
    let half_width = positions
        .map(|position| azimuth(axis, center, position).abs())
        .fold(MIN_SMOOTHING_RADIANS, f32::max);

    let probe = StrokeVertex::without_direction(center, Vec3::ZERO);
    let normals: [Vec3; SAMPLES] = std::array::from_fn(|i| {
        let placed = MobileCopy::new(axis, i as f32, 0.0).place(probe, rest);
        placed.map_or(Vec3::ZERO, |vertex| vertex.normal)
    });
    std::array::from_fn(|i| {
        let weighted = |j: usize| {
            let samples_apart = i.abs_diff(j).min(SAMPLES - i.abs_diff(j));
            let distance = samples_apart as f32 * RADIANS_PER_SAMPLE / half_width;
            normals[j] * (-2.0 * distance.powi(2)).exp()
        };
        (0..SAMPLES).map(weighted).sum::<Vec3>().normalize_or_zero()
    })
}

impl MobileCopy {
    fn new(axis: Vec3, turn_in_samples: f32, weight: f32) -> Self {
        Self {
            axis,
            rotation: Quat::from_axis_angle(axis, turn_in_samples * RADIANS_PER_SAMPLE),
            weight,
        }
    }

    /// The eye that would see the original sketch as `eye` sees this copy.
    pub fn eye_for_original(&self, eye: Vec4) -> Vec4 {
        (self.rotation.inverse() * eye.xyz()).extend(eye.w)
    }

    /// Where a vertex of the sketch lands on the posed `mesh`, by a ray from the cylinder towards
    /// its axis. It is `None` if the ray misses.
    pub fn place(&self, vertex: StrokeVertex, mesh: &Mesh) -> Option<StrokeVertex> {
        let rest = mesh.rest();
        let turned = self.rotation * vertex.position;
        let outward = turned.reject_from_normalized(self.axis).try_normalize()?;
        let start = vertex.position.project_onto_normalized(self.axis) + PROXY_RADIUS * outward;
        let hit = rest.closest_hit(start, -outward, 0.0);
        let (face, distance) = hit.filter(|&(_, distance)| distance < PROXY_RADIUS)?;
        let on_surface = rest.locate(MeshPrimitive::Face(face), start - distance * outward);
        let normal = mesh.normal_at(on_surface).normalize_or_zero();
        let across = mesh.deformation_since(rest, on_surface) * (self.rotation * vertex.across);
        Some(StrokeVertex {
            position: mesh.position(on_surface),
            normal,
            across: across.reject_from_normalized(normal),
        })
    }
}
