//! Lossless conversion between bytes and text, so that different bytes stay different names.
//!
//! Each byte that is not valid UTF-8 becomes one character of a private-use range, much as in
//! Python's `surrogateescape`. No encoding is guessed.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::base::platform;

/// Byte `b` is kept as the character `ESCAPE_BASE + b`, in Supplementary Private Use Area-B.
const ESCAPE_BASE: u32 = 0x10_FE00;

/// Decodes UTF-8, and escapes the bytes that are not valid in it.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        for &byte in chunk.invalid() {
            text.extend(char::from_u32(ESCAPE_BASE + u32::from(byte)));
        }
    }
    text.into()
}

/// The byte that `character` stands for, if it is an escape.
pub fn escaped_byte(character: char) -> Option<u8> {
    let offset = u32::from(character).checked_sub(ESCAPE_BASE)?;
    u8::try_from(offset).ok().filter(|byte| !byte.is_ascii())
}

/// The bytes that [`decode`] made `text` from.
pub fn encode(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match escaped_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

/// A path as text that [`to_path`] turns back into the same path.
pub fn from_path(path: &Path) -> String {
    decode(path.as_os_str().as_encoded_bytes()).into_owned()
}

/// The path that `text` names, with its escaped bytes put back.
pub fn to_path(text: &str) -> PathBuf {
    platform::path_from_bytes(encode(text))
}

/// Serializes a path losslessly, through `#[serde(with)]`. serde's own form fails on a path that
/// is not UTF-8.
pub mod serde_path {
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&super::from_path(path))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        Ok(super::to_path(&String::deserialize(deserializer)?))
    }
}

/// Like [`serde_path`], for a list of paths.
pub mod serde_paths {
    use std::path::PathBuf;

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(paths.iter().map(|path| super::from_path(path)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<PathBuf>, D::Error> {
        let texts = Vec::<String>::deserialize(deserializer)?;
        Ok(texts.iter().map(|text| super::to_path(text)).collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded_proptest(500))]

        #[test]
        fn any_bytes_come_back(bytes: Vec<u8>) {
            prop_assert_eq!(encode(&decode(&bytes)), bytes);
        }
    }
}
