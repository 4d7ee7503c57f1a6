//! `send`, over a Unix socket in a folder that only its owner can enter.
//!
//! The client writes code and shuts its side. The instance answers with a `Reply` in JSON.

use std::fs;
use std::io::{Read, Write};
use std::net::Shutdown;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail, ensure};

use super::{Channels, Reply, WorkerMessage, immediate};
use crate::app::protocol::commands::{self, Action};
use crate::base::diagnostic::Diagnostic;
use crate::base::platform::{self, UnixListener, UnixStream, private_folder};
use crate::script::MAX_SOURCE_BYTES;

/// A socket's whole path must fit in about a hundred bytes.
const MAX_NAME_BYTES: usize = 32;
/// Each client has a thread. Past this many at once, the next one waits its turn.
const MOST_CLIENTS: usize = 64;
const READ_WAIT: Duration = Duration::from_secs(5);
const REPLY_WAIT: Duration = Duration::from_secs(120);

/// A name that is safe as a file's.
fn tidy(name: &str) -> String {
    let safe = |c: char| {
        if c.is_alphanumeric() || "-_".contains(c) {
            c
        } else {
            '_'
        }
    };
    let name: String = name.chars().map(safe).collect();
    name[..name.floor_char_boundary(MAX_NAME_BYTES)].into()
}

fn socket_path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.sock"))
}

/// Removes its socket when dropped.
pub struct Listener {
    pub name: String,
    pub path: PathBuf,
}

impl Listener {
    /// Listens as `chosen`, or else as `stem` with a number added if that is taken.
    pub fn open(chosen: Option<&str>, stem: &str, hub: &Arc<Channels>) -> anyhow::Result<Self> {
        let folder = private_folder()?;
        // Held while a name is chosen, so that two instances that start together get one each.
        let lock = platform::lock_file(&folder)?;
        lock.lock()?;
        let (taken, base) = (running(&folder)?, tidy(chosen.unwrap_or(stem)));
        ensure!(
            chosen.is_none() || !taken.contains(&base),
            "an instance named {base} is running already"
        );
        let numbered = (2..).map(|number: u32| format!("{base}-{number}"));
        let name = [base.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| !taken.contains(name))
            .unwrap_or_default();
        let path = socket_path(&folder, &name);
        // Whatever is there was left by an instance that was killed.
        _ = fs::remove_file(&path);
        let listener = platform::listen(&path)
            .with_context(|| format!("{}: cannot listen", path.display()))?;
        let hub = hub.clone();
        super::spawn("socket", move || accept_clients(&listener, &hub));
        Ok(Self { name, path })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

/// Serves each client on a thread of its own, so that a slow one keeps no other waiting.
fn accept_clients(listener: &UnixListener, hub: &Arc<Channels>) {
    let (take_seat, leave_seat) = crossbeam_channel::bounded(MOST_CLIENTS);
    for stream in listener.incoming().flatten() {
        _ = take_seat.send(());
        let hub = hub.clone();
        let seat = leave_seat.clone();
        let started = std::thread::Builder::new()
            .name("client".into())
            .spawn(move || {
                _ = serve(&stream, &hub);
                _ = seat.recv();
            });
        if started.is_err() {
            _ = leave_seat.recv();
        }
    }
}

/// Runs a client's code or command. Only what needs the session waits for the worker.
fn run(code: String, hub: &Channels) -> anyhow::Result<Reply> {
    let (sender, replies) = crossbeam_channel::bounded(1);
    match commands::parse(&code) {
        Some(Ok((action, argument))) if immediate::run(action, argument, hub, Some(&sender)) => {
            if action != Action::Status {
                hub.reply(
                    Reply {
                        sent: Some(code),
                        ..Reply::default()
                    },
                    None,
                );
            }
            drop(sender);
        }
        _ => hub.order(WorkerMessage::Input(code, Some(sender))),
    }
    Ok(replies.recv_timeout(REPLY_WAIT)?)
}

fn serve(mut stream: &UnixStream, hub: &Channels) -> anyhow::Result<()> {
    stream.set_read_timeout(Some(READ_WAIT))?;
    stream.set_write_timeout(Some(READ_WAIT))?;
    let mut code = String::new();
    let length = stream
        .take(MAX_SOURCE_BYTES + 1)
        .read_to_string(&mut code)? as u64;
    let is_quit = commands::is_quit(&code);
    let reply = if length > MAX_SOURCE_BYTES {
        Reply::error(&Diagnostic::error(format!(
            "the code is longer than the limit of {} MiB",
            MAX_SOURCE_BYTES >> 20
        )))
    } else if is_quit || code.trim().is_empty() {
        Reply::default()
    } else {
        run(code, hub)?
    };
    let written = stream.write_all(&serde_json::to_vec(&reply)?);
    // Only now, or the program could end before it has answered.
    if is_quit {
        hub.end(Ok(()));
    }
    Ok(written?)
}

/// The names of the instances that answer.
fn running(folder: &Path) -> anyhow::Result<Vec<String>> {
    let sockets = fs::read_dir(folder)?
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| UnixStream::connect(path).is_ok());
    let mut names: Vec<String> = sockets
        .filter_map(|path| Some(path.file_stem()?.to_string_lossy().into_owned()))
        .collect();
    names.sort();
    Ok(names)
}

pub fn send(to: Option<&str>, code: &str) -> anyhow::Result<Reply> {
    let folder = private_folder()?;
    let name = match (to.map(tidy), &running(&folder)?[..]) {
        (_, []) => bail!("no inkloop is running"),
        (None, [only]) => only.clone(),
        (Some(name), names) if names.contains(&name) => name,
        (Some(name), names) => bail!(
            "no instance is named {name}; these are running: {}",
            names.join(", ")
        ),
        (None, names) => bail!(
            "several instances are running; pick one with --to: {}",
            names.join(", ")
        ),
    };
    let mut stream = UnixStream::connect(socket_path(&folder, &name))?;
    stream.write_all(code.as_bytes())?;
    stream.shutdown(Shutdown::Write)?;
    serde_json::from_reader(std::io::BufReader::new(stream))
        .with_context(|| format!("{name} gave no answer"))
}
