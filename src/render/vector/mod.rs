//! A drawing as SVG: for print and editing, or for a pen plotter. Neither needs a GPU.

mod fills;
mod outlines;
mod plotter;
mod spines;

use std::fmt::Write;
use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::{UVec2, Vec2, Vec4};

pub use plotter::{Plot, plot};

use crate::base::diagnostic::{Diagnostic, printable};
use crate::engine::drawing::Drawing;
use crate::engine::lighting::Raster;
use crate::engine::look::Name;
use crate::engine::mesh::Face;
use crate::engine::scene::PosedMesh;

/// Points that lie within this many points of the line through their neighbours are left out.
const TOLERANCE: f32 = 0.08;

/// What the eye sees at each point of the picture: the index of a surface, and one of its faces.
type Sight = Raster<Option<(u32, Face)>>;

fn sight(drawing: &Drawing) -> Sight {
    let objects: Vec<PosedMesh> = drawing
        .surfaces
        .iter()
        .map(|surface| surface.posed.clone())
        .collect();
    Raster::new(
        &drawing.eye,
        drawing.eye.extent.round().as_uvec2().max(UVec2::ONE),
        &objects,
        |object, face| Some((object as u32, face)),
    )
}

/// An error for a drawing that only pixels can show.
pub fn check(drawing: &Drawing) -> Result<(), Diagnostic> {
    if drawing.seat.venue.is_plain() {
        return Ok(());
    }
    Err(Diagnostic::error("an SVG holds neither a warped picture nor stereo")
        .hint("write a PNG, or use a flat or window screen without corners or a warp, and stereo(\"off\")"))
}

/// The root element of a picture whose `size` is in pixels.
pub fn picture(drawing: &Drawing, [width, height]: [u32; 2]) -> String {
    let (sight, extent) = (sight(drawing), drawing.eye.extent);
    let mut svg = opening(&format!(r#"width="{width}" height="{height}""#), extent);
    layer(&mut svg, 1, "page", &page(drawing));
    layer(&mut svg, 2, "basecoats", &fills::fills(drawing, &sight));
    for (number, (brush, spines)) in (3..).zip(spines::by_brush(drawing, &sight)) {
        let objects = spines.chunk_by(|a, b| a.medium.object == b.medium.object);
        let group = |spines: &[spines::Spine]| {
            titled(
                &spines[0].medium.object,
                &spines.iter().map(outlines::elements).collect::<String>(),
            )
        };
        layer(
            &mut svg,
            number,
            &brush,
            &objects.map(group).collect::<String>(),
        );
    }
    svg + "</svg>\n"
}

fn page(Drawing { ground, eye, .. }: &Drawing) -> String {
    let size = format!(r#"width="{}" height="{}""#, eye.extent.x, eye.extent.y);
    let backdrop = ground.backdrop.as_ref().map(|backdrop| {
        let mut png = Cursor::new(Vec::new());
        backdrop.picture.write_to(&mut png, image::ImageFormat::Png).expect("memory takes a PNG");
        let data = BASE64_STANDARD.encode(png.get_ref());
        format!(
            "<image {size} preserveAspectRatio=\"xMidYMid slice\" href=\"data:image/png;base64,{data}\"/>\n"
        )
    });
    format!(
        "<rect {size} {}/>\n{}",
        painted("fill", ground.background.0.into()),
        backdrop.unwrap_or_default()
    )
}

fn opening(size: &str, extent: Vec2) -> String {
    let spaces = r#"xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape""#;
    format!(
        "<svg {spaces} {size} viewBox=\"0 0 {} {}\" stroke-linecap=\"round\" stroke-linejoin=\"round\">\n",
        extent.x, extent.y
    )
}

/// A user's text, fit for an element or an attribute. XML has no way to write the two last code points of the first plane.
fn text(name: &str) -> String {
    quick_xml::escape::escape(printable(name).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
        .into_owned()
}

/// Plotting programs take a layer's number from the start of its label.
fn layer(svg: &mut String, number: usize, label: &str, content: &str) {
    _ = writeln!(
        svg,
        "<g id=\"layer{number}\" inkscape:groupmode=\"layer\" inkscape:label=\"{number} {}\">\n{content}</g>",
        text(label)
    );
}

fn titled(name: &Name, content: &str) -> String {
    format!("<g><title>{}</title>\n{content}</g>\n", text(name))
}

/// The attributes that give `property` a colour, which is not premultiplied.
fn painted(property: &str, color: Vec4) -> String {
    let [red, green, blue, alpha] = crate::engine::look::Color(color.into()).bytes();
    let opacity = if alpha < u8::MAX {
        format!(r#" {property}-opacity="{:.3}""#, color.w)
    } else {
        String::new()
    };
    format!(r##"{property}="#{red:02x}{green:02x}{blue:02x}"{opacity}"##)
}

/// Path data for a polyline.
fn path_through(points: &[Vec2], tolerance: f32) -> String {
    let mut kept = vec![points[0]];
    simplify(points, tolerance, &mut kept);
    kept.iter().fold("M".into(), |mut data, point| {
        _ = write!(data, " {:.2},{:.2}", point.x, point.y);
        data
    })
}

/// Ramer, Douglas and Peucker's method. It adds all that it keeps but the first.
fn simplify(points: &[Vec2], tolerance: f32, kept: &mut Vec<Vec2>) {
    let mut pending = vec![points];
    while let Some(run) = pending.pop() {
        let (start, end) = (run[0], run[run.len() - 1]);
        let distance = |index: usize| {
            let share = (run[index] - start).dot(end - start)
                / start.distance_squared(end).max(f32::EPSILON);
            run[index].distance(start.lerp(end, share.clamp(0.0, 1.0)))
        };
        match (1..run.len() - 1)
            .max_by(|&a, &b| distance(a).total_cmp(&distance(b)))
            .filter(|&index| distance(index) > tolerance)
        {
            Some(index) => pending.extend([&run[index..], &run[..=index]]),
            None => kept.push(end),
        }
    }
}
