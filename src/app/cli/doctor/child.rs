//! Runs a program that may never end.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};

const POLL: Duration = Duration::from_millis(10);

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Its standard output, if it succeeds in time.
pub fn output(command: &mut Command, timeout: Duration) -> anyhow::Result<String> {
    // Pipes would fill up, or be held open by the program's own children.
    let log = || tempfile::tempfile().context("cannot make a temporary file");
    let (out, err) = (log()?, log()?);
    command
        .stdin(Stdio::null())
        .stdout(out.try_clone()?)
        .stderr(err.try_clone()?);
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
            // It is not waited for: one that is stuck inside a driver outlasts even this.
            _ = child.kill();
            bail!("it did not answer within {} s", timeout.as_secs());
        }
        std::thread::sleep(POLL);
    };
    let complaints = text_of(err)?;
    let last = complaints
        .trim()
        .lines()
        .last()
        .map(|line| format!(": {line}"))
        .unwrap_or_default();
    ensure!(status.success(), "it failed ({status}){last}");
    Ok(text_of(out)?)
}
