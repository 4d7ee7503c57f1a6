//! Meshes that a program has generated. Their faces are joined and their creases are known, so they
//! need no repair, and one can be built in every frame.

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec3, Vec3};

use super::bvh::Bvh;
use super::chains::Turning;
use super::clusters::Clusters;
use super::components::Components;
use super::creases::Sharpness;
use super::features::Features;
use super::normals::Wedges;
use super::{FrontSide, Geometry, Mesh, Sphere, Topology, coarse_faces, face_order};

/// Triangles and polylines, in the units of a shape.
#[derive(Clone, Default)]
pub struct GeneratedMesh {
    pub positions: Vec<DVec3>,
    /// Faces that are near each other in this list should be near each other in space.
    pub corners: Vec<[u32; 3]>,
    pub wires: Vec<[u32; 2]>,
    /// The two vertices of each sharp edge.
    pub creases: Vec<[u32; 2]>,
    /// The exact normal of each vertex, or zero where the faces decide. Empty if they decide everywhere.
    pub normals: Vec<Vec3>,
    /// Whether some faces come from a user or a file, and may be split, doubled or wound either way.
    pub needs_repair: bool,
    /// See [`Mesh::drift`].
    pub drift: DVec3,
}

/// How long a mesh is used, which decides how much work its search structures are worth.
#[derive(Clone, Copy, PartialEq)]
pub enum MeshLifetime {
    Lasting,
    OneFrame,
}

impl GeneratedMesh {
    pub fn transform(&mut self, transform: DAffine3) {
        for position in &mut self.positions {
            *position = transform.transform_point3(*position);
        }
        let for_normals = transform.matrix3.inverse().transpose();
        for normal in &mut self.normals {
            *normal = (for_normals * normal.as_dvec3())
                .normalize_or_zero()
                .as_vec3();
        }
        self.drift = transform.transform_vector3(self.drift);
        if transform.matrix3.determinant() < 0.0 {
            self.turn_over();
        }
    }

    /// Makes the back of every face its front.
    pub fn turn_over(&mut self) {
        for corners in &mut self.corners {
            corners.swap(1, 2);
        }
    }

    pub fn append(&mut self, other: Self) {
        let offset = self.positions.len() as u32;
        if offset == 0 {
            self.drift = other.drift;
        } else if self.drift != other.drift {
            self.drift = DVec3::ZERO;
        }
        self.positions.extend(other.positions);
        if !other.normals.is_empty() {
            self.normals.resize(offset as usize, Vec3::ZERO);
            self.normals.extend(other.normals);
        }
        if !self.normals.is_empty() {
            self.normals.resize(self.positions.len(), Vec3::ZERO);
        }
        let shift = |vertex: u32| vertex + offset;
        self.corners
            .extend(other.corners.iter().map(|it| it.map(shift)));
        self.wires
            .extend(other.wires.iter().map(|it| it.map(shift)));
        self.creases
            .extend(other.creases.iter().map(|it| it.map(shift)));
        self.needs_repair |= other.needs_repair;
    }

    /// Drops the vertices for which `is_kept` is false, with all that uses them.
    pub fn retain_vertices(&mut self, is_kept: &[bool]) {
        fn renumber<const N: usize>(list: &mut Vec<[u32; N]>, is_kept: &[bool], numbers: &[u32]) {
            list.retain(|vertices| vertices.iter().all(|&vertex| is_kept[vertex as usize]));
            for vertex in list.as_flattened_mut() {
                *vertex = numbers[*vertex as usize];
            }
        }
        let mut numbers = Vec::with_capacity(is_kept.len());
        let mut count = 0;
        for &kept in is_kept {
            numbers.push(count);
            count += u32::from(kept);
        }
        let mut for_positions = is_kept.iter();
        let mut for_normals = is_kept.iter();
        self.positions
            .retain(|_| for_positions.next() == Some(&true));
        self.normals.retain(|_| for_normals.next() == Some(&true));
        renumber(&mut self.corners, is_kept, &numbers);
        renumber(&mut self.wires, is_kept, &numbers);
        renumber(&mut self.creases, is_kept, &numbers);
    }

