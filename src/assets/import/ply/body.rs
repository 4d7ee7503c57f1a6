//! Reads the numbers after a PLY file's header, as text or as binary.

use std::str::SplitWhitespace;
use std::sync::Arc;

use super::header::{PlyElement, PlyScalar};
use crate::assets::import::tokens::parse_number;
use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};

/// A cursor over the numbers in a PLY file's body.
pub trait PlyBody {
    /// Reads the next number. With `may_wrap`, a record in text may continue on the next line.
    fn read_number(&mut self, scalar: PlyScalar, may_wrap: bool) -> Result<f64>;
    /// Moves on to the next record. Returns whether the line had unread numbers.
    fn end_record(&mut self) -> bool;
    fn bytes_left(&self) -> usize;
    /// A lower bound on the size of one record of `element`.
    fn min_record_bytes(&self, element: &PlyElement) -> usize;
    /// Points a diagnostic at the number that was read last.
    fn locate(&self, diagnostic: Diagnostic) -> Diagnostic;
}

fn truncation_error() -> Diagnostic {
    Diagnostic::error("the file ends here, so it is truncated")
}

/// A binary body, in either byte order.
pub struct BinaryBody<'a> {
    /// The whole file, so that `offset` is a file offset.
    pub bytes: &'a [u8],
    pub offset: usize,
    pub is_big_endian: bool,
}

impl PlyBody for BinaryBody<'_> {
    fn read_number(&mut self, scalar: PlyScalar, _may_wrap: bool) -> Result<f64> {
        let size = scalar.size_bytes();
        let bytes = self
            .bytes
            .get(self.offset..self.offset + size)
            .ok_or_else(truncation_error)?;
        self.offset += size;
        let append_byte = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.is_big_endian {
            bytes.iter().fold(0, append_byte)
        } else {
            bytes.iter().rev().fold(0, append_byte)
        };
        Ok(match scalar {
            PlyScalar::Unsigned(_) => bits as f64,
            PlyScalar::Signed(_) => {
                // Shifting up and back down extends the sign.
                let unused_bits = 64 - 8 * size;
                ((bits << unused_bits) as i64 >> unused_bits) as f64
            }
            PlyScalar::Float(4) => f32::from_bits(bits as u32).into(),
            PlyScalar::Float(_) => f64::from_bits(bits),
        })
    }

    fn end_record(&mut self) -> bool {
        false
    }

    fn bytes_left(&self) -> usize {
        self.bytes.len() - self.offset
    }

    fn min_record_bytes(&self, element: &PlyElement) -> usize {
        // An empty list takes only its length.
        element
            .properties
            .iter()
            .map(|property| property.length_type.unwrap_or(property.value_type))
            .map(PlyScalar::size_bytes)
            .sum()
    }

    fn locate(&self, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.within(format!("byte {}", self.offset))
    }
}

/// A text body, in which each record starts on a line of its own.
pub struct TextBody<'a> {
    source: &'a Arc<SourceText>,
    /// The text after the current line.
    later_lines: &'a str,
    /// The unread words of the current line.
    words: SplitWhitespace<'a>,
    last_word: &'a str,
    is_at_record_start: bool,
}

impl<'a> TextBody<'a> {
    /// The body that starts at byte `start` of `source`.
    pub fn new(source: &'a Arc<SourceText>, start: usize) -> Self {
        let text = &source.text[start..];
        Self {
            source,
            later_lines: text,
            words: "".split_whitespace(),
            last_word: &text[..0],
            is_at_record_start: true,
        }
    }
}

impl PlyBody for TextBody<'_> {
    fn read_number(&mut self, _scalar: PlyScalar, may_wrap: bool) -> Result<f64> {
        /// NUL and DOS's end-of-file mark end a line too, so trailing junk is not part of a number.
        const LINE_ENDS: [char; 3] = ['\n', '\0', '\x1a'];
        let may_start_line = self.is_at_record_start || may_wrap;
        self.is_at_record_start = false;
        loop {
            if let Some(word) = self.words.next() {
                self.last_word = word;
                return parse_number(word);
            }
            let text = self.later_lines.trim_start();
            if text.is_empty() {
                return Err(truncation_error());
            }
            if !may_start_line {
                return Err(Diagnostic::error(
                    "this line has fewer numbers than the header says",
                ));
            }
            let line_length = text.find(LINE_ENDS).unwrap_or(text.len()).max(1);
            let (line, later_lines) = text.split_at(line_length);
            self.words = line.split_whitespace();
            self.later_lines = later_lines;
        }
    }

    fn end_record(&mut self) -> bool {
        let has_unread_words = self.words.next().is_some();
        self.words = "".split_whitespace();
        self.is_at_record_start = true;
        has_unread_words
    }

    fn bytes_left(&self) -> usize {
        self.later_lines.trim_end().len()
    }

    fn min_record_bytes(&self, element: &PlyElement) -> usize {
        // A digit and a separator for each property.
        2 * element.properties.len()
    }

    fn locate(&self, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.at(&Span::of_slice(self.source, self.last_word))
    }
}
