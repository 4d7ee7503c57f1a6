//! Hatching in parallel rows: the isolines of a linear field on the mesh at rest, cut into strokes.
//!
//! The main field rises across the strokes as the opening view saw them. At its poles, where the
//! surface faces along it, its isolines would be rings or missing. There a second field takes over:
//! depth in the opening view.
//!
//! Where a row is cut depends only on the place, and not on where its tracing began. So each tile
//! can lay the strokes that are centred in its cell, and they join those of its neighbours without a
//! seam. The tracing is in `f64`, because one face can be millions of points wide.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ops::{Range, RangeInclusive};

use glam::{DMat3, DVec2, DVec3, Vec3};
use smallvec::{SmallVec, smallvec};

use super::layout::{Handover, HatchLayout, Tile, TileKey, generation_scale, power_of_two};
use crate::base::random;
use crate::engine::marks::lod::MAX_HALVINGS;
use crate::engine::marks::stroke_set::StrokeVertex;
use crate::engine::mesh::{Face, HalfEdge, Mesh, MeshPrimitive};

/// The main field serves until the cosine between it and the normal reaches this.
const POLE_COSINE: f64 = 0.88;
/// A field is not traced from a face whose corners all miss its range of cosines by this much.
const POLE_SLACK: f64 = 0.1;
/// A shift, in rows of generation 0, that keeps isolines off the vertices of regular meshes.
const ROW_OFFSET: f64 = 0.372;

/// The distance between cuts along an axis, in stroke lengths. It is below 1 because most rows run
/// at an angle to that axis.
const CUT_PERIOD: f64 = 0.9;
/// Each cut strays from its even place by up to this fraction of the period.
const CUT_JITTER: f64 = 0.2;
/// No cut leaves a stroke shorter than this many stroke lengths.
const MIN_LENGTH: f64 = 0.3;
/// A stroke that is shorter than this, in points, would not be seen.
const SPECK_PT: f64 = 0.7;
/// A row is followed this many stroke lengths past its cell. That holds half of the longest
/// stroke, which is one that turns from one axis to the other.
const TRACED_LENGTHS: f32 = 2.5;

/// A segment of a curved stroke may cut its corner by this many points, at magnification 1.
const MAX_SAG_PT: f64 = 0.06;
/// The range of the distance between the vertices of such a stroke, in points.
const MIN_STEP_PT: f64 = 4.0;
const MAX_STEP_PT: f64 = 16.0;
/// The distance on a stroke that may bend anywhere, or that must end where a material does.
const DENSE_STEP_PT: f64 = 6.0;

/// A list along one row. On a flat face it is short enough to need no allocation.
type RowList<T> = SmallVec<[T; 8]>;

/// One piece of the surface in a cell, which is what rows are laid on.
#[derive(Clone, Copy)]
pub struct RowGround<'a> {
    /// The mesh at rest.
    pub mesh: &'a Mesh,
    /// The piece's faces that may reach into the cell, in order.
    pub faces: &'a [Face],
    /// Whether every stroke on it stays straight and alike all along, so that its ends describe it.
    pub is_flat: bool,
}

/// Adds to `tile` the strokes that `key` has on `ground`, from the highest rank down, but for those
/// that it has from `laid_doublings`. Returns the work that this took, in the steps of an allowance.
pub fn lay(
    ground: RowGround,
    layout: &HatchLayout,
    key: &TileKey,
    laid_doublings: Option<i8>,
    tile: &mut Tile,
) -> usize {
    /// The steps that it takes to set up the fields, and the faces that one step looks at.
    const SET_UP_STEPS: usize = 6;
    const FACES_PER_STEP: usize = 4;
    let fields = RowField::both(ground, layout, key);
    let mut crossings = Vec::new();
    for field in &fields {
        field.add_crossings(&mut crossings);
    }
    if let Some(laid) = laid_doublings {
        crossings.retain(|crossing| crossing.halvings.0 < -i32::from(laid));
    }
    crossings.sort_unstable();

    let count_before = tile.strokes.vertices.len();
    let mut faces = Vec::new();
    let mut segments = VecDeque::new();
    for of_row in crossings.chunk_by(|a, b| a.is_main == b.is_main && a.number == b.number) {
        let RowCrossing {
            is_main, number, ..
        } = of_row[0];
        let field = &fields[usize::from(!is_main)];
        faces.clear();
        faces.extend(of_row.iter().map(|crossing| crossing.face));
        field.lay_row(&field.row(number), &faces, &mut segments, tile);
    }
    tile.strokes.finish();
    let new_vertices = tile.strokes.vertices.len() - count_before;
    let steps = SET_UP_STEPS + ground.faces.len() / FACES_PER_STEP + crossings.len() + new_vertices;
    // A straight row is traced, cut and sampled about twice as fast.
    if ground.is_flat { steps / 2 } else { steps }
}

