//! The label by which inkloop knows its own outputs again.
//!
//! A still picture's label has a checksum of the rest of the file. A film's label is at a place that
//! editors do not keep. So a file that has been edited counts as the user's own work, and is not replaced.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

/// How every label starts. It is the whole label of a GIF, as a comment after the palette.
pub const PROGRAM: &str = "inkloop";
/// The last bytes of an MP4: a `free` box of 15 bytes, which players skip (ISO 14496-12, 8.1.2).
pub const MP4_END: &[u8] = b"\0\0\0\x0ffreeinkloop";

/// The type and the keyword of the PNG chunk that holds the label.
const PNG_TEXT: &[u8] = b"tEXtSoftware\0";
/// The marker of a JPEG's comment segment.
const JPEG_COMMENT: &[u8] = b"\xff\xfe";
/// A GIF's first block comes after the screen descriptor and a palette of 256 colours.
const GIF_BLOCK_AT: usize = 13 + 3 * 256;
/// Every label but an MP4's lies within this many bytes of the start.
const HEAD_BYTES: u64 = 1024;

/// How every SVG starts.
pub const XML_DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

/// A kind of file that inkloop writes.
#[derive(Clone, Copy, PartialEq)]
pub enum OutputKind {
    Picture(PictureFormat),
    Gif,
    Mp4,
    Trace,
    Solution,
}

/// The format of a still picture.
#[derive(Clone, Copy, PartialEq)]
pub enum PictureFormat {
    Png,
    Jpeg,
    Svg,
}

/// What a picture with a label has become since it was written.
#[derive(PartialEq)]
enum Condition {
    Unchanged { fingerprint: Option<String> },
    CutShort,
    Edited,
}

impl OutputKind {
    /// What messages call it, with its article.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Picture(PictureFormat::Png) => "a PNG",
            Self::Picture(PictureFormat::Jpeg) => "a JPEG",
            Self::Picture(PictureFormat::Svg) => "an SVG",
            Self::Gif => "a GIF",
            Self::Mp4 => "an MP4",
            Self::Trace => "a trace",
            Self::Solution => "a solution",
        }
    }

    /// Whether inkloop wrote the file at `path` as this kind of output, and nobody has edited it.
    pub fn is_earlier_output(self, path: &Path) -> io::Result<bool> {
        let mut file = File::open(path)?;
        let head = read_head(&mut file)?;
        Ok(match self {
            Self::Picture(format) => format
                .condition(file, head)?
                .is_some_and(|found| found != Condition::Edited),
            // A comment extension, its length, and its text.
            Self::Gif => head
                .get(GIF_BLOCK_AT..)
                .is_some_and(|block| block.starts_with(b"\x21\xfe\x07inkloop")),
            Self::Mp4 => ends_with(&mut file, MP4_END),
            // These two are inkloop's own formats, so they need no label.
            Self::Trace => is_trace(&head),
            Self::Solution => head.starts_with(b"{\"inkloop_solution\":"),
        })
    }

    /// Whether `path` holds a whole picture of this kind that was made from inputs with this `fingerprint`.
    pub fn is_finished_frame(self, path: &Path, fingerprint: &str) -> bool {
        let Self::Picture(format) = self else {
            return false;
        };
        let condition = || {
            let mut file = File::open(path).ok()?;
            let head = read_head(&mut file).ok()?;
            format.condition(file, head).ok()?
        };
        path.is_file()
            && condition()
                == Some(Condition::Unchanged {
                    fingerprint: Some(fingerprint.into()),
                })
    }
}

impl PictureFormat {
    /// Labels an encoded picture. A frame of a sequence also gets the `fingerprint` of what it was made from.
    pub fn insert_label(self, bytes: &mut Vec<u8>, fingerprint: Option<&str>) {
        let mut label = format!("{PROGRAM} content={:08x}", crc32fast::hash(bytes));
        if let Some(fingerprint) = fingerprint {
            label = format!("{label} inputs={fingerprint}");
        }
        bytes.splice(self.label_offset()..self.label_offset(), self.wrap(&label));
    }

    /// Where the label goes: after a PNG's header chunk, a JPEG's JFIF segment or an SVG's first line.
    fn label_offset(self) -> usize {
        match self {
            Self::Png => 33,
            Self::Jpeg => 20,
            Self::Svg => XML_DECLARATION.len(),
        }
    }

    /// The label as a chunk, a segment or a comment of this format.
    fn wrap(self, label: &str) -> Vec<u8> {
        match self {
            Self::Png => {
                let body = [PNG_TEXT, label.as_bytes()].concat();
                // A chunk's length leaves out its type, and its checksum includes that.
                let length = body.len() as u32 - 4;
                [
                    &length.to_be_bytes(),
                    &body[..],
                    &crc32fast::hash(&body).to_be_bytes(),
                ]
                .concat()
            }
            // A segment's length counts its own two bytes.
            Self::Jpeg => [
                JPEG_COMMENT,
                &(label.len() as u16 + 2).to_be_bytes(),
                label.as_bytes(),
            ]
            .concat(),
            Self::Svg => format!("<!-- {label} -->\n").into(),
        }
    }

    /// The label at the start of a file, and the bytes that it takes up with its wrapping.
    fn find_label(self, head: &[u8]) -> Option<(&str, Range<usize>)> {
        let rest = head.get(self.label_offset()..)?;
        let label = match self {
            Self::Png => {
                let length = u32::from_be_bytes(*rest.first_chunk()?) as usize;
                rest.get(4..length.checked_add(8)?)?
                    .strip_prefix(PNG_TEXT)?
            }
            Self::Jpeg => {
                let segment = rest.strip_prefix(JPEG_COMMENT)?;
                segment.get(2..usize::from(u16::from_be_bytes(*segment.first_chunk()?)))?
            }
            Self::Svg => rest
                .strip_prefix(b"<!-- ")?
                .split(|&byte| byte == b'\n')
                .next()?
                .strip_suffix(b" -->")?,
        };
        let label = str::from_utf8(label)
            .ok()
            .filter(|label| label.starts_with(PROGRAM))?;
        Some((
            label,
            self.label_offset()..self.label_offset() + self.wrap(label).len(),
        ))
    }

    /// Reads the rest of `file`, whose `head` has been read. Returns `None` if it has no label.
    fn condition(self, mut file: File, head: Vec<u8>) -> io::Result<Option<Condition>> {
        let Some((label, place)) = self.find_label(&head) else {
            return Ok(None);
        };
        let field = |key: &str| label.split(' ').find_map(|word| word.strip_prefix(key));
        let mut bytes = head.clone();
        file.read_to_end(&mut bytes)?;
        bytes.drain(place.start..place.end.min(bytes.len()));
        if field("content=") == Some(&format!("{:08x}", crc32fast::hash(&bytes))) {
            return Ok(Some(Condition::Unchanged {
                fingerprint: field("inputs=").map(Into::into),
            }));
        }
        let ending: &[u8] = match self {
            Self::Png => b"IEND\xae\x42\x60\x82",
            Self::Jpeg => b"\xff\xd9",
            Self::Svg => b"</svg>",
        };
        let has_ending = bytes.windows(ending.len()).any(|window| window == ending);
        Ok(Some(if has_ending {
            Condition::Edited
        } else {
            Condition::CutShort
        }))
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
    let read = file
        .seek(SeekFrom::End(-(ending.len() as i64)))
        .and_then(|_| file.read_exact(&mut tail));
    read.is_ok() && tail == ending
}
