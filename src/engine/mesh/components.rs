//! The connected components of a mesh. Each is a thing of its own, such as one prop of a merged
//! scene, so it is judged by its own size and shape.

use glam::Vec3;

use super::DisjointSets;
use super::topology::{Face, HalfEdge, Topology};

/// A partition of the faces into numbered groups.
pub struct FaceGroups {
    /// The group of each face. Empty if there is only one group.
    of_face: Vec<u32>,
    pub count: usize,
}

impl FaceGroups {
    /// Groups the faces that are connected across the edges for which `connects` holds.
    pub fn new(topology: &Topology, connects: impl Fn(HalfEdge) -> bool) -> Self {
        let face_count = topology.corners.len();
        let mut sets = DisjointSets::new(face_count);
        for edge in topology.edges() {
            if let Some(twin) = topology.later_twin(edge)
                && connects(edge)
            {
                sets.merge(edge.face().0 as usize, twin.face().0 as usize);
            }
        }

        let mut of_face: Vec<u32> = Vec::with_capacity(face_count);
        let mut count = 0;
        for face in 0..face_count {
            // The root of a set is its first face, which starts a new group.
            let root = sets.root(face);
            if root == face {
                of_face.push(count as u32);
                count += 1;
            } else {
                of_face.push(of_face[root]);
            }
        }
        if count == 1 {
            of_face = Vec::new();
        }
        Self { of_face, count }
    }

    /// The number of the group that holds `face`.
    #[inline]
    pub fn of(&self, face: Face) -> usize {
        let group = self.of_face.get(face.0 as usize);
        group.map_or(0, |&group| group as usize)
    }
}

/// The components of a mesh, with their sizes at rest.
pub struct Components {
    pub groups: FaceGroups,
    shapes: Vec<ComponentShape>,
}

/// The bounding sphere of one component at rest, and whether it has an inside.
#[derive(Clone, Copy)]
pub struct ComponentShape {
    pub centre: Vec3,
    pub radius: f32,
    /// Whether each of its edges has a twin.
    pub is_closed: bool,
}

impl Components {
    pub fn new(topology: &Topology) -> Self {
        let groups = FaceGroups::new(topology, |_| true);
        let mut boxes = vec![[Vec3::MAX, Vec3::MIN]; groups.count];
        for face in topology.faces() {
            let [low, high] = &mut boxes[groups.of(face)];
            let [a, b, c] = topology.triangle(face);
            *low = low.min(a.min(b).min(c));
            *high = high.max(a.max(b).max(c));
        }
        let around_box = |[low, high]: [Vec3; 2]| ComponentShape {
            centre: low.midpoint(high),
            radius: 0.0,
            is_closed: true,
        };
        let mut shapes: Vec<ComponentShape> = boxes.into_iter().map(around_box).collect();
        for face in topology.faces() {
            let shape = &mut shapes[groups.of(face)];
            for edge in face.edges() {
                let squared_distance = topology.start(edge).distance_squared(shape.centre);
                if squared_distance > shape.radius * shape.radius {
                    shape.radius = squared_distance.sqrt();
                }
                shape.is_closed &= topology.twin(edge).is_some();
            }
        }
        Self { groups, shapes }
    }

    #[inline]
    pub fn are_connected(&self, a: Face, b: Face) -> bool {
        self.groups.of(a) == self.groups.of(b)
    }

    /// The radius of the component that holds `face`.
    pub fn radius_at(&self, face: Face) -> f32 {
        self.shape_at(face).radius
    }

    /// The shape of the component that holds `face`.
    #[inline]
    pub fn shape_at(&self, face: Face) -> &ComponentShape {
        &self.shapes[self.groups.of(face)]
    }
}
