//! The text of the status line: the clock, the frame rate and the latest news.

use super::Status;
use crate::engine::look::{Choice, Clock};

fn clock(board: &Status) -> String {
    let remarks = [
        board.is_paused.then(|| " paused".into()),
        (board.frames_behind > 0).then(|| format!(", {} frames back", board.frames_behind)),
        (board.speed != 1.0).then(|| format!(" ×{}", board.speed)),
        board.is_recording.then(|| " ● recording".into()),
    ];
    let digits = if board.frames_behind > 0 || board.findings.is_some() {
        2
    } else {
        1
    };
    format!(
        "{:.digits$} s{}",
        board.time,
        remarks.into_iter().flatten().collect::<String>()
    )
}

pub fn has_trouble(board: &Status) -> bool {
    board.troubles.values().any(|errors| !errors.is_empty())
}

/// For `:status`.
pub fn status(board: &Status) -> String {
    let troubles = board
        .troubles
        .values()
        .flatten()
        .map(|error| format!("\n{error}"));
    format!(
        "{} │ frame {}{}",
        status_line(board).trim(),
        board.stage.frames,
        troubles.collect::<String>()
    )
}

pub fn status_line(board: &Status) -> String {
    let news = match &board.last_reload {
        _ if let Some(step) = &board.progress => step.to_string(),
        _ if board.is_loading => "loading".into(),
        _ if has_trouble(board) => "showing the last good picture".into(),
        Some(reload) => format!(
            "reloaded {} in {} ms, {} s ago",
            reload.files,
            reload.took.as_millis(),
            reload.at.elapsed().as_secs()
        ),
        None => "no reload yet".into(),
    };
    let (milliseconds, rate) = (
        board.frame_time.as_secs_f32() * 1e3,
        1.0 / board.frame_interval.as_secs_f32().max(1e-3),
    );
    let (clock, method) = (
        clock(board),
        board
            .method
            .map_or(String::new(), |method| format!(" by {}", method.word())),
    );
    let beats = board
        .stage
        .clock
        .map_or(String::new(), |clock| format!(" {}", beats(clock)));
    let remarks: String = board
        .stage
        .remarks
        .iter()
        .map(|remark| format!(" {remark} │"))
        .collect();
    let rate = if board.is_at_rest {
        "at rest".into()
    } else {
        format!("{rate:.0} fps")
    };
    format!(
        " {:.16} │ {clock}{beats} │{remarks} {milliseconds:.1} ms, {rate}{method} │ {news}",
        board.name
    )
}

/// A dot for each beat of the bar, or in a long bar the beat's number.
pub fn beats(Clock { beat, meter, .. }: Clock) -> String {
    let now = beat.rem_euclid(meter) as usize;
    if meter > 8.0 {
        format!("{}/{meter}", now + 1)
    } else {
        (0..meter as usize)
            .map(|it| if it == now { '●' } else { '·' })
            .collect()
    }
}