/// The [`StrokeVertex::across`] of a tile's strokes, wherever the surface has this unit normal.
pub fn across_at(ground: RowGround, layout: &HatchLayout, key: &TileKey, normal: Vec3) -> Vec3 {
    let [main, second] = RowField::both(ground, layout, key);
    let field = if main.margin(normal) >= 0.0 {
        main
    } else {
        second
    };
    field.across(normal)
}

/// A face that a row crosses. The order is that in which rows are laid.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RowCrossing {
    halvings: Reverse<i32>,
    is_main: bool,
    number: i64,
    face: Face,
}

/// One of the two fields of a tile.
struct RowField<'a> {
    ground: RowGround<'a>,
    layout: &'a HatchLayout,
    key: &'a TileKey,
    is_main: bool,
    /// In the view: two axes in the planes of the rows, and the direction in which the field rises.
    axes: [DVec3; 3],
    /// The field is `gradient · position + offset`. It rises by 1 for each spacing.
    gradient: DVec3,
    offset: f64,
    /// How much the field rises from one of the tile's rows to the next.
    row_step: f64,
    /// See [`Handover::spread`].
    handover_spread: f32,
    /// The direction of the main field in the view.
    main_direction: DVec3,
    view_from_mesh: DMat3,
    view_from_normal: DMat3,
    cell: [DVec3; 2],
    /// The box within which rows are followed.
    traced_box: [DVec3; 2],
}

/// One isovalue of a field.
struct Row {
    value: f64,
    rank: f32,
    /// The usual length of its strokes, in points.
    length: f64,
    /// See [`Tile::handovers`]. A row has the same in every generation.
    handover: f32,
    seed: u64,
}

/// A point on an isoline.
#[derive(Clone, Copy)]
struct RowSample {
    position: DVec3,
    normal: Vec3,
    /// The face under the segment that starts here.
    face: Face,
    /// The arc length from the isoline's start, in points.
    arc: f64,
}

/// The part of an isoline that is in one face and in the traced box.
#[derive(Clone, Copy)]
struct RowSegment {
    ends: [RowSample; 2],
    /// The faces in which the isoline goes on, before the start and after the end.
    neighbours: [Option<Face>; 2],
}

/// A place on an isoline where a stroke starts.
#[derive(Clone, Copy)]
struct RowCut {
    arc: f64,
    seed: u64,
}

impl RowSample {
    fn lerp(self, next: Self, fraction: f64) -> Self {
        Self {
            position: self.position.lerp(next.position, fraction),
            normal: self.normal.lerp(next.normal, fraction as f32),
            face: self.face,
            arc: self.arc + (next.arc - self.arc) * fraction,
        }
    }
}

/// The point at arc length `arc` on `line`.
fn sample_at(line: &[RowSample], arc: f64) -> RowSample {
    let next = line.partition_point(|sample| sample.arc < arc);
    let next = next.clamp(1, line.len() - 1);
    let from = line[next - 1];
    let to = line[next];
    let fraction = (arc - from.arc) / (to.arc - from.arc).max(f64::EPSILON);
    from.lerp(to, fraction.clamp(0.0, 1.0))
}

