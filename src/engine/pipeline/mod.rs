//! The frame function: scene, look, time and the last frame's state in, a drawing for each eye out.

mod kit;
pub mod offline;
mod painter;
mod screening;
mod shapes;
mod staging;
mod state;
mod styled;
mod tracking;
mod viewing;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Diagnostic;
use crate::engine::audio;
use crate::engine::coherence::Track;
use crate::engine::display::ProjectionAssets;
use crate::engine::drawing::Drawing;
use crate::engine::drawing::media::Pictures;
use crate::engine::look::{
    Clock, Feeds, Group, Inspect, LineKind, Look, Moment, Name, Node, SignalContext,
};
use crate::engine::marks::{MarkPoint, PlacedSketch};
use crate::engine::scene::sketches::Sketch;
use crate::engine::scene::{Bounds, CameraOffset, DeformBackend, PosedMesh, Scene};
use offline::SolvedFrame;
pub use staging::{COARSENESSES, Transition};
pub use state::State;

/// A scene and its look, as one evaluation left them.
#[derive(Clone)]
pub struct Show {
    pub scene: Scene,
    pub look: Look,
    pub pictures: Pictures,
    pub fittings: ProjectionAssets,
    pub sketches: Vec<Arc<PlacedSketch>>,
    /// The sketch that was last drawn in or picked.
    pub current: Option<Arc<Sketch>>,
    pub track: Option<Arc<audio::SoundTrack>>,
    /// The lines of code that last changed it.
    pub code: Vec<String>,
    /// How many console inputs are in effect. A later show with fewer has had some undone.
    pub inputs: usize,
    pub fade: Option<staging::Fade>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub time: f64,
    /// Seconds since the last frame. It runs on while `time` is paused.
    pub step: f32,
    /// The output's, in pixels. Only its shape has a say in the frame.
    pub size: [u32; 2],
    /// What the camera orbits.
    pub bounds: Bounds,
    pub nudge: CameraOffset,
    /// The beat and the tempo, if they are kept live. Otherwise they follow from the settings.
    pub beat: Option<(f64, f64)>,
    #[serde(skip)]
    pub feeds: Arc<Feeds>,
    /// An index into [`COARSENESSES`].
    pub coarseness: usize,
    /// 1 in a blackout.
    pub darkness: f32,
    /// It deforms the large meshes, in place of the CPU.
    #[serde(skip)]
    pub shaper: Option<Arc<dyn DeformBackend>>,
}

impl Request {
    /// Frame `number` of a film of `size` pixels.
    pub fn of_film(show: &Show, number: u64, fps: f64, size: [u32; 2]) -> Self {
        Self::at(show, number as f64 / fps, fps.recip() as f32, size)
    }

    /// With nothing from outside but the show's own sound file.
    pub fn at(show: &Show, time: f64, step: f32, size: [u32; 2]) -> Self {
        let mut feeds = Feeds::new();
        if let Some(track) = &show.track {
            let gain = show.look.read_one(
                &Node::defaults(Group::Sound).key("gain"),
                Moment::new(time, &RefCell::default()),
            );
            track.heard_at(time).feed(gain, &mut feeds);
        }
        Self {
            time,
            beat: None,
            feeds: feeds.into(),
            coarseness: 0,
            darkness: 0.0,
            shaper: None,
            step,
            size,
            bounds: show.scene.bounds,
            nudge: CameraOffset::default(),
        }
    }

    /// Whether one that was read from a file can be drawn.
    pub fn is_sound(&self) -> bool {
        let (
            CameraOffset {
                orbit,
                retreat,
                shift,
                head,
            },
            Bounds { sphere, reach },
        ) = (self.nudge, self.bounds);
        let numbers = [
            orbit.length(),
            retreat.exp2(),
            shift.length(),
            head.length(),
            reach,
            self.step,
        ];
        self.size.iter().all(|side| (1..=1 << 16).contains(side))
            && numbers.iter().all(|number| (0.0..1e9).contains(number))
            && (0.0..1e12).contains(&self.time)
            && sphere.radius > 0.0
    }

    fn coarsening(&self) -> (u8, f32) {
        COARSENESSES[self.coarseness.min(COARSENESSES.len() - 1)]
    }
}

