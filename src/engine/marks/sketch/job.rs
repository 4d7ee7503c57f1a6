//! Decides, each frame, which levels of a sketch show and how wide its strokes are (Kalnins §5.2).

use glam::{FloatExt, Mat3, Vec3, Vec4};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::mobile::{self, MobileCopy};
use super::placed::{PlacedSketch, SketchLevel};
use crate::base::random;
use crate::engine::camera::{Eye, ObjectView, Projected};
use crate::engine::lighting::Lighting;
use crate::engine::look::SketchStyle;
use crate::engine::marks::slant::{Slant, biased_depth, neighbour_indices};
use crate::engine::marks::stroke_set::{SkinAnchor, StrokeVertex, SurfaceStroke};
use crate::engine::marks::{MarkPoint, TONAL_RANGE, lod};
use crate::engine::scene::PosedMesh;

/// A level after the first shows once the object reaches this fraction of the size that it is meant
/// for.
pub const LEVEL_THRESHOLD: f32 = 0.7;
/// Past this many times its drawn spacing, structured hatching has no more strokes to add.
const MAX_SPACING: f32 = 10.0;
/// Shaded marks are all gone at this brightness.
const HIGHLIGHT: f32 = 0.85;
/// Each shaded mark fades over this fraction of the tones below the highlight.
const TONAL_FADE: f32 = 0.25;
/// The limits of the two parts of a mark's level: its sketch level, and its depth in structured
/// hatching.
const MAX_LEVEL_NUMBER: usize = 99;
const MAX_STRUCTURED_DEPTH: f32 = 8.0;
const STROKES_PER_BATCH: usize = 256;

/// How far one level of detail has faded in. Solution files store it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct LodFade {
    /// Whether the object is large enough for the level.
    is_reached: bool,
    /// Whether the last fade that began is a fade-in.
    #[serde(rename = "is_coming")]
    is_fading_in: bool,
    /// The factor on the width of the level's strokes, from 0 to 1.
    #[serde(rename = "share")]
    weight: f32,
}

impl LodFade {
    /// The fade after it has moved on by `change`. One that has begun always finishes before it
    /// turns round.
    fn advanced(self, is_reached: bool, is_wanted: bool, change: f32) -> Self {
        let is_finished = self.weight == f32::from(self.is_fading_in);
        let is_fading_in = if is_finished {
            is_wanted
        } else {
            self.is_fading_in
        };
        let change = if is_fading_in { change } else { -change };
        Self {
            is_reached,
            is_fading_in,
            weight: (self.weight + change).clamp(0.0, 1.0),
        }
    }
}

/// How far each level of one sketch has faded in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LodFades(Vec<LodFade>);

/// The inputs for drawing one sketch on one object, for one eye in one frame.
pub struct SketchJob<'a> {
    pub sketch: &'a PlacedSketch,
    pub style: &'a SketchStyle,
    pub posed: &'a PosedMesh,
    pub eye: &'a Eye,
    /// The eye that chooses the levels of detail. In stereo it is between the two.
    pub center_eye: &'a Eye,
    pub lighting: &'a Lighting,
    pub scene_from_normal: Mat3,
    /// The mesh's axis around which mobile sketches turn.
    pub up: Vec3,
    /// How far the brush reaches from a stroke's centre line, in points.
    pub brush_reach: f32,
    /// Whether the brush responds to the light.
    pub is_lit: bool,
}

