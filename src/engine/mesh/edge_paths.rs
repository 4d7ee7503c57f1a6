//! Shortest paths along mesh edges, which turn the waypoints of `mark` and `unmark` into edges.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use glam::Vec3;

use super::topology::{HalfEdge, Topology};

/// One direction of an edge, in the graph that is searched.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct GraphEdge {
    from: u32,
    to: u32,
    edge: HalfEdge,
}

/// An entry in the open set of A*. Entries are compared in the order of their fields.
///
/// Lengths are held as bits, since the bits of floats that are not negative sort as the floats do.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct OpenVertex {
    estimated_total_bits: u32,
    walked_bits: u32,
    vertex: u32,
    /// The edge that leads here. The start has none.
    via: Option<GraphEdge>,
}

/// The edges on the shortest path through each list of waypoints, sorted and without repeats.
///
/// Paths only use the edges that are `is_allowed`, and each waypoint snaps to their nearest vertex.
pub fn edges_through(
    topology: &Topology,
    waypoint_lists: &[Vec<Vec3>],
    is_allowed: impl Fn(HalfEdge) -> bool,
) -> Vec<HalfEdge> {
    if waypoint_lists.is_empty() {
        return Vec::new();
    }
    let mut graph = Vec::new();
    for edge in topology.edges() {
        if is_allowed(edge) && topology.twin(edge).is_none_or(|twin| edge < twin) {
            let [a, b] = edge.ends(&topology.corners);
            graph.push(GraphEdge {
                from: a,
                to: b,
                edge,
            });
            graph.push(GraphEdge {
                from: b,
                to: a,
                edge,
            });
        }
    }
    graph.sort_unstable();

    let nearest_vertex = |point: &Vec3| {
        let distance = |vertex: u32| topology.positions[vertex as usize].distance_squared(*point);
        let vertices = graph
            .chunk_by(|a, b| a.from == b.from)
            .map(|outgoing| outgoing[0].from);
        vertices.min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
    };
    let mut edges = Vec::new();
    for waypoints in waypoint_lists {
        let vertices: Vec<u32> = waypoints.iter().filter_map(nearest_vertex).collect();
        for leg in vertices.windows(2) {
            edges.extend(shortest_path(topology, &graph, leg[0], leg[1]));
        }
    }
    edges.sort_unstable();
    edges.dedup();
    edges
}

/// A* search in a sorted `graph`. The path is empty if `start` and `goal` are not connected.
fn shortest_path(topology: &Topology, graph: &[GraphEdge], start: u32, goal: u32) -> Vec<HalfEdge> {
    let distance =
        |a: u32, b: u32| topology.positions[a as usize].distance(topology.positions[b as usize]);
    let mut reached_via: HashMap<u32, Option<GraphEdge>> = HashMap::new();
    let mut open = BinaryHeap::new();
    open.push(Reverse(OpenVertex {
        estimated_total_bits: 0,
        walked_bits: 0,
        vertex: start,
        via: None,
    }));
    while !reached_via.contains_key(&goal)
        && let Some(Reverse(current)) = open.pop()
    {
        if reached_via.contains_key(&current.vertex) {
            continue;
        }
        reached_via.insert(current.vertex, current.via);
        let first = graph.partition_point(|step| step.from < current.vertex);
        let outgoing = graph[first..]
            .iter()
            .take_while(|step| step.from == current.vertex);
        for &step in outgoing {
            let walked = f32::from_bits(current.walked_bits) + distance(step.from, step.to);
            open.push(Reverse(OpenVertex {
                estimated_total_bits: (walked + distance(step.to, goal)).to_bits(),
                walked_bits: walked.to_bits(),
                vertex: step.to,
                via: Some(step),
            }));
        }
    }

    let mut path = Vec::new();
    let mut vertex = goal;
    while let Some(Some(step)) = reached_via.get(&vertex) {
        path.push(step.edge);
        vertex = step.from;
    }
    path
}
