//! Buffers, their views and accessors: from bytes to numbers.

use std::borrow::Cow;
use std::cell::Cell;
use std::path::Path;

use draco_gltf::{MeshoptFilter, MeshoptMode, meshopt};

use super::schema::{Accessor, Meshopt, Root, Sparse, View, Whole};
use crate::assets::import::Reading;
use crate::assets::import::reading::MAX_FILE_BYTES;
use crate::base::diagnostic::{Diagnostic, Result};

/// Compression, sparse accessors and accessors that overlap let few bytes stand for many numbers.
/// A file may unpack to this many numbers for each byte that it has, and that many besides.
const NUMBERS_PER_BYTE: usize = 256;
const FREE_NUMBERS: usize = 1 << 22;
const MAX_NUMBERS: usize = 1 << 28;

/// The items of an accessor.
pub struct Values {
    pub numbers: Vec<f64>,
    /// The numbers in each.
    pub width: usize,
}

impl Values {
    pub fn count(&self) -> usize {
        self.numbers.len() / self.width
    }

    pub fn items(&self) -> impl Iterator<Item = &[f64]> {
        self.numbers.chunks_exact(self.width)
    }

    pub fn of_width(self, widths: &[usize]) -> Result<Self> {
        let cause = format!(
            "each item has {} numbers, and must have {}",
            self.width, widths[0]
        );
        widths
            .contains(&self.width)
            .then_some(self)
            .ok_or_else(|| Diagnostic::error(cause))
    }

    pub fn finite(self) -> Result<Self> {
        match self.numbers.iter().position(|number| !number.is_finite()) {
            Some(at) => Err(Diagnostic::error(format!(
                "item {} is {}, and must be a finite number",
                at / self.width,
                self.numbers[at]
            ))),
            None => Ok(self),
        }
    }
}

/// How one number is stored.
#[derive(Clone, Copy)]
pub struct Component {
    size: usize,
    read: fn(&[u8]) -> f64,
    /// What stands for 1, if it is normalized.
    full: Option<f64>,
}

impl Component {
    pub fn new(code: usize, is_normalized: bool) -> Result<Self> {
        let (size, full, read): (_, _, fn(&[u8]) -> f64) = match code {
            5120 => (1, Some(127.0), |b| (b[0] as i8).into()),
            5121 => (1, Some(255.0), |b| b[0].into()),
            5122 => (2, Some(32767.0), |b| {
                i16::from_le_bytes([b[0], b[1]]).into()
            }),
            5123 => (2, Some(65535.0), |b| {
                u16::from_le_bytes([b[0], b[1]]).into()
            }),
            // glTF 2.0 has no signed integers of this size, but their meaning is plain.
            5124 => (4, None, |b| {
                i32::from_le_bytes([b[0], b[1], b[2], b[3]]).into()
            }),
            5125 => (4, None, |b| {
                u32::from_le_bytes([b[0], b[1], b[2], b[3]]).into()
            }),
            5126 => (4, None, |b| {
                f32::from_le_bytes([b[0], b[1], b[2], b[3]]).into()
            }),
            _ => {
                return Err(Diagnostic::error(format!(
                    "componentType {code} is none of glTF's"
                )));
            }
        };
        Ok(Self {
            size,
            read,
            full: full.filter(|_| is_normalized),
        })
    }

    pub fn numbers(self, bytes: &[u8]) -> impl Iterator<Item = f64> {
        bytes
            .chunks_exact(self.size)
            .map(self.read)
            .map(move |raw| self.full.map_or(raw, |full| (raw / full).max(-1.0)))
    }
}

pub struct Data<'a> {
    root: &'a Root,
    buffers: Vec<Cow<'a, [u8]>>,
    /// By view, for those that meshopt had packed.
    unpacked: Vec<Option<Vec<u8>>>,
    numbers_left: Cell<usize>,
}

