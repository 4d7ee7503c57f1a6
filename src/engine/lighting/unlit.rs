//! Surfaces that shine by themselves, such as lamps, screens and unlit materials.

use glam::FloatExt;

use crate::engine::mesh::{Face, Mesh, MeshPrimitive, PatchMap};

/// How far each patch of an object ignores the light, from 0 to 1.
#[derive(Clone, Default)]
pub struct UnlitPatches {
    /// Only the fractions that are not 0, so it is usually empty.
    fractions: PatchMap<f32>,
}

impl UnlitPatches {
    /// `fraction_of` is given the index of each patch that `mesh` uses.
    pub fn new(mesh: &Mesh, fraction_of: impl Fn(usize) -> f32) -> Self {
        let if_unlit = |patch| Some(fraction_of(patch)).filter(|&fraction| fraction > 0.0);
        Self {
            fractions: mesh.map_patches(if_unlit),
        }
    }

    pub fn fraction(&self, patch: usize) -> f32 {
        self.fractions.get(patch).copied().unwrap_or_default()
    }

    /// Moves the `brightness` that the lights give a face towards 1, which is fully lit.
    /// `surface.wgsl` does the same.
    pub fn lift(&self, brightness: f32, mesh: &Mesh, face: Face) -> f32 {
        if self.fractions.is_empty() {
            return brightness;
        }
        let patch = mesh.patch_at(MeshPrimitive::Face(face)).unwrap_or_default();
        brightness.lerp(1.0, self.fraction(patch))
    }
}
