//! The stroke pass: every line and mark of a frame, as one quad for each segment.
//!
//! There is no vertex buffer. Vertex 4i + k is corner k of the segment that starts at stroke point
//! i, and the vertex shader reads the points from a storage buffer.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::Vec4;

use super::context::ScenePass;
use super::device::StreamBuffer;
use super::pipeline_spec::{ShaderFeatures, ViewKind};
use super::{Gpu, PassKind, tessellate};
use crate::engine::drawing::media::swatches;
use crate::engine::drawing::{Drawing, Medium, StrokePoint};
use crate::engine::scene::asset::PatchTexture;

/// The corners of a quad's two triangles.
const QUAD_CORNERS: [u32; 6] = [0, 1, 2, 2, 1, 3];
/// The softness that tells the shader to skip the brush hook.
const SKIP_BRUSH_HOOK: f32 = -1.0;

/// Mirrors `Medium` in `stroke.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct MediumData {
    pub style: Vec4,
    pub paper: Vec4,
}

impl MediumData {
    fn new(medium: &Medium) -> Self {
        let softness = if medium.is_plain {
            SKIP_BRUSH_HOOK
        } else {
            medium.softness
        };
        Self {
            style: Vec4::new(softness, medium.grain, medium.dash, medium.dashes),
            paper: medium.paper.packed(),
        }
    }
}

/// Consecutive quads that share a texture and a variant of the shader, and so a draw call.
struct StrokeBatch<'a> {
    features: ShaderFeatures,
    texture: Option<&'a PatchTexture>,
    indices: Range<u32>,
}

/// Uploads and draws a drawing's strokes.
pub struct StrokeRenderer {
    points: StreamBuffer,
    media: StreamBuffer,
    indices: StreamBuffer,
}

impl StrokeRenderer {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            points: StreamBuffer::new(gpu, wgpu::BufferUsages::STORAGE),
            media: StreamBuffer::new(gpu, wgpu::BufferUsages::STORAGE),
            indices: StreamBuffer::new(gpu, wgpu::BufferUsages::INDEX),
        }
    }

    pub fn draw(&mut self, drawing: &Drawing, kind: PassKind, scene: &mut ScenePass) {
        let gpu = scene.gpu;
        let is_warped = scene.view_kind == ViewKind::VertexWarped;
        let subdivided = is_warped.then(|| tessellate::subdivide_strokes(&drawing.strokes));
        let all_points = subdivided.as_ref().unwrap_or(&drawing.strokes);

        // If the adapter cannot bind every point, keep the lines, which come after the hatching.
        let max_bytes = gpu.device.limits().max_storage_buffer_binding_size as usize;
        let max_points = max_bytes / size_of::<StrokePoint>();
        let points = &all_points[all_points.len().saturating_sub(max_points)..];

        let textures: Vec<_> = drawing.media.iter().map(texture_of).collect();
        let media: Vec<_> = drawing.media.iter().map(MediumData::new).collect();
        let features = features_by_medium(points, &drawing.media, &textures);
        let (quads, batches) = build_quads(points, &textures, &features);
        self.points.write(gpu, points);
        self.media.write(gpu, &media);
        self.indices.write(gpu, &quads);

        let group = gpu.bind_group(
            &scene.pipelines.layouts.strokes,
            &[self.points.binding(), self.media.binding()],
        );
        let indices = self.indices.buffer.slice(..);
        scene.pass.set_bind_group(2, &group, &[]);
        scene
            .pass
            .set_index_buffer(indices, wgpu::IndexFormat::Uint32);
        for batch in batches {
            scene.set_pipeline(kind, batch.features);
            scene.set_texture(batch.texture);
            scene.pass.draw_indexed(batch.indices, 0, 0..1);
        }
    }
}

/// The texture to draw a medium with, or `None` if it needs none.
fn texture_of(medium: &Medium) -> Option<PatchTexture> {
    match &medium.texture {
        Some(texture) => Some(texture.clone()),
        // Pinned paper needs the rich variant, which always samples a texture.
        None if medium.paper.pin.is_some() => Some(swatches::solid()),
        None => None,
    }
}

/// For each medium, the variant of the shader that its strokes need.
fn features_by_medium(
    points: &[StrokePoint],
    media: &[Medium],
    textures: &[Option<PatchTexture>],
) -> Vec<ShaderFeatures> {
    let of_medium = |(medium, texture): (&Medium, &Option<PatchTexture>)| match texture {
        Some(_) => ShaderFeatures::Rich,
        None if medium.dash < 1.0 => ShaderFeatures::Standard,
        None => ShaderFeatures::Plain,
    };
    let mut features: Vec<_> = media.iter().zip(textures).map(of_medium).collect();
    for point in points.iter().filter(|point| point.overlap_count > 1) {
        let needed = &mut features[point.medium as usize];
        *needed = ShaderFeatures::Standard.max(*needed);
    }
    features
}

/// Returns the indices of each segment's quad, and their batches. `textures` and `features` are
/// indexed by medium.
fn build_quads<'a>(
    points: &[StrokePoint],
    textures: &'a [Option<PatchTexture>],
    features: &[ShaderFeatures],
) -> (Vec<[u32; 6]>, Vec<StrokeBatch<'a>>) {
    let mut quads = Vec::with_capacity(points.len());
    let mut batches: Vec<StrokeBatch> = Vec::new();
    let mut current_medium = None;
    for (point_index, point) in (0_u32..).zip(points) {
        if !point.starts_segment() {
            continue;
        }
        if current_medium != Some(point.medium) {
            current_medium = Some(point.medium);
            let texture = textures[point.medium as usize].as_ref();
            let features = features[point.medium as usize];
            if batches
                .last()
                .is_none_or(|batch| batch.texture != texture || batch.features != features)
            {
                let start = (QUAD_CORNERS.len() * quads.len()) as u32;
                let indices = start..start;
                batches.push(StrokeBatch {
                    features,
                    texture,
                    indices,
                });
            }
        }
        quads.push(QUAD_CORNERS.map(|corner| 4 * point_index + corner));
    }

    // Each batch ends where the next one starts.
    let mut end = (QUAD_CORNERS.len() * quads.len()) as u32;
    for batch in batches.iter_mut().rev() {
        batch.indices.end = end;
        end = batch.indices.start;
    }
    (quads, batches)
}
