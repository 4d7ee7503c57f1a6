//! The numbers after a PLY file's header, as text or as binary.

use std::str::SplitWhitespace;
use std::sync::Arc;

use super::header::{Element, Scalar};
use crate::assets::import::parse_number;
use crate::base::diagnostic::{Diagnostic, Result, Source, Span};

pub trait Body {
    /// `may_wrap` lets the number be on a later line.
    fn number(&mut self, scalar: Scalar, may_wrap: bool) -> Result<f64>;
    /// Returns whether the record's line held more.
    fn end_record(&mut self) -> bool;
    /// The bytes that are left.
    fn left(&self) -> usize;
    /// No record of this element can take fewer bytes.
    fn least_bytes(&self, element: &Element) -> usize;
    /// Places a diagnostic at what was read last.
    fn blame(&self, diagnostic: Diagnostic) -> Diagnostic;
}

fn truncated() -> Diagnostic {
    Diagnostic::error("the file ends here, so it is truncated")
}

pub struct Binary<'a> {
    pub bytes: &'a [u8],
    pub offset: usize,
    pub is_big_endian: bool,
}

impl Body for Binary<'_> {
    fn number(&mut self, scalar: Scalar, _: bool) -> Result<f64> {
        let size = scalar.size();
        let bytes = self
            .bytes
            .get(self.offset..self.offset + size)
            .ok_or_else(truncated)?;
        self.offset += size;
        let join = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.is_big_endian {
            bytes.iter().fold(0, join)
        } else {
            bytes.iter().rev().fold(0, join)
        };
        let unused = 64 - 8 * size;
        Ok(match scalar {
            Scalar::Unsigned(_) => bits as f64,
            Scalar::Signed(_) => ((bits << unused) as i64 >> unused) as f64,
            Scalar::Float(4) => f32::from_bits(bits as u32).into(),
            Scalar::Float(_) => f64::from_bits(bits),
        })
    }

    fn end_record(&mut self) -> bool {
        false
    }

    fn left(&self) -> usize {
        self.bytes.len() - self.offset
    }

    fn least_bytes(&self, element: &Element) -> usize {
        element
            .properties
            .iter()
            .map(|property| property.length.unwrap_or(property.scalar).size())
            .sum()
    }

    fn blame(&self, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.within(format!("byte {}", self.offset))
    }
}

/// Each record has a line of its own.
pub struct Text<'a> {
    source: &'a Arc<Source>,
    rest: &'a str,
    words: SplitWhitespace<'a>,
    last: &'a str,
    is_new_record: bool,
}

impl<'a> Text<'a> {
    pub fn new(source: &'a Arc<Source>, start: usize) -> Self {
        let rest = &source.text[start..];
        Self {
            source,
            rest,
            words: "".split_whitespace(),
            last: &rest[..0],
            is_new_record: true,
        }
    }
}

impl Body for Text<'_> {
    fn number(&mut self, _: Scalar, may_wrap: bool) -> Result<f64> {
        let may_wrap = std::mem::take(&mut self.is_new_record) || may_wrap;
        loop {
            if let Some(word) = self.words.next() {
                self.last = word;
                return parse_number(word);
            }
            match self.rest.trim_start() {
                "" => return Err(truncated()),
                _ if !may_wrap => {
                    return Err(Diagnostic::error(
                        "this line has fewer numbers than the header says",
                    ));
                }
                rest => {
                    let (line, rest) =
                        rest.split_at(rest.find(['\n', '\0', '\x1a']).unwrap_or(rest.len()).max(1));
                    (self.words, self.rest) = (line.split_whitespace(), rest);
                }
            }
        }
    }

    fn end_record(&mut self) -> bool {
        self.is_new_record = true;
        std::mem::replace(&mut self.words, "".split_whitespace())
            .next()
            .is_some()
    }

    fn left(&self) -> usize {
        self.rest.trim_end().len()
    }

    fn least_bytes(&self, element: &Element) -> usize {
        2 * element.properties.len()
    }

    fn blame(&self, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.at(&Span::of_slice(self.source, self.last))
    }
}
