//! Decides, each frame, how heavily every point of a hatching stroke is drawn.

use glam::{FloatExt, Mat3};
use rayon::prelude::*;

use super::rows::{RowPoint, Rows, Stroke, reach_of};
use super::{Hatch, MarkPoint};
use crate::base::random;
use crate::engine::camera::{ObjectView, Projected};
use crate::engine::mesh::{Face, Site};

/// Rows grow in between others as those part from this many times the spacing to that many.
/// The second is twice the thinnest that a row gets, 0.8.
const GROWTH: [f32; 2] = [1.25, 1.6];
/// Of each layer's range of tone, the share over which its strokes start, each at its own.
const RAGGEDNESS: f32 = 0.45;
/// The deepest shade is this much darker than the highlight.
pub const TONAL_RANGE: f32 = 0.62;
/// Strokes are tilted with the surface, and brought forward for its bumps: by this many points...
const LEAST_LIFT: f32 = 2.0;
/// ...and by this share of their reach, both more where the surface is steep, up to this slope.
const LIFT_PER_REACH: f32 = 0.2;
const STEEPEST: f32 = 5.0;
/// The share of `across` that is projected to measure the spacing, small enough to be linear.
const PROBE: f32 = 0.25;
/// Once no more rows can be added, strokes hold the tone by growing up to this many times as wide.
const MOST_WIDENING: f32 = 2.5;
const STROKES_PER_BATCH: usize = 128;

/// Whether rows at this many times the wanted spacing have others between them.
pub fn needs_rows_between(spacing: f32) -> bool {
    spacing > GROWTH[0]
}

fn growth(spacing: f32) -> f32 {
    spacing.smoothstep(GROWTH[0], GROWTH[1])
}

/// It is the number without its mantissa. That is much quicker than `log2` and `exp2`.
fn power_of_two_below(positive: f32) -> f32 {
    f32::from_bits(positive.to_bits() & f32::INFINITY.to_bits())
}

/// The width of a row of `rank`, where the first level's rows are `spacing` times too far apart.
/// All ranks together lay down the same ink at any spacing.
pub fn detail_weight(spacing: f32, rank: f32) -> f32 {
    let presence = growth(2.0 * rank * spacing);
    if presence == 0.0 {
        return 0.0;
    }
    let whole_rows = spacing / power_of_two_below(spacing * 2.0 / GROWTH[1]);
    presence * whole_rows / (1.0 + growth(whole_rows))
}

#[derive(Clone, Copy)]
pub struct Tone {
    /// How many layers it calls for, from this one on.
    pub coverage: f32,
    pub brightness: f32,
}

/// One layer of hatching in one frame.
pub struct Shading<'a> {
    pub job: &'a Hatch<'a>,
    layer: f32,
    pub view: ObjectView,
    /// That of the job's judge, if that is another eye.
    judge: Option<ObjectView>,
    scene_from_normal: Mat3,
    is_two_sided: bool,
    /// Past this spacing there are no more rows to add.
    widest_spacing: f32,
}

impl<'a> Shading<'a> {
    pub fn new(job: &'a Hatch<'a>, layer: usize, deepest_level: usize) -> Self {
        let scene_from_mesh = job.posed.scene_from_mesh;
        let view = job.eye.seeing(scene_from_mesh);
        Self {
            job,
            layer: layer as f32,
            widest_spacing: GROWTH[0] * (1 << deepest_level) as f32,
            judge: (job.judge.position() != job.eye.position())
                .then(|| job.judge.seeing(scene_from_mesh)),
            view,
            scene_from_normal: job.posed.scene_from_normal(),
            is_two_sided: job.posed.mesh.shows_inside(view.eye),
        }
    }

