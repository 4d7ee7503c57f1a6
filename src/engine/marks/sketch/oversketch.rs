//! Oversketching: strokes that were drawn over a fixed line, such as a crease (Kalnins §4.2.1 and
//! §4.2.3).
//!
//! A position on the line is a parameter `t`, which runs from 0 to 1 over its length at rest.

use glam::{DVec3, FloatExt, Vec2, Vec3, Vec4};

use super::placed::MAX_FIT_DISTANCE;
use crate::base::random;
use crate::engine::camera::{Eye, ObjectView, Projected};
use crate::engine::lighting::Lighting;
use crate::engine::lines::{CoveredSpan, FixedLine, MeshCurve};
use crate::engine::marks::{MAX_PHASE_PT, MarkPoint};
use crate::engine::mesh::Mesh;
use crate::engine::scene::Occluders;
use crate::engine::scene::sketches::{SketchPart, SketchPoint, stroke_id};

/// The line's tangent is taken over this distance on each side, in the view that it was drawn in.
const TANGENT_WINDOW_PT: f32 = 8.0;
/// The plain line stays out of gaps between strokes of up to twice this length.
const COVER_MARGIN_PT: f32 = 30.0;
/// A stroke thins out over this distance before its line goes out of sight.
pub const FADE_LENGTH_PT: f32 = 2.0;
/// A line is stored, and measured on screen, in this many steps.
pub const LINE_STEPS: usize = 16;
/// The distance between a stroke's samples, and the most samples between two drawn points.
const SAMPLE_STEP_PT: f32 = 4.0;
const MAX_SUBSTEPS: f32 = 32.0;

/// A fixed line as one eye sees it: its projection and its visibility.
pub struct ProjectedLine<'a> {
    pub line: &'a FixedLine,
    curve: MeshCurve,
    pub view: ObjectView,
    /// The ranges of `t` that are visible. One that holds an end of the line has no bound there.
    visible_spans: Vec<[f32; 2]>,
}

impl<'a> ProjectedLine<'a> {
    /// `object` is the index of the line's object among the occluders.
    pub fn new(line: &'a FixedLine, occluders: &Occluders, object: usize, eye: &Eye) -> Self {
        const END_TOLERANCE: f32 = 1e-3;
        let posed = &occluders.objects[object];
        let mut visible_spans = Vec::new();
        for [from, to] in line.visible_spans(occluders, object, eye) {
            let from = if from < END_TOLERANCE { f32::MIN } else { from };
            let to = if to > 1.0 - END_TOLERANCE {
                f32::MAX
            } else {
                to
            };
            visible_spans.push([from, to]);
        }
        Self {
            line,
            curve: line.curve(&posed.mesh),
            view: eye.object_view(posed.scene_from_mesh),
            visible_spans,
        }
    }

    fn is_hidden(&self) -> bool {
        self.visible_spans.is_empty()
    }

    fn position(&self, t: f32) -> Vec3 {
        self.line.position(&self.curve, t)
    }

    pub fn project(&self, t: f32) -> Projected {
        self.view.project(self.position(t))
    }

    /// The length on screen. What is behind the eye does not count.
    pub fn length_pt(&self) -> f32 {
        let step_length = |step: usize| {
            let [a, b] = [step, step + 1].map(|end| self.project(end as f32 / LINE_STEPS as f32));
            if a.depth.min(b.depth) > 0.0 {
                a.screen.distance(b.screen)
            } else {
                0.0
            }
        };
        let length: f32 = (0..LINE_STEPS).map(step_length).sum();
        length.clamp(1.0, 1e6)
    }

    /// The unit tangent on screen. `drawn_length_pt` is the line's length when it was drawn over.
    pub fn tangent(&self, t: f32, drawn_length_pt: f32) -> Vec2 {
        const MAX_WINDOW: f32 = 0.2;
        let window = (TANGENT_WINDOW_PT / drawn_length_pt).min(MAX_WINDOW);
        let chord = self.project(t + window).screen - self.project(t - window).screen;
        chord.normalize_or(Vec2::X)
    }

    /// How far `t` is inside a visible span. It is negative where the line is hidden.
    pub fn visible_margin(&self, t: f32) -> f32 {
        let t = self.line.wrap(t);
        self.visible_spans
            .iter()
            .map(|[from, to]| (t - from).min(to - t))
            .fold(-1.0, f32::max)
            .min(1.0)
    }
}

