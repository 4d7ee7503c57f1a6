//! Runs a child process with a timeout.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};

const POLL_INTERVAL: Duration = Duration::from_millis(10);

fn read_from_start(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Runs `command`, and returns its standard output if it succeeds within `timeout`.
pub fn output_within(command: &mut Command, timeout: Duration) -> anyhow::Result<String> {
    // The output goes to files. Pipes would fill up, or be held open by the child's own children.
    let temporary_file = || tempfile::tempfile().context("cannot make a temporary file");
    let stdout = temporary_file()?;
    let stderr = temporary_file()?;
    command
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    let mut child = match command.spawn() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => bail!("it is not on the PATH"),
        started => started.context("it cannot be run")?,
    };
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if start.elapsed() > timeout {
            // The child is not waited for: one that is stuck inside a driver survives a kill.
            _ = child.kill();
            bail!("it did not answer within {} s", timeout.as_secs());
        }
        std::thread::sleep(POLL_INTERVAL);
    };
    let error_text = read_from_start(stderr)?;
    let cause = match error_text.trim().lines().last() {
        Some(line) => format!(": {line}"),
        None => String::new(),
    };
    ensure!(status.success(), "it failed ({status}){cause}");
    Ok(read_from_start(stdout)?)
}
