//! The labels that inkloop embeds in its outputs, to recognize the files that it may replace.
//!
//! A still picture's label has a checksum of the file, as `picture_label` describes. A film's label is in a place that
//! editors do not preserve. So an edited file counts as the user's own work, and is not replaced.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::picture_label::{PictureFormat, PictureIntegrity};

/// The first word of every label. It is the whole label of a GIF, as a comment after the palette.
pub const PROGRAM: &str = "inkloop";
/// The last bytes of an MP4: a `free` box of 15 bytes, which players skip (ISO 14496-12, 8.1.2).
pub const MP4_END: &[u8] = b"\0\0\0\x0ffreeinkloop";

/// The offset of a GIF's first block, after the screen descriptor and a palette of 256 colours.
const GIF_FIRST_BLOCK_OFFSET: usize = 13 + 3 * 256;
/// A GIF's label: the comment extension's introducer, the text's length, and the text.
const GIF_COMMENT: &[u8] = b"\x21\xfe\x07inkloop";
/// This much of a file's start is enough to tell whether it may be inkloop's.
const HEAD_BYTES: u64 = 1024;

/// An OBJ file's first line is this and the checksum of the rest.
pub const OBJ_LABEL: &str = "# inkloop content=";
/// How the JSON of a glTF file starts. In a binary one, it starts at the offset.
const GLTF_LABEL: &[u8] = br#"{"asset":{"generator":"inkloop","#;
const GLB_JSON_OFFSET: usize = 20;

/// A kind of file that inkloop writes.
#[derive(Clone, Copy, PartialEq)]
pub enum OutputKind {
    Picture(PictureFormat),
    Gif,
    Mp4,
    Model,
    Trace,
    Strokes,
    Solution,
}

impl OutputKind {
    /// The name of this kind in messages, with its article.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Picture(PictureFormat::Png) => "a PNG",
            Self::Picture(PictureFormat::Jpeg) => "a JPEG",
            Self::Picture(PictureFormat::Svg) => "an SVG",
            Self::Picture(PictureFormat::Pdf) => "a PDF",
            Self::Picture(PictureFormat::Exr) => "an EXR",
            Self::Strokes => "a file of strokes",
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
            // These are inkloop's own formats, so they need no label.
            Self::Trace => is_trace(&head),
            Self::Strokes => head.starts_with(b"{\"inkloop_strokes\":"),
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
