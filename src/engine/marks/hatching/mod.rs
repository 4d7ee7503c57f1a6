//! Scripted hatching and stippling.
//!
//! Strokes are laid on the mesh at rest: as parallel [`rows`], as [`streamlines`], or as the dots
//! of [`stipple`]. They are laid on demand, one *tile* at a time. Each frame takes three steps:
//!
//! 1. [`demand`] finds the tiles that are in view and that other objects do not hide, and how
//!    dense each must be.
//! 2. The tiles that the [`cache`] lacks are laid. A tile depends only on its [`layout`] and its key.
//!    Rows are laid even more sparingly, by [`row_cell`], and the others by [`tiles`]. A live frame
//!    keeps to a [`pace`], and leaves the rest to later frames.
//! 3. [`shading`] sets the strokes' widths from the light and from their spacing on screen.
//!
//! The work and the memory therefore follow the area that surfaces have on screen, whatever their
//! size or their number. Rows on a mesh that is remeshed need no tiles: see [`RowsInView`].

mod buried;
mod cache;
mod cell_pieces;
mod covered;
mod demand;
mod direction_field;
mod layout;
mod pace;
mod resample;
mod row_cell;
mod rows;
mod shading;
mod stipple;
mod streamlines;
mod tile_shading;
mod tiles;

use std::sync::Arc;

use glam::{Mat3, Vec3};
use image::RgbaImage;
use rayon::prelude::*;

use super::MarkPoint;
use crate::engine::camera::Eye;
use crate::engine::lighting::{Lighting, UnlitPatches};
use crate::engine::look::{Hatching, Lay};
use crate::engine::mesh::PatchSet;
use crate::engine::occlusion::Occlusion;
use crate::engine::scene::{
    DecalsOn, Occluders, OpeningView, PosedMesh, SurfaceColors, SurfacePalette, max_scale_factor,
};
pub use cache::HatchCache;
use demand::{Demand, SeenRegions};
use layout::HatchLayout;
pub use pace::Pace;
use pace::WorkAllowance;
use row_cell::{CellRequest, RowCell};
use rows::RowsInView;
use shading::HatchShader;
use tile_shading::TileShader;
use tiles::{CachedTileKey, TileSlot};

/// The most stroke vertices that one view should show, summed over all its objects, with the hidden
/// surfaces that were not culled. It covers a page about 80 times at the default spacing. Past it,
/// strokes are laid farther apart and drawn wider.
const VERTEX_BUDGET: f32 = 2.5e6;

/// The inputs for hatching one object, for one eye in one frame.
pub struct HatchJob<'a> {
    pub posed: &'a PosedMesh,
    /// All objects, and this one's index among them.
    pub occluders: &'a Occluders,
    pub object: usize,
    /// What `eye` can see.
    pub occlusion: &'a Occlusion,
    /// The view that the strokes are laid out for.
    pub opening: OpeningView,
    pub eye: &'a Eye,
    /// The eye that chooses the levels of detail. In stereo it is between the two, so that they
    /// switch together.
    pub center_eye: &'a Eye,
    pub lighting: &'a Lighting,
    pub unlit: &'a UnlitPatches,
    /// The object's colours, if a brush takes them.
    pub palette: Option<&'a dyn SurfacePalette>,
    /// The decals that cover parts of the object. Those parts are left bare.
    pub decals: Option<DecalsOn<'a>>,
    /// The patches that are hatched. `None` means all.
    pub patches: Option<&'a PatchSet>,
    pub hatching: &'a Hatching,
    /// A picture that fills the page, and whose brightness takes the place of the light's.
    pub tone_picture: Option<&'a RgbaImage>,
    /// An axis of the mesh to which streamlines keep their angle. With `None` they follow the
    /// curvature.
    pub north: Option<Vec3>,
    /// The spacing at time 0. Rows are laid out for it, so that a changing spacing adds and
    /// removes rows instead of sliding them.
    pub initial_spacing: f32,
    /// How far the brush reaches from a stroke's centre line, in points.
    pub brush_reach: f32,
    /// The length of the brush's taper, in points.
    pub brush_taper: f32,
    /// The longest step on screen from one point of a stroke to the next that suits the brush.
    pub brush_step: f32,
    /// The tiles that were laid for earlier frames.
    pub cache: HatchCache,
}

