//! Gives each object its deformed mesh.
//!
//! A mesh is deformed only when its deformation has changed since the previous frame, and adjacent
//! copies with the same deformation share one mesh.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Vec4};
use rayon::prelude::*;

use super::Request;
use crate::base::diagnostic::Diagnostic;
use crate::engine::camera::Eye;
use crate::engine::look::Name;
use crate::engine::mesh::Mesh;
use crate::engine::scene::{
    DeformState, DeformableMesh, MeshMaterials, PosedMesh, PosedScene, Scene, SceneObject,
};

/// A deform backend searches one mesh for the contours of this many viewpoints. Those of further
/// copies are left to the CPU.
const MAX_BACKEND_VIEWPOINTS: usize = 8;

/// The deformed meshes of one frame.
#[derive(Clone, Default)]
pub struct DeformedMeshCache {
    /// A mesh that copies share is listed under the first of them.
    by_object: BTreeMap<Name, Arc<CachedMesh>>,
    /// How many triangles this frame deformed, in meshes that a deform backend could take.
    pub offloadable_triangles: usize,
}

impl DeformedMeshCache {
    /// Each object whose shape could not be built, with the reason.
    pub fn errors(&self) -> impl Iterator<Item = (&Name, &Diagnostic)> {
        let entries = self.by_object.iter();
        entries.filter_map(|(name, cached)| Some((name, cached.error.as_ref()?)))
    }

    pub fn triangle_count(&self) -> usize {
        self.by_object.values().map(|it| it.triangle_count()).sum()
    }
}

/// A deformed mesh, with the inputs that it was made from.
struct CachedMesh {
    body: Arc<DeformableMesh>,
    deformation: DeformState,
    mesh: Arc<Mesh>,
    /// Why a shape from code could not be built. `mesh` is then the last one that could.
    error: Option<Diagnostic>,
}

/// An object with its deformation and its transform in this frame.
struct ObjectPlacement<'scene, 'pose> {
    object: &'scene SceneObject,
    deformation: &'pose DeformState,
    scene_from_mesh: Affine3A,
}

impl ObjectPlacement<'_, '_> {
    fn body(&self) -> &Arc<DeformableMesh> {
        &self.object.part().mesh
    }

    fn has_shape(&self, body: &Arc<DeformableMesh>, deformation: &DeformState) -> bool {
        Arc::ptr_eq(self.body(), body) && self.deformation == deformation
    }
}

impl CachedMesh {
    /// Deforms the mesh that all of `copies` share. `last` is what they had in the previous frame.
    fn new(
        copies: &[ObjectPlacement],
        last: Option<&Self>,
        request: &Request,
        eyes: &[Eye],
    ) -> Self {
        let body = copies[0].body().clone();
        let deformation = copies[0].deformation.clone();
        let mut backend = None;
        let mut viewpoints: Vec<Vec4> = Vec::new();
        if request.deform_backend.is_some() && body.suits_backend() {
            backend = request.deform_backend.as_deref();
            let all_viewpoints = copies.iter().flat_map(|copy| {
                eyes.iter()
                    .map(|eye| eye.object_view(copy.scene_from_mesh).eye)
            });
            viewpoints.extend(all_viewpoints.take(MAX_BACKEND_VIEWPOINTS));
        }
        let (mesh, error) = match body.deformed(backend, &deformation, &viewpoints) {
            Ok(mesh) => (mesh, None),
            Err(error) => {
                let last = last.filter(|last| Arc::ptr_eq(&last.body, &body));
                (
                    last.map_or(body.rest(), |last| &last.mesh).clone(),
                    Some(error),
                )
            }
        };
        Self {
            mesh,
            error,
            body,
            deformation,
        }
    }

    fn triangle_count(&self) -> usize {
        self.mesh.topology.corners.len()
    }
}

/// Returns each object with its posed mesh, and the cache for the next frame. Objects that are
/// hidden or scaled to nothing are left out.
pub fn deform_objects<'a>(
    scene: &'a Scene,
    posed_scene: &PosedScene,
    request: &Request,
    eyes: &[Eye],
    previous: &DeformedMeshCache,
) -> (Vec<(&'a SceneObject, PosedMesh)>, DeformedMeshCache) {
    let mut placements = Vec::new();
    for object in scene.objects.iter() {
        let (model, part) = object.indices;
        let pose = &posed_scene.poses[model][part];
        if pose.is_shown
            && let Some(scene_from_mesh) = request.bounds.to_scene_transform(pose.world_from_mesh)
        {
            placements.push(ObjectPlacement {
                object,
                deformation: &pose.deform_state,
                scene_from_mesh,
            });
        }
    }
    let groups: Vec<&[ObjectPlacement]> = placements
        .chunk_by(|first, next| next.has_shape(first.body(), first.deformation))
        .collect();

    // Returns the mesh, and whether it had to be deformed.
    let reuse_or_deform = |copies: &&[ObjectPlacement]| {
        let first = &copies[0];
        match previous.by_object.get(&first.object.name) {
            Some(old) if first.has_shape(&old.body, &old.deformation) => (old.clone(), false),
            last => (
                CachedMesh::new(copies, last.map(Arc::as_ref), request, eyes).into(),
                true,
            ),
        }
    };
    let meshes: Vec<(Arc<CachedMesh>, bool)> = groups.par_iter().map(reuse_or_deform).collect();

    let mut objects = Vec::with_capacity(placements.len());
    let mut cache = DeformedMeshCache::default();
    for (copies, (cached, is_new)) in groups.into_iter().zip(meshes) {
        for copy in copies {
            let posed = PosedMesh {
                mesh: cached.mesh.clone(),
                scene_from_mesh: copy.scene_from_mesh,
                // The materials are read with the rest of the style.
                materials: MeshMaterials::default(),
            };
            objects.push((copy.object, posed));
        }
        if cached.mesh.is_deformed() || cached.deformation.shape.is_some() {
            if is_new && cached.body.suits_backend() {
                cache.offloadable_triangles += cached.triangle_count();
            }
            let name = copies[0].object.name.clone();
            cache.by_object.insert(name, cached);
        }
    }
    (objects, cache)
}
