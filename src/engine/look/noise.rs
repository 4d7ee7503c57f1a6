//! Gradient noise in space (after Perlin, 2002), and its fractal sum.

use glam::{DVec3, FloatExt};

/// The directions to the middles of a cube's edges. Four come twice, so that four bits can pick one.
const GRADIENTS: [[f64; 3]; 16] = [
    [1.0, 1.0, 0.0],
    [-1.0, 1.0, 0.0],
    [1.0, -1.0, 0.0],
    [-1.0, -1.0, 0.0],
    [1.0, 0.0, 1.0],
    [-1.0, 0.0, 1.0],
    [1.0, 0.0, -1.0],
    [-1.0, 0.0, -1.0],
    [0.0, 1.0, 1.0],
    [0.0, -1.0, 1.0],
    [0.0, 1.0, -1.0],
    [0.0, -1.0, -1.0],
    [1.0, 1.0, 0.0],
    [-1.0, 1.0, 0.0],
    [0.0, -1.0, 1.0],
    [0.0, -1.0, -1.0],
];
/// Odd numbers that spread each axis of the lattice over the bits of a hash.
const AXIS_FACTORS: [u32; 3] = [0x8da6_b343, 0xd816_3841, 0xcb1a_b31f];
const MIXING_FACTOR: u32 = 0x2c1b_3c6d;
/// Noise is 0 on its lattice. This shift keeps whole numbers, which people often pass, off it.
const LATTICE_SHIFT: DVec3 = DVec3::new(0.37, 0.61, 0.0);
const MAX_OCTAVES: f64 = 8.0;
pub const DEFAULT_OCTAVES: f64 = 4.0;

/// The lattice cell along one axis.
struct AxisCell {
    /// The hashes of its two sides.
    hashes: [u32; 2],
    /// The position within it, from 0 to 1.
    fraction: f64,
}

impl AxisCell {
    #[inline]
    fn new(coordinate: f64, axis: usize) -> Self {
        // A cast is much quicker than `floor` on processors that have no instruction for that.
        let truncated = coordinate as i64;
        let index = truncated.wrapping_sub(i64::from(truncated as f64 > coordinate));
        let hash = (index as u32).wrapping_mul(AXIS_FACTORS[axis]);
        Self {
            hashes: [hash, hash.wrapping_add(AXIS_FACTORS[axis])],
            fraction: coordinate - index as f64,
        }
    }

    /// Blends the values at the two sides by 6t⁵ − 15t⁴ + 10t³, which keeps the curvature continuous.
    #[inline]
    fn blend(&self, at_side: impl Fn(u32, f64) -> f64) -> f64 {
        let t = self.fraction;
        let weight = t * t * t * (t * (6.0 * t - 15.0) + 10.0);
        at_side(self.hashes[0], t).lerp(at_side(self.hashes[1], t - 1.0), weight)
    }
}

/// Smooth noise from −1 to 1, with about one bump in each unit of length.
pub fn gradient_noise(position: DVec3) -> f64 {
    let shifted = position + LATTICE_SHIFT;
    let [x, y, z] = [0, 1, 2].map(|axis| AxisCell::new(shifted[axis], axis));
    let in_plane = |z_hash: u32, dz: f64| {
        y.blend(|y_hash, dy| {
            x.blend(|x_hash, dx| {
                let hash = x_hash ^ y_hash ^ z_hash;
                let hash = (hash ^ hash >> 15).wrapping_mul(MIXING_FACTOR);
                DVec3::from(GRADIENTS[(hash >> 28) as usize]).dot(DVec3::new(dx, dy, dz))
            })
        })
    };
    // Noise in two dimensions needs only one plane of the lattice.
    let value = if z.fraction == 0.0 {
        in_plane(z.hashes[0], 0.0)
    } else {
        z.blend(in_plane)
    };
    value.clamp(-1.0, 1.0)
}

/// Fractal noise from −1 to 1: each octave is twice as fine as the last, and half as strong. A
/// fraction of an octave fades it in.
pub fn fractal_noise(mut position: DVec3, octaves: f64) -> f64 {
    let mut remaining = octaves.clamp(1.0, MAX_OCTAVES);
    let mut amplitude = 1.0;
    let mut sum = 0.0;
    let mut total_amplitude = 0.0;
    while remaining > 0.0 {
        let weight = amplitude * remaining.min(1.0);
        sum += weight * gradient_noise(position);
        total_amplitude += weight;
        // Turning each octave keeps the lattices from lining up.
        let DVec3 { x, y, z } = position;
        position = DVec3::new(1.6 * x - 1.2 * y, 1.2 * x + 1.6 * y, 2.0 * z);
        amplitude /= 2.0;
        remaining -= 1.0;
    }
    sum / total_amplitude
}
