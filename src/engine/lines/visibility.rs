//! Which parts of a curve the eye can see, by rays against every object.

use std::cell::{Cell, LazyCell};

use glam::{Affine3A, FloatExt, Vec3};

use super::curve::{Curve, Lie};
use super::ids::IdImage;
use super::path::{Path, PathPoint};
use crate::engine::camera::{Eye, ObjectView, Projected};
use crate::engine::mesh::{Face, Mesh, OccluderCache, Site};
use crate::engine::scene::{Occluders, PosedMesh};

/// Points between rays. A thinner occluder may be missed, but a gap that small is bridged anyway.
const RAY_SPACING: f32 = 8.0;
/// The direction of a line is taken over this many points on each side.
const HEADING_REACH: f32 = 5.0;
/// Hits nearer than this, in radii, are the surface that the curve lies on or touches.
const CONTACT: f32 = 1e-3;
/// A smooth contour lies under its own mesh half of the time, so hits within this many edge
/// lengths are ignored...
const SKIP_EDGES: f32 = 2.0;
/// ...though on a coarse mesh no farther than this, in radii...
const LONGEST_SKIP: f32 = 0.35;
/// ...and only on faces that the ray grazes, by this cosine: a thin wall in front still hides.
const GRAZING_COSINE: f32 = 0.6;
/// A line that its own mesh hides gets a second ray, this many points to the side. If that is clear,
/// the line is on the outline and only a facet's worth under it.
const SIDESTEP: f32 = 1.4;
/// It does so only if all that hides it is within this many radii.
const FACET_REACH: f32 = 0.15;
/// An inner fold is tested from this many edge lengths inside the surface.
const INNER_OFFSET_EDGES: f32 = 0.2;

/// The rays from one object to one eye.
pub struct Sight<'a> {
    mesh: &'a Mesh,
    view: ObjectView,
    scene_from_mesh: Affine3A,
    others: Vec<Other<'a>>,
    object: usize,
    ids: Option<&'a IdImage>,
}

/// An object that may be in the way.
struct Other<'a> {
    mesh: &'a Mesh,
    sphere: (Vec3, f32),
    /// Into its space from that of the object whose lines are tested.
    from_own: Affine3A,
    is_see_through: bool,
}

impl Occluders {
    pub(super) fn sight(&self, object: usize, eye: &Eye, view: ObjectView) -> Sight<'_> {
        let (own, (centre, radius)) = (&self.objects[object], self.spheres[object]);
        let to_eye = eye.focus().truncate() - eye.focus().w * centre;
        let may_hide = |&(index, (other, &(other_centre, other_radius))): &(
            usize,
            (&PosedMesh, &(Vec3, f32)),
        )| {
            index != object
                && passes_within(
                    centre - other_centre,
                    to_eye,
                    eye.focus().w.recip(),
                    radius + other_radius,
                )
                && !other.mesh.topology.corners.is_empty()
        };
        let others = self
            .objects
            .iter()
            .zip(&self.spheres)
            .enumerate()
            .filter(may_hide);
        let others = others.map(|(index, (other, &sphere))| Other {
            is_see_through: self.roles[index].is_see_through,
            mesh: &other.mesh,
            from_own: other.scene_from_mesh.inverse() * own.scene_from_mesh,
            sphere,
        });
        Sight {
            mesh: &own.mesh,
            view,
            scene_from_mesh: own.scene_from_mesh,
            others: others.collect(),
            object,
            ids: None,
        }
    }
}

/// Whether a ray, up to `reach` times its direction, comes within `radius` of the origin.
pub(super) fn passes_within(origin: Vec3, direction: Vec3, reach: f32, radius: f32) -> bool {
    let nearest = (-origin.dot(direction) / direction.length_squared())
        .min(reach)
        .max(0.0);
    (origin + nearest * direction).length_squared() <= radius * radius
}

impl<'a> Sight<'a> {
    /// With an ID image, that takes the place of the rays.
    pub fn reading(self, ids: Option<&'a IdImage>) -> Self {
        Self { ids, ..self }
    }

    pub fn visible_pieces(&self, curve: &Curve, hunch: &OccluderCache) -> Vec<Path> {
        self.pieces_where(curve, |path, s| self.is_visible(path, s, curve.lie, hunch))
    }

    /// Those that only see-through objects hide (Kalnins §4.4.6).
    pub fn hidden_pieces(&self, curve: &Curve, hunch: &OccluderCache) -> Vec<Path> {
        self.pieces_where(curve, |path, s| {
            !self.is_visible(path, s, curve.lie, hunch)
                && self.clears(path.at(s).position, |other| !other.is_see_through)
        })
    }

    fn pieces_where(&self, curve: &Curve, holds: impl Fn(&Path, f32) -> bool) -> Vec<Path> {
        self.parts_in_view(curve)
            .into_iter()
            .flat_map(|path| path.parts_where(RAY_SPACING, &holds))
            .collect()
    }

