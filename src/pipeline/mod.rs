//! The frame function: scene, look, time and the last frame's state in, a drawing for each eye out.

mod shapes;
mod styled;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::coherence::{self, Sighting, Track};
use crate::diagnostic::Diagnostic;
use crate::lines::{self, LineKind, Occluders, Posed, Query};
use crate::look::{Look, Moment, Name};
use crate::marks::{self, Hatch, RowCache};
use crate::scene::{self, Bounds, LitFrom, Nudge, Scene, Tableau};
use crate::screen::Eye;
use crate::stroke::{self, Drawing, Pen, StrokePoint, Surface};
use shapes::Shapes;
use styled::Styled;

/// Each track numbers its brush paths within a block of this many ids.
const IDS_PER_TRACK: u64 = 1_000_000_000;

/// A scene and its look, as one evaluation left them.
pub struct Show {
    pub scene: Scene,
    pub look: Look,
}

#[derive(Clone, Copy)]
pub struct Request {
    pub time: f64,
    /// Seconds since the last frame. It runs on while `time` is paused.
    pub step: f32,
    /// The picture's width over its height.
    pub aspect: f32,
    /// What the camera orbits.
    pub bounds: Bounds,
    pub nudge: Nudge,
}

impl Request {
    /// Frame `number` of a film of `size` pixels.
    pub fn of_film(show: &Show, number: u64, fps: f64, [width, height]: [u32; 2]) -> Self {
        let aspect = width as f32 / height as f32;
        Self {
            time: number as f64 / fps,
            step: fps.recip() as f32,
            aspect,
            bounds: show.scene.bounds,
            nudge: Nudge::default(),
        }
    }
}

/// What one frame hands to the next. Cloning it is cheap.
#[derive(Clone, Default)]
pub struct State {
    /// By eye, object and kind of line.
    tracks: BTreeMap<(usize, Name, LineKind), Arc<Track>>,
    rows: BTreeMap<Name, RowCache>,
    shapes: Shapes,
    tracks_started: u64,
}

/// One kind of line on one object, parameterized.
pub struct Lines {
    pub object: Name,
    pub kind: LineKind,
    pub posed: Posed,
    pub period: f32,
    pub track: Arc<Track>,
}

/// What one eye sees.
pub struct View {
    pub lines: Vec<Lines>,
    pub drawing: Drawing,
}

/// Wall time of each stage, summed over the eyes.
#[derive(Clone, Copy, Default)]
pub struct Timings {
    /// Reading the settings, closures included, and playing the clips.
    pub pose: Duration,
    /// Deforming and refitting, extraction, visibility and joining.
    pub paths: Duration,
    pub coherence: Duration,
    pub hatching: Duration,
    pub strokes: Duration,
}

pub struct Frame {
    pub views: Vec<View>,
    pub state: State,
    pub timings: Timings,
    /// Errors of closures, each of which kept its last good value.
    pub faults: Vec<Diagnostic>,
}

/// Equal arguments give an equal frame, whatever the number of threads.
pub fn frame(show: &Show, request: &Request, previous: &State) -> Frame {
    let (mut timings, faults) = (Timings::default(), RefCell::default());
    let moment = Moment::new(request.time, &faults);
    let (Show { scene, look }, Request { bounds, nudge, aspect, .. }) = (show, *request);
    let tableau = timed(&mut timings.pose, || Tableau::new(&scene.actors, look, moment));
    let centre_eye = scene::eye(&look.read(None, moment), &tableau.cameras, bounds, nudge, aspect);
    let light = scene::lights(look, moment, &centre_eye, &tableau.lights, bounds);
    let (posed, shapes) =
        timed(&mut timings.paths, || shapes::pose(scene, &tableau, bounds, &previous.shapes));
    let objects = timed(&mut timings.pose, || styled::style(posed, look, moment, &centre_eye));
    let mut painter = Painter {
        objects: &objects,
        request,
        previous,
        timings,
        state: State { tracks_started: previous.tracks_started, shapes, ..State::default() },
    };
    let view = |(number, eye): (usize, Eye)| {
        let lines = painter.lines(number, &eye);
        let mut strokes = painter.hatching(&eye, light);
        strokes.extend(painter.line_strokes(&lines));
        let surfaces = objects.iter().map(|styled| styled.surface.clone()).collect();
        View {
            lines,
            drawing: Drawing {
                eye,
                world: bounds.sphere,
                time: request.time,
                page: look.read(None, moment),
                light,
                surfaces,
                strokes,
            },
        }
    };
    let views = [centre_eye].into_iter().enumerate().map(view).collect();
    Frame { views, state: painter.state, timings: painter.timings, faults: faults.take() }
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}

