//! Lifts a smooth contour out to the outline of the polygons.
//!
//! The zeros of n·v run across faces, and so lie inside the mesh's outline: by several points where
//! the faces are large or the surface turns sharply. Paint would show outside the line there.

use glam::{Vec2, Vec3};

use super::isoline::Crossing;
use crate::mesh::{Face, HalfEdge, Mesh};
use crate::screen::ObjectView;

/// A contour this close to the outline, in points, stays where it is: it is the smoother of the two.
const SLACK: f32 = 0.6;
/// The crest is sought across at most this many faces. Near a cusp the surface rises without end.
const MOST_FACES: usize = 2;
/// Points between the places where a long segment is lifted, and the most such places.
const STEP: f32 = 9.0;
const MOST_STEPS: f32 = 32.0;

pub struct ContourPoint {
    pub position: Vec3,
    /// Moved along the normal to the height of the nearby crest.
    pub lifted: Vec3,
    /// Of the segment that starts here.
    pub face: Face,
    normal: Vec3,
    /// The length here of one point on screen.
    point_size: f32,
}

impl ContourPoint {
    pub fn new(mesh: &Mesh, crossing: Crossing, view: &ObjectView) -> Self {
        let (position, normal) =
            (crossing.position(mesh), crossing.blend(|corner| mesh.wedges.normal(corner)));
        let (section, point_size) =
            (Section::new(mesh, position, normal, view), view.shift(position, Vec2::X).length());
        let climb = |edge: HalfEdge| section.climb(edge, 0.0);
        let height = climb(crossing.edge).max(mesh.smooth_twin(crossing.edge).map_or(0.0, climb));
        Self {
            position,
            lifted: section.raised(height, point_size).unwrap_or(position),
            face: crossing.edge.face(),
            normal,
            point_size,
        }
    }
}

/// The places along a long segment that need lifting too, lifted.
pub fn between(
    mesh: &Mesh,
    from: &ContourPoint,
    to: &ContourPoint,
    view: &ObjectView,
) -> impl Iterator<Item = Vec3> {
    let seen_length =
        (to.position - from.position).reject_from(view.way_to_eye(from.position)).length() / from.point_size;
    let steps = (seen_length / STEP).min(MOST_STEPS) as usize;
    (1..steps).filter_map(move |step| {
        let share = step as f32 / steps as f32;
        let section = Section::new(
            mesh,
            from.position.lerp(to.position, share),
            from.normal.lerp(to.normal, share),
            view,
        );
        let exits = from.face.edges().into_iter().filter_map(|edge| Some((edge, section.height_at(edge)?)));
        let (exit, height) = exits.max_by(|a, b| a.1.total_cmp(&b.1))?;
        section.raised(
            mesh.smooth_twin(exit).map_or(height, |entry| section.climb(entry, height)),
            from.point_size,
        )
    })
}

/// The cut through the mesh that holds a contour point, its normal and the eye.
struct Section<'a> {
    mesh: &'a Mesh,
    position: Vec3,
    normal: Vec3,
    across: Vec3,
}

impl<'a> Section<'a> {
    fn new(mesh: &'a Mesh, position: Vec3, normal: Vec3, view: &ObjectView) -> Self {
        Self {
            mesh,
            position,
            normal: normal.normalize_or_zero(),
            across: normal.cross(view.way_to_eye(position)),
        }
    }

    /// How high the cut gets, walking into the face of `entry` and on for as long as it rises.
    fn climb(&self, mut entry: HalfEdge, mut highest: f32) -> f32 {
        for _ in 0..MOST_FACES {
            let exit = [entry.next(), entry.next().next()]
                .into_iter()
                .find_map(|edge| Some((edge, self.height_at(edge)?)));
            let Some((exit, height)) = exit.filter(|&(_, height)| height > highest) else { break };
            highest = height;
            let Some(next) = self.mesh.smooth_twin(exit) else { break };
            entry = next;
        }
        highest
    }

    /// The height at which the cut crosses an edge, if it does.
    fn height_at(&self, edge: HalfEdge) -> Option<f32> {
        let [from, to] = [edge, edge.next()].map(|corner| self.mesh.topology.start(corner) - self.position);
        let (a, b) = (self.across.dot(from), self.across.dot(to));
        ((a < 0.0) != (b < 0.0)).then(|| self.normal.dot(from.lerp(to, a / (a - b))))
    }

    /// The point at `height`, less the slack. `None` if that leaves it where it is.
    fn raised(&self, height: f32, point_size: f32) -> Option<Vec3> {
        let lift = height - SLACK * point_size;
        (lift > 0.0).then(|| self.position + lift * self.normal)
    }
}
