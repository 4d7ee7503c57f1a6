//! Decodes glTF accessors, which may be interleaved, quantized or sparse, into numbers.

use super::buffers::GltfBuffers;
use super::schema::{GltfAccessor, GltfSparse, JsonUint};
use crate::base::diagnostic::{Diagnostic, Result};

/// The decoded items of an accessor. An item is a scalar, a vector or a matrix.
pub struct AccessorValues {
    pub numbers: Vec<f64>,
    /// The count of numbers in each item.
    pub width: usize,
}

impl AccessorValues {
    /// The number of items.
    pub fn count(&self) -> usize {
        self.numbers.len() / self.width
    }

    pub fn items(&self) -> impl Iterator<Item = &[f64]> {
        self.numbers.chunks_exact(self.width)
    }

    /// Checks that the items have one of these `widths`.
    pub fn require_width(self, widths: &[usize]) -> Result<Self> {
        if !widths.contains(&self.width) {
            return Err(Diagnostic::error(format!(
                "each item has {} numbers, and must have {}",
                self.width, widths[0]
            )));
        }
        Ok(self)
    }

    pub fn require_finite(self) -> Result<Self> {
        if let Some(index) = self.numbers.iter().position(|number| !number.is_finite()) {
            return Err(Diagnostic::error(format!(
                "item {} is {}, and must be a finite number",
                index / self.width,
                self.numbers[index]
            )));
        }
        Ok(self)
    }

    /// Checks that the items are finite, have one of these `widths`, and are `count` if it is
    /// given.
    pub fn require_shape(self, widths: &[usize], count: Option<usize>) -> Result<Self> {
        let values = self.require_width(widths)?;
        if let Some(count) = count
            && values.count() != count
        {
            return Err(Diagnostic::error(format!(
                "it has {} items, and must have {count}",
                values.count()
            )));
        }
        values.require_finite()
    }
}

/// How one number is stored: an accessor's `componentType` and `normalized`.
#[derive(Clone, Copy)]
pub struct ComponentFormat {
    size_bytes: usize,
    read: fn(&[u8]) -> f64,
    /// The stored value that stands for 1, if the numbers are normalized.
    full_scale: Option<f64>,
}

impl ComponentFormat {
    pub fn new(component_type: usize, is_normalized: bool) -> Result<Self> {
        const BYTE: usize = 5120;
        const UNSIGNED_BYTE: usize = 5121;
        const SHORT: usize = 5122;
        const UNSIGNED_SHORT: usize = 5123;
        /// glTF 2.0 has no signed integers of this size, but their meaning is plain.
        const INT: usize = 5124;
        const UNSIGNED_INT: usize = 5125;
        const FLOAT: usize = 5126;

        let (size_bytes, read): (usize, fn(&[u8]) -> f64) = match component_type {
            BYTE => (1, |b| (b[0] as i8).into()),
            UNSIGNED_BYTE => (1, |b| b[0].into()),
            SHORT => (2, |b| i16::from_le_bytes([b[0], b[1]]).into()),
            UNSIGNED_SHORT => (2, |b| u16::from_le_bytes([b[0], b[1]]).into()),
            INT => (4, |b| i32::from_le_bytes([b[0], b[1], b[2], b[3]]).into()),
            UNSIGNED_INT => (4, |b| u32::from_le_bytes([b[0], b[1], b[2], b[3]]).into()),
            FLOAT => (4, |b| f32::from_le_bytes([b[0], b[1], b[2], b[3]]).into()),
            _ => {
                return Err(Diagnostic::error(format!(
                    "componentType {component_type} is none of the types that glTF defines"
                )));
            }
        };
        let full_scale = match component_type {
            _ if !is_normalized => None,
            BYTE => Some(127.0),
            UNSIGNED_BYTE => Some(255.0),
            SHORT => Some(32767.0),
            UNSIGNED_SHORT => Some(65535.0),
            _ => None,
        };
        Ok(Self {
            size_bytes,
            read,
            full_scale,
        })
    }

