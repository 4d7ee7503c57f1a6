//! Hatching as evenly spaced streamlines, after Jobard and Lefer (1997). The strokes follow the
//! principal curvature, or keep a bearing to an axis.
//!
//! They are traced in passes, each at half the separation of the last, so that they thin out and
//! double as rows do. They end at the sides of their cell, as they do where they meet.

use glam::{Mat3, Vec2, Vec3};

use super::direction_field::DirectionField;
use super::layout::{HatchLayout, SAMPLE_STEP_PT, Tile, TileKey, faces_near};
use crate::base::random;
use crate::engine::marks::lod::MAX_HALVINGS;
use crate::engine::marks::sampling::{AreaSampler, FaceSample, SpacingGrid, tangent_frame};
use crate::engine::marks::stroke_set::{StrokeSet, StrokeVertex};
use crate::engine::mesh::{Face, Mesh};

/// In separations: a stroke starts at least this far from others, and stops when it comes this
/// near. Together they make the mean distance between strokes one separation.
const START_CLEARANCE: f32 = 0.8;
const STOP_CLEARANCE: f32 = 0.62;
/// How many starting points are tried for each square separation. Strokes that keep a bearing are
/// cheaper, and get more.
const CURVATURE_SEED_DENSITY: f32 = 0.5;
const BEARING_SEED_DENSITY: f32 = 3.0;
/// A stroke stops where the cosine of its turn in one step would fall to this.
const MIN_TURN_COSINE: f32 = 0.85;
const MAX_FACES_PER_STEP: usize = 64;
/// A stroke that is cut short with fewer vertices than this is dropped.
const MIN_VERTICES: usize = 4;

/// Lays the strokes of one tile. They follow `curvature`, or without it keep a bearing.
pub fn lay(
    mesh: &Mesh,
    layout: &HatchLayout,
    key: &TileKey,
    curvature: Option<&DirectionField>,
) -> Tile {
    let view_from_mesh = layout.view_from_mesh(key.cell.generation);
    let cell = layout.cell_bounds(key.cell);
    let tracer = StreamlineTracer {
        mesh,
        layout,
        view_from_mesh,
        turn_degrees: layout.turn_degrees(key.layer),
        cell,
        curvature,
        sampler: AreaSampler::within(mesh, view_from_mesh, &faces_near(mesh, cell), cell),
    };
    let seed_density = match curvature {
        Some(_) => CURVATURE_SEED_DENSITY,
        None => BEARING_SEED_DENSITY,
    };

    let mut tile = Tile::default();
    let strokes = &mut tile.strokes;
    for exponent in (-i32::from(key.doublings)..=MAX_HALVINGS as i32).rev() {
        let rank = 2_f32.powi(exponent);
        let separation = rank * layout.spacing;
        let clearance = START_CLEARANCE * separation;
        let mut grid = SpacingGrid::new(view_from_mesh, clearance, strokes.vertices.iter());
        let attempts = (seed_density * tracer.sampler.area() / separation.powi(2)).ceil() as u64;
        let pass_seed = random::mix(key.seed(), exponent as u64);
        for attempt in 0..attempts {
            tracer.try_stroke(random::mix(pass_seed, attempt), rank, &mut grid, strokes);
        }
    }
    strokes.finish();
    tile
}

/// Grows the streamlines of one tile on a mesh at rest.
struct StreamlineTracer<'a> {
    mesh: &'a Mesh,
    layout: &'a HatchLayout,
    view_from_mesh: Mat3,
    /// The angle from the first layer to this one.
    turn_degrees: f32,
    /// The corners of the tile's cell.
    cell: [Vec3; 2],
    sampler: AreaSampler<'a>,
    /// `None` for strokes that keep a bearing.
    curvature: Option<&'a DirectionField>,
}

/// A point on a streamline.
#[derive(Clone, Copy)]
struct StreamlinePoint {
    face: Face,
    /// Here `across` is of unit length.
    vertex: StrokeVertex,
    /// The direction of the first layer's strokes.
    principal: Vec3,
    /// The direction of this layer's strokes.
    tangent: Vec3,
}

