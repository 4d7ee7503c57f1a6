//! Writes a vector document as a PDF of one page. Each layer is an optional content group, which
//! viewers can show and hide (ISO 32000-1, 8.11).

use std::collections::BTreeSet;

use glam::{UVec2, Vec2, Vec4};
use image::RgbaImage;
use pdf_writer::types::{LineCapStyle, LineJoinStyle};
use pdf_writer::{Content, Filter, Name, Pdf, Rect, Ref, TextStr};

use super::document::{VectorDocument, VectorPath};
use crate::base::diagnostic::printable;
use crate::engine::look::Color;

/// PDF measures pages in units of 1/72 inch.
const UNITS_PER_MM: f32 = 72.0 / 25.4;
const BACKDROP: Name = Name(b"Backdrop");

// The numbers of the objects that every file has. Those of the layers follow.
const INFO: Ref = Ref::new(1);
const CATALOG: Ref = Ref::new(2);
const PAGE_TREE: Ref = Ref::new(3);
const PAGE: Ref = Ref::new(4);
const CONTENTS: Ref = Ref::new(5);
const BACKDROP_COLORS: Ref = Ref::new(6);
const BACKDROP_ALPHAS: Ref = Ref::new(7);
const FIRST_LAYER: i32 = 8;

fn layer_name(layer: Ref) -> String {
    format!("Layer{}", layer.get())
}

/// The name of the graphics state that paints with this alpha.
fn alpha_name(alpha: u8) -> String {
    format!("Alpha{alpha}")
}

fn compress(bytes: &[u8]) -> Vec<u8> {
    const LEVEL: u8 = 6;
    miniz_oxide::deflate::compress_to_vec_zlib(bytes, LEVEL)
}

impl VectorDocument {
    /// The file, in which the document is as high as the page. `producer` is its first text.
    pub fn to_pdf(&self, page_mm: Vec2, producer: &str) -> Vec<u8> {
        let page_size = UNITS_PER_MM * page_mm;
        let layers: Vec<Ref> = (FIRST_LAYER..)
            .take(self.layers.len())
            .map(Ref::new)
            .collect();
        let painter = self.paint(page_size, &layers);

        let mut pdf = Pdf::new();
        pdf.document_info(INFO).producer(TextStr(producer));
        write_catalog(&mut pdf, &layers);
        pdf.pages(PAGE_TREE).kids([PAGE]).count(1);
        let backdrop = self
            .layers
            .iter()
            .find_map(|layer| layer.backdrop.as_deref());
        write_page(
            &mut pdf,
            page_size,
            &layers,
            &painter.alphas,
            backdrop.is_some(),
        );
        pdf.stream(CONTENTS, &compress(&painter.content.finish()))
            .filter(Filter::FlateDecode);
        if let Some(picture) = backdrop {
            write_backdrop(&mut pdf, picture);
        }
        for (layer, &id) in self.layers.iter().zip(&layers) {
            let mut group = pdf.indirect(id).dict();
            group.pair(Name(b"Type"), Name(b"OCG"));
            group.pair(Name(b"Name"), TextStr(&printable(&layer.name)));
        }
        pdf.finish()
    }

    fn paint(&self, page_size: Vec2, layers: &[Ref]) -> PdfPainter {
        let mut painter = PdfPainter {
            content: Content::new(),
            alphas: BTreeSet::new(),
            alpha: u8::MAX,
        };
        // A page's y axis points up.
        let scale = page_size.y / self.extent.y;
        let left = (page_size.x - scale * self.extent.x) / 2.0;
        painter
            .content
            .transform([scale, 0.0, 0.0, -scale, left, page_size.y]);
        painter.content.set_line_cap(LineCapStyle::RoundCap);
        painter.content.set_line_join(LineJoinStyle::RoundJoin);
        for (layer, &id) in self.layers.iter().zip(layers) {
            painter
                .content
                .begin_marked_content_with_properties(Name(b"OC"))
                .properties_named(Name(layer_name(id).as_bytes()));
            for path in layer.groups.iter().flat_map(|group| &group.paths) {
                painter.draw_path(path);
            }
            if let Some(picture) = &layer.backdrop {
                painter.draw_backdrop(picture, self.extent);
            }
            painter.content.end_marked_content();
        }
        painter
    }
}

/// The page's content stream.
struct PdfPainter {
    content: Content,
    /// The alphas whose graphics states the stream uses.
    alphas: BTreeSet<u8>,
    /// The alpha that is in effect.
    alpha: u8,
}

impl PdfPainter {
    fn set_alpha(&mut self, alpha: u8) {
        if alpha != self.alpha {
            self.alpha = alpha;
            self.alphas.insert(alpha);
            self.content
                .set_parameters(Name(alpha_name(alpha).as_bytes()));
        }
    }

