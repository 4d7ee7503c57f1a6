//! The stroke pass: every line and mark of a frame in one draw call.

use super::shaders::Pass;
use super::{Gpu, Pipelines, Stream};
use crate::stroke::StrokePoint;

pub struct Strokes {
    points: Stream,
    indices: Stream,
}

impl Strokes {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            points: Stream::new(gpu, wgpu::BufferUsages::STORAGE),
            indices: Stream::new(gpu, wgpu::BufferUsages::INDEX),
        }
    }

    pub fn draw(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        points: &[StrokePoint],
        pass: &mut wgpu::RenderPass,
    ) {
        // Lines come last, so it is hatching that is lost if the adapter cannot hold everything.
        let room = gpu.device.limits().max_storage_buffer_binding_size as usize / size_of::<StrokePoint>();
        let points = &points[points.len().saturating_sub(room)..];
        // Vertex 4i + k is corner k of the segment that starts at point i.
        let segments = (0..).zip(points).filter(|(_, point)| point.starts_segment());
        let quads: Vec<[u32; 6]> =
            segments.map(|(i, _): (u32, _)| [0, 1, 2, 2, 1, 3].map(|corner| 4 * i + corner)).collect();
        self.points.write(gpu, points);
        self.indices.write(gpu, &quads);
        pass.set_pipeline(pipelines.of(Pass::Stroke));
        pass.set_bind_group(
            2,
            &gpu.bind(&pipelines.layouts.storage, &[self.points.buffer.as_entire_binding()]),
            &[],
        );
        pass.set_index_buffer(self.indices.buffer.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..6 * quads.len() as u32, 0, 0..1);
    }
}