/// The fractions of the way from `from` to `to` between which that segment is inside a box.
fn clip_to_box(from: DVec3, to: DVec3, [low, high]: [DVec3; 2]) -> Option<[f64; 2]> {
    let is_inside = |point: DVec3| point.cmpge(low).all() && point.cmple(high).all();
    if is_inside(from) && is_inside(to) {
        return Some([0.0, 1.0]);
    }
    let [at_low, at_high] = [low, high].map(|corner| (corner - from) / (to - from));
    let entry = at_low.min(at_high).max_element().max(0.0);
    let exit = at_low.max(at_high).min_element().min(1.0);
    (entry < exit).then_some([entry, exit])
}

impl<'a> RowField<'a> {
    /// The main field and the second one.
    fn both(ground: RowGround<'a>, layout: &'a HatchLayout, key: &'a TileKey) -> [Self; 2] {
        let generation = key.cell.generation;
        let view_from_mesh = layout.view_from_mesh(generation).as_dmat3();
        let view_from_normal = view_from_mesh.inverse().transpose();
        let degrees = layout.angle_degrees + layout.turn_degrees(key.layer);
        let along_strokes = DVec2::from_angle(f64::from(degrees).to_radians());
        let main_direction = along_strokes.perp().extend(0.0);
        let [low, high] = layout.cell_bounds(key.cell);
        let margin = TRACED_LENGTHS * layout.length * layout.point_extent(generation);

        let handover_spread = Handover::of(layout.lay).spread;
        let field = |is_main: bool, axes: [DVec3; 3]| Self {
            ground,
            layout,
            key,
            is_main,
            axes,
            gradient: view_from_mesh.transpose() * axes[2] / f64::from(layout.spacing),
            offset: ROW_OFFSET * f64::from(generation_scale(generation)),
            handover_spread,
            row_step: key.lowest_rank().into(),
            main_direction,
            view_from_mesh,
            view_from_normal,
            cell: [low.as_dvec3(), high.as_dvec3()],
            traced_box: [(low - margin).as_dvec3(), (high + margin).as_dvec3()],
        };
        let main_axes = [along_strokes.extend(0.0), DVec3::Z, main_direction];
        [field(true, main_axes), field(false, DVec3::AXES)]
    }

    /// The shortest step along a surface with this unit normal that raises the field by 1.
    fn across(&self, normal: Vec3) -> Vec3 {
        let slope = self.gradient.reject_from_normalized(normal.as_dvec3());
        (slope * slope.length_squared().max(f64::EPSILON).recip()).as_vec3()
    }

    /// The logarithm of the rank of the row with this number.
    fn halvings(&self, number: i64) -> i32 {
        let halvings = number.trailing_zeros() as i32 - i32::from(self.key.doublings);
        halvings.min(MAX_HALVINGS as i32)
    }

    fn value_at(&self, position: DVec3) -> f64 {
        self.gradient.dot(position) + self.offset
    }

    #[inline]
    fn values_at(&self, [a, b, c]: [DVec3; 3]) -> DVec3 {
        DVec3::new(self.value_at(a), self.value_at(b), self.value_at(c))
    }

    #[inline]
    fn corners_of(&self, face: Face) -> [DVec3; 3] {
        let [a, b, c] = self.ground.mesh.topology.triangle(face);
        [a.as_dvec3(), b.as_dvec3(), c.as_dvec3()]
    }

    fn row(&self, number: i64) -> Row {
        let value = number as f64 * self.row_step;
        let rank = power_of_two(self.halvings(number));
        let generation = self.key.cell.generation;
        let in_generation_0 = value / f64::from(generation_scale(generation));
        let id = [
            self.key.layer.into(),
            self.is_main.into(),
            in_generation_0.to_bits(),
        ];
        let lasting_seed = id.into_iter().fold(0, random::mix);
        Row {
            value,
            rank,
            // Rows that come in close up get shorter strokes, to look the same there.
            length: f64::from(self.layout.length * rank.min(1.0).sqrt()),
            handover: (self.handover_spread * random::signed(lasting_seed, 0)).exp(),
            seed: random::mix(lasting_seed, generation as u64),
        }
    }

    /// The numbers of the rows whose values lie between two bounds.
    fn rows_between(&self, low: f64, high: f64) -> RangeInclusive<i64> {
        (low / self.row_step).ceil() as i64..=(high / self.row_step).floor() as i64
    }

