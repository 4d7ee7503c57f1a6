//! The live program: its threads, and the messages between them.
//!
//! The main thread runs the window. One thread draws, one runs the console, and a worker evaluates
//! and loads. None waits for another: they pass messages and immutable snapshots.

mod beginning;
mod board;
mod cells;
mod desk;
mod easel;
pub mod findings;
mod governor;
mod hub;
mod messages;
mod metronome;
mod monitors;
mod offload;
mod output;
mod performer;
mod pointer;
mod probes;
mod recorder;
pub mod socket;
mod surface;
mod tape;
mod tracker;
mod transport;
mod udp;
mod watch;
mod window;
mod worker;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use crossbeam_channel::{Receiver, Sender};

pub use board::{Board, Panel};
pub use cells::{Cell, Cells};
pub use desk::Trigger;
pub use hub::{Hub, Inboxes};
pub use messages::{Cue, Order, Reply};
pub use monitors::list as list_monitors;
pub use offload::Deform;
pub use performer::Pacing;
pub use window::why_no_display;

use crate::console::{self, terminal};
use crate::panics;
use crate::platform::{self, Signal};
use crate::script;
use crate::session::Inputs;
use beginning::Beginning;
use output::Output;

/// How long the last frame may take to finish on the way out. A hidden window can block for ever.
const LAST_FRAME_WAIT: Duration = Duration::from_secs(2);
/// How long the window may take to close after a signal. With a dead or frozen X server it never does.
const CLOSING_WAIT: Duration = Duration::from_secs(10);
const PANIC_STATUS: i32 = 101;

/// What a run begins with.
pub enum Opening {
    Files(Inputs),
    /// These two have a take. With none, the newest journal that a crash has left.
    Replay(PathBuf),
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
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().name(name.into()).spawn(work).expect("a thread can be started");
}

/// For a thread that runs scripts, or may drop their values. Such a stack counts in full against a `ulimit`.
fn spawn_deep(name: &str, work: impl FnOnce() + Send + 'static) {
    let builder = std::thread::Builder::new().name(name.into()).stack_size(script::STACK_BYTES);
    builder.spawn(work).expect("a thread can be started");
}

pub fn run(options: Options) -> anyhow::Result<()> {
    let Options { opening, take, trace, pacing, shaders, size, name } = options;
    let take = take.map(std::path::absolute).transpose()?;
    let create =
        |path: PathBuf| std::fs::File::create_new(&path).with_context(|| crate::export::cannot_write(&path));
    let trace = trace.map(create).transpose()?;
    let beginning = Beginning::new(opening, shaders)?;
    let stem = beginning
        .header
        .inputs
        .files
        .first()
        .and_then(|file| file.file_stem())
        .map_or("demo".into(), |stem| stem.to_string_lossy().into_owned());
    let has_console = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    let (hub, Inboxes { orders, cues, replies, endings, finished }) =
        Hub::new(beginning.session.show(), has_console);
    let listener = socket::Listener::open(name.as_deref(), &stem, &hub)?;
    hub.board().name = listener.name.clone();
    let window_is_open = end_on_signals(&hub, listener.path.clone())?;
    restore_on_panic(listener.path.clone());
    let terminal =
        has_console.then(terminal::Guard::take_over).transpose().context("cannot set up the terminal")?;
    if has_console {
        let (hub, replies) = (hub.clone(), replies.clone());
        spawn_deep("console", move || console::run(&hub, &replies));
    }
    let worker = beginning.into_worker(&hub);
    let journal = worker.journal.as_ref().map(|journal| journal.path.clone());
    trace.into_iter().for_each(|file| hub.cue(Cue::Trace(file)));
    take.into_iter().for_each(|path| hub.order(Order::Take(path)));
    spawn_deep("worker", move || worker.run(&orders));
    let start_drawing = |output: Output| {
        let (hub, cues, finished) = (hub.clone(), cues.clone(), finished.0.clone());
        spawn_deep("draw", move || {
            performer::run(output, pacing, &hub, &cues);
            _ = finished.send(());
        });
    };
    match window::Display::connect() {
        Ok(display) => display.run(&hub, size, &start_drawing),
        Err(cause) => start_drawing(Output::terminal(&hub, &cause, size)),
    }
    drop(window_is_open);
    let ending = endings.recv().context("the program lost its threads")?;
    hub.cue(Cue::Stop);
    drop(finished.0);
    _ = finished.1.recv_timeout(LAST_FRAME_WAIT);
    drop(terminal);
    take_leave(&hub, &replies);
    // Only a run that ends as it should has no use for its journal.
    _ = journal.filter(|_| ending.is_ok()).map(std::fs::remove_file);
    ending
}

/// Waits for any film, and says what the console no longer can.
fn take_leave(hub: &Hub, replies: &Receiver<Reply>) {
    for writer in hub.take_writers().into_iter().filter(|writer| !writer.is_finished()) {
        hub::log("finishing the recording");
        _ = writer.join();
        replies
            .try_iter()
            .flat_map(|reply| [reply.lines, reply.errors].concat())
            .for_each(|line| hub::log(&line));
    }
    if hub.board().has_unkept_sketches {
        hub::log("Some strokes were not kept. The next start offers them back.");
    }
}

/// What it returns must be dropped once the window has closed.
fn end_on_signals(hub: &Arc<Hub>, socket: PathBuf) -> anyhow::Result<Sender<()>> {
    let signals = platform::catch_signals().context("cannot catch signals")?;
    let (hub, (is_open, closing)) = (hub.clone(), crossbeam_channel::bounded(0));
    spawn("signals", move || {
        for signal in signals {
            if signal == Signal::HangUp && hub.windows.get().is_some() {
                terminal::abandon();
                continue;
            }
            hub.end(Ok(()));
            if closing.recv_timeout(CLOSING_WAIT).is_err_and(|error| error.is_timeout()) {
                terminal::restore();
                hub::log("error: the display does not answer");
                exit_at_once(&socket, 1);
            }
        }
    });
    Ok(is_open)
}

/// Other threads may be inside the graphics driver, whose exit handlers would then crash.
fn exit_at_once(socket: &Path, status: i32) -> ! {
    _ = std::fs::remove_file(socket);
    signal_hook::low_level::exit(status)
}

/// A panic ends the program with the terminal restored, unless it is forgiven.
fn restore_on_panic(socket: PathBuf) {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if panics::is_forgiven() {
            return report(panic);
        }
        terminal::restore();
        report(panic);
        exit_at_once(&socket, PANIC_STATUS);
    }));
}
