//! Draws a line: samples its path and its brush paths into a baseline.

use std::borrow::Cow;
use std::ops::Range;

use glam::{FloatExt, Vec3};
use smallvec::SmallVec;

use super::Pen;
use super::baseline::{Baseline, StyledBrushPath};
use super::prototype::{Prototype, Wobble};
use super::sample::{SAMPLE_STEP, SampledStroke, SceneDepthMap, StrokeSample, taper_shape};
use super::spline::{Spline, SplinePoint};
use super::weights::{LineWeights, PathWeights};
use crate::engine::camera::{Eye, ObjectView};
use crate::engine::coherence::{PatternedPath, TaperLengths};
use crate::engine::drawing::{StrokePoint, Surface};
use crate::engine::lighting::Lighting;
use crate::engine::lines::PathPoint;
use crate::engine::mesh::{MeshPrimitive, PatchSet};
use crate::engine::scene::PosedMesh;

/// The longest step on a straight line, as a fraction of its length. It is a little over a half, so
/// that rounding adds no third step.
const MAX_STEP_FRACTION: f32 = 0.51;
/// The wiggles of two brush paths are cross-faded over this many points on each side of their seam.
const SEAM_BLEND_LENGTH: f32 = 16.0;
/// The brushes of two patches are cross-faded over this many samples on each side of their border.
const PATCH_BLEND_SAMPLES: isize = 8;
/// The factor by which a pattern may be squeezed before its offsets shrink with it.
const MAX_SQUEEZE: f32 = 1.5;

/// The object that a line lies on, as one eye sees it.
pub struct LineOwner<'a> {
    pub posed: &'a PosedMesh,
    pub surface: &'a Surface,
    pub view: ObjectView,
    pub eye: &'a Eye,
    pub lighting: &'a Lighting,
    pub tapers: Option<TaperLengths>,
    pub paths: &'a [PatternedPath],
    /// The weights of those paths. `None` draws them all in full.
    pub weights: Option<&'a LineWeights>,
}

impl LineOwner<'_> {
    /// How brightly the surface under a point of a line is lit.
    fn brightness(&self, point: &PathPoint) -> f32 {
        let mesh = &self.posed.mesh;
        let mesh_normal = match point.site {
            Some(site) => mesh.normal_at(mesh.locate(site, point.position)),
            None => Vec3::ZERO,
        };
        let position = self.posed.scene_from_mesh.transform_point3(point.position);
        let normal = (self.posed.scene_from_normal() * mesh_normal).normalize_or_zero();
        self.lighting.brightness(position, normal)
    }
}

/// The strokes that `pen` draws along those of the owner's paths that have these indices.
pub fn draw_lines(indices: Range<usize>, owner: &LineOwner, pen: &Pen) -> Vec<StrokePoint> {
    let paths = &owner.paths[indices.clone()];
    let expected_count = |it: &PatternedPath| (it.path.length() / SAMPLE_STEP) as usize + 3;
    let mut output = Vec::with_capacity(paths.iter().map(expected_count).sum());
    let scene_depth = SceneDepthMap::new(owner.eye);
    let mut buffers = LineBuffers::default();
    for (index, patterned) in indices.zip(paths) {
        let weights = owner.weights.map(|all| PathWeights {
            weights: all.of_path(index),
            length: patterned.path.length(),
            start: 0.0,
        });
        if weights.is_some_and(|weights| !weights.leaves_any_ink()) {
            continue;
        }
        let mut draw = |path: &PatternedPath, start: f32| {
            let weights = weights.map(|whole| PathWeights { start, ..whole });
            draw_line(
                path,
                weights,
                owner,
                pen,
                scene_depth,
                &mut buffers,
                &mut output,
            );
        };
        match patterned.split_overlapping() {
            Some(separate_paths) => {
                for (start, path) in &separate_paths {
                    draw(path, *start);
                }
            }
            None => draw(patterned, 0.0),
        }
    }
    // Visibility has cut the lines already.
    for point in &mut output {
        point.put_on_top();
    }
    output
}

/// The samples of the current path. The allocations are reused for the next.
#[derive(Default)]
struct LineBuffers {
    points: Vec<SplinePoint>,
    /// The `s` of each sample.
    arc: Vec<f32>,
    samples: Vec<StrokeSample>,
}

