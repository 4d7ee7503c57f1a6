//! The Stanford PLY parser: vertices, faces, triangle strips and edges.
//!
//! The header declares elements, such as `vertex` and `face`, each with a count and a list of
//! properties. The body holds that many records of each element in turn.
//!
//! The available crates fail on headers whose lines end in CR or CRLF.

mod body;
mod header;
mod records;

use std::path::Path;

use super::ImportContext;
use super::context::ITEMS_PER_REPORT;
use super::polygons::{MAX_VERTICES, PolygonMesh};
use crate::base::diagnostic::{Diagnostic, Result, SourceText};
use crate::engine::look::Name;
use crate::engine::mesh::MAX_TRIANGLES;
use crate::engine::scene::asset::Patch;
use body::{BinaryBody, PlyBody, TextBody};
use header::{PlyElement, PlyEncoding, PlyHeader};
use records::{ElementLayout, PlyRecord, RecordOutcome};

/// Parses the PLY file at `path`, and loads the textures that it names.
pub fn read(path: &Path, context: &mut ImportContext) -> Result<PolygonMesh> {
    let bytes = context.read_model_file(path)?;
    let body_start = find_body_start(&bytes).unwrap_or(bytes.len());
    let header = PlyHeader::parse(&SourceText::decode(path, &bytes[..body_start]), context)?;
    let mut mesh = if header.encoding == PlyEncoding::Text {
        let source = SourceText::decode(path, &bytes);
        let body = TextBody::new(&source, header.text_end);
        read_body(body, &header, path, context)?
    } else {
        let body = BinaryBody {
            bytes: &bytes,
            offset: body_start,
            is_big_endian: header.encoding == PlyEncoding::BigEndian,
        };
        read_body(body, &header, path, context)?
    };
    add_texture_patches(&mut mesh, &header, path, context);
    Ok(mesh)
}

/// Adds a patch for each texture. Faces whose `texnumber` is out of range get the first.
fn add_texture_patches(
    mesh: &mut PolygonMesh,
    header: &PlyHeader,
    path: &Path,
    context: &mut ImportContext,
) {
    for span in &header.texture_names {
        let file = context.references.resolve(path, span.text());
        let patch = Patch {
            texture: context.load_texture(&file, span),
            ..Patch::default()
        };
        mesh.add_patch(patch, Name::default());
    }
    let patch_count = mesh.patches.len() as u32;
    for run in &mut mesh.patch_runs {
        if run.patch >= patch_count {
            run.patch = 0;
        }
    }
}

/// The offset just past the line ending after `end_header`. Exactly one line ending is skipped,
/// because the first byte of a binary body may look like another.
fn find_body_start(bytes: &[u8]) -> Option<usize> {
    let is_line_break = |byte: &u8| matches!(byte, b'\r' | b'\n');
    let starts_line = |offset: usize| {
        bytes[..offset]
            .iter()
            .rfind(|byte| !matches!(byte, b' ' | b'\t'))
            .is_some_and(is_line_break)
    };
    let keyword_start = (0..bytes.len())
        .find(|&offset| bytes[offset..].starts_with(b"end_header") && starts_line(offset))?;
    let line_end = keyword_start + bytes[keyword_start..].iter().position(is_line_break)?;
    // If the header's lines end in CR alone, an LF after the last CR belongs to the body.
    let header_has_lf = bytes[..keyword_start].contains(&b'\n');
    let ends_in_crlf = header_has_lf && bytes[line_end..].starts_with(b"\r\n");
    Some(line_end + if ends_in_crlf { 2 } else { 1 })
}

fn read_body(
    mut body: impl PlyBody,
    header: &PlyHeader,
    path: &Path,
    context: &mut ImportContext,
) -> Result<PolygonMesh> {
    let vertex_count = header.vertex_count();
    let body_size = body.bytes_left();
    let mut mesh = PolygonMesh::default();
    let mut record = PlyRecord::default();
    for element in &header.elements {
        check_count(element, &body)?;
        let layout = ElementLayout::of(element)?;
        layout.note_omissions(element, context);
        if element.properties.is_empty() {
            continue;
        }
        for index in 0..element.count {
            if index % ITEMS_PER_REPORT == 0 {
                context.report_progress(body_size - body.bytes_left(), body_size);
            }
            let outcome = record
                .read(element, &mut body)
                .and_then(|()| layout.add_record(&record, vertex_count, &mut mesh));
            let at_record = |diagnostic: Diagnostic| {
                body.locate(diagnostic.within(format!("{} {index}", element.name)))
            };
            if outcome.map_err(at_record)? == RecordOutcome::TooFewCorners {
                let message = "faces with under three corners are ignored";
                context.warn_once("short", || {
                    at_record(Diagnostic::error(message)).or_in_file(path)
                });
            }
            let has_extra_numbers = body.end_record();
            if has_extra_numbers {
                let message = "numbers that the header does not declare are ignored";
                context.warn_once("more", || body.locate(Diagnostic::error(message)));
            }
        }
    }
    if body.bytes_left() > 0 {
        let message = "the bytes after the last element are ignored";
        context.warn_once("trailing", || {
            body.locate(Diagnostic::error(message)).or_in_file(path)
        });
    }
    Ok(mesh)
}

/// Refuses an element whose count is over the limit, or more than the rest of the file can hold.
fn check_count(element: &PlyElement, body: &impl PlyBody) -> Result<()> {
    let count = element.count;
    let bytes_left = body.bytes_left();
    if count.saturating_mul(body.min_record_bytes(element)) > bytes_left {
        let message = format!(
            "the header counts {count} of these elements, but the {bytes_left} bytes that are left cannot hold them"
        );
        return Err(Diagnostic::error(message)
            .at(&element.span)
            .hint("the file is truncated, or the count is wrong"));
    }
    let limit = match element.name.as_str() {
        "vertex" => MAX_VERTICES,
        "face" | "edge" => MAX_TRIANGLES,
        _ => usize::MAX,
    };
    if count > limit {
        let message = format!("the count is more than the limit of {limit}");
        return Err(Diagnostic::error(message).at(&element.span));
    }
    Ok(())
}
