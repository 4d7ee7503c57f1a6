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
    let Some(location) = uri.strip_prefix("file:") else {
        return "untitled.rhai".into();
    };
    let location = percent_decode_str(location).decode_utf8_lossy();
    // RFC 8089: the host is absent, empty or `localhost` for a local file.
    let on_host = ["///", "//localhost/"]
        .iter()
        .find_map(|host| location.strip_prefix(host));
    let Some(path) =
        on_host.or_else(|| location.strip_prefix('/').filter(|it| !it.starts_with('/')))
    else {
        // `//server/share` is a path as it stands.
        return location.as_ref().into();
    };
    // On Windows, the drive takes the place of the root.
    let root = if cfg!(windows) { "" } else { "/" };
    format!("{root}{path}").into()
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
    }

    #[test]
    fn every_form_of_a_local_uri_gives_the_same_path() {
        for start in ["file:", "file://", "file://localhost"] {
            let path = path_of(&format!("{start}/a%20b/%C3%A9.rhai"));
            assert_eq!(path, PathBuf::from("/a b/é.rhai"));
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded_proptest(300))]

        #[test]
        fn any_offset_comes_back_from_its_position(text in "[a \né🎨]{0,20}") {
            for (offset, _) in text.char_indices() {
                assert_eq!(offset_of(&text, &position_of(&text, offset)), offset);
            }
        }
    }
}
