//! The marks stage: places the centre lines of hatching and sketches, as one eye sees them.
//!
//! A frame that builds no strokes places no marks, but still advances their levels of detail.

use rayon::prelude::*;

use super::pose::{FrameEye, PreparedScene};
use crate::engine::camera::Eye;
use crate::engine::drawing::Drawing;
use crate::engine::look::{Group, Hatching, LookNode};
use crate::engine::marks::{
    self, HatchCache, HatchJob, HatchResult, MarkPoint, SketchJob, SpreadHatching,
};
use crate::engine::occlusion::Occlusion;
use crate::engine::pipeline::context::FrameContext;
use crate::engine::pipeline::state::MarksKey;
use crate::engine::pipeline::style::{StyledObject, StyledSketch};
use crate::engine::pipeline::{EyeView, FrameState, SketchMarks, TrackedLines};
use crate::engine::scene::Decals;
use crate::engine::stroke::Pen;

/// Marks in batches that can be turned into strokes in parallel.
type MarkBatches = Vec<Vec<MarkPoint>>;

/// The marks of one eye, each with the pens that draw it.
pub struct EyeMarks<'a> {
    pub hatchings: Vec<(MarkBatches, &'a [Pen])>,
    pub sketches: Vec<(SketchMarks, &'a [Pen])>,
}

impl EyeMarks<'_> {
    /// Joins the marks with the same eye's lines and drawing.
    pub fn into_view(self, lines: Vec<TrackedLines>, drawing: Drawing) -> EyeView {
        let hatchings = self.hatchings.into_iter();
        let sketches = self.sketches.into_iter();
        EyeView {
            lines,
            sketches: sketches.map(|(spines, _)| spines).collect(),
            hatching: hatchings.flat_map(|(batches, _)| batches).collect(),
            drawing,
        }
    }
}

/// Places all marks, and leaves their levels of detail and their caches in `state`.
pub fn place<'a>(
    context: &FrameContext,
    scene: &'a PreparedScene,
    eye: &FrameEye,
    state: &mut FrameState,
) -> EyeMarks<'a> {
    let placer = MarkPlacer {
        context,
        scene,
        eye: &eye.camera,
        occlusion: &eye.occlusion,
        decals: &eye.decals,
    };
    let timers = context.timers();
    let batches = timers.hatching.time(|| placer.hatchings(state));
    let styles = scene.objects.iter().flat_map(|object| &object.hatchings);
    let pens = styles.map(|style| style.pens.as_slice());
    let hatchings = batches.into_iter().zip(pens).collect();
    let mut sketches = Vec::new();
    for object in &scene.objects {
        for sketch in &object.sketches {
            let spines = timers
                .sketches
                .time(|| placer.sketch(object, sketch, state));
            sketches.push((spines, sketch.pens.as_slice()));
        }
    }
    EyeMarks {
        hatchings,
        sketches,
    }
}

/// Carries on the hatching caches that no eye has used, for objects that are hidden for a moment.
pub fn keep_unused_caches(context: &FrameContext, state: &mut FrameState) {
    for (key, cache) in &context.previous.hatch_caches {
        if !state.hatch_caches.contains_key(key)
            && let Some(kept) = cache.after_unseen_frame()
        {
            state.hatch_caches.insert(key.clone(), kept);
        }
    }
}

/// What all the marks of one eye are placed with.
struct MarkPlacer<'a> {
    context: &'a FrameContext<'a>,
    scene: &'a PreparedScene<'a>,
    eye: &'a Eye,
    occlusion: &'a Occlusion,
    decals: &'a Decals,
}

impl<'a> MarkPlacer<'a> {
    /// The scripted hatchings of all objects, which share one budget.
    fn hatchings(&self, state: &mut FrameState) -> Vec<MarkBatches> {
        let mut jobs = Vec::new();
        for object in &self.scene.objects {
            for style in &object.hatchings {
                let job = HatchJob {
                    initial_spacing: style.initial_spacing,
                    patches: style.patches.as_deref(),
                    tone_picture: style.picture.as_ref().map(|it| &*it.picture),
                    ..self.plain_hatch_job(object, &style.hatching, &style.pens)
                };
                jobs.push((marks_key(Group::Hatching, &style.name, object), job));
            }
        }
        self.run_hatch_jobs(jobs, state)
    }

    fn sketch(
        &self,
        object: &StyledObject,
        sketch: &StyledSketch,
        state: &mut FrameState,
    ) -> SketchMarks {
        let is_over_lines = !sketch.placed.oversketches.is_empty();
        let batches = if is_over_lines {
            self.oversketch(object.index, sketch)
        } else if let Some(spread) = &sketch.spread {
            self.spread_hatching(object, sketch, spread, state)
        } else {
            self.surface_sketch(object, sketch, state)
        };
        SketchMarks {
            sketch: sketch.placed.sketch.clone(),
            batches,
            is_on_top: is_over_lines,
        }
    }