    /// The volume that a closed mesh holds. It is negative if the faces are turned inwards.
    pub fn signed_volume(&self) -> f64 {
        let of_face = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|vertex| self.positions[vertex as usize]);
            a.dot(b.cross(c)) / 6.0
        };
        self.corners.iter().map(of_face).sum()
    }

    /// The positions in the space in which `fit` is the unit sphere.
    pub fn fitted_positions(&self, fit: Sphere) -> Vec<Vec3> {
        self.positions.iter().map(|&it| fit.to_unit(it)).collect()
    }

    pub fn to_geometry(&self) -> Geometry {
        Geometry {
            positions: self.positions.clone(),
            corners: self.corners.clone(),
            wires: self.wires.clone(),
            ..Geometry::default()
        }
    }
}

impl Mesh {
    /// Indexes `source`, scaled so that `fit` becomes the unit sphere. The vertices keep their order.
    pub fn generated(source: &GeneratedMesh, fit: Sphere, lifetime: MeshLifetime) -> Self {
        let is_lasting = lifetime == MeshLifetime::Lasting;
        let positions = source.fitted_positions(fit);
        let mut corners = source.corners.clone();
        if is_lasting {
            let order = face_order::compact_order(&positions, &corners);
            corners = order.iter().map(|face| corners[face.0 as usize]).collect();
        }
        let topology = Topology::of_joined_faces(positions, corners, source.wires[..].into());
        let sharpness = Sharpness::with_creases(&topology, &source.creases);

        let of_normals = || {
            let wedges = if source.normals.is_empty() {
                Wedges::new(&topology, &sharpness.edges)
            } else {
                Wedges::with_vertex_normals(&topology, &sharpness.edges, &source.normals)
            };
            let clusters = Clusters::new(&topology, &wedges, lifetime);
            // A smooth contour through exact normals stays close to the faces, except beside a crease.
            let is_exact = source.creases.is_empty() && !source.normals.is_empty();
            let coarse = if is_exact {
                Vec::new()
            } else {
                coarse_faces::find(&topology, &wedges, &sharpness.edges)
            };
            (wedges, clusters, coarse)
        };
        let of_faces = || {
            let bvh = Bvh::new(&topology, lifetime);
            let features = Features::new(&topology, &sharpness, &[], &[], Turning::IfForced);
            (bvh, features, Components::new(&topology))
        };
        let ((wedges, clusters, coarse), (bvh, features, components)) =
            rayon::join(of_normals, of_faces);

        let face_count = topology.corners.len();
        let patches = if face_count == 0 {
            Arc::default()
        } else {
            [(0, FrontSide::AsWound)].into()
        };
        Self {
            id: Self::new_id(),
            source_sphere: fit,
            bounds: super::bounding_sphere(&topology),
            is_remeshed: !is_lasting,
            drift: source.drift / fit.radius,
            features: features.into(),
            components: components.into(),
            coarse_faces: coarse.into(),
            paint: Arc::default(),
            patches,
            fronts: vec![FrontSide::AsWound; face_count].into(),
            is_closed: topology.is_closed(),
            rest: None,
            edge_kinds: sharpness.edges.into(),
            given_normals: Vec::new(),
            generated_for: Some(lifetime),
            cache: super::MeshCache::default(),
            clusters,
            topology,
            wedges,
            bvh,
        }
    }

    /// A mesh at rest that has this one's faces, on the vertices of `source`. Unlike a pose, it does not
    /// carry marks along with its vertices. It suits a grid that a landscape moves through.
    pub fn resampled(self: &Arc<Self>, source: &GeneratedMesh) -> Self {
        let mut mesh = self.deformed(source.fitted_positions(self.source_sphere).into());
        mesh.id = Self::new_id();
        mesh.rest = None;
        mesh.is_remeshed = true;
        mesh.drift = source.drift / self.source_sphere.radius;
        mesh.coarse_faces = Arc::default();
        mesh.generated_for = Some(MeshLifetime::OneFrame);
        // These depend on the faces alone.
        mesh.cache.chunk_indices = OnceLock::from(self.shared_chunk_indices().clone());
        mesh
    }
}