/// A data URI, or a local file.
pub fn resource(uri: &str, model: &Path, reading: &mut Reading) -> Result<Vec<u8>> {
    if uri.starts_with("data:") {
        return draco_gltf::decode_data_uri(uri, None)
            .map_err(|error| Diagnostic::error(error.to_string()));
    }
    // One letter before the colon is a drive.
    let has_scheme = uri
        .split_once(':')
        .is_some_and(|(scheme, _)| scheme.len() > 1 && !scheme.contains(['/', ' ']));
    if has_scheme || uri.starts_with("//") {
        return Err(Diagnostic::error(format!(
            "{uri:.200} is not a local file, and nothing is fetched"
        )));
    }
    let unescaped: Cow<[u8]> = percent_encoding::percent_decode_str(uri).into();
    let mut path = reading
        .companions
        .find(model, &crate::base::raw_text::decode(&unescaped));
    if !path.exists() {
        // Some exporters do not escape a % in a file's name.
        path = Some(reading.companions.find(model, uri))
            .filter(|literal| literal.exists())
            .unwrap_or(path);
    }
    reading
        .bytes(&path)
        .map_err(|error| Diagnostic::error(error.summary()).within(path.display()))
}

impl<'a> Data<'a> {
    /// `size` is that of the model's own file, and `binary` its chunk.
    pub fn new(
        root: &'a Root,
        binary: Option<&'a [u8]>,
        mut size: usize,
        path: &Path,
        reading: &mut Reading,
    ) -> Result<Self> {
        let mut buffers = Vec::new();
        for (index, buffer) in root.buffers.iter().enumerate() {
            // A buffer that only stands in for packed views is never read, and need not be there.
            let is_read = |view: &View| {
                view.extensions
                    .meshopt
                    .as_ref()
                    .map_or(view.buffer, |packed| packed.buffer)
                    .0
                    == index
            };
            let bytes: Cow<[u8]> = match &buffer.uri {
                Some(uri) if root.buffer_views.iter().any(is_read) => resource(uri, path, reading)
                    .map_err(|error| error.within(format!("buffers[{index}]")))?
                    .into(),
                _ => binary.filter(|_| index == 0).unwrap_or_default().into(),
            };
            size += bytes.len();
            if size as u64 > 2 * MAX_FILE_BYTES {
                return Err(Diagnostic::error(
                    "with its buffers it is larger than the limit of 2 GiB",
                ));
            }
            buffers.push(bytes);
        }
        let numbers_left = Cell::new((FREE_NUMBERS + NUMBERS_PER_BYTE * size).min(MAX_NUMBERS));
        let data = Self {
            root,
            buffers,
            unpacked: Vec::new(),
            numbers_left,
        };
        let unpack = |(index, view): (usize, &View)| {
            let unpacked = view
                .extensions
                .meshopt
                .as_ref()
                .map(|packed| data.unpack(packed));
            unpacked
                .transpose()
                .map_err(|error| error.within(format!("bufferViews[{index}]")))
        };
        Ok(Self {
            unpacked: root
                .buffer_views
                .iter()
                .enumerate()
                .map(unpack)
                .collect::<Result<_>>()?,
            ..data
        })
    }

    /// To be called before memory is taken on the word of a count.
    pub fn spend(&self, numbers: usize) -> Result<()> {
        let left = self.numbers_left.get().checked_sub(numbers);
        left.map(|left| self.numbers_left.set(left)).ok_or_else(|| {
            Diagnostic::error(format!(
                "with its {numbers} numbers, the count is more than a file of this size can hold"
            ))
        })
    }

    fn range(&self, buffer: Whole, offset: Whole, length: Whole) -> Result<&[u8]> {
        let (bytes, end) = (buffer.of(&self.buffers, "buffers")?, offset.0 + length.0);
        bytes.get(offset.0..end).ok_or_else(|| {
            Diagnostic::error(format!(
                "it reaches byte {end} of buffers[{}], which has {}",
                buffer.0,
                bytes.len()
            ))
            .hint("the buffer is truncated, or a count is wrong")
        })
    }

