//! Sparse linear least squares, by conjugate gradients with a symmetric Gauss-Seidel
//! preconditioner.
//!
//! The unknowns are expected in the order of time, so that a sweep runs through the film.

/// The normal equations A·x = b of a least-squares problem. A is symmetric.
pub struct NormalEquations {
    diagonal: Vec<f64>,
    /// For each row of A, the entries to the right of the diagonal, as pairs of column and value.
    upper: Vec<Vec<(u32, f64)>>,
    /// b.
    rhs: Vec<f64>,
}

impl NormalEquations {
    /// Starts with the Tikhonov term regularization·|x|², whose weight must be positive.
    pub fn new(unknown_count: usize, regularization: f64) -> Self {
        Self {
            diagonal: vec![regularization; unknown_count],
            upper: vec![Vec::new(); unknown_count],
            rhs: vec![0.0; unknown_count],
        }
    }

    /// Adds weight·(Σ coefficient·x − target)² to the energy.
    ///
    /// `terms` holds pairs of an unknown and its coefficient. An unknown may occur more than once.
    pub fn add(&mut self, terms: &[(u32, f64)], target: f64, weight: f64) {
        for &(row, a) in terms {
            self.rhs[row as usize] += weight * a * target;
            for &(column, b) in terms {
                if column == row {
                    self.diagonal[row as usize] += weight * a * b;
                } else if column > row {
                    self.add_upper(row, column, weight * a * b);
                }
            }
        }
    }

    fn add_upper(&mut self, row: u32, column: u32, value: f64) {
        let entries = &mut self.upper[row as usize];
        match entries.iter_mut().find(|(known, _)| *known == column) {
            Some((_, entry)) => *entry += value,
            None => entries.push((column, value)),
        }
    }

    /// A·x.
    fn multiply(&self, x: &[f64]) -> Vec<f64> {
        let mut product: Vec<f64> = self.diagonal.iter().zip(x).map(|(a, x)| a * x).collect();
        for (row, entries) in self.upper.iter().enumerate() {
            for &(column, entry) in entries {
                product[row] += entry * x[column as usize];
                product[column as usize] += entry * x[row];
            }
        }
        product
    }

    /// Approximates A⁻¹·residual by one Gauss-Seidel sweep forwards and one backwards.
    fn precondition(&self, residual: &[f64]) -> Vec<f64> {
        let mut x = residual.to_vec();
        for (row, entries) in self.upper.iter().enumerate() {
            x[row] /= self.diagonal[row];
            for &(column, entry) in entries {
                x[column as usize] -= entry * x[row];
            }
        }
        for (row, entries) in self.upper.iter().enumerate().rev() {
            let solved_part: f64 = entries
                .iter()
                .map(|&(column, entry)| entry * x[column as usize])
                .sum();
            x[row] -= solved_part / self.diagonal[row];
        }
        x
    }

    /// Improves `x` by up to `iterations` steps of preconditioned conjugate gradients.
    ///
    /// It does not test for convergence, so its time is linear in the film's length. Each step
    /// carries a correction a few frames farther.
    pub fn conjugate_gradients(&self, x: &mut [f64], iterations: usize) {
        let mut residual: Vec<f64> = self
            .rhs
            .iter()
            .zip(self.multiply(x))
            .map(|(b, ax)| b - ax)
            .collect();
        let mut direction = self.precondition(&residual);
        let mut residual_norm = dot(&residual, &direction);
        for _ in 0..iterations {
            let a_direction = self.multiply(&direction);
            let alpha = residual_norm / dot(&direction, &a_direction);
            if !alpha.is_normal() {
                return;
            }
            for (x, step) in x.iter_mut().zip(&direction) {
                *x += alpha * step;
            }
            for (residual, step) in residual.iter_mut().zip(&a_direction) {
                *residual -= alpha * step;
            }
            let preconditioned = self.precondition(&residual);
            let next_norm = dot(&residual, &preconditioned);
            let beta = next_norm / residual_norm;
            residual_norm = next_norm;
            for (direction, preconditioned) in direction.iter_mut().zip(&preconditioned) {
                *direction = preconditioned + beta * *direction;
            }
        }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
