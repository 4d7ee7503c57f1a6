//! Reads integers as sets of bits, such as the lane masks of SIMD comparisons.

/// The indices of the bits that are set, from the lowest.
pub fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}
