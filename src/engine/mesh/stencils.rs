//! Stencils: sparse weighted sums that are chosen at rest and serve every pose.

use glam::Vec3;
use rayon::prelude::*;

const SUMS_PER_TASK: usize = 4096;

/// A list of weighted sums, such as of the coarse vertices that make each subdivided one. It is a
/// sparse matrix in compressed rows.
#[derive(Default)]
pub struct Stencils {
    /// The index of the input and the weight of every term, one sum after another.
    pub terms: Vec<(u32, f32)>,
    /// The index in `terms` where each sum ends.
    pub ends: Vec<u32>,
}

impl Stencils {
    /// Appends one sum.
    pub(super) fn push(&mut self, terms: impl IntoIterator<Item = (u32, f32)>) {
        self.terms.extend(terms);
        self.ends.push(self.terms.len() as u32);
    }

    /// Sorts terms into `sum_count` sums. `sum_of_term` says which sum each term belongs to.
    pub fn from_unsorted(
        sum_count: usize,
        sum_of_term: &[u32],
        unsorted: impl Iterator<Item = (u32, f32)>,
    ) -> Self {
        // A counting sort, in which each sum's start moves on to its end.
        let mut ends = vec![0; sum_count + 1];
        for &sum in sum_of_term {
            ends[sum as usize + 1] += 1;
        }
        for sum in 0..sum_count {
            ends[sum + 1] += ends[sum];
        }
        let mut terms = vec![(0, 0.0); sum_of_term.len()];
        for (&sum, term) in sum_of_term.iter().zip(unsorted) {
            terms[ends[sum as usize] as usize] = term;
            ends[sum as usize] += 1;
        }
        ends.pop();
        Self { terms, ends }
    }

    /// Evaluates every sum for these inputs.
    pub fn apply(&self, inputs: &[Vec3]) -> Vec<Vec3> {
        let evaluate = |(index, &end): (usize, &u32)| {
            let start = if index == 0 { 0 } else { self.ends[index - 1] };
            let terms = &self.terms[start as usize..end as usize];
            terms
                .iter()
                .map(|&(input, weight)| weight * inputs[input as usize])
                .sum::<Vec3>()
        };
        self.ends
            .par_iter()
            .enumerate()
            .with_min_len(SUMS_PER_TASK)
            .map(evaluate)
            .collect()
    }
}
