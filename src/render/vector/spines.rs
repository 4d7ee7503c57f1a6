//! The stretches of strokes that leave ink: without gaps between dashes, and without hidden hatching.

use glam::{FloatExt, Vec2, Vec4};

use super::Sight;
use crate::engine::drawing::{Drawing, Medium, StrokePoint};
use crate::engine::look::Name;

/// A mark is tested against the depth this many points apart.
const DEPTH_STEP: f32 = 1.0;
/// Dashes that repeat within this many points are drawn as their tone.
const SHORTEST_DASH: f32 = 1.5;

#[derive(Clone, Copy)]
pub struct Bead {
    pub position: Vec2,
    pub radius: f32,
    /// Not premultiplied.
    pub color: Vec4,
}

/// It has at least two beads.
pub struct Spine<'a> {
    pub medium: &'a Medium,
    pub beads: Vec<Bead>,
}

/// The brushes in the order in which they first draw.
pub fn by_brush<'a>(drawing: &'a Drawing, sight: &Sight) -> Vec<(Name, Vec<Spine<'a>>)> {
    let mut layers: Vec<(Name, Vec<Spine>)> = Vec::new();
    for stroke in drawing
        .strokes
        .split_inclusive(|point| !point.starts_segment())
    {
        let medium = drawing.medium(&stroke[0]);
        let spines = inked(stroke, medium, sight)
            .into_iter()
            .map(|beads| Spine { medium, beads });
        match layers.iter_mut().find(|(brush, _)| *brush == medium.brush) {
            Some((_, known)) => known.extend(spines),
            None => layers.push((medium.brush.clone(), spines.collect())),
        }
    }
    layers.retain(|(_, spines)| !spines.is_empty());
    layers
}

/// A segment of a stroke.
struct Segment<'a> {
    ends: [&'a StrokePoint; 2],
    /// In dashes: the phase at each end, and the part of a dash between the centres of its round ends.
    phases: [f32; 2],
    inked: Option<[f32; 2]>,
    /// In points.
    half_dash: f32,
    /// The share of the pigment that dashes leave, if they are too fine to be drawn.
    pigment: f32,
}

impl<'a> Segment<'a> {
    fn new(a: &'a StrokePoint, b: &'a StrokePoint, medium: &Medium) -> Self {
        let phases = [a.phase, a.phase + a.phase_step].map(|phase| phase * medium.dashes);
        let repeat = a.position.distance(b.position) / (phases[1] - phases[0]).abs();
        let inset = (a.radius.midpoint(b.radius) / repeat).min(0.49 * medium.dash);
        let inked =
            (medium.dash < 1.0 && repeat > SHORTEST_DASH).then_some([inset, medium.dash - inset]);
        Self {
            ends: [a, b],
            phases,
            inked,
            half_dash: inked.map_or(f32::MAX, |_| medium.dash * repeat / 2.0),
            pigment: inked.map_or(medium.dash, |_| 1.0),
        }
    }

    fn bead(&self, share: f32) -> Bead {
        let [a, b] = self.ends;
        let [from, to] = self
            .ends
            .map(|end| Vec4::from(end.color.map(f32::from)) / 255.0);
        Bead {
            position: a.position.lerp(b.position, share),
            radius: a.radius.lerp(b.radius, share),
            color: from.lerp(to, share) * Vec4::ONE.with_w(self.pigment),
        }
    }

    fn shows(&self, share: f32, sight: &Sight) -> bool {
        let [a, b] = self.ends;
        self.inked.is_none_or(|[from, to]| {
            (from..=to).contains(&self.phases[0].lerp(self.phases[1], share).rem_euclid(1.0))
        }) && a.depth.lerp(b.depth, share) <= sight.at(a.position.lerp(b.position, share)).0
    }

