//! Finds the tiles that a view needs of one object, and how dense each must be.
//!
//! The surface is divided until each piece is smaller than a cell: the mesh into runs of faces, a
//! run into shorter ones and then its triangles, and a triangle into halves. A piece is dropped as
//! soon as it is out of view, hidden, or at a distance where the generation does not show. Each
//! piece is followed both at rest, where the cells are, and in its pose, where the eye sees it.

use std::ops::Range;

use foldhash::HashMap;
use glam::{Affine3A, Mat3, Vec3, Vec4Swizzles};

use super::layout::{Handover, SAMPLE_STEP_PT, TileCell, TileKey, generation_scale};
use super::shading::{SpacingLimit, grazing_factor};
use super::{HatchCache, HatchJob, stipple};
use crate::engine::camera::{Eye, MIN_NEAR, ObjectView};
use crate::engine::look::Lay;
use crate::engine::marks::lod::{GROWTH_START, MAX_HALVINGS};
use crate::engine::mesh::{Face, Mesh, SmoothRegions};
use crate::engine::scene::{PosedMesh, max_scale_factor};

const FACES_PER_RUN: usize = 256;
/// A run that is too large is divided into this many.
const RUN_PARTS: usize = 8;
/// No generation is laid out for a larger radius on screen, in points. An `f32` could not place its
/// strokes.
const MAX_RADIUS_PT: f32 = (1 << 28) as f32;
/// A piece is small enough once it spans this fraction of a cell.
const PIECE_CELLS: f32 = 0.75;
/// The same for rows on a mesh that does not deform. A cell that is demanded in vain then costs
/// little, since each of its regions is looked at again before anything is laid.
const ROW_PIECE_CELLS: f32 = 1.5;
/// Rows double at most this many times within a generation. Only a spacing that shrinks over time
/// needs more than two.
const MAX_DOUBLINGS: i8 = 4;

/// A run of faces. A mesh's faces are in a spatial order, so they lie close together.
pub struct FaceRun {
    faces: Range<usize>,
    /// The corners of the bounding box at rest.
    bounds: [Vec3; 2],
    /// The areas of the faces' projections along X, Y and Z, from which the area under any scaling
    /// can be estimated.
    projected_areas: Vec3,
}

impl FaceRun {
    pub fn all_of(rest: &Mesh) -> Vec<Self> {
        Self::covering(rest, 0..rest.topology.corners.len(), FACES_PER_RUN).collect()
    }

    /// Divides a range of faces into runs of `size` faces.
    fn covering(rest: &Mesh, range: Range<usize>, size: usize) -> impl Iterator<Item = Self> {
        let end = range.end;
        range.step_by(size).map(move |first| {
            let faces = first..end.min(first + size);
            let triangles = faces
                .clone()
                .map(|face| rest.topology.triangle(Face(face as u32)));
            Self {
                bounds: rest.topology.bounds_of_faces(faces.clone()),
                projected_areas: triangles.map(projected_areas).sum(),
                faces,
            }
        })
    }

    /// The corners of a box in the scene that holds the run in a pose.
    fn bounds_in_scene(&self, posed: &PosedMesh) -> [Vec3; 2] {
        if posed.mesh.is_deformed() {
            box_in_scene(
                posed,
                posed.mesh.topology.bounds_of_faces(self.faces.clone()),
            )
        } else {
            box_in_scene(posed, self.bounds)
        }
    }
}

/// The corners of a box in the scene that holds a box in the mesh.
#[inline]
pub fn box_in_scene(posed: &PosedMesh, [low, high]: [Vec3; 2]) -> [Vec3; 2] {
    let centre = posed.scene_from_mesh.transform_point3(low.midpoint(high));
    let half_size = Mat3::from(posed.scene_from_mesh.matrix3).abs() * (high - low) / 2.0;
    [centre - half_size, centre + half_size]
}

/// The magnification at each of two depths, where one point of a generation is `scene_per_point` long.
#[inline]
pub fn magnifications(eye: &Eye, scene_per_point: f32, [near, far]: [f32; 2]) -> [f32; 2] {
    let at = |depth: f32| scene_per_point / eye.point_size(depth.max(MIN_NEAR));
    [at(near), at(far)]
}

