//! Spreads a few drawn marks over a whole surface.
//!
//! Strokes that touch make a motif. Copies grow outwards from the drawn ones: by the steps between those if they are
//! regular, as bricks are, and otherwise in any direction. Random throws then fill what they could not reach.

use std::collections::VecDeque;
use std::f32::consts::TAU;

use glam::{Mat3, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

use super::polyline::Polyline;
use super::rows::RowPoint;
use super::scatter::{Crowd, Scatter, compass};
use crate::base::random;
use crate::engine::mesh::{DisjointSets, Mesh, Site};

/// Strokes within this many points of each other, as they were drawn, belong to one motif.
const TOUCHING: f32 = 4.0;
/// Only the first so many strokes serve as examples, each measured at up to so many places.
const MOST_EXAMPLES: usize = 128;
const MOST_PROBES: f32 = 48.0;
/// A copy keeps this share of the usual gap between the drawn motifs clear.
const ROOM: f32 = 0.7;
/// The steps to so many of each motif's nearest neighbours are used.
const NEIGHBOURS: usize = 2;
/// Spreading ends after so many throws fail in a row, or when the copies have so many points.
const MOST_FAILURES: usize = 300;
const MOST_POINTS: usize = 600_000;
/// A copy may bend with the surface until its normal has turned by the angle of this cosine.
const WIDEST_BEND: f32 = 0.4;

/// A place on the surface, with its east, north and normal.
#[derive(Clone, Copy)]
struct Spot {
    position: Vec3,
    axes: Mat3,
}

struct Motif {
    spot: Spot,
    /// East, north and the pressure.
    strokes: Vec<Vec<Vec3>>,
    radius: f32,
}

struct Spreader<'a> {
    mesh: &'a Mesh,
    up: Vec3,
    /// The length of a point on screen, as the marks were drawn.
    point: f32,
}

fn probes(line: &Polyline, step: f32) -> Vec<Vec3> {
    line.resampled((line.length() / step).ceil().clamp(1.0, MOST_PROBES) as usize)
        .iter()
        .map(|it| it.xyz())
        .collect()
}

fn distance(a: &[Vec3], b: &[Vec3]) -> f32 {
    a.iter()
        .flat_map(|a| b.iter().map(|b| a.distance_squared(*b)))
        .fold(f32::MAX, f32::min)
        .sqrt()
}

/// The copies. `radius` is the mesh's on screen as the marks were drawn, and they keep their angle to `up`.
pub fn spread(drawn: &[Polyline], mesh: &Mesh, up: Vec3, radius: f32) -> Vec<Polyline> {
    let spreader = Spreader {
        mesh,
        up,
        point: radius.recip(),
    };
    let (motifs, gap) = spreader.motifs(&drawn[..drawn.len().min(MOST_EXAMPLES)]);
    if motifs.is_empty() {
        return Vec::new();
    }
    let (room, steps, scatter) = (
        ROOM * gap,
        Steps::between(&motifs, gap),
        Scatter::new(mesh, Mat3::IDENTITY),
    );
    let probes_of = |lines: &[Polyline]| -> Vec<RowPoint> {
        let places = lines.iter().flat_map(|line| probes(line, room / 2.0));
        places
            .filter_map(|place| spreader.spot(place, gap))
            .map(Spot::as_point)
            .collect()
    };
    let mut crowd = Crowd::new(Mat3::IDENTITY, room, probes_of(drawn).iter());
    let around = |spot: Spot, seed: u64| {
        steps
            .from(seed)
            .map(move |step| spot.position + spot.axes * step.extend(0.0))
    };
    let mut front: VecDeque<Vec3> = motifs
        .iter()
        .zip(0..)
        .flat_map(|(motif, seed)| around(motif.spot, seed))
        .collect();
    let (mut copies, mut points, mut failures) = (Vec::new(), 0, 0);
    for seed in 0.. {
        failures += usize::from(front.is_empty());
        if failures > MOST_FAILURES || points > MOST_POINTS {
            break;
        }
        let place = front
            .pop_front()
            .unwrap_or_else(|| scatter.point(scatter.place(seed)).position);
        let motif = &motifs[random::mix(seed, 7) as usize % motifs.len()];
        let Some(spot) = spreader.spot(place, motif.radius + gap) else {
            continue;
        };
        // Most throws end here, before the costly way onto the surface.
        let first = spot.position + spot.axes * motif.strokes[0][0].with_z(0.0);
        let copy = crowd
            .has_room(
                &RowPoint {
                    position: first,
                    ..spot.as_point()
                },
                room,
            )
            .then(|| spreader.copy(motif, spot));
        let Some(copy) = copy.flatten() else { continue };
        let taken = probes_of(&copy);
        if !taken.is_empty() && taken.iter().all(|probe| crowd.has_room(probe, room)) {
            taken.iter().for_each(|probe| crowd.add(probe));
            front.extend(around(spot, seed));
            points += copy.iter().map(|line| line.points.len()).sum::<usize>();
            copies.extend(copy);
            failures = 0;
        }
    }
    copies
}

/// The ways from a motif to its neighbours.
enum Steps {
    /// The shortest come first, so that copies pack closely.
    Regular(Vec<Vec2>),
    /// In any direction, and from this length up.
    Random(f32),
}

impl Steps {
    const MOST: usize = 12;

