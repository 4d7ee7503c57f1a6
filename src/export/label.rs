//! The label by which inkloop knows its own outputs again.
//!
//! Each format has the label at a fixed place. A program that edits or converts a file moves it or
//! drops it, so the result counts as the user's own work and is not replaced.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

/// How every label starts.
pub const PROGRAM: &str = "inkloop";
/// What stands between [`PROGRAM`] and a fingerprint.
const FINGERPRINT_KEY: &str = " inputs=";
/// The keyword of the PNG text chunk that holds the label.
pub const PNG_KEYWORD: &str = "Software";
/// How an SVG starts. The label follows, in this comment.
const SVG_START: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- ";
/// The last bytes of an MP4: a `free` box of 15 bytes, which players skip (ISO 14496-12, 8.1.2).
pub const MP4_END: &[u8] = b"\0\0\0\x0ffreeinkloop";

/// A PNG's first chunk after the header starts at byte 33, with four bytes of length.
const PNG_CHUNK_TYPE_AT: usize = 37;
/// A JPEG's first segment after the start marker and the JFIF header.
const JPEG_SEGMENT_AT: usize = 20;
/// A GIF's first block after the screen descriptor and a palette of 256 colours.
const GIF_BLOCK_AT: usize = 13 + 3 * 256;
/// Every label but an MP4's lies within this many bytes of the start.
const HEAD_BYTES: u64 = 1024;

/// A kind of file that inkloop writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OutputKind {
    Png,
    Jpeg,
    Svg,
    Gif,
    Mp4,
    Trace,
    Solution,
}

/// The label of an output. A frame of a sequence also has the `fingerprint` of what it was made from.
pub fn text(fingerprint: Option<&str>) -> String {
    match fingerprint {
        Some(fingerprint) => format!("{PROGRAM}{FINGERPRINT_KEY}{fingerprint}"),
        None => PROGRAM.into(),
    }
}

/// The lines that come before an SVG's root element.
pub fn svg_prologue(fingerprint: Option<&str>) -> String {
    format!("{SVG_START}{} -->\n", text(fingerprint))
}

/// Puts the label into an encoded JPEG, as a comment segment.
pub fn insert_in_jpeg(jpeg: &mut Vec<u8>, fingerprint: Option<&str>) {
    let label = text(fingerprint);
    // A segment's length counts its own two bytes.
    let length = (label.len() as u16 + 2).to_be_bytes();
    let segment = [&[0xff, 0xfe], &length, label.as_bytes()].concat();
    jpeg.splice(JPEG_SEGMENT_AT..JPEG_SEGMENT_AT, segment);
}

impl OutputKind {
    /// What messages call it, with its article.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Png => "a PNG",
            Self::Jpeg => "a JPEG",
            Self::Svg => "an SVG",
            Self::Gif => "a GIF",
            Self::Mp4 => "an MP4",
            Self::Trace => "a trace",
            Self::Solution => "a solution",
        }
    }

    /// Whether inkloop wrote the file at `path` as this kind of output.
    pub fn is_earlier_output(self, path: &Path) -> io::Result<bool> {
        let mut file = File::open(path)?;
        let head = read_head(&mut file)?;
        Ok(match self {
            // These two are inkloop's own formats, so they need no label.
            Self::Trace => is_trace(&head),
            Self::Solution => head.starts_with(b"{\"inkloop_solution\":"),
            Self::Mp4 => ends_with(&mut file, MP4_END),
            _ => self.label_onwards(&head).is_some_and(|label| label.starts_with(PROGRAM.as_bytes())),
        })
    }

    /// Whether `path` holds a whole picture of this kind that was made from inputs with this `fingerprint`.
    pub fn is_finished_frame(self, path: &Path, fingerprint: &str) -> bool {
        let ending: &[u8] = match self {
            Self::Png => b"IEND\xae\x42\x60\x82",
            Self::Jpeg => b"\xff\xd9",
            Self::Svg => b"</svg>\n",
            _ => return false,
        };
        if !path.is_file() {
            return false;
        }
        let Ok(mut file) = File::open(path) else { return false };
        let head = read_head(&mut file).unwrap_or_default();
        let wanted = text(Some(fingerprint));
        let has_label = self.label_onwards(&head).is_some_and(|label| label.starts_with(wanted.as_bytes()));
        has_label && ends_with(&mut file, ending)
    }

    /// The bytes from where this format has its label, if the file is built that way.
    fn label_onwards(self, head: &[u8]) -> Option<&[u8]> {
        match self {
            Self::Png => {
                head.get(PNG_CHUNK_TYPE_AT..)?.strip_prefix(format!("tEXt{PNG_KEYWORD}\0").as_bytes())
            }
            // A comment segment, and its two bytes of length.
            Self::Jpeg => head.get(JPEG_SEGMENT_AT..)?.strip_prefix(b"\xff\xfe")?.get(2..),
            // A comment extension, and its one byte of length.
            Self::Gif => head.get(GIF_BLOCK_AT..)?.strip_prefix(b"\x21\xfe")?.get(1..),
            Self::Svg => head.strip_prefix(SVG_START.as_bytes()),
            Self::Mp4 | Self::Trace | Self::Solution => None,
        }
    }
}

fn is_trace(head: &[u8]) -> bool {
    let start = String::from_utf8_lossy(head);
    start.starts_with("{\"frame\":") && start.contains(",\"camera\":{\"eye\":[")
}

fn read_head(file: &mut File) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    file.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

fn ends_with(file: &mut File, ending: &[u8]) -> bool {
    let mut tail = vec![0; ending.len()];
    let read = file.seek(SeekFrom::End(-(ending.len() as i64))).and_then(|_| file.read_exact(&mut tail));
    read.is_ok() && tail == ending
}
