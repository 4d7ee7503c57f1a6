//! The header of a PLY file, which is text even where the body is binary.

use std::sync::Arc;

use crate::assets::import::ImportContext;
use crate::assets::import::tokens::split_keyword;
use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};

/// How the body stores its numbers, from the `format` line.
#[derive(Clone, Copy, PartialEq)]
pub enum PlyEncoding {
    Text,
    LittleEndian,
    BigEndian,
}

/// The type of a number in the body, with its size in bytes.
#[derive(Clone, Copy)]
pub enum PlyScalar {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

impl PlyScalar {
    fn from_name(name: &str) -> Option<Self> {
        Some(match name {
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

    pub fn size_bytes(self) -> usize {
        match self {
            Self::Signed(size) | Self::Unsigned(size) | Self::Float(size) => size,
        }
    }
}

/// One field of a record: a number, or a list of numbers that starts with its length.
pub struct PlyProperty {
    /// The name in lower case.
    pub name: String,
    /// The type of the list's length. `None` for a single number.
    pub length_type: Option<PlyScalar>,
    pub value_type: PlyScalar,
}

impl PlyProperty {
    /// Parses the words after `property`.
    fn parse(words: &[&str]) -> Option<Self> {
        let (length_type, value_type, name) = match *words {
            ["list", length_type, value_type, name, ..] => {
                (Some(PlyScalar::from_name(length_type)?), value_type, name)
            }
            [value_type, name, ..] => (None, value_type, name),
            _ => return None,
        };
        Some(Self {
            name: name.to_lowercase(),
            length_type,
            value_type: PlyScalar::from_name(value_type)?,
        })
    }
}

/// A kind of record, such as `vertex` or `face`, of which the body holds `count`.
pub struct PlyElement {
    /// The name in lower case.
    pub name: String,
    pub count: usize,
    pub properties: Vec<PlyProperty>,
    /// The header line that declares the element.
    pub span: Span,
}

/// The declarations from `ply` to `end_header`.
pub struct PlyHeader {
    pub encoding: PlyEncoding,
    pub elements: Vec<PlyElement>,
    /// The file name in each `comment TextureFile` line.
    pub texture_names: Vec<Span>,
    /// The offset just past `end_header` in the decoded text.
    pub text_end: usize,
}

impl PlyHeader {
    pub fn parse(source: &Arc<SourceText>, context: &mut ImportContext) -> Result<Self> {
        let mut lines = source
            .text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty());
        let first_line = lines.next().unwrap_or_default();
        if !first_line.eq_ignore_ascii_case("ply") {
            let error = Diagnostic::error("a PLY file starts with the line `ply`");
            return Err(error.at(&Span::word_at(source, 0)));
        }

        let mut encoding = None;
        let mut elements: Vec<PlyElement> = Vec::new();
        let mut texture_names = Vec::new();
        for line in lines {
            let span = Span::of_slice(source, line);
            let at_line = |message: &str| Diagnostic::error(message).at(&span);
            let words: Vec<&str> = line.split_whitespace().collect();
            match words[..] {
                ["format", "ascii", ..] => encoding = Some(PlyEncoding::Text),
                ["format", "binary_little_endian", ..] => {
                    encoding = Some(PlyEncoding::LittleEndian)
                }
                ["format", "binary_big_endian", ..] => encoding = Some(PlyEncoding::BigEndian),
                ["format", ..] => {
                    return Err(at_line(
                        "the format must be ascii, binary_little_endian or binary_big_endian",
                    ));
                }
                ["element", name, count, ..] if let Ok(count) = count.parse() => {
                    elements.push(PlyElement {
                        name: name.to_lowercase(),
                        count,
                        properties: Vec::new(),
                        span,
                    });
                }
                ["element", ..] => {
                    return Err(at_line("an element needs a name and a count of 0 or more"));
                }
                ["property", ..] => {
                    let Some(element) = elements.last_mut() else {
                        return Err(at_line("a property must come after its element"));
                    };
                    let Some(property) = PlyProperty::parse(&words[1..]) else {
                        return Err(at_line("a property needs a known type and a name"));
                    };
                    element.properties.push(property);
                }
                ["comment", "TextureFile", _, ..] => {
                    // The name is the rest of the line, and may hold spaces.
                    let (_, comment) = split_keyword(line);
                    let (_, file_name) = split_keyword(comment);
                    texture_names.push(Span::of_slice(source, file_name));
                }
                ["comment" | "obj_info", ..] => {}
                ["end_header"] => {
                    let Some(encoding) = encoding else {
                        return Err(at_line("the header has no `format` line"));
                    };
                    return Ok(Self {
                        encoding,
                        elements,
                        texture_names,
                        text_end: span.bytes.end,
                    });
                }
                _ => context.warn_once("header", || {
                    at_line("header lines that are not valid PLY, such as this one, are ignored")
                }),
            }
        }
        let end = Span::word_at(source, source.text.trim_end().len());
        Err(Diagnostic::error("the file ends before `end_header`, so it is truncated").at(&end))
    }

    /// The number of vertices that the header declares. Faces may come before them in the body.
    pub fn vertex_count(&self) -> usize {
        self.elements
            .iter()
            .filter(|element| element.name == "vertex")
            .map(|element| element.count)
            .fold(0, usize::saturating_add)
    }
}
