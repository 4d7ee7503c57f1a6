//! The render loop's side of the inspectors: picking a brush path, finding pops, drawing the
//! overlays, and collecting the data for the console's panels.

use glam::Vec2;

use crate::app::live::Channels;
use crate::app::live::output::surface::EyeDrawings;
use crate::app::live::transport::Transport;
use crate::app::live::transport::rewind_buffer::RewindBuffer;
use crate::app::protocol::Reply;
use crate::app::protocol::actions::{PathChoice, REWIND_SECONDS};
use crate::app::protocol::inspector_data::{CHART_SECONDS, ChartSample, InspectorData, PickedPath};
use crate::app::protocol::status::Panel;
use crate::base::diagnostic::{Diagnostic, printable};
use crate::engine::coherence::ShortId;
use crate::engine::drawing::Drawing;
use crate::engine::inspect;
use crate::engine::inspect::{BrushPathEvent, OverlayInputs};
use crate::engine::look::Inspect;
use crate::engine::pipeline::EyeView;
use crate::session::SettingChange;

/// A click finds a line that is within this many points.
const CLICK_RADIUS: f32 = 24.0;
/// The zoom of the magnifier.
const MAGNIFICATION: f32 = 5.0;
/// A path's history stops at the frame that brings it to this many entries.
const MAX_HISTORY: usize = 24;

/// What the user has picked for inspection.
#[derive(Default)]
pub struct Inspector {
    /// The id of the picked brush path.
    pub picked: Option<u64>,
    /// The frame of the pop that was last gone to.
    last_pop_frame: Option<usize>,
}

/// For each pane and eye, the drawing with its overlays, or `None` if it has no overlays.
pub struct OverlaidDrawings(Vec<Vec<Option<Drawing>>>);

impl OverlaidDrawings {
    /// The drawings to show: the overlaid ones, and otherwise those of the current frame.
    pub fn over<'a>(&'a self, transport: &'a Transport) -> Vec<EyeDrawings<'a>> {
        let mut panes = Vec::new();
        for (pane, overlaid) in transport.buffer.current.panes.iter().zip(&self.0) {
            let eyes = pane.eyes().zip(overlaid);
            panes.push(
                eyes.map(|(eye, overlaid)| overlaid.as_ref().unwrap_or(&eye.view.drawing))
                    .collect(),
            );
        }
        panes
    }
}

impl Inspector {
    /// Draws the overlays of the current frame. The left pane has the picked path, and the right
    /// pane of a split view has the caption.
    pub fn draw_overlays(
        &self,
        transport: &Transport,
        settings: &Inspect,
        split_caption: Option<&str>,
        has_words: bool,
    ) -> OverlaidDrawings {
        let mut panes = Vec::new();
        for (index, pane) in transport.buffer.current.panes.iter().enumerate() {
            let inputs = || OverlayInputs {
                picked: if index == 0 { self.picked } else { None },
                caption: if index == 1 { split_caption } else { None },
                has_text: has_words,
                settings,
            };
            panes.push(
                pane.eyes()
                    .map(|eye| eye.with_overlays(&eye.view.drawing, inputs()))
                    .collect(),
            );
        }
        OverlaidDrawings(panes)
    }

    pub fn pick(
        &mut self,
        choice: PathChoice,
        view: &EyeView,
        settings: &Inspect,
        channels: &Channels,
    ) -> Reply {
        let ids = inspect::brush_path_ids(view);
        let id = match choice {
            PathChoice::Id(id) if ids.contains(&id) => Some(id),
            PathChoice::Id(id) => {
                let error = Diagnostic::error(format!("this frame has no path {}", ShortId(id)));
                return Reply::error(&error.hint(":pick without a number takes each path in turn"));
            }
            PathChoice::Next => {
                let current = ids.iter().position(|&id| Some(id) == self.picked);
                let next = current.and_then(|index| ids.get(index + 1));
                next.or(ids.first()).copied()
            }
            PathChoice::At(position) => path_at(position, view, settings),
        };
        self.select(id, channels);
        match id {
            Some(id) => Reply::line(format!("picked path {}", ShortId(id))),
            None => Reply::line(
                "no line is there; hatching and sketches cannot be picked, as they are fixed to their surface and cannot pop",
            ),
        }
    }

