//! Reads how a glTF material shines by itself: its emission, or `KHR_materials_unlit`.

use glam::Vec3;

use super::schema::{GltfMaterial, GltfRoot, GltfTextureUse};

/// The emissive factor in linear light, times `KHR_materials_emissive_strength`.
pub fn emissive_factor(material: &GltfMaterial) -> Vec3 {
    let factor = material.emissive_factor.first_chunk().copied();
    let strength = material.extensions.emission.emissive_strength;
    Vec3::from(factor.unwrap_or_default()) * strength.unwrap_or(1.0)
}

/// The emissive texture, unless the factor turns it off.
pub fn emissive_texture(material: &GltfMaterial) -> Option<&GltfTextureUse> {
    if emissive_factor(material) == Vec3::ZERO {
        return None;
    }
    material.emissive_texture.as_ref()
}

/// Whether the material at `index` ignores the light, and shows only its base colour.
///
/// VRM's toon material, MToon, is marked as unlit only as a fallback for programs that lack it. It
/// is meant to be shaded.
pub fn is_unlit(index: usize, root: &GltfRoot) -> bool {
    let extensions = &root.materials[index].extensions;
    let vrm_0_material = root.extensions.vrm.material_properties.get(index);
    let is_mtoon = extensions.mtoon.is_some()
        || vrm_0_material.is_some_and(|material| material.shader == "VRM/MToon");
    extensions.unlit.is_some() && !is_mtoon
}