    /// They are regular if half of them occur between another two motifs as well.
    fn between(motifs: &[Motif], gap: f32) -> Self {
        let mut steps: Vec<([usize; 2], Vec2)> = Vec::new();
        for (from, Motif { spot, .. }) in motifs.iter().enumerate() {
            let step = |to: usize| {
                (
                    [from.min(to), from.max(to)],
                    (spot.axes.transpose() * (motifs[to].spot.position - spot.position)).xy(),
                )
            };
            let mut own: Vec<_> = (0..motifs.len())
                .filter(|&to| to != from)
                .map(step)
                .collect();
            own.sort_by(|a, b| a.1.length().total_cmp(&b.1.length()));
            steps.extend(own.into_iter().take(NEIGHBOURS));
        }
        let is_like = |a: Vec2, b: Vec2| a.distance(b).min(a.distance(-b)) < 0.15 * a.length();
        let repeats = |(pair, step): &&([usize; 2], Vec2)| {
            steps
                .iter()
                .any(|(other, like)| other != pair && is_like(*step, *like))
        };
        if 2 * steps.iter().filter(repeats).count() < steps.len().max(1) {
            let shortest = steps.iter().map(|(_, step)| step.length()).reduce(f32::min);
            return Self::Random(shortest.unwrap_or(motifs[0].radius + gap));
        }
        let mut distinct: Vec<Vec2> = Vec::new();
        for &(_, step) in &steps {
            if distinct.len() < Self::MOST && distinct.iter().all(|known| !is_like(*known, step)) {
                distinct.extend([step, -step]);
            }
        }
        distinct.sort_by(|a, b| a.length().total_cmp(&b.length()));
        Self::Regular(distinct)
    }

    fn from(&self, seed: u64) -> impl Iterator<Item = Vec2> {
        (0..Self::MOST).filter_map(move |index| match self {
            Self::Regular(steps) => steps.get(index).copied(),
            Self::Random(least) => {
                let reach = least * (1.0 + 1.2 * index as f32 / Self::MOST as f32);
                Some(reach * Vec2::from_angle(TAU * random::unit(seed, index as u64)))
            }
        })
    }
}

impl Spot {
    fn as_point(self) -> RowPoint {
        RowPoint {
            position: self.position,
            normal: self.axes.z_axis,
            across: Vec3::ZERO,
        }
    }
}

impl Spreader<'_> {
    fn spot(&self, near: Vec3, reach: f32) -> Option<Spot> {
        let (face, position) = self.mesh.closest(near, reach)?;
        let normal = self
            .mesh
            .normal_at(self.mesh.locate(Site::Face(face), position))
            .try_normalize()?;
        Some(Spot {
            position,
            axes: compass(self.up, normal),
        })
    }

    /// Also returns the median gap from a motif to its nearest neighbour.
    fn motifs(&self, examples: &[Polyline]) -> (Vec<Motif>, f32) {
        let touching = TOUCHING * self.point;
        let probes: Vec<Vec<Vec3>> = examples.iter().map(|line| probes(line, touching)).collect();
        let pairs = (0..examples.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let pairs: Vec<(usize, usize, f32)> = pairs
            .map(|(a, b)| (a, b, distance(&probes[a], &probes[b])))
            .collect();
        let mut sets = DisjointSets::new(examples.len());
        pairs
            .iter()
            .filter(|pair| pair.2 < touching)
            .for_each(|&(a, b, _)| sets.merge(a, b));
        let roots: Vec<usize> = (0..examples.len()).map(|index| sets.root(index)).collect();
        let members = |root: usize| {
            examples
                .iter()
                .zip(&roots)
                .filter(move |(_, own)| **own == root)
                .map(|(line, _)| line)
        };
        let motifs: Vec<Motif> = (0..examples.len())
            .filter_map(|root| self.motif(&members(root).collect::<Vec<_>>()))
            .collect();
        let gap_of = |root: usize| {
            let leaving = pairs
                .iter()
                .filter(|(a, b, _)| (roots[*a] == root) != (roots[*b] == root));
            leaving.map(|pair| pair.2).reduce(f32::min)
        };
        let mut gaps: Vec<f32> = (0..examples.len()).filter_map(gap_of).collect();
        gaps.sort_by(f32::total_cmp);
        let gap = gaps
            .get(gaps.len() / 2)
            .copied()
            .or(motifs.first().map(|only| only.radius));
        (motifs, gap.unwrap_or_default().max(touching))
    }

    fn motif(&self, lines: &[&Polyline]) -> Option<Motif> {
        let places = || {
            lines
                .iter()
                .flat_map(|line| &line.points)
                .map(|point| point.xyz())
        };
        let spot = self.spot(
            places()
                .reduce(Vec3::min)?
                .midpoint(places().reduce(Vec3::max)?),
            2.0,
        )?;
        let flat =
            |point: &Vec4| (spot.axes.transpose() * (point.xyz() - spot.position)).with_z(point.w);
        let strokes: Vec<Vec<Vec3>> = lines
            .iter()
            .map(|line| line.points.iter().map(flat).collect())
            .collect();
        let radius = strokes
            .iter()
            .flatten()
            .map(|point| point.xy().length())
            .fold(0.0, f32::max);
        Some(Motif {
            spot,
            strokes,
            radius,
        })
    }

    /// It is `None` if any of it would hang over an edge, or bend too far.
    fn copy(&self, motif: &Motif, centre: Spot) -> Option<Vec<Polyline>> {
        let laid = |point: &Vec3| {
            let flat = centre.position + centre.axes * point.with_z(0.0);
            let Spot { position, axes } = self.spot(flat, motif.radius / 2.0 + self.point)?;
            let (drop, normal) = (flat - position, axes.z_axis);
            let is_over_surface =
                drop.reject_from_normalized(normal).length() < self.point + 0.4 * drop.length();
            (is_over_surface && normal.dot(centre.axes.z_axis) > WIDEST_BEND)
                .then(|| position.extend(point.z))
        };
        motif
            .strokes
            .iter()
            .map(|stroke| {
                stroke
                    .iter()
                    .map(laid)
                    .collect::<Option<_>>()
                    .map(Polyline::made_of)
            })
            .collect()
    }
}
