//! A banded Cholesky (LDLᵀ) solver for symmetric positive definite pentadiagonal systems.
//!
//! It takes linear time. It does not pivot, so the matrix must really be positive definite.

/// A symmetric matrix with two bands on each side of the diagonal.
pub struct Pentadiagonal {
    /// Row i holds the entries (i, i), (i, i + 1) and (i, i + 2).
    rows: Vec<[f64; 3]>,
}

/// The factorization L·D·Lᵀ of a [`Pentadiagonal`] matrix, where L has a unit diagonal.
pub struct LdlFactors {
    /// Row i holds D's entry i, and L's entries (i + 1, i) and (i + 2, i).
    rows: Vec<[f64; 3]>,
}

impl Pentadiagonal {
    pub fn zero(size: usize) -> Self {
        Self {
            rows: vec![[0.0; 3]; size],
        }
    }

    /// Adds weight·c·cᵀ, where c is zero except for up to three `coefficients` from index `first`
    /// on.
    pub fn add_outer_product(&mut self, first: usize, coefficients: &[f64], weight: f64) {
        for (i, a) in coefficients.iter().enumerate() {
            for (band, b) in coefficients[i..].iter().enumerate() {
                self.rows[first + i][band] += weight * a * b;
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
    pub fn solve(&self, mut values: Vec<f64>) -> Vec<f64> {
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
