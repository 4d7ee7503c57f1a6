//! Chooses between the pixel and the vertex method by timing both on the live picture.

use std::time::Duration;

/// Each method draws this many frames. The fastest counts, since the first compiles its pipelines.
const TRIAL_FRAMES: usize = 4;
/// Both are timed again once the pixels or the geometry have grown or shrunk by this factor.
const GREAT_CHANGE: f64 = 1.6;

/// The pixels of a picture, and its triangles and stroke points.
pub type Load = [usize; 2];

#[derive(Default)]
pub struct Chooser {
    load: Load,
    /// Those of the pixel method, and then those of the vertex method.
    times: Vec<Duration>,
}

impl Chooser {
    /// Whether the next frame should use the vertex method.
    pub fn bends(&mut self, load: Load) -> bool {
        /// Less than this costs next to nothing.
        const SLIGHT: usize = 20_000;
        let ratio = |part: usize| (load[part] + SLIGHT) as f64 / (self.load[part] + SLIGHT) as f64;
        if (0..2).any(|part| ratio(part).max(ratio(part).recip()) > GREAT_CHANGE) {
            *self = Self { load, times: Vec::new() };
        }
        self.verdict().map_or(self.times.len() >= TRIAL_FRAMES, |[pixel, vertex]| vertex < pixel)
    }

    /// The time of a frame by the pixel method, and by the vertex method, once both are known.
    pub fn verdict(&self) -> Option<[Duration; 2]> {
        let (pixel, vertex) =
            self.times.split_at_checked(TRIAL_FRAMES).filter(|(_, vertex)| vertex.len() >= TRIAL_FRAMES)?;
        Some([*pixel.iter().min()?, *vertex.iter().min()?])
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
        let mut chooser = Chooser::default();
        let mut play = |load, [pixel, vertex]: [u64; 2]| {
            let frame = |number: u64| {
                let bends = chooser.bends(load);
                if chooser.verdict().is_none() {
                    let compiling = if number.is_multiple_of(4) { 500 } else { 0 };
                    chooser.note(Duration::from_millis(compiling + if bends { vertex } else { pixel }));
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
