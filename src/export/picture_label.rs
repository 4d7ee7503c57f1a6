//! The label of a still picture: the program's name, a checksum of the file and, in a frame of a
//! sequence, the fingerprint of its inputs.
//!
//! A PNG, a JPEG or an SVG gets its label after it has been encoded, and the checksum is that of the rest.
//! A PDF and an EXR hold offsets into themselves, so nothing can be inserted. They are encoded with a label
//! whose checksum is 0, and the checksum of that file is then written over it.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;

use super::label::PROGRAM;

/// The first line of every SVG.
pub const XML_DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
/// The type and the keyword of the PNG chunk that holds the label.
const PNG_TEXT: &[u8] = b"tEXtSoftware\0";
/// The marker of a JPEG's comment segment.
const JPEG_COMMENT: &[u8] = b"\xff\xfe";
/// What comes before a PDF's label, which is a string that a parenthesis ends.
const PDF_PRODUCER: &[u8] = b"/Producer (";
/// The name and the type of the EXR attribute that holds the label. Its length follows, in four bytes.
const EXR_SOFTWARE: &[u8] = b"software\0string\0";

/// The format of a still picture.
#[derive(Clone, Copy, PartialEq)]
pub enum PictureFormat {
    Png,
    Jpeg,
    Svg,
    Pdf,
    Exr,
}

/// The state of a labelled picture, compared with its checksum.
#[derive(PartialEq)]
pub enum PictureIntegrity {
    Unchanged { fingerprint: Option<String> },
    Truncated,
    Edited,
}

pub fn label_text(checksum: u32, fingerprint: Option<&str>) -> String {
    let label = format!("{PROGRAM} content={checksum:08x}");
    match fingerprint {
        Some(fingerprint) => format!("{label} inputs={fingerprint}"),
        None => label,
    }
}

fn position_after(bytes: &[u8], marker: &[u8]) -> Option<usize> {
    let start = bytes
        .windows(marker.len())
        .position(|window| window == marker)?;
    Some(start + marker.len())
}

impl PictureFormat {
    /// Labels an encoded picture. A PDF or an EXR must have the [`label_text`] of checksum 0.
    pub fn add_label(self, bytes: &mut Vec<u8>, fingerprint: Option<&str>) {
        let label = label_text(crc32fast::hash(bytes), fingerprint);
        let range = match self.insertion_offset() {
            Some(offset) => offset..offset,
            None => self.find_label(bytes).expect("the encoder wrote a label").1,
        };
        bytes.splice(range, self.wrap(&label));
    }

    /// Where a label is inserted: after a PNG's header chunk, a JPEG's JFIF segment or an SVG's first line.
    pub fn insertion_offset(self) -> Option<usize> {
        match self {
            Self::Png => Some(33),
            Self::Jpeg => Some(20),
            Self::Svg => Some(XML_DECLARATION.len()),
            Self::Pdf | Self::Exr => None,
        }
    }

    /// The label as it is inserted: a chunk, a segment or a comment of this format.
    pub fn wrap(self, label: &str) -> Vec<u8> {
        match self {
            Self::Png => {
                let body = [PNG_TEXT, label.as_bytes()].concat();
                // A chunk's length leaves out its 4-byte type, but its checksum includes the type.
                let length = (body.len() as u32 - 4).to_be_bytes();
                let checksum = crc32fast::hash(&body).to_be_bytes();
                [&length, &body[..], &checksum].concat()
            }
            Self::Jpeg => {
                // A segment's length counts its own two bytes.
                let length = (label.len() as u16 + 2).to_be_bytes();
                [JPEG_COMMENT, &length, label.as_bytes()].concat()
            }
            Self::Svg => format!("<!-- {label} -->\n").into(),
            Self::Pdf | Self::Exr => label.into(),
        }
    }

    /// Finds the label in a file, and the byte range of it and its wrapping.
    fn find_label(self, bytes: &[u8]) -> Option<(&str, Range<usize>)> {
        const LENGTH_BYTES: usize = 4;
        let start = match self {
            Self::Pdf => position_after(bytes, PDF_PRODUCER)?,
            Self::Exr => position_after(bytes, EXR_SOFTWARE)? + LENGTH_BYTES,
            _ => self.insertion_offset()?,
        };
        let rest = bytes.get(start..)?;
        let label = match self {
            Self::Png => {
                // The chunk has a 4-byte length, a 4-byte type, and then its data.
                let length = u32::from_be_bytes(*rest.first_chunk()?) as usize;
                let body = rest.get(4..length.checked_add(8)?)?;
                body.strip_prefix(PNG_TEXT)?
            }
            Self::Jpeg => {
                let segment = rest.strip_prefix(JPEG_COMMENT)?;
                let length = u16::from_be_bytes(*segment.first_chunk()?);
                segment.get(2..usize::from(length))?
            }
            Self::Svg => {
                let line = rest.split(|&byte| byte == b'\n').next()?;
                line.strip_prefix(b"<!-- ")?.strip_suffix(b" -->")?
            }
            Self::Pdf => rest.split(|&byte| byte == b')').next()?,
            Self::Exr => rest.get(..u32::from_le_bytes(*bytes[..start].last_chunk()?) as usize)?,
        };
        let label = str::from_utf8(label).ok()?;
        if !label.starts_with(PROGRAM) {
            return None;
        }
        Some((label, start..start + self.wrap(label).len()))
    }

    /// Compares a picture with its label, or returns `None` if it has no label.
    ///
    /// `content` holds the bytes that have already been read from `file`.
    pub(super) fn check_integrity(
        self,
        mut file: File,
        mut content: Vec<u8>,
    ) -> io::Result<Option<PictureIntegrity>> {
        // An EXR lists its channels first, and there may be many.
        if self != Self::Exr && self.find_label(&content).is_none() {
            return Ok(None);
        }
        file.read_to_end(&mut content)?;
        let Some((label, range)) = self.find_label(&content) else {
            return Ok(None);
        };
        let field = |key: &str| label.split(' ').find_map(|word| word.strip_prefix(key));
        let fingerprint = field("inputs=");

        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&content[..range.start]);
        if self.insertion_offset().is_none() {
            hasher.update(label_text(0, fingerprint).as_bytes());
        }
        hasher.update(content.get(range.end..).unwrap_or_default());

        let lacks_trailer = || {
            self.trailer()
                .is_some_and(|it| position_after(&content, it).is_none())
        };
        Ok(Some(
            if field("content=") == Some(&format!("{:08x}", hasher.finalize())) {
                PictureIntegrity::Unchanged {
                    fingerprint: fingerprint.map(Into::into),
                }
            } else if lacks_trailer() {
                PictureIntegrity::Truncated
            } else {
                PictureIntegrity::Edited
            },
        ))
    }

    /// The bytes that end a complete file of this format, if there are any such.
    fn trailer(self) -> Option<&'static [u8]> {
        match self {
            Self::Png => Some(b"IEND\xae\x42\x60\x82"),
            Self::Jpeg => Some(b"\xff\xd9"),
            Self::Svg => Some(b"</svg>"),
            Self::Pdf => Some(b"%%EOF"),
            Self::Exr => None,
        }
    }
}
