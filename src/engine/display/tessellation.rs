//! Adaptive tessellation for the vertex method (§5.4.3): triangles are split until their straight
//! edges follow the warp closely enough.
//!
//! Whether and where an edge is split depends on its two ends alone, and not on their order. Two
//! triangles that share an edge therefore split it alike, and no crack opens between them.

use foldhash::HashMap;
use glam::{Mat4, Vec2, Vec3, Vec4, Vec4Swizzles, vec2};
use rayon::prelude::*;

use super::ProjectionWarp;
use crate::engine::camera::near_clearance;

/// An edge that is shorter than this in the source, in pixels, is never split. That ends the
/// recursion where the warp is discontinuous.
const MIN_EDGE_LENGTH: f32 = 1.5;
/// At a tolerance of one pixel, an edge longer than this is always split, since it may hide a bend
/// in the triangle beside it.
const MAX_EDGE_LENGTH: f32 = 64.0;
/// The limit on recursion. An edge may pass the test as a whole although a part of it would not,
/// and the slivers along it would then be split for ever.
const MAX_GENERATION: u8 = 28;
/// The splitting of one mesh stops at this many new vertices.
const MAX_NEW_VERTICES: usize = 1 << 20;
const VERTICES_PER_TASK: usize = 4096;

/// The view and the tolerance for which one mesh is tessellated.
pub struct Tessellator<'a> {
    pub warp: &'a ProjectionWarp,
    /// The transform into the viewer's clip space.
    pub clip_from_mesh: Mat4,
    /// The size of the output, in pixels.
    pub size: Vec2,
    /// The greatest error at the middle of an edge, in pixels.
    pub tolerance: f32,
}

/// A new vertex, as a weighted mean of two earlier ones: the index and the weight of each. New
/// vertices are numbered on from the mesh's own.
pub type VertexBlend = [(u32, f32); 2];

/// A vertex before and after the warp.
#[derive(Clone, Copy)]
struct WarpedVertex {
    clip: Vec4,
    /// The uv in the unwarped picture.
    source_uv: Vec2,
    /// The position in the output, in pixels.
    output: Vec2,
    /// 0 for the mesh's own vertices, and otherwise one more than the greater of its parents'.
    generation: u8,
}

/// The tessellation of one mesh, while it is in progress.
pub struct Tessellation<'a> {
    splitter: &'a Tessellator<'a>,
    vertices: Vec<WarpedVertex>,
    /// The vertices that have been added.
    pub new_vertices: Vec<VertexBlend>,
    /// The vertex that splits each edge, by the edge's ends in ascending order.
    edge_splits: HashMap<[u32; 2], u32>,
}

impl<'a> Tessellator<'a> {
    /// Warps a mesh's vertices, ready for its triangles to be split.
    pub fn start(
        &'a self,
        positions: impl IndexedParallelIterator<Item = Vec3>,
    ) -> Tessellation<'a> {
        let vertices = positions
            .with_min_len(VERTICES_PER_TASK)
            .map(|position| self.warp_vertex(self.clip_from_mesh * position.extend(1.0), 0))
            .collect();
        Tessellation {
            splitter: self,
            vertices,
            new_vertices: Vec::new(),
            edge_splits: HashMap::default(),
        }
    }

    fn warp_vertex(&self, clip: Vec4, generation: u8) -> WarpedVertex {
        let source_uv = clip.xy() / clip.w * vec2(0.5, -0.5) + 0.5;
        WarpedVertex {
            clip,
            source_uv,
            output: self.output_position(source_uv),
            generation,
        }
    }

    fn output_position(&self, source_uv: Vec2) -> Vec2 {
        self.warp.result_uv(source_uv) * self.size
    }

    fn must_split(&self, a: &WarpedVertex, b: &WarpedVertex) -> bool {
        let length = ((a.source_uv - b.source_uv) * self.size.y).length();
        if length < MIN_EDGE_LENGTH || a.generation.max(b.generation) >= MAX_GENERATION {
            return false;
        }
        // An edge may be as long as its distance from the picture, which is negative if they
        // overlap.
        let min_uv = a.source_uv.min(b.source_uv);
        let max_uv = a.source_uv.max(b.source_uv);
        let distance_outside = (min_uv - 1.0).max(-max_uv).max_element() * self.size.y;
        if length > (MAX_EDGE_LENGTH * self.tolerance.sqrt()).max(distance_outside) {
            return true;
        }
        let true_middle = self.output_position(a.source_uv.midpoint(b.source_uv));
        let drawn_middle = a.output.midpoint(b.output);
        distance_outside < 0.0 && true_middle.distance(drawn_middle) > self.tolerance
    }
}

