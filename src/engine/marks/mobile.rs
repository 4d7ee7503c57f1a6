//! Mobile hatching (Kalnins §5.3.3). A sketch stands for a light that turns with the eye, and goes round
//! a proxy cylinder to wherever the surface faces that light.

use std::f32::consts::TAU;

use glam::{Quat, Vec3, Vec4, Vec4Swizzles};

use super::laid::LaidLevel;
use super::rows::RowPoint;
use crate::engine::mesh::{Mesh, Site};

/// The surface's normal is sampled so many times around.
const SAMPLES: usize = 72;
/// It is smoothed over the sketch's own width, and at least this many radians.
const LEAST_SPREAD: f32 = 0.25;
/// A copy fades in between these values of the thesis's ℓ...
const CONFIDENCE: [f32; 2] = [0.5, 0.75];
/// ...and as its peak sharpens to this second derivative, since a new peak starts out level.
const SHARP_PEAK: f32 = 0.25;
/// The proxy's radius, around a mesh at rest.
const PROXY: f32 = 1.5;

/// A copy of a sketch.
#[derive(Clone, Copy)]
pub struct Placement {
    axis: Vec3,
    turn: Quat,
    pub weight: f32,
}

/// `axis` is the proxy's, of unit length.
pub fn placements(level: &LaidLevel, rest: &Mesh, axis: Vec3, eye: Vec4) -> Vec<Placement> {
    let places = || level.rows.points.iter().map(|point| point.position);
    let centre = places().sum::<Vec3>() / places().len() as f32;
    let azimuth = |from: Vec3, to: Vec3| {
        axis.dot(from.cross(to))
            .atan2(from.reject_from_normalized(axis).dot(to))
    };
    let spread = places()
        .map(|place| azimuth(centre, place).abs())
        .fold(LEAST_SPREAD, f32::max);
    let step = TAU / SAMPLES as f32;
    let turned = |samples: f32, weight: f32| Placement {
        axis,
        turn: Quat::from_axis_angle(axis, samples * step),
        weight,
    };
    let probe = RowPoint {
        position: centre,
        normal: Vec3::ZERO,
        across: Vec3::ZERO,
    };
    let ring: Vec<Vec3> = (0..SAMPLES)
        .map(|i| {
            turned(i as f32, 0.0)
                .moved(probe, rest)
                .map_or(Vec3::ZERO, |it| it.normal)
        })
        .collect();
    let smoothed = |i: usize| {
        let weight = |j: usize| {
            (-2.0 * (i.abs_diff(j).min(SAMPLES - i.abs_diff(j)) as f32 * step / spread).powi(2))
                .exp()
        };
        ring.iter()
            .enumerate()
            .map(|(j, normal)| normal * weight(j))
            .sum::<Vec3>()
            .normalize_or_zero()
    };
    let light = Quat::from_axis_angle(axis, azimuth(level.eye.xyz(), eye.xyz())) * smoothed(0);
    let lit: Vec<f32> = (0..SAMPLES).map(|i| light.dot(smoothed(i))).collect();
    let peak = |i: usize| {
        let [before, here, after] = [SAMPLES - 1, 0, 1].map(|by| lit[(i + by) % SAMPLES]);
        let bend = 2.0 * here - before - after;
        let weight = ((here - CONFIDENCE[0]) / (CONFIDENCE[1] - CONFIDENCE[0]))
            .min(bend / (step * step) / SHARP_PEAK)
            .min(1.0);
        (here > before && here >= after && weight > 0.0)
            .then(|| turned(i as f32 + (after - before) / bend / 2.0, weight))
    };
    (0..SAMPLES).filter_map(peak).collect()
}

impl Placement {
    /// The eye that would see the sketch where it was drawn as `eye` sees this copy.
    pub fn as_seen_unmoved(&self, eye: Vec4) -> Vec4 {
        (self.turn.inverse() * eye.xyz()).extend(eye.w)
    }

    /// Where a point of the sketch at rest lands on a pose, unless it falls past the surface.
    pub fn moved(&self, point: RowPoint, mesh: &Mesh) -> Option<RowPoint> {
        let outward = (self.turn * point.position)
            .reject_from_normalized(self.axis)
            .try_normalize()?;
        let start = point.position.project_onto_normalized(self.axis) + PROXY * outward;
        let (face, distance) = mesh
            .rest()
            .first_hit(start, -outward, 0.0)
            .filter(|&(_, distance)| distance < PROXY)?;
        let on_skin = mesh
            .rest()
            .locate(Site::Face(face), start - distance * outward);
        let normal = mesh.normal_at(on_skin).normalize_or_zero();
        let across = mesh.deformation_since(mesh.rest(), on_skin) * (self.turn * point.across);
        Some(RowPoint {
            position: mesh.position(on_skin),
            normal,
            across: across.reject_from_normalized(normal),
        })
    }
}
