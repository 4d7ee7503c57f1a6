//! The stroke pass: every line and mark of a frame, in one draw call for each run of a texture.

use std::ops::Range;

use glam::Vec4;

use super::plate::Canvas;
use super::recipes::View;
use super::shaders::Pass;
use super::{Gpu, Stream, bending};
use crate::engine::drawing::media::swatches;
use crate::engine::drawing::{Drawing, Medium, StrokePoint};
use crate::engine::scene::asset::Texture;

pub struct Strokes {
    points: Stream,
    media: Stream,
    indices: Stream,
}

/// `stroke.wgsl` has its twin.
fn packed(medium: &Medium) -> [Vec4; 2] {
    let softness = if medium.is_plain {
        -1.0
    } else {
        medium.softness
    };
    [
        Vec4::new(softness, medium.grain, medium.dash, medium.dashes),
        medium.paper.packed(),
    ]
}

impl Strokes {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            points: Stream::storage(gpu),
            media: Stream::storage(gpu),
            indices: Stream::new(gpu, wgpu::BufferUsages::INDEX),
        }
    }

    pub fn draw(
        &mut self,
        drawing: &Drawing,
        which: Pass,
        Canvas {
            gpu,
            pipelines,
            textures,
            pass,
            view,
        }: &mut Canvas,
    ) {
        let shortened = (*view == View::Bent).then(|| bending::shortened(&drawing.strokes));
        let strokes = shortened.as_ref().unwrap_or(&drawing.strokes);
        // Lines come last, so it is hatching that is lost if the adapter cannot hold everything.
        let room =
            gpu.device.limits().max_storage_buffer_binding_size as usize / size_of::<StrokePoint>();
        let points = &strokes[strokes.len().saturating_sub(room)..];
        // `None` for the plain variant.
        let swatch = |medium: &Medium| {
            medium
                .texture
                .clone()
                .or_else(|| medium.paper.pin.map(|_| swatches::solid()))
        };
        let swatches: Vec<_> = drawing.media.iter().map(swatch).collect();
        let (quads, runs) = quads(points, &swatches);
        self.points.write(gpu, points);
        self.media
            .write(gpu, &drawing.media.iter().map(packed).collect::<Vec<_>>());
        self.indices.write(gpu, &quads);
        pass.set_bind_group(
            2,
            &gpu.bind(
                &pipelines.layouts.storage[1],
                &[self.points.binding(), self.media.binding()],
            ),
            &[],
        );
        pass.set_index_buffer(self.indices.buffer.slice(..), wgpu::IndexFormat::Uint32);
        for (swatch, indices) in runs {
            pass.set_pipeline(pipelines.variant(gpu, which, view.variant(swatch.is_some())));
            pass.set_bind_group(3, &textures.get(gpu, pipelines, swatch).group, &[]);
            pass.draw_indexed(indices, 0, 0..1);
        }
    }
}

/// Indices that share a texture.
type Run<'a> = (Option<&'a Texture>, Range<u32>);

/// Vertex 4i + k is corner k of the segment that starts at point i. `swatches` has one for each medium.
fn quads<'a>(
    points: &[StrokePoint],
    swatches: &'a [Option<Texture>],
) -> (Vec<[u32; 6]>, Vec<Run<'a>>) {
    let (mut quads, mut runs, mut medium) =
        (Vec::with_capacity(points.len()), Vec::<Run>::new(), None);
    for (i, point) in (0_u32..)
        .zip(points)
        .filter(|(_, point)| point.starts_segment())
    {
        if medium.replace(point.medium) != Some(point.medium) {
            let (swatch, start) = (
                swatches[point.medium as usize].as_ref(),
                6 * quads.len() as u32,
            );
            runs.extend(
                runs.last()
                    .is_none_or(|run| run.0 != swatch)
                    .then_some((swatch, start..start)),
            );
        }
        quads.push([4 * i, 4 * i + 1, 4 * i + 2, 4 * i + 2, 4 * i + 1, 4 * i + 3]);
    }
    let mut end = 6 * quads.len() as u32;
    runs.iter_mut()
        .rev()
        .for_each(|(_, indices)| indices.end = std::mem::replace(&mut end, indices.start));
    (quads, runs)
}
