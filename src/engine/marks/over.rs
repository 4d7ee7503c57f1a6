//! Strokes that were drawn over a fixed line (Kalnins §4.2.1 and §4.2.3).

use glam::{DVec3, FloatExt, Vec2, Vec3, Vec4};

use super::MarkPoint;
use super::laid::FITTING_REACH;
use crate::base::random;
use crate::engine::camera::{Eye, ObjectView, Projected};
use crate::engine::lighting::Lighting;
use crate::engine::lines::{Covered, Curve, FixedLine};
use crate::engine::mesh::Mesh;
use crate::engine::scene::Occluders;
use crate::engine::scene::sketches::{Line, Part, SketchPoint, identity};

/// The line's direction is taken over this many points on each side, as it was drawn.
const HEADING_REACH: f32 = 8.0;
/// The plain line stays out of gaps of up to twice this many points between strokes.
const COVERING_REACH: f32 = 30.0;
/// A stroke thins out over this many points before its line goes out of sight.
pub const FADING: f32 = 2.0;
/// A line is stored, and measured on screen, in so many steps.
pub const LINE_STEPS: usize = 16;
/// Strokes are sampled about this many points apart, and at most so many times between two drawn points.
const SAMPLE_STEP: f32 = 4.0;
const MOST_SUBSTEPS: f32 = 32.0;

/// A fixed line in one view.
pub struct SeenLine<'a> {
    pub line: &'a FixedLine,
    curve: Curve,
    pub view: ObjectView,
    /// Where it is visible. A span that holds an end of the line has no bound there.
    spans: Vec<[f32; 2]>,
}

impl<'a> SeenLine<'a> {
    pub fn new(line: &'a FixedLine, occluders: &Occluders, object: usize, eye: &Eye) -> Self {
        const END: f32 = 1e-3;
        let posed = &occluders.objects[object];
        let unbounded = |[from, to]: [f32; 2]| {
            [
                if from < END { f32::MIN } else { from },
                if to > 1.0 - END { f32::MAX } else { to },
            ]
        };
        let spans = line
            .visible_spans(occluders, object, eye)
            .into_iter()
            .map(unbounded)
            .collect();
        Self {
            line,
            curve: line.curve(&posed.mesh),
            view: eye.seeing(posed.scene_from_mesh),
            spans,
        }
    }

    pub fn is_hidden(&self) -> bool {
        self.spans.is_empty()
    }

    fn position(&self, place: f32) -> Vec3 {
        self.line.position(&self.curve, place)
    }

    pub fn at(&self, place: f32) -> Projected {
        self.view.project(self.position(place))
    }

    /// Its length on screen, in points. What is behind the eye does not count.
    pub fn length(&self) -> f32 {
        let step = |index: usize| {
            let [a, b] = [index, index + 1].map(|end| self.at(end as f32 / LINE_STEPS as f32));
            if a.depth.min(b.depth) > 0.0 {
                a.screen.distance(b.screen)
            } else {
                0.0
            }
        };
        (0..LINE_STEPS).map(step).sum::<f32>().clamp(1.0, 1e6)
    }

    /// `drawn_length` is its length on screen when it was drawn over.
    pub fn heading(&self, place: f32, drawn_length: f32) -> Vec2 {
        let reach = (HEADING_REACH / drawn_length).min(0.2);
        (self.at(place + reach).screen - self.at(place - reach).screen).normalize_or(Vec2::X)
    }

    /// How far a place is inside a visible span. It is negative if it is hidden.
    pub fn clearance(&self, place: f32) -> f32 {
        let place = self.line.wrap(place);
        self.spans
            .iter()
            .map(|[from, to]| (place - from).min(to - place))
            .fold(-1.0, f32::max)
            .min(1.0)
    }
}

struct OverStroke {
    origin: u32,
    /// As in a sketch, with the places of the line that it now lies on.
    points: Vec<Vec4>,
}

/// One part of a sketch, on the line of a mesh that it fits.
pub struct LaidLine {
    pub line: FixedLine,
    drawn_length: f32,
    strokes: Vec<OverStroke>,
}

/// The place on `line` of each of `positions`, which runs on round a loop, and the distance of the farthest.
fn matched(line: &FixedLine, curve: &Curve, positions: &[Vec3]) -> Option<(Vec<f32>, f32)> {
    let (mut places, mut farthest): (Vec<f32>, f32) = (Vec::new(), 0.0);
    for &position in positions {
        let (place, distance) =
            Some(line.nearest(curve, position)).filter(|found| found.1 <= FITTING_REACH)?;
        let laps = places
            .last()
            .filter(|_| line.closed)
            .map_or(0.0, |last| (last - place).round());
        places.push(place + laps);
        farthest = farthest.max(distance);
    }
    Some((places, farthest))
}

