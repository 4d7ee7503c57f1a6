//! Strokes that lie on a surface: sketches, and scripted hatching, which follows the light and keeps
//! its spacing on screen (after Kalnins §5.3.1).

pub mod capture;
mod dots;
mod field;
mod flow;
mod grain;
pub mod guide;
mod laid;
mod mobile;
mod over;
mod polyline;
mod rows;
mod scatter;
mod shading;
mod sketched;
mod spread;
mod structured;
mod thinning;

use std::sync::Arc;

use glam::{Vec2, Vec3};

pub use laid::{FITTING_REACH, Laying, PlacedSketch};
pub use over::SeenLine;
pub use sketched::{Presences, SHOWING_SHARE, Showing};
pub use structured::SpreadTone;

use crate::engine::camera::Eye;
use crate::engine::lighting::Lighting;
use crate::engine::look::{Hatching, Lay};
use crate::engine::scene::{Opening, PosedMesh, largest_stretch};
use rows::{Layout, Rows};
use shading::Shading;

/// Rows double at most this many times. Past that they widen, and then their tone pales.
const MOST_DOUBLINGS: usize = 4;
/// They stop sooner if a layer would have more points than this.
const MOST_POINTS: usize = 2_500_000;
/// Strokes are sampled anew, twice as finely or coarsely, when the object's size has changed by
/// this many doublings. It is over a half so that a size on the boundary does not cause it often.
const RESAMPLING_DOUBLINGS: f32 = 0.75;

/// Rows are laid out for a radius on screen between these, in points. A larger object would need
/// too many, and a smaller one is likely to grow. Levels of detail make up the difference.
const SMALLEST_RADIUS: f32 = 16.0;
const LARGEST_RADIUS: f32 = 1000.0;

/// A point of a hatching stroke, as one eye sees it.
#[derive(Clone, Copy, Default)]
pub struct MarkPoint {
    pub screen: Vec2,
    /// Brought a little forward, so that the surface under the stroke does not cut it.
    pub depth: f32,
    /// How much deeper the surface lies one point to the stroke's right.
    pub tilt: f32,
    pub brightness: f32,
    /// Along the pattern, in points.
    pub t: f32,
    /// Sideways, in points.
    pub offset: f32,
    /// Multiplies the width. At 0 nothing is drawn.
    pub weight: f32,
    /// The identity of the sketched stroke that it shows, or 0.
    pub origin: u32,
    /// Its level of detail, from 0.
    pub level: u8,
    /// Whether the stroke ends here. A stroke of one point is a dot.
    pub is_last: bool,
}

/// What hatching needs to know of the frame and of its brush.
pub struct Hatch<'a> {
    pub posed: &'a PosedMesh,
    pub opening: Opening,
    pub size: f32,
    pub eye: &'a Eye,
    /// The eye that chooses the levels of detail. In stereo it is between the two, so that they switch together.
    pub judge: &'a Eye,
    pub lighting: &'a Lighting,
    /// Which of the model's patches it covers, if not all.
    pub patches: Option<&'a [bool]>,
    pub hatching: &'a Hatching,
    /// With this axis of the mesh, streamlines keep their angle to it instead of following the curvature.
    pub north: Option<Vec3>,
    /// The spacing at time 0. Rows are laid out for it, so that a changing spacing adds and
    /// removes rows instead of sliding them.
    pub first_spacing: f32,
    /// How far the brush reaches from a stroke's spine, and its taper, in points.
    pub brush_reach: f32,
    pub brush_taper: f32,
}

