//! The parts of glTF 2.0's JSON that a drawing needs.
//!
//! Declared here because the `gltf` crate holds transforms as `f32`, which loses map coordinates,
//! and refuses compressed files.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Interpolation;

/// glTF allows an integer to be written as `3.0` or `3e0`.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "f64")]
pub struct Whole(pub usize);

impl TryFrom<f64> for Whole {
    type Error = String;

    fn try_from(number: f64) -> std::result::Result<Self, String> {
        let fits = f64::from(number as u32) == number;
        fits.then_some(Self(number as usize))
            .ok_or_else(|| format!("{number} is not a whole number from 0 to {}", u32::MAX))
    }
}

impl Whole {
    /// The item with this index in the list that the file calls `name`.
    pub fn of<'a, T>(self, items: &'a [T], name: &str) -> Result<&'a T> {
        let missing = || {
            Diagnostic::error(format!(
                "there is no {name}[{}]: the file has {}",
                self.0,
                items.len()
            ))
        };
        items.get(self.0).ok_or_else(missing)
    }
}

/// Declares structs whose fields may all be left out, and are in camel case.
macro_rules! objects {
    ($($name:ident { $($(#[$note:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $($(#[$note])* pub $field: $type),* }
    )*};
}

type Attributes = BTreeMap<String, Whole>;

objects! {
    Preamble { asset: About, extensions_required: Vec<String> }
    About { version: serde_json::Value, min_version: Option<serde_json::Value> }
    Root {
        scene: Option<Whole>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<View>,
        buffers: Vec<Buffer>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        samplers: Vec<Sampler>,
        images: Vec<Image>,
        skins: Vec<Skin>,
        animations: Vec<Animation>,
        cameras: Vec<Camera>,
        extensions: RootExtensions,
    }
    RootExtensions { #[serde(rename = "KHR_lights_punctual")] punctual: Lights }
    Lights { lights: Vec<Light> }
    Light { name: String, r#type: String, intensity: Option<f64> }
    Scene { nodes: Vec<Whole> }
    Node {
        name: String,
        children: Vec<Whole>,
        matrix: Option<[f64; 16]>,
        translation: [f64; 3],
        rotation: [f64; 4],
        scale: Option<[f64; 3]>,
        weights: Option<Vec<f64>>,
        mesh: Option<Whole>,
        skin: Option<Whole>,
        camera: Option<Whole>,
        extensions: NodeExtensions,
    }
    NodeExtensions {
        #[serde(rename = "KHR_lights_punctual")] punctual: NodeLight,
        #[serde(rename = "EXT_mesh_gpu_instancing")] instancing: Option<Instancing>,
    }
    NodeLight { light: Option<Whole> }
    Instancing { attributes: Attributes }
    Mesh { name: String, primitives: Vec<Primitive>, weights: Vec<f64> }
    Primitive {
        attributes: Attributes,
        indices: Option<Whole>,
        material: Option<Whole>,
        mode: Option<Whole>,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    PrimitiveExtensions { #[serde(rename = "KHR_draco_mesh_compression")] draco: Option<Draco> }
    Draco { buffer_view: Whole, attributes: Attributes }
    Accessor {
        buffer_view: Option<Whole>,
        byte_offset: Whole,
        component_type: Whole,
        normalized: bool,
        count: Whole,
        r#type: String,
        sparse: Option<Sparse>,
    }
    Sparse { count: Whole, indices: SparsePart, values: SparsePart }
    SparsePart { buffer_view: Whole, byte_offset: Whole, component_type: Whole }
    View { buffer: Whole, byte_offset: Whole, byte_length: Whole, byte_stride: Whole, extensions: ViewExtensions }
    ViewExtensions { #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")] meshopt: Option<Meshopt> }
    Meshopt {
        buffer: Whole,
        byte_offset: Whole,
        byte_length: Whole,
        byte_stride: Whole,
        count: Whole,
        mode: String,
        filter: Option<String>,
    }
    Buffer { uri: Option<String> }
    Material { name: String, pbr_metallic_roughness: Paint, extensions: MaterialExtensions }
    MaterialExtensions { #[serde(rename = "KHR_materials_pbrSpecularGlossiness")] glossy: Option<Paint> }
    Paint {
        #[serde(alias = "diffuseFactor")] base_color_factor: Vec<f32>,
        #[serde(alias = "diffuseTexture")] base_color_texture: Option<TextureUse>,
    }
    TextureUse { index: Whole, tex_coord: Whole, extensions: TextureUseExtensions }
    TextureUseExtensions { #[serde(rename = "KHR_texture_transform")] transform: UvTransform }
    UvTransform { offset: [f32; 2], rotation: f32, scale: Option<[f32; 2]>, tex_coord: Option<Whole> }
    Texture { source: Option<Whole>, sampler: Option<Whole>, extensions: TextureExtensions }
    TextureExtensions { #[serde(rename = "EXT_texture_webp")] webp: OtherSource }
    OtherSource { source: Option<Whole> }
    Sampler { wrap_s: Whole, wrap_t: Whole }
    Image { uri: Option<String>, buffer_view: Option<Whole> }
    Skin { joints: Vec<Whole>, inverse_bind_matrices: Option<Whole> }
    Animation { name: String, channels: Vec<Channel>, samplers: Vec<Keyframes> }
    Channel { sampler: Whole, target: Target }
    Target { node: Option<Whole>, path: String }
    Keyframes { input: Whole, output: Whole, interpolation: Interpolation }
    Camera { name: String, perspective: Option<Frustum>, orthographic: Option<Frustum> }
    Frustum { yfov: f64, ymag: f64, znear: f64 }
}
