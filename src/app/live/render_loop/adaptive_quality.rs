//! Adaptive quality: trades resolution and detail for frame rate, and trades back when it can.

use std::time::Duration;

use crate::engine::pipeline::QUALITY_STEPS;

/// Each decision rests on the median frame of this much time, and of at least so many frames.
const SAMPLING_TIME: Duration = Duration::from_millis(600);
const MIN_SAMPLES: usize = 4;
/// One level finer costs up to this many times as much.
const FINER_LEVEL_COST: f32 = 2.0;
/// The quality rises after this many decisions in a row with time to spare. Each time that proves
/// wrong, the number doubles, up to the maximum.
const MIN_PATIENCE: u32 = 3;
const MAX_PATIENCE: u32 = 96;
/// If the coarsest level still takes this fraction of the finest level's time, the load lies
/// elsewhere, and a blurred picture is not worth it.
const FUTILE_FRACTION: f32 = 0.85;
/// A frame is late if it comes this many target intervals after the last.
const LATE: f32 = 1.25;

/// Describes a level for the status line, such as "50% size".
pub fn describe(coarseness: usize) -> String {
    let (halvings, sparseness) = QUALITY_STEPS[coarseness.min(QUALITY_STEPS.len() - 1)];
    let percent = 100.0 * (-0.5 * f32::from(halvings)).exp2();
    let detail = if sparseness > 1.0 {
        ", less detail"
    } else {
        ""
    };
    format!("{percent:.0}% size{detail}")
}

/// What one frame cost.
pub struct FrameLoad {
    /// The time since the frame before.
    pub interval: Duration,
    /// The interval when frames keep up.
    pub target_interval: Duration,
    /// The time that the render loop worked, without its waits.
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
            None if self.interval > self.target_interval.mul_f32(LATE) => self.interval,
            None => self.cpu,
        }
    }
}

/// Chooses the level of quality from the times of recent frames.
pub struct AdaptiveQuality {
    /// The longest that a frame should take. With `None` the level never changes.
    budget: Option<Duration>,
    /// The level, as an index into [`QUALITY_STEPS`]. 0 is the full quality.
    pub coarseness: usize,
    /// The interval and the work of each frame since the last decision.
    intervals: Vec<Duration>,
    works: Vec<Duration>,
    /// The frame interval when the full quality was last given up.
    finest_interval: Duration,
    /// The number of decisions in a row at which a finer level would have fitted the budget.
    spare_streak: u32,
    /// The streak at which the quality rises.
    patience: u32,
    has_just_refined: bool,
    /// Whether the coarsest level was tried, and did not help.
    is_futile: bool,
}

impl AdaptiveQuality {
    pub fn new(budget: Option<Duration>) -> Self {
        Self {
            budget,
            coarseness: 0,
            intervals: Vec::new(),
            works: Vec::new(),
            finest_interval: Duration::ZERO,
            spare_streak: 0,
            patience: MIN_PATIENCE,
            has_just_refined: false,
            is_futile: false,
        }
    }

    /// Forgets what was learnt about the last show's load. The level stays.
    pub fn reset_for_new_show(&mut self) {
        self.patience = MIN_PATIENCE;
        self.is_futile = false;
        self.finest_interval = if self.coarseness == 0 {
            Duration::ZERO
        } else {
            Duration::MAX / 2
        };
    }

    /// Takes the cost of a frame at the current level, and changes the level if that is due.
    pub fn record_frame(&mut self, load: FrameLoad) {
        let Some(budget) = self.budget else { return };
        self.intervals.push(load.interval);
        self.works.push(load.work());
        let sampled: Duration = self.intervals.iter().sum();
        if self.intervals.len() >= MIN_SAMPLES && sampled >= SAMPLING_TIME {
            let interval = take_median(&mut self.intervals);
            let work = take_median(&mut self.works);
            self.choose_level(
                interval,
                work,
                budget.max(load.target_interval.mul_f32(LATE)),
            );
        }
    }

