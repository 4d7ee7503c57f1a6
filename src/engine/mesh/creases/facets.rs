//! Measures the polygons of a mesh: the bend at each edge, the planar facets, and cross-sections.

use glam::Vec3;

use crate::engine::mesh::components::FaceGroups;
use crate::engine::mesh::{Face, HalfEdge, Topology};

/// Faces that bend by less than this, in degrees, lie in one plane but for rounding.
const COPLANAR_DEGREES: f32 = 0.1;
/// A cross-section runs straight on over a bend of less than this, in degrees.
pub const STRAIGHT_DEGREES: f32 = 1.0;
/// A straight stretch of a cross-section is followed over at most this many faces.
const MAX_STRETCH_FACES: usize = 64;
/// Where a cross-section cuts its first edge. In the very middle it would often hit a vertex.
const SECTION_FRACTION: f32 = 0.47;

/// The facets of a mesh. A *facet* is a connected set of faces in one plane. A facet of several
/// faces is a *panel*: modelled surfaces have many, and scans have next to none.
pub struct Facets<'a> {
    pub topology: &'a Topology,
    /// The dihedral angle at each half edge in degrees: positive if convex, and 0 without a twin.
    bends: Vec<f32>,
    pub groups: FaceGroups,
    sizes: Vec<FacetSize>,
}

#[derive(Clone, Copy, Default)]
struct FacetSize {
    area: f32,
    face_count: u32,
}

impl<'a> Facets<'a> {
    pub fn new(topology: &'a Topology) -> Self {
        let bends = dihedral_angles(topology);
        let is_coplanar = |edge: HalfEdge| bends[edge.index()].abs() < COPLANAR_DEGREES;
        let groups = FaceGroups::new(topology, is_coplanar);
        let mut sizes = vec![FacetSize::default(); groups.count];
        for face in topology.faces() {
            let size = &mut sizes[groups.of(face)];
            size.area += topology.area_vector(face).length();
            size.face_count += 1;
        }
        Self {
            topology,
            bends,
            groups,
            sizes,
        }
    }

    /// The angle between the faces on the two sides of `edge`, in degrees. It is negative where the
    /// surface is concave.
    pub fn signed_bend(&self, edge: HalfEdge) -> f32 {
        self.bends[edge.index()]
    }

    /// The angle between the faces on the two sides of `edge`, in degrees.
    pub fn bend(&self, edge: HalfEdge) -> f32 {
        self.signed_bend(edge).abs()
    }

    pub fn is_in_panel(&self, face: Face) -> bool {
        self.sizes[self.groups.of(face)].face_count > 1
    }

    /// The area of the facet that holds `face`.
    pub fn area_at(&self, face: Face) -> f32 {
        self.sizes[self.groups.of(face)].area
    }

    /// The straight stretches of the cross-section at right angles to `edge`. They start at that
    /// edge, and lead away over its face.
    pub fn section(&self, edge: HalfEdge) -> impl Iterator<Item = Stretch> {
        // Both sides of an edge must cut it in the same place.
        let lower = self.topology.lower_half(edge);
        let plane_normal = self.topology.vector(lower);
        let origin = self.topology.start(lower) + SECTION_FRACTION * plane_normal;
        let mut walk = SectionWalk {
            facets: self,
            origin,
            plane_normal,
            position: origin,
            entry: Some(edge),
        };
        std::iter::from_fn(move || walk.next_stretch())
    }
}

/// A straight part of a cross-section.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub width: f32,
    /// The half edge by which the cross-section enters the stretch.
    pub entry: HalfEdge,
    /// The half edge at whose bend the stretch ends. `None` at a border, or if it goes on too far.
    pub exit: Option<HalfEdge>,
}

/// Follows the cut of a plane through the mesh, from face to face.
struct SectionWalk<'a> {
    facets: &'a Facets<'a>,
    origin: Vec3,
    plane_normal: Vec3,
    /// Where the plane cuts `entry`.
    position: Vec3,
    /// The half edge into whose face the walk goes next.
    entry: Option<HalfEdge>,
}

impl SectionWalk<'_> {
    fn next_stretch(&mut self) -> Option<Stretch> {
        let mut stretch = Stretch {
            width: 0.0,
            entry: self.entry?,
            exit: None,
        };
        for _ in 0..MAX_STRETCH_FACES {
            let Some((exit, position)) = self.entry.and_then(|entry| self.cross_face(entry)) else {
                break;
            };
            stretch.width += position.distance(self.position);
            self.position = position;
            self.entry = self.facets.topology.twin(exit);
            if self.facets.bend(exit) > STRAIGHT_DEGREES {
                stretch.exit = Some(exit);
                return Some(stretch);
            }
        }
        self.entry = None;
        Some(stretch)
    }

    /// The other edge of `entry`'s face that the plane cuts, and the position of that cut.
    fn cross_face(&self, entry: HalfEdge) -> Option<(HalfEdge, Vec3)> {
        let topology = self.facets.topology;
        let side = |corner: HalfEdge| self.plane_normal.dot(topology.start(corner) - self.origin);
        for edge in [entry.next(), entry.next().next()] {
            let from = side(edge);
            let to = side(edge.next());
            if (from < 0.0) != (to < 0.0) {
                let position = topology.start(edge) + from / (from - to) * topology.vector(edge);
                return Some((edge, position));
            }
        }
        None
    }
}

fn dihedral_angles(topology: &Topology) -> Vec<f32> {
    let normals: Vec<Vec3> = topology.faces().map(|face| topology.normal(face)).collect();
    let mut bends = vec![0.0; 3 * normals.len()];
    for edge in topology.edges() {
        let Some(twin) = topology.later_twin(edge) else {
            continue;
        };
        let own = normals[edge.face().0 as usize];
        let other = normals[twin.face().0 as usize];
        if own == Vec3::ZERO || other == Vec3::ZERO {
            continue;
        }
        let axis = own.cross(other);
        let degrees = axis.length().atan2(own.dot(other)).to_degrees();
        let bend = degrees.copysign(axis.dot(topology.vector(edge)));
        bends[edge.index()] = bend;
        bends[twin.index()] = bend;
    }
    bends
}
