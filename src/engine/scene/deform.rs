//! Deformers: squash, twist, wave, bend and noise, in that order (after Barr, 1984).
//!
//! Each moves a point by where it is and nothing else, so surfaces that meet stay together.

use std::f32::consts::TAU;

use glam::{Affine3A, DAffine3, DMat3, DVec3, Quat, Vec3};

use crate::base::random;
use crate::engine::look::{self, Axis};

/// Noise is the sum of this many plane waves.
pub const NOISE_WAVES: usize = 9;
/// A length or size is at least this, and a height at most that.
const SHORTEST: f64 = 1e-3;
const HIGHEST: f64 = 1e3;

/// It works in a frame whose Y is the axis, in which the object starts at y = 0 and has radius 1.
/// `shaping.wgsl` does the same.
#[derive(Clone, Debug, PartialEq)]
pub struct Deformer {
    pub frame_from_mesh: Affine3A,
    pub length: f32,
    pub squash: f32,
    /// In radians for each unit of y.
    pub twist: f32,
    /// Its height, its radians for each unit of y, and its phase in radians.
    pub wave: [f32; 3],
    pub curvature: f32,
    pub towards: Vec3,
    /// The wave vector, the phase and the displacement of each.
    pub noise: Vec<(Vec3, f32, Vec3)>,
}

impl Deformer {
    /// `extent` is the object's box in the space that `from_mesh` leads to. `None` if it changes nothing.
    pub fn new(settings: &look::Object, extent: [DVec3; 2], from_mesh: DAffine3) -> Option<Self> {
        let look::Object {
            squash,
            twist,
            wave,
            bend,
            noise,
            ..
        } = *settings;
        let turn = match settings.axis {
            Axis::Y => DMat3::IDENTITY,
            Axis::X => DMat3::from_cols(DVec3::Y, DVec3::NEG_X, DVec3::Z),
            Axis::Z => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
        };
        let [low, high] = extent.map(|corner| turn * corner);
        let (base, radius) = (low.midpoint(high).with_y(low.y), low.distance(high) / 2.0);
        let length = ((high.y - low.y) / radius).max(SHORTEST);
        let into_frame = DAffine3::from_mat3(turn / radius)
            * DAffine3::from_translation(-(turn.transpose() * base));
        let is_idle =
            squash == 0.0 && twist == 0.0 && wave[0] == 0.0 && bend[0] == 0.0 && noise[0] == 0.0;
        let [height, wavelength] = [
            wave[0].clamp(-HIGHEST, HIGHEST),
            wave[1].abs().max(SHORTEST) * length,
        ];
        (!is_idle && radius.is_normal()).then(|| Self {
            frame_from_mesh: (into_frame * from_mesh).as_affine3a(),
            length: length as f32,
            twist: twist.to_radians() / length as f32,
            wave: [
                height as f32,
                TAU / wavelength as f32,
                TAU * wave[2].fract() as f32,
            ],
            curvature: (bend[0].clamp(-3600.0, 3600.0).to_radians() / length) as f32,
            towards: Quat::from_rotation_y((bend[1] % 360.0).to_radians() as f32) * Vec3::X,
            noise: if noise[0] == 0.0 {
                Vec::new()
            } else {
                noise_waves(noise)
            },
            squash,
        })
    }

    /// What it does to a position of the mesh.
    pub fn as_function(&self) -> impl Fn(Vec3) -> Vec3 + Sync {
        let mesh_from_frame = self.frame_from_mesh.inverse();
        move |position| {
            mesh_from_frame
                .transform_point3(self.in_frame(self.frame_from_mesh.transform_point3(position)))
        }
    }

    fn in_frame(&self, rest: Vec3) -> Vec3 {
        let (shortening, girth) = (1.0 - self.squash, (1.0 - self.squash).sqrt().recip());
        // Sines are most of the cost, and most objects have only one deformer.
        let twisted = if self.twist == 0.0 {
            rest
        } else {
            Quat::from_rotation_y(self.twist * rest.y) * rest
        };
        let (mut point, [height, rate, phase]) =
            (twisted * Vec3::new(girth, shortening, girth), self.wave);
        if height != 0.0 {
            // The wave grows from nothing at the base, as on a flag.
            point.x += height * rest.y / self.length * (rate * rest.y - phase).sin();
        }
        let lumps = self
            .noise
            .iter()
            .map(|&(wave, phase, shift)| shift * (wave.dot(rest) + phase).sin());
        self.bent(point, self.curvature / shortening) + lumps.sum::<Vec3>()
    }

    /// The axis becomes an arc of the same length.
    fn bent(&self, point: Vec3, curvature: f32) -> Vec3 {
        if curvature.abs() < 1e-6 {
            return point;
        }
        let (across, angle) = (point.dot(self.towards), curvature * point.y);
        // 2 sin²(θ/2) is 1 − cos θ, without its loss of precision in a slight bend.
        let (sine, versine) = (angle.sin(), 2.0 * (angle / 2.0).sin().powi(2));
        let arm = curvature.recip() - across;
        point.with_y(arm * sine) + arm * versine * self.towards
    }
}

fn noise_waves([height, size, phase]: [f64; 3]) -> Vec<(Vec3, f32, Vec3)> {
    let (height, size) = (
        height.clamp(-HIGHEST, HIGHEST) as f32,
        size.abs().max(SHORTEST) as f32,
    );
    let wave = |seed: u64| {
        let direction = |salt: u64| {
            Vec3::from([0, 1, 2].map(|axis| random::signed(seed, salt + axis))).normalize()
        };
        let [fineness, rate] = [6, 7].map(|salt| 0.6 + 0.8 * random::unit(seed, salt));
        let phase = random::unit(seed, 8) + (phase * f64::from(rate)).fract() as f32;
        (
            direction(0) * fineness * TAU / (2.0 * size),
            TAU * phase,
            direction(3) * height / (NOISE_WAVES as f32).sqrt(),
        )
    };
    (0..NOISE_WAVES as u64).map(wave).collect()
}
