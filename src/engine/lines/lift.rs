//! Lifts a smooth contour along its normals, out to the outline of the polygons.
//!
//! The zeros of n·v run across faces, and so lie inside the mesh's outline: by several points where
//! the faces are large or the surface turns sharply. Paint would show outside the line there.
//!
//! For each contour point, the mesh is cut by the plane through the point, its normal and the eye.
//! The point moves to the height of the nearest crest of that cross-section.

use glam::{FloatExt, Vec3};

use super::isoline::Crossing;
use crate::engine::camera::ObjectView;
use crate::engine::mesh::{Face, HalfEdge, Mesh};

/// A contour this close to the outline, in points, is not lifted: it is the smoother of the two.
const LIFT_TOLERANCE: f32 = 0.6;
/// The crest is sought across at most this many faces. Near a cusp the surface rises without end.
const MAX_CLIMB_FACES: usize = 2;
/// The distance between the extra samples that are lifted on a long segment, in points.
const SAMPLE_SPACING: f32 = 9.0;
/// The most steps into which those samples divide one segment.
const MAX_STEPS: f32 = 32.0;

/// A point where a contour crosses an edge, before and after lifting.
pub struct ContourPoint {
    position: Vec3,
    /// The position, moved along the normal to the height of the nearby crest.
    pub lifted: Vec3,
    normal: Vec3,
    /// The length here of one point on screen.
    point_size: f32,
}

impl ContourPoint {
    /// Lifts the point where `crossing` lies, which is `position`.
    pub fn new(mesh: &Mesh, crossing: Crossing, position: Vec3, view: &ObjectView) -> Self {
        let normal = crossing.interpolate(|corner| mesh.wedges.normal(corner));
        let section = CrossSection::new(mesh, position, normal, view);
        let point_size = view.point_size(position);

        // The crest may lie on either side of the edge.
        let [start, end] = section.edge_ends(crossing.edge);
        let twin_height = match mesh.smooth_twin(crossing.edge) {
            Some(twin) => section.climb(twin, [end, start], 0.0),
            None => 0.0,
        };
        let height = section
            .climb(crossing.edge, [start, end], 0.0)
            .max(twin_height);
        Self {
            position,
            lifted: section.lifted_to(height, point_size).unwrap_or(position),
            normal,
            point_size,
        }
    }
}

/// Samples a long contour segment on `face`, and visits the lifted position of each sample that
/// needs lifting. A short segment has no samples.
pub fn lift_segment_interior(
    mesh: &Mesh,
    face: Face,
    [from, to]: [&ContourPoint; 2],
    view: &ObjectView,
    mut visit: impl FnMut(Vec3),
) {
    let chord = to.position - from.position;
    if chord.length_squared() < (2.0 * SAMPLE_SPACING * from.point_size).powi(2) {
        return;
    }
    let screen_length = chord
        .reject_from(view.vector_to_eye(from.position))
        .length()
        / from.point_size;
    let steps = (screen_length / SAMPLE_SPACING).min(MAX_STEPS) as usize;
    for step in 1..steps {
        let fraction = step as f32 / steps as f32;
        let position = from.position.lerp(to.position, fraction);
        let normal = from.normal.lerp(to.normal, fraction);
        let section = CrossSection::new(mesh, position, normal, view);
        if let Some(height) = section.crest_height_from(face)
            && let Some(lifted) = section.lifted_to(height, from.point_size)
        {
            visit(lifted);
        }
    }
}

/// The cut through the mesh by the plane that holds a contour point, its normal and the eye.
struct CrossSection<'a> {
    mesh: &'a Mesh,
    position: Vec3,
    /// The unit surface normal, along which heights are measured.
    up: Vec3,
    plane_normal: Vec3,
}

/// A vertex in the coordinates of a cross-section.
#[derive(Clone, Copy)]
struct SectionVertex {
    /// The signed distance from the plane, up to a common factor.
    side: f32,
    height: f32,
}

/// The height at which the section's plane crosses an edge, if it does.
fn crossing_height([from, to]: [SectionVertex; 2]) -> Option<f32> {
    if (from.side < 0.0) == (to.side < 0.0) {
        return None;
    }
    let fraction = from.side / (from.side - to.side);
    Some(from.height.lerp(to.height, fraction))
}

impl<'a> CrossSection<'a> {
    fn new(mesh: &'a Mesh, position: Vec3, normal: Vec3, view: &ObjectView) -> Self {
        Self {
            mesh,
            position,
            up: normal.normalize_or_zero(),
            plane_normal: normal.cross(view.vector_to_eye(position)),
        }
    }

    fn edge_start(&self, edge: HalfEdge) -> SectionVertex {
        let offset = self.mesh.topology.start(edge) - self.position;
        SectionVertex {
            side: self.plane_normal.dot(offset),
            height: self.up.dot(offset),
        }
    }

    fn edge_ends(&self, edge: HalfEdge) -> [SectionVertex; 2] {
        [self.edge_start(edge), self.edge_start(edge.next())]
    }

    /// The height of the crest that is reached by leaving `face` uphill. `None` if the plane misses
    /// the face.
    fn crest_height_from(&self, face: Face) -> Option<f32> {
        let (exit, height) = face
            .edges()
            .into_iter()
            .filter_map(|edge| Some((edge, crossing_height(self.edge_ends(edge))?)))
            .max_by(|(_, a), (_, b)| a.total_cmp(b))?;
        match self.mesh.smooth_twin(exit) {
            Some(entry) => Some(self.climb(entry, self.edge_ends(entry), height)),
            None => Some(height),
        }
    }

    /// Walks along the section into the face of `entry`, and on for as long as it rises. Returns
    /// the greatest height reached, which is at least `highest`.
    #[inline]
    fn climb(
        &self,
        mut entry: HalfEdge,
        [mut start, mut end]: [SectionVertex; 2],
        mut highest: f32,
    ) -> f32 {
        for _ in 0..MAX_CLIMB_FACES {
            let second = entry.next();
            let third = second.next();
            let apex = self.edge_start(third);
            // Both exits are equally likely, so a table lookup is faster than a branch.
            let exits = [(third, [apex, start]), (second, [end, apex])];
            let crosses_second = (end.side < 0.0) != (apex.side < 0.0);
            let (exit, exit_ends) = exits[usize::from(crosses_second)];
            match crossing_height(exit_ends) {
                Some(height) if height > highest => highest = height,
                _ => break,
            }
            let Some(twin) = self.mesh.smooth_twin(exit) else {
                break;
            };
            // The twin runs the other way.
            entry = twin;
            [end, start] = exit_ends;
        }
        highest
    }

    /// The contour point raised to `height`, less the tolerance. `None` if that does not raise it.
    fn lifted_to(&self, height: f32, point_size: f32) -> Option<Vec3> {
        let lift = height - LIFT_TOLERANCE * point_size;
        (lift > 0.0).then(|| self.position + lift * self.up)
    }
}
