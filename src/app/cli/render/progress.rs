//! The progress bar of a long job, with an estimate of the time left.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

/// The time between lines of progress where there is no terminal, as in a render farm's log.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

/// Shows progress on standard error: as a bar on a terminal, and otherwise as occasional lines.
pub struct JobProgress {
    bar: ProgressBar,
    last_logged: Mutex<Instant>,
}

impl JobProgress {
    pub fn new(activity: &'static str, total_steps: u64) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left")
            .expect("the template is valid");
        let bar = ProgressBar::new(total_steps)
            .with_style(style)
            .with_message(activity)
            .with_finish(ProgressFinish::AndClear);
        Self {
            bar,
            last_logged: Mutex::new(Instant::now()),
        }
    }

    pub fn advance(&self, steps: u64) {
        self.bar.inc(steps);
        let mut last_logged = self.last_logged.lock();
        if last_logged.elapsed() > LOG_INTERVAL && !std::io::stderr().is_terminal() {
            let total_steps = self.bar.length().unwrap_or_default().max(1);
            let percent = 100 * self.bar.position() / total_steps;
            let time_left = HumanDuration(self.bar.eta());
            eprintln!("{}: {percent}%, {time_left} left", self.bar.message());
            *last_logged = Instant::now();
        }
    }

    /// Removes a step that needed no work, so that it does not distort the estimate.
    pub fn skip(&self) {
        self.bar.dec_length(1);
        self.bar.reset_eta();
    }
}
