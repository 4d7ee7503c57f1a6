//! The parts of glTF 2.0's JSON that a drawing needs.
//!
//! The field names are those of the file format. serde quotes the struct names in its errors, so
//! users see those too.
//!
//! The `gltf` crate is not used because it holds transforms as `f32`, which is too coarse for map
//! coordinates, and because it refuses compressed files.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::Interpolation;

/// An index, a count or a code in the JSON. glTF allows an integer to be written as `3.0` or `3e0`.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "f64")]
pub struct JsonUint(pub usize);

impl TryFrom<f64> for JsonUint {
    type Error = String;

    fn try_from(number: f64) -> std::result::Result<Self, String> {
        if f64::from(number as u32) != number {
            let max = u32::MAX;
            return Err(format!("{number} is not a whole number from 0 to {max}"));
        }
        Ok(Self(number as usize))
    }
}

impl fmt::Display for JsonUint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl JsonUint {
    /// The item at this index in `items`. An error calls the list `list_name`, as the file does.
    pub fn look_up<'a, T>(self, items: &'a [T], list_name: &str) -> Result<&'a T> {
        items.get(self.0).ok_or_else(|| {
            let count = items.len();
            Diagnostic::error(format!(
                "there is no {list_name}[{self}]: the file has {count}"
            ))
        })
    }
}

/// Declares public structs whose fields are in camel case in the JSON, and may all be left out.
macro_rules! json_objects {
    ($(
        $(#[$struct_attribute:meta])*
        $name:ident { $($(#[$field_attribute:meta])* $field:ident: $type:ty,)* }
    )*) => {$(
        $(#[$struct_attribute])*
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $($(#[$field_attribute])* pub $field: $type,)* }
    )*};
}

/// Maps the names of attributes, such as `POSITION`, to their accessors.
pub type Attributes = BTreeMap<String, JsonUint>;

json_objects! {
    /// The fields that say whether the rest of the file can be read.
    Preamble {
        asset: About,
        extensions_required: Vec<String>,
    }

    /// glTF's `asset` object.
    About {
        version: serde_json::Value,
        min_version: Option<serde_json::Value>,
    }

    /// The top-level object.
    Root {
        scene: Option<JsonUint>,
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

    RootExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        punctual: Lights,
    }

    /// The root's `KHR_lights_punctual` object.
    Lights {
        lights: Vec<Light>,
    }

    Light {
        name: String,
        r#type: String,
        intensity: Option<f64>,
    }

    Scene {
        nodes: Vec<JsonUint>,
    }

    Node {
        name: String,
        children: Vec<JsonUint>,
        matrix: Option<[f64; 16]>,
        translation: [f64; 3],
        rotation: [f64; 4],
        scale: Option<[f64; 3]>,
        weights: Option<Vec<f64>>,
        mesh: Option<JsonUint>,
        skin: Option<JsonUint>,
        camera: Option<JsonUint>,
        extensions: NodeExtensions,
    }

    NodeExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        punctual: NodeLight,
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        instancing: Option<Instancing>,
    }

    /// A node's `KHR_lights_punctual` object.
    NodeLight {
        light: Option<JsonUint>,
    }

    /// The per-copy transforms of `EXT_mesh_gpu_instancing`.
    Instancing {
        attributes: Attributes,
    }

    Mesh {
        name: String,
        primitives: Vec<Primitive>,
        weights: Vec<f64>,
    }

    Primitive {
        attributes: Attributes,
        indices: Option<JsonUint>,
        material: Option<JsonUint>,
        mode: Option<JsonUint>,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }

    PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        draco: Option<Draco>,
    }

    /// A primitive's compressed data. `attributes` holds Draco's attribute IDs, not accessors.
    Draco {
        buffer_view: JsonUint,
        attributes: Attributes,
    }

    Accessor {
        buffer_view: Option<JsonUint>,
        byte_offset: JsonUint,
        component_type: JsonUint,
        normalized: bool,
        count: JsonUint,
        r#type: String,
        sparse: Option<Sparse>,
    }

    /// The items that replace some of an accessor's items.
    Sparse {
        count: JsonUint,
        indices: SparsePart,
        values: SparsePart,
    }

    /// The `indices` or the `values` of a sparse accessor. Only the indices have a component type.
    SparsePart {
        buffer_view: JsonUint,
        byte_offset: JsonUint,
        component_type: JsonUint,
    }

    /// glTF's `bufferView`.
    View {
        buffer: JsonUint,
        byte_offset: JsonUint,
        byte_length: JsonUint,
        byte_stride: JsonUint,
        extensions: ViewExtensions,
    }

    ViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
        meshopt: Option<Meshopt>,
    }

    /// Where a buffer view's compressed bytes are, and how to decode them.
    Meshopt {
        buffer: JsonUint,
        byte_offset: JsonUint,
        byte_length: JsonUint,
        byte_stride: JsonUint,
        count: JsonUint,
        mode: String,
        filter: Option<String>,
    }

    Buffer {
        uri: Option<String>,
    }

    Material {
        name: String,
        pbr_metallic_roughness: Paint,
        extensions: MaterialExtensions,
    }

    MaterialExtensions {
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        glossy: Option<Paint>,
    }

    /// The base colour of a metallic-roughness material, or the diffuse colour of a
    /// specular-glossiness one.
    Paint {
        #[serde(alias = "diffuseFactor")]
        base_color_factor: Vec<f32>,
        #[serde(alias = "diffuseTexture")]
        base_color_texture: Option<TextureUse>,
    }

    /// glTF's `textureInfo`: a texture, and the set of UVs that it is sampled with.
    TextureUse {
        index: JsonUint,
        tex_coord: JsonUint,
        extensions: TextureUseExtensions,
    }

    TextureUseExtensions {
        #[serde(rename = "KHR_texture_transform")]
        transform: UvTransform,
    }

    /// The `KHR_texture_transform` object.
    UvTransform {
        offset: [f32; 2],
        rotation: f32,
        scale: Option<[f32; 2]>,
        tex_coord: Option<JsonUint>,
    }

    Texture {
        source: Option<JsonUint>,
        sampler: Option<JsonUint>,
        extensions: TextureExtensions,
    }

    TextureExtensions {
        #[serde(rename = "EXT_texture_webp")]
        webp: OtherSource,
    }

    /// An extension's alternative image for a texture.
    OtherSource {
        source: Option<JsonUint>,
    }

    Sampler {
        wrap_s: JsonUint,
        wrap_t: JsonUint,
    }

    Image {
        uri: Option<String>,
        buffer_view: Option<JsonUint>,
    }

    Skin {
        joints: Vec<JsonUint>,
        inverse_bind_matrices: Option<JsonUint>,
    }

    Animation {
        name: String,
        channels: Vec<Channel>,
        samplers: Vec<Keyframes>,
    }

    Channel {
        sampler: JsonUint,
        target: Target,
    }

    /// The node and the property that a channel animates.
    Target {
        node: Option<JsonUint>,
        path: String,
    }

    /// glTF's animation sampler: the accessors of the key times and of the key values.
    Keyframes {
        input: JsonUint,
        output: JsonUint,
        interpolation: Interpolation,
    }

    Camera {
        name: String,
        perspective: Option<Frustum>,
        orthographic: Option<Frustum>,
    }

    /// A camera's `perspective` or `orthographic` object.
    Frustum {
        yfov: f64,
        ymag: f64,
        znear: f64,
    }
}