/// One part of a sketch, attached to the line of a mesh that it fits.
pub struct Oversketch {
    pub line: FixedLine,
    /// The whole line's length on screen, in the view that the strokes were drawn in.
    drawn_length_pt: f32,
    strokes: Vec<OversketchStroke>,
}

struct OversketchStroke {
    source_id: u32,
    /// `x` is `t`, `y` and `z` are offsets to the right and ahead in points, and `w` is the
    /// pressure.
    points: Vec<Vec4>,
}

/// How the line that a sketch stores lies along a line of the mesh.
struct LineMatch<'a> {
    line: &'a FixedLine,
    /// The `t` of each stored position. On a loop it runs on past 1 or 0.
    parameters: Vec<f32>,
    /// The distance from the line of the farthest stored position, in radii.
    max_distance: f32,
}

impl<'a> LineMatch<'a> {
    /// It is `None` if any of `positions` is too far from the line.
    fn new(line: &'a FixedLine, curve: &MeshCurve, positions: &[Vec3]) -> Option<Self> {
        let mut parameters: Vec<f32> = Vec::new();
        let mut max_distance = 0.0_f32;
        for &position in positions {
            let (t, distance) = line.nearest(curve, position);
            let fits = distance <= MAX_FIT_DISTANCE;
            if !fits {
                return None;
            }
            let laps = match parameters.last() {
                Some(previous) if line.closed => (previous - t).round(),
                _ => 0.0,
            };
            parameters.push(t + laps);
            max_distance = max_distance.max(distance);
        }
        Some(Self {
            line,
            parameters,
            max_distance,
        })
    }

    /// The range of `t` that the stored line covers. It is negative if the two run opposite ways.
    fn extent(&self) -> f32 {
        self.parameters[self.parameters.len() - 1] - self.parameters[0]
    }

    /// Converts a point against the stored line to one of an [`OversketchStroke`].
    fn convert(&self, point: &SketchPoint, drawn_length_pt: f32) -> Vec4 {
        const MAX_LAPS: f32 = 8.0;
        const MAX_OFFSET_PT: f32 = 1e4;
        let [along, right, ahead, pressure] = point.map(|value| value as f32);
        let along = along.clamp(-MAX_LAPS, MAX_LAPS);
        let extent = self.extent();
        let is_whole_loop = self.line.closed && extent.abs() > 0.99;
        let laps = if is_whole_loop { along.floor() } else { 0.0 };

        let steps = (self.parameters.len() - 1) as f32;
        let in_steps = (along - laps) * steps;
        let step = in_steps.clamp(0.0, steps - 1.0).floor();
        let index = step as usize;
        let t = self.parameters[index].lerp(self.parameters[index + 1], in_steps - step);

        // What runs past the end of an open line becomes an offset ahead.
        let past_end = if self.line.closed {
            0.0
        } else {
            t - self.line.wrap(t)
        };
        let offset = (Vec2::new(right, ahead) * extent.signum()).clamp_length_max(MAX_OFFSET_PT);
        Vec4::new(
            t + laps * extent - past_end,
            offset.x,
            offset.y + past_end * drawn_length_pt,
            pressure,
        )
    }
}

impl Oversketch {
    /// Attaches `part` to the best of `candidates`, the mesh's lines: one of the same kind if
    /// possible, and then the closest. It is `None` if none is near all of the stored line.
    pub fn new(
        part: &SketchPart,
        candidates: &[(FixedLine, MeshCurve)],
        rest: &Mesh,
    ) -> Option<Self> {
        let stored = part.line.as_ref()?;
        let positions: Vec<Vec3> = stored
            .places
            .iter()
            .map(|&position| rest.source_sphere.to_unit(DVec3::from(position)))
            .collect();
        let best = candidates
            .iter()
            .filter_map(|(line, curve)| LineMatch::new(line, curve, &positions))
            .min_by_key(|it| (it.line.kind != stored.kind, (it.max_distance * 1e6) as u32))?;

        let drawn_length_pt = stored.length as f32 / best.extent().abs().max(1e-3);
        let strokes = part.strokes.iter().map(|stroke| {
            let points = stroke.iter().map(|it| best.convert(it, drawn_length_pt));
            OversketchStroke {
                source_id: stroke_id(stroke),
                points: points.collect(),
            }
        });
        Some(Self {
            line: best.line.clone(),
            drawn_length_pt,
            strokes: strokes.collect(),
        })
    }

