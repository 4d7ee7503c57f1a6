//! Trades resolution and detail for frame rate, and trades back when it can.

use std::time::Duration;

use crate::engine::pipeline::COARSENESSES;

/// The verdict is on the median frame of so many seconds, and at least so many frames.
const WATCH: Duration = Duration::from_millis(600);
const FEWEST_FRAMES: usize = 4;
/// One level finer costs up to this many times as much.
const STEP_COST: f32 = 2.0;
/// It goes finer after this many good verdicts. Each time that proves wrong it waits twice as long, up to the second.
const CALM: [u32; 2] = [3, 96];
/// If the coarsest level leaves this share of the time, the load lies elsewhere, and it is not worth a blurred picture.
const FUTILE: f32 = 0.85;

/// A frame is late if it comes this many times the pace after the last.
const LATE: f32 = 1.25;

/// What one frame cost.
pub struct FrameLoad {
    /// The time since the frame before, and what that is when frames keep up.
    pub interval: Duration,
    pub pace: Duration,
    /// The time that the thread that draws worked, without its waits.
    pub cpu: Duration,
    /// The time that the GPU worked, if the GPU can tell.
    pub gpu: Option<Duration>,
}

impl FrameLoad {
    /// The work of the busier processor. The two work side by side, so that one sets the rate.
    fn work(&self) -> Duration {
        match self.gpu {
            Some(gpu) => self.cpu.max(gpu),
            // A late frame has waited for the GPU, if not for the CPU.
            None if self.interval > self.pace.mul_f32(LATE) => self.interval,
            None => self.cpu,
        }
    }
}

pub struct AdaptiveQuality {
    /// The longest that a frame should take. With none it never acts.
    budget: Option<Duration>,
    pub coarseness: usize,
    /// The interval and the work of each frame since the last verdict.
    frames: Vec<[Duration; 2]>,
    finest_interval: Duration,
    calm: u32,
    patience: u32,
    has_just_refined: bool,
    is_futile: bool,
}

impl AdaptiveQuality {
    pub fn new(budget: Option<Duration>) -> Self {
        Self {
            budget,
            coarseness: 0,
            frames: Vec::new(),
            finest_interval: Duration::ZERO,
            calm: 0,
            patience: CALM[0],
            has_just_refined: false,
            is_futile: false,
        }
    }

    /// Another show has another load.
    pub fn reconsider(&mut self) {
        (self.patience, self.is_futile, self.finest_interval) = (
            CALM[0],
            false,
            if self.coarseness == 0 {
                Duration::ZERO
            } else {
                Duration::MAX / 2
            },
        );
    }

    pub fn note(&mut self, load: FrameLoad) {
        let Some(budget) = self.budget else { return };
        let budget = budget.max(load.pace.mul_f32(LATE));
        self.frames.push([load.interval, load.work()]);
        if self.frames.len() < FEWEST_FRAMES
            || self.frames.iter().map(|frame| frame[0]).sum::<Duration>() < WATCH
        {
            return;
        }
        let [interval, work] = [0, 1].map(|part| {
            self.frames.sort_by_key(|frame| frame[part]);
            self.frames[self.frames.len() / 2][part]
        });
        self.frames.clear();
        let had_just_refined = std::mem::take(&mut self.has_just_refined);
        self.calm = if work.mul_f32(STEP_COST) < budget {
            self.calm + 1
        } else {
            0
        };
        if interval > budget && !self.is_futile {
            self.patience = if had_just_refined {
                CALM[1].min(2 * self.patience)
            } else {
                self.patience
            };
            self.coarsen(interval);
        } else if self.calm >= self.patience && self.coarseness > 0 {
            (self.coarseness, self.calm, self.has_just_refined) = (self.coarseness - 1, 0, true);
        }
        self.is_futile &= interval > budget;
    }

    fn coarsen(&mut self, interval: Duration) {
        self.finest_interval = if self.coarseness == 0 {
            interval
        } else {
            self.finest_interval
        };
        self.calm = 0;
        if self.coarseness + 1 < COARSENESSES.len() {
            self.coarseness += 1;
        } else if interval > self.finest_interval.mul_f32(FUTILE) {
            (self.coarseness, self.is_futile) = (0, true);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PACE: Duration = Duration::from_millis(16);

    /// The levels of a minute's frames on the CPU, whose work has a fixed part and one that goes by the pixels.
    fn play(governor: &mut AdaptiveQuality, fixed: f64, by_pixels: f64) -> Vec<usize> {
        play_with(governor, fixed, by_pixels, |work| (work, None))
    }

    /// `measure` gives the times that the CPU and the GPU report for so much work.
    fn play_with(
        governor: &mut AdaptiveQuality,
        fixed: f64,
        by_pixels: f64,
        measure: fn(Duration) -> (Duration, Option<Duration>),
    ) -> Vec<usize> {
        let (mut levels, mut clock) = (Vec::new(), Duration::ZERO);
        while clock.as_secs() < 60 {
            let work = Duration::from_secs_f64(
                (fixed + by_pixels / f64::from(1 << COARSENESSES[governor.coarseness].0)) / 1e3,
            );
            let (cpu, gpu) = measure(work);
            clock += work.max(PACE);
            governor.note(FrameLoad {
                interval: work.max(PACE),
                pace: PACE,
                cpu,
                gpu,
            });
            levels.push(governor.coarseness);
        }
        levels.dedup();
        levels
    }

    #[test]
    fn a_scene_that_is_bound_by_the_gpu_stays_at_one_level() {
        const IDLE: Duration = Duration::from_millis(2);
        let governor = |budget: u64| AdaptiveQuality::new(Some(Duration::from_millis(budget)));
        assert_eq!(
            play_with(&mut governor(40), 0.0, 60.0, |work| (IDLE, Some(work))),
            [0, 1]
        );
        assert_eq!(
            play_with(&mut governor(17), 0.0, 26.0, |work| (IDLE, Some(work))),
            [0, 1]
        );
        assert_eq!(
            play_with(&mut governor(40), 0.0, 60.0, |_| (IDLE, None)),
            [0, 1],
            "without timestamps"
        );
    }

    #[test]
    fn it_goes_as_coarse_as_it_must_and_comes_back() {
        let mut governor = AdaptiveQuality::new(Some(Duration::from_millis(40)));
        assert_eq!(play(&mut governor, 5.0, 20.0), [0]);
        assert_eq!(play(&mut governor, 5.0, 100.0), [0, 1, 2]);
        assert_eq!(play(&mut governor, 5.0, 20.0), [2, 1, 0]);
        assert_eq!(
            play(&mut governor, 100.0, 5.0),
            [0, 1, 2, 3, 4, 0],
            "a load that is not the pixels'"
        );
        assert_eq!(play(&mut AdaptiveQuality::new(None), 5.0, 500.0), [0]);
    }
}
