//! Procedural deformers: squash, twist, wave, bend and noise, in that order (after Barr, 1984).
//!
//! Each moves a point by its position and nothing else, so surfaces that meet stay together.
//! `deform.wgsl` does the same on the GPU.

use std::f32::consts::TAU;

use glam::{Affine3A, DAffine3, DMat3, DVec3, Quat, Vec3};

use crate::base::random;
use crate::engine::look::{self, Axis};

/// Noise is the sum of this many plane waves.
pub const NOISE_WAVES: usize = 9;
/// The least length of an object, a wave or a feature of noise.
const MIN_LENGTH: f64 = 1e-3;
/// The greatest amplitude of a wave or of noise.
const MAX_AMPLITUDE: f64 = 1e3;
const MAX_BEND_DEGREES: f64 = 3600.0;
/// A bend of less curvature than this is left out, since its radius would be all but infinite.
const MIN_CURVATURE: f32 = 1e-6;

/// The deformers of one object, at one moment.
///
/// They work in a frame whose Y is the object's axis, and in which the object starts at y = 0 and
/// has a radius of 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Deformer {
    pub frame_from_mesh: Affine3A,
    /// The object's length along Y.
    pub length: f32,
    /// The fraction of that length that is squashed away. The volume is preserved.
    pub squash: f32,
    /// The twist, in radians for each unit of y.
    pub twist: f32,
    /// The wave's amplitude, its radians for each unit of y, and its phase in radians.
    pub wave: [f32; 3],
    /// The curvature of the bent axis.
    pub curvature: f32,
    /// The unit direction in which the axis bends.
    pub bend_direction: Vec3,
    /// The wave vector, the phase and the displacement of each plane wave of the noise.
    pub noise: Vec<(Vec3, f32, Vec3)>,
}

impl Deformer {
    /// The deformers that `settings` ask for, or `None` if they change nothing. `extent` is the
    /// object's bounding box, in the space that `box_from_mesh` leads to.
    pub fn new(
        settings: &look::Object,
        extent: [DVec3; 2],
        box_from_mesh: DAffine3,
    ) -> Option<Self> {
        let [wave_height, wave_length, wave_phase] = settings.wave;
        let [bend_degrees, bend_azimuth] = settings.bend;
        let has_noise = settings.noise[0] != 0.0;
        let is_identity = settings.squash == 0.0
            && settings.twist == 0.0
            && wave_height == 0.0
            && bend_degrees == 0.0
            && !has_noise;

        let axis_to_y = match settings.axis {
            Axis::Y => DMat3::IDENTITY,
            Axis::X => DMat3::from_cols(DVec3::Y, DVec3::NEG_X, DVec3::Z),
            Axis::Z => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
        };
        let [low, high] = extent.map(|corner| axis_to_y * corner);
        let radius = low.distance(high) / 2.0;
        if is_identity || !radius.is_normal() {
            return None;
        }
        let base = low.midpoint(high).with_y(low.y);
        let length = ((high.y - low.y) / radius).max(MIN_LENGTH);
        let frame_from_box = DAffine3::from_mat3(axis_to_y / radius)
            * DAffine3::from_translation(-(axis_to_y.transpose() * base));

        let amplitude = wave_height.clamp(-MAX_AMPLITUDE, MAX_AMPLITUDE);
        let wavelength = wave_length.abs().max(MIN_LENGTH) * length;
        let bend_radians = bend_degrees
            .clamp(-MAX_BEND_DEGREES, MAX_BEND_DEGREES)
            .to_radians();
        Some(Self {
            frame_from_mesh: (frame_from_box * box_from_mesh).as_affine3a(),
            length: length as f32,
            squash: settings.squash,
            twist: settings.twist.to_radians() / length as f32,
            wave: [
                amplitude as f32,
                TAU / wavelength as f32,
                TAU * wave_phase.fract() as f32,
            ],
            curvature: (bend_radians / length) as f32,
            bend_direction: Quat::from_rotation_y((bend_azimuth % 360.0).to_radians() as f32)
                * Vec3::X,
            noise: if has_noise {
                noise_waves(settings.noise)
            } else {
                Vec::new()
            },
        })
    }

    /// The deformation as a function of a position in the mesh's space.
    pub fn as_function(&self) -> impl Fn(Vec3) -> Vec3 + Sync {
        let mesh_from_frame = self.frame_from_mesh.inverse();
        move |position| {
            let rest = self.frame_from_mesh.transform_point3(position);
            mesh_from_frame.transform_point3(self.apply_in_frame(rest))
        }
    }

    fn apply_in_frame(&self, rest: Vec3) -> Vec3 {
        // Sines are most of the cost, and most objects have only one deformer.
        let mut point = rest;
        if self.twist != 0.0 {
            point = Quat::from_rotation_y(self.twist * rest.y) * rest;
        }

        let axial_scale = 1.0 - self.squash;
        let radial_scale = axial_scale.sqrt().recip();
        point *= Vec3::new(radial_scale, axial_scale, radial_scale);

        let [amplitude, wave_number, phase] = self.wave;
        if amplitude != 0.0 {
            // The wave grows from nothing at the base, as on a flag.
            point.x += amplitude * rest.y / self.length * (wave_number * rest.y - phase).sin();
        }

        let noise: Vec3 = self
            .noise
            .iter()
            .map(|&(wave_vector, phase, displacement)| {
                displacement * (wave_vector.dot(rest) + phase).sin()
            })
            .sum();
        self.bend(point, self.curvature / axial_scale) + noise
    }

    /// Bends space so that the axis becomes a circular arc of the same length.
    fn bend(&self, point: Vec3, curvature: f32) -> Vec3 {
        if curvature.abs() < MIN_CURVATURE {
            return point;
        }
        let angle = curvature * point.y;
        let radius = curvature.recip() - point.dot(self.bend_direction);
        // 2 sin²(θ/2) is 1 − cos θ, without its loss of precision in a slight bend.
        let versine = 2.0 * (angle / 2.0).sin().powi(2);
        point.with_y(radius * angle.sin()) + radius * versine * self.bend_direction
    }
}

/// The plane waves for `noise(height, size, phase)`. Their directions are the same for all objects.
fn noise_waves([height, size, phase]: [f64; 3]) -> Vec<(Vec3, f32, Vec3)> {
    let amplitude = height.clamp(-MAX_AMPLITUDE, MAX_AMPLITUDE) as f32;
    let size = size.abs().max(MIN_LENGTH) as f32;
    let wave = |seed: u64| {
        // Each random number has its own salt, from 0 to 8.
        let random_direction = |salt: u64| {
            Vec3::from([0, 1, 2].map(|axis| random::signed(seed, salt + axis))).normalize()
        };
        let random_factor = |salt: u64| 0.6 + 0.8 * random::unit(seed, salt);
        let wave_vector = random_direction(0) * random_factor(6) * TAU / (2.0 * size);
        let displacement = random_direction(3) * amplitude / (NOISE_WAVES as f32).sqrt();
        let speed = random_factor(7);
        let turns = random::unit(seed, 8) + (phase * f64::from(speed)).fract() as f32;
        (wave_vector, TAU * turns, displacement)
    };
    (0..NOISE_WAVES as u64).map(wave).collect()
}
