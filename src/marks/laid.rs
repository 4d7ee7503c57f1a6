//! Lays a sketch on a mesh at rest, once.

use std::sync::Arc;

use glam::{DVec3, DVec4, Vec3, Vec4, Vec4Swizzles};

use super::rows::{MOST_HALVINGS, RowPoint, Rows, Stroke, reach_of};
use crate::mesh::{Face, Mesh, Site};
use crate::random;
use crate::scene::sketches::{Level, Sketch, SketchKind, SketchPoint};

/// A drawn place that is farther than this from the surface, in radii, no longer fits the model.
pub const FITTING_REACH: f32 = 0.05;
/// Points between the samples of a stroke, in the view that it is meant for.
const SAMPLE_STEP: f32 = 4.0;
const MOST_SAMPLES: f32 = 4096.0;
/// Structured hatching gets strokes in between so many times.
const DOUBLINGS: u32 = 3;

pub struct Laid {
    pub sketch: Arc<Sketch>,
    pub mesh: u64,
    /// From the most distant view to the closest.
    pub levels: Vec<LaidLevel>,
    /// How many strokes do not fit the mesh. They stay in the sketch.
    pub misfits: usize,
}

pub struct LaidLevel {
    /// The mesh's radius on screen in the view that the level is meant for, and the eye there.
    pub radius: f32,
    pub eye: Vec4,
    /// Each point's `across` is as long as one point in that view.
    pub rows: Rows,
    pub pressures: Vec<f32>,
    /// Of structured hatching: for each two neighbours, a place and the steps along them and between them.
    pub gaps: Vec<[Vec3; 3]>,
}

/// A place in the mesh's space, and the pressure.
type Line = Vec<Vec4>;

impl Laid {
    /// Places that are up to `reach` radii off the surface are brought onto it.
    pub fn new(sketch: Arc<Sketch>, mesh: &Mesh, reach: f32) -> Self {
        let laid = sketch.levels.iter().map(|level| LaidLevel::new(level, sketch.kind, mesh, reach));
        let (mut levels, misfits): (Vec<LaidLevel>, Vec<usize>) = laid.unzip();
        levels.sort_by(|a, b| a.radius.total_cmp(&b.radius));
        Self { mesh: mesh.id, levels, misfits: misfits.iter().sum(), sketch }
    }
}

impl LaidLevel {
    /// Also returns how many strokes do not fit.
    fn new(level: &Level, kind: SketchKind, mesh: &Mesh, reach: f32) -> (Self, usize) {
        let eye = DVec4::from(level.seen.eye);
        let eye = if eye.w == 0.0 { eye.as_vec4() } else { mesh.fit.fitted(eye.xyz() / eye.w).extend(1.0) };
        let radius = (level.seen.scale * mesh.fit.radius) as f32;
        let mut laid = Self { radius, eye, rows: Rows::default(), pressures: Vec::new(), gaps: Vec::new() };
        let fitted = |point: &SketchPoint| mesh.fit.fitted(DVec3::from_slice(point)).extend(point[3] as f32);
        let mut lines: Vec<Line> =
            level.strokes.iter().map(|stroke| stroke.iter().map(fitted).collect()).collect();
        lines.retain(|line| line.iter().all(|point| mesh.closest(point.xyz(), reach).is_some()));
        let misfits = level.strokes.len() - lines.len();
        match kind {
            SketchKind::Structured if lines.len() > 1 => laid.add_structured(side_by_side(lines), mesh),
            _ => lines.iter().for_each(|line| laid.add(line, 1.0, mesh)),
        }
        (laid, misfits)
    }

