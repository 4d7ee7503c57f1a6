//! Closes the cracks that rounding and T-junctions leave. Only open edges are looked at, so a
//! surface that is whole is never changed.

use std::collections::HashMap;

use glam::Vec3;

use super::Draft;
use super::nearby::PointTree;
use crate::engine::mesh::geometry::FacePaint;

/// The widest crack that is closed, in radii: under a tenth of a pixel in a view of the whole model...
const WIDEST_CRACK: f32 = 1e-4;
/// ...and at most this share of the edge beside it, so that fine detail is not taken for one.
const SHARE_OF_EDGE: f32 = 0.01;
/// Very many edges along one line would otherwise each be split by all the others.
const MOST_SPLITS_PER_EDGE: usize = 16;

/// The vertices that lie on an edge, each with its share of the way, in order.
type Stops = Vec<(f32, u32)>;

fn crack_beside([a, b]: [Vec3; 2]) -> f32 {
    WIDEST_CRACK.min(SHARE_OF_EDGE * a.distance(b))
}

impl Draft {
    fn segment(&self, ends: [u32; 2]) -> [Vec3; 2] {
        ends.map(|vertex| self.positions[vertex as usize])
    }

    fn tree_of_ends(&self, edges: &[[u32; 2]]) -> PointTree {
        let mut vertices = edges.as_flattened().to_vec();
        vertices.sort_unstable();
        vertices.dedup();
        PointTree::new(&self.positions, &vertices)
    }

    /// Returns whether any were welded.
    pub(super) fn weld_near_vertices(&mut self, open_edges: &[[u32; 2]]) -> bool {
        let (tree, mut welded) = (self.tree_of_ends(open_edges), 0);
        let mut stand_ins: Vec<Option<u32>> = vec![None; self.positions.len()];
        for (vertex, edge) in open_edges
            .iter()
            .flat_map(|&edge| edge.map(|vertex| (vertex, edge)))
        {
            if stand_ins[vertex as usize].is_some() {
                continue;
            }
            let (position, reach) = (
                self.positions[vertex as usize],
                crack_beside(self.segment(edge)),
            );
            stand_ins[vertex as usize] = Some(vertex);
            tree.along([position; 2], reach, &mut |other| {
                if stand_ins[other as usize].is_none()
                    && self.positions[other as usize].distance(position) <= reach
                    && self.kinship(other) == self.kinship(vertex)
                {
                    stand_ins[other as usize] = Some(vertex);
                    welded += 1;
                }
            });
        }
        self.repairs.welded_vertices += welded;
        self.renumber(|vertex| stand_ins[vertex as usize].unwrap_or(vertex));
        welded > 0
    }

    /// Splits each open edge at the ends of others that lie on it. Returns whether any was split.
    pub(super) fn close_t_junctions(&mut self, open_edges: &[[u32; 2]]) -> bool {
        let tree = self.tree_of_ends(open_edges);
        let (mut stops, mut count) = (HashMap::new(), 0);
        for &edge in open_edges {
            let found = self.stops_on(edge, &tree);
            count += found.len();
            stops.extend((!found.is_empty()).then_some((edge, found)));
            if count > MOST_SPLITS_PER_EDGE * open_edges.len() {
                return false;
            }
        }
        // The pieces of a face go to the end, and have their own turn there.
        let mut face = 0;
        while face < self.corners.len() && !stops.is_empty() {
            let corners = self.corners[face];
            match (0..3).find_map(|side| {
                Some((
                    side,
                    stops.remove(&[corners[side], corners[(side + 1) % 3]])?,
                ))
            }) {
                Some((side, stops)) => self.split_face(face, side, stops),
                None => face += 1,
            }
        }
        self.repairs.t_junctions > 0
    }

    fn stops_on(&self, edge: [u32; 2], tree: &PointTree) -> Stops {
        let [a, b] = self.segment(edge);
        let (reach, mut stops) = (crack_beside([a, b]), Stops::new());
        tree.along([a, b], reach, &mut |vertex| {
            let position = self.positions[vertex as usize];
            let share = (position - a).dot(b - a) / a.distance_squared(b);
            let is_between = share > 0.0 && share < 1.0 && !edge.contains(&vertex);
            let moves_with_it = edge
                .iter()
                .any(|&end| self.kinship(end) == self.kinship(vertex));
            if is_between && moves_with_it && a.lerp(b, share).distance(position) <= reach {
                stops.push((share, vertex));
            }
        });
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        stops
    }

    /// Replaces a face with a fan from the corner opposite `side`.
    fn split_face(&mut self, face: usize, side: usize, mut stops: Stops) {
        let slots = [0, 1, 2].map(|turn| (side + turn) % 3);
        let [from, to, apex] = slots.map(|slot| self.corners[face][slot]);
        stops.retain(|&(_, vertex)| vertex != apex);
        self.repairs.t_junctions += stops.len();
        let stops = [&[(0.0, from)], &stops[..], &[(1.0, to)]].concat();
        let weights = |share: f32| Vec3::AXES[slots[0]].lerp(Vec3::AXES[slots[1]], share);
        let whole: Option<FacePaint> = self.paint.get(face).copied();
        for pair in stops.windows(2) {
            self.corners.push([pair[0].1, pair[1].1, apex]);
            let within = [weights(pair[0].0), weights(pair[1].0), Vec3::AXES[slots[2]]];
            self.paint.extend(whole.map(|paint| paint.within(within)));
        }
        self.corners.swap_remove(face);
        if whole.is_some() {
            self.paint.swap_remove(face);
        }
    }
}
