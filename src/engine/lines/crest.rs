//! Lifts a smooth contour out to the outline of the polygons.
//!
//! The zeros of n·v run across faces, and so lie inside the mesh's outline: by several points where
//! the faces are large or the surface turns sharply. Paint would show outside the line there.

use glam::{FloatExt, Vec3};

use super::isoline::Crossing;
use crate::engine::camera::ObjectView;
use crate::engine::mesh::{Face, HalfEdge, Mesh};

/// A contour this close to the outline, in points, stays where it is: it is the smoother of the two.
const SLACK: f32 = 0.6;
/// The crest is sought across at most this many faces. Near a cusp the surface rises without end.
const MOST_FACES: usize = 2;
/// Points between the places where a long segment is lifted, and the most such places.
const STEP: f32 = 9.0;
const MOST_STEPS: f32 = 32.0;

pub struct ContourPoint {
    position: Vec3,
    /// Moved along the normal to the height of the nearby crest.
    pub lifted: Vec3,
    normal: Vec3,
    /// The length here of one point on screen.
    point_size: f32,
}

impl ContourPoint {
    /// `position` is that of the crossing.
    pub fn new(mesh: &Mesh, crossing: Crossing, position: Vec3, view: &ObjectView) -> Self {
        let normal = crossing.blend(|corner| mesh.wedges.normal(corner));
        let (section, point_size) = (
            Section::new(mesh, position, normal, view),
            view.point_size(position),
        );
        let [start, end] = section.ends_of(crossing.edge);
        let beyond = mesh
            .smooth_twin(crossing.edge)
            .map_or(0.0, |twin| section.climb(twin, [end, start], 0.0));
        let height = section.climb(crossing.edge, [start, end], 0.0).max(beyond);
        Self {
            position,
            lifted: section.raised(height, point_size).unwrap_or(position),
            normal,
            point_size,
        }
    }
}

/// Visits the places along a long segment on `face` that need lifting too, lifted.
pub fn between(
    mesh: &Mesh,
    face: Face,
    [from, to]: [&ContourPoint; 2],
    view: &ObjectView,
    visit: impl FnMut(Vec3),
) {
    let chord = to.position - from.position;
    if chord.length_squared() < (2.0 * STEP * from.point_size).powi(2) {
        return;
    }
    let seen_length = chord.reject_from(view.way_to_eye(from.position)).length() / from.point_size;
    let steps = (seen_length / STEP).min(MOST_STEPS) as usize;
    let lifted = |step: usize| {
        let share = step as f32 / steps as f32;
        let section = Section::new(
            mesh,
            from.position.lerp(to.position, share),
            from.normal.lerp(to.normal, share),
            view,
        );
        let exits = face
            .edges()
            .into_iter()
            .filter_map(|edge| Some((edge, height_between(section.ends_of(edge))?)));
        let (exit, height) = exits.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let climb = |entry: HalfEdge| section.climb(entry, section.ends_of(entry), height);
        section.raised(
            mesh.smooth_twin(exit).map_or(height, climb),
            from.point_size,
        )
    };
    (1..steps).filter_map(lifted).for_each(visit);
}

/// The cut through the mesh that holds a contour point, its normal and the eye.
struct Section<'a> {
    mesh: &'a Mesh,
    position: Vec3,
    normal: Vec3,
    across: Vec3,
}

/// A vertex, as a section sees it.
#[derive(Clone, Copy)]
struct Corner {
    aside: f32,
    height: f32,
}

/// The height at which the cut crosses an edge, if it does.
fn height_between([from, to]: [Corner; 2]) -> Option<f32> {
    ((from.aside < 0.0) != (to.aside < 0.0)).then(|| {
        from.height
            .lerp(to.height, from.aside / (from.aside - to.aside))
    })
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

    fn corner(&self, edge: HalfEdge) -> Corner {
        let offset = self.mesh.topology.start(edge) - self.position;
        Corner {
            aside: self.across.dot(offset),
            height: self.normal.dot(offset),
        }
    }

    fn ends_of(&self, edge: HalfEdge) -> [Corner; 2] {
        [self.corner(edge), self.corner(edge.next())]
    }

    /// How high the cut gets, walking into the face of `entry` and on for as long as it rises.
    #[inline]
    fn climb(
        &self,
        mut entry: HalfEdge,
        [mut start, mut end]: [Corner; 2],
        mut highest: f32,
    ) -> f32 {
        for _ in 0..MOST_FACES {
            let (second, third) = (entry.next(), entry.next().next());
            let apex = self.corner(third);
            // Either is as likely, so this picks without a jump.
            let exits = [(third, [apex, start]), (second, [end, apex])];
            let (exit, ends) = exits[usize::from((end.aside < 0.0) != (apex.aside < 0.0))];
            let Some(height) = height_between(ends).filter(|&height| height > highest) else {
                break;
            };
            highest = height;
            let Some(next) = self.mesh.smooth_twin(exit) else {
                break;
            };
            (entry, [end, start]) = (next, ends);
        }
        highest
    }

    /// The point at `height`, less the slack. `None` if that leaves it where it is.
    fn raised(&self, height: f32, point_size: f32) -> Option<Vec3> {
        let lift = height - SLACK * point_size;
        (lift > 0.0).then(|| self.position + lift * self.normal)
    }
}
