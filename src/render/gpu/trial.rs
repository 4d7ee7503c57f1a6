//! Tries the user's shaders on a small picture, in a process of its own. A shader that never ends
//! cannot be stopped in any other way, and would take the show's device with it.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context;

use super::{Gpu, OFFSCREEN_FORMAT, Pipelines, Renderer, ShaderTexts, Shaders};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::drawing::Drawing;

/// The hidden command that runs a trial.
pub const COMMAND: &str = "try-shaders";
const SIDE: u32 = 96;
/// With the start of the process and the compiling.
const PATIENCE: Duration = Duration::from_secs(10);
/// A shader is refused that adds this many seconds to a picture of 1920 by 1080, and this many times the built-in ones' time.
const MOST_SECONDS: f64 = 0.25;
const MOST_FACTOR: f64 = 30.0;

/// The fastest of a few pictures, after the one that compiles.
fn seconds(gpu: &Gpu, shaders: &Shaders) -> anyhow::Result<f64> {
    let mut renderer = Renderer::new(gpu, Pipelines::for_live(gpu, OFFSCREEN_FORMAT, shaders)?);
    let picture = |number: u32| {
        let (drawing, start) = (
            Drawing {
                time: number.into(),
                ..Drawing::specimen(false)
            },
            Instant::now(),
        );
        renderer.draw_off_screen(&[&drawing], [SIDE; 2].into());
        gpu.finish().map(|()| start.elapsed().as_secs_f64())
    };
    Ok((0..4)
        .map(picture)
        .collect::<anyhow::Result<Vec<f64>>>()?
        .into_iter()
        .fold(f64::MAX, f64::min))
}

/// The other process: it reads the texts from standard input, and prints why it refuses them, if it does.
pub fn run() -> anyhow::Result<Option<String>> {
    let texts: ShaderTexts = serde_json::from_reader(std::io::stdin().lock())?;
    let gpu = Gpu::open(&Gpu::instance(), None)?;
    let usual = seconds(&gpu, &Shaders::default())?;
    Ok(match seconds(&gpu, &Shaders::of_texts(&texts)?) {
        Ok(own) => {
            let added = (own - usual) * 1920.0 * 1080.0 / f64::from(SIDE * SIDE);
            (added > MOST_SECONDS && own > MOST_FACTOR * usual)
                .then(|| format!("it would add {added:.1} s to a frame of 1920x1080"))
        }
        Err(error) => Some(format!("{error:#}")),
    })
}

fn verdict(texts: &ShaderTexts) -> anyhow::Result<Option<String>> {
    let [mut input, mut output] = [tempfile::tempfile()?, tempfile::tempfile()?];
    input
        .write_all(&serde_json::to_vec(texts)?)
        .and_then(|()| input.rewind())?;
    let mut command = Command::new(std::env::current_exe()?);
    let mut child = command
        .arg(COMMAND)
        .stdin(input)
        .stdout(output.try_clone()?)
        .stderr(Stdio::null())
        .spawn()?;
    let start = Instant::now();
    while child.try_wait()?.is_none() {
        if start.elapsed() > PATIENCE {
            child.kill().and_then(|()| child.wait())?;
            return Ok(Some(format!(
                "a small picture was not done after {} s",
                PATIENCE.as_secs()
            )));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    let said = output
        .rewind()
        .and_then(|()| std::io::read_to_string(output))?;
    Ok(Some(said.trim().to_owned()).filter(|said| !said.is_empty()))
}

/// Only a loop can make a short text slow, so others are spared the wait. So is all that `known` has too.
pub fn check(shaders: &Shaders, known: &Shaders, folder: &Path) -> Result<()> {
    let loops = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|word| matches!(word, "loop" | "for" | "while"))
    };
    let (texts, known) = (shaders.texts(), known.texts());
    let Some((name, _)) = texts
        .iter()
        .find(|(name, text)| known.get(*name) != Some(text) && loops(text))
    else {
        return Ok(());
    };
    let refusal = match verdict(&texts).context("cannot try it") {
        Ok(None) => return Ok(()),
        Ok(Some(cause)) => Diagnostic::error(format!("this shader is too slow: {cause}"))
            .hint("look for a loop that never ends"),
        Err(error) => Diagnostic::error(format!("{error:#}")),
    };
    Err(refusal.in_file(&folder.join(name)))
}
