//! The header of a PLY file, which is text even where the rest is not.

use std::sync::Arc;

use crate::assets::import::{Reading, keyword_of};
use crate::base::diagnostic::{Diagnostic, Result, Source, Span};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    LittleEndian,
    BigEndian,
}

/// Each with its size in bytes.
#[derive(Clone, Copy)]
pub enum Scalar {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

impl Scalar {
    fn named(word: &str) -> Option<Self> {
        Some(match word {
            "char" | "int8" => Self::Signed(1),
            "short" | "int16" => Self::Signed(2),
            "int" | "int32" => Self::Signed(4),
            "int64" => Self::Signed(8),
            "uchar" | "uint8" => Self::Unsigned(1),
            "ushort" | "uint16" => Self::Unsigned(2),
            "uint" | "uint32" => Self::Unsigned(4),
            "uint64" => Self::Unsigned(8),
            "float" | "float32" => Self::Float(4),
            "double" | "float64" => Self::Float(8),
            _ => return None,
        })
    }

    pub fn size(self) -> usize {
        let (Self::Signed(size) | Self::Unsigned(size) | Self::Float(size)) = self;
        size
    }
}

pub struct Property {
    pub name: String,
    /// The type of its length, if it is a list.
    pub length: Option<Scalar>,
    pub scalar: Scalar,
}

pub struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
    /// Its line.
    pub span: Span,
}

pub struct Header {
    pub format: Format,
    pub elements: Vec<Element>,
    pub textures: Vec<Span>,
    /// Where `end_header` ends in the text.
    pub end: usize,
}

impl Header {
    pub fn parse(source: &Arc<Source>, reading: &mut Reading) -> Result<Self> {
        let mut lines = source
            .text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty());
        if lines
            .next()
            .is_none_or(|line| !line.eq_ignore_ascii_case("ply"))
        {
            return Err(Diagnostic::error("a PLY file starts with the line `ply`")
                .at(&Span::word_at(source, 0)));
        }
        let (mut format, mut elements, mut textures) = (None, Vec::<Element>::new(), Vec::new());
        for line in lines {
            let span = Span::of_slice(source, line);
            let fail = |cause: &str| Diagnostic::error(cause).at(&span);
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["format", "ascii", ..] => format = Some(Format::Text),
                ["format", "binary_little_endian", ..] => format = Some(Format::LittleEndian),
                ["format", "binary_big_endian", ..] => format = Some(Format::BigEndian),
                ["format", ..] => {
                    return Err(fail(
                        "the format must be ascii, binary_little_endian or binary_big_endian",
                    ));
                }
                ["element", name, count, ..] if let Ok(count) = count.parse() => {
                    elements.push(Element {
                        name: name.to_lowercase(),
                        count,
                        properties: Vec::new(),
                        span,
                    });
                }
                ["element", ..] => {
                    return Err(fail("an element needs a name and a count of 0 or more"));
                }
                ["property", ref words @ ..] => {
                    let element = elements
                        .last_mut()
                        .ok_or_else(|| fail("a property must come after its element"))?;
                    element.properties.push(
                        property(words)
                            .ok_or_else(|| fail("a property needs a known type and a name"))?,
                    );
                }
                ["comment", "TextureFile", _, ..] => {
                    textures.push(Span::of_slice(source, keyword_of(keyword_of(line).1).1));
                }
                ["comment" | "obj_info", ..] => {}
                ["end_header"] => {
                    let format = format.ok_or_else(|| fail("the header has no `format` line"))?;
                    return Ok(Self {
                        format,
                        elements,
                        textures,
                        end: span.bytes.end,
                    });
                }
                _ => reading.warn("header", || {
                    fail("header lines that PLY does not know, such as this one, are ignored")
                }),
            }
        }
        let end = Span::word_at(source, source.text.trim_end().len());
        Err(Diagnostic::error("the file ends before `end_header`, so it is truncated").at(&end))
    }
}

fn property(words: &[&str]) -> Option<Property> {
    let (length, scalar, name) = match *words {
        ["list", length, scalar, name, ..] => (Some(Scalar::named(length)?), scalar, name),
        [scalar, name, ..] => (None, scalar, name),
        _ => return None,
    };
    Some(Property {
        name: name.to_lowercase(),
        length,
        scalar: Scalar::named(scalar)?,
    })
}