/// How many times rows or streamlines must be doubled for a relative spacing.
#[inline]
pub fn doublings_for(spacing: f32) -> i8 {
    let mut doublings = MAX_DOUBLINGS;
    let mut next_limit = GROWTH_START * (1 << (MAX_DOUBLINGS - 1)) as f32;
    while spacing <= next_limit && doublings > -(MAX_HALVINGS as i8) {
        doublings -= 1;
        next_limit /= 2.0;
    }
    doublings
}

/// The smooth regions of an object that have a face which may be seen.
pub struct SeenRegions<'a> {
    regions: &'a SmoothRegions,
    /// For each region. It is empty if all may be seen.
    is_seen: Vec<bool>,
}

impl<'a> SeenRegions<'a> {
    pub fn new(job: &HatchJob<'a>) -> Self {
        let regions = job.posed.mesh.smooth_regions();
        let mut is_seen = Vec::new();
        if regions.regions.len() > 1
            && let Some(faces) = job.occlusion.seen_faces(job.object).list()
        {
            is_seen = vec![false; regions.regions.len()];
            for face in faces {
                is_seen[regions.index_of(face)] = true;
            }
        }
        Self { regions, is_seen }
    }

    #[inline]
    pub fn contains(&self, region: usize) -> bool {
        self.is_seen.get(region) != Some(&false)
    }

    fn has_face(&self, face: usize) -> bool {
        self.contains(self.regions.index_of(Face(face as u32)))
    }
}

fn projected_areas([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a).abs() / 2.0
}

pub fn bounds_of(points: impl IntoIterator<Item = Vec3>) -> [Vec3; 2] {
    let grow = |[low, high]: [Vec3; 2], point: Vec3| [low.min(point), high.max(point)];
    points.into_iter().fold([Vec3::MAX, Vec3::MIN], grow)
}

/// What a view needs of one cell.
#[derive(Clone, Copy, Default)]
pub struct CellDemand {
    /// The greatest magnification along the cell's strokes, which lead out of it.
    pub stroke_magnification: f32,
    /// The greatest [`grazing_factor`] along them.
    pub grazing: f32,
}

/// What a view needs of one object.
#[derive(Default)]
pub struct Demand {
    cells: HashMap<TileCell, CellDemand>,
    /// About how many stroke vertices it takes to hatch what may be seen.
    pub vertex_estimate: f32,
}

impl Demand {
    pub fn find(job: &HatchJob, cache: &HatchCache, seen: &SeenRegions) -> Self {
        let mut demand = Self::default();
        let posed = job.posed;
        let view = job.eye.object_view(Affine3A::IDENTITY);
        if job.layer_count() == 0 || !view.may_see(posed.centre(), posed.radius()) {
            return demand;
        }
        let center_view = job.center_eye.object_view(Affine3A::IDENTITY);

        let layout = cache.layout();
        let runs = cache.mesh_data.runs(posed.mesh.rest());
        let scene_per_point = job.scene_per_point();
        let run_bounds: Vec<[Vec3; 2]> =
            runs.iter().map(|run| run.bounds_in_scene(posed)).collect();
        let object_bounds = bounds_of(run_bounds.iter().flatten().copied());
        if runs.is_empty() || job.occlusion.hides_box(object_bounds, job.ink_reach()) {
            return demand;
        }
        let rest_bounds = posed.mesh.rest().bounds;
        let rest_reach = (rest_bounds.centre.length() + rest_bounds.radius) as f32;
        let has_lazy_cells = layout.lay == Lay::Rows && !posed.mesh.is_deformed();
        let piece_cells = if has_lazy_cells {
            ROW_PIECE_CELLS
        } else {
            PIECE_CELLS
        };
        for generation in generations(job) {
            let point_extent = layout.point_extent(generation);
            let mut search = CellSearch {
                job,
                seen,
                piece_cells,
                view: &view,
                center_view: &center_view,
                object_bounds,
                object_depths: depths_of_object(job),
                generation,
                cell_size: layout.cell_size(generation),
                scene_per_point: scene_per_point / generation_scale(generation),
                points_per_area: point_extent / point_extent.element_product(),
                reach: layout.reach(),
                max_magnification: Handover::of(layout.lay).max_magnification,
                demand: &mut demand,
            };
            // The middle cell is centred on the mesh's origin.
            if search.cell_size.min_element() > 2.01 * rest_reach {
                search.add_whole_mesh(runs);
                continue;
            }
            for (run, &bounds) in runs.iter().zip(&run_bounds) {
                search.add_run(run, bounds);
            }
        }
        demand
    }