/// Appends the strokes along one path, whose brush paths do not overlap, to `output`.
fn draw_line(
    patterned: &PatternedPath,
    weights: Option<PathWeights>,
    owner: &LineOwner,
    pen: &Pen,
    scene_depth: SceneDepthMap,
    buffers: &mut LineBuffers,
    output: &mut Vec<StrokePoint>,
) {
    let prototypes: SmallVec<[Cow<Prototype>; 2]> = patterned
        .brush_paths
        .iter()
        .map(|brush_path| pen.prototype(brush_path.prototype))
        .collect();
    let parts: SmallVec<[StyledBrushPath; 2]> = patterned
        .brush_paths
        .iter()
        .zip(&prototypes)
        .map(|(brush_path, prototype)| StyledBrushPath {
            brush_path,
            prototype,
        })
        .collect();
    let sampler = LineSampler {
        patterned,
        weights,
        owner,
        pen,
        parts: &parts,
        scene_depth,
    };
    sampler.sample_all(buffers);
    let LineBuffers { arc, samples, .. } = buffers;
    if let Some(patches) = &pen.patches {
        sampler.fade_outside_patches(patches, arc, samples);
    }
    if pen.is_tinted() {
        super::tint::read_surface(owner, &patterned.path, arc, samples);
    }
    let baseline = Baseline {
        stroke: SampledStroke::new(samples, patterned.path.closed),
        arc,
        period: pen.brush.period.into(),
        min_repeat_factor: 1.0,
    };
    let taper_length = owner.tapers.map_or(0.0, |tapers| tapers.longest);
    pen.draw_baseline(&baseline, &parts, taper_length, output);
}

/// The order in which `reveal` draws a position on the mesh.
///
/// It is a field over the mesh, because the ends of lines come and go. The sine bends the field, so
/// that it is not constant along any straight edge.
fn reveal_order(position: Vec3) -> f32 {
    position.dot(Vec3::new(0.6, -0.9, 0.4)) + 0.2 * (3.0 * position.x - 2.0 * position.z).sin()
}

/// Samples one path for one pen.
struct LineSampler<'a> {
    patterned: &'a PatternedPath,
    weights: Option<PathWeights<'a>>,
    owner: &'a LineOwner<'a>,
    pen: &'a Pen,
    parts: &'a [StyledBrushPath<'a>],
    scene_depth: SceneDepthMap,
}

