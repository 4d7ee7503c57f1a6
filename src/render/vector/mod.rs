//! Renders a `Drawing` as vectors, without a GPU.
//!
//! Everything starts from the visible, inked parts of the strokes (`centerlines`). There are three
//! outputs:
//!
//! - A picture, for print and editing, has basecoats (`fills`) and strokes of varying width
//!   (`outlines`). It is a `document`, which `svg` or `pdf` writes.
//! - A plot, for a pen plotter, has only centre lines (`plotter`).
//! - The `finished` strokes are centre lines in space, for other programs.

mod centerlines;
mod document;
mod fill_colors;
mod fills;
mod finished;
mod outlines;
mod pdf;
mod plotter;
mod svg;
mod visibility;

use glam::{Vec2, vec2};

pub use document::VectorDocument;
pub use finished::{FinishedStroke, finished_strokes};
pub use plotter::{PlotStatistics, PlotterSheet, plot};

use crate::base::diagnostic::Diagnostic;
use crate::engine::drawing::Drawing;
use document::{VectorGroup, VectorLayer, VectorPath};
use visibility::VisibilityBuffer;

/// Refuses a drawing that is warped or in stereo. `output` says what was asked for, as in "an SVG".
pub fn check(drawing: &Drawing, output: &str) -> Result<(), Diagnostic> {
    if drawing.eye_setup.display.is_plain() {
        return Ok(());
    }
    Err(Diagnostic::error(format!("{output} cannot hold a warped picture or stereo"))
        .hint("write a PNG, or use a flat or window screen without corners or a warp, and stereo(\"off\")"))
}

/// Renders a document in points, with a layer for each brush. The edges of its fills are as exact as
/// those of a picture that is `height_px` high, up to a limit.
pub fn picture(drawing: &Drawing, height_px: u32) -> VectorDocument {
    let visibility = VisibilityBuffer::new(drawing, height_px);
    let mut layers = vec![
        page_layer(drawing),
        VectorLayer::new("basecoats", fills::basecoat_groups(drawing, &visibility)),
    ];
    for layer in centerlines::by_brush(drawing, &visibility) {
        let by_object = layer
            .lines
            .chunk_by(|a, b| a.medium.object == b.medium.object);
        let groups = by_object.map(|lines| VectorGroup {
            title: Some(lines[0].medium.object.clone()),
            paths: lines.iter().flat_map(outlines::stroke_paths).collect(),
        });
        layers.push(VectorLayer::new(&layer.brush, groups.collect()));
    }
    VectorDocument {
        extent: drawing.eye.extent,
        layers,
    }
}

/// The background colour, and the backdrop.
fn page_layer(drawing: &Drawing) -> VectorLayer {
    let extent = drawing.eye.extent;
    let corners = vec![Vec2::ZERO, vec2(extent.x, 0.0), extent, vec2(0.0, extent.y)];
    let background = VectorPath::filled(vec![corners], drawing.page.color.0.into());
    let group = VectorGroup {
        title: None,
        paths: vec![background],
    };
    VectorLayer {
        backdrop: drawing.page.backdrop.as_ref().map(|it| it.picture.clone()),
        ..VectorLayer::new("page", vec![group])
    }
}
