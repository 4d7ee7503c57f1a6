//! Bind group 0: the frame's uniforms, its lights and shadow maps, and the hooks' parameters.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Mat4, UVec2, Vec2, Vec4};

use super::device::StreamBuffer;
use super::projection_data::{ScreenProjectionData, SphereChartData, padded_columns};
use super::tiles::PictureTile;
use super::{Gpu, Pipelines, targets};
use crate::engine::camera::HEIGHT_POINTS;
use crate::engine::drawing::Drawing;
use crate::engine::lighting::shadow_views::MAX_CASCADES;
use crate::engine::lighting::{Lighting, MAX_LIGHTS, SceneLight, ShadowImage};

/// The period of the shaders' clock, in seconds. After many hours an `f32` cannot tell frames apart.
///
/// It is a multiple of 40, and of 8π to within 0.0003, so the usual `fract` and `sin` of the time
/// do not jump when it wraps.
const SHADER_TIME_WRAP: f64 = 2840.0;
/// The width of the shadow atlas, in texels. `shadow_depth` in `lighting.wgsl` has the same number.
const SHADOW_ATLAS_WIDTH: usize = 4096;
/// The most views of one light: its cascades, and a cubemap.
const MAX_SHADOW_VIEWS: usize = MAX_CASCADES + 6;

/// Mirrors `Frame` in `common.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct FrameData {
    pub clip_from_scene: Mat4,
    pub background: [f32; 4],
    pub light: Vec4,
    pub eye: Vec4,
    pub world: Vec4,
    pub paper: Vec4,
    pub extent: Vec2,
    pub backdrop_crop: Vec2,
    pub time: f32,
    pub pixels_per_point: f32,
    pub light_count: u32,
    pub paper_shift: f32,
    pub bend: ScreenProjectionData,
    pub chart: SphereChartData,
    pub eye_from_scene: [Vec4; 3],
    pub face_slope: f32,
    pub drawn_faces: u32,
    pub tile_origin: Vec2,
    pub tile: Vec4,
}

/// Mirrors `SceneLight` in `lighting.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SceneLightData {
    pub source: Vec4,
    pub intensity: f32,
    pub falloff: f32,
    pub cascade_count: u32,
    pub view_count: u32,
    pub views: [ShadowViewData; MAX_SHADOW_VIEWS],
}

/// Mirrors `ShadowView` in `lighting.wgsl`, which describes the fields.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ShadowViewData {
    pub clip_from_scene: Mat4,
    pub region: Vec4,
    pub bias: f32,
    pub side: u32,
    pub first_texel: u32,
    padding: u32,
}

impl FrameData {
    /// Fills in all but the fields of the vertex method and of the cubemap, which stay zero.
    ///
    /// `unwarped_height` is in pixels. A `tile` gives its own picture's height instead.
    pub fn new(drawing: &Drawing, unwarped_height: u32, tile: Option<PictureTile>) -> Self {
        let Some(tile) = tile else {
            return Self::of_whole_picture(drawing, unwarped_height);
        };
        Self {
            clip_from_scene: tile.clip_transform() * drawing.eye.clip_from_scene,
            tile_origin: tile.origin.as_vec2(),
            tile: tile.in_uv(),
            ..Self::of_whole_picture(drawing, tile.picture_size.y)
        }
    }

    fn of_whole_picture(drawing: &Drawing, unwarped_height: u32) -> Self {
        let eye = &drawing.eye;
        let lighting = &drawing.lighting;
        let pixels_per_point = unwarped_height as f32 / HEIGHT_POINTS;
        let eye_from_scene = Mat3::from(eye.scene_from_eye.matrix3).transpose();

        // The backdrop is scaled to cover the picture, and cropped along one axis.
        let backdrop_size = match &drawing.page.backdrop {
            Some(backdrop) => UVec2::from(backdrop.picture.dimensions()).as_vec2(),
            None => Vec2::ONE,
        };
        let points_per_texel = eye.extent / backdrop_size;

        let chart = match &eye.wide_projection {
            Some(chart) => SphereChartData::new(chart, eye_from_scene),
            None => SphereChartData::zeroed(),
        };
        Self {
            clip_from_scene: eye.clip_from_scene,
            background: drawing.page.color.0,
            light: lighting.direction.extend(lighting.ambient),
            eye: eye.centre_of_projection(),
            world: drawing.world.centre.extend(drawing.world.radius).as_vec4(),
            paper: drawing.page.paper.packed(),
            extent: eye.extent,
            backdrop_crop: points_per_texel / points_per_texel.max_element(),
            time: (drawing.time % SHADER_TIME_WRAP) as f32,
            pixels_per_point,
            light_count: lighting.separate_lights.len() as u32,
            paper_shift: drawing.eye_setup.paper_shift * pixels_per_point,
            chart,
            eye_from_scene: padded_columns(eye_from_scene),
            tile: Vec4::new(0.0, 0.0, 1.0, 1.0),
            ..Self::zeroed()
        }
    }
}

