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

use super::{Channels, immediate, spawn};
use crate::app::protocol::commands::CommandKind;
use crate::app::protocol::messages::WorkerMessage;
use crate::app::protocol::{Reply, commands};
use crate::base::diagnostic::Diagnostic;
use crate::base::platform;
use crate::base::platform::{UnixListener, UnixStream, private_folder};
use crate::script::MAX_SOURCE_BYTES;

/// A socket's whole path must fit in about a hundred bytes.
const MAX_NAME_BYTES: usize = 32;
/// Each client has a thread. Past this many at once, the next one waits its turn.
const MAX_CLIENTS: usize = 64;
const IO_TIMEOUT: Duration = Duration::from_secs(5);
const REPLY_TIMEOUT: Duration = Duration::from_secs(120);

/// Makes a name safe to use as a file's.
fn safe_name(name: &str) -> String {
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

/// The socket that this instance listens on. Dropping it removes the socket's file.
pub struct SocketServer {
    pub name: String,
    pub path: PathBuf,
}

impl SocketServer {
    /// Listens as `chosen`, or else as `stem` with a number added if that is taken.
    pub fn open(
        chosen: Option<&str>,
        stem: &str,
        channels: &Arc<Channels>,
    ) -> anyhow::Result<Self> {
        let folder = private_folder()?;
        // Held while a name is chosen, so that two instances that start together get one each.
        let lock = platform::lock_file(&folder)?;
        lock.lock()?;
        let taken = running_instances(&folder)?;
        let base = safe_name(chosen.unwrap_or(stem));
        ensure!(
            chosen.is_none() || !taken.contains(&base),
            "an instance named {base} is running already"
        );
        let mut name = base.clone();
        let mut number = 1;
        while taken.contains(&name) {
            number += 1;
            name = format!("{base}-{number}");
        }
        let path = socket_path(&folder, &name);
        // Whatever is there was left by an instance that was killed.
        _ = fs::remove_file(&path);
        let listener = platform::listen(&path)
            .with_context(|| format!("{}: cannot listen", path.display()))?;
        let channels = channels.clone();
        spawn("socket", move || accept_clients(&listener, &channels));
        Ok(Self { name, path })
    }
}

impl Drop for SocketServer {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

/// Serves each client on a thread of its own, so that a slow one keeps no other waiting.
fn accept_clients(listener: &UnixListener, channels: &Arc<Channels>) {
    let (acquire_slot, release_slot) = crossbeam_channel::bounded(MAX_CLIENTS);
    for stream in listener.incoming().flatten() {
        _ = acquire_slot.send(());
        let channels = channels.clone();
        let slot = release_slot.clone();
        let started = std::thread::Builder::new()
            .name("client".into())
            .spawn(move || {
                _ = serve(&stream, &channels);
                _ = slot.recv();
            });
        if started.is_err() {
            _ = release_slot.recv();
        }
    }
}

/// Runs a client's code or command. Only what needs the session waits for the worker.
fn run(code: String, channels: &Channels) -> anyhow::Result<Reply> {
    let (sender, replies) = crossbeam_channel::bounded(1);
    match commands::parse(&code) {
        Some(Ok((action, argument)))
            if immediate::run(action, argument, channels, Some(&sender)) =>
        {
            if action != CommandKind::Status {
                channels.reply(Reply::echo(code), None);
            }
            drop(sender);
        }
        _ => channels.send_to_worker(WorkerMessage::Input(code, Some(sender))),
    }
    Ok(replies.recv_timeout(REPLY_TIMEOUT)?)
}

/// Reads one client's code, runs it, and writes the reply.
fn serve(mut stream: &UnixStream, channels: &Channels) -> anyhow::Result<()> {
    stream.set_read_timeout(Some(IO_TIMEOUT))?;
    stream.set_write_timeout(Some(IO_TIMEOUT))?;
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
        run(code, channels)?
    };
    let written = stream.write_all(&serde_json::to_vec(&reply)?);
    // Only now, or the program could end before it has answered.
    if is_quit {
        channels.end(Ok(()));
    }
    Ok(written?)
}

/// The names of the instances that answer.
fn running_instances(folder: &Path) -> anyhow::Result<Vec<String>> {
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

/// Runs `code` in the instance named `to`, or in the only one that is running.
pub fn send(to: Option<&str>, code: &str) -> anyhow::Result<Reply> {
    let folder = private_folder()?;
    let name = match (to.map(safe_name), &running_instances(&folder)?[..]) {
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
