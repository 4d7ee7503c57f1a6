//! The text of the status line: the clock, the frame rate and the latest news.

use super::status::{RenderStatus, Status};
use crate::engine::look::{Choice, Clock};

/// The longest bar whose beats are shown as dots.
const MAX_BEAT_DOTS: f64 = 8.0;

pub fn has_errors(status: &Status) -> bool {
    status.errors.values().any(|errors| !errors.is_empty())
}

/// The reply to `:status`: the status line, the number of frames and the standing errors.
pub fn full_report(status: &Status) -> String {
    let frames = status.render.stats.frames_drawn;
    let mut report = format!("{} │ frame {frames}", status_line(status).trim());
    for error in status.errors.values().flatten() {
        report += &format!("\n{error}");
    }
    report
}

pub fn status_line(status: &Status) -> String {
    let render = &status.render;
    let mut line = format!(" {:.16} │ {}", status.name, playback(render));
    if let Some(clock) = render.clock {
        line += &format!(" {}", beats(clock));
    }
    line += " │";
    for indicator in &render.indicators {
        line += &format!(" {indicator} │");
    }
    format!("{line} {} │ {}", frame_rate(render), news(status))
}

/// The time, and whether it is paused, rewound, scaled or being recorded.
fn playback(render: &RenderStatus) -> String {
    let is_rewound = render.frames_behind > 0;
    let digits = if is_rewound || render.inspector_data.is_some() {
        2
    } else {
        1
    };
    let mut text = format!("{:.digits$} s", render.time);
    if render.is_paused {
        text += " paused";
    }
    if is_rewound {
        let noun = if render.frames_behind == 1 {
            "frame"
        } else {
            "frames"
        };
        text += &format!(", {} {noun} back", render.frames_behind);
    }
    if render.speed != 1.0 {
        text += &format!(" ×{}", render.speed);
    }
    if render.is_recording_film {
        text += " ● recording";
    }
    text
}

fn frame_rate(render: &RenderStatus) -> String {
    let stats = &render.stats;
    let mut text = format!("{:.1} ms, ", stats.work.as_secs_f32() * 1e3);
    if render.is_idle {
        text += "at rest";
    } else {
        let fps = 1.0 / stats.interval.as_secs_f32().max(1e-3);
        text += &format!("{fps:.0} fps");
    }
    if let Some(method) = stats.warp_method {
        text += &format!(" by {}", method.word());
    }
    text
}

/// What is being loaded, or else how the last reload went.
fn news(status: &Status) -> String {
    let worker = &status.worker;
    if let Some(step) = &worker.progress {
        step.to_string()
    } else if worker.is_loading {
        "loading".into()
    } else if has_errors(status) {
        "showing the last good picture".into()
    } else if let Some(reload) = &worker.last_reload {
        format!(
            "reloaded {} in {} ms, {} s ago",
            reload.files,
            reload.took.as_millis(),
            reload.at.elapsed().as_secs()
        )
    } else {
        "no reload yet".into()
    }
}

/// A dot for each beat of the bar, or in a long bar the beat's number.
pub fn beats(Clock { beat, meter, .. }: Clock) -> String {
    let current = beat.rem_euclid(meter) as usize;
    if meter > MAX_BEAT_DOTS {
        return format!("{}/{meter}", current + 1);
    }
    (0..meter as usize)
        .map(|index| if index == current { '●' } else { '·' })
        .collect()
}
