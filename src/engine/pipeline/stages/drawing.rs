//! The drawing stage: gathers what a renderer needs for one eye, and adds what the display calls
//! for: a test pattern, the seam of a panorama, and the caption of live code.

use std::sync::Arc;

use glam::{Affine3A, Vec2, Vec3, vec2};

use super::pose::{FrameEye, PreparedScene};
use crate::engine::camera::{Eye, HEIGHT_POINTS};
use crate::engine::dabs;
use crate::engine::display::{self, ScreenShape};
use crate::engine::drawing::media::{Painting, Paper, PaperStock};
use crate::engine::drawing::{Background, Drawing, StrokePoint};
use crate::engine::look::{Color, Group, LookNode, TestPattern};
use crate::engine::pipeline::context::FrameContext;
use crate::engine::stroke::{OverlayPainter, VectorText};

/// Joins `strokes` with the scene's surfaces, papers and lighting, as one eye's drawing.
pub fn assemble(
    context: &FrameContext,
    scene: &PreparedScene,
    eye: &FrameEye,
    strokes: Vec<StrokePoint>,
) -> Drawing {
    let look = &context.show.look;
    let params = look
        .defined_names(Group::Param)
        .map(|name| (name.clone(), look.read(Some(name), context.moment)))
        .collect();
    let mut drawing = Drawing {
        eye: eye.camera,
        eye_setup: eye.setup.clone(),
        world: context.request.bounds.sphere,
        time: context.request.time,
        page: scene.background.clone(),
        stocks: scene.stocks.clone(),
        lighting: scene.lighting.clone(),
        params,
        surfaces: scene.surfaces.clone(),
        decals: eye.decals.clone(),
        painting: painting_for(context, scene, eye),
        media: scene.media.clone(),
        strokes,
        post_process: scene.post_process.clone(),
    };
    if let Some(pattern) = scene.test_pattern {
        replace_with_test_pattern(&mut drawing, pattern, scene.scene_from_display);
    }
    if let Some(chart) = drawing.eye.wide_projection {
        break_at_seams(&mut drawing.strokes);
        if let Some(period) = chart.period() {
            drawing.strokes = wrap_around(&drawing.strokes, drawing.eye.extent.x, period);
        }
    }
    let shows_code = || {
        look.read_one(
            &LookNode::defaults(Group::Stage).key("code"),
            context.moment,
        )
    };
    if context.mode.builds_strokes() && shows_code() {
        drawing.post_process.caption = Some(code_caption(&context.show.code, &drawing.eye));
    }
    drawing
}

/// The scene's paint, with the dabs that one eye may see.
fn painting_for(context: &FrameContext, scene: &PreparedScene, eye: &FrameEye) -> Painting {
    let mut painting = scene.painting.clone();
    if context.mode.builds_strokes() && !painting.is_empty() {
        let surfaces = scene.surfaces.iter().enumerate();
        let seen = surfaces.filter(|&(index, _)| eye.occlusion.may_see(index));
        let seen: Vec<_> = seen.map(|(_, surface)| surface).collect();
        let place = || dabs::place(&painting, &seen, &eye.camera);
        painting.dabs = context.timers().hatching.time(place);
    }
    painting
}

fn replace_with_test_pattern(
    drawing: &mut Drawing,
    pattern: TestPattern,
    scene_from_display: Affine3A,
) {
    const LINE_RADIUS_PT: f32 = 1.4;
    const WHITE: [u8; 4] = [u8::MAX; 4];
    let shape = &drawing.eye_setup.display.shape;
    let aspect = drawing.eye.extent.x / HEIGHT_POINTS;
    let (lines, grey) = match pattern {
        TestPattern::Grid => (straight_grid(shape, aspect), 0.0),
        TestPattern::Surface => (shape.graticule(aspect), 0.0),
        TestPattern::White => (Vec::new(), 1.0),
    };
    drawing.page = Background {
        color: Color([grey, grey, grey, 1.0]),
        backdrop: None,
        paper: Paper::default(),
    };
    drawing.stocks = vec![PaperStock::default()];
    drawing.surfaces = Vec::new();
    drawing.decals = Arc::default();
    drawing.painting = Painting::default();
    drawing.strokes = Vec::new();
    drawing.media = Vec::new();

    let view = drawing.eye.object_view(scene_from_display);
    let mut overlay = OverlayPainter::on(drawing);
    for line in lines {
        for run in line.chunk_by(|&a, &b| view.clip_segment(a, b).is_some()) {
            let on_screen = run.iter().map(|&point| view.project(point).screen);
            overlay.line(on_screen, LINE_RADIUS_PT, WHITE);
        }
    }
}

