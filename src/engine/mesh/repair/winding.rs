//! Gives each connected component of the surface a consistent winding, with its front faces
//! outwards.

use glam::{DVec3, Vec3};

use super::RepairMesh;
use crate::engine::mesh::topology::for_each_edge_fan;

/// A component is flat, and has no outside, if its volume over area^1.5 is less than this.
const MAX_FLAT_BULGE: f64 = 1e-4;

/// Which side of a repaired face was its front in the source. One-sided materials need to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FrontSide {
    AsWound,
    /// The repair has turned the face over.
    Reversed,
    /// The face stands for two of the source, which lay back to back.
    Both,
}

impl FrontSide {
    fn turned_over(self) -> Self {
        match self {
            Self::AsWound => Self::Reversed,
            Self::Reversed => Self::AsWound,
            Self::Both => Self::Both,
        }
    }
}

/// The face across an edge. The top bit says whether the two faces are wound against each other.
#[derive(Clone, Copy, PartialEq)]
struct AdjacentFace(u32);

impl AdjacentFace {
    const NONE: Self = Self(u32::MAX);
    const OPPOSED_BIT: u32 = 1 << 31;

    fn new(face: u32, is_opposed: bool) -> Self {
        Self(if is_opposed {
            face | Self::OPPOSED_BIT
        } else {
            face
        })
    }

    fn face(self) -> u32 {
        self.0 & !Self::OPPOSED_BIT
    }

    fn is_opposed(self) -> bool {
        self.0 & Self::OPPOSED_BIT != 0
    }
}

/// A face of a connected component.
#[derive(Clone, Copy)]
struct ComponentFace {
    face: u32,
    /// Whether the face is wound against the component's first face.
    is_reversed: bool,
}

impl RepairMesh {
    pub(super) fn orient_outwards(&mut self) {
        let adjacency = self.adjacency();
        let mut is_visited = vec![false; self.corners.len()];
        let mut component = Vec::new();
        for first in 0..self.corners.len() {
            if is_visited[first] {
                continue;
            }
            flood_fill(first, &adjacency, &mut is_visited, &mut component);
            let is_inside_out = self.is_inside_out(&component);
            for member in &component {
                if member.is_reversed != is_inside_out {
                    self.flip_face(member.face as usize);
                }
            }
        }
    }

    /// The face across each half edge. A non-manifold edge connects none of its faces.
    fn adjacency(&self) -> Vec<AdjacentFace> {
        let mut adjacency = vec![AdjacentFace::NONE; 3 * self.corners.len()];
        for_each_edge_fan(&self.corners, self.positions.len(), |fan| {
            if let [a, b] = *fan {
                // Faces that are wound alike run along their shared edge in opposite directions.
                let is_opposed = a.ends(&self.corners) == b.ends(&self.corners);
                adjacency[a.index()] = AdjacentFace::new(b.face().0, is_opposed);
                adjacency[b.index()] = AdjacentFace::new(a.face().0, is_opposed);
            }
        });
        adjacency
    }

    /// Whether a component would face inwards if it were all wound like its first face.
    ///
    /// The sign of the volume around the component's own centroid decides, which serves open
    /// surfaces too. A flat component keeps the winding that most of its area has.
    fn is_inside_out(&self, component: &[ComponentFace]) -> bool {
        // Constant factors are left out of these sums.
        let mut area = 0.0_f64;
        let mut signed_area = 0.0;
        let mut first_moment = DVec3::ZERO;
        let mut total_area_vector = DVec3::ZERO;
        let mut volume_around_origin = 0.0;
        for member in component {
            let triangle = self.triangle(self.corners[member.face as usize]);
            let [a, b, c] = triangle.map(|corner| corner.as_dvec3());
            let sign = if member.is_reversed { -1.0 } else { 1.0 };
            let area_vector = sign * (b - a).cross(c - a);
            let centre = (a + b + c) / 3.0;
            area += area_vector.length();
            signed_area += sign * area_vector.length();
            first_moment += centre * area_vector.length();
            total_area_vector += area_vector;
            volume_around_origin += area_vector.dot(centre);
        }
        let centroid = first_moment / area;
        let volume = volume_around_origin - total_area_vector.dot(centroid);
        let bulge = volume / area.powf(1.5);
        if bulge.abs() > MAX_FLAT_BULGE {
            bulge < 0.0
        } else {
            signed_area < 0.0
        }
    }

    fn flip_face(&mut self, face: usize) {
        self.corners[face].swap(1, 2);
        self.fronts[face] = self.fronts[face].turned_over();
        if let Some(paint) = self.paint.get_mut(face) {
            *paint = paint.within([Vec3::X, Vec3::Z, Vec3::Y]);
        }
        self.repairs.turned_faces += 1;
    }
}

/// Fills `component` with the faces that are connected to `first`, in breadth-first order.
fn flood_fill(
    first: usize,
    adjacency: &[AdjacentFace],
    is_visited: &mut [bool],
    component: &mut Vec<ComponentFace>,
) {
    component.clear();
    component.push(ComponentFace {
        face: first as u32,
        is_reversed: false,
    });
    is_visited[first] = true;
    let mut next = 0;
    while let Some(&current) = component.get(next) {
        for &adjacent in &adjacency[3 * current.face as usize..][..3] {
            if adjacent == AdjacentFace::NONE || is_visited[adjacent.face() as usize] {
                continue;
            }
            is_visited[adjacent.face() as usize] = true;
            component.push(ComponentFace {
                face: adjacent.face(),
                is_reversed: current.is_reversed != adjacent.is_opposed(),
            });
        }
        next += 1;
    }
}
