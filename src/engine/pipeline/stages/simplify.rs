//! The simplify stage: weighs one eye's lines, and thins its hatching where lines supply the tone or
//! the emphasis is low.

use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;

use super::marks::EyeMarks;
use super::pose::{FrameEye, PreparedScene};
use crate::base::random;
use crate::engine::camera::Eye;
use crate::engine::drawing::StrokePoint;
use crate::engine::look::LineKind;
use crate::engine::marks::MarkPoint;
use crate::engine::occlusion::SurfaceProbe;
use crate::engine::pipeline::context::FrameContext;
use crate::engine::pipeline::style::StyledObject;
use crate::engine::pipeline::{FrameMode, FrameState, TrackedLines};
use crate::engine::simplify::{
    self, FocusField, InkDensity, LineSet, PastLines, SimplifyView, Tick,
};
use crate::engine::stroke::Pen;

/// Sets the weights of `lines` and of the hatching in `marks`. Returns the strokes of the ticks that
/// stand for tiny objects.
pub fn run(
    context: &FrameContext,
    scene: &PreparedScene,
    eye: &FrameEye,
    lines: &mut [TrackedLines],
    marks: &mut EyeMarks,
    state: &mut FrameState,
) -> Vec<StrokePoint> {
    if matches!(context.mode, FrameMode::Survey) {
        return Vec::new();
    }
    let timers = context.timers();
    let Some((strokes, density)) = timers.simplify.time(|| weigh_lines(scene, eye, lines)) else {
        return Vec::new();
    };
    timers
        .simplify
        .time(|| smooth_weights(context, eye, lines, state));
    if !context.mode.builds_strokes() {
        return Vec::new();
    }
    timers
        .hatching
        .time(|| thin_hatching(scene, &eye.camera, &density, marks));
    strokes
}

/// Returns the strokes of the ticks and the density of the ink, or `None` if nothing is to be thinned.
fn weigh_lines(
    scene: &PreparedScene,
    eye: &FrameEye,
    lines: &mut [TrackedLines],
) -> Option<(Vec<StrokePoint>, InkDensity)> {
    let (sets, ticks) = line_sets(scene, &eye.camera, lines);
    let mut hatchings = scene.objects.iter().flat_map(|object| &object.hatchings);
    let thins_anything = !scene.focus.is_even()
        || scene.objects.iter().any(|object| object.emphasis < 1.0)
        || sets.iter().any(|set| set.pen.brush.simplify > 0.0)
        || hatchings.any(|style| simplify_of(&style.pens) > 0.0);
    if !thins_anything {
        return None;
    }
    let view = SimplifyView {
        eye: &eye.camera,
        probe: SurfaceProbe {
            eye: &eye.camera,
            occluders: &scene.occluders,
            occlusion: Some(&eye.occlusion),
        },
        focus: &scene.focus,
    };
    let simplified = simplify::simplify(&sets, &ticks, &view);

    for (lines, weights) in lines.iter_mut().zip(simplified.lines) {
        lines.weights = Some(weights);
    }
    let mut strokes = Vec::new();
    for (tick, &weight) in ticks.iter().zip(&simplified.ticks) {
        tick.draw(weight, &eye.camera, &mut strokes);
    }
    Some((strokes, simplified.density))
}

/// Averages the weights of `lines` with those of the last frames, and leaves their history in `state`.
fn smooth_weights(
    context: &FrameContext,
    eye: &FrameEye,
    lines: &mut [TrackedLines],
    state: &mut FrameState,
) {
    let histories = &context.previous.weights;
    let step_seconds = context.request.step;
    let smooth = |lines: &mut TrackedLines| {
        let key = (eye.index, lines.object.clone(), lines.kind, lines.is_hidden);
        let previous = lines.previous.as_ref().zip(histories.get(&key));
        let past = previous.map(|(track, history)| PastLines::new(&track.patterned_paths, history));
        let paths = &lines.track.patterned_paths;
        let history = simplify::smooth(paths, lines.weights.as_mut()?, past, step_seconds);
        Some((key, Arc::new(history)))
    };
    state
        .weights
        .par_extend(lines.par_iter_mut().filter_map(smooth));
}

