//! Loads a glTF file's buffers, and decompresses the buffer views that use meshopt.

use std::borrow::Cow;
use std::cell::Cell;
use std::path::Path;

use draco_gltf::{MeshoptFilter, MeshoptMode, meshopt};

use super::schema::{GltfMeshopt, GltfRoot, JsonUint};
use crate::assets::import::ImportContext;
use crate::assets::import::context::MAX_FILE_BYTES;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::raw_text;

/// The numbers that a file may decode to, for each of its bytes.
const BUDGET_PER_BYTE: usize = 256;
/// The numbers that a file may decode to on top of those, however small it is.
const BASE_BUDGET: usize = 1 << 22;
/// The numbers that a file may decode to, however large it is.
const MAX_BUDGET: usize = 1 << 28;

/// The binary data of a glTF file.
pub struct GltfBuffers<'a> {
    pub root: &'a GltfRoot,
    buffers: Vec<Cow<'a, [u8]>>,
    /// For each buffer view, its bytes if meshopt had compressed them.
    decompressed_views: Vec<Option<Vec<u8>>>,
    /// How many more numbers may be decoded. Compression, sparse accessors and overlapping
    /// accessors let a few bytes stand for many numbers, so a small file could exhaust the memory.
    budget: Cell<usize>,
}

impl<'a> GltfBuffers<'a> {
    /// Loads the buffers of the model at `path`, whose own file has `file_size` bytes.
    pub fn load(
        root: &'a GltfRoot,
        binary_chunk: Option<&'a [u8]>,
        file_size: usize,
        path: &Path,
        context: &mut ImportContext,
    ) -> Result<Self> {
        let mut buffers = Vec::new();
        let mut total_size = file_size;
        for (index, buffer) in root.buffers.iter().enumerate() {
            let bytes = match &buffer.uri {
                Some(uri) if is_buffer_used(root, index) => {
                    let bytes = read_uri(uri, path, context)
                        .map_err(|error| error.within(format!("buffers[{index}]")))?;
                    Cow::Owned(bytes)
                }
                _ if index == 0 => Cow::Borrowed(binary_chunk.unwrap_or_default()),
                _ => Cow::default(),
            };
            total_size += bytes.len();
            if total_size as u64 > 2 * MAX_FILE_BYTES {
                return Err(Diagnostic::error(
                    "the model with its buffers is larger than the limit of 2 GiB",
                ));
            }
            buffers.push(bytes);
        }

        let budget = (BASE_BUDGET + BUDGET_PER_BYTE * total_size).min(MAX_BUDGET);
        let mut loaded = Self {
            root,
            buffers,
            decompressed_views: vec![None; root.buffer_views.len()],
            budget: Cell::new(budget),
        };
        for (index, view) in root.buffer_views.iter().enumerate() {
            if let Some(compressed) = &view.extensions.meshopt {
                let bytes = loaded
                    .decompress(compressed)
                    .map_err(|error| error.within(format!("bufferViews[{index}]")))?;
                loaded.decompressed_views[index] = Some(bytes);
            }
        }
        Ok(loaded)
    }

    /// Takes `numbers` from the budget. Call it before allocating for a count that the file gives.
    pub fn spend_budget(&self, numbers: usize) -> Result<()> {
        let Some(left) = self.budget.get().checked_sub(numbers) else {
            return Err(Diagnostic::error(format!(
                "the count asks for {numbers} numbers, which is more than a file of this size can hold"
            )));
        };
        self.budget.set(left);
        Ok(())
    }

    /// The bytes of a buffer view, after any decompression.
    pub fn view_bytes(&self, index: JsonUint) -> Result<&[u8]> {
        let view = index.look_up(&self.root.buffer_views, "bufferViews")?;
        if let Some(bytes) = &self.decompressed_views[index.0] {
            return Ok(bytes);
        }
        self.slice(view.buffer, view.byte_offset, view.byte_length)
            .map_err(|error| error.within(format!("bufferViews[{index}]")))
    }

    fn slice(&self, buffer: JsonUint, offset: JsonUint, length: JsonUint) -> Result<&[u8]> {
        let bytes = buffer.look_up(&self.buffers, "buffers")?;
        let end = offset.0 + length.0;
        bytes.get(offset.0..end).ok_or_else(|| {
            let size = bytes.len();
            let message = format!("it reaches byte {end} of buffers[{buffer}], which has {size}");
            Diagnostic::error(message).hint("the buffer is truncated, or a count is wrong")
        })
    }

    fn decompress(&self, view: &GltfMeshopt) -> Result<Vec<u8>> {
        const BYTES_PER_NUMBER: usize = 4;
        let compressed = self.slice(view.buffer, view.byte_offset, view.byte_length)?;
        let count = view.count.0;
        let stride = view.byte_stride.0;
        self.spend_budget(count * stride / BYTES_PER_NUMBER)?;
        let filter = match &view.filter {
            Some(name) => MeshoptFilter::from_name(name).map_err(codec_error)?,
            None => MeshoptFilter::None,
        };
        let mode = MeshoptMode::from_name(&view.mode).map_err(codec_error)?;
        let mut bytes = vec![0; count * stride];
        meshopt::decode_buffer_view(&mut bytes, compressed, mode, filter, count, stride)
            .map_err(codec_error)?;
        Ok(bytes)
    }
}

/// Whether any view reads from the buffer. meshopt's fallback buffer is never read, and need not
/// exist.
fn is_buffer_used(root: &GltfRoot, buffer: usize) -> bool {
    root.buffer_views.iter().any(|view| {
        let source = match &view.extensions.meshopt {
            Some(compressed) => compressed.buffer,
            None => view.buffer,
        };
        source.0 == buffer
    })
}

/// The bytes of a data URI, or of a local file relative to `model`. Nothing is downloaded.
pub fn read_uri(uri: &str, model: &Path, context: &mut ImportContext) -> Result<Vec<u8>> {
    if uri.starts_with("data:") {
        return draco_gltf::decode_data_uri(uri, None).map_err(codec_error);
    }
    // One letter before the colon is a Windows drive.
    let has_scheme = uri
        .split_once(':')
        .is_some_and(|(scheme, _)| scheme.len() > 1 && !scheme.contains(['/', ' ']));
    if has_scheme || uri.starts_with("//") {
        return Err(Diagnostic::error(format!(
            "{uri:.200} is not a local file, and nothing is fetched from the network"
        )));
    }
    let unescaped: Cow<[u8]> = percent_encoding::percent_decode_str(uri).into();
    let unescaped = raw_text::decode(&unescaped);
    let mut path = context.references.resolve(model, &unescaped);
    if !path.exists() {
        // Some exporters do not escape a % in a file's name.
        let literal_path = context.references.resolve(model, uri);
        if literal_path.exists() {
            path = literal_path;
        }
    }
    context
        .read_file(&path)
        .map_err(|error| Diagnostic::error(error.summary()).within(path.display()))
}

/// Converts an error of the Draco, meshopt or data URI decoder.
pub fn codec_error(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(error.to_string())
}
