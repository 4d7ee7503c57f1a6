//! From a pointer's path in the picture to offsets from a line (Kalnins §4.2.1 and §4.3.2).

use glam::{DVec3, Vec2, Vec3Swizzles};

use super::capture::{Touch, rounded_place};
use super::over::{FADING, LINE_STEPS, SeenLine};
use crate::engine::lines::{Curve, FixedLine, Path};
use crate::engine::look::LineKind;
use crate::engine::mesh::Mesh;
use crate::engine::scene::PosedMesh;
use crate::engine::scene::sketches::{Line, SketchPoint};

/// A guide has a foot about every so many points, up to so many.
const FOOT_STEP: f32 = 2.0;
const MOST_FEET: f32 = 4096.0;
/// A contour's direction is taken over this many points on each side.
const HEADING_REACH: f32 = 10.0;
/// A foot counts as farther by this share of the way along the line from the last one. It keeps a
/// stroke on its own side of a narrow ellipse.
const LOYALTY: f32 = 0.2;

/// A place on a line from which offsets can be measured.
#[derive(Clone, Copy)]
pub struct Foot {
    along: f32,
    pub screen: Vec2,
    heading: Vec2,
    /// Whether the line is unbroken from the foot before.
    pub follows: bool,
}

/// The visible part of a line, as something to draw against.
pub struct Guide {
    pub feet: Vec<Foot>,
    /// With the pace of the line as a whole.
    line: Line,
    /// The length of a loop, in units along it.
    lap: Option<f32>,
    handedness: f32,
}

/// A fixed line as a sketch stores it, with its `length` on screen.
pub fn stored(line: &FixedLine, at_rest: &Curve, rest: &Mesh, length: f32) -> Line {
    let place = |step: usize| {
        rounded_place(
            rest,
            line.position(at_rest, step as f32 / LINE_STEPS as f32),
        )
        .into()
    };
    let length = f64::from(length);
    Line {
        kind: line.kind,
        places: (0..=LINE_STEPS).map(place).collect(),
        length,
        pace: length,
        lod: [1.0; 2],
    }
}

impl Guide {
    /// Places along it are shares of its length at rest.
    pub fn fixed(seen: &SeenLine, posed: &PosedMesh) -> Self {
        let (length, rest) = (seen.length(), posed.mesh.rest());
        let steps = (length / FOOT_STEP).ceil().min(MOST_FEET);
        let is_clear = |step: f32| seen.clearance(step / steps) * length >= FADING;
        let foot = |step: f32| Foot {
            along: step / steps,
            screen: seen.at(step / steps).screen,
            heading: seen.heading(step / steps, length),
            follows: step > 0.0 && is_clear(step - 1.0),
        };
        Self {
            feet: (0..=steps as usize)
                .map(|step| step as f32)
                .filter(|&step| is_clear(step))
                .map(foot)
                .collect(),
            line: stored(seen.line, &seen.line.curve(rest), rest, length),
            lap: seen.line.closed.then_some(1.0),
            handedness: seen.view.handedness,
        }
    }

    /// Places along it are in points.
    pub fn contour(path: &Path, kind: LineKind, posed: &PosedMesh) -> Self {
        let steps = (path.length() / FOOT_STEP).ceil().min(MOST_FEET);
        let foot = |step: usize| {
            let along = path.length() * step as f32 / steps;
            Foot {
                along,
                screen: path.at(along).screen,
                heading: path.heading(along, HEADING_REACH),
                follows: step > 0,
            }
        };
        let places = [0, path.points.len() - 1]
            .map(|end| rounded_place(&posed.mesh, path.points[end].position).into());
        Self {
            feet: (0..=steps as usize).map(foot).collect(),
            line: Line {
                kind,
                places: places.into(),
                length: path.length().into(),
                pace: 1.0,
                lod: [1.0; 2],
            },
            lap: path.closed.then_some(path.length()),
            handedness: posed.scene_from_mesh.matrix3.determinant().signum(),
        }
    }

    /// A level line through `middle`. It runs to the left, as a silhouette does on top of its object.
    pub fn baseline(middle: Vec2, kind: LineKind) -> Self {
        let feet = vec![Foot {
            along: 0.0,
            screen: middle,
            heading: Vec2::NEG_X,
            follows: false,
        }];
        let line = Line {
            kind,
            places: Vec::new(),
            length: 1.0,
            pace: 1.0,
            lod: [1.0; 2],
        };
        Self {
            feet,
            line,
            lap: None,
            handedness: 1.0,
        }
    }

    /// Where a point that was drawn against the baseline through `middle` lies.
    pub fn on_baseline(middle: Vec2, &[along, right, ahead, _]: &SketchPoint) -> Vec2 {
        middle - Vec2::new((along + ahead) as f32, right as f32)
    }

    /// The mean distance of `path` from it.
    pub fn distance(&self, path: &[Touch]) -> f32 {
        const MOST_MEASURED: usize = 32;
        let measured = path
            .iter()
            .step_by(path.len().div_ceil(MOST_MEASURED).max(1));
        let nearest = |touch: &Touch| {
            self.feet
                .iter()
                .map(|foot| foot.screen.distance(touch.xy()))
                .fold(f32::MAX, f32::min)
        };
        measured.clone().map(nearest).sum::<f32>() / measured.count() as f32
    }

    /// The feet under `path`, whose places run on round a loop.
    fn feet_under(&self, path: &[Touch]) -> Vec<Foot> {
        let mut under: Vec<Foot> = Vec::new();
        for touch in path {
            let last = under.last().map(|foot| foot.along);
            let in_lap = |foot: &Foot| {
                let laps = self
                    .lap
                    .zip(last)
                    .map_or(0.0, |(lap, last)| lap * ((last - foot.along) / lap).round());
                Foot {
                    along: foot.along + laps,
                    ..*foot
                }
            };
            let cost = |foot: &Foot| {
                let way = last.map_or(0.0, |last| {
                    (foot.along - last).abs() * self.line.pace as f32
                });
                foot.screen.distance(touch.xy()) + LOYALTY * way
            };
            under.extend(
                self.feet
                    .iter()
                    .map(in_lap)
                    .min_by(|a, b| cost(a).total_cmp(&cost(b))),
            );
        }
        under
    }

    /// The line, and `path` as a stroke against it. What runs past an end lies ahead of the last foot.
    pub fn capture(&self, path: &[Touch]) -> (Line, Vec<SketchPoint>) {
        let under = self.feet_under(path);
        let point = |(touch, foot): (&Touch, &Foot)| {
            let aside = touch.xy() - foot.screen;
            let rest = DVec3::from(
                [
                    self.handedness * foot.heading.perp_dot(aside),
                    foot.heading.dot(aside),
                    touch.z,
                ]
                .map(f64::from),
            );
            let [right, ahead, pressure] = ((rest * 100.0).round() / 100.0).into();
            [
                (f64::from(foot.along) * 1e6).round() / 1e6,
                right,
                ahead,
                pressure,
            ]
        };
        let steps = under.windows(2).map(|pair| {
            (
                pair[0].screen.distance(pair[1].screen),
                (pair[0].along - pair[1].along).abs(),
            )
        });
        let (on_screen, along) =
            steps.fold((0.0, 0.0), |sums, step| (sums.0 + step.0, sums.1 + step.1));
        let pace = Some(f64::from(on_screen / along))
            .filter(|pace| pace.is_normal())
            .unwrap_or(self.line.pace);
        (
            Line {
                pace,
                ..self.line.clone()
            },
            path.iter().zip(&under).map(point).collect(),
        )
    }
}
