//! Decides, each frame, which levels of a sketch show and how wide its strokes are (Kalnins §5.2).

use glam::{FloatExt, Mat3, Vec3};
use rayon::prelude::*;

use super::MarkPoint;
use super::laid::{Laid, LaidLevel};
use super::mobile::{self, Placement};
use super::rows::{RowPoint, Stroke};
use super::shading::{detail_weight, lean, lifted};
use crate::lines::Posed;
use crate::look::SketchStyle;
use crate::random;
use crate::scene::Lighting;
use crate::screen::{Eye, ObjectView, Projected};

/// A level shows from this share of the size that it is meant for, and the first one from that share.
const THRESHOLD: f32 = 0.7;
const FIRST_THRESHOLD: f32 = 0.1;
/// Past this many times its spacing, structured hatching has no more strokes to add.
const WIDEST_SPACING: f32 = 10.0;
const STROKES_PER_BATCH: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Presence {
    /// Whether the object is large enough for the level.
    is_reached: bool,
    /// What the last transition that began leads to, and how much of the level there is by now.
    is_coming: bool,
    share: f32,
}

/// Of each level of one sketch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Presences(Vec<Presence>);

/// One sketch in one frame.
pub struct Showing<'a> {
    pub laid: &'a Laid,
    pub style: &'a SketchStyle,
    pub posed: &'a Posed,
    pub eye: &'a Eye,
    pub lighting: &'a Lighting,
    pub scene_from_normal: Mat3,
    /// The mesh's axis around which mobile sketches go.
    pub up: Vec3,
    /// How far the brush reaches from a stroke's spine, in points.
    pub brush_reach: f32,
}

