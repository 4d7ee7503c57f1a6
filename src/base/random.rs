//! Stateless random numbers: each is a hash of a lasting identity, so it never flickers.
//!
//! The `seed` identifies a thing, such as a stroke. The `salt` picks one of its many numbers.

/// Hashes `seed` and `salt` together, with the increment and the finalizer of SplitMix64.
pub fn mix(seed: u64, salt: u64) -> u64 {
    const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;
    let mut x = seed.wrapping_add(salt.wrapping_add(1).wrapping_mul(GOLDEN_GAMMA));
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// A uniform random number in [0, 1).
pub fn unit(seed: u64, salt: u64) -> f32 {
    /// The number of bits that an `f32` holds exactly.
    const BITS: u32 = f32::MANTISSA_DIGITS;
    (mix(seed, salt) >> (u64::BITS - BITS)) as f32 / (1 << BITS) as f32
}

/// A uniform random number in [−1, 1).
pub fn signed(seed: u64, salt: u64) -> f32 {
    2.0 * unit(seed, salt) - 1.0
}

/// 2D value noise from 0 to 1, on a lattice of unit cells. It repeats along x after `period_x`.
pub fn value_noise(seed: u64, [x, y]: [f32; 2], period_x: u32) -> f32 {
    let lattice_value = |dx: i64, dy: i64| {
        let column = (x.floor() as i64 + dx).rem_euclid(period_x.into());
        let row = y.floor() as i64 + dy;
        unit(mix(seed, column as u64), row as u64)
    };
    let tx = x - x.floor();
    let ty = y - y.floor();
    let first_row = smoothstep_between(lattice_value(0, 0), lattice_value(1, 0), tx);
    let second_row = smoothstep_between(lattice_value(0, 1), lattice_value(1, 1), tx);
    smoothstep_between(first_row, second_row, ty)
}

/// Interpolates from `a` to `b` with the weight 3t² − 2t³.
fn smoothstep_between(a: f32, b: f32, t: f32) -> f32 {
    a + (b - a) * t * t * (3.0 - 2.0 * t)
}