impl Hatch<'_> {
    /// The power of two by which the opening view is scaled, to lay the rows out at a workable size.
    fn rescaling(&self) -> f32 {
        let radius = largest_stretch(self.opening.view_from_mesh);
        let wanted = if radius < SMALLEST_RADIUS {
            LARGEST_RADIUS / 2.0
        } else {
            radius.min(LARGEST_RADIUS)
        };
        (wanted / radius).log2().floor().exp2()
    }

    /// How finely its strokes are sampled, in doublings, given that of the last frame.
    pub fn fineness(&self, before: Option<i8>) -> i8 {
        // Only rows can be sampled anew and stay where they are.
        let wanted = if self.hatching.lay == Lay::Rows {
            self.magnification().log2().clamp(-3.0, 1.0)
        } else {
            0.0
        };
        before
            .filter(|&known| (f32::from(known) - wanted).abs() < RESAMPLING_DOUBLINGS)
            .unwrap_or(wanted.round() as i8)
    }

    /// How many times as large the object now appears as its rows were laid out.
    fn magnification(&self) -> f32 {
        self.size / self.rescaling()
    }
}

/// The rows that were traced for one object, by layer and by level of detail. It only saves work.
#[derive(Clone, Default)]
pub struct RowCache {
    layers: Vec<(Layout, Vec<Arc<Rows>>)>,
}

/// The visible strokes in batches, and the cache for the next frame.
pub fn hatch(job: &Hatch, fineness: i8, cache: &RowCache) -> (Vec<Vec<MarkPoint>>, RowCache) {
    let (mut batches, mut layers) = (Vec::new(), Vec::new());
    // Computed here, or each of the parallel tasks below would do so.
    job.posed.mesh.broad_normals();
    let count = job.hatching.tone.unwrap_or(job.hatching.layers).ceil() as usize;
    for layer in 0..if job.hatching.lay == Lay::Dots {
        count.min(1)
    } else {
        count
    } {
        let cached = cache.layers.get(layer);
        let layout = layout(job, layer, fineness);
        let mut levels = cached
            .filter(|(known, _)| *known == layout)
            .map_or_else(Vec::new, |(_, levels)| levels.clone());
        batches.extend(match layout.lay {
            Lay::Dots => dots::stipple(&Shading::new(job, layer, 0), &layout, &mut levels),
            Lay::Rows | Lay::Curvature => strokes(job, &layout, &mut levels),
        });
        layers.push((layout, levels));
    }
    (batches, RowCache { layers })
}

/// Adds to `levels` as far as the view needs.
fn strokes(job: &Hatch, layout: &Layout, levels: &mut Vec<Arc<Rows>>) -> Vec<Vec<MarkPoint>> {
    let next = |coarser: &[Arc<Rows>]| match layout.lay {
        Lay::Curvature => flow::trace(job.posed.mesh.rest(), layout, coarser),
        _ => field::trace(job.posed.mesh.rest(), layout, coarser.len()),
    };
    if levels.is_empty() {
        levels.push(next(&[]).into());
    }
    // Streamlines are sampled more finely with each level too.
    let growth = if layout.lay == Lay::Curvature { 2 } else { 1 };
    let deepest = (1..=MOST_DOUBLINGS)
        .take_while(|level| levels[0].points.len() << (growth * level) <= MOST_POINTS)
        .count();
    let (shading, mut batches) = (Shading::new(job, layout.layer, deepest), Vec::new());
    for level in 0..=deepest {
        if level == levels.len() {
            levels.push(next(levels).into());
        }
        let (mut drawn, widest_spacing) = shading.draw(&levels[level], level as u8);
        batches.append(&mut drawn);
        if !shading::needs_rows_between(widest_spacing / (1 << level) as f32) {
            break;
        }
    }
    batches
}

fn layout(job: &Hatch, layer: usize, fineness: i8) -> Layout {
    let Hatching {
        lay, angle, cross, ..
    } = *job.hatching;
    Layout {
        mesh: job.posed.mesh.id,
        view_from_mesh: job.opening.view_from_mesh * job.rescaling(),
        layer,
        lay,
        angle: angle + layer as f32 * cross,
        turn: layer as f32 * cross,
        north: job.north,
        spacing: job.first_spacing,
        length: job.hatching.length,
        overlap: job.brush_taper.min(job.hatching.length / 3.0),
        fineness,
    }
}

#[cfg(test)]
mod tests;