impl Showing<'_> {
    /// The thesis's σ.
    fn size(&self, level: &LaidLevel) -> f32 {
        self.eye.apparent_radius(self.posed.centre(), self.posed.rest_radius()) / level.radius
    }

    /// `step` seconds after `before`. A transition that has begun always finishes.
    pub fn presences(&self, before: &Presences, step: f32) -> Presences {
        let before = |index: usize| before.0.get(index).filter(|_| before.0.len() == self.laid.levels.len());
        let is_reached = |(index, level): (usize, &LaidLevel)| {
            let slack = before(index)
                .map_or(0.0, |it| if it.is_reached { -self.style.hysteresis } else { self.style.hysteresis });
            self.size(level) > (1.0 + slack) * if index == 0 { FIRST_THRESHOLD } else { THRESHOLD }
        };
        let reached: Vec<bool> = self.laid.levels.iter().enumerate().map(is_reached).collect();
        let presence = |(index, &is_reached): (usize, &bool)| {
            let is_wanted = is_reached && !(self.style.replace && reached.get(index + 1) == Some(&true));
            let Some(old) = before(index) else {
                return Presence { is_reached, is_coming: is_wanted, share: is_wanted.into() };
            };
            let is_coming = if old.share == f32::from(old.is_coming) { is_wanted } else { old.is_coming };
            let change = (step / self.style.transition).min(1.0);
            Presence {
                is_reached,
                is_coming,
                share: (old.share + if is_coming { change } else { -change }).clamp(0.0, 1.0),
            }
        };
        Presences(reached.iter().enumerate().map(presence).collect())
    }

    pub fn marks(&self, presences: &Presences) -> Vec<Vec<MarkPoint>> {
        let levels = self
            .laid
            .levels
            .iter()
            .zip(&presences.0)
            .filter(|(_, presence)| presence.share * self.style.weight > 0.0);
        let copies = |(level, presence): (&LaidLevel, &Presence)| {
            let weight = presence.share * self.style.weight;
            if !self.style.mobile {
                return self.level(level, weight, None);
            }
            let eye = self.eye.seeing(self.posed.scene_from_mesh).eye;
            let placements = mobile::placements(level, self.posed.mesh.rest(), self.up, eye);
            placements
                .iter()
                .flat_map(|placement| self.level(level, weight * placement.weight, Some(placement)))
                .collect()
        };
        levels.flat_map(copies).collect()
    }

    fn level(&self, level: &LaidLevel, weight: f32, placement: Option<&Placement>) -> Vec<Vec<MarkPoint>> {
        let (mesh, view, size) =
            (&self.posed.mesh, self.eye.seeing(self.posed.scene_from_mesh), self.size(level));
        let (anchors, is_two_sided) =
            (mesh.is_deformed().then(|| level.rows.anchors(mesh.rest())), mesh.shows_inside(view.eye));
        let eye = placement.map_or(view.eye, |placement| placement.as_seen_unmoved(view.eye));
        let spacing =
            Some(size * level.spacing(eye) / level.spacing(level.eye)).filter(|spacing| spacing.is_finite());
        // Equation 5.1, with 1 − β for β.
        let following = 1.0.lerp(size, if size < 1.0 { self.style.shrink } else { self.style.grow });
        let seen = |index: usize| {
            let point = match placement {
                Some(placement) => placement.moved(level.rows.points[index], mesh)?,
                None => anchors.map_or(level.rows.points[index], |anchors| anchors[index].on(mesh)),
            };
            Some((point, view.project(point.position))).filter(|(_, at)| at.depth > 0.0)
        };
        let faces_eye = |(point, _): &(RowPoint, Projected)| {
            is_two_sided || point.normal.dot(view.way_to_eye(point.position)) > 0.0
        };
        let batch = |strokes: &[Stroke]| {
            let (mut marks, mut points) = (Vec::new(), Vec::new());
            for stroke in strokes {
                let weight = weight
                    * spacing
                        .map_or(following, |spacing| detail_weight(spacing.min(WIDEST_SPACING), stroke.rank));
                let mut first = stroke.points.start;
                // A place that has left the surface, or is behind the eye, breaks the stroke.
                while weight > 0.0 && first < stroke.points.end {
                    points.clear();
                    points.extend((first..stroke.points.end).map_while(seen));
                    let shown =
                        if points.len() > 1 && points.iter().any(faces_eye) { points.len() } else { 0 };
                    let t = |i: usize| {
                        1000.0 * random::unit(stroke.seed, 0)
                            + stroke.step * (first + i - stroke.points.start) as f32
                    };
                    marks.extend((0..shown).map(|i| MarkPoint {
                        t: t(i),
                        ..self.mark(&view, &points, i, weight * level.pressures[first + i], size)
                    }));
                    first += points.len() + 1;
                }
            }
            marks
        };
        level.rows.strokes.par_chunks(STROKES_PER_BATCH).map(batch).collect()
    }

    fn mark(
        &self,
        view: &ObjectView,
        points: &[(RowPoint, Projected)],
        i: usize,
        weight: f32,
        size: f32,
    ) -> MarkPoint {
        let ((point, at), [before, after]) =
            (points[i], [i.saturating_sub(1), (i + 1).min(points.len() - 1)].map(|j| points[j]));
        let (sideways, tilt) = lean(view, &point, at, [before.1, after.1]);
        let unturned = self.posed.scene_from_mesh.transform_vector3(point.across).length() / at.point_size;
        let [along, to_eye] = [after.0.position - before.0.position, view.way_to_eye(point.position)]
            .map(Vec3::normalize_or_zero);
        // Equation 5.5: a stroke that runs towards the eye lies flat, since its direction on screen is unsteady.
        let upright = self.style.upright * (1.0 - along.dot(to_eye).powi(2));
        MarkPoint {
            screen: at.screen,
            depth: lifted(at, tilt, 1.0, self.brush_reach * weight.max(size.min(1.0))),
            brightness: self.lighting.brightness(
                self.posed.scene_from_mesh.transform_point3(point.position),
                (self.scene_from_normal * point.normal).normalize_or_zero(),
            ),
            t: 0.0,
            offset: 0.0,
            weight: weight * (sideways / unturned).min(1.0).lerp(1.0, upright),
            is_last: i + 1 == points.len(),
            tilt,
        }
    }
}
