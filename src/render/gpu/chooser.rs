//! Chooses between two methods of doing a job, by timing both on live frames.

use std::time::Duration;

/// The number of frames for which each method is timed.
///
/// The fastest frame counts, because the first one compiles pipelines and fills buffers.
const TRIAL_FRAMES: usize = 4;
/// Both methods are timed again once any count in the workload has changed by this factor.
const RETIME_FACTOR: f64 = 1.6;
/// Added to each count before comparing, because fewer pixels or triangles cost next to nothing.
const NEGLIGIBLE_COUNT: usize = 20_000;

/// Tries the first method for a few frames, then the second, and then keeps the faster one.
#[derive(Default)]
pub struct MethodChooser {
    /// The workload at the start of the trial.
    workload: Vec<usize>,
    /// The frame times of the first method, followed by those of the second.
    times: Vec<Duration>,
}

impl MethodChooser {
    /// Whether the next frame should use the second method.
    ///
    /// `workload` holds counts, such as of pixels or triangles. A large change starts a new trial.
    pub fn prefers_second(&mut self, workload: &[usize]) -> bool {
        let mut counts = self.workload.iter().zip(workload);
        let is_similar = counts.all(|(&old, &new)| are_similar(old, new));
        if self.workload.is_empty() || !is_similar {
            self.workload = workload.into();
            self.times.clear();
        }
        match self.best_times() {
            Some([first, second]) => second < first,
            None => self.times.len() >= TRIAL_FRAMES,
        }
    }

    /// The best frame time of each method, or `None` during the trial.
    pub fn best_times(&self) -> Option<[Duration; 2]> {
        if self.times.len() < 2 * TRIAL_FRAMES {
            return None;
        }
        let (first, second) = self.times.split_at(TRIAL_FRAMES);
        Some([*first.iter().min()?, *second.iter().min()?])
    }

    /// Records the time of a frame of the trial.
    pub fn record_time(&mut self, time: Duration) {
        self.times.push(time);
    }
}

fn are_similar(a: usize, b: usize) -> bool {
    let larger = (a.max(b) + NEGLIGIBLE_COUNT) as f64;
    let smaller = (a.min(b) + NEGLIGIBLE_COUNT) as f64;
    larger <= RETIME_FACTOR * smaller
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cheaper_method_wins_and_a_much_heavier_scene_is_timed_anew() {
        let mut chooser = MethodChooser::default();
        let mut play = |load: [usize; 2], [pixel, vertex]: [u64; 2]| {
            let frame = |number: u64| {
                let uses_vertex = chooser.prefers_second(&load);
                if chooser.best_times().is_none() {
                    let compiling = if number.is_multiple_of(4) { 500 } else { 0 };
                    chooser.record_time(Duration::from_millis(
                        compiling + if uses_vertex { vertex } else { pixel },
                    ));
                }
                if uses_vertex { 'v' } else { 'p' }
            };
            (0..10).map(frame).collect::<String>()
        };
        assert_eq!(play([500_000, 1000], [9, 5]), "ppppvvvvvv");
        assert_eq!(play([500_000, 9000], [5, 9]), "vvvvvvvvvv");
        assert_eq!(play([500_000, 900_000], [20, 90]), "ppppvvvvpp");
    }
}
