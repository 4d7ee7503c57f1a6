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
use serde::de::IgnoredAny;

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

/// The keys of an object for which its struct has no field.
pub type UnreadKeys = BTreeMap<String, IgnoredAny>;

json_objects! {
    /// The fields that say whether the rest of the file can be read.
    GltfPreamble {
        asset: GltfAbout,
        extensions_required: Vec<String>,
    }

    /// glTF's `asset` object.
    GltfAbout {
        version: serde_json::Value,
        min_version: Option<serde_json::Value>,
    }

    /// The top-level object.
    GltfRoot {
        scene: Option<JsonUint>,
        scenes: Vec<GltfScene>,
        nodes: Vec<GltfNode>,
        meshes: Vec<GltfMesh>,
        accessors: Vec<GltfAccessor>,
        buffer_views: Vec<GltfView>,
        buffers: Vec<GltfBuffer>,
        materials: Vec<GltfMaterial>,
        textures: Vec<GltfTexture>,
        samplers: Vec<GltfSampler>,
        images: Vec<GltfImage>,
        skins: Vec<GltfSkin>,
        animations: Vec<GltfAnimation>,
        cameras: Vec<GltfCamera>,
        extensions: GltfRootExtensions,
        extensions_used: Vec<String>,
    }

    GltfRootExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        punctual: GltfLights,
        #[serde(rename = "VRM")]
        vrm: GltfVrm,
    }

    /// The root's extension object in a file of VRM 0.
    GltfVrm {
        /// One entry for each of the file's materials.
        material_properties: Vec<GltfVrmMaterial>,
    }

    GltfVrmMaterial {
        shader: String,
    }

    /// The root's `KHR_lights_punctual` object.
    GltfLights {
        lights: Vec<GltfLight>,
    }

    GltfLight {
        name: String,
        r#type: String,
        intensity: Option<f64>,
        color: Vec<f64>,
    }

    GltfScene {
        name: String,
        nodes: Vec<JsonUint>,
    }

    GltfNode {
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
        extensions: GltfNodeExtensions,
    }

    GltfNodeExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        punctual: GltfNodeLight,
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        instancing: Option<GltfInstancing>,
        #[serde(rename = "KHR_node_visibility")]
        visibility: GltfVisibility,
    }

    /// A node's `KHR_node_visibility` object.
    GltfVisibility {
        visible: Option<bool>,
    }

    /// A node's `KHR_lights_punctual` object.
    GltfNodeLight {
        light: Option<JsonUint>,
    }

    /// The per-copy transforms of `EXT_mesh_gpu_instancing`.
    GltfInstancing {
        attributes: Attributes,
    }

    GltfMesh {
        name: String,
        primitives: Vec<GltfPrimitive>,
        weights: Vec<f64>,
    }

    GltfPrimitive {
        attributes: Attributes,
        indices: Option<JsonUint>,
        material: Option<JsonUint>,
        mode: Option<JsonUint>,
        targets: Vec<Attributes>,
        extensions: GltfPrimitiveExtensions,
    }

    GltfPrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")]
        draco: Option<GltfDraco>,
    }

    /// A primitive's compressed data. `attributes` holds Draco's attribute IDs, not accessors.
    GltfDraco {
        buffer_view: JsonUint,
        attributes: Attributes,
    }

    GltfAccessor {
        buffer_view: Option<JsonUint>,
        byte_offset: JsonUint,
        component_type: JsonUint,
        normalized: bool,
        count: JsonUint,
        r#type: String,
        sparse: Option<GltfSparse>,
    }

    /// The items that replace some of an accessor's items.
    GltfSparse {
        count: JsonUint,
        indices: GltfSparsePart,
        values: GltfSparsePart,
    }

    /// The `indices` or the `values` of a sparse accessor. Only the indices have a component type.
    GltfSparsePart {
        buffer_view: JsonUint,
        byte_offset: JsonUint,
        component_type: JsonUint,
    }

    /// glTF's `bufferView`.
    GltfView {
        buffer: JsonUint,
        byte_offset: JsonUint,
        byte_length: JsonUint,
        byte_stride: JsonUint,
        extensions: GltfViewExtensions,
    }

    GltfViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
        meshopt: Option<GltfMeshopt>,
    }

    /// Where a buffer view's compressed bytes are, and how to decode them.
    GltfMeshopt {
        buffer: JsonUint,
        byte_offset: JsonUint,
        byte_length: JsonUint,
        byte_stride: JsonUint,
        count: JsonUint,
        mode: String,
        filter: Option<String>,
    }

    GltfBuffer {
        uri: Option<String>,
    }

    GltfMaterial {
        name: String,
        pbr_metallic_roughness: GltfPaint,
        alpha_mode: String,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: GltfMaterialExtensions,
        emissive_factor: Vec<f32>,
        emissive_texture: Option<GltfTextureUse>,
        #[serde(flatten)]
        unread: UnreadKeys,
    }

    GltfMaterialExtensions {
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        glossy: Option<GltfPaint>,
        #[serde(rename = "KHR_materials_transmission")]
        transmission: GltfTransmission,
        #[serde(rename = "KHR_materials_emissive_strength")]
        emission: GltfEmissiveStrength,
        #[serde(rename = "KHR_materials_unlit")]
        unlit: Option<IgnoredAny>,
        #[serde(rename = "VRMC_materials_mtoon")]
        mtoon: Option<IgnoredAny>,
    }

    /// A material's `KHR_materials_transmission` object.
    GltfTransmission {
        transmission_factor: f32,
        transmission_texture: Option<GltfTextureUse>,
    }

    /// A material's `KHR_materials_emissive_strength` object.
    GltfEmissiveStrength {
        emissive_strength: Option<f32>,
    }

    /// The base colour of a metallic-roughness material, or the diffuse colour of a
    /// specular-glossiness one.
    GltfPaint {
        #[serde(alias = "diffuseFactor")]
        base_color_factor: Vec<f32>,
        #[serde(alias = "diffuseTexture")]
        base_color_texture: Option<GltfTextureUse>,
        #[serde(flatten)]
        unread: UnreadKeys,
    }

    /// glTF's `textureInfo`: a texture, and the set of UVs that it is sampled with.
    GltfTextureUse {
        index: JsonUint,
        tex_coord: JsonUint,
        extensions: GltfTextureUseExtensions,
    }

    GltfTextureUseExtensions {
        #[serde(rename = "KHR_texture_transform")]
        transform: GltfUvTransform,
    }

    /// The `KHR_texture_transform` object.
    GltfUvTransform {
        offset: [f32; 2],
        rotation: f32,
        scale: Option<[f32; 2]>,
        tex_coord: Option<JsonUint>,
    }

    GltfTexture {
        source: Option<JsonUint>,
        sampler: Option<JsonUint>,
        extensions: GltfTextureExtensions,
    }

    GltfTextureExtensions {
        #[serde(rename = "EXT_texture_webp")]
        webp: GltfOtherSource,
    }

    /// An extension's alternative image for a texture.
    GltfOtherSource {
        source: Option<JsonUint>,
    }

    GltfSampler {
        wrap_s: JsonUint,
        wrap_t: JsonUint,
    }

    GltfImage {
        uri: Option<String>,
        buffer_view: Option<JsonUint>,
    }

    GltfSkin {
        joints: Vec<JsonUint>,
        inverse_bind_matrices: Option<JsonUint>,
    }

    GltfAnimation {
        name: String,
        channels: Vec<GltfChannel>,
        samplers: Vec<GltfKeyframes>,
    }

    GltfChannel {
        sampler: JsonUint,
        target: GltfTarget,
    }

    /// The node and the property that a channel animates.
    GltfTarget {
        node: Option<JsonUint>,
        path: String,
        extensions: GltfTargetExtensions,
    }

    GltfTargetExtensions {
        #[serde(rename = "KHR_animation_pointer")]
        animation_pointer: Option<GltfPointer>,
    }

    /// A JSON pointer to the property that a channel animates, such as `/nodes/0/scale`.
    GltfPointer {
        pointer: String,
    }

    /// glTF's animation sampler: the accessors of the key times and of the key values.
    GltfKeyframes {
        input: JsonUint,
        output: JsonUint,
        interpolation: Interpolation,
    }

    GltfCamera {
        name: String,
        perspective: Option<GltfFrustum>,
        orthographic: Option<GltfFrustum>,
    }

    /// A camera's `perspective` or `orthographic` object.
    GltfFrustum {
        yfov: f64,
        ymag: f64,
        znear: f64,
    }
}
