//! The surfaces of a wide view, drawn on the faces of a cube. Strokes never come here, so they have no seams.

use glam::Affine3A;

use super::frame::{FrameBuffers, FrameData};
use super::plate::{Canvas, Groups, Studio};
use super::recipes::View;
use super::shaders::Pass;
use super::surfaces::Surfaces;
use super::targets::{self, Use, layer_view};
use crate::engine::camera::{Chart, Eye, HEIGHT_POINTS};
use crate::engine::drawing::Drawing;

/// Faces overlap by this many texels, so that a filter at an edge stays inside.
const OVERLAP: f32 = 2.0;
const SIDES: [f32; 2] = [64.0, 4096.0];

pub struct Cube {
    colors: wgpu::Texture,
    depths: wgpu::Texture,
}

impl Cube {
    /// In the middle of a face, a texel is then as large as a pixel of a picture of this height.
    pub fn side_for(chart: &Chart, height: u32) -> u32 {
        ((2.0 * chart.scale * height as f32 / HEIGHT_POINTS).clamp(SIDES[0], SIDES[1]) as u32)
            .next_multiple_of(32)
    }

    pub fn new(Studio { gpu, pipelines, .. }: &Studio, side: u32) -> Self {
        let layers = |format: wgpu::TextureFormat, usage: wgpu::TextureUsages| {
            targets::texture(
                gpu,
                [side, side, 6],
                format,
                1,
                usage | wgpu::TextureUsages::TEXTURE_BINDING,
            )
        };
        let (colors, depths) = (
            layers(pipelines.format, wgpu::TextureUsages::COPY_DST),
            layers(targets::DEPTH_FORMAT, wgpu::TextureUsages::empty()),
        );
        Self { colors, depths }
    }

    /// Leaves the frame's data ready for the pass that gathers the faces, and returns that pass's group.
    pub fn expose(
        &self,
        studio: &mut Studio,
        drawing: &Drawing,
        surfaces: &Surfaces,
        (frame, mut data): (&mut FrameBuffers, FrameData),
        groups: Groups,
    ) -> wgpu::BindGroup {
        data.face_slope = 1.0 + 2.0 * OVERLAP / self.colors.width() as f32;
        for (face, eye) in drawing.eye.cube_faces(data.face_slope).iter().enumerate() {
            let view = eye.seeing(Affine3A::IDENTITY);
            if drawing
                .surfaces
                .iter()
                .any(|surface| view.may_see(surface.posed.centre(), surface.posed.radius()))
            {
                data.drawn_faces |= 1 << face;
                let mut of_face = data;
                of_face.clip_from_scene = eye.clip_from_scene;
                frame.set(&studio.gpu, of_face);
                self.draw_color(studio, face, eye, surfaces, groups);
                self.draw_depth(studio, face, eye, surfaces, groups);
            }
        }
        frame.set(&studio.gpu, data);
        let [colors, depths] =
            [&self.colors, &self.depths].map(|texture| layer_view(texture, None));
        studio.gpu.bind(
            &studio.pipelines.layouts.cube,
            &[&colors, &depths].map(wgpu::BindingResource::TextureView),
        )
    }

    /// By way of a plain picture: Mesa's software rasterizer loses samples that are resolved into a later layer.
    fn draw_color(
        &self,
        studio: &mut Studio,
        face: usize,
        eye: &Eye,
        surfaces: &Surfaces,
        groups: Groups,
    ) {
        let picture = studio.picture([self.colors.width(); 2], Use::CubeFace);
        studio.paint(&picture, View::CubeFace, groups, |canvas| {
            surfaces.draw(eye, canvas, None)
        });
        let (drawn, origin) = (
            picture.texture(),
            wgpu::Origin3d {
                x: 0,
                y: 0,
                z: face as u32,
            },
        );
        let layer = wgpu::TexelCopyTextureInfo {
            origin,
            ..self.colors.as_image_copy()
        };
        studio.gpu.record(|encoder| {
            encoder.copy_texture_to_texture(drawn.as_image_copy(), layer, drawn.size())
        });
    }

    fn draw_depth(
        &self,
        Studio {
            gpu,
            pipelines,
            textures,
            ..
        }: &mut Studio,
        face: usize,
        eye: &Eye,
        surfaces: &Surfaces,
        groups: Groups,
    ) {
        gpu.record(|encoder| {
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                depth_stencil_attachment: Some(targets::cleared_depth(
                    &layer_view(&self.depths, Some(face)),
                    wgpu::StoreOp::Store,
                )),
                timestamp_writes: gpu.timestamps(Pass::Depth),
                ..Default::default()
            });
            (0..)
                .zip(groups)
                .for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
            surfaces.draw(
                eye,
                &mut Canvas {
                    gpu,
                    pipelines,
                    textures,
                    pass,
                    view: View::Plain,
                },
                Some(Pass::Depth),
            );
        });
    }
}
