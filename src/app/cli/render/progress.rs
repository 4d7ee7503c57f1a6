//! How far a long job has come, and how long the rest will take.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

/// Where there is no terminal, as in a farm's log, a line is written this often.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

pub struct Progress {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Progress {
    pub fn new(doing: &'static str, count: u64) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left")
            .expect("the template is valid");
        let bar = ProgressBar::new(count)
            .with_style(style)
            .with_message(doing)
            .with_finish(ProgressFinish::AndClear);
        Self {
            bar,
            last_line: Mutex::new(Instant::now()),
        }
    }

    pub fn advance(&self, count: u64) {
        self.bar.inc(count);
        let mut last_line = self.last_line.lock();
        if last_line.elapsed() > LOG_INTERVAL && !std::io::stderr().is_terminal() {
            let percent = 100 * self.bar.position() / self.bar.length().unwrap_or_default().max(1);
            eprintln!(
                "{}: {percent}%, {} left",
                self.bar.message(),
                HumanDuration(self.bar.eta())
            );
            *last_line = Instant::now();
        }
    }

    /// For work that took no time, and says nothing of the rest.
    pub fn skip(&self) {
        self.bar.dec_length(1);
        self.bar.reset_eta();
    }
}
