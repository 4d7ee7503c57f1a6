//! Lays hatching strokes on a mesh at rest, once: the levels of a linear field, cut into strokes.
//!
//! The main field rises across the strokes as the opening view saw them. Where the surface faces
//! along it, its levels would be rings or missing, and depth in the opening view takes over.

use std::ops::Range;

use glam::{Mat3, Vec2, Vec3};
use rayon::prelude::*;

use super::rows::{Layout, MOST_HALVINGS, RowPoint, Rows, SAMPLE_STEP, Stroke, reach_of};
use crate::base::random;
use crate::engine::lines::isoline::{self, Isoline};
use crate::engine::mesh::{Face, Mesh};

/// The main field serves until the normal is this close to it, by the cosine.
const POLE_COSINE: f32 = 0.88;
/// Keeps levels off the vertices of regular meshes, in rows.
const LEVEL_OFFSET: f32 = 0.372;

/// One of the two fields of a layer, at one level of detail.
struct Field<'a> {
    mesh: &'a Mesh,
    layout: &'a Layout,
    level: usize,
    is_main: bool,
    /// Its dot product with a position counts rows of the first level.
    gradient: Vec3,
    /// The direction of the main field in the opening view.
    main_direction: Vec3,
    view_from_normal: Mat3,
}

/// A place on a row, at `arc` points from its start.
#[derive(Clone, Copy)]
struct Place {
    position: Vec3,
    normal: Vec3,
    /// Under the segment that starts here.
    face: Face,
    arc: f32,
}

impl Place {
    fn towards(self, next: Self, share: f32) -> Self {
        let arc = self.arc + (next.arc - self.arc) * share;
        Self {
            position: self.position.lerp(next.position, share),
            normal: self.normal.lerp(next.normal, share),
            face: self.face,
            arc,
        }
    }
}

/// Level 0 has every row at the spacing. Each later one has the rows halfway between.
pub fn trace(mesh: &Mesh, layout: &Layout, level: usize) -> Rows {
    let main_direction = Vec2::from_angle(layout.angle.to_radians())
        .perp()
        .extend(0.0);
    let view_from_normal = layout.view_from_mesh.inverse().transpose();

    let mut rows = Rows::default();
    for (is_main, direction) in [(true, main_direction), (false, Vec3::Z)] {
        let gradient = layout.view_from_mesh.transpose() * direction / layout.spacing;
        let field = Field {
            mesh,
            layout,
            level,
            is_main,
            gradient,
            main_direction,
            view_from_normal,
        };
        field.trace().into_iter().for_each(|row| rows.append(row));
    }
    rows
}