    /// The cells in order, each with what is needed of it.
    pub fn cells(&self) -> Vec<(TileCell, CellDemand)> {
        let mut cells: Vec<_> = self
            .cells
            .iter()
            .map(|(&cell, &demand)| (cell, demand))
            .collect();
        cells.sort_unstable_by_key(|&(cell, _)| cell);
        cells
    }

    /// The tiles of streamlines or dots that meet the demand, in order.
    pub fn tile_keys(&self, job: &HatchJob, limit: SpacingLimit) -> Vec<TileKey> {
        let cells = self.cells();
        let mut keys = Vec::new();
        for layer in 0..job.layer_count() {
            for &(cell, demand) in &cells {
                let spacing = limit.at(demand.stroke_magnification);
                let doublings = match job.hatching.lay {
                    Lay::Dots => stipple::doublings(job, spacing, demand.grazing).ceil() as i8,
                    Lay::Rows | Lay::Curvature => doublings_for(spacing * demand.grazing),
                };
                keys.push(TileKey {
                    layer,
                    cell,
                    doublings,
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

/// The least and the greatest depth of the whole object, for the centre eye.
fn depths_of_object(job: &HatchJob) -> [f32; 2] {
    let view = job.center_eye.object_view(Affine3A::IDENTITY);
    let depth = depth_of(&view, job.posed.centre());
    [depth - job.posed.radius(), depth + job.posed.radius()]
}

/// The generations that can show on the object.
pub fn generations(job: &HatchJob) -> Range<i32> {
    let depths = depths_of_object(job);
    let eye = job.center_eye;
    let scene_per_point = job.scene_per_point();
    let min_depth = eye.near_depth().max(MIN_NEAR);
    let [largest, smallest] = depths.map(|it| scene_per_point / eye.point_size(it.max(min_depth)));
    let opening_radius = max_scale_factor(job.opening.view_from_mesh);
    let slack = Handover::of(job.hatching.lay).max_magnification;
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
    seen: &'a SeenRegions<'a>,
    /// A piece is small enough once it spans this many cells.
    piece_cells: f32,
    /// The two views are for positions in the scene.
    view: &'a ObjectView,
    center_view: &'a ObjectView,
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
    fn add_whole_mesh(&mut self, runs: &[FaceRun]) {
        if let Some(piece) = self.look_at(self.object_bounds, None) {
            let areas = runs.iter().map(|run| run.projected_areas).sum();
            self.add_piece([Vec3::ZERO; 2], areas, piece);
        }
    }

    fn add_run(&mut self, run: &FaceRun, bounds_in_scene: [Vec3; 2]) {
        let scene_from_mesh = self.job.posed.scene_from_mesh;
        if !run.faces.clone().any(|face| self.seen.has_face(face)) {
            return;
        }
        let Some(piece) = self.look_at(bounds_in_scene, None) else {
            return;
        };
        if self.is_small(run.bounds) {
            self.add_piece(run.bounds, run.projected_areas, piece);
            return;
        }
        let mesh = &self.job.posed.mesh;
        if run.faces.len() > RUN_PARTS {
            let size = run.faces.len().div_ceil(RUN_PARTS);
            for part in FaceRun::covering(mesh.rest(), run.faces.clone(), size) {
                self.add_run(&part, part.bounds_in_scene(self.job.posed));
            }
            return;
        }
        let seen = self.seen;
        for face in run.faces.clone().filter(|&face| seen.has_face(face)) {
            let face = Face(face as u32);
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

    /// The unit normal in the scene of a face that is in a flat region.
    fn flat_normal(&self, face: Face) -> Option<Vec3> {
        let posed = self.job.posed;
        let smooth = posed.mesh.smooth_regions();
        if posed.mesh.is_deformed() {
            return None;
        }
        let normal = smooth.regions[smooth.index_of(face)].flat_normal?;
        (posed.scene_from_normal() * normal).try_normalize()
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
        (high - low).cmple(self.piece_cells * self.cell_size).all()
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
            .job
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
                stroke_magnification: largest.min(self.max_magnification),
                grazing,
            },
            is_seen: self.view.may_see(centre, radius)
                && !self.job.occlusion.hides_box([low, high], 0.0),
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
        self.stroke_magnification = self.stroke_magnification.max(other.stroke_magnification);
        self.grazing = self.grazing.max(other.grazing);
    }
}