    /// Rewinds to the latest pop and picks its path. Called again, it goes to the pop before.
    pub fn go_to_last_pop(&mut self, transport: &mut Transport, channels: &Channels) -> Reply {
        let cursor = transport.buffer.cursor();
        let search_end = if self.last_pop_frame == Some(cursor) {
            cursor
        } else {
            cursor + 1
        };
        let Some(pop) = transport.go_to_pop(search_end) else {
            return Reply::line(format!(
                "nothing popped before this, in the last {REWIND_SECONDS} seconds or so"
            ));
        };
        self.last_pop_frame = Some(transport.buffer.cursor());
        self.select(Some(pop.brush_path_ids[1]), channels);
        let time = transport.request().time;
        Reply::line(printable(&format!("at {time:.2} s, {pop}")))
    }

    fn select(&mut self, id: Option<u64>, channels: &Channels) {
        self.picked = id;
        if id.is_some() {
            channels.status.set_panel(Some(Panel::Line));
        }
    }

    /// The change that zooms in on the picked path or its pop, or that zooms out again.
    pub fn toggled_zoom(&self, transport: &Transport, settings: &Inspect) -> SettingChange {
        if settings.zoom[0] > 1.0 {
            return SettingChange::ZoomOut;
        }
        let pane = &transport.buffer.current.panes[0];
        let picked = self.picked.unwrap_or(u64::MAX);
        let pops = &pane.summary().pops;
        let centre = match pops
            .iter()
            .find(|pop| pop.is_visible && pop.brush_path_ids[1] == picked)
        {
            Some(pop) => pop.screen / pane.view.drawing.eye.extent,
            None => pane
                .path_details(picked)
                .map_or(Vec2::splat(0.5), |details| details.relative_position),
        };
        SettingChange::ZoomIn {
            factor: MAGNIFICATION,
            centre: centre.clamp(Vec2::ZERO, Vec2::ONE),
        }
    }

    /// Collects what the line and chart panels show. While paused, it first measures the frames of
    /// the charts that have not been measured.
    pub fn panel_data(&self, transport: &mut Transport) -> InspectorData {
        let buffer = &mut transport.buffer;
        let charted = buffer.earlier(CHART_SECONDS)..buffer.cursor() + 1;
        if transport.is_paused {
            buffer.measure(charted.clone());
        }
        let mut samples = Vec::new();
        let mut age = 0.0;
        for number in charted.rev() {
            let entry = buffer.entry(number);
            samples.push(ChartSample {
                age,
                steadiness: entry.reading.as_ref().map(|reading| reading.steadiness),
                timings: entry.timings,
            });
            age += entry.request.step;
        }
        samples.reverse();
        let picked = self.picked.map(|id| PickedPath {
            id,
            details: buffer.current.panes[0].path_details(id),
            history: path_history(buffer, id),
        });
        InspectorData { samples, picked }
    }
}

/// The brush path under a click in either pane, through any zoom of the overlays.
fn path_at(position: Vec2, view: &EyeView, settings: &Inspect) -> Option<u64> {
    let extent = view.drawing.eye.extent;
    let in_pane = position.with_x(position.x % extent.x);
    let overlays = OverlayInputs {
        picked: None,
        caption: None,
        has_text: false,
        settings,
    };
    let (unzoomed, point_size) = overlays.undo_zoom(in_pane, extent);
    inspect::pick_brush_path(view, unzoomed, CLICK_RADIUS * point_size)
}

/// The pops and events of path `id` with their times, latest first.
fn path_history(buffer: &RewindBuffer, id: u64) -> Vec<(f64, String)> {
    let mut history = Vec::new();
    for number in (buffer.frames().start..=buffer.cursor()).rev() {
        if history.len() >= MAX_HISTORY {
            break;
        }
        let entry = buffer.entry(number);
        let Some(reading) = &entry.reading else {
            continue;
        };
        let time = entry.request.time;
        for pop in &reading.pops {
            if pop.is_visible && pop.brush_path_ids.contains(&id) {
                let cause = pop.cause.name_and_explanation()[0];
                history.push((
                    time,
                    format!(
                        "{} px popped by {:.0} px: {cause}",
                        pop.length_px, pop.jump_px
                    ),
                ));
            }
        }
        for &(path, event) in &reading.events {
            if path == id {
                history.push((time, event.to_string()));
            } else if matches!(event, BrushPathEvent::Absorbed(absorbed) if absorbed == id) {
                history.push((time, format!("healed into path {path}")));
            }
        }
    }
    history
}
