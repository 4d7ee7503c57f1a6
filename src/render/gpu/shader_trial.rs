//! Tests the speed of the user's shaders on a small picture, in a child process.
//!
//! Killing a process is the only way to stop a shader that never ends. In the main process, such a
//! shader would take the show's device down with it.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context;

use super::{Gpu, GpuRenderer, OFFSCREEN_FORMAT, Pipelines, ShaderTexts, Shaders};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::drawing::Drawing;

/// The hidden subcommand that runs a trial.
pub const COMMAND: &str = "try-shaders";
const PICTURE_SIDE: u32 = 96;
/// The number of pictures that are timed. The first one also compiles the pipelines.
const PICTURE_COUNT: u32 = 4;
/// The time limit of the child process, including its start and its compiling.
const TIMEOUT: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// Shaders are refused if they add more than this to a 1920×1080 frame, and also exceed
/// [`MAX_SLOWDOWN`].
const MAX_ADDED_SECONDS: f64 = 0.25;
/// The limit on the shaders' time, as a multiple of the built-in shaders' time.
const MAX_SLOWDOWN: f64 = 30.0;

/// Refuses `shaders` if they are too slow for a live show. The error names a file in `folder`.
///
/// Only a loop can make a short shader slow, so the trial is skipped unless a file has a loop and
/// differs from its version in `accepted`.
pub fn check(shaders: &Shaders, accepted: &Shaders, folder: &Path) -> Result<()> {
    let texts = shaders.texts();
    let accepted_texts = accepted.texts();
    let Some((file_name, _)) = texts
        .iter()
        .find(|(name, text)| accepted_texts.get(*name) != Some(text) && has_loop(text))
    else {
        return Ok(());
    };
    let error = match run_in_child_process(&texts).context("cannot test the shader") {
        Ok(None) => return Ok(()),
        Ok(Some(reason)) => Diagnostic::error(format!("this shader is too slow: {reason}"))
            .hint("look for a loop that never ends"),
        Err(error) => Diagnostic::error(format!("{error:#}")),
    };
    Err(error.in_file(&folder.join(file_name)))
}

fn has_loop(wgsl: &str) -> bool {
    wgsl.split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|word| matches!(word, "loop" | "for" | "while"))
}

/// Runs a trial, and returns the reason to refuse the shaders, if there is one.
fn run_in_child_process(texts: &ShaderTexts) -> anyhow::Result<Option<String>> {
    let mut input = tempfile::tempfile()?;
    let mut output = tempfile::tempfile()?;
    input.write_all(&serde_json::to_vec(texts)?)?;
    input.rewind()?;
    let mut child = Command::new(std::env::current_exe()?)
        .arg(COMMAND)
        .stdin(input)
        .stdout(output.try_clone()?)
        .stderr(Stdio::null())
        .spawn()?;

    let start = Instant::now();
    while child.try_wait()?.is_none() {
        if start.elapsed() > TIMEOUT {
            child.kill()?;
            child.wait()?;
            return Ok(Some(format!(
                "a small test picture was not done after {} s",
                TIMEOUT.as_secs()
            )));
        }
        std::thread::sleep(POLL_INTERVAL);
    }

    output.rewind()?;
    let printed = std::io::read_to_string(output)?;
    let reason = printed.trim();
    Ok((!reason.is_empty()).then(|| reason.to_owned()))
}

/// The body of the child process, which reads the shaders as JSON from standard input.
///
/// Returns the reason to refuse them, if there is one, for the caller to print.
pub fn run() -> anyhow::Result<Option<String>> {
    let texts: ShaderTexts = serde_json::from_reader(std::io::stdin().lock())?;
    let gpu = Gpu::open(&Gpu::instance(), None)?;
    let built_in_seconds = best_picture_seconds(&gpu, &Shaders::default())?;
    let user_seconds = match best_picture_seconds(&gpu, &Shaders::from_texts(&texts)?) {
        Ok(seconds) => seconds,
        Err(error) => return Ok(Some(format!("{error:#}"))),
    };
    let pixel_count = f64::from(PICTURE_SIDE * PICTURE_SIDE);
    let added = (user_seconds - built_in_seconds) * 1920.0 * 1080.0 / pixel_count;
    let is_too_slow = added > MAX_ADDED_SECONDS && user_seconds > MAX_SLOWDOWN * built_in_seconds;
    Ok(is_too_slow.then(|| format!("it would add {added:.1} s to a frame of 1920x1080")))
}

/// Draws a few small pictures, and returns the time of the fastest.
fn best_picture_seconds(gpu: &Gpu, shaders: &Shaders) -> anyhow::Result<f64> {
    let mut renderer = GpuRenderer::new(gpu, Pipelines::for_live(gpu, OFFSCREEN_FORMAT, shaders)?);
    let mut best_seconds = f64::MAX;
    for number in 0..PICTURE_COUNT {
        let drawing = Drawing {
            time: number.into(),
            ..Drawing::specimen(false)
        };
        let start = Instant::now();
        renderer.draw_off_screen(&[&drawing], [PICTURE_SIDE; 2].into());
        gpu.finish()?;
        best_seconds = best_seconds.min(start.elapsed().as_secs_f64());
    }
    Ok(best_seconds)
}