impl SketchJob<'_> {
    /// The object's size on screen, relative to the view that `level` is meant for: the thesis's σ.
    fn relative_size(&self, level: &SketchLevel) -> f32 {
        let posed = self.posed;
        let radius_pt = self
            .center_eye
            .apparent_radius(posed.centre(), posed.rest_radius());
        radius_pt / level.radius_pt
    }

    /// The centre eye in the mesh's space, in homogeneous coordinates.
    fn center_eye_in_mesh(&self) -> Vec4 {
        self.center_eye.object_view(self.posed.scene_from_mesh).eye
    }

    /// The fades `step` seconds after `previous`. With none that fit, every level starts where it
    /// belongs.
    pub fn advance_fades(&self, previous: Option<&LodFades>, step: f32) -> LodFades {
        let level_count = self.sketch.levels.len();
        let previous: &[LodFade] = match previous {
            Some(LodFades(fades)) if fades.len() == level_count => fades,
            _ => &[],
        };
        let reached: Vec<bool> = (0..level_count)
            .map(|index| self.reaches_level(index, previous.get(index)))
            .collect();
        let change = (step / self.style.transition).min(1.0);

        let mut fades = Vec::with_capacity(level_count);
        for (index, &is_reached) in reached.iter().enumerate() {
            let is_replaced = self.style.replace && reached.get(index + 1) == Some(&true);
            let is_wanted = is_reached && !is_replaced;
            fades.push(match previous.get(index) {
                Some(fade) => fade.advanced(is_reached, is_wanted, change),
                None => LodFade {
                    is_reached,
                    is_fading_in: is_wanted,
                    weight: is_wanted.into(),
                },
            });
        }
        LodFades(fades)
    }

    /// Whether the object is large enough for a level, with hysteresis.
    fn reaches_level(&self, index: usize, previous: Option<&LodFade>) -> bool {
        let hysteresis = match previous {
            Some(fade) if fade.is_reached => -self.style.hysteresis,
            Some(_) => self.style.hysteresis,
            None => 0.0,
        };
        let threshold = if index == 0 {
            self.style.smallest
        } else {
            LEVEL_THRESHOLD
        };
        self.relative_size(&self.sketch.levels[index]) > (1.0 + hysteresis) * threshold
    }

    /// The marks of all the levels that show, in batches.
    pub fn marks(&self, fades: &LodFades) -> Vec<Vec<MarkPoint>> {
        let mut batches = Vec::new();
        for (index, (level, fade)) in self.sketch.levels.iter().zip(&fades.0).enumerate() {
            let weight = fade.weight * self.style.weight;
            let is_showing = weight > 0.0;
            if is_showing && self.style.mobile {
                let rest = self.posed.mesh.rest();
                for copy in mobile::copies(level, rest, self.up, self.center_eye_in_mesh()) {
                    let weight = weight * copy.weight;
                    batches.extend(LevelPass::new(self, index, weight, Some(&copy)).marks());
                }
            } else if is_showing {
                batches.extend(LevelPass::new(self, index, weight, None).marks());
            }
        }
        batches
    }

    fn brightness(&self, vertex: &StrokeVertex) -> f32 {
        let position = self.posed.scene_from_mesh.transform_point3(vertex.position);
        let normal = (self.scene_from_normal * vertex.normal).normalize_or_zero();
        self.lighting.brightness(position, normal)
    }
}

/// Draws one level of a sketch, or one mobile copy of it.
struct LevelPass<'a> {
    job: &'a SketchJob<'a>,
    level: &'a SketchLevel,
    level_number: u8,
    copy: Option<&'a MobileCopy>,
    anchors: Option<&'a [SkinAnchor]>,
    view: ObjectView,
    /// Whether back faces can be seen, and so keep their marks.
    is_two_sided: bool,
    /// See [`SketchJob::relative_size`].
    size: f32,
    /// For structured hatching: its spacing on screen, as a multiple of the drawn spacing.
    spacing: Option<f32>,
    /// A factor on the width of every stroke.
    weight: f32,
    /// A further factor on the width of strokes that are not structured hatching.
    widening: f32,
}

/// Buffers that the strokes of one batch share.
#[derive(Default)]
struct SketchScratch {
    moved: Vec<StrokeVertex>,
    projected: Vec<Projected>,
}

/// An unbroken part of a stroke, in this pose.
struct StrokeRun<'a> {
    stroke_index: usize,
    /// The index in the level of the run's first vertex.
    first_vertex: usize,
    vertices: &'a [StrokeVertex],
    projected: &'a [Projected],
}

/// What the slant of the surface does to a stroke.
#[derive(Clone, Copy)]
struct Foreshortening {
    tilt: f32,
    width_scale: f32,
}