impl HatchJob<'_> {
    fn surface_colors(&self) -> Option<SurfaceColors<'_>> {
        let mesh = &self.posed.mesh;
        self.palette.map(|palette| SurfaceColors { mesh, palette })
    }

    /// Whether the tone varies with the place, and not only with the normal. Shadows, point lights and
    /// pictures do that.
    fn has_local_tone(&self) -> bool {
        !self.lighting.separate_lights.is_empty() || self.tone_picture.is_some()
    }

    /// The most layers that the tone can call for.
    fn darkest_tone(&self) -> f32 {
        self.hatching.tone.unwrap_or(self.hatching.layers)
    }

    fn layer_count(&self) -> u8 {
        let count = self.darkest_tone().ceil() as u8;
        match self.hatching.lay {
            Lay::Dots => count.min(1),
            Lay::Rows | Lay::Curvature => count,
        }
    }

    /// The greatest length in the scene of one point of the opening view.
    fn scene_per_point(&self) -> f32 {
        let scene_from_mesh = Mat3::from(self.posed.scene_from_mesh.matrix3);
        let mesh_from_view = self.opening.view_from_mesh.as_dmat3().inverse().as_mat3();
        max_scale_factor(scene_from_mesh * mesh_from_view)
    }

    /// How far the ink of a stroke can stray from its row, in points.
    fn ink_reach(&self) -> f32 {
        shading::MAX_WIDENING * self.brush_reach + self.hatching.jitter * self.hatching.spacing
    }

    /// How many times as dense as they were laid out the strokes are wanted, at magnification 1.
    fn densification(&self) -> f32 {
        self.initial_spacing / self.hatching.spacing
    }
}

/// The marks of one job, and its cache for the next frame.
pub struct HatchResult {
    /// In batches that can be turned into strokes in parallel.
    pub batches: Vec<Vec<MarkPoint>>,
    pub cache: HatchCache,
}

/// Hatches all the objects of one view, within one budget. The jobs must share their eye.
pub fn hatch(jobs: &[HatchJob], pace: Pace) -> Vec<HatchResult> {
    // A mesh computes its normals and its regions on first use. Otherwise each of the parallel tasks
    // below would do so, and might wait for other threads while it holds the lock on a piece of a cell.
    for job in jobs {
        job.posed.mesh.smoothed_normals();
    }
    let uncached: Vec<Option<HatchResult>> = jobs.par_iter().map(hatch_remeshed).collect();
    let mut others = Vec::new();
    for (job, result) in jobs.iter().zip(&uncached) {
        if result.is_none() {
            job.posed.mesh.smooth_regions();
            others.push(job);
        }
    }
    let mut cached = hatch_from_tiles(&others, pace).into_iter();
    let results = uncached.into_iter().map(|it| it.or_else(|| cached.next()));
    results.flatten().collect()
}

/// The rows on a mesh that is remeshed, which are not worth keeping. `None` if the job needs tiles.
fn hatch_remeshed(job: &HatchJob) -> Option<HatchResult> {
    let mesh = &job.posed.mesh;
    if !mesh.is_remeshed || mesh.is_deformed() || job.hatching.lay != Lay::Rows {
        return None;
    }
    let layout = HatchLayout::new(job);
    let shader = HatchShader::new(job, 1.0);
    let mut batches = RowsInView::new(&shader, &layout, demand::generations(job)).marks()?;
    batches.retain(|marks| !marks.is_empty());
    Some(HatchResult {
        batches,
        cache: job.cache.for_next_view(layout),
    })
}

