//! Hatching in parallel rows: the isolines of a linear field on the mesh at rest, cut into strokes.
//!
//! The main field rises across the strokes as the opening view saw them. At its poles, where the
//! surface faces along it, its isolines would be rings or missing. There a second field takes over:
//! depth in the opening view.

use std::ops::Range;

use glam::{Mat3, Vec2, Vec3};
use rayon::prelude::*;

use super::{HatchLayout, SAMPLE_STEP_PT};
use crate::base::random;
use crate::engine::lines::isoline::{self, Isoline};
use crate::engine::marks::lod::MAX_HALVINGS;
use crate::engine::marks::stroke_set::{StrokeSet, StrokeVertex};
use crate::engine::mesh::{Face, Mesh};

/// The main field serves until the cosine between it and the normal reaches this.
const POLE_COSINE: f32 = 0.88;
/// A shift, in rows, that keeps isolines off the vertices of regular meshes.
const ROW_OFFSET: f32 = 0.372;

/// The range of a stroke's random length, as a multiple of the layout's.
const MIN_LENGTH: f32 = 0.6;
const MAX_LENGTH: f32 = 1.4;
/// The first stroke of a run may be this short, and a shorter remainder joins the last stroke.
const MIN_END_LENGTH: f32 = 0.3;

/// Traces one level of detail. Level 0 has a row at every spacing, and each later level has the
/// rows halfway between all those before.
pub fn trace(mesh: &Mesh, layout: &HatchLayout, level: usize) -> StrokeSet {
    let along_strokes = Vec2::from_angle(layout.angle_degrees.to_radians());
    let main_direction = along_strokes.perp().extend(0.0);
    let view_from_normal = layout.view_from_mesh.inverse().transpose();

    let mut strokes = StrokeSet::default();
    for (is_main, direction) in [(true, main_direction), (false, Vec3::Z)] {
        let field = RowField {
            mesh,
            layout,
            level,
            is_main,
            gradient: layout.view_from_mesh.transpose() * direction / layout.spacing,
            main_direction,
            view_from_normal,
        };
        for row in field.trace_rows() {
            strokes.append(row);
        }
    }
    strokes
}

/// One of the two fields of a layer, at one level of detail.
struct RowField<'a> {
    mesh: &'a Mesh,
    layout: &'a HatchLayout,
    level: usize,
    is_main: bool,
    /// The dot product of this with a position counts rows of level 0.
    gradient: Vec3,
    /// The direction of the main field in the opening view.
    main_direction: Vec3,
    view_from_normal: Mat3,
}

/// A point on an isoline.
#[derive(Clone, Copy)]
struct RowSample {
    position: Vec3,
    normal: Vec3,
    /// The face under the segment that starts here.
    face: Face,
    /// The arc length from the isoline's start, in points.
    arc: f32,
}

impl RowSample {
    fn lerp(self, next: Self, fraction: f32) -> Self {
        Self {
            position: self.position.lerp(next.position, fraction),
            normal: self.normal.lerp(next.normal, fraction),
            face: self.face,
            arc: self.arc + (next.arc - self.arc) * fraction,
        }
    }
}

/// The point at arc length `arc` on `line`.
fn sample_at(line: &[RowSample], arc: f32) -> RowSample {
    let next = line.partition_point(|sample| sample.arc < arc);
    let next = next.clamp(1, line.len() - 1);
    let from = line[next - 1];
    let to = line[next];
    let fraction = (arc - from.arc) / (to.arc - from.arc).max(f32::EPSILON);
    from.lerp(to, fraction.clamp(0.0, 1.0))
}