    /// The stretch of the line that each stroke replaces.
    pub fn covered_spans(&self) -> impl Iterator<Item = CoveredSpan<'_>> {
        self.strokes.iter().map(|stroke| {
            let parameters = stroke.points.iter().map(|point| point.x);
            let from = parameters.clone().fold(f32::MAX, f32::min);
            let to = parameters.fold(f32::MIN, f32::max);
            CoveredSpan {
                line: &self.line,
                span: [from, to],
                margin: COVER_MARGIN_PT / self.drawn_length_pt,
            }
        })
    }

    /// The marks of all strokes. They reach past the surface, so they take their visibility from
    /// the line, and must be drawn without a depth test.
    pub fn marks(
        &self,
        occluders: &Occluders,
        object: usize,
        eye: &Eye,
        lighting: &Lighting,
        weight: f32,
    ) -> Vec<MarkPoint> {
        let line = ProjectedLine::new(&self.line, occluders, object, eye);
        let mut marks = Vec::new();
        if line.is_hidden() {
            return marks;
        }
        let posed = &occluders.objects[object];
        let length_pt = line.length_pt();
        // The thesis's min(σ_l, 1).
        let offset_scale = (length_pt / self.drawn_length_pt).min(1.0);

        let mark_at = |point: Vec4, pattern_t: f32, source_id: u32| {
            let [t, right, ahead, pressure] = point.to_array();
            let at = line.project(t);
            let tangent = line.tangent(t, self.drawn_length_pt);
            let offset = right * line.view.handedness * tangent.perp() + ahead * tangent;
            let position = line.position(t);
            // The direction from the mesh's centre stands in for a normal.
            let outward = (posed.scene_from_normal() * position).normalize_or_zero();
            let in_scene = posed.scene_from_mesh.transform_point3(position);
            let visibility = (line.visible_margin(t) * length_pt / FADE_LENGTH_PT).clamp(0.0, 1.0);
            MarkPoint {
                screen: at.screen + offset_scale * offset,
                depth: at.depth,
                brightness: lighting.brightness(in_scene, outward),
                t: pattern_t,
                weight: weight * pressure * visibility,
                source_id,
                ..MarkPoint::default()
            }
        };
        for stroke in &self.strokes {
            let phase = MAX_PHASE_PT * random::unit(stroke.source_id.into(), 0);
            let mut stroke_marks: Vec<MarkPoint> = self
                .subdivide(&stroke.points, length_pt)
                .into_iter()
                .map(|(point, arc)| mark_at(point, phase + arc, stroke.source_id))
                .collect();
            // What is behind the eye breaks the stroke.
            for run in stroke_marks.split_mut(|mark| mark.depth <= 0.0) {
                if let [_, .., last] = run {
                    last.is_last = true;
                    marks.extend_from_slice(run);
                }
            }
        }
        marks
    }

    /// Samples a stroke finely enough for a line that is `length_pt` long on screen. Each sample
    /// comes with the arc length up to it, in the view that the stroke was drawn in.
    fn subdivide(&self, points: &[Vec4], length_pt: f32) -> Vec<(Vec4, f32)> {
        let mut samples = vec![(points[0], 0.0)];
        let mut arc = 0.0;
        for pair in points.windows(2) {
            let [along, right, ahead, _] = (pair[1] - pair[0]).to_array();
            let segment_pt = |line_pt: f32| Vec2::new(along * line_pt + ahead, right).length();
            let steps = (segment_pt(length_pt) / SAMPLE_STEP_PT).round();
            let steps = steps.clamp(1.0, MAX_SUBSTEPS);
            let drawn_pt = segment_pt(self.drawn_length_pt);
            for step in 1..=steps as usize {
                let fraction = step as f32 / steps;
                samples.push((pair[0].lerp(pair[1], fraction), arc + fraction * drawn_pt));
            }
            arc += drawn_pt;
        }
        samples
    }
}