    /// Projects a curve, and cuts it where it leaves the view.
    pub fn parts_in_view(&self, curve: &Curve) -> Vec<Path> {
        if !curve
            .points
            .iter()
            .all(|&(position, _)| self.view.holds(position))
        {
            return self.clipped(curve);
        }
        let point = |(i, &(position, site)): (usize, &(Vec3, Site))| {
            self.point(position, site, curve.strength(i))
        };
        Path::new(curve.points.iter().enumerate().map(point), curve.closed)
            .into_iter()
            .collect()
    }

    fn point(&self, position: Vec3, site: Site, strength: f32) -> PathPoint {
        let Projected {
            screen, point_size, ..
        } = self.view.project(position);
        PathPoint {
            screen,
            point_size,
            position,
            site: Some(site),
            strength,
        }
    }

    fn clipped(&self, curve: &Curve) -> Vec<Path> {
        let finer = self
            .view
            .bends_lines()
            .then(|| curve.in_straight_pieces(&self.view));
        let curve = finer.as_ref().unwrap_or(curve);
        let (mut parts, mut points, mut is_whole) = (Vec::new(), Vec::new(), true);
        for (i, pair) in curve.points.windows(2).enumerate() {
            let [(a, site), (b, next_site)] = [pair[0], pair[1]];
            let point = |share: f32, site: Site| {
                self.point(
                    a.lerp(b, share),
                    site,
                    curve.strength(i).lerp(curve.strength(i + 1), share),
                )
            };
            let shares = self.view.part_in_view(a, b);
            is_whole &= shares == Some([0.0, 1.0]);
            if let Some([from, to]) = shares {
                if points.is_empty() {
                    points.push(point(from, site));
                }
                points.push(point(to, next_site));
            }
            if shares.is_none_or(|[_, to]| to < 1.0) {
                parts.extend(Path::new(points.drain(..), false));
            }
        }
        parts.extend(Path::new(points, curve.closed && is_whole));
        parts
    }

    fn is_visible(&self, path: &Path, s: f32, lie: Lie, hunch: &OccluderCache) -> bool {
        let point = path.at(s);
        // The image cannot tell an inner fold from the surface just in front of it.
        match self.ids.filter(|_| lie != Lie::InnerFold) {
            Some(ids) => ids.shows(self.object, point.site, self.view.project(point.position)),
            None => {
                self.clears_own_mesh(path, s, &point, lie, hunch)
                    && self.clears(point.position, |_| true)
            }
        }
    }

    fn clears_own_mesh(
        &self,
        path: &Path,
        s: f32,
        point: &PathPoint,
        lie: Lie,
        hunch: &OccluderCache,
    ) -> bool {
        let topology = &self.mesh.topology;
        let (direction, reach) = self.view.ray(point.position);
        let is_clear = |offset: Vec3| {
            !self
                .mesh
                .ray_hits(point.position + offset, direction, reach, |_, t| {
                    t > CONTACT
                })
        };
        let is_clear_beside = |side: f32| {
            is_clear(self.view.shift(
                point.position,
                side * SIDESTEP * path.heading(s, HEADING_REACH).perp(),
            ))
        };
        let is_grazed = |face: Face| topology.normal(face).dot(direction).abs() < GRAZING_COSINE;
        let own_face = point.site.and_then(Site::face);
        let edge_length =
            LazyCell::new(|| own_face.map_or(0.0, |face| topology.mean_edge_length(face)));
        if lie == Lie::InnerFold {
            let normal = own_face.map_or(Vec3::ZERO, |face| topology.normal(face));
            return is_clear(-INNER_OFFSET_EDGES * edge_length.min(LONGEST_SKIP) * normal);
        }
        let is_doubtful = Cell::new(false);
        let hides = |face: Face, t: f32| {
            let skip = || (SKIP_EDGES * *edge_length).min(LONGEST_SKIP);
            let (ignored, may_be_facet) = match lie {
                _ if t <= CONTACT => return false,
                // A line that passes behind a distant part gets no second ray, or it would overshoot.
                Lie::Fold => (t < skip() && is_grazed(face), t < skip().max(FACET_REACH)),
                _ => (false, is_grazed(face)),
            };
            is_doubtful.set(is_doubtful.get() || !ignored);
            !ignored && !may_be_facet
        };
        !self
            .mesh
            .rays
            .hits(topology, [point.position, direction], reach, hunch, &hides)
            && (!is_doubtful.get()
                || is_clear_beside(self.view.handedness)
                || (lie == Lie::Flat && is_clear_beside(-self.view.handedness)))
    }

    fn clears(&self, position: Vec3, counts: impl Fn(&&Other) -> bool) -> bool {
        if self.others.is_empty() {
            return true;
        }
        let (direction, reach) = self.view.ray(position);
        let carried = |map: &Affine3A| {
            (
                map.transform_point3(position),
                map.transform_vector3(direction),
            )
        };
        let in_scene = carried(&self.scene_from_mesh);
        !self.others.iter().filter(counts).any(
            |Other {
                 mesh,
                 sphere: (centre, radius),
                 from_own,
                 ..
             }| {
                passes_within(in_scene.0 - centre, in_scene.1, reach, *radius) && {
                    let (origin, direction) = carried(from_own);
                    mesh.ray_hits(origin, direction, reach, |_, t| t > CONTACT)
                }
            },
        )
    }
}
