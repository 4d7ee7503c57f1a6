//! Turns the strokes of one tile into marks, by the tone and the spacing at each of their vertices.

use std::ops::Range;

use glam::{FloatExt, Vec3};
use rayon::prelude::*;

use super::cell_pieces::NormalRange;
use super::demand::magnifications;
use super::layout::{Tile, TileKey, generation_scale};
use super::resample::{self, ResampledStroke, StrokeLength};
use super::shading::{HatchShader, HatchTone, MAX_WIDENING, grazing_factor};
use super::{buried, covered};
use crate::base::random;
use crate::engine::camera::{ObjectView, Projected};
use crate::engine::look::Lay;
use crate::engine::marks::slant::{self, Slant, neighbour_indices};
use crate::engine::marks::stroke_set::{SkinAnchor, StrokeVertex, SurfaceStroke, bounding_radius};
use crate::engine::marks::{MAX_PHASE_PT, MarkPoint, lod};
use crate::engine::mesh::Face;
use crate::engine::scene::PackedSurfaceColor;

/// Each stroke starts at its own random tone, within this fraction of its layer's range of tone.
const RAGGEDNESS: f32 = 0.45;
const STROKES_PER_BATCH: usize = 128;

/// The distance between rows of rank 1 at a stroke's vertex `i`, in points. It is infinite behind
/// the eye.
fn spacing_on_screen(view: &ObjectView, vertices: &[StrokeVertex], i: usize) -> f32 {
    let project = |j: usize| view.project(vertices[j].position);
    let at = project(i);
    if at.depth <= 0.0 {
        return f32::INFINITY;
    }
    let [before, after] = neighbour_indices(i, vertices.len());
    let neighbour = |j: usize| if j == i { at } else { project(j) };
    let neighbours = [neighbour(before), neighbour(after)];
    Slant::measure(view, &vertices[i], at, neighbours).across_pt
}

/// The factor on the width of streamlines that makes up for the gaps between their ends, at a
/// relative `spacing`. Those that remain in a distant view are short for their separation, and leave
/// more gaps. The figures are fitted to the ink on a sphere.
fn streamline_widening(spacing: f32) -> f32 {
    spacing.clamp(0.6, 1.0).remap(0.6, 1.0, 1.3, 1.1)
}

/// The coverage at which a stroke starts to show.
fn tone_threshold(stroke: &SurfaceStroke) -> f32 {
    RAGGEDNESS * random::unit(stroke.seed, 1)
}

/// Shades one tile.
pub struct TileShader<'a> {
    pub object: &'a HatchShader<'a>,
    pub key: &'a TileKey,
    /// The length in the scene of one point of the tile's generation.
    scene_per_point: f32,
    /// The relative spacing past which the tile has no more rows to add.
    max_spacing: f32,
}

/// Buffers that the strokes of one batch share, with an entry for each vertex of a stroke.
#[derive(Default)]
pub struct ShadingScratch {
    deformed: Vec<StrokeVertex>,
    stroke: ResampledStroke,
    tones: Vec<HatchTone>,
    projected: Vec<Projected>,
}

impl<'a> TileShader<'a> {
    pub fn new(object: &'a HatchShader<'a>, key: &'a TileKey) -> Self {
        Self {
            object,
            key,
            scene_per_point: object.scene_per_point / generation_scale(key.cell.generation),
            max_spacing: lod::GROWTH_START / key.lowest_rank(),
        }
    }

    /// The marks of the tile's strokes, in batches.
    pub fn shade_in_batches(&self, tile: &Tile) -> Vec<Vec<MarkPoint>> {
        let count = tile.strokes.strokes.len();
        let shade_batch = |first: usize| {
            let mut marks = Vec::new();
            let strokes = first..count.min(first + STROKES_PER_BATCH);
            self.shade(tile, strokes, &mut ShadingScratch::default(), &mut marks);
            marks
        };
        let firsts = (0..count).into_par_iter().step_by(STROKES_PER_BATCH);
        firsts.map(shade_batch).collect()
    }

