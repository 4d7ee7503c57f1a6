//! The stroke pass: every line and mark of a frame, in one draw call for each run of a texture.

use glam::Vec4;

use super::renderer::Canvas;
use super::shaders::Pass;
use super::{Gpu, Stream};
use crate::media::swatches;
use crate::stroke::{Drawing, Medium, StrokePoint};

pub struct Strokes {
    points: Stream,
    media: Stream,
    indices: Stream,
}

/// `stroke.wgsl` has its twin.
fn packed(medium: &Medium) -> [Vec4; 2] {
    let softness = if medium.is_plain { -1.0 } else { medium.softness };
    [Vec4::new(softness, medium.grain, medium.dash, medium.dashes), medium.paper.packed()]
}

impl Strokes {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            points: Stream::storage(gpu),
            media: Stream::storage(gpu),
            indices: Stream::new(gpu, wgpu::BufferUsages::INDEX),
        }
    }

    pub fn draw(&mut self, drawing: &Drawing, Canvas { gpu, pipelines, textures, pass, .. }: &mut Canvas) {
        // Lines come last, so it is hatching that is lost if the adapter cannot hold everything.
        let room = gpu.device.limits().max_storage_buffer_binding_size as usize / size_of::<StrokePoint>();
        let points = &drawing.strokes[drawing.strokes.len().saturating_sub(room)..];
        // Vertex 4i + k is corner k of the segment that starts at point i.
        let segments = (0..).zip(points).filter(|(_, point)| point.starts_segment());
        let quads: Vec<[u32; 6]> =
            segments.map(|(i, _): (u32, _)| [0, 1, 2, 2, 1, 3].map(|corner| 4 * i + corner)).collect();
        self.points.write(gpu, points);
        self.media.write(gpu, &drawing.media.iter().map(packed).collect::<Vec<_>>());
        self.indices.write(gpu, &quads);
        pass.set_bind_group(
            2,
            &gpu.bind(&pipelines.layouts.storage[1], &[self.points.binding(), self.media.binding()]),
            &[],
        );
        pass.set_index_buffer(self.indices.buffer.slice(..), wgpu::IndexFormat::Uint32);
        // `None` for the plain variant.
        let swatch =
            |medium: &Medium| medium.texture.clone().or_else(|| medium.paper.pin.map(|_| swatches::solid()));
        let swatches: Vec<_> = drawing.media.iter().map(swatch).collect();
        let swatch_of = |quad: &[u32; 6]| swatches[points[quad[0] as usize / 4].medium as usize].as_ref();
        let mut first = 0;
        for run in quads.chunk_by(|a, b| swatch_of(a) == swatch_of(b)) {
            let (swatch, end) = (swatch_of(&run[0]), first + 6 * run.len() as u32);
            pass.set_pipeline(pipelines.variant(gpu, Pass::Stroke, swatch.is_some()));
            pass.set_bind_group(3, &textures.get(gpu, pipelines, swatch).group, &[]);
            pass.draw_indexed(std::mem::replace(&mut first, end)..end, 0, 0..1);
        }
    }
}