/// One kind of line on one object, parameterized.
pub struct Lines {
    pub object: Name,
    pub kind: LineKind,
    pub is_hidden: bool,
    pub posed: PosedMesh,
    pub period: f32,
    /// The one that gives it its coherence.
    pub brush: Name,
    pub track: Arc<Track>,
    /// That of the last frame.
    pub previous: Option<Arc<Track>>,
}

/// The strokes of one sketch, before they are inked.
pub struct Spines {
    pub sketch: Arc<Sketch>,
    pub batches: Vec<Vec<MarkPoint>>,
    /// Whether they are drawn whatever their depth.
    pub is_on_top: bool,
}

/// What one eye sees.
pub struct View {
    pub lines: Vec<Lines>,
    pub sketches: Vec<Spines>,
    /// The strokes of scripted hatching, before they are inked.
    pub hatching: Vec<Vec<MarkPoint>>,
    pub drawing: Drawing,
}

/// Wall time of each stage, summed over the eyes.
#[derive(Clone, Copy, Default)]
pub struct Timings {
    /// Reading the settings, closures included, playing the clips, and drawing shadow maps.
    pub pose: Duration,
    /// Deforming and refitting, extraction, visibility and joining.
    pub paths: Duration,
    pub coherence: Duration,
    pub hatching: Duration,
    /// With their strokes.
    pub sketches: Duration,
    pub strokes: Duration,
}

pub struct Frame {
    /// One, or the left eye and then the right.
    pub views: Vec<View>,
    pub state: State,
    pub timings: Timings,
    /// Errors of closures, each of which kept its last good value.
    pub faults: Vec<Diagnostic>,
    /// Warnings of values that were held to their range.
    pub notices: Vec<Diagnostic>,
    pub clock: Clock,
    /// The feeds that it read.
    pub asked: BTreeSet<Name>,
}

impl Frame {
    pub fn drawings(&self) -> Vec<&Drawing> {
        self.views.iter().map(|view| &view.drawing).collect()
    }
}

/// How much of a frame is wanted.
#[derive(Clone, Copy)]
pub enum FrameMode<'a> {
    Draw,
    /// The lines and the state, which come out as if it were drawn, but no strokes.
    Rehearse,
    /// The same for an offline solution, which has no use for a stochastic search.
    Survey,
    /// Takes the patterns from such a solution, and draws if it is told to. The last frame's state has no say.
    Follow(&'a SolvedFrame, bool),
}

impl FrameMode<'_> {
    fn draws(self) -> bool {
        matches!(self, Self::Draw | Self::Follow(_, true))
    }
}

impl Show {
    pub fn overlays(&self, time: f64) -> Inspect {
        self.look.read(None, Moment::new(time, &RefCell::default()))
    }
}

pub fn frame(show: &Show, request: &Request, previous: &State) -> Frame {
    work(FrameMode::Draw, show, request, previous)
}

/// Equal arguments give an equal frame, whatever the number of threads.
pub fn work(duty: FrameMode, show: &Show, request: &Request, previous: &State) -> Frame {
    let before = if let FrameMode::Follow(cel, _) = duty {
        &cel.levels
    } else {
        &previous.levels
    };
    let (faults, present) = (
        RefCell::default(),
        SignalContext::new(request.feeds.clone(), &before.memory, request.step),
    );
    let moment = Moment {
        present: Some(&present),
        ..Moment::new(request.time, &faults)
    };
    let clock = show.clock(request, moment);
    let finishing = show.finishing(request, Moment { clock, ..moment }, before.frames);
    let (views, mut state, timings) = viewing::views(
        duty,
        show,
        request,
        previous,
        Moment { clock, ..moment },
        &finishing,
    );
    (state.levels.memory, state.levels.frames) = (present.memory(request.time), before.frames + 1);
    let (notices, asked) = (present.notices.take(), present.asked.take());
    let mut frame = Frame {
        views,
        state,
        timings,
        faults: faults.take(),
        notices,
        clock,
        asked,
    };
    show.dissolve(&mut frame, duty, request, previous);
    frame
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}

#[cfg(test)]
mod stage_tests;
