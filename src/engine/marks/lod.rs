//! Levels of detail for rows of hatching, which keep the tone the same at any spacing on screen.
//!
//! Rows form a binary hierarchy. As they part, new rows grow in halfway between them while the old
//! ones thin. A *relative spacing* is the distance between rows on screen over the wanted distance.
//! A row's *rank* is the spacing of the coarsest hatching that includes it, in spacings of the layout. The
//! rank is a power of two, and rows of a higher rank last longer as the object recedes.

use glam::FloatExt;

/// Rows thin out by at most this many halvings.
pub const MAX_HALVINGS: u32 = 7;
/// The relative spacing at which new rows start to grow in between others.
pub const GROWTH_START: f32 = 1.25;
/// The relative spacing at which the new rows are fully grown. Half of it, 0.8, is the smallest
/// factor on the width of a fully grown row.
const GROWTH_END: f32 = 1.6;

/// How far the rows between those at this relative spacing have grown in, from 0 to 1.
fn growth(spacing: f32) -> f32 {
    spacing.smoothstep(GROWTH_START, GROWTH_END)
}

/// Rounds down to a power of two by clearing the mantissa, which is much quicker than `log2` and
/// `exp2`.
fn power_of_two_below(positive: f32) -> f32 {
    f32::from_bits(positive.to_bits() & f32::INFINITY.to_bits())
}

/// The factor on the width of a row of `rank`, where the rows of rank 1 have this relative
/// spacing.
///
/// All ranks together lay down the same ink at any spacing.
pub fn row_weight(spacing: f32, rank: f32) -> f32 {
    let grown = growth(2.0 * rank * spacing);
    if grown == 0.0 {
        return 0.0;
    }
    let full_row_spacing = spacing / power_of_two_below(spacing * 2.0 / GROWTH_END);
    grown * full_row_spacing / (1.0 + growth(full_row_spacing))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ink_is_the_same_at_every_spacing_and_no_row_jumps() {
        let ranks = (-6..8).map(|power| 2f32.powi(power));
        for step in 0..4000 {
            let spacing = 0.1 * 1.001f32.powi(step);
            // One row in 2·rank has that rank, and the coarsest rank stands for all above it.
            let ink: f32 = ranks
                .clone()
                .map(|rank| row_weight(spacing, rank) / (2.0 * rank))
                .sum::<f32>()
                + row_weight(spacing, 128.0) / 256.0;
            assert!((ink / spacing - 1.0).abs() < 1e-3, "{ink} at {spacing}");
            for rank in ranks.clone() {
                let jump = row_weight(spacing * 1.001, rank) - row_weight(spacing, rank);
                assert!(jump.abs() < 0.01);
            }
        }
    }
}
