//! Finds the steps in vertex colours that run across faces, as on a painted sculpture.
//!
//! A step leads from one even colour to another within two or three edges. Its line is the isoline
//! halfway between the two.

use glam::{Vec2, Vec3};
use smallvec::SmallVec;

use super::contrast::{self, MIN_CONTRAST};
use super::{ColorEdgeLink, ColorEdgeSeat, ColorSegment, PaintedMesh};
use crate::engine::mesh::HalfEdge;
use crate::engine::scene::surface_color::untextured_color;

/// A change along an edge that is longer than this fraction of its part's radius is a gradient.
const MAX_EDGE_FRACTION: f32 = 0.4;
/// The most faces that are visited in each direction around a vertex.
const MAX_VALENCE: usize = 12;
/// The height of the line in its step. It is off the middle, where vertices often are.
const LEVEL: f32 = 0.49;
/// A step must exceed these multiples of the change beyond it, and of the grain on its two sides.
const GRADIENT_FACTOR: f32 = 2.0;
const GRAIN_FACTOR: f32 = 3.0;
/// The fraction of the way to the nearer vertex that smoothing may move a crossing.
const SLACK: f32 = 0.9;

/// The place where a step crosses an edge of the mesh.
struct StepCrossing {
    position: Vec3,
    slack: Vec3,
    contrast: f32,
}

pub fn find(painted: PaintedMesh) -> Vec<ColorSegment> {
    let topology = &painted.mesh.topology;
    let is_even = |[a, b, c]: [[u8; 4]; 3]| a == b && b == c;
    if painted.mesh.paint.iter().all(|paint| is_even(paint.colors)) {
        return Vec::new();
    }
    let color_at = |corner: HalfEdge| {
        let face = corner.face();
        let weights = Vec3::AXES[corner.index() % 3];
        contrast::perceptual(untextured_color(
            painted.paint(face),
            painted.patch(face),
            weights,
        ))
    };
    let field = CornerColors {
        painted,
        colors: topology.edges().map(color_at).collect(),
    };
    let mut segments = Vec::new();
    for face in topology.faces() {
        let edges = face.edges().into_iter();
        let mut crossings: SmallVec<[StepCrossing; 3]> =
            edges.filter_map(|edge| field.crossing(edge)).collect();
        // Where three colours meet, the two stronger steps are joined.
        crossings.sort_by(|a, b| b.contrast.total_cmp(&a.contrast));
        if let [a, b, ..] = &crossings[..] {
            segments.push(ColorSegment {
                link: ColorEdgeLink {
                    face,
                    seat: ColorEdgeSeat::Face,
                    contrast: b.contrast,
                },
                ends: [a.position, b.position],
                resolution: topology.mean_edge_length(face) / 2.0,
                slack: [a.slack, b.slack],
            });
        }
    }
    segments
}

/// The perceptual colour at each corner of a mesh, without its texture.
struct CornerColors<'a> {
    painted: PaintedMesh<'a>,
    colors: Vec<Vec3>,
}

impl CornerColors<'_> {
    fn at(&self, corner: HalfEdge) -> Vec3 {
        self.colors[corner.index()]
    }

    fn crossing(&self, edge: HalfEdge) -> Option<StepCrossing> {
        let mesh = self.painted.mesh;
        // Both faces at an edge take its ends in the same order, from dark to light.
        let mut ends = [edge, edge.next()];
        if self.at(ends[0]).to_array() > self.at(ends[1]).to_array() {
            ends.reverse();
        }
        let [low, high] = ends;
        let (axis, change) = (self.at(high) - self.at(low)).normalize_and_length();
        let [start, end] = ends.map(|corner| mesh.topology.start(corner));
        let max_length = MAX_EDGE_FRACTION * mesh.components.radius_at(edge.face());
        if change < MIN_CONTRAST || start.distance(end) > max_length {
            return None;
        }

        let sides = [self.climb(low, -axis), self.climb(high, axis)];
        let [below, above] =
            sides.map(|[_, near, far]| Vec2::new(self.at(near).dot(axis), self.at(far).dot(axis)));
        let [height, far_height] = (above - below).to_array();
        let fraction = (below.x + LEVEL * height - self.at(low).dot(axis)) / change;
        if !(0.0..1.0).contains(&fraction) {
            return None;
        }
        let least_grain =
            |side: [HalfEdge; 3]| Vec3::from(side.map(|it| self.grain(it))).min_element();
        let grain = least_grain(sides[0]) + least_grain(sides[1]);
        let contrast = height - GRADIENT_FACTOR * (far_height - height) - GRAIN_FACTOR * grain;
        (contrast >= MIN_CONTRAST).then(|| StepCrossing {
            position: start.lerp(end, fraction),
            slack: SLACK * fraction.min(1.0 - fraction) * (end - start),
            contrast,
        })
    }

    /// `corner`, and the two that the steepest way from it along a colour `axis` leads to.
    fn climb(&self, corner: HalfEdge, axis: Vec3) -> [HalfEdge; 3] {
        let step = |from: HalfEdge| {
            let height = |corner: &HalfEdge| self.at(*corner).dot(axis);
            let candidates = std::iter::once(from).chain(self.neighbours(from));
            let highest = candidates.max_by(|a, b| height(a).total_cmp(&height(b)));
            highest.unwrap_or(from)
        };
        let near = step(corner);
        [corner, near, step(near)]
    }

    /// The usual difference in colour between a vertex and its neighbours.
    fn grain(&self, corner: HalfEdge) -> f32 {
        let difference = |other: HalfEdge| self.at(other).distance(self.at(corner));
        let mut differences: Vec<f32> = self.neighbours(corner).map(difference).collect();
        contrast::quantile(&mut differences, 0.4)
    }

    /// The other two corners of each face around the vertex at `corner`.
    fn neighbours(&self, corner: HalfEdge) -> impl Iterator<Item = HalfEdge> {
        let topology = &self.painted.mesh.topology;
        let mut fan: SmallVec<[HalfEdge; 8]> =
            topology.edges_from(corner).take(MAX_VALENCE).collect();
        // A border ends the fan, so the rest of it lies the other way round.
        let mut edge = corner;
        while let Some(twin) = topology.twin(edge)
            && !fan.contains(&twin.next())
            && fan.len() < 2 * MAX_VALENCE
        {
            edge = twin.next();
            fan.push(edge);
        }
        fan.into_iter().flat_map(|it| [it.next(), it.next().next()])
    }
}
