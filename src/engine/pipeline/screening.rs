//! What a screen adds to a frame: the eyes, its test patterns, and the wrapping of a panorama.

use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3, vec2};

use super::{Request, Show};
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::display::{self, DisplaySetup, EyeArrangement, InvalidSetting, Shape};
use crate::engine::drawing::media::{Paper, PaperStock};
use crate::engine::drawing::{Background, Drawing, StrokePoint};
use crate::engine::look::{Camera, Color, Moment, Screen, Stereo, TestPattern};
use crate::engine::scene::asset::Optics;
use crate::engine::scene::{self, Placed};
use crate::engine::stroke::Overlay;

/// In a wide view an orbiting camera comes nearer, until what it framed spans this many degrees.
const WIDE_FRAMING: f32 = 80.0;
/// In points.
const GRID_RADIUS: f32 = 1.4;

impl Show {
    pub fn seating(
        &self,
        request: &Request,
        in_models: &[Placed<Optics>],
        moment: Moment,
    ) -> (EyeArrangement, Vec<InvalidSetting>) {
        let (mut camera, screen, stereo): (Camera, Screen, Stereo) = (
            self.look.read(None, moment),
            self.look.read(None, moment),
            self.look.read(None, moment),
        );
        let (mut misfits, mut nudge) = (Vec::new(), request.nudge);
        let venue = Arc::new(DisplaySetup::new(
            &screen,
            &stereo,
            &self.fittings,
            &mut misfits,
        ));
        if matches!(venue.shape, Shape::Sphere(_)) {
            camera.orthographic = false;
            if camera.position.is_none() && camera.from_model.is_none() {
                let [own, wide] =
                    [camera.fov, WIDE_FRAMING].map(|angle| (angle.to_radians() / 2.0).sin());
                nudge.retreat += (own / wide).log2().min(0.0);
            }
        }
        let aim = scene::aim(
            &camera,
            in_models,
            request.bounds,
            nudge,
            venue.source_aspect(request.size),
        );
        let head = if screen.track {
            request.nudge.head
        } else {
            Vec3::ZERO
        };
        (
            venue.seat(&aim, (&screen, &stereo), (head, request.size), &mut misfits),
            misfits,
        )
    }
}

/// Lines that are straight in space: in the opening, or on the walls of a cube around a sphere.
fn straight_grid(shape: &Shape, aspect: f32) -> Vec<Vec<Vec3>> {
    const CELLS: f32 = 4.0;
    if !matches!(shape, Shape::Sphere(_)) {
        let half = shape.opening(aspect);
        let count = CELLS * half / half.y;
        return display::net([-count, count], |at| {
            Some((at * half.y / CELLS).extend(0.0))
        });
    }
    let wall = |face: usize| {
        let [out, right, up] = [0, 1, 2].map(|turn| Vec3::AXES[(face + turn) % 3]);
        let middle = if face < 3 { out } else { -out };
        display::net([Vec2::splat(-CELLS), Vec2::splat(CELLS)], move |at| {
            Some(middle + (at.x * right + at.y * up) / CELLS)
        })
    };
    (0..6).flat_map(wall).collect()
}

/// Replaces all that is drawn.
pub fn show_pattern(drawing: &mut Drawing, pattern: TestPattern, scene_from_venue: Affine3A) {
    let (shape, aspect) = (
        &drawing.seat.venue.shape,
        drawing.eye.extent.x / HEIGHT_POINTS,
    );
    let (lines, page) = match pattern {
        TestPattern::Grid => (straight_grid(shape, aspect), 0.0),
        TestPattern::Surface => (shape.graticule(aspect), 0.0),
        TestPattern::White => (Vec::new(), 1.0),
    };
    drawing.ground = Background {
        background: Color([page, page, page, 1.0]),
        backdrop: None,
        paper: Paper::default(),
    };
    (
        drawing.stocks,
        drawing.surfaces,
        drawing.strokes,
        drawing.media,
    ) = (
        vec![PaperStock::default()],
        Vec::new(),
        Vec::new(),
        Vec::new(),
    );
    let (view, mut overlay) = (drawing.eye.seeing(scene_from_venue), Overlay::on(drawing));
    for line in lines {
        for run in line.chunk_by(|&a, &b| view.part_in_view(a, b).is_some()) {
            overlay.line(
                run.iter().map(|&point| view.project(point).screen),
                GRID_RADIUS,
                [u8::MAX; 4],
            );
        }
    }
}

/// Drops the segments that jump across a tear in a wide view. In a panorama, a stroke that runs over
/// one edge comes in again at the other.
pub fn mend(drawing: &mut Drawing) {
    let (Some(chart), width) = (drawing.eye.chart, drawing.eye.extent.x) else {
        return;
    };
    for i in 1..drawing.strokes.len() {
        if drawing.strokes[i - 1]
            .position
            .distance(drawing.strokes[i].position)
            > HEIGHT_POINTS / 2.0
        {
            drawing.strokes[i - 1].rivals = 0;
        }
    }
    let Some(period) = chart.period() else { return };
    let copies = |stroke: &[StrokePoint]| {
        let is_past = |side: f32| {
            stroke
                .iter()
                .any(|point| side * (point.position.x - width / 2.0) + point.radius > width / 2.0)
        };
        let shifts = [
            (true, 0.0),
            (is_past(1.0), -period),
            (is_past(-1.0), period),
        ];
        let shifts = shifts
            .into_iter()
            .filter(|(is_needed, _)| *is_needed)
            .map(|(_, shift)| vec2(shift, 0.0));
        shifts
            .flat_map(|shift| {
                stroke.iter().map(move |point| StrokePoint {
                    position: point.position + shift,
                    ..*point
                })
            })
            .collect::<Vec<_>>()
    };
    drawing.strokes = drawing
        .strokes
        .split_inclusive(|point| !point.starts_segment())
        .flat_map(copies)
        .collect();
}
