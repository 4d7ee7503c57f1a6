//! STL, as text and as binary.
//!
//! Written here because the available crates drop a file's second solid, or fail on its name.

use std::path::Path;
use std::sync::Arc;

use glam::DVec3;

use super::polygons::Polygons;
use super::reading::ITEMS_PER_REPORT;
use super::{Reading, checked_coordinate, keyword_of, parse_number};
use crate::base::diagnostic::{Diagnostic, Result, Source, Span};
use crate::engine::look::Name;
use crate::engine::mesh::MAX_TRIANGLES;
use crate::engine::scene::asset::Patch;

const HEADER_BYTES: usize = 84;
const FACET_BYTES: usize = 50;

pub fn read(path: &Path, reading: &mut Reading) -> Result<Polygons> {
    let bytes = reading.model_bytes(path)?;
    let model = if is_text(&bytes) {
        text(&Source::decode(path, &bytes), reading)?
    } else {
        binary(&bytes, path, reading)?
    };
    Ok(Polygons {
        is_usually_z_up: true,
        ..model
    })
}

/// Binary files may start with "solid" too. But their count or their first normal holds a 0, as no text does.
fn is_text(bytes: &[u8]) -> bool {
    let (start, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(4096)]);
    let starts_solid = start
        .trim_start()
        .get(..5)
        .is_some_and(|word| word.eq_ignore_ascii_case("solid"));
    starts_solid && !start.chars().take(HEADER_BYTES + 12).any(|c| c == '\0')
}

fn binary(bytes: &[u8], path: &Path, reading: &mut Reading) -> Result<Polygons> {
    let Some(([.., a, b, c, d], body)) = bytes.split_first_chunk::<HEADER_BYTES>() else {
        return Err(Diagnostic::error(format!(
            "byte {}: the file ends within its header of {HEADER_BYTES} bytes",
            bytes.len()
        )));
    };
    let (facets, _) = body.as_chunks::<FACET_BYTES>();
    let count = match u32::from_le_bytes([*a, *b, *c, *d]) as usize {
        // A program that streams its facets may never go back to count them.
        0 if body.len() % FACET_BYTES == 0 => facets.len(),
        count if count > facets.len() => {
            return Err(Diagnostic::error(format!(
                "byte 80: the header counts {count} triangles, but the file ends after {}, at byte {}",
                facets.len(),
                bytes.len()
            ))
            .hint("it is truncated, or not an STL file"));
        }
        count => count,
    };
    if count > MAX_TRIANGLES {
        return Err(Diagnostic::error(format!(
            "byte 80: {count} triangles are more than the limit of {MAX_TRIANGLES}"
        )));
    }
    if body.len() > count * FACET_BYTES {
        let message = format!(
            "byte {}: the bytes after the last triangle are ignored",
            HEADER_BYTES + count * FACET_BYTES
        );
        reading.warn("trailing", || Diagnostic::error(message).in_file(path));
    }
    let mut model = Polygons {
        positions: Vec::with_capacity(3 * count),
        ..Polygons::default()
    };
    for (number, facet) in facets[..count].iter().enumerate() {
        let place = || {
            format!(
                "triangle {} at byte {}",
                number + 1,
                HEADER_BYTES + number * FACET_BYTES
            )
        };
        add_facet(facet, &mut model).map_err(|error| error.within(place()))?;
    }
    Ok(model)
}

/// A normal, three corners, and two bytes that no two programs agree on.
fn add_facet(facet: &[u8; FACET_BYTES], model: &mut Polygons) -> Result<()> {
    for corner in facet[12..48].as_chunks::<4>().0.chunks(3) {
        let part = |axis: usize| checked_coordinate(f32::from_le_bytes(corner[axis]).into());
        add_corner(DVec3::new(part(0)?, part(1)?, part(2)?), model)?;
    }
    model.end_face()
}

fn add_corner(position: DVec3, model: &mut Polygons) -> Result<()> {
    model.corners.push(model.positions.len() as u32);
    model.add_position(position)
}

/// Words may be spread over lines in any way, but for a solid's name, which is the rest of its line.
fn text(source: &Arc<Source>, reading: &mut Reading) -> Result<Polygons> {
    let mut reader = TextReader::default();
    for (number, line) in source.text.lines().enumerate() {
        if number % ITEMS_PER_REPORT == 0 {
            reading.progress(Span::of_slice(source, line).bytes.start, source.text.len());
        }
        let (keyword, name) = keyword_of(line);
        if keyword.eq_ignore_ascii_case("solid") && !name.contains(" loop vertex ") {
            reader.begin_solid(reading.names.name(name));
            continue;
        }
        if keyword.eq_ignore_ascii_case("end") && keyword_of(name).0.eq_ignore_ascii_case("solid") {
            reader
                .word("endsolid")
                .map_err(|error| error.at(&Span::of_slice(source, keyword)))?;
            continue;
        }
        for word in line.split_whitespace() {
            let at = |diagnostic: Diagnostic| diagnostic.at(&Span::of_slice(source, word));
            match reader.word(word).map_err(at)? {
                Word::Known => continue,
                Word::EndsLine => {}
                Word::Stray => reading.warn("stray", || {
                    at(Diagnostic::error(
                        "lines that STL does not know, such as this one, are ignored",
                    ))
                }),
            }
            break;
        }
    }
    let end = Span::new(source, source.text.trim_end().len()..source.text.len());
    if !reader.is_ended {
        return Err(
            Diagnostic::error("the file ends before `endsolid`, so it is truncated").at(&end),
        );
    }
    Ok(reader.model)
}

enum Word {
    Known,
    EndsLine,
    Stray,
}

#[derive(Default)]
struct TextReader {
    model: Polygons,
    /// The coordinates so far of the vertex that is being read.
    vertex: Option<Vec<f64>>,
    /// How many numbers of a normal are still to come. They are not used.
    normal_left: usize,
    is_in_loop: bool,
    is_ended: bool,
}

impl TextReader {
    fn begin_solid(&mut self, name: Name) {
        let names = Some(name.clone())
            .filter(|name| !name.is_empty())
            .into_iter()
            .collect();
        let patch = self.model.add_patch(
            Patch {
                names,
                ..Patch::default()
            },
            name,
        );
        self.model.use_patch(patch);
        self.is_ended = false;
    }

    fn word(&mut self, word: &str) -> Result<Word> {
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
        if let Some(parts) = &mut self.vertex {
            parts.push(parse_number(word).and_then(checked_coordinate)?);
            if let Some(parts) = self.vertex.take_if(|parts| parts.len() == 3) {
                add_corner(DVec3::from_slice(&parts), &mut self.model)?;
            }
        } else if self.is_ended && !is("solid") && !is("facet") {
            return Ok(Word::Stray);
        } else if is("vertex") {
            (self.vertex, self.is_in_loop) = (Some(Vec::new()), true);
        } else if ["endloop", "endfacet", "facet", "endsolid"]
            .into_iter()
            .any(is)
        {
            if std::mem::take(&mut self.is_in_loop) {
                self.model.end_face()?;
            }
            self.is_ended = is("endsolid");
            return Ok(if self.is_ended {
                Word::EndsLine
            } else {
                Word::Known
            });
        } else if is("normal") || is("solid") {
            self.normal_left = 3;
        } else if !is("outer") && !is("loop") {
            let Some(left) = self.normal_left.checked_sub(1) else {
                return Ok(Word::Stray);
            };
            self.normal_left = left;
        }
        Ok(Word::Known)
    }
}