impl<'a> LevelPass<'a> {
    fn new(job: &'a SketchJob, index: usize, weight: f32, copy: Option<&'a MobileCopy>) -> Self {
        let level = &*job.sketch.levels[index];
        let style = job.style;
        let mesh = &job.posed.mesh;
        let view = job.eye.object_view(job.posed.scene_from_mesh);
        let size = job.relative_size(level);

        let mut eye = job.center_eye_in_mesh();
        if let Some(copy) = copy {
            eye = copy.eye_for_original(eye);
        }
        let spacing = level
            .structure
            .as_ref()
            .map(|it| size * it.mean_spacing(eye) / it.mean_spacing(level.eye))
            .filter(|spacing| spacing.is_finite())
            .map(|spacing| spacing.min(MAX_SPACING));

        // Equation 5.1, with 1 − β for β.
        let size_response = if size < 1.0 { style.shrink } else { style.grow };
        let width_scale = 1.0.lerp(size, size_response);
        // Strokes that stay take over the ink of those that go, up to the width that they were
        // drawn with.
        let remaining = level.thinning.remaining_fraction(size, style.thin);
        let widening = (width_scale / remaining).min(width_scale.max(1.0));

        Self {
            job,
            level,
            level_number: index.min(MAX_LEVEL_NUMBER) as u8,
            copy,
            anchors: level.set.anchors(mesh),
            view,
            is_two_sided: job.posed.shows_inside(job.eye),
            size,
            spacing,
            weight,
            widening,
        }
    }

    fn marks(&self) -> Vec<Vec<MarkPoint>> {
        let draw_batch = |(batch, strokes): (usize, &[SurfaceStroke])| {
            let vertex_count = strokes[strokes.len() - 1].vertices.end - strokes[0].vertices.start;
            let mut marks = Vec::with_capacity(vertex_count);
            let mut scratch = SketchScratch::default();
            let first = batch * STROKES_PER_BATCH;
            for index in first..first + strokes.len() {
                self.draw_stroke(index, &mut scratch, &mut marks);
            }
            marks
        };
        let batches = self.level.set.strokes.par_chunks(STROKES_PER_BATCH);
        batches.enumerate().map(draw_batch).collect()
    }

    /// Whether the level's vertices lie where they were placed.
    fn is_at_rest(&self) -> bool {
        self.copy.is_none() && self.anchors.is_none()
    }

    /// A vertex of the level in this pose, or `None` if a mobile copy has taken it off the surface.
    #[inline]
    fn vertex(&self, index: usize) -> Option<StrokeVertex> {
        let mesh = &self.job.posed.mesh;
        let at_rest = self.level.set.vertices[index];
        match (self.copy, self.anchors) {
            (Some(copy), _) => copy.place(at_rest, mesh),
            (None, Some(anchors)) => Some(anchors[index].on(mesh)),
            (None, None) => Some(at_rest),
        }
    }

    #[inline]
    fn middle_vertex(&self, stroke: &SurfaceStroke) -> Option<StrokeVertex> {
        self.vertex(stroke.vertices.start.midpoint(stroke.vertices.end))
    }

    /// Whether the eye may see the side of the surface that is turned to it. `index` is the
    /// vertex's in the level.
    fn faces_eye(&self, vertex: &StrokeVertex, index: usize) -> bool {
        let is_front = vertex.normal.dot(self.view.vector_to_eye(vertex.position)) > 0.0;
        let sides = self.job.posed.seen_sides(self.level.set.faces[index]);
        (is_front || self.is_two_sided) && sides.includes(is_front)
    }

    /// The size that a stroke is thinned for. Copies that were spread crowd together where the
    /// surface turns away, as they do with distance, so for them it is smaller there.
    fn thinning_size(&self, index: usize) -> f32 {
        let is_generated = self.level.source_ids[index] == 0;
        if is_generated && let Some(middle) = self.middle_vertex(&self.level.set.strokes[index]) {
            let to_eye = self.view.vector_to_eye(middle.position).normalize_or_zero();
            self.size * middle.normal.dot(to_eye).abs().sqrt()
        } else {
            self.size
        }
    }

    /// The factor on the width of a whole stroke.
    fn stroke_weight(&self, index: usize) -> f32 {
        let stroke = &self.level.set.strokes[index];
        let style = self.job.style;
        let by_size = match self.spacing {
            Some(spacing) => lod::row_weight(spacing, stroke.rank),
            None => {
                let size = self.thinning_size(index);
                self.widening * self.level.thinning.weight(index, size, style.thin)
            }
        };
        let mut by_light = 1.0;
        if style.shaded
            && by_size > 0.0
            && let Some(middle) = self.middle_vertex(stroke)
        {
            let darkness = (HIGHLIGHT - self.job.brightness(&middle)) / TONAL_RANGE;
            let threshold = (1.0 - TONAL_FADE) * random::unit(stroke.seed, 1);
            by_light = ((darkness - threshold) / TONAL_FADE).clamp(0.0, 1.0);
        }
        self.weight * by_size * by_light
    }