/// A grid of lines that are straight in space: across the display's opening, or on the walls of a
/// cube around a spherical display.
fn straight_grid(shape: &ScreenShape, aspect: f32) -> Vec<Vec<Vec3>> {
    /// From the centre to the top edge.
    const CELLS: f32 = 4.0;
    if !matches!(shape, ScreenShape::Sphere(_)) {
        let half_size = shape.half_opening(aspect);
        let cells = CELLS * half_size / half_size.y;
        let position = |cell: Vec2| Some((cell * half_size.y / CELLS).extend(0.0));
        return display::grid_lines([-cells, cells], position);
    }
    let wall = |face: usize| {
        let [normal, right, up] = [0, 1, 2].map(|turn| Vec3::AXES[(face + turn) % 3]);
        let center = if face < 3 { normal } else { -normal };
        let position = move |cell: Vec2| Some(center + (cell.x * right + cell.y * up) / CELLS);
        display::grid_lines([Vec2::splat(-CELLS), Vec2::splat(CELLS)], position)
    };
    (0..6).flat_map(wall).collect()
}

/// Drops the segments that jump across a seam of a wide projection.
fn break_at_seams(strokes: &mut [StrokePoint]) {
    const MAX_SEGMENT_PT: f32 = HEIGHT_POINTS / 2.0;
    for i in 1..strokes.len() {
        if strokes[i - 1].position.distance(strokes[i].position) > MAX_SEGMENT_PT {
            strokes[i - 1].overlap_count = 0;
        }
    }
}

/// Copies each stroke that runs over one edge of a panorama, so that it comes in again at the
/// other.
fn wrap_around(strokes: &[StrokePoint], width: f32, period: f32) -> Vec<StrokePoint> {
    let half_width = width / 2.0;
    let mut wrapped = Vec::with_capacity(strokes.len());
    for stroke in strokes.split_inclusive(|point| !point.starts_segment()) {
        let crosses_edge = |side: f32| {
            let mut points = stroke.iter();
            points.any(|point| side * (point.position.x - half_width) + point.radius > half_width)
        };
        let mut add_copy = |shift: f32| {
            wrapped.extend(stroke.iter().map(|point| StrokePoint {
                position: point.position + vec2(shift, 0.0),
                ..*point
            }));
        };
        add_copy(0.0);
        if crosses_edge(1.0) {
            add_copy(-period);
        }
        if crosses_edge(-1.0) {
            add_copy(period);
        }
    }
    wrapped
}

/// The latest code, for the audience, on dark bars at the bottom left.
fn code_caption(code: &[String], eye: &Eye) -> Arc<Drawing> {
    const LETTER_HEIGHT_PT: f32 = 17.0;
    const MIN_LETTER_HEIGHT_PT: f32 = 0.6 * LETTER_HEIGHT_PT;
    const LEADING_PT: f32 = 2.2 * LETTER_HEIGHT_PT;
    const BAR_RADIUS_PT: f32 = 0.47 * LEADING_PT;
    const MARGIN_PT: f32 = 45.0;
    /// On a dome the caption is near the middle, since the corners do not show.
    const WIDE_MARGIN_PT: f32 = 0.22 * HEIGHT_POINTS;
    const BAR_COLOR: [u8; 4] = [20, 20, 26, 215];
    const NEWEST_COLOR: [u8; 4] = [255, 222, 130, 255];
    const OLDER_COLOR: [u8; 4] = [235, 235, 235, 255];

    let extent = eye.extent;
    let is_wide = eye.wide_projection.is_some();
    let margin = if is_wide { WIDE_MARGIN_PT } else { MARGIN_PT };
    let mut caption = Drawing::transparent(extent.x / extent.y);
    let mut overlay = OverlayPainter::on(&mut caption);
    for (row, line) in code.iter().rev().enumerate() {
        let lettering = VectorText::new(line);
        let fitting_height = (extent.x - 2.0 * margin) / lettering.width;
        let height = LETTER_HEIGHT_PT.min(fitting_height);
        let height = height.max(MIN_LETTER_HEIGHT_PT);
        let start = vec2(margin, extent.y - margin - LEADING_PT * row as f32);
        let end = start + vec2(height * lettering.width, 0.0);
        let color = if row == 0 { NEWEST_COLOR } else { OLDER_COLOR };
        overlay.line([start, end], BAR_RADIUS_PT, BAR_COLOR);
        overlay.text(&lettering, start, height, color);
    }
    caption.into()
}