fn hatch_from_tiles(jobs: &[&HatchJob], pace: Pace) -> Vec<HatchResult> {
    let plans: Vec<HatchPlan> = jobs
        .par_iter()
        .map(|job| HatchPlan::new(job, pace))
        .collect();
    for HatchPlan { job, pace, .. } in &plans {
        if *pace == Pace::AtOnce && job.hatching.lay == Lay::Curvature && job.north.is_none() {
            job.posed.mesh.rest().curvatures();
        }
    }
    let wanted: f32 = plans.iter().map(|plan| plan.demand.vertex_estimate).sum();
    let affordable = (VERTEX_BUDGET / wanted).min(1.0);
    let allowance = WorkAllowance::for_vertices(wanted.min(VERTEX_BUDGET));
    plans
        .into_par_iter()
        .map(|plan| plan.run(affordable, &allowance))
        .collect()
}

/// What a view needs of one job.
struct HatchPlan<'a> {
    job: &'a HatchJob<'a>,
    cache: HatchCache,
    seen: SeenRegions<'a>,
    demand: Demand,
    pace: Pace,
}

impl<'a> HatchPlan<'a> {
    fn new(job: &'a HatchJob<'a>, pace: Pace) -> Self {
        let cache = job.cache.for_next_view(HatchLayout::new(job));
        let seen = SeenRegions::new(job);
        Self {
            job,
            demand: Demand::find(job, &cache, &seen),
            pace: if cache.is_animated {
                Pace::AtOnce
            } else {
                pace
            },
            cache,
            seen,
        }
    }

    /// Lays and shades the strokes. `affordable` is the fraction of the wanted strokes that the
    /// budget allows.
    fn run(mut self, affordable: f32, allowance: &WorkAllowance) -> HatchResult {
        let shader = HatchShader::new(self.job, affordable);
        let mut batches = match self.job.hatching.lay {
            Lay::Rows if self.pace == Pace::Gradual => self.rows(&shader, allowance),
            Lay::Rows => self.rows(&shader, &WorkAllowance::unlimited()),
            Lay::Curvature | Lay::Dots => self.tiles(&shader),
        };
        batches.retain(|marks| !marks.is_empty());
        HatchResult {
            batches,
            cache: self.cache,
        }
    }

    fn rows(&mut self, shader: &HatchShader, allowance: &WorkAllowance) -> Vec<Vec<MarkPoint>> {
        let layout = self.cache.layout();
        let rest = self.job.posed.mesh.rest();
        let hatch_cell = |(cell, demand)| {
            let known = self.cache.row_cells.get(&cell);
            let rows = known.unwrap_or_else(|| RowCell::new(rest, layout, cell, allowance).into());
            let request = CellRequest {
                shader,
                layout,
                cell,
                demand,
                allowance,
            };
            let marks = rows.marks(&request, &self.seen);
            ((cell, rows), marks)
        };
        let (cells, batches) = self.demand.cells().into_par_iter().map(hatch_cell).unzip();
        self.cache.row_cells.record_view(cells);
        batches
    }

    /// Streamlines or dots.
    fn tiles(&mut self, shader: &HatchShader) -> Vec<Vec<MarkPoint>> {
        let job = self.job;
        let keys = self.demand.tile_keys(job, shader.limit);
        let shown = tiles::provide(&mut self.cache, &job.posed.mesh, &keys, self.pace);
        let shade = |(key, slot): &(CachedTileKey, Arc<TileSlot>)| {
            let shader = TileShader::new(shader, &key.tile);
            match slot.get() {
                Some(tile) if job.hatching.lay == Lay::Dots => stipple::shade(&shader, tile),
                Some(tile) => shader.shade_in_batches(tile),
                None => Vec::new(),
            }
        };
        shown.par_iter().flat_map_iter(shade).collect()
    }
}

#[cfg(test)]
mod pace_tests;
