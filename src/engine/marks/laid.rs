//! Lays a sketch on a mesh at rest, once.

use std::sync::Arc;

use glam::{DVec3, DVec4, Vec3, Vec4, Vec4Swizzles};
use rayon::prelude::*;

use super::over::LaidLine;
use super::polyline::Polyline;
use super::rows::{RowPoint, Rows, Stroke, reach_of};
use super::spread::spread;
use super::structured::{SpreadTone, Structure};
use super::thinning::Thinning;
use crate::base::random;
use crate::engine::lines::FixedLine;
use crate::engine::look::Hatching;
use crate::engine::mesh::{Face, Mesh, Site};
use crate::engine::scene::sketches::{Part, Sketch, SketchKind, SketchPoint, identity};

/// A drawn place that is farther than this from the surface, in radii, no longer fits the model.
pub const FITTING_REACH: f32 = 0.05;
/// Points between the samples of a stroke, in the view that it is meant for.
const SAMPLE_STEP: f32 = 4.0;
const MOST_SAMPLES: f32 = 4096.0;

/// How a sketch is laid.
#[derive(Clone, Copy, PartialEq)]
pub struct Laying {
    /// Places that are up to so many radii off the surface are brought onto it.
    pub reach: f32,
    /// If it is spread over the whole surface: the mesh's upright axis.
    pub spread: Option<Vec3>,
}

pub struct PlacedSketch {
    pub sketch: Arc<Sketch>,
    pub mesh: u64,
    pub laying: Laying,
    /// The mesh's radius on screen in the most distant of its views.
    pub radius: f32,
    /// From the most distant view to the closest.
    pub levels: Vec<Arc<LaidLevel>>,
    pub lines: Vec<LaidLine>,
    /// How many strokes do not fit the mesh. They stay in the sketch.
    pub misfits: usize,
}

pub struct LaidLevel {
    /// The index of its part.
    part: usize,
    misfits: usize,
    /// The mesh's radius on screen in the view that the level is meant for, and the eye there.
    pub radius: f32,
    pub eye: Vec4,
    /// Each point's `across` is as long as one point in that view.
    pub rows: Rows,
    /// For each point: the pressure, and the place in the brush's pattern.
    pub touches: Vec<[f32; 2]>,
    /// For each stroke.
    pub origins: Vec<u32>,
    pub courses: Vec<Course>,
    pub structure: Option<Structure>,
    pub thinning: Thinning,
}

/// What spares a frame most of its work on a stroke.
pub struct Course {
    middle: Vec3,
    normal: Vec3,
    /// How far its points lie from that place, and their normals from that one.
    reach: f32,
    swing: f32,
    /// Whether it is so short and straight that the surface slants alike under all of it.
    pub is_even: bool,
}

impl Course {
    /// `length` is in points.
    fn of(points: &[RowPoint], length: f32) -> Self {
        const SHORT: f32 = 40.0;
        const MOST_SWING: f32 = 0.06;
        const LEAST_COSINE: f32 = 0.9;
        let RowPoint {
            position: middle,
            normal,
            across,
        } = points[points.len() / 2];
        let swing = points
            .iter()
            .map(|point| point.normal.distance(normal))
            .fold(0.0, f32::max);
        let is_straight = points
            .iter()
            .all(|point| point.across.dot(across) > LEAST_COSINE * across.length_squared());
        Self {
            middle,
            normal,
            swing,
            reach: reach_of(points),
            is_even: length < SHORT && swing < MOST_SWING && is_straight,
        }
    }

    /// If so, none of its points faces `eye`.
    pub fn faces_away(&self, eye: Vec4) -> bool {
        let to_eye = eye.xyz() - eye.w * self.middle;
        self.normal.dot(to_eye) + self.swing * to_eye.length() + self.reach * eye.w < 0.0
    }
}

impl PlacedSketch {
    /// The levels that `earlier` has too are not laid again.
    pub fn new(sketch: Arc<Sketch>, mesh: &Mesh, laying: Laying, earlier: Option<&Self>) -> Self {
        let radius = sketch
            .parts
            .iter()
            .map(|part| radius_in(part, mesh))
            .fold(f32::MAX, f32::min);
        let (mut levels, mut lines, mut misfits) = (Vec::new(), Vec::new(), 0);
        let earlier = earlier
            .filter(|it| (it.mesh, it.laying, it.sketch.kind) == (mesh.id, laying, sketch.kind));
        let candidates: Vec<_> = if sketch.kind == SketchKind::Lines {
            FixedLine::all(mesh).collect()
        } else {
            Vec::new()
        };
        for (index, part) in sketch.parts.iter().enumerate() {
            match sketch.kind {
                SketchKind::Prototype => {}
                SketchKind::Lines => match LaidLine::new(part, &candidates, mesh) {
                    Some(line) => lines.push(line),
                    None => misfits += part.strokes.len(),
                },
                kind => {
                    let known = earlier.filter(|it| it.sketch.parts.get(index) == Some(part));
                    let known =
                        known.and_then(|it| it.levels.iter().find(|level| level.part == index));
                    levels.push(known.cloned().unwrap_or_else(|| {
                        LaidLevel::new((index, part), kind, mesh, laying).into()
                    }));
                }
            }
        }
        misfits += levels.iter().map(|level| level.misfits).sum::<usize>();
        levels.sort_by(|a, b| a.radius.total_cmp(&b.radius));
        Self {
            mesh: mesh.id,
            laying,
            radius,
            levels,
            lines,
            misfits,
            sketch,
        }
    }

