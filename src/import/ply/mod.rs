//! Stanford PLY: vertices, faces, triangle strips and edges.
//!
//! Written here because the available crates fail on headers whose lines end in CR or CRLF.

mod body;
mod header;

use std::path::Path;

use glam::{DVec3, Vec2};

use super::polygons::{MAX_VERTICES, Polygons, color_bytes, set_padded};
use super::reading::companion;
use super::{Reading, checked_coordinate};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::mesh::{FacePaint, MAX_TRIANGLES};
use crate::scene::asset::Patch;
use body::{Binary, Body, Text};
use header::{Element, Format, Header, Scalar};

const RECORDS_PER_REPORT: usize = 1 << 16;
/// In text, a list that is longer than this may run on over several lines.
const LONG_LIST: usize = 8;

pub fn read(path: &Path, reading: &mut Reading) -> Result<Polygons> {
    let bytes = reading.model_bytes(path)?;
    let start = body_start(&bytes).unwrap_or(bytes.len());
    let header = Header::parse(&Source::decode(path, &bytes[..start]), reading)?;
    let mut model = if header.format == Format::Text {
        let source = Source::decode(path, &bytes);
        read_body(Text::new(&source, header.end), &header, path, reading)?
    } else {
        let body = Binary { bytes: &bytes, offset: start, is_big_endian: header.format == Format::BigEndian };
        read_body(body, &header, path, reading)?
    };
    for span in &header.textures {
        let texture = reading
            .texture(&companion(path, &span.source.text[span.bytes.clone()]), |warning| warning.at(span));
        model.add_patch(Patch { texture, ..Patch::default() }, Default::default());
    }
    let known = model.patches.len() as u32;
    model.runs.iter_mut().filter(|(patch, _)| *patch >= known).for_each(|(patch, _)| *patch = 0);
    Ok(model)
}

/// Just past the one line ending after `end_header`: the body's own first byte may look like another.
fn body_start(bytes: &[u8]) -> Option<usize> {
    const END: &[u8] = b"end_header";
    let is_break = |byte: &u8| matches!(byte, b'\r' | b'\n');
    let starts_line =
        |at: usize| bytes[..at].iter().rfind(|byte| !matches!(byte, b' ' | b'\t')).is_some_and(is_break);
    let at = (0..bytes.len()).find(|&at| bytes[at..].starts_with(END) && starts_line(at))?;
    let line_end = at + bytes[at..].iter().position(is_break)?;
    let ends_lines_with_cr_alone = !bytes[..at].contains(&b'\n');
    Some(line_end + if bytes[line_end..].starts_with(b"\r\n") && !ends_lines_with_cr_alone { 2 } else { 1 })
}

fn read_body(mut body: impl Body, header: &Header, path: &Path, reading: &mut Reading) -> Result<Polygons> {
    let vertices = header.elements.iter().filter(|element| element.name == "vertex");
    let vertex_count = vertices.fold(0, |count, element| element.count.saturating_add(count));
    let (mut model, size, mut record) = (Polygons::default(), body.left(), Record::default());
    for element in &header.elements {
        check_count(element, &body)?;
        let role = Role::of(element)?;
        for number in (0..element.count).take_while(|_| !element.properties.is_empty()) {
            if number % RECORDS_PER_REPORT == 0 {
                reading.progress(size - body.left(), size);
            }
            let added =
                record.read(element, &mut body).and_then(|()| role.add(&record, vertex_count, &mut model));
            let place =
                |diagnostic: Diagnostic| body.blame(diagnostic.within(format!("{} {number}", element.name)));
            if added.map_err(place)? == Added::Nothing {
                reading.warn("short", || {
                    place(Diagnostic::error("faces with under three corners are ignored")).or_in_file(path)
                });
            }
            if body.end_record() {
                reading.warn("more", || {
                    body.blame(Diagnostic::error("numbers that the header does not declare are ignored"))
                });
            }
        }
    }
    if body.left() > 0 {
        reading.warn("trailing", || {
            body.blame(Diagnostic::error("the bytes after the last element are ignored")).or_in_file(path)
        });
    }
    Ok(model)
}

fn check_count(element: &Element, body: &impl Body) -> Result<()> {
    let Element { name, count, span, .. } = element;
    let limit = match name.as_str() {
        "vertex" => MAX_VERTICES,
        "face" | "edge" => MAX_TRIANGLES,
        _ => usize::MAX,
    };
    if count.saturating_mul(body.least_bytes(element)) > body.left() {
        let message = format!(
            "the header counts {count} of these, but the {} bytes that are left cannot hold them",
            body.left()
        );
        return Err(Diagnostic::error(message).at(span).hint("the file is truncated, or the count is wrong"));
    }
    (*count <= limit)
        .then_some(())
        .ok_or_else(|| Diagnostic::error(format!("that is more than the limit of {limit}")).at(span))
}

/// The numbers of one vertex or face, and where each property's start.
#[derive(Default)]
struct Record {
    numbers: Vec<f64>,
    bounds: Vec<usize>,
}

impl Record {
    fn read(&mut self, element: &Element, body: &mut impl Body) -> Result<()> {
        self.numbers.clear();
        self.bounds.clear();
        self.bounds.push(0);
        for property in &element.properties {
            let length = property.length.map_or(Ok(1.0), |scalar| body.number(scalar, false))?;
            if !(0.0..=MAX_VERTICES as f64).contains(&length) || length != length as usize as f64 {
                return Err(Diagnostic::error(format!("a list cannot be {length} long")));
            }
            for _ in 0..length as usize {
                self.numbers.push(body.number(property.scalar, length as usize > LONG_LIST)?);
            }
            self.bounds.push(self.numbers.len());
        }
        Ok(())
    }