    /// Also returns the widest spacing of the first level's rows among the strokes that the tone
    /// calls for, as a multiple of the wanted one.
    pub fn draw(&self, rows: &Rows, level: u8) -> (Vec<Vec<MarkPoint>>, f32) {
        let mesh = &self.job.posed.mesh;
        let anchors = mesh.is_deformed().then(|| rows.anchors(mesh.rest()));
        let batch = |strokes: &[Stroke]| {
            let (mut marks, mut scratch, mut moved) = (Vec::new(), Default::default(), Vec::new());
            let spacings = strokes.iter().map(|stroke| {
                let (points, reach) = match anchors {
                    Some(anchors) => {
                        moved.clear();
                        moved.extend(
                            anchors[stroke.points.clone()]
                                .iter()
                                .map(|anchor| anchor.on(mesh)),
                        );
                        (&moved[..], reach_of(&moved))
                    }
                    None => (&rows.points[stroke.points.clone()], stroke.reach),
                };
                let is_in_view = self.view.may_see(points[points.len() / 2].position, reach);
                if is_in_view {
                    self.draw_stroke(
                        stroke,
                        (points, &rows.faces[stroke.points.clone()]),
                        &mut scratch,
                        &mut marks,
                    )
                } else {
                    0.0
                }
            });
            let widest = spacings.fold(0.0, f32::max);
            marks
                .iter_mut()
                .for_each(|mark: &mut MarkPoint| mark.level = level);
            (marks, widest)
        };
        let (batches, widest): (Vec<_>, Vec<f32>) = rows
            .strokes
            .par_chunks(STROKES_PER_BATCH)
            .map(batch)
            .unzip();
        (batches, widest.into_iter().fold(0.0, f32::max))
    }

    pub fn judged_point_size(&self, point: &RowPoint) -> Option<f32> {
        Some(self.judge.as_ref()?.project(point.position).point_size)
    }

    fn judged_spacing(&self, points: &[RowPoint], i: usize) -> Option<f32> {
        let judge = self.judge.as_ref()?;
        let [at, before, after] = [i, i.saturating_sub(1), (i + 1).min(points.len() - 1)]
            .map(|j| judge.project(points[j].position));
        Some(lean(judge, &points[i], at, [before, after]).0)
    }

    /// The cosine of the angle between the surface and the way to the eye, from either side.
    pub fn facing(&self, point: &RowPoint) -> f32 {
        let to_eye = self.job.posed.scene_from_mesh.transform_vector3(
            self.judge
                .as_ref()
                .unwrap_or(&self.view)
                .way_to_eye(point.position),
        );
        (self.scene_from_normal * point.normal)
            .normalize_or_zero()
            .dot(to_eye.normalize_or_zero())
            .abs()
    }

    pub fn tone(&self, point: &RowPoint, face: Face) -> Tone {
        let Hatch {
            posed,
            hatching,
            lighting,
            patches,
            ..
        } = self.job;
        let faces_eye = point.normal.dot(self.view.way_to_eye(point.position)) > 0.0;
        let is_covered = |patches: &[bool]| {
            posed
                .mesh
                .patch_at(Site::Face(face))
                .and_then(|patch| patches.get(patch))
                == Some(&true)
        };
        if !(faces_eye || self.is_two_sided) || !patches.is_none_or(is_covered) {
            return Tone {
                coverage: -1.0,
                brightness: 0.0,
            };
        }
        let normal = (self.scene_from_normal
            * if faces_eye {
                point.normal
            } else {
                -point.normal
            })
        .normalize_or_zero();
        let brightness = lighting.brightness(
            posed.scene_from_mesh.transform_point3(point.position),
            normal,
        );
        let by_light = hatching.layers * ((hatching.highlight - brightness) / TONAL_RANGE).min(1.0);
        Tone {
            coverage: hatching.tone.unwrap_or(by_light) - self.layer,
            brightness,
        }
    }