    /// Adds the marks of some of the tile's strokes, given by their indices.
    pub fn shade(
        &self,
        tile: &Tile,
        strokes: Range<usize>,
        scratch: &mut ShadingScratch,
        marks: &mut Vec<MarkPoint>,
    ) {
        let mesh = &self.object.job.posed.mesh;
        let set = &tile.strokes;
        let anchors = set.anchors(mesh);
        for index in strokes {
            let stroke = &set.strokes[index];
            let range = stroke.vertices.clone();
            let faces = &set.faces[range.clone()];
            let handover = tile.handovers.get(index).copied().unwrap_or(1.0);
            let (vertices, radius) = match anchors {
                Some(anchors) => {
                    let anchors = &anchors[range];
                    if !self.may_show_in_pose(stroke, handover, anchors) {
                        continue;
                    }
                    let deformed = &mut scratch.deformed;
                    deformed.clear();
                    deformed.extend(anchors.iter().map(|anchor| anchor.on(mesh)));
                    (&deformed[..], bounding_radius(deformed))
                }
                None => (&set.vertices[range], stroke.bounding_radius),
            };
            let middle = &vertices[vertices.len() / 2];
            // What is known of a stroke's normals holds only for the mesh at rest. A straight stroke
            // is on a flat region, whose tone has been tested as a whole.
            let has_curved_cone = anchors.is_none() && vertices.len() > 2;
            if has_curved_cone && self.is_blank(stroke, middle) {
                continue;
            }
            if !self.may_show(stroke, handover, middle.position, radius) {
                continue;
            }
            let Some(length) = self.length_if_seen(stroke, vertices, anchors.is_none()) else {
                continue;
            };
            // A pose may bend a stroke by any angle.
            let angle = if anchors.is_none() {
                2.0 * stroke.normal_spread
            } else {
                std::f32::consts::PI
            };
            let step = resample::step_fraction(length, angle, self.object.max_step);
            scratch.stroke.fill(vertices, faces, step);
            if self.prepare(stroke, scratch) {
                self.shade_stroke(stroke, handover, scratch, marks);
            }
        }
    }

    /// [`Self::may_show`] from three of a stroke's anchors, which spares posing the others.
    fn may_show_in_pose(
        &self,
        stroke: &SurfaceStroke,
        handover: f32,
        anchors: &[SkinAnchor],
    ) -> bool {
        /// A stroke that curls reaches farther from its middle than its ends do.
        const CURL_SLACK: f32 = 1.5;
        let mesh = &self.object.job.posed.mesh;
        let last = anchors.len() - 1;
        let [start, middle, end] =
            [0, anchors.len() / 2, last].map(|i| anchors[i].position_on(mesh));
        let to_ends = middle.distance(start).max(middle.distance(end));
        self.may_show(
            stroke,
            handover,
            middle,
            CURL_SLACK * to_ends.max(stroke.bounding_radius),
        )
    }

    /// Whether a stroke within `radius` of the position `middle` may be in view, and at a distance at
    /// which both its generation and its rank show.
    fn may_show(&self, stroke: &SurfaceStroke, handover: f32, middle: Vec3, radius: f32) -> bool {
        let object = self.object;
        let job = object.job;
        let at = object.center_view().project(middle);
        let depth = at.depth.abs();
        let depth_radius = radius * object.rest_radius;
        let depths = [depth - depth_radius, depth + depth_radius];
        let [largest, smallest] = magnifications(job.center_eye, self.scene_per_point, depths);
        let nearest_to_1 = (smallest * handover).max(1.0).min(largest * handover);

        // Foreshortening only brings rows closer, so this is the most that they can be apart.
        let mut spacing = object.limit.at(largest);
        if !job.posed.mesh.is_deformed() && !object.view.bends_lines() && depths[0] > 0.0 {
            let points_per_unit = largest / self.scene_per_point;
            let stretch = job
                .center_eye
                .secant_near(at.screen, depth_radius * points_per_unit);
            let spacing_pt = stroke.widest_across * object.rest_radius * points_per_unit * stretch;
            spacing = spacing.min(spacing_pt / job.hatching.spacing);
        }
        (object.handover.share(nearest_to_1) > 0.0)
            & (2.0 * stroke.rank * spacing > lod::GROWTH_START)
            && object.view.may_see(middle, radius)
    }

    /// Whether the cone of a stroke's normals shows that it all faces away, or is too brightly lit
    /// for its layer. `middle` is its middle vertex.
    fn is_blank(&self, stroke: &SurfaceStroke, middle: &StrokeVertex) -> bool {
        let normals = NormalRange {
            axis: middle.normal,
            spread: stroke.normal_spread,
        };
        let coverage = self
            .object
            .max_coverage(middle.position, stroke.bounding_radius, normals);
        coverage - f32::from(self.key.layer) <= tone_threshold(stroke)
    }

