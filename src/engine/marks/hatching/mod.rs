//! Scripted hatching and stippling.
//!
//! Strokes are traced once on the mesh at rest, one level of detail at a time as the view needs
//! them: as parallel [`rows`], as [`streamlines`], or as the dots of [`stipple`]. Each frame,
//! [`shading`] sets their widths from the light and from their spacing on screen. The
//! module `marks::lod` blends between the hatching levels.

mod covered;
mod direction_field;
mod rows;
mod shading;
mod stipple;
mod streamlines;

use std::sync::Arc;

use glam::{Mat3, Vec3};

use super::stroke_set::StrokeSet;
use super::{MarkPoint, lod};
use crate::engine::camera::Eye;
use crate::engine::lighting::{Lighting, UnlitPatches};
use crate::engine::look::{Hatching, Lay};
use crate::engine::scene::{DecalsOn, OpeningView, PosedMesh, max_scale_factor};
use shading::LayerShader;

/// The distance between the vertices of a stroke, at size 1.
const SAMPLE_STEP_PT: f32 = 8.0;
/// Rows double at most this many times. Past that they widen, and then their tone pales.
const MAX_DOUBLINGS: usize = 4;
/// Rows stop doubling sooner if a layer would have more vertices than this.
const MAX_VERTICES: usize = 2_500_000;
/// Strokes are sampled anew, twice as finely or coarsely, when the object's size has changed by
/// this many doublings. It is over a half so that a size on the boundary does not cause it often.
const RESAMPLING_DOUBLINGS: f32 = 0.75;

/// Rows are laid out for a radius on screen between these two. A larger object would need too many
/// rows, and a smaller one is likely to grow. Levels of detail make up the difference.
const MIN_LAYOUT_RADIUS_PT: f32 = 16.0;
const MAX_LAYOUT_RADIUS_PT: f32 = 1000.0;

/// The inputs for hatching one object, for one eye in one frame.
pub struct HatchJob<'a> {
    pub posed: &'a PosedMesh,
    /// The view that the strokes are laid out for.
    pub opening: OpeningView,
    /// The object's size on screen, relative to `opening`.
    pub size: f32,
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
}

impl HatchJob<'_> {
    /// How finely strokes are sampled, in doublings. It keeps the `previous` frame's value while
    /// that is close.
    pub fn fineness(&self, previous: Option<i8>) -> i8 {
        // Only rows can be sampled anew and stay where they are.
        let wanted = if self.hatching.lay == Lay::Rows {
            self.magnification().log2().clamp(-3.0, 1.0)
        } else {
            0.0
        };
        match previous {
            Some(kept) if (f32::from(kept) - wanted).abs() < RESAMPLING_DOUBLINGS => kept,
            _ => wanted.round() as i8,
        }
    }

    /// The power of two by which the opening view is scaled, to lay the rows out at a workable
    /// size.
    fn layout_scale(&self) -> f32 {
        let radius = max_scale_factor(self.opening.view_from_mesh);
        let wanted = if radius < MIN_LAYOUT_RADIUS_PT {
            MAX_LAYOUT_RADIUS_PT / 2.0
        } else {
            radius.min(MAX_LAYOUT_RADIUS_PT)
        };
        (wanted / radius).log2().floor().exp2()
    }

    /// The object's size on screen, relative to the size that its rows were laid out for.
    fn magnification(&self) -> f32 {
        self.size / self.layout_scale()
    }

    fn layer_count(&self) -> usize {
        let darkest_tone = self.hatching.tone.unwrap_or(self.hatching.layers);
        let count = darkest_tone.ceil() as usize;
        match self.hatching.lay {
            Lay::Dots => count.min(1),
            Lay::Rows | Lay::Curvature => count,
        }
    }

    fn layout(&self, layer: usize, fineness: i8) -> HatchLayout {
        let hatching = self.hatching;
        let turn_degrees = layer as f32 * hatching.cross;
        HatchLayout {
            mesh_id: self.posed.mesh.id,
            view_from_mesh: self.opening.view_from_mesh * self.layout_scale(),
            lay: hatching.lay,
            layer,
            angle_degrees: hatching.angle + turn_degrees,
            turn_degrees,
            north: self.north,
            spacing: self.initial_spacing,
            length: hatching.length,
            overlap: self.brush_taper.min(hatching.length / 3.0),
            fineness,
        }
    }
}

