//! Chooses between two ways to do a job, by timing both on the live picture.

use std::time::Duration;

/// Each way has this many frames. The fastest counts, since the first compiles pipelines and fills buffers.
const TRIAL_FRAMES: usize = 4;
/// Both are timed again once any measure of the load has grown or shrunk by this factor.
const GREAT_CHANGE: f64 = 1.6;
/// Fewer pixels or triangles than this cost next to nothing.
const SLIGHT: usize = 20_000;

#[derive(Default)]
pub struct AdapterChooser {
    load: Vec<usize>,
    /// Those of the first way, and then those of the second.
    times: Vec<Duration>,
}

impl AdapterChooser {
    /// Whether the next frame should go the second way. `load` has counts, such as of pixels or triangles.
    pub fn takes_second(&mut self, load: &[usize]) -> bool {
        let is_alike = |(&old, &new): (&usize, &usize)| {
            (old.max(new) + SLIGHT) as f64 <= GREAT_CHANGE * (old.min(new) + SLIGHT) as f64
        };
        if self.load.is_empty() || !self.load.iter().zip(load).all(is_alike) {
            *self = Self {
                load: load.into(),
                times: Vec::new(),
            };
        }
        self.verdict()
            .map_or(self.times.len() >= TRIAL_FRAMES, |[first, second]| {
                second < first
            })
    }

    /// The time of a frame by each way, once both are known.
    pub fn verdict(&self) -> Option<[Duration; 2]> {
        let (first, second) = self
            .times
            .split_at_checked(TRIAL_FRAMES)
            .filter(|(_, second)| second.len() >= TRIAL_FRAMES)?;
        Some([*first.iter().min()?, *second.iter().min()?])
    }

    pub fn note(&mut self, time: Duration) {
        self.times.push(time);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cheaper_method_wins_and_a_much_heavier_scene_is_timed_anew() {
        let mut chooser = AdapterChooser::default();
        let mut play = |load: [usize; 2], [pixel, vertex]: [u64; 2]| {
            let frame = |number: u64| {
                let bends = chooser.takes_second(&load);
                if chooser.verdict().is_none() {
                    let compiling = if number.is_multiple_of(4) { 500 } else { 0 };
                    chooser.note(Duration::from_millis(
                        compiling + if bends { vertex } else { pixel },
                    ));
                }
                if bends { 'v' } else { 'p' }
            };
            (0..10).map(frame).collect::<String>()
        };
        assert_eq!(play([500_000, 1000], [9, 5]), "ppppvvvvvv");
        assert_eq!(play([500_000, 9000], [5, 9]), "vvvvvvvvvv");
        assert_eq!(play([500_000, 900_000], [20, 90]), "ppppvvvvpp");
    }
}
