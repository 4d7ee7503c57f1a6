//! Writes the SVG markup that pictures and plots share: layers, colours and path data.

use std::fmt::Write;

use glam::{Vec2, Vec4};

use crate::base::diagnostic::printable;
use crate::base::polyline::simplify;
use crate::engine::look::Color;

/// The root element's start tag. `size_attributes` holds its `width` and `height`.
pub fn start_tag(size_attributes: &str, view_box: Vec2) -> String {
    let namespaces = r#"xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape""#;
    format!(
        "<svg {namespaces} {size_attributes} viewBox=\"0 0 {} {}\" stroke-linecap=\"round\" stroke-linejoin=\"round\">\n",
        view_box.x, view_box.y
    )
}

pub const END_TAG: &str = "</svg>\n";

/// Escapes a user's text for an element or an attribute.
fn escape(text: &str) -> String {
    // XML has no way to write U+FFFE or U+FFFF.
    let writable = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    quick_xml::escape::escape(writable).into_owned()
}

/// Appends an Inkscape layer. Its label starts with `number`, where plotting programs look for it.
pub fn push_layer(document: &mut String, number: usize, label: &str, content: &str) {
    _ = writeln!(
        document,
        "<g id=\"layer{number}\" inkscape:groupmode=\"layer\" inkscape:label=\"{number} {}\">\n{content}</g>",
        escape(label)
    );
}

pub fn titled_group(title: &str, content: &str) -> String {
    format!("<g><title>{}</title>\n{content}</g>\n", escape(title))
}

/// The attributes that set `property` (`fill` or `stroke`) to a colour with straight alpha.
pub fn color_attributes(property: &str, color: Vec4) -> String {
    let [red, green, blue, alpha] = Color(color.into()).bytes();
    let opacity = if alpha < u8::MAX {
        format!(r#" {property}-opacity="{:.3}""#, color.w)
    } else {
        String::new()
    };
    format!(r##"{property}="#{red:02x}{green:02x}{blue:02x}"{opacity}"##)
}

/// The `d` attribute of a polyline, after simplifying it to within `tolerance`.
pub fn path_data(points: &[Vec2], tolerance: f32) -> String {
    let mut data = String::from("M");
    for point in simplify(points, tolerance) {
        _ = write!(data, " {:.2},{:.2}", point.x, point.y);
    }
    data
}