/// Runs the stages of one frame, and gathers the state for the next.
struct Painter<'a> {
    objects: &'a [Styled<'a>],
    request: &'a Request,
    previous: &'a State,
    state: State,
    timings: Timings,
}

impl Painter<'_> {
    /// In the order of the objects, and of each one's `lines`.
    fn lines(&mut self, eye_number: usize, eye: &Eye) -> Vec<Lines> {
        let objects = self.objects;
        let mut jobs = Vec::new();
        for (object, styled) in objects.iter().enumerate() {
            let creases_drawn = styled.lines.iter().any(|(kind, ..)| *kind == LineKind::Crease);
            for (kind, _, settings) in &styled.lines {
                let previous = self.previous.tracks.get(&(eye_number, styled.object.name.clone(), *kind));
                jobs.push((
                    Query { object, kind: *kind, creases_drawn },
                    settings,
                    previous,
                    self.state.tracks_started * IDS_PER_TRACK,
                ));
                self.state.tracks_started += u64::from(previous.is_none());
            }
        }
        let paths: Vec<_> = timed(&mut self.timings.paths, || {
            let occluders =
                Occluders::new(objects.iter().map(|styled| styled.surface.posed.clone()).collect());
            jobs.par_iter().map(|(query, ..)| lines::visible_paths(&occluders, eye, *query)).collect()
        });
        let step = self.request.step;
        let lines: Vec<Lines> = timed(&mut self.timings.coherence, || {
            let advanced =
                jobs.into_par_iter().zip(paths).map(|((query, settings, previous, first_id), paths)| {
                    let Styled { object, surface: Surface { posed, .. }, .. } = &objects[query.object];
                    let sighting = Sighting {
                        mesh: &posed.mesh,
                        view: eye.seeing(posed.scene_from_mesh),
                        kind: query.kind,
                        step,
                    };
                    let track = coherence::advance(previous, paths, &sighting, settings, first_id);
                    Lines {
                        object: object.name.clone(),
                        kind: query.kind,
                        posed: posed.clone(),
                        period: settings.period as f32,
                        track,
                    }
                });
            advanced.collect()
        });
        self.state.tracks.extend(
            lines.iter().map(|lines| ((eye_number, lines.object.clone(), lines.kind), lines.track.clone())),
        );
        lines
    }

    fn line_strokes(&mut self, lines: &[Lines]) -> Vec<StrokePoint> {
        let pens: Vec<&Pen> =
            self.objects.iter().flat_map(|styled| &styled.lines).map(|(_, pen, _)| pen).collect();
        let draw = |(lines, pen): (&Lines, &Pen)| {
            let mut strokes = Vec::new();
            lines.track.strands.iter().for_each(|strand| stroke::draw_strand(strand, pen, &mut strokes));
            strokes
        };
        timed(&mut self.timings.strokes, || lines.par_iter().zip(pens).map(draw).collect::<Vec<_>>().concat())
    }

    fn hatching(&mut self, eye: &Eye, light: LitFrom) -> Vec<StrokePoint> {
        let mut strokes = Vec::new();
        for Styled { object, surface, size, hatching, .. } in self.objects {
            let Some((hatching, first_spacing, pen)) = hatching else { continue };
            let job = Hatch {
                posed: &surface.posed,
                opening: object.opening,
                size: *size,
                first_spacing: *first_spacing,
                brush_reach: pen.reach(),
                brush_taper: pen.brush.taper,
                eye,
                light,
                hatching,
            };
            let known = self
                .state
                .rows
                .get(&object.name)
                .or(self.previous.rows.get(&object.name))
                .cloned()
                .unwrap_or_default();
            let (batches, rows) = timed(&mut self.timings.hatching, || marks::hatch(&job, &known));
            self.state.rows.insert(object.name.clone(), rows);
            timed(&mut self.timings.strokes, || {
                let drawn: Vec<_> =
                    batches.par_iter().map(|marks| stroke::draw_marks(marks, pen, eye)).collect();
                drawn.iter().for_each(|batch| strokes.extend_from_slice(batch));
            });
        }
        strokes
    }
}
