//! Loop subdivision that keeps creases, corners and borders (Hoppe et al. 1994).

use glam::Vec3;
use rayon::prelude::*;

use super::geometry::FacePaint;
use super::topology::{HalfEdge, Topology, for_each_sheaf};

/// A crease or border that turns by more than 60° at a vertex has a corner there.
const CORNER_COSINE: f32 = 0.49;
const SUMS_PER_TASK: usize = 4096;

/// Weighted sums, such as of the coarse vertices that make each fine one. They are chosen at rest, and serve every pose.
#[derive(Default)]
pub struct Stencils {
    pub terms: Vec<(u32, f32)>,
    /// Where the terms of each sum end.
    pub ends: Vec<u32>,
}

impl Stencils {
    fn push(&mut self, terms: impl IntoIterator<Item = (u32, f32)>) {
        self.terms.extend(terms);
        self.ends.push(self.terms.len() as u32);
    }

    /// `count` sums. `owners` says which of them each term belongs to.
    pub fn gathered(count: usize, owners: &[u32], given: impl Iterator<Item = (u32, f32)>) -> Self {
        // A counting sort, in which each sum's start moves on to its end.
        let (mut ends, mut terms) = (vec![0; count + 1], vec![(0, 0.0); owners.len()]);
        owners
            .iter()
            .for_each(|&owner| ends[owner as usize + 1] += 1);
        (0..count).for_each(|sum| ends[sum + 1] += ends[sum]);
        for (&owner, term) in owners.iter().zip(given) {
            terms[ends[owner as usize] as usize] = term;
            ends[owner as usize] += 1;
        }
        ends.pop();
        Self { terms, ends }
    }

    pub fn apply(&self, coarse: &[Vec3]) -> Vec<Vec3> {
        let sum = |(index, &end): (usize, &u32)| {
            let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
            let terms = &self.terms[start as usize..end as usize];
            terms
                .iter()
                .map(|&(vertex, weight)| weight * coarse[vertex as usize])
                .sum::<Vec3>()
        };
        self.ends
            .par_iter()
            .enumerate()
            .with_min_len(SUMS_PER_TASK)
            .map(sum)
            .collect()
    }
}

/// A mesh between two levels.
pub struct Level {
    pub topology: Topology,
    /// For each half edge.
    pub sharp: Vec<bool>,
    pub paint: Vec<FacePaint>,
}

/// An edge, with its other side if the surface is smooth across it.
type Split = (HalfEdge, Option<HalfEdge>);

pub fn subdivide(coarse: &Level) -> (Level, Stencils) {
    let Level {
        topology,
        sharp,
        paint,
    } = coarse;
    let (mut splits, mut midpoints) = (Vec::<Split>::new(), vec![0; sharp.len()]);
    for_each_sheaf(&topology.corners, topology.positions.len(), |sheaf| {
        sheaf.iter().for_each(|edge| {
            midpoints[edge.index()] = (topology.positions.len() + splits.len()) as u32
        });
        splits.push((
            sheaf[0],
            topology.twin(sheaf[0]).filter(|_| !sharp[sheaf[0].index()]),
        ));
    });
    let stencils = stencils(topology, &splits);
    let corners = topology
        .faces()
        .zip(topology.corners.iter())
        .flat_map(|(face, &corners)| {
            quarters(corners, face.edges().map(|edge| midpoints[edge.index()]))
        });
    let halves = sharp.as_chunks().0.iter().flat_map(|&[ab, bc, ca]| {
        [
            [ab, false, ca],
            [bc, false, ab],
            [ca, false, bc],
            [false; 3],
        ]
        .into_iter()
        .flatten()
    });
    let weights = quarters(
        Vec3::AXES,
        [0, 1, 2].map(|i| Vec3::AXES[i].midpoint(Vec3::AXES[(i + 1) % 3])),
    );
    let fine = Level {
        topology: Topology::new(
            stencils.apply(&topology.positions),
            corners.collect(),
            topology.wires.clone(),
        ),
        sharp: halves.collect(),
        paint: paint
            .iter()
            .flat_map(|paint| weights.map(|corners| paint.within(corners)))
            .collect(),
    };
    (fine, stencils)
}

fn quarters<T: Copy>([a, b, c]: [T; 3], [ab, bc, ca]: [T; 3]) -> [[T; 3]; 4] {
    [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
}

/// For the old vertices, and then for one on each edge.
fn stencils(topology: &Topology, splits: &[Split]) -> Stencils {
    let corners = &topology.corners;
    let mut rings: Vec<Vec<(u32, bool)>> = vec![Vec::new(); topology.positions.len()];
    for (edge, smooth_twin) in splits {
        let [a, b] = edge.ends(corners);
        rings[a as usize].push((b, smooth_twin.is_none()));
        rings[b as usize].push((a, smooth_twin.is_none()));
    }
    let mut stencils = Stencils::default();
    (0..)
        .zip(&rings)
        .for_each(|(vertex, ring)| move_vertex(vertex, ring, &topology.positions, &mut stencils));
    for &(edge, smooth_twin) in splits {
        let [a, b] = edge.ends(corners);
        match smooth_twin.map(|twin| [edge, twin].map(|side| side.apex(corners))) {
            Some([c, d]) => stencils.push([(a, 0.375), (b, 0.375), (c, 0.125), (d, 0.125)]),
            None => stencils.push([(a, 0.5), (b, 0.5)]),
        }
    }
    stencils
}

/// `ring` holds the neighbours, and whether a crease or border leads to each.
fn move_vertex(vertex: u32, ring: &[(u32, bool)], positions: &[Vec3], stencils: &mut Stencils) {
    let along_features: Vec<u32> = ring
        .iter()
        .filter(|(_, is_feature)| *is_feature)
        .map(|&(neighbour, _)| neighbour)
        .collect();
    let towards =
        |other: u32| (positions[other as usize] - positions[vertex as usize]).normalize_or_zero();
    match along_features[..] {
        [] | [_] if !ring.is_empty() => {
            let pull = if ring.len() == 3 {
                9.0 / 16.0
            } else {
                3.0 / 8.0
            };
            let neighbours = ring
                .iter()
                .map(|&(neighbour, _)| (neighbour, pull / ring.len() as f32));
            stencils.push(neighbours.chain([(vertex, 1.0 - pull)]));
        }
        [a, b] if -towards(a).dot(towards(b)) > CORNER_COSINE => {
            stencils.push([(vertex, 0.75), (a, 0.125), (b, 0.125)]);
        }
        _ => stencils.push([(vertex, 1.0)]),
    }
}
