//! The overlays that show line extraction and visibility, and the levels of detail of marks.

use glam::{Vec2, vec2};
use image::{Rgba, RgbaImage};

use super::Inspection;
use super::canvas::{
    BLACK, BLUE, DepthTestedPoint, GREEN, InspectorZoom, ORANGE, OverlayCanvas, PURPLE, RED, Rgba8,
};
use crate::base::random;
use crate::engine::drawing::Drawing;
use crate::engine::lines::{self, IdImage, LineQuery, Path};
use crate::engine::look::{Color, LineKind};
use crate::engine::pipeline::EyeView;
use crate::engine::scene::asset::{PatchTexture, TextureWrap};
use crate::engine::scene::{OccluderRole, Occluders};

const LEVEL_COLORS: [Rgba8; 6] = [BLACK, BLUE, GREEN, ORANGE, RED, PURPLE];
/// The ID image is shown with this many pixels on its longer side.
const ID_IMAGE_SIDE_PX: f32 = 1280.0;
/// The ends of two silhouettes form a cusp if they are closer than this, in points.
const CUSP_TOLERANCE: f32 = 4.0;

/// Extracts the drawn lines of the wanted kinds again, with no test of visibility.
///
/// Returns a list of paths for each object and kind. The flag beside a path says whether it is a
/// silhouette that folds away from the eye.
fn lines_before_visibility(
    view: &EyeView,
    is_wanted: impl Fn(LineKind) -> bool,
) -> Vec<Vec<(Path, bool)>> {
    let Drawing { surfaces, eye, .. } = &view.drawing;
    let occluders = Occluders::new(
        surfaces
            .iter()
            .map(|surface| (surface.posed.clone(), OccluderRole::default())),
    );
    let mut extracted = Vec::new();
    for drawn in &view.lines {
        if drawn.is_hidden || !is_wanted(drawn.kind) {
            continue;
        }
        let object_index = surfaces
            .iter()
            .position(|surface| surface.object == drawn.object);
        if let Some(object_index) = object_index {
            let query = LineQuery::plain(object_index, drawn.kind);
            extracted.push(lines::project_untested(&occluders, eye, query));
        }
    }
    extracted
}

/// Replaces the surfaces and the strokes of a drawing with its ID image, as in figure 4.6.
///
/// Each face has its own shade of red, and each object adds its own amount of blue.
pub fn replace_with_id_image(drawing: &mut Drawing, zoom: InspectorZoom) {
    let objects: Vec<_> = drawing
        .surfaces
        .drain(..)
        .map(|surface| surface.posed)
        .collect();
    let id_image = IdImage::new(&drawing.eye, &objects);
    let size = zoom.extent * ID_IMAGE_SIDE_PX / zoom.extent.max_element();
    let size = size.ceil().as_uvec2();
    let pixel_color = |x: u32, y: u32| {
        let displayed = (vec2(x as f32, y as f32) + 0.5) / size.as_vec2() * zoom.extent;
        let Some((object, face)) = id_image.at(zoom.frame_from_display(displayed)) else {
            return Rgba([0, 0, 0, 255]);
        };
        let red = 90.0 + 140.0 * random::unit(face.0.into(), 0);
        let blue = 90.0 * (0.618 * object as f32).fract();
        Rgba([red as u8, 0, blue as u8, 255])
    };
    drawing.page.backdrop = Some(PatchTexture {
        picture: RgbaImage::from_fn(size.x, size.y, pixel_color).into(),
        wraps: [TextureWrap::Clamp; 2],
    });
    drawing.page.color = Color([0.0, 0.0, 0.0, 1.0]);
    for stock in &mut drawing.stocks {
        *stock = Default::default();
    }
    drawing.strokes.clear();
}

