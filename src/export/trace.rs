//! The trace: one line of JSON for each frame and eye, with every brush path.

use std::time::Duration;

use glam::{DAffine3, DMat4, DVec3, DVec4};
use serde::Serialize;

use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::coherence::FittedBrushPath;
use crate::engine::display::EyeSide;
use crate::engine::drawing::Drawing;
use crate::engine::inspect::SteadinessRecord;
use crate::engine::lines::Path;
use crate::engine::look::LineKind;
use crate::engine::pipeline::{EyeView, Timings, TrackedLines};

/// Samples of a path that are closer together than this are listed as one.
const MERGE_DISTANCE_POINTS: f32 = 0.02;

/// One line of the trace: what one eye sees in one frame.
#[derive(Serialize)]
pub struct TraceRecord<'a> {
    frame: u64,
    /// In seconds.
    time: f64,
    /// Which eye this is, in stereo.
    #[serde(skip_serializing_if = "Option::is_none")]
    side: Option<EyeSide>,
    /// The size of the unwarped picture, in pixels.
    size: [u32; 2],
    camera: TracedCamera,
    paths: Vec<TracedPath<'a>>,
    ms: Milliseconds,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steadiness: Option<SteadinessRecord>,
}

/// The camera of a trace, in world coordinates.
#[derive(Serialize)]
pub struct TracedCamera {
    /// The eye's position.
    pub eye: [f64; 3],
    /// From world to clip space, column by column. `None` for a wide view, which is not linear.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub view_projection: Option<[f64; 16]>,
}

/// A brush path as a polyline. `screen`, `world` and `t` have one entry for each vertex.
#[derive(Serialize)]
pub struct TracedPath<'a> {
    pub id: u64,
    pub object: &'a str,
    pub kind: LineKind,
    pub hidden: bool,
    /// The length of one repeat of the brush's pattern, in pixels.
    pub period: f64,
    /// In pixels from the top left.
    pub screen: Vec<[f32; 2]>,
    pub world: Vec<[f64; 3]>,
    /// The stroke parameter, which places the pattern along the path, in pixels.
    pub t: Vec<f64>,
}

/// How long a frame took.
#[derive(Serialize)]
struct Milliseconds {
    /// The part that [`line_time`] measures.
    lines: f64,
    frame: f64,
}

/// Converts a duration to milliseconds, truncated to three decimal places.
pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e3
}

/// The time taken to get from the posed scene to parameterized brush paths.
pub fn line_time(timings: &Timings) -> Duration {
    timings.paths + timings.coherence
}

impl TracedCamera {
    pub fn of(Drawing { eye, world, .. }: &Drawing) -> Self {
        let scene_from_world = DMat4::from_scale(DVec3::splat(world.radius.recip()))
            * DMat4::from_translation(-world.centre);
        // Clip space has no scale of its own. With this one, w is the depth in the world's units.
        let clip_scale = if eye.is_orthographic() {
            1.0
        } else {
            world.radius
        };
        // A trace has the usual depth, w − z, which rises from 0 at the near plane.
        let unreverse = DMat4::from_cols(DVec4::X, DVec4::Y, -DVec4::Z, DVec4::Z + DVec4::W);
        let clip_from_scene = unreverse * eye.clip_from_scene.as_dmat4();
        let clip_from_world = clip_scale * clip_from_scene * scene_from_world;
        let is_wide_view = eye.wide_projection.is_some();
        let position = world
            .world_from_unit()
            .transform_point3(eye.position().into());
        Self {
            eye: position.to_array(),
            view_projection: (!is_wide_view).then_some(clip_from_world.to_cols_array()),
        }
    }
}

impl<'a> TraceRecord<'a> {
    /// Traces one view. `size` is the output's, in pixels, and `elapsed` is the whole frame's time.
    pub fn new(
        frame: u64,
        view: &'a EyeView,
        size: [u32; 2],
        timings: &Timings,
        elapsed: Duration,
    ) -> Self {
        let size = view.drawing.eye_setup.unwarped_size(size);
        Self {
            frame,
            time: view.drawing.time,
            side: view.drawing.eye_setup.side,
            size,
            camera: TracedCamera::of(&view.drawing),
            paths: paths(view, size[1]),
            steadiness: None,
            ms: Milliseconds {
                lines: milliseconds(line_time(timings)),
                frame: milliseconds(elapsed),
            },
        }
    }
}

/// Every brush path of `view`, in the pixels of a picture of this `height`.
pub fn paths(view: &EyeView, height: u32) -> Vec<TracedPath<'_>> {
    let pixels_per_point = f64::from(height) / f64::from(HEIGHT_POINTS);
    let mut paths = Vec::new();
    for lines in &view.lines {
        let world_from_mesh =
            view.drawing.world.world_from_unit() * lines.posed.scene_from_mesh.as_daffine3();
        for strand in &lines.track.patterned_paths {
            let path = &strand.path;
            for brush_path in &strand.brush_paths {
                let traced = trace_path(lines, world_from_mesh, path, brush_path, pixels_per_point);
                paths.push(traced);
            }
        }
    }
    paths
}

/// The arc lengths along `path` at which a brush path is sampled, in points.
///
/// They include both the path's vertices and the knots, so everything is linear between samples.
fn sample_arc_lengths(path: &Path, brush_path: &FittedBrushPath) -> Vec<f32> {
    let from = brush_path.from;
    let to = brush_path.to;
    let vertices = path.indices_within(from + MERGE_DISTANCE_POINTS, to - MERGE_DISTANCE_POINTS);
    let mut arc_lengths: Vec<f32> = vertices.map(|(arc_length, _)| arc_length).collect();
    for knot in 1..brush_path.knots.len() - 1 {
        arc_lengths.push(from + knot as f32 * brush_path.knot_spacing());
    }
    arc_lengths.push(from);
    arc_lengths.sort_by(f32::total_cmp);
    arc_lengths.dedup_by(|next, kept| *next - *kept < MERGE_DISTANCE_POINTS);
    arc_lengths.push(to);
    arc_lengths
}

fn trace_path<'a>(
    lines: &'a TrackedLines,
    world_from_mesh: DAffine3,
    path: &Path,
    brush_path: &FittedBrushPath,
    pixels_per_point: f64,
) -> TracedPath<'a> {
    let arc_lengths = sample_arc_lengths(path, brush_path);
    let mut points: Vec<_> = arc_lengths.iter().map(|&s| path.at(s)).collect();
    let is_whole_loop = path.closed && brush_path.length() >= path.length() - MERGE_DISTANCE_POINTS;
    if is_whole_loop {
        // Close the loop exactly, whatever the rounding.
        points[arc_lengths.len() - 1] = points[0];
    }

    let screen = points
        .iter()
        .map(|point| (point.screen * pixels_per_point as f32).to_array());
    let world = points
        .iter()
        .map(|point| world_from_mesh.transform_point3(point.position.into()));
    let parameters = arc_lengths.iter().map(|&s| {
        let (parameter, _slope) = brush_path.at(s);
        parameter * pixels_per_point
    });
    TracedPath {
        id: brush_path.id,
        object: &lines.object,
        kind: lines.kind,
        hidden: lines.is_hidden,
        period: f64::from(lines.period) * pixels_per_point,
        screen: screen.collect(),
        world: world.map(|position| position.to_array()).collect(),
        t: parameters.collect(),
    }
}