    fn unpack(&self, packed: &Meshopt) -> Result<Vec<u8>> {
        let (source, count, stride) = (
            self.range(packed.buffer, packed.byte_offset, packed.byte_length)?,
            packed.count.0,
            packed.byte_stride.0,
        );
        self.spend(count * stride / 4)?;
        let mut bytes = vec![0; count * stride];
        let filter = packed
            .filter
            .as_deref()
            .map_or(Ok(MeshoptFilter::None), MeshoptFilter::from_name);
        filter
            .and_then(|filter| {
                meshopt::decode_buffer_view(
                    &mut bytes,
                    source,
                    MeshoptMode::from_name(&packed.mode)?,
                    filter,
                    count,
                    stride,
                )
            })
            .map_err(|error| Diagnostic::error(error.to_string()))?;
        Ok(bytes)
    }

    pub fn view(&self, index: Whole) -> Result<&[u8]> {
        let view = index.of(&self.root.buffer_views, "bufferViews")?;
        let stored = || self.range(view.buffer, view.byte_offset, view.byte_length);
        self.unpacked[index.0]
            .as_deref()
            .map_or_else(stored, Ok)
            .map_err(|error| error.within(format!("bufferViews[{}]", index.0)))
    }

    pub fn accessor(&self, index: Whole) -> Result<Values> {
        self.values(index.of(&self.root.accessors, "accessors")?)
            .map_err(|error| error.within(format!("accessors[{}]", index.0)))
    }

    fn values(&self, accessor: &Accessor) -> Result<Values> {
        let width = match accessor.r#type.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            other => {
                return Err(Diagnostic::error(format!(
                    "its type cannot be {other:?} here"
                )));
            }
        };
        let (component, count) = (
            Component::new(accessor.component_type.0, accessor.normalized)?,
            accessor.count.0,
        );
        let numbers = match accessor.buffer_view {
            Some(view) => self.items(view, accessor.byte_offset, component, [count, width])?,
            None => self
                .spend(count * width)
                .map(|()| vec![0.0; count * width])?,
        };
        let mut values = Values { numbers, width };
        if let Some(sparse) = &accessor.sparse {
            self.overlay(sparse, component, &mut values)
                .map_err(|error| error.within("sparse"))?;
        }
        Ok(values)
    }

    fn items(
        &self,
        view: Whole,
        offset: Whole,
        component: Component,
        [count, width]: [usize; 2],
    ) -> Result<Vec<f64>> {
        let (bytes, size) = (self.view(view)?, width * component.size);
        let stride = self.root.buffer_views[view.0].byte_stride.0.max(size);
        if count > 0 && ((count - 1) * stride).saturating_add(offset.0 + size) > bytes.len() {
            let cause = format!(
                "its count is {count}, and the {} bytes of bufferViews[{}] cannot hold that",
                bytes.len(),
                view.0
            );
            return Err(Diagnostic::error(cause));
        }
        self.spend(count * width)?;
        let mut numbers = Vec::with_capacity(count * width);
        (0..count).for_each(|item| {
            numbers.extend(component.numbers(&bytes[offset.0 + item * stride..][..size]))
        });
        Ok(numbers)
    }

    fn overlay(
        &self,
        Sparse {
            count,
            indices,
            values,
        }: &Sparse,
        component: Component,
        dense: &mut Values,
    ) -> Result<()> {
        let (width, all) = (dense.width, dense.count());
        let index_component = Component::new(indices.component_type.0, false)?;
        let indices = self.items(
            indices.buffer_view,
            indices.byte_offset,
            index_component,
            [count.0, 1],
        )?;
        let values = self.items(
            values.buffer_view,
            values.byte_offset,
            component,
            [count.0, width],
        )?;
        for (&index, item) in indices.iter().zip(values.chunks_exact(width)) {
            let slot = dense.numbers.chunks_exact_mut(width).nth(index as usize);
            slot.ok_or_else(|| {
                Diagnostic::error(format!("there is no item {index}: the accessor has {all}"))
            })?
            .copy_from_slice(item);
        }
        Ok(())
    }
}
