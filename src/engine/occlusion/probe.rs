//! Finds the nearest surface at a position in the picture.

use glam::{Vec2, Vec3A, Vec4};

use super::{BinnedItem, FacesInView, Occlusion, ViewTriangle};
use crate::engine::camera::{Eye, MARGIN_POINTS};
use crate::engine::mesh::Face;
use crate::engine::scene::Occluders;

/// The opaque surface that an eye sees at some position.
#[derive(Clone, Copy)]
pub struct SeenSurface {
    /// The index of its object among the occluders.
    pub object: usize,
    pub depth: f32,
}

/// Answers what one eye sees where.
#[derive(Clone, Copy)]
pub struct SurfaceProbe<'a> {
    pub eye: &'a Eye,
    pub occluders: &'a Occluders,
    /// What is known of the view. It makes the search quicker.
    pub occlusion: Option<&'a Occlusion>,
}

impl SurfaceProbe<'_> {
    /// `None` if there is only the page at `screen`.
    pub fn nearest_at(&self, screen: Vec2) -> Option<SeenSurface> {
        let mut nearest: Option<SeenSurface> = None;
        let mut include = |object: usize, depth: Option<f32>| {
            if let Some(depth) = depth
                && nearest.is_none_or(|known| depth < known.depth)
            {
                nearest = Some(SeenSurface { object, depth });
            }
            false
        };
        let faces = self.occlusion.and_then(|it| it.faces.as_ref());
        match faces.filter(|faces| faces.has_bins()) {
            Some(faces) => self.visit_bins(faces, screen, &mut include),
            None => {
                let [origin, step] = self.eye.ray_through(screen);
                let mut visit = |object| include(object, self.depth_of_object(object, screen));
                self.occluders.bvh.any_near_ray(origin, step, &mut visit);
            }
        }
        nearest
    }

    /// Calls `include` with the object and the depth of each thing in the bins that may be at `screen`.
    fn visit_bins(
        &self,
        faces: &FacesInView,
        screen: Vec2,
        include: &mut impl FnMut(usize, Option<f32>) -> bool,
    ) {
        let on_grid = screen + MARGIN_POINTS;
        let at_depth_0: Vec3A = faces.space.unproject(on_grid, 0.0);
        let at_depth_1 = faces.space.unproject(on_grid, 1.0);
        let is_over = |triangle: &ViewTriangle| {
            triangle
                .distances(at_depth_1)
                .with_w(0.0)
                .cmpge(Vec4::ZERO)
                .all()
        };
        faces.any_at(on_grid, f32::MAX, |item| match item {
            BinnedItem::Object(object) => include(object, self.depth_of_object(object, screen)),
            BinnedItem::Triangle { triangle, .. } if !is_over(triangle) => false,
            BinnedItem::Triangle {
                object, triangle, ..
            } => {
                // The distance behind the face is linear along the ray.
                let start = triangle.distances(at_depth_0).w;
                let depth = start / (start - triangle.distances(at_depth_1).w);
                include(object, (depth >= self.eye.near_depth()).then_some(depth))
            }
        });
    }

    /// The depth at which the ray through `screen` meets one object.
    fn depth_of_object(&self, object: usize, screen: Vec2) -> Option<f32> {
        let posed = &self.occluders.objects[object];
        let [origin, step] = self.eye.ray_through(screen);
        let mesh_from_scene = posed.scene_from_mesh.inverse();
        let direction = mesh_from_scene.transform_vector3(step);
        let hides = |face: Face, _: f32| posed.hides(face, -direction);
        let (_, t) = posed.mesh.closest_hit_where(
            mesh_from_scene.transform_point3(origin),
            direction,
            hides,
        )?;
        Some(self.eye.near_depth() + t)
    }
}
