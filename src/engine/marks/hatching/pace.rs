//! Limits how much hatching one live frame lays, so that a cut or a zoom does not stall the picture.
//!
//! Rows that must wait are stood in for by fewer and wider ones, which hold the tone. The next
//! frames lay the rest. Work is counted in steps that each take about as long as following a row
//! across one face.

use std::sync::atomic::{AtomicUsize, Ordering};

/// A frame may do this much work on each thread for each stroke vertex in view, so that laying adds
/// about the same fraction to the time of any frame.
const WORK_PER_VERTEX: f32 = 0.1;
/// The least and the most work on each thread. The most takes about 10 ms.
const MIN_WORK: f32 = 8_000.0;
const MAX_WORK: f32 = 25_000.0;
/// Rows fall short by one more doubling as each of these fractions of the allowance is spent. The
/// first doubling is hardly missed, since it is laid for the worst slope that a surface could have.
const SHORTFALL_FRACTIONS: [f32; 4] = [0.4, 1.0, 1.5, 2.0];

/// When the strokes that a view lacks are laid.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// All in this frame, so that the picture does not depend on the frames before it.
    AtOnce,
    /// Over as many frames as it takes to stall none.
    Gradual,
}

/// The work that one view may spend on laying rows. All threads draw on it.
pub struct WorkAllowance {
    limit: f32,
    spent: AtomicUsize,
}

impl WorkAllowance {
    pub fn unlimited() -> Self {
        Self {
            limit: f32::INFINITY,
            spent: AtomicUsize::new(0),
        }
    }

    /// The allowance of a live view that shows about this many stroke vertices.
    pub fn for_vertices(count: f32) -> Self {
        let per_thread = (WORK_PER_VERTEX * count).clamp(MIN_WORK, MAX_WORK);
        Self {
            limit: per_thread * rayon::current_num_threads() as f32,
            ..Self::unlimited()
        }
    }

    pub fn spend(&self, work: usize) {
        self.spent.fetch_add(work, Ordering::Relaxed);
    }

    /// By how many doublings rows should now fall short of what the view needs.
    pub fn shortfall(&self) -> i8 {
        let fraction = self.spent.load(Ordering::Relaxed) as f32 / self.limit;
        SHORTFALL_FRACTIONS.partition_point(|&start| start <= fraction) as i8
    }
}
