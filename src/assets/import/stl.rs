//! The STL parsers, for text and for binary files.
//!
//! The available crates drop a file's second solid, or fail on its name.

use std::path::Path;
use std::sync::Arc;

use glam::DVec3;

use super::context::ITEMS_PER_REPORT;
use super::names::single_name_list;
use super::polygons::PolygonMesh;
use super::tokens::{parse_number, split_keyword};
use super::{ImportContext, checked_coordinate};
use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};
use crate::engine::look::Name;
use crate::engine::mesh::MAX_TRIANGLES;
use crate::engine::scene::asset::Patch;

/// The size of a binary file's header: 80 bytes of free text, and the number of triangles.
const HEADER_BYTES: usize = 84;
/// The size of a binary triangle: a normal, three corners, and two bytes that no two programs
/// agree on.
const FACET_BYTES: usize = 50;
/// The size of a normal or a corner: three `f32`.
const VECTOR_BYTES: usize = 12;

/// Parses the STL file at `path`. Each triangle gets three vertices of its own.
pub fn read(path: &Path, context: &mut ImportContext) -> Result<PolygonMesh> {
    let bytes = context.read_model_file(path)?;
    let mut mesh = if is_text(&bytes) {
        parse_text(&SourceText::decode(path, &bytes), context)?
    } else {
        parse_binary(&bytes, path, context)?
    };
    mesh.is_usually_z_up = true;
    Ok(mesh)
}

/// Whether the file is text. A binary file may start with "solid" too, but its count or its first
/// normal holds a zero byte, as no text does.
fn is_text(bytes: &[u8]) -> bool {
    const SNIFFED_BYTES: usize = 4096;
    let (start, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(SNIFFED_BYTES)]);
    let starts_with_solid = start
        .trim_start()
        .get(.."solid".len())
        .is_some_and(|word| word.eq_ignore_ascii_case("solid"));
    let has_zero_byte = start
        .chars()
        .take(HEADER_BYTES + VECTOR_BYTES)
        .any(|c| c == '\0');
    starts_with_solid && !has_zero_byte
}

fn parse_binary(bytes: &[u8], path: &Path, context: &mut ImportContext) -> Result<PolygonMesh> {
    let Some((header, body)) = bytes.split_first_chunk::<HEADER_BYTES>() else {
        return Err(Diagnostic::error(format!(
            "byte {}: the file ends within its header of {HEADER_BYTES} bytes",
            bytes.len()
        )));
    };
    let (facets, remainder) = body.as_chunks::<FACET_BYTES>();
    let [.., a, b, c, d] = *header;
    let mut count = u32::from_le_bytes([a, b, c, d]) as usize;
    // A program that streams its facets may never go back to count them.
    if count == 0 && remainder.is_empty() {
        count = facets.len();
    }
    if count > facets.len() {
        let message = format!(
            "byte 80: the header counts {count} triangles, but the file ends after {}, at byte {}",
            facets.len(),
            bytes.len()
        );
        return Err(Diagnostic::error(message).hint("it is truncated, or not an STL file"));
    }
    if count > MAX_TRIANGLES {
        return Err(Diagnostic::error(format!(
            "byte 80: {count} triangles are more than the limit of {MAX_TRIANGLES}"
        )));
    }
    let end = HEADER_BYTES + count * FACET_BYTES;
    if bytes.len() > end {
        let message = format!("byte {end}: the bytes after the last triangle are ignored");
        context.warn_once("trailing", || Diagnostic::error(message).in_file(path));
    }

    let mut mesh = PolygonMesh {
        positions: Vec::with_capacity(3 * count),
        ..PolygonMesh::default()
    };
    if facets[..count]
        .iter()
        .any(|facet| !facet.ends_with(&[0, 0]))
    {
        context.leave_out("STL data", "the facets' attribute bytes");
    }
    for (index, facet) in facets[..count].iter().enumerate() {
        add_binary_facet(facet, &mut mesh).map_err(|error| {
            let offset = HEADER_BYTES + index * FACET_BYTES;
            error.within(format!("triangle {} at byte {offset}", index + 1))
        })?;
    }
    Ok(mesh)
}

fn add_binary_facet(facet: &[u8; FACET_BYTES], mesh: &mut PolygonMesh) -> Result<()> {
    // The first vector is the normal.
    for corner in facet.chunks_exact(VECTOR_BYTES).skip(1) {
        let (floats, _) = corner.as_chunks::<4>();
        let coordinate = |axis: usize| checked_coordinate(f32::from_le_bytes(floats[axis]).into());
        let position = DVec3::new(coordinate(0)?, coordinate(1)?, coordinate(2)?);
        add_corner(position, mesh)?;
    }
    mesh.end_face()
}

