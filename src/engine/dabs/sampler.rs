//! Finds the dabs on one triangle, for one eye.

use glam::{Affine3A, DVec3, FloatExt, Mat3, Vec3, Vec4, dvec2, dvec3};

use super::lattice::{LOWEST_SPACING, Lattice, LatticePoint};
use crate::base::random;
use crate::engine::camera::{Eye, ObjectView};
use crate::engine::drawing::media::{Dab, DabKind};

/// Dabs fade out as the cosine between their surface and the line of sight falls from this to 0.
const GRAZING_COSINE: f32 = 0.08;
/// A triangle is split while its radius is over this fraction of its distance, or this many points.
const MAX_RELATIVE_RADIUS: f32 = 0.2;
const MAX_SCREEN_RADIUS: f32 = 400.0;
const MAX_SPLITS: u32 = 48;
/// A dab whose centre is more spacings than this outside the picture cannot reach into it.
const REACH: f32 = 2.5;
/// The distance that an orthographic eye is given from the scene's centre. `guide_encoding.wgsl` has the same number.
const ORTHOGRAPHIC_DISTANCE: f32 = 16.0;

/// The dabs of one kind.
pub struct DabLayer {
    pub kind: DabKind,
    /// In points.
    pub spacing: f32,
}

/// The layers of one style that share a lattice.
pub struct DabLayers {
    pub lattice: Lattice,
    pub style_index: usize,
    pub layers: Vec<DabLayer>,
}

/// The corners of a triangle, as they are now and as they are on the mesh at rest.
#[derive(Clone, Copy)]
pub struct PaintedTriangle {
    pub scene: [Vec3; 3],
    pub rest: [DVec3; 3],
}

impl PaintedTriangle {
    /// The corner at which the longest edge starts.
    fn longest_edge(&self) -> usize {
        let length = |&index: &usize| self.rest[index].distance_squared(self.rest[(index + 1) % 3]);
        (0..3)
            .max_by(|a, b| length(a).total_cmp(&length(b)))
            .unwrap_or(0)
    }

    fn halves(self) -> [Self; 2] {
        let from = self.longest_edge();
        let to = (from + 1) % 3;
        [from, to].map(|replaced| {
            let mut half = self;
            half.scene[replaced] = self.scene[from].midpoint(self.scene[to]);
            half.rest[replaced] = self.rest[from].midpoint(self.rest[to]);
            half
        })
    }
}

/// What all the parts of one face share.
struct PaintedFace<'a> {
    layers: &'a DabLayers,
    /// The whole face.
    triangle: PaintedTriangle,
    /// In the scene, and on the mesh at rest.
    normal: Vec3,
    rest_normal: DVec3,
    /// The length at rest of a unit in the scene.
    rest_per_scene: f32,
}

/// Collects dabs.
pub struct DabSampler<'a> {
    eye: &'a Eye,
    view: ObjectView,
    centre_of_projection: Vec4,
    seed: u64,
    /// Whether strokes run along slender triangles, as they should on a pole or a plank.
    pub follows_edges: bool,
    /// 1 or −1 if only the faces that are wound one way can be seen, and otherwise 0.
    pub front_sign: f32,
    pub dabs: Vec<Dab>,
}

impl<'a> DabSampler<'a> {
    pub fn new(eye: &'a Eye, seed: u64) -> Self {
        Self {
            eye,
            view: eye.object_view(Affine3A::IDENTITY),
            centre_of_projection: eye.centre_of_projection(),
            seed,
            follows_edges: false,
            front_sign: 0.0,
            dabs: Vec::new(),
        }
    }

    /// The direction from a position to the eye, and its distance.
    fn to_eye(&self, position: Vec3) -> (Vec3, f32) {
        let eye = self.centre_of_projection;
        if self.eye.is_orthographic() {
            (
                eye.truncate(),
                ORTHOGRAPHIC_DISTANCE - eye.truncate().dot(position),
            )
        } else {
            (eye.truncate() - position).normalize_and_length()
        }
    }

    pub fn add_triangle(&mut self, triangle: PaintedTriangle, layers: &DabLayers) {
        let [a, b, c] = triangle.scene;
        let area_vector = (b - a).cross(c - a);
        let eye = self.centre_of_projection;
        if self.front_sign * area_vector.dot(eye.truncate() - eye.w * a) < 0.0 {
            return;
        }
        let (normal, area) = area_vector.normalize_and_length();
        let [a, b, c] = triangle.rest;
        let (rest_normal, rest_area) = (b - a).cross(c - a).normalize_and_length();
        let rest_per_scene = (rest_area as f32 / area).sqrt();
        if rest_per_scene.is_normal() {
            self.add_part(
                triangle,
                &PaintedFace {
                    layers,
                    triangle,
                    normal,
                    rest_normal,
                    rest_per_scene,
                },
                0,
            );
        }
    }