    pub fn mark_count(&self) -> usize {
        self.levels
            .iter()
            .map(|level| level.rows.strokes.len())
            .sum()
    }

    /// Structured hatching that is spread is drawn as scripted hatching, in place of its own strokes.
    pub fn as_hatching(&self, usual: impl FnOnce() -> Hatching) -> Option<SpreadTone> {
        let (level, up) = self.levels.first().zip(self.laying.spread)?;
        Some(level.structure.as_ref()?.spread(level, up, usual()))
    }
}

fn radius_in(part: &Part, mesh: &Mesh) -> f32 {
    (part.seen.scale * mesh.fit.radius).clamp(1e-3, 1e9) as f32
}

impl LaidLevel {
    fn new((index, part): (usize, &Part), kind: SketchKind, mesh: &Mesh, laying: Laying) -> Self {
        let (eye, radius) = (DVec4::from(part.seen.eye), radius_in(part, mesh));
        let fitted = |point: &SketchPoint| {
            mesh.fit
                .fitted(DVec3::from_slice(point))
                .extend(point[3] as f32)
        };
        let fitting = |stroke: &Vec<SketchPoint>| {
            let line = Polyline {
                points: stroke.iter().map(fitted).collect(),
                origin: identity(stroke),
            };
            line.points
                .iter()
                .all(|point| mesh.closest(point.xyz(), laying.reach).is_some())
                .then_some(line)
        };
        let mut lines: Vec<Polyline> = part.strokes.par_iter().filter_map(fitting).collect();
        let misfits = part.strokes.len() - lines.len();
        let (structure, ranked) = if kind == SketchKind::Structured && lines.len() > 1 {
            let (structure, ranked) = Structure::new(lines, radius);
            (Some(structure), ranked)
        } else {
            if let Some(up) = laying.spread {
                let examples: Vec<Polyline> = lines
                    .iter()
                    .filter_map(|line| Some(as_line(&on_surface(line, mesh, radius)?)))
                    .collect();
                lines.extend(spread(&examples, mesh, up, radius));
            }
            (None, lines.into_iter().map(|line| (line, 1.0)).collect())
        };
        let mut level = Self {
            part: index,
            eye: if eye.w == 0.0 {
                eye.as_vec4()
            } else {
                mesh.fit.fitted(eye.xyz() / eye.w).extend(1.0)
            },
            rows: Rows::default(),
            touches: Vec::new(),
            origins: Vec::new(),
            courses: Vec::new(),
            thinning: Thinning::default(),
            misfits,
            radius,
            structure,
        };
        let laid: Vec<_> = ranked
            .par_iter()
            .filter_map(|(line, rank)| Some((on_surface(line, mesh, radius)?, line.origin, *rank)))
            .collect();
        laid.into_iter()
            .for_each(|(places, origin, rank)| level.add(&places, origin, rank, mesh));
        if level.structure.is_none() {
            level.thinning = Thinning::new(&level.rows, radius);
        }
        level
    }

    fn add(&mut self, places: &[(Face, Vec4)], origin: u32, rank: f32, mesh: &Mesh) {
        // It must not change when other strokes are drawn or erased.
        let seed = places[0]
            .1
            .to_array()
            .into_iter()
            .fold(0, |seed, part| random::mix(seed, part.to_bits().into()));
        let (first, last, mut length) = (self.rows.points.len(), places.len() - 1, 0.0);
        for (i, &(face, point)) in places.iter().enumerate() {
            let (position, before) = (point.xyz(), places[i.saturating_sub(1)].1.xyz());
            let normal = mesh
                .normal_at(mesh.locate(Site::Face(face), position))
                .normalize_or_zero();
            let across = normal
                .cross(places[(i + 1).min(last)].1.xyz() - before)
                .normalize_or_zero()
                / self.radius;
            length += position.distance(before) * self.radius;
            self.rows.points.push(RowPoint {
                position,
                normal,
                across,
            });
            self.rows.faces.push(face);
            self.touches
                .push([point.w, 1000.0 * random::unit(seed, 0) + length]);
        }
        let (points, reach) = (
            first..self.rows.points.len(),
            reach_of(&self.rows.points[first..]),
        );
        self.rows.strokes.push(Stroke {
            points,
            rank,
            step: length / last as f32,
            reach,
            seed,
        });
        self.origins.push(origin);
        self.courses
            .push(Course::of(&self.rows.points[first..], length));
    }
}

/// Each place with its pressure. There are at least two.
fn on_surface(line: &Polyline, mesh: &Mesh, radius: f32) -> Option<Vec<(Face, Vec4)>> {
    let nearest = |point: Vec4| {
        mesh.closest(point.xyz(), 4.0)
            .map(|(face, position)| (face, position.extend(point.w)))
    };
    let step = (SAMPLE_STEP / radius).max(line.length() / MOST_SAMPLES);
    Some(
        line.subdivided(step)
            .filter_map(nearest)
            .collect::<Vec<_>>(),
    )
    .filter(|places| places.len() > 1)
}

fn as_line(places: &[(Face, Vec4)]) -> Polyline {
    Polyline::made_of(places.iter().map(|(_, point)| *point).collect())
}