    fn list(&self, property: usize) -> &[f64] {
        &self.numbers[self.bounds[property]..self.bounds[property + 1]]
    }

    fn one(&self, property: usize) -> f64 {
        self.list(property).first().copied().unwrap_or_default()
    }

    fn color(&self, (properties, full): Colors) -> [u8; 4] {
        let parts = properties.map(|property| self.one(property));
        // Floats mostly run from 0 to 1, and in a few files to 255.
        color_bytes(parts, if parts.iter().any(|&part| part > 1.5 * full) { 255.0 } else { full })
    }
}

/// The properties of red, green and blue, and the value of their full strength.
type Colors = ([usize; 3], f64);

/// What an element is for, and which of its properties hold what.
enum Role {
    Vertex { position: [usize; 3], uv: Option<[usize; 2]>, color: Option<Colors> },
    Face { corners: usize, uvs: Option<usize>, texture: Option<usize>, color: Option<Colors> },
    Strips(usize),
    Edge([usize; 2]),
    Other,
}

#[derive(PartialEq)]
enum Added {
    Something,
    Nothing,
}

impl Role {
    fn of(element: &Element) -> Result<Self> {
        let find = |names: &[&str]| {
            element.properties.iter().position(|property| names.contains(&property.name.as_str()))
        };
        let need = |names: &[&str]| {
            find(names).ok_or_else(|| {
                Diagnostic::error(format!("this element has no property `{}`", names[0])).at(&element.span)
            })
        };
        let channel = |name: &str| find(&[name, &format!("diffuse_{name}")]);
        let color = || {
            let channels = [channel("red")?, channel("green")?, channel("blue")?];
            let full = match element.properties[channels[0]].scalar {
                Scalar::Float(_) => 1.0,
                Scalar::Unsigned(2) => 65535.0,
                _ => 255.0,
            };
            Some((channels, full))
        };
        let corners = || need(&["vertex_indices", "vertex_index"]);
        Ok(match element.name.as_str() {
            _ if element.count == 0 => Self::Other,
            "vertex" => Self::Vertex {
                position: [need(&["x"])?, need(&["y"])?, need(&["z"])?],
                uv: find(&["s", "u", "texture_u"]).zip(find(&["t", "v", "texture_v"])).map(Into::into),
                color: color(),
            },
            "face" => Self::Face {
                corners: corners()?,
                uvs: find(&["texcoord"]),
                texture: find(&["texnumber"]),
                color: color(),
            },
            "tristrips" => Self::Strips(corners()?),
            "edge" => {
                find(&["vertex1"]).zip(find(&["vertex2"])).map_or(Self::Other, |ends| Self::Edge(ends.into()))
            }
            _ => Self::Other,
        })
    }

    fn add(&self, record: &Record, vertex_count: usize, model: &mut Polygons) -> Result<Added> {
        let vertex = |&index: &f64| match index as u32 {
            vertex if f64::from(vertex) == index && (vertex as usize) < vertex_count => Ok(vertex),
            _ => Err(Diagnostic::error(format!(
                "there is no vertex {index}: the file has {vertex_count}, counted from 0"
            ))),
        };
        let finite_uv = |u: f64, v: f64| {
            Some(Vec2::new(u as f32, v as f32)).filter(|uv| uv.is_finite()).unwrap_or_default()
        };
        match *self {
            Self::Vertex { position, uv, color } => {
                let part = |axis: usize| checked_coordinate(record.one(position[axis]));
                model.add_position(DVec3::new(part(0)?, part(1)?, part(2)?))?;
                model.vertex_uvs.extend(uv.map(|[u, v]| finite_uv(record.one(u), record.one(v))));
                model.vertex_colors.extend(color.map(|color| record.color(color)));
            }
            Self::Face { corners, .. } if record.list(corners).len() < 3 => return Ok(Added::Nothing),
            Self::Face { corners, uvs, texture, color } => {
                texture.into_iter().for_each(|texture| model.use_patch(record.one(texture) as u32));
                let (first, corners) = (model.corners.len(), record.list(corners));
                corners
                    .iter()
                    .try_for_each(|index| vertex(index).map(|vertex| model.corners.push(vertex)))?;
                for (corner, uv) in (first..model.corners.len())
                    .zip(uvs.map_or(&[][..], |uvs| record.list(uvs)).chunks_exact(2))
                {
                    set_padded(&mut model.corner_uvs, corner, finite_uv(uv[0], uv[1]), Vec2::ZERO);
                }
                if let Some(color) = color {
                    set_padded(
                        &mut model.face_colors,
                        model.face_ends.len(),
                        record.color(color),
                        FacePaint::NO_COLOR,
                    );
                }
                model.end_face()?;
            }
            Self::Strips(indices) => {
                // −1 starts a new strip, and every other triangle of one is wound backwards.
                let strips =
                    record.list(indices).split(|&index| index == -1.0 || index == f64::from(u32::MAX));
                for (number, corners) in strips.flat_map(|strip| strip.windows(3).enumerate()) {
                    let [a, b, c] = [vertex(&corners[0])?, vertex(&corners[1])?, vertex(&corners[2])?];
                    model.corners.extend(if number % 2 == 0 { [a, b, c] } else { [b, a, c] });
                    model.end_face()?;
                }
            }
            Self::Edge([from, to]) => {
                model.add_wire([vertex(&record.one(from))?, vertex(&record.one(to))?])?
            }
            Self::Other => {}
        }
        Ok(Added::Something)
    }
}
