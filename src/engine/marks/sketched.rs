//! Decides, each frame, which levels of a sketch show and how wide its strokes are (Kalnins §5.2).

use std::sync::Arc;

use glam::{FloatExt, Mat3, Vec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::MarkPoint;
use super::laid::{LaidLevel, PlacedSketch};
use super::mobile::{self, Placement};
use super::rows::{Anchor, RowPoint, Stroke};
use super::shading::{TONAL_RANGE, detail_weight, lean, lifted};
use crate::base::random;
use crate::engine::camera::{Eye, ObjectView, Projected};
use crate::engine::lighting::Lighting;
use crate::engine::look::SketchStyle;
use crate::engine::scene::PosedMesh;

/// A level after the first shows from this share of the size that it is meant for.
pub const SHOWING_SHARE: f32 = 0.7;
/// Past this many times its spacing, structured hatching has no more strokes to add.
const WIDEST_SPACING: f32 = 10.0;
/// Shaded marks are all gone at this brightness. Each fades over this share of the tones below it.
const HIGHLIGHT: f32 = 0.85;
const TONAL_FADE: f32 = 0.25;
const STROKES_PER_BATCH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Presence {
    /// Whether the object is large enough for the level.
    is_reached: bool,
    /// What the last transition that began leads to, and how much of the level there is by now.
    is_coming: bool,
    share: f32,
}

/// Of each level of one sketch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Presences(Vec<Presence>);

/// One sketch in one frame.
pub struct Showing<'a> {
    pub laid: &'a PlacedSketch,
    pub style: &'a SketchStyle,
    pub posed: &'a PosedMesh,
    pub eye: &'a Eye,
    /// As hatching has it.
    pub judge: &'a Eye,
    pub lighting: &'a Lighting,
    pub scene_from_normal: Mat3,
    /// The mesh's axis around which mobile sketches go.
    pub up: Vec3,
    /// How far the brush reaches from a stroke's spine, in points.
    pub brush_reach: f32,
    /// Whether the brush goes by the light.
    pub is_lit: bool,
}

impl Showing<'_> {
    /// The thesis's σ.
    fn size(&self, level: &LaidLevel) -> f32 {
        self.judge
            .apparent_radius(self.posed.centre(), self.posed.rest_radius())
            / level.radius
    }

    /// `step` seconds after `before`. A transition that has begun always finishes.
    pub fn presences(&self, before: &Presences, step: f32) -> Presences {
        let before = |index: usize| {
            before
                .0
                .get(index)
                .filter(|_| before.0.len() == self.laid.levels.len())
        };
        let is_reached = |(index, level): (usize, &Arc<LaidLevel>)| {
            let slack = before(index).map_or(0.0, |it| {
                if it.is_reached {
                    -self.style.hysteresis
                } else {
                    self.style.hysteresis
                }
            });
            self.size(level)
                > (1.0 + slack)
                    * if index == 0 {
                        self.style.smallest
                    } else {
                        SHOWING_SHARE
                    }
        };
        let reached: Vec<bool> = self
            .laid
            .levels
            .iter()
            .enumerate()
            .map(is_reached)
            .collect();
        let presence = |(index, &is_reached): (usize, &bool)| {
            let is_wanted =
                is_reached && !(self.style.replace && reached.get(index + 1) == Some(&true));
            let Some(old) = before(index) else {
                return Presence {
                    is_reached,
                    is_coming: is_wanted,
                    share: is_wanted.into(),
                };
            };
            let is_coming = if old.share == f32::from(old.is_coming) {
                is_wanted
            } else {
                old.is_coming
            };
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
        let copies = |(level, presence): (&Arc<LaidLevel>, &Presence)| {
            let weight = presence.share * self.style.weight;
            if !self.style.mobile {
                return self.level(level, weight, None);
            }
            let eye = self.judge.seeing(self.posed.scene_from_mesh).eye;
            let placements = mobile::placements(level, self.posed.mesh.rest(), self.up, eye);
            placements
                .iter()
                .flat_map(|placement| self.level(level, weight * placement.weight, Some(placement)))
                .collect()
        };
        levels.flat_map(copies).collect()
    }

    fn level(
        &self,
        level: &LaidLevel,
        weight: f32,
        placement: Option<&Placement>,
    ) -> Vec<Vec<MarkPoint>> {
        let (mesh, view, size) = (
            &self.posed.mesh,
            self.eye.seeing(self.posed.scene_from_mesh),
            self.size(level),
        );
        let judge = self.judge.seeing(self.posed.scene_from_mesh).eye;
        let eye = placement.map_or(judge, |placement| placement.as_seen_unmoved(judge));
        let spacing = level
            .structure
            .as_ref()
            .map(|it| size * it.spacing(eye) / it.spacing(level.eye));
        // Equation 5.1, with 1 − β for β.
        let following = 1.0.lerp(
            size,
            if size < 1.0 {
                self.style.shrink
            } else {
                self.style.grow
            },
        );
        // Those that stay take over the ink of those that go, up to the width that they were drawn with.
        let widening =
            (following / level.thinning.share(size, self.style.thin)).min(following.max(1.0));
        let pass = Pass {
            showing: self,
            number: self
                .laid
                .levels
                .iter()
                .position(|it| std::ptr::eq(&**it, level))
                .unwrap_or_default()
                .min(99) as u8,
            anchors: mesh.is_deformed().then(|| level.rows.anchors(mesh.rest())),
            is_two_sided: mesh.shows_inside(view.eye),
            spacing: spacing
                .filter(|spacing| spacing.is_finite())
                .map(|spacing| spacing.min(WIDEST_SPACING)),
            level,
            placement,
            view,
            size,
            weight,
            widening,
        };
        let batch = |(number, strokes): (usize, &[Stroke])| {
            let points = strokes[strokes.len() - 1].points.end - strokes[0].points.start;
            let (mut marks, mut scratch) = (Vec::with_capacity(points), Default::default());
            (number * STROKES_PER_BATCH..)
                .take(strokes.len())
                .for_each(|index| pass.stroke(index, &mut scratch, &mut marks));
            marks
        };
        level
            .rows
            .strokes
            .par_chunks(STROKES_PER_BATCH)
            .enumerate()
            .map(batch)
            .collect()
    }

    fn brightness(&self, point: &RowPoint) -> f32 {
        let normal = (self.scene_from_normal * point.normal).normalize_or_zero();
        self.lighting.brightness(
            self.posed.scene_from_mesh.transform_point3(point.position),
            normal,
        )
    }
}