    /// Adds the faces that each row crosses, for the rows that pass through the cell.
    fn add_crossings(&self, crossings: &mut Vec<RowCrossing>) {
        let [low, high] = self.cell;
        let middle = self.value_at(low.midpoint(high));
        let half_range = self.gradient.abs().dot(high - low) / 2.0;

        for &face in self.ground.faces {
            let values = self.values_at(self.corners_of(face));
            let rows = self.rows_between(
                values.min_element().max(middle - half_range),
                values.max_element().min(middle + half_range),
            );
            let is_unused =
                |corner| self.margin(self.ground.mesh.smoothed_normal(corner)) < -POLE_SLACK;
            if rows.is_empty() || face.edges().into_iter().all(is_unused) {
                continue;
            }
            crossings.extend(rows.map(|number| RowCrossing {
                halvings: Reverse(self.halvings(number)),
                is_main: self.is_main,
                number,
                face,
            }));
        }
    }

    /// Adds the strokes of one row that are centred in the cell. The row crosses `faces`, and
    /// `segments` is room to trace it in.
    fn lay_row(
        &self,
        row: &Row,
        faces: &[Face],
        segments: &mut VecDeque<RowSegment>,
        tile: &mut Tile,
    ) {
        let mut is_traced: RowList<bool> = smallvec![false; faces.len()];
        for (index, &face) in faces.iter().enumerate() {
            if is_traced[index] {
                continue;
            }
            let is_closed = self.trace(row, face, segments);
            for segment in &*segments {
                if let Ok(index) = faces.binary_search(&segment.ends[0].face) {
                    is_traced[index] = true;
                }
            }
            if !segments.is_empty() {
                self.lay_isoline(row, segments, is_closed, tile);
            }
        }
    }

    /// Replaces `segments` with the isoline of `row` through `first`, as far as it stays in the traced
    /// box, and returns whether it is closed. It ends at creases and borders.
    fn trace(&self, row: &Row, first: Face, segments: &mut VecDeque<RowSegment>) -> bool {
        segments.clear();
        segments.extend(self.segment_in(row, first));
        let follow = |segment: Option<&RowSegment>, side: usize| {
            self.segment_in(row, segment?.neighbours[side]?)
        };
        let max_segments = self.ground.mesh.topology.corners.len();
        while let Some(next) = follow(segments.back(), 1) {
            if next.ends[0].face == first || segments.len() >= max_segments {
                // A loop starts in its lowest face, from whichever face it was found.
                let lowest = (0..segments.len()).min_by_key(|&i| segments[i].ends[0].face);
                segments.rotate_left(lowest.unwrap_or(0));
                return true;
            }
            segments.push_back(next);
        }
        while segments.len() < max_segments
            && let Some(previous) = follow(segments.front(), 0)
        {
            segments.push_front(previous);
        }
        false
    }

    fn segment_in(&self, row: &Row, face: Face) -> Option<RowSegment> {
        let edges = face.edges();
        let corners = self.corners_of(face);
        let values = self.values_at(corners) - row.value;
        // The isoline enters by the edge along which the field falls below 0.
        let crossing = |falls: bool| -> Option<(RowSample, HalfEdge)> {
            let is_below = |corner: usize| values[corner % 3] < 0.0;
            let from = (0..3).find(|&i| is_below(i) != falls && is_below(i + 1) == falls)?;
            let to = (from + 1) % 3;
            let at_corner = |corner: usize| RowSample {
                position: corners[corner],
                normal: self.ground.mesh.smoothed_normal(edges[corner]),
                face,
                arc: 0.0,
            };
            let fraction = values[from] / (values[from] - values[to]);
            Some((at_corner(from).lerp(at_corner(to), fraction), edges[from]))
        };
        let (entry, entry_edge) = crossing(true)?;
        let (exit, exit_edge) = crossing(false)?;

        let [from, to] = clip_to_box(entry.position, exit.position, self.traced_box)?;
        let beyond = |edge: HalfEdge, reaches_edge: bool| match self.ground.mesh.smooth_twin(edge) {
            Some(twin) if reaches_edge => Some(twin.face()),
            _ => None,
        };
        Some(RowSegment {
            ends: [entry.lerp(exit, from), entry.lerp(exit, to)],
            neighbours: [
                beyond(entry_edge, from == 0.0),
                beyond(exit_edge, to == 1.0),
            ],
        })
    }

