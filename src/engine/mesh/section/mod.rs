//! Sections: a mesh less all that lies on one side of a plane.
//!
//! `clip` cuts the faces, and `caps` closes the solids that this has opened. The result is a mesh at
//! rest in the same space, so no later stage needs to know of the plane.

mod caps;
mod clip;

use std::sync::{Arc, OnceLock};

use glam::{Vec3, Vec4};

use super::bvh::Bvh;
use super::chains::{Turning, link_half_edges};
use super::clusters::Clusters;
use super::components::Components;
use super::creases::{BevelEdge, BevelEdges, Sharpness};
use super::features::Features;
use super::normals::Wedges;
use super::{EdgeKind, Face, HalfEdge, Mesh, MeshCache, MeshLifetime, Topology, coarse_faces};
use clip::ClippedMesh;

/// A vertex that is nearer to the plane than this, in radii, lies in it and is kept.
const PLANE_TOLERANCE: f32 = 2e-6;

/// What is left of a mesh behind a plane.
pub enum MeshSection {
    Whole,
    Nothing,
    Cut(Arc<Mesh>),
}

/// How the faces that close a cut are made.
#[derive(Clone, Copy)]
pub struct CapOptions<'a> {
    /// The patch that they belong to.
    pub patch: u32,
    /// Whether the faces of a patch can enclose a solid. Those of glass do not.
    pub is_solid: &'a dyn Fn(u32) -> bool,
}

impl Mesh {
    /// Cuts away all that lies where `plane · (x, y, z, 1)` is positive. The plane has a unit normal.
    pub fn section(&self, plane: Vec4, options: CapOptions) -> MeshSection {
        let height_of = |position: &Vec3| {
            let height = plane.dot(position.extend(1.0));
            if height.abs() < PLANE_TOLERANCE {
                0.0
            } else {
                height
            }
        };
        let heights: Vec<f32> = self.topology.positions.iter().map(height_of).collect();
        if heights.iter().all(|&height| height <= 0.0) {
            return MeshSection::Whole;
        }
        let mut clipped = ClippedMesh::new(self, &heights);
        if clipped.corners.is_empty() && clipped.wires.is_empty() {
            return MeshSection::Nothing;
        }
        let first_cap_vertex = clipped.positions.len() as u32;
        caps::add(&mut clipped, plane, options);
        MeshSection::Cut(
            self.assemble_section(clipped, plane, first_cap_vertex)
                .into(),
        )
    }

    /// Indexes the clipped faces. They keep this mesh's creases and normals, which are not judged again.
    fn assemble_section(
        &self,
        mut clipped: ClippedMesh,
        plane: Vec4,
        first_cap_vertex: u32,
    ) -> Self {
        let topology = Topology::new(
            std::mem::take(&mut clipped.positions),
            std::mem::take(&mut clipped.corners),
            clipped.wires[..].into(),
        );
        let kind_of = |edge: HalfEdge| clipped.source_edge(edge).map(|it| self.edge_kind(it));
        let mut sharpness = Sharpness::inherited(&topology, kind_of);
        sharpness.bevels = self.remaining_bevels(&topology, &clipped);

        // The plane may move in every frame, so the structures that are quickest to build are used.
        let lifetime = MeshLifetime::OneFrame;
        let of_normals = || {
            let mut wedges = Wedges::new(&topology, &sharpness.edges);
            // A cap has thin triangles, whose own normals are not exact.
            for (tangent_plane, &vertex) in wedges.planes.iter_mut().zip(&*wedges.vertices) {
                if vertex >= first_cap_vertex {
                    *tangent_plane = plane;
                }
            }
            let coarse = coarse_faces::find(&topology, &wedges, &sharpness.edges);
            (Clusters::new(&topology, &wedges, lifetime), coarse, wedges)
        };
        let of_faces = || {
            let features = self.section_features(&topology, &sharpness, &clipped);
            (
                Bvh::new(&topology, lifetime),
                features,
                Components::new(&topology),
            )
        };
        let ((clusters, coarse, wedges), (bvh, features, components)) =
            rayon::join(of_normals, of_faces);

        let mut normals = vec![Vec3::ZERO; wedges.vertices.len()];
        for (&wedge, &normal) in wedges.of_corner.iter().zip(&clipped.normals) {
            normals[wedge as usize] = normal;
        }
        Self {
            id: Self::new_id(),
            source_sphere: self.source_sphere,
            bounds: super::bounding_sphere(&topology),
            is_remeshed: true,
            generated_for: None,
            drift: self.drift,
            features: features.into(),
            components: components.into(),
            coarse_faces: coarse.into(),
            clusters,
            bvh,
            patches: super::used_patches(&clipped.paint, &clipped.fronts),
            paint: clipped.paint.into(),
            fronts: clipped.fronts.into(),
            is_closed: topology.is_closed(),
            rest: None,
            edge_kinds: sharpness.edges.into(),
            given_normals: Vec::new(),
            cache: MeshCache {
                broad_normals: OnceLock::from(normals),
                ..MeshCache::default()
            },
            topology,
            wedges,
        }
    }

    /// The feature lines of the clipped faces. Their new boundary edges are sections, and not borders.
    fn section_features(
        &self,
        topology: &Topology,
        sharpness: &Sharpness,
        clipped: &ClippedMesh,
    ) -> Features {
        let mut borders = Vec::new();
        let mut sections = Vec::new();
        for &edge in topology.boundary_edges.iter() {
            let source = clipped.source_edge(edge);
            if source.is_some_and(|source| self.edge_kind(source) == EdgeKind::Border) {
                borders.push(edge);
            } else if !clipped.capped_rim.contains(&edge.key(&topology.corners)) {
                sections.push(edge);
            }
        }
        let marked = self.remaining_marks(topology, clipped);
        let turning = Turning::IfForced;
        Features {
            borders: link_half_edges(topology, &borders, turning),
            sections: link_half_edges(topology, &sections, turning),
            ..Features::new(topology, sharpness, &clipped.paint, &marked, turning)
        }
    }

    /// This mesh's bevels on the clipped `topology`. One that has lost a flank is dropped.
    fn remaining_bevels(&self, topology: &Topology, clipped: &ClippedMesh) -> BevelEdges {
        let remaining = |edge: HalfEdge| {
            let bevel = self.bevel_at(clipped.source_edge(edge)?)?;
            let [first, second] = bevel.flanks.map(|face: Face| clipped.remainder_of(face));
            let flanks = [first?, second?];
            Some((edge, BevelEdge { flanks, ..*bevel }))
        };
        topology.interior_edges().filter_map(remaining).collect()
    }

    fn remaining_marks(&self, topology: &Topology, clipped: &ClippedMesh) -> Vec<HalfEdge> {
        let chains = self.features.marked.iter();
        let marked: foldhash::HashSet<HalfEdge> = chains.flat_map(|it| it.edges()).collect();
        let is_marked = |&edge: &HalfEdge| {
            let source = clipped.source_edge(edge);
            source.is_some_and(|source| marked.contains(&source))
        };
        topology.edges().filter(is_marked).collect()
    }
}
