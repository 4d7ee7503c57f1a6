//! Finds the tiles that a view needs of one object, and how dense each must be.
//!
//! The surface is divided until each piece is smaller than a cell: the mesh into chunks of faces, a
//! chunk into smaller ones and then its triangles, and a triangle into halves. A piece is dropped as soon as it is out of
//! view, hidden, or at a distance where the generation does not show. Each piece is followed both
//! at rest, where the cells are, and in its pose, where the eye sees it.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{Affine3A, Mat3, Vec3, Vec4Swizzles};

use super::layout::{Handover, HatchLayout, SAMPLE_STEP_PT, TileCell, TileKey, generation_scale};
use super::occlusion::DepthPyramid;
use super::shading::{SpacingLimit, grazing_factor};
use super::{HatchCache, HatchJob, stipple};
use crate::engine::camera::{MIN_NEAR, ObjectView};
use crate::engine::look::Lay;
use crate::engine::marks::lod::{GROWTH_START, MAX_HALVINGS};
use crate::engine::mesh::{Face, Mesh};
use crate::engine::scene::{PosedMesh, max_scale_factor};

const FACES_PER_CHUNK: usize = 256;
/// A chunk that is too large is divided into this many.
const CHUNK_PARTS: usize = 8;
/// No generation is laid out for a larger radius on screen, in points. An `f32` could not place its
/// strokes.
const MAX_RADIUS_PT: f32 = (1 << 28) as f32;
/// A piece is small enough once it spans this fraction of a cell.
const PIECE_CELLS: f32 = 0.75;
/// Rows double at most this many times within a generation. Only a spacing that shrinks over time
/// needs more than two.
const MAX_DOUBLINGS: f32 = 4.0;
/// A face is flat if its corners' normals have at least this cosine with its own.
const FLAT_COSINE: f32 = 0.9999;

/// A run of faces. A mesh's faces are in a spatial order, so they lie close together.
pub struct FaceChunk {
    faces: Range<usize>,
    /// The corners of the bounding box at rest.
    bounds: [Vec3; 2],
    /// The areas of the faces' projections along X, Y and Z, from which the area under any scaling
    /// can be estimated.
    projected_areas: Vec3,
}

impl FaceChunk {
    pub fn all_of(rest: &Mesh) -> Vec<Self> {
        Self::covering(rest, 0..rest.topology.corners.len(), FACES_PER_CHUNK).collect()
    }

    /// Divides a range of faces into chunks of `size` faces.
    fn covering(rest: &Mesh, range: Range<usize>, size: usize) -> impl Iterator<Item = Self> {
        let end = range.end;
        range.step_by(size).map(move |first| {
            let faces = first..end.min(first + size);
            let triangles = faces
                .clone()
                .map(|face| rest.topology.triangle(Face(face as u32)));
            Self {
                bounds: bounds_of_faces(rest, faces.clone()),
                projected_areas: triangles.map(projected_areas).sum(),
                faces,
            }
        })
    }

    /// The corners of a box in the scene that holds the chunk in a pose.
    fn bounds_in_scene(&self, posed: &PosedMesh) -> [Vec3; 2] {
        let [low, high] = if posed.mesh.is_deformed() {
            bounds_of_faces(&posed.mesh, self.faces.clone())
        } else {
            self.bounds
        };
        let centre = posed.scene_from_mesh.transform_point3(low.midpoint(high));
        let half_size = Mat3::from(posed.scene_from_mesh.matrix3).abs() * (high - low) / 2.0;
        [centre - half_size, centre + half_size]
    }
}

fn projected_areas([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a).abs() / 2.0
}

fn bounds_of(points: impl IntoIterator<Item = Vec3>) -> [Vec3; 2] {
    let grow = |[low, high]: [Vec3; 2], point: Vec3| [low.min(point), high.max(point)];
    points.into_iter().fold([Vec3::MAX, Vec3::MIN], grow)
}

fn bounds_of_faces(mesh: &Mesh, faces: Range<usize>) -> [Vec3; 2] {
    bounds_of(faces.flat_map(|face| mesh.topology.triangle(Face(face as u32))))
}

/// What a view needs of one cell.
#[derive(Clone, Copy, Default)]
struct CellDemand {
    /// The greatest magnification in the cell.
    magnification: f32,
    /// The greatest magnification along the cell's strokes, which lead out of it.
    stroke_magnification: f32,
    /// The greatest [`grazing_factor`] along them.
    grazing: f32,
}