    /// A dash that is shorter than the stroke is wide is a bar across it.
    fn bar(&self, share: f32) -> Option<Vec<Bead>> {
        let (bead, across) = (
            self.bead(share),
            (self.ends[1].position - self.ends[0].position)
                .normalize_or_zero()
                .perp(),
        );
        let end = |side: f32| Bead {
            position: bead.position + side * (bead.radius - self.half_dash) * across,
            radius: self.half_dash,
            ..bead
        };
        (self.half_dash < bead.radius).then(|| vec![end(-1.0), end(1.0)])
    }

    /// The speck that a dash leaves in the round cap at an `end` of a stroke, which it only just misses.
    fn speck(&self, end: usize, sight: &Sight) -> Option<Vec<Bead>> {
        let ([a, b], point) = (self.ends, self.ends[end]);
        let shares = self.inked?.map(|edge| {
            ((edge - self.phases[end] + 0.5).rem_euclid(1.0) - 0.5)
                / (self.phases[1] - self.phases[0])
        });
        let to_dash = shares
            .into_iter()
            .min_by(|a, b| a.abs().total_cmp(&b.abs()))?
            * (b.position - a.position);
        let (cap, is_outside) = (
            self.bead(end as f32),
            to_dash.dot(point.position - a.position.midpoint(b.position)) > 0.0,
        );
        let bead = Bead {
            position: cap.position + to_dash / 2.0,
            radius: cap.radius - to_dash.length() / 2.0,
            ..cap
        };
        let is_left = point.tangent == Vec2::ZERO
            && is_outside
            && bead.radius > 0.0
            && cap.radius <= self.half_dash
            && point.depth <= sight.at(cap.position).0;
        (is_left && !self.shows(end as f32, sight)).then(|| {
            vec![
                bead,
                Bead {
                    position: bead.position + 0.01,
                    ..bead
                },
            ]
        })
    }

    /// The shares, from 0 to 1, at which its ink may start or stop.
    fn cuts(&self) -> Vec<f32> {
        let ([a, b], [from, to]) = (self.ends, self.phases);
        let steps = if a.depth == 0.0 {
            1.0
        } else {
            (a.position.distance(b.position) / DEPTH_STEP)
                .ceil()
                .clamp(1.0, 64.0)
        };
        let dashes = |inked: [f32; 2]| {
            (from.min(to).floor() as i32..=from.max(to).floor() as i32)
                .flat_map(move |dash| inked.map(|edge| dash as f32 + edge))
        };
        let edges = self
            .inked
            .into_iter()
            .flat_map(dashes)
            .map(|edge| (edge - from) / (to - from));
        let mut cuts: Vec<f32> = edges
            .filter(|&share| 0.0 < share && share < 1.0)
            .chain((0..=steps as usize).map(|step| step as f32 / steps))
            .collect();
        cuts.sort_by(f32::total_cmp);
        cuts
    }
}

fn inked(stroke: &[StrokePoint], medium: &Medium, sight: &Sight) -> Vec<Vec<Bead>> {
    let mut runs = vec![Vec::new()];
    for segment in stroke
        .windows(2)
        .map(|pair| Segment::new(&pair[0], &pair[1], medium))
    {
        for stretch in segment.cuts().windows(2) {
            let last = runs.len() - 1;
            let (middle, shows) = (
                stretch[0].midpoint(stretch[1]),
                segment.shows(stretch[0].midpoint(stretch[1]), sight),
            );
            if shows && let Some(bar) = segment.bar(middle) {
                // The stretch of so short a dash may be cut in two by a point of the stroke.
                if runs[last].is_empty() {
                    runs[last] = bar;
                }
            } else if shows {
                let start = runs[last].is_empty().then(|| segment.bead(stretch[0]));
                runs[last].extend(start.into_iter().chain([segment.bead(stretch[1])]));
            } else if !runs[last].is_empty() {
                runs.push(Vec::new());
            }
        }
    }
    runs.retain(|run| !run.is_empty());
    let ends = [stroke.first_chunk(), stroke.last_chunk()]
        .into_iter()
        .flatten()
        .enumerate();
    runs.extend(ends.filter_map(|(end, [a, b])| Segment::new(a, b, medium).speck(end, sight)));
    runs
}
