//! Turns a pointer's path in the picture into offsets from a line (Kalnins §4.2.1 and §4.3.2).

use glam::{Vec2, Vec3Swizzles};

use super::capture::{PointerSample, stored_position};
use super::sketch::oversketch::{FADE_LENGTH_PT, LINE_STEPS, ProjectedLine};
use crate::engine::lines::{FixedLine, MeshCurve, Path};
use crate::engine::look::LineKind;
use crate::engine::mesh::Mesh;
use crate::engine::scene::PosedMesh;
use crate::engine::scene::sketches::{SketchPoint, SketchedLine};

/// The distance between a guide's samples, and the most steps that it is sampled in.
const SAMPLE_STEP_PT: f32 = 2.0;
const MAX_STEPS: f32 = 4096.0;
/// A contour's tangent is taken over this distance on each side.
const TANGENT_WINDOW_PT: f32 = 10.0;
/// A sample counts as farther by this fraction of the way along the line from the last match. It
/// keeps a stroke on its own side of a narrow ellipse.
const JUMP_PENALTY: f32 = 0.2;

/// A point on a guide from which offsets can be measured.
#[derive(Clone, Copy)]
pub struct GuideSample {
    /// The parameter along the line. Its unit depends on the kind of guide.
    along: f32,
    pub screen: Vec2,
    tangent: Vec2,
    /// Whether the line is unbroken from the sample before.
    pub is_connected: bool,
}

/// The visible part of a line, as something to draw against.
pub struct LineGuide {
    pub samples: Vec<GuideSample>,
    /// The line as a sketch stores it, with the pace of the line as a whole.
    line: SketchedLine,
    /// If the line is a loop, the range of the parameter along it.
    loop_length: Option<f32>,
    /// −1 if the object is mirrored, which swaps left and right. Otherwise 1.
    handedness: f32,
}

/// A fixed line as a sketch stores it. `length_pt` is its length on screen.
pub fn stored_line(
    line: &FixedLine,
    at_rest: &MeshCurve,
    rest: &Mesh,
    length_pt: f32,
) -> SketchedLine {
    let stored_step = |step: usize| {
        let position = line.position(at_rest, step as f32 / LINE_STEPS as f32);
        stored_position(rest, position).into()
    };
    SketchedLine {
        kind: line.kind,
        places: (0..=LINE_STEPS).map(stored_step).collect(),
        length: length_pt.into(),
        pace: length_pt.into(),
        lod: [1.0; 2],
    }
}

impl LineGuide {
    /// A guide along a fixed line. Its parameter is the fraction of the line's length at rest.
    pub fn fixed(seen: &ProjectedLine, posed: &PosedMesh) -> Self {
        let length_pt = seen.length_pt();
        let steps = (length_pt / SAMPLE_STEP_PT).ceil().min(MAX_STEPS);
        let mut samples = Vec::new();
        let mut was_visible = false;
        for step in 0..=steps as usize {
            let along = step as f32 / steps;
            let is_visible = seen.visible_margin(along) * length_pt >= FADE_LENGTH_PT;
            if is_visible {
                samples.push(GuideSample {
                    along,
                    screen: seen.project(along).screen,
                    tangent: seen.tangent(along, length_pt),
                    is_connected: was_visible,
                });
            }
            was_visible = is_visible;
        }
        let rest = posed.mesh.rest();
        Self {
            samples,
            line: stored_line(seen.line, &seen.line.curve(rest), rest, length_pt),
            loop_length: seen.line.closed.then_some(1.0),
            handedness: seen.view.handedness,
        }
    }

    /// A guide along a line that depends on the view. Its parameter is the arc length in points.
    pub fn contour(path: &Path, kind: LineKind, posed: &PosedMesh) -> Self {
        let length_pt = path.length();
        let steps = (length_pt / SAMPLE_STEP_PT).ceil().min(MAX_STEPS);
        let sample = |step: usize| {
            let along = length_pt * step as f32 / steps;
            GuideSample {
                along,
                screen: path.at(along).screen,
                tangent: path.heading(along, TANGENT_WINDOW_PT),
                is_connected: step > 0,
            }
        };
        let ends = [0, path.points.len() - 1]
            .map(|end| stored_position(&posed.mesh, path.points[end].position).into());
        Self {
            samples: (0..=steps as usize).map(sample).collect(),
            line: SketchedLine {
                kind,
                places: ends.into(),
                length: length_pt.into(),
                pace: 1.0,
                lod: [1.0; 2],
            },
            loop_length: path.closed.then_some(length_pt),
            handedness: posed.scene_from_mesh.matrix3.determinant().signum(),
        }
    }