fn add_corner(position: DVec3, mesh: &mut PolygonMesh) -> Result<()> {
    mesh.corners.push(mesh.positions.len() as u32);
    mesh.add_position(position)
}

/// Parses a text file. Line breaks may fall anywhere, except that a solid's name is the rest of
/// its line.
fn parse_text(source: &Arc<SourceText>, context: &mut ImportContext) -> Result<PolygonMesh> {
    let mut parser = StlTextParser::default();
    for (line_index, line) in source.text.lines().enumerate() {
        if line_index % ITEMS_PER_REPORT == 0 {
            let offset = Span::of_slice(source, line).bytes.start;
            context.report_progress(offset, source.text.len());
        }
        parser.parse_line(line, source, context)?;
    }
    if !parser.is_after_solid {
        let end = Span::new(source, source.text.trim_end().len()..source.text.len());
        let message = "the file ends before `endsolid`, so it is truncated";
        return Err(Diagnostic::error(message).at(&end));
    }
    Ok(parser.mesh)
}

/// What to do with the rest of a line after one of its words.
enum WordOutcome {
    Continue,
    /// The rest is the name after `endsolid`.
    SkipLine,
    /// The word is not STL. The rest is skipped with a warning.
    Unknown,
}

/// A state machine over the words of a text STL file.
#[derive(Default)]
struct StlTextParser {
    mesh: PolygonMesh,
    /// The coordinates so far of the vertex that is being read.
    pending_vertex: Option<Vec<f64>>,
    /// How many numbers of a normal are still to be skipped.
    normal_words_left: usize,
    /// Whether vertices were read since the last face ended.
    has_open_face: bool,
    /// Whether `endsolid` was read, and no solid has started since.
    is_after_solid: bool,
}

impl StlTextParser {
    fn parse_line(
        &mut self,
        line: &str,
        source: &Arc<SourceText>,
        context: &mut ImportContext,
    ) -> Result<()> {
        let (keyword, rest) = split_keyword(line);
        // In a file without line breaks, the rest of the line is the facets and not a name.
        if keyword.eq_ignore_ascii_case("solid") && !rest.contains(" loop vertex ") {
            self.begin_solid(context.names.script_name(rest));
            return Ok(());
        }
        // Some exporters write `end solid`.
        let (second_word, _) = split_keyword(rest);
        if keyword.eq_ignore_ascii_case("end") && second_word.eq_ignore_ascii_case("solid") {
            self.parse_word("endsolid")
                .map_err(|error| error.at(&Span::of_slice(source, keyword)))?;
            return Ok(());
        }
        for word in line.split_whitespace() {
            let at_word = |diagnostic: Diagnostic| diagnostic.at(&Span::of_slice(source, word));
            match self.parse_word(word).map_err(at_word)? {
                WordOutcome::Continue => {}
                WordOutcome::SkipLine => break,
                WordOutcome::Unknown => {
                    let message = "lines that are not valid STL, such as this one, are ignored";
                    context.warn_once("stray", || at_word(Diagnostic::error(message)));
                    break;
                }
            }
        }
        Ok(())
    }

    /// Starts a patch, and a part, for the solid.
    fn begin_solid(&mut self, name: Name) {
        let patch = Patch {
            names: single_name_list(name.clone()),
            ..Patch::default()
        };
        let index = self.mesh.add_patch(patch, name);
        self.mesh.use_patch(index);
        self.is_after_solid = false;
    }

    fn parse_word(&mut self, word: &str) -> Result<WordOutcome> {
        if let Some(coordinates) = &mut self.pending_vertex {
            coordinates.push(checked_coordinate(parse_number(word)?)?);
            if let [x, y, z] = coordinates[..] {
                self.pending_vertex = None;
                add_corner(DVec3::new(x, y, z), &mut self.mesh)?;
            }
            return Ok(WordOutcome::Continue);
        }

        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
        if self.is_after_solid && !is("solid") && !is("facet") {
            return Ok(WordOutcome::Unknown);
        }
        if is("vertex") {
            self.pending_vertex = Some(Vec::new());
            self.has_open_face = true;
        } else if is("endloop") || is("endfacet") || is("facet") || is("endsolid") {
            if self.has_open_face {
                self.has_open_face = false;
                self.mesh.end_face()?;
            }
            self.is_after_solid = is("endsolid");
            if self.is_after_solid {
                return Ok(WordOutcome::SkipLine);
            }
        } else if is("normal") || is("solid") {
            // After `solid` this skips a name of up to three words.
            self.normal_words_left = 3;
        } else if !is("outer") && !is("loop") {
            if self.normal_words_left == 0 {
                return Ok(WordOutcome::Unknown);
            }
            self.normal_words_left -= 1;
        }
        Ok(WordOutcome::Continue)
    }
}
