//! Bind group 0: what every pass knows of the frame, its lamps and the hooks' parameters.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Mat4, Vec2, Vec4};

use super::optics::{self, ChartData, ThrowData};
use super::{Gpu, Pipelines, Stream, targets};
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::drawing::Drawing;
use crate::engine::lighting::{Lamp, MAX_LAMPS};

/// An `f32` cannot tell frames apart after many hours, so the shaders' time starts over after this many seconds.
/// That is a multiple of 40, and of 8π to within 0.0003, so the usual `fract` and `sin` of it do not jump.
const SHADER_TIME_WRAP: f64 = 2840.0;
/// In texels, as `lighting.wgsl` has it.
const SHADOW_WIDTH: usize = 2048;

/// `common.wgsl` has its twin.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct FrameData {
    pub clip_from_scene: Mat4,
    background: [f32; 4],
    light: Vec4,
    eye: Vec4,
    world: Vec4,
    paper: Vec4,
    extent: Vec2,
    backdrop_crop: Vec2,
    time: f32,
    pixels_per_point: f32,
    lamp_count: u32,
    paper_shift: f32,
    pub bend: ThrowData,
    chart: ChartData,
    eye_from_scene: [Vec4; 3],
    depth_range: Vec2,
    pub face_slope: f32,
    pub drawn_faces: u32,
}

/// `lighting.wgsl` has its twin.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct LampData {
    source: Vec4,
    intensity: f32,
    falloff: f32,
    bias: f32,
    side: u32,
    first_texel: u32,
    view_count: u32,
    padding: [u32; 2],
    views: [Mat4; 6],
}

impl FrameData {
    /// `height` is the unwarped picture's, in pixels.
    pub fn new(
        Drawing {
            eye,
            seat,
            world,
            ground,
            lighting,
            time,
            ..
        }: &Drawing,
        height: u32,
    ) -> Self {
        let (pixels_per_point, eye_from_scene) = (
            height as f32 / HEIGHT_POINTS,
            Mat3::from(eye.scene_from_eye.matrix3).transpose(),
        );
        let backdrop = ground.backdrop.as_ref().map_or(Vec2::ONE, |it| {
            glam::UVec2::from(it.picture.dimensions()).as_vec2()
        });
        Self {
            clip_from_scene: eye.clip_from_scene,
            background: ground.background.0,
            light: lighting.direction.extend(lighting.ambient),
            eye: eye.focus(),
            world: world.centre.extend(world.radius).as_vec4(),
            paper: ground.paper.packed(),
            extent: eye.extent,
            backdrop_crop: eye.extent / backdrop / (eye.extent / backdrop).max_element(),
            time: (time % SHADER_TIME_WRAP) as f32,
            pixels_per_point,
            lamp_count: lighting.lamps.len() as u32,
            paper_shift: seat.paper_shift * pixels_per_point,
            chart: eye.chart.map_or(ChartData::zeroed(), |chart| {
                ChartData::new(&chart, eye_from_scene)
            }),
            eye_from_scene: optics::columns(eye_from_scene),
            depth_range: eye.depth_range(),
            ..Self::zeroed()
        }
    }
}

impl LampData {
    /// Appends its shadow map to `depths`.
    fn new(
        &Lamp {
            source,
            intensity,
            falloff,
            ref shadows,
            ..
        }: &Lamp,
        depths: &mut Vec<f32>,
    ) -> Self {
        let mut data = Self {
            source,
            intensity,
            falloff,
            first_texel: depths.len() as u32,
            ..Self::zeroed()
        };
        let Some(map) = shadows else { return data };
        for ((eye, raster), view) in map.views.iter().zip(&mut data.views) {
            *view = eye.clip_from_scene;
            depths.extend(raster.pixels.iter().map(|(depth, ())| depth));
        }
        Self {
            bias: map.bias,
            side: map.views[0].1.size.x,
            view_count: map.views.len() as u32,
            ..data
        }
    }
}

pub struct FrameBuffers {
    frame: Stream,
    lamps: Stream,
    shadow_depths: wgpu::Texture,
    params: [Stream; 2],
}

fn shadow_texture(gpu: &Gpu, rows: usize) -> wgpu::Texture {
    let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
    targets::texture(
        gpu,
        [SHADOW_WIDTH as u32, rows as u32, 1],
        wgpu::TextureFormat::R32Float,
        1,
        usage,
    )
}

impl FrameBuffers {
    pub fn new(gpu: &Gpu) -> Self {
        let uniform = || Stream::new(gpu, wgpu::BufferUsages::UNIFORM);
        Self {
            frame: uniform(),
            lamps: uniform(),
            shadow_depths: shadow_texture(gpu, 1),
            params: [uniform(), uniform()],
        }
    }

    /// For the passes that are submitted from now on.
    pub fn set(&mut self, gpu: &Gpu, data: FrameData) {
        self.frame.write(gpu, &[data]);
    }

    pub fn write(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        drawing: &Drawing,
        data: FrameData,
    ) -> wgpu::BindGroup {
        let (mut depths, mut lamps) = (Vec::new(), [LampData::zeroed(); MAX_LAMPS]);
        lamps
            .iter_mut()
            .zip(&drawing.lighting.lamps)
            .for_each(|(data, lamp)| *data = LampData::new(lamp, &mut depths));
        self.set(gpu, data);
        self.lamps.write(gpu, &lamps);
        self.write_shadows(gpu, depths);
        self.params
            .iter_mut()
            .zip(pipelines.params.values(&drawing.params))
            .for_each(|(stream, values)| stream.write(gpu, &values));
        let shadows = self.shadow_depths.create_view(&Default::default());
        let [frame, lamps, numbers, colors] =
            [&self.frame, &self.lamps, &self.params[0], &self.params[1]].map(Stream::binding);
        gpu.bind(
            &pipelines.layouts.frame,
            &[
                frame,
                lamps,
                wgpu::BindingResource::TextureView(&shadows),
                numbers,
                colors,
            ],
        )
    }

    fn write_shadows(&mut self, gpu: &Gpu, mut depths: Vec<f32>) {
        let rows = depths.len().div_ceil(SHADOW_WIDTH).max(1);
        depths.resize(rows * SHADOW_WIDTH, 1.0);
        if rows as u32 != self.shadow_depths.height() {
            self.shadow_depths = shadow_texture(gpu, rows);
        }
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(4 * SHADOW_WIDTH as u32),
            ..Default::default()
        };
        gpu.queue.write_texture(
            self.shadow_depths.as_image_copy(),
            bytemuck::cast_slice(&depths),
            layout,
            self.shadow_depths.size(),
        );
    }
}
