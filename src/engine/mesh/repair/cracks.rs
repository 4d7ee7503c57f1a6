//! Closes the cracks that rounding and T-junctions leave. Only open edges are looked at, so a
//! surface that is whole is never changed.

use std::collections::HashMap;

use glam::Vec3;

use super::RepairMesh;
use super::kd_tree::KdTree;
use crate::engine::mesh::geometry::FacePaint;

/// The widest crack that is closed, in radii of the model's detail: under a tenth of a pixel in a
/// view of all that detail.
const MAX_CRACK_WIDTH: f32 = 1e-4;
/// A crack is also at most this fraction of the edge beside it, so that fine detail is not taken
/// for one.
const MAX_CRACK_FRACTION_OF_EDGE: f32 = 0.01;
/// The limit on the mean number of splits of an open edge. Very many edges along one line would
/// otherwise each be split by all the others.
const MAX_SPLITS_PER_EDGE: usize = 16;

/// A vertex that lies on an edge.
#[derive(Clone, Copy)]
struct EdgePoint {
    /// How far along the edge the vertex lies, from 0 to 1.
    fraction: f32,
    vertex: u32,
}

impl RepairMesh {
    /// The width up to which a gap beside this edge counts as a crack.
    fn crack_tolerance(&self, [a, b]: [Vec3; 2]) -> f32 {
        (MAX_CRACK_WIDTH * self.detail_radius).min(MAX_CRACK_FRACTION_OF_EDGE * a.distance(b))
    }

    fn segment(&self, ends: [u32; 2]) -> [Vec3; 2] {
        ends.map(|vertex| self.positions[vertex as usize])
    }

    fn tree_of_ends(&self, edges: &[[u32; 2]]) -> KdTree {
        let mut vertices = edges.as_flattened().to_vec();
        vertices.sort_unstable();
        vertices.dedup();
        KdTree::new(&self.positions, &vertices)
    }

    /// Welds the vertices of open edges across cracks. Returns whether any were welded.
    pub(super) fn weld_near_vertices(&mut self, open_edges: &[[u32; 2]]) -> bool {
        let tree = self.tree_of_ends(open_edges);
        let mut welded_count = 0;
        let mut welded_to: Vec<Option<u32>> = vec![None; self.positions.len()];
        for &edge in open_edges {
            for vertex in edge {
                if welded_to[vertex as usize].is_some() {
                    continue;
                }
                let position = self.positions[vertex as usize];
                let tolerance = self.crack_tolerance(self.segment(edge));
                welded_to[vertex as usize] = Some(vertex);
                tree.visit_near_segment([position; 2], tolerance, &mut |other| {
                    if welded_to[other as usize].is_none()
                        && self.positions[other as usize].distance(position) <= tolerance
                        && self.weld_group(other) == self.weld_group(vertex)
                    {
                        welded_to[other as usize] = Some(vertex);
                        welded_count += 1;
                    }
                });
            }
        }
        self.repairs.welded_vertices += welded_count;
        self.remap_vertices(|vertex| welded_to[vertex as usize].unwrap_or(vertex));
        welded_count > 0
    }

    /// Splits each open edge at the ends of others that lie on it. Returns whether any was split.
    pub(super) fn close_t_junctions(&mut self, open_edges: &[[u32; 2]]) -> bool {
        let tree = self.tree_of_ends(open_edges);
        let mut splits_by_edge = HashMap::new();
        let mut split_count = 0;
        for &edge in open_edges {
            let splits = self.vertices_on_edge(edge, &tree);
            split_count += splits.len();
            if split_count > MAX_SPLITS_PER_EDGE * open_edges.len() {
                return false;
            }
            if !splits.is_empty() {
                splits_by_edge.insert(edge, splits);
            }
        }

        // The pieces of a split face go to the end of the list, where their other sides get a turn.
        let mut face = 0;
        while face < self.corners.len() && !splits_by_edge.is_empty() {
            let corners = self.corners[face];
            let take_splits = |side: usize| {
                let edge = [corners[side], corners[(side + 1) % 3]];
                splits_by_edge.remove(&edge).map(|splits| (side, splits))
            };
            match (0..3).find_map(take_splits) {
                Some((side, splits)) => self.split_face(face, side, splits),
                None => face += 1,
            }
        }
        self.repairs.t_junctions > 0
    }

    /// The vertices that form T-junctions with `edge`, in order along it.
    fn vertices_on_edge(&self, edge: [u32; 2], tree: &KdTree) -> Vec<EdgePoint> {
        let [a, b] = self.segment(edge);
        let tolerance = self.crack_tolerance([a, b]);
        let mut found = Vec::new();
        tree.visit_near_segment([a, b], tolerance, &mut |vertex| {
            let position = self.positions[vertex as usize];
            let fraction = (position - a).dot(b - a) / a.distance_squared(b);
            let is_between = fraction > 0.0 && fraction < 1.0 && !edge.contains(&vertex);
            let moves_with_edge = edge
                .iter()
                .any(|&end| self.weld_group(end) == self.weld_group(vertex));
            if is_between && moves_with_edge && a.lerp(b, fraction).distance(position) <= tolerance
            {
                found.push(EdgePoint { fraction, vertex });
            }
        });
        found.sort_by(|a, b| a.fraction.total_cmp(&b.fraction));
        found
    }

    /// Replaces a face with a triangle fan from the corner opposite `side` to the `splits` on that
    /// side.
    fn split_face(&mut self, face: usize, side: usize, mut splits: Vec<EdgePoint>) {
        let slots = [0, 1, 2].map(|turn| (side + turn) % 3);
        let [from, to, apex] = slots.map(|slot| self.corners[face][slot]);
        splits.retain(|split| split.vertex != apex);
        self.repairs.t_junctions += splits.len();
        splits.insert(
            0,
            EdgePoint {
                fraction: 0.0,
                vertex: from,
            },
        );
        splits.push(EdgePoint {
            fraction: 1.0,
            vertex: to,
        });

        let [from_weights, to_weights, apex_weights] = slots.map(|slot| Vec3::AXES[slot]);
        let weights = |point: EdgePoint| from_weights.lerp(to_weights, point.fraction);
        let paint: Option<FacePaint> = self.paint.get(face).copied();
        for pair in splits.windows(2) {
            self.corners.push([pair[0].vertex, pair[1].vertex, apex]);
            self.fronts.push(self.fronts[face]);
            if let Some(paint) = paint {
                self.paint
                    .push(paint.within([weights(pair[0]), weights(pair[1]), apex_weights]));
            }
        }
        self.corners.swap_remove(face);
        self.fronts.swap_remove(face);
        if paint.is_some() {
            self.paint.swap_remove(face);
        }
    }
}