    /// Strokes that were drawn over fixed lines, such as creases.
    fn oversketch(&self, object_index: usize, sketch: &StyledSketch) -> MarkBatches {
        if !self.context.mode.builds_strokes() {
            return Vec::new();
        }
        let &Self { scene, eye, .. } = self;
        let weight = sketch.style.weight;
        let lines = sketch.placed.oversketches.par_iter();
        lines
            .map(|line| line.marks(&scene.occluders, object_index, eye, &scene.lighting, weight))
            .collect()
    }

    /// Structured hatching that is spread over the object, and so is drawn as scripted hatching.
    fn spread_hatching(
        &self,
        object: &StyledObject,
        sketch: &StyledSketch,
        spread: &SpreadHatching,
        state: &mut FrameState,
    ) -> MarkBatches {
        let mut job = self.plain_hatch_job(object, &spread.hatching, &sketch.pens);
        job.opening = spread.opening;
        job.north = Some(spread.up);
        // Strokes overlap at their ends, or the tone would be paler than it was drawn.
        job.brush_taper = job.brush_taper.max(2.0 * spread.hatching.spacing);
        let key = marks_key(Group::Sketch, &sketch.placed.sketch.name, object);
        self.run_hatch_jobs(vec![(key, job)], state).remove(0)
    }

    /// Strokes that were drawn on the surface, at the levels of detail that the object's size calls
    /// for.
    fn surface_sketch(
        &self,
        object: &StyledObject,
        sketch: &StyledSketch,
        state: &mut FrameState,
    ) -> MarkBatches {
        let posed = &object.surface.posed;
        let job = SketchJob {
            sketch: sketch.placed,
            style: &sketch.style,
            posed,
            eye: self.eye,
            center_eye: &self.scene.center_eye,
            lighting: &self.scene.lighting,
            scene_from_normal: posed.scene_from_normal(),
            up: object.object.opening.up(),
            brush_reach: max_over(&sketch.pens, Pen::max_ink_distance),
            is_lit: sketch.pens.iter().any(Pen::needs_lighting),
        };
        let key = marks_key(Group::Sketch, &sketch.placed.sketch.name, object);
        let previous_fades = self.context.previous_lod_fades(&key);
        let fades = job.advance_fades(previous_fades, self.context.request.step);
        let batches = if self.context.mode.builds_strokes() {
            job.marks(&fades)
        } else {
            Vec::new()
        };
        state.lod_fades.insert(key, fades);
        batches
    }

    /// A job that hatches the whole object, at a spacing that does not change with time.
    fn plain_hatch_job<'b>(
        &self,
        object: &'b StyledObject,
        hatching: &'b Hatching,
        pens: &[Pen],
    ) -> HatchJob<'b>
    where
        'a: 'b,
    {
        HatchJob {
            posed: &object.surface.posed,
            occluders: &self.scene.occluders,
            object: object.index,
            occlusion: self.occlusion,
            opening: object.object.opening,
            eye: self.eye,
            center_eye: &self.scene.center_eye,
            lighting: &self.scene.lighting,
            unlit: &object.surface.unlit,
            palette: pens.iter().any(Pen::is_tinted).then_some(&object.surface),
            decals: self.decals.on(object.index, &object.surface.posed),
            patches: None,
            tone_picture: None,
            hatching,
            north: None,
            initial_spacing: hatching.spacing,
            brush_reach: max_over(pens, Pen::max_ink_distance),
            brush_taper: max_over(pens, |pen| pen.brush.taper),
            brush_step: pens.iter().map(Pen::max_mark_step).fold(f32::MAX, f32::min),
            cache: HatchCache::default(),
        }
    }

    /// The marks of each job. Each starts from the cache under its key, and leaves a new one there.
    fn run_hatch_jobs(
        &self,
        jobs: Vec<(MarksKey, HatchJob)>,
        state: &mut FrameState,
    ) -> Vec<MarkBatches> {
        let (keys, mut jobs): (Vec<MarksKey>, Vec<HatchJob>) = jobs.into_iter().unzip();
        for (key, job) in keys.iter().zip(&mut jobs) {
            // The second eye starts from what the first has just laid.
            let from_this_frame = state.hatch_caches.get(key);
            let from_previous_frame = self.context.previous.hatch_caches.get(key);
            job.cache = from_this_frame
                .or(from_previous_frame)
                .cloned()
                .unwrap_or_default();
        }
        let results = if self.context.mode.builds_strokes() {
            marks::hatch(&jobs, self.context.mode.hatching_pace())
        } else {
            let unchanged = |job: HatchJob| HatchResult {
                batches: Vec::new(),
                cache: job.cache,
            };
            jobs.into_iter().map(unchanged).collect()
        };
        let mut marks = Vec::with_capacity(results.len());
        for (key, result) in keys.into_iter().zip(results) {
            state.hatch_caches.insert(key, result.cache);
            marks.push(result.batches);
        }
        marks
    }
}

fn marks_key(group: Group, name: &str, object: &StyledObject) -> MarksKey {
    MarksKey {
        source: LookNode::named(group, name),
        object: object.object.name.clone(),
    }
}

fn max_over(pens: &[Pen], measure: fn(&Pen) -> f32) -> f32 {
    pens.iter().map(measure).fold(0.0, f32::max)
}