impl RowField<'_> {
    /// How many rows this level counts for each row of level 0.
    fn density(&self) -> f32 {
        (1 << self.level) as f32
    }

    /// The strokes of each row. Row `n` is the isoline on which the field is `n`.
    fn trace_rows(&self) -> Vec<StrokeSet> {
        let topology = &self.mesh.topology;
        let values: Vec<f32> = topology
            .positions
            .iter()
            .map(|position| (position.dot(self.gradient) + ROW_OFFSET) * self.density())
            .collect();
        let max_value = values.iter().map(|value| value.abs()).fold(0.0, f32::max);
        let max_row = max_value as i32 + 2;
        let rows_below: Vec<i32> = values.par_iter().map(|it| it.floor() as i32).collect();

        // The faces that each row crosses, from row `-max_row` up.
        let mut faces_by_row: Vec<Vec<Face>> = vec![Vec::new(); 2 * max_row as usize + 1];
        for (face, corners) in topology.faces().zip(topology.corners.iter()) {
            let [a, b, c] = corners.map(|vertex| rows_below[vertex as usize]);
            for row in a.min(b).min(c) + 1..a.max(b).max(c) + 1 {
                // The even rows belong to coarser levels.
                if self.level == 0 || row % 2 != 0 {
                    faces_by_row[(row + max_row) as usize].push(face);
                }
            }
        }
        faces_by_row
            .par_iter()
            .enumerate()
            .map(|(index, faces)| self.trace_row(index as i32 - max_row, faces, &values))
            .collect()
    }

    /// The strokes of one row, which crosses `faces`. `values` is the field at each vertex of the
    /// mesh.
    fn trace_row(&self, row: i32, faces: &[Face], values: &[f32]) -> StrokeSet {
        let isolines = isoline::trace(self.mesh, faces, |corner| {
            values[self.mesh.topology.vertex(corner)] - row as f32
        });
        let rank = (1 << row.trailing_zeros().min(MAX_HALVINGS)) as f32 / self.density();
        let row_id = [
            self.layout.layer,
            self.level,
            self.is_main.into(),
            row as usize,
        ];
        let row_seed = row_id
            .iter()
            .fold(0, |seed, &part| random::mix(seed, part as u64));

        let mut strokes = StrokeSet::default();
        let mut run_count = 0;
        for isoline in isolines.iter() {
            let line = self.samples(isoline);
            for run in self.runs_in_use(&line) {
                let seed = random::mix(row_seed, run_count);
                self.cut_into_strokes(&line, run, rank, seed, &mut strokes);
                run_count += 1;
            }
        }
        strokes
    }

    fn samples(&self, isoline: &Isoline) -> Vec<RowSample> {
        let mut samples: Vec<RowSample> = Vec::with_capacity(isoline.crossings.len());
        for crossing in &isoline.crossings {
            let position = crossing.position(self.mesh);
            let arc = samples.last().map_or(0.0, |last| {
                last.arc + (self.layout.view_from_mesh * (position - last.position)).length()
            });
            samples.push(RowSample {
                position,
                normal: crossing.interpolate(|corner| self.mesh.smoothed_normal(corner)),
                face: crossing.edge.face(),
                arc,
            });
        }
        samples
    }

    /// A signed margin that is positive where this field, and not the other, is in use.
    fn margin(&self, normal: Vec3) -> f32 {
        let normal_in_view = (self.view_from_normal * normal).normalize_or_zero();
        let past_pole = normal_in_view.dot(self.main_direction).abs() - POLE_COSINE;
        if self.is_main { -past_pole } else { past_pole }
    }

    /// The ranges of arc length in which this field is in use.
    fn runs_in_use(&self, line: &[RowSample]) -> Vec<Range<f32>> {
        let margins: Vec<f32> = line.iter().map(|it| self.margin(it.normal)).collect();
        // Starts and ends alternate. The line's end is left over unless a run reaches it.
        let mut bounds = Vec::new();
        if margins[0] >= 0.0 {
            bounds.push(0.0);
        }
        for (ends, margins) in line.windows(2).zip(margins.windows(2)) {
            if (margins[0] >= 0.0) != (margins[1] >= 0.0) {
                let fraction = margins[0] / (margins[0] - margins[1]);
                bounds.push(ends[0].lerp(ends[1], fraction).arc);
            }
        }
        bounds.push(line[line.len() - 1].arc);
        bounds.chunks_exact(2).map(|run| run[0]..run[1]).collect()
    }

    /// Cuts a run of `line` into overlapping strokes of uneven length.
    fn cut_into_strokes(
        &self,
        line: &[RowSample],
        run: Range<f32>,
        rank: f32,
        run_seed: u64,
        strokes: &mut StrokeSet,
    ) {
        // Rows that come in close up get shorter strokes, to look the same there.
        let shrink = self.density().sqrt();
        let length = self.layout.length / shrink;
        let half_overlap = self.layout.overlap / shrink / 2.0;
        let line_length = line[line.len() - 1].arc;

        let mut from = run.start;
        let mut count = 0;
        while from < run.end {
            let seed = random::mix(run_seed, count);
            let min_length = if count == 0 {
                MIN_END_LENGTH
            } else {
                MIN_LENGTH
            };
            let length_scale = min_length + (MAX_LENGTH - min_length) * random::unit(seed, 0);
            let mut to = from + length * length_scale;
            if to > run.end - MIN_END_LENGTH * length {
                to = run.end;
            }
            let extension = half_overlap.min((to - from) / 2.0);
            let arc = (from - extension).max(0.0)..(to + extension).min(line_length);
            self.add_stroke(line, arc, rank, seed, strokes);
            from = to;
            count += 1;
        }
    }

    /// Samples the range `arc` of `line` evenly, as one stroke.
    fn add_stroke(
        &self,
        line: &[RowSample],
        arc: Range<f32>,
        rank: f32,
        seed: u64,
        strokes: &mut StrokeSet,
    ) {
        let length = arc.end - arc.start;
        let refinement = f32::from(self.layout.fineness).exp2();
        let steps = (length / SAMPLE_STEP_PT * refinement).ceil().max(2.0);
        let step = length / steps;
        let first = strokes.vertices.len();
        for i in 0..=steps as usize {
            let sample = sample_at(line, arc.start + step * i as f32);
            let normal = sample.normal.normalize_or_zero();
            // The shortest step along the surface that raises the field by 1.
            let slope = self.gradient.reject_from_normalized(normal);
            let vertex = StrokeVertex {
                position: sample.position,
                normal,
                across: slope / slope.length_squared().max(f32::EPSILON),
            };
            strokes.push_vertex(vertex, sample.face);
        }
        strokes.finish_stroke(first, rank, step * self.density().sqrt(), seed);
    }
}