impl Field<'_> {
    fn doubling(&self) -> f32 {
        (1 << self.level) as f32
    }

    fn trace(&self) -> Vec<Rows> {
        let topology = &self.mesh.topology;
        let values: Vec<f32> = topology
            .positions
            .iter()
            .map(|p| (p.dot(self.gradient) + LEVEL_OFFSET) * self.doubling())
            .collect();
        let reach = values
            .iter()
            .fold(0.0_f32, |most, value| most.max(value.abs())) as i32
            + 2;
        let mut crossed: Vec<Vec<Face>> = vec![Vec::new(); 2 * reach as usize + 1];
        let floors: Vec<i32> = values
            .par_iter()
            .map(|value| value.floor() as i32)
            .collect();
        for (face, corners) in topology.faces().zip(topology.corners.iter()) {
            let [a, b, c] = corners.map(|vertex| floors[vertex as usize]);
            let rows = a.min(b).min(c) + 1..a.max(b).max(c) + 1;
            rows.filter(|row| self.level == 0 || row % 2 != 0)
                .for_each(|row| crossed[(row + reach) as usize].push(face));
        }
        let row = |(index, faces): (usize, &Vec<Face>)| {
            let row = index as i32 - reach;
            let lines = isoline::trace(self.mesh, faces, |corner| {
                values[topology.vertex(corner)] - row as f32
            });
            let mut rows = Rows::default();
            let lines: Vec<Vec<Place>> = lines.iter().map(|line| self.places(line)).collect();
            let runs = lines
                .iter()
                .flat_map(|line| self.own_runs(line).into_iter().map(move |run| (line, run)));
            for (number, (line, run)) in runs.enumerate() {
                let identity = [
                    self.layout.layer,
                    self.level,
                    self.is_main.into(),
                    row as usize,
                    number,
                ];
                let seed = identity
                    .iter()
                    .fold(0, |seed, &part| random::mix(seed, part as u64));
                self.cut(line, run, row, seed, &mut rows);
            }
            rows
        };
        crossed.par_iter().enumerate().map(row).collect()
    }

    /// Positive where this field is the one in use.
    fn claim(&self, normal: Vec3) -> f32 {
        let past_pole = (self.view_from_normal * normal)
            .normalize_or_zero()
            .dot(self.main_direction)
            .abs()
            - POLE_COSINE;
        if self.is_main { -past_pole } else { past_pole }
    }

    fn places(&self, line: &Isoline) -> Vec<Place> {
        let mut places: Vec<Place> = Vec::with_capacity(line.crossings.len());
        for crossing in &line.crossings {
            let position = crossing.position(self.mesh);
            let step = |last: &Place| {
                last.arc + (self.layout.view_from_mesh * (position - last.position)).length()
            };
            let normal = crossing.blend(|corner| self.mesh.broad_normal(corner));
            places.push(Place {
                position,
                normal,
                face: crossing.edge.face(),
                arc: places.last().map_or(0.0, step),
            });
        }
        places
    }

    /// The ranges of arc length where this field is in use.
    fn own_runs(&self, line: &[Place]) -> Vec<Range<f32>> {
        let claims: Vec<f32> = line.iter().map(|place| self.claim(place.normal)).collect();
        let mut bounds: Vec<f32> = (claims[0] >= 0.0).then_some(0.0).into_iter().collect();
        for (places, claims) in line.windows(2).zip(claims.windows(2)) {
            if (claims[0] >= 0.0) != (claims[1] >= 0.0) {
                bounds.push(
                    places[0]
                        .towards(places[1], claims[0] / (claims[0] - claims[1]))
                        .arc,
                );
            }
        }
        bounds.push(line[line.len() - 1].arc);
        bounds.chunks_exact(2).map(|run| run[0]..run[1]).collect()
    }

    /// Cuts a run into strokes of uneven length.
    fn cut(
        &self,
        line: &[Place],
        Range { start, end }: Range<f32>,
        row: i32,
        seed: u64,
        rows: &mut Rows,
    ) {
        // Rows that come in close up get shorter strokes, to look the same there.
        let shrink = self.doubling().sqrt();
        let (length, overlap) = (
            self.layout.length / shrink,
            self.layout.overlap / shrink / 2.0,
        );
        let rank = (1 << row.trailing_zeros().min(MOST_HALVINGS)) as f32 / self.doubling();
        let (mut from, mut count) = (start, 0);
        while from < end {
            let seed = random::mix(seed, count);
            let least = if count == 0 { 0.3 } else { 0.6 };
            let to = from + length * (least + (1.4 - least) * random::unit(seed, 0));
            let to = if to > end - 0.3 * length { end } else { to };
            let overlap = overlap.min((to - from) / 2.0);
            self.sample(
                line,
                (from - overlap).max(0.0)..(to + overlap).min(line[line.len() - 1].arc),
                rank,
                seed,
                rows,
            );
            (from, count) = (to, count + 1);
        }
    }

    fn sample(&self, run: &[Place], arc: Range<f32>, rank: f32, seed: u64, rows: &mut Rows) {
        let steps = ((arc.end - arc.start) / SAMPLE_STEP * f32::from(self.layout.fineness).exp2())
            .ceil()
            .max(2.0);
        let step = (arc.end - arc.start) / steps;
        let first = rows.points.len();
        rows.points.extend((0..=steps as usize).map(|i| {
            let at = arc.start + step * i as f32;
            let next = run
                .partition_point(|place| place.arc < at)
                .clamp(1, run.len() - 1);
            let (a, b) = (run[next - 1], run[next]);
            let place = a.towards(
                b,
                ((at - a.arc) / (b.arc - a.arc).max(f32::EPSILON)).clamp(0.0, 1.0),
            );
            rows.faces.push(place.face);
            let normal = place.normal.normalize_or_zero();
            let slope = self.gradient.reject_from_normalized(normal);
            RowPoint {
                position: place.position,
                normal,
                across: slope / slope.length_squared().max(f32::EPSILON),
            }
        }));
        rows.strokes.push(Stroke {
            reach: reach_of(&rows.points[first..]),
            points: first..rows.points.len(),
            rank,
            step: step * self.doubling().sqrt(),
            seed,
        });
    }
}
