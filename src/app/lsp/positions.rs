//! Converts the protocol's positions and URIs. It counts lines from 0, and columns in UTF-16 code units.

use std::ops::Range;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::script::blocks::line_start;

/// The byte offset of a position. One past the end of its line is at that end.
pub fn offset_of(text: &str, position: &Value) -> usize {
    let [line, column] =
        ["line", "character"].map(|field| position[field].as_u64().unwrap_or(0) as usize);
    let start = line_start(text, line);
    let line = text[start..].lines().next().unwrap_or_default();
    let mut units = 0;
    for (offset, character) in line.char_indices() {
        if units >= column {
            return start + offset;
        }
        units += character.len_utf16();
    }
    start + line.len()
}

fn position_of(text: &str, offset: usize) -> Value {
    let before = &text[..offset];
    let in_line = before.rsplit('\n').next().unwrap_or_default();
    json!({"line": before.matches('\n').count(), "character": in_line.encode_utf16().count()})
}

pub fn range_of(text: &str, bytes: Range<usize>) -> Value {
    json!({"start": position_of(text, bytes.start), "end": position_of(text, bytes.end)})
}

/// The file of a URI. A text that has never been saved gets a name in the working folder.
pub fn path_of(uri: &str) -> PathBuf {
    let Some(path) = uri.strip_prefix("file://") else {
        return "untitled.rhai".into();
    };
    let path = percent_decode_str(path).decode_utf8_lossy();
    // On Windows, a slash comes before the drive.
    let on_drive = path.strip_prefix('/').filter(|_| cfg!(windows));
    on_drive.unwrap_or(&path).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf_16_units() {
        let text = "a\n\"é🎨\".b";
        let position = json!({"line": 1, "character": 5});
        assert_eq!(&text[offset_of(text, &position)..], ".b");
        assert_eq!(position_of(text, text.len() - 2), position);
        assert_eq!(
            offset_of(text, &json!({"line": 9, "character": 9})),
            text.len()
        );
        assert_eq!(
            path_of("file:///a%20b/%C3%A9.rhai"),
            PathBuf::from("/a b/é.rhai")
        );
    }
}