    /// Splits a part of a face until one range of spacings serves all of it.
    fn add_part(&mut self, part: PaintedTriangle, face: &PaintedFace, splits: u32) {
        let centre = part.scene.iter().sum::<Vec3>() / 3.0;
        let radius = part
            .scene
            .map(|corner| corner.distance_squared(centre))
            .into_iter()
            .fold(0.0, f32::max)
            .sqrt();
        let (to_eye, distance) = self.to_eye(centre);
        let point_size = self.eye.point_size(distance);
        let spacings = face.layers.layers.iter().map(|layer| layer.spacing);
        let widest = spacings.clone().fold(0.0, f32::max);
        if !self.view.may_see(
            centre,
            radius + REACH * widest * self.eye.point_size(distance + radius),
        ) {
            return;
        }
        let relative_radius = if self.eye.is_orthographic() {
            0.0
        } else {
            radius / distance
        };
        if relative_radius > MAX_RELATIVE_RADIUS || radius > MAX_SCREEN_RADIUS * point_size {
            if splits < MAX_SPLITS {
                for half in part.halves() {
                    self.add_part(half, face, splits + 1);
                }
            }
            return;
        }

        let finest = spacings.fold(f32::MAX, f32::min);
        let facing = face.normal.dot(to_eye).abs();
        let components = face.rest_normal.abs().as_vec3();
        for axis in 0..3 {
            let presence = match face.layers.lattice {
                // The largest of the three components is at least 0.577.
                Lattice::Scattered => components[axis].smoothstep(0.45, 0.58),
                Lattice::Regular => f32::from(axis == components.max_position()),
            };
            if presence == 0.0 {
                continue;
            }
            // On a plane, the length of a point goes with the distance to the power of 1.5 at most.
            let spread = 1.0 + 2.0 * relative_radius;
            let scale = face.lattice_per_point(axis, point_size, facing);
            let spacings = f64::from(finest * scale / spread)..f64::from(widest * scale * spread);
            let corners = part
                .rest
                .map(|corner| dvec2(corner[(axis + 1) % 3], corner[(axis + 2) % 3]));
            let seed = random::mix(self.seed, axis as u64);
            face.layers
                .lattice
                .each_point(corners, spacings, seed, |point| {
                    let position = Mat3::from_cols(part.scene[0], part.scene[1], part.scene[2])
                        * point.weights;
                    self.add_point(position, &point, face, axis, presence);
                });
        }
    }

    /// Adds a dab for each layer that needs a point. `presence` is how much the lattice of this `axis` counts.
    fn add_point(
        &mut self,
        position: Vec3,
        point: &LatticePoint,
        face: &PaintedFace,
        axis: usize,
        presence: f32,
    ) {
        let (to_eye, distance) = self.to_eye(position);
        let facing = face.normal.dot(to_eye).abs();
        let point_size = self.eye.point_size(distance);
        let rank_in_points = point.rank as f32 / face.lattice_per_point(axis, point_size, facing);
        let mut on_screen = None;
        for layer in &face.layers.layers {
            let rank = rank_in_points / layer.spacing;
            let weight = match face.layers.lattice {
                Lattice::Scattered => {
                    let fade = rank.smoothstep(1.0, 1.35)
                        * (1.0 - (rank * LOWEST_SPACING as f32).smoothstep(0.6, 1.0));
                    fade * presence * facing.smoothstep(0.0, GRAZING_COSINE)
                }
                Lattice::Regular => f32::from(rank > 1.0),
            };
            if weight == 0.0 {
                continue;
            }
            let (projected, direction) = *on_screen.get_or_insert_with(|| {
                let projected = self.view.project(position);
                let ahead = position + 4.0 * point_size * face.stroke_direction(self.follows_edges);
                (
                    projected,
                    (self.view.project(ahead).screen - projected.screen)
                        .normalize_or(glam::Vec2::X),
                )
            });
            let outside = (-projected.screen)
                .max(projected.screen - self.eye.extent)
                .max_element();
            if projected.depth > 0.0 && outside < REACH * layer.spacing {
                self.dabs.push(Dab {
                    position: projected.screen,
                    direction,
                    distance,
                    slope: point_size / facing.max(GRAZING_COSINE),
                    spacing: layer.spacing,
                    weight,
                    seed: random::mix(point.seed, layer.kind as u64) as u32,
                    style_index: face.layers.style_index as u32,
                    kind: layer.kind as u32,
                    rank,
                });
            }
        }
    }
}

impl PaintedFace<'_> {
    /// The side of the square, in the plane across `axis` at rest, that covers as much as a square point does.
    fn lattice_per_point(&self, axis: usize, point_size: f32, facing: f32) -> f32 {
        let foreshortening = self.rest_normal[axis].abs() as f32 / facing.max(GRAZING_COSINE);
        point_size * self.rest_per_scene * foreshortening.sqrt()
    }

    /// The direction in the scene that strokes take: along a slender face, and otherwise around the form.
    fn stroke_direction(&self, follows_edges: bool) -> Vec3 {
        /// Strokes circle this axis. It leans, so that level surfaces have a direction too.
        const UP: DVec3 = dvec3(0.22, 1.0, 0.4);
        /// A face is slender if it is this many times as long as it is wide.
        const SLENDERNESS: f64 = 4.0;
        let PaintedTriangle { scene, rest } = self.triangle;
        let from = self.triangle.longest_edge();
        let [to, apex] = [(from + 1) % 3, (from + 2) % 3];
        let edges = [rest[to] - rest[from], rest[apex] - rest[from]];
        let area = edges[0].cross(edges[1]).dot(self.rest_normal);
        if follows_edges && edges[0].length_squared() > SLENDERNESS * area.abs() {
            return (scene[to] - scene[from]).normalize_or_zero();
        }
        // The direction at rest is written as a sum of the two edges, which the deformation then carries along.
        let direction = self.rest_normal.cross(UP);
        let first = direction.cross(edges[1]).dot(self.rest_normal) / area;
        let second = edges[0].cross(direction).dot(self.rest_normal) / area;
        (first as f32 * (scene[to] - scene[from]) + second as f32 * (scene[apex] - scene[from]))
            .normalize_or_zero()
    }
}