    /// About how long a stroke is. `None` if it is hidden, or if rows are so
    /// close that its rank has no width anywhere along it.
    #[inline]
    fn length_if_seen(
        &self,
        stroke: &SurfaceStroke,
        vertices: &[StrokeVertex],
        is_at_rest: bool,
    ) -> Option<StrokeLength> {
        /// The two tests are made on the chord between a stroke's ends, so it must be nearly straight.
        const MAX_NORMAL_SPREAD: f32 = 0.3;
        /// Between the ends the spacing may be wider by this much for each unit of spread.
        const SLACK_PER_SPREAD: f32 = 1.0;
        let object = self.object;
        let job = object.job;
        let last = vertices.len() - 1;
        let start = object.view.project(vertices[0].position);
        let end = object.view.project(vertices[last].position);
        if start.depth.min(end.depth) <= job.eye.near_depth() {
            return Some(StrokeLength {
                on_screen: f32::MAX,
                in_space: f32::MAX,
            });
        }
        let point_size = start.point_size.min(end.point_size);
        let mut length = StrokeLength {
            on_screen: start.screen.distance(end.screen),
            in_space: 2.0 * stroke.bounding_radius * object.rest_radius / point_size,
        };
        let mut padding = job.brush_reach + job.hatching.jitter * job.hatching.spacing;
        let mut nearest = [start, end];
        if last > 1 {
            let middle = object.view.project(vertices[last / 2].position);
            length.on_screen =
                start.screen.distance(middle.screen) + middle.screen.distance(end.screen);
            // The stroke may bow away from its chord, in any direction.
            let chord = vertices[last].position - vertices[0].position;
            let offset = vertices[last / 2].position - vertices[0].position;
            let bow = (offset - chord * (last / 2) as f32 / last as f32).length()
                + stroke.normal_spread * chord.length() / 4.0;
            let bow = bow * object.rest_radius;
            padding += bow / point_size;
            nearest = nearest.map(|at| Projected {
                depth: at.depth - bow,
                ..at
            });
        }
        if !is_at_rest || stroke.normal_spread > MAX_NORMAL_SPREAD {
            return Some(length);
        }

        let growth_start = lod::GROWTH_START * job.hatching.spacing / (2.0 * stroke.rank);
        let limit_pt = growth_start / (1.0 + SLACK_PER_SPREAD * stroke.normal_spread);
        let is_crowded_at =
            |i: usize| spacing_on_screen(object.center_view(), vertices, i) < limit_pt;
        let is_crowded_out = is_crowded_at(0) && is_crowded_at(last);
        let is_hidden = || job.occlusion.hides_segment(nearest[0], nearest[1], padding);
        (!is_crowded_out && !is_hidden()).then_some(length)
    }

    /// Lights and projects a stroke that has been resampled. Returns false if it is blank throughout.
    #[inline]
    fn prepare(&self, stroke: &SurfaceStroke, scratch: &mut ShadingScratch) -> bool {
        let ShadingScratch {
            tones,
            projected,
            stroke: ResampledStroke {
                vertices, faces, ..
            },
            ..
        } = scratch;
        let on_faces = vertices.iter().zip(&*faces);
        tones.clear();
        tones.extend(on_faces.map(|(vertex, &face)| self.tone(vertex, face)));
        let threshold = tone_threshold(stroke);
        if tones.iter().all(|tone| tone.coverage <= threshold) {
            return false;
        }
        let view = &self.object.view;
        projected.clear();
        projected.extend(vertices.iter().map(|it| view.project(it.position)));
        true
    }

    /// Adds the marks of a prepared stroke, unless it has no width anywhere.
    fn shade_stroke(
        &self,
        stroke: &SurfaceStroke,
        handover: f32,
        scratch: &ShadingScratch,
        marks: &mut Vec<MarkPoint>,
    ) {
        let ShadingScratch {
            tones, projected, ..
        } = scratch;
        let ResampledStroke {
            vertices,
            faces,
            fractions,
        } = &scratch.stroke;
        let pattern_length = stroke.step * (stroke.vertices.len() - 1) as f32;
        let object = self.object;
        let hatching = object.job.hatching;
        let jitter = |salt| random::signed(stroke.seed, salt) * hatching.jitter * hatching.spacing;
        let tone_threshold = tone_threshold(stroke);
        let start_offset = jitter(2);
        let end_offset = jitter(3);
        let phase = MAX_PHASE_PT * random::unit(stroke.seed, 4);
        let level = (stroke.rank.recip() as u32).max(1).ilog2() as u8;

        // Only the first part of the stroke that is past the near plane is drawn.
        let near = object.job.eye.near_depth();
        let first = projected.iter().take_while(|at| at.depth <= near).count();
        let count = projected[first..]
            .iter()
            .take_while(|at| at.depth > near)
            .count();
        if count < 2 {
            return;
        }
        let first_mark = marks.len();
        for i in first..first + count {
            let vertex = &vertices[i];
            let at = projected[i];
            let tone = tones[i];
            let [before, after] = neighbour_indices(i - first, count);
            let neighbours = [projected[first + before], projected[first + after]];
            let slant = Slant::measure(&object.view, vertex, at, neighbours);
            let spacing_pt = match &object.center_view {
                Some(view) => spacing_on_screen(view, vertices, i),
                None => slant.across_pt,
            };
            let magnification = self.magnification(vertex, at);

            let by_tone = ((tone.coverage - tone_threshold) / (1.0 - RAGGEDNESS)).clamp(0.0, 1.0);
            let spacing = spacing_pt / hatching.spacing;
            let by_detail = self.detail_weight(stroke.rank, spacing, magnification, tone.facing);
            let share = object.handover.share(magnification * handover);
            // Two generations of one row overlap, so their widths do not add up.
            let by_generation = match hatching.lay {
                Lay::Rows => share.sqrt(),
                _ => streamline_widening(spacing) * share,
            };
            let along = fractions[i];
            marks.push(MarkPoint {
                screen: at.screen,
                depth: self.biased_depth(at, slant.tilt, magnification),
                tilt: slant.tilt,
                brightness: tone.brightness,
                surface_color: PackedSurfaceColor::default(),
                t: phase + pattern_length * along,
                offset: start_offset.lerp(end_offset, along),
                weight: by_tone * by_detail * by_generation,
                source_id: 0,
                level,
                is_last: i + 1 == first + count,
            });
        }
        if marks[first_mark..].iter().all(|mark| mark.weight == 0.0) {
            marks.truncate(first_mark);
            return;
        }
        let drawn = first..first + count;
        let vertices = &vertices[drawn.clone()];
        let faces = &faces[drawn.clone()];
        self.sink_buried(&mut marks[first_mark..], vertices, faces, &projected[drawn]);
        if let Some(colors) = object.job.surface_colors() {
            for ((mark, vertex), &face) in marks[first_mark..].iter_mut().zip(vertices).zip(faces) {
                mark.surface_color = PackedSurfaceColor::new(colors.at(face, vertex.position));
            }
        }
        if let Some(decals) = object.job.decals {
            covered::blank_covered(marks, vertices, faces, decals, &object.view);
        }
    }

