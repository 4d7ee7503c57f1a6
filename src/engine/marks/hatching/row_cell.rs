//! The rows of one cell, which are laid for each of its pieces only as far as a view needs them.
//!
//! Most of a real scene's faces need no rows, or few: they are hidden, turned away, brightly lit, or
//! so foreshortened that only every eighth row shows.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::{Mat3, Vec3, Vec4Swizzles};
use parking_lot::Mutex;

use super::cache::Costly;
use super::cell_pieces::{CellPiece, CellPieces};
use super::demand::{CellDemand, SeenRegions, box_in_scene, doublings_for, magnifications};
use super::layout::{HatchLayout, Tile, TileCell, TileKey, generation_scale};
use super::pace::WorkAllowance;
use super::rows::{self, RowGround};
use super::shading::{HatchShader, grazing_factor};
use super::tile_shading::{ShadingScratch, TileShader};
use crate::engine::marks::MarkPoint;
use crate::engine::marks::lod::MAX_HALVINGS;
use crate::engine::mesh::Mesh;

/// A piece is only tested against the depth buffer if it is larger than this on screen, in points.
/// For a smaller one, the test of its faces has told as much.
const MIN_TESTED_POINTS: f32 = 40.0;
/// Past this magnification, or below its inverse, few of a generation's rows show.
const FAINT_MAGNIFICATION: f32 = 2.35;
/// Sorting this many faces into a cell counts as one step of a [`WorkAllowance`].
const FACES_PER_STEP: usize = 2;

/// What one view asks of one cell.
pub struct CellRequest<'a> {
    pub shader: &'a HatchShader<'a>,
    pub layout: &'a HatchLayout,
    pub cell: TileCell,
    pub demand: CellDemand,
    pub allowance: &'a WorkAllowance,
}

/// The surface in one cell, with the rows that have been laid on it so far.
pub struct RowCell {
    surface: CellPieces,
    /// For each piece, the rows of each layer. Laying more leaves the ones before as they were.
    layers: Vec<Mutex<Vec<LaidRows>>>,
    /// How many vertices have been laid.
    vertex_count: AtomicUsize,
}

/// The rows of one layer on one piece.
#[derive(Default)]
struct LaidRows {
    /// On a flat piece, the step from one row of rank 1 to the next.
    across: Option<Vec3>,
    /// The doublings that `tile` has been laid for, if it has been.
    doublings: Option<i8>,
    /// `None` while there are no strokes.
    tile: Option<Box<Tile>>,
}

/// How one view sees a piece.
struct PieceView {
    demand: CellDemand,
    /// The unit normal in the mesh, if the piece is flat.
    flat_normal: Option<Vec3>,
    /// The corners of a box in the scene that holds its strokes.
    bounds: [Vec3; 2],
    /// The least depth within that box.
    nearest: f32,
    /// Whether so few of its rows show that they can wait.
    is_faint: bool,
}

impl RowCell {
    pub fn new(
        rest: &Mesh,
        layout: &HatchLayout,
        cell: TileCell,
        allowance: &WorkAllowance,
    ) -> Self {
        let surface = CellPieces::new(rest, layout, cell);
        allowance.spend(surface.faces.len() / FACES_PER_STEP);
        Self {
            layers: surface.pieces.iter().map(|_| Mutex::default()).collect(),
            surface,
            vertex_count: AtomicUsize::new(0),
        }
    }

