//! Sets of intervals along a line.

use smallvec::{SmallVec, smallvec};

/// A span of a parameter, from its lower to its upper end.
pub type Interval = [f64; 2];

/// What is left between two removed spans is rounding error, if it is shorter than this.
const MIN_REMAINDER: f64 = 1e-9;

/// Disjoint spans in ascending order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Intervals(SmallVec<[Interval; 4]>);

impl Intervals {
    pub fn single(span: Interval) -> Self {
        Self(smallvec![span])
    }

    pub fn as_slice(&self) -> &[Interval] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Appends a span that starts no earlier than the last one ends. Intervals that touch become one.
    pub fn push(&mut self, [from, to]: Interval) {
        match self.0.last_mut() {
            Some([_, last_end]) if *last_end >= from => *last_end = to,
            _ => self.0.push([from, to]),
        }
    }

    pub fn remove(&mut self, [from, to]: Interval) {
        if from >= to {
            return;
        }
        let mut index = 0;
        while let Some(&[start, end]) = self.0.get(index)
            && start < to
        {
            if end <= from {
                index += 1;
                continue;
            }
            let keeps_before = from - start > MIN_REMAINDER;
            let keeps_after = end - to > MIN_REMAINDER;
            match (keeps_before, keeps_after) {
                (false, false) => {
                    self.0.remove(index);
                    continue;
                }
                (true, false) => self.0[index] = [start, from],
                (false, true) => self.0[index] = [to, end],
                (true, true) => {
                    self.0[index] = [start, from];
                    self.0.insert(index + 1, [to, end]);
                }
            }
            index += 1;
        }
    }

    /// The parts of `whole` that are not in this set.
    pub fn complement(&self, whole: Interval) -> Self {
        let mut rest = Self::single(whole);
        for &span in &self.0 {
            rest.remove(span);
        }
        rest
    }
}

/// The part of `span` on which a linear function is positive, given its values at the two ends.
pub fn where_positive([from, to]: Interval, [at_from, at_to]: [f64; 2]) -> Option<Interval> {
    let zero = || from + (to - from) * at_from / (at_from - at_to);
    match (at_from > 0.0, at_to > 0.0) {
        (true, true) => Some([from, to]),
        (true, false) => Some([from, zero()]),
        (false, true) => Some([zero(), to]),
        (false, false) => None,
    }
}

/// The common part of two spans, if it has any length.
pub fn overlap(a: Interval, b: Interval) -> Option<Interval> {
    let from = a[0].max(b[0]);
    let to = a[1].min(b[1]);
    (from < to).then_some([from, to])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removing_a_span_splits_trims_and_deletes() {
        let mut spans = Intervals::single([0.0, 10.0]);
        spans.remove([2.0, 3.0]);
        spans.remove([5.0, 6.0]);
        assert_eq!(spans.as_slice(), [[0.0, 2.0], [3.0, 5.0], [6.0, 10.0]]);
        spans.remove([1.0, 7.0]);
        assert_eq!(spans.as_slice(), [[0.0, 1.0], [7.0, 10.0]]);
        assert_eq!(spans.complement([0.0, 10.0]).as_slice(), [[1.0, 7.0]]);
    }
}