/// Draws the lines over the ID image, each in its own shade: green if visible, and blue if hidden.
pub fn draw_id_lines(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    for lines in &inspection.view.lines {
        for patterned in &lines.track.patterned_paths {
            let shade = 130 + (random::mix(patterned.brush_paths[0].id, 0) % 126) as u8;
            let color = if lines.is_hidden {
                [60, 90, shade, 255]
            } else {
                [30, shade, 60, 255]
            };
            canvas.path(&patterned.path, 1.3, color);
        }
    }
    canvas.add_legend(
        "ID image:",
        &[
            ([180, 0, 0, 255], "faces"),
            ([40, 220, 70, 255], "visible lines"),
            ([60, 90, 220, 255], "hidden lines"),
        ],
    );
}

/// Shows the whole silhouette loops, hidden parts included, with the way they fold and their cusps.
pub fn draw_silhouette_loops(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    let is_silhouette = |kind: LineKind| kind == LineKind::Silhouette;
    for paths in lines_before_visibility(&inspection.view, is_silhouette) {
        let mut folding_away = Vec::new();
        let mut folding_towards = Vec::new();
        for (path, folds_away) in paths {
            if folds_away {
                folding_away.push(path);
            } else {
                folding_towards.push(path);
            }
        }
        for path in &folding_away {
            canvas.path(path, 1.4, ORANGE);
        }
        for path in &folding_towards {
            canvas.path(path, 1.4, BLUE);
        }
        // A part that folds away lies between two cusps, unless a border or a crease ends it.
        let other_ends = open_ends(&folding_towards);
        for end in open_ends(&folding_away) {
            if other_ends
                .iter()
                .any(|other| other.distance(end) < CUSP_TOLERANCE)
            {
                canvas.dot(end, 2.4, RED);
            }
        }
    }
    canvas.add_legend(
        "loops:",
        &[
            (BLUE, "folds towards the eye"),
            (ORANGE, "folds away"),
            (RED, "cusp"),
        ],
    );
}

/// The positions on screen of both ends of each path that is not closed.
fn open_ends(paths: &[Path]) -> Vec<Vec2> {
    paths
        .iter()
        .filter(|path| !path.closed)
        .flat_map(|path| [path.at(0.0).screen, path.at(path.length()).screen])
        .collect()
}

/// Shows which parts of the lines are visible, which are hidden or dropped, and which gaps were
/// bridged.
pub fn draw_visibility(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    let view = &inspection.view;
    for (path, _) in lines_before_visibility(view, |_| true).iter().flatten() {
        canvas.path(path, 1.2, PURPLE);
    }
    let visible_paths = view
        .lines
        .iter()
        .filter(|lines| !lines.is_hidden)
        .flat_map(|lines| lines.track.paths());
    for path in visible_paths.clone() {
        canvas.path(path, 2.4, GREEN);
    }
    for [from, to] in visible_paths.flat_map(|path| path.points.array_windows()) {
        let is_bridge = from.site.is_none();
        if is_bridge {
            canvas.line([from.screen, to.screen], 2.4, ORANGE);
        }
    }
    canvas.add_legend(
        "stretches:",
        &[
            (GREEN, "visible"),
            (PURPLE, "hidden or dropped"),
            (ORANGE, "bridged"),
        ],
    );
}

/// Shows the marks of hatching and of sketches, in a colour for each level of detail.
pub fn draw_detail_levels(inspection: &Inspection, canvas: &mut OverlayCanvas) {
    let view = &inspection.view;
    let sketch_batches = view
        .sketches
        .iter()
        .filter(|sketch| !sketch.is_on_top)
        .flat_map(|sketch| &sketch.batches);
    for batch in view.hatching.iter().chain(sketch_batches) {
        for mark in batch.split_inclusive(|point| point.is_last) {
            let points = mark.iter().map(|point| DepthTestedPoint {
                screen: point.screen,
                radius: 1.2 * point.weight.min(1.5),
                depth: view.drawing.eye.buffer_depth(point.depth),
            });
            let color = LEVEL_COLORS[usize::from(mark[0].level) % LEVEL_COLORS.len()];
            canvas.depth_tested_line(points, color);
        }
    }
    let names = ["1", "2", "3", "4", "5", "6, and round again"];
    let entries: Vec<(Rgba8, &str)> = LEVEL_COLORS.into_iter().zip(names).collect();
    canvas.add_legend("levels of detail:", &entries);
}