    fn draw_stroke(
        &self,
        stroke: &Stroke,
        (points, faces): (&[RowPoint], &[Face]),
        (tones, seen): &mut (Vec<Tone>, Vec<Projected>),
        marks: &mut Vec<MarkPoint>,
    ) -> f32 {
        tones.clear();
        tones.extend(
            points
                .iter()
                .zip(faces)
                .map(|(point, &face)| self.tone(point, face)),
        );
        if tones.iter().all(|tone| tone.coverage <= 0.0) {
            return 0.0;
        }
        seen.clear();
        seen.extend(points.iter().map(|point| self.view.project(point.position)));
        if seen.iter().any(|at| at.depth <= 0.0) {
            return 0.0;
        }
        let (hatching, last) = (self.job.hatching, points.len() - 1);
        let start = RAGGEDNESS * random::unit(stroke.seed, 1);
        let [first_stray, last_stray] = [2, 3]
            .map(|salt| random::signed(stroke.seed, salt) * hatching.jitter * hatching.spacing);
        let phase = 1000.0 * random::unit(stroke.seed, 4);
        let (first_mark, mut widest) = (marks.len(), 0.0_f32);
        for (
            i,
            (
                point,
                (
                    &at,
                    &Tone {
                        coverage,
                        brightness,
                    },
                ),
            ),
        ) in points.iter().zip(seen.iter().zip(&*tones)).enumerate()
        {
            let neighbours = [i.saturating_sub(1), (i + 1).min(last)].map(|j| seen[j]);
            let (spacing, tilt) = lean(&self.view, point, at, neighbours);
            let spacing = self.judged_spacing(points, i).unwrap_or(spacing) / hatching.spacing;
            let tone_weight = ((coverage - start) / (1.0 - RAGGEDNESS)).clamp(0.0, 1.0);
            let offset = first_stray + (last_stray - first_stray) * i as f32 / last as f32;
            widest = if coverage > 0.0 {
                widest.max(spacing)
            } else {
                widest
            };
            marks.push(MarkPoint {
                screen: at.screen,
                brightness,
                depth: self.lifted(at, tilt),
                tilt,
                t: phase + stroke.step * i as f32,
                weight: tone_weight
                    * detail_weight(spacing.min(self.widest_spacing), stroke.rank)
                    * (spacing / self.widest_spacing).clamp(1.0, MOST_WIDENING),
                origin: 0,
                level: 0,
                is_last: i == last,
                offset,
            });
        }
        if marks[first_mark..].iter().all(|mark| mark.weight == 0.0) {
            marks.truncate(first_mark);
        }
        widest
    }

    pub fn lifted(&self, at: Projected, tilt: f32) -> f32 {
        lifted(at, tilt, self.job.magnification(), self.job.brush_reach)
    }
}

/// How far `across` leads to the side of a stroke on screen, in points, and the stroke's tilt.
#[inline]
pub fn lean(
    view: &ObjectView,
    point: &RowPoint,
    at: Projected,
    [before, after]: [Projected; 2],
) -> (f32, f32) {
    let (heading, length) = (after.screen - before.screen).normalize_and_length();
    let beside = view.project(point.position + PROBE * point.across);
    let across = beside.screen - at.screen;
    let sideways = heading.perp_dot(across);
    let deepening =
        beside.depth - at.depth - (after.depth - before.depth) * heading.dot(across) / length;
    let steepest = STEEPEST * at.point_size;
    let tilt = Some(deepening / sideways)
        .filter(|tilt| tilt.is_finite())
        .map_or(0.0, |tilt| tilt.min(steepest).max(-steepest));
    (sideways.abs() / PROBE, tilt)
}

/// The depth of a mark, a little before its surface.
pub fn lifted(at: Projected, tilt: f32, magnification: f32, brush_reach: f32) -> f32 {
    at.depth
        - (LEAST_LIFT * magnification.max(1.0) + LIFT_PER_REACH * brush_reach)
            * (at.point_size + tilt.abs() / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ink_is_the_same_at_every_spacing_and_no_row_jumps() {
        let ranks = (-6..8).map(|power| 2f32.powi(power));
        for step in 0..4000 {
            let spacing = 0.1 * 1.001f32.powi(step);
            // One row in 2·rank has that rank, and the coarsest rank stands for all above it.
            let ink: f32 = ranks
                .clone()
                .map(|rank| detail_weight(spacing, rank) / (2.0 * rank))
                .sum::<f32>()
                + detail_weight(spacing, 128.0) / 256.0;
            assert!((ink / spacing - 1.0).abs() < 1e-3, "{ink} at {spacing}");
            for rank in ranks.clone() {
                assert!(
                    (detail_weight(spacing * 1.001, rank) - detail_weight(spacing, rank)).abs()
                        < 0.01
                );
            }
        }
    }
}
