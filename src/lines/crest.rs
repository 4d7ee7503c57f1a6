//! Lifts a smooth contour out to the outline of the polygons.
//!
//! The zeros of n·v run across faces, and so lie inside the mesh's outline: by several points where
//! the faces are large or the surface turns sharply. Paint would show outside the line there.

use glam::{Vec2, Vec3};

use super::isoline::Crossing;
use crate::mesh::{HalfEdge, Mesh};
use crate::screen::ObjectView;

/// A contour this close to the outline, in points, stays where it is: it is the smoother of the two.
const SLACK: f32 = 0.6;
/// The crest is sought across at most this many faces. Near a cusp the surface rises without end.
const MOST_FACES: usize = 2;
/// Points between the places where a long segment is lifted, and the most such places.
const STEP: f32 = 9.0;
const MOST_STEPS: f32 = 32.0;

/// The points of the segment between two crossings of one face, after the first, each lifted.
pub fn lifted_segment(mesh: &Mesh, ends: [Crossing; 2], view: &ObjectView) -> impl Iterator<Item = Vec3> {
    let [from, to] = ends.map(|end| end.position(mesh));
    let [start, end] = [from, to].map(|position| view.project(position));
    let length = if start.depth > 0.0 && end.depth > 0.0 { start.screen.distance(end.screen) } else { 0.0 };
    let steps = (length / STEP).clamp(1.0, MOST_STEPS) as usize;
    let inner = (1..steps).filter_map(move |step| {
        let share = step as f32 / steps as f32;
        let normal = normal_at(mesh, ends[0]).lerp(normal_at(mesh, ends[1]), share);
        let section = Section::new(mesh, from.lerp(to, share), normal, view);
        let exits =
            ends[0].edge.face().edges().into_iter().filter_map(|edge| Some((edge, section.height_at(edge)?)));
        let (exit, height) = exits.max_by(|a, b| a.1.total_cmp(&b.1))?;
        section.raised(mesh.smooth_twin(exit).map_or(height, |entry| section.climb(entry, height)), view)
    });
    inner.chain([lifted(mesh, ends[1], view)])
}

/// The crossing, moved along its normal to the height of the nearby crest.
pub fn lifted(mesh: &Mesh, crossing: Crossing, view: &ObjectView) -> Vec3 {
    let section = Section::new(mesh, crossing.position(mesh), normal_at(mesh, crossing), view);
    let sides = [Some(crossing.edge), mesh.smooth_twin(crossing.edge)];
    let height = sides.into_iter().flatten().map(|edge| section.climb(edge, 0.0)).fold(0.0, f32::max);
    section.raised(height, view).unwrap_or(section.position)
}

fn normal_at(mesh: &Mesh, crossing: Crossing) -> Vec3 {
    crossing.blend(|corner| mesh.wedges.normal(corner))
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
        Self { mesh, position, normal: normal.normalize_or_zero(), across: normal.cross(view.eye - position) }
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
    fn raised(&self, height: f32, view: &ObjectView) -> Option<Vec3> {
        let lift = height - view.shift(self.position, Vec2::new(SLACK, 0.0)).length();
        (lift > 0.0).then(|| self.position + lift * self.normal)
    }
}
