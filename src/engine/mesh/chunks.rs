//! Chunks: runs of consecutive faces, which are culled together. A mesh's faces are in a spatial
//! order, so those of a chunk lie close to each other.

use std::ops::Range;

use glam::{Vec3, Vec3A};
use rayon::prelude::*;

use super::{Face, Topology};

/// The faces in one chunk: one for each bit of a mask.
pub const CHUNK_FACES: usize = u128::BITS as usize;
const CHUNKS_PER_TASK: usize = 32;

impl Topology {
    pub fn chunk_count(&self) -> usize {
        self.corners.len().div_ceil(CHUNK_FACES)
    }

    /// The indices of the faces of one chunk.
    pub fn chunk_faces(&self, chunk: usize) -> Range<usize> {
        let first = chunk * CHUNK_FACES;
        first..self.corners.len().min(first + CHUNK_FACES)
    }

    /// The low and the high corner of the box around some faces.
    pub fn bounds_of_faces(&self, faces: Range<usize>) -> [Vec3; 2] {
        let mut low = Vec3A::MAX;
        let mut high = Vec3A::MIN;
        for face in faces {
            for corner in self.triangle(Face(face as u32)) {
                low = low.min(corner.into());
                high = high.max(corner.into());
            }
        }
        [low.into(), high.into()]
    }
}

/// A chunk's faces in terms of its own short list of vertices, so that each is projected once.
pub struct ChunkIndices {
    /// Indices into the mesh's positions.
    pub vertices: Box<[u32]>,
    /// For each face, three indices into `vertices`.
    pub corners: Box<[[u16; 3]]>,
}

impl ChunkIndices {
    fn new(corners: &[[u32; 3]]) -> Self {
        let mut vertices = corners.as_flattened().to_vec();
        vertices.sort_unstable();
        vertices.dedup();
        let local = |vertex: u32| vertices.partition_point(|&other| other < vertex) as u16;
        Self {
            corners: corners.iter().map(|face| face.map(local)).collect(),
            vertices: vertices.into(),
        }
    }

    pub(super) fn of_all(topology: &Topology) -> Vec<Self> {
        let chunks = topology.corners.par_chunks(CHUNK_FACES);
        chunks
            .with_min_len(CHUNKS_PER_TASK)
            .map(Self::new)
            .collect()
    }
}

/// The bounding box of each chunk.
pub(super) fn boxes(topology: &Topology) -> Vec<[Vec3; 2]> {
    (0..topology.chunk_count())
        .into_par_iter()
        .with_min_len(CHUNKS_PER_TASK)
        .map(|chunk| topology.bounds_of_faces(topology.chunk_faces(chunk)))
        .collect()
}
