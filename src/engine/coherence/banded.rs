//! Symmetric positive definite systems with two bands beside the diagonal, solved in linear time.

/// Row i holds the entries (i, i), (i, i + 1) and (i, i + 2).
pub struct Pentadiagonal(Vec<[f64; 3]>);

/// L·D·Lᵀ. Row i holds D's entry, and L's entries (i + 1, i) and (i + 2, i).
pub struct Factors(Vec<[f64; 3]>);

impl Pentadiagonal {
    pub fn zero(size: usize) -> Self {
        Self(vec![[0.0; 3]; size])
    }

    /// Adds weight·c·cᵀ, where c holds up to three `coefficients` from index `first` on.
    pub fn add_square(&mut self, first: usize, coefficients: &[f64], weight: f64) {
        for (i, a) in coefficients.iter().enumerate() {
            for (band, b) in coefficients[i..].iter().enumerate() {
                self.0[first + i][band] += weight * a * b;
            }
        }
    }

    pub fn factorize(self) -> Factors {
        let mut rows = self.0;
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
        Factors(rows)
    }
}

impl Factors {
    pub fn solve(&self, mut values: Vec<f64>) -> Vec<f64> {
        let size = values.len();
        let bands = |i: usize| (1..3).filter(move |band| i + band < size);
        for i in 0..size {
            bands(i).for_each(|band| values[i + band] -= self.0[i][band] * values[i]);
        }
        for i in (0..size).rev() {
            values[i] = values[i] / self.0[i][0]
                - bands(i)
                    .map(|band| self.0[i][band] * values[i + band])
                    .sum::<f64>();
        }
        values
    }
}