/// What a view needs of one object.
#[derive(Default)]
pub struct Demand {
    cells: BTreeMap<TileCell, CellDemand>,
    /// About how many stroke vertices it takes to hatch what may be seen.
    pub vertex_estimate: f32,
}

impl Demand {
    pub fn find(job: &HatchJob, cache: &HatchCache, occlusion: &DepthPyramid) -> Self {
        let mut demand = Self::default();
        let posed = job.posed;
        let view = job.eye.object_view(Affine3A::IDENTITY);
        if job.layer_count() == 0 || !view.may_see(posed.centre(), posed.radius()) {
            return demand;
        }
        let center_view = job.center_eye.object_view(Affine3A::IDENTITY);
        let depth = depth_of(&center_view, posed.centre());
        let depths = [depth - posed.radius(), depth + posed.radius()];

        let layout = cache.layout();
        let chunks = cache.chunks(posed.mesh.rest());
        let scene_per_point = job.scene_per_point();
        let chunk_bounds: Vec<[Vec3; 2]> = chunks
            .iter()
            .map(|chunk| chunk.bounds_in_scene(posed))
            .collect();
        let object_bounds = bounds_of(chunk_bounds.iter().flatten().copied());
        if chunks.is_empty() || occlusion.hides_box(object_bounds, job.ink_reach()) {
            return demand;
        }
        for generation in generations(job, layout, depths) {
            let point_extent = layout.point_extent(generation);
            let mut search = CellSearch {
                job,
                view: &view,
                center_view: &center_view,
                occlusion,
                object_bounds,
                object_depths: depths,
                generation,
                cell_size: layout.cell_size(generation),
                scene_per_point: scene_per_point / generation_scale(generation),
                points_per_area: point_extent / point_extent.element_product(),
                reach: layout.reach(),
                max_magnification: Handover::of(layout.lay).max_magnification(),
                demand: &mut demand,
            };
            // A mesh at rest lies within 1 of its origin.
            if search.cell_size.min_element() > 2.01 {
                search.add_whole_mesh(chunks);
                continue;
            }
            for (chunk, &bounds) in chunks.iter().zip(&chunk_bounds) {
                search.add_chunk(chunk, bounds);
            }
        }
        demand
    }

    /// The tiles that meet the demand, in order. `affordable` is the fraction of the wanted strokes
    /// that the budget allows.
    pub fn tile_keys(&self, job: &HatchJob, affordable: f32) -> Vec<TileKey> {
        let limit = SpacingLimit::new(job, affordable);
        let mut keys = Vec::new();
        for layer in 0..job.layer_count() {
            for (&cell, demand) in &self.cells {
                let spacing = limit.at(demand.stroke_magnification);
                let doublings = match job.hatching.lay {
                    Lay::Dots => stipple::doublings(job, spacing, demand.grazing),
                    Lay::Rows | Lay::Curvature => (spacing * demand.grazing / GROWTH_START)
                        .log2()
                        .clamp(-(MAX_HALVINGS as f32), MAX_DOUBLINGS),
                };
                // Only rows can be sampled anew and stay where they are.
                let fineness = match job.hatching.lay {
                    Lay::Rows => demand.magnification.log2().clamp(-1.0, 1.0),
                    Lay::Curvature | Lay::Dots => 0.0,
                };
                keys.push(TileKey {
                    layer,
                    cell,
                    doublings: doublings.ceil() as i8,
                    fineness: fineness.round() as i8,
                });
            }
        }
        keys
    }
}

/// The depth of a position in the scene. A wide view has one in every direction.
fn depth_of(view: &ObjectView, position: Vec3) -> f32 {
    let depth = view.project(position).depth;
    if view.bends_lines() {
        depth.abs()
    } else {
        depth
    }
}

/// The generations that can show on an object that lies between two depths.
fn generations(job: &HatchJob, layout: &HatchLayout, depths: [f32; 2]) -> Range<i32> {
    let eye = job.center_eye;
    let scene_per_point = job.scene_per_point();
    let min_depth = eye.near_depth().max(MIN_NEAR);
    let [largest, smallest] = depths.map(|it| scene_per_point / eye.point_size(it.max(min_depth)));
    let opening_radius = max_scale_factor(job.opening.view_from_mesh);
    let slack = Handover::of(layout.lay).max_magnification();
    let first = (smallest / slack).log(4.0).ceil();
    let last = (largest * slack)
        .min(MAX_RADIUS_PT / opening_radius)
        .log(4.0)
        .floor();
    if !(first + last).is_finite() {
        return 0..0;
    }
    first as i32..last as i32 + 1
}

