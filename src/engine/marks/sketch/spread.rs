//! Spreads a few drawn marks over a whole surface, by example.
//!
//! Strokes that touch make a motif. Copies grow outwards from the drawn motifs: by the offsets
//! between those if they are regular, as bricks are, and otherwise in any direction. Dart throwing
//! then fills what they could not reach. Lengths are in radii of the mesh.

use std::collections::VecDeque;
use std::f32::consts::TAU;

use glam::{Mat3, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

use super::polyline::Polyline;
use crate::base::random;
use crate::engine::marks::sampling::{AreaSampler, SpacingGrid, tangent_frame};
use crate::engine::marks::stroke_set::StrokeVertex;
use crate::engine::mesh::{DisjointSets, Mesh, MeshPrimitive};

/// Strokes this close to each other, as they were drawn, belong to one motif.
const TOUCHING_PT: f32 = 4.0;
/// Only this many strokes serve as examples.
const MAX_EXAMPLES: usize = 128;
/// A stroke is divided into at most this many steps to measure its distance from others.
const MAX_PROBE_STEPS: f32 = 48.0;
/// A copy keeps this fraction of the usual gap between the drawn motifs clear.
const CLEARANCE: f32 = 0.7;
/// The offsets to this many of each motif's nearest neighbours are used.
const NEIGHBOURS: usize = 2;
/// Spreading ends after this many darts fail in a row, or when the copies have this many points.
const MAX_FAILURES: usize = 300;
const MAX_POINTS: usize = 600_000;
/// A copy may bend with the surface until the cosine between its normals falls to this.
const MIN_BEND_COSINE: f32 = 0.4;

/// Returns copies of `drawn` that cover the mesh, and keep their angle to `up`. `radius_pt` is the
/// mesh's radius on screen as the marks were drawn.
pub fn spread_copies(drawn: &[Polyline], mesh: &Mesh, up: Vec3, radius_pt: f32) -> Vec<Polyline> {
    let spreader = Spreader {
        mesh,
        up,
        point_length: radius_pt.recip(),
    };
    let (motifs, gap) = spreader.find_motifs(&drawn[..drawn.len().min(MAX_EXAMPLES)]);
    if motifs.is_empty() {
        return Vec::new();
    }
    let clearance = CLEARANCE * gap;
    let offsets = MotifOffsets::between(&motifs, gap);
    let sampler = AreaSampler::new(mesh, Mat3::IDENTITY);
    let surface_probes = |lines: &[Polyline]| -> Vec<StrokeVertex> {
        lines
            .iter()
            .flat_map(|line| probes(line, clearance / 2.0))
            .filter_map(|position| spreader.frame_near(position, gap))
            .map(|frame| StrokeVertex::without_direction(frame.origin, frame.normal()))
            .collect()
    };
    let mut grid = SpacingGrid::new(Mat3::IDENTITY, clearance, surface_probes(drawn).iter());

    // The positions still to be tried, breadth first.
    let mut frontier = VecDeque::new();
    for (motif, seed) in motifs.iter().zip(0..) {
        frontier.extend(offsets.positions_around(motif.frame, seed));
    }
    let mut copies = Vec::new();
    let mut point_count = 0;
    let mut failures = 0;
    for seed in 0.. {
        // A dart counts as failed until its copy is accepted.
        if frontier.is_empty() {
            failures += 1;
        }
        if failures > MAX_FAILURES || point_count > MAX_POINTS {
            break;
        }
        let throw_dart = || sampler.vertex(sampler.sample(seed)).position;
        let position = frontier.pop_front().unwrap_or_else(throw_dart);
        let motif = &motifs[random::mix(seed, 7) as usize % motifs.len()];
        let Some(frame) = spreader.frame_near(position, motif.radius + gap) else {
            continue;
        };
        // Most attempts end at this test of one point, before the costly projection onto the
        // surface.
        let first_point = frame.to_mesh(motif.strokes[0][0].xy());
        if !grid.is_clear(
            &StrokeVertex::without_direction(first_point, frame.normal()),
            clearance,
        ) {
            continue;
        }
        let Some(copy) = spreader.project_motif(motif, frame) else {
            continue;
        };
        let taken = surface_probes(&copy);
        if taken.is_empty() || !taken.iter().all(|probe| grid.is_clear(probe, clearance)) {
            continue;
        }
        for probe in &taken {
            grid.insert(probe);
        }
        frontier.extend(offsets.positions_around(frame, seed));
        point_count += copy.iter().map(|line| line.points.len()).sum::<usize>();
        copies.extend(copy);
        failures = 0;
    }
    copies
}

/// Positions along `line`, about `step` apart.
fn probes(line: &Polyline, step: f32) -> Vec<Vec3> {
    let steps = (line.length() / step).ceil().clamp(1.0, MAX_PROBE_STEPS) as usize;
    line.resampled(steps).iter().map(|it| it.xyz()).collect()
}

fn closest_distance(a: &[Vec3], b: &[Vec3]) -> f32 {
    a.iter()
        .flat_map(|a| b.iter().map(|b| a.distance_squared(*b)))
        .fold(f32::MAX, f32::min)
        .sqrt()
}

/// A point on the surface, with its tangent frame.
#[derive(Clone, Copy)]
struct SurfaceFrame {
    origin: Vec3,
    /// East, north and the normal.
    axes: Mat3,
}

impl SurfaceFrame {
    fn normal(self) -> Vec3 {
        self.axes.z_axis
    }

    /// The position in the mesh's space of a point in the tangent plane.
    fn to_mesh(self, in_plane: Vec2) -> Vec3 {
        self.origin + self.axes * in_plane.extend(0.0)
    }

    /// A position in the mesh's space, projected into the tangent plane.
    fn to_plane(self, position: Vec3) -> Vec2 {
        (self.axes.transpose() * (position - self.origin)).xy()
    }
}

/// A group of strokes that touch, flattened into the tangent plane at its centre.
struct Motif {
    frame: SurfaceFrame,
    /// Each point is east, north and the pressure.
    strokes: Vec<Vec<Vec3>>,
    radius: f32,
}

/// The offsets from a motif at which copies are tried, in its tangent plane.
enum MotifOffsets {
    /// The shortest come first, so that copies pack closely.
    Regular(Vec<Vec2>),
    /// In any direction.
    Random { min_length: f32 },
}

/// The offset from a drawn motif to one of its neighbours.
struct NeighbourOffset {
    /// The indices of the two motifs, lowest first.
    pair: [usize; 2],
    offset: Vec2,
}

impl MotifOffsets {
    const MAX_COUNT: usize = 12;

    /// The offsets are regular if half of them occur between another two motifs as well.
    fn between(motifs: &[Motif], gap: f32) -> Self {
        let neighbours = neighbour_offsets(motifs);
        let repeats = |it: &&NeighbourOffset| {
            let mut others = neighbours.iter().filter(|other| other.pair != it.pair);
            others.any(|other| are_similar(it.offset, other.offset))
        };
        if 2 * neighbours.iter().filter(repeats).count() < neighbours.len().max(1) {
            let lengths = neighbours.iter().map(|it| it.offset.length());
            let min_length = lengths.reduce(f32::min).unwrap_or(motifs[0].radius + gap);
            return Self::Random { min_length };
        }
        let mut distinct: Vec<Vec2> = Vec::new();
        for &NeighbourOffset { offset, .. } in &neighbours {
            let is_known = distinct.iter().any(|&known| are_similar(known, offset));
            if distinct.len() < Self::MAX_COUNT && !is_known {
                distinct.extend([offset, -offset]);
            }
        }
        distinct.sort_by(|a, b| a.length().total_cmp(&b.length()));
        Self::Regular(distinct)
    }

    /// The positions at which to try the neighbours of a motif at `frame`.
    fn positions_around(&self, frame: SurfaceFrame, seed: u64) -> impl Iterator<Item = Vec3> {
        let offset = move |index: usize| match self {
            Self::Regular(offsets) => offsets.get(index).copied(),
            Self::Random { min_length } => {
                let length = min_length * (1.0 + 1.2 * index as f32 / Self::MAX_COUNT as f32);
                Some(length * Vec2::from_angle(TAU * random::unit(seed, index as u64)))
            }
        };
        let offsets = (0..Self::MAX_COUNT).filter_map(offset);
        offsets.map(move |offset| frame.to_mesh(offset))
    }
}

/// The offsets from each motif to its nearest neighbours.
fn neighbour_offsets(motifs: &[Motif]) -> Vec<NeighbourOffset> {
    let mut nearest = Vec::new();
    for (from, motif) in motifs.iter().enumerate() {
        let mut all: Vec<NeighbourOffset> = (0..motifs.len())
            .filter(|&to| to != from)
            .map(|to| NeighbourOffset {
                pair: [from.min(to), from.max(to)],
                offset: motif.frame.to_plane(motifs[to].frame.origin),
            })
            .collect();
        all.sort_by(|a, b| a.offset.length().total_cmp(&b.offset.length()));
        nearest.extend(all.into_iter().take(NEIGHBOURS));
    }
    nearest
}

/// Whether two offsets are nearly equal or nearly opposite.
fn are_similar(a: Vec2, b: Vec2) -> bool {
    const TOLERANCE: f32 = 0.15;
    a.distance(b).min(a.distance(-b)) < TOLERANCE * a.length()
}

/// Lifts motifs off a mesh, and puts copies of them back on it.
struct Spreader<'a> {
    mesh: &'a Mesh,
    up: Vec3,
    /// The length of a point on screen, as the marks were drawn.
    point_length: f32,
}