/// One copy of one level in one frame.
struct Pass<'a> {
    showing: &'a Showing<'a>,
    level: &'a LaidLevel,
    /// Of the level.
    number: u8,
    placement: Option<&'a Placement>,
    anchors: Option<&'a [Anchor]>,
    view: ObjectView,
    is_two_sided: bool,
    size: f32,
    /// Of structured hatching, as a multiple of the drawn one.
    spacing: Option<f32>,
    weight: f32,
    /// Of the strokes that are not structured hatching.
    widening: f32,
}

impl Pass<'_> {
    /// Where a point of the level lies in this pose, unless it has left the surface.
    #[inline]
    fn point(&self, index: usize) -> Option<RowPoint> {
        let (mesh, at_rest) = (&self.showing.posed.mesh, self.level.rows.points[index]);
        match self.placement {
            Some(placement) => placement.moved(at_rest, mesh),
            None => Some(
                self.anchors
                    .map_or(at_rest, |anchors| anchors[index].on(mesh)),
            ),
        }
    }

    fn faces_eye(&self, point: &RowPoint) -> bool {
        self.is_two_sided || point.normal.dot(self.view.way_to_eye(point.position)) > 0.0
    }

    fn is_at_rest(&self) -> bool {
        self.placement.is_none() && self.anchors.is_none()
    }

    /// Copies that were spread close up where the surface turns away, as they do with distance.
    fn crowding(&self, index: usize) -> f32 {
        let points = &self.level.rows.strokes[index].points;
        let (middle, crowding) = (points.start.midpoint(points.end), |it: &RowPoint| {
            it.normal
                .dot(self.view.way_to_eye(it.position).normalize_or_zero())
                .abs()
                .sqrt()
        });
        match self.level.origins[index] {
            0 if self.is_at_rest() => crowding(&self.level.rows.points[middle]),
            0 => self.point(middle).as_ref().map_or(1.0, crowding),
            _ => 1.0,
        }
    }

    /// Multiplies the width of a whole stroke.
    fn stroke_weight(&self, index: usize) -> f32 {
        let (stroke, style) = (&self.level.rows.strokes[index], self.showing.style);
        let by_size = match self.spacing {
            Some(spacing) => detail_weight(spacing, stroke.rank),
            None => {
                self.widening
                    * self.level.thinning.presence(
                        index,
                        self.size * self.crowding(index),
                        style.thin,
                    )
            }
        };
        let middle = (style.shaded && by_size > 0.0)
            .then(|| self.point(stroke.points.start.midpoint(stroke.points.end)));
        let by_light = middle.flatten().map_or(1.0, |middle| {
            let darkness = (HIGHLIGHT - self.showing.brightness(&middle)) / TONAL_RANGE;
            ((darkness - (1.0 - TONAL_FADE) * random::unit(stroke.seed, 1)) / TONAL_FADE)
                .clamp(0.0, 1.0)
        });
        self.weight * by_size * by_light
    }

    fn stroke(
        &self,
        index: usize,
        (moved, seen): &mut (Vec<RowPoint>, Vec<Projected>),
        marks: &mut Vec<MarkPoint>,
    ) {
        if self.is_at_rest()
            && !self.is_two_sided
            && self.level.courses[index].faces_away(self.view.eye)
        {
            return;
        }
        let (range, weight) = (
            &self.level.rows.strokes[index].points,
            self.stroke_weight(index),
        );
        let mut first = range.start;
        // A place that has left the surface, or is behind the eye, breaks the stroke.
        while weight > 0.0 && first < range.end {
            // Most marks are at rest, and copying their points would take a quarter of the time.
            let points = if self.is_at_rest() {
                &self.level.rows.points[first..range.end]
            } else {
                moved.clear();
                moved.extend((first..range.end).map_while(|index| self.point(index)));
                &moved[..]
            };
            seen.clear();
            seen.extend(points.iter().map(|point| self.view.project(point.position)));
            let count = seen.iter().take_while(|at| at.depth > 0.0).count();
            if count > 1 && points[..count].iter().any(|point| self.faces_eye(point)) {
                self.piece(
                    (index, first),
                    (&points[..count], &seen[..count]),
                    weight,
                    marks,
                );
            }
            first += count + 1;
        }
    }

    /// An unbroken part of a stroke, from the level's point `first` on.
    fn piece(
        &self,
        (stroke, first): (usize, usize),
        piece @ (points, seen): Piece,
        weight: f32,
        marks: &mut Vec<MarkPoint>,
    ) {
        let (
            Showing {
                brush_reach,
                is_lit,
                ..
            },
            origin,
        ) = (self.showing, self.level.origins[stroke]);
        let level = self.number
            + self.spacing.map_or(0, |_| {
                self.level.rows.strokes[stroke]
                    .rank
                    .recip()
                    .log2()
                    .clamp(0.0, 8.0) as u8
            });
        let even = self.level.courses[stroke]
            .is_even
            .then(|| self.lie(piece, points.len() / 2));
        let touches = &self.level.touches[first..first + points.len()];
        marks.extend(
            touches
                .iter()
                .zip(seen)
                .enumerate()
                .map(|(i, (&[pressure, t], at))| {
                    let lie = even.unwrap_or_else(|| self.lie(piece, i));
                    let weight = weight * pressure * lie.width;
                    MarkPoint {
                        screen: at.screen,
                        depth: lifted(
                            *at,
                            lie.tilt,
                            1.0,
                            brush_reach * weight.max(self.size.min(1.0)),
                        ),
                        brightness: if *is_lit {
                            self.showing.brightness(&points[i])
                        } else {
                            0.0
                        },
                        is_last: i + 1 == points.len(),
                        tilt: lie.tilt,
                        offset: 0.0,
                        t,
                        weight,
                        origin,
                        level,
                    }
                }),
        );
    }

    fn lie(&self, (points, seen): Piece, i: usize) -> Lie {
        let (point, before, after) = (
            &points[i],
            i.saturating_sub(1),
            (i + 1).min(points.len() - 1),
        );
        let (sideways, tilt) = lean(&self.view, point, seen[i], [seen[before], seen[after]]);
        let unturned = self
            .showing
            .posed
            .scene_from_mesh
            .transform_vector3(point.across)
            .length()
            / seen[i].point_size;
        let (along, to_eye) = (
            points[after].position - points[before].position,
            self.view.way_to_eye(point.position),
        );
        // Equation 5.5: a stroke that runs towards the eye lies flat, since its direction on screen is unsteady.
        let end_on = along.dot(to_eye).powi(2)
            / (along.length_squared() * to_eye.length_squared()).max(f32::MIN_POSITIVE);
        Lie {
            tilt,
            width: (sideways / unturned)
                .min(1.0)
                .lerp(1.0, self.showing.style.upright * (1.0 - end_on)),
        }
    }
}

/// Points of a stroke, and where the eye sees them.
type Piece<'a> = (&'a [RowPoint], &'a [Projected]);

/// What the slant of the surface does to a stroke.
#[derive(Clone, Copy)]
struct Lie {
    tilt: f32,
    width: f32,
}
