//! The top-level bounding volume hierarchy (BVH), over the objects of one frame.

use std::sync::Arc;
use std::time::Duration;

use glam::{Vec3, Vec3A, Vec4};
use obvhs::BvhBuildParams;
use obvhs::aabb::Aabb;
use obvhs::bvh2::{Bvh2, builder::build_bvh2};

use super::PosedMesh;

/// Boxes are padded by this fraction of their coordinates, to cover rounding.
const RELATIVE_MARGIN: f32 = 1e-6;

/// A BVH over the boxes, in scene space, of the objects that have faces.
pub struct ObjectBvh {
    tree: Bvh2,
    /// For each of the tree's primitives, its box and the index of its object.
    primitives: Vec<(Aabb, usize)>,
}

impl ObjectBvh {
    /// Builds a BVH, or returns `previous` if that has the same boxes.
    pub fn new(objects: &[PosedMesh], previous: Option<&Arc<Self>>) -> Arc<Self> {
        let mut primitives = Vec::with_capacity(objects.len());
        for (index, posed) in objects.iter().enumerate() {
            if let Some(bounds) = scene_box(posed) {
                primitives.push((bounds, index));
            }
        }
        if let Some(previous) = previous
            && previous.primitives == primitives
        {
            return previous.clone();
        }
        let boxes: Vec<Aabb> = primitives.iter().map(|&(bounds, _)| bounds).collect();
        let tree = build_bvh2(
            &boxes,
            BvhBuildParams::fastest_build(),
            &mut Duration::default(),
        );
        Arc::new(Self { tree, primitives })
    }

    /// Whether `accept` holds for any object whose box reaches to the positive side of all the
    /// `planes`. To visit all such objects, return `false` for each.
    pub fn any_near_region(&self, planes: &[Vec4], accept: &mut impl FnMut(usize) -> bool) -> bool {
        let may_overlap = |bounds: &Aabb| may_overlap(bounds, planes);
        !self.primitives.is_empty() && self.any_under(0, &may_overlap, accept)
    }

    /// Like [`Self::any_near_region`], for a ray.
    pub fn any_near_ray(
        &self,
        origin: Vec3,
        direction: Vec3,
        accept: &mut impl FnMut(usize) -> bool,
    ) -> bool {
        // Only the ray is on the positive side of all these planes.
        let along = direction.normalize_or(Vec3::Z);
        let (right, up) = along.any_orthonormal_pair();
        let normals = [right, -right, up, -up, along];
        let planes = normals.map(|normal| normal.extend(-normal.dot(origin)));
        self.any_near_region(&planes, accept)
    }

    /// Like [`Self::any_near_region`], for the box between two opposite corners.
    pub fn any_near_box(&self, [a, b]: [Vec3; 2], accept: &mut impl FnMut(usize) -> bool) -> bool {
        let around = Aabb::new(a.min(b).into(), a.max(b).into());
        let may_overlap = |bounds: &Aabb| bounds.intersect_aabb(&around);
        !self.primitives.is_empty() && self.any_under(0, &may_overlap, accept)
    }

    fn any_under(
        &self,
        index: usize,
        may_overlap: &impl Fn(&Aabb) -> bool,
        accept: &mut impl FnMut(usize) -> bool,
    ) -> bool {
        let node = &self.tree.nodes[index];
        if !may_overlap(node.aabb()) {
            return false;
        }
        let first = node.first_index as usize;
        if !node.is_leaf() {
            return self.any_under(first, may_overlap, accept)
                || self.any_under(first + 1, may_overlap, accept);
        }
        let members = &self.tree.primitive_indices[first..][..node.prim_count as usize];
        members.iter().any(|&primitive| {
            let (bounds, object) = &self.primitives[primitive as usize];
            (members.len() == 1 || may_overlap(bounds)) && accept(*object)
        })
    }
}

/// Whether no single one of the `planes` has the whole box on its negative side.
fn may_overlap(bounds: &Aabb, planes: &[Vec4]) -> bool {
    planes.iter().all(|&plane| {
        let normal = Vec3A::from_vec4(plane);
        let farthest = Vec3A::select(normal.cmpgt(Vec3A::ZERO), bounds.max, bounds.min);
        normal.dot(farthest) + plane.w >= 0.0
    })
}

/// The box around an object's faces. `None` if it has none, or if the box is not finite.
fn scene_box(posed: &PosedMesh) -> Option<Aabb> {
    let [low, high] = posed.mesh.bvh.bounds()?.map(Vec3A::from);
    let centre = posed.scene_from_mesh.transform_point3a(low.midpoint(high));
    let half_size = posed.scene_from_mesh.matrix3.abs() * (high - low) / 2.0;
    let reach = half_size + RELATIVE_MARGIN * (centre.abs() + half_size);
    reach
        .is_finite()
        .then(|| Aabb::new(centre - reach, centre + reach))
}
