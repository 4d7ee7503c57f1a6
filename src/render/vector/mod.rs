//! Renders a `Drawing` as SVG, without a GPU.
//!
//! There are two outputs. A picture, for print and editing, has basecoats (`fills`) and strokes of
//! varying width (`outlines`). A plot, for a pen plotter, has only centre lines (`plotter`). Both
//! start from the visible, inked parts of the strokes (`centerlines`).

mod centerlines;
mod fills;
mod outlines;
mod plotter;
mod svg;

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::UVec2;

pub use plotter::{PlotterSheet, plot};

use crate::base::diagnostic::Diagnostic;
use crate::engine::drawing::Drawing;
use crate::engine::lighting::Raster;
use crate::engine::mesh::Face;
use crate::engine::scene::PosedMesh;

const PAGE_LAYER: usize = 1;
const BASECOAT_LAYER: usize = 2;
const FIRST_BRUSH_LAYER: usize = 3;

/// The depth, surface index and face that the eye sees, with one sample for each point of the picture.
type VisibilityBuffer = Raster<Option<(u32, Face)>>;

fn rasterize_visibility(drawing: &Drawing) -> VisibilityBuffer {
    let meshes: Vec<PosedMesh> = drawing
        .surfaces
        .iter()
        .map(|surface| surface.posed.clone())
        .collect();
    let size = drawing.eye.extent.round().as_uvec2().max(UVec2::ONE);
    Raster::new(&drawing.eye, size, &meshes, |surface, face| {
        Some((surface as u32, face))
    })
}

/// Refuses a drawing that is warped or in stereo, which only pixels can show.
pub fn check(drawing: &Drawing) -> Result<(), Diagnostic> {
    if drawing.eye_setup.display.is_plain() {
        return Ok(());
    }
    Err(Diagnostic::error("an SVG cannot hold a warped picture or stereo")
        .hint("write a PNG, or use a flat or window screen without corners or a warp, and stereo(\"off\")"))
}

/// Renders an `<svg>` element of this size in pixels, with a layer for each brush.
pub fn picture(drawing: &Drawing, [width, height]: [u32; 2]) -> String {
    let visibility = rasterize_visibility(drawing);
    let size_attributes = format!(r#"width="{width}" height="{height}""#);
    let mut document = svg::start_tag(&size_attributes, drawing.eye.extent);

    svg::push_layer(&mut document, PAGE_LAYER, "page", &page_elements(drawing));
    let basecoats = fills::basecoat_elements(drawing, &visibility);
    svg::push_layer(&mut document, BASECOAT_LAYER, "basecoats", &basecoats);

    let layers = centerlines::by_brush(drawing, &visibility);
    for (number, layer) in (FIRST_BRUSH_LAYER..).zip(layers) {
        let mut groups = String::new();
        for lines in layer
            .lines
            .chunk_by(|a, b| a.medium.object == b.medium.object)
        {
            let elements: String = lines.iter().map(outlines::stroke_elements).collect();
            groups += &svg::titled_group(&lines[0].medium.object, &elements);
        }
        svg::push_layer(&mut document, number, &layer.brush, &groups);
    }
    document + svg::END_TAG
}

/// The background colour, and the backdrop as an embedded PNG.
fn page_elements(drawing: &Drawing) -> String {
    let extent = drawing.eye.extent;
    let size = format!(r#"width="{}" height="{}""#, extent.x, extent.y);
    let fill = svg::color_attributes("fill", drawing.page.color.0.into());
    let mut elements = format!("<rect {size} {fill}/>\n");
    if let Some(backdrop) = &drawing.page.backdrop {
        let mut png = Cursor::new(Vec::new());
        backdrop
            .picture
            .write_to(&mut png, image::ImageFormat::Png)
            .expect("memory takes a PNG");
        let data = BASE64_STANDARD.encode(png.get_ref());
        elements += &format!(
            "<image {size} preserveAspectRatio=\"xMidYMid slice\" href=\"data:image/png;base64,{data}\"/>\n"
        );
    }
    elements
}
