//! Writes a vector document as SVG, with the layers that Inkscape and plotting programs read.

use std::fmt::Write;
use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::{Vec2, Vec4};
use image::RgbaImage;

use super::document::{VectorDocument, VectorGroup, VectorPath};
use crate::base::diagnostic::printable;
use crate::engine::look::Color;

const NAMESPACES: &str = r#"xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape""#;

impl VectorDocument {
    /// The `<svg>` element. `unit` is that of `size`: "mm", or "" for pixels.
    pub fn to_svg(&self, size: Vec2, unit: &str) -> String {
        let [width, height] = size.to_array();
        let mut svg = format!(
            "<svg {NAMESPACES} width=\"{width}{unit}\" height=\"{height}{unit}\" viewBox=\"0 0 {} {}\" stroke-linecap=\"round\" stroke-linejoin=\"round\">\n",
            self.extent.x, self.extent.y
        );
        // Plotting programs look for a layer's number at the start of its label.
        for (number, layer) in (1..).zip(&self.layers) {
            _ = writeln!(
                svg,
                "<g id=\"layer{number}\" inkscape:groupmode=\"layer\" inkscape:label=\"{number} {}\">",
                escape(&layer.name)
            );
            for group in &layer.groups {
                push_group(&mut svg, group);
            }
            if let Some(backdrop) = &layer.backdrop {
                push_backdrop(&mut svg, backdrop, self.extent);
            }
            svg += "</g>\n";
        }
        svg + "</svg>\n"
    }
}

/// Escapes a user's text for an element or an attribute.
fn escape(text: &str) -> String {
    // XML has no way to write U+FFFE or U+FFFF.
    let writable = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    quick_xml::escape::escape(writable).into_owned()
}

fn push_group(svg: &mut String, group: &VectorGroup) {
    if let Some(title) = &group.title {
        _ = writeln!(svg, "<g><title>{}</title>", escape(title));
    }
    for path in &group.paths {
        push_path(svg, path);
    }
    if group.title.is_some() {
        *svg += "</g>\n";
    }
}

fn push_path(svg: &mut String, path: &VectorPath) {
    *svg += "<path d=\"";
    for (index, polyline) in path.polylines.iter().enumerate() {
        *svg += if index == 0 { "M" } else { " M" };
        for point in polyline {
            _ = write!(svg, " {:.2},{:.2}", point.x, point.y);
        }
        if path.fill.is_some() {
            *svg += " Z";
        }
    }
    *svg += "\"";
    if path.is_even_odd {
        *svg += r#" fill-rule="evenodd""#;
    }
    match path.fill {
        Some(color) => push_color(svg, "fill", color),
        None => *svg += r#" fill="none""#,
    }
    if let Some(pen) = path.pen {
        push_color(svg, "stroke", pen.color);
        _ = write!(svg, r#" stroke-width="{:.2}""#, pen.width);
    }
    *svg += "/>\n";
}

/// Appends the attributes that set `property`, which is `fill` or `stroke`.
fn push_color(svg: &mut String, property: &str, color: Vec4) {
    let [red, green, blue, alpha] = Color(color.into()).bytes();
    _ = write!(svg, r##" {property}="#{red:02x}{green:02x}{blue:02x}""##);
    if alpha < u8::MAX {
        _ = write!(svg, r#" {property}-opacity="{:.3}""#, color.w);
    }
}

fn push_backdrop(svg: &mut String, picture: &RgbaImage, extent: Vec2) {
    let mut png = Cursor::new(Vec::new());
    picture
        .write_to(&mut png, image::ImageFormat::Png)
        .expect("memory takes a PNG");
    let data = BASE64_STANDARD.encode(png.get_ref());
    _ = writeln!(
        svg,
        r#"<image width="{}" height="{}" preserveAspectRatio="xMidYMid slice" href="data:image/png;base64,{data}"/>"#,
        extent.x, extent.y
    );
}