    /// Decodes tightly packed numbers.
    pub fn decode(self, bytes: &[u8]) -> impl Iterator<Item = f64> {
        bytes.chunks_exact(self.size_bytes).map(move |component| {
            let raw = (self.read)(component);
            match self.full_scale {
                // The lowest signed integer would give just under −1.
                Some(full_scale) => (raw / full_scale).max(-1.0),
                None => raw,
            }
        })
    }
}

/// Where a run of items is stored, and in what form.
struct ItemRange {
    view: JsonUint,
    byte_offset: usize,
    format: ComponentFormat,
    count: usize,
    width: usize,
}

impl GltfBuffers<'_> {
    /// Decodes the accessor at `index`.
    pub fn read_accessor(&self, index: JsonUint) -> Result<AccessorValues> {
        let accessor = index.look_up(&self.root.accessors, "accessors")?;
        self.decode_accessor(accessor)
            .map_err(|error| error.within(format!("accessors[{index}]")))
    }

    fn decode_accessor(&self, accessor: &GltfAccessor) -> Result<AccessorValues> {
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
        let format = ComponentFormat::new(accessor.component_type.0, accessor.normalized)?;
        let count = accessor.count.0;
        let numbers = match accessor.buffer_view {
            Some(view) => self.decode_items(&ItemRange {
                view,
                byte_offset: accessor.byte_offset.0,
                format,
                count,
                width,
            })?,
            None => {
                self.spend_budget(count * width)?;
                vec![0.0; count * width]
            }
        };
        let mut values = AccessorValues { numbers, width };
        if let Some(sparse) = &accessor.sparse {
            self.apply_sparse(sparse, format, &mut values)
                .map_err(|error| error.within("sparse"))?;
        }
        Ok(values)
    }

    fn decode_items(&self, range: &ItemRange) -> Result<Vec<f64>> {
        let ItemRange { view, count, .. } = *range;
        let bytes = self.view_bytes(view)?;
        let item_size = range.width * range.format.size_bytes;
        let stride = self.root.buffer_views[view.0].byte_stride.0.max(item_size);
        if count > 0 {
            let end = ((count - 1) * stride).saturating_add(range.byte_offset + item_size);
            if end > bytes.len() {
                return Err(Diagnostic::error(format!(
                    "its count is {count}, and the {} bytes of bufferViews[{view}] cannot hold that",
                    bytes.len()
                )));
            }
        }
        self.spend_budget(count * range.width)?;
        let mut numbers = Vec::with_capacity(count * range.width);
        for item in 0..count {
            let start = range.byte_offset + item * stride;
            numbers.extend(range.format.decode(&bytes[start..start + item_size]));
        }
        Ok(numbers)
    }

    /// Overwrites the items of `dense` that a sparse accessor lists.
    fn apply_sparse(
        &self,
        sparse: &GltfSparse,
        format: ComponentFormat,
        dense: &mut AccessorValues,
    ) -> Result<()> {
        let width = dense.width;
        let indices = self.decode_items(&ItemRange {
            view: sparse.indices.buffer_view,
            byte_offset: sparse.indices.byte_offset.0,
            format: ComponentFormat::new(sparse.indices.component_type.0, false)?,
            count: sparse.count.0,
            width: 1,
        })?;
        let replacements = self.decode_items(&ItemRange {
            view: sparse.values.buffer_view,
            byte_offset: sparse.values.byte_offset.0,
            format,
            count: sparse.count.0,
            width,
        })?;
        let dense_count = dense.count();
        for (&index, replacement) in indices.iter().zip(replacements.chunks_exact(width)) {
            if index as usize >= dense_count {
                return Err(Diagnostic::error(format!(
                    "there is no item {index}: the accessor has {dense_count}"
                )));
            }
            let start = index as usize * width;
            dense.numbers[start..start + width].copy_from_slice(replacement);
        }
        Ok(())
    }
}