/// The greatest `simplify` of the pens' brushes.
fn simplify_of(pens: &[Pen]) -> f32 {
    pens.iter()
        .map(|pen| pen.brush.simplify)
        .fold(0.0, f32::max)
}

/// The pen of an object's silhouette, or else of the last visible lines that it draws.
fn main_pen<'a>(object: &'a StyledObject) -> Option<&'a Pen> {
    let mut visible = object.lines.iter().filter(|style| !style.is_hidden);
    let silhouette = visible
        .clone()
        .find(|style| style.kind == LineKind::Silhouette);
    silhouette.or(visible.next_back())?.pens.first()
}

/// A set for each of `lines`, and a tick for each object that is tiny.
fn line_sets<'a, 'scene: 'a>(
    scene: &'scene PreparedScene,
    eye: &Eye,
    lines: &'a [TrackedLines],
) -> (Vec<LineSet<'a>>, Vec<Tick<'scene>>) {
    let mut sets = Vec::with_capacity(lines.len());
    let mut ticks = Vec::new();
    let mut remaining = lines.iter();
    for object in &scene.objects {
        let posed = &object.surface.posed;
        let emphasis = || object.emphasis * scene.focus.emphasis_at(posed.centre());
        let tick = main_pen(object).and_then(|pen| Tick::new(posed, eye, pen, emphasis()));
        let seed = object
            .object
            .name
            .bytes()
            .fold(0, |seed, byte| random::mix(seed, byte.into()));
        for (style, lines) in object.lines.iter().zip(&mut remaining) {
            sets.push(LineSet {
                paths: &lines.track.patterned_paths,
                kind: style.kind,
                is_hidden: style.is_hidden,
                posed,
                pen: &style.pens[0],
                tapers: style.settings.tapers,
                emphasis: object.emphasis,
                seed,
                presence: tick.as_ref().map_or(1.0, |tick| 1.0 - tick.takeover),
            });
        }
        ticks.extend(tick);
    }
    (sets, ticks)
}

fn thin_hatching(scene: &PreparedScene, eye: &Eye, density: &InkDensity, marks: &mut EyeMarks) {
    let owners = scene
        .objects
        .iter()
        .flat_map(|object| object.hatchings.iter().map(move |_| object));
    let mut jobs = Vec::new();
    for (object, (batches, pens)) in owners.zip(&mut marks.hatchings) {
        let thinner = HatchThinner {
            eye,
            density,
            focus: &scene.focus,
            emphasis: object.emphasis,
            simplify: simplify_of(pens),
            line_width: main_pen(object).map_or(0.0, Pen::full_width),
        };
        if thinner.simplify > 0.0 || object.emphasis < 1.0 || !scene.focus.is_even() {
            jobs.extend(batches.iter_mut().map(|batch| (thinner, batch)));
        }
    }
    jobs.into_par_iter().for_each(|(thinner, batch)| {
        for point in batch.iter_mut().filter(|point| point.weight > 0.0) {
            point.weight *= thinner.factor_at(point);
        }
    });
}

/// Gives the factor on the weight of one hatching of one object.
#[derive(Clone, Copy)]
struct HatchThinner<'a> {
    eye: &'a Eye,
    density: &'a InkDensity,
    focus: &'a FocusField,
    emphasis: f32,
    /// The `simplify` of the hatching's brush.
    simplify: f32,
    /// The width of the object's lines.
    line_width: f32,
}

impl HatchThinner<'_> {
    #[inline]
    fn factor_at(&self, point: &MarkPoint) -> f32 {
        let mut emphasis = self.emphasis;
        if !self.focus.is_even() {
            emphasis *= self.focus.emphasis_at(self.position_of(point));
        }
        let loss = self.density.hatching_loss(point.screen, self.line_width);
        emphasis.min(1.0) * (1.0 - simplify::amount_for(self.simplify, emphasis) * loss)
    }

    /// The position of a mark in the scene.
    fn position_of(&self, point: &MarkPoint) -> Vec3 {
        let [on_near_plane, step] = self.eye.ray_through(point.screen);
        on_near_plane + (point.depth - self.eye.near_depth()) * step
    }
}