impl Spreader<'_> {
    /// The frame at the closest point of the surface, if that is within `max_distance`.
    fn frame_near(&self, position: Vec3, max_distance: f32) -> Option<SurfaceFrame> {
        let (face, origin) = self.mesh.closest_point(position, max_distance)?;
        let on_face = self.mesh.locate(MeshPrimitive::Face(face), origin);
        let normal = self.mesh.normal_at(on_face).try_normalize()?;
        Some(SurfaceFrame {
            origin,
            axes: tangent_frame(self.up, normal),
        })
    }

    /// Groups `examples` into motifs. Also returns the median gap from a motif to its nearest
    /// neighbour.
    fn find_motifs(&self, examples: &[Polyline]) -> (Vec<Motif>, f32) {
        let touching = TOUCHING_PT * self.point_length;
        let count = examples.len();
        let probes: Vec<Vec<Vec3>> = examples.iter().map(|line| probes(line, touching)).collect();
        let mut distances = Vec::new();
        let mut groups = DisjointSets::new(count);
        for a in 0..count {
            for b in 0..a {
                let distance = closest_distance(&probes[a], &probes[b]);
                distances.push((a, b, distance));
                if distance < touching {
                    groups.merge(a, b);
                }
            }
        }
        let group_of: Vec<usize> = (0..count).map(|index| groups.root(index)).collect();

        let mut motifs = Vec::new();
        let mut gaps = Vec::new();
        for group in 0..count {
            let is_member = |index: usize| group_of[index] == group;
            let members = (0..count).filter(|&index| is_member(index));
            let lines: Vec<&Polyline> = members.map(|index| &examples[index]).collect();
            motifs.extend(self.flatten(&lines));
            let to_other_groups = distances
                .iter()
                .filter(|&&(a, b, _)| is_member(a) != is_member(b))
                .map(|&(_, _, distance)| distance);
            gaps.extend(to_other_groups.reduce(f32::min));
        }
        gaps.sort_by(f32::total_cmp);
        let gap = match gaps.get(gaps.len() / 2) {
            Some(&median) => median,
            None => motifs.first().map_or(0.0, |only| only.radius),
        };
        (motifs, gap.max(touching))
    }

    /// Makes a motif of `lines`. It is `None` if there are none.
    fn flatten(&self, lines: &[&Polyline]) -> Option<Motif> {
        const MESH_DIAMETER: f32 = 2.0;
        let points = lines.iter().flat_map(|line| &line.points);
        let positions = points.map(|point| point.xyz());
        let min = positions.clone().reduce(Vec3::min)?;
        let max = positions.reduce(Vec3::max)?;
        let frame = self.frame_near(min.midpoint(max), MESH_DIAMETER)?;
        let flatten = |point: &Vec4| frame.to_plane(point.xyz()).extend(point.w);
        let strokes: Vec<Vec<Vec3>> = lines
            .iter()
            .map(|line| line.points.iter().map(flatten).collect())
            .collect();
        let distances = strokes.iter().flatten().map(|point| point.xy().length());
        Some(Motif {
            frame,
            radius: distances.fold(0.0, f32::max),
            strokes,
        })
    }

    /// A copy of `motif` on the surface at `center`. It is `None` if any of it would hang over an
    /// edge, or bend too far.
    fn project_motif(&self, motif: &Motif, center: SurfaceFrame) -> Option<Vec<Polyline>> {
        /// A point that moves sideways by this fraction of its way to the surface was past an edge.
        const MAX_SIDEWAYS: f32 = 0.4;
        let project = |point: &Vec3| {
            let in_plane = center.to_mesh(point.xy());
            let closest = self.frame_near(in_plane, motif.radius / 2.0 + self.point_length)?;
            let drop = in_plane - closest.origin;
            let sideways = drop.reject_from_normalized(closest.normal()).length();
            let is_over_surface = sideways < self.point_length + MAX_SIDEWAYS * drop.length();
            let bends_gently = closest.normal().dot(center.normal()) > MIN_BEND_COSINE;
            let pressure = point.z;
            (is_over_surface && bends_gently).then(|| closest.origin.extend(pressure))
        };
        let mut copy = Vec::new();
        for stroke in &motif.strokes {
            let points = stroke.iter().map(project).collect::<Option<_>>()?;
            copy.push(Polyline::generated(points));
        }
        Some(copy)
    }
}