impl LaidLine {
    /// `candidates` are the mesh's lines. It is `None` if none of them is near all of the drawn one.
    pub fn new(part: &Part, candidates: &[(FixedLine, Curve)], rest: &Mesh) -> Option<Self> {
        let Line {
            kind,
            places,
            length,
            ..
        } = part.line.as_ref()?;
        let positions: Vec<Vec3> = places
            .iter()
            .map(|&place| rest.fit.fitted(DVec3::from(place)))
            .collect();
        let fits = candidates
            .iter()
            .filter_map(|(line, curve)| Some((line, matched(line, curve, &positions)?)));
        let misfit = |(line, (_, farthest)): &(&FixedLine, (Vec<f32>, f32))| {
            (line.kind != *kind, (farthest * 1e6) as u32)
        };
        let (line, (places, _)) = fits.min_by_key(misfit)?;
        let (steps, extent) = (
            (places.len() - 1) as f32,
            places[places.len() - 1] - places[0],
        );
        let drawn_length = *length as f32 / extent.abs().max(1e-3);
        let point = |&[along, right, ahead, pressure]: &SketchPoint| {
            let along = (along as f32).clamp(-8.0, 8.0);
            let laps = if line.closed && extent.abs() > 0.99 {
                along.floor()
            } else {
                0.0
            };
            let step = ((along - laps) * steps).clamp(0.0, steps - 1.0).floor();
            let place = places[step as usize]
                .lerp(places[step as usize + 1], (along - laps) * steps - step);
            let aside =
                (Vec2::new(right as f32, ahead as f32) * extent.signum()).clamp_length_max(1e4);
            let past_end = if line.closed {
                0.0
            } else {
                place - line.wrap(place)
            };
            Vec4::new(
                place + laps * extent - past_end,
                aside.x,
                aside.y + past_end * drawn_length,
                pressure as f32,
            )
        };
        let stroke = |stroke: &Vec<SketchPoint>| OverStroke {
            origin: identity(stroke),
            points: stroke.iter().map(point).collect(),
        };

        Some(Self {
            line: line.clone(),
            drawn_length,
            strokes: part.strokes.iter().map(stroke).collect(),
        })
    }

    pub fn covered(&self) -> impl Iterator<Item = Covered<'_>> {
        self.strokes.iter().map(|stroke| {
            let places = stroke.points.iter().map(|point| point.x);
            let span = [
                places.clone().fold(f32::MAX, f32::min),
                places.fold(f32::MIN, f32::max),
            ];

            Covered {
                line: &self.line,
                span,
                reach: COVERING_REACH / self.drawn_length,
            }
        })
    }

    /// Their depth must not hide them, since they reach past the surface.
    pub fn marks(
        &self,
        occluders: &Occluders,
        object: usize,
        eye: &Eye,
        lighting: &Lighting,
        weight: f32,
    ) -> Vec<MarkPoint> {
        let (seen, posed) = (
            SeenLine::new(&self.line, occluders, object, eye),
            &occluders.objects[object],
        );
        let (length, mut marks) = (seen.length(), Vec::new());
        // The thesis's min(σ_l, 1).
        let gain = (length / self.drawn_length).min(1.0);
        let mark = |point: Vec4, t: f32, origin: u32| {
            let (at, heading) = (seen.at(point.x), seen.heading(point.x, self.drawn_length));
            let position = seen.position(point.x);
            let outward = (posed.scene_from_normal() * position).normalize_or_zero();
            MarkPoint {
                screen: at.screen
                    + gain * (point.y * seen.view.handedness * heading.perp() + point.z * heading),
                depth: at.depth,
                brightness: lighting
                    .brightness(posed.scene_from_mesh.transform_point3(position), outward),
                weight: weight
                    * point.w
                    * (seen.clearance(point.x) * length / FADING).clamp(0.0, 1.0),
                t,
                origin,
                ..MarkPoint::default()
            }
        };
        for OverStroke { origin, points } in self.strokes.iter().filter(|_| !seen.is_hidden()) {
            let first_t = 1000.0 * random::unit((*origin).into(), 0);
            let stroke: Vec<MarkPoint> = self
                .sampled(points, length)
                .into_iter()
                .map(|(point, t)| mark(point, first_t + t, *origin))
                .collect();
            for run in stroke
                .split(|mark| mark.depth <= 0.0)
                .filter(|run| run.len() > 1)
            {
                marks.extend(run.iter().enumerate().map(|(i, mark)| MarkPoint {
                    is_last: i + 1 == run.len(),
                    ..*mark
                }));
            }
        }
        marks
    }

    /// Finely enough for a line that is now `length` long. Each comes with the length up to it, as it was drawn.
    fn sampled(&self, points: &[Vec4], length: f32) -> Vec<(Vec4, f32)> {
        let (mut samples, mut t) = (vec![(points[0], 0.0)], 0.0);
        for pair in points.windows(2) {
            let step = |length: f32| {
                let change = pair[1] - pair[0];
                Vec2::new(change.x * length + change.z, change.y).length()
            };
            let (count, drawn) = (
                (step(length) / SAMPLE_STEP)
                    .round()
                    .clamp(1.0, MOST_SUBSTEPS),
                step(self.drawn_length),
            );
            let shares = (1..=count as usize).map(|index| index as f32 / count);
            samples.extend(shares.map(|share| (pair[0].lerp(pair[1], share), t + share * drawn)));
            t += drawn;
        }
        samples
    }
}