    /// Sinks the points of one stroke whose ink would otherwise come out through another part.
    fn sink_buried(
        &self,
        marks: &mut [MarkPoint],
        vertices: &[StrokeVertex],
        faces: &[Face],
        projected: &[Projected],
    ) {
        let object = self.object;
        // How far the ink comes towards the eye: by the bias, and sideways up a slanted face.
        let lift = |i: usize, mark: &MarkPoint| {
            let sideways_pt = mark.offset.abs() + object.job.brush_reach;
            projected[i].depth - mark.depth + sideways_pt * mark.tilt.abs()
        };
        let is_buried = |i: usize, mark: &MarkPoint| {
            buried::is_buried(
                object.job,
                &object.view,
                vertices[i].position,
                faces[i],
                lift(i, mark),
            )
        };
        // A stroke that ends against a skin, or runs along under it, is buried at one of these.
        let last = marks.len() - 1;
        let probes = &[0, last, last / 2][..marks.len().min(3)];
        if !probes.iter().any(|&i| is_buried(i, &marks[i])) {
            return;
        }
        for (i, mark) in marks.iter_mut().enumerate() {
            if is_buried(i, mark) {
                mark.depth += lift(i, mark);
                mark.weight = 0.0;
            }
        }
    }

    /// The factor on the width of a row of `rank` that keeps the tone, at a relative `spacing`.
    fn detail_weight(&self, rank: f32, spacing: f32, magnification: f32, facing: f32) -> f32 {
        let grazing = grazing_factor(facing);
        let limit = (self.object.limit.at(magnification) * grazing).min(self.max_spacing);
        // A face that is seen edge on is a sliver on screen, which wide strokes would blot.
        let widening = (spacing / limit)
            .max(1.0)
            .min(1.0.lerp(MAX_WIDENING, grazing));
        lod::row_weight(spacing.min(limit), rank) * widening
    }

    /// The tone at a vertex. It is blank on faces that are culled or outside the hatched patches.
    #[inline]
    pub fn tone(&self, vertex: &StrokeVertex, face: Face) -> HatchTone {
        match self.object.tone(vertex, face) {
            Some(tone) => HatchTone {
                coverage: tone.coverage - f32::from(self.key.layer),
                ..tone
            },
            None => HatchTone::BLANK,
        }
    }

    /// The magnification of the tile's generation at `vertex`, which this eye sees `at`.
    pub fn magnification(&self, vertex: &StrokeVertex, at: Projected) -> f32 {
        let point_size = match &self.object.center_view {
            Some(view) => view.project(vertex.position).point_size,
            None => at.point_size,
        };
        self.scene_per_point / point_size.abs()
    }

    pub fn biased_depth(&self, at: Projected, tilt: f32, magnification: f32) -> f32 {
        /// The magnification past which no generation shows.
        const MAX_MAGNIFICATION: f32 = 3.0;
        let brush_reach = self.object.job.brush_reach;
        slant::biased_depth(at, tilt, magnification.min(MAX_MAGNIFICATION), brush_reach)
    }
}