    /// Cuts an isoline into strokes, and adds those that are centred in the cell.
    fn lay_isoline(
        &self,
        row: &Row,
        segments: &VecDeque<RowSegment>,
        is_closed: bool,
        tile: &mut Tile,
    ) {
        // A loop is unrolled three times, and its strokes are those that start in the middle lap.
        let laps = if is_closed { 3 } else { 1 };
        let starts = segments.iter().map(|segment| segment.ends[0]).cycle();
        let mut line: RowList<RowSample> = starts.take(laps * segments.len()).collect();
        line.push(segments[segments.len() - 1].ends[1]);
        for i in 1..line.len() {
            let step = self.view_from_mesh * (line[i].position - line[i - 1].position);
            line[i].arc = line[i - 1].arc + step.length();
        }
        let own_lap =
            line[laps / 2 * segments.len()].arc..line[(laps / 2 + 1) * segments.len()].arc;

        let cuts = self.cuts(row, &line);
        let min_length = MIN_LENGTH * row.length;
        for run in self.runs_in_use(&line) {
            let first_face = sample_at(&line, run.start).face;
            let mut starts: RowList<RowCut> = smallvec![RowCut {
                arc: run.start,
                seed: random::mix(row.seed, first_face.0.into()),
            }];
            let inner = run.start + min_length..run.end - min_length;
            starts.extend(cuts.iter().filter(|cut| inner.contains(&cut.arc)).copied());

            let mut end = run.end;
            let is_uncut_loop = starts.len() == 1 && run.start < own_lap.start && end > own_lap.end;
            if is_uncut_loop {
                starts[0].arc = own_lap.start;
                end = own_lap.end;
            }
            for (index, start) in starts.iter().enumerate() {
                let to = starts.get(index + 1).map_or(end, |next| next.arc);
                let middle = sample_at(&line, start.arc.midpoint(to));
                if self.is_on_ground(middle)
                    && own_lap.contains(&start.arc)
                    && to - start.arc > SPECK_PT
                {
                    self.add_stroke(row, &line, start.arc..to, start.seed, tile);
                }
            }
        }
    }

    /// Whether a sample is in the cell, and on no other piece of it.
    fn is_on_ground(&self, sample: RowSample) -> bool {
        let [low, high] = self.cell;
        sample.position.cmpge(low).all()
            && sample.position.cmplt(high).all()
            && self.ground.faces.binary_search(&sample.face).is_ok()
    }

    /// The places where `line` is cut, in order.
    ///
    /// The row's plane has a jittered grid, and the line is cut where it crosses one of the grid's
    /// lines more nearly at a right angle than not.
    fn cuts(&self, row: &Row, line: &[RowSample]) -> RowList<RowCut> {
        let mut candidates = RowList::new();
        for axis in 0..2 {
            let axis_seed = random::mix(row.seed, !(axis as u64));
            let phase = f64::from(random::unit(axis_seed, u64::MAX >> 1));
            let periods_from_mesh =
                self.view_from_mesh.transpose() * self.axes[axis] / (CUT_PERIOD * row.length);
            for &[from, to] in line.array_windows() {
                let [start, end] = [from, to].map(|it| periods_from_mesh.dot(it.position) + phase);
                let first = (start.min(end) - CUT_JITTER).ceil() as i64;
                let last = (start.max(end) + CUT_JITTER).floor() as i64;
                for number in first..=last {
                    let seed = random::mix(axis_seed, number as u64);
                    let place = number as f64 + CUT_JITTER * f64::from(random::signed(seed, 0));
                    if (start < place) == (end < place) {
                        continue;
                    }
                    let sample = from.lerp(to, (place - start) / (end - start));
                    if self.nearest_axis(sample.normal) == axis {
                        let arc = sample.arc;
                        candidates.push(RowCut { arc, seed });
                    }
                }
            }
        }
        candidates.sort_by(|a, b| a.arc.total_cmp(&b.arc));
        let is_spaced = |&i: &usize| {
            i == 0 || candidates[i].arc - candidates[i - 1].arc >= MIN_LENGTH * row.length
        };
        (0..candidates.len())
            .filter(is_spaced)
            .map(|i| candidates[i])
            .collect()
    }