    /// Takes on the alpha of `color`, and returns its red, green and blue.
    fn use_color(&mut self, color: Vec4) -> [f32; 3] {
        let [red, green, blue, alpha] = Color(color.into()).bytes();
        self.set_alpha(alpha);
        [red, green, blue].map(|byte| f32::from(byte) / 255.0)
    }

    fn draw_path(&mut self, path: &VectorPath) {
        if let Some(color) = path.fill {
            let [red, green, blue] = self.use_color(color);
            self.content.set_fill_rgb(red, green, blue);
        }
        if let Some(pen) = path.pen {
            let [red, green, blue] = self.use_color(pen.color);
            self.content.set_stroke_rgb(red, green, blue);
            self.content.set_line_width(pen.width);
        }
        for polyline in &path.polylines {
            // Two decimals, as in an SVG, keep the file small.
            let rounded = polyline
                .iter()
                .map(|point| (*point * 100.0).round() / 100.0);
            for (index, point) in rounded.enumerate() {
                match index {
                    0 => self.content.move_to(point.x, point.y),
                    _ => self.content.line_to(point.x, point.y),
                };
            }
            if path.fill.is_some() {
                self.content.close_path();
            }
        }
        match (path.fill.is_some(), path.pen.is_some(), path.is_even_odd) {
            (false, ..) => self.content.stroke(),
            (true, false, false) => self.content.fill_nonzero(),
            (true, false, true) => self.content.fill_even_odd(),
            (true, true, false) => self.content.fill_nonzero_and_stroke(),
            (true, true, true) => self.content.fill_even_odd_and_stroke(),
        };
    }

    fn draw_backdrop(&mut self, picture: &RgbaImage, extent: Vec2) {
        let pixels = UVec2::from(picture.dimensions()).as_vec2();
        let size = pixels * (extent / pixels).max_element();
        let corner = (extent - size) / 2.0;
        self.set_alpha(u8::MAX);
        self.content.save_state();
        // An image fills the unit square, with its top at y = 1.
        self.content
            .transform([size.x, 0.0, 0.0, -size.y, corner.x, corner.y + size.y]);
        self.content.x_object(BACKDROP);
        self.content.restore_state();
    }
}

fn write_catalog(pdf: &mut Pdf, layers: &[Ref]) {
    let mut catalog = pdf.catalog(CATALOG);
    catalog.pages(PAGE_TREE);
    // A drawing to scale must not be shrunk to fit the printer's margins.
    catalog
        .insert(Name(b"ViewerPreferences"))
        .dict()
        .pair(Name(b"PrintScaling"), Name(b"None"));
    let mut properties = catalog.insert(Name(b"OCProperties")).dict();
    properties.insert(Name(b"OCGs")).array().items(layers);
    let mut configuration = properties.insert(Name(b"D")).dict();
    configuration
        .insert(Name(b"Order"))
        .array()
        .items(layers.iter().rev());
}

fn write_page(
    pdf: &mut Pdf,
    size: Vec2,
    layers: &[Ref],
    alphas: &BTreeSet<u8>,
    has_backdrop: bool,
) {
    let mut page = pdf.page(PAGE);
    page.parent(PAGE_TREE).contents(CONTENTS);
    page.media_box(Rect::new(0.0, 0.0, size.x, size.y));
    let mut resources = page.resources();
    if has_backdrop {
        resources.x_objects().pair(BACKDROP, BACKDROP_COLORS);
    }
    let mut properties = resources.insert(Name(b"Properties")).dict();
    for &layer in layers {
        properties.pair(Name(layer_name(layer).as_bytes()), layer);
    }
    drop(properties);
    let mut states = resources.ext_g_states();
    for &alpha in alphas {
        let mut state = states.insert(Name(alpha_name(alpha).as_bytes())).dict();
        state.pair(Name(b"ca"), f32::from(alpha) / 255.0);
        state.pair(Name(b"CA"), f32::from(alpha) / 255.0);
    }
}

/// PDF keeps an image's alpha in a second image, its soft mask.
fn write_backdrop(pdf: &mut Pdf, picture: &RgbaImage) {
    let colors: Vec<u8> = picture
        .pixels()
        .flat_map(|pixel| &pixel.0[..3])
        .copied()
        .collect();
    let alphas: Vec<u8> = picture.pixels().map(|pixel| pixel[3]).collect();
    for (id, samples) in [(BACKDROP_COLORS, colors), (BACKDROP_ALPHAS, alphas)] {
        let compressed = compress(&samples);
        let mut image = pdf.image_xobject(id, &compressed);
        image.filter(Filter::FlateDecode);
        image
            .width(picture.width() as i32)
            .height(picture.height() as i32);
        image.bits_per_component(8);
        if id == BACKDROP_COLORS {
            image.color_space().device_rgb();
            image.s_mask(BACKDROP_ALPHAS);
        } else {
            image.color_space().device_gray();
        }
    }
}
