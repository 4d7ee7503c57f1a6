//! A large sparse least-squares problem, whose unknowns are in the order of time.

/// The normal equations A·x = b.
pub struct System {
    diagonal: Vec<f64>,
    /// For each unknown, the entries of A towards later ones.
    later: Vec<Vec<(u32, f64)>>,
    right: Vec<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl System {
    /// Each unknown is held to 0 by `anchor`, which must be positive.
    pub fn new(unknowns: usize, anchor: f64) -> Self {
        Self {
            diagonal: vec![anchor; unknowns],
            later: vec![Vec::new(); unknowns],
            right: vec![0.0; unknowns],
        }
    }

    /// Adds weight·(Σ coefficient·x − target)². An unknown may come more than once.
    pub fn add(&mut self, terms: &[(u32, f64)], target: f64, weight: f64) {
        for &(row, a) in terms {
            self.right[row as usize] += weight * a * target;
            for &(column, b) in terms.iter().filter(|(column, _)| *column >= row) {
                let entries = &mut self.later[row as usize];
                match entries.iter_mut().find(|(known, _)| *known == column) {
                    _ if column == row => self.diagonal[row as usize] += weight * a * b,
                    Some((_, entry)) => *entry += weight * a * b,
                    None => entries.push((column, weight * a * b)),
                }
            }
        }
    }

    fn times(&self, x: &[f64]) -> Vec<f64> {
        let mut product: Vec<f64> = self.diagonal.iter().zip(x).map(|(a, x)| a * x).collect();
        for (row, entries) in self.later.iter().enumerate() {
            for &(column, entry) in entries {
                product[row] += entry * x[column as usize];
                product[column as usize] += entry * x[row];
            }
        }
        product
    }

    /// One symmetric Gauss-Seidel step: through the film forwards, and then backwards.
    fn swept(&self, residual: &[f64]) -> Vec<f64> {
        let mut x = residual.to_vec();
        for (row, entries) in self.later.iter().enumerate() {
            x[row] /= self.diagonal[row];
            entries
                .iter()
                .for_each(|&(column, entry)| x[column as usize] -= entry * x[row]);
        }
        for (row, entries) in self.later.iter().enumerate().rev() {
            x[row] -= entries
                .iter()
                .map(|&(column, entry)| entry * x[column as usize])
                .sum::<f64>()
                / self.diagonal[row];
        }
        x
    }

    /// Conjugate gradients with that preconditioner. The number of steps is fixed, so the time is
    /// linear in the film's length. Each step carries a correction a few frames farther.
    pub fn improve(&self, x: &mut [f64], steps: usize) {
        let mut residual: Vec<f64> = self
            .right
            .iter()
            .zip(self.times(x))
            .map(|(b, ax)| b - ax)
            .collect();
        let mut direction = self.swept(&residual);
        let mut size = dot(&residual, &direction);
        for _ in 0..steps {
            let response = self.times(&direction);
            let length = size / dot(&direction, &response);
            if !length.is_normal() {
                return;
            }
            x.iter_mut()
                .zip(&direction)
                .for_each(|(x, step)| *x += length * step);
            residual
                .iter_mut()
                .zip(&response)
                .for_each(|(left, step)| *left -= length * step);
            let swept = self.swept(&residual);
            let before = std::mem::replace(&mut size, dot(&residual, &swept));
            direction
                .iter_mut()
                .zip(&swept)
                .for_each(|(step, swept)| *step = swept + size / before * *step);
        }
    }
}
