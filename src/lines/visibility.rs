//! Which parts of a curve the eye can see, by rays against every object.

use std::cell::Cell;
use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::extract::{Curve, Lie};
use super::path::{Path, PathPoint};
use crate::mesh::{Face, Mesh};
use crate::screen::{Eye, ObjectView};

/// Points between rays. A thinner occluder may be missed, but a gap that small is bridged anyway.
const RAY_SPACING: f32 = 8.0;
/// The direction of a line is taken over this many points on each side.
const HEADING_REACH: f32 = 5.0;
/// Halvings that place a change of visibility: to a quarter of a point.
const BISECTIONS: usize = 4;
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
/// Holds a mesh, with room for rounding.
const BOUNDING_RADIUS: f32 = 1.001;

/// A mesh at its place in the world.
#[derive(Clone)]
pub struct Posed {
    pub mesh: Arc<Mesh>,
    pub world_from_mesh: Affine3A,
}

impl Posed {
    pub fn centre(&self) -> Vec3 {
        self.world_from_mesh.translation.into()
    }

    /// The radius of a sphere around `centre` that holds the object.
    pub fn radius(&self) -> f32 {
        let axes = self.world_from_mesh.matrix3;
        axes.x_axis.length().max(axes.y_axis.length()).max(axes.z_axis.length())
    }
}

/// Everything that can hide a line.
pub struct Occluders {
    pub objects: Vec<Posed>,
}

/// The rays from one object to one eye.
pub struct Sight<'a> {
    mesh: &'a Mesh,
    view: ObjectView,
    /// The objects that may be in the way, each with the way into its space from this one's.
    others: Vec<(&'a Mesh, Affine3A)>,
}

impl Occluders {
    pub(super) fn sight(&self, object: usize, eye: &Eye, view: ObjectView) -> Sight<'_> {
        let own = &self.objects[object];
        let may_hide = |other: &Posed| {
            let reach = BOUNDING_RADIUS * (own.radius() + other.radius());
            passes_within(own.centre() - other.centre(), eye.position() - own.centre(), 1.0, reach)
        };
        let others =
            self.objects.iter().enumerate().filter(|&(index, other)| index != object && may_hide(other));
        let others =
            others.map(|(_, other)| (&*other.mesh, other.world_from_mesh.inverse() * own.world_from_mesh));
        Sight { mesh: &own.mesh, view, others: others.collect() }
    }
}

/// Whether a ray, up to `reach` times its direction, comes within `radius` of the origin.
fn passes_within(origin: Vec3, direction: Vec3, reach: f32, radius: f32) -> bool {
    let nearest = (-origin.dot(direction) / direction.length_squared()).min(reach).max(0.0);
    (origin + nearest * direction).length_squared() <= radius * radius
}