    /// Each stroke gets the rank of a row of scripted hatching at its place in the order.
    fn add_structured(&mut self, lines: Vec<Line>, mesh: &Mesh) {
        const SAMPLES: usize = 32;
        let between = 1 << DOUBLINGS;
        for index in 0..=(lines.len() - 1) * between {
            let rank = (1 << index.trailing_zeros().min(MOST_HALVINGS + DOUBLINGS)) as f32 / between as f32;
            if index % between == 0 {
                self.add(&lines[index / between], rank, mesh);
                continue;
            }
            let [a, b] = [0, 1].map(|next| resampled(&lines[index / between + next], SAMPLES));
            self.add(
                &a.iter()
                    .zip(&b)
                    .map(|(a, b)| a.lerp(*b, (index % between) as f32 / between as f32))
                    .collect(),
                rank,
                mesh,
            );
        }
        let gap = |pair: &[Line]| {
            [
                middle(&pair[0]).midpoint(middle(&pair[1])),
                chord(&pair[0]) + chord(&pair[1]),
                middle(&pair[1]) - middle(&pair[0]),
            ]
        };
        self.gaps = lines.windows(2).map(gap).collect();
    }

    fn add(&mut self, line: &Line, rank: f32, mesh: &Mesh) {
        let points = length(line) * self.radius;
        let steps = (points / SAMPLE_STEP).ceil().clamp(1.0, MOST_SAMPLES);
        let on_surface = |sample: &Vec4| Some((mesh.closest(sample.xyz(), 4.0)?, sample.w));
        let places: Vec<((Face, Vec3), f32)> =
            resampled(line, steps as usize).iter().filter_map(on_surface).collect();
        let (first, Some(last @ 1..)) = (self.rows.points.len(), places.len().checked_sub(1)) else { return };
        for (i, &((face, position), pressure)) in places.iter().enumerate() {
            let normal = mesh.normal_at(mesh.locate(Site::Face(face), position)).normalize_or_zero();
            let along = places[(i + 1).min(last)].0.1 - places[i.saturating_sub(1)].0.1;
            self.rows.points.push(RowPoint {
                position,
                normal,
                across: normal.cross(along).normalize_or_zero() / self.radius,
            });
            self.rows.faces.push(face);
            self.pressures.push(pressure);
        }
        // It must not change when other strokes are drawn or erased.
        let seed =
            line[0].to_array().into_iter().fold(0, |seed, part| random::mix(seed, part.to_bits().into()));
        let reach = reach_of(&self.rows.points[first..]);
        self.rows.strokes.push(Stroke {
            points: first..self.rows.points.len(),
            rank,
            step: points / steps,
            reach,
            seed,
        });
    }

    /// The mean distance between the drawn strokes of structured hatching as `eye` sees it, in radii.
    pub fn spacing(&self, eye: Vec4) -> f32 {
        let seen = |&[place, along, between]: &[Vec3; 3]| {
            along.cross(eye.xyz() - eye.w * place).normalize_or_zero().dot(between).abs()
        };
        self.gaps.iter().map(seen).sum::<f32>() / self.gaps.len() as f32
    }
}

fn length(line: &Line) -> f32 {
    line.windows(2).map(|pair| pair[0].xyz().distance(pair[1].xyz())).sum()
}

fn chord(line: &Line) -> Vec3 {
    (line[line.len() - 1] - line[0]).xyz()
}

fn middle(line: &Line) -> Vec3 {
    resampled(line, 2)[1].xyz()
}

/// In so many even steps.
fn resampled(line: &Line, steps: usize) -> Line {
    let (whole, mut index, mut passed) = (length(line), 0, 0.0);
    let sample = |step: usize| {
        let (wanted, leg) = (whole * step as f32 / steps as f32, |index: usize| {
            line[index].xyz().distance(line[index + 1].xyz())
        });
        while index + 2 < line.len() && passed + leg(index) < wanted {
            (passed, index) = (passed + leg(index), index + 1);
        }
        line[index]
            .lerp(line[index + 1], ((wanted - passed) / leg(index).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0))
    };
    (0..=steps).map(sample).collect()
}

/// All running one way, and in their order across, however they were drawn.
fn side_by_side(mut lines: Vec<Line>) -> Vec<Line> {
    let (along, start) = (chord(&lines[0]).normalize_or_zero(), middle(&lines[0]));
    lines.iter_mut().filter(|line| chord(line).dot(along) < 0.0).for_each(|line| line.reverse());
    let offsets = lines.iter().map(|line| (middle(line) - start).reject_from_normalized(along));
    let across = offsets.max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default();
    lines.sort_by(|a, b| middle(a).dot(across).total_cmp(&middle(b).dot(across)));
    lines
}
