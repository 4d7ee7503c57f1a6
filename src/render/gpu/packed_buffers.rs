//! Packs many small uploads into few buffers.
//!
//! Each buffer costs kilobytes in wgpu and the driver, which is far more than the data of a small
//! mesh. A scene may have 10,000 such meshes.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use wgpu::BufferUsages;

use super::Gpu;

/// A buffer is freed with the last of its parts, so one that is shared is kept this small.
const MAX_SHARED_BYTES: usize = 256 << 10;
const USAGE: BufferUsages = BufferUsages::VERTEX
    .union(BufferUsages::INDEX)
    .union(BufferUsages::COPY_DST);

/// A range of a buffer of vertices and indices. It can be used once its packer has been dropped.
pub struct BufferPart {
    buffer: Arc<OnceLock<wgpu::Buffer>>,
    bytes: Range<u64>,
}

impl BufferPart {
    fn buffer(&self) -> &wgpu::Buffer {
        self.buffer.get().expect("its packer has been dropped")
    }

    pub fn slice(&self) -> wgpu::BufferSlice<'_> {
        self.buffer().slice(self.bytes.clone())
    }

    /// Replaces the contents with as many other items.
    pub fn write<T: Pod>(&self, gpu: &Gpu, items: &[T]) {
        gpu.queue
            .write_buffer(self.buffer(), self.bytes.start, bytemuck::cast_slice(items));
    }
}

/// Gathers uploads, and makes their buffers as they fill up and when it is dropped.
pub struct BufferPacker<'a> {
    pub gpu: &'a Gpu,
    /// The contents of `buffer`, which has not been made yet.
    bytes: Vec<u8>,
    buffer: Arc<OnceLock<wgpu::Buffer>>,
}

impl<'a> BufferPacker<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        Self {
            gpu,
            bytes: Vec::new(),
            buffer: Arc::default(),
        }
    }

    /// The size of `T` must be a multiple of 4, which keeps every part aligned.
    pub fn add<T: Pod>(&mut self, items: &[T]) -> BufferPart {
        let bytes: &[u8] = bytemuck::cast_slice(items);
        if bytes.len() > MAX_SHARED_BYTES / 2 {
            return BufferPart {
                buffer: Arc::new(self.gpu.buffer_with(bytes, USAGE).into()),
                bytes: 0..bytes.len() as u64,
            };
        }
        if self.bytes.len() + bytes.len() > MAX_SHARED_BYTES {
            self.make_buffer();
        }
        let start = self.bytes.len() as u64;
        self.bytes.extend_from_slice(bytes);
        BufferPart {
            buffer: self.buffer.clone(),
            bytes: start..self.bytes.len() as u64,
        }
    }

    fn make_buffer(&mut self) {
        let buffer = std::mem::take(&mut self.buffer);
        if Arc::strong_count(&buffer) > 1 {
            buffer.get_or_init(|| self.gpu.buffer_with(&self.bytes, USAGE));
        }
        self.bytes.clear();
    }
}

impl Drop for BufferPacker<'_> {
    fn drop(&mut self) {
        self.make_buffer();
    }
}