/// Finds the cells of one generation.
struct CellSearch<'a> {
    job: &'a HatchJob<'a>,
    /// The two views are for positions in the scene.
    view: &'a ObjectView,
    center_view: &'a ObjectView,
    occlusion: &'a DepthPyramid,
    /// The corners of the whole object's box, in the scene.
    object_bounds: [Vec3; 2],
    /// The least and the greatest depth of the whole object.
    object_depths: [f32; 2],
    generation: i32,
    cell_size: Vec3,
    /// The length in the scene of one point of this generation.
    scene_per_point: f32,
    /// The square points in a unit of the mesh's area, as projected along each axis.
    points_per_area: Vec3,
    /// See [`HatchLayout::reach`].
    reach: f32,
    max_magnification: f32,
    demand: &'a mut Demand,
}

/// A piece of the surface on whose strokes the generation may show.
struct PieceInView {
    demand: CellDemand,
    /// Whether the piece itself may be seen, and not only the strokes that lead out of it.
    is_seen: bool,
    /// The magnification at the piece's centre.
    typical_magnification: f32,
}

impl CellSearch<'_> {
    fn add_whole_mesh(&mut self, chunks: &[FaceChunk]) {
        if let Some(piece) = self.look_at(self.object_bounds, None) {
            let areas = chunks.iter().map(|chunk| chunk.projected_areas).sum();
            self.add_piece([Vec3::ZERO; 2], areas, piece);
        }
    }

    fn add_chunk(&mut self, chunk: &FaceChunk, bounds_in_scene: [Vec3; 2]) {
        let scene_from_mesh = self.job.posed.scene_from_mesh;
        let Some(piece) = self.look_at(bounds_in_scene, None) else {
            return;
        };
        if self.is_small(chunk.bounds) {
            self.add_piece(chunk.bounds, chunk.projected_areas, piece);
            return;
        }
        let mesh = &self.job.posed.mesh;
        if chunk.faces.len() > CHUNK_PARTS {
            let size = chunk.faces.len().div_ceil(CHUNK_PARTS);
            for part in FaceChunk::covering(mesh.rest(), chunk.faces.clone(), size) {
                self.add_chunk(&part, part.bounds_in_scene(self.job.posed));
            }
            return;
        }
        for face in chunk.faces.clone().map(|face| Face(face as u32)) {
            let corners = mesh.topology.triangle(face);
            let in_scene = corners.map(|corner| scene_from_mesh.transform_point3(corner));
            let at_rest = mesh.rest().topology.triangle(face);
            // Only a large face is worth asking whether it is seen edge on.
            let is_large = !self.is_small(bounds_of(at_rest));
            let flat_normal = if is_large {
                self.flat_normal(face)
            } else {
                None
            };
            self.add_triangle(at_rest, in_scene, flat_normal);
        }
    }

    /// The unit normal in the scene of a face that is shaded flat.
    fn flat_normal(&self, face: Face) -> Option<Vec3> {
        let mesh = &self.job.posed.mesh;
        let normal = mesh.topology.normal(face).try_normalize()?;
        let agrees = |corner| mesh.smoothed_normal(corner).dot(normal) >= FLAT_COSINE;
        let is_flat = face.edges().into_iter().all(agrees);
        is_flat.then(|| (self.job.posed.scene_from_normal() * normal).normalize_or_zero())
    }

    fn add_triangle(&mut self, at_rest: [Vec3; 3], in_scene: [Vec3; 3], flat_normal: Option<Vec3>) {
        let plane = flat_normal.map(|normal| (in_scene[0], normal));
        let Some(piece) = self.look_at(bounds_of(in_scene), plane) else {
            return;
        };
        let edge_cells = |i: usize| ((at_rest[(i + 1) % 3] - at_rest[i]) / self.cell_size).length();
        let from = Vec3::from([0, 1, 2].map(edge_cells)).max_position();
        let to = (from + 1) % 3;
        let bounds = bounds_of(at_rest);
        let magnitude = at_rest[from].abs().max(at_rest[to].abs()) / self.cell_size;
        let can_be_halved = edge_cells(from) > 8.0 * f32::EPSILON * magnitude.max_element();
        if self.is_small(bounds) || !can_be_halved {
            self.add_piece(bounds, projected_areas(at_rest), piece);
            return;
        }
        // Each half has one end of the longest edge moved to that edge's middle.
        for moved in [from, to] {
            let half = |mut corners: [Vec3; 3]| {
                corners[moved] = corners[from].midpoint(corners[to]);
                corners
            };
            self.add_triangle(half(at_rest), half(in_scene), flat_normal);
        }
    }

    fn is_small(&self, [low, high]: [Vec3; 2]) -> bool {
        (high - low).cmple(PIECE_CELLS * self.cell_size).all()
    }

    /// How the view sees the piece within a box of the scene, or `None` if none of its strokes
    /// show. `plane` is a point and the normal of a flat piece.
    fn look_at(&self, [low, high]: [Vec3; 2], plane: Option<(Vec3, Vec3)>) -> Option<PieceInView> {
        let centre = low.midpoint(high);
        let radius = low.distance(high) / 2.0;
        let reach = self.reach * self.scene_per_point;
        let stroke_radius = radius + reach;
        if !self.view.may_see(centre, stroke_radius) {
            return None;
        }
        let depth = depth_of(self.center_view, centre);
        let [nearest, farthest] = self.object_depths;
        let magnification = |depth: f32| {
            let depth = depth.min(farthest).max(nearest).max(MIN_NEAR);
            self.scene_per_point / self.job.center_eye.point_size(depth)
        };
        let largest = magnification(depth - stroke_radius);
        let smallest = magnification(depth + stroke_radius);
        if largest * self.max_magnification < 1.0 || smallest > self.max_magnification {
            return None;
        }

        let [object_low, object_high] = self.object_bounds;
        let stroke_bounds = [
            (low - reach).max(object_low),
            (high + reach).min(object_high),
        ];
        if self
            .occlusion
            .hides_box(stroke_bounds, self.job.ink_reach())
        {
            return None;
        }

        // The cosine of the view is the eye's height over the plane, over its distance.
        let eye = self.center_view.eye;
        let grazing = plane.map_or(1.0, |(point, normal)| {
            let height = normal.dot(eye.xyz() - eye.w * point).abs();
            let distance = (eye.xyz() - eye.w * centre).length() - eye.w * stroke_radius;
            grazing_factor(height / distance.max(f32::MIN_POSITIVE))
        });
        Some(PieceInView {
            demand: CellDemand {
                magnification: magnification(depth - radius),
                stroke_magnification: largest.min(self.max_magnification),
                grazing,
            },
            is_seen: self.view.may_see(centre, radius)
                && !self.occlusion.hides_box([low, high], 0.0),
            typical_magnification: magnification(depth),
        })
    }

    /// Demands each cell that the box `bounds` of the mesh at rest reaches into.
    fn add_piece(&mut self, bounds: [Vec3; 2], projected_areas: Vec3, piece: PieceInView) {
        let [low, high] = bounds.map(|corner| (corner / self.cell_size + 0.5).floor().as_ivec3());
        for x in low.x..=high.x {
            for y in low.y..=high.y {
                for z in low.z..=high.z {
                    let cell = TileCell {
                        generation: self.generation,
                        index: [x, y, z],
                    };
                    self.demand
                        .cells
                        .entry(cell)
                        .or_default()
                        .include(piece.demand);
                }
            }
        }

        if !piece.is_seen {
            return;
        }
        // Weighting by the generation's share counts each place once, and lets it fade in.
        let job = self.job;
        let magnification = piece.typical_magnification.min(self.max_magnification);
        let share = Handover::of(job.hatching.lay).share(magnification);
        let area = (projected_areas * self.points_per_area).length() * magnification.powi(2);
        let vertices = area * piece.demand.grazing / (job.hatching.spacing * SAMPLE_STEP_PT);
        self.demand.vertex_estimate += share * vertices * job.darkest_tone().ceil();
    }
}

impl CellDemand {
    fn include(&mut self, other: Self) {
        self.magnification = self.magnification.max(other.magnification);
        self.stroke_magnification = self.stroke_magnification.max(other.stroke_magnification);
        self.grazing = self.grazing.max(other.grazing);
    }
}
