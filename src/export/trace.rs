//! The trace: one line of JSON for each frame and eye, with every brush path.

use std::time::Duration;

use glam::{DAffine3, DMat4, DVec3};
use serde::Serialize;

use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::coherence::BrushPath;
use crate::engine::display::Side;
use crate::engine::drawing::Drawing;
use crate::engine::inspect::Figures;
use crate::engine::lines::Path;
use crate::engine::look::LineKind;
use crate::engine::pipeline::{Lines, Timings, View};

/// A knot this close to one of the path's own points, in points, is not listed beside it.
const SAME_PLACE: f32 = 0.02;

#[derive(Serialize)]
pub struct Record<'a> {
    frame: u64,
    time: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    side: Option<Side>,
    size: [u32; 2],
    camera: Camera,
    paths: Vec<TracedPath<'a>>,
    ms: Milliseconds,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steadiness: Option<Figures>,
}

#[derive(Serialize)]
pub struct Camera {
    pub eye: [f64; 3],
    /// No matrix describes a wide view.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub view_projection: Option<[f64; 16]>,
}

#[derive(Serialize)]
pub struct TracedPath<'a> {
    pub id: u64,
    pub object: &'a str,
    pub kind: LineKind,
    pub hidden: bool,
    pub period: f64,
    pub screen: Vec<[f32; 2]>,
    pub world: Vec<[f64; 3]>,
    pub t: Vec<f64>,
}

#[derive(Serialize)]
struct Milliseconds {
    lines: f64,
    frame: f64,
}

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e3
}

/// From the posed scene to parameterized brush paths.
pub fn line_time(timings: &Timings) -> Duration {
    timings.paths + timings.coherence
}

impl Camera {
    pub fn of(Drawing { eye, world, .. }: &Drawing) -> Self {
        // Clip space has no scale of its own. With this one, w is the depth in the world's units.
        let scale = if eye.is_parallel() { 1.0 } else { world.radius };
        let scene_from_world = DMat4::from_scale(DVec3::splat(world.radius.recip()))
            * DMat4::from_translation(-world.centre);
        Self {
            eye: world
                .unfit()
                .transform_point3(eye.position().into())
                .to_array(),
            view_projection: eye.chart.is_none().then(|| {
                (scale * eye.clip_from_scene.as_dmat4() * scene_from_world).to_cols_array()
            }),
        }
    }
}

impl<'a> Record<'a> {
    /// `size` is the output's, and `elapsed` the time of the whole frame.
    pub fn new(
        frame: u64,
        view: &'a View,
        size: [u32; 2],
        timings: &Timings,
        elapsed: Duration,
    ) -> Self {
        let size = view.drawing.seat.unwarped_size(size);
        Self {
            frame,
            time: view.drawing.time,
            side: view.drawing.seat.side,
            size,
            camera: Camera::of(&view.drawing),
            paths: paths(view, size[1]),
            steadiness: None,
            ms: Milliseconds {
                lines: milliseconds(line_time(timings)),
                frame: milliseconds(elapsed),
            },
        }
    }
}

/// In the pixels of a picture of this `height`.
pub fn paths(view: &View, height: u32) -> Vec<TracedPath<'_>> {
    let pixels_per_point = f64::from(height) / f64::from(HEIGHT_POINTS);
    let mut paths = Vec::new();
    for lines in &view.lines {
        let world_from_mesh =
            view.drawing.world.unfit() * lines.posed.scene_from_mesh.as_daffine3();
        for strand in &lines.track.strands {
            paths.extend(strand.brush_paths.iter().map(|brush_path| {
                traced(
                    lines,
                    world_from_mesh,
                    &strand.path,
                    brush_path,
                    pixels_per_point,
                )
            }));
        }
    }
    paths
}

/// Both the path's points and the knots are listed, so that everything is linear between entries.
fn traced<'a>(
    lines: &'a Lines,
    world_from_mesh: DAffine3,
    path: &Path,
    brush_path: &BrushPath,
    pixels_per_point: f64,
) -> TracedPath<'a> {
    let (from, to) = (brush_path.from, brush_path.to);
    let knots =
        (1..brush_path.knots.len() - 1).map(|knot| from + knot as f32 * brush_path.knot_spacing());
    let mut stops: Vec<f32> = path
        .indices_within(from + SAME_PLACE, to - SAME_PLACE)
        .map(|(s, _)| s)
        .chain(knots)
        .chain([from])
        .collect();
    stops.sort_by(f32::total_cmp);
    stops.dedup_by(|next, kept| *next - *kept < SAME_PLACE);
    stops.push(to);
    let mut points: Vec<_> = stops.iter().map(|&s| path.at(s)).collect();
    if path.closed && brush_path.length() >= path.length() - SAME_PLACE {
        points[stops.len() - 1] = points[0];
    }
    TracedPath {
        id: brush_path.id,
        object: &lines.object,
        kind: lines.kind,
        hidden: lines.is_hidden,
        period: f64::from(lines.period) * pixels_per_point,
        screen: points
            .iter()
            .map(|point| (point.screen * pixels_per_point as f32).to_array())
            .collect(),
        world: points
            .iter()
            .map(|point| {
                world_from_mesh
                    .transform_point3(point.position.into())
                    .to_array()
            })
            .collect(),
        t: stops
            .iter()
            .map(|&s| brush_path.at(s).0 * pixels_per_point)
            .collect(),
    }
}
