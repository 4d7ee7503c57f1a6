//! Stanford PLY: vertices, faces, triangle strips and edges.
//!
//! Written here because the available crates fail on headers whose lines end in CR or CRLF.

mod body;
mod header;
mod records;

use std::path::Path;

use super::Reading;
use super::polygons::{MAX_VERTICES, Polygons};
use super::reading::ITEMS_PER_REPORT;
use crate::base::diagnostic::{Diagnostic, Result, Source};
use crate::engine::mesh::MAX_TRIANGLES;
use crate::engine::scene::asset::Patch;
use body::{Binary, Body, Text};
use header::{Element, Format, Header};
use records::{Added, Record, Role};

pub fn read(path: &Path, reading: &mut Reading) -> Result<Polygons> {
    let bytes = reading.model_bytes(path)?;
    let start = body_start(&bytes).unwrap_or(bytes.len());
    let header = Header::parse(&Source::decode(path, &bytes[..start]), reading)?;
    let mut model = if header.format == Format::Text {
        let source = Source::decode(path, &bytes);
        read_body(Text::new(&source, header.end), &header, path, reading)?
    } else {
        let body = Binary {
            bytes: &bytes,
            offset: start,
            is_big_endian: header.format == Format::BigEndian,
        };
        read_body(body, &header, path, reading)?
    };
    for span in &header.textures {
        let file = reading
            .companions
            .find(path, &span.source.text[span.bytes.clone()]);
        let texture = reading.texture(&file, |warning| warning.at(span));
        model.add_patch(
            Patch {
                texture,
                ..Patch::default()
            },
            Default::default(),
        );
    }
    let known = model.patches.len() as u32;
    model
        .runs
        .iter_mut()
        .filter(|(patch, _)| *patch >= known)
        .for_each(|(patch, _)| *patch = 0);
    Ok(model)
}

/// Just past the one line ending after `end_header`: the body's own first byte may look like another.
fn body_start(bytes: &[u8]) -> Option<usize> {
    const END: &[u8] = b"end_header";
    let is_break = |byte: &u8| matches!(byte, b'\r' | b'\n');
    let starts_line = |at: usize| {
        bytes[..at]
            .iter()
            .rfind(|byte| !matches!(byte, b' ' | b'\t'))
            .is_some_and(is_break)
    };
    let at = (0..bytes.len()).find(|&at| bytes[at..].starts_with(END) && starts_line(at))?;
    let line_end = at + bytes[at..].iter().position(is_break)?;
    let ends_lines_with_cr_alone = !bytes[..at].contains(&b'\n');
    Some(
        line_end
            + if bytes[line_end..].starts_with(b"\r\n") && !ends_lines_with_cr_alone {
                2
            } else {
                1
            },
    )
}

fn read_body(
    mut body: impl Body,
    header: &Header,
    path: &Path,
    reading: &mut Reading,
) -> Result<Polygons> {
    let vertices = header
        .elements
        .iter()
        .filter(|element| element.name == "vertex");
    let vertex_count = vertices.fold(0, |count, element| element.count.saturating_add(count));
    let (mut model, size, mut record) = (Polygons::default(), body.left(), Record::default());
    for element in &header.elements {
        check_count(element, &body)?;
        let role = Role::of(element)?;
        for number in (0..element.count).take_while(|_| !element.properties.is_empty()) {
            if number % ITEMS_PER_REPORT == 0 {
                reading.progress(size - body.left(), size);
            }
            let added = record
                .read(element, &mut body)
                .and_then(|()| role.add(&record, vertex_count, &mut model));
            let place = |diagnostic: Diagnostic| {
                body.blame(diagnostic.within(format!("{} {number}", element.name)))
            };
            if added.map_err(place)? == Added::Nothing {
                reading.warn("short", || {
                    place(Diagnostic::error(
                        "faces with under three corners are ignored",
                    ))
                    .or_in_file(path)
                });
            }
            if body.end_record() {
                reading.warn("more", || {
                    body.blame(Diagnostic::error(
                        "numbers that the header does not declare are ignored",
                    ))
                });
            }
        }
    }
    if body.left() > 0 {
        reading.warn("trailing", || {
            body.blame(Diagnostic::error(
                "the bytes after the last element are ignored",
            ))
            .or_in_file(path)
        });
    }
    Ok(model)
}

fn check_count(element: &Element, body: &impl Body) -> Result<()> {
    let Element {
        name, count, span, ..
    } = element;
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
        return Err(Diagnostic::error(message)
            .at(span)
            .hint("the file is truncated, or the count is wrong"));
    }
    (*count <= limit).then_some(()).ok_or_else(|| {
        Diagnostic::error(format!("that is more than the limit of {limit}")).at(span)
    })
}
