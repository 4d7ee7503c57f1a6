//! Scripted hatching and stippling.
//!
//! Strokes are laid on the mesh at rest: as parallel [`rows`], as [`streamlines`], or as the dots
//! of [`stipple`]. They are laid on demand, one *tile* at a time. Each frame takes three steps:
//!
//! 1. [`demand`] finds the tiles that are in view and that [`occlusion`] does not hide, and how
//!    dense each must be.
//! 2. The tiles that the [`cache`] lacks are laid. A tile depends only on its [`layout`] and its key.
//! 3. [`shading`] sets the strokes' widths from the light and from their spacing on screen.
//!
//! The work and the memory therefore follow the area that surfaces have on screen, whatever their
//! size or their number.

mod buried;
mod cache;
mod covered;
mod demand;
mod direction_field;
mod layout;
mod occlusion;
mod rows;
mod shading;
mod stipple;
mod streamlines;

use std::sync::Arc;

use glam::{Mat3, Vec3};
use rayon::prelude::*;

use super::MarkPoint;
use crate::engine::camera::Eye;
use crate::engine::lighting::{Lighting, UnlitPatches};
use crate::engine::look::{Hatching, Lay};
use crate::engine::scene::{DecalsOn, Occluders, OpeningView, PosedMesh, max_scale_factor};
pub use cache::HatchCache;
use demand::Demand;
use layout::{HatchLayout, Tile, TileKey};
use occlusion::DepthPyramid;
use shading::{HatchShader, TileShader};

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
    /// The view that the strokes are laid out for.
    pub opening: OpeningView,
    pub eye: &'a Eye,
    /// The eye that chooses the levels of detail. In stereo it is between the two, so that they
    /// switch together.
    pub center_eye: &'a Eye,
    pub lighting: &'a Lighting,
    pub unlit: &'a UnlitPatches,
    /// The decals that cover parts of the object. Those parts are left bare.
    pub decals: Option<DecalsOn<'a>>,
    /// For each of the model's patches, whether it is hatched. `None` means all.
    pub patches: Option<&'a [bool]>,
    pub hatching: &'a Hatching,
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
    /// The tiles that were laid for earlier frames.
    pub cache: HatchCache,
}

impl HatchJob<'_> {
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
pub fn hatch(jobs: &[HatchJob]) -> Vec<HatchResult> {
    let Some(first) = jobs.first() else {
        return Vec::new();
    };
    let occlusion = &DepthPyramid::new(first.eye, &first.occluders.objects);
    // A mesh computes these on first use. Otherwise each of the parallel tasks below would do so.
    for job in jobs {
        job.posed.mesh.smoothed_normals();
        if job.hatching.lay == Lay::Curvature && job.north.is_none() {
            job.posed.mesh.rest().curvatures();
        }
    }
    let plan = |job: &HatchJob| {
        let cache = job.cache.for_layout(HatchLayout::new(job));
        let demand = Demand::find(job, &cache, occlusion);
        (cache, demand)
    };
    let plans: Vec<(HatchCache, Demand)> = jobs.par_iter().map(plan).collect();

    let wanted: f32 = plans.iter().map(|(_, demand)| demand.vertex_estimate).sum();
    let affordable = (VERTEX_BUDGET / wanted).min(1.0);
    jobs.par_iter()
        .zip(plans)
        .map(|(job, (cache, demand))| hatch_object(job, cache, &demand, occlusion, affordable))
        .collect()
}

/// Lays and shades the tiles of one job. `affordable` is the fraction of the wanted strokes that
/// the budget allows.
fn hatch_object(
    job: &HatchJob,
    cache: HatchCache,
    demand: &Demand,
    occlusion: &DepthPyramid,
    affordable: f32,
) -> HatchResult {
    let keys = demand.tile_keys(job, affordable);
    if keys.is_empty() {
        return HatchResult {
            batches: Vec::new(),
            cache: cache.with_tiles_in_use(Vec::new()),
        };
    }
    let layout = cache.layout();
    let rest = job.posed.mesh.rest();
    let lay = |key: &TileKey| match layout.lay {
        Lay::Rows => rows::lay(rest, layout, key),
        Lay::Curvature => streamlines::lay(rest, layout, key, cache.direction_field(rest)),
        Lay::Dots => stipple::lay(rest, layout, key),
    };
    let tiles: Vec<(TileKey, Arc<Tile>)> = keys
        .into_par_iter()
        .map(|key| (key, cache.tile(&key).unwrap_or_else(|| lay(&key).into())))
        .collect();

    let shader = HatchShader::new(job, occlusion, affordable);
    let shade = |(key, tile): &(TileKey, Arc<Tile>)| {
        let shader = TileShader::new(&shader, key);
        match layout.lay {
            Lay::Dots => stipple::shade(&shader, tile),
            Lay::Rows | Lay::Curvature => shader.shade_strokes(tile),
        }
    };
    let batches = tiles.par_iter().flat_map_iter(shade);
    HatchResult {
        batches: batches.filter(|marks| !marks.is_empty()).collect(),
        cache: cache.with_tiles_in_use(tiles),
    }
}