    /// Which axis of its plane a row runs more nearly along, where the surface has this normal.
    fn nearest_axis(&self, normal: Vec3) -> usize {
        let normal = self.view_from_normal * normal.as_dvec3();
        usize::from(normal.dot(self.axes[0]).abs() > normal.dot(self.axes[1]).abs())
    }

    /// A signed margin that is positive where this field, and not the other, is in use.
    fn margin(&self, normal: Vec3) -> f64 {
        let normal_in_view = (self.view_from_normal * normal.as_dvec3()).normalize_or_zero();
        let past_pole = normal_in_view.dot(self.main_direction).abs() - POLE_COSINE;
        if self.is_main { -past_pole } else { past_pole }
    }

    /// The ranges of arc length in which this field is in use.
    fn runs_in_use(&self, line: &[RowSample]) -> RowList<Range<f64>> {
        let margins: RowList<f64> = line.iter().map(|it| self.margin(it.normal)).collect();
        // Starts and ends alternate. The line's end is left over unless a run reaches it.
        let mut bounds = RowList::new();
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

    /// How many segments it takes to describe the stroke along the range `arc` of `line`.
    fn step_count(&self, line: &[RowSample], arc: Range<f64>) -> usize {
        if self.ground.is_flat {
            return 1;
        }
        let length = arc.end - arc.start;
        let first = line.partition_point(|sample| sample.arc <= arc.start);
        let end = line.partition_point(|sample| sample.arc < arc.end);
        let samples = &line[first.saturating_sub(1)..line.len().min(end + 1)];
        let patch =
            |sample: &RowSample| self.ground.mesh.patch_at(MeshPrimitive::Face(sample.face));
        let has_one_patch = samples
            .iter()
            .all(|sample| patch(sample) == patch(&samples[0]));
        let step = if self.layout.is_deformed || !has_one_patch {
            DENSE_STEP_PT
        } else {
            let turns = samples
                .array_windows()
                .map(|[a, b]| a.normal.distance(b.normal));
            let angle = f64::from(turns.sum::<f32>());
            // A chord of length c on an arc of radius r sags by c² / 8r.
            (8.0 * MAX_SAG_PT * length / angle)
                .sqrt()
                .clamp(MIN_STEP_PT, MAX_STEP_PT)
        };
        // An even count gives the stroke a middle vertex.
        2 * (length / step / 2.0).ceil().max(1.0) as usize
    }

    /// Samples the range `arc` of `line` evenly, as one stroke that overlaps its neighbours.
    fn add_stroke(
        &self,
        row: &Row,
        line: &[RowSample],
        arc: Range<f64>,
        seed: u64,
        tile: &mut Tile,
    ) {
        let shrink = row.length / f64::from(self.layout.length);
        let overlap = f64::from(self.layout.overlap) * shrink;
        let extension = overlap.min(arc.end - arc.start) / 2.0;
        let start = (arc.start - extension).max(0.0);
        let length = (arc.end + extension).min(line[line.len() - 1].arc) - start;

        let steps = self.step_count(line, start..start + length);
        let step = length / steps as f64;
        let strokes = &mut tile.strokes;
        let first = strokes.vertices.len();
        for i in 0..=steps {
            let sample = sample_at(line, start + step * i as f64);
            let normal = sample.normal.normalize_or_zero();
            let vertex = StrokeVertex {
                position: sample.position.as_vec3(),
                normal,
                across: self.across(normal),
            };
            strokes.push_vertex(vertex, sample.face);
        }
        strokes.finish_stroke(first, row.rank, (step / shrink) as f32, seed);
        tile.handovers.push(row.handover);
    }
}
