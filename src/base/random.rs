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

/// Smooth noise from 0 to 1, with features one unit wide. Along x it repeats after `cells`.
pub fn smooth(seed: u64, [x, y]: [f32; 2], cells: u32) -> f32 {
    let corner = |dx: i64, dy: i64| {
        unit(
            mix(
                seed,
                (x.floor() as i64 + dx).rem_euclid(cells.into()) as u64,
            ),
            (y.floor() as i64 + dy) as u64,
        )
    };
    let between = |a: f32, b: f32, place: f32| {
        let share = place - place.floor();
        a + (b - a) * share * share * (3.0 - 2.0 * share)
    };
    between(
        between(corner(0, 0), corner(1, 0), x),
        between(corner(0, 1), corner(1, 1), x),
        y,
    )
}