    /// A horizontal guide through `middle`. It runs to the left, as a silhouette does on top of its
    /// object.
    pub fn baseline(middle: Vec2, kind: LineKind) -> Self {
        Self {
            samples: vec![GuideSample {
                along: 0.0,
                screen: middle,
                tangent: Vec2::NEG_X,
                is_connected: false,
            }],
            line: SketchedLine {
                kind,
                places: Vec::new(),
                length: 1.0,
                pace: 1.0,
                lod: [1.0; 2],
            },
            loop_length: None,
            handedness: 1.0,
        }
    }

    /// The position on screen of a point that was drawn against the baseline through `middle`.
    pub fn on_baseline(middle: Vec2, &[along, right, ahead, _]: &SketchPoint) -> Vec2 {
        middle - Vec2::new((along + ahead) as f32, right as f32)
    }

    /// The mean distance of `path` from the guide, in points.
    pub fn distance(&self, path: &[PointerSample]) -> f32 {
        const MAX_MEASURED: usize = 32;
        let stride = path.len().div_ceil(MAX_MEASURED).max(1);
        let measured = path.iter().step_by(stride);
        let count = measured.len();
        let distance_to_guide = |touch: &PointerSample| {
            let distances = self.samples.iter().map(|it| it.screen.distance(touch.xy()));
            distances.fold(f32::MAX, f32::min)
        };
        measured.map(distance_to_guide).sum::<f32>() / count as f32
    }

    /// The guide's sample for each of `path`. Round a loop, their parameters run on without
    /// wrapping.
    fn match_samples(&self, path: &[PointerSample]) -> Vec<GuideSample> {
        let mut matched: Vec<GuideSample> = Vec::new();
        for touch in path {
            let previous = matched.last().map(|sample| sample.along);
            let in_nearest_lap = |sample: &GuideSample| {
                let shift = match (self.loop_length, previous) {
                    (Some(lap), Some(previous)) => lap * ((previous - sample.along) / lap).round(),
                    _ => 0.0,
                };
                GuideSample {
                    along: sample.along + shift,
                    ..*sample
                }
            };
            let cost = |sample: &GuideSample| {
                let jump = previous.map_or(0.0, |previous| {
                    (sample.along - previous).abs() * self.line.pace as f32
                });
                sample.screen.distance(touch.xy()) + JUMP_PENALTY * jump
            };
            let candidates = self.samples.iter().map(in_nearest_lap);
            matched.extend(candidates.min_by(|a, b| cost(a).total_cmp(&cost(b))));
        }
        matched
    }

    /// The line, and `path` as a stroke against it. What runs past an end lies ahead of the last
    /// sample.
    pub fn capture(&self, path: &[PointerSample]) -> (SketchedLine, Vec<SketchPoint>) {
        let matched = self.match_samples(path);
        let rounded = |value: f32, scale: f64| (f64::from(value) * scale).round() / scale;
        let stored_point = |(touch, sample): (&PointerSample, &GuideSample)| {
            let offset = touch.xy() - sample.screen;
            let right = self.handedness * sample.tangent.perp_dot(offset);
            let ahead = sample.tangent.dot(offset);
            [
                rounded(sample.along, 1e6),
                rounded(right, 100.0),
                rounded(ahead, 100.0),
                rounded(touch.z, 100.0),
            ]
        };
        let points = path.iter().zip(&matched).map(stored_point).collect();

        // The pace is the points on screen for each unit of the parameter, where the stroke was
        // drawn.
        let mut on_screen = 0.0_f32;
        let mut along = 0.0_f32;
        for pair in matched.windows(2) {
            on_screen += pair[0].screen.distance(pair[1].screen);
            along += (pair[0].along - pair[1].along).abs();
        }
        let pace = f64::from(on_screen / along);
        let mut line = self.line.clone();
        if pace.is_normal() {
            line.pace = pace;
        }
        (line, points)
    }
}