    fn draw_stroke(&self, index: usize, scratch: &mut SketchScratch, marks: &mut Vec<MarkPoint>) {
        let may_cull = self.is_at_rest() && !self.is_two_sided;
        if may_cull && self.level.bounds[index].faces_away(self.view.eye) {
            return;
        }
        let SketchScratch { moved, projected } = scratch;
        let range = &self.level.set.strokes[index].vertices;
        let weight = self.stroke_weight(index);
        let mut first = range.start;
        // A vertex that has left the surface, or is behind the eye, breaks the stroke.
        while weight > 0.0 && first < range.end {
            // Most marks are at rest, and copying their vertices would take a quarter of the time.
            let vertices = if self.is_at_rest() {
                &self.level.set.vertices[first..range.end]
            } else {
                moved.clear();
                moved.extend((first..range.end).map_while(|index| self.vertex(index)));
                &moved[..]
            };
            projected.clear();
            projected.extend(vertices.iter().map(|it| self.view.project(it.position)));
            let count = projected.iter().take_while(|at| at.depth > 0.0).count();
            let run = StrokeRun {
                stroke_index: index,
                first_vertex: first,
                vertices: &vertices[..count],
                projected: &projected[..count],
            };
            let mut indexed = run.vertices.iter().zip(first..);
            if count > 1 && indexed.any(|(vertex, index)| self.faces_eye(vertex, index)) {
                self.draw_run(&run, weight, marks);
            }
            first += count + 1;
        }
    }

    fn draw_run(&self, run: &StrokeRun, stroke_weight: f32, marks: &mut Vec<MarkPoint>) {
        let count = run.vertices.len();
        let source_id = self.level.source_ids[run.stroke_index];
        let mut level = self.level_number;
        if self.spacing.is_some() {
            let rank = self.level.set.strokes[run.stroke_index].rank;
            level += rank.recip().log2().clamp(0.0, MAX_STRUCTURED_DEPTH) as u8;
        }
        let has_uniform_slant = self.level.bounds[run.stroke_index].has_uniform_slant;
        let uniform = has_uniform_slant.then(|| self.foreshortening(run, count / 2));
        let samples = &self.level.brush_samples[run.first_vertex..][..count];

        let points = samples.iter().zip(run.projected).enumerate();
        marks.extend(points.map(|(i, (sample, &at))| {
            let slant = uniform.unwrap_or_else(|| self.foreshortening(run, i));
            let weight = stroke_weight * sample.pressure * slant.width_scale;
            let brush_reach = self.job.brush_reach * weight.max(self.size.min(1.0));
            let brightness = if self.job.is_lit {
                self.job.brightness(&run.vertices[i])
            } else {
                0.0
            };
            MarkPoint {
                screen: at.screen,
                depth: biased_depth(at, slant.tilt, 1.0, brush_reach),
                tilt: slant.tilt,
                brightness,
                surface_color: Default::default(),
                t: sample.t,
                offset: 0.0,
                weight,
                source_id,
                level,
                is_last: i + 1 == count,
            }
        }));
    }

    fn foreshortening(&self, run: &StrokeRun, i: usize) -> Foreshortening {
        let vertex = &run.vertices[i];
        let at = run.projected[i];
        let [before, after] = neighbour_indices(i, run.vertices.len());
        let neighbours = [run.projected[before], run.projected[after]];
        let slant = Slant::measure(&self.view, vertex, at, neighbours);

        // The width of a stroke that lies flat on the surface, relative to one that faces the eye.
        let across = self
            .job
            .posed
            .scene_from_mesh
            .transform_vector3(vertex.across);
        let face_on_pt = across.length() / at.point_size;
        let flat_width = (slant.across_pt / face_on_pt).min(1.0);

        // Equation 5.5: a stroke that runs towards the eye lies flat, since its direction on screen
        // is unsteady.
        let tangent = run.vertices[after].position - run.vertices[before].position;
        let to_eye = self.view.vector_to_eye(vertex.position);
        let squared_lengths = tangent.length_squared() * to_eye.length_squared();
        let squared_cosine = tangent.dot(to_eye).powi(2) / squared_lengths.max(f32::MIN_POSITIVE);
        let uprightness = self.job.style.upright * (1.0 - squared_cosine);
        Foreshortening {
            tilt: slant.tilt,
            width_scale: flat_width.lerp(1.0, uprightness),
        }
    }
}
