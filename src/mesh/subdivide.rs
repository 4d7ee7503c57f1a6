//! Loop subdivision that keeps creases, corners and borders (Hoppe et al. 1994).

use std::collections::HashSet;

use glam::Vec3;

use super::topology::{HalfEdge, Topology};

/// A crease or border that turns by more than 60° at a vertex has a corner there.
const CORNER_COSINE: f32 = 0.49;

/// The neighbours of a vertex.
#[derive(Clone, Copy, Default)]
struct Ring {
    sum: Vec3,
    count: u32,
    along_features: [Vec3; 2],
    feature_count: usize,
}

impl Ring {
    fn add(&mut self, neighbour: Vec3, is_feature: bool) {
        self.sum += neighbour;
        self.count += 1;
        if is_feature {
            self.along_features[self.feature_count % 2] = neighbour;
            self.feature_count += 1;
        }
    }

    fn moved(&self, position: Vec3) -> Vec3 {
        let [a, b] = self.along_features;
        let straightness = (position - a).normalize_or_zero().dot((b - position).normalize_or_zero());
        match self.feature_count {
            0 | 1 => position
                .lerp(self.sum / self.count as f32, if self.count == 3 { 9.0 / 16.0 } else { 3.0 / 8.0 }),
            2 if straightness > CORNER_COSINE => 0.75 * position + 0.125 * (a + b),
            _ => position,
        }
    }
}

/// One level. Returns the finer mesh and which of its half edges are sharp.
pub fn subdivide(coarse: &Topology, sharp: &[bool]) -> (Topology, Vec<bool>) {
    let mut positions = coarse.positions.clone();
    let mut rings = vec![Ring::default(); positions.len()];
    let mut midpoints = vec![0; sharp.len()];
    let mut sharp_halves = HashSet::new();
    for edge in coarse.edges() {
        let twin = coarse.twin(edge);
        if let Some(twin) = twin.filter(|&twin| twin < edge) {
            midpoints[edge.index()] = midpoints[twin.index()];
            continue;
        }
        let smooth_twin = twin.filter(|_| !sharp[edge.index()]);
        let midpoint = positions.len() as u32;
        midpoints[edge.index()] = midpoint;
        positions.push(edge_point(coarse, edge, smooth_twin));
        for (from, to) in [(edge, edge.next()), (edge.next(), edge)] {
            rings[coarse.vertex(from)].add(coarse.start(to), smooth_twin.is_none());
            if sharp[edge.index()] {
                sharp_halves.insert([coarse.vertex(from) as u32, midpoint]);
            }
        }
    }
    for (position, ring) in positions.iter_mut().zip(&rings) {
        *position = ring.moved(*position);
    }
    let quarters = coarse.faces().zip(&coarse.corners).flat_map(|(face, &[a, b, c])| {
        let [ab, bc, ca] = face.edges().map(|edge| midpoints[edge.index()]);
        [[a, ab, ca], [b, bc, ab], [c, ca, bc], [ab, bc, ca]]
    });
    let fine = Topology::new(positions, quarters.collect());
    let sharp = fine.edges().map(|edge| sharp_halves.contains(&fine.key(edge))).collect();
    (fine, sharp)
}

fn edge_point(mesh: &Topology, edge: HalfEdge, smooth_twin: Option<HalfEdge>) -> Vec3 {
    let middle = mesh.start(edge).midpoint(mesh.start(edge.next()));
    let opposite = |side: HalfEdge| mesh.start(side.next().next());
    smooth_twin.map_or(middle, |twin| 0.75 * middle + 0.125 * (opposite(edge) + opposite(twin)))
}