    fn choose_level(&mut self, interval: Duration, work: Duration, budget: Duration) {
        let had_just_refined = std::mem::take(&mut self.has_just_refined);
        if work.mul_f32(FINER_LEVEL_COST) < budget {
            self.spare_streak += 1;
        } else {
            self.spare_streak = 0;
        }
        let is_too_slow = interval > budget;
        if is_too_slow && !self.is_futile {
            if had_just_refined {
                self.patience = MAX_PATIENCE.min(2 * self.patience);
            }
            self.coarsen(interval);
        } else if self.spare_streak >= self.patience && self.coarseness > 0 {
            self.coarseness -= 1;
            self.spare_streak = 0;
            self.has_just_refined = true;
        }
        self.is_futile &= is_too_slow;
    }

    fn coarsen(&mut self, interval: Duration) {
        if self.coarseness == 0 {
            self.finest_interval = interval;
        }
        self.spare_streak = 0;
        if self.coarseness + 1 < QUALITY_STEPS.len() {
            self.coarseness += 1;
        } else if interval > self.finest_interval.mul_f32(FUTILE_FRACTION) {
            self.coarseness = 0;
            self.is_futile = true;
        }
    }
}

/// Empties `samples`, and returns their median.
fn take_median(samples: &mut Vec<Duration>) -> Duration {
    samples.sort();
    let median = samples[samples.len() / 2];
    samples.clear();
    median
}

#[cfg(test)]
mod tests {
    use super::*;

    const PACE: Duration = Duration::from_millis(16);

    /// The levels of a minute's frames on the CPU, whose work has a fixed part and one that goes by
    /// the pixels.
    fn play(quality: &mut AdaptiveQuality, fixed: f64, by_pixels: f64) -> Vec<usize> {
        play_with(quality, fixed, by_pixels, |work| (work, None))
    }

    /// `measure` gives the times that the CPU and the GPU report for so much work.
    fn play_with(
        quality: &mut AdaptiveQuality,
        fixed: f64,
        by_pixels: f64,
        measure: fn(Duration) -> (Duration, Option<Duration>),
    ) -> Vec<usize> {
        let (mut levels, mut clock) = (Vec::new(), Duration::ZERO);
        while clock.as_secs() < 60 {
            let work = Duration::from_secs_f64(
                (fixed + by_pixels / f64::from(1 << QUALITY_STEPS[quality.coarseness].0)) / 1e3,
            );
            let (cpu, gpu) = measure(work);
            clock += work.max(PACE);
            quality.record_frame(FrameLoad {
                interval: work.max(PACE),
                target_interval: PACE,
                cpu,
                gpu,
            });
            levels.push(quality.coarseness);
        }
        levels.dedup();
        levels
    }

    #[test]
    fn a_scene_that_is_bound_by_the_gpu_stays_at_one_level() {
        const IDLE: Duration = Duration::from_millis(2);
        let quality = |budget: u64| AdaptiveQuality::new(Some(Duration::from_millis(budget)));
        assert_eq!(
            play_with(&mut quality(40), 0.0, 60.0, |work| (IDLE, Some(work))),
            [0, 1]
        );
        assert_eq!(
            play_with(&mut quality(17), 0.0, 26.0, |work| (IDLE, Some(work))),
            [0, 1]
        );
        assert_eq!(
            play_with(&mut quality(40), 0.0, 60.0, |_| (IDLE, None)),
            [0, 1],
            "without timestamps"
        );
    }

    #[test]
    fn it_goes_as_coarse_as_it_must_and_comes_back() {
        let mut quality = AdaptiveQuality::new(Some(Duration::from_millis(40)));
        assert_eq!(play(&mut quality, 5.0, 20.0), [0]);
        assert_eq!(play(&mut quality, 5.0, 100.0), [0, 1, 2]);
        assert_eq!(play(&mut quality, 5.0, 20.0), [2, 1, 0]);
        assert_eq!(
            play(&mut quality, 100.0, 5.0),
            [0, 1, 2, 3, 4, 0],
            "a load that is not the pixels'"
        );
        assert_eq!(play(&mut AdaptiveQuality::new(None), 5.0, 500.0), [0]);
    }
}