impl Tessellation<'_> {
    fn vertex(&self, index: u32) -> &WarpedVertex {
        &self.vertices[index as usize]
    }

    /// Whether a triangle can be drawn as it is, with neither clipping nor splitting.
    pub fn is_drawable(&self, corners: [u32; 3]) -> bool {
        let [a, b, c] = corners.map(|corner| self.vertex(corner));
        let is_unclipped = [a, b, c]
            .iter()
            .all(|vertex| near_clearance(vertex.clip) >= 0.0);
        let edges = [(a, b), (b, c), (c, a)];
        is_unclipped
            && edges
                .iter()
                .all(|(from, to)| !self.splitter.must_split(from, to))
    }

    /// Appends the pieces of a triangle to `pieces`. It is first clipped to the near plane, since
    /// the shader cannot warp what lies before that.
    pub fn split(&mut self, [a, b, c]: [u32; 3], pieces: &mut Vec<[u32; 3]>) {
        let mut polygon = Vec::with_capacity(4);
        for [from, to] in [[a, b], [b, c], [c, a]] {
            let from_clearance = near_clearance(self.vertex(from).clip);
            let to_clearance = near_clearance(self.vertex(to).clip);
            if from_clearance >= 0.0 {
                polygon.push(from);
            }
            if (from_clearance >= 0.0) != (to_clearance >= 0.0) {
                polygon
                    .push(self.split_edge([from, to], [to_clearance.abs(), from_clearance.abs()]));
            }
        }
        for i in 2..polygon.len() {
            self.refine([polygon[0], polygon[i - 1], polygon[i]], pieces);
        }
    }

    /// The vertex that splits an edge. If it has none yet, that is the mean of its ends by
    /// `weights`.
    fn split_edge(&mut self, [a, b]: [u32; 2], [weight_a, weight_b]: [f32; 2]) -> u32 {
        let key = [a.min(b), a.max(b)];
        *self.edge_splits.entry(key).or_insert_with(|| {
            let total = weight_a + weight_b;
            let fraction_a = weight_a / total;
            let fraction_b = weight_b / total;
            let parent_a = self.vertices[a as usize];
            let parent_b = self.vertices[b as usize];
            let clip = fraction_a * parent_a.clip + fraction_b * parent_b.clip;
            let generation = 1 + parent_a.generation.max(parent_b.generation);
            self.vertices
                .push(self.splitter.warp_vertex(clip, generation));
            self.new_vertices.push([(a, fraction_a), (b, fraction_b)]);
            self.vertices.len() as u32 - 1
        })
    }

    /// Longest-edge bisection: halves the longest edge that must be split, and recurses on both
    /// sides.
    fn refine(&mut self, corners: [u32; 3], pieces: &mut Vec<[u32; 3]>) {
        let Some(edge) = self.edge_to_split(corners) else {
            pieces.push(corners);
            return;
        };
        let [a, b, c] = [0, 1, 2].map(|i| corners[(edge + i) % 3]);
        // Weighting each end by the other's w puts the new vertex at the edge's middle on screen.
        let weights = [self.vertex(b).clip.w, self.vertex(a).clip.w];
        let middle = self.split_edge([a, b], weights);
        self.refine([a, middle, c], pieces);
        self.refine([middle, b, c], pieces);
    }

    /// The index in a triangle of the longest edge that must be split.
    fn edge_to_split(&self, corners: [u32; 3]) -> Option<usize> {
        if self.new_vertices.len() >= MAX_NEW_VERTICES {
            return None;
        }
        let start = |edge: usize| self.vertex(corners[edge]);
        let end = |edge: usize| self.vertex(corners[(edge + 1) % 3]);
        let length_squared =
            |edge: usize| start(edge).source_uv.distance_squared(end(edge).source_uv);
        (0..3)
            .filter(|&edge| self.splitter.must_split(start(edge), end(edge)))
            .max_by(|&a, &b| length_squared(a).total_cmp(&length_squared(b)))
    }
}
