//! Splits a model into parts by its groups.
//!
//! Groups often only colour regions of one surface. As separate parts they would show a border
//! line along each seam, so groups whose boundary edges meet stay in one part.

use std::collections::{BTreeMap, HashMap};

use super::names::UniqueNames;
use super::polygons::TriangulatedMesh;
use crate::engine::look::Name;
use crate::engine::mesh::{DisjointSets, Geometry};
use crate::engine::scene::asset::MeshAsset;

/// Splits `mesh` into named parts. Returns an empty list if all patches have the same part name.
///
/// `wire_patches` has the patch of each wire, and `part_names` the part name of each patch.
pub fn split_into_parts(
    mesh: &TriangulatedMesh,
    wire_patches: &[u32],
    part_names: &[Name],
) -> Vec<(Name, MeshAsset)> {
    if part_names.iter().all(|name| *name == part_names[0]) {
        return Vec::new();
    }
    let whole = &mesh.geometry;
    let mut patch_sets = sets_by_name(part_names);
    merge_at_seams(whole, &mut patch_sets);

    // Each part is keyed by the root patch of its set.
    let mut builders: BTreeMap<usize, PartBuilder> = BTreeMap::new();
    for (corners, paint) in whole.corners.iter().zip(&whole.paint) {
        let root = patch_sets.root(paint.patch as usize);
        let part = builders.entry(root).or_default();
        let corners = corners.map(|vertex| part.local_vertex(vertex, whole));
        part.geometry.corners.push(corners);
        part.geometry.paint.push(*paint);
    }
    for (ends, &patch) in whole.wires.iter().zip(wire_patches) {
        let root = patch_sets.root(patch as usize);
        let part = builders.entry(root).or_default();
        let ends = ends.map(|vertex| part.local_vertex(vertex, whole));
        part.geometry.wires.push(ends);
    }
    for (patch, area) in mesh.patch_areas.iter().enumerate() {
        if let Some(part) = builders.get_mut(&patch_sets.root(patch)) {
            part.area += area;
        }
    }

    let mut unique_names = UniqueNames::default();
    let mut parts = Vec::new();
    for (root, part) in builders {
        let name = if part_names[root].is_empty() {
            "default".into()
        } else {
            part_names[root].clone()
        };
        parts.push((unique_names.claim_sanitized(name), part.finish()));
    }
    parts
}

/// One part, while its triangles and wires are copied from the whole mesh.
#[derive(Default)]
struct PartBuilder {
    geometry: Geometry,
    /// Maps vertex indices in the whole mesh to those in this part.
    local_vertices: HashMap<u32, u32>,
    area: f64,
}

impl PartBuilder {
    /// The index in this part of a `vertex` of the `whole` mesh, which is copied on first use.
    fn local_vertex(&mut self, vertex: u32, whole: &Geometry) -> u32 {
        let positions = &mut self.geometry.positions;
        *self.local_vertices.entry(vertex).or_insert_with(|| {
            positions.push(whole.positions[vertex as usize]);
            positions.len() as u32 - 1
        })
    }

    fn finish(self) -> MeshAsset {
        MeshAsset {
            geometry: self.geometry,
            polygon_area: Some(self.area),
            ..MeshAsset::default()
        }
    }
}

/// A union-find over the patches, in which those with the same part name are merged.
fn sets_by_name(part_names: &[Name]) -> DisjointSets {
    let mut patch_sets = DisjointSets::new(part_names.len());
    let mut first_patches: HashMap<&Name, usize> = HashMap::new();
    for (patch, name) in part_names.iter().enumerate() {
        let first_patch = *first_patches.entry(name).or_insert(patch);
        patch_sets.merge(patch, first_patch);
    }
    patch_sets
}

/// Merges the sets of patches whose boundary edges meet at a vertex.
fn merge_at_seams(whole: &Geometry, patch_sets: &mut DisjointSets) {
    let welded = weld_equal_positions(whole);
    // Each side of each triangle: its set of patches, and its two vertices in ascending order.
    let mut edges: Vec<(u32, [u32; 2])> = Vec::with_capacity(3 * whole.corners.len());
    for (corners, paint) in whole.corners.iter().zip(&whole.paint) {
        let set = patch_sets.root(paint.patch as usize) as u32;
        let [a, b, c] = corners.map(|vertex| welded[vertex as usize]);
        for (from, to) in [(a, b), (b, c), (c, a)] {
            edges.push((set, [from.min(to), from.max(to)]));
        }
    }
    edges.sort_unstable();

    let mut first_set_at_vertex: HashMap<u32, u32> = HashMap::new();
    for equal_edges in edges.chunk_by(|a, b| a == b) {
        // An edge is on the boundary of a set if only one of the set's triangles has it.
        let &[(set, ends)] = equal_edges else {
            continue;
        };
        for vertex in ends {
            let first_set = *first_set_at_vertex.entry(vertex).or_insert(set);
            patch_sets.merge(set as usize, first_set as usize);
        }
    }
}

/// For each vertex, the first vertex that has exactly its position.
fn weld_equal_positions(geometry: &Geometry) -> Vec<u32> {
    let mut first_vertices: HashMap<[u64; 3], u32> = HashMap::new();
    let mut welded = Vec::with_capacity(geometry.positions.len());
    for (vertex, &position) in (0..).zip(&geometry.positions) {
        // Adding zero turns −0 into 0.
        let bits = (position + 0.0).to_array().map(f64::to_bits);
        welded.push(*first_vertices.entry(bits).or_insert(vertex));
    }
    welded
}
