//! Splits triangles until the vertex method bends their edges closely enough (§5.4.3).
//!
//! Whether and where an edge is split depends on its two ends alone, and not on their order. Two
//! triangles that share an edge therefore split it alike, and no crack opens between them.

use foldhash::HashMap;
use glam::{Mat4, Vec2, Vec3, Vec4, Vec4Swizzles, vec2};
use rayon::prelude::*;

use super::ProjectionWarp;

/// No edge is split that is shorter than this in the source, in pixels. It ends the splitting at a jump.
const SHORTEST: f32 = 1.5;
/// With a tolerance of one pixel, a longer edge than this may hide a bend in the triangle beside it.
const LONGEST: f32 = 64.0;
/// An edge may pass as a whole although a part of it would not. The slivers along it would then be split for ever.
const LAST_GENERATION: u8 = 28;
/// The splitting of one mesh stops at this many new vertices.
const MOST_BORN: usize = 1 << 20;

pub struct Splitter<'a> {
    pub bend: &'a ProjectionWarp,
    /// Into the viewer's clip space.
    pub clip_from_mesh: Mat4,
    /// The output's, in pixels.
    pub size: Vec2,
    pub tolerance: f32,
}

/// A new vertex: a weighted mean of two earlier ones. They are numbered on from the mesh's own.
pub type Born = [(u32, f32); 2];

#[derive(Clone, Copy)]
struct Vertex {
    clip: Vec4,
    /// As shares of the unwarped picture, and in pixels of the output.
    source: Vec2,
    result: Vec2,
    /// One more than that of the later of the two that it was born of.
    generation: u8,
}

/// The work on one mesh.
pub struct Splitting<'a> {
    splitter: &'a Splitter<'a>,
    vertices: Vec<Vertex>,
    pub born: Vec<Born>,
    /// The vertex on each edge that has one.
    known: HashMap<[u32; 2], u32>,
}

impl<'a> Splitter<'a> {
    pub fn start(&'a self, positions: impl IndexedParallelIterator<Item = Vec3>) -> Splitting<'a> {
        let vertices = positions
            .with_min_len(4096)
            .map(|it| self.vertex(self.clip_from_mesh * it.extend(1.0)))
            .collect();
        Splitting {
            splitter: self,
            vertices,
            born: Vec::new(),
            known: HashMap::default(),
        }
    }

    fn vertex(&self, clip: Vec4) -> Vertex {
        let source = clip.xy() / clip.w * vec2(0.5, -0.5) + 0.5;
        Vertex {
            generation: 0,
            clip,
            source,
            result: self.bend.result_of(source) * self.size,
        }
    }

    fn must_split(&self, a: &Vertex, b: &Vertex) -> bool {
        let length = ((a.source - b.source) * self.size.y).length();
        if length < SHORTEST || a.generation.max(b.generation) >= LAST_GENERATION {
            return false;
        }
        // Edges may grow with their distance from the picture.
        let outside = (a.source.min(b.source) - 1.0)
            .max(-a.source.max(b.source))
            .max_element()
            * self.size.y;
        if length > (LONGEST * self.tolerance.sqrt()).max(outside) {
            return true;
        }
        let middle = self.bend.result_of(a.source.midpoint(b.source)) * self.size;
        outside < 0.0 && middle.distance(a.result.midpoint(b.result)) > self.tolerance
    }
}

impl Splitting<'_> {
    /// Whether a triangle can be drawn as it is.
    pub fn is_fine(&self, corners: [u32; 3]) -> bool {
        let [a, b, c] = corners.map(|corner| &self.vertices[corner as usize]);
        [a, b, c].iter().all(|vertex| vertex.clip.z >= 0.0)
            && [(a, b), (b, c), (c, a)]
                .iter()
                .all(|(from, to)| !self.splitter.must_split(from, to))
    }

    /// Appends the pieces of a triangle, without what lies before the near plane. The shader cannot warp that.
    pub fn split(&mut self, corners: [u32; 3], pieces: &mut Vec<[u32; 3]>) {
        let mut kept = Vec::with_capacity(4);
        for [a, b] in [0, 1, 2].map(|i| [corners[i], corners[(i + 1) % 3]]) {
            let [from, to] = [a, b].map(|end| self.vertices[end as usize].clip.z);
            kept.extend((from >= 0.0).then_some(a));
            kept.extend(
                ((from >= 0.0) != (to >= 0.0))
                    .then(|| self.between([a, b], [to.abs(), from.abs()])),
            );
        }
        (2..kept.len()).for_each(|i| self.refine([kept[0], kept[i - 1], kept[i]], pieces));
    }

    fn between(&mut self, ends: [u32; 2], weights: [f32; 2]) -> u32 {
        *self
            .known
            .entry([ends[0].min(ends[1]), ends[0].max(ends[1])])
            .or_insert_with(|| {
                let born = [0, 1].map(|end| (ends[end], weights[end] / (weights[0] + weights[1])));
                let [a, b] = born.map(|(end, weight)| weight * self.vertices[end as usize].clip);
                let generation = 1 + ends
                    .map(|end| self.vertices[end as usize].generation)
                    .into_iter()
                    .max()
                    .unwrap_or(0);
                self.vertices.push(Vertex {
                    generation,
                    ..self.splitter.vertex(a + b)
                });
                self.born.push(born);
                self.vertices.len() as u32 - 1
            })
    }

    /// Halves the longest of the edges that must be split, where its middle is on screen.
    fn refine(&mut self, corners: [u32; 3], pieces: &mut Vec<[u32; 3]>) {
        let ends =
            |edge: usize| [edge, (edge + 1) % 3].map(|i| &self.vertices[corners[i] as usize]);
        let length = |edge: &usize| {
            ends(*edge)[0]
                .source
                .distance_squared(ends(*edge)[1].source)
        };
        let coarse = (0..3).filter(|&edge| {
            self.born.len() < MOST_BORN && self.splitter.must_split(ends(edge)[0], ends(edge)[1])
        });
        let Some(edge) = coarse.max_by(|a, b| length(a).total_cmp(&length(b))) else {
            return pieces.push(corners);
        };
        let ([a, b, c], [from, to]) = ([0, 1, 2].map(|i| corners[(edge + i) % 3]), ends(edge));
        let middle = self.between([a, b], [to.clip.w, from.clip.w]);
        self.refine([a, middle, c], pieces);
        self.refine([middle, b, c], pieces);
    }
}
