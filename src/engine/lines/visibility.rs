//! Line visibility (hidden-line removal) by ray casting from points on a curve to the eye.

use std::cell::{Cell, LazyCell};

use glam::{Affine3A, FloatExt, Vec3};

use super::curve::{FoldKind, MeshCurve};
use super::id_image::IdImage;
use super::path::{Path, PathPoint};
use crate::engine::camera::{Eye, ObjectView};
use crate::engine::mesh::{Face, Mesh, MeshPrimitive, OccluderCache};
use crate::engine::scene::{OccluderSphere, Occluders, PosedMesh};

/// The distance between rays, in points. A thinner occluder may be missed, but a gap that small is
/// bridged anyway.
const RAY_SPACING: f32 = 8.0;
/// The distance to each side over which a line's direction is measured, in points.
const HEADING_RADIUS: f32 = 5.0;
/// Hits nearer than this, in mesh radii, are the surface that the curve lies on or touches.
const RAY_EPSILON: f32 = 1e-3;
/// A smooth contour lies under its own mesh half of the time, so its rays ignore grazing hits
/// within this many edge lengths.
const SKIP_EDGE_LENGTHS: f32 = 2.0;
/// The limit of that distance on a coarse mesh, in mesh radii.
const MAX_SKIP: f32 = 0.35;
/// A ray grazes a face if its cosine to the normal is under this. Only such hits are ignored, so
/// that a thin wall in front of a contour still hides it.
const GRAZING_COSINE: f32 = 0.6;
/// A line that its own mesh hides gets a second ray, this many points to the side. If that ray is
/// clear, the line is on the outline and only a facet's depth under it.
const SIDE_RAY_OFFSET: f32 = 1.4;
/// A contour gets the second ray only if all that hides it is within this many mesh radii.
const MAX_FACET_DISTANCE: f32 = 0.15;
/// An inner fold is tested from this many edge lengths inside the surface.
const INNER_FOLD_OFFSET: f32 = 0.2;

/// Tests which parts of one object's curves one eye can see.
pub struct VisibilityTester<'a> {
    object: usize,
    posed: &'a PosedMesh,
    mesh: &'a Mesh,
    view: ObjectView,
    scene_from_mesh: Affine3A,
    /// The other objects that culling by bounding spheres leaves.
    others: Vec<PotentialOccluder<'a>>,
    id_image: Option<&'a IdImage>,
}

/// Another object that may lie between the tested object and the eye.
struct PotentialOccluder<'a> {
    posed: &'a PosedMesh,
    sphere: OccluderSphere,
    occluder_from_tested: Affine3A,
    is_see_through: bool,
}

impl<'a> VisibilityTester<'a> {
    /// A tester for the occluder with the index `object`. `view` is how `eye` sees that object.
    pub fn new(occluders: &'a Occluders, object: usize, eye: &Eye, view: ObjectView) -> Self {
        let own = &occluders.objects[object];
        let own_sphere = occluders.spheres[object];
        // The focus is homogeneous: for a parallel projection w is 0, and the ray has no end.
        let focus = eye.centre_of_projection();
        let to_eye = focus.truncate() - focus.w * own_sphere.centre;
        let max_t = focus.w.recip();

        let mut others = Vec::new();
        for (index, (other, &sphere)) in
            occluders.objects.iter().zip(&occluders.spheres).enumerate()
        {
            // Sweeping one sphere against another is casting a ray against the sum of their radii.
            let grown = OccluderSphere {
                centre: sphere.centre,
                radius: own_sphere.radius + sphere.radius,
            };
            let may_hide = index != object
                && grown.meets_ray(own_sphere.centre, to_eye, max_t)
                && !other.mesh.topology.corners.is_empty()
                && !other.materials.hides_nothing();
            if may_hide {
                others.push(PotentialOccluder {
                    posed: other,
                    sphere,
                    occluder_from_tested: other.scene_from_mesh.inverse() * own.scene_from_mesh,
                    is_see_through: occluders.roles[index].is_see_through,
                });
            }
        }
        Self {
            object,
            posed: own,
            mesh: &own.mesh,
            view,
            scene_from_mesh: own.scene_from_mesh,
            others,
            id_image: None,
        }
    }

    /// Makes the tester read an ID image, if there is one, in place of casting rays.
    pub fn with_id_image(self, id_image: Option<&'a IdImage>) -> Self {
        Self { id_image, ..self }
    }

    pub fn visible_pieces(&self, curve: &MeshCurve, cache: &OccluderCache) -> Vec<Path> {
        self.pieces_where(curve, |path, s| self.is_visible(path, s, curve.fold, cache))
    }

    /// The pieces of a curve that only see-through objects hide (Kalnins §4.4.6).
    pub fn hidden_pieces(&self, curve: &MeshCurve, cache: &OccluderCache) -> Vec<Path> {
        self.pieces_where(curve, |path, s| {
            !self.is_visible(path, s, curve.fold, cache)
                && self.clears_others(path.at(s).position, |other| !other.is_see_through)
        })
    }

    fn pieces_where(&self, curve: &MeshCurve, predicate: impl Fn(&Path, f32) -> bool) -> Vec<Path> {
        self.project_and_clip(curve)
            .into_iter()
            .flat_map(|path| path.parts_where(RAY_SPACING, &predicate))
            .collect()
    }

    /// Projects a curve to the screen, and cuts it where it leaves the view.
    pub fn project_and_clip(&self, curve: &MeshCurve) -> Vec<Path> {
        let is_all_in_view = curve
            .points
            .iter()
            .all(|&(position, _)| self.view.is_in_frustum(position));
        if is_all_in_view {
            let points = curve
                .points
                .iter()
                .enumerate()
                .map(|(i, &(position, site))| self.project(position, site, curve.strength(i)));
            Vec::from_iter(Path::new(points, curve.closed))
        } else if self.view.bends_lines() {
            self.clip(&curve.subdivided_for(&self.view))
        } else {
            self.clip(curve)
        }
    }

