//! Samples a frame's pattern and attaches the samples to the surface, for the next frame (§4.4.3).

use glam::{Vec2, Vec3};

use super::{FittedBrushPath, PatternedPath, StrokePosition, TaperLengths};
use crate::engine::mesh::MeshPrimitive;

/// The greatest distance between samples, in points. The thesis has 6 pixels.
pub const SAMPLE_SPACING: f32 = 8.0;
const MIN_SAMPLES_PER_BRUSH_PATH: f32 = 2.0;

/// The pattern at one point of a brush path, attached to the surface under that point.
#[derive(Clone, Copy, Debug)]
pub struct PatternSample {
    /// The face or wire under it.
    pub site: MeshPrimitive,
    /// Its position in the mesh's space, in the pose that it was taken on.
    pub position: Vec3,
    pub screen: Vec2,
    /// The unit tangent of the path on screen.
    pub direction: Vec2,
    pub brush_path_id: u64,
    /// The prototype seed of the brush path.
    pub prototype: u64,
    pub s: f32,
    /// The length of path that the sample represents on each side, in points.
    pub half_length: f32,
    pub t: f64,
    /// dt/ds.
    pub slope: f64,
    pub stroke_position: StrokePosition,
    /// The size of the brush path, if it is a loop.
    pub lap: Option<LoopLap>,
}

/// How much `s` and `t` grow in one trip round a loop.
#[derive(Clone, Copy, Debug)]
pub struct LoopLap {
    pub length: f32,
    pub pattern_length: f64,
}

pub fn sample_count(brush_path: &FittedBrushPath) -> f32 {
    (brush_path.length() / SAMPLE_SPACING)
        .ceil()
        .max(MIN_SAMPLES_PER_BRUSH_PATH)
}

/// Appends even samples of each brush path to `samples`. Bridged gaps get no samples, since they lie on no surface.
pub fn sample_path(
    patterned: &PatternedPath,
    tapers: Option<TaperLengths>,
    samples: &mut Vec<PatternSample>,
) {
    for brush_path in &patterned.brush_paths {
        let count = sample_count(brush_path);
        let half_length = brush_path.length() / count / 2.0;
        let lap = brush_path.is_loop.then(|| LoopLap {
            length: brush_path.length(),
            pattern_length: brush_path.extent(),
        });
        for i in 0..count as usize {
            let s = brush_path.from + (2 * i + 1) as f32 * half_length;
            let point = patterned.path.at(s);
            let Some(site) = point.site else {
                continue;
            };
            let (t, slope) = brush_path.at(s);
            samples.push(PatternSample {
                site,
                position: point.position,
                screen: point.screen,
                direction: patterned.path.heading(s, half_length),
                brush_path_id: brush_path.id,
                prototype: brush_path.prototype,
                s,
                half_length,
                t,
                slope,
                stroke_position: patterned.stroke_position(s, tapers),
                lap,
            });
        }
    }
}
