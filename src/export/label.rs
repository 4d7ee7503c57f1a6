//! The labels that inkloop embeds in its outputs, to recognize the files that it may replace.
//!
//! A still picture's label has a checksum of the rest of the file. A film's label is in a place that
//! editors do not preserve. So an edited file counts as the user's own work, and is not replaced.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

/// The first word of every label. It is the whole label of a GIF, as a comment after the palette.
pub const PROGRAM: &str = "inkloop";
/// The last bytes of an MP4: a `free` box of 15 bytes, which players skip (ISO 14496-12, 8.1.2).
pub const MP4_END: &[u8] = b"\0\0\0\x0ffreeinkloop";

/// The type and the keyword of the PNG chunk that holds the label.
const PNG_TEXT: &[u8] = b"tEXtSoftware\0";
/// The marker of a JPEG's comment segment.
const JPEG_COMMENT: &[u8] = b"\xff\xfe";
/// The offset of a GIF's first block, after the screen descriptor and a palette of 256 colours.
const GIF_FIRST_BLOCK_OFFSET: usize = 13 + 3 * 256;
/// A GIF's label: the comment extension's introducer, the text's length, and the text.
const GIF_COMMENT: &[u8] = b"\x21\xfe\x07inkloop";
/// Every label but an MP4's lies within this many bytes of the start.
const HEAD_BYTES: u64 = 1024;

/// An OBJ file's first line is this and the checksum of the rest.
pub const OBJ_LABEL: &str = "# inkloop content=";
/// How the JSON of a glTF file starts. In a binary one, it starts at the offset.
const GLTF_LABEL: &[u8] = br#"{"asset":{"generator":"inkloop","#;
const GLB_JSON_OFFSET: usize = 20;

/// The first line of every SVG.
pub const XML_DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

/// A kind of file that inkloop writes.
#[derive(Clone, Copy, PartialEq)]
pub enum OutputKind {
    Picture(PictureFormat),
    Gif,
    Mp4,
    Model,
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

/// The state of a labelled picture, compared with its checksum.
#[derive(PartialEq)]
enum PictureIntegrity {
    Unchanged { fingerprint: Option<String> },
    Truncated,
    Edited,
}

impl OutputKind {
    /// The name of this kind in messages, with its article.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Picture(PictureFormat::Png) => "a PNG",
            Self::Picture(PictureFormat::Jpeg) => "a JPEG",
            Self::Picture(PictureFormat::Svg) => "an SVG",
            Self::Gif => "a GIF",
            Self::Mp4 => "an MP4",
            Self::Model => "a model",
            Self::Trace => "a trace",
            Self::Solution => "a solution",
        }
    }

    /// Whether inkloop wrote the file at `path` as this kind of output, and nobody has edited it.
    pub fn is_earlier_output(self, path: &Path) -> io::Result<bool> {
        let mut file = File::open(path)?;
        let head = read_head(&mut file)?;
        Ok(match self {
            Self::Picture(format) => match format.check_integrity(file, head)? {
                Some(PictureIntegrity::Unchanged { .. } | PictureIntegrity::Truncated) => true,
                Some(PictureIntegrity::Edited) | None => false,
            },
            Self::Gif => head
                .get(GIF_FIRST_BLOCK_OFFSET..)
                .is_some_and(|block| block.starts_with(GIF_COMMENT)),
            Self::Mp4 => ends_with(&mut file, MP4_END),
            Self::Model => is_model(file, head)?,
            // These two are inkloop's own formats, so they need no label.
            Self::Trace => is_trace(&head),
            Self::Solution => head.starts_with(b"{\"inkloop_solution\":"),
        })
    }

    /// Whether `path` holds a complete picture of this kind, made from inputs with this `fingerprint`.
    pub fn is_finished_frame(self, path: &Path, fingerprint: &str) -> bool {
        let Self::Picture(format) = self else {
            return false;
        };
        if !path.is_file() {
            return false;
        }
        let read_integrity = || {
            let mut file = File::open(path).ok()?;
            let head = read_head(&mut file).ok()?;
            format.check_integrity(file, head).ok()?
        };
        let expected = PictureIntegrity::Unchanged {
            fingerprint: Some(fingerprint.into()),
        };
        read_integrity() == Some(expected)
    }
}

/// Whether a file that starts with `head` is a model as inkloop wrote it.
fn is_model(mut file: File, mut head: Vec<u8>) -> io::Result<bool> {
    if !head.starts_with(OBJ_LABEL.as_bytes()) {
        let is_labelled_at = |offset: usize| {
            head.get(offset..)
                .is_some_and(|json| json.starts_with(GLTF_LABEL))
        };
        return Ok(is_labelled_at(0) || is_labelled_at(GLB_JSON_OFFSET));
    }
    file.read_to_end(&mut head)?;
    let line_length = head
        .iter()
        .position(|&byte| byte == b'\n')
        .map_or(0, |end| end + 1);
    let (label, rest) = head.split_at(line_length);
    Ok(label == format!("{OBJ_LABEL}{:08x}\n", crc32fast::hash(rest)).as_bytes())
}

impl PictureFormat {
    /// Labels an encoded picture. A frame of a sequence also gets the `fingerprint` of its inputs.
    pub fn insert_label(self, bytes: &mut Vec<u8>, fingerprint: Option<&str>) {
        let mut label = format!("{PROGRAM} content={:08x}", crc32fast::hash(bytes));
        if let Some(fingerprint) = fingerprint {
            label = format!("{label} inputs={fingerprint}");
        }
        let offset = self.label_offset();
        bytes.splice(offset..offset, self.wrap(&label));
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
        }
    }

    /// Finds the label in the start of a file, and the byte range of it and its wrapping.
    fn find_label(self, head: &[u8]) -> Option<(&str, Range<usize>)> {
        let start = self.label_offset();
        let rest = head.get(start..)?;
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
        };
        let label = str::from_utf8(label).ok()?;
        if !label.starts_with(PROGRAM) {
            return None;
        }
        Some((label, start..start + self.wrap(label).len()))
    }

    /// Compares a picture with its label, or returns `None` if it has no label.
    ///
    /// `head` holds the bytes that have already been read from `file`.
    fn check_integrity(
        self,
        mut file: File,
        head: Vec<u8>,
    ) -> io::Result<Option<PictureIntegrity>> {
        let Some((label, label_range)) = self.find_label(&head) else {
            return Ok(None);
        };
        let field = |key: &str| label.split(' ').find_map(|word| word.strip_prefix(key));
        let mut content = head.clone();
        file.read_to_end(&mut content)?;
        content.drain(label_range.start..label_range.end.min(content.len()));

        let checksum = format!("{:08x}", crc32fast::hash(&content));
        let trailer = self.trailer();
        let integrity = if field("content=") == Some(&checksum) {
            PictureIntegrity::Unchanged {
                fingerprint: field("inputs=").map(Into::into),
            }
        } else if content.windows(trailer.len()).any(|bytes| bytes == trailer) {
            PictureIntegrity::Edited
        } else {
            PictureIntegrity::Truncated
        };
        Ok(Some(integrity))
    }

    /// The bytes that end a complete file of this format.
    fn trailer(self) -> &'static [u8] {
        match self {
            Self::Png => b"IEND\xae\x42\x60\x82",
            Self::Jpeg => b"\xff\xd9",
            Self::Svg => b"</svg>",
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
    let read = file
        .seek(SeekFrom::End(-(ending.len() as i64)))
        .and_then(|_| file.read_exact(&mut tail));
    read.is_ok() && tail == ending
}
