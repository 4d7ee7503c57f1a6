//! The live program: its threads, and how they start.
//!
//! | Thread | Module | Job |
//! | --- | --- | --- |
//! | main | `window` | Runs the windows' events, and owns the `sketch_editor` |
//! | draw | `render_loop` | Polls the `control_inputs`, advances the `transport`, draws to the `output` |
//! | worker | `worker` | Owns the session: evaluates inputs and reloads files |
//! | console | `app::console` | Runs the prompt in the terminal |
//! | socket | `socket` | Serves `inkloop send` |
//!
//! None waits for another: they pass messages and immutable snapshots through [`Channels`].

mod channels;
mod control_inputs;
mod immediate;
mod output;
mod render_loop;
mod shutdown;
mod sketch_editor;
mod snapshot;
pub mod socket;
mod startup;
pub mod terminal;
mod transport;
mod window;
mod worker;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use crossbeam_channel::Receiver;
use ratatui::crossterm::event::KeyEvent;

use crate::app::protocol::Reply;
use crate::app::protocol::messages::{RenderMessage, WorkerMessage};
use crate::assets::output_paths;
use crate::script;
use crate::session::take::NetworkPorts;
use crate::session::{CameraAccess, Inputs};
use control_inputs::network_consent::NetworkConsent;
use output::Output;
use output::stream::StreamTarget;
use shutdown::Shutdown;
use startup::Startup;
use window::WindowSystem;

pub use channels::Channels;
#[cfg(test)]
pub use channels::Inboxes;
pub use control_inputs::Trigger;
pub use render_loop::FrameRateOptions;
pub use render_loop::deform_selector::Deform;
pub use window::why_no_display;
pub use window::window_set::list_monitors;

/// What a run begins with.
pub enum StartFrom {
    Files(Inputs),
    /// A take to replay.
    Replay(PathBuf),
    /// A take or a journal to go on from. `None` stands for the newest journal.
    Restore(Option<PathBuf>),
}

/// The options of a live run.
pub struct Options {
    pub opening: StartFrom,
    /// Where to record a take from the start.
    pub take: Option<PathBuf>,
    /// Where to write the paths of each frame.
    pub trace: Option<PathBuf>,
    pub frame_rate: FrameRateOptions,
    /// The folder of the user's shaders.
    pub shaders: Option<PathBuf>,
    pub size: Option<[u32; 2]>,
    /// The name by which `inkloop send` finds this instance.
    pub name: Option<String>,
    /// Whether files may listen beyond loopback.
    pub allows_network: bool,
    /// Whether files may open a camera.
    pub allows_camera: bool,
    /// The argument of `:stream`, to stream from the start.
    pub stream: Option<String>,
    pub is_locked: bool,
    /// Whether a take is replayed although its files have changed.
    pub allows_changed_files: bool,
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new()
        .name(name.into())
        .spawn(work)
        .expect("a thread can be started");
}

/// Starts a thread that runs scripts, or may drop their values. Its large stack counts in full
/// against a `ulimit`, so other threads do without.
fn spawn_with_script_stack(name: &str, work: impl FnOnce() + Send + 'static) {
    let builder = std::thread::Builder::new()
        .name(name.into())
        .stack_size(script::STACK_BYTES);
    builder.spawn(work).expect("a thread can be started");
}

/// The main function of the console thread. It gets the replies, and the keys that went astray in a
/// window.
pub type ConsoleMain = fn(&Channels, &Receiver<Reply>, &Receiver<KeyEvent>);

/// Runs the live program until it is told to end. `run_console` runs only if there is a terminal.
pub fn run(options: Options, run_console: ConsoleMain) -> anyhow::Result<()> {
    crate::base::platform::memory::disable_huge_pages();
    let take = options.take.map(std::path::absolute).transpose()?;
    let trace = options
        .trace
        .as_deref()
        .map(create_trace_file)
        .transpose()?;
    if let Some(argument) = &options.stream {
        StreamTarget::parse(argument)?;
    }
    let startup = Startup::new(
        options.opening,
        options.shaders,
        options.allows_changed_files,
    )?;
    let allowed_ports = if options.allows_network {
        NetworkPorts {
            osc: true,
            tracking: true,
        }
    } else {
        startup.network()
    };

    let has_console = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    let (channels, inboxes) = Channels::new(startup.first_show(), has_console);
    let server =
        socket::SocketServer::open(options.name.as_deref(), &startup.default_name(), &channels)?;
    channels.status.set_name(server.name.clone());
    let shutdown = Shutdown::new(
        channels.clone(),
        server.path.clone(),
        inboxes.worker.clone(),
    );
    let window_is_open = shutdown.end_on_signals()?;
    shutdown.end_on_panic();

    let _terminal;
    if has_console {
        _terminal = terminal::TerminalGuard::take_over().context("cannot set up the terminal")?;
        spawn_console(
            run_console,
            channels.clone(),
            inboxes.replies,
            inboxes.stray_keys,
            &shutdown,
        );
    }

    let mut worker = startup.into_worker(&channels);
    worker.set_camera_access(if options.allows_camera {
        CameraAccess::Allowed
    } else {
        CameraAccess::Typed
    });
    if options.is_locked {
        channels.status.toggle_lock();
    }
    if let Some(argument) = options.stream {
        channels.send_to_worker(WorkerMessage::Forward(RenderMessage::Stream(
            argument, None,
        )));
    }
    if let Some(journal) = worker.journal.handle() {
        shutdown.set_journal(journal.clone());
    }
    if let Some(file) = trace {
        channels.send_to_render_loop(RenderMessage::Trace(file));
    }
    if let Some(path) = take {
        channels.send_to_worker(WorkerMessage::StartTake(path));
    }
    spawn_with_script_stack("worker", move || worker.run(&inboxes.worker));

    let start_render_loop = |output: Output| {
        let channels = channels.clone();
        let inbox = inboxes.render_loop.clone();
        let token = shutdown.render_loop_token();
        let frame_rate = options.frame_rate;
        spawn_with_script_stack("draw", move || {
            let consent = NetworkConsent::new(allowed_ports);
            render_loop::run(output, frame_rate, consent, &channels, &inbox);
            drop(token);
        });
    };
    let shut_down = || _ = shutdown.run();
    match WindowSystem::connect() {
        Ok(system) => system.run(&channels, options.size, &start_render_loop, &shut_down),
        Err(cause) => start_render_loop(Output::terminal(&channels, &cause, options.size)),
    }
    drop(window_is_open);

    let ending = inboxes
        .endings
        .recv()
        .context("inkloop's worker threads stopped unexpectedly")?;
    let has_made_films = shutdown.run();
    ending?;
    anyhow::ensure!(has_made_films, "a recording could not be finished");
    Ok(())
}

fn spawn_console(
    run_console: ConsoleMain,
    channels: Arc<Channels>,
    replies: Receiver<Reply>,
    stray_keys: Receiver<KeyEvent>,
    shutdown: &Shutdown,
) {
    let token = shutdown.console_token();
    spawn_with_script_stack("console", move || {
        run_console(&channels, &replies, &stray_keys);
        drop(token);
        // The window may play on without its terminal, and nobody reads the replies then.
        for _unread in replies {}
    });
}

fn create_trace_file(path: &Path) -> anyhow::Result<std::fs::File> {
    std::fs::File::create_new(path).with_context(|| output_paths::cannot_write(path))
}