impl StreamlineTracer<'_> {
    /// Grows a stroke both ways from a random point, if there is room for one.
    fn try_stroke(&self, seed: u64, rank: f32, grid: &mut SpacingGrid, strokes: &mut StrokeSet) {
        let layout = self.layout;
        let separation = rank * layout.spacing;
        let sample = self.sampler.sample(seed);
        if !grid.is_clear(&self.sampler.vertex(sample), START_CLEARANCE * separation) {
            return;
        }
        // Strokes that come in close up are shorter, to look the same there.
        let shrink = rank.min(1.0).sqrt();
        let length = layout.length * shrink * (0.6 + 0.8 * random::unit(seed, 3));
        let step = SAMPLE_STEP_PT.min(separation);
        let steps_each_way = (length / step / 2.0).ceil() as usize;

        let start = self.point_at(sample, Vec3::ONE);
        let [low, high] = self.cell;
        let is_clear = |vertex: &StrokeVertex| {
            vertex.position.clamp(low, high) == vertex.position
                && grid.is_clear(vertex, STOP_CLEARANCE * separation)
        };
        let mut line = self.walk(start, -step, steps_each_way, is_clear);
        line.reverse();
        line.push(start);
        line.extend(self.walk(start, step, steps_each_way, is_clear));
        if line.len() < MIN_VERTICES.min(steps_each_way + 1) {
            return;
        }
        for point in &line {
            grid.insert(&point.vertex);
        }

        // Strokes run on into their neighbours, so that their tapers leave no gap.
        let overlap_steps = (layout.overlap * shrink / step / 2.0).round() as usize;
        let before = self.walk(line[0], -step, overlap_steps, |_| true);
        let after = self.walk(line[line.len() - 1], step, overlap_steps, |_| true);

        let first = strokes.vertices.len();
        for point in before.into_iter().rev().chain(line).chain(after) {
            let mut vertex = point.vertex;
            let across_pt = (self.view_from_mesh * vertex.across).length();
            vertex.across = vertex.across * layout.spacing / across_pt;
            strokes.push_vertex(vertex, point.face);
        }
        strokes.finish_stroke(first, rank, step / shrink, seed);
    }

    /// The points after `start`, for up to `max_steps`. A negative `step_pt` walks backwards.
    fn walk(
        &self,
        start: StreamlinePoint,
        step_pt: f32,
        max_steps: usize,
        may_enter: impl Fn(&StrokeVertex) -> bool,
    ) -> Vec<StreamlinePoint> {
        let mut points = Vec::new();
        let mut last = start;
        while points.len() < max_steps
            && let Some(next) = self.advance(&last, step_pt)
            && may_enter(&next.vertex)
        {
            points.push(next);
            last = next;
        }
        points
    }

    /// Takes one step, from face to face. It is `None` at a crease, a border or a sharp turn.
    fn advance(&self, from: &StreamlinePoint, step_pt: f32) -> Option<StreamlinePoint> {
        let tangent_pt = (self.view_from_mesh * from.tangent).length();
        let goal = from.vertex.position + from.tangent * step_pt / tangent_pt;
        let mut face = from.face;
        let mut entry_edge = None;
        for _ in 0..MAX_FACES_PER_STEP {
            let weights = self.barycentric(face, goal);
            let exit_edge = face.edges()[(weights.min_position() + 1) % 3];
            // Over a ridge between two faces, each says that the goal lies in the other.
            if weights.min_element() >= 0.0 || entry_edge == Some(exit_edge) {
                let next = self.point_at(self.onto_face(face, goal, weights), from.principal);
                return (next.tangent.dot(from.tangent) > MIN_TURN_COSINE).then_some(next);
            }
            entry_edge = self.mesh.smooth_twin(exit_edge);
            face = entry_edge?.face();
        }
        None
    }

    /// A point of `face` that is near `position`, which has these barycentric weights.
    fn onto_face(&self, face: Face, position: Vec3, weights: Vec3) -> FaceSample {
        let [a, b, c] = self.mesh.topology.triangle(face);
        let clamped = weights.max(Vec3::ZERO) / weights.max(Vec3::ZERO).element_sum();
        let position = if weights.min_element() >= 0.0 {
            let normal = self.mesh.topology.normal(face).normalize_or_zero();
            position - (position - a).project_onto_normalized(normal)
        } else {
            Mat3::from_cols(a, b, c) * clamped
        };
        FaceSample { face, position }
    }

    /// The barycentric weights of `position`, projected into the plane of `face`.
    fn barycentric(&self, face: Face, position: Vec3) -> Vec3 {
        let (slopes, area) = self.mesh.barycentric_gradients(face);
        let gradients = Mat3::from_cols(slopes[0], slopes[1], slopes[2]).transpose();
        let first_corner = self.mesh.topology.triangle(face)[0];
        Vec3::X + gradients * (position - first_corner) / area
    }

    /// The directions at `sample`. The principal one has no sign of its own, and takes that of
    /// `reference`.
    fn point_at(&self, sample: FaceSample, reference: Vec3) -> StreamlinePoint {
        let mut vertex = self.sampler.vertex(sample);
        let face_normal = self.mesh.topology.normal(sample.face).normalize_or(Vec3::Z);
        let (u, v) = face_normal.any_orthonormal_pair();
        let normal = u.cross(v);
        let principal = match &self.curvature {
            Some(field) => {
                let fallback = self.row_direction(vertex.normal);
                field.direction(vertex.position, u, v, fallback)
            }
            None => {
                let bearing = self.bearing_direction(vertex.normal);
                bearing.reject_from_normalized(normal).normalize_or(u)
            }
        };
        let principal = principal * principal.dot(reference).signum();
        let turn = Vec2::from_angle(self.turn_degrees.to_radians());
        let tangent = turn.x * principal + turn.y * normal.cross(principal);
        vertex.across = normal.cross(tangent);
        StreamlinePoint {
            face: sample.face,
            vertex,
            principal,
            tangent,
        }
    }

    /// The direction at the layout's angle from east.
    fn bearing_direction(&self, normal: Vec3) -> Vec3 {
        let frame = tangent_frame(self.layout.north.unwrap_or(Vec3::Y), normal);
        frame * Vec2::from_angle(self.layout.angle_degrees.to_radians()).extend(0.0)
    }

    /// The direction in which the first layer's parallel rows would run.
    fn row_direction(&self, normal: Vec3) -> Vec3 {
        let angle = self.layout.angle_degrees;
        let across = Vec2::from_angle(angle.to_radians()).perp().extend(0.0);
        let gradient = self.view_from_mesh.transpose() * across;
        normal.cross(gradient).normalize_or_zero()
    }
}
