//! A banded Cholesky (LDLᵀ) solver for symmetric positive definite pentadiagonal systems.
//!
//! It takes linear time. It does not pivot, so the matrix must really be positive definite.

use smallvec::{SmallVec, smallvec};

/// A system of this many rows needs no allocation.
const INLINE_ROWS: usize = 4;

/// A right-hand side, or a solution.
pub type Column = SmallVec<[f64; INLINE_ROWS]>;

/// A symmetric matrix with two bands on each side of the diagonal.
pub struct Pentadiagonal {
    /// Row i holds the entries (i, i), (i, i + 1) and (i, i + 2).
    rows: SmallVec<[[f64; 3]; INLINE_ROWS]>,
}

/// The factorization L·D·Lᵀ of a [`Pentadiagonal`] matrix, where L has a unit diagonal.
pub struct LdlFactors {
    /// Row i holds D's entry i, and L's entries (i + 1, i) and (i + 2, i).
    rows: SmallVec<[[f64; 3]; INLINE_ROWS]>,
}

impl Pentadiagonal {
    pub fn zero(size: usize) -> Self {
        Self {
            rows: smallvec![[0.0; 3]; size],
        }
    }

    /// Adds weight·c·cᵀ, where c is zero except for up to three `coefficients` from index `first`
    /// on.
    #[inline]
    pub fn add_outer_product(&mut self, first: usize, coefficients: &[f64], weight: f64) {
        let rows = &mut self.rows[first..][..coefficients.len()];
        for (i, a) in coefficients.iter().enumerate() {
            for (band, b) in coefficients[i..].iter().enumerate() {
                rows[i][band] += weight * a * b;
            }
        }
    }

    pub fn factorize(self) -> LdlFactors {
        let mut rows = self.rows;
        for i in 0..rows.len() {
            let [pivot, near, far] = rows[i];
            rows[i] = [pivot, near / pivot, far / pivot];
            if let Some(next) = rows.get_mut(i + 1) {
                next[0] -= near * near / pivot;
                next[1] -= near * far / pivot;
            }
            if let Some(after_next) = rows.get_mut(i + 2) {
                after_next[0] -= far * far / pivot;
            }
        }
        LdlFactors { rows }
    }
}

impl LdlFactors {
    /// Solves A·x = b in place: `values` comes in as b and is returned as x.
    pub fn solve(&self, mut values: Column) -> Column {
        let size = values.len();
        let bands = |i: usize| (1..3).filter(move |band| i + band < size);
        // Forward substitution with L.
        for i in 0..size {
            for band in bands(i) {
                values[i + band] -= self.rows[i][band] * values[i];
            }
        }
        // Division by D, and back substitution with Lᵀ.
        for i in (0..size).rev() {
            let row = &self.rows[i];
            let solved_part: f64 = bands(i).map(|band| row[band] * values[i + band]).sum();
            values[i] = values[i] / row[0] - solved_part;
        }
        values
    }
}
