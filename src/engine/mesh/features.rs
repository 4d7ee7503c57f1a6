//! Creases, borders and the other lines that are fixed to a mesh (Kalnins §4.2), linked into
//! chains.

use foldhash::HashMap;

use super::FacePaint;
use super::chains::{self, Chain, Turning};
use super::creases::{BevelEdge, EdgeKind, Sharpness};
use super::topology::{HalfEdge, Topology};

/// The feature lines of a mesh. They are found at rest, so that none comes or goes as the mesh
/// bends.
pub struct Features {
    /// The sharp edges, the non-manifold ones, and the middle lines of bevels.
    pub creases: Vec<Chain>,
    /// The edges whose line depends on how wide their bevel is on screen, each under the lower of
    /// its two half edges.
    pub bevels: HashMap<HalfEdge, BevelEdge>,
    /// The hard edges that always have a crease line.
    pub plain_creases: Vec<HalfEdge>,
    /// All other hard edges that have two faces.
    pub other_hard_edges: Vec<HalfEdge>,
    /// The boundary edges.
    pub borders: Vec<Chain>,
    /// The edges between faces of different patches.
    pub patch_borders: Vec<Chain>,
    /// The edges that the user picked with `mark`.
    pub marked: Vec<Chain>,
    /// The edges along which a section has cut the mesh.
    pub sections: Vec<Chain>,
    /// Chains of indices into [`Topology::wires`].
    pub polylines: Vec<Chain<u32>>,
    /// How many edges are creases or borders.
    pub edge_count: usize,
}

impl Features {
    pub fn new(
        topology: &Topology,
        sharpness: &Sharpness,
        paint: &[FacePaint],
        marked: &[HalfEdge],
        turning: Turning,
    ) -> Self {
        let patch = |edge: HalfEdge| paint.get(edge.face().0 as usize).map(|paint| paint.patch);
        let mut creases = Vec::new();
        let mut plain_creases = Vec::new();
        let mut other_hard_edges = Vec::new();
        let mut patch_borders = Vec::new();
        for edge in topology.edges() {
            let Some(twin) = topology.later_twin(edge) else {
                continue;
            };
            if sharpness.has_line(topology, edge) {
                creases.push(edge);
            }
            match sharpness.edges[edge.index()] {
                EdgeKind::Smooth => {}
                EdgeKind::Crease if !sharpness.bevels.contains_key(&edge) => {
                    plain_creases.push(edge)
                }
                _ => other_hard_edges.push(edge),
            }
            if patch(edge) != patch(twin) {
                patch_borders.push(edge);
            }
        }
        creases.extend(topology.non_manifold_edges.iter().map(|fan| fan[0]));

        let wires: Vec<u32> = (0..topology.wires.len() as u32).collect();
        let wire_ends = |wire: u32| topology.wires[wire as usize];
        Self {
            edge_count: creases.len() + topology.boundary_edges.len(),
            creases: chains::link_half_edges(topology, &creases, turning),
            bevels: sharpness.bevels.clone().into_iter().collect(),
            plain_creases,
            other_hard_edges,
            borders: chains::link_half_edges(topology, &topology.boundary_edges, turning),
            patch_borders: chains::link_half_edges(topology, &patch_borders, turning),
            marked: chains::link_half_edges(topology, marked, turning),
            sections: Vec::new(),
            polylines: chains::link_edges(&topology.positions, &wires, wire_ends, turning),
        }
    }
}
