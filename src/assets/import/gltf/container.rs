//! From the bytes of a `.gltf` or `.glb` file to its JSON and its binary chunk.

use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::schema::{Preamble, Root};
use crate::assets::import::Reading;
use crate::base::diagnostic::{Diagnostic, Result, Source, Span};

const GLB_HEADER_BYTES: usize = 12;
/// The extensions that a file may require. Those about materials and textures only cost it some paint.
const READABLE: &[&str] = &[
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "KHR_mesh_quantization",
    "EXT_mesh_gpu_instancing",
    "KHR_lights_punctual",
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
];

pub fn open<'a>(
    bytes: &'a [u8],
    path: &Path,
    reading: &mut Reading,
) -> Result<(Root, Option<&'a [u8]>)> {
    let is_binary = b"glTF".starts_with(&bytes[..bytes.len().min(4)]);
    let (json, binary, end) = if is_binary {
        chunks(bytes)?
    } else {
        (bytes, None, bytes.len())
    };
    let source = Source::decode(path, json);
    // Read first and alone, so that another version is refused for that and not for its fields.
    let (preamble, text_end): (Preamble, _) = parse(&source)?;
    check_preamble(&preamble)?;
    let is_padding = |c: char| c.is_whitespace() || (is_binary && c == '\0');
    if end < bytes.len() || !source.text[text_end..].chars().all(is_padding) {
        let message = format!(
            "byte {}: the bytes after the end are ignored",
            if is_binary { end } else { text_end }
        );
        reading.warn("trailing", || Diagnostic::error(message).in_file(path));
    }
    Ok((parse(&source)?.0, binary))
}

/// The JSON, the binary chunk, and where the file says that it ends.
type Chunks<'a> = (&'a [u8], Option<&'a [u8]>, usize);

fn chunks(bytes: &[u8]) -> Result<Chunks<'_>> {
    let truncated = |at: usize, wanted: usize| {
        let message = format!(
            "byte {at}: this needs {wanted} bytes, but the file ends at byte {}",
            bytes.len()
        );
        Diagnostic::error(message).hint("it is truncated")
    };
    let part = |at: usize, length: usize| {
        bytes
            .get(at..at + length)
            .ok_or_else(|| truncated(at, length))
    };
    let word = |at: usize| {
        part(at, 4).map(|word| u32::from_le_bytes([word[0], word[1], word[2], word[3]]) as usize)
    };
    let (version, end) = (word(4)?, word(8)?);
    if version != 2 {
        return Err(Diagnostic::error(format!(
            "byte 4: this is GLB version {version}, and only version 2 is read"
        )));
    }
    part(0, end)?;
    let (mut at, mut json, mut binary) = (GLB_HEADER_BYTES, None, None);
    while at + 8 <= end {
        let content = part(at + 8, word(at)?)?;
        match part(at + 4, 4)? {
            b"JSON" => json = json.or(Some(content)),
            b"BIN\0" => binary = binary.or(Some(content)),
            _ => {}
        }
        at += 8 + content.len();
    }
    Ok((
        json.ok_or_else(|| Diagnostic::error("byte 12: there is no JSON chunk"))?,
        binary,
        end,
    ))
}

/// Also returns where the JSON ends.
fn parse<T: DeserializeOwned>(source: &Arc<Source>) -> Result<(T, usize)> {
    let mut values = serde_json::Deserializer::from_str(&source.text).into_iter();
    match values.next() {
        Some(Ok(value)) => Ok((value, values.byte_offset())),
        // Where a key comes twice, glTF has the last one count. A `Value` does that, but loses the places of errors.
        Some(Err(error)) if error.to_string().starts_with("duplicate field") => {
            let (value, end): (serde_json::Value, _) = parse(source)?;
            Ok((serde_json::from_value(value).map_err(not_gltf)?, end))
        }
        Some(Err(error)) => {
            let text = error.to_string();
            let cause = if error.is_eof() {
                "it ends too soon, so it is truncated"
            } else {
                text.split(" at line ").next().unwrap_or_default()
            };
            let line_start = source.offset(error.line(), 1);
            let at = source
                .text
                .floor_char_boundary(line_start + error.column().saturating_sub(1));
            Err(not_gltf(cause).at(&Span::new(source, at..at)))
        }
        None => Err(Diagnostic::error("the file is empty")),
    }
}

fn not_gltf(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("the JSON is not that of glTF: {cause}"))
}

/// A later minor version can be read, unless the file says that it needs it.
fn check_preamble(
    Preamble {
        asset,
        extensions_required,
    }: &Preamble,
) -> Result<()> {
    if asset
        .version
        .to_string()
        .trim_matches('"')
        .split('.')
        .next()
        != Some("2")
    {
        return Err(Diagnostic::error(format!(
            "asset.version is {}, and only glTF 2 is read",
            asset.version
        )));
    }
    if let Some(least) = &asset.min_version
        && least
            .to_string()
            .trim_matches('"')
            .parse()
            .is_ok_and(|least: f64| least > 2.0)
    {
        return Err(Diagnostic::error(format!(
            "asset.minVersion is {least}, and only glTF 2.0 is read"
        )));
    }
    match extensions_required
        .iter()
        .find(|name| !READABLE.iter().any(|known| name.starts_with(known)))
    {
        Some(name) => Err(Diagnostic::error(format!(
            "extensionsRequired: {name} is not supported"
        ))),
        None => Ok(()),
    }
}
