//! Divides a model into parts by its groups.
//!
//! Groups often only colour one surface. As parts they would show a border along each seam, so
//! groups that close each other's open edges stay together.

use std::collections::{BTreeMap, HashMap};

use super::UniqueNames;
use crate::engine::look::Name;
use crate::engine::mesh::{DisjointSets, Geometry};
use crate::engine::scene::asset::MeshAsset;

/// `names` and `areas` are by patch. Returns nothing if the model is all one part.
pub fn parts(
    whole: &Geometry,
    wire_patches: &[u32],
    names: &[Name],
    areas: &[f64],
) -> Vec<(Name, MeshAsset)> {
    if names.iter().all(|name| *name == names[0]) {
        return Vec::new();
    }
    let mut sets = DisjointSets::new(names.len());
    let mut first_named: HashMap<&Name, usize> = HashMap::new();
    names
        .iter()
        .enumerate()
        .for_each(|(patch, name)| sets.merge(patch, *first_named.entry(name).or_insert(patch)));
    join_at_seams(whole, &mut sets);
    let mut parts: BTreeMap<usize, Gathering> = BTreeMap::new();
    for (corners, paint) in whole.corners.iter().zip(&whole.paint) {
        let part = parts.entry(sets.root(paint.patch as usize)).or_default();
        let corners = corners.map(|vertex| part.vertex(vertex, whole));
        part.geometry.corners.push(corners);
        part.geometry.paint.push(*paint);
    }
    for (ends, &patch) in whole.wires.iter().zip(wire_patches) {
        let part = parts.entry(sets.root(patch as usize)).or_default();
        let ends = ends.map(|vertex| part.vertex(vertex, whole));
        part.geometry.wires.push(ends);
    }
    for (patch, area) in areas.iter().enumerate() {
        parts
            .entry(sets.root(patch))
            .and_modify(|part| part.area += area);
    }
    let mut unique = UniqueNames::default();
    let finished = |(first, Gathering { geometry, area, .. }): (usize, Gathering)| {
        let name = unique.take_tidy(if names[first].is_empty() {
            "default".into()
        } else {
            names[first].clone()
        });
        (
            name,
            MeshAsset {
                geometry,
                polygon_area: Some(area),
                ..MeshAsset::default()
            },
        )
    };
    parts.into_iter().map(finished).collect()
}

#[derive(Default)]
struct Gathering {
    geometry: Geometry,
    numbers: HashMap<u32, u32>,
    area: f64,
}

impl Gathering {
    fn vertex(&mut self, in_whole: u32, whole: &Geometry) -> u32 {
        *self.numbers.entry(in_whole).or_insert_with(|| {
            self.geometry
                .positions
                .push(whole.positions[in_whole as usize]);
            self.geometry.positions.len() as u32 - 1
        })
    }
}

/// Merges the sets of patches whose open edges meet at a vertex.
fn join_at_seams(whole: &Geometry, sets: &mut DisjointSets) {
    let mut places: HashMap<[u64; 3], u32> = HashMap::new();
    // Adding zero turns −0 into 0.
    let bits = whole
        .positions
        .iter()
        .map(|&position| (position + 0.0).to_array().map(f64::to_bits));
    let place_of: Vec<u32> = bits
        .zip(0..)
        .map(|(bits, vertex)| *places.entry(bits).or_insert(vertex))
        .collect();
    let mut edges: Vec<(u32, [u32; 2])> = Vec::with_capacity(3 * whole.corners.len());
    for (corners, paint) in whole.corners.iter().zip(&whole.paint) {
        let (set, [a, b, c]) = (
            sets.root(paint.patch as usize) as u32,
            corners.map(|vertex| place_of[vertex as usize]),
        );
        edges
            .extend([(a, b), (b, c), (c, a)].map(|(from, to)| (set, [from.min(to), from.max(to)])));
    }
    edges.sort_unstable();
    let mut opened_by: HashMap<u32, u32> = HashMap::new();
    for &(set, ends) in edges
        .chunk_by(|a, b| a == b)
        .filter(|sides| sides.len() == 1)
        .flatten()
    {
        ends.iter().for_each(|&place| {
            sets.merge(
                set as usize,
                *opened_by.entry(place).or_insert(set) as usize,
            )
        });
    }
}