    /// The marks of the rows that a view needs. Those that are missing are laid first.
    pub fn marks(&self, request: &CellRequest, seen: &SeenRegions) -> Vec<MarkPoint> {
        let shader = request.shader;
        let job = shader.job;
        let mut marks = Vec::new();
        let mut scratch = ShadingScratch::default();
        let seen_faces = job.occlusion.seen_faces(job.object);
        let faces = &self.surface.faces;
        for (piece, layers) in self.surface.pieces.iter().zip(&self.layers) {
            let is_any_seen =
                |range: Range<usize>| faces[range].iter().any(|&face| seen_faces.contains(face));
            if !seen.contains(piece.region) || !piece.crossed_faces.clone().is_none_or(is_any_seen)
            {
                continue;
            }
            let own_faces = &faces[piece.own_faces.clone()];
            let flat_normal = shader.flat_normal_of(piece.region);
            let layer_count = match (flat_normal, piece.normals) {
                (Some(normal), _) => shader.layers_on_plane(own_faces[0], normal),
                (None, Some(normals)) => shader.layers_in_box(piece.bounds, normals),
                (None, None) => job.layer_count(),
            };
            if layer_count == 0 {
                continue;
            }
            let Some(in_view) = PieceView::new(piece, request, flat_normal) else {
                continue;
            };
            let ground = RowGround {
                mesh: job.posed.mesh.rest(),
                faces: own_faces,
                is_flat: flat_normal.is_some(),
            };
            // `hatch` has had the mesh compute all that takes several threads. So nothing in this
            // loop waits for another thread, and the lock cannot cause a deadlock.
            let mut layers = layers.lock();
            let known_layers = layers.len().max(layer_count.into());
            layers.resize_with(known_layers, LaidRows::default);
            for (layer, rows) in (0..layer_count).zip(layers.iter_mut()) {
                let wanted = rows.key_for(request, ground, &in_view, layer);
                let key = rows.lay_towards(
                    wanted,
                    request,
                    ground,
                    in_view.is_faint,
                    &self.vertex_count,
                );
                let Some(tile) = &rows.tile else {
                    continue;
                };
                let is_needed = |rank: f32| rank >= key.lowest_rank();
                let count = tile
                    .strokes
                    .strokes
                    .partition_point(|it| is_needed(it.rank));
                if count > 0 {
                    TileShader::new(shader, &key).shade(tile, 0..count, &mut scratch, &mut marks);
                }
            }
        }
        marks
    }
}

impl Costly for RowCell {
    fn cost(&self) -> usize {
        /// A piece with its layers takes as much memory as this many vertices.
        const PIECE_COST: usize = 4;
        self.vertex_count.load(Ordering::Relaxed) + PIECE_COST * self.layers.len() + 1
    }
}

impl PieceView {
    /// `None` if none of the piece's strokes show.
    fn new(piece: &CellPiece, request: &CellRequest, flat_normal: Option<Vec3>) -> Option<Self> {
        let &CellRequest {
            shader,
            cell,
            demand,
            ..
        } = request;
        let job = shader.job;
        let bounds = box_in_scene(job.posed, piece.bounds);
        let mut in_view = Self {
            demand,
            flat_normal,
            bounds,
            nearest: 0.0,
            is_faint: demand.stroke_magnification * FAINT_MAGNIFICATION < 1.0,
        };
        // The box does not follow a deformation.
        if job.posed.mesh.is_deformed() {
            return Some(in_view);
        }

        let [low, high] = piece.bounds;
        let centre = low.midpoint(high);
        let mesh_radius = low.distance(high) / 2.0;
        let depths = shader.depths_of_box(piece.bounds);
        let scene_per_point = shader.scene_per_point / generation_scale(cell.generation);
        let [largest, smallest] = magnifications(job.center_eye, scene_per_point, depths);
        let max_magnification = shader.handover.max_magnification;
        if largest * max_magnification < 1.0
            || smallest > max_magnification
            || !shader.view.may_see(centre, mesh_radius)
        {
            return None;
        }
        let size = bounds[0].distance(bounds[1]);
        if size * largest > MIN_TESTED_POINTS * scene_per_point
            && job.occlusion.hides_box(bounds, job.ink_reach())
        {
            return None;
        }

        in_view.nearest = depths[0];
        in_view.is_faint = largest * FAINT_MAGNIFICATION < 1.0 || smallest > FAINT_MAGNIFICATION;
        in_view.demand.stroke_magnification = largest.min(max_magnification);
        in_view.demand.grazing = 1.0;
        Some(in_view)
    }

