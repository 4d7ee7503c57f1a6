//! The edges that a user means by a few places along them.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use glam::Vec3;

use super::topology::{HalfEdge, Topology};

/// The edges on the shortest way through the vertices nearest to each run of places. Each comes once.
pub fn edges_through(
    topology: &Topology,
    runs: &[Vec<Vec3>],
    is_open: impl Fn(HalfEdge) -> bool,
) -> Vec<HalfEdge> {
    if runs.is_empty() {
        return Vec::new();
    }
    let one_side = topology
        .edges()
        .filter(|&edge| is_open(edge) && topology.twin(edge).is_none_or(|twin| edge < twin));
    let both_ways = |edge: HalfEdge| {
        let [a, b] = edge.ends(&topology.corners);
        [(a, b, edge), (b, a, edge)]
    };
    let mut steps: Vec<Step> = one_side.flat_map(both_ways).collect();
    steps.sort_unstable();
    let nearest = |place: &Vec3| {
        let distance = |vertex: u32| topology.positions[vertex as usize].distance_squared(*place);
        steps
            .chunk_by(|a, b| a.0 == b.0)
            .map(|from| from[0].0)
            .min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
    };
    let mut edges = Vec::new();
    for run in runs {
        let stops: Vec<u32> = run.iter().filter_map(nearest).collect();
        edges.extend(
            stops
                .windows(2)
                .flat_map(|leg| shortest_way(topology, &steps, leg[0], leg[1])),
        );
    }
    edges.sort_unstable();
    edges.dedup();
    edges
}

/// From a vertex to a vertex, along an edge.
type Step = (u32, u32, HalfEdge);

/// A*. It gives nothing if the two are on separate pieces.
fn shortest_way(topology: &Topology, steps: &[Step], start: u32, goal: u32) -> Vec<HalfEdge> {
    let between =
        |a: u32, b: u32| topology.positions[a as usize].distance(topology.positions[b as usize]);
    let mut reached: HashMap<u32, Option<Step>> = HashMap::new();
    // The bits of floats that are not negative sort as the floats do.
    let mut frontier = BinaryHeap::from([Reverse((0, 0, start, None))]);
    while let Some(Reverse((_, walked, vertex, step))) =
        frontier.pop().filter(|_| !reached.contains_key(&goal))
    {
        if reached.contains_key(&vertex) {
            continue;
        }
        reached.insert(vertex, step);
        let onward = steps[steps.partition_point(|step| step.0 < vertex)..]
            .iter()
            .take_while(|step| step.0 == vertex);
        for &step in onward {
            let walked = f32::from_bits(walked) + between(vertex, step.1);
            frontier.push(Reverse((
                (walked + between(step.1, goal)).to_bits(),
                walked.to_bits(),
                step.1,
                Some(step),
            )));
        }
    }
    let last = reached.get(&goal).copied().flatten();
    std::iter::successors(last, |step| reached[&step.0])
        .map(|step| step.2)
        .collect()
}
