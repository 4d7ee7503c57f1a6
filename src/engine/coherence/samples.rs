//! The samples of a frame's pattern that are left on the surface for the next (§4.4.3).

use glam::Vec2;

use super::{BrushPath, Strand, StrokePosition, Tapers};
use crate::engine::mesh::{Mesh, SurfacePoint};

/// In points. The thesis has 6 pixels.
pub const SAMPLE_SPACING: f32 = 8.0;
/// Even the shortest brush path gets this many samples.
const FEWEST_SAMPLES: f32 = 2.0;

#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub point: SurfacePoint,
    pub screen: Vec2,
    /// The way that the path ran on screen.
    pub heading: Vec2,
    pub brush_path: u64,
    pub prototype: u64,
    pub s: f32,
    /// The sample stands for this much of the path on each side.
    pub reach: f32,
    pub t: f64,
    /// dt/ds.
    pub slope: f64,
    pub standing: StrokePosition,
    /// The length and the amount of pattern once around, if the brush path was a loop.
    pub lap: Option<(f32, f64)>,
}

pub fn take(strand: &Strand, mesh: &Mesh, tapers: Option<Tapers>) -> Vec<Sample> {
    let count = |brush_path: &BrushPath| {
        (brush_path.length() / SAMPLE_SPACING)
            .ceil()
            .max(FEWEST_SAMPLES)
    };
    let mut samples =
        Vec::with_capacity(strand.brush_paths.iter().map(count).sum::<f32>() as usize);
    for brush_path in &strand.brush_paths {
        let count = count(brush_path);
        let reach = brush_path.length() / count / 2.0;
        let sample = |i: usize| {
            let s = brush_path.from + (2 * i + 1) as f32 * reach;
            let (at, (t, slope)) = (strand.path.at(s), brush_path.at(s));
            Some(Sample {
                point: mesh.locate(at.site?, at.position),
                screen: at.screen,
                heading: strand.path.heading(s, reach),
                brush_path: brush_path.id,
                prototype: brush_path.prototype,
                standing: strand.standing(s, tapers),
                lap: brush_path
                    .is_loop
                    .then(|| (brush_path.length(), brush_path.extent())),
                s,
                reach,
                t,
                slope,
            })
        };
        samples.extend((0..count as usize).filter_map(sample));
    }
    samples
}
