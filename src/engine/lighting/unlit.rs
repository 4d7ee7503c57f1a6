//! Surfaces that shine by themselves, such as lamps, screens and unlit materials.

use glam::FloatExt;

use crate::engine::mesh::{Face, Mesh, MeshPrimitive};

/// How far each patch of an object ignores the light, from 0 to 1.
#[derive(Clone, Default)]
pub struct UnlitPatches {
    /// By patch. The list ends after the last fraction that is not 0, so it is usually empty.
    fractions: Vec<f32>,
}

impl FromIterator<f32> for UnlitPatches {
    fn from_iter<Fractions: IntoIterator<Item = f32>>(by_patch: Fractions) -> Self {
        let mut fractions = Vec::new();
        for (patch, fraction) in by_patch.into_iter().enumerate() {
            if fraction > 0.0 {
                fractions.resize(patch, 0.0);
                fractions.push(fraction);
            }
        }
        Self { fractions }
    }
}

impl UnlitPatches {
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