    /// For a flat piece: upper bounds on the [`grazing_factor`], and on the spacing of its rows of
    /// rank 1 on screen, in points. `on_plane` is a position in the mesh.
    ///
    /// With h the eye's height over the plane and L its distance from a row, rows that are a apart
    /// look a · h / L apart.
    fn foreshortening(
        &self,
        shader: &HatchShader,
        on_plane: Vec3,
        normal: Vec3,
        across: Vec3,
    ) -> [f32; 2] {
        let job = shader.job;
        let scene_from_mesh = Mat3::from(job.posed.scene_from_mesh.matrix3);
        let along = (scene_from_mesh * normal.cross(across)).normalize_or_zero();
        let (sideways, gap) = (scene_from_mesh * across)
            .reject_from_normalized(along)
            .normalize_and_length();

        let eye = job.center_eye.centre_of_projection();
        let [low, high] = self.bounds;
        let half_size = eye.w * (high - low) / 2.0;
        let to_eye = eye.xyz() - eye.w * low.midpoint(high);
        let corner = job.posed.scene_from_mesh.transform_point3(on_plane);
        let height = along.cross(sideways).dot(eye.xyz() - eye.w * corner).abs();
        let aside = (sideways.dot(to_eye).abs() - sideways.abs().dot(half_size)).max(0.0);
        let distance = (to_eye.abs() - half_size).max(Vec3::ZERO).length();
        let grazing = grazing_factor(height / distance.max(f32::MIN_POSITIVE));
        if job.center_eye.wide_projection.is_some() || self.nearest <= 0.0 {
            return [grazing, f32::INFINITY];
        }

        // Perspective stretches what is off the line of sight, by the secant of that angle.
        let farthest = to_eye.length() + half_size.length();
        let stretch = (eye.w * farthest / self.nearest).clamp(1.0, shader.max_stretch);
        let cosine = height
            / (height * height + aside * aside)
                .sqrt()
                .max(f32::MIN_POSITIVE);
        [
            grazing,
            gap * cosine * stretch / job.center_eye.point_size(self.nearest),
        ]
    }
}

impl LaidRows {
    /// The tile that has all the rows of this layer that can show on the piece.
    fn key_for(
        &mut self,
        request: &CellRequest,
        ground: RowGround,
        in_view: &PieceView,
        layer: u8,
    ) -> TileKey {
        let &CellRequest {
            shader,
            layout,
            cell,
            ..
        } = request;
        let demand = in_view.demand;
        let mut key = TileKey {
            layer,
            cell,
            doublings: 0,
        };
        let mut spacing = shader.limit.at(demand.stroke_magnification) * demand.grazing;
        if let Some(normal) = in_view.flat_normal {
            let across = *self
                .across
                .get_or_insert_with(|| rows::across_at(ground, layout, &key, normal));
            let [on_plane, ..] = ground.mesh.topology.triangle(ground.faces[0]);
            let [grazing, spacing_pt] = in_view.foreshortening(shader, on_plane, normal, across);
            spacing = (spacing * grazing).min(spacing_pt / shader.job.hatching.spacing);
        }
        key.doublings = doublings_for(spacing);
        key
    }

    /// Lays the rows that `wanted` lacks, as far as the allowance goes. Returns the key of the rows
    /// that can then be shown.
    fn lay_towards(
        &mut self,
        wanted: TileKey,
        request: &CellRequest,
        ground: RowGround,
        is_faint: bool,
        vertex_count: &AtomicUsize,
    ) -> TileKey {
        let with = |doublings: i8| TileKey {
            doublings,
            ..wanted
        };
        if self.doublings >= Some(wanted.doublings) {
            return wanted;
        }
        let shortfall = request.allowance.shortfall();
        let key = with((wanted.doublings - shortfall).max(-(MAX_HALVINGS as i8)));
        let can_wait = is_faint && shortfall > 1;
        if can_wait || self.doublings >= Some(key.doublings) {
            return with(self.doublings.unwrap_or(key.doublings));
        }

        let mut tile = self.tile.take().unwrap_or_default();
        let count_before = tile.strokes.vertices.len();
        let work = rows::lay(ground, request.layout, &key, self.doublings, &mut tile);
        request.allowance.spend(work);
        vertex_count.fetch_add(
            tile.strokes.vertices.len() - count_before,
            Ordering::Relaxed,
        );
        self.doublings = Some(key.doublings);
        if !tile.strokes.strokes.is_empty() {
            self.tile = Some(tile);
        }
        key
    }
}
