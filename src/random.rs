//! Randomness as a pure function of a lasting identity, so that it never flickers.

/// Mixes `salt` into `seed`, with the finalizer of SplitMix64.
pub fn mix(seed: u64, salt: u64) -> u64 {
    let mut x = seed.wrapping_add(salt.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// A number from 0 up to 1.
pub fn unit(seed: u64, salt: u64) -> f32 {
    (mix(seed, salt) >> 40) as f32 / (1 << 24) as f32
}

/// A number from −1 up to 1.
pub fn signed(seed: u64, salt: u64) -> f32 {
    2.0 * unit(seed, salt) - 1.0
}
