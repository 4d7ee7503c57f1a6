//! The live program: its threads, and the messages between them.
//!
//! The main thread runs the window. One thread draws, one runs the console, and a worker evaluates
//! and loads. None waits for another: they pass messages and immutable snapshots.

mod beginning;
mod board;
mod cells;
mod consent;
mod desk;
mod easel;
pub mod findings;
mod focus;
mod frame_journal;
mod governor;
mod hub;
mod immediate;
mod messages;
mod metronome;
mod monitors;
mod offload;
mod open_window;
mod output;
mod performer;
mod pointer;
mod probes;
mod recorder;
mod shutdown;
pub mod socket;
pub mod status_line;
mod surface;
mod tape;
pub mod terminal;
mod tracker;
mod transport;
mod udp;
mod watch;
mod window;
mod worker;

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::Context;
use crossbeam_channel::Receiver;
use ratatui::crossterm::event::KeyEvent;

use crate::app::protocol::Reply;
pub use board::{Panel, Status};
pub use cells::{Cell, Cells};
pub use desk::Trigger;
pub use hub::{Channels, Inboxes};
pub use messages::{RenderMessage, WorkerMessage};
pub use monitors::list as list_monitors;
pub use offload::Deform;
pub use performer::Pacing;
pub use window::why_no_display;

use crate::script;
use crate::session::Inputs;
use crate::session::take::NetworkPorts;
use beginning::Beginning;
use consent::NetworkConsent;
use output::Output;
use shutdown::Shutdown;

/// What a run begins with.
pub enum Opening {
    Files(Inputs),
    /// A take to replay.
    Replay(PathBuf),
    /// A take or a journal to go on from. `None` stands for the newest journal.
    Restore(Option<PathBuf>),
}

pub struct Options {
    pub opening: Opening,
    pub take: Option<PathBuf>,
    pub trace: Option<PathBuf>,
    pub pacing: Pacing,
    pub shaders: Option<PathBuf>,
    pub size: Option<[u32; 2]>,
    pub name: Option<String>,
    /// Whether files may listen beyond loopback.
    pub allows_network: bool,
    /// Whether a take is replayed although its files have changed.
    pub allows_changed_files: bool,
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new()
        .name(name.into())
        .spawn(work)
        .expect("a thread can be started");
}

/// For a thread that runs scripts, or may drop their values. Such a stack counts in full against a `ulimit`.
fn spawn_deep(name: &str, work: impl FnOnce() + Send + 'static) {
    let builder = std::thread::Builder::new()
        .name(name.into())
        .stack_size(script::STACK_BYTES);
    builder.spawn(work).expect("a thread can be started");
}

/// The main function of the console thread. It gets the replies, and the keys that went astray in a window.
pub type ConsoleMain = fn(&Channels, &Receiver<Reply>, &Receiver<KeyEvent>);

/// Runs the live program until it is told to end. `run_console` runs only if there is a terminal.
pub fn run(options: Options, run_console: ConsoleMain) -> anyhow::Result<()> {
    let Options {
        opening,
        take,
        trace,
        pacing,
        shaders,
        size,
        name,
        allows_network,
        allows_changed_files,
    } = options;
    let take = take.map(std::path::absolute).transpose()?;
    let create = |path: PathBuf| {
        std::fs::File::create_new(&path)
            .with_context(|| crate::assets::output_paths::cannot_write(&path))
    };
    let trace = trace.map(create).transpose()?;
    let beginning = Beginning::new(opening, shaders, allows_changed_files)?;
    let network = if allows_network {
        NetworkPorts {
            osc: true,
            tracking: true,
        }
    } else {
        beginning.network()
    };
    let first_stem = beginning
        .header
        .inputs
        .files
        .first()
        .and_then(|file| file.file_stem());
    let stem = first_stem.map_or("demo".into(), |stem| stem.to_string_lossy().into_owned());
    let has_console = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    let (
        hub,
        Inboxes {
            orders,
            cues,
            replies,
            stray_keys,
            endings,
        },
    ) = Channels::new(beginning.first_show(), has_console);
    let listener = socket::Listener::open(name.as_deref(), &stem, &hub)?;
    hub.board().name = listener.name.clone();
    let shutdown = Shutdown::new(hub.clone(), listener.path.clone(), orders.clone());
    let window_is_open = shutdown.end_on_signals()?;
    shutdown.end_on_panic();
    let _terminal = has_console
        .then(terminal::Guard::take_over)
        .transpose()
        .context("cannot set up the terminal")?;
    if has_console {
        let hub = hub.clone();
        let token = shutdown.console_token();
        spawn_deep("console", move || {
            run_console(&hub, &replies, &stray_keys);
            drop(token);
            // The window may play on without its terminal, and nobody reads the replies then.
            for _unread in replies {}
        });
    }
    let worker = beginning.into_worker(&hub);
    if let Some(journal) = &worker.journal {
        shutdown.set_journal(journal.handle().clone());
    }
    if let Some(file) = trace {
        hub.cue(RenderMessage::Trace(file));
    }
    if let Some(path) = take {
        hub.order(WorkerMessage::Take(path));
    }
    spawn_deep("worker", move || worker.run(&orders));
    let start_drawing = |output: Output| {
        let hub = hub.clone();
        let cues = cues.clone();
        let token = shutdown.drawing_token();
        spawn_deep("draw", move || {
            performer::run(output, pacing, NetworkConsent::new(network), &hub, &cues);
            drop(token);
        });
    };
    match window::Display::connect() {
        Ok(display) => display.run(&hub, size, &start_drawing, &|| _ = shutdown.run()),
        Err(cause) => start_drawing(Output::terminal(&hub, &cause, size)),
    }
    drop(window_is_open);
    let ending = endings.recv().context("the program lost its threads")?;
    let has_made_films = shutdown.run();
    ending?;
    anyhow::ensure!(has_made_films, "a recording could not be finished");
    Ok(())
}
