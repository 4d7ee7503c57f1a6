//! Applies the camera's `section` to the posed objects. A mesh is cut again only when it or the plane
//! has moved.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DVec3, Mat4, Vec4};
use rayon::prelude::*;

use crate::base::diagnostic::Diagnostic;
use crate::engine::look::Name;
use crate::engine::mesh::{CapOptions, Mesh, MeshSection, Sphere};
use crate::engine::scene::{PosedMesh, SceneObject};

/// The sections of one frame, by the name of their object.
#[derive(Clone, Default)]
pub struct SectionedMeshes(BTreeMap<Name, Arc<SectionedMesh>>);

/// The section of a mesh, with the inputs that it was made from.
struct SectionedMesh {
    source: Arc<Mesh>,
    /// In the mesh's space.
    plane: Vec4,
    section: MeshSection,
}

/// The plane of a `section` setting, in the scene. `None` if its normal is zero.
pub fn plane_in_scene(setting: [f64; 6], world: Sphere) -> Option<Vec4> {
    let point = (DVec3::from_slice(&setting[..3]) - world.centre) / world.radius;
    let normal = DVec3::from_slice(&setting[3..]).try_normalize()?;
    Some(normal.extend(-normal.dot(point)).as_vec4())
}

/// The warning for a frame in which the plane has removed every object.
pub fn nothing_left_warning() -> Diagnostic {
    Diagnostic::warning("the section removes the whole scene").hint(
        "it removes the side that its normal points to; `inkloop check` gives the scene's bounds",
    )
}

impl SectionedMeshes {
    /// Replaces the mesh of each object that `plane` crosses, and removes those in front of it.
    /// `self` is the previous frame's, and the result is this one's.
    pub fn cut(&self, objects: &mut Vec<(&SceneObject, PosedMesh)>, plane: Vec4) -> Self {
        let section_of =
            |(object, posed): &(&SceneObject, PosedMesh)| self.section(object, posed, plane);
        let sections: Vec<_> = objects.par_iter().map(section_of).collect();

        let mut cache = Self::default();
        for ((object, mut posed), sectioned) in std::mem::take(objects).into_iter().zip(sections) {
            match &sectioned.section {
                MeshSection::Nothing => {}
                MeshSection::Whole => objects.push((object, posed)),
                MeshSection::Cut(mesh) => {
                    posed.mesh = mesh.clone();
                    objects.push((object, posed));
                }
            }
            cache.0.insert(object.name.clone(), sectioned);
        }
        cache
    }

    fn section(
        &self,
        object: &SceneObject,
        posed: &PosedMesh,
        in_scene: Vec4,
    ) -> Arc<SectionedMesh> {
        // A plane is transformed by the transpose of the matrix that transforms points the other way.
        let in_mesh = Mat4::from(posed.scene_from_mesh).transpose() * in_scene;
        let plane = in_mesh / in_mesh.truncate().length();
        if let Some(known) = self.0.get(&object.name)
            && known.plane == plane
            && Arc::ptr_eq(&known.source, &posed.mesh)
        {
            return known.clone();
        }

        let model = &object.model;
        let is_solid = |patch: u32| {
            let patch = model.patches.get(patch as usize);
            patch.is_none_or(|patch| patch.material.is_opaque())
        };
        let caps = CapOptions {
            patch: model.cap_patch() as u32,
            is_solid: &is_solid,
        };
        let centre_height = in_scene.dot(posed.centre().extend(1.0));
        let section = if centre_height > posed.radius() {
            MeshSection::Nothing
        } else if centre_height < -posed.radius() {
            MeshSection::Whole
        } else {
            posed.mesh.section(plane, caps)
        };
        Arc::new(SectionedMesh {
            source: posed.mesh.clone(),
            plane,
            section,
        })
    }

    pub fn triangle_count(&self) -> usize {
        let count = |sectioned: &Arc<SectionedMesh>| match &sectioned.section {
            MeshSection::Cut(mesh) => mesh.topology.corners.len(),
            _ => 0,
        };
        self.0.values().map(count).sum()
    }
}