impl SceneLightData {
    /// Packs a light whose shadow map follows `texel_count` texels in the atlas, and counts its own.
    fn new(light: &SceneLight, texel_count: &mut u32) -> Self {
        let mut data = Self {
            source: light.source,
            intensity: light.intensity,
            falloff: light.falloff,
            ..Self::zeroed()
        };
        let Some(shadow_map) = &light.shadow_map else {
            return data;
        };
        let cascades = shadow_map.cascades.iter();
        let cascades = cascades.map(|(region, image)| (region.centre.extend(region.radius), image));
        let whole = shadow_map.whole.iter().map(|image| (Vec4::ZERO, image));
        for (view, (region, image)) in data.views.iter_mut().zip(cascades.chain(whole)) {
            *view = ShadowViewData::new(image, region, *texel_count);
            *texel_count += image.depths.size.element_product();
        }
        data.cascade_count = shadow_map.cascades.len() as u32;
        data.view_count = shadow_map.whole.len() as u32;
        data
    }
}

impl ShadowViewData {
    fn new(image: &ShadowImage, region: Vec4, first_texel: u32) -> Self {
        Self {
            clip_from_scene: image.eye.clip_from_scene,
            region,
            bias: image.bias,
            side: image.depths.size.x,
            first_texel,
            padding: 0,
        }
    }
}

/// The GPU resources behind bind group 0.
pub struct FrameBuffers {
    uniforms: StreamBuffer,
    lights: StreamBuffer,
    /// The texels of all shadow maps in sequence, wrapped into rows.
    shadow_atlas: wgpu::Texture,
    /// The images that are in the atlas.
    shadow_images: Vec<Arc<ShadowImage>>,
    param_numbers: StreamBuffer,
    param_colors: StreamBuffer,
}

impl FrameBuffers {
    pub fn new(gpu: &Gpu) -> Self {
        let uniform_buffer = || StreamBuffer::new(gpu, wgpu::BufferUsages::UNIFORM);
        Self {
            uniforms: uniform_buffer(),
            lights: uniform_buffer(),
            shadow_atlas: create_shadow_atlas(gpu, 1),
            shadow_images: Vec::new(),
            param_numbers: uniform_buffer(),
            param_colors: uniform_buffer(),
        }
    }

    /// Replaces only the frame's uniforms, for the passes that are submitted after this call.
    pub fn set_uniforms(&mut self, gpu: &Gpu, data: FrameData) {
        self.uniforms.write(gpu, &[data]);
    }

    /// Writes all the resources for `drawing`, and returns their bind group.
    pub fn upload(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        drawing: &Drawing,
        data: FrameData,
    ) -> wgpu::BindGroup {
        let mut texel_count = 0;
        let mut lights = [SceneLightData::zeroed(); MAX_LIGHTS];
        for (packed, light) in lights.iter_mut().zip(&drawing.lighting.separate_lights) {
            *packed = SceneLightData::new(light, &mut texel_count);
        }
        self.set_uniforms(gpu, data);
        self.lights.write(gpu, &lights);
        self.upload_shadow_maps(gpu, &drawing.lighting);

        let [numbers, colors] = pipelines.params.values(&drawing.params);
        self.param_numbers.write(gpu, &numbers);
        self.param_colors.write(gpu, &colors);

        let shadow_atlas = self.shadow_atlas.create_view(&Default::default());
        let resources = [
            self.uniforms.binding(),
            self.lights.binding(),
            wgpu::BindingResource::TextureView(&shadow_atlas),
            self.param_numbers.binding(),
            self.param_colors.binding(),
        ];
        gpu.bind_group(&pipelines.layouts.frame, &resources)
    }

    /// Fills the atlas, unless it holds these very images already.
    fn upload_shadow_maps(&mut self, gpu: &Gpu, lighting: &Lighting) {
        let images = || lighting.shadow_maps().flat_map(|map| map.images());
        if images()
            .map(Arc::as_ptr)
            .eq(self.shadow_images.iter().map(Arc::as_ptr))
        {
            return;
        }
        self.shadow_images = images().cloned().collect();
        let mut depths: Vec<f32> = Vec::new();
        for image in images() {
            depths.extend(image.depths.pixels.iter().map(|(depth, ())| depth));
        }
        let row_count = depths.len().div_ceil(SHADOW_ATLAS_WIDTH).max(1);
        depths.resize(row_count * SHADOW_ATLAS_WIDTH, 1.0);
        if row_count as u32 != self.shadow_atlas.height() {
            self.shadow_atlas = create_shadow_atlas(gpu, row_count);
        }
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some((size_of::<f32>() * SHADOW_ATLAS_WIDTH) as u32),
            ..Default::default()
        };
        gpu.queue.write_texture(
            self.shadow_atlas.as_image_copy(),
            bytemuck::cast_slice(&depths),
            layout,
            self.shadow_atlas.size(),
        );
    }
}

fn create_shadow_atlas(gpu: &Gpu, row_count: usize) -> wgpu::Texture {
    let size = [SHADOW_ATLAS_WIDTH as u32, row_count as u32, 1];
    let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
    targets::create_target(gpu, size, wgpu::TextureFormat::R32Float, 1, usage)
}