impl LineSampler<'_> {
    /// Samples all the brush paths as one stroke.
    fn sample_all(
        &self,
        LineBuffers {
            points,
            arc,
            samples,
        }: &mut LineBuffers,
    ) {
        let spline = Spline::through(&self.patterned.path);
        let step = self.sample_step();
        arc.clear();
        samples.clear();
        for (index, brush_path) in self.patterned.brush_paths.iter().enumerate() {
            // One sample at a seam serves both sides: it ends one pattern and starts the next.
            arc.pop();
            let previous_end = samples.pop();
            let first = samples.len();
            spline.resample(brush_path.from, brush_path.to, step, points);
            for &point in &*points {
                arc.push(point.s);
                samples.push(self.sample(index, point));
            }
            if let Some(previous_end) = previous_end {
                samples[first].phase_in = previous_end.phase_in;
            }
        }
    }

    /// The distance between samples. A straight line needs only as many as its pen's pattern does,
    /// and one in its middle, where a short line is at its widest.
    fn sample_step(&self) -> f32 {
        let path = &self.patterned.path;
        if path.points.len() > 2 {
            return SAMPLE_STEP;
        }
        let for_pattern = self.pen.max_mark_step() / 2.0;
        for_pattern
            .min(MAX_STEP_FRACTION * path.length())
            .max(SAMPLE_STEP)
    }

    /// The sample at a point of the brush path with this index.
    fn sample(&self, index: usize, spline_point: SplinePoint) -> StrokeSample {
        let Self { owner, pen, .. } = self;
        let s = spline_point.s;
        let point = self.patterned.path.on_segment(spline_point.segment);
        let (t, slope) = self.parts[index].brush_path.at(s);
        let phase = t / f64::from(pen.brush.period);
        let lod = pen.levels.at(point.point_size);
        let wobble = self.blended_wobble(index, s, phase);
        let mut stroke_position = self.patterned.stroke_position(s, owner.tapers);
        let mut thinning = 1.0;
        let mut fading = 1.0;
        if let Some(weights) = self.weights {
            let weight = weights.at(s);
            [thinning, fading] = weight.factors(pen.full_width());
            stroke_position.to_end += weight.bluntness.powi(2) * pen.brush.taper;
        }

        // A pattern that is squeezed onto a small loop would otherwise turn into spikes.
        let squeeze = (slope.abs() as f32 * lod.period).max(0.5);
        let flattening = (MAX_SQUEEZE / squeeze).min(1.0);
        let offset_scale = lod.offset * flattening * owner.view.handedness;

        let reveal_width = pen.reveal_width(|| reveal_order(point.position));
        let depth = owner.view.project(point.position).depth;
        let brightness = if pen.needs_lighting() {
            owner.brightness(&point)
        } else {
            0.0
        };
        let corner_sharpness = if spline_point.corner_sharpness > 0.0 && self.is_at_hard_edge(s) {
            spline_point.corner_sharpness
        } else {
            0.0
        };
        StrokeSample {
            screen: spline_point.screen,
            depth: owner.eye.buffer_depth(depth),
            phase_in: phase,
            phase_out: phase,
            // Crowded lines would wander into each other.
            offset: wobble.offset * offset_scale * thinning,
            offset_scale: offset_scale * thinning,
            pressure: wobble.pressure,
            width: lod.width * taper_shape(point.strength) * reveal_width * thinning,
            alpha: lod.alpha * pen.short_line_alpha(stroke_position.length) * fading,
            stroke_position,
            scene_depth: self.scene_depth.at(depth),
            brightness,
            corner_sharpness,
            ..StrokeSample::default()
        }
    }

    /// Whether the path is on a polyline, or on a face with a crease or a border, just beside `s`.
    ///
    /// Only there is a corner the model's own. Those of a smooth contour come and go between
    /// frames.
    fn is_at_hard_edge(&self, s: f32) -> bool {
        let mesh = &self.owner.posed.mesh;
        let has_hard_edge = |site: MeshPrimitive| match site {
            MeshPrimitive::Face(face) => face
                .edges()
                .into_iter()
                .any(|edge| mesh.smooth_twin(edge).is_none()),
            MeshPrimitive::Wire(_) => true,
        };
        [s - 1.0, s + 1.0]
            .into_iter()
            .any(|s| self.patterned.path.at(s).site.is_some_and(has_hard_edge))
    }

    fn wobble(&self, index: usize, s: f32) -> Wobble {
        let part = self.parts[index];
        let phase = part.brush_path.t_at(s) / f64::from(self.pen.brush.period);
        part.prototype.wobble_at(phase)
    }

    /// The wobble at `s` on the brush path with this index, cross-faded with the next one near a
    /// seam. `phase` is the pattern's at `s`.
    fn blended_wobble(&self, index: usize, s: f32, phase: f64) -> Wobble {
        let brush_path = self.parts[index].brush_path;
        let own = self.parts[index].prototype.wobble_at(phase);
        if self.parts.len() == 1 && !self.patterned.path.closed {
            return own;
        }
        let from_start = s - brush_path.from;
        let to_end = brush_path.to - s;
        let blend_length = SEAM_BLEND_LENGTH.min(brush_path.length() / 2.0);
        let blend = 0.5 * (1.0 - from_start.min(to_end) / blend_length);
        if blend <= 0.0 {
            return own;
        }

        let count = self.parts.len();
        let wraps = self.patterned.path.closed && !brush_path.is_loop;
        let is_near_start = from_start < to_end;
        let other = if is_near_start && (index > 0 || wraps) {
            let before = (index + count - 1) % count;
            self.wobble(before, self.parts[before].brush_path.to + from_start)
        } else if !is_near_start && (index + 1 < count || wraps) {
            let after = (index + 1) % count;
            self.wobble(after, self.parts[after].brush_path.from - to_end)
        } else {
            return own;
        };
        own.lerp(other, blend)
    }

    /// Fades the samples out where the line leaves the pen's patches (Kalnins §4.5).
    fn fade_outside_patches(&self, patches: &PatchSet, arc: &[f32], samples: &mut [StrokeSample]) {
        let path = &self.patterned.path;
        let mesh = &self.owner.posed.mesh;
        let is_in_patches = |s: f32| {
            // A bridged gap lies on no face, so it takes the patch of what comes before it.
            let (segment, _) = path.segment_at(s);
            let points_so_far = &path.points[..=segment];
            let site = points_so_far.iter().rev().find_map(|point| point.site);
            let patch = site.and_then(|site| mesh.patch_at(site));
            patch.is_some_and(|patch| patches.contains(patch))
        };
        let mask: Vec<f32> = arc.iter().map(|&s| f32::from(is_in_patches(s))).collect();
        let stroke = SampledStroke::new(samples, path.closed);
        let coverages = stroke.box_blur(&mask, PATCH_BLEND_SAMPLES);
        for (sample, coverage) in samples.iter_mut().zip(coverages) {
            sample.alpha *= (2.0 * coverage).min(1.0);
            sample.width *= 0.5.lerp(1.0, taper_shape(coverage));
        }
    }
}