/// All that decides where the strokes of one layer lie, and so the key of their cache.
///
/// Lengths are in points, after `view_from_mesh`.
#[derive(Clone, PartialEq)]
struct HatchLayout {
    mesh_id: u64,
    view_from_mesh: Mat3,
    lay: Lay,
    layer: usize,
    /// The direction of this layer's strokes.
    angle_degrees: f32,
    /// The angle from the first layer to this one.
    turn_degrees: f32,
    /// See [`HatchJob::north`].
    north: Option<Vec3>,
    spacing: f32,
    length: f32,
    /// How far successive strokes of a row overlap, so that their tapers leave no gap.
    overlap: f32,
    /// Doublings of the number of vertices.
    fineness: i8,
}

/// The strokes that have been traced for one hatching on one object. Dropping it does not change
/// the picture.
#[derive(Clone, Default)]
pub struct HatchCache {
    layers: Vec<CachedLayer>,
}

#[derive(Clone)]
struct CachedLayer {
    layout: HatchLayout,
    /// From the coarsest level of detail on.
    levels: Vec<Arc<StrokeSet>>,
}

/// Returns the visible marks in batches, and the cache for the next frame.
pub fn hatch(
    job: &HatchJob,
    fineness: i8,
    cache: &HatchCache,
) -> (Vec<Vec<MarkPoint>>, HatchCache) {
    // The normals are computed on first use. Otherwise each of the parallel tasks below would do
    // so.
    job.posed.mesh.smoothed_normals();
    let mut batches = Vec::new();
    let mut layers = Vec::new();
    for layer in 0..job.layer_count() {
        let layout = job.layout(layer, fineness);
        let mut levels = match cache.layers.get(layer) {
            Some(cached) if cached.layout == layout => cached.levels.clone(),
            _ => Vec::new(),
        };
        batches.extend(match layout.lay {
            Lay::Dots => stipple::stipple(job, &layout, &mut levels),
            Lay::Rows | Lay::Curvature => hatch_layer(job, &layout, &mut levels),
        });
        layers.push(CachedLayer { layout, levels });
    }
    (batches, HatchCache { layers })
}

/// The marks of one layer of strokes. It traces as many more `levels` as the view needs.
fn hatch_layer(
    job: &HatchJob,
    layout: &HatchLayout,
    levels: &mut Vec<Arc<StrokeSet>>,
) -> Vec<Vec<MarkPoint>> {
    let rest = job.posed.mesh.rest();
    let trace_level = |coarser: &[Arc<StrokeSet>]| match layout.lay {
        Lay::Curvature => streamlines::trace(rest, layout, coarser),
        _ => rows::trace(rest, layout, coarser.len()),
    };
    if levels.is_empty() {
        levels.push(trace_level(&[]).into());
    }
    // Each level doubles the strokes. It also doubles the vertices along a streamline.
    let doublings_per_level = if layout.lay == Lay::Curvature { 2 } else { 1 };
    let vertex_count = |level: usize| levels[0].vertices.len() << (doublings_per_level * level);
    let finest_level = (1..=MAX_DOUBLINGS)
        .take_while(|&level| vertex_count(level) <= MAX_VERTICES)
        .count();

    let shader = LayerShader::new(job, layout.layer, finest_level);
    let mut batches = Vec::new();
    for level in 0..=finest_level {
        if level == levels.len() {
            levels.push(trace_level(levels).into());
        }
        let (mut marks, widest_spacing) = shader.shade(&levels[level], level as u8);
        batches.append(&mut marks);
        let needs_rows_between = widest_spacing / (1 << level) as f32 > lod::GROWTH_START;
        if !needs_rows_between {
            break;
        }
    }
    batches
}