    fn project(&self, position: Vec3, site: MeshPrimitive, strength: f32) -> PathPoint {
        let projected = self.view.project(position);
        PathPoint {
            screen: projected.screen,
            point_size: projected.point_size,
            position,
            site: Some(site),
            strength,
        }
    }

    /// Clips a curve to the view one segment at a time, and projects what is left.
    fn clip(&self, curve: &MeshCurve) -> Vec<Path> {
        let mut paths = Vec::new();
        let mut points = Vec::new();
        let mut is_whole = true;
        for (i, pair) in curve.points.windows(2).enumerate() {
            let (start, start_site) = pair[0];
            let (end, end_site) = pair[1];
            let point_at = |fraction: f32, site: MeshPrimitive| {
                let strength = curve.strength(i).lerp(curve.strength(i + 1), fraction);
                self.project(start.lerp(end, fraction), site, strength)
            };
            let in_view = self.view.clip_segment(start, end);
            is_whole &= in_view == Some([0.0, 1.0]);
            if let Some([from, to]) = in_view {
                if points.is_empty() {
                    points.push(point_at(from, start_site));
                }
                points.push(point_at(to, end_site));
            }
            let ends_outside = in_view.is_none_or(|[_, to]| to < 1.0);
            if ends_outside {
                paths.extend(Path::new(points.drain(..), false));
            }
        }
        paths.extend(Path::new(points, curve.closed && is_whole));
        paths
    }

    fn is_visible(&self, path: &Path, s: f32, fold: FoldKind, cache: &OccluderCache) -> bool {
        let point = path.at(s);
        match self.id_image {
            // The image cannot tell an inner fold from the surface just in front of it.
            Some(image) if fold != FoldKind::Inner => {
                image.is_visible(self.object, point.site, self.view.project(point.position))
            }
            _ => {
                self.clears_own_mesh(path, s, &point, fold, cache)
                    && self.clears_others(point.position, |_| true)
            }
        }
    }

    /// Whether the object's own mesh leaves `point`, which is at `s` on `path`, in sight.
    fn clears_own_mesh(
        &self,
        path: &Path,
        s: f32,
        point: &PathPoint,
        fold: FoldKind,
        cache: &OccluderCache,
    ) -> bool {
        let topology = &self.mesh.topology;
        let (direction, max_t) = self.view.ray_to_near_plane(point.position);
        let is_clear_from = |offset: Vec3| {
            let origin = point.position + offset;
            !self.mesh.any_hit(origin, direction, max_t, |face, t| {
                t > RAY_EPSILON && self.posed.hides(face, direction)
            })
        };
        let own_face = point.site.and_then(MeshPrimitive::face);
        let edge_length =
            LazyCell::new(|| own_face.map_or(0.0, |face| topology.mean_edge_length(face)));

        if fold == FoldKind::Inner {
            let normal = own_face.map_or(Vec3::ZERO, |face| topology.normal(face));
            return is_clear_from(-INNER_FOLD_OFFSET * edge_length.min(MAX_SKIP) * normal);
        }

        // Each hit is ignored, or hides the point for certain, or leaves it to a side ray.
        let needs_side_ray = Cell::new(false);
        let is_grazed = |face: Face| topology.normal(face).dot(direction).abs() < GRAZING_COSINE;
        let hides_for_certain = |face: Face, t: f32| {
            if t <= RAY_EPSILON || !self.posed.hides(face, direction) {
                return false;
            }
            let may_be_facet = if fold == FoldKind::Outer {
                let skip = (SKIP_EDGE_LENGTHS * *edge_length).min(MAX_SKIP);
                if t < skip && is_grazed(face) {
                    return false;
                }
                // A line that passes behind a distant part gets no side ray, or it would overshoot.
                t < skip.max(MAX_FACET_DISTANCE)
            } else {
                is_grazed(face)
            };
            needs_side_ray.set(true);
            !may_be_facet
        };
        let ray = [point.position, direction];
        if self
            .mesh
            .bvh
            .any_hit(topology, ray, max_t, cache, &hides_for_certain)
        {
            return false;
        }
        if !needs_side_ray.get() {
            return true;
        }

        let is_clear_beside = |side: f32| {
            let screen_offset = side * SIDE_RAY_OFFSET * path.heading(s, HEADING_RADIUS).perp();
            is_clear_from(self.view.shift(point.position, screen_offset))
        };
        // A contour has its surface on a known side. Any other line may have it on either.
        let outward = self.view.handedness;
        is_clear_beside(outward) || (fold == FoldKind::Flat && is_clear_beside(-outward))
    }

    /// Whether the ray from `position` to the eye misses every other object that `include` accepts.
    fn clears_others(&self, position: Vec3, include: impl Fn(&PotentialOccluder) -> bool) -> bool {
        if self.others.is_empty() {
            return true;
        }
        let (direction, max_t) = self.view.ray_to_near_plane(position);
        let scene_origin = self.scene_from_mesh.transform_point3(position);
        let scene_direction = self.scene_from_mesh.transform_vector3(direction);
        for other in &self.others {
            if !include(other) || !other.sphere.meets_ray(scene_origin, scene_direction, max_t) {
                continue;
            }
            let local_origin = other.occluder_from_tested.transform_point3(position);
            let local_direction = other.occluder_from_tested.transform_vector3(direction);
            let hides = |face, t| t > RAY_EPSILON && other.posed.hides(face, local_direction);
            if other
                .posed
                .mesh
                .any_hit(local_origin, local_direction, max_t, hides)
            {
                return false;
            }
        }
        true
    }
}