impl Sight<'_> {
    pub fn visible_pieces(&self, curve: &Curve) -> Vec<Path> {
        self.parts_in_view(curve).into_iter().flat_map(|path| self.visible_parts(path, curve.lie)).collect()
    }

    /// Projects a curve, and cuts it where it leaves the view.
    fn parts_in_view(&self, curve: &Curve) -> Vec<Path> {
        let point = |position: Vec3, face: Face| {
            let seen = self.view.project(position);
            PathPoint { screen: seen.screen, depth: seen.depth, position, face: Some(face) }
        };
        let (mut parts, mut points, mut is_whole) = (Vec::new(), Vec::new(), true);
        for pair in curve.points.windows(2) {
            let [(a, face), (b, next_face)] = [pair[0], pair[1]];
            let shares = self.view.part_in_view(a, b);
            is_whole &= shares == Some([0.0, 1.0]);
            if let Some([from, to]) = shares {
                if points.is_empty() {
                    points.push(point(a.lerp(b, from), face));
                }
                points.push(point(a.lerp(b, to), next_face));
            }
            if shares.is_none_or(|[_, to]| to < 1.0) {
                parts.extend(Path::new(points.drain(..), false));
            }
        }
        parts.extend(Path::new(points, curve.closed && is_whole));
        parts
    }

    fn visible_parts(&self, path: Path, lie: Lie) -> Vec<Path> {
        let is_visible = |s: f32| self.is_visible(&path, s, lie);
        if path.length() < RAY_SPACING / 2.0 {
            return if is_visible(path.length() / 2.0) { vec![path] } else { Vec::new() };
        }
        let steps = (path.length() / RAY_SPACING).ceil();
        // The very ends of a line touch other faces, and say little about it.
        let inset = 0.5;
        let station =
            |step: usize| (path.length() * step as f32 / steps).min(path.length() - inset).max(inset);
        let mut was_visible = is_visible(station(0));
        let mut bounds: Vec<f32> = was_visible.then_some(0.0).into_iter().collect();
        for step in 1..=steps as usize {
            if is_visible(station(step)) != was_visible {
                bounds.push(bisect(station(step - 1), station(step), |s| is_visible(s) == was_visible));
                was_visible = !was_visible;
            }
        }
        bounds.extend(was_visible.then_some(path.length()));
        if bounds == [0.0, path.length()] {
            return vec![path];
        }
        if path.closed && was_visible && bounds[0] == 0.0 {
            bounds.pop();
            bounds.push(path.length() + bounds[1]);
            bounds.drain(..2);
        }
        bounds.chunks_exact(2).filter_map(|range| path.part(range[0], range[1])).collect()
    }

    fn is_visible(&self, path: &Path, s: f32, lie: Lie) -> bool {
        let point = path.at(s);
        self.clears_own_mesh(path, s, &point, lie) && self.clears_others(point.position)
    }

    fn clears_own_mesh(&self, path: &Path, s: f32, point: &PathPoint, lie: Lie) -> bool {
        let topology = &self.mesh.topology;
        let Some(face) = point.face else { return true };
        let (direction, reach) = (self.view.eye - point.position).normalize_and_length();
        let is_clear =
            |offset: Vec3| !self.mesh.ray_hits(point.position + offset, direction, reach, |_, t| t > CONTACT);
        let is_clear_beside = |side: f32| {
            is_clear(self.view.shift(point.position, side * SIDESTEP * path.heading(s, HEADING_REACH).perp()))
        };
        let is_grazed = |face: Face| topology.normal(face).dot(direction).abs() < GRAZING_COSINE;
        let edge_length = topology.mean_edge_length(face);
        let skip = (SKIP_EDGES * edge_length).min(LONGEST_SKIP);
        let is_doubtful = Cell::new(false);
        let hides = |face: Face, t: f32| {
            let (ignored, may_be_facet) = match lie {
                // A line that passes behind a distant part gets no second ray, or it would overshoot.
                Lie::Fold => (t < skip && is_grazed(face), t < skip.max(FACET_REACH)),
                _ => (false, is_grazed(face)),
            };
            let counts = t > CONTACT && !ignored;
            is_doubtful.set(is_doubtful.get() || counts);
            counts && !may_be_facet
        };
        match lie {
            Lie::InnerFold => {
                is_clear(-INNER_OFFSET_EDGES * edge_length.min(LONGEST_SKIP) * topology.normal(face))
            }
            _ if self.mesh.ray_hits(point.position, direction, reach, hides) => false,
            _ => !is_doubtful.get() || is_clear_beside(1.0) || (lie == Lie::OnEdges && is_clear_beside(-1.0)),
        }
    }

    fn clears_others(&self, position: Vec3) -> bool {
        let (direction, reach) = (self.view.eye - position).normalize_and_length();
        !self.others.iter().any(|&(mesh, other_from_own)| {
            let (origin, direction) =
                (other_from_own.transform_point3(position), other_from_own.transform_vector3(direction));
            passes_within(origin, direction, reach, BOUNDING_RADIUS)
                && mesh.ray_hits(origin, direction, reach, |_, t| t > CONTACT)
        })
    }
}

/// The place between `low` and `high` where `holds` stops holding.
fn bisect(mut low: f32, mut high: f32, holds: impl Fn(f32) -> bool) -> f32 {
    for _ in 0..BISECTIONS {
        let middle = low.midpoint(high);
        if holds(middle) { low = middle } else { high = middle }
    }
    low.midpoint(high)
}
