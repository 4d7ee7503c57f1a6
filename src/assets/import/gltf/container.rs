//! Parses a `.gltf` or `.glb` file into its JSON and its binary chunk.

use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::schema::{GltfPreamble, GltfRoot};
use crate::assets::import::ImportContext;
use crate::base::diagnostic::{Diagnostic, Result, SourceText, Span};

const GLB_MAGIC: &[u8] = b"glTF";
/// The size of a GLB file's header: the magic, the version and the file's length.
const GLB_HEADER_BYTES: usize = 12;
/// The size of a chunk's header: its length and its type.
const CHUNK_HEADER_BYTES: usize = 8;
/// The prefixes of the extensions that a file may require. Ignoring one about materials or
/// textures only loses some colour, and those of VRM describe how an avatar is driven.
const ACCEPTED_EXTENSIONS: &[&str] = &[
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "KHR_mesh_quantization",
    "EXT_mesh_gpu_instancing",
    "KHR_lights_punctual",
    "KHR_animation_pointer",
    "KHR_node_visibility",
    "VRM",
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
];

/// The contents of a model's main file.
pub struct GltfFile<'a> {
    pub root: GltfRoot,
    /// The `BIN` chunk of a GLB file, which backs buffer 0.
    pub binary_chunk: Option<&'a [u8]>,
}

impl<'a> GltfFile<'a> {
    /// Parses either format. The bytes decide which, not the extension.
    pub fn parse(bytes: &'a [u8], path: &Path, context: &mut ImportContext) -> Result<Self> {
        // A file that is cut off within the magic counts as GLB too.
        let is_glb = bytes.starts_with(GLB_MAGIC) || GLB_MAGIC.starts_with(bytes);
        let chunks = if is_glb {
            GlbChunks::split(bytes)?
        } else {
            GlbChunks {
                json: bytes,
                binary: None,
                declared_end: bytes.len(),
            }
        };
        let source = SourceText::decode(path, chunks.json);
        // The preamble comes first, so that another version is refused as such, not for its fields.
        let (preamble, json_end) = parse_json::<GltfPreamble>(&source)?;
        check_preamble(&preamble)?;

        let is_padding = |c: char| c.is_whitespace() || (is_glb && c == '\0');
        if chunks.declared_end < bytes.len() || !source.text[json_end..].chars().all(is_padding) {
            let end = if is_glb {
                chunks.declared_end
            } else {
                json_end
            };
            let message = format!("byte {end}: the bytes after the end are ignored");
            context.warn_once("trailing", || Diagnostic::error(message).in_file(path));
        }
        let (root, _) = parse_json(&source)?;
        Ok(Self {
            root,
            binary_chunk: chunks.binary,
        })
    }
}

/// The first JSON chunk and the first binary chunk of a GLB file.
struct GlbChunks<'a> {
    json: &'a [u8],
    binary: Option<&'a [u8]>,
    /// The file's length according to its header.
    declared_end: usize,
}

impl<'a> GlbChunks<'a> {
    fn split(bytes: &'a [u8]) -> Result<Self> {
        let version = read_u32(bytes, 4)?;
        let declared_end = read_u32(bytes, 8)?;
        if version != 2 {
            return Err(Diagnostic::error(format!(
                "byte 4: this is GLB version {version}, and only version 2 is read"
            )));
        }
        // The file must be at least as long as it says.
        checked_slice(bytes, 0, declared_end)?;

        let mut json = None;
        let mut binary = None;
        let mut offset = GLB_HEADER_BYTES;
        while offset + CHUNK_HEADER_BYTES <= declared_end {
            let length = read_u32(bytes, offset)?;
            let content = checked_slice(bytes, offset + CHUNK_HEADER_BYTES, length)?;
            let chunk_type = checked_slice(bytes, offset + 4, 4)?;
            match chunk_type {
                b"JSON" if json.is_none() => json = Some(content),
                b"BIN\0" if binary.is_none() => binary = Some(content),
                _ => {}
            }
            offset += CHUNK_HEADER_BYTES + length;
        }
        Ok(Self {
            json: json.ok_or_else(|| Diagnostic::error("byte 12: there is no JSON chunk"))?,
            binary,
            declared_end,
        })
    }
}

fn checked_slice(bytes: &[u8], offset: usize, length: usize) -> Result<&[u8]> {
    bytes.get(offset..offset + length).ok_or_else(|| {
        let message = format!(
            "byte {offset}: this needs {length} bytes, but the file ends at byte {}",
            bytes.len()
        );
        Diagnostic::error(message).hint("it is truncated")
    })
}

fn read_u32(bytes: &[u8], offset: usize) -> Result<usize> {
    let word = checked_slice(bytes, offset, 4)?;
    Ok(u32::from_le_bytes([word[0], word[1], word[2], word[3]]) as usize)
}

/// Parses the first JSON value in `source`. Also returns the offset at which that value ends.
fn parse_json<T: DeserializeOwned>(source: &Arc<SourceText>) -> Result<(T, usize)> {
    let mut values = serde_json::Deserializer::from_str(&source.text).into_iter();
    match values.next() {
        Some(Ok(value)) => Ok((value, values.byte_offset())),
        // Where a key comes twice, glTF has the last one count. Parsing through a `Value` does
        // that, but loses the positions of errors, so it is only the fallback.
        Some(Err(error)) if error.to_string().starts_with("duplicate field") => {
            let (value, end) = parse_json::<Value>(source)?;
            Ok((serde_json::from_value(value).map_err(not_gltf_error)?, end))
        }
        Some(Err(error)) => Err(located_json_error(&error, source)),
        None => Err(Diagnostic::error("the file is empty")),
    }
}

fn located_json_error(error: &serde_json::Error, source: &Arc<SourceText>) -> Diagnostic {
    let text = error.to_string();
    let cause = if error.is_eof() {
        "the JSON ends too soon, so the file is truncated"
    } else {
        text.split(" at line ").next().unwrap_or_default()
    };
    // serde_json counts columns in bytes.
    let line_start = source.offset(error.line(), 1);
    let offset = line_start + error.column().saturating_sub(1);
    let offset = source.text.floor_char_boundary(offset);
    not_gltf_error(cause).at(&Span::new(source, offset..offset))
}

fn not_gltf_error(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("the JSON is not valid glTF: {cause}"))
}

/// Refuses other major versions and unknown required extensions. A later minor version is
/// accepted, unless the file's `minVersion` demands it.
fn check_preamble(preamble: &GltfPreamble) -> Result<()> {
    let version = &preamble.asset.version;
    if version_text(version).split('.').next() != Some("2") {
        return Err(Diagnostic::error(format!(
            "asset.version is {version}, and only glTF 2 is read"
        )));
    }
    if let Some(min_version) = &preamble.asset.min_version
        && let Ok(number) = version_text(min_version).parse::<f64>()
        && number > 2.0
    {
        return Err(Diagnostic::error(format!(
            "asset.minVersion is {min_version}, and only glTF 2.0 is read"
        )));
    }
    for name in &preamble.extensions_required {
        if !ACCEPTED_EXTENSIONS
            .iter()
            .any(|prefix| name.starts_with(prefix))
        {
            return Err(Diagnostic::error(format!(
                "extensionsRequired: {name} is not supported"
            )));
        }
    }
    Ok(())
}

/// The digits of a version, whether it is written as a string or as a number.
fn version_text(version: &Value) -> String {
    version.to_string().trim_matches('"').into()
}
